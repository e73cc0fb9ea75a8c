//! The schema that a model is asked by: dates and amounts as printed, and only the fields that are wanted.
//!
//! A server's grammar would force `21/02/18` into `2102-02-18`, and a validator would refuse a whole
//! reply for one bad field.

use std::{collections::HashSet, sync::Arc};

use llm_core::{
    Json, Repaired, Schema, Violations,
    json::{View, quote},
};

use crate::form::moment;

/// Keywords that hold schemas by name, and those that hold one schema or a list of them.
const MAPS: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];
const NESTS: [&str; 6] =
    ["items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf"];
const REFERENCES: [&str; 4] = ["$ref", "$id", "$anchor", "$schema"];

type Compile = fn(&str) -> Option<Arc<dyn Schema>>;

/// What is made from the user's schema. Where one does not compile, the one that it was made from serves.
#[derive(Debug)]
pub struct Schemas {
    compile: Compile,
    /// With dates and amounts as printed.
    printed: Arc<dyn Schema>,
    /// With the keys and the nesting, and no demands on values.
    outline: Arc<dyn Schema>,
}

impl Schemas {
    pub fn new(schema: Arc<dyn Schema>, compile: Compile) -> Self {
        let printed = compile(&rewrite(schema.source().view(), &as_printed)).unwrap_or(schema);
        let source = printed.source().view();
        let mut outline = keywords(source, &in_outline);
        outline.extend(source.get("type").map(|kind| ("type".into(), kind.as_str().into())));
        let outline = compile(&object(outline)).unwrap_or_else(|| printed.clone());
        Self { compile, printed, outline }
    }

    /// The schema of a question for these `fields`, or for all. A part of a text need not have any.
    pub fn asking(self: &Arc<Self>, fields: Option<&HashSet<String>>, is_part: bool) -> Printed {
        let source = self.printed.source().view();
        let is_asked = |name: View| {
            fields.is_none_or(|fields| name.string().is_some_and(|name| fields.contains(&name)))
        };
        let narrow = |(name, value): (View, View)| {
            let name = name.string()?;
            let value = match name.as_str() {
                "required" | "minItems" | "minProperties" if is_part => return None,
                "required" => {
                    let names = value.items()?.into_iter().filter(|name| is_asked(*name));
                    list(names.map(|name| name.as_str().to_owned()))
                }
                "properties" => {
                    let members = value.members()?.into_iter().filter(|(name, _)| is_asked(*name));
                    object(
                        members
                            .filter_map(|(name, own)| Some((name.string()?, own.as_str().into()))),
                    )
                }
                _ => value.as_str().to_owned(),
            };
            Some((name, value))
        };
        let members = source.members().filter(|_| fields.is_some() || is_part);
        let narrowed =
            members.and_then(|all| (self.compile)(&object(all.into_iter().filter_map(narrow))));
        Printed { shown: narrowed.unwrap_or_else(|| self.printed.clone()), all: self.clone() }
    }
}

/// Shows a model all that is wanted of its reply, and takes any reply that has the right outline.
pub struct Printed {
    shown: Arc<dyn Schema>,
    all: Arc<Schemas>,
}

impl Schema for Printed {
    fn source(&self) -> &Json {
        self.shown.source()
    }

    fn shape(&self) -> &str {
        self.shown.shape()
    }

    fn validate(&self, value: &Json) -> Result<(), Violations> {
        self.all.outline.validate(value)
    }

    fn fit(&self, value: &Json) -> Result<Repaired, Violations> {
        self.all.printed.fit(value).or_else(|_| self.all.outline.fit(value))
    }

    /// An echo in one field costs only that field.
    fn reject_echo(&self, value: &Json) -> Result<(), Violations> {
        match self.all.printed.reject_echo(value) {
            Err(echoes) if echoes.0.iter().any(|echo| echo.path.is_empty()) => Err(echoes),
            _ => Ok(()),
        }
    }

    fn read_prose(&self, reply: &str) -> Option<Json> {
        self.shown.read_prose(reply)
    }

    fn has_key(&self, key: &str) -> bool {
        self.all.printed.has_key(key)
    }
}

/// What becomes of one keyword of a schema that holds no other schema: its new value, or nothing.
type Rule<'a> = &'a dyn Fn(View, &str, View) -> Option<String>;

fn as_printed(schema: View, keyword: &str, value: View) -> Option<String> {
    let is_moment =
        || schema.get("format").and_then(View::string).and_then(|name| moment(&name)).is_some();
    match keyword {
        "format" | "pattern" | "minLength" | "maxLength" if is_moment() => None,
        "type" if schema.get("enum").or(schema.get("const")).is_none() => {
            let types = value.items().unwrap_or_else(|| vec![value]);
            let has = |name: &str| types.iter().any(|kind| kind.as_str() == quote(name));
            if has("string") || !(has("number") || has("integer")) {
                return Some(value.as_str().to_owned());
            }
            Some(list(types.iter().map(|kind| kind.as_str().to_owned()).chain([quote("string")])))
        }
        _ => Some(value.as_str().to_owned()),
    }
}

fn in_outline(_: View, keyword: &str, value: View) -> Option<String> {
    REFERENCES.contains(&keyword).then(|| value.as_str().to_owned())
}

/// A schema, or a list of them, with `rule` applied to it and to each within it.
fn rewrite(schema: View, rule: Rule) -> String {
    if let Some(schemas) = schema.items() {
        list(schemas.into_iter().map(|schema| rewrite(schema, rule)))
    } else if schema.as_str().starts_with('{') {
        object(keywords(schema, rule))
    } else {
        schema.as_str().to_owned()
    }
}

fn keywords(schema: View, rule: Rule) -> Vec<(String, String)> {
    let rewritten = |(name, value): (View, View)| {
        let mut name = name.string()?;
        let value = if MAPS.contains(&name.as_str()) {
            let members = value.members()?.into_iter();
            object(members.filter_map(|(key, own)| Some((key.string()?, rewrite(own, rule)))))
        } else if NESTS.contains(&name.as_str()) {
            rewrite(value, rule)
        } else {
            rule(schema, &name, value)?
        };
        // Kinds that were apart may now overlap.
        if name == "oneOf" && schema.get("anyOf").is_none() {
            name = "anyOf".into();
        }
        Some((name, value))
    };
    schema.members().into_iter().flatten().filter_map(rewritten).collect()
}

fn object(members: impl IntoIterator<Item = (String, String)>) -> String {
    let members = members.into_iter().map(|(name, value)| format!("{}:{value}", quote(&name)));
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(","))
}
