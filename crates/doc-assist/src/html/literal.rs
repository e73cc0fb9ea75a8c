//! Parsing for the page, where no character may vanish that was not meant as markup.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::markdown::{self, Step};

/// Stands for a mark while the text is parsed. It means nothing in Markdown.
const MASK: u8 = b'%';

/// The parse of `text`, with its marks left as they are where they are a part of its words.
pub fn parse(text: &str) -> Vec<Step> {
    let steps = markdown::parse(text);
    let mut masked = text.as_bytes().to_vec();
    mask_marks_within_words(text, &steps, &mut masked);
    if !markdown::is_markdown(text, &steps) {
        mask_marks_of_prose(text, &steps, &mut masked);
        mask_misread_items(text, &steps, &mut masked);
    }
    // Only ASCII has been replaced, so this is UTF-8, and every byte keeps its position.
    let masked = String::from_utf8(masked).unwrap_or_else(|_| text.into());
    if masked == text {
        return steps;
    }
    let mut steps = markdown::parse(&masked);
    for (event, range) in &mut steps {
        if let Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) = event
            && masked[range.clone()] != text[range.clone()]
        {
            *words = text[range.clone()].to_owned().into();
        }
    }
    steps
}

/// Emphasis that touches a letter, a digit or a bracket on its outside is a formula, as `2*3*4` is.
fn mask_marks_within_words(text: &str, steps: &[Step], masked: &mut [u8]) {
    for (event, range) in steps {
        if !matches!(event, Event::Start(Tag::Emphasis | Tag::Strong | Tag::Strikethrough)) {
            continue;
        }
        let is_mark = |c: char| "*_~".contains(c);
        // Scripts without spaces have no case either, and there all emphasis is within words.
        let is_operand = |c: char| c.is_numeric() || c.is_lowercase() || c.is_uppercase();
        let before = text[..range.start].trim_end_matches(is_mark);
        let after = text[range.end..].trim_start_matches(is_mark);
        if before.ends_with(|c| is_operand(c) || ")]".contains(c))
            || after.starts_with(|c| is_operand(c) || c == '(')
        {
            let marked = &text[range.clone()];
            masked[range.start..range.end - marked.trim_start_matches(is_mark).len()].fill(MASK);
            masked[range.start + marked.trim_end_matches(is_mark).len()..range.end].fill(MASK);
        }
    }
}

/// Plain text has paths, names and indices where Markdown has escapes, entities and links.
fn mask_marks_of_prose(text: &str, steps: &[Step], masked: &mut [u8]) {
    let bytes = text.as_bytes();
    for (at, byte) in bytes.iter().enumerate() {
        let is_doubled =
            *byte == b'_' && (text[..at].ends_with('_') || text[at..].starts_with("__"));
        if is_doubled || b"\\&~[".contains(byte) {
            masked[at] = MASK;
        }
    }
    for (event, range) in steps {
        if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            && dest_url.contains(':')
            && text[range.clone()].contains(&**dest_url)
        {
            masked[range.clone()].copy_from_slice(&bytes[range.clone()]);
        }
    }
}

/// A list would show `+ 5` as a bullet, and give its items numbers of its own.
fn mask_misread_items(text: &str, steps: &[Step], masked: &mut [u8]) {
    let marker = |item: &Range<usize>| item.end - text[item.clone()].trim_start().len();
    // For each list that is open, the number that its next item would be shown with.
    let mut numbers = Vec::new();
    for (event, range) in steps {
        match event {
            Event::Start(Tag::List(first)) => numbers.push(*first),
            Event::End(TagEnd::List(_)) => drop(numbers.pop()),
            Event::Start(Tag::Item) => {
                let written = &text[marker(range)..];
                let is_misread = match numbers.last_mut() {
                    Some(Some(number)) => {
                        let shown = std::mem::replace(number, *number + 1);
                        written.split(['.', ')']).next() != Some(&shown.to_string())
                    }
                    _ => written.starts_with('+'),
                };
                if is_misread && written.starts_with(|c: char| c.is_ascii_digit() || c == '+') {
                    masked[marker(range)] = MASK;
                }
            }
            _ => {}
        }
    }
}
