//! Cutting a document into parts, with no byte left out.

use std::ops::Range;

/// The usual figure for English. Most other text takes more tokens.
const BYTES_IN_A_TOKEN: usize = 4;

/// About how many tokens `text` is.
pub fn tokens(text: &str) -> usize {
    text.len().div_ceil(BYTES_IN_A_TOKEN)
}

/// The paragraphs of `text`, each with the blank lines that follow it.
pub fn paragraphs(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::<Range<usize>>::new();
    let mut at = 0;
    let mut after_blank = false;
    let mut has_words = false;
    for line in text.split_inclusive('\n') {
        let is_blank = line.trim().is_empty();
        match found.last_mut() {
            Some(last) if is_blank || !after_blank || !has_words => last.end += line.len(),
            _ => found.push(at..at + line.len()),
        }
        at += line.len();
        after_blank = is_blank;
        has_words |= !is_blank;
    }
    found
}

/// The longest start of `text`, within `limit` bytes, that ends at the best break there is.
fn first_piece(text: &str, limit: usize) -> usize {
    let window = &text[..(0..=limit).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0)];
    let breaks: [&[&str]; 3] = [&[". ", ".\n", ".\r\n", "? ", "! ", "。"], &["\n"], &[" "]];
    let last = |marks: &[&str]| {
        marks.iter().filter_map(|mark| Some(window.rfind(mark)? + mark.len())).max()
    };
    breaks.into_iter().filter_map(last).find(|&end| end > limit / 2).unwrap_or(window.len())
}

/// Runs of whole paragraphs of at most `limit` bytes. Only a longer paragraph is cut within.
pub fn parts(text: &str, limit: usize) -> Vec<Range<usize>> {
    let mut parts = Vec::<Range<usize>>::new();
    for mut paragraph in paragraphs(text) {
        while paragraph.len() > limit {
            let end = paragraph.start + first_piece(&text[paragraph.clone()], limit);
            parts.push(std::mem::replace(&mut paragraph.start, end)..end);
        }
        match parts.last_mut() {
            Some(last) if paragraph.end - last.start <= limit => last.end = paragraph.end,
            _ => parts.push(paragraph),
        }
    }
    parts.retain(|part| !text[part.clone()].trim().is_empty());
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn parts_are_short_and_hold_every_word(text in "([a-zé😀]{1,30}|\\. | |\r?\n){0,80}", limit in 4..60_usize) {
            let parts: Vec<_> = super::parts(&text, limit).into_iter().map(|part| &text[part]).collect();
            prop_assert!(parts.iter().all(|part| part.len() <= limit));
            prop_assert_eq!(parts.concat().replace(char::is_whitespace, ""), text.replace(char::is_whitespace, ""));
        }
    }

    #[test]
    fn a_paragraph_that_fits_is_not_cut() {
        assert_eq!(super::parts("One. Two.\r\n\r\nThree. Four.\n\nV", 20), [0..13, 13..28]);
    }
}
