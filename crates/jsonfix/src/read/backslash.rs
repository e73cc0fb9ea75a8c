//! Tells escapes from the backslashes of paths, regular expressions and LaTeX.
//!
//! `\n` is a newline in `one\ntwo`, and a backslash and an `n` in `C:\Users\new`. An escape is
//! taken as text only where the model has shown that it does not double its backslashes.

use std::{cell::OnceCell, ops::Range};

use llm_core::json::string_length;
use memchr::{memchr, memchr_iter};
use nom::{
    Parser,
    branch::alt,
    bytes::complete::tag,
    character::complete::{char, satisfy},
    combinator::{peek, value},
    sequence::preceded,
};

use crate::scan::{Parsed, escape_length, hex_digits, is_wordy, skip, skip_back};

/// LaTeX commands that start as a JSON escape does, in order.
#[rustfmt::skip]
const LATEX: &[&str] = &[
    "backslash", "bar", "because", "begin", "beta", "bf", "big", "bigcap", "bigcup", "bigg",
    "biggl", "biggr", "bigl", "bigoplus", "bigotimes", "bigr", "bigvee", "bigwedge", "binom",
    "blacksquare", "bm", "bmatrix", "bmod", "bold", "boldsymbol", "bot", "bowtie", "boxed",
    "breve", "bullet", "fbox", "flat", "footnote", "forall", "frac", "frown", "nabla", "natural",
    "ne", "nearrow", "neg", "neq", "newcommand", "newline", "nexists", "ngeq", "ni", "nleq",
    "nmid", "noindent", "nolimits", "nonumber", "not", "notin", "nparallel", "nsubseteq", "nu",
    "rangle", "rbrace", "rbrack", "rceil", "ref", "rfloor", "rho", "right", "rightarrow",
    "rightharpoonup", "rightleftharpoons", "rm", "rvert", "tag", "tan", "tanh", "tau", "tbinom",
    "text", "textbf", "textcolor", "textit", "textnormal", "textrm", "textsf", "textstyle",
    "texttt", "tfrac", "therefore", "theta", "tilde", "times", "to", "top", "triangle",
    "triangleq", "tt",
];

/// How far on each side the dollar signs of a formula are looked for.
const FORMULA_REACH: usize = 40;
/// How far on each side a path is followed.
const PATH_REACH: usize = 160;
/// How far back the bracket of a regular expression's class is looked for.
const CLASS_REACH: usize = 24;

/// The LaTeX commands in valid `json` whose backslashes it takes for escapes.
pub fn misread_commands(json: &str) -> Vec<Range<usize>> {
    let bytes = json.as_bytes();
    let mut commands = Vec::new();
    let whole = Backslashes::trusting(bytes);
    if !whole.positions().any(|at| whole.is_command(at)) {
        return commands;
    }
    let mut end = 0;
    while let Some(start) = memchr(b'"', &bytes[end..]).map(|length| end + length) {
        end = start + string_length(&json[start..]);
        let string = Backslashes::new(&bytes[start..end], false);
        let found = string.positions().filter(|&at| string.is_command(at));
        commands.extend(found.map(|at| start + at..start + at + 1 + string.word_after(at).len()));
    }
    commands
}

/// The meaning of what follows a backslash, if another language has it as an escape.
#[inline(always)]
fn foreign_escape(input: &[u8]) -> Parsed<&[u8], Meaning> {
    peek(satisfy(|c| matches!(c, '\'' | '`' | '_' | 'U' | 'x'))).parse(input)?;
    // Markdown escapes the underscores in names.
    let underscore =
        preceded(char('_'), satisfy(|c| c.is_ascii_alphanumeric() || c == '\\' || c == '_'));
    let wide = preceded(tag("U00"), hex_digits(6)).map_opt(|digits| {
        let code = u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
        char::from_u32(code).filter(|c| !c.is_ascii()).map(Meaning::Wide)
    });
    let byte = value(Meaning::Byte, (char('x'), hex_digits(2)));
    alt((value(Meaning::Needless, alt((char('\''), char('`'), underscore))), wide, byte))
        .parse(input)
}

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
    is_latex: OnceCell<bool>,
}

impl<'a> Backslashes<'a> {
    pub fn new(text: &'a [u8], lone_elsewhere: bool) -> Self {
        let mut this = Self::trusting(text);
        let is_lone = |at| {
            this.foreign(at) == Some(Meaning::Text) || this.is_command(at) || this.follows_drive(at)
        };
        let lone_here = this.positions().any(is_lone);
        this.lone_here = lone_here;
        this.lone = lone_here || lone_elsewhere;
        this.raw_lines = this.lone && memchr(b'\n', text).is_some();
        this
    }

