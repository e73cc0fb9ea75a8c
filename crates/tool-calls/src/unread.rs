//! Finds a call that no format has read, so that it is never passed over in silence.
//!
//! What is left as text is searched for markers. A marker near a tool's name is such a call. Where it
//! ends cannot be known, so any call that was read after it may be part of its arguments.

use std::ops::Range;

use llm_core::text::head;

use crate::{Toolbox, prose::Prose};

/// The brackets of tags and tokens.
const BRACKETS: [(char, char); 5] = [('<', '>'), ('[', ']'), ('✿', '✿'), ('◁', '▷'), ('⟦', '⟧')];
/// How many characters of a marker are looked at: enough for its name and a first attribute.
const MAX_LABEL: usize = 120;

/// Words in a marker's name, in the singular, that make it the start of a call.
const CALL_WORDS: &[&str] = &[
    "action", "call", "func", "function", "functioncall", "invocation", "invoke", "plugin", "tool",
    "toolcall", "tooluse",
];
/// Words that make it a part of one.
const ARGUMENT_WORDS: &[&str] = &["arg", "argument", "param", "parameter"];
/// Words that make it a tool's answer, which models make up after a call.
const RESULT_WORDS: &[&str] = &["output", "response", "result"];
const REASONING_WORDS: &[&str] = &["inner", "reason", "reasoning", "think", "thinking", "thought"];
/// Words of the tokens that start a turn, which leak before calls that are sound.
const TURN_WORDS: &[&str] = &["assistant", "header", "im", "turn"];
/// HTML's elements whose `name` may happen to be a tool's.
const FORM_ELEMENTS: &[&str] = &["a", "button", "form", "input", "meta", "select", "textarea"];
/// What agents' prompts have a model write before a tool's name, at the start of a line.
const LINE_PREFIXES: &[&str] = &["Action: ", ">>>", "to=functions."];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It starts a call, unless it only wraps one that was read.
    Opener { length: usize },
    /// It is a special token, or part of a call.
    Token,
    /// It starts a turn.
    Turn,
    /// It starts or ends reasoning, in a way that is not on our list.
    Reasoning { is_closer: bool },
}

/// A call that was not read.
pub struct Unread<'a> {
    /// Where it starts in the text.
    pub start: usize,
    pub name: Option<&'a str>,
    /// Whether it takes in even the calls before the text's first character.
    pub is_all: bool,
}

impl<'a> Unread<'a> {
    fn at(start: usize, name: Option<&'a str>) -> Option<Self> {
        Some(Self { start, name, is_all: false })
    }
}

/// The first such call in `text`. The `calls` that were read stood at these places, in order, and
/// those that are only shown are still there.
pub fn find<'a>(text: &str, calls: &[Range<usize>], tools: &'a Toolbox) -> Option<Unread<'a>> {
    let mut markers = markers(text, calls, tools).peekable();
    markers.peek()?;
    let mentions = tools.mentions(text);
    let name_in = |range: Range<usize>| {
        let first = mentions.partition_point(|mention| mention.at < range.start);
        mentions.get(first).filter(|mention| mention.at < range.end).map(|mention| mention.name)
    };
    let made: Vec<_> = calls.iter().filter(|call| call.is_empty()).map(|call| call.start).collect();
    let call_after = |at: usize| made.get(made.partition_point(|&call| call <= at)).copied();
    let call_before = |at: usize| made[..made.partition_point(|&call| call <= at)].last().copied();
    let mut reasoning_start = None;
    for (start, kind) in markers {
        let next_call = call_after(start);
        let around = call_before(start).unwrap_or(0)..next_call.unwrap_or(text.len());
        let name = name_in(start..around.end).or_else(|| name_in(around.clone()));
        match kind {
            Kind::Opener { length } => {
                let inside = next_call.and_then(|call| text.get(start + length..call));
                let wraps_call = inside.is_some_and(|inside| inside.trim_start().is_empty());
                let name = name_in(start..around.end);
                if name.is_some() || (next_call.is_some() && !wraps_call) {
                    return Unread::at(start, name);
                }
            }
            Kind::Turn if !made.is_empty() => {}
            Kind::Turn | Kind::Token if name.is_some() => return Unread::at(start, name),
            Kind::Turn | Kind::Token => {}
            Kind::Reasoning { is_closer } => match reasoning_start.take() {
                Some(opener) if call_after(opener).is_some_and(|call| call <= start) => {
                    return Unread::at(opener, None);
                }
                None if is_closer && call_before(start).is_some() => {
                    return Some(Unread { start: 0, name: None, is_all: true });
                }
                None if !is_closer => reasoning_start = Some(start),
                _ => {}
            },
        }
    }
    let start = reasoning_start.filter(|&opener| call_after(opener).is_some())?;
    Unread::at(start, None)
}

