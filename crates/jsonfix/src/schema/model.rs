//! The part of a schema that fitting and shapes need, with `$ref` and `allOf` resolved.
//!
//! It may allow more than the schema does: the validator has the last word.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    sync::Arc,
};

use llm_core::{Json, json::pointer_key};

use super::{
    SchemaError,
    spelling::{Named, Names, fold},
    tree::Value,
    validator::Pattern,
};

/// A node's place in the model.
pub type Id = usize;

/// The longest chain of `$ref`, `allOf` and `anyOf` that leads to no property or item.
const MAX_CHAIN: usize = 32;
/// The most fields and branches that resolving may copy: some hundred megabytes.
const MAX_COPIES: usize = 1_000_000;

/// JSON Schema's keywords for limits, and how a shape words them.
const LIMITS: [(&str, &str); 10] = [
    ("minimum", "at least "),
    ("exclusiveMinimum", "more than "),
    ("maximum", "at most "),
    ("exclusiveMaximum", "less than "),
    ("minLength", "minimum length "),
    ("maxLength", "maximum length "),
    ("minItems", "minimum number of items "),
    ("maxItems", "maximum number of items "),
    ("pattern", "matching "),
    ("format", "format "),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
    Null,
}

impl Type {
    pub const NAMES: [(&str, Self); 7] = [
        ("string", Self::String),
        ("integer", Self::Integer),
        ("number", Self::Number),
        ("boolean", Self::Boolean),
        ("array", Self::Array),
        ("object", Self::Object),
        ("null", Self::Null),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|(_, kind)| *kind)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub node: Id,
}

impl Named for Property {
    fn name(&self) -> Cow<'_, str> {
        self.name.as_str().into()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Empty when any type will do.
    pub types: Vec<Type>,
    /// The values of `enum` or `const`.
    pub choices: Option<Names<Json>>,
    pub properties: Names<Property>,
    pub required: Names<String>,
    /// The schemas of properties whose names match a pattern.
    pub patterns: Arc<[(Pattern, Id)]>,
    /// The schema of other properties.
    pub others: Option<Id>,
    /// Whether other properties are forbidden.
    pub closed: bool,
    pub prefix_items: Vec<Id>,
    pub items: Option<Id>,
    /// The branches of `anyOf` or `oneOf`, each with this node's own demands merged in.
    pub branches: Vec<Id>,
    pub description: Option<String>,
    pub limits: Vec<String>,
    /// The nodes of `$ref` and `allOf`, until they are merged in.
    parts: Vec<Id>,
}

impl Node {
    pub fn allows(&self, kind: Type) -> bool {
        self.types.is_empty()
            || self.types.contains(&kind)
            || (kind == Type::Integer && self.types.contains(&Type::Number))
    }

    /// Whether its keywords are about values of this kind. With `properties` and no `type`,
    /// any string is valid, but none is what was asked for.
    pub fn describes(&self, kind: Type) -> bool {
        let is_object = !self.properties.is_empty()
            || !self.required.is_empty()
            || !self.patterns.is_empty()
            || self.others.is_some();
        let is_array = self.items.is_some() || !self.prefix_items.is_empty();
        match kind {
            _ if !self.types.is_empty() || !(is_object || is_array) => true,
            Type::Object => is_object,
            Type::Array => is_array,
            _ => false,
        }
    }

    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.named(name)
    }

    pub fn requires(&self, name: &str) -> bool {
        self.required.named(name).is_some()
    }

    /// Adds the demands of `other`, and says how many fields and branches that copied.
    fn merge(&mut self, other: &Self) -> usize {
        if self.types.is_empty() {
            self.types.clone_from(&other.types);
        }
        let copies =
            self.properties.merge(&other.properties) + self.required.merge(&other.required);
        if self.patterns.is_empty() {
            self.patterns = Arc::clone(&other.patterns);
        }
        let limits: Vec<_> =
            other.limits.iter().filter(|limit| !self.limits.contains(limit)).cloned().collect();
        self.limits.extend(limits);
        self.choices = self.choices.take().or_else(|| other.choices.clone());
        self.description = self.description.take().or_else(|| other.description.clone());
        self.others = self.others.or(other.others);
        self.items = self.items.or(other.items);
        self.closed |= other.closed;
        if self.prefix_items.is_empty() {
            self.prefix_items.clone_from(&other.prefix_items);
        }
        if self.branches.is_empty() {
            self.branches.clone_from(&other.branches);
        }
        // A branch's number is a tenth of a field's size.
        copies + (self.branches.len() + self.prefix_items.len()) / 10
    }
}

