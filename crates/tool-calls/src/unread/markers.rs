//! What looks like a call's marker, in a text that no format has read.

use std::ops::Range;

use llm_core::{
    Json,
    text::{head, split_camel_case},
};

use crate::{Toolbox, call::clean_name, nesting::Nesting, prose::Prose};

/// The brackets of tags and tokens.
const BRACKETS: [(char, char); 5] = [('<', '>'), ('[', ']'), ('✿', '✿'), ('◁', '▷'), ('⟦', '⟧')];
/// How many characters of a marker are looked at: enough for its name and a first attribute.
const MAX_LABEL: usize = 120;

/// Words in a marker's name, in the singular, that make it the start of a call.
const CALL_WORDS: &[&str] = &[
    "action", "call", "execute", "func", "function", "functioncall", "invocation", "invoke",
    "plugin", "tool", "toolcall", "tooluse",
];
/// Words that make it a part of one.
const ARGUMENT_WORDS: &[&str] = &["arg", "argument", "kwarg", "param", "parameter"];
/// Words that make it a tool's answer, which models make up after a call.
const RESULT_WORDS: &[&str] = &["output", "response", "result"];
const REASONING_WORDS: &[&str] =
    &["analysis", "inner", "reason", "reflection", "reasoning", "think", "thinking", "thought"];
/// Words of the tokens that start a turn, which leak before calls that are sound.
const TURN_WORDS: &[&str] = &["assistant", "header", "im", "turn"];
/// How tokenizers name their spare tokens, before a number, as in `<unused42>`.
const SPARE_STEMS: &[&str] = &["extra_id_", "reserved_", "special_", "unused"];
/// The elements that show what they hold, or whose `name` may happen to be a tool's.
const PAGE_ELEMENTS: &[&str] =
    &["a", "button", "code", "example", "form", "input", "meta", "pre", "select", "textarea"];
/// What agents' prompts have a model write before a tool's name, at the start of a line.
const LINE_PREFIXES: &[&str] = &["Action: ", ">>>", "to=functions."];
/// What stands before a tool's name in a call, anywhere in a line.
const NAME_PREFIXES: &[&str] = &["call:", "functions."];
/// What a key or a name stands between, in JSON and in Python.
const QUOTES: &str = "\"'";
/// More words than this before a colon are a sentence.
const MAX_LABEL_WORDS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    /// It starts a call, or a list of calls.
    Opener,
    /// An opener in a tag with no attributes, which may only wrap a call that was read.
    PlainOpener { name: &'a str, length: usize },
    /// It is a special token, or part of a call.
    Token,
    /// It starts a turn.
    Turn,
    /// It starts or ends a made-up result, or reasoning in a way that is not on our list.
    Reasoning { is_closer: bool },
}

/// Each marker that is not being quoted, with its place.
pub fn markers<'a>(
    text: &'a str,
    calls: &'a [Range<usize>],
    tools: &'a Toolbox,
) -> impl Iterator<Item = (usize, Kind<'a>)> + 'a {
    let last_code_mark = text.rfind(['`', '~']);
    let mut before = Prose::default();
    let envelopes = super::envelopes::starts(text, tools);
    text.char_indices().filter_map(move |(at, c)| {
        let previous = text[..at].chars().next_back().unwrap_or('\n');
        let starts_line = previous == '\n';
        let starts_word = c.is_alphabetic() && !previous.is_ascii_alphanumeric();
        let label = Label::at(&text[at..]);
        // In `[run_analysis(a=1)]`, what looks like a tag's name is a tool's.
let is_list = c == '[' && starts_line && is_call_line(&text[at..], tools);
let tag = if is_list { None } else { label.and_then(|label| label.kind(previous, tools)) };
let kind = tag.or_else(|| {
            let is_call = (starts_line && is_call_line(&text[at..], tools))
                || (starts_word && is_call_in_line(&text[at..], previous, tools))
                || (c == '{' && envelopes.contains(&at))
|| (QUOTES.contains(c) && is_call_in_data(&text[at + 1..], tools));
            is_call.then_some(Kind::Opener)
        })?;
        before.push(&text[before.text.len()..at]);
        let next = calls.get(calls.partition_point(|call| call.end <= at));
        let is_shown = next.is_some_and(|call| call.contains(&at))
            || (next.is_none() && (before.announces_example(true) || (before.is_quoted() && !starts_line)))
            // A backtick that is never closed quotes nothing.
            || (before.is_code() && last_code_mark > Some(at))
            || before.is_in_string();
        (!is_shown).then_some((at, kind))
    })
}

/// A tag or a token, taken apart.
struct Label<'a> {
    open: char,
    name: &'a str,
    /// What follows the name, from its space or `=` on.
    attributes: &'a str,
    /// What follows the closing bracket, if that is in sight.
    after: Option<&'a str>,
    length: usize,
}

