//! Recognises a reply that says the schema, or its shape, back.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
};

use llm_core::{
    Violation,
    json::{pointer_step, quote},
};

use super::{
    model::{Model, Type},
    spelling::Named,
    tree::Value,
};
use crate::template;

/// A description no longer than this, or of one word, may well be a value too.
const SHORT_DESCRIPTION: usize = 15;
/// How deep placeholders are looked for, which the validator's own limit on nesting stays below.
const MAX_DEPTH: usize = 128;

/// The texts of a schema that a reply may say back.
pub struct Echoes {
    /// Each description, and the keys of the fields that it describes. The root's key is empty.
    descriptions: HashMap<String, HashSet<String>>,
    /// The strings that the schema asks for, whatever they look like.
    choices: HashSet<String>,
    may_look_like_schema: bool,
}

/// The steps to a value.
struct Path<'a> {
    steps: Vec<Step<'a>>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(Value<'a>),
    Index(usize),
}

impl Path<'_> {
    fn keys(&self) -> impl DoubleEndedIterator<Item = Cow<'_, str>> {
        self.steps.iter().filter_map(|step| match step {
            Step::Key(key) => Some(key.text()),
            Step::Index(_) => None,
        })
    }

    fn pointer(&self) -> String {
        let written = |step: &Step| match step {
            Step::Key(key) => pointer_step(&key.text()),
            Step::Index(index) => format!("/{index}"),
        };
        self.steps.iter().map(written).collect()
    }
}

impl Echoes {
    pub fn new(model: &Model) -> Self {
        let mut seen = HashSet::new();
        let lists = model.nodes.iter().map(|node| &node.properties);
        let fields = lists.filter(|list| seen.insert(list.as_ptr())).flatten();
        let mut descriptions = HashMap::<_, HashSet<_>>::new();
        for (key, id) in fields.map(|field| (&*field.name, field.node)).chain([("", Model::ROOT)]) {
            let node = &model.nodes[id];
            let inner = node.items.iter().chain(&node.branches).map(|&id| &model.nodes[id]);
            for text in inner.chain([node]).filter_map(|node| node.description.as_ref()) {
                if text.len() > SHORT_DESCRIPTION && (text.contains(' ') || !text.is_ascii()) {
                    descriptions.entry(text.clone()).or_default().insert(key.to_owned());
                }
            }
        }
        let mut seen = HashSet::new();
        let lists = model.nodes.iter().filter_map(|node| node.choices.as_ref());
        let choices = lists.filter(|list| seen.insert(list.as_ptr())).flatten();
        Self {
            descriptions,
            choices: choices.map(|choice| choice.name().into_owned()).collect(),
            may_look_like_schema: model.has_key("properties")
                || model.nodes[Model::ROOT].properties.is_empty(),
        }
    }

    pub fn find(&self, value: Value) -> Option<Violation> {
        if !self.may_look_like_schema
            && value.get("type").is_some_and(|kind| kind.text() == "object")
            && value.get("properties").is_some_and(Value::is_object)
        {
            return Some(Violation::new("", "this is the schema itself, not data that fits it"));
        }
        let first = |is_wanted: &dyn Fn(&Path, &str) -> bool| {
            let is_wanted =
                |path: &Path, text: &str| is_wanted(path, text) && !self.choices.contains(text);
            first_string(value, &mut Path { steps: Vec::new() }, &is_wanted)
        };
        let is_type_name = |path: &Path, text: &str| {
            text == "string" && !path.keys().any(|key| key.to_lowercase().contains("type"))
        };
        let is_form = template::has_only_blanks(value.as_str())
            || first(&|path, text| !is_type_name(path, text)).is_none();
        let (pointer, text) = first(&|path, text| is_form || self.is_placeholder(path, text))?;
        Some(Violation::new(
            pointer,
            format!("{text} is a placeholder from the format, not an answer"),
        ))
    }

    fn is_placeholder(&self, path: &Path, text: &str) -> bool {
        let key = || path.keys().next_back().unwrap_or_default();
        let tag = text.strip_prefix('<').and_then(|text| text.strip_suffix('>'));
        let Some(inside) = tag.filter(|inside| !inside.contains('<')) else {
            return self.descriptions.get(text).is_some_and(|keys| keys.contains(&*key()));
        };
        let first_word = inside.split([' ', ':', ',']).next().unwrap_or_default();
        Type::named(first_word).is_some_and(|kind| kind != Type::Object)
            || (inside.len() > 3 && key() == inside)
            || matches!(inside, "placeholder" | "value" | "any value" | "key")
            || inside.starts_with("your ")
            || is_numbered(inside)
    }
}

/// The pointer to the first string in `value` that `is_wanted`, and its JSON.
fn first_string<'a>(
    value: Value<'a>,
    path: &mut Path<'a>,
    is_wanted: &dyn Fn(&Path, &str) -> bool,
) -> Option<(String, String)> {
    if let Some(text) = value.string() {
        return is_wanted(path, &text).then(|| (path.pointer(), quote(&text)));
    }
    if path.steps.len() >= MAX_DEPTH {
        return None;
    }
    let items = value.items().enumerate().map(|(index, item)| (Step::Index(index), item));
    value.members().map(|(key, member)| (Step::Key(key), member)).chain(items).find_map(
        |(step, inner)| {
            path.steps.push(step);
            let found = first_string(inner, path, is_wanted);
            path.steps.pop();
            found
        },
    )
}

/// `table1` or `item2`, but not HTML's `h1`.
fn is_numbered(name: &str) -> bool {
    matches!(name.as_bytes(), [word @ .., b'0'..=b'9'] if word.len() > 2 && word.iter().all(u8::is_ascii_lowercase))
}
