//! Makes a value fit a schema by edits that invent nothing.
//!
//! There may be several ways to fit each value. Each is first tried for its cost alone, and only
//! the cheapest is written. Trials that took much work are remembered, so that branches within
//! branches take linear time.

use std::{collections::HashMap, ops::Range};

use llm_core::{Certainty, Ending, Json, Repair, RepairKind, json::quote};

use super::{
    coerce,
    model::{Id, Model, Node, Type},
    tree::{Tree, Value},
    wrapper,
};

/// The most changes of structure, one upon another, that are tried for one value.
const MAX_RESHAPES: u8 = 3;
/// The most strings, one within another, whose JSON is decoded.
const MAX_DECODES: u8 = 2;
/// How deep fitting recurses, which the validator's own limit on nesting stays below.
const MAX_DEPTH: usize = 300;
/// A trial that visited fewer values is made again, rather than remembered.
const WORTH_REMEMBERING: usize = 32;

/// `value` with what could be fitted, unless nothing was changed. It may still be invalid.
pub fn fit(model: &Model, value: Value) -> Option<(Json, Vec<Repair>)> {
    let mut fitter = Fitter::new(model, value.as_str());
    fitter.fit(Model::ROOT, value, FitContext { is_root: true, ..FitContext::INSIDE });
    if fitter.repairs.is_empty() {
        return None;
    }
    let (text, repairs) = fitter.finish();
    Some((Json::new(text).ok()?, repairs))
}

/// How a value was reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FitContext {
    pub is_root: bool,
    reshapes: u8,
    /// Whether it was taken out of a wrapper, so that it must not be put into another.
    is_unwrapped: bool,
}

impl FitContext {
    pub const INSIDE: Self = Self { is_root: false, reshapes: 0, is_unwrapped: false };
}

/// One way to fit a value to a node.
#[derive(Clone, Copy, PartialEq)]
enum Coercion {
    Branch(Id),
    /// With edits only inside it.
    AsItIs,
    /// By the JSON that the string holds.
    Decode,
    Unwrap,
    Wrap,
    /// It is left alone.
    None,
}

#[derive(Clone, Copy)]
struct Plan {
    way: Coercion,
    verdict: Verdict,
    cost: usize,
}

#[derive(Clone, Copy)]
pub struct Verdict {
    pub fits: bool,
    /// Whether the value is of the kind asked for, and so no wrapper.
    pub is_recognised: bool,
}

impl From<bool> for Verdict {
    fn from(fits: bool) -> Self {
        Self { fits, is_recognised: true }
    }
}

pub struct Fitter<'a> {
    pub model: &'a Model,
    text: &'a str,
    out: String,
    /// The text before this is in `out`, or was dropped.
    copied: usize,
    repairs: Vec<Repair>,
    /// During a trial, what its edits have cost. They are not written.
    trial_cost: Option<usize>,
    plans: HashMap<(Id, u32, FitContext), Plan>,
    visits: usize,
    depth: usize,
    decodes: u8,
}

/// How far an edit takes a value from what was written.
fn weight(kind: RepairKind) -> usize {
    match kind {
        _ if kind.is_guess() => 100,
        RepairKind::NullAdded => 10,
        RepairKind::KeySpelling | RepairKind::EnumSpelling | RepairKind::Number => 1,
        _ => 3,
    }
}

impl<'a> Fitter<'a> {
    fn new(model: &'a Model, text: &'a str) -> Self {
        Self {
            model,
            text,
            out: String::new(),
            copied: 0,
            repairs: Vec::new(),
            trial_cost: None,
            plans: HashMap::new(),
            visits: 0,
            depth: 0,
            decodes: 0,
        }
    }

    fn finish(self) -> (String, Vec<Repair>) {
        (self.out + &self.text[self.copied..], self.repairs)
    }

    /// Writes `with` in place of `range`. Ranges come in order.
    pub fn splice(&mut self, range: Range<usize>, with: &str) {
        if self.trial_cost.is_none() {
            self.out.extend([self.text.get(self.copied..range.start).unwrap_or_default(), with]);
            self.copied = self.copied.max(range.end);
        }
    }

