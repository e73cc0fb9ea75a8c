//! DeepSeek's call tokens (R1, V3, V3.1) and its DSML elements (V3.2, V4). The bars are U+FF5C.

use llm_core::json::quote;

use super::{Cursor, Found, Miss, Read, envelope::object};
use crate::call::{CallErrorKind, Draft};

const WRAPPERS: [&str; 6] = [
    "<｜tool▁calls▁begin｜>",
    "<｜tool▁calls▁end｜>",
    "<｜DSML｜function_calls>",
    "</｜DSML｜function_calls>",
    "<｜DSML｜tool_calls>",
    "</｜DSML｜tool_calls>",
];
const BEGIN: &str = "<｜tool▁call▁begin｜>";
const SEPARATOR: &str = "<｜tool▁sep｜>";
const END: &str = "<｜tool▁call▁end｜>";
const END_PARAMETER: &str = "</｜DSML｜parameter>";

pub fn read(cursor: &mut Cursor) -> Read<Found> {
    if let Some(wrapper) = cursor.sees_any(&WRAPPERS)? {
        cursor.take(wrapper.len());
        Ok(Found::Markup)
    } else if cursor.eat(BEGIN)? {
        Ok(Found::Calls(vec![tokens(cursor)?]))
    } else if cursor.eat("<｜DSML｜invoke name=\"")? {
        Ok(Found::Calls(vec![elements(cursor)?]))
    } else {
        Err(Miss::No)
    }
}

fn tokens(cursor: &mut Cursor) -> Read<Draft> {
    let mut name = cursor.name()?;
    cursor.eat(SEPARATOR)?;
    // Before V3.1, the name comes after the separator.
    if name == "function" && !cursor.rest.starts_with('{') {
        name = cursor.name()?;
    }
    let is_fenced = cursor.eat_spaced("```json")?;
    let body = cursor.json(&[END, BEGIN, "```"])?;
    if is_fenced {
        cursor.eat_spaced("```")?;
    }
    cursor.eat_spaced(END)?;
    Ok(Draft::new(name, body.text, body.is_closed))
}

fn elements(cursor: &mut Cursor) -> Read<Draft> {
    let name = cursor.name()?;
    cursor.eat("\">")?;
    let mut members = Vec::new();
    while cursor.eat_spaced("<｜DSML｜parameter name=\"")? {
        let key = cursor.take_while(|c| c != '"')?;
        let is_json = cursor.take_while(|c| c != '>')?.contains("string=\"false\"");
        cursor.eat(">")?;
        let (value, _) = cursor.until(|here| here.sees(END_PARAMETER))?;
        cursor.eat(END_PARAMETER)?;
        // What is not valid JSON goes as a string, so that it cannot add members.
        let is_valid = is_json && llm_core::Json::new(value).is_ok();
        members.push((quote(key), if is_valid { value.to_owned() } else { quote(value) }));
    }
    Ok(match cursor.eat_spaced("</｜DSML｜invoke>")? {
        true => Draft::new(name, object(members.into_iter()), true),
        false => Draft::unusable(Some(name), CallErrorKind::CutOff),
    })
}
