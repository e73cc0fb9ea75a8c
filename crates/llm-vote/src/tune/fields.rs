//! Whether an answer is right, as a whole and field by field.

use std::collections::BTreeMap;

use llm_core::{Json, json::View};
use serde::Serialize;

use super::Case;
use crate::compare::normal;

/// How one model does on one field.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FieldScore {
    /// The field's name.
    pub field: String,
    /// Of the values that the model gave, the share that is right. None if it gave none.
    pub precision: Option<f64>,
    /// Of the values that were expected, the share that it gave. None if none was.
    pub recall: Option<f64>,
}

/// Whether `value` has all that `expected` has. An expected null is met by a field that is left out.
pub fn is_right(value: Option<View>, expected: View) -> bool {
    match (value, expected.members()) {
        (Some(value), Some(members)) if value.members().is_some() => members
            .into_iter()
            .all(|(name, member)| is_right(value.get(&name.string().unwrap_or_default()), member)),
        (Some(value), _) => normal(value) == normal(expected),
        (None, _) => expected.as_str() == "null",
    }
}

#[derive(Default)]
struct Counts {
    right: usize,
    given: usize,
    expected: usize,
}

/// The scores of one `model` on each field that some case has an expectation for.
pub fn score(cases: &[Case], model: usize) -> Vec<FieldScore> {
    let mut fields: BTreeMap<String, Counts> = BTreeMap::new();
    for case in cases {
        let value = case.replies.get(model).and_then(|reply| reply.value.as_ref()).map(Json::view);
        for (name, expected) in
            case.expect.iter().filter_map(|expect| expect.view().members()).flatten()
        {
            let name = name.string().unwrap_or_default();
            let given =
                value.and_then(|value| value.get(&name)).filter(|given| given.as_str() != "null");
            let counts = fields.entry(name).or_default();
            counts.given += usize::from(given.is_some());
            counts.expected += usize::from(expected.as_str() != "null");
            counts.right += usize::from(given.is_some() && is_right(given, expected));
        }
    }
    let share = |part: usize, all: usize| (all > 0).then(|| part as f64 / all as f64);
    let scores = fields.into_iter().map(|(field, Counts { right, given, expected })| FieldScore {
        field,
        precision: share(right, given),
        recall: share(right, expected),
    });
    scores.collect()
}