    pub fn note(&mut self, kind: RepairKind, range: Range<usize>) {
        match &mut self.trial_cost {
            Some(cost) => *cost += weight(kind),
            None => self.repairs.push(Repair::new(kind, range)),
        }
    }

    pub fn replace(&mut self, kind: RepairKind, range: Range<usize>, with: &str) {
        self.splice(range.clone(), with);
        self.note(kind, range);
    }

    /// Says whether `value` now fits. If not, the edits that helped in part remain.
    pub fn fit(&mut self, id: Id, value: Value, place: FitContext) -> bool {
        if self.depth >= MAX_DEPTH {
            return false;
        }
        self.depth += 1;
        let plan = self.plan(id, value, place);
        match &mut self.trial_cost {
            Some(cost) => *cost += plan.cost,
            None if plan.cost > 0 => _ = self.follow(plan.way, id, value, place),
            None => {}
        }
        self.depth -= 1;
        plan.verdict.fits
    }

    /// Whether `value` could be made to fit.
    pub fn could_fit(&mut self, id: Id, value: Value) -> bool {
        self.plan(id, value, FitContext::INSIDE).verdict.fits
    }

    fn plan(&mut self, id: Id, value: Value, place: FitContext) -> Plan {
        self.visits += 1;
        let key = (id, value.index, place);
        let node = &self.model.nodes[id];
        let may_be_known = value.is_container() || !node.branches.is_empty();
        if may_be_known && let Some(plan) = self.plans.get(&key) {
            return *plan;
        }
        let before = self.visits;
        let plan = match node.branches.is_empty() {
            true => self.first_way(id, value, place),
            false => self.cheapest_branch(id, value, place),
        };
        if may_be_known && self.visits - before >= WORTH_REMEMBERING {
            self.plans.insert(key, plan);
        }
        plan
    }

    fn try_way(&mut self, way: Coercion, id: Id, value: Value, place: FitContext) -> Plan {
        let outer_cost = self.trial_cost.replace(0);
        let verdict = self.follow(way, id, value, place);
        let cost = std::mem::replace(&mut self.trial_cost, outer_cost).unwrap_or(0);
        Plan { way, verdict, cost }
    }

    fn cheapest_branch(&mut self, id: Id, value: Value, place: FitContext) -> Plan {
        let mut best = Plan { way: Coercion::None, verdict: false.into(), cost: 0 };
        for &branch in &self.model.nodes[id].branches {
            let plan = self.try_way(Coercion::Branch(branch), id, value, place);
            if plan.verdict.fits && (!best.verdict.fits || plan.cost < best.cost) {
                best = plan;
            }
            if best.verdict.fits && best.cost == 0 {
                break;
            }
        }
        best
    }

    fn first_way(&mut self, id: Id, value: Value, place: FitContext) -> Plan {
        let as_it_is = self.try_way(Coercion::AsItIs, id, value, place);
        let Verdict { fits, is_recognised } = as_it_is.verdict;
        if fits && is_recognised {
            return as_it_is;
        }
        let holds_json =
            value.string().is_some_and(|text| text.trim_start().starts_with(['{', '[']));
        let reshapes: &[Coercion] = match holds_json {
            _ if place.reshapes >= MAX_RESHAPES => &[],
            true => &[Coercion::Decode],
            false => &[Coercion::Unwrap, Coercion::Wrap],
        };
        let mut plans = reshapes.iter().map(|&way| self.try_way(way, id, value, place));
        plans.find(|plan| plan.verdict.fits).unwrap_or(match is_recognised {
            true => as_it_is,
            // An object with none of the schema's keys is not what a wrapper held.
            false => {
                Plan { way: Coercion::None, verdict: (fits && place.reshapes == 0).into(), cost: 0 }
            }
        })
    }

    fn follow(&mut self, way: Coercion, id: Id, value: Value, place: FitContext) -> Verdict {
        let node = &self.model.nodes[id];
        let reshaped = FitContext { reshapes: place.reshapes + 1, ..place };
        match way {
            Coercion::AsItIs => self.as_it_is(node, value, place),
            Coercion::Branch(branch) => self.fit(branch, value, place).into(),
            Coercion::Decode => self.decode(id, value, reshaped).is_some().into(),
            Coercion::Unwrap => self.unwrap(id, value, reshaped).into(),
            Coercion::Wrap => self.wrap(node, value, reshaped).into(),
            Coercion::None => false.into(),
        }
    }

