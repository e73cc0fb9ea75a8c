//! Schemas as people have them, and values that fit them only when regrouped.
#![allow(clippy::unwrap_used)]

use jsonfix::{Certainty, Options, RepairError, RepairKind, Schema, SchemaOptions};
use llm_core::Schema as _;
use serde_json::{Value, json};

fn fit(schema: &Value, text: &str) -> Result<(Value, Certainty), RepairError> {
    let schema = Schema::new(schema.clone()).unwrap();
    let fixed = Options::new().with_schema(&schema).repair(text)?;
    Ok((serde_json::from_str(&fixed.value).unwrap(), fixed.certainty))
}

#[track_caller]
fn check(schema: Value, valid: &[Value], invalid: &[Value]) {
    let compiled =
        Schema::new(schema.clone()).map_err(|error| format!("{schema}: {error}")).unwrap();
    for (values, is_valid) in [(valid, true), (invalid, false)] {
        for value in values {
            assert_eq!(
                compiled.validate(&value.clone().into()).is_ok(),
                is_valid,
                "{schema}: {value}"
            );
        }
    }
}

#[test]
fn envelopes_are_opened() {
    let inner = json!({"type": "object", "required": ["n"]});
    let named = json!({"name": "count", "strict": true, "schema": inner});
    let format = json!({"type": "json_schema", "json_schema": named});
    let function = json!({"name": "count", "description": "Counts", "parameters": inner});
    for envelope in [
        json!({"model": "m", "messages": [], "response_format": format}),
        json!({"text": {"format": {"type": "json_schema", "name": "count", "schema": inner}}}),
        json!({"type": "function", "function": function}),
        json!({"name": "count", "input_schema": inner}),
        json!({"name": "count", "inputSchema": inner, "outputSchema": {"type": "string"}}),
        json!({"type": "json_object", "schema": inner}),
        json!({"toolSpec": {"name": "count", "inputSchema": {"json": inner}}}),
        json!({"type": "object", "name": "count", "parameters": inner}),
        json!({"name": "count", "parameters": inner, "required": ["n"]}),
        named,
        format,
        function,
    ] {
        let schema = Schema::new(envelope.clone()).unwrap();
        assert_eq!(schema.source().decode::<Value>().unwrap(), inner, "{envelope}");
    }
    check(json!({"type": "json_object"}), &[json!({})], &[json!([])]);
}

#[test]
fn what_would_allow_anything_by_mistake_is_refused() {
    for (file, looks) in [
        (json!({"name": "string", "age": "int"}), "names with their types"),
        (json!({"title": "string", "description": "string"}), "names with their types"),
        (json!({"name": "Ada", "description": "A poet"}), "an example"),
        (json!({"name": {"type": "string"}}), "the fields of one"),
        (json!({"text": {"type": "string"}}), "the fields of one"),
        (json!({"name": "person", "schema": {"name": "string"}}), "names with their types"),
        (json!({"items": [{"name": "string"}], "total": "number"}), "names with their types"),
        (json!({"name": "Ada", "required": true}), "an example"),
        (json!({"$defs": {"a": {"type": "string"}}}), "only defines"),
        (json!([{"type": "string"}]), "a list"),
        (json!({"type": "object", "age": {"type": "integer"}}), "does not know"),
        (json!({"type": "object", "fields": {"age": {"type": "integer"}}}), "does not know"),
        (json!({"age": {"type": "integer"}, "required": ["age"]}), "does not know"),
    ] {
        let error = Schema::new(file.clone()).unwrap_err().to_string();
        assert!(error.contains(looks), "{file}: {error}");
    }
    for open in [json!({}), json!(true), json!({"title": "AnyValue"})] {
        check(open, &[json!(1)], &[]);
    }
}

