//! Reasoning tags, and the tokens that end a turn.

use llm_core::text::{REASONING_TAGS, TURN_ENDS};

use super::{Cursor, Found, Miss, Read};

pub fn read(cursor: &mut Cursor) -> Read<Found> {
    for &(open, close) in REASONING_TAGS {
        if cursor.eat(open)? {
            return Ok(Found::Reasoning(vec![close]));
        } else if cursor.eat(close)? {
            return Ok(Found::ReasoningEnd);
        }
    }
    let token = cursor.sees_any(TURN_ENDS)?.ok_or(Miss::No)?;
    cursor.take(token.len());
    // `</s>` is also HTML.
    if token == "</s>" && !cursor.trimmed()?.rest.is_empty() {
        Err(Miss::No)
    } else {
        Ok(Found::Markup)
    }
}
