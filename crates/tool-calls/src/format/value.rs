//! Where a tagged value ends. It is raw text, so it may hold tags of any kind, and models garble its closer.

use std::collections::HashSet;

use nom::{
    Err, Input, Parser,
    branch::alt,
    combinator::opt,
    multi::many0_count,
    sequence::{delimited, preceded},
};

use super::{
    cursor::{Cursor, Markers, NO, Read, end, marker, name, sees, space, spaced, tag, take_while},
    tagged::Tags,
};

/// The stems of the names that the families give to a value's tags.
const MARKUP_STEMS: [&str; 2] = ["param", "arg"];

pub struct Value<'a> {
    pub text: &'a str,
    /// Whether it might as well have ended elsewhere.
    pub is_unclear: bool,
}

/// What has been passed on the way through a value.
struct Search<'a, 't> {
    tags: &'t Tags,
    around: Markers,
    key: &'t str,
    /// The elements that the value has opened, and so may close.
    opened: HashSet<&'a str>,
    quotes_call: bool,
    quoted_values: usize,
    has_stray_key: bool,
    has_stray_closer: bool,
}

/// The value of `key`, and its closer. A closer ends it only before what can follow a value, and not
/// in a call that the value quotes.
pub fn value<'a>(
    tags: &Tags,
    around: Markers,
    key: &str,
    input: Cursor<'a>,
) -> Read<'a, Value<'a>> {
    let mut search = Search {
        tags,
        around,
        key,
        opened: HashSet::new(),
        quotes_call: false,
        quoted_values: 0,
        has_stray_key: false,
        has_stray_closer: false,
    };
    for at in memchr::memchr_iter(b'<', input.rest.as_bytes()) {
        let (here, text) = input.split(at);
        if let Some(found) = search.step(text, here)? {
            return Ok(found);
        }
    }
    input.wait().and(Err(NO))
}

type Step<'a> = Result<Option<(Cursor<'a>, Value<'a>)>, Err<()>>;

impl<'a> Search<'a, '_> {
    /// Looks at the tag that is `here`, after `text`.
    fn step(&mut self, text: &'a str, here: Cursor<'a>) -> Step<'a> {
        let Self { tags, around, .. } = *self;
        if sees(tag(tags.value_close), here)? {
            return self.at_closer(text, here.take_from(tags.value_close.len()));
        }
        self.opened.insert(element_name(&here.rest[1..]));
        if sees(alt((marker(tags.call.open), marker(around.open))), here)? {
            self.quotes_call = true;
        } else if self.quotes_call {
            self.quoted_values += usize::from(sees(marker(tags.key.open), here)?);
        } else if let (rest, Some(element)) = opt(closing_tag).parse(here)?
            && self.is_wrong_closer(element)
            && sees(self.next_part(), rest)?
        {
            return Ok(Some((
                rest,
                Value { text, is_unclear: self.has_stray_key || self.has_stray_closer },
            )));
        } else if self.starts_next_part(here)? {
            // Without its closer, only a line of its own, or a tag of GLM's three, shows the end.
            let is_set_off = text.ends_with('\n') || !tags.value_open.is_empty();
            let ends_in_doubt = last_closed(text)
                .is_some_and(|element| element == self.key || !self.opened.contains(element));
            let is_unclear =
                self.has_stray_key || self.has_stray_closer || !is_set_off || ends_in_doubt;
            return Ok(Some((here, Value { text, is_unclear })));
        } else {
            self.has_stray_key |= sees(marker(tags.key.open), here)?;
        }
        Ok(None)
    }

    fn at_closer(&mut self, text: &'a str, after: Cursor<'a>) -> Step<'a> {
        if self.quoted_values > 0 {
            self.quoted_values -= 1;
            return Ok(None);
        }
        let mut rest = after;
        // Models repeat the closer. But the first of two may close an element of the value's own.
        if !self.opened.contains(element_name(&self.tags.value_close[2..])) {
            (rest, _) = many0_count(spaced(self.tags.value_close)).parse(after)?;
        }
        if !sees(alt((self.next_part(), preceded(space, end))), rest)? {
            self.has_stray_closer = true;
            return Ok(None);
        }
        let has_markup = last_closed(text).is_some_and(|element| self.is_wrong_closer(element));
        Ok(Some((rest, Value { text, is_unclear: self.has_stray_key || has_markup })))
    }

    /// Whether closing `element` can only be meant to close the value.
    fn is_wrong_closer(&self, element: &str) -> bool {
        let mut words = element.split(|c: char| !c.is_alphabetic());
        let is_markup = words.any(|word| {
            MARKUP_STEMS.iter().any(|stem| word.starts_with(stem))
                && word.len() <= "parameters".len()
        });
        (element == self.key || is_markup) && !self.opened.contains(element)
    }

    /// What can follow a value.
    fn next_part(&self) -> impl Parser<Cursor<'a>, Output = (), Error = ()> + use<'a> {
        alt((spaced(self.tags.key.open), spaced(self.tags.call.close), spaced(self.around.close)))
    }

    /// Whether the next key, or the end of the call, plainly stands here.
    fn starts_next_part(&self, here: Cursor<'a>) -> Result<bool, Err<()>> {
        let Self { tags, around, .. } = *self;
        let key_end = if tags.value_open.is_empty() { ">\n" } else { tags.key.close };
        let after_call =
            alt((marker(around.close), marker(around.open), marker(tags.call.open), end));
        Ok(sees((marker(tags.key.open), name, tag(key_end)), here)?
            || sees((tag(tags.call.close), space, after_call), here)?)
    }
}

fn is_in_name(c: char) -> bool {
    !c.is_whitespace() && !"<>=".contains(c)
}

/// The name that `text` starts with, after a tag's bracket.
fn element_name(text: &str) -> &str {
    &text[..text.find(|c| !is_in_name(c)).unwrap_or(text.len())]
}

fn closing_tag(input: Cursor<'_>) -> Read<'_, &str> {
    let attributes = take_while(|c| !"<>\n".contains(c));
    delimited(tag("</"), take_while(is_in_name), (attributes, tag(">"))).parse(input)
}

/// The element whose closing tag `text` ends in.
fn last_closed(text: &str) -> Option<&str> {
    let (_, tag) =
        text.trim_end_matches(['\n', '\r', ',', ' ']).strip_suffix('>')?.rsplit_once('<')?;
    Some(element_name(tag.strip_prefix('/')?))
}