#[test]
fn dialects_mean_what_their_writers_meant() {
    let pair = json!([{"type": "string"}, {"type": "int"}]);
    check(
        json!({"items": pair, "additionalItems": false}),
        &[json!(["a", 1])],
        &[json!([1]), json!(["a", 1, 2])],
    );
    for draft in [
        "http://json-schema.org/draft-04/schema#",
        "http://json-schema.org/draft-07/schema#",
        "http://json-schema.org/schema#",
    ] {
        check(json!({"$schema": draft, "items": pair}), &[json!(["a", 1])], &[json!([1])]);
        let range = json!({"$schema": draft, "type": "float", "minimum": 0, "exclusiveMinimum": true, "maximum": 1, "exclusiveMaximum": false});
        check(range, &[json!(1)], &[json!(0), json!(2)]);
    }
    check(
        json!({"type": "STRING", "enum": ["a"], "nullable": true}),
        &[json!("a"), json!(null)],
        &[json!("b")],
    );
    let reference =
        json!({"$ref": "#/$defs/n", "nullable": true, "$defs": {"n": {"type": "integer"}}});
    check(reference, &[json!(1), json!(null)], &[json!("a")]);
    check(json!({"properties": {"n": {"required": true}}}), &[json!({"n": 1})], &[json!({})]);
    check(
        json!({"pattern": r"^[\w-.]+[.-\d][a-c]$"}),
        &[json!("a-b.c-b")],
        &[json!("a,b-b"), json!("a--")],
    );
}

