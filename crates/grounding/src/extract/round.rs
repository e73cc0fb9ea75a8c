//! One question to the models: the check that keeps the good values of every reply, and steers the climb.

use std::{
    collections::HashSet,
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

use llm_core::{
    BoxFuture, Check, Complaint, Fallback, Json,
    json::{pointer_key, pointer_step, quote},
    text::excerpt,
};

use super::{merge::merge, procedure::Job};
use crate::{
    trace::caption::Caption,
    tree::{Node, Reason, Shape, Verdict},
};

/// The most faults that a model is told of, and how much of a line is quoted to it on each side of a value.
const MAX_NAMED: usize = 12;
const REACH: usize = 60;

/// What a question is about.
#[derive(Clone, Default)]
pub struct Scope {
    /// The fields that are asked for, if not all are.
    pub fields: Option<HashSet<String>>,
    /// Where the text that is shown starts, if it is only a part.
    pub part: Option<usize>,
}

impl Scope {
    fn has(&self, field: &str) -> bool {
        self.fields.as_ref().is_none_or(|fields| fields.contains(field))
    }
}

/// What is wrong with a draft.
pub struct Fault {
    /// The field of the whole value that it is in, if that is an object.
    pub field: Option<String>,
    /// For the model to read.
    remark: String,
    /// Whether the same model may mend it: it can be shown where to look, or else there is no answer.
    /// One that is only told that it invented a value invents another.
    is_worth_asking: bool,
    /// Whether leaving the value out does not mend it, as the text has one or the schema demands one.
    is_lasting: bool,
}

pub struct Round {
    job: Job,
    scope: Scope,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub draft: Option<Node>,
    pub is_converted: bool,
    /// The faults that the first model is to be asked about again.
    pub to_mend: Vec<Fault>,
    /// The reply that was last refused. As its own fallback it carries its model and repairs back to
    /// the procedure, and for that it must pass when the router checks it again.
    offered: Option<Json>,
}

impl Round {
    /// A round that adds to `draft`. With none, it is the first on its text.
    pub fn new(job: Job, scope: Scope, draft: Option<Node>) -> Self {
        Self { job, scope, state: Mutex::new(State { draft, ..State::default() }) }
    }

    pub fn take(&self) -> State {
        std::mem::take(&mut self.state())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn absorb(&self, reply: &Json) -> Result<(), Complaint> {
        let mut state = self.state();
        if state.offered.take().as_ref() == Some(reply) {
            return Ok(());
        }
        let (mut new, is_converted) = self.job.draft(reply, self.scope.part.unwrap_or(0));
        state.is_converted |= is_converted;
        if new.shape == Shape::Object {
            new.children.retain(|child| self.scope.has(&child.step));
        }
        let given = new.children.iter().filter(|child| !child.is("null"));
        let given: HashSet<_> = given.map(|child| child.step.clone()).collect();
        let is_first_reply = state.draft.is_none();
        let draft = match &mut state.draft {
            Some(draft) => {
                merge(draft, new);
                draft
            }
            empty => empty.insert(new),
        };
        let mut faults = faults(&self.job, draft, &self.scope);
        faults.retain(|fault| {
            fault.is_lasting || fault.field.as_ref().is_none_or(|own| given.contains(own))
        });
        if faults.is_empty() {
            return Ok(());
        }
        if is_first_reply && faults.iter().any(|fault| fault.is_worth_asking) {
            // The procedure asks again itself, for fewer fields.
            state.to_mend = faults;
            return Ok(());
        }
        let mut complaint = Complaint::new(remarks(&faults));
        complaint.is_final = true;
        complaint.fallback = Some(Fallback::new(reply.clone(), Vec::new(), draft.count_found()));
        state.offered = Some(reply.clone());
        Err(complaint)
    }
}

impl Check for Round {
    fn check<'a>(&'a self, reply: &'a Json) -> BoxFuture<'a, Result<(), Complaint>> {
        Box::pin(async move { self.absorb(reply) })
    }
}

pub fn remarks(faults: &[Fault]) -> String {
    let remarks: Vec<_> =
        faults.iter().take(MAX_NAMED).map(|fault| fault.remark.as_str()).collect();
    remarks.join(" ")
}

/// What is wrong with the fields of `draft` that are in `scope`, and that a model could mend.
fn faults(job: &Job, draft: &Node, scope: &Scope) -> Vec<Fault> {
    let mut faults = Vec::new();
    if draft.shape != Shape::Object {
        faults.extend(draft.walk().filter_map(|(pointer, node)| fault_of(job, &pointer, node)));
    } else {
        for member in draft.children.iter().filter(|member| scope.has(&member.step)) {
            let found = member.walk().filter_map(|(pointer, node)| {
                fault_of(job, &(pointer_step(&member.step) + &pointer), node)
            });
            faults.extend(found.map(|fault| Fault { field: Some(member.step.clone()), ..fault }));
        }
    }
    if scope.part.is_some() {
        return faults;
    }
    let root = job.grounding.form.root();
    let given = draft.children.iter().filter(|child| !child.is("null"));
    let given: HashSet<_> = given.map(|child| &child.step).collect();
    let is_needed = |name: &String| {
        root.required.contains(name) && !job.grounding.form.member(root, name).may_be_null
    };
    let missing = root
        .names
        .iter()
        .filter(|name| is_needed(name) && !given.contains(name) && scope.has(name));
    faults.extend(missing.map(|name| Fault {
        field: Some(name.clone()),
        remark: format!("{} is missing.", quote(name)),
        is_worth_asking: true,
        is_lasting: true,
    }));
    if !faults.is_empty() && (draft.count_found() == 0 || job.settle(draft.clone()).is_err()) {
        for fault in &mut faults {
            fault.is_worth_asking = true;
            fault.is_lasting |= fault.field.as_ref().is_none_or(is_needed);
        }
    }
    faults
}

fn fault_of(job: &Job, pointer: &str, node: &Node) -> Option<Fault> {
    let document = &job.grounding.document;
    let name = quote(&excerpt(pointer.trim_start_matches('/'), 120));
    let (hint, reason) = match &node.verdict {
        Verdict::Exempt | Verdict::Found(_) | Verdict::Refused(Reason::Unsettled) => return None,
        Verdict::Doubted { rival, .. } => (Some(rival.clone()), None),
        Verdict::Refused(reason) => (offer(job, pointer, node), Some(reason)),
    };
    let remark = match (&hint, reason) {
        (Some(hint), _) => {
            let line = &document.text()[document.around(hint, REACH)];
            format!("For {name}, see where the text has {}.", quote(&excerpt(line, 200)))
        }
        (None, Some(reason)) => format!("The value given for {name} is wrong, as {reason}."),
        (None, None) => return None,
    };
    Some(Fault {
        field: None,
        remark,
        is_worth_asking: hint.is_some() || reason == Some(&Reason::Crossed),
        is_lasting: hint.is_some(),
    })
}

/// The value at the caption of a refused member that is in no list.
fn offer(job: &Job, pointer: &str, node: &Node) -> Option<Range<usize>> {
    let form = &job.grounding.form;
    let (mut parent, mut field) = (form.root(), form.root());
    for step in pointer.split('/').skip(1) {
        if field.is_list {
            return None;
        }
        parent = field;
        field = form.member(parent, &pointer_key(step));
    }
    Caption::new(&job.grounding.document, parent, &node.step, field).offer()
}
