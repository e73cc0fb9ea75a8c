//! Converts a scalar to the type or choice that a schema wants, where nothing is lost by it.

use llm_core::{Json, RepairKind, json::quote};

use super::{
    model::{Node, Type},
    spelling::Names,
    tree::Value,
};
use crate::read::word;

/// A repair, and the JSON that it gives.
type Change = (RepairKind, String);

/// `None` if `value` cannot be made to fit; otherwise the change that it needs, if any.
pub fn scalar(node: &Node, value: Value) -> Option<Option<Change>> {
    let written = value.as_str();
    if let Some(choices) = &node.choices {
        return choice(choices, value);
    }
    let coerced = |json: String| Some(Some((RepairKind::Coercion, json)));
    match written.as_bytes()[0] {
        b'"' if node.allows(Type::String) => Some(None),
        b'"' => from_text(node, value.string()?.trim()).and_then(coerced),
        b'n' => node.allows(Type::Null).then_some(None),
        b't' | b'f' if node.allows(Type::Boolean) => Some(None),
        b't' | b'f' => node.allows(Type::String).then(|| quote(written)).and_then(coerced),
        _ if node.allows(Type::Number) => Some(None),
        _ => match integer(written).filter(|_| node.allows(Type::Integer)) {
            Some(digits) => Some((digits != written).then_some((RepairKind::Number, digits))),
            None if node.allows(Type::String) => coerced(quote(written)),
            None => boolean(written).filter(|_| node.allows(Type::Boolean)).and_then(coerced),
        },
    }
}

fn from_text(node: &Node, text: &str) -> Option<String> {
    let number = word::scalar(text, 0, true)
        .filter(|((_, kind), end)| *kind == RepairKind::Number && *end == text.len())
        .map(|((digits, _), _)| digits.into_owned());
    let number = match number {
        Some(number) if node.allows(Type::Number) => Some(number),
        // Much of the world writes a thousand as "1.000".
        Some(number) if node.allows(Type::Integer) && !text.ends_with(".000") => integer(&number),
        _ => None,
    };
    let is_null = node.allows(Type::Null) && matches!(text, "null" | "None");
    number
        .or_else(|| boolean(text).filter(|_| node.allows(Type::Boolean)))
        .or_else(|| is_null.then(|| "null".into()))
}

/// The digits of `number`, if it is whole.
fn integer(number: &str) -> Option<String> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = fraction.trim_end_matches('0');
    let zeros = usize::from(exponent.parse::<u8>().ok()?).checked_sub(fraction.len())?;
    let (sign, whole) = whole.strip_prefix('-').map_or(("", whole), |whole| ("-", whole));
    let digits = format!("{whole}{fraction}{}", "0".repeat(zeros));
    Some(format!("{sign}{:0>1}", digits.trim_start_matches('0')))
}

fn boolean(text: &str) -> Option<String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some("true".into()),
        "false" | "no" | "off" | "0" => Some("false".into()),
        _ => None,
    }
}

/// A choice matches by its whole spelling, never by a part: "not compatible" is not "compatible".
fn choice(choices: &Names<Json>, value: Value) -> Option<Option<Change>> {
    let written = value.text();
    let is_string = |json: &str| json.starts_with('"');
    if choices
        .all_named(&written)
        .any(|choice| is_string(choice.as_str()) == is_string(value.as_str()))
    {
        return Some(None);
    }
    let choice = choices.only_alike(&written).filter(|_| value.as_str() != "null")?;
    Some(Some((RepairKind::EnumSpelling, choice.to_string())))
}
