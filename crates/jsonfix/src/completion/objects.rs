//! Statements in JSON, valid or not.

use std::ops::Range;

use llm_core::{Basis, Certainty, Completion, Json, Method, Status, json::View, text::head};

use super::{
    indicators::{Vocabulary, fold},
    mask::{self, Masked},
    statement::{self, Rank, Statement, gravity},
};

/// Keys under which a report is wrapped, or written out as text.
const WRAPPERS: &str = "job, run, payload, body, result, status, output, response, data, task, report, summary, message, content, text, answer, final answer, outcome, verdict";
/// An object whose `type` has one of these words is an event of some agent's, and its success is not the task's.
const EVENT_WORDS: &str = "tool command item step turn message result system event notification";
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
        let mut found = Vec::new();
        for (key, member) in value.members()? {
            found.extend(self.member(json, key, member, depth));
        }
        // A worker's own "done" is not undone by the wording of its result.
        if found.iter().any(|it| fold(&json[it.range.clone()]) == "status done") {
            found.retain(|it| it.basis == Basis::Stated);
        }
        let kind = fold(&value.get("type").and_then(View::string).unwrap_or_default());
        let has = |key| value.get(key).is_some();
        let is_event = has("model") && (has("object") || has("created_at"))
            || EVENT_WORDS.split(' ').any(|word| kind.contains(word));
        gravest(found.into_iter()).filter(|found| !is_event || found.status != Status::Done)
    }

    /// What one member states, or else suggests. A part that is done says nothing of the whole.
    fn member(&self, json: &str, key: View, value: View, depth: usize) -> Option<Statement> {
        let name = fold(&key.string()?);
        let text = value.string();
        let word = fold(head(text.as_deref().unwrap_or(value.as_str()), statement::REACH));
        let states = |status, name| Some(statement_at(json, status, name, key, value));
        let stated = match (self.vocabulary.key(&name), &text) {
            (Some(key), Some(text)) => statement::status_under(self.vocabulary, key, text),
            (Some(_), None) => (word == "false").then_some(Status::Failed),
            (None, _) if name == "exit code" && word != "0" => Some(Status::Failed),
            (None, _) => self.vocabulary.flag(&name, &word),
        };
        if let Some(status) = stated {
            return states(status, self.vocabulary.key(&name).unwrap_or(&name));
        }
        let is_wrapper = WRAPPERS.split(", ").any(|wrapper| wrapper == name);
        let found = match name.as_str() {
            _ if matches!(&*word, "" | "null" | "none" | "false" | "0") => return None,
            "error" | "errors" | "exception" => states(Status::Failed, "")?,
            "remaining" | "todo" | "pending" | "question" | "blockers" => {
                states(Status::Incomplete, "")?
            }
            _ if is_wrapper && !value.as_str().starts_with('[') => {
                let found = self.value(json, value, depth + 1)?;
                // A program's `"success": true` only says that it ran, if the message beside it failed.
                let is_message =
                    text.is_some() && matches!(&*name, "result" | "response" | "output");
                let rank = if is_message && found.status != Status::Done {
                    Rank::Top
                } else {
                    Rank::Nested
                };
                return Some(Statement { rank, ..found });
            }
            _ if text.is_some() => return None,
            _ => self.value(json, value, depth + 1).filter(|it| gravity(it.status) > 1)?,
        };
        Some(Statement { basis: Basis::Inferred, ..found.nested_if(true) })
    }

    /// Adds the statements of the objects in a text, which are then blanked. Gives the last object that has none.
    pub fn scan(&self, masked: &mut Masked, statements: &mut Vec<Statement>) -> Option<Json> {
        let mut other = None;
        let text = masked.data.clone();
        let mut end = 0;
        while let Some(start) = text[end..].find('{').map(|start| end + start) {
            end = start + if opens_object(&text[start..]) { extent(&text[start..]) } else { 1 };
            let object = &text[start..end];
            // The statuses of an object that is not read here are still found under their keys.
            if object.len() == 1 || object.len() > MAX_REPAIRED && Json::new(object).is_err() {
                continue;
            }
            let Ok(mended) = crate::repair(object) else { continue };
            let fields = Json::new(&*mended.value).ok();
            match self.read(&mended.value) {
                None if mended.certainty == Certainty::Guess => continue,
                None => other = fields,
                Some(mut found) => {
                    // "done" may be all that is left of "done, except".
                    let is_last = !mended.value[found.range.end..].contains(char::is_alphanumeric);
                    let is_in_word = object.matches('"').count() % 2 == 1
                        && !object.trim_end().ends_with(['"', '}']);
                    if is_last && is_in_word && found.status == Status::Done {
                        found.status = Status::Unknown;
                    }
                    if mended.certainty != Certainty::Exact {
                        found.range =
                            locate(object, &mended.value[found.range]).unwrap_or(0..object.len());
                        found.method = Method::RepairedJson;
                    }
                    found.range = start + found.range.start..start + found.range.end;
                    let is_item = text[..start].trim_end().ends_with(['[', ',']);
                    statements.push(Statement { fields, ..found.nested_if(is_item) });
                }
            }
            mask::blank(&mut masked.data, start..end);
            mask::blank(&mut masked.prose, start..end);
        }
        // A marker in an object's string is that member's.
        statements.retain(|it| {
            it.method != Method::PlainText || !masked.prose[it.range.clone()].trim().is_empty()
        });
        other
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

/// Where the repaired `member` stood in `object`: from its first word to its last.
fn locate(object: &str, member: &str) -> Option<Range<usize>> {
    let (source, member) = (object.to_ascii_lowercase(), member.to_ascii_lowercase());
    let mut words = member.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let (first, last) = (words.next()?, words.next_back()?);
    let after_first = source.find(first)? + first.len();
    let end = after_first + source[after_first..].find(last)?;
    Some(source[..end].rfind(first)?..end + last.len())
}
