//! Validation by the jsonschema crate, kept linear in time and memory.
//!
//! Its verdict is linear. Its list of errors is not: for an `anyOf` that fails it lists the errors of
//! every branch, and of the branches within those. So errors come from a second form of the schema,
//! in which each branch only passes or fails.

use std::sync::OnceLock;

use jsonschema::{Draft, ValidationError, json::JsonText};
use llm_core::{
    Json, Violation, Violations,
    json::quote,
    text::{excerpt, head},
};
use serde_json::{Value, json};

use super::{
    dialect::{Holds, holds},
    formats,
    tree::Tree,
};

/// The most violations that are listed for one value.
const MAX_VIOLATIONS: usize = 64;
/// In a longer value only the first violation is looked for, as each takes memory.
const MAX_EXPLAINED: usize = 1 << 16;
/// How much of a value a violation shows, in characters.
const SHOWN: usize = 60;

type Compiled = jsonschema::Validator<JsonText>;

pub struct Validator {
    compiled: Compiled,
    checks_formats: bool,
    explainer: OnceLock<Option<Explainer>>,
}

struct Explainer {
    compiled: Compiled,
    /// Whether one place in a value can be reached by ever more routes, and its error be listed for each.
    has_many_routes: bool,
}

fn compile(schema: &Value, checks_formats: bool) -> Result<Compiled, ValidationError<'static>> {
    // Offline even when another crate turns on jsonschema's own retrievers.
    let mut options = jsonschema::options_for::<JsonText>()
        .with_retriever(Offline)
        .should_validate_formats(checks_formats);
    // The older drafts check every format. The newer ones leave the choice to us.
    let draft = Draft::default().detect(schema);
    if draft >= Draft::Draft201909 {
        let known: Vec<_> = options.known_formats(draft).into_iter().map(str::to_owned).collect();
        options = known
            .into_iter()
            .fold(options, |options, name| options.with_format(name, |_: &str| true));
    }
    formats::CHECKS
        .into_iter()
        .fold(options, |options, (name, check)| options.with_format(name, check))
        .build(schema)
}

impl Validator {
    pub fn new(schema: &Value, checks_formats: bool) -> Result<Self, Violation> {
        let compiled = compile(schema, checks_formats).map_err(|error| {
            Violation::new(error.instance_path().to_string(), error.to_string())
        })?;
        Ok(Self { compiled, checks_formats, explainer: OnceLock::new() })
    }

    pub fn is_valid(&self, value: &Json) -> bool {
        JsonText::parse(value.as_str().as_bytes())
            .is_ok_and(|document| self.compiled.is_valid(document.root()))
    }

    /// What is wrong with `value`, which is not valid for `schema`.
    pub fn explain(&self, schema: &Json, value: &Json) -> Violations {
        let document = match JsonText::parse(value.as_str().as_bytes()) {
            Ok(document) => document,
            Err(error) => return Violation::new("", error.to_string()).into(),
        };
        let explainer = self.explainer.get_or_init(|| {
            let mut schema = schema.decode().ok()?;
            let has_many_routes = flatten(&mut schema).has_many_routes;
            Some(Explainer {
                compiled: compile(&schema, self.checks_formats).ok()?,
                has_many_routes,
            })
        });
        let errors: Vec<_> = match explainer {
            Some(Explainer { compiled, has_many_routes: false })
                if value.as_str().len() <= MAX_EXPLAINED =>
            {
                compiled.iter_errors(document.root()).take(MAX_VIOLATIONS).collect()
            }
            Some(Explainer { compiled, .. }) => {
                compiled.validate(document.root()).err().into_iter().collect()
            }
            None => Vec::new(),
        };
        if errors.is_empty() {
            return Violation::new("", "it is not valid").into();
        }
        let tree = Tree::new(value);
        let violation = |error: &ValidationError| {
            let path = error.instance_path().to_string();
            // Asking the error for its value would build all of it.
            let found = tree.as_ref().and_then(|tree| tree.root().pointer(&path));
            let shown = found.map_or("the value".into(), |found| show(found.as_str()));
            Violation::new(path, error.masked_with(shown).to_string())
        };
        Violations(errors.iter().map(violation).collect())
    }
}

/// The start of `json`, on one line.
fn show(json: &str) -> String {
    let start = head(json, 4 * SHOWN);
    excerpt(
        Json::new(start).map(|whole| whole.compact()).as_ref().map_or(start, Json::as_str),
        SHOWN,
    )
}

#[derive(Clone, Copy, Default)]
struct Reach {
    has_reference: bool,
    has_many_routes: bool,
}

/// Puts each branch of an `anyOf` or `oneOf` under an `if`, which reports nothing of what is inside.
fn flatten(schema: &mut Value) -> Reach {
    let mut reach = Reach::default();
    // The ways that lead from one place in a value to a reference: its own keywords are one.
    let mut routes = 0;
    let mut descends = false;
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        let mut inner: Vec<_> = match (holds(keyword), value) {
            (_, Value::String(reference)) if keyword.ends_with("Ref") || keyword == "$ref" => {
                *reference = through_branches(reference);
                routes += 1;
                continue;
            }
            (Holds::Data, _) => continue,
            (Holds::NamedSchemas, Value::Object(schemas)) => schemas.values_mut().collect(),
            (_, Value::Array(schemas)) => schemas.iter_mut().collect(),
            (_, schema) => vec![schema],
        };
        let reaches: Vec<_> = inner.iter_mut().map(|schema| flatten(schema)).collect();
        reach.has_many_routes |= reaches.iter().any(|inner| inner.has_many_routes);
        let referring = reaches.iter().filter(|inner| inner.has_reference).count();
        match keyword.as_str() {
            "anyOf" | "oneOf" => inner
                .into_iter()
                .for_each(|branch| *branch = json!({"if": branch.take(), "else": false})),
            "$defs" | "definitions" | "not" | "if" => {}
            "allOf" | "then" | "else" | "dependentSchemas" | "dependencies"
            | "patternProperties" => routes += referring,
            _ => descends |= referring > 0,
        }
    }
    routes += usize::from(descends);
    Reach { has_reference: routes > 0, has_many_routes: reach.has_many_routes || routes > 1 }
}

/// `reference`, with a step into the `if` of each branch that it passes.
fn through_branches(reference: &str) -> String {
    let mut previous = "";
    let steps = reference.split('/').map(|step| {
        let is_branch = matches!(std::mem::replace(&mut previous, step), "anyOf" | "oneOf")
            && step.parse::<usize>().is_ok();
        if is_branch { format!("{step}/if") } else { step.to_owned() }
    });
    steps.collect::<Vec<_>>().join("/")
}

/// A regular expression of a schema.
#[derive(Debug)]
pub struct Pattern(Compiled);

impl Pattern {
    pub fn new(source: &str) -> Option<Self> {
        compile(&json!({"pattern": source}), false).ok().map(Self)
    }

    pub fn matches(&self, text: &str) -> bool {
        JsonText::parse(quote(text).as_bytes())
            .is_ok_and(|document| self.0.is_valid(document.root()))
    }
}

struct Offline;

impl jsonschema::Retrieve for Offline {
    fn retrieve(
        &self,
        _: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Err("other documents are never fetched; copy the definition into $defs".into())
    }
}
