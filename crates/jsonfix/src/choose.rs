//! Picks the answer among a reply's values, fits it, and completes its report.

use std::{borrow::Cow, ops::Range};

use llm_core::{Ending, Json, Repair, RepairError, RepairKind, Repaired, Schema, Violations};

use crate::{
    locate::{self, Candidate, Rank, Survey, lines},
    read::{Anchors, Context, Reading, look},
    scan::{is_space, skip, skip_back},
};

/// The most values of one reply that are tried against a schema.
const MAX_TRIES: usize = 64;

type Outcome<'a> = Result<Repaired<Cow<'a, str>>, RepairError>;

/// Fits text that is valid JSON.
pub fn valid<'a>(text: &'a str, schema: &dyn Schema) -> Outcome<'a> {
    let anchors = Anchors(vec![(0, text.len() - text.trim_start().len())]);
    let reading = Reading {
        json: text.into(),
        span: 0..text.len(),
        ending: Ending::Complete,
        repairs: Vec::new(),
        anchors,
    };
    let fitted = fit(text, reading, schema).map_err(RepairError::Mismatch)?;
    Ok(report(text, fitted, &[]))
}

/// The answer in text that is not valid JSON.
pub fn best<'a>(context: &Context<'a, '_>) -> Outcome<'a> {
    let text = context.source.text;
    let Survey { mut candidates, marks } = locate::survey(context)?;
    // A model that runs on often starts its answer again, and is cut off in it.
    if let [.., earlier, last] = &candidates[..]
        && last.first.ending == Ending::Cut
        && last.first.span.len() > 2
        && text[earlier.first.span.clone()].starts_with(&text[last.first.span.clone()])
    {
        candidates.pop();
    }
    // Best last: a later value corrects an earlier one.
    candidates.sort_by_key(|candidate| (candidate.rank, !candidate.is_example));
    let mut reading = match context.schema {
        Some(schema) => by_schema(text, candidates, &marks, schema)?,
        None => by_place(candidates)?,
    };
    if reading.json.is_empty() {
        return Err(RepairError::NoAnswer);
    }
    let is_sequence =
        reading.repairs.first().is_some_and(|first| first.kind == RepairKind::Sequence);
    if is_sequence && text[reading.span.end..].trim() == "," {
        reading.ending = reading.ending.max(Ending::Unclosed);
    }
    // A sequence is one level deeper than its values.
    let max_depth = context.source.max_depth;
    if is_sequence && !crate::strict::is_valid(&reading.json, max_depth) {
        return Err(RepairError::TooDeep(max_depth));
    }
    Ok(report(text, reading, &marks))
}

fn by_place(mut candidates: Vec<Candidate<'_>>) -> Result<Reading<'_>, RepairError> {
    let best =
        candidates.pop().filter(|best| best.rank > Rank::Citation).ok_or(RepairError::NoAnswer)?;
    let rank = best.rank;
    let mut chosen = gather(best);
    let rival = candidates.iter().rev().find(|other| {
        let alike = other.rank >= Rank::InSentence
            && first_key(&other.first).is_some_and(|key| Some(key) == first_key(&chosen));
        (other.rank == rank || alike) && !same_value(&other.first, &chosen)
    });
    let doubted = rival
        .map(|rival| rival.first.span.clone())
        .or((rank == Rank::InCode).then(|| chosen.span.clone()));
    chosen.repairs.extend(doubted.map(|span| Repair::new(RepairKind::OtherAnswer, span)));
    Ok(chosen)
}

fn by_schema<'a>(
    text: &'a str,
    candidates: Vec<Candidate<'a>>,
    marks: &[Repair],
    schema: &dyn Schema,
) -> Result<Reading<'a>, RepairError> {
    let mut trial = Trial { text, schema, fits: Vec::new(), misfits: Vec::new(), error: None };
    for candidate in candidates.into_iter().rev().take(MAX_TRIES) {
        let rank = candidate.rank;
        let parts: Vec<_> = match candidate.rest.is_empty() {
            true => Vec::new(),
            false => candidate
                .rest
                .iter()
                .rev()
                .chain([&candidate.first])
                .take(MAX_TRIES)
                .cloned()
                .collect(),
        };
        if !trial.offer(gather(candidate), rank, parts.is_empty()) {
            parts.into_iter().for_each(|part| _ = trial.offer(part, rank, true));
        }
    }
    if trial.fits.iter().all(|(_, rank)| *rank == Rank::Citation) && trial.misfits.is_empty() {
        let passages: Vec<_> = gaps(text, 0..text.len(), marks).collect();
        for passage in passages.iter().rev().take(MAX_TRIES) {
            let whole = || {
                (passages.len() == 1)
                    .then(|| lines::bare_choice(text, passage.clone(), schema))
                    .flatten()
            };
            match lines::key_values(text, passage.clone(), schema) {
                Some(reading) => _ = trial.offer(reading, Rank::Alone, true),
                None => trial.fits.extend(
                    whole().and_then(|word| Some((fit(text, word, schema).ok()?, Rank::Alone))),
                ),
            }
        }
    }
    trial.verdict()
}

