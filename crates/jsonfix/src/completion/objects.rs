//! Statements in JSON, valid or not.

use std::ops::Range;

use llm_core::{
    Basis, Certainty, Completion, Ending, Json, Method, Status, json::View, text::head,
};

use super::{
    indicators::{Vocabulary, fold, is_dedicated},
    mask::{self, Masked},
    statement::{self, Rank, Statement, gravity},
};

/// Keys under which a report is wrapped, or written out as text.
const WRAPPERS: &str = "job, run, payload, body, result, status, output, response, data, task, report, summary, message, content, text, answer, final answer, outcome, verdict";
/// Those of them under which a program puts its model's words.
const MESSAGE_KEYS: [&str; 3] = ["result", "response", "output"];
/// An object whose `type` has one of these words is an event of some agent's, and its success is not the task's.
const EVENT_WORDS: [&str; 10] = [
    "tool", "command", "item", "step", "turn", "message", "result", "system", "event",
    "notification",
];
/// How deep a report may be wrapped.
const MAX_DEPTH: usize = 4;
/// The largest broken object that is repaired. At its worst, repair takes several microseconds a byte.
const MAX_REPAIRED: usize = 32 << 10;

pub struct Reader<'a> {
    pub vocabulary: &'a Vocabulary,
    /// Reads a message that a string holds.
    pub read_text: &'a dyn Fn(&str) -> Completion,
}

impl Reader<'_> {
    /// The statement of the valid `json`.
    pub fn read(&self, json: &str) -> Option<Statement> {
        self.value(json, serde_json::from_str(json).ok()?, 0)
    }

    fn value(&self, json: &str, value: View, depth: usize) -> Option<Statement> {
        if depth > MAX_DEPTH {
            return None;
        }
        if let Some(text) = value.string() {
            let Completion { status, basis, is_implied, .. } = (self.read_text)(&text);
            let found = Statement { basis, ..statement_at(json, status, "", value, value) };
            return (status != Status::Unknown && !is_implied).then(|| found.nested_if(true));
        }
        if let Some(items) = value.items() {
            let objects = items.into_iter().filter(|item| item.as_str().starts_with('{'));
            return gravest(objects.filter_map(|item| self.value(json, item, depth + 1)));
        }
        let members = value.members()?;
        let members =
            || members.iter().filter_map(|&(key, value)| Some((fold(&key.string()?), key, value)));
        let stated = members().filter_map(|(name, key, value)| {
            let (name, status) = self.stated(&name, value)?;
            Some(statement_at(json, status, name, key, value))
        });
        let implied =
            members().filter_map(|(name, key, value)| self.implied(json, &name, key, value, depth));
        let kind =
            value.get("type").and_then(View::string).map(|kind| fold(&kind)).unwrap_or_default();
        let has = |key| value.get(key).is_some();
        let is_service_reply = has("model") && (has("object") || has("created_at") && has("done"));
        let is_event = is_service_reply || kind.split(' ').any(|word| EVENT_WORDS.contains(&word));
        // A program's `"success": true` only says that it ran, if the message beside it objects.
        let objection = |stated: &Statement| {
            let said = fold(&json[stated.evidence.clone()]);
            let is_report = stated.rank == Rank::Verdict || said.ends_with("done");
            if stated.status != Status::Done || is_report {
                return None;
            }
            let messages = members().filter(|(name, _, value)| {
                MESSAGE_KEYS.contains(&name.as_str()) && value.as_str().starts_with('"')
            });
            gravest(messages.filter_map(|(_, _, text)| self.value(json, text, depth + 1)))
                .filter(|found| found.status != Status::Done)
        };
        gravest(stated)
            .map(|stated| objection(&stated).unwrap_or(stated))
            .or_else(|| gravest(implied))
            .filter(|found| !is_event || found.status != Status::Done)
    }

    /// The key and the status that a member states outright.
    fn stated<'a>(&self, name: &'a str, value: View) -> Option<(&'a str, Status)> {
        let text = value.string();
        let word = || fold(head(text.as_deref().unwrap_or(value.as_str()), statement::REACH));
        match (self.vocabulary.key(name), &text) {
            // Under a key that may hold an answer, a longer text is read as a message.
            (Some(key), Some(_)) if !is_dedicated(key) => {
                Some((key, self.vocabulary.value(&word())?))
            }
            (Some(key), Some(text)) => {
                let status = statement::status_under(self.vocabulary, key, text);
                Some((key, status.unwrap_or_else(|| (self.read_text)(text).status)))
            }
            (Some(key), None) => (value.as_str() == "false").then_some((key, Status::Failed)),
            (None, _) if value.as_str().starts_with(['{', '[']) => None,
            (None, _) if name == "exit code" => {
                (value.is_number() && value.as_str() != "0").then_some((name, Status::Failed))
            }
            (None, _) if name == "success" && value.as_str() == "0" => Some((name, Status::Failed)),
            (None, _) => Some((name, self.vocabulary.flag(name, &word())?)),
        }
    }

    /// What a member suggests where no status is stated. A part that is done says nothing of the whole.
    fn implied(
        &self,
        json: &str,
        name: &str,
        key: View,
        value: View,
        depth: usize,
    ) -> Option<Statement> {
        let is_empty =
            matches!(fold(head(value.as_str(), 8)).as_str(), "" | "null" | "none" | "false" | "0");
        let is_empty = is_empty && value.as_str().len() < 8;
        let found = match name {
            _ if is_empty => return None,
            "error" | "errors" | "exception" => {
                statement_at(json, Status::Failed, name, key, value)
            }
            "remaining" | "todo" | "pending" | "question" | "blockers" => {
                statement_at(json, Status::Incomplete, name, key, value)
            }
            _ if WRAPPERS.split(", ").any(|wrapper| wrapper == name)
                && !value.as_str().starts_with('[') =>
            {
                return self.value(json, value, depth + 1);
            }
            _ if value.as_str().starts_with('"') => return None,
            _ => self
                .value(json, value, depth + 1)
                .filter(|found| matches!(found.status, Status::Failed | Status::Incomplete))?,
        };
        Some(Statement { basis: Basis::Inferred, rank: Rank::Nested, ..found })
    }

    /// The statements of the objects in a text, which are then blanked, and the last object that has none.
    pub fn scan(&self, masked: &mut Masked) -> (Vec<Statement>, Option<Json>) {
        let mut statements = Vec::new();
        let mut other = None;
        let text = masked.data.clone();
        let mut end = 0;
        while let Some(start) = text[end..].find('{').map(|start| end + start) {
            end = start + 1;
            if !opens_object(&text[start..]) {
                continue;
            }
            end = start + extent(&text[start..]);
            if end - start > MAX_REPAIRED && Json::new(&text[start..end]).is_err() {
                // Its statuses are still found under their keys.
                continue;
            }
            let Ok(mended) = crate::repair(&text[start..end]) else { continue };
            let fields = Json::new(&*mended.value).ok();
            match self.read(&mended.value) {
                _ if statement::is_mentioned(&text, start..end) => {}
                // A status that repair lost sight of may still be found under its key.
                None if mended.certainty == Certainty::Guess => continue,
                None => other = fields,
                Some(mut found) => {
                    // "done" may be all that is left of "done, except".
                    let is_last =
                        !mended.value[found.evidence.end..].contains(char::is_alphanumeric);
                    if mended.ending == Ending::Cut
                        && is_last
                        && found.status == Status::Done
                        && ends_in_quotes(&text[start..end])
                    {
                        found.status = Status::Unknown;
                    }
                    if mended.certainty == Certainty::Exact {
                        found.evidence = start + found.evidence.start..start + found.evidence.end;
                    } else {
                        found.evidence = locate(&text, start..end, &mended.value[found.evidence]);
                        found.method = Method::RepairedJson;
                    }
                    let lead = text[..start].trim_end();
                    let is_item =
                        lead.ends_with('[') || lead.ends_with("},") || lead.ends_with("\":");
                    statements.push(Statement { fields, ..found }.nested_if(is_item));
                }
            }
            mask::blank(&mut masked.data, start..end);
            mask::blank(&mut masked.prose, start..end);
        }
        (statements, other)
    }
}

