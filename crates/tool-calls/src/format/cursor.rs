//! Text that may not all be there yet, as nom's input, and the smallest parsers of it.
//!
//! nom's own parsers are either streaming or complete. These are streaming until the turn has ended.

use std::str::{CharIndices, Chars};

use nom::{
    Err, IResult, Input, Needed, Parser,
    combinator::{opt, verify},
    sequence::preceded,
};

use crate::{Toolbox, prose::Prose};

pub const FENCE: &str = "```";
/// Longer than any service allows. Without a limit, `call:call:…` is read again from each `call:`.
const MAX_NAME: usize = 256;

/// A parser's answer. It declines with [`NO`], and waits with `Incomplete`.
pub type Read<'a, T> = IResult<Cursor<'a>, T, ()>;

pub const NO: Err<()> = Err::Error(());

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// The text from here on.
    pub rest: &'a str,
    /// Whether that is all there will be.
    pub is_final: bool,
    pub tools: &'a Toolbox,
    /// The text before the place that is being tried.
    pub prose: &'a Prose,
}

/// The markers on either side of something. An empty one is one that a format does not have.
#[derive(Clone, Copy)]
pub struct Markers {
    pub open: &'static str,
    pub close: &'static str,
}

impl<'a> Cursor<'a> {
    /// Waits if the text may go on.
    pub fn wait(&self) -> Result<(), Err<()>> {
        if self.is_final { Ok(()) } else { Err(Err::Incomplete(Needed::Unknown)) }
    }

    /// The cursor `length` bytes on, and those bytes.
    pub fn split(self, length: usize) -> (Self, &'a str) {
        (self.take_from(length), &self.rest[..length])
    }
}

/// Exactly `text`, unless that is empty.
pub fn tag<'a>(text: &str) -> impl Fn(Cursor<'a>) -> Read<'a, &'a str> + Copy {
    move |input| {
        if !text.is_empty() && input.rest.starts_with(text) {
            return Ok(input.split(text.len()));
        }
        if input.rest.len() < text.len() && text.starts_with(input.rest) {
            input.wait()?;
        }
        Err(NO)
    }
}

/// What `parser` makes of the first of `choices` that it does not decline.
pub fn first_of<'a, C, T>(
    choices: impl IntoIterator<Item = C>,
    parser: impl FnMut(C) -> Read<'a, T>,
) -> Read<'a, T> {
    choices.into_iter().map(parser).find(|read| !matches!(read, Err(NO))).unwrap_or(Err(NO))
}

/// One of `texts`.
pub fn any_tag<'a>(texts: &[&str]) -> impl Fn(Cursor<'a>) -> Read<'a, &'a str> + Copy {
    move |input| first_of(texts, |text| tag(text)(input))
}

/// `text`, in which a space stands for any white space or none.
pub fn marker<'a>(text: &str) -> impl Fn(Cursor<'a>) -> Read<'a, ()> + Copy {
    move |input| {
        let mut words = text.split(' ');
        let (input, _) = tag(words.next().unwrap_or_default())(input)?;
        let input = words.try_fold(input, |input, word| Ok(tag(word)(space(input)?.0)?.0))?;
        Ok((input, ()))
    }
}

/// A [`marker`], with any white space before it.
pub fn spaced<'a>(text: &str) -> impl Fn(Cursor<'a>) -> Read<'a, ()> + Copy {
    move |input| if text.is_empty() { Err(NO) } else { preceded(space, marker(text)).parse(input) }
}

pub fn take_while<'a>(test: impl Fn(char) -> bool) -> impl Fn(Cursor<'a>) -> Read<'a, &'a str> {
    move |input| match input.rest.find(|c| !test(c)) {
        Some(length) => Ok(input.split(length)),
        None => input.wait().map(|()| input.split(input.rest.len())),
    }
}

/// The text before `text`, which must come.
pub fn take_until<'a>(text: &str) -> impl Fn(Cursor<'a>) -> Read<'a, &'a str> {
    move |input| match input.rest.find(text) {
        Some(length) => Ok(input.split(length)),
        None => input.wait().and(Err(NO)),
    }
}

pub fn space(input: Cursor<'_>) -> Read<'_, &str> {
    take_while(char::is_whitespace)(input)
}

/// What may stand between two calls.
pub fn separator(input: Cursor<'_>) -> Read<'_, &str> {
    take_while(|c| c.is_whitespace() || c == ',' || c == ';')(input)
}

pub fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || "_-.:/".contains(c)
}

/// The name of a tool or an argument.
pub fn name(input: Cursor<'_>) -> Read<'_, &str> {
    if input.rest.chars().take_while(|&c| is_name_character(c)).nth(MAX_NAME).is_some() {
        return Err(NO);
    }
    verify(take_while(is_name_character), |name: &str| !name.is_empty()).parse(input)
}

/// The start of a code fence. It gives the language, if one is named.
pub fn fence(input: Cursor<'_>) -> Read<'_, &str> {
    preceded(tag(FENCE), take_while(is_name_character)).parse(input)
}

/// The end of the turn's text.
pub fn end(input: Cursor) -> Read<()> {
    if input.rest.is_empty() { input.wait().map(|()| (input, ())) } else { Err(NO) }
}

/// Whether `parser` accepts what comes next.
pub fn sees<'a>(
    parser: impl Parser<Cursor<'a>, Error = ()>,
    input: Cursor<'a>,
) -> Result<bool, Err<()>> {
    Ok(opt(parser).parse(input)?.1.is_some())
}

impl<'a> Input for Cursor<'a> {
    type Item = char;
    type Iter = Chars<'a>;
    type IterIndices = CharIndices<'a>;

    fn input_len(&self) -> usize {
        self.rest.len()
    }

    fn take(&self, index: usize) -> Self {
        Self { rest: &self.rest[..index], ..*self }
    }

    fn take_from(&self, index: usize) -> Self {
        Self { rest: &self.rest[index..], ..*self }
    }

    fn take_split(&self, index: usize) -> (Self, Self) {
        (self.take_from(index), self.take(index))
    }

    fn position<P: Fn(char) -> bool>(&self, predicate: P) -> Option<usize> {
        self.rest.find(predicate)
    }

    fn iter_elements(&self) -> Self::Iter {
        self.rest.chars()
    }

    fn iter_indices(&self) -> Self::IterIndices {
        self.rest.char_indices()
    }

    fn slice_index(&self, count: usize) -> Result<usize, Needed> {
        self.rest.slice_index(count)
    }
}