/// Values tried against a schema, the likeliest first.
struct Trial<'a, 's> {
    text: &'a str,
    schema: &'s dyn Schema,
    fits: Vec<(Reading<'a>, Rank)>,
    /// Where the values are that were meant as the answer but do not fit.
    misfits: Vec<Range<usize>>,
    error: Option<RepairError>,
}

impl<'a> Trial<'a, '_> {
    fn offer(&mut self, reading: Reading<'a>, rank: Rank, failure_counts: bool) -> bool {
        let (span, is_cut) = (reading.span.clone(), reading.ending == Ending::Cut);
        let was_meant = is_cut || first_key(&reading).is_some_and(|key| self.schema.has_key(key));
        match fit(self.text, reading, self.schema) {
            // A citation passes only for a list of numbers that it already is.
            Ok(fitted)
                if rank == Rank::Citation
                    && (fitted.json.len() <= 2 || fitted.json != self.text[span.clone()])
                    && !fitted.json.contains(':') =>
            {
                return false;
            }
            Ok(fitted) => self.fits.push((fitted, rank)),
            Err(violations) => {
                if failure_counts && rank > Rank::Citation {
                    self.misfits.extend(was_meant.then_some(span));
                    let error = if is_cut { RepairError::CutShort } else { RepairError::Mismatch };
                    self.error.get_or_insert(error(violations));
                }
                return false;
            }
        }
        true
    }

    fn verdict(mut self) -> Result<Reading<'a>, RepairError> {
        self.fits.sort_by_key(|(_, rank)| std::cmp::Reverse(*rank));
        let mut fits = self.fits.into_iter();
        let Some((mut chosen, rank)) =
            fits.next().filter(|(_, rank)| *rank > Rank::Citation || self.error.is_none())
        else {
            return Err(self.error.unwrap_or(RepairError::NoAnswer));
        };
        let rival = fits.find(|(other, other_rank)| {
            *other_rank >= Rank::InSentence.min(rank) && !same_value(other, &chosen)
        });
        // An example that fits must not pass for the answer after it that does not.
        let doubted = (rival.map(|(rival, _)| rival.span))
            .or_else(|| self.misfits.into_iter().find(|span| span.start > chosen.span.start))
            .or_else(|| (rank <= Rank::InCode).then(|| chosen.span.clone()));
        chosen.repairs.extend(doubted.map(|span| Repair::new(RepairKind::OtherAnswer, span)));
        Ok(chosen)
    }
}

fn first_key<'a>(reading: &'a Reading) -> Option<&'a str> {
    let start =
        skip(reading.json.as_bytes(), 0, |byte| is_space(byte) || byte == b'[' || byte == b'{');
    look::key(&reading.json, start).map(|key| key.name)
}

