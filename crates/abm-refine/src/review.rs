//! The files that people and scripts read after a run: the review, the metrics and the evaluation.

use std::collections::{BTreeMap, HashMap};

use llm_core::{Json, Usage, text::excerpt};
use serde::Serialize;
use serde_json::json;

use crate::{Attribution, Report, accept::accept, book::Chapter, plan::Plan};

/// `text` on one line, with all that Markdown would act on escaped.
fn plain(text: &str) -> String {
    let text = excerpt(text, usize::MAX);
    let (mut escaped, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        // Within a word, these make links.
        let joins = ".:@".contains(c)
            && chars.peek().is_some_and(|next| next.is_alphanumeric() || *next == '/');
        escaped.extend((joins || "\\`*_~[]<>#|&$".contains(c)).then_some('\\'));
        escaped.push(c);
    }
    escaped
}

pub fn markdown(report: &Report) -> String {
    let mut page = format!(
        "# LLM refinement summary\n\n- candidates processed: {}\n- spans modified: {}\n",
        report.candidates,
        report.changes.len()
    );
    for (count, what) in [
        (report.without_roster, "skipped for an empty roster"),
        (report.failed, "left for failed requests"),
    ] {
        page.extend((count > 0).then(|| format!("- {what}: {count}\n")));
    }
    page.push('\n');
    page.extend(report.chapters.iter().map(|count| {
        format!("- ch {}: Unknown {}/{}\n", count.chapter_index, count.unknown, count.quotes)
    }));
    page.extend((!report.changes.is_empty()).then_some("\n## Changes\n\n"));
    let show =
        |said_by: &Attribution| format!("{} ({:.2})", plain(&said_by.speaker), said_by.confidence);
    page.extend(report.changes.iter().map(|change| {
        let (id, quote) = (plain(change.id.as_str()), plain(&change.quote));
        format!(
            "- ch {}, span {id}: {} → {}: {quote}\n",
            change.chapter_index,
            show(&change.from),
            show(&change.to)
        )
    }));
    page
}

#[derive(Serialize)]
struct Metric<'a> {
    chapter_index: i64,
    id: &'a Json,
    cache_hit: bool,
    answer: Option<&'a Attribution>,
    accepted: bool,
    requests: usize,
    ms: u128,
    #[serde(flatten)]
    usage: Usage,
}

/// A line for each candidate that could be asked about. A passage's cost stands with its first.
pub fn metrics(plan: &Plan) -> String {
    let jobs: HashMap<_, _> = plan.jobs.iter().map(|job| (job.candidates.start, job)).collect();
    let lines = plan.candidates.iter().enumerate().filter_map(|(at, candidate)| {
        let (chapter, job, answer) =
            (&plan.chapters[candidate.chapter], jobs.get(&at), candidate.answer.as_ref());
        let span = &chapter.spans[candidate.span];
        let (requests, ms, usage) =
            job.map(|job| (job.requests, job.time.as_millis(), job.usage)).unwrap_or_default();
        let accepted =
            answer.and_then(|answer| accept(&span.said_by, answer, plan.config)).is_some();
        let metric = Metric {
            chapter_index: chapter.index,
            id: &span.id,
            cache_hit: candidate.is_cached,
            answer,
            accepted,
            requests,
            ms,
            usage,
        };
        Json::encode(&metric).ok()
    });
    lines.map(|line| format!("{}\n", line.compact())).collect()
}

/// The evaluation, as JSON and as Markdown.
pub fn evaluation(report: &Report, chapters: &[Chapter]) -> (String, String) {
    let mut speakers = BTreeMap::<_, usize>::new();
    for span in
        chapters.iter().flat_map(|chapter| &chapter.spans).filter(|span| span.kind.is_some())
    {
        *speakers.entry(span.said_by.speaker.as_str()).or_default() += 1;
    }
    let (quotes, unknown) = report
        .chapters
        .iter()
        .fold((0, 0), |sum, count| (sum.0 + count.quotes, sum.1 + count.unknown));
    let data = json!({
        "quotes": quotes, "unknown": unknown, "candidates": report.candidates, "changed": report.changes.len(),
        "chapters": report.chapters, "speakers": speakers, "accuracy": report.accuracy,
    });
    let mut page = format!(
        "# Evaluation\n\n- quotes: {quotes}\n- Unknown: {unknown}\n- changed: {}\n",
        report.changes.len()
    );
    page.extend(
        report
            .accuracy
            .iter()
            .map(|score| format!("- right: {} of {}\n", score.right, score.scored)),
    );
    page.push_str("\n| Speaker | Quotes |\n|---|---|\n");
    let mut ranked = Vec::from_iter(speakers);
    ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    page.extend(
        ranked.iter().map(|(speaker, count)| format!("| {} | {count} |\n", plain(speaker))),
    );
    (format!("{data:#}\n"), page)
}