impl<'a> Label<'a> {
    /// The one that `text` starts with.
    fn at(text: &'a str) -> Option<Self> {
        let &(open, close) = BRACKETS.iter().find(|(open, _)| text.starts_with(*open))?;
        let inside = head(&text[open.len_utf8()..], MAX_LABEL);
        let label = inside.split([close, open, '\n']).next()?;
        let after = inside[label.len()..].strip_prefix(close);
        let (name, attributes) = label.split_at(label.find([' ', '=']).unwrap_or(label.len()));
        // Links and notes in square brackets are written in plain words.
        let is_prose =
            open == '[' && name.contains(char::is_lowercase) && !name.contains(['_', ':']);
        let length = open.len_utf8() + label.len() + close.len_utf8();
        (!is_prose && !name.is_empty() && (after.is_some() || attributes.contains('=')))
            .then_some(Self { open, name, attributes, after, length })
    }

    fn kind(&self, previous: char, tools: &Toolbox) -> Option<Kind<'a>> {
        let name = self.name.to_lowercase();
        let own = NameWords::of(self.name);
        let has = |words: &[&str]| own.has(words);
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_spare = self.open == '<' && stem.len() < name.len() && SPARE_STEMS.contains(&stem);
        let is_token = name.contains(['|', '｜']) || !self.open.is_ascii() || is_spare;
        let is_word =
            previous == ' ' && self.after.is_some_and(|after| after.starts_with([' ', '.', ',']));
        let is_closer = name.trim_start_matches('|').starts_with('/');
        if has(REASONING_WORDS) && !self.names_tool(tools) {
            Some(Kind::Reasoning { is_closer })
        } else if has(RESULT_WORDS) && tools.find(self.name).is_none() {
            let is_result = has(CALL_WORDS).then_some(Kind::Reasoning { is_closer });
            is_token.then_some(Kind::Token).or(is_result)
        } else if self.names_tool(tools) {
            Some(Kind::Opener)
        } else if has(CALL_WORDS) && !is_closer && !is_word {
            let plain = Kind::PlainOpener { name: self.name, length: self.length };
            Some(if self.attributes.is_empty() { plain } else { Kind::Opener })
        } else if is_token && has(TURN_WORDS) {
            Some(Kind::Turn)
        } else {
            let is_part = has(CALL_WORDS) || (self.open == '<' && has(ARGUMENT_WORDS));
            (is_token || is_part).then_some(Kind::Token)
        }
    }

    /// Whether it is `<TOOL>`, `<tag=TOOL>`, `<tag name="TOOL">`, `<name>TOOL` or `<tag>{"name": "TOOL"`.
    fn names_tool(&self, tools: &Toolbox) -> bool {
        let keys = ["=", " name=", " tool="];
        let attribute = keys.iter().find_map(|key| self.attributes.strip_prefix(key));
        let content = if self.name == "name" { self.after } else { None };
        let member = self
            .after
            .filter(|after| after.starts_with(['{', '[']))
            .and_then(|json| skip(json, "{[\"'").strip_prefix("name"));
        let value = if PAGE_ELEMENTS.contains(&self.name) {
            None
        } else {
            attribute.or(content).or(member)
        };
        let is_tool = |value| after_names(skip(value, "\"':"), tools).next().is_some();
        self.open == '<' && (tools.find(self.name).is_some() || value.is_some_and(is_tool))
    }
}

/// A name such as `tool_calls` or `CallTool`, in lower case and with its words apart.
struct NameWords(String);

impl NameWords {
    fn of(name: &str) -> Self {
        Self(split_camel_case(name).to_lowercase())
    }

    /// Whether it has one of `words`, or its plural.
    fn has(&self, words: &[&str]) -> bool {
        self.0.split(|c: char| !c.is_alphabetic()).any(|word| {
            words.contains(&word) || word.strip_suffix('s').is_some_and(|one| words.contains(&one))
        })
    }
}

/// `text` after any white space and `marks`.
fn skip<'a>(text: &'a str, marks: &str) -> &'a str {
    text.trim_start_matches(|c: char| c.is_whitespace() || marks.contains(c))
}

/// What follows each tool's name that `text` starts with.
fn after_names<'a>(text: &'a str, tools: &'a Toolbox) -> impl Iterator<Item = &'a str> {
    let afters = tools.declarations().filter_map(|tool| text.strip_prefix(&tool.name));
    afters.filter(|after| !after.starts_with(is_word_character))
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether `text` starts with a call that may stand in the middle of a line.
fn is_call_in_line(text: &str, previous: char, tools: &Toolbox) -> bool {
    let named = NAME_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix));
    match named {
        Some(named) if previous.is_whitespace() => {
            after_names(named, tools).any(|after| after.starts_with(['(', '{']))
        }
        // GLM-4 ends a sentence with a tool's name, and has the arguments on the next line.
        _ => after_names(text, tools).any(|after| after.starts_with("\n{")),
    }
}

