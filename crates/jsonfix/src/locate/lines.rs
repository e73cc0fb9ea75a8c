//! Answers that were not written as JSON at all, which only a schema can tell from prose.

use std::ops::Range;

use llm_core::{Ending, Json, Repair, RepairError, RepairKind, Schema, Stopped, json::quote};
use nom::{
    Parser,
    branch::alt,
    bytes::complete::{is_not, tag, tag_no_case, take_while},
    character::complete::{char, digit1, one_of},
    combinator::{all_consuming, opt, recognize},
    sequence::terminated,
};

use crate::{
    lex::Parsed,
    read::{Anchors, Reading},
};

/// What a line takes in memory, counted in repairs.
const PARTS_PER_LINE: usize = 4;
/// Longer text is a sentence, and not a choice.
const MAX_CHOICE_LENGTH: usize = 64;
/// Indentation that is deeper than this is not followed.
const MAX_LEVELS: usize = 16;

struct Line<'a> {
    range: Range<usize>,
    indent: usize,
    is_bullet: bool,
    /// The part before the colon, if the schema has such a key.
    key: Option<&'a str>,
    value: &'a str,
}

fn bullet(input: &str) -> Parsed<&str, &str> {
    terminated(alt((recognize(one_of("-*•")), recognize((digit1, char('.'))))), char(' '))
        .parse(input)
}

/// A name and its colon, without the Markdown around them.
fn label(input: &str) -> Parsed<&str, &str> {
    let (rest, written) = terminated(is_not(":：="), one_of(":：=")).parse(input)?;
    // In `**Key:** value` the emphasis closes after the colon.
    let is_open = written.starts_with("**") && !written.ends_with("**");
    let name = written.trim_matches(['*', '`', '"', '#', ' ']);
    take_while(move |c| is_open && c == '*').map(|_| name).parse(rest)
}

fn split<'a>(written: &'a str, start: usize, schema: &dyn Schema) -> Line<'a> {
    let trimmed = written.trim_start();
    let item = bullet(trimmed).ok().map(|(rest, _)| rest);
    let content = item.unwrap_or(trimmed).trim();
    let pair = label(content).ok().filter(|(_, name)| schema.has_key(name));
    Line {
        range: start..start + written.trim_end().len(),
        indent: written.len() - trimmed.len(),
        is_bullet: item.is_some(),
        key: pair.map(|(_, name)| name),
        value: pair.map_or(content, |(value, _)| value.trim()),
    }
}

/// The `key: value` lines in `range` as an object of strings, for the schema to give types to.
pub fn key_values(
    text: &str,
    range: Range<usize>,
    schema: &dyn Schema,
    max_parts: usize,
    stopped: Stopped,
) -> Result<Option<Reading<'static>>, RepairError> {
    let mut start = range.start;
    let lines = text[range].split_inclusive('\n').map(|written| {
        start += written.len();
        split(written, start - written.len(), schema)
    });
    let max_lines = max_parts / PARTS_PER_LINE;
    let lines: Vec<_> = lines.skip_while(|line| line.key.is_none()).take(max_lines + 1).collect();
    if lines.len() > max_lines {
        return Err(RepairError::TooManyParts(max_parts));
    }
    let mut builder = Builder {
        lines: &lines,
        next: 0,
        end: 0,
        out: String::new(),
        anchors: Vec::new(),
        repairs: Vec::new(),
    };
    let Some(start) = lines.first().map(|line| line.range.start) else { return Ok(None) };
    builder.object(0, 0);
    let Builder { end, out, anchors, mut repairs, .. } = builder;
    let opens_quote =
        |line: &Line| line.value.starts_with('"') && line.value.matches('"').count() == 1;
    let ending = if lines.last().is_some_and(opens_quote) {
        Ending::Cut
    } else if end == text.len() && stopped != Stopped::ByItself {
        // Not even a line break shows that the last value is all there.
        Ending::Unclosed
    } else {
        Ending::Complete
    };
    repairs.push(Repair::new(RepairKind::KeyValueLines, start..end));
    Ok(Some(Reading {
        json: out.into(),
        span: start..end,
        ending,
        repairs,
        anchors: Anchors(anchors),
    }))
}

