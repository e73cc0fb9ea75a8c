//! Finding what a person has changed in a book's JSON.

use std::{fs, path::Path};

use llm_core::Json;

use crate::{
    Config, Error, Files,
    book::{self, Chapter, Method, Span},
    config::with_suffix,
    corrections::Correction,
    input,
    roster::Entries,
    written::{Speakers, Written},
};

/// The spans of `chapters` that are marked as a person's, or that pass `is_edited`.
fn decisions(chapters: &[Chapter], is_edited: impl Fn(&Chapter, &Span) -> bool) -> Vec<Correction> {
    let mut found = Vec::new();
    for chapter in chapters {
        for (at, span) in chapter.spans.iter().enumerate() {
            let is_decided = span.method == Method::Manual || is_edited(chapter, span);
            if is_decided && !span.said_by.speaker.trim().is_empty() {
                found.push(Correction::new(chapter, at, &span.said_by.speaker));
            }
        }
    }
    found
}

/// A person's decisions in the input, which may be the output of an earlier run.
pub fn in_input(files: &Files, chapters: &[Chapter]) -> Result<Vec<Correction>, Error> {
    let record = Written::beside(&files.tagged)?;
    let written = record.map(|record| record.speakers()).unwrap_or_default();
    Ok(decisions(chapters, |chapter, span| written.is_edited(chapter, span)))
}

/// Whether a run would replace a file other than its input.
fn has_last_output(files: &Files) -> bool {
    files.out_json.is_file() && !text_file::is_same(&files.out_json, &files.tagged)
}

/// Whether the file has this JSON string, in any case and in any usual encoding.
fn holds(path: &Path, string: &str) -> bool {
    let mut bytes = fs::read(path).unwrap_or_default();
    bytes.retain(|byte| *byte != 0);
    bytes.split(|byte| *byte == b'"').any(|piece| piece.eq_ignore_ascii_case(string.as_bytes()))
}

fn read_book(path: &Path, text: String) -> Result<Vec<Chapter>, Error> {
    let chapters = Json::new(text)
        .map_err(|error| format!("it is not valid JSON ({error})"))
        .and_then(|book| book::read(book.view(), &Entries::default(), &Config::default()));
    let lost =
        |fault| format!("its corrections would be lost, so mend it or move it away: {fault}");
    chapters.map_err(lost).map_err(Error::invalid(path))
}

/// A person's decisions in the output of the last run, which this run on `chapters` will replace.
pub fn in_last_output(files: &Files, chapters: &[Chapter]) -> Result<Vec<Correction>, Error> {
    let path = &files.out_json;
    if !has_last_output(files) {
        return Ok(Vec::new());
    }
    let record = Written::beside(path)?;
    let text = input::text(path);
    if let (Some(record), Ok(text)) = (&record, &text)
        && record.is_of(text)
        && !text.contains("\"manual\"")
    {
        return Ok(Vec::new());
    }
    let last = match text.and_then(|text| read_book(path, text)) {
        Ok(last) => last,
        Err(error) if holds(path, "speaker") || holds(path, "manual") => return Err(error),
        // A file with no speakers is simply replaced, whatever it is.
        Err(_) => return Ok(Vec::new()),
    };
    if let Some(record) = record {
        let written = record.speakers();
        return Ok(decisions(&last, |chapter, span| written.other_than(chapter, span).is_some()));
    }
    // With no record, only the spans that the run left as Stage A had them can be compared.
    let input = Speakers::of(chapters);
    Ok(decisions(&last, |chapter, span| {
        span.method == Method::StageA && input.is_renamed(chapter, span)
    }))
}

/// What can be saved of an output that has no record, as one of an older release.
#[derive(Default)]
pub struct Unrecorded {
    /// Its spans that differ from this run's by their speaker alone.
    pub edits: Vec<Correction>,
    /// Where it was copied, if it differs in ways that may or may not be a person's.
    pub warning: Option<String>,
}

/// Compares such an output with `chapters`, as this run has decided them. `is_repeatable` tells the
/// spans that the last run, given the same input, must have decided in the same way.
pub fn in_unrecorded_output(
    files: &Files,
    chapters: &[Chapter],
    is_repeatable: impl Fn(&Span) -> bool,
) -> Result<Unrecorded, Error> {
    let path = &files.out_json;
    if !has_last_output(files) || Written::beside(path)?.is_some() {
        return Ok(Unrecorded::default());
    }
    let Ok(last) = input::text(path).and_then(|text| read_book(path, text)) else {
        return Ok(Unrecorded::default());
    };
    let now = Speakers::of(chapters);
    let is_edit =
        |chapter: &Chapter, span: &Span| is_repeatable(span) && now.is_renamed(chapter, span);
    let is_unexplained = |chapter: &Chapter, span: &Span| {
        matches!(span.method, Method::Model | Method::Context)
            && now.other_than(chapter, span).is_some()
            && !is_edit(chapter, span)
    };
    let mut warning = None;
    if last.iter().any(|chapter| chapter.spans.iter().any(|span| is_unexplained(chapter, span))) {
        let copy = with_suffix(path, ".previous");
        fs::copy(path, &copy).map_err(Error::write(&copy))?;
        warning = Some(format!(
            "the last output names other speakers, and nothing shows whether you set them; it is kept as {}",
            copy.display()
        ));
    }
    let edits = decisions(&last, is_edit);
    Ok(Unrecorded { edits, warning })
}
