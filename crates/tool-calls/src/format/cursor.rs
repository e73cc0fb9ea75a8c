//! Reading text that may not all be there yet.

use llm_core::text::{REASONING_TAGS, TURN_ENDS};

use crate::{Toolbox, prose::Prose};

/// Why a format did not match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    No,
    /// It cannot tell yet.
    More,
}

pub type Read<T> = Result<T, Miss>;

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

/// Follows brackets and strings, a byte at a time.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    pub depth: usize,
    quote: Option<u8>,
    is_escaped: bool,
    previous: u8,
}

impl Nesting {
    pub fn is_quoted(&self) -> bool {
        self.quote.is_some()
    }

    pub fn feed(&mut self, byte: u8) {
        match (self.quote, byte) {
            (Some(_), _) if self.is_escaped => self.is_escaped = false,
            (Some(_), b'\\') => self.is_escaped = true,
            (Some(quote), _) if quote == byte => self.quote = None,
            (Some(_), _) => {}
            (None, b'"') => self.quote = Some(byte),
            (None, b'\'') if b"{[,:=(".contains(&self.previous) => self.quote = Some(byte),
            (None, b'{' | b'[') => self.depth += 1,
            (None, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if !byte.is_ascii_whitespace() {
            self.previous = byte;
        }
    }
}

/// JSON, broken or not.
pub struct Body<'a> {
    pub text: &'a str,
    /// Whether a marker follows it, so that nothing more of it was coming.
    pub is_closed: bool,
}

impl<'a> Cursor<'a> {
    /// Waits if the text may go on.
    pub fn starve(&self) -> Read<()> {
        if self.is_final { Ok(()) } else { Err(Miss::More) }
    }

    pub fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Whether `marker` comes next.
    pub fn sees(&self, marker: &str) -> Read<bool> {
        if self.rest.len() < marker.len() && marker.starts_with(self.rest) {
            self.starve()?;
        }
        Ok(self.rest.starts_with(marker))
    }

    pub fn sees_any<'m>(&self, markers: &[&'m str]) -> Read<Option<&'m str>> {
        for marker in markers {
            if self.sees(marker)? {
                return Ok(Some(marker));
            }
        }
        Ok(None)
    }

    pub fn eat(&mut self, marker: &str) -> Read<bool> {
        let is_there = self.sees(marker)?;
        self.take(if is_there { marker.len() } else { 0 });
        Ok(is_there)
    }

    pub fn expect(&mut self, marker: &str) -> Read<()> {
        if self.eat(marker)? { Ok(()) } else { Err(Miss::No) }
    }

    pub fn take_while(&mut self, test: impl Fn(char) -> bool) -> Read<&'a str> {
        let length = self.rest.find(|c| !test(c));
        length.map_or_else(|| self.starve(), |_| Ok(()))?;
        Ok(self.take(length.unwrap_or(self.rest.len())))
    }

    /// The cursor after any white space.
    pub fn trimmed(mut self) -> Read<Self> {
        self.take_while(char::is_whitespace)?;
        Ok(self)
    }

    /// Takes `marker`, with the white space before it, if it comes next.
    pub fn eat_spaced(&mut self, marker: &str) -> Read<bool> {
        let mut ahead = self.trimmed()?;
        let is_there = ahead.eat(marker)?;
        if is_there {
            *self = ahead;
        }
        Ok(is_there)
    }

    pub fn name(&mut self) -> Read<&'a str> {
        self.take_while(|c| c.is_alphanumeric() || "_-.:/".contains(c))
    }

    /// The text up to the first place that starts with `<` and passes `ends`; says if there is one.
    pub fn until(&mut self, ends: impl Fn(Self) -> Read<bool>) -> Read<(&'a str, bool)> {
        for at in memchr::memchr_iter(b'<', self.rest.as_bytes()) {
            if ends(Self { rest: &self.rest[at..], ..*self })? {
                return Ok((self.take(at), true));
            }
        }
        self.starve()?;
        Ok((self.take(self.rest.len()), false))
    }

    /// Whether one of `markers` comes next, or the end of the turn or of reasoning.
    fn sees_end(&self, markers: &[&str]) -> Read<bool> {
        let mut all =
            markers.iter().chain(TURN_ENDS).chain(REASONING_TAGS.iter().map(|(_, close)| close));
        all.try_fold(false, |seen, marker| Ok(seen || self.sees(marker)?))
    }

    /// The JSON that starts here. It runs to its last bracket, or to one of `markers` outside its strings.
    pub fn json(&mut self, markers: &[&str]) -> Read<Body<'a>> {
        let (mut nesting, mut first_marker) = (Nesting::default(), None);
        for (at, byte) in self.rest.bytes().enumerate() {
            let here = |at| Self { rest: &self.rest[at..], ..*self };
            if matches!(byte, b'<' | b'[' | b'`')
                && (first_marker.is_none() || !nesting.is_quoted())
                && here(at).sees_end(markers)?
            {
                if !nesting.is_quoted() {
                    return Ok(Body { text: self.take(at), is_closed: true });
                }
                first_marker = Some(at);
            }
            let was_open = nesting.depth > 0;
            nesting.feed(byte);
            if was_open && nesting.depth == 0 {
                let mut after = here(at + 1);
                after.take_while(|c| matches!(c, '}' | ']'))?;
                // An unescaped quote can make a bracket in a string seem to be the last.
                if !after.rest.starts_with(['"', '\'', ')', '\\'])
                    && !after.sees(",\"")?
                    && !after.sees(", \"")?
                {
                    return Ok(Body {
                        text: self.take(self.rest.len() - after.rest.len()),
                        is_closed: false,
                    });
                }
            }
        }
        self.starve()?;
        // A lone quote hides the marker. But if the text is cut off in a string, the marker is part of it.
        let is_whole = |at: &usize| self.tools.read(&self.rest[..*at], true, None).is_ok();
        let end = first_marker.filter(is_whole);
        Ok(Body { text: self.take(end.unwrap_or(self.rest.len())), is_closed: end.is_some() })
    }
}
