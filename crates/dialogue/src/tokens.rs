//! Cutting text into words, punctuation and paragraph breaks. Distances are counted in these.

use std::collections::HashMap;

use crate::english::{Class, Classes};

/// What follows the apostrophe in "she'd" and "Tam's".
const CLITICS: [&str; 6] = ["s", "d", "ll", "m", "re", "ve"];
/// The longest title that takes a full stop, as "Prof." does.
const MAX_ABBREVIATION: usize = 4;

/// A word in lower case, by its place in the [`Lexicon`].
pub type Word = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word(Word),
    /// A full stop, or a mark of question or exclamation.
    Stop(char),
    /// A comma, colon, dash, bracket or the like.
    Pause(char),
    QuotationMark,
    Paragraph,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// In bytes of the text.
    pub at: usize,
    pub kind: Kind,
    pub classes: Classes,
    pub is_capital: bool,
    pub is_possessive: bool,
    /// Whether any word would have a capital here.
    pub opens_sentence: bool,
}

impl Token {
    pub fn word(&self) -> Option<Word> {
        match self.kind {
            Kind::Word(word) => Some(word),
            _ => None,
        }
    }

    pub fn is(&self, class: Class) -> bool {
        self.classes.has(class)
    }

    pub fn ends_sentence(&self) -> bool {
        matches!(self.kind, Kind::Stop(_) | Kind::Paragraph)
    }
}

struct Entry {
    text: String,
    classes: Classes,
    /// How much oftener it has a capital inside a sentence than none.
    capitals: isize,
}

/// The words of one book.
#[derive(Default)]
pub struct Lexicon {
    words: HashMap<String, Word>,
    entries: Vec<Entry>,
}

impl Lexicon {
    pub fn text(&self, word: Word) -> &str {
        &self.entries[word].text
    }

    /// Whether the token's capital is a name's. At a sentence's start, the rest of the book decides.
    pub fn is_proper(&self, token: &Token) -> bool {
        let is_mostly_capital = |word: Word| self.entries[word].capitals >= 0;
        token.is_capital
            && !token.is(Class::Function)
            && (!token.opens_sentence || token.word().is_some_and(is_mostly_capital))
    }

    /// The tokens of a chapter, whose use of capitals is noted.
    pub fn read(&mut self, text: &str) -> Vec<Token> {
        let tokens = self.tokens(text);
        for token in tokens.iter().filter(|token| !(token.is_capital && token.opens_sentence)) {
            if let Some(word) = token.word() {
                self.entries[word].capitals += if token.is_capital { 1 } else { -1 };
            }
        }
        tokens
    }

    pub fn tokens(&mut self, text: &str) -> Vec<Token> {
        let breaks_in_paragraph = usize::from(is_wrapped(text));
        let mut tokens = Vec::<Token>::new();
        let mut line_breaks = 0;
        let mut at = 0;
        while let Some(first) = text[at..].chars().next() {
            let mut length = first.len_utf8();
            let mut token = Token {
                at,
                kind: Kind::Pause(first),
                classes: Classes::default(),
                is_capital: first.is_alphabetic() && !first.is_lowercase(),
                is_possessive: false,
                opens_sentence: tokens
                    .last()
                    .is_none_or(|last| last.ends_sentence() || last.kind == Kind::QuotationMark),
            };
            line_breaks = match first {
                '\n' => line_breaks + 1,
                _ if first.is_whitespace() => line_breaks,
                _ => 0,
            };
            let kind = match first {
                '\n' if line_breaks == breaks_in_paragraph + 1 => Some(Kind::Paragraph),
                // Underscores and stars mark italics.
                _ if first.is_whitespace() || matches!(first, '_' | '*') => None,
                '.' if tokens.last().is_some_and(|last| self.is_abbreviation(last)) => None,
                '.' | '!' | '?' => Some(Kind::Stop(first)),
                '"' | '\'' | '“' | '”' | '‘' | '’' | '«' | '»' => {
                    Some(Kind::QuotationMark)
                }
                _ if first.is_alphanumeric() => {
                    length = word_length(&text[at..]);
                    let (word, is_possessive) = self.add(&text[at..at + length]);
                    token.classes = self.entries[word].classes;
                    token.is_possessive = is_possessive;
                    Some(Kind::Word(word))
                }
                _ => Some(token.kind),
            };
            tokens.extend(kind.map(|kind| Token { kind, ..token }));
            at += length;
        }
        tokens
    }

