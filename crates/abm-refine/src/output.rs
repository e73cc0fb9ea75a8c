//! The files that scripts read after a run: the metrics and the evaluation.

use std::{collections::BTreeMap, fs, io::Write, path::Path};

use llm_core::{Json, Usage};
use serde::Serialize;
use serde_json::json;

use crate::{
    Attribution, Error, Report,
    book::{Chapter, SpanIndex},
    config::with_suffix,
    plan::{Asked, Cost},
    review,
};

pub fn save(path: &Path, content: &str) -> Result<(), Error> {
    text_file::replace(path, content.as_bytes()).map_err(Error::write(path))
}

/// What became of one candidate.
pub struct Metric {
    pub asked: Asked,
    pub accepted: bool,
}

impl Metric {
    pub fn unasked(place: SpanIndex) -> Self {
        Asked { place, answer: None, is_cached: false, cost: Cost::default() }.into()
    }
}

impl From<Asked> for Metric {
    fn from(asked: Asked) -> Self {
        Self { asked, accepted: false }
    }
}

#[derive(Serialize)]
struct Line<'a> {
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

/// Adds a line for each metric to the file.
pub fn add_metrics(path: &Path, chapters: &[Chapter], metrics: &[Metric]) -> Result<(), Error> {
    let lines = metrics.iter().filter_map(|Metric { asked, accepted }| {
        let chapter = &chapters[asked.place.chapter];
        let line = Line {
            chapter_index: chapter.index,
            id: &chapter.spans[asked.place.span].id,
            cache_hit: asked.is_cached,
            answer: asked.answer.as_ref(),
            accepted: *accepted,
            requests: asked.cost.requests,
            ms: asked.cost.time.as_millis(),
            usage: asked.cost.usage,
        };
        Json::encode(&line).ok()
    });
    let lines: String = lines.map(|line| format!("{}\n", line.compact())).collect();
    append(path, &lines).map_err(Error::write(path))
}

fn append(path: &Path, lines: &str) -> std::io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    fs::File::options().create(true).append(true).open(path)?.write_all(lines.as_bytes())
}

/// Writes the evaluation into `folder`, as JSON and as Markdown, under the name of the book at `out_json`.
pub fn save_evaluation(
    folder: &Path,
    out_json: &Path,
    report: &Report,
    chapters: &[Chapter],
) -> Result<(), Error> {
    let (data, page) = evaluation(report, chapters);
    let stem = folder.join(out_json.file_stem().unwrap_or_default());
    save(&with_suffix(&stem, ".eval.json"), &data)?;
    save(&with_suffix(&stem, ".eval.md"), &page)
}

fn evaluation(report: &Report, chapters: &[Chapter]) -> (String, String) {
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
    if let Some(score) = &report.accuracy {
        page += &format!("- right: {} of {}\n", score.right, score.scored);
    }
    page.push_str("\n| Speaker | Quotes |\n|---|---|\n");
    let mut ranked = Vec::from_iter(speakers);
    ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    page.extend(
        ranked.iter().map(|(speaker, count)| format!("| {} | {count} |\n", review::plain(speaker))),
    );
    (format!("{data:#}\n"), page)
}
