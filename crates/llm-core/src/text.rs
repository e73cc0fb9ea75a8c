//! Text that came from a model or a server.

use std::{borrow::Cow, collections::HashSet};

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
    fn an_excerpt_is_one_short_line() {
        assert_eq!(excerpt(" größer\n als  das", 8), "größer a…");
        assert_eq!(excerpt("short", 5), "short");
    }
}
