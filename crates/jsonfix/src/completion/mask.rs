//! Blanking what is not the worker's own statement, with every byte left in its place.

use std::ops::Range;

use llm_core::text::{REASONING_TAGS, TURN_ENDS};

pub struct Masked {
    /// The text, with spaces for reasoning, code, quoted lines and control sequences.
    pub text: String,
    /// The same in lower case.
    pub lower: String,
}

fn blank(text: &mut String, range: Range<usize>) {
    let spaces: String =
        text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(range, &spaces);
}

/// Each line with its first byte's place.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n')
        .scan(0, |at, line| Some((std::mem::replace(at, *at + line.len()), line)))
}

impl Masked {
    pub fn new(text: &str) -> Self {
        // A progress bar ends its lines with a lone carriage return. Each stand-in is as long as what it replaces.
        let mut text = text.replace("\r\n", " \n").replace('\r', "\n").replace('\u{a0}', "  ");
        for find in [reasoning, controls, blocks] {
            find(&text).into_iter().for_each(|range| blank(&mut text, range));
        }
        let lower = text
            .chars()
            .map(|c| {
                c.to_lowercase()
                    .next()
                    .filter(|lower| lower.len_utf8() == c.len_utf8())
                    .unwrap_or(c)
            })
            .collect();
        Self { text, lower }
    }

    pub fn blank(&mut self, range: Range<usize>) {
        blank(&mut self.text, range.clone());
        blank(&mut self.lower, range);
    }
}

fn reasoning(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (open, close) in REASONING_TAGS.iter().chain(&[
        ("<analysis>", "</analysis>"),
        ("<plan>", "</plan>"),
        ("<code>", "</code>"),
        ("<pre>", "</pre>"),
    ]) {
        // A chat template may have opened the first block itself.
        let first_close = text.find(close).filter(|&end| !text[..end].contains(open));
        let mut at = first_close.map_or(0, |end| end + close.len());
        found.push(0..at);
        while let Some(start) = text[at..].find(open).map(|start| at + start) {
            at = text[start..].find(close).map_or(text.len(), |end| start + end + close.len());
            found.push(start..at);
        }
    }
    found
}

/// Terminal colours, special tokens, and comments in markup.
fn controls(text: &str) -> Vec<Range<usize>> {
    let ended = |start: usize, skip: usize, is_last: fn(u8) -> bool| {
        let length =
            text.as_bytes()[start + skip..].iter().take(40).position(|&byte| is_last(byte))?;
        Some(start..start + skip + length + 1)
    };
    let colours = text
        .match_indices("\x1b[")
        .filter_map(|(at, _)| ended(at, 2, |byte| byte.is_ascii_alphabetic()));
    let tokens = text.match_indices("<|").filter_map(|(at, _)| ended(at, 2, |byte| byte == b'>'));
    let ends = TURN_ENDS
        .iter()
        .chain(&["\u{feff}", "&quot;"])
        .flat_map(|end| text.match_indices(end))
        .map(|(at, end)| at..at + end.len());
    colours.chain(tokens).chain(ends).collect()
}

/// Whether a fenced block is the worker's report, and not code or a program's output.
fn is_report(language: &str, body: &str, is_all: bool) -> bool {
    let is_plain =
        matches!(language, "" | "text" | "txt" | "plaintext" | "markdown" | "md" | "yaml" | "yml");
    let body = body.trim();
    let states_status = body.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("status"));
    language.starts_with("json")
        || (is_plain
            && (is_all && body.lines().count() == 1 || states_status || body.starts_with('{')))
}

/// Code blocks, the fences of other blocks, block quotes, comments, and the lines of a diff.
fn blocks(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut open) = (Vec::new(), None::<(Range<usize>, &str, &str)>);
    let (first, last) = (text.len() - text.trim_start().len(), text.trim_end().len());
    let closed =
        |(opener, _, language): (Range<usize>, &str, &str), closer: Range<usize>| match is_report(
            &language.to_lowercase(),
            &text[opener.end..closer.start],
            opener.start <= first && closer.end >= last,
        ) {
            true => [opener, closer],
            false => [opener.start..closer.start, closer],
        };
    for (at, line) in lines(text) {
        let (content, range) = (line.trim(), at..at + line.len());
        let after = content.trim_start_matches(['`', '~']);
        let fence = &content[..content.len() - after.len()];
        match open.take_if(|(_, opener, _)| after.is_empty() && fence.starts_with(*opener)) {
            Some(block) => found.extend(closed(block, range)),
            None if open.is_some() => {}
            None if fence.len() >= 3 && !after.contains(['`', '{']) => {
                open = Some((range, fence, after.trim()))
            }
            None if ["+", "//", "/*"].iter().any(|mark| content.starts_with(mark))
                || (content.starts_with('>') && !content.ends_with("<<")) =>
            {
                found.push(range)
            }
            None => {}
        }
    }
    found.extend(open.into_iter().flat_map(|block| closed(block, text.len()..text.len())));
    found
}
