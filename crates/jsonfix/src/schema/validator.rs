//! Validation by the jsonschema crate, kept linear in time and memory.

use std::sync::OnceLock;

use jsonschema::{Draft, ValidationError, error::ValidationErrorKind, json::JsonText};
use llm_core::{
    Json, Violation, Violations,
    json::quote,
    text::{excerpt, head},
};
use serde_json::{Value, json};

use super::{explainer, formats, tree::Tree};

/// The most violations that are listed for one value.
const MAX_VIOLATIONS: usize = 64;
/// In a longer value only the first violation is looked for, as each takes memory.
const MAX_EXPLAINED: usize = 1 << 16;
/// How much of a value a violation shows, in characters.
const SHOWN: usize = 60;

type Compiled = jsonschema::Validator<JsonText>;

pub struct Validator {
    schema: Json,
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
    pub fn new(schema: Json, checks_formats: bool) -> Result<Self, Violation> {
        let decoded = schema.decode().map_err(|error| Violation::new("", error.to_string()))?;
        let compiled = compile(&decoded, checks_formats).map_err(|error| {
            Violation::new(error.instance_path().to_string(), error.to_string())
        })?;
        Ok(Self { schema, compiled, checks_formats, explainer: OnceLock::new() })
    }

    pub fn is_valid(&self, value: &Json) -> bool {
        JsonText::parse(value.as_str().as_bytes())
            .is_ok_and(|document| self.compiled.is_valid(document.root()))
    }

    /// What is wrong with `value`, which is not valid.
    pub fn explain(&self, value: &Json) -> Violations {
        let document = match JsonText::parse(value.as_str().as_bytes()) {
            Ok(document) => document,
            Err(error) => return Violation::new("", error.to_string()).into(),
        };
        let explainer = self.explainer.get_or_init(|| {
            let (schema, has_many_routes) = explainer::schema(&self.schema)?;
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
            let is_container = found.is_some_and(|found| found.is_container());
            let mut violation = Violation::new(path, error.masked_with(shown).to_string());
            violation.is_of_form = is_of_form(error.kind(), is_container);
            violation
        };
        Violations(errors.iter().map(violation).collect())
    }
}

/// Whether an error is about types and keys, and not about what a value says.
fn is_of_form(kind: &ValidationErrorKind, is_container: bool) -> bool {
    use ValidationErrorKind::*;
    match kind {
        Type { .. }
        | Required { .. }
        | AdditionalProperties { .. }
        | UnevaluatedProperties { .. } => true,
        // Which rule failed is not known. The branches for a scalar are mostly a list of choices.
        AnyOf { .. } | OneOfNotValid { .. } => is_container,
        _ => false,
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