pub struct Model {
    /// The root is first.
    pub nodes: Vec<Node>,
    /// Every key, as it is written and folded.
    keys: HashSet<String>,
    /// Whether any property may be left out.
    pub has_optional: bool,
}

impl Model {
    pub const ROOT: Id = 0;

    pub fn new(root: Value) -> Result<Self, SchemaError> {
        let mut builder = Builder {
            root,
            nodes: Vec::new(),
            ids: HashMap::new(),
            unread: Vec::new(),
            children: HashMap::new(),
        };
        builder.id(root);
        while let Some((id, schema)) = builder.unread.pop() {
            builder.nodes[id] = builder.read(schema);
        }
        let names = builder.nodes.iter().flat_map(|node| &node.properties).map(|key| &key.name);
        let keys = names.flat_map(|name| [name.clone(), fold(name)]).collect();
        let count = builder.nodes.len();
        let mut resolver =
            Resolver { nodes: builder.nodes, resolved: vec![false; count], copies: 0 };
        (0..count).try_for_each(|id| resolver.resolve(id, 0))?;
        let nodes = resolver.nodes;
        let mut seen = HashSet::new();
        let mut distinct = nodes
            .iter()
            .filter(|node| seen.insert((node.properties.as_ptr(), node.required.as_ptr())));
        let has_optional =
            distinct.any(|node| node.properties.iter().any(|key| !node.requires(&key.name)));
        Ok(Self { nodes, keys, has_optional })
    }

    /// Whether any object has `key`, however it is spelled.
    pub fn has_key(&self, key: &str) -> bool {
        self.keys.contains(key) || self.keys.contains(&fold(key))
    }

    /// Whether a node names null as one of its values, rather than merely not forbidding it.
    pub fn is_nullable(&self, id: Id) -> bool {
        let names_null = |node: &Node| match &node.choices {
            Some(choices) => choices.all_named("null").any(|choice| choice.as_str() == "null"),
            None => node.types.contains(&Type::Null),
        };
        let node = &self.nodes[id];
        names_null(node) || node.branches.iter().any(|&branch| names_null(&self.nodes[branch]))
    }
}

struct Resolver {
    nodes: Vec<Node>,
    resolved: Vec<bool>,
    copies: usize,
}

impl Resolver {
    /// Merges a node's parts into it, and it into its branches.
    fn resolve(&mut self, id: Id, chain: usize) -> Result<(), SchemaError> {
        if self.resolved.get(id).is_none_or(|done| *done) {
            return Ok(());
        }
        if chain > MAX_CHAIN {
            return Err(SchemaError::Invalid(format!(
                "a $ref leads back to itself, or through over {MAX_CHAIN} others, without passing through a property or an item"
            )));
        }
        let mut node = self.nodes[id].clone();
        for &inner in node.parts.iter().chain(&node.branches) {
            self.resolve(inner, chain + 1)?;
        }
        // Branches that come from a part have that part's demands already.
        let has_demands = |node: &Node| !node.properties.is_empty() || !node.types.is_empty();
        let passes_on = has_demands(&node) || !node.branches.is_empty() || node.parts.len() > 1;
        for part in std::mem::take(&mut node.parts) {
            self.count(node.merge(&self.nodes[part]))?;
        }
        if passes_on && has_demands(&node) && !node.branches.is_empty() {
            let common = Node { branches: Vec::new(), description: None, ..node.clone() };
            for branch in &mut node.branches {
                let mut merged = self.nodes[*branch].clone();
                self.count(1 + merged.merge(&common))?;
                *branch = self.nodes.len();
                self.nodes.push(merged);
            }
        }
        self.nodes[id] = node;
        self.resolved[id] = true;
        Ok(())
    }

