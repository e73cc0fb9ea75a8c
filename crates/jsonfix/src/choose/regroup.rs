//! Other ways to group the same data: as one array, as one object, or at another level.

use std::{collections::HashSet, ops::Range};

use llm_core::{Json, Repair, RepairKind, Schema, json::View};

use crate::{
    read::{Anchors, Reading},
    scan::{is_space, skip_back},
};

/// The most places that are tried for a bracket that is missing.
const MAX_PLACES: usize = 8;

/// The `parts` as the items of an array.
pub fn array<'r>(parts: impl IntoIterator<Item = &'r Reading<'r>>) -> Reading<'static> {
    join(parts, RepairKind::Sequence, ['[', ']'], 0)
}

/// The `parts` as one object, if all are objects and no two have a key in common.
pub fn object(parts: &[Reading]) -> Option<Reading<'static>> {
    share_no_key(parts).then(|| join(parts, RepairKind::MergedObjects, ['{', '}'], 1))
}

/// Whether the `parts` are objects with keys, of which no two have one in common.
pub fn share_no_key<'r>(parts: impl IntoIterator<Item = &'r Reading<'r>>) -> bool {
    let mut keys = HashSet::new();
    parts.into_iter().all(|part| {
        let members =
            serde_json::from_str(&part.json).ok().and_then(View::members).unwrap_or_default();
        !members.is_empty() && members.iter().all(|(key, _)| keys.insert(key.as_str()))
    })
}

/// The `parts`, each less `peel` bytes at both ends, between `brackets`.
fn join<'r>(
    parts: impl IntoIterator<Item = &'r Reading<'r>>,
    kind: RepairKind,
    [opener, closer]: [char; 2],
    peel: usize,
) -> Reading<'static> {
    let mut parts = parts.into_iter().peekable();
    let start = parts.peek().map_or(0, |first| first.span.start);
    let mut whole = Reading::rewritten(String::new(), kind, start..start);
    let mut json = String::from(opener);
    for part in parts {
        json.push_str(if json.len() > 1 { ", " } else { "" });
        let moved =
            part.anchors.0.iter().map(|(output, input)| (json.len() + output - peel, *input));
        whole.anchors.0.extend(moved);
        json.push_str(
            part.json.get(peel..part.json.len().saturating_sub(peel)).unwrap_or_default(),
        );
        whole.repairs.extend(&part.repairs);
        whole.ending = whole.ending.max(part.ending);
        whole.span.end = part.span.end;
    }
    json.push(closer);
    whole.repairs[0].end = whole.span.end;
    Reading { json: json.into(), ..whole }
}

/// The readings in which the brace that was added at the end closes an inner object instead,
/// before a key of the schema. The latest place comes first.
pub fn earlier_closers<'a>(
    source: &str,
    reading: &Reading<'a>,
    schema: &dyn Schema,
) -> Vec<Reading<'a>> {
    let is_added = |repair: &&Repair| {
        repair.kind == RepairKind::MissingCloser && repair.start == reading.span.end
    };
    let Some(json) = Json::new(&*reading.json)
        .ok()
        .filter(|_| reading.repairs.iter().filter(is_added).count() == 1)
    else {
        return Vec::new();
    };
    let text = json.as_str();
    let mut places = Vec::new();
    let mut members = json.view().members().unwrap_or_default();
    while let Some(inner) = members.last().and_then(|(_, value)| value.members()) {
        let is_named = |key: &View| key.string().is_some_and(|key| schema.has_key(&key));
        let keys = inner.iter().skip(1).map(|(key, _)| *key).filter(is_named);
        places.extend(keys.map(|key| key.as_str().as_ptr().addr() - text.as_ptr().addr()));
        members = inner;
    }
    let close_before = |&key: &usize| {
        let at = skip_back(text.as_bytes(), 0, key, |byte| is_space(byte) || byte == b',');
        let mut moved = reading.clone();
        moved.json = format!("{}}}{}", &text[..at], &text[at..text.len() - 1]).into();
        moved.repairs.retain(|repair| !is_added(&repair));
        let origin = reading.origin(source, at);
        moved.repairs.push(Repair::new(RepairKind::MissingCloser, origin..origin));
        moved
    };
    places.iter().rev().take(MAX_PLACES).map(close_before).collect()
}

/// `reading` with each of `numbers`, which are ranges of its JSON, as a list of its groups of digits.
pub fn number_lists<'a>(
    text: &str,
    reading: &Reading<'a>,
    numbers: &[Range<usize>],
) -> Reading<'a> {
    let mut json = String::new();
    let mut copied = 0;
    let mut lists = Reading { anchors: Anchors::default(), ..reading.clone() };
    let mut anchors = reading.anchors.0.iter().peekable();
    for number in numbers {
        let shift = json.len() - copied;
        let before = std::iter::from_fn(|| anchors.next_if(|(output, _)| *output <= number.start));
        lists.anchors.0.extend(before.map(|(output, input)| (output + shift, *input)));
        let written = reading.origin(text, number.start)..reading.origin(text, number.end);
        json.extend([&reading.json[copied..number.start], "[", &text[written.clone()], "]"]);
        copied = number.end;
        lists.repairs.push(Repair::new(RepairKind::Ambiguous, written));
    }
    let shift = json.len() - copied;
    lists.anchors.0.extend(anchors.map(|(output, input)| (output + shift, *input)));
    Reading { json: (json + &reading.json[copied..]).into(), ..lists }
}
