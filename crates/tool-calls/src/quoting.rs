//! Marks that are open at a place in a text, and show that what stands there is quoted: HTML's elements
//! for code and quotations, comments, and quotation marks.

use llm_core::text::head;

/// The marks that hold for any number of lines. An opener that is a tag must be followed by its end or an attribute.
const BLOCKS: [(&str, &str); 8] = [
    ("<!--", "-->"),
    ("/*", "*/"),
    ("<code", "</code>"),
    ("<pre", "</pre>"),
    ("<blockquote", "</blockquote>"),
    ("<q", "</q>"),
    ("<samp", "</samp>"),
    ("<kbd", "</kbd>"),
];
/// The marks that hold to the end of a paragraph at most.
const QUOTES: [(char, &str); 8] = [
    ('"', "\""),
    ('\'', "'"),
    ('“', "”"),
    ('‘', "’"),
    ('„', "“”"),
    ('«', "»"),
    ('「', "」"),
    ('『', "』"),
];
/// What starts a line that is a comment or a quotation.
const LINE_MARKS: [&str; 5] = [">", "#", "//", "--", ";"];
/// Markdown takes a line that is indented this far for code.
const CODE_INDENT: &str = "    ";

const MAX_INDENT: usize = 120;

#[derive(Default)]
pub struct Quoting {
    /// The closer of the outermost block that is open.
    block: Option<&'static str>,
    /// The characters that close the quotation that is open.
    quote: Option<&'static str>,
    line_start: usize,
    /// Whether what is open was opened on this line.
    is_new: bool,
    /// Whether it was opened in the middle of an earlier line, and so may have been only a word, as in "a <code> element".
    is_in_doubt: bool,
}

impl Quoting {
    /// Follows `c`, which comes after `before`. In Markdown's code, nothing opens or closes.
    pub fn feed(&mut self, before: &str, c: char, is_code: bool) {
        if c == '\n' {
            if before[self.line_start..].trim_start().is_empty() {
                self.quote = None;
            }
            if std::mem::take(&mut self.is_new) {
                let line = before[self.line_start..].trim_end();
                self.is_in_doubt = !line.ends_with(['>', '-', '*']);
            }
            self.line_start = before.len() + 1;
        }
        if !is_code {
            self.feed_block(before, c);
            self.feed_quote(before, c);
        }
    }

    fn feed_block(&mut self, before: &str, c: char) {
        if !matches!(c, '>' | ' ' | '\n' | '-' | '*' | '/') {
            return;
        }
        let completes =
            |mark: &str| mark.strip_suffix(c).is_some_and(|start| ends_with(before, start));
        if let Some(closer) = self.block {
            if completes(closer) {
                self.block = None;
            }
            return;
        }
        for (opener, closer) in BLOCKS {
            let opens = match opener {
                "<!--" => completes(opener),
                // Against a word, it is part of a path such as `src/*`.
                "/*" => {
                    c.is_whitespace()
                        && ["/*", "/**"]
                            .iter()
                            .any(|mark| before.strip_suffix(mark).is_some_and(starts_word))
                }
                _ => matches!(c, '>' | ' ' | '\n') && ends_with(before, opener),
            };
            if opens {
                self.block = Some(closer);
                self.note_opener(c);
            }
        }
    }

    fn feed_quote(&mut self, before: &str, c: char) {
        match self.quote {
            Some(closers) if closers.contains(c) => self.quote = None,
            Some(_) => {}
            // Against a word, a straight mark is an apostrophe, or inches.
            None if c.is_ascii() && !starts_word(before) => {}
            None => {
                if let Some((_, closers)) = QUOTES.iter().find(|(open, _)| *open == c) {
                    self.quote = Some(closers);
                    self.note_opener(c);
                }
            }
        }
    }

    fn note_opener(&mut self, last: char) {
        self.is_new = last != '\n';
        self.is_in_doubt = false;
    }

    /// Drops marks that are in doubt, unless the text `after` this place closes them. Gives false if more text must come first.
    pub fn settle(&mut self, after: &str, is_final: bool) -> bool {
        if !self.is_in_doubt || (self.block.is_none() && self.quote.is_none()) {
            return true;
        }
        let is_closed = self.block.is_some_and(|closer| after.contains(closer))
            || self.quote.is_some_and(|closers| after.contains(|c| closers.contains(c)));
        if !is_closed {
            if !is_final {
                return false;
            }
            (self.block, self.quote) = (None, None);
        }
        self.is_in_doubt = false;
        true
    }

    /// Whether the end of `text`, which is all that was fed, is inside such marks.
    pub fn is_open(&self, text: &str) -> bool {
        let line = head(&text[self.line_start..], MAX_INDENT).trim_start();
        self.block.is_some()
            || self.quote.is_some()
            || LINE_MARKS.iter().any(|mark| line.starts_with(mark))
    }

    /// Whether the end of `text` is on a line that is set in as an example is.
    pub fn is_indented(&self, text: &str) -> bool {
        let line = &text[self.line_start..];
        line.starts_with(CODE_INDENT) || line.starts_with('\t')
    }
}

fn starts_word(before: &str) -> bool {
    before.chars().next_back().is_none_or(|last| last.is_whitespace() || "(:=".contains(last))
}

fn ends_with(text: &str, mark: &str) -> bool {
    let start = text.len().saturating_sub(mark.len());
    text.as_bytes()[start..].eq_ignore_ascii_case(mark.as_bytes())
}
