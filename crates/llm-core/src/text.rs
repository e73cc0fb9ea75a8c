//! Text that came from a model or a server.

use std::{borrow::Cow, collections::HashSet};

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

/// `reply` without the reasoning that leads it; empty if that reasoning never ends.
pub fn after_reasoning(reply: &str) -> &str {
    let leading_tags = |text: &str| REASONING_TAGS.iter().find(|(open, _)| text.starts_with(open));
    let mut rest = reply.trim();
    while let Some((_, after)) = leading_tags(rest).and_then(|(_, close)| rest.split_once(close)) {
        rest = after.trim_start();
    }
    // Some templates open the reasoning in the prompt, so that the reply has only the closing tag.
    let afters = REASONING_TAGS.iter().filter_map(|(_, close)| rest.rsplit_once(close));
    let afters = afters.filter(|(before, after)| !is_mentioned(before, after));
    let rest =
        afters.map(|(_, after)| after.trim_start()).min_by_key(|after| after.len()).unwrap_or(rest);
    if leading_tags(rest).is_some() { "" } else { rest }
}

/// Whether a closing tag between these texts is part of a value or a sentence.
fn is_mentioned(before: &str, after: &str) -> bool {
    let count = |marks: [char; 2]| before.matches(marks).count();
    let is_in_value =
        before.starts_with(['{', '[', '"', '`']) || count(['{', '[']) > count(['}', ']']);
    let is_set_off = before.ends_with([' ', '"', '\'', '`']) && !after.is_empty();
    (is_in_value || is_set_off)
        && !after.trim_start_matches(' ').starts_with(['\n', '\r', '{', '['])
}

/// Whether `c` would act on a terminal, or reorder what it shows. Newlines and tabs do not count.
pub fn is_terminal_control(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\n' && c != '\t')
}

/// `text` with such characters written out as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_terminal_control) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_terminal_control(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

/// The first `limit` characters of `text`, printable and on one line.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut chars =
        text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut start: String = chars.by_ref().take(limit).collect();
    start.extend(chars.next().map(|_| '…'));
    printable(&start).into_owned()
}

/// `text` with a space between the words of each name in camel case.
pub fn split_camel_case(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced
}

/// The first `count` characters of `text`.
pub fn head(text: &str, count: usize) -> &str {
    &text[..text.char_indices().nth(count).map_or(text.len(), |(at, _)| at)]
}

/// The last `count` characters of `text`.
pub fn tail(text: &str, count: usize) -> &str {
    &text[text.char_indices().rev().take(count).last().map_or(text.len(), |(at, _)| at)..]
}

/// `text` for a prompt, between tags that it cannot close: `name`, with a number if the text holds that tag.
pub fn enclose(name: &str, text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let closer = format!("</{}", name.to_ascii_lowercase());
    let taken: HashSet<_> = lower
        .split(&closer)
        .skip(1)
        .filter_map(|rest| rest.split(['>', ' ', '\n']).next())
        .collect();
    let mut marks =
        std::iter::once(String::new()).chain((2..usize::MAX).map(|number| format!("_{number}")));
    let mark = marks.find(|mark| !taken.contains(mark.as_str())).unwrap_or_default();
    format!("<{name}{mark}>\n{}\n</{name}{mark}>", text.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_are_shown_not_run() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}b"), "a\\u{1b}[2J\n\\u{9b}b");
    }

    #[test]
    fn reasoning_is_not_part_of_the_answer() {
        assert_eq!(after_reasoning("maybe 1</think>\n2"), "2");
        assert_eq!(after_reasoning("<think>a</think> <think>maybe 1"), "");
    }

    #[test]
    fn a_closing_tag_inside_the_answer_costs_none_of_it() {
        for answer in [
            r#"["first", "the </think> tag", "last",]"#,
            r#"Here: {"a": "x</think>y"}"#,
            r#""a</think>b""#,
            "apple, the </think> tag, pear",
        ] {
            assert_eq!(after_reasoning(answer), answer);
            assert_eq!(after_reasoning(&format!("<think>[1</think> {answer}")), answer);
        }
    }

    #[test]
    fn an_excerpt_is_one_short_line() {
        assert_eq!(excerpt(" größer\n als  das", 8), "größer a…");
        assert_eq!(excerpt("short", 5), "short");
    }
}
