//! Shows a schema as the outline of a value. Small models copy raw JSON Schema instead of filling it.

use std::collections::HashMap;

use llm_core::json::quote;

use super::model::{Id, Model, Node, Type};

/// Beyond this length, the rest is left out.
const MAX_LENGTH: usize = 16_000;
const MAX_DEPTH: usize = 32;
/// A structure of this length is easier to follow repeated than named.
const SHORT: usize = 80;

/// The outline on one line, a line of notes for each field that has any, and the fields that may be left out.
pub fn show(model: &Model) -> String {
    let mut pen = ShapeWriter {
        model,
        out: String::new(),
        notes: Vec::new(),
        optional: Vec::new(),
        written: HashMap::new(),
        depth: 0,
    };
    pen.value(Model::ROOT, "");
    let mut shape = pen.notes.iter().fold(pen.out, |shape, note| format!("{shape}\n- {note}"));
    // As a note on each field, the word "optional" is taken for its value.
    if !pen.optional.is_empty() {
        shape += &format!("\nLeave out {} if not known.", pen.optional.join(", "));
    }
    shape
}

struct ShapeWriter<'a> {
    model: &'a Model,
    out: String,
    notes: Vec<String>,
    optional: Vec<String>,
    /// The path of each structure that has been begun, so that one that recurs or repeats is only named.
    written: HashMap<Vec<Id>, String>,
    depth: usize,
}

/// What two uses of one definition have in common, and no other structure.
fn identity(node: &Node) -> Vec<Id> {
    let fields = node.properties.iter().map(|property| property.node);
    fields.chain(node.items).chain(node.others).chain(node.branches.iter().copied()).collect()
}

fn subject(path: &str) -> &str {
    if path.is_empty() { "the whole value" } else { path }
}

impl ShapeWriter<'_> {
    fn is_full(&self) -> bool {
        self.out.len() > MAX_LENGTH
    }

    fn value(&mut self, id: Id, path: &str) {
        let node = &self.model.nodes[id];
        self.note(node, path);
        let identity = identity(node);
        if let Some(first) = self.written.get(&identity) {
            return self.out.push_str(&format!("<same shape as {first}>"));
        }
        if self.is_full() || self.depth > MAX_DEPTH {
            return self.out.push_str("<value>");
        }
        if !identity.is_empty() {
            self.written.insert(identity.clone(), self.name(node, path));
        }
        let start = self.out.len();
        self.depth += 1;
        self.outline(node, path);
        self.depth -= 1;
        if self.out.len() - start <= SHORT {
            self.written.remove(&identity);
        }
    }

    /// What to call a structure. The kinds of a union share a path, and differ in their tag.
    fn name(&self, node: &Node, path: &str) -> String {
        let tag = node.properties.iter().find_map(|property| {
            let [choice] = &self.model.nodes[property.node].choices.as_ref()?[..] else {
                return None;
            };
            Some(format!(" where {} is {choice}", property.name))
        });
        subject(path).to_owned() + &tag.unwrap_or_default()
    }

    fn note(&mut self, node: &Node, path: &str) {
        let description = node
            .description
            .iter()
            .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
        let remarks: Vec<_> = description.chain(node.limits.iter().cloned()).collect();
        if remarks.is_empty() {
            return;
        }
        let note = match &node.choices {
            Some(choices) if choices.len() == 1 => {
                format!("{path} = {}: {}", choices[0], remarks.join("; "))
            }
            _ => format!("{}: {}", subject(path), remarks.join("; ")),
        };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    fn outline(&mut self, node: &Node, path: &str) {
        if let Some(choices) = &node.choices {
            self.list(choices, " or ", |pen, choice| pen.out.push_str(choice.as_str()));
        } else if !node.branches.is_empty() && !self.only_requires(node) {
            self.list(&node.branches, " or ", |pen, &branch| pen.value(branch, path));
        } else if !node.types.is_empty() {
            self.list(&node.types, " or ", |pen, &kind| pen.typed(node, kind, path));
        } else if !node.properties.is_empty() {
            self.typed(node, Type::Object, path);
        } else if node.items.is_some() {
            self.typed(node, Type::Array, path);
        } else {
            self.out.push_str("<any value>");
        }
        if !node.branches.is_empty() && self.only_requires(node) {
            let fields = |&branch: &Id| {
                let more =
                    self.model.nodes[branch].required.iter().filter(|name| !node.requires(name));
                more.map(String::as_str).collect::<Vec<_>>().join(" and ")
            };
            let sets: Vec<_> = node.branches.iter().map(fields).collect();
            self.notes.push(format!("{}: must have {}", subject(path), sets.join(", or ")));
        }
    }

    /// Whether the node's branches have its own fields and no others, and so differ only in which they require.
    fn only_requires(&self, node: &Node) -> bool {
        let fields =
            |node: &Node| node.properties.iter().map(|property| property.node).collect::<Vec<_>>();
        !node.properties.is_empty()
            && node.branches.iter().all(|&branch| {
                let branch = &self.model.nodes[branch];
                !branch.required.is_empty()
                    && (branch.properties.is_empty() || fields(branch) == fields(node))
            })
    }

    fn typed(&mut self, node: &Node, kind: Type, path: &str) {
        let inside =
            |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        match kind {
            Type::Null => self.out.push_str("null"),
            Type::Object if !node.properties.is_empty() || node.others.is_some() => {
                self.out.push('{');
                // A local server's grammar has the required keys first, and a model that is shown
                // another order loses the fields that it meant to write before them.
                let mut properties: Vec<_> = node.properties.iter().collect();
                properties.sort_by_key(|property| !node.requires(&property.name));
                self.list(&properties, ", ", |pen, property| {
                    let path = inside(&property.name);
                    pen.out.push_str(&format!("{}: ", quote(&property.name)));
                    if !node.requires(&property.name) && !pen.optional.contains(&path) {
                        pen.optional.push(path.clone());
                    }
                    pen.value(property.node, &path);
                });
                if let Some(others) = node.others {
                    self.out.push_str(if node.properties.is_empty() {
                        "<key>: "
                    } else {
                        ", <key>: "
                    });
                    self.value(others, &inside("<key>"));
                    self.out.push_str(", ...");
                }
                self.out.push('}');
            }
            Type::Array if !node.prefix_items.is_empty() || node.items.is_some() => {
                self.out.push('[');
                let repeated = node.items.filter(|_| node.prefix_items.is_empty());
                let items: Vec<_> = node.prefix_items.iter().copied().chain(repeated).collect();
                self.list(&items, ", ", |pen, &item| pen.value(item, &format!("{path}[]")));
                self.out.push_str(if repeated.is_some() { ", ...]" } else { "]" });
            }
            _ => self.out.push_str(&format!("<{}>", kind.name())),
        }
    }

    fn list<T>(&mut self, parts: &[T], separator: &str, mut write: impl FnMut(&mut Self, &T)) {
        for (index, part) in parts.iter().enumerate() {
            self.out.push_str(if index == 0 { "" } else { separator });
            if self.is_full() {
                return self.out.push_str("...");
            }
            write(self, part);
        }
    }
}
