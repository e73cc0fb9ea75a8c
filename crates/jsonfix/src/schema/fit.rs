//! Makes a value fit a schema by edits that invent nothing.

use std::{cell::Cell, ops::Range};

use llm_core::{
    Certainty, Ending, Json, Repair, RepairKind,
    json::{View, quote},
};

use super::spelling::fold;
use super::{
    coerce,
    echo::KEYWORDS,
    model::{Id, Model, Node, Type},
};

/// The most changes of structure, one upon another, that are tried for one value.
const MAX_RESHAPES: u8 = 3;
/// How deep fitting recurses, which the validator's own limit on nesting stays below.
const MAX_DEPTH: usize = 300;

/// `value` with what could be fitted, unless nothing was changed. It may still be invalid.
pub fn fit(model: &Model, value: &Json) -> (Option<Json>, Vec<Repair>) {
    // Branches within branches could take exponential time.
    let fuel = Cell::new(value.as_str().len().saturating_mul(200) + 1_000_000);
    let mut fitter =
        Fitter { model, text: value.as_str(), edits: Vec::new(), fuel: &fuel, depth: 0 };
    fitter.fit(Model::ROOT, value.view(), Place { is_root: true, ..Place::INSIDE });
    if fitter.edits.is_empty() {
        return (None, Vec::new());
    }
    let (text, repairs) = fitter.finish();
    (Json::new(text).ok(), repairs)
}

struct Edit {
    range: Range<usize>,
    with: String,
    /// Absent for the second half of a change that has two.
    repair: Option<Repair>,
}

/// How a value was reached.
#[derive(Clone, Copy)]
struct Place {
    is_root: bool,
    reshapes: u8,
    /// Whether it was taken out of a wrapper, so that it must not be put into another.
    is_unwrapped: bool,
}

impl Place {
    const INSIDE: Self = Self { is_root: false, reshapes: 0, is_unwrapped: false };
}

struct Fitter<'a> {
    model: &'a Model,
    text: &'a str,
    /// In order of position.
    edits: Vec<Edit>,
    fuel: &'a Cell<usize>,
    depth: usize,
}

