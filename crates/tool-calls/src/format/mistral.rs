//! `[TOOL_CALLS][{…}]`, and the newer `[TOOL_CALLS]name[CALL_ID]id[ARGS]{…}`.

use super::{Cursor, Found, Miss, Read, envelope};
use crate::call::{CallErrorKind, Draft};

const CALLS: &str = "[TOOL_CALLS]";

pub fn read(cursor: &mut Cursor) -> Read<Found> {
    cursor.expect(CALLS)?;
    *cursor = cursor.trimmed()?;
    if cursor.rest.starts_with(['[', '{']) {
        return Ok(Found::Calls(envelope::calls(&cursor.json(&[CALLS])?, cursor.tools)));
    }
    let name = cursor.name()?;
    let id = if cursor.eat("[CALL_ID]")? { Some(cursor.name()?.to_owned()) } else { None };
    cursor.eat("[ARGS]")?;
    match cursor.trimmed()?.rest.chars().next() {
        Some('{') => {
            let body = cursor.json(&[CALLS])?;
            Ok(Found::Calls(vec![Draft { id, ..Draft::new(name, body.text, body.is_closed) }]))
        }
        Some(_) => Err(Miss::No),
        None => Ok(Found::Calls(vec![Draft::unusable(Some(name), CallErrorKind::CutOff)])),
    }
}
