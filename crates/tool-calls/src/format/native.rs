//! Calls that a server sent as such, but in which its parser has left the model's markup.

use llm_core::{
    Json, RepairKind,
    json::{quote, string_length},
};

use super::{
    block,
    cursor::Cursor,
    families::{GEMMA_QUOTE, VALUE_CLOSERS},
    found::Found,
};
use crate::{
    Toolbox,
    call::{CallErrorKind, RawCall},
    prose::Prose,
};

/// Gemma's token inside a JSON string.
const ESCAPED_QUOTE: &str = r#"<|\"|>"#;

/// The call of `name` with `arguments`.
pub fn read_native(name: &str, arguments: &str, tools: &Toolbox) -> RawCall {
    let unclear = || RawCall::unusable(Some(name), CallErrorKind::Guess);
    if name.contains("<arg_") {
        let whole = format!("<tool_call>{}</tool_call>", name.trim_end_matches("</tool_call>"));
        // Arguments in both places would be two readings.
        return if arguments.trim() == "{}" {
            reread(&whole, tools).unwrap_or_else(unclear)
        } else {
            unclear()
        };
    }
    if !arguments.contains('<') && !arguments.contains("\\u003") {
        return RawCall::new(name, arguments, false);
    }
    let Ok(json) = Json::new(arguments) else {
        if !arguments.contains(GEMMA_QUOTE) && !arguments.contains(ESCAPED_QUOTE) {
            return RawCall::new(name, arguments, false);
        }
        let arguments = arguments
            .replace(&format!("\"{GEMMA_QUOTE}"), GEMMA_QUOTE)
            .replace(&format!("{GEMMA_QUOTE}\""), GEMMA_QUOTE);
        let whole = format!("<|tool_call>call:{name}{arguments}<tool_call|>");
        let read = if arguments.contains(ESCAPED_QUOTE) { None } else { reread(&whole, tools) };
        return read.unwrap_or_else(unclear);
    };
    let Some(cleaned) = without_markup(json.as_str()) else { return unclear() };
    let mut call = RawCall::new(name, &cleaned, false);
    if cleaned != json.as_str() {
        call.repairs.push(RepairKind::SpecialToken);
    }
    call
}

/// The one call that is all of `text`.
fn reread(text: &str, tools: &Toolbox) -> Option<RawCall> {
    let input = Cursor { rest: text, is_final: true, tools, prose: &Prose::default() };
    let Ok((after, Found::Calls(mut calls))) = block::read(input) else { return None };
    let mut call = calls.pop()?;
    call.repairs.push(RepairKind::SpecialToken);
    (calls.is_empty() && after.rest.is_empty()).then_some(call)
}

/// `json` without Gemma's tokens around its strings. None if markup at a string's edge shows that
/// the server has misread where it starts or ends.
fn without_markup(mut json: &str) -> Option<String> {
    let mut cleaned = String::with_capacity(json.len());
    while let Some(start) = json.find('"') {
        let end = start + string_length(&json[start..]);
        let text: String = serde_json::from_str(&json[start..end]).ok()?;
        let is_left_over = |closer: &&str| {
            text.trim_end().ends_with(closer)
                && !text.contains(&closer[..closer.len() - 1].replace('/', ""))
        };
        cleaned += &json[..start];
        match text.strip_prefix(GEMMA_QUOTE).and_then(|text| text.strip_suffix(GEMMA_QUOTE)) {
            Some(inner) if inner.contains(GEMMA_QUOTE) => return None,
            Some(inner) => cleaned += &quote(inner),
            None if text.starts_with(GEMMA_QUOTE) || text.ends_with(GEMMA_QUOTE) => return None,
            None if VALUE_CLOSERS.iter().any(is_left_over) => return None,
            None => cleaned += &json[start..end],
        }
        json = &json[end..];
    }
    Some(cleaned + json)
}
