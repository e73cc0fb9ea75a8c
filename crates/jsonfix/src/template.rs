//! Recognises the form of an answer, said back with its blanks not filled in.

use nom::{
    Parser,
    branch::alt,
    bytes::complete::{is_not, take_till, take_till1, take_while_m_n},
    character::complete::{char, multispace0},
    combinator::{all_consuming, recognize},
    multi::{many0_count, many1_count},
    sequence::delimited,
};

use crate::lex::Parsed;

/// `___` or `...`.
fn blank(input: &str) -> Parsed<&str, &str> {
    let run = |mark| take_while_m_n(3, usize::MAX, move |c| c == mark);
    alt((run('_'), run('.'), recognize(char('…')))).parse(input)
}

/// Whether `json` has values, and each of them is a blank or a `<description>`.
pub fn is_blank(json: &str) -> bool {
    let slot = recognize(delimited(char('<'), is_not("<>\""), char('>')));
    is_all(json, alt((blank, slot)))
}

/// Whether `json` has values, and each of them is a blank, which could not be a tag.
#[cfg(feature = "schema")]
pub fn has_only_blanks(json: &str) -> bool {
    is_all(json, blank)
}

fn is_all<'a>(json: &'a str, text: impl Parser<&'a str, Output = &'a str, Error = ()>) -> bool {
    // The last string rules out most values, sooner than reading the first would.
    let last = json.rsplit_once('"').map_or("", |(before, _)| before);
    if !(last.ends_with(['_', '>', '…']) || last.ends_with("...")) {
        return false;
    }
    let punctuation = || take_till(|c: char| c == '"' || c.is_ascii_alphanumeric());
    let key =
        (punctuation(), char('"'), take_till1(|c| c == '"'), char('"'), multispace0, char(':'));
    let value = (many0_count(key), punctuation(), delimited(char('"'), text, char('"')));
    all_consuming((many1_count(value), punctuation())).parse(json).is_ok()
}
