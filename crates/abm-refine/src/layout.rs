//! Writing the book back: every field in its place, laid out as Python's `json.dumps` does.

use llm_core::{
    Json,
    json::{View, quote, string_length},
};

use crate::{
    Attribution,
    book::{Method, Span},
};

/// Levels beyond this are indented no further, so that the output stays linear in the input.
const MAX_INDENT: usize = 128;

/// `book` with these of its spans, given in order, attributed anew.
pub fn rewrite<'a>(book: &str, changed: impl Iterator<Item = &'a Span>) -> String {
    let mut page = Page { out: String::with_capacity(book.len()), depth: 0 };
    let mut done = 0;
    for span in changed {
        // It was read as JSON before, so this cannot fail.
        let Ok(old) = Json::new(&book[span.source.clone()]) else { continue };
        page.write(&book[done..span.source.start]);
        page.write(&attributed(old.view(), &span.said_by, span.method));
        done = span.source.end;
    }
    page.write(&book[done..]);
    page.out
}

fn attributed(span: View, said_by: &Attribution, method: Method) -> String {
    let confidence = serde_json::Value::from(said_by.confidence).to_string();
    let new = [
        ("speaker", quote(&said_by.speaker)),
        ("method", quote(method.name())),
        ("confidence", confidence),
    ];
    let mut members = Vec::new();
    let mut missing = Vec::from_iter(&new);
    for (key, old) in span.members().unwrap_or_default() {
        let name = key.string().unwrap_or_default();
        let value =
            new.iter().find(|(own, _)| *own == name).map_or(old.as_str(), |(_, value)| value);
        members.push(format!("{}:{value}", key.as_str()));
        missing.retain(|(own, _)| *own != name);
    }
    members.extend(missing.iter().map(|(name, value)| format!("\"{name}\":{value}")));
    format!("{{{}}}", members.join(","))
}

struct Page {
    out: String,
    depth: usize,
}

impl Page {
    /// Lays out a run of whole tokens.
    fn write(&mut self, mut tokens: &str) {
        while let Some(&first) = tokens.as_bytes().first() {
            let (token, rest) =
                tokens.split_at(if first == b'"' { string_length(tokens) } else { 1 });
            tokens = rest;
            if first.is_ascii_whitespace() {
                continue;
            }
            let is_closer = matches!(first, b'}' | b']');
            let is_first = self.out.ends_with(['{', '[']);
            self.depth -= usize::from(is_closer);
            // An empty container stays on its line.
            if is_closer != is_first || self.out.ends_with(',') {
                self.out.push('\n');
                self.out.extend(std::iter::repeat_n("  ", self.depth.min(MAX_INDENT)));
            }
            let unescaped =
                token.contains("\\u").then(|| serde_json::from_str::<String>(token).ok()).flatten();
            self.out.push_str(unescaped.map(|text| quote(&text)).as_deref().unwrap_or(token));
            self.out.push_str(if first == b':' { " " } else { "" });
            self.depth += usize::from(matches!(first, b'{' | b'['));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_keep_their_order_and_digits() {
        let book = Json::new(
            r#"{"z":[ ],"s":{"speaker":null,"n":1.50,"t":"Zo\u00eb \\\"[,"},"a":[{},1e400]}"#,
        )
        .unwrap();
        let span = Span {
            source: book.as_str().find(r#"{"speaker""#).unwrap()
                ..book.as_str().find(r#","a""#).unwrap(),
            id: Json::new("1").unwrap(),
            kind: None,
            said_by: Attribution::rounded("Tam", 1.0),
            method: Method::Model,
            range: 0..0,
            is_candidate: true,
        };
        let written = rewrite(book.as_str(), [&span].into_iter());
        let expected = r#"{
  "z": [],
  "s": {
    "speaker": "Tam",
    "n": 1.50,
    "t": "Zoë \\\"[,",
    "method": "llm",
    "confidence": 1.0
  },
  "a": [
    {},
    1e400
  ]
}"#;
        assert_eq!(written, expected);
    }
}
