//! Settling each candidate, and writing the book with its report.

use std::collections::BTreeMap;

use dialogue::Context;

use super::Draft;
use crate::{
    Attribution, Change, Doubt, Error, Report, accept,
    ask::Answers,
    book::{self, Chapter, Method, Span, SpanIndex},
    corrections::{self, Corrections},
    edits, layout,
    output::{self, Metric},
    review,
    written::Written,
};

impl Draft {
    /// Writes the book, and the other files that were asked for.
    ///
    /// # Errors
    /// If a file cannot be written, or the last output holds edits and can no longer be read.
    pub fn write(mut self) -> Result<Report, Error> {
        self.keep_late_edits()?;
        let metrics = self.decide();
        self.keep_unrecorded_edits()?;
        let changed = self.originals.keys().map(|&place| self.span(place));
        let text = layout::rewrite(self.book.as_str(), changed);
        Written::save(&self.files.out_json, &text, &self.chapters)?;
        let report = self.report();
        if let Some(path) = &self.files.out_md {
            let mut doubts: Vec<_> = self.doubts().collect();
            doubts.sort_by(|(_, one), (_, other)| one.total_cmp(other));
            let doubts = doubts
                .iter()
                .map(|(place, _)| Doubt::new(&self.chapters, self.context.as_ref(), *place));
            output::save(path, &review::markdown(&report, &self.chapters, doubts, &self.config))?;
        }
        if let Some(path) = &self.files.metrics {
            output::add_metrics(path, &self.chapters, &metrics)?;
        }
        if let Some(folder) = &self.files.eval_dir {
            output::save_evaluation(folder, &self.files.out_json, &report, &self.chapters)?;
        }
        Ok(report)
    }

    /// The old output may have been edited during the run, and hold the only copy of a correction.
    fn keep_late_edits(&mut self) -> Result<(), Error> {
        self.corrections.save()?;
        let (mut corrections, decided) =
            Corrections::gather(&self.files, &self.chapters, &mut Vec::new())?;
        corrections.save()?;
        for (place, speaker) in decided {
            self.set_by_hand(place, &speaker);
        }
        Ok(())
    }

    /// Edits to an output that has no record show only beside what this run has decided.
    fn keep_unrecorded_edits(&mut self) -> Result<(), Error> {
        let asked = &self.answers.asked;
        let is_all_cached = !asked.is_empty() && asked.iter().all(|asked| asked.is_cached);
        let is_repeatable = |span: &Span| match span.method {
            Method::Context => self.context.is_some(),
            Method::Model => is_all_cached,
            Method::Manual | Method::StageA => false,
        };
        let found = edits::in_unrecorded_output(&self.files, &self.chapters, is_repeatable)?;
        self.report.warnings.extend(found.warning);
        for (place, speaker) in corrections::place(&found.edits, &self.chapters) {
            if self.span(place).method != Method::Manual {
                self.corrections.add(&self.chapters[place.chapter], place.span, &speaker)?;
                self.set_by_hand(place, &speaker);
            }
        }
        Ok(())
    }

    /// Writes each answer that is taken into its span, and gives what became of each candidate.
    fn decide(&mut self) -> Vec<Metric> {
        let mut metrics: Vec<_> = self.answers.asked.iter().cloned().map(Metric::from).collect();
        if let Some(context) = &self.context {
            let mut asked: BTreeMap<_, _> =
                metrics.into_iter().map(|metric| (metric.asked.place, metric)).collect();
            let answered = book::candidates(&self.chapters).filter_map(|place| {
                let mut metric = asked.remove(&place).unwrap_or_else(|| Metric::unasked(place));
                let mut best = accept::best(context, place, &self.span(place).said_by)?;
                // An unmeasured vote is too light to carry a quote over the floor, even a toss-up.
                // So where context agrees with it, it counts as it does with no context.
                if self.answers.reliability.is_none()
                    && let Some(vote) = &metric.asked.answer
                    && vote.speaker == best.speaker
                {
                    best.confidence = best.confidence.max(vote.confidence);
                }
                metric.asked.answer = Some(best);
                Some(metric)
            });
            metrics = answered.collect();
        }
        let votes: BTreeMap<_, _> =
            self.answers.votes().map(|(place, name)| (place, name.to_owned())).collect();
        for metric in &mut metrics {
            let place = metric.asked.place;
            // A person may have answered since the model did.
            if !self.span(place).is_candidate {
                continue;
            }
            let Some(answer) = &metric.asked.answer else { continue };
            let Some(to) = accept::replacement(self.span(place), answer, &self.config) else {
                continue;
            };
            let is_models = self.context.is_none() || votes.get(&place) == Some(&to.speaker);
            self.set(place, to, if is_models { Method::Model } else { Method::Context });
            metric.accepted = true;
        }
        metrics
    }

    fn change(&self, place: SpanIndex, from: &Attribution, to: &Attribution) -> Change {
        let chapter = &self.chapters[place.chapter];
        Change {
            chapter_index: chapter.index,
            id: self.span(place).id.clone(),
            quote: chapter.quote(place.span).into(),
            from: from.clone(),
            to: to.clone(),
        }
    }

    fn report(&self) -> Report {
        let Answers { asked, abandoned, failure, reliability } = &self.answers;
        let contradictions = self.context.iter().flat_map(Context::contradictions);
        let spans = self.chapters.iter().flat_map(|chapter| &chapter.spans);
        let chapters: Vec<_> = self.chapters.iter().map(Chapter::count).collect();
        Report {
            cache_hits: asked.iter().filter(|asked| asked.is_cached).count(),
            failed: abandoned + asked.iter().filter(|asked| asked.answer.is_none()).count(),
            failure: failure.clone(),
            requests: asked.iter().map(|asked| asked.cost.requests).sum(),
            usage: asked.iter().fold(Default::default(), |sum, asked| sum + asked.cost.usage),
            changes: self
                .originals
                .iter()
                .map(|(&place, from)| self.change(place, from, &self.span(place).said_by))
                .collect(),
            unknown: chapters.iter().map(|chapter| chapter.unknown).sum(),
            chapters,
            accuracy: self.gold.as_ref().map(|gold| gold.score(&self.chapters)),
            corrections: spans.filter(|span| span.method == Method::Manual).count(),
            reliability: *reliability,
            contradicted: contradictions
                .map(|(place, to)| self.change(place, &self.span(place).said_by, &to))
                .collect(),
            ..self.report.clone()
        }
    }
}