    fn as_it_is(&mut self, node: &Node, value: Value, place: FitContext) -> Verdict {
        let kind = match value.as_str().as_bytes()[0] {
            b'{' => Type::Object,
            b'[' => Type::Array,
            _ => Type::String,
        };
        let is_other_kind = (place.reshapes > 0 && !node.describes(kind))
            || (value.is_container() && !node.allows(kind));
        match kind {
            _ if is_other_kind => Verdict { fits: false, is_recognised: false },
            Type::Object => self.object(node, value),
            Type::Array => self.array(node, value).into(),
            _ => self.scalar(node, value).into(),
        }
    }

    fn scalar(&mut self, node: &Node, value: Value) -> bool {
        let change = coerce::scalar(node, value);
        if let Some(Some((kind, json))) = &change {
            self.replace(*kind, value.span(), json);
        }
        change.is_some()
    }

    fn array(&mut self, node: &Node, value: Value) -> bool {
        value.items().enumerate().fold(true, |fits, (index, item)| {
            let id = node.prefix_items.get(index).copied().or(node.items);
            fits & id.is_none_or(|id| self.fit(id, item, FitContext::INSIDE))
        })
    }

    fn unwrap(&mut self, id: Id, value: Value, place: FitContext) -> bool {
        let Some((inner, kind)) = wrapper::inside(&self.model.nodes[id], value, place.is_root)
        else {
            return false;
        };
        self.replace(kind, value.span().start..inner.span().start, "");
        let fits = self.fit(id, inner, FitContext { is_unwrapped: true, ..place });
        self.replace(kind, inner.span().end..value.span().end, "");
        fits
    }

    /// Puts one item in a list, or a list in the object that has no other field.
    fn wrap(&mut self, node: &Node, value: Value, place: FitContext) -> bool {
        let is_list = |node: &Node| node.types.contains(&Type::Array);
        let (opener, inner, closer) = match (&node.properties[..], node.items) {
            _ if place.is_unwrapped || matches!(value.as_str(), "null" | "\"\"" | "{}") => {
                return false;
            }
            (_, Some(item)) if is_list(node) && !value.is_array() => ("[".to_owned(), item, "]"),
            ([only], _) if value.is_array() && is_list(&self.model.nodes[only.node]) => {
                (format!("{{{}: ", quote(&only.name)), only.node, "}")
            }
            _ => return false,
        };
        // "salt, pepper" may be one item or two.
        let may_be_list = value.string().is_some_and(|text| text.contains([',', ';', '\n']));
        let span = value.span();
        self.note(
            if may_be_list { RepairKind::Ambiguous } else { RepairKind::Coercion },
            span.clone(),
        );
        self.splice(span.start..span.start, &opener);
        let fits = self.fit(inner, value, FitContext { is_root: false, ..place });
        self.splice(span.end..span.end, closer);
        fits
    }

    /// Fits the JSON that the string `value` holds.
    fn decode(&mut self, id: Id, value: Value, place: FitContext) -> Option<()> {
        let node = &self.model.nodes[id];
        let holds_structure = node.allows(Type::Object) || node.allows(Type::Array);
        let text = value.string().filter(|_| holds_structure && self.decodes < MAX_DECODES)?;
        self.visits += WORTH_REMEMBERING;
        let read = crate::repair(&text).ok().filter(|read| read.ending == Ending::Complete)?;
        let json = Json::new(read.value).ok()?;
        let tree = Tree::new(&json)?;
        let mut inner = Fitter {
            depth: self.depth,
            decodes: self.decodes + 1,
            ..Fitter::new(self.model, json.as_str())
        };
        inner.fit(id, tree.root(), place).then_some(())?;
        let (text, repairs) = inner.finish();
        let is_guess = read.certainty == Certainty::Guess
            || read.repairs.iter().any(|repair| repair.kind == RepairKind::Prose)
            || repairs.iter().any(|repair| repair.kind.is_guess());
        let kind = if is_guess { RepairKind::Ambiguous } else { RepairKind::Coercion };
        self.replace(kind, value.span(), &text);
        Some(())
    }
}