impl Fitter<'_> {
    fn finish(self) -> (String, Vec<Repair>) {
        let (mut out, mut copied) = (String::new(), 0);
        for edit in &self.edits {
            out.push_str(self.text.get(copied..edit.range.start).unwrap_or_default());
            out.push_str(&edit.with);
            copied = copied.max(edit.range.end);
        }
        out.push_str(&self.text[copied..]);
        (out, self.edits.into_iter().filter_map(|edit| edit.repair).collect())
    }

    fn span(&self, value: View) -> Range<usize> {
        let start = value.as_str().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + value.as_str().len()
    }

    fn replace(&mut self, kind: RepairKind, range: Range<usize>, with: impl Into<String>) {
        self.edits.push(Edit {
            range: range.clone(),
            with: with.into(),
            repair: Some(Repair::new(kind, range)),
        });
    }

    /// Keeps the edits of `attempt` only if it succeeds.
    fn attempt(&mut self, attempt: impl FnOnce(&mut Self) -> bool) -> bool {
        let before = self.edits.len();
        let fits = attempt(self);
        self.edits.truncate(if fits { usize::MAX } else { before });
        fits
    }

    /// Says whether `value` now fits. If not, the edits that helped in part remain.
    fn fit(&mut self, id: Id, value: View, place: Place) -> bool {
        self.fuel.set(self.fuel.get().saturating_sub(value.as_str().len() + 16));
        if self.fuel.get() == 0 || self.depth >= MAX_DEPTH {
            return false;
        }
        self.depth += 1;
        let node = &self.model.nodes[id];
        let fits = if node.branches.is_empty() {
            self.single(node, id, value, place)
        } else {
            self.cheapest(node, value, place)
        };
        self.depth -= 1;
        fits
    }

    fn cheapest(&mut self, node: &Node, value: View, place: Place) -> bool {
        let before = self.edits.len();
        let weight = |edit: &Edit| match edit.repair.map(|repair| repair.kind) {
            Some(kind) if kind.is_guess() => 100,
            Some(RepairKind::KeySpelling | RepairKind::EnumSpelling | RepairKind::Number) => 1,
            _ => 3,
        };
        let mut best: Option<(usize, Vec<Edit>)> = None;
        for &branch in &node.branches {
            if self.attempt(|this| this.fit(branch, value, place)) {
                let edits = self.edits.split_off(before);
                let cost = edits.iter().map(weight).sum();
                if best.as_ref().is_none_or(|(least, _)| cost < *least) {
                    best = Some((cost, edits));
                }
                if cost == 0 {
                    break;
                }
            }
        }
        best.map(|(_, edits)| self.edits.extend(edits)).is_some()
    }

    fn single(&mut self, node: &Node, id: Id, value: View, place: Place) -> bool {
        let before = self.edits.len();
        let (fits, is_recognised) = match value.as_str().as_bytes()[0] {
            b'{' if node.allows(Type::Object) => self.object(node, value),
            b'[' if node.allows(Type::Array) => (self.array(node, value), true),
            b'{' | b'[' => (false, false),
            _ => (self.scalar(node, value), true),
        };
        if fits && is_recognised {
            return true;
        }
        let partial = self.edits.split_off(before);
        let reshaped = Place { reshapes: place.reshapes + 1, ..place };
        if place.reshapes < MAX_RESHAPES && self.reshape(node, id, value, reshaped) {
            return true;
        }
        // An object with none of the schema's keys is not what a wrapper held.
        let fits = fits && place.reshapes == 0;
        self.edits.extend(partial.into_iter().filter(|_| is_recognised));
        fits
    }

    fn scalar(&mut self, node: &Node, value: View) -> bool {
        match coerce::scalar(node, value) {
            Some(Some((kind, json))) => self.replace(kind, self.span(value), json),
            Some(None) => {}
            None => return false,
        }
        true
    }

    fn array(&mut self, node: &Node, value: View) -> bool {
        let items = value.items().unwrap_or_default().into_iter().enumerate();
        items.fold(true, |fits, (index, item)| {
            let id = node.prefix_items.get(index).copied().or(node.items);
            fits & id.is_none_or(|id| self.fit(id, item, Place::INSIDE))
        })
    }

    /// Says whether the object fits, and whether it has any of the keys that the schema names.
    fn object(&mut self, node: &Node, value: View) -> (bool, bool) {
        let members = value.members().unwrap_or_default();
        let mut names: Vec<_> =
            members.iter().map(|(key, _)| key.string().unwrap_or_default()).collect();
        let (mut fits, mut known, mut kept_end) = (true, 0, None);
        for (index, &(key, member)) in members.iter().enumerate() {
            let property = node.property(&names[index]).or_else(|| {
                let folded = fold(&names[index]);
                let mut alike = node.properties.iter().filter(|property| property.folded == folded);
                let only = alike.next().filter(|_| alike.next().is_none())?;
                // In a map, other spellings are other keys.
                (!names.contains(&only.name)
                    && (node.others.is_none() || node.requires(&only.name)))
                .then_some(only)
            });
            let is_kept = match property {
                Some(property) => {
                    known += 1;
                    let is_absent = member.as_str() == "null"
                        && !node.requires(&property.name)
                        && !self.attempt(|this| this.fit(property.node, member, Place::INSIDE));
                    if !is_absent {
                        if property.name != names[index] {
                            self.replace(
                                RepairKind::KeySpelling,
                                self.span(key),
                                quote(&property.name),
                            );
                            names[index].clone_from(&property.name);
                        }
                        fits &= self.fit(property.node, member, Place::INSIDE);
                    }
                    !is_absent
                }
                None => {
                    fits &= node.others.is_none_or(|id| self.fit(id, member, Place::INSIDE));
                    !node.closed
                }
            };
            let range = self.span(key).start..self.span(member).end;
            if is_kept {
                kept_end = Some(range.end);
                continue;
            }
            // A member goes with the comma before it, or else with the one after.
            let with_comma = match (kept_end, members.get(index + 1)) {
                (Some(_), _) => self.span(members[index - 1].1).end..range.end,
                (None, Some((next, _))) => range.start..self.span(*next).start,
                (None, None) => range.clone(),
            };
            let kind =
                if property.is_some() { RepairKind::NullOmitted } else { RepairKind::UnknownKey };
            self.edits.push(Edit {
                range: with_comma,
                with: String::new(),
                repair: Some(Repair::new(kind, range)),
            });
        }
        let is_recognised =
            known > 0 || members.is_empty() || node.properties.is_empty() || node.others.is_some();
        fits &= node.required.iter().all(|name| names.contains(name))
            && (is_recognised || !node.closed);
        (fits, is_recognised)
    }

    /// Tries the value inside, outside or decoded from the one given.
    fn reshape(&mut self, node: &Node, id: Id, value: View, place: Place) -> bool {
        let holds_structure = node.allows(Type::Object) || node.allows(Type::Array);
        if let Some(text) = value
            .string()
            .filter(|text| holds_structure && text.trim_start().starts_with(['{', '[']))
        {
            return self.decode(id, value, &text, place);
        }
        if let Some((inner, kind)) = wrapped(node, value, place) {
            let (outer, span) = (self.span(value), self.span(inner));
            let unwrapped = self.attempt(|this| {
                this.replace(kind, outer.start..span.start, "");
                let fits = this.fit(id, inner, Place { is_unwrapped: true, ..place });
                this.replace(kind, span.end..outer.end, "");
                fits
            });
            if unwrapped {
                return true;
            }
        }
        let (opener, inner, closer) = match (&node.properties[..], node.items) {
            _ if place.is_unwrapped || matches!(value.as_str(), "null" | "\"\"" | "{}") => {
                return false;
            }
            (_, Some(item)) if node.types.contains(&Type::Array) && value.items().is_none() => {
                ("[".to_owned(), item, "]")
            }
            ([only], _)
                if value.items().is_some()
                    && self.model.nodes[only.node].types.contains(&Type::Array) =>
            {
                (format!("{{{}: ", quote(&only.name)), only.node, "}")
            }
            _ => return false,
        };
        // "salt, pepper" may be one item or two.
        let may_be_list = value.string().is_some_and(|text| text.contains([',', ';', '\n']));
        let (span, kind) = (
            self.span(value),
            if may_be_list { RepairKind::Ambiguous } else { RepairKind::Coercion },
        );
        self.attempt(|this| {
            this.edits.push(Edit {
                range: span.start..span.start,
                with: opener,
                repair: Some(Repair::new(kind, span.clone())),
            });
            let fits = this.fit(inner, value, Place { is_root: false, ..place });
            this.edits.push(Edit { range: span.end..span.end, with: closer.into(), repair: None });
            fits
        })
    }

    /// Fits the JSON that the string `value` holds.
    fn decode(&mut self, id: Id, value: View, text: &str, place: Place) -> bool {
        let Ok(read) = crate::repair(text) else { return false };
        let Ok(json) = Json::new(read.value) else { return false };
        let mut inner = Fitter { text: json.as_str(), edits: Vec::new(), ..*self };
        if read.ending != Ending::Complete || !inner.fit(id, json.view(), place) {
            return false;
        }
        let (text, repairs) = inner.finish();
        let drops_text = read.repairs.iter().any(|repair| repair.kind == RepairKind::Prose);
        let is_guess = drops_text
            || read.certainty == Certainty::Guess
            || repairs.iter().any(|repair| repair.kind.is_guess());
        self.replace(
            if is_guess { RepairKind::Ambiguous } else { RepairKind::Coercion },
            self.span(value),
            text,
        );
        true
    }
}

