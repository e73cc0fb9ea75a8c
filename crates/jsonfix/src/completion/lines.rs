//! Statements outside any object: `status: done`, `RESULT=ok`, `<status>done</status>`, a heading, a marker.

use std::ops::Range;

use llm_core::{
    Json, Method, Status,
    json::quote,
    text::{head, tail},
};

use super::{
    indicators::{Vocabulary, fold},
    mask,
    statement::{self, REACH, Rank, Statement},
};

const WRAPPING: [char; 11] = [' ', '\t', '"', '\'', '“', '”', '‘', '’', '*', '`', '\\'];
/// The most characters of a key with its qualifiers, and of a marker with its decoration.
const MAX_LABEL: usize = 60;
/// The most lines on each side of a status that are its fields.
const MAX_FIELDS: usize = 32;
/// Values that, in capitals, head a section or a line of a log.
const LOG_WORDS: [&str; 6] = ["error", "fatal", "todo", "running", "ok", "fixed"];

/// Markers that only a reviewer gives, which hold wherever they stand.
const OBJECTIONS: [&str; 3] = ["request changes", "changes requested", "reiterate"];

/// The statements under a key in `text`.
pub fn keyed<'a>(
    vocabulary: &'a Vocabulary,
    text: &'a str,
) -> impl Iterator<Item = Statement> + 'a {
    let separators =
        text.match_indices([':', '=', '：', '>', '|', '\n']).chain(text.match_indices(" - "));
    separators.filter_map(|(at, separator)| under_key(vocabulary, text, at, separator))
}

/// The label that ends at `at`: the words since the last punctuation.
fn label_before(text: &str, at: usize) -> &str {
    let earlier = tail(&text[..at], MAX_LABEL);
    let label = earlier
        .rsplit(['\n', ',', ';', '|', '{', '[', ']', '<', '>', ':', '='])
        .next()
        .unwrap_or(earlier);
    // In `step=2 status=done`, the first word is the last key's value.
    let is_after_value = earlier[..earlier.len() - label.len()].ends_with('=');
    let label = label.split_once(' ').filter(|_| is_after_value).map_or(label, |(_, rest)| rest);
    let label =
        [". ", "! "].iter().fold(label, |label, end| label.rsplit(end).next().unwrap_or(label));
    label.trim_start_matches(|c: char| !c.is_alphanumeric())
}

/// The value that follows `at`. If its line has none, as under a heading, it is the next line.
fn value_after(text: &str, at: usize, separator: &str) -> Option<Range<usize>> {
    let later = head(&text[at..], REACH);
    let value = later.trim_start_matches(|c: char| WRAPPING.contains(&c) || "\n#>".contains(c));
    let start = at + later.len() - value.len();
    let is_quoted = text[..start].ends_with(['"', '\'', '“', '‘']);
    let ends: &[char] = match separator {
        _ if is_quoted => &['\n', '"', '\'', '”', '\\'],
        "=" => &['\n', ' ', ',', ';', '}', '&'],
        "|" => &['\n', '|'],
        _ => &['\n', '}', '<', '"'],
    };
    let value = value.split(ends).next()?.trim_end_matches(WRAPPING);
    // "done" may be all that is left of "done, except".
    let is_cut = is_quoted && text[start + value.len()..].trim_start().is_empty();
    (!is_cut && !value.is_empty()).then(|| start..start + value.len())
}

fn under_key(vocabulary: &Vocabulary, text: &str, at: usize, separator: &str) -> Option<Statement> {
    let label = label_before(text, at);
    let start = at - label.len();
    let name = Some(fold(label)).filter(|name| vocabulary.is_label(name))?;
    let mut range = value_after(text, at + separator.len(), separator)?;
    let value = &text[range.clone()];
    let lead = tail(&text[..start], REACH).rsplit('\n').next().unwrap_or_default();
    let is_below = text[at..range.start].contains('\n');
    let is_column = separator == "|" && !lead.trim_matches(WRAPPING).strip_prefix('|')?.is_empty();
    if is_column || lead.ends_with("</") || is_below && lead.contains(char::is_alphanumeric) {
        return None;
    }
    let (key, status) = match vocabulary.key(&name) {
        Some(key) => (key, statement::status_under(vocabulary, key, value)?),
        None if is_below => return None,
        None => {
            // "Success: no errors" sets no flag.
            let flag = value.split([',', ';', '.', '(']).next()?;
            range.end = range.start + flag.len();
            (name.as_str(), vocabulary.flag(&name, &fold(flag))?)
        }
    };
    let mut found = Statement::new(status, Method::KeyValue, key, start..range.end);
    // An objection under a verdict's key holds wherever it stands.
    if status == Status::Done || found.rank != Rank::Verdict {
        found.rank = found.rank.min(rank_by_place(&text[..start], status)?);
    }
    let is_aside =
        is_below || found.rank < Rank::Top || value.starts_with(|c: char| c.is_ascii_digit());
    let is_other = status == Status::Unknown && is_aside;
    (!is_other && !statement::is_mentioned(text, found.evidence.clone())).then_some(found)
}

