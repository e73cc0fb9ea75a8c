//! The status in a JSON value.

use std::ops::Range;

use llm_core::{Status, json::View};

use super::{Detector, Rank, gravity, indicators::fold};

/// Keys under which a report is wrapped, or written out as text.
pub const WRAPPERS: [&str; 19] = [
    "job", "run", "payload", "body", "result", "status", "output", "response", "data", "task",
    "report", "summary", "message", "content", "text", "answer", "final answer", "outcome",
    "verdict",
];
const MAX_DEPTH: usize = 4;

#[derive(Clone)]
pub struct Found {
    pub status: Status,
    pub rank: Rank,
    pub is_passing: bool,
    /// In the JSON text.
    pub evidence: Range<usize>,
}

/// Whether a key holds nothing but a status, so that a strange value there leaves the task in doubt.
pub fn is_dedicated(key: &str) -> bool {
    !key.ends_with("result")
        && !matches!(
            key,
            "outcome" | "decision" | "completion" | "state" | "conclusion" | "subtype"
        )
}

pub fn rank_of(key: &str) -> Rank {
    if key.ends_with("verdict") { Rank::Verdict } else { Rank::Top }
}

/// Whether a value is one that tools and steps give too.
pub fn is_passing(value: &str) -> bool {
    matches!(fold(value).as_str(), "ok" | "okay" | "pass" | "passed")
}

pub fn read(detector: &Detector, json: &str, nesting: usize) -> Option<Found> {
    Reader { detector, json, nesting }.value(serde_json::from_str(json).ok()?, 0)
}

fn gravest(found: impl Iterator<Item = Found>) -> Option<Found> {
    found.reduce(
        |gravest, next| if gravity(next.status) > gravity(gravest.status) { next } else { gravest },
    )
}

struct Reader<'a> {
    detector: &'a Detector,
    json: &'a str,
    nesting: usize,
}

impl Reader<'_> {
    fn found(&self, status: Status, rank: Rank, from: View, to: View) -> Found {
        let place = |view: View| view.as_str().as_ptr().addr() - self.json.as_ptr().addr();
        Found {
            status,
            rank,
            is_passing: is_passing(to.as_str()),
            evidence: place(from)..place(to) + to.as_str().len(),
        }
    }

    fn value(&self, value: View, depth: usize) -> Option<Found> {
        if depth > MAX_DEPTH {
            return None;
        }
        if let Some(text) = value.string() {
            let status = self.detector.read(&text, self.nesting + 1).status;
            return (status != Status::Unknown)
                .then(|| self.found(status, Rank::Nested, value, value));
        }
        if let Some(items) = value.items() {
            let objects = items.into_iter().filter(|item| item.as_str().starts_with('{'));
            return gravest(objects.filter_map(|item| self.value(item, depth + 1)));
        }
        let members: Vec<_> = value
            .members()?
            .into_iter()
            .filter_map(|(key, value)| Some((fold(&key.string()?), key, value)))
            .collect();
        let stated: Vec<_> = members
            .iter()
            .filter_map(|(name, key, value)| {
                Some(self.found(self.stated(name, *value)?, rank_of(name), *key, *value))
            })
            .collect();
        let rank = stated.iter().map(|found| found.rank).max();
        gravest(stated.into_iter().filter(|found| Some(found.rank) == rank)).or_else(|| {
            gravest(
                members
                    .iter()
                    .filter_map(|(name, key, value)| self.implied(name, *key, *value, depth)),
            )
        })
    }

    /// The status that a member states outright.
    fn stated(&self, key: &str, value: View) -> Option<Status> {
        let (vocabulary, text) = (&self.detector.vocabulary, value.string());
        let folded =
            fold(text.as_deref().or(Some(value.as_str()).filter(|token| token.len() < 6))?);
        match (vocabulary.is_key(key), text) {
            (true, Some(text)) if is_dedicated(key) => {
                Some(self.detector.value(&text).unwrap_or(Status::Unknown))
            }
            (true, Some(_)) => vocabulary.value(&folded),
            (true, None) => (folded == "false").then_some(Status::Failed),
            (false, None) if matches!(key, "exit code" | "returncode" | "return code") => {
                (value.is_number() && folded != "0").then_some(Status::Failed)
            }
            (false, _) if key == "success" && folded == "0" => Some(Status::Failed),
            (false, _) => vocabulary.flag(key, &folded),
        }
    }

    /// What a member suggests where no status is stated. A part that is done says nothing of the whole.
    fn implied(&self, name: &str, key: View, value: View, depth: usize) -> Option<Found> {
        let is_empty = value.as_str().len() < 8
            && matches!(fold(value.as_str()).as_str(), "" | "null" | "none" | "false" | "0");
        let status = match name {
            _ if is_empty => return None,
            "error" | "errors" | "exception" => Status::Failed,
            "remaining" | "todo" | "pending" | "question" | "blockers" => Status::Incomplete,
            _ if WRAPPERS.contains(&name) && !value.as_str().starts_with('[') => {
                return self.value(value, depth + 1);
            }
            _ if value.as_str().starts_with('"') => return None,
            _ => {
                return self
                    .value(value, depth + 1)
                    .filter(|found| gravity(found.status) > 1)
                    .map(|found| Found { rank: Rank::Nested, ..found });
            }
        };
        Some(self.found(status, Rank::Nested, key, value))
    }
}