pub fn labels_arguments(label: &str) -> bool {
    let words = NameWords::of(label);
    words.has(ARGUMENT_WORDS) || words.has(&["input"])
}

/// Whether `text`, which follows a quote, is a tool's name and then an object of that tool's own
/// arguments, as in `{"TOOL": {…}}`.
fn is_call_in_data(text: &str, tools: &Toolbox) -> bool {
    let is_call = || {
        let (name, after) = up_to_quote(head(text, 2 * MAX_LABEL))?;
        let tool = tools.find(clean_name(name))?;

        let object = after.trim_start().strip_prefix(':')?.trim_start();
        let mut keys = keys(object).peekable();
        Some(match keys.peek() {
            Some(_) => keys.all(|key| tool.schema.has_key(key)),
            None => {
                object.strip_prefix('{')?.trim_start().starts_with('}')
                    && tool.schema.validate(&Json::new("{}").ok()?).is_ok()
            }
        })
    };
    is_call() == Some(true)
}

fn up_to_quote(text: &str) -> Option<(&str, &str)> {
    text.split_once(|c| QUOTES.contains(c))
}

/// The keys of the object that `text` starts with, which may be cut short.
fn keys(text: &str) -> impl Iterator<Item = &str> {
    let nestings = text.bytes().scan(Nesting::default(), |nesting, byte| {
        nesting.feed(byte);
        (text.starts_with('{') && nesting.depth > 0).then_some(*nesting)
    });
    nestings.enumerate().filter_map(|(at, nesting)| {
        if nesting.depth != 1 || nesting.is_quoted() {
            return None;
        }
        let member = text.get(at..)?.strip_prefix(['{', ','])?;
        let key = member.trim_start().strip_prefix(|c| QUOTES.contains(c))?;
        Some(up_to_quote(key)?.0)
    })
}

/// Whether `text` starts like `Tool: name`, `**Action:** name` or `[tool] name(…)`.
fn is_labelled_call(text: &str, tools: &Toolbox) -> bool {
    let Some((label, named)) = text.split_once([':', ']']) else { return false };
    let is_label = label.chars().all(|c| c.is_alphabetic() || " _*#[".contains(c))
        && label.split(' ').count() <= MAX_LABEL_WORDS;
    // With no arguments after it, the name may only announce a call that is sound.
    let is_called = |after: &str| {
        let after = skip(after, "*`");
        let next_label = after.split_once(':').map_or("", |(label, _)| label);
        after.starts_with(['(', '{'])
            || (next_label.split(' ').count() <= MAX_LABEL_WORDS && labels_arguments(next_label))
    };
    is_label
        && NameWords::of(label).has(CALL_WORDS)
        && after_names(skip(named, "*`"), tools).any(is_called)
}

/// Whether the line that `text` starts with starts a call.
fn is_call_line(text: &str, tools: &Toolbox) -> bool {
    let text = head(text, MAX_LABEL).trim_start_matches(' ');
    // Gemma 3 marks a call with the fence's language, `tool_code`.
    if text.starts_with("```tool") || is_labelled_call(text, tools) {
        return true;
    }
    if let Some(named) = LINE_PREFIXES.iter().find_map(|prefix| text.strip_prefix(prefix)) {
        return after_names(named, tools).next().is_some();
    }
    if let Some(list) = text.strip_prefix('[') {
        let line = list.lines().next().unwrap_or_default();
        let is_used = |after: &str| {
            let next = skip(after, "\"':,");
            after.trim_start_matches(['"', '\'']).starts_with('(')
                || next.starts_with('{')
                || next.trim_start_matches(is_word_character).starts_with('=')
        };
        let is_first = after_names(skip(list, "{(\"'"), tools).any(is_used);
        // A link's text may hold a tool's name too, but not before its arguments.
        return is_first
            || tools.mentions(line).iter().any(|it| is_used(&line[it.at + it.name.len()..]));
    }

    after_names(text.strip_prefix("call:").unwrap_or(text), tools).any(|after| {
        after.strip_prefix('(').is_some_and(has_values) || after.trim_start().starts_with('{')
    })
}

/// Whether the text after a `(` starts with a value. A signature, such as `name(key)` or
/// `name(key: str)`, only describes the tool.
pub fn has_values(arguments: &str) -> bool {
    let first = head(arguments, MAX_LABEL).trim_start();
    first.starts_with(|c: char| c.is_ascii_digit() || "{[-".contains(c))
        || first
            .trim_start_matches(is_word_character)
            .trim_start_matches(' ')
            .starts_with(['=', '"', '\''])
        || first.lines().next() == Some(")")
}
