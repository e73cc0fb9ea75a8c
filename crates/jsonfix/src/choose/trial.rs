//! Picks the answer by trying a reply's values against the schema.

use std::ops::Range;

use llm_core::{Ending, Repair, RepairError, RepairKind, json::quote};

use super::{first_key, fitting::Fitting, regroup, same_value, split_at_marks};
use crate::{
    locate::{Candidate, Rank, lines},
    read::{Reading, word},
};

/// The most values of one reply that are tried against a schema.
const MAX_TRIES: usize = 64;

/// The best of the `candidates` that fits. They come with the likeliest last.
pub fn best<'a>(
    fitting: Fitting<'a, '_>,
    candidates: Vec<Candidate<'a>>,
    marks: &[Repair],
) -> Result<Reading<'a>, RepairError> {
    let listed = listed_objects(&fitting, &candidates);
    let mut trial = Trial { fitting, fits: Vec::new(), misfits: Vec::new(), error: None };
    for candidate in candidates.into_iter().rev().take(MAX_TRIES) {
        trial.offer_candidate(candidate)?;
    }
    if trial.fits.iter().all(|(_, rank)| *rank <= Rank::Mention) && trial.misfits.is_empty() {
        trial.offer_prose(marks)?;
    }
    let verdict = trial.verdict();
    // Where one object had to be put in a list, or would not do, the others belong in it too.
    let is_wrapped = |chosen: &Reading| {
        chosen.json.starts_with('[')
            && fitting.text[chosen.span.clone()].starts_with('{')
            && !chosen.has(RepairKind::Wrapper)
    };
    match (verdict, listed) {
        (Ok(chosen), Some(listed)) if is_wrapped(&chosen) => fitting.fit(listed),
        (Err(error), Some(listed)) => {
            let keeps_all = |fitted: &Reading| !fitted.has(RepairKind::Wrapper);
            fitting.fit(listed).ok().filter(keeps_all).ok_or(error)
        }
        (verdict, _) => verdict,
    }
}

/// The objects with the schema's keys as an array, if they differ and words stand between them.
fn listed_objects<'a>(fitting: &Fitting, candidates: &[Candidate]) -> Option<Reading<'a>> {
    let is_item = |candidate: &&Candidate| {
        candidate.rank >= Rank::InSentence
            && !candidate.is_aside
            && candidate.first.json.starts_with('{')
            && first_key(&candidate.first).is_some_and(|key| fitting.schema.has_key(key))
    };
    let mut items: Vec<_> = candidates.iter().filter(is_item).collect();
    if items.iter().skip(1).all(|item| same_value(&item.first, &items[0].first)) {
        return None;
    }
    items.sort_by_key(|item| item.first.span.start);
    let mut listed =
        regroup::array(items.iter().flat_map(|item| [&item.first].into_iter().chain(&item.rest)));
    for pair in items.windows(2) {
        // The words between two may have said that the later corrects the earlier.
        listed
            .repairs
            .push(Repair::new(RepairKind::Junk, pair[0].span().end..pair[1].span().start));
    }
    Some(listed)
}

