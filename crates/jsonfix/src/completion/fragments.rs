//! Statuses that stand under a key, outside any object: `status: done`, `RESULT=ok`, `<status>done</status>`.

use std::ops::Range;

use llm_core::{Json, Method, Status, json::quote};

use super::{
    Detector, Rank, Stated,
    indicators::fold,
    lexicon::{CHORE, CONDITION, DOUBT, FUTURE, NEGATION, NUMBER, PART, REPORT},
    mask::{self, Masked},
    structure,
    words::{self, any, has},
};

/// How many bytes around a status are read for its context, or as its value.
const REACH: usize = 240;
const WRAPPING: [char; 11] = [' ', '\t', '"', '\'', '“', '”', '‘', '’', '*', '`', '\\'];

fn before(text: &str, at: usize) -> &str {
    let start = (at.saturating_sub(REACH)..at).find(|&start| text.is_char_boundary(start));
    &text[start.unwrap_or(at)..at]
}

fn after(text: &str, at: usize) -> &str {
    let end = (at..=text.len().min(at + REACH)).rfind(|&end| text.is_char_boundary(end));
    text[at..end.unwrap_or(at)].lines().next().unwrap_or_default()
}

/// The last sentence of `text`, if it is still open.
fn open_sentence(text: &str) -> &str {
    let ends = ["\n", ". ", "! ", "? ", "}"]
        .into_iter()
        .filter_map(|end| Some(text.rfind(end)? + end.len()));
    &text[ends.max().unwrap_or(0)..]
}

/// Whether what stands at `range` is promised, demanded, denied, or shown as another's output.
pub fn is_mentioned(detector: &Detector, masked: &Masked, range: Range<usize>) -> bool {
    let earlier = before(&masked.lower, range.start);
    let mut lead = open_sentence(earlier);
    if lead.trim_matches(WRAPPING).is_empty() {
        let earlier = earlier.trim_end_matches(WRAPPING).trim_end();
        if earlier.lines().next_back().is_some_and(|line| line.trim_start().starts_with("$ ")) {
            return true;
        }
        lead = if earlier.ends_with(':') { open_sentence(earlier) } else { "" };
    }
    // A tag that wraps it says nothing about it.
    let lead =
        words::of(if lead.trim_start().starts_with('<') { "" } else { lead }, &detector.vocabulary);
    let tail = words::of(
        after(&masked.lower, range.end).trim_start_matches(WRAPPING),
        &detector.vocabulary,
    );
    // "Here is my report in the format that you asked for" presents; it does not mention.
    let presents = has(&lead, &["here", "final"])
        && !has(&lead, &["example", "template", "will", "would", "returns"]);
    let cues = [
        "like", "use", "with", "let", "var", "const", "assert", "endpoint", "api", "server",
        "sample", "or", "produces", "yields", "gives", "previous", "earlier", "was",
    ];
    let is_imperative = lead
        .first()
        .is_some_and(|first| first.among(&["output", "send", "answer", "end", "finish", "set"]))
        && !has(&lead, &[":"]);
    (!presents
        && (any(&lead, CONDITION | FUTURE | REPORT | NEGATION | DOUBT)
            || has(&lead, &cues)
            || is_imperative))
        || tail.first().is_some_and(|next| {
            next.is(CONDITION | FUTURE) || next.among(&["is", "means", "only", "after", "or", "on"])
        })
}

/// The key that ends at `at`, with its start: two words if they make a known key, or else one.
fn key_before(detector: &Detector, text: &str, at: usize) -> (usize, String) {
    let earlier = before(text, at);
    let key = earlier.trim_end_matches(WRAPPING);
    let word_start = |text: &str| {
        text.trim_end_matches(|c: char| c.is_alphanumeric() || "_-.".contains(c)).len()
    };
    let one = word_start(key);
    let two = key[..one].strip_suffix(' ').map_or(one, word_start);
    let long = fold(&key[two..]);
    let (start, name) = match detector.vocabulary.is_key(&long) || long.starts_with("task ") {
        true => (two, long),
        false => (one, fold(&key[one..])),
    };
    (at - earlier.len() + start, name)
}

/// The value that follows a separator.
fn value_after(text: &str, at: usize, separator: &str) -> Range<usize> {
    let line = after(text, at);
    let value = line
        .trim_start_matches(WRAPPING)
        .trim_start_matches(['>', ':'])
        .trim_start_matches(WRAPPING);
    let start = at + line.len() - value.len();
    let is_quoted = text[..start].ends_with(['"', '\'', '“', '‘']);
    let ends: &[char] = match separator {
        _ if is_quoted => &['"', '”', '\\', '}'],
        "=" => &[' ', ',', ';', '}', '&'],
        "|" => &['|'],
        _ => &['}', '<', '"'],
    };
    start..start + value.split(ends).next().unwrap_or_default().trim_end_matches(WRAPPING).len()
}

pub fn within<'a>(
    detector: &'a Detector,
    masked: &'a Masked,
    range: Range<usize>,
) -> impl Iterator<Item = Stated> + 'a {
    masked.text[range.clone()].match_indices([':', '=', '：', '>', '|']).filter_map(
        move |(at, separator)| {
            let at = range.start + at;
            let (start, key) =
                Some(key_before(detector, &masked.text, at)).filter(|(_, key)| !key.is_empty())?;
            fragment(
                detector,
                masked,
                start,
                &key,
                value_after(&masked.text, at + separator.len(), separator),
            )
        },
    )
}