    /// Whether a full stop after `token` belongs to it, as to "Mr" or an initial.
    fn is_abbreviation(&self, token: &Token) -> bool {
        let Some(text) = token.word().map(|word| self.text(word)) else { return false };
        let is_short_title = token.is(Class::Title)
            && text.len() <= MAX_ABBREVIATION
            && !(token.is(Class::Address) || token.is(Class::Person));
        let is_initial = text.len() == 1 && !token.is(Class::FirstPerson);
        token.is_capital && (is_short_title || is_initial)
    }

    /// The word without its clitic, and whether that was "'s".
    fn add(&mut self, written: &str) -> (Word, bool) {
        let lower = written.to_lowercase().replace('’', "'");
        let split = lower.rsplit_once('\'').filter(|(_, clitic)| CLITICS.contains(clitic));
        let (text, clitic) = split.unwrap_or((&lower, ""));
        let word = self.words.get(text).copied().unwrap_or_else(|| {
            self.entries.push(Entry { text: text.into(), classes: Classes::of(text), capitals: 0 });
            self.words.insert(text.into(), self.entries.len() - 1);
            self.entries.len() - 1
        });
        (word, clitic == "s")
    }
}

/// The bytes of the word that starts `text`, with the hyphens and apostrophes inside it.
fn word_length(text: &str) -> usize {
    let is_inside = |at: usize, c: char| {
        let joins = || text[at + c.len_utf8()..].starts_with(char::is_alphanumeric);
        c.is_alphanumeric() || (matches!(c, '-' | '\'' | '’') && joins())
    };
    text.char_indices().find(|&(at, c)| !is_inside(at, c)).map_or(text.len(), |(at, _)| at)
}

/// Whether lines are cut to a width, so that only a blank one parts paragraphs: most then end mid-sentence.
fn is_wrapped(text: &str) -> bool {
    let lines = || text.lines().map(str::trim);
    let followed = lines().zip(lines().skip(1)).filter(|(a, b)| !a.is_empty() && !b.is_empty());
    let is_cut = |line: &str| line.ends_with(|c: char| c.is_alphanumeric() || c == ',');
    followed.map(|(line, _)| if is_cut(line) { 1 } else { -1 }).sum::<isize>() >= 0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(text: &str) -> String {
        let mut lexicon = Lexicon::default();
        let tokens = lexicon.read(text);
        let shown = tokens.iter().map(|token| match token.kind {
            Kind::Word(word) => lexicon.text(word).to_owned(),
            Kind::Stop(mark) | Kind::Pause(mark) => mark.into(),
            Kind::QuotationMark => "Q".into(),
            Kind::Paragraph => "¶".into(),
        });
        shown.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn titles_initials_and_clitics_end_no_sentence() {
        assert_eq!(
            cut("‘It’s Mrs. J. O’Dea’s _half-oar_--so am I. Yes, Sir.’"),
            "Q it mrs j o'dea half-oar - - so am i . yes , sir . Q"
        );
    }

    #[test]
    fn paragraphs_are_found_however_lines_end() {
        for text in [
            "We go\nnow.\n\nNo.\n\n\nYes.",
            "We go\r\nnow.\r\n \r\nNo.\r\n\r\nYes.",
            "We go now.\nNo.\n\nYes.",
        ] {
            assert_eq!(cut(text), "we go now . ¶ no . ¶ yes .", "{text:?}");
        }
    }
}