/// Values tried against a schema, the likeliest first.
struct Trial<'a, 's> {
    fitting: Fitting<'a, 's>,
    fits: Vec<(Reading<'a>, Rank)>,
    /// Where the values are that were meant as the answer but do not fit.
    misfits: Vec<Range<usize>>,
    error: Option<RepairError>,
}

impl<'a> Trial<'a, '_> {
    fn offer_candidate(&mut self, candidate: Candidate<'a>) -> Result<(), RepairError> {
        let span = candidate.span();
        let Candidate { first, rest: mut parts, rank, .. } = candidate;
        if parts.is_empty() {
            return self.offer(first, rank);
        }
        parts.insert(0, first);
        let written = &self.fitting.text[span.clone()];
        // Of `1, 2, 3`, no one number is the answer.
        let are_scalars = !parts.iter().any(|part| part.json.starts_with(['{', '[']));
        let sequence = regroup::array(&parts);
        let whole = match word::is_grouped_number(written) {
            true => Some(Reading::rewritten(quote(written), RepairKind::UnquotedString, span)),
            false => regroup::object(&parts),
        };
        let error = match self.fitting.fit(sequence) {
            Ok(fitted) => {
                self.fits.push((fitted, rank));
                return Ok(());
            }
            Err(error @ RepairError::TooManyParts(_)) => return Err(error),
            Err(error) => error,
        };
        let merged = whole.and_then(|whole| self.fitting.fit(whole).ok());
        if let Some(merged) = merged.filter(|merged| !merged.has(RepairKind::UnknownKey)) {
            self.fits.push((merged, rank));
        } else if are_scalars {
            self.error.get_or_insert(error);
        } else {
            for part in parts.into_iter().rev().take(MAX_TRIES) {
                self.offer(part, rank)?;
            }
        }
        Ok(())
    }

    /// Tries the text between `marks` as an answer that is not JSON at all.
    fn offer_prose(&mut self, marks: &[Repair]) -> Result<(), RepairError> {
        let Fitting { text, schema, max_parts, stopped } = self.fitting;
        let mut passages = Vec::new();
        split_at_marks(text.as_bytes(), 0..text.len(), marks, |kind, part| {
            if kind.is_none() {
                passages.push(part);
            }
        });
        for passage in passages.iter().rev().take(MAX_TRIES) {
            if let Some(reading) =
                lines::key_values(text, passage.clone(), schema, max_parts, stopped)?
            {
                self.offer(reading, Rank::Alone)?;
            } else if passages.len() == 1
                && let Some(word) = lines::bare_choice(text, passage.clone(), schema)
                && let Ok(fitted) = self.fitting.fit(word)
            {
                self.fits.push((fitted, Rank::Alone));
            }
        }
        Ok(())
    }

    fn offer(&mut self, reading: Reading<'a>, rank: Rank) -> Result<(), RepairError> {
        let span = reading.span.clone();
        let was_meant = reading.ending == Ending::Cut
            || first_key(&reading).is_some_and(|key| self.fitting.schema.has_key(key));
        match self.fitting.fit(reading) {
            // A citation passes only for a list of numbers that it already is.
            Ok(fitted)
                if rank == Rank::Citation
                    && (fitted.json.len() <= 2
                        || fitted.json != self.fitting.text[span.clone()])
                    && !fitted.json.contains(':') => {}
            Ok(fitted) => self.fits.push((fitted, rank)),
            Err(error @ RepairError::TooManyParts(_)) => return Err(error),
            Err(error) if rank > Rank::Mention => {
                self.misfits.extend((was_meant && rank != Rank::Template).then_some(span));
                self.error.get_or_insert(error);
            }
            Err(_) => {}
        }
        Ok(())
    }

    fn verdict(mut self) -> Result<Reading<'a>, RepairError> {
        self.fits.sort_by_key(|(_, rank)| std::cmp::Reverse(*rank));
        let mut fits = self.fits.into_iter();
        let Some((mut chosen, rank)) =
            fits.next().filter(|(_, rank)| *rank > Rank::Template || self.error.is_none())
        else {
            return Err(self.error.unwrap_or(RepairError::NoAnswer));
        };
        let rival = fits.find(|(other, other_rank)| {
            *other_rank >= Rank::InSentence.min(rank) && !same_value(other, &chosen)
        });
        // An example that fits must not pass for the answer after it that does not.
        let doubted = (rival.map(|(rival, _)| rival.span))
            .or_else(|| self.misfits.into_iter().find(|span| span.start > chosen.span.start))
            .or_else(|| (rank <= Rank::InPassing).then(|| chosen.span.clone()));
        chosen.repairs.extend(doubted.map(|span| Repair::new(RepairKind::OtherAnswer, span)));
        Ok(chosen)
    }
}
