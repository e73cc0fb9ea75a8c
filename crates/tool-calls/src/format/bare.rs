//! Calls with no marker, in a fence or not. Such a text is a call only if it names a tool and stands apart.

use llm_core::reasoning::TURN_ENDS;
use nom::{
    Parser,
    branch::alt,
    combinator::{opt, peek, verify},
    multi::separated_list1,
    sequence::{delimited, preceded, terminated},
};

use super::{
    block::{self, or_cut_off},
    cursor::{
        Cursor, FENCE, NO, Read, any_tag, end, fence, first_of, name, sees, separator, space,
        spaced, tag, take_while,
    },
    envelope::{self, ARGUMENT_KEYS, Body, DATA_KEYS, Envelope, NAME_KEYS, OTHER_KEYS},
    families::GEMMA_QUOTE,
    found::Found,
    gemma, json, python,
};
use crate::{
    Toolbox,
    call::{RawCall, clean_name},
};

/// The languages of a fence that may hold a call.
const LANGUAGES: [&str; 8] = ["", "json", "JSON", "xml", "XML", "tool_call", "tool_code", "tool"];

/// What may directly follow a call, besides the end of the turn.
const FOLLOWERS: [&str; 6] =
    ["\n", "\r", "</tool_call>", "<tool_call|>", "<|assistant|>", "<|observation|>"];

pub fn read(input: Cursor) -> Read<Found> {
    let is_apart = input.prose.may_hold_bare_call();
    let (start, language) = opt(terminated(fence, space)).parse(input)?;
    // Python in a fence is code for the reader, unless it is all of the reply.
    let is_python = language == Some("python") && input.prose.is_blank();
    if language.is_some_and(|language| !is_apart || !(is_python || LANGUAGES.contains(&language))) {
        return Err(NO);
    }
    let is_fenced = language.is_some();
    if is_fenced
        && !input.prose.is_blank()
        && let (rest, Some(found)) = opt(fenced_markers).parse(start)?
    {
        return Ok((rest, found));
    }
    let shapes = (
        |input| envelopes(is_fenced, input),
        |input| python_list(is_fenced, input),
        stripped_gemma,
        name_and_json,
    );
    let (rest, raw_calls) = alt(shapes).parse(start)?;
    let (rest, _) = opt(spaced(if is_fenced { FENCE } else { "" })).parse(rest)?;
    let Some(raw_calls) = raw_calls else {
        return if is_fenced { Err(NO) } else { Ok((rest, Found::Text)) };
    };
    // A sentence that goes on after it is about it.
    let (after, _) = take_while(|c| matches!(c, ' ' | '\t' | ';' | '.'))(rest)?;
    let ends_apart = sees(turn_end, after)? || (!is_python && sees(any_tag(&FOLLOWERS), after)?)
        // A sentence that is about it would be set off by a space.
        || (input.prose.is_blank() && !is_fenced && rest.rest.starts_with(char::is_uppercase));
    Ok(match (is_apart, ends_apart) {
        (true, true) => (rest, Found::BareCalls(raw_calls)),
        _ if input.prose.is_in_data() => (rest, Found::Text),
        _ => (rest, Found::Mention(raw_calls)),
    })
}

/// Calls in their own markers, at the start of a fence after prose. A fence is also how such
/// markers are shown, so they are made only if they are announced, and end the turn.
fn fenced_markers(input: Cursor) -> Read<Found> {
    let (rest, blocks) =
        terminated(separated_list1(separator, block::read), opt(spaced(FENCE))).parse(input)?;
    let mut calls = Vec::new();
    for found in blocks {
        if let Found::Calls(more) = found {
            calls.extend(more);
        }
    }
    if calls.is_empty() {
        return Err(NO);
    }
    let is_made = input.prose.announces_action() && sees(turn_end, rest)?;
    Ok((rest, if is_made { Found::BareCalls(calls) } else { Found::Mention(calls) }))
}

fn turn_end(input: Cursor) -> Read<()> {
    preceded(space, alt((end, any_tag(TURN_ENDS).map(drop)))).parse(input)
}

