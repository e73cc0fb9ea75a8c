//! The review in Markdown, for the person who finishes the book.

use std::{cmp::Reverse, collections::BTreeMap};

use llm_core::text::excerpt;

use crate::{
    Attribution, Change, Config, Doubt, Report,
    book::{Chapter, Method},
};

/// The most doubts that are listed, the speakers shown for each, and the characters of its quote.
const MAX_DOUBTS: usize = 25;
const MAX_GUESSES: usize = 3;
const QUOTE_LENGTH: usize = 120;

/// `text` on one line, with all that Markdown would act on escaped.
pub fn plain(text: &str) -> String {
    let text = excerpt(text, usize::MAX);
    let mut escaped = String::new();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        // Within a word, these make links.
        let joins = ".:@".contains(c)
            && chars.peek().is_some_and(|next| next.is_alphanumeric() || *next == '/');
        if joins || "\\`*_~[]<>#|&$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// `doubts` come with the least sure first.
pub fn markdown(
    report: &Report,
    chapters: &[Chapter],
    doubts: impl ExactSizeIterator<Item = Doubt>,
    config: &Config,
) -> String {
    let sections = [
        "# LLM refinement summary\n".to_owned(),
        cast(chapters, config),
        least_sure(doubts),
        changes("Labels that the conversation contradicts (not changed)", &report.contradicted),
        counts(report),
        changes("Changes", &report.changes),
    ];
    sections.concat()
}

#[derive(Default)]
struct Part {
    quotes: usize,
    doubtful: usize,
    corrected: usize,
    first_chapter: i64,
}

/// Who needs a voice, the most talkative first.
fn cast(chapters: &[Chapter], config: &Config) -> String {
    let mut parts = BTreeMap::<&str, Part>::new();
    for chapter in chapters {
        for span in chapter.spans.iter().filter(|span| span.kind.is_some()) {
            let new = || Part { first_chapter: chapter.index, ..Part::default() };
            let part = parts.entry(&span.said_by.speaker).or_insert_with(new);
            let is_corrected = span.method == Method::Manual;
            let is_doubtful =
                span.said_by.is_unknown() || span.said_by.confidence < config.skip_threshold;
            part.quotes += 1;
            part.doubtful += usize::from(is_doubtful && !is_corrected);
            part.corrected += usize::from(is_corrected);
        }
    }
    let mut parts = Vec::from_iter(parts);
    parts.sort_by_key(|(_, part)| Reverse(part.quotes));
    let mut page = "\n## Cast\n\n| Speaker | Quotes | Doubtful | Corrected | First chapter |\n|---|---|---|---|---|\n".to_owned();
    for (name, Part { quotes, doubtful, corrected, first_chapter }) in parts {
        page += &format!(
            "| {} | {quotes} | {doubtful} | {corrected} | {first_chapter} |\n",
            plain(name)
        );
    }
    page
}

fn least_sure(doubts: impl ExactSizeIterator<Item = Doubt>) -> String {
    let mut page = match doubts.len() {
        0 => return String::new(),
        count => format!("\n## Least sure quotes ({} of {count})\n\n", count.min(MAX_DOUBTS)),
    };
    page += "| Chapter | Span | Likeliest | Quote |\n|---|---|---|---|\n";
    for doubt in doubts.take(MAX_DOUBTS) {
        let guesses: Vec<_> = doubt.speakers.iter().take(MAX_GUESSES).map(show).collect();
        page += &format!(
            "| {} | {} | {} | {} |\n",
            doubt.chapter_index,
            plain(doubt.id.as_str()),
            if guesses.is_empty() { crate::UNKNOWN.into() } else { guesses.join(", ") },
            plain(&excerpt(&doubt.quote, QUOTE_LENGTH))
        );
    }
    page
}

fn counts(report: &Report) -> String {
    let mut page = format!(
        "\n## Counts\n\n- candidates processed: {}\n- spans modified: {}\n",
        report.candidates,
        report.changes.len()
    );
    for (count, what) in [
        (report.settled, "settled by context"),
        (report.without_roster, "skipped for an empty roster"),
        (report.failed, "left for failed requests"),
    ] {
        if count > 0 {
            page += &format!("- {what}: {count}\n");
        }
    }
    if let Some(score) = report.reliability {
        page +=
            &format!("- probes that the model got right: {} of {}\n", score.right, score.probes);
    }
    page.push('\n');
    page.extend(report.chapters.iter().map(|count| {
        format!("- ch {}: Unknown {}/{}\n", count.chapter_index, count.unknown, count.quotes)
    }));
    page
}

fn show(said_by: &Attribution) -> String {
    format!("{} ({:.2})", plain(&said_by.speaker), said_by.confidence)
}

fn changes(heading: &str, changes: &[Change]) -> String {
    if changes.is_empty() {
        return String::new();
    }
    let mut page = format!("\n## {heading}\n\n");
    for change in changes {
        page += &format!(
            "- ch {}, span {}: {} → {}: {}\n",
            change.chapter_index,
            plain(change.id.as_str()),
            show(&change.from),
            show(&change.to),
            plain(&change.quote)
        );
    }
    page
}
