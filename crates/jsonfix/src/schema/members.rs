//! Fits the members of an object: their spelling, and those that are too many or too few.

use std::collections::HashSet;

use llm_core::{RepairKind, json::quote};

use super::{
    fit::{FitContext, Fitter, Verdict},
    model::{Node, Property},
    tree::Value,
};

impl Fitter<'_> {
    pub fn object(&mut self, node: &Node, object: Value) -> Verdict {
        let mut fits = true;
        let mut known = 0;
        let mut has_strangers = false;
        // The properties that are there, which is worked out only if a key is not one of them.
        let mut present: Option<HashSet<&str>> = None;
        let mut has_kept = false;
        let mut previous_end = 0;
        let mut members = object.members().peekable();
        while let Some((key, value)) = members.next() {
            let name = key.text();
            let exact = node.property(&name);
            let pattern =
                node.patterns.iter().find(|(pattern, _)| exact.is_none() && pattern.matches(&name));
            let property = exact.or_else(|| {
                let alike = node.properties.only_alike(&name).filter(|_| pattern.is_none())?;
                // In a map, other spellings are other keys.
                let may_respell = node.others.is_none() || node.requires(&alike.name);
                let present = present.get_or_insert_with(|| spelled_exactly(node, object));
                (may_respell && present.insert(&alike.name)).then_some(alike)
            });
            known += usize::from(property.is_some() || pattern.is_some());
            let removal = match (property, pattern.map(|(_, id)| *id).or(node.others)) {
                (Some(property), _) if self.stands_for_absence(node, property, value) => {
                    Some(RepairKind::NullOmitted)
                }
                (Some(property), _) => {
                    if exact.is_none() {
                        self.replace(RepairKind::KeySpelling, key.span(), &quote(&property.name));
                    }
                    fits &= self.fit(property.node, value, FitContext::INSIDE);
                    None
                }
                (None, Some(id)) if pattern.is_some() || !node.closed => {
                    fits &= self.fit(id, value, FitContext::INSIDE);
                    None
                }
                (None, _) => {
                    has_strangers = true;
                    node.closed.then_some(RepairKind::UnknownKey)
                }
            };
            let member = key.span().start..value.span().end;
            if let Some(kind) = removal {
                // A member goes with the comma before it, or else with the one after.
                let next_start = members.peek().map_or(member.end, |(next, _)| next.span().start);
                self.splice(
                    if has_kept { previous_end..member.end } else { member.start..next_start },
                    "",
                );
                self.note(kind, member.clone());
            }
            has_kept |= removal.is_none();
            previous_end = member.end;
        }
        let is_recognised =
            known > 0 || previous_end == 0 || node.properties.is_empty() || node.others.is_some();
        fits &= is_recognised || !node.closed;
        let missing = missing(node, object, present.unwrap_or_default());
        let is_nullable = |name: &&str| {
            node.property(name).is_some_and(|property| self.model.is_nullable(property.node))
        };
        if known > 0 && has_kept && missing.iter().all(is_nullable) {
            for name in missing {
                self.replace(
                    RepairKind::NullAdded,
                    previous_end..previous_end,
                    &format!(", {}: null", quote(name)),
                );
                // The field may be there under a name of the model's own.
                if has_strangers && !node.closed {
                    self.note(RepairKind::Ambiguous, previous_end..previous_end);
                }
            }
        } else {
            fits &= missing.is_empty();
        }
        Verdict { fits, is_recognised }
    }

    /// Whether `value` is a null where the property may be left out, but may not be null.
    fn stands_for_absence(&mut self, node: &Node, property: &Property, value: Value) -> bool {
        value.as_str() == "null"
            && !node.requires(&property.name)
            && !self.could_fit(property.node, value)
    }
}

/// The properties of `node` that `object` has.
fn spelled_exactly<'n>(node: &'n Node, object: Value) -> HashSet<&'n str> {
    object.members().filter_map(|(key, _)| Some(&*node.property(&key.text())?.name)).collect()
}

/// The required keys that `object` has neither as they are spelled nor among those `respelled`.
fn missing<'n>(node: &'n Node, object: Value, mut respelled: HashSet<&'n str>) -> Vec<&'n str> {
    let required = node.required.iter().map(String::as_str);
    let keys = object.members().map(|(key, _)| key.text());
    // Models mostly keep to the schema's order, which spares building a set.
    let mut unseen = keys.clone();
    if required.clone().all(|name| unseen.any(|key| key == name)) {
        return Vec::new();
    }
    respelled.extend(keys.filter_map(|key| node.required.named(&key)).map(String::as_str));
    required.filter(|name| !respelled.contains(name)).collect()
}