#[test]
fn a_valid_schema_is_passed_on_as_it_was_written_and_any_other_as_the_standard_has_it() {
    let source = |text: &str| text.parse::<Schema>().unwrap().source().to_string();
    for valid in [
        r#"{"properties":{"type":{"const":{"type":"float"}}},"default":{"required":true}}"#,
        r#"{"properties":{"caf\u00e9":{"type":"string","nullable":true,"pattern":"a\/b"}}}"#,
        r#"{"$schema":"http://json-schema.org/draft-04/schema#","minimum":1.0,"exclusiveMinimum":true}"#,
    ] {
        assert_eq!(source(valid), valid);
    }
    assert_eq!(source(r#"{"type": "float"}"#), r#"{"type":"number"}"#);
}

#[test]
fn a_violation_names_the_rule_and_says_whether_it_is_of_form() {
    let optional = json!({"anyOf": [{"type": "integer", "minimum": 0}, {"type": "null"}]});
    let either = json!({"anyOf": [{"const": "a"}, {"const": "b"}]});
    for draft in [4, 7] {
        let schema = Schema::new(json!({
            "$schema": format!("http://json-schema.org/draft-0{draft}/schema#"),
            "properties": {"n": optional, "e": either},
            "required": ["n"],
        }));
        for (value, words, is_of_form) in [
            (json!({}), "is a required property", true),
            (json!({"n": "15 minutes"}), "is not of type", true),
            (json!({"n": -1}), "less than the minimum", false),
            (json!({"n": null, "e": "c"}), "anyOf", false),
        ] {
            let found = schema.as_ref().unwrap().validate(&value.into()).unwrap_err().0;
            assert!(found[0].message.contains(words), "{found:?}");
            assert_eq!((found.len(), found[0].is_of_form), (1, is_of_form), "{found:?}");
        }
    }
}

#[test]
fn formats_take_what_pydantic_takes() {
    let table: [(&str, &[&str], &[&str]); 7] = [
        (
            "date",
            &["2032-02-29", "2031-01-05T00:00:00Z"],
            &["next Tuesday", "2031-02-29", "2031-1-5", "2031-01-05T10:00"],
        ),
        ("time", &["09:30", "09:30:15.25", "09:30:15+02:00"], &["9:30", "24:00", "09:30 pm"]),
        (
            "date-time",
            &["2031-01-05T09:30:00", "2031-01-05 09:30Z", "2031-01-05", "2031-01-05T09:30:00-0500"],
            &["soon", "2031-01-05T09"],
        ),
        (
            "email",
            &["a.b+c@example.org", "Ada <ada@example.org>", "zoë@bücher.de"],
            &["ada", "ada@home", "a b@example.org"],
        ),
        (
            "uuid",
            &["123e4567-e89b-12d3-a456-426614174000", "123E4567E89B12D3A456426614174000"],
            &["123e4567", ""],
        ),
        (
            "uri",
            &["https://example.org/a b?ü", "mailto:a@example.org", "http://me:pw@[::1]:80/a:b"],
            &["example.org", "http://", "N/A", "http://host:port/", "http://host:65536"],
        ),
        ("duration", &["an hour"], &[]),
    ];
    for (format, valid, invalid) in table {
        let schema = json!({"format": format});
        let [valid, invalid] =
            [valid, invalid].map(|texts| Vec::from_iter(texts.iter().map(|text| json!(text))));
        check(schema.clone(), &valid, &invalid);
        let unchecked = SchemaOptions::new().with_formats(false).compile(schema).unwrap();
        assert!(invalid.into_iter().all(|value| unchecked.validate(&value.into()).is_ok()));
    }
}

#[test]
fn an_absent_nullable_field_is_null_only_in_an_object_that_was_closed() {
    let person = json!({"type": "object", "required": ["name", "age"], "properties": {
        "name": {"type": ["string", "null"]}, "age": {"anyOf": [{"type": "integer"}, {"type": "null"}]},
    }});
    let schema = Schema::new(person.clone()).unwrap();
    let fixed = Options::new().with_schema(&schema).repair(r#"{"name": "Ada"}"#).unwrap();
    assert_eq!(fixed.value, r#"{"name": "Ada", "age": null}"#);
    assert_eq!((fixed.certainty, fixed.repairs[0].kind), (Certainty::Sure, RepairKind::NullAdded));
    assert_eq!(fit(&person, r#"{"name": "Ada", "years": 3}"#).unwrap().1, Certainty::Guess);
    for text in
        ["{}", r#"{"other": 1}"#, r#"{"name": "Ada""#, r#"{"name": "Ada", "ag"#, "name: Ada"]
    {
        assert!(fit(&person, text).is_err(), "{text}");
    }
}

#[test]
fn only_a_fields_own_description_is_a_placeholder() {
    let schema = json!({"description": "The quarterly sales report", "properties": {
        "title": {"type": "string"}, "team": {"type": "string", "description": "The team that wrote it"},
    }});
    assert!(fit(&schema, r#"{"title": "The quarterly sales report"}"#).is_ok());
    assert!(fit(&schema, r#"{"title": "The team that wrote it"}"#).is_ok());
    assert!(fit(&schema, r#"{"team": "The team that wrote it"}"#).is_err());
    assert!(fit(&schema, r#"{"title": "___", "team": "___"}"#).is_err());
}

#[test]
fn regrouping_loses_no_value() {
    let numbers = json!({"type": "array", "items": {"type": "integer"}});
    let lists = json!({"properties": {"a": numbers, "b": numbers, "n": {"type": "integer"}}});
    let expected = json!({"a": [101, 102], "n": 1200, "b": [5, 250, 300]});
    assert_eq!(
        fit(&lists, "{a: 101,102, n: 1,200, b: 5,250,300}"),
        Ok((expected, Certainty::Guess))
    );
    assert!(fit(&lists, r#"{"n": "about ten"}"#).is_err());
    assert!(fit(&json!({"type": "integer"}), "4, 5").is_err());
    assert_eq!(fit(&json!({"type": "string"}), "48,250").unwrap().0, json!("48,250"));
    assert_eq!(fit(&numbers, "48,250").unwrap().0, json!([48, 250]));

    let item =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let items = json!({"type": "array", "items": item});
    let listed = "1. {n: 1, a: 0}\n2. {\"n\": 2}\nAnd last:\n```json\n{\"n\": 3}\n```";
    assert_eq!(fit(&items, listed).unwrap().0, json!([{"n": 1, "a": 0}, {"n": 2}, {"n": 3}]));
    assert!(fit(&items, r#"First {"n": "many"}, then {"n": 2}."#).is_err());
    assert_eq!(
        fit(&item, r#"First {"n": 1}, no, {"n": 2}."#),
        Ok((json!({"n": 2}), Certainty::Guess))
    );
}

#[test]
fn many_branches_and_deep_ones_are_fitted_to_the_end() {
    let kinds = |count: usize| -> Vec<_> {
        let kind = |number| {
            json!({"type": "object", "required": ["kind"], "properties": {
                "kind": {"const": format!("kind{number}")}, "n": {"type": "integer"}, "next": {"$ref": "#/items"},
            }})
        };
        (0..count).map(kind).collect()
    };
    let schema = json!({"type": "array", "items": {"anyOf": kinds(100)}});
    let wide = Value::from(vec![json!({"kind": "kind99", "n": "1"}); 1000]).to_string();
    assert_eq!(
        fit(&schema, &wide).unwrap().0,
        Value::from(vec![json!({"kind": "kind99", "n": 1}); 1000])
    );

    let nest = |leaf| {
        json!([
            (0..50).fold(json!({"kind": leaf}), |next, _| json!({"kind": "kind99", "next": next}))
        ])
    };
    assert_eq!(fit(&schema, &nest("KIND7").to_string()).unwrap().0, nest("kind7"));
    assert!(matches!(fit(&schema, &nest("other").to_string()), Err(RepairError::Mismatch(_))));
}
