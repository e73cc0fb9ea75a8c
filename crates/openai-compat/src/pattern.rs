//! Schema patterns in a form that local servers can compile.
//!
//! Ollama and llama.cpp copy a pattern's escapes into a grammar, which has few of them: `\d` crashes
//! Ollama's runner. What cannot be spelled otherwise is left out, and checked only after the reply.

use std::borrow::Cow;

use llm_core::{
    Json,
    json::{View, quote},
};

/// Each level is read again for every one above it.
const MAX_DEPTH: usize = 64;
/// Keywords whose values are data, and those whose keys are names.
const DATA: [&str; 4] = ["const", "default", "enum", "examples"];
const NAMES: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];
/// The characters that stay escaped outside a class, and inside one.
const OPERATORS: &str = r"^$.[]()|{}*+?\";
const IN_CLASS: &str = r"[]\";

pub fn portable(schema: &Json) -> Cow<'_, Json> {
    let rewritten =
        schema.as_str().contains("\"pattern\"").then(|| rewrite(schema.view(), false, 0));
    rewritten.and_then(|text| Json::new(text).ok()).map_or(Cow::Borrowed(schema), Cow::Owned)
}

fn rewrite(value: View, has_names: bool, depth: usize) -> String {
    if depth > MAX_DEPTH || !value.as_str().contains("\"pattern\"") {
        return value.as_str().to_owned();
    }
    if let Some(items) = value.items() {
        let items: Vec<_> = items.into_iter().map(|item| rewrite(item, false, depth + 1)).collect();
        return format!("[{}]", items.join(","));
    }
    let Some(members) = value.members() else { return value.as_str().to_owned() };
    let member = |(key, member): (View, View)| {
        let keyword = if has_names { String::new() } else { key.string().unwrap_or_default() };
        let text = match member.string() {
            Some(pattern) if keyword == "pattern" => quote(&respell(&pattern)?),
            _ if DATA.contains(&keyword.as_str()) => member.as_str().to_owned(),
            _ => rewrite(member, NAMES.contains(&keyword.as_str()), depth + 1),
        };
        Some(format!("{}:{text}", key.as_str()))
    };
    format!("{{{}}}", members.into_iter().filter_map(member).collect::<Vec<_>>().join(","))
}

fn respell(pattern: &str) -> Option<String> {
    let mut out = String::new();
    let mut chars = pattern.chars().peekable();
    let mut is_in_class = false;
    while let Some(c) = chars.next() {
        match c {
            '\\' => {
                let escaped = chars.next()?;
                match shorthand(escaped) {
                    Some(_) if is_in_class && out.ends_with('-') => return None,
                    Some(members) if is_in_class => {
                        out += members;
                        // A hyphen after a shorthand is not a range.
                        out.extend(chars.next_if_eq(&'-').map(|_| r"\x2D"));
                    }
                    Some(members) => out += &format!("[{members}]"),
                    None => out += &escape(escaped, is_in_class)?,
                }
                continue;
            }
            '[' => is_in_class = true,
            ']' => is_in_class = false,
            // Of the groups that start so, only the plain one has a grammar.
            '(' if !is_in_class && chars.next_if_eq(&'?').is_some() => {
                _ = chars.next_if_eq(&':')?
            }
            _ => {}
        }
        out.push(c);
    }
    Some(out)
}

fn shorthand(letter: char) -> Option<&'static str> {
    match letter {
        'd' => Some("0-9"),
        'w' => Some("A-Za-z0-9_"),
        // The grammar writes inside a JSON string, which may hold no other white space as it is.
        's' => Some(" "),
        _ => None,
    }
}

fn escape(c: char, is_in_class: bool) -> Option<String> {
    let stays = if is_in_class { IN_CLASS } else { OPERATORS };
    match c {
        _ if stays.contains(c) || "tnrxu".contains(c) => Some(format!("\\{c}")),
        '-' | '^' if is_in_class => Some(format!("\\x{:02X}", u32::from(c))),
        _ if c.is_alphanumeric() => None,
        _ => Some(c.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_respelled_or_left_out() {
        for (pattern, expected) in [
            (r"^\d{3}\-\d+\.$", Some(r"^[0-9]{3}-[0-9]+\.$")),
            (r"^(?:[\w-.]+\s)\\d\/$", Some(r"^([A-Za-z0-9_\x2D.]+[ ])\\d/$")),
            (r"^[a\-z\]\+(?]$", Some(r"^[a\x2Dz\]+(?]$")),
            (r"^\bword$", None),
            (r"^\S+$", None),
            (r"^(?=a).$", None),
            (r"^(a)\1$", None),
        ] {
            assert_eq!(respell(pattern).as_deref(), expected, "{pattern}");
        }
    }

    #[test]
    fn only_the_keyword_is_touched_and_the_order_is_kept() {
        let schema = r#"{"properties": {"z": {"pattern": "\\b"}, "enum": {"pattern": "^\\d$"}, "pattern": {"const": {"pattern": "\\d"}}}}"#;
        let expected = r#"{"properties": {"z": {}, "enum": {"pattern": "^[0-9]$"}, "pattern": {"const": {"pattern": "\\d"}}}}"#;
        assert_eq!(*portable(&Json::new(schema).unwrap()), Json::new(expected).unwrap());
    }
}