fn same_value(one: &Reading, other: &Reading) -> bool {
    Json::new(&*one.json).ok() == Json::new(&*other.json).ok()
}

/// The candidate's value, or its values as an array.
fn gather(candidate: Candidate<'_>) -> Reading<'_> {
    if candidate.rest.is_empty() {
        return candidate.first;
    }
    let span = candidate.first.span.start..candidate.last().span.end;
    let mut repairs = vec![Repair::new(RepairKind::Sequence, span.clone())];
    let (mut json, mut anchors, mut ending) =
        (String::new(), vec![(0, span.start)], Ending::Complete);
    for part in [candidate.first].into_iter().chain(candidate.rest) {
        json.push_str(if json.is_empty() { "[" } else { ", " });
        anchors.extend(part.anchors.0.iter().map(|(output, input)| (json.len() + output, *input)));
        json.push_str(&part.json);
        repairs.extend(part.repairs);
        ending = ending.max(part.ending);
    }
    json.push(']');
    Reading { json: json.into(), span, ending, repairs, anchors: Anchors(anchors) }
}

fn fit<'a>(
    text: &str,
    mut reading: Reading<'a>,
    schema: &dyn Schema,
) -> Result<Reading<'a>, Violations> {
    let json = Json::new(&*reading.json)
        .map_err(|error| llm_core::Violation::new("", error.to_string()))?;
    let fitted = schema.fit(&json)?;
    schema.reject_echo(&fitted.value)?;
    if fitted.repairs.is_empty() {
        return Ok(reading);
    }
    let origin = |position| {
        let near = reading.anchors.origin(position).clamp(reading.span.start, reading.span.end);
        (0..=near).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
    };
    let placed = fitted.repairs.iter().map(|repair| {
        Repair::new(repair.kind, origin(repair.start)..origin(repair.end).max(origin(repair.start)))
    });
    let placed: Vec<_> = placed.collect();
    reading.repairs.extend(placed);
    Ok(Reading { json: fitted.value.to_string().into(), ..reading })
}

/// The stretches of `range` between `marks` that hold more than white space.
fn gaps(text: &str, range: Range<usize>, marks: &[Repair]) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut from) = (text.as_bytes(), range.start);
    let inside =
        marks.iter().filter(move |mark| mark.start >= range.start && mark.end <= range.end);
    inside.map(|mark| (mark.start, mark.end)).chain([(range.end, range.end)]).filter_map(
        move |(until, next)| {
            let start = skip(&bytes[..until], std::mem::replace(&mut from, next), is_space);
            (start < until).then(|| start..skip_back(bytes, start, until, is_space))
        },
    )
}

/// Adds the removal of all that surrounds the value to its repairs.
fn report<'a>(text: &str, reading: Reading<'a>, marks: &[Repair]) -> Repaired<Cow<'a, str>> {
    let Reading { json, span, ending, mut repairs, .. } = reading;
    let around = |range: Range<usize>, repairs: &mut Vec<Repair>| {
        let first = repairs.len();
        repairs
            .extend(marks.iter().filter(|mark| mark.start >= range.start && mark.end <= range.end));
        repairs.extend(gaps(text, range, marks).map(|gap| {
            let is_closers = text[gap.clone()]
                .bytes()
                .all(|byte| is_space(byte) || byte == b'}' || byte == b']');
            Repair::new(if is_closers { RepairKind::ExtraCloser } else { RepairKind::Prose }, gap)
        }));
        repairs[first..].sort_by_key(|repair| repair.start);
        repairs.len() - first
    };
    let before = around(0..span.start, &mut repairs);
    repairs.rotate_right(before);
    around(span.end..text.len(), &mut repairs);
    if !repairs.is_sorted_by_key(|repair| repair.start) {
        repairs.sort_by_key(|repair| repair.start);
    }
    Repaired::new(json, ending, repairs)
}
