//! Tells escapes from the backslashes of paths, regular expressions and LaTeX.
//!
//! `\n` is a newline in `one\ntwo`, and a backslash and an `n` in `C:\Users\new`. An escape is
//! taken as text only where the model has shown that it does not double its backslashes.

use memchr::memchr;

use crate::scan::{escape_length, is_wordy, skip, skip_back};

/// LaTeX commands that start as a JSON escape does.
const LATEX: &str = "backslash bar because begin beta bf big bigcap bigcup bigl bigr binom bmod \
    boldsymbol bot boxed bullet flat footnote forall frac nabla ne neg neq newcommand newline \
    ngeq ni nleq noindent nolimits nonumber not notin nu rangle rbrace rceil ref rfloor rho right \
    rightarrow rm tag tan tanh tau text textbf textit textrm texttt tfrac therefore theta tilde \
    times to top triangle tt";

/// What a backslash in a string means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A JSON escape of this length.
    Escape(usize),
    /// Itself.
    Text,
    /// Nothing: the next character needs no escape.
    Needless,
    /// `\xHH`, as in Python and JavaScript.
    Byte,
    /// `\UHHHHHHHH`, as in Python.
    Wide(char),
}

/// One string, and what is known of its writer.
pub struct Backslashes<'a> {
    text: &'a [u8],
    /// Whether this string has a backslash that cannot be an escape.
    pub lone_here: bool,
    /// Whether this string or another one has.
    lone: bool,
    /// Whether line breaks are written raw in it, so that `\n` is not needed for them.
    raw_lines: bool,
}

impl<'a> Backslashes<'a> {
    pub fn new(text: &'a [u8], lone_elsewhere: bool) -> Self {
        let mut this = Self { text, lone_here: false, lone: false, raw_lines: false };
        let mut from = 0;
        while let Some(at) =
            text.get(from..).and_then(|rest| memchr(b'\\', rest)).map(|at| from + at)
        {
            if this.foreign(at) == Some(Meaning::Text)
                || this.is_command(at)
                || this.follows_drive(at)
            {
                this.lone_here = true;
                break;
            }
            from = at + 2;
        }
        this.lone = this.lone_here || lone_elsewhere;
        this.raw_lines = this.lone && text.contains(&b'\n');
        this
    }

    /// The meaning of the backslash at `at`, and whether that is a close call.
    pub fn meaning(&self, at: usize) -> (Meaning, bool) {
        let text = self.text;
        if let Some(meaning) = self.foreign(at) {
            let as_text = (self.lone_here || (self.lone && meaning == Meaning::Byte))
                && (text.get(at + 1) != Some(&b'\'') || self.in_path(at));
            return (
                if as_text { Meaning::Text } else { meaning },
                self.lone && !as_text && !matches!(text[at + 1], b'\'' | b'U'),
            );
        }
        let escape = Meaning::Escape(escape_length(text, at).unwrap_or(2));
        if !self.lone {
            return (escape, false);
        }
        let (is_text, unsure) = match text[at + 1] {
            b'\\' => return self.doubled(at),
            b'b' | b'f' => (true, false),
            b'/' => (self.lone_here, !self.lone_here),
            b'n' | b'r' | b't'
                if self.is_command(at) || self.in_path(at) || self.in_pattern(at) =>
            {
                (true, false)
            }
            b'n' | b'r' | b't' if self.raw_lines || self.ends_literal(at) => (true, true),
            b'u' => (self.in_path(at), true),
            _ => (false, false),
        };
        (if is_text { Meaning::Text } else { escape }, unsure)
    }

    /// `\\` beside lone backslashes is one backslash, or two as in `\\host\share` and LaTeX's rows.
    fn doubled(&self, at: usize) -> (Meaning, bool) {
        let starts_word = at == 0 || self.text[at - 1] == b' ';
        let name_end = skip(self.text, at + 2, |byte| is_wordy(byte) || b".-".contains(&byte));
        let is_host = starts_word && name_end > at + 2 && self.text.get(name_end) == Some(&b'\\');
        let is_row = starts_word && matches!(self.text.get(at + 2), None | Some(b' ' | b'\n'));
        if self.lone_here && (is_host || is_row) {
            (Meaning::Text, is_row)
        } else {
            (Meaning::Escape(2), true)
        }
    }

