//! Blanking what is not the worker's own statement, with every byte left in its place.

use std::ops::Range;

use llm_core::reasoning::{REASONING_TAGS, TURN_ENDS};

use super::signals;

/// Fences of these languages may hold a status block.
const DATA: [&str; 11] =
    ["", "text", "txt", "plaintext", "markdown", "md", "yaml", "yml", "json", "json5", "jsonc"];

pub struct Masked {
    /// The text, with spaces for reasoning, code, quoted lines and control sequences.
    pub data: String,
    /// The same without any fenced block.
    pub prose: String,
}

pub fn blank(text: &mut String, range: Range<usize>) {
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
        for find in [reasoning, controls] {
            find(&text).into_iter().for_each(|range| blank(&mut text, range));
        }
        let mut masked = Self { data: text.clone(), prose: text.clone() };
        masked.blank_blocks(&text);
        masked
    }

    /// Blanks code blocks, the fences of other blocks, block quotes, comments, and the lines of a diff.
    fn blank_blocks(&mut self, text: &str) {
        let is_one_block = text.trim_start().starts_with("```") && text.trim().lines().count() <= 3;
        let mut open_fence = None;
        let mut holds_data = false;
        let mut previous = "";
        for (at, line) in lines(text).filter(|(_, line)| !line.trim().is_empty()) {
            let content = line.trim();
            let language = content.trim_start_matches(['`', '~']);
            let fence = &content[..content.len() - language.len()];
            let is_shown = match open_fence {
                Some(opener) if language.is_empty() && fence.starts_with(opener) => {
                    open_fence = None;
                    false
                }
                Some(_) => {
                    // What follows a shell's prompt is a program's output.
                    holds_data &= !content.starts_with("$ ");
                    holds_data
                }
                None if fence.len() >= 3 && !language.contains(['`', '{']) => {
                    open_fence = Some(fence);
                    let is_example =
                        previous.trim_end().ends_with(':') && signals::is_mention(previous);
                    holds_data = DATA.contains(&&*language.trim().to_lowercase()) && !is_example;
                    false
                }
                None => {
                    let is_quote = content.starts_with('>') && !content.ends_with("<<");
                    let ends_shell_loop = content == "done" && previous.starts_with([' ', '\t']);
                    let is_code = ["+", "//", "/*"].iter().any(|mark| content.starts_with(mark));
                    !(is_quote || is_code || ends_shell_loop)
                }
            };
            if !is_shown {
                blank(&mut self.data, at..at + line.len());
            }
            if !is_shown || open_fence.is_some() && !is_one_block {
                blank(&mut self.prose, at..at + line.len());
            }
            previous = line;
        }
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
