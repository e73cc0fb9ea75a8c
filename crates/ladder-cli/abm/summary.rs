//! What is said when a run ends.

use ladder::{
    abm_refine::{Accuracy, Estimate, Files, Report, Strategy},
    llm_core::text::excerpt,
};

use crate::{
    failure::{Failure, Outcome},
    output::{self, plural},
};

/// The most contradicted labels that are shown, and the characters of each one's quote.
const MAX_CONTRADICTED: usize = 5;
const QUOTE_LENGTH: usize = 40;

pub fn estimate(plan: &Estimate) -> Outcome {
    super::warn_of(&plan.warnings);
    output::text(&plan.to_string())
}

pub fn report(report: &Report, files: &Files, strategy: Strategy) -> Outcome {
    if report.without_roster > 0 {
        output::warn(&format!(
            "an empty roster left {} unasked; give names with --roster or --book-roster",
            plural(report.without_roster, "quote")
        ));
    }
    contradicted(report);
    counts(report, strategy);
    if report.corrections > 0 {
        let path = files.corrections_path();
        output::note(&format!(
            "{} kept in {}",
            plural(report.corrections, "correction"),
            path.display()
        ));
    }
    if let Some(score) = &report.accuracy {
        accuracy(score)?;
    }
    match &report.failure {
        Some(error) => Err(Failure::NoResult(format!(
            "the book is written, but {} got no answer ({error}); run the same command again to ask only those",
            plural(report.failed, "quote")
        ))),
        None => Ok(()),
    }
}

fn contradicted(report: &Report) {
    let count = report.contradicted.len();
    if count == 0 {
        return;
    }
    let rest = if count > MAX_CONTRADICTED { "; --out-md lists them all" } else { "" };
    output::note(&format!(
        "the conversation contradicts {} of Stage A, left unchanged{rest}:",
        plural(count, "confident label")
    ));
    for label in report.contradicted.iter().take(MAX_CONTRADICTED) {
        let [id, from, to, quote] =
            [label.id.as_str(), &label.from.speaker, &label.to.speaker, &label.quote]
                .map(|text| excerpt(text, QUOTE_LENGTH));
        output::note(&format!(
            "  chapter {}, span {id}: {to} ({:.2}) rather than {from}: {quote}",
            label.chapter_index, label.to.confidence
        ));
    }
}

fn counts(report: &Report, strategy: Strategy) {
    let mut parts = vec![plural(report.candidates, "candidate")];
    if strategy != Strategy::Model {
        parts.push(format!("{} settled by context", report.settled));
    }
    if strategy != Strategy::Context {
        parts.push(format!("{} from the cache", report.cache_hits));
    }
    output::note(&format!(
        "{}, {} changed; {} still Unknown",
        parts.join(", "),
        report.changes.len(),
        report.unknown
    ));
    if strategy != Strategy::Context {
        output::note(&format!(
            "{}; tokens: {} read, {} written",
            plural(report.requests, "request"),
            report.usage.prompt_tokens,
            report.usage.completion_tokens
        ));
    }
    if let Some(score) = report.reliability.filter(|score| !score.is_too_low()) {
        output::note(&format!(
            "the model was right on {} of {} that context is sure of",
            score.right,
            plural(score.probes, "quote")
        ));
    }
}

fn accuracy(score: &Accuracy) -> Outcome {
    if score.unmatched > 0 {
        output::warn(&format!(
            "the book has no span for {}",
            plural(score.unmatched, "gold label")
        ));
    }
    let share = |count: usize| {
        let percent = 100.0 * count as f64 / score.scored.max(1) as f64;
        format!("{percent:.1}% ({count}/{})", score.scored)
    };
    output::text(&format!(
        "accuracy: {}\nleft Unknown: {}\neach chapter's commonest speaker: {}",
        share(score.right),
        share(score.unknown),
        share(score.baseline)
    ))
}
