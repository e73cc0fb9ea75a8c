//! Llama 3's `<|python_tag|>{…}; {…}`, and its built-in tools' `<|python_tag|>name.call(key="value")`.

use super::{Cursor, Found, Miss, Read, envelope};
use crate::call::{CallErrorKind, Draft};

const TAG: &str = "<|python_tag|>";

pub fn read(cursor: &mut Cursor) -> Read<Found> {
    cursor.expect(TAG)?;
    *cursor = cursor.trimmed()?;
    if !cursor.rest.starts_with(['{', '[']) {
        return python(cursor);
    }
    let mut drafts = envelope::calls(&cursor.json(&[TAG])?, cursor.tools);
    while cursor.eat_spaced(";")? && cursor.trimmed()?.rest.starts_with('{') {
        drafts.extend(envelope::calls(&cursor.json(&[TAG])?, cursor.tools));
    }
    Ok(Found::Calls(drafts))
}

fn python(cursor: &mut Cursor) -> Read<Found> {
    let name = cursor.name()?.trim_end_matches(".call");
    if !cursor.eat("(")? {
        return Err(Miss::No);
    }
    let (written, _) = cursor.until(|here| here.sees("<|"))?;
    // The repairer reads `key="value"` as a member.
    Ok(Found::Calls(vec![match written.trim_end().strip_suffix(')') {
        Some(arguments) => Draft::new(name, format!("{{{arguments}}}"), false),
        None => Draft::unusable(Some(name), CallErrorKind::CutOff),
    }]))
}
