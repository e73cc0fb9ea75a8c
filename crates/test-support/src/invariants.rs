//! What must hold of the repairer for any text. The property tests and the fuzzers share them.

use std::sync::LazyLock;

use jsonfix::{Certainty, Json, Options, ParseEvent, PushParser, Repaired, Schema};
use llm_core::Schema as _;
use serde_json::json;

use crate::garble::Recursion;

/// How many generated schemas there are to choose from.
const GENERATED_SCHEMAS: u64 = 32;

static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    let schemas = [
        json!({"type": "object", "required": ["k"], "additionalProperties": false, "properties": {
            "k": {"type": "integer"}, "key": {"type": "array", "items": {"type": "string"}}, "a": {"enum": ["A", 1]},
        }}),
        json!({"anyOf": [{"type": "boolean"}, {"type": "number"}, {"type": "array", "items": {"$ref": "#"}}]}),
        json!({"type": "array", "items": {"required": ["k", "a"], "properties": {
            "k": {"type": "array", "items": {"type": "integer"}}, "a": {"type": ["string", "null"]},
        }}}),
        json!({"properties": {"k": {"$ref": "#"}, "text": {"type": "string"}}, "type": "object"}),
    ];
    schemas.into_iter().map(|schema| Schema::new(schema).unwrap()).collect()
});

static GENERATED: LazyLock<Vec<Schema>> = LazyLock::new(|| {
    (0..GENERATED_SCHEMAS).map(|seed| Schema::new(Recursion::new(seed).schema).unwrap()).collect()
});

fn check_report(text: &str, fixed: &Repaired<impl AsRef<str> + std::fmt::Debug>) -> Json {
    for repair in fixed.repairs.iter().chain(&fixed.warnings) {
        assert!(
            text.get(repair.start..repair.end).is_some(),
            "{text:?}: {repair:?} is no range of it"
        );
    }
    let value = fixed.value.as_ref();
    assert_eq!(fixed.certainty == Certainty::Exact, value == text, "{text:?} gave {fixed:?}");
    Json::new(value).unwrap_or_else(|error| panic!("{text:?} gave {value:?}: {error}"))
}

/// The output parses, repairing it changes nothing, and each range lies on character boundaries.
pub fn one_shot(text: &str) {
    let Ok(fixed) = jsonfix::repair(text) else { return };
    check_report(text, &fixed);
    // A raw tab before "imes" is written as an escape, which would then be taken for LaTeX.
    let again = Options::new().with_literal_escapes(true).repair(&fixed.value).unwrap();
    check_report(&fixed.value, &again);
    assert_eq!(again.certainty, Certainty::Exact, "{text:?}");
}

/// With a schema, the output is also valid for it.
pub fn with_schemas(text: &str) {
    for schema in SCHEMAS.iter().chain([&GENERATED[text.len() % GENERATED.len()]]) {
        let Ok(fixed) = Options::new().with_schema(schema).repair(text) else { continue };
        assert_eq!(schema.validate(&check_report(text, &fixed)), Ok(()), "{text:?}");
    }
}

/// The events since the last restart.
fn standing(events: &[ParseEvent]) -> Option<Vec<ParseEvent>> {
    events.rsplit(|event| *event == ParseEvent::Restart).next().map(<[_]>::to_vec)
}

/// In chunks of `size` bytes, the text gives the one-shot result and the items of that result.
pub fn chunked(text: &str, size: usize) {
    let read = |size: usize| {
        let mut parser = PushParser::new();
        let mut events = Vec::new();
        for (index, chunk) in text.as_bytes().chunks(size.max(1)).enumerate() {
            events.extend(parser.push(chunk));
            if index % 7 == 0 {
                parser.partial();
            }
        }
        let (last, result) = parser.finish();
        events.extend(last);
        (standing(&events), result)
    };
    let in_chunks = read(size);
    assert_eq!(in_chunks, read(text.len()), "{text:?}");
    let whole = jsonfix::repair(text).and_then(|fixed| fixed.try_map(|json| Ok(json.into_owned())));
    assert_eq!(in_chunks.1, whole, "{text:?}");
    if let Some(fixed) = whole.ok().filter(|fixed| fixed.ending == jsonfix::Ending::Complete) {
        let mut parser = Options::new().with_literal_escapes(true).push_parser();
        let events = [parser.push(&fixed.value), parser.finish().0].concat();
        assert_eq!(in_chunks.0, standing(&events), "{text:?}");
    }
}
