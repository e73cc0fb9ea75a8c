//! Telling a model's reasoning from its answer.

use std::{mem, ops::Range};

/// The pairs of tags in which models enclose their reasoning. Every crate reads this one list.
pub const REASONING_TAGS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("<longcat_think>", "</longcat_think>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought", "<channel|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis", "<|channel|>final"),
];

/// The tokens that end a model's turn.
pub const TURN_ENDS: &[&str] = &[
    "<|im_end|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|eot|>",
    "<|eom|>",
    "<|END_OF_TURN_TOKEN|>",
    "<seed:eos>",
    "<turn|>",
    "<|return|>",
    "<|call|>",
    "</s>",
    "<end_of_turn>",
    "<eos>",
    "<｜end▁of▁sentence｜>",
];

const FENCE: &str = "```";

/// `reply` without the reasoning that leads it; empty if that reasoning never ends.
pub fn after_reasoning(reply: &str) -> &str {
    let mut scan = Scan::default();
    while scan.step(reply, true) {}
    scan.answer_start().map_or("", |start| reply[start..].trim())
}

/// Takes the reasoning out of a reply as it arrives. However the reply is cut up, the answer is that
/// of [`after_reasoning`], but for its first line's indent and the white space at its end.
///
/// ```
/// let mut splitter = llm_core::reasoning::Splitter::default();
/// assert_eq!(splitter.push("<think>Hm.</thi").text, "");
/// assert_eq!(splitter.push("nk>Yes").text, "Yes");
/// ```
#[derive(Debug, Default)]
pub struct Splitter {
    reply: String,
    scan: Scan,
    /// The bytes of the reply that have been given as its answer.
    given: Range<usize>,
}

/// What a [`Splitter`] has learnt of the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    /// Whether every earlier piece has turned out to be reasoning. Some templates open the reasoning
    /// in the prompt, so that only its closing tag shows it.
    pub starts_over: bool,
    /// The next part of the answer, which may be empty.
    pub text: &'a str,
}

impl Splitter {
    /// Takes the next part of the reply.
    pub fn push(&mut self, text: &str) -> Piece<'_> {
        self.reply += text;
        self.advance(false)
    }

    /// Ends the reply, and gives what was held back because it might have become a tag.
    pub fn finish(&mut self) -> Piece<'_> {
        self.advance(true)
    }

    fn advance(&mut self, is_whole: bool) -> Piece<'_> {
        while self.scan.step(&self.reply, is_whole) {}
        let start = self.scan.answer_start();
        let goes_on = start.is_some_and(|start| self.given.contains(&start));
        let starts_over = !goes_on && !self.given.is_empty();
        if !goes_on {
            let start = start.map_or(self.scan.at, |start| with_indent(&self.reply, start));
            self.given = start..start;
        }
        let from = mem::replace(&mut self.given.end, self.scan.at);
        Piece { starts_over, text: &self.reply[from..self.scan.at] }
    }
}

/// `start`, or the start of its line if only an indent lies between.
fn with_indent(reply: &str, start: usize) -> usize {
    let before = reply[..start].trim_end_matches([' ', '\t']);
    if before.is_empty() || before.ends_with('\n') { before.len() } else { start }
}

/// One pass over a reply, which can wait for more of it. Each end of reasoning starts it afresh.
#[derive(Debug, Default)]
struct Scan {
    /// All before this byte is settled.
    at: usize,
    /// Where the text since the last reasoning starts, once it has.
    start: Option<usize>,
    /// The closing tag, if that text starts with an opening one.
    awaited: Option<&'static str>,
    /// The brackets that it has opened, less those that it has closed.
    depth: isize,
    is_in_code: bool,
    /// Whether reasoning has been opened in the current block of code, as an example of it would be.
    is_in_example: bool,
}

impl Scan {
    fn answer_start(&self) -> Option<usize> {
        if self.awaited.is_some() { None } else { self.start }
    }