    fn count(&mut self, copies: usize) -> Result<(), SchemaError> {
        self.copies += copies;
        if self.copies > MAX_COPIES {
            return Err(SchemaError::Invalid(format!(
                "its $ref, allOf and anyOf multiply out to over {MAX_COPIES} fields; simplify it"
            )));
        }
        Ok(())
    }
}

struct Builder<'a> {
    root: Value<'a>,
    nodes: Vec<Node>,
    /// The node of each schema, by its place in the document.
    ids: HashMap<u32, Id>,
    unread: Vec<(Id, Value<'a>)>,
    /// What is inside each container that a `$ref` has led through, by key or number.
    children: HashMap<u32, HashMap<Cow<'a, str>, Value<'a>>>,
}

impl<'a> Builder<'a> {
    fn id(&mut self, schema: Value<'a>) -> Id {
        *self.ids.entry(schema.index).or_insert_with(|| {
            self.nodes.push(Node::default());
            self.unread.push((self.nodes.len() - 1, schema));
            self.nodes.len() - 1
        })
    }

    fn ids(&mut self, schemas: Value<'a>) -> Vec<Id> {
        schemas.items().map(|schema| self.id(schema)).collect()
    }

    fn read(&mut self, schema: Value<'a>) -> Node {
        let mut node = Node::default();
        let strings = |list: Value<'a>| list.items().chain([list]).filter_map(Value::string);
        let choice = |value: Value| Json::new(value.as_str()).ok();
        for (keyword, value) in schema.members() {
            match &*keyword.text() {
                "type" => {
                    node.types = strings(value).filter_map(|name| Type::named(&name)).collect()
                }
                "enum" => node.choices = Some(value.items().filter_map(choice).collect()),
                "const" => node.choices = Some(choice(value).into_iter().collect()),
                "required" => node.required = strings(value).map(Cow::into_owned).collect(),
                "description" => node.description = value.string().map(Cow::into_owned),
                "properties" => {
                    let property = |(name, schema): (Value, _)| Property {
                        name: name.text().into(),
                        node: self.id(schema),
                    };
                    node.properties = value.members().map(property).collect();
                }
                "patternProperties" => {
                    let pattern = |(name, schema): (Value, _)| {
                        Some((Pattern::new(&name.text())?, self.id(schema)))
                    };
                    node.patterns = value.members().filter_map(pattern).collect();
                }
                "additionalProperties" | "unevaluatedProperties" => match value.as_str() {
                    "false" => node.closed = true,
                    "true" => {}
                    _ => node.others = Some(self.id(value)),
                },
                "prefixItems" | "items" if value.is_array() => node.prefix_items = self.ids(value),
                "items" => node.items = Some(self.id(value)),
                "anyOf" | "oneOf" => node.branches = self.ids(value),
                "allOf" => node.parts.extend(self.ids(value)),
                "$ref" => node.parts.extend(self.target(value).map(|target| self.id(target))),
                keyword => node.limits.extend(limit(keyword, value)),
            }
        }
        node
    }

    /// The schema that a `$ref` points to, if it is a JSON Pointer.
    fn target(&mut self, reference: Value) -> Option<Value<'a>> {
        let reference =
            reference.string()?.replace("%20", " ").replace("%5B", "[").replace("%5D", "]");
        let pointer = reference
            .strip_prefix('#')
            .filter(|pointer| pointer.is_empty() || pointer.starts_with('/'))?;
        pointer.split('/').skip(1).try_fold(self.root, |schema, step| {
            let children = self.children.entry(schema.index).or_insert_with(|| {
                let items =
                    schema.items().enumerate().map(|(at, item)| (at.to_string().into(), item));
                schema.members().map(|(key, value)| (key.text(), value)).chain(items).collect()
            });
            children.get(&*pointer_key(step)).copied()
        })
    }
}

fn limit(keyword: &str, value: Value) -> Option<String> {
    let (_, wording) = LIMITS.iter().find(|(known, _)| *known == keyword)?;
    let value = value.text();
    // schemars gives Rust's number types as formats.
    let is_number_type = keyword == "format"
        && ["int", "uint", "float", "double"].iter().any(|name| value.starts_with(name));
    (!is_number_type).then(|| format!("{wording}{value}"))
}
