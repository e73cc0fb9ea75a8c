//! Taking ungrounded values out of an answer, as far as its schema allows.

use llm_core::{
    Json, Schema, Subschemas,
    json::{View, pointer_step, quote},
};

use crate::walk::children;

/// Each drop validates the answer again, and one with this many inventions is not worth keeping.
const MAX_DROPS: usize = 256;

/// A valid `answer` without the values at `pointers`, and the pointers to what went. Each is left out, or
/// else null, or else goes with the item or the object that requires it. None if the schema requires one.
pub fn prune(
    answer: &Json,
    pointers: &[String],
    schema: &dyn Schema,
) -> Option<(Json, Vec<String>)> {
    if pointers.len() > MAX_DROPS {
        return None;
    }
    let mut answer = answer.clone();
    let mut dropped: Vec<&str> = Vec::new();
    // From the end, so that removing an item moves none that is still to go.
    for pointer in pointers.iter().rev() {
        if dropped.iter().any(|gone| is_within(pointer, gone)) {
            continue;
        }
        let outwards = pointer.rmatch_indices('/').map(|(at, _)| &pointer[..at]);
        let mut targets =
            [pointer.as_str()].into_iter().chain(outwards).filter(|target| !target.is_empty());
        let (target, pruned) =
            targets.find_map(|target| Some((target, drop_at(&answer, target, schema)?)))?;
        dropped.retain(|gone| !is_within(gone, target));
        dropped.push(target);
        answer = pruned;
    }
    Some((answer, dropped.into_iter().rev().map(str::to_owned).collect()))
}

fn is_within(pointer: &str, outer: &str) -> bool {
    pointer.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn drop_at(answer: &Json, pointer: &str, schema: &dyn Schema) -> Option<Json> {
    let (outer, _) = pointer.rsplit_once('/')?;
    let parent = answer.view().at(outer)?;
    // An emptied list would say that the text has none, which is as much an invention.
    if parent.items().is_some_and(|items| items.len() == 1) {
        return None;
    }
    // Without one item of a tuple, the next would take its meaning.
    let is_tuple = Subschemas::root(schema.source().view()).has_tuple_at(outer);
    let edits = [None, Some("null")].into_iter().filter(|edit| edit.is_some() || !is_tuple);
    let mut edited =
        edits.filter_map(|replacement| Json::new(edit(answer.view(), pointer, replacement)?).ok());
    edited.find(|edited| schema.validate(edited).is_ok())
}

/// The text of `value` with `replacement`, or nothing, at `pointer`.
fn edit(value: View, pointer: &str, replacement: Option<&str>) -> Option<String> {
    if pointer.is_empty() {
        return replacement.map(str::to_owned);
    }
    let is_object = value.as_str().starts_with('{');
    let write = |(step, child): (String, View)| {
        let own = pointer_step(&step);
        let text = match is_within(pointer, &own) {
            true => edit(child, &pointer[own.len()..], replacement)?,
            false => child.as_str().to_owned(),
        };
        Some(if is_object { format!("{}: {text}", quote(&step)) } else { text })
    };
    let parts = children(value).into_iter().filter_map(write).collect::<Vec<_>>().join(", ");
    Some(if is_object { format!("{{{parts}}}") } else { format!("[{parts}]") })
}