    /// The meaning of a backslash that starts no JSON escape.
    fn foreign(&self, at: usize) -> Option<Meaning> {
        if escape_length(self.text, at).is_some() {
            return None;
        }
        Some(match self.text[at + 1..] {
            [b'\'' | b'`', ..] => Meaning::Needless,
            // Markdown escapes the underscores in names.
            [b'_', next, ..] if next.is_ascii_alphanumeric() || matches!(next, b'\\' | b'_') => {
                Meaning::Needless
            }
            [b'U', b'0', b'0', ref digits @ ..] => {
                let code = digits
                    .get(..6)
                    .and_then(|digits| u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
                code.and_then(char::from_u32)
                    .filter(|c| !c.is_ascii())
                    .map_or(Meaning::Text, Meaning::Wide)
            }
            [b'x', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                Meaning::Byte
            }
            _ => Meaning::Text,
        })
    }

    fn is_command(&self, at: usize) -> bool {
        let word = &self.text[at + 1..skip(self.text, at + 1, |byte| byte.is_ascii_lowercase())];
        // `\nu` and `\to` need other evidence; no one means a tab and then "imes".
        (word.len() > 3 || (self.lone_here && word.len() > 1))
            && LATEX.split(' ').any(|command| command.as_bytes() == word)
    }

    fn follows_drive(&self, at: usize) -> bool {
        matches!(self.text[..at], [b'C'..=b'F', b':'] | [.., b' ' | b'"', b'C'..=b'F', b':'])
            && matches!(
                self.text[at + 1..],
                [b'b' | b'f' | b'n' | b'r' | b't', b'a'..=b'z', b'a'..=b'z', ..]
            )
    }

    /// Whether `at` divides a run of file names that starts with a drive or has a lone backslash.
    fn in_path(&self, at: usize) -> bool {
        let text = self.text;
        let part = |byte: u8| is_wordy(byte) || b"\\.-$%~".contains(&byte);
        let (floor, ceiling) = (at.saturating_sub(160), text.len().min(at + 160));
        let (mut start, end) = (skip_back(text, floor, at, part), skip(&text[..ceiling], at, part));
        // A folder's name may have a space in it, and then goes on with a capital.
        while start > floor && text[start - 1] == b' ' && text[start].is_ascii_uppercase() {
            start = skip_back(text, floor, start - 1, part);
        }
        let after_drive = matches!(text[..start], [.., b'A'..=b'Z', b':']) && text[start] == b'\\';
        let divides = |at: usize| {
            text[at] == b'\\'
                && self.foreign(at).is_some()
                && text.get(at + 1).is_some_and(|&byte| is_wordy(byte))
                && at > start
                && is_wordy(text[at - 1]) | (text[at - 1] == b'.')
        };
        // `file.txt\nNext` has left the path.
        let name = skip_back(text, start, at, |byte| byte != b'\\');
        let after_file = matches!(
            text[name..at],
            [_, .., b'.', _, _, _] | [_, .., b'.', _, _] | [.., b'a'..=b'z', b'.']
        );
        let goes_on =
            !text.get(at + 2).is_some_and(|next| next.is_ascii_uppercase() || *next == b' ');
        (after_drive || (start..end).any(divides)) && goes_on && !after_file
    }

    /// Whether `at` is in a regular expression: beside `\s` or its like, or before a quantifier.
    fn in_pattern(&self, at: usize) -> bool {
        let is_class = |at: usize| matches!(self.text.get(at..), Some([b'\\', b's' | b'S' | b'd' | b'D' | b'w' | b'W', next, ..]) if !next.is_ascii_lowercase());
        let near = at.saturating_sub(24);
        let bracket = self.text[near..at].iter().rev().find(|byte| b"[] \n".contains(byte));
        let run_end = skip(self.text, at + 2, |byte| b"\\nrtsw".contains(&byte));
        let in_class = bracket == Some(&b'[') && self.text.get(run_end) == Some(&b']');
        self.lone_here
            && (in_class || is_class(at + 2) || matches!(self.text.get(at + 2), Some(b'+' | b'?')))
    }

    /// Whether the escape at `at` ends a string literal in source code, as in `print("done\n")`.
    fn ends_literal(&self, at: usize) -> bool {
        let after = &self.text[at + 2..];
        let after = after.strip_prefix(b"\\").unwrap_or(after);
        matches!(
            after,
            [b'"' | b'\'' | b'`']
                | [b'"' | b'\'' | b'`', b')' | b',' | b';' | b'.' | b']', ..]
                | [b'"' | b'\'', b' ', b'+' | b'%', ..]
        )
    }
}
