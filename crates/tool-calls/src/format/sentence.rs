//! Calls in a model's own markers that are part of a sentence, and so are spoken of and not made.

use nom::{Err, Parser, branch::alt, multi::many0_count, sequence::preceded};

use super::{
    block,
    cursor::{Cursor, Read, first_of, separator, space, tag},
    families::FAMILIES,
    found::Found,
    tokens,
};
use crate::prose::Lead;

/// What `marked` finds, as a mention if a sentence goes on after it.
pub fn unless_spoken_of<'a>(
    marked: fn(Cursor<'a>) -> Read<'a, Found>,
    input: Cursor<'a>,
) -> Read<'a, Found> {
    match marked(input)? {
        (rest, Found::Calls(calls)) if goes_on(input.prose.lead(), rest)? => {
            Ok((rest, Found::Mention(calls)))
        }
        found => Ok(found),
    }
}

fn goes_on(lead: Lead, after: Cursor) -> Result<bool, Err<()>> {
    if lead == Lead::Apart {
        return Ok(false);
    }
    let closer = |input| first_of(FAMILIES, |family| tag(family.markers.close)(input));
    let more = alt((block::read.map(drop), closer.map(drop), tokens::markup.map(drop)));
    let (after, _) = many0_count(preceded(separator, more)).parse(after)?;
    let (next, gap) = space(after)?;
    let Some(first) = next.rest.chars().next() else { return Ok(false) };
    let is_same_line = !gap.contains('\n');
    let is_word = first.is_lowercase();
    let is_caseless = first.is_alphabetic() && !first.is_uppercase();
    Ok(match lead {
        Lead::Sentence if is_same_line => is_caseless || ".,;!?)*_，。".contains(first),
        Lead::Nothing => is_word && is_same_line && !gap.is_empty(),
        _ => is_word && gap.matches('\n').count() <= 1,
    })
}