/// The highest rank of a key that follows `earlier`, unless it is plainly not the task's.
fn rank_by_place(earlier: &str, status: Status) -> Option<Rank> {
    let mut lines = tail(earlier, REACH).rsplit('\n');
    let lead = lines.next().unwrap_or_default();
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    let parent =
        lines.clone().find(|line| !is_indented(line)).map(str::trim_end).unwrap_or_default();
    let is_section =
        |line: &str| line.starts_with('[') && line.trim_end().ends_with(']') && !line.contains(':');
    if let Some(before_tag) = lead.strip_suffix('<') {
        let is_in_sentence =
            before_tag.trim_end().ends_with(|c: char| c.is_alphabetic() || c == '`');
        let is_inner = before_tag.matches('<').count() > 1;
        (!is_in_sentence).then_some(if is_inner { Rank::Nested } else { Rank::Verdict })
    } else if lead.trim_end().ends_with(['.', '!']) {
        Some(Rank::Verdict)
    } else if is_indented(lead)
        && status == Status::Done
        && parent.ends_with(':')
        && !parent.contains(' ')
    {
        None
    } else if is_indented(lead)
        || lead.starts_with("- ")
        || lead.starts_with("* ")
        || lines.any(is_section)
    {
        Some(Rank::Nested)
    } else {
        Some(if lead.contains(char::is_alphanumeric) { Rank::Logged } else { Rank::Verdict })
    }
}

/// The markers in `prose`: a value in capitals that is a line, opens the text or ends it. A lone word needs no capitals.
pub fn markers<'a>(
    vocabulary: &'a Vocabulary,
    prose: &'a str,
) -> impl Iterator<Item = Statement> + 'a {
    let whole = prose.len() - prose.trim_start().len()..prose.trim_end().len();
    mask::lines(prose).filter_map(move |(at, line)| {
        let start = at + line.len() - line.trim_start().len();
        let line = line.trim();
        let is_first = start == whole.start;
        let is_last = start + line.len() == whole.end;
        // Before one more word, as in "COMPLETE: no", it is a key.
        let opening = line
            .split_once([',', '.', ':', '—', '–'])
            .filter(|(_, rest)| is_first && rest.trim().contains(' '));
        let opening = opening.map(|(opening, _)| opening);
        let ending = line.rsplit_once(". ").map(|(_, ending)| ending).filter(|_| is_last);
        let places = [
            Some((0, line)),
            ending.map(|ending| (line.len() - ending.len(), ending)),
            opening.map(|opening| (0, opening)),
        ];
        places.into_iter().flatten().find_map(|(offset, marker)| {
            let is_alone = marker.len() == whole.len();
            let is_marked =
                marker.len() <= MAX_LABEL && (is_alone || !marker.contains(char::is_lowercase));
            let folded = is_marked
                .then(|| fold(marker))
                .filter(|word| is_alone || !LOG_WORDS.contains(&word.as_str()))?;
            let status = vocabulary.marker(&folded).filter(|_| !marker.contains("[ ]"))?;
            let range = start + offset..start + offset + marker.len();
            if marker.contains([':', '/']) || statement::is_mentioned(prose, range.clone()) {
                return None;
            }
            let is_objection = OBJECTIONS.contains(&folded.as_str());
            let key = if is_objection { "verdict" } else { "status" };
            let found = Statement::new(status, Method::PlainText, key, range);
            Some(found.nested_if(!is_first && !is_last && !is_objection))
        })
    })
}

/// The `key: value` lines around `evidence`, as an object of strings.
pub fn fields(text: &str, evidence: &Range<usize>) -> Option<Json> {
    let member = |line: &str| {
        let (key, value) = line.split_once([':', '=', '：'])?;
        let key = key.trim_start_matches(['-', '#', '{']).trim_matches(WRAPPING);
        let value = value.trim().trim_end_matches(',').trim_matches(WRAPPING);
        let is_key = key.starts_with(char::is_alphabetic)
            && key.len() <= MAX_LABEL
            && key.chars().all(|c| c.is_alphanumeric() || " _-".contains(c));
        (is_key && !value.is_empty()).then(|| format!("{}: {}", quote(key), quote(value)))
    };
    let filled = |line: &&str| !line.trim().is_empty();
    let above = &text[..text[..evidence.start].rfind('\n').unwrap_or(0)];
    let mut members: Vec<_> =
        above.lines().rev().filter(filled).map_while(member).take(MAX_FIELDS).collect();
    members.reverse();
    members
        .extend(text[evidence.start..].lines().filter(filled).map_while(member).take(MAX_FIELDS));
    Json::new(format!("{{{}}}", members.join(", "))).ok().filter(|_| !members.is_empty())
}