/// The value that `value` may be a mere wrapper around, and the repair that unwrapping counts as.
fn wrapped<'a>(node: &Node, value: View<'a>, place: Place) -> Option<(View<'a>, RepairKind)> {
    if let Some(items) = value.items() {
        return (items.len() == 1).then(|| (items[0], RepairKind::Wrapper));
    }
    let members: Vec<_> = value
        .members()?
        .into_iter()
        .map(|(key, inner)| (key.string().unwrap_or_default(), inner))
        .collect();
    let is_structure = |inner: &View| inner.as_str().starts_with(['{', '[']);
    let is_keyword = |name: &str| KEYWORDS.contains(&name);
    // Small models pour their answer into the schema that they were shown.
    let poured =
        members.iter().find(|(name, _)| matches!(name.as_str(), "properties" | "items" | "value"));
    if let Some((_, inner)) =
        poured.filter(|_| members.iter().all(|(name, _)| is_keyword(name) || name == "value"))
    {
        return Some((*inner, RepairKind::Wrapper));
    }
    if members.iter().any(|(name, _)| name == "error") {
        return None;
    }
    match &members[..] {
        [(_, inner)] if is_structure(inner) => Some((*inner, RepairKind::Wrapper)),
        // A scalar's key may be part of its meaning, as in `{"not": "spam"}`.
        [(name, inner)] if place.is_root && !is_keyword(name) => {
            let is_plain = matches!(
                name.to_lowercase().as_str(),
                "answer" | "result" | "response" | "output" | "data"
            );
            Some((*inner, if is_plain { RepairKind::Wrapper } else { RepairKind::Ambiguous }))
        }
        _ if members.iter().any(|(name, _)| node.property(name).is_some()) => None,
        _ => {
            let mut structures = members.iter().map(|(_, inner)| *inner).filter(is_structure);
            structures
                .next()
                .filter(|_| structures.next().is_none())
                .map(|inner| (inner, RepairKind::UnknownKey))
        }
    }
}
