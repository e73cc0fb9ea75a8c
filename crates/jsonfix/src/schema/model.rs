//! The part of a schema that fitting and shapes need, with `$ref` and `allOf` resolved.
//!
//! It may allow more than the schema does: the validator has the last word.

use std::collections::{HashMap, HashSet};

use llm_core::{Json, json::View};

use super::spelling::fold;

/// A node's place in the model.
pub type Id = usize;

/// The longest chain of `$ref`, `allOf` and `anyOf` that leads to no property or item.
const MAX_CHAIN: usize = 32;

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
    pub folded: String,
    pub node: Id,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Empty when any type will do.
    pub types: Vec<Type>,
    /// The values of `enum` or `const`.
    pub choices: Option<Vec<Json>>,
    pub properties: Vec<Property>,
    pub required: Vec<String>,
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

    pub fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    pub fn requires(&self, name: &str) -> bool {
        self.required.iter().any(|required| required == name)
    }

    /// Adds the demands of `other`.
    fn merge(&mut self, other: &Self) {
        if self.types.is_empty() {
            self.types.clone_from(&other.types);
        }
        for property in &other.properties {
            if self.property(&property.name).is_none() {
                self.properties.push(property.clone());
            }
        }
        let required: Vec<_> =
            other.required.iter().filter(|name| !self.requires(name)).cloned().collect();
        self.required.extend(required);
        let limits: Vec<_> =
            other.limits.iter().filter(|limit| !self.limits.contains(limit)).cloned().collect();
        self.limits.extend(limits);
        self.choices = self.choices.take().or_else(|| other.choices.clone());
        self.description = self.description.take().or_else(|| other.description.clone());
        (self.others, self.items) = (self.others.or(other.others), self.items.or(other.items));
        self.closed |= other.closed;
        if self.prefix_items.is_empty() {
            self.prefix_items.clone_from(&other.prefix_items);
        }
        if self.branches.is_empty() {
            self.branches.clone_from(&other.branches);
        }
    }
}

pub struct Model {
    /// The root is first.
    pub nodes: Vec<Node>,
    folded_keys: HashSet<String>,
    /// Whether any property may be left out.
    pub has_optional: bool,
}

impl Model {
    pub const ROOT: Id = 0;

    pub fn new(root: View) -> Result<Self, String> {
        let mut builder =
            Builder { root, nodes: Vec::new(), ids: HashMap::new(), unread: Vec::new() };
        builder.id(root);
        while let Some((id, schema)) = builder.unread.pop() {
            builder.nodes[id] = builder.read(schema);
        }
        let mut nodes = builder.nodes;
        let mut resolved = vec![false; nodes.len()];
        for id in 0..resolved.len() {
            resolve(&mut nodes, &mut resolved, id, 0)?;
        }
        let folded_keys =
            nodes.iter().flat_map(|node| &node.properties).map(|key| key.folded.clone()).collect();
        let has_optional =
            nodes.iter().any(|node| node.properties.iter().any(|key| !node.requires(&key.name)));
        Ok(Self { nodes, folded_keys, has_optional })
    }

    /// Whether any object has `key`, however it is spelled.
    pub fn has_key(&self, key: &str) -> bool {
        self.folded_keys.contains(&fold(key))
    }
}

/// Merges a node's parts into it, and it into its branches.
fn resolve(
    nodes: &mut Vec<Node>,
    resolved: &mut [bool],
    id: Id,
    chain: usize,
) -> Result<(), String> {
    if resolved.get(id).is_none_or(|done| *done) {
        return Ok(());
    }
    if chain > MAX_CHAIN {
        return Err(
            "a $ref leads back to itself without passing through a property or an item".into()
        );
    }
    let mut node = nodes[id].clone();
    for &inner in node.parts.iter().chain(&node.branches) {
        resolve(nodes, resolved, inner, chain + 1)?;
    }
    for part in std::mem::take(&mut node.parts) {
        node.merge(&nodes[part]);
    }
    if !node.properties.is_empty() || !node.types.is_empty() {
        let common = Node { branches: Vec::new(), description: None, ..node.clone() };
        for branch in &mut node.branches {
            let mut merged = nodes[*branch].clone();
            merged.merge(&common);
            *branch = nodes.len();
            nodes.push(merged);
        }
    }
    (nodes[id], resolved[id]) = (node, true);
    Ok(())
}

struct Builder<'a> {
    root: View<'a>,
    nodes: Vec<Node>,
    /// The node of each schema, by the address of its text.
    ids: HashMap<*const u8, Id>,
    unread: Vec<(Id, View<'a>)>,
}

impl<'a> Builder<'a> {
    fn id(&mut self, schema: View<'a>) -> Id {
        *self.ids.entry(schema.as_str().as_ptr()).or_insert_with(|| {
            self.nodes.push(Node::default());
            self.unread.push((self.nodes.len() - 1, schema));
            self.nodes.len() - 1
        })
    }

    fn ids(&mut self, schemas: View<'a>) -> Vec<Id> {
        schemas.items().unwrap_or_default().into_iter().map(|schema| self.id(schema)).collect()
    }

    fn read(&mut self, schema: View<'a>) -> Node {
        let mut node = Node::default();
        let strings = |list: View| {
            list.items()
                .unwrap_or(vec![list])
                .iter()
                .filter_map(|item| item.string())
                .collect::<Vec<_>>()
        };
        for (keyword, value) in schema.members().unwrap_or_default() {
            match keyword.string().unwrap_or_default().as_str() {
                "type" => {
                    node.types =
                        strings(value).iter().filter_map(|name| Type::named(name)).collect()
                }
                "enum" => {
                    node.choices =
                        value.items().map(|items| items.into_iter().map(Json::from).collect())
                }
                "const" => node.choices = Some(vec![value.into()]),
                "required" => node.required = strings(value),
                "description" => node.description = value.string(),
                "properties" => {
                    for (name, schema) in value.members().unwrap_or_default() {
                        let name = name.string().unwrap_or_default();
                        node.properties.push(Property {
                            folded: fold(&name),
                            name,
                            node: self.id(schema),
                        });
                    }
                }
                "additionalProperties" | "unevaluatedProperties" => match value.as_str() {
                    "false" => node.closed = schema.get("patternProperties").is_none(),
                    "true" => {}
                    _ => node.others = Some(self.id(value)),
                },
                "prefixItems" | "items" if value.items().is_some() => {
                    node.prefix_items = self.ids(value)
                }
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
    fn target(&self, reference: View) -> Option<View<'a>> {
        let reference =
            reference.string()?.replace("%20", " ").replace("%5B", "[").replace("%5D", "]");
        let pointer = reference
            .strip_prefix('#')
            .filter(|pointer| pointer.is_empty() || pointer.starts_with('/'))?;
        pointer.split('/').skip(1).try_fold(self.root, |schema, step| {
            let step = step.replace("~1", "/").replace("~0", "~");
            schema.get(&step).or_else(|| schema.items()?.get(step.parse::<usize>().ok()?).copied())
        })
    }
}

fn limit(keyword: &str, value: View) -> Option<String> {
    let (_, wording) = LIMITS.iter().find(|(known, _)| *known == keyword)?;
    let value = value.string().unwrap_or_else(|| value.as_str().to_owned());
    // schemars gives Rust's number types as formats.
    let is_number_type = keyword == "format"
        && ["int", "uint", "float", "double"].iter().any(|name| value.starts_with(name));
    (!is_number_type).then(|| format!("{wording}{value}"))
}