fn fragment(
    detector: &Detector,
    masked: &Masked,
    start: usize,
    key: &str,
    range: Range<usize>,
) -> Option<Stated> {
    let (vocabulary, value) = (&detector.vocabulary, &masked.text[range.clone()]);
    let first = value.split([',', ';', ' ', '.', '\'']).next().unwrap_or_default();
    // "Success: no errors" sets no flag.
    if first.eq_ignore_ascii_case("no")
        && value[2..].trim_start().starts_with(char::is_alphabetic)
        && !vocabulary.is_key(key)
    {
        return None;
    }
    let (status, length) = match vocabulary.is_key(key) {
        false => (vocabulary.flag(key, &fold(first))?, first.len()),
        true if value.is_empty() || value.starts_with(['=', '<']) => return None,
        true if structure::is_dedicated(key) => {
            (detector.value(value).unwrap_or(Status::Unknown), value.len())
        }
        true => (
            vocabulary
                .value(&fold(value.split([',', ';', '.', '(']).next()?))
                .and(detector.value(value))?,
            value.len(),
        ),
    };
    let line = before(&masked.lower, start).rsplit('\n').next().unwrap_or_default();
    let lead = words::of(open_sentence(line), vocabulary);
    let is_quoted_key =
        line.ends_with(['"', '\'']) && masked.text[start..range.start].contains(['"', '\'']);
    // "build status" and "step 2: status" belong to something else than the task.
    let is_qualified = line.trim_end_matches(' ').ends_with(char::is_alphabetic)
        && lead.last().is_some_and(|word| {
            !word.among(&["info", "warn", "error", "my", "the", "export"])
                && !word.is(NUMBER)
                && !line.starts_with('<')
                && !line.contains('=')
        });
    let is_in_quotes = line.matches(['"', '`']).count() % 2 == 1 && line.trim().len() > 1;
    let is_foreign = !is_quoted_key
        && (is_qualified
            || is_in_quotes
            || any(&lead, PART | CHORE)
            || line.ends_with(['/', '$', '?', '&', '(']));
    // Indented under another key, a status is that key's.
    let is_part = line.starts_with([' ', '\t']) && !is_quoted_key && status == Status::Done && {
        let parent =
            before(&masked.lower, start).lines().rev().find(|line| !line.starts_with([' ', '\t']));
        parent
            .and_then(|parent| parent.trim_end().strip_suffix(':'))
            .is_some_and(|parent| !parent.contains(' ') && !structure::WRAPPERS.contains(&parent))
    };
    let is_number = first.starts_with(|c: char| c.is_ascii_digit()) && status == Status::Unknown;
    let end = range.start + length;
    if is_foreign
        || is_part
        || is_number
        || is_mentioned(
            detector,
            masked,
            if is_quoted_key && !lead.is_empty() && line.contains("\",") {
                0..end
            } else {
                start..end
            },
        )
    {
        return None;
    }
    let is_in_section = before(&masked.lower, start).lines().any(|line| {
        line.starts_with('[')
            && line.trim_end().ends_with(']')
            && !line.trim_end().contains([' ', ':'])
    });
    // The text may have been cut inside the quotes.
    let was_cut = masked.text[..range.start].ends_with('"') && end == masked.text.trim_end().len();
    Some(Stated {
        status: if was_cut && status == Status::Done { Status::Unknown } else { status },
        method: Method::KeyValue,
        rank: if (line.starts_with([' ', '\t', '-']) || is_in_section) && status != Status::Unknown
        {
            Rank::Nested
        } else {
            structure::rank_of(key)
        },
        is_passing: structure::is_passing(first) || (!is_quoted_key && !lead.is_empty()),
        evidence: start..end,
        end,
        fields: None,
    })
}

/// The `key: value` lines around `evidence`, as an object of strings.
pub fn fields(masked: &Masked, evidence: Range<usize>) -> Option<Json> {
    const MAX_FIELDS: usize = 32;
    let member = |line: &str| {
        let (key, value) = line.split_once([':', '=', '：'])?;
        let (key, value) = (
            key.trim_start_matches(['-', '#', '{']).trim_matches(WRAPPING),
            value.trim().trim_end_matches(',').trim_matches(WRAPPING),
        );
        let is_key = key.starts_with(char::is_alphabetic)
            && key.len() <= 40
            && key.chars().all(|c| c.is_alphanumeric() || " _-".contains(c));
        (is_key && !value.is_empty()).then(|| format!("{}: {}", quote(key), quote(value)))
    };
    let filled = |line: &&str| !line.trim().is_empty();
    let line_start = masked.text[..evidence.start].rfind('\n').map_or(0, |at| at + 1);
    let mut members: Vec<_> = masked.text[..line_start]
        .lines()
        .rev()
        .filter(filled)
        .map_while(member)
        .take(MAX_FIELDS)
        .collect();
    members.reverse();
    let later = mask::lines(&masked.text[evidence.start..]).map(|(_, line)| line);
    members.extend(later.filter(filled).map_while(member).take(MAX_FIELDS));
    Json::new(format!("{{{}}}", members.join(", "))).ok().filter(|_| !members.is_empty())
}