/// Each marker that is not being quoted, with its place.
fn markers<'a>(
    text: &'a str,
    calls: &'a [Range<usize>],
    tools: &'a Toolbox,
) -> impl Iterator<Item = (usize, Kind)> + 'a {
    let last_code_mark = text.rfind(['`', '~']);
    let mut before = Prose::default();
    text.char_indices().filter_map(move |(at, c)| {
        let starts_line = at == 0 || text.as_bytes()[at - 1] == b'\n';
        let kind = bracketed(&text[at..], c, tools).or_else(|| {
            (starts_line && is_call_line(&text[at..], tools)).then_some(Kind::Opener { length: 0 })
        })?;
        before.push(&text[before.text.len()..at]);
        let next = calls.get(calls.partition_point(|call| call.end <= at));
        let is_shown = next.is_some_and(|call| call.contains(&at))
            || (next.is_none() && before.announces_example(true))
            // A backtick that is never closed quotes nothing.
            || (before.is_code() && last_code_mark > Some(at))
            || before.is_in_string();
        (!is_shown).then_some((at, kind))
    })
}

/// The kind of the tag or token that `text` starts with. Its first character is `open`.
fn bracketed(text: &str, open: char, tools: &Toolbox) -> Option<Kind> {
    let &(_, close) = BRACKETS.iter().find(|(known, _)| *known == open)?;
    let inside = head(&text[open.len_utf8()..], MAX_LABEL);
    let label = inside.split([close, open, '\n']).next()?;
    let after = inside[label.len()..].strip_prefix(close);
    let (name, attributes) = label.split_once([' ', '=']).unwrap_or((label, ""));
    let is_marker = match open {
        // Links and notes in brackets are written in plain words.
        '[' => name.contains(['_', ':']) || !name.contains(char::is_lowercase),
        _ => true,
    };
    if !is_marker || name.is_empty() || (after.is_none() && !label.contains('=')) {
        return None;
    }
    let lower = name.to_lowercase();
    let has = |words: &[&str]| {
        let mut own = lower.split(|c: char| !c.is_alphabetic());
        own.any(|word| words.contains(&word.strip_suffix('s').unwrap_or(word)))
    };
    let is_token = name.contains(['|', '｜']) || !open.is_ascii();
    let is_closer = name.trim_start_matches('|').starts_with('/');
    let starts_with_tool = |text: &str| tools.mentions(text).first().is_some_and(|m| m.at == 0);
    let names_tool = || {
        let value = attributes.strip_prefix("name=").or(attributes.strip_prefix("tool="));
        let value =
            value.or(label[name.len()..].strip_prefix('=')).or(after.filter(|_| name == "name"));
        tools.find(name).is_some()
            || (!FORM_ELEMENTS.contains(&name)
                && value
                    .is_some_and(|value| starts_with_tool(value.trim_start_matches(['"', '\'']))))
    };
    if has(REASONING_WORDS) {
        Some(Kind::Reasoning { is_closer })
    } else if has(RESULT_WORDS) && !is_token {
        None
    } else if (has(CALL_WORDS) && !is_closer && !has(RESULT_WORDS)) || (open == '<' && names_tool())
    {
        // A tag with attributes is more than a wrapper.
        let whole = open.len_utf8() + label.len() + close.len_utf8();
        Some(Kind::Opener { length: if attributes.is_empty() { whole } else { 0 } })
    } else if is_token && has(TURN_WORDS) {
        Some(Kind::Turn)
    } else {
        (is_token || has(CALL_WORDS) || (open == '<' && has(ARGUMENT_WORDS))).then_some(Kind::Token)
    }
}

/// Whether the line that `text` starts with is a tool's name, put to use.
fn is_call_line(text: &str, tools: &Toolbox) -> bool {
    let text = head(text, MAX_LABEL).trim_start_matches(' ');
    let prefixed = LINE_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix));
    let listed = text.strip_prefix('[').map(str::trim_start);
    let named = prefixed.or(listed).or(text.strip_prefix("call:")).unwrap_or(text);
    tools.declarations().filter_map(|tool| named.strip_prefix(&tool.name)).any(|after| {
        let is_applied = after.strip_prefix('(').is_some_and(|arguments| {
            let first = arguments
                .trim_start()
                .trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
            // A signature, such as `name(key)` or `name(key: str)`, describes the tool.
            listed.is_some()
                || first.starts_with(['=', '"', '\''])
                || arguments.lines().next() == Some(")")
        });
        let is_whole_name = !after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        is_applied || after.trim_start().starts_with('{') || (prefixed.is_some() && is_whole_name)
    })
}
