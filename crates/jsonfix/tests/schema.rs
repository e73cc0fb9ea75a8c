//! Fitting values to schemas, and showing schemas as shapes.

use jsonfix::{Certainty, Json, Options, RepairError, RepairKind, Schema, SchemaError};
use llm_core::Schema as _;
use schemars::{JsonSchema, schema_for};
use serde_json::{Value, json};

fn object(properties: Value) -> Schema {
    let required: Vec<_> = properties.as_object().into_iter().flat_map(|map| map.keys()).collect();
    compile(json!({"type": "object", "properties": properties, "required": required}))
}

#[allow(clippy::unwrap_used)]
fn compile(schema: Value) -> Schema {
    Schema::new(schema).unwrap()
}

/// The fitted value on one line, and its certainty.
fn fit(schema: &Schema, text: &str) -> Result<(String, Certainty), RepairError> {
    let fixed = Options::new().with_schema(schema).repair(text)?;
    Ok((
        Json::new(fixed.value).map(|json| json.compact().to_string()).unwrap_or_default(),
        fixed.certainty,
    ))
}

fn sure(json: &str) -> Result<(String, Certainty), RepairError> {
    Ok((json.to_owned(), Certainty::Sure))
}

fn guess(json: &str) -> Result<(String, Certainty), RepairError> {
    Ok((json.to_owned(), Certainty::Guess))
}

#[derive(JsonSchema)]
#[allow(dead_code)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Parcel {
    FlatLetter { grams: u32 },
    Crate { contents: Vec<Parcel>, fragile: Option<bool> },
}

#[test]
fn follows_refs_and_one_of_as_schemars_writes_them() {
    let schema = compile(schema_for!(Parcel).into());
    let text = "{kind: 'Crate', Contents: {kind: 'Flat Letter', grams: '20'}, fragile: 'no'}";
    let expected =
        r#"{"kind":"crate","contents":[{"kind":"flat_letter","grams":20}],"fragile":false}"#;
    assert_eq!(fit(&schema, text), sure(expected));
}

