//! How likely each value in a reply is to be the answer, going by where it stands.

use crate::{
    read::{
        Reading, look,
        token::{Token, token},
    },
    scan::{is_space, skip, skip_back},
};

/// What surrounds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Prose,
    /// A fence that is tagged as JSON, or not at all.
    JsonFence,
    CodeFence,
}

/// From the least likely answer to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// `[2]` or `{}` in a sentence: no answer unless a schema wants it.
    Citation,
    /// One of the things in a piece of source code.
    InCode,
    InSentence,
    /// On lines of its own.
    Alone,
    Fenced,
}

/// One value, or several with only commas and white space between them.
pub struct Candidate<'a> {
    pub first: Reading<'a>,
    pub rest: Vec<Reading<'a>>,
    pub rank: Rank,
    /// Whether the words before it call it an example.
    pub is_example: bool,
    setting: Setting,
    starts_line: bool,
}

impl<'a> Candidate<'a> {
    pub fn last(&self) -> &Reading<'a> {
        self.rest.last().unwrap_or(&self.first)
    }
}

/// Whether only blanks stand between `at` and the start of its line or the mark that ends at `edge`.
pub fn starts_line(text: &str, edge: usize, at: usize) -> bool {
    let start = skip_back(text.as_bytes(), edge, at, |byte| byte == b' ' || byte == b'\t');
    start <= edge || matches!(text.as_bytes()[start - 1], b'\n' | b'\r')
}

fn ends_line(text: &str, end: usize) -> bool {
    let next = skip(text.as_bytes(), end, |byte| b" \t,;.]}".contains(&byte));
    look::ends_line(text, next)
        || matches!(token(text, next).0, Token::Boundary | Token::Comment | Token::Blank)
}

/// Whether `json` is empty, or a few whole numbers.
fn is_like_citation(json: &str) -> bool {
    json.len() < 32
        && json.bytes().all(|byte| byte.is_ascii_digit() || b"[]{}, ".contains(&byte))
        && json.matches(',').count() < 3
}

/// Adds `reading` to the sequence that it continues, or as a candidate of its own.
pub fn add<'a>(
    text: &str,
    candidates: &mut Vec<Candidate<'a>>,
    reading: Reading<'a>,
    setting: Setting,
    edge: usize,
) {
    let start = reading.span.start;
    if let Some(previous) = candidates.last_mut() {
        let end = previous.last().span.end;
        let adjoins = skip(text.as_bytes(), end, |byte| is_space(byte) || byte == b',') >= start;
        let follows_citation = !previous.starts_line
            && is_like_citation(&previous.last().json)
            && !is_like_citation(&reading.json);
        if adjoins && !follows_citation {
            return previous.rest.push(reading);
        }
    }
    let starts_line = starts_line(text, edge, start);
    candidates.push(Candidate {
        first: reading,
        rest: Vec::new(),
        rank: Rank::Citation,
        is_example: false,
        setting,
        starts_line,
    });
}

pub fn assign(text: &str, candidates: &mut [Candidate]) {
    let (count, mut previous_end) = (candidates.len(), 0);
    for candidate in candidates {
        let (start, end) = (candidate.first.span.start, candidate.last().span.end);
        candidate.is_example =
            count > 1 && announces_example(&text[std::mem::replace(&mut previous_end, end)..start]);
        let is_alone = candidate.starts_line && ends_line(text, end);
        let cites = || {
            // Text that opens with a list or `{}` is about it; `[1] Smith` is a reference.
            let is_subject = text[..start].trim().is_empty()
                && (candidate.first.json.contains(',') || candidate.first.json.len() == 2);
            // So is a lone pair without quotes in mid-sentence, such as `{id:int}`.
            let is_pattern = text[start..].starts_with('{')
                && candidate.first.ending == llm_core::Ending::Complete
                && !text[start..end].contains(['"', '\'', ',', '“'])
                && !ends_line(text, end);
            (is_pattern
                || (is_like_citation(&candidate.first.json)
                    && is_like_citation(&candidate.last().json)))
                && !(is_pattern
                    && (start == 0
                        || text[..start].ends_with([':', '`'])
                        || text[..start].ends_with(": ")))
                && (is_pattern || !is_introduced(text, start))
                && !is_subject
        };
        candidate.rank = match candidate.setting {
            Setting::JsonFence if is_alone => Rank::Fenced,
            Setting::CodeFence if !fills_fence(text, start, end) => Rank::InCode,
            Setting::CodeFence => Rank::InSentence,
            _ if is_alone => Rank::Alone,
            _ if cites() => Rank::Citation,
            _ => Rank::InSentence,
        };
    }
}

/// Whether the last line of words in `lead` calls what follows an example.
fn announces_example(lead: &str) -> bool {
    let line = lead
        .lines()
        .rfind(|line| !line.trim().is_empty() && !line.trim_start().starts_with("```"))
        .unwrap_or_default();
    let sentence = line.trim_end().rsplit(". ").next().unwrap_or(line).to_lowercase();
    ["example", "for instance", "would get", "would be", "would look"]
        .iter()
        .any(|cue| sentence.contains(cue))
}

/// Whether the words before `at` announce a value.
fn is_introduced(text: &str, at: usize) -> bool {
    let before = text[..at].trim_end_matches([' ', '*']);
    let is_callback =
        before.ends_with('(') && before.len() < 64 && !before.trim_start().contains(' ');
    is_callback
        || [":", "：", "=", "`", ">", " is", " are", " be"].iter().any(|cue| before.ends_with(cue))
}

/// Whether a value is all that its fence holds, but for the likes of `result = ` and `;`.
fn fills_fence(text: &str, start: usize, end: usize) -> bool {
    let bytes = text.as_bytes();
    let line = skip_back(bytes, start.saturating_sub(80), start, |byte| byte != b'\n');
    let language_end = skip_back(bytes, 0, line, is_space);
    let after_fence = bytes
        [..skip_back(bytes, 0, language_end, |byte| byte.is_ascii_alphanumeric())]
        .ends_with(b"```");
    let next = skip(bytes, end, |byte| is_space(byte) || b";)".contains(&byte));
    after_fence && matches!(token(text, next).0, Token::Boundary | Token::End)
}
