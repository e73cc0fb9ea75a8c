//! The tokens that can stand between strings.

use memchr::memchr_iter;
use nom::{
    Parser,
    branch::alt,
    bytes::complete::{tag, take_till, take_until, take_while_m_n},
    character::complete::{anychar, char, satisfy},
    combinator::{peek, recognize, rest, value, verify},
    sequence::preceded,
};

use crate::{
    marks,
    scan::{Parsed, in_margin, prefix},
};

/// How far a triple quote's partner may be.
const TRIPLE_QUOTE_REACH: usize = 1 << 16;
/// The widest margin of indentation and marks that a block quote may have.
const BLOCK_QUOTE_REACH: usize = 16;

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
    /// White space that JSON does not allow, or the `>` of a block quote.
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
        Some(b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z') => Token::Word,
        Some(b'-' | b'+' | b'*' | b'_' | b'$' | b'%' | b'^' | b'&' | b'@' | b'!' | b'?' | b'|') => {
            Token::Word
        }
        Some(b'.') if bytes.get(at + 1) != Some(&b'.') => Token::Word,
        Some(b'\n' | b'\r' | b'\t' | b' ') => Token::Blank,
        Some(b'>') if is_block_quote(bytes, at) => Token::Blank,
        Some(_) => return uncommon(text.get(at..).unwrap_or_default()),
        None => return (Token::End, 0),
    };
    (token, 1)
}

fn is_block_quote(bytes: &[u8], at: usize) -> bool {
    let floor = at.saturating_sub(BLOCK_QUOTE_REACH);
    in_margin(bytes, floor, at) && (floor == 0 || bytes[floor..at].contains(&b'\n'))
}

fn uncommon(rest: &str) -> (Token, usize) {
    let bytes = rest.as_bytes();
    if marks::is_fence(bytes) || rest.starts_with("</") || marks::mark(bytes).is_some() {
        return (Token::Boundary, 0);
    }
    prefix(rest, alt((escaped, quote.map(Token::Quote), punctuation, filler)))
        .unwrap_or_else(|| (Token::Word, rest.chars().next().map_or(1, char::len_utf8)))
}

fn quote(input: &str) -> Parsed<&str, Quote> {
    // `"""` also starts a string whose text starts with an empty pair; a triple has its partner.
    let triple = |mark: &'static str| {
        let partner = move |rest: &str| {
            let near = &rest.as_bytes()[..rest.len().min(TRIPLE_QUOTE_REACH)];
            let mut quotes = memchr_iter(mark.as_bytes()[0], near);
            !rest.starts_with(&mark[..1])
                && quotes.any(|at| near[at..].starts_with(mark.as_bytes()))
        };
        value(Quote::Triple(mark.as_bytes()[0]), (tag(mark), peek(verify(rest, partner))))
    };
    alt((
        triple("\"\"\""),
        triple("'''"),
        value(Quote::Double, char('"')),
        value(Quote::Single, char('\'')),
        value(Quote::Backtick, char('`')),
        value(Quote::Curly, satisfy(|c| matches!(c, '“' | '”' | '„'))),
        value(Quote::Corner, char('「')),
        value(Quote::CurlySingle, satisfy(|c| matches!(c, '‘' | '’'))),
    ))
    .parse(input)
}

/// What JSON that was escaped once too often, or for Markdown, has between its strings.
fn escaped(input: &str) -> Parsed<&str, Token> {
    let meaning = |c| match c {
        '"' => Some(Token::Quote(Quote::Escaped)),
        '[' | '{' => Some(Token::Open(c as u8)),
        ']' | '}' => Some(Token::Close(c as u8)),
        'n' | 'r' | 't' => Some(Token::Blank),
        _ => None,
    };
    preceded(char('\\'), anychar.map_opt(meaning)).parse(input)
}

fn punctuation(input: &str) -> Parsed<&str, Token> {
    alt((
        value(Token::Comma, satisfy(|c| matches!(c, '，' | '、' | ';' | '；'))),
        value(Token::Colon, alt((tag("："), tag("=>"), tag("=")))),
        value(Token::Open(b'{'), char('｛')),
        value(Token::Open(b'['), char('［')),
        value(Token::Close(b'}'), char('｝')),
        value(Token::Close(b']'), char('］')),
    ))
    .parse(input)
}

fn filler(input: &str) -> Parsed<&str, Token> {
    let invisible = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}')
    };
    alt((
        value(Token::Comment, alt((tag("//"), tag("/*"), tag("#"), tag("<!--")))),
        value(Token::Ellipsis, alt((take_while_m_n(3, 6, |c| c == '.'), tag("…")))),
        value(Token::Blank, satisfy(invisible)),
    ))
    .parse(input)
}

/// Where the comment at `at` ends; the end of `bytes` if it is still open there.
pub fn comment_end(bytes: &[u8], at: usize) -> usize {
    let block = |opener, closer| {
        recognize((tag(opener), alt((preceded(take_until(closer), tag(closer)), rest))))
    };
    let line = take_till(|byte| byte == b'\n' || byte == b'\r');
    let comment = prefix(&bytes[at..], alt((block("/*", "*/"), block("<!", "-->"), line)));
    comment.map_or(bytes.len(), |(_, length)| at + length)
}
