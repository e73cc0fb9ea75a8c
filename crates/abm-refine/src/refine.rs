//! One run, from reading the book to writing it.

use std::{fs, io::Write, path::Path};

use llm_core::{ChatError, Json, file};

use crate::{
    Attribution, Backend, Change, ChapterCount, Config, Error, Estimate, Event, Files, Report,
    accept::accept,
    book::{self, Chapter},
    cache::Cache,
    gold::Gold,
    layout,
    plan::Plan,
    poll::Poll,
    review,
    roster::Entries,
};

/// Refines the book at `files.tagged`, and writes it to `files.out_json`.
///
/// All input is checked before the first request. Each decision is cached as it is made, so a run
/// that is dropped or killed goes on where it stopped. If some requests fail, the book is still
/// written: see [`Report::failed`]. Files are read and written on the calling thread.
pub async fn refine_document(
    files: &Files,
    backend: &Backend,
    config: &Config,
) -> Result<Report, Error> {
    refine_document_with(files, backend, config, |_| {}).await
}

/// The same, telling `watch` how it goes.
pub async fn refine_document_with(
    files: &Files,
    backend: &Backend,
    config: &Config,
    mut watch: impl FnMut(Event) + Send,
) -> Result<Report, Error> {
    let (book, corrections, gold) = read(files, config)?;
    let mut chapters =
        book::read(book.view(), &corrections, config).map_err(Error::invalid(&files.tagged))?;
    for path in [&files.out_json].into_iter().chain(&files.out_md) {
        file::prepare(path).map_err(Error::write(path))?;
    }
    let mut warnings = Vec::new();
    let mut watch = |event: Event| {
        if let Event::Warning(warning) = &event {
            warnings.push(warning.clone());
        }
        watch(event);
    };
    let mut cache = Cache::open(files.cache_path(), true);
    let mut plan = Plan::new(&chapters, &backend.id, config, &mut cache);
    cache.take_warnings().into_iter().for_each(|warning| watch(Event::Warning(warning)));
    let failure = if plan.jobs.is_empty() {
        None
    } else {
        ask(&mut plan, backend, &mut cache, &mut watch).await?
    };

    let metrics = files.metrics.as_ref().map(|path| (path, review::metrics(&plan)));
    let (accepted, mut report) = (accepted(&plan), Report { failure, warnings, ..tally(&plan) });
    let edits =
        accepted.iter().map(|(chapter, span, to)| (chapters[*chapter].spans[*span].source, to));
    save(&files.out_json, &layout::rewrite(book.as_str(), edits))?;
    report.changes = accepted
        .into_iter()
        .map(|(chapter, span, to)| apply(&mut chapters[chapter], span, to))
        .collect();
    report.chapters = chapters.iter().map(count).collect();
    report.accuracy = gold.map(|gold| gold.score(&chapters));

    if let Some(path) = &files.out_md {
        save(path, &review::markdown(&report))?;
    }
    if let Some((path, lines)) = metrics {
        append(path, &lines).map_err(Error::write(path))?;
    }
    if let Some(folder) = &files.eval_dir {
        let (data, page) = review::evaluation(&report, &chapters);
        let stem = files.out_json.file_stem().unwrap_or_default().to_string_lossy();
        save(&folder.join(format!("{stem}.eval.json")), &data)?;
        save(&folder.join(format!("{stem}.eval.md")), &page)?;
    }
    Ok(report)
}

/// What a run with the model `model` would do. Nothing is sent or written.
pub fn estimate(files: &Files, model: &str, config: &Config) -> Result<Estimate, Error> {
    let (book, corrections, _) = read(files, config)?;
    let chapters =
        book::read(book.view(), &corrections, config).map_err(Error::invalid(&files.tagged))?;
    let mut cache = Cache::open(files.cache_path(), false);
    Ok(Plan::new(&chapters, model, config, &mut cache).estimate(cache.take_warnings()))
}

fn read(files: &Files, config: &Config) -> Result<(Json, Entries, Option<Gold>), Error> {
    config.check()?;
    files.check()?;
    let json = |path: &Path| {
        Json::new(config.read(path)?)
            .map_err(|error| format!("it is not valid JSON ({error}); correct it"))
            .map_err(Error::invalid(path))
    };
    let corrections = files
        .roster
        .as_deref()
        .map(|path| Entries::read(json(path)?.view()).map_err(Error::invalid(path)));
    let gold = files
        .gold
        .as_deref()
        .map(|path| Gold::read(&config.read(path)?).map_err(Error::invalid(path)));
    Ok((json(&files.tagged)?, corrections.transpose()?.unwrap_or_default(), gold.transpose()?))
}

async fn ask(
    plan: &mut Plan<'_>,
    backend: &Backend,
    cache: &mut Cache,
    watch: &mut (dyn FnMut(Event) + Send),
) -> Result<Option<ChatError>, Error> {
    let work = async {
        if let Some(service) = &backend.service {
            watch(Event::Readying);
            service.ready(&backend.id).await?;
        }
        Poll::new(plan, backend, cache).run(watch).await.map_err(Error::Unavailable)
    };
    let outcome = work.await;
    if let Some(service) = &backend.service {
        service.stop().await;
    }
    plan.share_answers();
    outcome
}

/// The chapter, span and new attribution of each answer that is taken, in the book's order.
fn accepted(plan: &Plan) -> Vec<(usize, usize, Attribution)> {
    let taken = plan.candidates.iter().filter_map(|candidate| {
        let old = &plan.chapters[candidate.chapter].spans[candidate.span].said_by;
        Some((
            candidate.chapter,
            candidate.span,
            accept(old, candidate.answer.as_ref()?, plan.config)?,
        ))
    });
    let mut taken = Vec::from_iter(taken);
    taken.sort_by_key(|(chapter, span, _)| (*chapter, *span));
    taken
}

fn tally(plan: &Plan) -> Report {
    Report {
        candidates: plan.candidates.len() + plan.without_roster,
        cache_hits: plan.cache_hits(),
        without_roster: plan.without_roster,
        failed: plan.candidates.iter().filter(|candidate| candidate.answer.is_none()).count(),
        requests: plan.jobs.iter().map(|job| job.requests).sum(),
        usage: plan.jobs.iter().fold(Default::default(), |sum, job| sum + job.usage),
        ..Report::default()
    }
}

fn apply(chapter: &mut Chapter, span: usize, to: Attribution) -> Change {
    let span = &mut chapter.spans[span];
    let from = std::mem::replace(&mut span.said_by, to.clone());
    Change {
        chapter_index: chapter.index,
        id: span.id.clone(),
        quote: chapter.text[span.range.clone()].into(),
        from,
        to,
    }
}

fn count(chapter: &Chapter) -> ChapterCount {
    let quotes = || chapter.spans.iter().filter(|span| span.kind.is_some());
    ChapterCount {
        chapter_index: chapter.index,
        quotes: quotes().count(),
        unknown: quotes().filter(|span| span.said_by.is_unknown()).count(),
    }
}

fn save(path: &Path, content: &str) -> Result<(), Error> {
    file::replace(path, content.as_bytes()).map_err(Error::write(path))
}

fn append(path: &Path, lines: &str) -> std::io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    fs::File::options().create(true).append(true).open(path)?.write_all(lines.as_bytes())
}
