//! The tokens that can stand between strings.

use memchr::memmem;
use nom::{
    IResult, Parser,
    branch::alt,
    bytes::complete::{tag, take_while_m_n},
    character::complete::{char, one_of, satisfy},
    combinator::value,
    sequence::preceded,
};

use crate::{marks, scan::line_end};

/// How a string is quoted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Quote {
    #[default]
    Double,
    Single,
    /// `“` or `”`, which models use in either order.
    Curly,
    /// `‘` or `’`.
    CurlySingle,
    /// `「` and `」`.
    Corner,
    Backtick,
    /// Three of this byte, as in Python.
    Triple(u8),
    /// `\"`, in JSON that was escaped once too often.
    Escaped,
    /// Not quoted at all.
    Bare,
}

impl Quote {
    /// Whether the closing quote is also the apostrophe.
    pub fn is_apostrophe(self) -> bool {
        matches!(self, Self::Single | Self::CurlySingle)
    }

    /// The first byte of a closing quote, other than `"` and the backslash.
    #[inline(always)]
    pub fn first_byte(self) -> u8 {
        match self {
            Self::Single => b'\'',
            Self::Curly | Self::CurlySingle => 0xE2,
            Self::Corner => 0xE3,
            Self::Backtick => b'`',
            Self::Triple(byte) => byte,
            Self::Double | Self::Escaped | Self::Bare => b'"',
        }
    }

    /// The length of the closing quote at the start of `rest`, if there is one.
    #[inline(always)]
    pub fn closer(self, rest: &[u8]) -> Option<usize> {
        match (self, rest) {
            (Self::Double | Self::Curly, [b'"', ..])
            | (Self::Single, [b'\'', ..])
            | (Self::Backtick, [b'`', ..]) => Some(1),
            (Self::Curly, [0xE2, 0x80, 0x9C | 0x9D, ..])
            | (Self::CurlySingle, [0xE2, 0x80, 0x98 | 0x99, ..]) => Some(3),
            (Self::Corner, [0xE3, 0x80, 0x8D, ..]) => Some(3),
            (Self::Escaped, [b'\\', b'"', ..]) => Some(2),
            // Of four quotes in a row, the first is text.
            (Self::Triple(byte), _) => {
                (rest.starts_with(&[byte; 3]) && rest.get(3) != Some(&byte)).then_some(3)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// `{`, `[` or `(`.
    Open(u8),
    /// `}`, `]` or `)`.
    Close(u8),
    Comma,
    Colon,
    Quote(Quote),
    /// The start of a comment; [`comment_end`] finds the rest.
    Comment,
    /// White space that JSON does not allow.
    Blank,
    Ellipsis,
    /// A fence, a closing tag or a special token: the value cannot go on.
    Boundary,
    /// A number, a literal, or text without quotes.
    Word,
    End,
}

/// The token at `at`, and its length.
#[inline(always)]
pub fn token(text: &str, at: usize) -> (Token, usize) {
    let bytes = text.as_bytes();
    let token = match bytes.get(at) {
        Some(b'"') if bytes.get(at + 1) != Some(&b'"') => Token::Quote(Quote::Double),
        Some(b'\'') if bytes.get(at + 1) != Some(&b'\'') => Token::Quote(Quote::Single),
        Some(b',') => Token::Comma,
        Some(b':') => Token::Colon,
        Some(&byte @ (b'{' | b'[' | b'(')) => Token::Open(byte),
        Some(&byte @ (b'}' | b']' | b')')) => Token::Close(byte),
        Some(b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'-') => Token::Word,
        Some(_) => return uncommon(text.get(at..).unwrap_or_default()),
        None => return (Token::End, 0),
    };
    (token, 1)
}

fn uncommon(rest: &str) -> (Token, usize) {
    let bytes = rest.as_bytes();
    if marks::fence_length(&bytes[..bytes.len().min(3)]).is_some()
        || rest.starts_with("</")
        || (rest.starts_with('<') && marks::mark(bytes).is_some())
    {
        return (Token::Boundary, 0);
    }
    match alt((quote.map(Token::Quote), punctuation, filler)).parse(rest) {
        Ok((after, token)) => (token, rest.len() - after.len()),
        Err(_) => (Token::Word, rest.chars().next().map_or(1, char::len_utf8)),
    }
}

fn quote(input: &str) -> IResult<&str, Quote, ()> {
    // `"""` also starts a string whose text starts with an empty pair; a triple has its partner.
    let triple = |mark: &'static str| {
        let closed = input.strip_prefix(mark).is_some_and(|rest| {
            let near = &rest.as_bytes()[..rest.len().min(1 << 16)];
            !rest.starts_with(&mark[..1]) && memmem::find(near, mark.as_bytes()).is_some()
        });
        value(
            Quote::Triple(mark.as_bytes()[0]),
            nom::combinator::verify(tag(mark), move |_: &str| closed),
        )
    };
    alt((
        triple("\"\"\""),
        triple("'''"),
        value(Quote::Double, char('"')),
        value(Quote::Single, char('\'')),
        value(Quote::Backtick, char('`')),
        value(Quote::Escaped, tag("\\\"")),
        value(Quote::Curly, one_of("“”„")),
        value(Quote::Corner, char('「')),
        value(Quote::CurlySingle, one_of("‘’")),
    ))
    .parse(input)
}

fn punctuation(input: &str) -> IResult<&str, Token, ()> {
    alt((
        value(Token::Comma, one_of("，、;；")),
        value(Token::Colon, alt((tag("："), tag("=>"), tag("=")))),
        // Markdown escapes brackets.
        preceded(char('\\'), one_of("[{")).map(|bracket| Token::Open(bracket as u8)),
        preceded(char('\\'), one_of("]}")).map(|bracket| Token::Close(bracket as u8)),
        value(Token::Open(b'{'), char('｛')),
        value(Token::Open(b'['), char('［')),
        value(Token::Close(b'}'), char('｝')),
        value(Token::Close(b']'), char('］')),
    ))
    .parse(input)
}

fn filler(input: &str) -> IResult<&str, Token, ()> {
    let invisible = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}')
    };
    alt((
        value(Token::Comment, alt((tag("//"), tag("/*"), tag("#"), tag("<!--")))),
        value(Token::Ellipsis, alt((take_while_m_n(3, 6, |c| c == '.'), tag("…")))),
        value(Token::Blank, alt((satisfy(invisible), preceded(char('\\'), one_of("nrt"))))),
    ))
    .parse(input)
}

/// Where the comment at `at` ends; the end of `bytes` if it is still open there.
pub fn comment_end(bytes: &[u8], at: usize) -> usize {
    let (inside, closer): (_, &[u8]) = match bytes[at..] {
        [b'/', b'*', ..] => (at + 2, b"*/"),
        [b'<', ..] => (at + 1, b"-->"),
        _ => return line_end(bytes, at),
    };
    memmem::find(&bytes[inside..], closer)
        .map_or(bytes.len(), |length| inside + length + closer.len())
}
