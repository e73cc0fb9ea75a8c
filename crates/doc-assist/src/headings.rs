//! Finding a document's headings: Markdown's, and paragraphs such as "CHAPTER IV."

use std::{collections::HashSet, ops::Range};

use pulldown_cmark::{Event, Tag};

use crate::markdown;

/// The words with which plain text names its divisions.
const DIVISIONS: [&str; 7] = ["chapter", "part", "book", "volume", "section", "act", "scene"];
/// The words with which a number starts, each as a cardinal and as an ordinal.
const NUMBER_WORDS: &str = "one first two second three third four fourth five fifth six sixth \
    seven seventh eight eighth nine ninth ten tenth eleven eleventh twelve twelfth \
    thirteen thirteenth fourteen fourteenth fifteen fifteenth sixteen sixteenth \
    seventeen seventeenth eighteen eighteenth nineteen nineteenth twenty twentieth \
    thirty thirtieth forty fortieth fifty fiftieth sixty seventy eighty ninety last";
const NUMERALS: [(&str, u32); 9] = [
    ("C", 100),
    ("XC", 90),
    ("L", 50),
    ("XL", 40),
    ("X", 10),
    ("IX", 9),
    ("V", 5),
    ("IV", 4),
    ("I", 1),
];
/// The most bytes in a heading that has no `#`. A longer paragraph is prose.
const LONGEST_HEADING: usize = 160;

pub struct Heading {
    pub text: String,
    pub range: Range<usize>,
}

/// The headings of `document`. Those in a list or a quotation do not count.
pub fn find(document: &str) -> Vec<Heading> {
    let mut headings = Vec::<Heading>::new();
    let mut depth = 0;
    let mut is_in_heading = false;
    for (event, range) in markdown::parse(document) {
        let open = if is_in_heading { headings.last_mut() } else { None };
        match (event, open) {
            (Event::Start(tag), _) => {
                if depth == 0 {
                    is_in_heading = may_be_heading(&tag, document[range.clone()].trim());
                    if is_in_heading {
                        headings.push(Heading { text: String::new(), range });
                    }
                }
                depth += 1;
            }
            (Event::End(_), _) => depth -= 1,
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.text += &text,
            (Event::SoftBreak | Event::HardBreak, Some(heading)) => heading.text.push(' '),
            _ => {}
        }
    }
    without_stray_numerals(document, headings)
}

fn may_be_heading(tag: &Tag, block: &str) -> bool {
    match tag {
        Tag::Heading { .. } if block.starts_with('#') => true,
        // A rule below a paragraph makes it a heading in Markdown, though its writer meant none.
        Tag::Heading { .. } => {
            let words = block.trim_end_matches(['-', '=']).trim_end();
            let is_title = words.lines().count() == 1 && !is_sentence(words);
            words.len() <= LONGEST_HEADING && (is_title || names_a_division(words))
        }
        Tag::Paragraph => {
            block.len() <= LONGEST_HEADING && (roman(block).is_some() || names_a_division(block))
        }
        _ => false,
    }
}

/// Whether `text` ends as a sentence or a clause does, and is not in the capitals of a title.
fn is_sentence(text: &str) -> bool {
    let has_lower = text.split_whitespace().any(|word| word.starts_with(char::is_lowercase));
    has_lower && text.ends_with(['.', '!', ',', ';', ':'])
}

/// Whether `block` is like "Chapter 4" or "BOOK THE FIRST: SOWING".
fn names_a_division(block: &str) -> bool {
    let Some((division, number, title)) = split_division(block) else { return false };
    // Several in a row are a table of contents.
    if block.lines().skip(1).any(|line| split_division(line).is_some_and(|next| next.0 == division))
    {
        return false;
    }
    if !division.contains(char::is_lowercase) {
        return true;
    }
    // "Part 2 was worse" runs on, and "Section 5: rent is due monthly." is a whole sentence.
    let runs_on = number.ends_with(|c: char| c.is_alphanumeric() || c == ',')
        && title.starts_with(char::is_lowercase);
    let is_reply =
        title.is_empty() && number.starts_with(char::is_lowercase) && number.ends_with('.');
    !runs_on && !is_reply && !is_sentence(title)
}

/// The name of a division, its number and what follows, if `text` starts with those.
fn split_division(text: &str) -> Option<(&str, &str, &str)> {
    let (division, rest) = first_word(text);
    let (mut number, mut title) = first_word(rest);
    if number.eq_ignore_ascii_case("the") {
        (number, title) = first_word(title);
    }
    let is_division = division.starts_with(char::is_uppercase)
        && DIVISIONS.contains(&division.to_lowercase().as_str());
    (is_division && is_number(number)).then_some((division, number, title))
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

/// Whether `word` starts with a number: in digits, in Roman numerals, in words, or as one capital.
fn is_number(word: &str) -> bool {
    let start = word.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    start.starts_with(char::is_numeric)
        || roman(&start.to_uppercase()).is_some()
        || (start.len() == 1 && start.starts_with(char::is_uppercase))
        || NUMBER_WORDS.split(' ').any(|number| number.eq_ignore_ascii_case(start))
}

/// The value of a well-formed Roman numeral, which may end in a full stop.
fn roman(text: &str) -> Option<u32> {
    let mut rest = text.strip_suffix('.').unwrap_or(text);
    let mut value = 0;
    for (numeral, worth) in NUMERALS {
        let most = if ["C", "X", "I"].contains(&numeral) { 3 } else { 1 };
        for _ in 0..most {
            let Some(after) = rest.strip_prefix(numeral) else { break };
            rest = after;
            value += worth;
        }
    }
    (rest.is_empty() && value > 0).then_some(value)
}

/// A numeral alone may be a word or a size, as "I" and "XL" are. It is a heading if it opens the
/// document, or if another heading has the number before or after its own.
fn without_stray_numerals(document: &str, mut headings: Vec<Heading>) -> Vec<Heading> {
    let number = |heading: &Heading| heading.text.split_whitespace().take(2).find_map(roman);
    let numbers: HashSet<_> = headings.iter().filter_map(number).collect();
    headings.retain(|Heading { range, .. }| {
        let Some(value) = roman(document[range.clone()].trim()) else { return true };
        document[..range.start].trim_start().is_empty()
            || numbers.contains(&(value - 1))
            || numbers.contains(&(value + 1))
    });
    headings
}