struct Builder<'a> {
    lines: &'a [Line<'a>],
    next: usize,
    /// The end of the last line that was used.
    end: usize,
    out: String,
    anchors: Vec<(usize, usize)>,
    repairs: Vec<Repair>,
}

impl<'a> Builder<'a> {
    fn take(&mut self, line: &Line) {
        self.anchors.push((self.out.len(), line.range.start));
        self.next += 1;
        self.end = line.range.end;
    }

    fn separate(&mut self) {
        self.out.push_str(if self.out.ends_with(['{', '[']) { "" } else { ", " });
    }

    /// Writes the members from the next line on that are indented by at least `indent`.
    fn object(&mut self, indent: usize, level: usize) {
        self.out.push('{');
        let first = self.next;
        let mut seen = std::collections::HashSet::new();
        while let Some(line) = self.lines.get(self.next) {
            let is_blank = line.key.is_none() && line.value.is_empty();
            if self.next > first && !is_blank && line.indent < indent {
                break;
            }
            let Some(key) = line.key else {
                // It may be the rest of the value above it.
                if !is_blank && line.range.start <= self.end + 2 {
                    self.repairs.push(Repair::new(RepairKind::Junk, line.range.clone()));
                }
                self.next += 1;
                continue;
            };
            if !seen.insert(key.to_lowercase()) {
                self.repairs.push(Repair::new(RepairKind::DuplicateKey, line.range.clone()));
            }
            self.separate();
            self.take(line);
            self.out.push_str(&format!("{}: ", quote(key)));
            self.member_value(line, level);
        }
        self.out.push('}');
    }

    fn member_value(&mut self, line: &Line, level: usize) {
        let below =
            self.lines.get(self.next).filter(|_| line.value.is_empty() && level < MAX_LEVELS);
        match below {
            Some(below) if below.is_bullet && (below.indent > line.indent || !line.is_bullet) => {
                self.out.push('[');
                while let Some(item) = self
                    .lines
                    .get(self.next)
                    .filter(|item| item.is_bullet && item.indent == below.indent)
                {
                    self.separate();
                    if item.key.is_some() {
                        self.object(item.indent + 1, level + 1);
                    } else {
                        self.take(item);
                        self.scalar(item.value);
                    }
                }
                self.out.push(']');
            }
            Some(below) if below.key.is_some() && below.indent > line.indent => {
                self.object(below.indent, level + 1)
            }
            _ => self.scalar(line.value),
        }
    }

    fn scalar(&mut self, written: &str) {
        let quoted = written.strip_suffix(',').unwrap_or(written);
        match written {
            "" | "null" => self.out.push_str("null"),
            _ if quoted.starts_with('"') && Json::new(quoted).is_ok() => {
                let kept = crate::repair(quoted).map_or(quoted.into(), |fixed| fixed.value);
                self.out.push_str(&kept);
            }
            _ => {
                let inside = written.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
                self.out.push_str(&quote(inside.unwrap_or(written)));
            }
        }
    }
}

/// `Answer:` and its like.
fn answer_label(input: &str) -> Parsed<&str, ()> {
    let (rest, name) = label(input)?;
    let noun = alt(["answer", "result", "verdict", "output"].map(tag_no_case));
    all_consuming((opt(tag_no_case("the ")), opt(tag_no_case("final ")), noun, opt(tag(" is"))))
        .parse(name)?;
    Ok((rest, ()))
}

/// The word or two that are all of `range`, or that its last line gives as the answer, as a string;
/// but only if the schema takes no other text.
pub fn bare_choice(
    text: &str,
    range: Range<usize>,
    schema: &dyn Schema,
) -> Option<Reading<'static>> {
    let passage = &text[range.clone()];
    let last_line = passage.lines().next_back()?.trim_start();
    let written = answer_label(last_line).map_or(passage, |(rest, ())| rest.trim_start());
    let word = written.trim_matches(['*', '`', '.', '"']);
    let takes_any_text = || schema.fit(&serde_json::Value::from("I cannot answer").into()).is_ok();
    if word.len() > MAX_CHOICE_LENGTH || word.contains('\n') || takes_any_text() {
        return None;
    }
    let span = range.end - written.len()..range.end;
    Some(Reading::rewritten(quote(word), RepairKind::UnquotedString, span))
}