/// A statement that reaches from the start of `first` to the end of `last`, both of which are in `json`.
fn statement_at(json: &str, status: Status, key: &str, first: View, last: View) -> Statement {
    let place = |view: View| view.as_str().as_ptr().addr() - json.as_ptr().addr();
    Statement::new(status, Method::StrictJson, key, place(first)..place(last) + last.as_str().len())
}

fn gravest(found: impl Iterator<Item = Statement>) -> Option<Statement> {
    found.min_by_key(|found| std::cmp::Reverse((found.rank, gravity(found.status))))
}

/// Whether the brace that `text` starts with is followed by a key.
fn opens_object(text: &str) -> bool {
    let key = head(&text[1..], 120).trim_start_matches(|c: char| c.is_whitespace() || c == '{');
    key.starts_with(['"', '\'', '`', '“', '‘', '\\'])
        || key
            .trim_start_matches(|c: char| c.is_alphanumeric() || " _-".contains(c))
            .starts_with([':', '=', '：'])
}

/// The length of the object that `text` starts with. One that is never closed ends where its lines do.
fn extent(text: &str) -> usize {
    let mut depth = 0_usize;
    let mut quoted = false;
    let mut escaped = false;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' => {
                let line = text[..at].trim_end_matches(' ');
                let next = text[at + 1..].lines().next().unwrap_or_default();
                let goes_on = line.ends_with([',', '{', '[', ':'])
                    || next.starts_with([' ', '\t', '"', '\'', '}', ']']);
                let is_member =
                    next.split_once(':').is_some_and(|(key, _)| !key.contains([' ', '{']));
                if !(goes_on || is_member) {
                    return at;
                }
                quoted = false;
            }
            b'"' if !escaped => quoted = !quoted,
            b'{' if !quoted => depth += 1,
            b'}' if !quoted && depth <= 1 => return at + 1,
            b'}' if !quoted => depth -= 1,
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
    }
    text.len()
}

/// Whether `object` stops inside a string.
fn ends_in_quotes(object: &str) -> bool {
    object.matches('"').count() % 2 == 1
}

/// Where the repaired `member` stood in `object`: from its first word to its last.
fn locate(text: &str, object: Range<usize>, member: &str) -> Range<usize> {
    let source = text[object.clone()].to_ascii_lowercase();
    let member = member.to_ascii_lowercase();
    let mut words = member.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let found = words.next().zip(words.next_back()).and_then(|(first, last)| {
        let after_first = source.find(first)? + first.len();
        let end = after_first + source[after_first..].find(last)?;
        Some(object.start + source[..end].rfind(first)?..object.start + end + last.len())
    });
    found.unwrap_or(object)
}