    /// Moves on, or says that it cannot.
    fn step(&mut self, reply: &str, is_whole: bool) -> bool {
        let rest = &reply[self.at..];
        let skipped = match self.start {
            None => rest.find(|c: char| !c.is_whitespace()),
            Some(_) => rest.bytes().position(|byte| b"<`[]{}".contains(&byte)),
        };
        self.at += skipped.unwrap_or(rest.len());
        let rest = &reply[self.at..];
        if rest.is_empty() || (!is_whole && may_grow_into_a_mark(rest)) {
            return false;
        }
        let Some(start) = self.start else {
            self.start = Some(self.at);
            self.awaited = opening(rest).map(|(_, close)| close);
            return true;
        };
        let Some(close) = closing(rest) else {
            self.pass_mark(rest);
            return true;
        };
        let after = rest[close.len()..].trim_end();
        if self.awaited != Some(close) {
            if after.is_empty() && !is_whole {
                return false;
            }
            if self.is_mentioned(&reply[start..self.at], after) {
                self.at += close.len();
                return true;
            }
        }
        *self = Self { at: self.at + close.len(), ..Self::default() };
        true
    }

    /// Steps over the bracket or the backticks with which `rest` starts.
    fn pass_mark(&mut self, rest: &str) {
        if rest.starts_with(FENCE) {
            self.is_in_code = !self.is_in_code;
            self.is_in_example = false;
            self.at += FENCE.len();
            return;
        }
        if self.is_in_code && opening(rest).is_some() {
            self.is_in_example = true;
        }
        if rest.starts_with(['{', '[']) {
            self.depth += 1;
        } else if rest.starts_with(['}', ']']) {
            self.depth -= 1;
        }
        self.at += 1;
    }

    /// Whether a closing tag between these texts is part of a value, a sentence or an example.
    fn is_mentioned(&self, before: &str, after: &str) -> bool {
        let is_in_value = before.starts_with(['{', '[', '"', '`']) || self.depth > 0;
        let is_set_off = before.ends_with([' ', '"', '\'', '`']) && !after.is_empty();
        let answer_follows = after.trim_start_matches(' ').starts_with(['\n', '\r', '{', '[']);
        self.is_in_example || ((is_in_value || is_set_off) && !answer_follows)
    }
}

fn opening(text: &str) -> Option<(&'static str, &'static str)> {
    REASONING_TAGS.iter().copied().find(|(open, _)| text.starts_with(open))
}

fn closing(text: &str) -> Option<&'static str> {
    REASONING_TAGS.iter().map(|(_, close)| *close).find(|close| text.starts_with(close))
}

fn may_grow_into_a_mark(text: &str) -> bool {
    let mut marks = REASONING_TAGS.iter().flat_map(|(open, close)| [*open, *close]).chain([FENCE]);
    marks.any(|mark| mark.len() > text.len() && mark.starts_with(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_not_part_of_the_answer() {
        assert_eq!(after_reasoning("maybe 1</think>\n2"), "2");
        assert_eq!(after_reasoning("Hm.</think>\nThe </think> tag."), "The </think> tag.");
        assert_eq!(after_reasoning("<think>a</think> <think>maybe 1"), "");
    }

    fn streamed(pieces: impl Iterator<Item = String>) -> String {
        let mut splitter = Splitter::default();
        let mut answer = String::new();
        let mut take = |piece: Piece| {
            if piece.starts_over {
                answer.clear();
            }
            answer += piece.text;
        };
        for piece in pieces {
            take(splitter.push(&piece));
        }
        take(splitter.finish());
        answer
    }

    #[test]
    fn a_stream_has_the_answer_of_the_whole() {
        let pieces =
            ["<think>", "</think>", "[THINK]", "[/THINK]", "é", " ", "\n", "{", "```", "<th"];
        for number in 0..10_000 {
            let pick = |place| pieces[number / 10_usize.pow(place) % 10];
            let reply: String = (0..4).map(pick).collect();
            let answer = streamed(reply.chars().map(String::from));
            assert_eq!(answer.trim(), after_reasoning(&reply), "{reply:?}");
        }
        assert_eq!(streamed(["<think>a</think>\n\n  b\n".into()].into_iter()), "  b\n");
    }

    #[test]
    fn a_closing_tag_inside_the_answer_costs_none_of_it() {
        for answer in [
            r#"["first", "the </think> tag", "last",]"#,
            r#"Here: {"a": "x</think>y"}"#,
            r#""a</think>b""#,
            "apple, the </think> tag, pear",
            "It writes:\n```\n<think>\nHm.\n</think>\nYes.\n```",
        ] {
            assert_eq!(after_reasoning(answer), answer);
            assert_eq!(after_reasoning(&format!("<think>[1</think> {answer}")), answer);
        }
    }
}
