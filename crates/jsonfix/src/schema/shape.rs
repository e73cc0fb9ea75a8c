//! Shows a schema as the outline of a value. Small models copy raw JSON Schema instead of filling it.

use llm_core::json::quote;

use super::model::{Id, Model, Node, Type};

/// Beyond this length, structures are named and not spelled out.
const MAX_LENGTH: usize = 16_000;
const MAX_DEPTH: usize = 32;

/// The outline on one line, then a line of notes for each field that has any.
pub fn show(model: &Model) -> String {
    let mut pen = Pen { model, out: String::new(), notes: Vec::new(), open: Vec::new() };
    pen.value(Model::ROOT, "", false);
    pen.notes.iter().fold(pen.out, |shape, note| format!("{shape}\n- {note}"))
}

struct Pen<'a> {
    model: &'a Model,
    out: String,
    notes: Vec<String>,
    /// The structures being written, and their paths, so that recursion is seen.
    open: Vec<(Id, String)>,
}

impl Pen<'_> {
    fn value(&mut self, id: Id, path: &str, is_optional: bool) {
        let node = &self.model.nodes[id];
        let description = node
            .description
            .iter()
            .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
        let optional = is_optional.then(|| "optional".to_owned());
        let remarks: Vec<_> =
            optional.into_iter().chain(description).chain(node.limits.iter().cloned()).collect();
        if !remarks.is_empty() {
            let subject = match (&node.choices, path) {
                (Some(choices), _) if choices.len() == 1 => format!("{path} = {}", choices[0]),
                (_, "") => "the whole value".to_owned(),
                _ => path.to_owned(),
            };
            let note = format!("{subject}: {}", remarks.join("; "));
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
        // A node that was merged from a `$ref` shares its first field with the definition.
        let identity = node
            .properties
            .first()
            .map(|first| first.node)
            .or(node.items)
            .or(node.branches.first().copied());
        if let Some((_, outer)) = self.open.iter().find(|(open, _)| Some(*open) == identity) {
            let outer = if outer.is_empty() { "the whole value" } else { outer };
            return self.out.push_str(&format!("<same shape as {outer}>"));
        }
        if self.out.len() > MAX_LENGTH || self.open.len() > MAX_DEPTH {
            return self.out.push_str("<value>");
        }
        let depth = self.open.len();
        self.open.extend(identity.map(|identity| (identity, path.to_owned())));
        self.outline(node, path);
        self.open.truncate(depth);
    }

    fn outline(&mut self, node: &Node, path: &str) {
        if let Some(choices) = &node.choices {
            self.list(choices, " or ", |pen, choice| pen.out.push_str(choice.as_str()));
        } else if !node.branches.is_empty() {
            self.list(&node.branches, " or ", |pen, &branch| pen.value(branch, path, false));
        } else if !node.types.is_empty() {
            self.list(&node.types, " or ", |pen, &kind| pen.typed(node, kind, path));
        } else if !node.properties.is_empty() {
            self.typed(node, Type::Object, path);
        } else if node.items.is_some() {
            self.typed(node, Type::Array, path);
        } else {
            self.out.push_str("<any value>");
        }
    }

    fn typed(&mut self, node: &Node, kind: Type, path: &str) {
        let inside =
            |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        match kind {
            Type::Null => self.out.push_str("null"),
            Type::Object if !node.properties.is_empty() || node.others.is_some() => {
                self.out.push('{');
                self.list(&node.properties, ", ", |pen, property| {
                    pen.out.push_str(&format!("{}: ", quote(&property.name)));
                    pen.value(
                        property.node,
                        &inside(&property.name),
                        !node.requires(&property.name),
                    );
                });
                if let Some(others) = node.others {
                    self.out.push_str(if node.properties.is_empty() {
                        "<key>: "
                    } else {
                        ", <key>: "
                    });
                    self.value(others, &inside("<key>"), false);
                    self.out.push_str(", ...");
                }
                self.out.push('}');
            }
            Type::Array if !node.prefix_items.is_empty() || node.items.is_some() => {
                self.out.push('[');
                let repeated = node.items.filter(|_| node.prefix_items.is_empty());
                let items: Vec<_> = node.prefix_items.iter().copied().chain(repeated).collect();
                self.list(&items, ", ", |pen, &item| pen.value(item, &format!("{path}[]"), false));
                self.out.push_str(if repeated.is_some() { ", ...]" } else { "]" });
            }
            _ => self.out.push_str(&format!("<{}>", kind.name())),
        }
    }

    fn list<T>(&mut self, parts: &[T], separator: &str, mut write: impl FnMut(&mut Self, &T)) {
        for (index, part) in parts.iter().enumerate() {
            self.out.push_str(if index == 0 { "" } else { separator });
            write(self, part);
        }
    }
}
