//! Cutting lower-case text into words.

use super::{
    indicators::Vocabulary,
    lexicon::{Class, NUMBER, PART, PARTLY},
};

/// What stands for words in quotes, which are mentioned and not said.
pub const QUOTED: &str = "\"";
/// The most bytes in which a closing quote is looked for.
const MAX_QUOTE: usize = 400;

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    /// Its place in the text that was cut.
    pub at: usize,
    class: Class,
}

impl Word<'_> {
    /// Whether it is in any of these classes.
    pub fn is(&self, classes: Class) -> bool {
        self.class & classes != 0
    }

    pub fn among(&self, words: &[&str]) -> bool {
        words.contains(&self.text)
    }
}

pub fn any(words: &[Word], classes: Class) -> bool {
    words.iter().any(|word| word.is(classes))
}

pub fn has(words: &[Word], wanted: &[&str]) -> bool {
    words.iter().any(|word| word.among(wanted))
}

/// The last `count` words, or all.
pub fn last<'w, 'a>(words: &'w [Word<'a>], count: usize) -> &'w [Word<'a>] {
    &words[words.len().saturating_sub(count)..]
}

/// The length of the quotation that `text` starts with.
pub fn quotation(text: &str) -> Option<usize> {
    let mut chars = text.char_indices();
    let close = match chars.next()?.1 {
        '“' => '”',
        '‘' => '’',
        '«' => '»',
        quote @ ('"' | '\'' | '`') => quote,
        _ => return None,
    };
    let ends =
        chars.take_while(|&(at, c)| at < MAX_QUOTE && c != '\n').filter(|&(_, c)| c == close);
    ends.map(|(at, c)| at + c.len_utf8())
        .find(|&end| !text[end..].starts_with(char::is_alphanumeric))
}

/// The length of the word that `text` starts with. `is_done()` and `done.txt` are one word each.
fn word_length(text: &str) -> usize {
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map(|(_, next)| *next);
        let joins = "_-./\\'’,".contains(c)
            && next.is_some_and(|next| {
                next.is_alphanumeric() || next == '_' || c == '-' && next == '-'
            });
        if c == '(' && next != Some(' ') {
            return at + 1;
        } else if !(c.is_alphanumeric() || c == '%' || joins) {
            return at;
        }
    }
    text.len()
}

/// A contraction's two words.
fn expand(word: &str) -> (&str, Option<&'static str>) {
    match word.split_once(['\'', '’']) {
        Some(("can", "t")) => ("can", Some("not")),
        Some(("won", "t")) => ("will", Some("not")),
        Some(("ain", "t")) => ("is", Some("not")),
        Some(("let", "s")) => ("let", Some("us")),
        Some((verb, "t")) => (verb.strip_suffix('n').unwrap_or(verb), Some("not")),
        Some((subject, "ll")) => (subject, Some("will")),
        Some((subject, "d")) => (subject, Some("would")),
        Some((subject, "ve")) => (subject, Some("have")),
        Some((subject, "m" | "re" | "s")) => (subject, Some("is")),
        _ => match word {
            "cannot" | "cant" => ("can", Some("not")),
            "isnt" | "arent" | "wasnt" | "hasnt" | "havent" | "didnt" | "doesnt" | "dont"
            | "couldnt" => (&word[..word.len() - 2], Some("not")),
            _ => (word, None),
        },
    }
}

/// Whether `part` and `whole` are numbers, and the first is the smaller.
pub fn falls_short(part: &str, whole: &str) -> bool {
    let number = |text: &str| {
        let spelled = "zero one two three four five six seven eight nine ten"
            .split(' ')
            .position(|word| word == text);
        text.parse().ok().or(spelled.map(|number| number as f64))
    };
    number(part).zip(number(whole)).is_some_and(|(part, whole): (f64, f64)| part < whole)
}

fn number_class(word: &str) -> Class {
    match word.split_once('/').or(word.strip_suffix('%').map(|share| (share, "100"))) {
        Some((part, whole)) if falls_short(part, whole) => NUMBER | PARTLY | PART,
        _ => NUMBER,
    }
}

pub fn of<'a>(text: &'a str, vocabulary: &Vocabulary) -> Vec<Word<'a>> {
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let (length, first, second) = match (c, quotation(rest)) {
            (_, Some(length)) => (length, Some(QUOTED), None),
            _ if c.is_alphanumeric()
                || (".$/_\\#@".contains(c) && rest[1..].starts_with(char::is_alphabetic)) =>
            {
                let length = c.len_utf8() + word_length(&rest[c.len_utf8()..]);
                let (first, second) = expand(&rest[..length]);
                (length, Some(first), second)
            }
            (',' | ';' | ':' | '(' | ')', _) => (1, Some(&rest[..1]), None),
            ('=', _) => (1, Some(":"), None),
            ('—' | '–', _) => (c.len_utf8(), Some("—"), None),
            ('-', _) if rest.starts_with("- ") && !words.is_empty() => (1, Some("—"), None),
            _ => (c.len_utf8(), None, None),
        };
        let class =
            |text| vocabulary.class(text) | if c.is_ascii_digit() { number_class(text) } else { 0 };
        words.extend(first.into_iter().chain(second).map(|text| Word {
            text,
            at,
            class: class(text),
        }));
        at += length;
    }
    words
}