fn tool_name(input: Cursor<'_>) -> Read<'_, &str> {
    verify(name, |name: &str| input.tools.find(clean_name(name)).is_some()).parse(input)
}

/// Llama's `[name(key=value)]`. As the whole reply it is a call even if there is no such tool.
fn python_list(is_fenced: bool, input: Cursor) -> Read<Option<Vec<RawCall>>> {
    let start = || (tag("["), space, tool_name, tag("("));
    if sees(start(), input)? {
        let list = preceded(peek(start()), |input| or_cut_off(python::call_list, input));
        separated_list1(separator, list).map(|calls| Some(calls.concat())).parse(input)
    } else if input.prose.is_blank() && !is_fenced && !input.tools.entries().is_empty() {
        terminated(python::call_list, peek(turn_end)).map(Some).parse(input)
    } else {
        Err(NO)
    }
}

/// Gemma's `call:name{…}`, from a server that strips its tokens.
fn stripped_gemma(input: Cursor) -> Read<Option<Vec<RawCall>>> {
    let call = |input| {
        peek(delimited(tag(gemma::CALL), tool_name, tag("{"))).parse(input)?;
        let call = |input| gemma::call(GEMMA_QUOTE, input).map(|(rest, call)| (rest, vec![call]));
        or_cut_off(call, input)
    };
    separated_list1(separator, call).map(|calls| Some(calls.concat())).parse(input)
}

/// GLM-4's reply: the name on one line, and the arguments on the next.
fn name_and_json(input: Cursor) -> Read<Option<Vec<RawCall>>> {
    if !input.prose.is_blank() {
        return Err(NO);
    }
    first_of(input.tools.declarations(), |tool| {
        let line = (tag(&tool.name), any_tag(&["\n", "\r\n"]), peek(tag("{")));
        let (rest, body) = preceded(line, |input| json::body(&[], input)).parse(input)?;
        Ok((rest, Some(vec![RawCall::new(&tool.name, body.text, body.is_closed)])))
    })
}

/// One or more JSON calls; `None` for JSON that only starts like one.
fn envelopes(is_fenced: bool, input: Cursor) -> Read<Option<Vec<RawCall>>> {
    let body = preceded(peek(envelope_start), |input| json::body(&[], input));
    let (rest, bodies) = separated_list1(separator, body).parse(input)?;
    let is_whole_reply = input.prose.is_blank() && (is_fenced || sees((space, end), rest)?);
    let calls: Option<Vec<_>> =
        bodies.iter().map(|body| calls(body, input.tools, is_whole_reply)).collect();
    Ok((rest, calls.map(|calls| calls.concat())))
}

/// An object whose first key is an envelope's. Other JSON is not held back.
fn envelope_start(input: Cursor<'_>) -> Read<'_, &str> {
    let quote = take_while(|c| c.is_whitespace() || c == '"' || c == '\'');
    let key = alt((any_tag(&NAME_KEYS), any_tag(&ARGUMENT_KEYS), any_tag(&OTHER_KEYS)));
    preceded((opt((tag("["), space)), tag("{"), quote), key).parse(input)
}

/// The calls in `body`, unless it is data, or a tool's definition.
fn calls(body: &Body, tools: &Toolbox, is_whole_reply: bool) -> Option<Vec<RawCall>> {
    let read = tools.repair(body.text)?;
    let envelopes: Vec<_> = Envelope::all(read.value.view()).into_iter().collect::<Option<_>>()?;
    let tool_of = |envelope: &Envelope| tools.find(clean_name(&envelope.name));
    let is_call = |envelope: &Envelope| {
        let mut loose = envelope.loose.iter().filter_map(|(key, _)| key.string());
        match (envelope.has_arguments(), tool_of(envelope)) {
            (true, _) => !envelope.defines_tool() && !loose.any(|key| DATA_KEYS.contains(&&*key)),
            (false, None) => false,
            (false, Some(_)) if envelope.loose.is_empty() => is_whole_reply,
            (false, Some(tool)) => loose.all(|key| tool.schema.has_key(&key)),
        }
    };
    // One known tool makes calls of them all, so that an unknown one is reported.
    (envelopes.iter().any(|envelope| tool_of(envelope).is_some()) && envelopes.iter().all(is_call))
        .then(|| envelope::calls(body, tools))
}