    fn trusting(text: &'a [u8]) -> Self {
        Self { text, lone_here: false, lone: false, raw_lines: false, is_latex: OnceCell::new() }
    }

    /// Where the backslashes are that are not themselves escaped.
    fn positions(&self) -> impl Iterator<Item = usize> {
        let next = |from: usize| Some(from + memchr(b'\\', self.text.get(from..)?)?);
        std::iter::successors(next(0), move |at| next(at + 2))
    }

    /// Whether the string has formulas, and so is prose and not source code.
    fn is_latex(&self) -> bool {
        let is_formula = |at: usize| match self.word_after(at) {
            [] => matches!(self.text[at + 1..], [b'(' | b'[', b' ' | b'\n' | b'\\', ..]),
            word => word.len() > 2 && self.is_in_formula(at, word.len()),
        };
        *self.is_latex.get_or_init(|| memchr_iter(b'\\', self.text).any(is_formula))
    }

    fn word_after(&self, at: usize) -> &'a [u8] {
        &self.text[at + 1..skip(self.text, at + 1, |byte| byte.is_ascii_lowercase())]
    }

    /// Whether the word of this length after `at` has an argument, or stands between dollar signs.
    fn is_in_formula(&self, at: usize, length: usize) -> bool {
        let (before, after) = self.text.split_at(at);
        matches!(after.get(length + 1), Some(b'{' | b'^'))
            || (before.iter().rev().take(FORMULA_REACH).any(|&byte| byte == b'$')
                && after.iter().take(FORMULA_REACH).any(|&byte| byte == b'$'))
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
            b'n' | b'r' | b't' if self.is_command(at) => (true, false),
            b'n' | b'r' | b't' if self.is_latex() => (false, false),
            b'n' | b'r' | b't' if self.in_path(at) || self.in_pattern(at) => (true, false),
            b'n' | b'r' | b't' if self.raw_lines || self.ends_literal(at) => (true, true),
            b'u' => (self.in_path(at), true),
            _ => (false, false),
        };
        (if is_text { Meaning::Text } else { escape }, unsure)
    }

    /// `\\` beside lone backslashes is one backslash, or two as in `\\host\share` and LaTeX's rows.
    fn doubled(&self, at: usize) -> (Meaning, bool) {
        if self.lone_here && self.is_latex() {
            let is_longer_run = self.text[..at].ends_with(b"\\");
            return match self.text[at + 2..] {
                [] | [b' ' | b'\n' | b'\r', ..] if !is_longer_run => (Meaning::Text, false),
                [b'\\', next, ..] if next != b'\\' && !is_longer_run => (Meaning::Text, true),
                [b'a'..=b'z', b'a'..=b'z', ..] | [b'(' | b')' | b'[' | b']', ..] => {
                    (Meaning::Escape(2), false)
                }
                _ => (Meaning::Escape(2), true),
            };
        }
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
    #[inline(always)]
    fn foreign(&self, at: usize) -> Option<Meaning> {
        if escape_length(self.text, at).is_some() {
            return None;
        }
        Some(foreign_escape(&self.text[at + 1..]).map_or(Meaning::Text, |(_, meaning)| meaning))
    }

    fn is_command(&self, at: usize) -> bool {
        let word = self.word_after(at);
        // `\nu` and `\tan` need other evidence; no one means a tab and then "imes".
        let is_evident = match word.len() {
            0 | 1 => false,
            2 => self.lone_here,
            3 => self.lone_here || self.is_in_formula(at, 3),
            _ => true,
        };
        is_evident && LATEX.binary_search_by(|command| command.as_bytes().cmp(word)).is_ok()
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
        let floor = at.saturating_sub(PATH_REACH);
        let ceiling = text.len().min(at + PATH_REACH);
        let mut start = skip_back(text, floor, at, part);
        let end = skip(&text[..ceiling], at, part);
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
        let near = at.saturating_sub(CLASS_REACH);
        let bracket = self.text[near..at].iter().rev().find(|byte| b"[] \n".contains(byte));
        let run_end = skip(&self.text[..self.text.len().min(at + CLASS_REACH)], at + 2, |byte| {
            b"\\nrtsw".contains(&byte)
        });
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