#[test]
fn follows_any_of_and_all_of_as_pydantic_writes_them() {
    let schema = compile(json!({
        "$defs": {"Size": {"enum": ["small", "large"], "type": "string"}},
        "properties": {
            "size": {"allOf": [{"$ref": "#/$defs/Size"}], "description": "How big"},
            "count": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": null},
            "code": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
        },
        "required": ["size"],
    }));
    let fitted = fit(&schema, r#"{"size": "LARGE", "count": "2", "code": "7"}"#);
    assert_eq!(fitted, sure(r#"{"size":"large","count":2,"code":"7"}"#));
}

#[test]
fn never_fills_in_rounds_or_drops() {
    let schema = object(
        json!({"n": {"type": "integer"}, "list": {"type": "array", "items": {"type": "integer"}}}),
    );
    for (text, path) in [
        (r#"{"list": []}"#, ""),
        (r#"{"n": null, "list": []}"#, "/n"),
        (r#"{"n": 15 * 60, "list": []}"#, "/n"),
        (r#"{"n": "15 minutes", "list": []}"#, "/n"),
        (r#"{"n": 2.5, "list": []}"#, "/n"),
        (r#"{"n": "1", "list": [1, "many", 3]}"#, "/list/1"),
    ] {
        let Err(RepairError::Mismatch(violations)) = fit(&schema, text) else {
            panic!("{text} was fitted")
        };
        assert_eq!(
            violations.0.iter().map(|violation| &violation.path).collect::<Vec<_>>(),
            [path],
            "{text}"
        );
    }
}

#[test]
fn choices_match_whole_and_keep_their_signs() {
    let schema = object(json!({"v": {"enum": ["A", "C++", "compatible", "12"]}}));
    assert_eq!(fit(&schema, r#"{"v": "c++"}"#), sure(r#"{"v":"C++"}"#));
    for other in ["A-", "C", "not compatible", "1-2"] {
        assert!(fit(&schema, &json!({"v": other}).to_string()).is_err(), "{other}");
    }
}

#[test]
fn lost_data_makes_a_guess() {
    let schema = compile(json!({
        "type": "object",
        "properties": {"tags": {"type": "array", "items": {"type": "string"}}, "note": {"type": "string"}},
        "additionalProperties": false,
    }));
    assert_eq!(fit(&schema, r#"{"x": 1, "tags": [], "y": 2, "z": 3}"#), guess(r#"{"tags":[]}"#));
    assert_eq!(fit(&schema, r#"{"tags": "salt, pepper"}"#), guess(r#"{"tags":["salt, pepper"]}"#));
    assert_eq!(fit(&schema, r#"{"note": null, "tags": []}"#), sure(r#"{"tags":[]}"#));
    assert!(fit(&schema, r#"{"other": 1}"#).is_err());
}

#[test]
fn a_valid_value_is_left_as_it_is() {
    let text = "{ \"n\" : 1.50, \"extra\": \"3\" }";
    let fixed =
        Options::new().with_schema(&object(json!({"n": {"type": "number"}}))).repair(text).unwrap();
    assert_eq!((&*fixed.value, fixed.certainty), (text, Certainty::Exact));
}

#[test]
fn echoes_are_no_answer() {
    let open = compile(
        json!({"properties": {"city": {"type": "string", "description": "Where the meeting is held"}}}),
    );
    for echo in [
        r#"{"city": "<string>"}"#,
        r#"{"city": <string>}"#,
        r#"{"city": "string"}"#,
        r#"{"city": "<city>"}"#,
        r#"{"city": "Where the meeting is held"}"#,
        r#"{"type": "object", "properties": {"city": {"type": "string"}}}"#,
    ] {
        assert!(fit(&open, echo).is_err(), "{echo}");
    }
    assert!(fit(&open, r#"{"city": "<b>"}"#).is_ok());
}

#[test]
fn an_example_does_not_pass_for_the_answer_after_it() {
    let schema = object(json!({"name": {"type": "string"}, "age": {"type": "integer"}}));
    let text = "Like {\"name\": \"Sam\", \"age\": 1}. Here it is:\n{\"name\": \"Ada\", \"ag";
    assert_eq!(fit(&schema, text), guess(r#"{"name":"Sam","age":1}"#));
}

#[test]
fn a_bare_word_counts_only_where_the_schema_lists_it() {
    assert_eq!(fit(&compile(json!({"enum": ["spam", "ham"]})), "**Spam**."), sure(r#""spam""#));
    assert_eq!(fit(&compile(json!({"type": "string"})), "Sorry, no."), Err(RepairError::NoAnswer));
    assert!(
        fit(&compile(json!({"type": "array", "items": {"type": "string"}})), r#"{"error": "no"}"#)
            .is_err()
    );
}

#[test]
fn fitting_points_into_the_input() {
    let text = "Voilà: {név: 'é', Count: '3'}";
    let fixed = Options::new()
        .with_schema(&object(json!({"count": {"type": "integer"}})))
        .repair(text)
        .unwrap();
    let part = |kind| {
        fixed
            .repairs
            .iter()
            .find(|repair| repair.kind == kind)
            .map(|repair| &text[repair.start..repair.end])
    };
    assert_eq!(
        (part(RepairKind::KeySpelling), part(RepairKind::Coercion)),
        (Some("Count"), Some("'3'"))
    );
}

#[test]
fn a_shape_has_choices_limits_descriptions_and_optional_fields() {
    let schema: Schema =
        r##"{"type": "object", "required": ["mood", "score", "replies"], "properties": {
        "mood": {"enum": ["glad", "sad"]},
        "score": {"type": "number", "minimum": 0, "maximum": 1, "description": "How sure"},
        "note": {"type": ["string", "null"]},
        "replies": {"type": "array", "items": {"$ref": "#"}}
    }}"##
            .parse()
            .unwrap();
    let expected = r#"{"mood": "glad" or "sad", "score": <number>, "replies": [<same shape as the whole value>, ...], "note": <string> or null}
- score: How sure; at least 0; at most 1
Leave out note if not known."#;
    assert_eq!(schema.shape(), expected);
}

#[test]
fn a_shape_spells_a_repeated_definition_out_once() {
    let level = |number: usize| {
        let inner = json!({"$ref": format!("#/$defs/d{}", number + 1)});
        let properties =
            json!({"a": inner, "b": inner, "c": inner, "text": {"description": "Any"}});
        (
            format!("d{number}"),
            json!({"properties": properties, "required": ["a", "b", "c", "text"]}),
        )
    };
    let mut definitions: serde_json::Map<_, _> = (0..12).map(level).collect();
    definitions.insert("d12".into(), json!({"type": "string"}));
    let schema = Schema::new(json!({"$ref": "#/$defs/d0", "$defs": definitions})).unwrap();
    let shape = schema.shape();
    assert!(shape.len() < 2000 && shape.contains(r#""b": <same shape as a>"#), "{shape}");
}

#[test]
fn a_shape_keeps_the_fields_beside_a_choice_of_required_ones() {
    let properties = json!({"email": {"type": "string"}, "phone": {"type": "string"}});
    let choice = json!([{"required": ["email"]}, {"required": ["phone"]}]);
    let schema =
        Schema::new(json!({"type": "object", "properties": properties, "anyOf": choice})).unwrap();
    let expected = r#"{"email": <string>, "phone": <string>}
- the whole value: must have email, or phone
Leave out email, phone if not known."#;
    assert_eq!(schema.shape(), expected);
}

#[test]
fn broken_schemas_are_refused() {
    assert!(matches!("{type: object}".parse::<Schema>(), Err(SchemaError::Syntax(_))));
    for schema in [
        json!({"type": "text"}),
        json!({"$ref": "#/$defs/missing"}),
        json!({"$ref": "#"}),
        json!({"$ref": "file:///schema.json"}),
        json!({"$ref": "http://127.0.0.1:1/schema.json"}),
    ] {
        assert!(matches!(Schema::new(schema.clone()), Err(SchemaError::Invalid(_))), "{schema}");
    }
}

#[test]
fn case_is_not_changed_where_it_is_the_meaning() {
    let respelled = |written: &str, known: &str| {
        fit(&compile(json!({"enum": [known, "other"]})), &json!(written).to_string()).is_ok()
    };
    for (one, other) in [
        ("mW", "MW"),
        ("mw", "MW"),
        ("Mg", "mg"),
        ("Gb", "GB"),
        ("Mbps", "MBps"),
        ("mHz", "MHz"),
        ("Co", "CO"),
        ("mW/cm2", "MW/cm2"),
    ] {
        assert!(!respelled(one, other) && !respelled(other, one), "{one}");
    }
    for (written, known) in [
        ("usd", "USD"),
        ("b", "B"),
        ("Ok", "OK"),
        ("No", "no"),
        ("kwh", "kWh"),
        ("InProgress", "in_progress"),
    ] {
        assert!(respelled(written, known), "{written}");
    }
}

#[test]
fn a_repeated_key_hides_no_violation() {
    let small = json!({"properties": {"n": {"type": "integer", "maximum": 10}}});
    let schema =
        compile(json!({"properties": {"n": small["properties"]["n"], "in": {"items": small}}}));
    let many: String = (0..20).map(|key| format!(r#""k{key}": 0, "#)).collect();
    for (text, path) in [
        (r#"{"n": 99, "n": 2}"#, "/n"),
        (r#"{"n": 1, "\u006e": 99, "n": 1}"#, "/n"),
        (r#"{"in": [{}, {"n": 99, "n": 2}]}"#, "/in/1/n"),
        (&format!(r#"{{"n": 99, {many}"n": 2}}"#), "/n"),
    ] {
        let value = Json::new(text).unwrap();
        assert_eq!(schema.validate(&value).unwrap_err().0[0].path, path);
        assert!(schema.fit(&value).is_err(), "{text}");
        assert!(fit(&schema, &format!("Here: {text}")).is_err(), "{text}");
    }
    assert!(
        fit(&object(json!({"a": {"type": "object"}})), r#"{"a": "{\"n\": 99, \"n\": 2}"}"#)
            .is_err()
    );
    assert!(fit(&schema, r#"{"n": 2, "n": 2}"#).is_ok());
}

#[test]
fn an_object_with_none_of_the_keys_is_no_answer() {
    let person = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    let refusal = json!({"error": "I cannot help"});
    for (schema, value) in [
        (person.clone(), refusal.clone()),
        (json!({"anyOf": [person, {"type": "null"}]}), refusal.clone()),
        (json!({"type": "array", "items": person}), json!([{"name": "Ada"}, refusal])),
    ] {
        let schema = compile(schema);
        assert!(fit(&schema, &value.to_string()).is_err(), "{schema:?}");
        assert!(schema.reject_echo(&value.into()).is_err(), "{schema:?}");
    }
    for answer in ["{}", r#"{"name": "Ada", "error": null}"#, r#"{"Name": "Ada"}"#] {
        assert!(fit(&compile(person.clone()), answer).is_ok(), "{answer}");
    }
    for open in
        [json!({"type": "object"}), json!({"properties": {"a": {}}, "additionalProperties": {}})]
    {
        assert!(fit(&compile(open), &refusal.to_string()).is_ok());
    }
}

#[test]
fn loads_gives_a_type_or_says_why_not() {
    use jsonfix::{Error, Stopped, loads};

    #[derive(Debug, PartialEq, serde::Deserialize, JsonSchema)]
    struct Price {
        cents: Option<u32>,
    }
    let price = Price { cents: Some(1250) };
    assert_eq!(loads::<Price>(r#"{"result": {"cents": "1250"}}"#).unwrap(), price);
    assert!(matches!(loads::<Price>(r#"{"cents": 12"#), Err(Error::Cut)));
    assert!(matches!(loads::<Price>(r#"{"cents": "1250""#), Err(Error::Unclosed)));
    assert!(matches!(loads::<Price>("cents: 12"), Err(Error::Unclosed)));
    assert!(matches!(loads::<Price>(r#"{"cents": 3,50}"#), Err(Error::Guess(_))));
    assert!(matches!(loads::<Price>(r#"{"error": "no"}"#), Err(Error::Repair(_))));
    let stopped = Options::new().with_stopped(Stopped::ByItself);
    assert_eq!(stopped.loads::<Price>(r#"{"cents": 1250"#).unwrap(), price);
    assert_eq!(stopped.loads::<Price>("cents: 1250").unwrap(), price);

    assert!(jsonfix::from_str::<Price>("{cents: 12}").unwrap().is_whole(None));
    assert!(!jsonfix::from_str::<u32>("12").unwrap().is_whole(None));
}
