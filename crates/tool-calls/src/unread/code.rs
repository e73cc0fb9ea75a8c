//! Calls that are written as code, in a reply that makes none. They never run, but are not passed over in silence.

use super::{find, markers::has_values};
use crate::{
    Toolbox,
    call::{CallErrorKind, RawCall},
    prose::Prose,
};

const FENCE: &str = "```";

/// The first such call, with its text.
pub fn in_code(text: &str, tools: &Toolbox) -> Option<(RawCall, String)> {
    // Some models escape a name's underscores, as for Markdown.
    in_fences(text, tools).or_else(|| as_function(&text.replace("\\_", "_"), tools))
}

/// One that is announced, and ends the reply, was meant to be made.
fn in_fences(text: &str, tools: &Toolbox) -> Option<(RawCall, String)> {
    let mut parts = text.split(FENCE);
    let mut start = 0;
    while let (Some(before), Some(fenced)) = (parts.next(), parts.next()) {
        start += before.len() + fenced.len() + 2 * FENCE.len();
        let code = fenced.split_once('\n').map_or(fenced, |(_, code)| code);
        if let Some(name) = find(code, &[], tools).and_then(|unread| unread.name) {
            let mut lead = Prose::default();
            lead.push(before);
            // In this place, JSON in a form that is known would be a call.
            let is_json =
                code.trim_start().starts_with(['{', '[']) && !lead.announces_example(false);
            let is_last = text.get(start..).is_none_or(|after| after.trim().is_empty());
            let is_meant = is_last
                && !lead.is_quoted()
                && (is_json || lead.announces_action())
                && !is_program(code, name);
            let kind =
                if is_meant { CallErrorKind::UnreadCall } else { CallErrorKind::Illustration };
            return Some((RawCall::unusable(Some(name), kind), code.to_owned()));
        }
    }
    None
}

/// Whether the first line of `code` is about something else, as in a program that has a function of that name.
fn is_program(code: &str, name: &str) -> bool {
    let code = code.trim_start();
    !code.starts_with(['{', '[', '<'])
        && !code.lines().next().is_some_and(|line| line.contains(name))
}

/// A tool that is called as a function, with values. It was meant to be made if that starts and ends the reply.
fn as_function(text: &str, tools: &Toolbox) -> Option<(RawCall, String)> {
    let marks = |c: char| c.is_whitespace() || "`'\"[]".contains(c);
    let start = text.len() - text.trim_start_matches(marks).len();
    let ends_in_call = text.trim_end_matches(marks).ends_with(')');
    for mention in tools.mentions(text) {
        let (before, call) = text.split_at(mention.at);
        let after = call[mention.name.len()..].trim_start_matches(['\'', '"']);
        let Some(arguments) = after.strip_prefix('(') else { continue };
        // A method of that name is something else.
        if !has_values(arguments) || before.ends_with(['.', '_']) {
            continue;
        }
        let is_all = mention.at == start && ends_in_call;
        // In a code span, a call with no keywords is more often about some language's own function.
        let has_keyword = arguments
            .trim_start_matches(|c: char| c.is_alphanumeric() || c == '_')
            .starts_with('=');
        if before.ends_with('`') && !has_keyword && !is_all {
            continue;
        }
        let kind = if is_all { CallErrorKind::UnreadCall } else { CallErrorKind::Illustration };
        return Some((
            RawCall::unusable(Some(mention.name), kind),
            call.lines().next()?.to_owned(),
        ));
    }
    None
}
