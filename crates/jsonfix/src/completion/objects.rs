//! The statuses of the objects in a text, valid or not.

use std::ops::Range;

use llm_core::{Certainty, Ending, Json, Method, Status, text::head};

use super::{Detector, Rank, Stated, fragments, mask::Masked, offer, structure};
use crate::{Options, strict};

/// The largest broken object that is repaired. At its worst, repair takes several microseconds a byte.
const MAX_REPAIRED: usize = 32 << 10;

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
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' => {
                let (line, next) = (
                    text[..at].trim_end_matches([' ', '\r']),
                    text[at + 1..].lines().next().unwrap_or_default(),
                );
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

/// Offers each object's status, and blanks the objects that were read. Gives the last that has no status.
pub fn scan(
    detector: &Detector,
    masked: &mut Masked,
    nesting: usize,
    best: &mut Option<Stated>,
) -> Option<Json> {
    let (mut at, mut read, mut other) = (0, Vec::new(), None);
    while let Some(start) = masked.text[at..].find('{').map(|start| at + start) {
        at = start + 1;
        if !opens_object(&masked.text[start..]) {
            continue;
        }
        at = start + extent(&masked.text[start..]);
        if at - start > MAX_REPAIRED
            && !strict::is_valid(&masked.text[start..at], Options::MAX_DEPTH)
        {
            // With its structure unread, no status in it can be told from a step's.
            let found = fragments::within(detector, masked, start..at);
            found.for_each(|stated| offer(best, Stated { rank: Rank::Nested, ..stated }));
            read.push(start..at);
            continue;
        }
        let Ok(fixed) = crate::repair(&masked.text[start..at]) else { continue };
        let found = structure::read(detector, &fixed.value, nesting);
        let (is_exact, fields) =
            (fixed.certainty == Certainty::Exact, Json::new(&*fixed.value).ok());
        if fragments::is_mentioned(detector, masked, start..at) {
            read.push(start..at);
            continue;
        }
        let Some(found) = found else {
            // A status that repair lost sight of may still be found as a fragment.
            read.extend((fixed.certainty != Certainty::Guess).then_some(start..at));
            other = fields;
            continue;
        };
        // "done" may be all that is left of "done, except".
        let was_cut = fixed.ending == Ending::Cut
            && fixed.value[found.evidence.end..].trim_matches(['}', ']', ' ', '\n']).is_empty()
            && ends_in_quotes(&masked.text[start..at]);
        let lead = masked.text[..start].trim_end_matches([' ', '\n']);
        let is_item = lead.ends_with('[') || lead.ends_with("},") || lead.ends_with("\":");
        let stated = Stated {
            status: if was_cut && found.status == Status::Done {
                Status::Unknown
            } else {
                found.status
            },
            method: if is_exact { Method::StrictJson } else { Method::RepairedJson },
            rank: if is_item { Rank::Nested } else { found.rank },
            is_passing: found.is_passing || fixed.value.contains("\"step\""),
            evidence: match is_exact {
                true => start + found.evidence.start..start + found.evidence.end,
                false => locate(&masked.text, start..at, &fixed.value[found.evidence]),
            },
            end: at,
            fields,
        };
        offer(best, stated);
        read.push(start..at);
    }
    read.into_iter().for_each(|range| masked.blank(range));
    other
}

/// Whether `object` stops in the first word of a string.
fn ends_in_quotes(object: &str) -> bool {
    let object = object.trim_end();
    object.ends_with(char::is_alphanumeric)
        && object.trim_end_matches(char::is_alphanumeric).ends_with('"')
}

/// Where the repaired `member` stood in `object`: from its first word to its last.
fn locate(text: &str, object: Range<usize>, member: &str) -> Range<usize> {
    let (source, mut words) = (
        &text[object.clone()],
        member.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()),
    );
    let found = words.next().zip(words.next_back()).and_then(|(first, last)| {
        let end = source.find(first).and_then(|start| {
            Some(start + source[start..].to_ascii_lowercase().find(&last.to_ascii_lowercase())?)
        })?;
        Some(object.start + source[..end].rfind(first)?..object.start + end + last.len())
    });
    found.unwrap_or(object)
}
