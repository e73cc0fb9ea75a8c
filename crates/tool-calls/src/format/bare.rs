//! JSON with no marker, in a fence or not. It is a call only if it names a tool and stands apart.

use llm_core::text::TURN_ENDS;

use super::{
    Cursor, Found, Miss, Read,
    cursor::Body,
    envelope::{self, ARGUMENT_KEYS, Envelope, NAME_KEYS, OTHER_KEYS},
};
use crate::call::{Draft, clean_name};

const FENCE: &str = "```";

pub fn read(cursor: &mut Cursor) -> Read<Found> {
    if !cursor.prose.may_hold_bare_call() {
        return Err(Miss::No);
    }
    let is_fenced = cursor.eat(FENCE)?;
    if is_fenced {
        if !matches!(cursor.name()?, "" | "json" | "JSON" | "tool_call" | "tool_code" | "tool") {
            return Err(Miss::No);
        }
        *cursor = cursor.trimmed()?;
    }
    if !opens_envelope(*cursor)? {
        return Err(Miss::No);
    }
    let mut drafts = Vec::new();
    loop {
        let body = cursor.json(&[FENCE])?;
        let is_whole_reply =
            cursor.prose.is_blank() && (is_fenced || cursor.trimmed()?.rest.is_empty());
        let Some(found) = calls(&body, cursor, is_whole_reply) else {
            return if is_fenced { Err(Miss::No) } else { Ok(Found::Text) };
        };
        drafts.extend(found);
        let mut next = *cursor;
        next.take_while(|c| c.is_whitespace() || c == ';' || c == ',')?;
        if !opens_envelope(next)? {
            break;
        }
        *cursor = next;
    }
    if is_fenced {
        cursor.eat_spaced(FENCE)?;
    }
    // A sentence that goes on after it is about it.
    let mut after = *cursor;
    after.take_while(|c| matches!(c, ' ' | '\t' | ';' | '.'))?;
    let stands_apart = after.rest.is_empty()
        || after.rest.starts_with(['\n', '\r'])
        || after.sees_any(TURN_ENDS)?.is_some()
        || after.sees("</tool_call>")?;
    Ok(if stands_apart { Found::Calls(drafts) } else { Found::Text })
}

/// Whether an object comes next whose first key is an envelope's. Other JSON is not held back.
fn opens_envelope(mut ahead: Cursor) -> Read<bool> {
    if ahead.eat("[")? {
        ahead = ahead.trimmed()?;
    }
    if !ahead.eat("{")? {
        return Ok(false);
    }
    ahead.take_while(|c| c.is_whitespace() || c == '"' || c == '\'')?;
    Ok(ahead
        .sees_any(&NAME_KEYS)?
        .or(ahead.sees_any(&ARGUMENT_KEYS)?)
        .or(ahead.sees_any(&OTHER_KEYS)?)
        .is_some())
}

/// The calls in `body`, unless it is data, or a tool's definition.
fn calls(body: &Body, cursor: &Cursor, is_whole_reply: bool) -> Option<Vec<Draft>> {
    let read = cursor.tools.repair(body.text)?;
    let is_call = |envelope: &Option<Envelope>| {
        let Some((envelope, tool)) = envelope
            .as_ref()
            .and_then(|envelope| Some((envelope, cursor.tools.find(clean_name(&envelope.name))?)))
        else {
            return false;
        };
        let mut loose = envelope.loose.iter().filter_map(|(key, _)| key.string());
        match envelope.has_arguments() {
            true => {
                !envelope.defines_tool()
                    && !loose.any(|key| {
                        matches!(key.as_str(), "description" | "result" | "output" | "response")
                    })
            }
            false if envelope.loose.is_empty() => is_whole_reply,
            false => loose.all(|key| tool.schema.has_key(&key)),
        }
    };
    let envelopes = Envelope::all(read.value.view());
    (!envelopes.is_empty() && envelopes.iter().all(is_call))
        .then(|| envelope::calls(body, cursor.tools))
}
