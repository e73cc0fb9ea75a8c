//! Speakers that a person has decided on, kept across runs in a file of JSON Lines.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
};

use llm_core::{Json, text::excerpt};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Files, UNKNOWN,
    book::{Chapter, SpanIndex},
    edits, gold, input,
    roster::Roster,
};

/// The `format` of each line. One that is written by hand may leave it out.
const FORMAT: u32 = 1;
/// The most characters of a name in a warning.
const NAME_LENGTH: usize = 40;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    format: Option<u32>,
    chapter_index: i64,
    id: Json,
    speaker: String,
    /// Its words, on one line. They find it again if Stage A numbers the spans anew.
    quote: Option<String>,
    /// Its first byte in the chapter, which tells it from another quote of the same words.
    offset: Option<usize>,
}

fn on_one_line(quote: &str) -> String {
    quote.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Correction {
    pub fn new(chapter: &Chapter, span: usize, speaker: &str) -> Self {
        Self {
            format: Some(FORMAT),
            chapter_index: chapter.index,
            id: chapter.spans[span].id.clone(),
            speaker: speaker.into(),
            quote: Some(on_one_line(chapter.quote(span))),
            offset: Some(chapter.spans[span].range.start),
        }
    }
}

/// The text of a file that need not exist.
fn read_if_there(path: &Path) -> Result<String, Error> {
    if path.exists() { input::text(path) } else { Ok(String::new()) }
}

fn read_file(path: &Path) -> Result<Vec<Correction>, Error> {
    let check = |line: Correction| match line.format {
        Some(format) if format > FORMAT => {
            Err(format!("its format, {format}, is from a later release; use that release"))
        }
        _ if line.speaker.trim().is_empty() => Err(format!(
            "chapter {}, span {} has no speaker; give a name, or {UNKNOWN}",
            line.chapter_index,
            excerpt(line.id.as_str(), NAME_LENGTH)
        )),
        _ => Ok(line),
    };
    let lines = gold::read_lines(&read_if_there(path)?);
    lines.and_then(|lines| lines.into_iter().map(check).collect()).map_err(Error::invalid(path))
}

/// The name on a roster that `typed` stands for in `chapter`, or else `typed` itself.
fn canonical<'a>(typed: &'a str, chapter: &'a Chapter, chapters: &'a [Chapter]) -> &'a str {
    let typed = typed.trim();
    let rosters = || chapters.iter().map(|chapter| &chapter.roster);
    if typed.eq_ignore_ascii_case(UNKNOWN) {
        return UNKNOWN;
    }
    if let Some(name) = chapter.roster.resolve(typed) {
        return name;
    }
    if rosters().flat_map(Roster::characters).any(|character| character.name == typed) {
        return typed;
    }
    let elsewhere: BTreeSet<_> = rosters().filter_map(|roster| roster.resolve(typed)).collect();
    match Vec::from_iter(elsewhere)[..] {
        [only] => only,
        _ => typed,
    }
}

/// Finds the span that a correction is for.
#[derive(Default)]
struct Index {
    by_id: HashMap<(i64, String), Vec<SpanIndex>>,
    by_quote: HashMap<(i64, String), Vec<SpanIndex>>,
    by_offset: HashMap<(i64, usize), SpanIndex>,
}

impl Index {
    fn new(chapters: &[Chapter]) -> Self {
        let mut index = Self::default();
        for (at, chapter) in chapters.iter().enumerate() {
            for (span, source) in chapter.spans.iter().enumerate() {
                let place = SpanIndex { chapter: at, span };
                let quote = on_one_line(chapter.quote(span));
                index.by_id.entry((chapter.index, source.id.to_string())).or_default().push(place);
                index.by_offset.insert((chapter.index, source.range.start), place);
                index.by_quote.entry((chapter.index, quote)).or_default().push(place);
            }
        }
        index
    }

    /// The span at its offset or of its id, if that has its words; else the only span of the chapter that has them.
    fn find(&self, correction: &Correction) -> Option<SpanIndex> {
        let only = |places: &[SpanIndex]| match places {
            [only] => Some(*only),
            _ => None,
        };
        let numbered = self.by_id.get(&(correction.chapter_index, correction.id.to_string()));
        let Some(quote) = &correction.quote else { return only(numbered?) };
        let worded = self.by_quote.get(&(correction.chapter_index, on_one_line(quote)))?;
        let both =
            numbered.into_iter().flatten().filter(|place| worded.binary_search(place).is_ok());
        let placed =
            correction.offset.and_then(|at| self.by_offset.get(&(correction.chapter_index, at)));
        let placed = placed.copied().filter(|place| worded.binary_search(place).is_ok());
        placed.or_else(|| only(&Vec::from_iter(both.copied()))).or_else(|| only(worded))
    }

    /// The speaker that `lines` give to each place, by their name on the roster.
    fn speakers(&self, lines: &[Correction], chapters: &[Chapter]) -> BTreeMap<SpanIndex, String> {
        let mut speakers = BTreeMap::new();
        for line in lines {
            if let Some(place) = self.find(line) {
                let speaker = canonical(&line.speaker, &chapters[place.chapter], chapters);
                speakers.insert(place, speaker.to_owned());
            }
        }
        speakers
    }
}

/// The corrections file, and what has yet to be added to it.
pub struct Corrections {
    path: PathBuf,
    unsaved: Vec<Correction>,
}

impl Corrections {
    /// Gathers the decisions in the file, the book and the last output, and gives the speaker of each
    /// place. Where they differ, the file that was changed last holds the person's last word.
    pub fn gather(
        files: &Files,
        chapters: &[Chapter],
        warnings: &mut Vec<String>,
    ) -> Result<(Self, BTreeMap<SpanIndex, String>), Error> {
        let path = files.corrections_path();
        let saved = read_file(&path)?;
        let in_book = edits::in_input(files, chapters)?;
        let in_output = edits::in_last_output(files, chapters)?;
        let mut sources =
            [(&files.tagged, &in_book), (&files.out_json, &in_output), (&path, &saved)];
        if sources.iter().all(|(_, lines)| lines.is_empty()) {
            return Ok((Self { path, unsaved: Vec::new() }, BTreeMap::new()));
        }
        sources.sort_by_key(|(path, _)| fs::metadata(path).and_then(|file| file.modified()).ok());

        let index = Index::new(chapters);
        let placed = |lines| index.speakers(lines, chapters);
        let mut speakers = BTreeMap::new();
        for (source, lines) in sources {
            for (place, speaker) in placed(lines) {
                if let Some(older) = speakers.insert(place, speaker.clone())
                    && older != speaker
                {
                    let chapter = &chapters[place.chapter];
                    let [id, older, speaker] =
                        [chapter.spans[place.span].id.as_str(), &older, &speaker]
                            .map(|text| excerpt(text, NAME_LENGTH));
                    warnings.push(format!(
                        "chapter {}, span {id} was corrected to {older}, and later to {speaker} in {}, which stands",
                        chapter.index,
                        source.display()
                    ));
                }
            }
        }

        let kept = placed(&saved);
        let new = speakers.iter().filter(|(place, speaker)| kept.get(place) != Some(speaker));
        let mut unsaved: Vec<_> = new
            .map(|(place, speaker)| Correction::new(&chapters[place.chapter], place.span, speaker))
            .collect();
        let is_stray = |line: &&Correction| index.find(line).is_none();
        unsaved.extend(
            in_output.iter().filter(is_stray).filter(|line| !saved.contains(line)).cloned(),
        );
        if let strays @ 1.. = saved.iter().chain(&unsaved).filter(is_stray).count() {
            warnings.push(format!(
                "corrections that fit no span of this book: {strays}; they are kept in {}, where you can mend or delete them",
                path.display()
            ));
        }
        warnings.extend(unlisted(chapters, speakers.values().map(String::as_str)));
        Ok((Self { path, unsaved }, speakers))
    }

    /// Saves one more decision at once.
    pub fn add(&mut self, chapter: &Chapter, span: usize, speaker: &str) -> Result<(), Error> {
        self.unsaved.push(Correction::new(chapter, span, speaker));
        self.save()
    }

    /// Adds what is new to the end of the file, which is made only if there is something to keep.
    pub fn save(&mut self) -> Result<(), Error> {
        if self.unsaved.is_empty() {
            return Ok(());
        }
        let mut text = read_if_there(&self.path)?;
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        for correction in &self.unsaved {
            let line =
                Json::encode(correction).map_err(|error| Error::write(&self.path)(error.into()))?;
            text += &format!("{}\n", line.compact());
        }
        text_file::replace(&self.path, text.as_bytes()).map_err(Error::write(&self.path))?;
        self.unsaved.clear();
        Ok(())
    }
}

/// The speaker that `lines` give to each place.
pub fn place(lines: &[Correction], chapters: &[Chapter]) -> BTreeMap<SpanIndex, String> {
    if lines.is_empty() { BTreeMap::new() } else { Index::new(chapters).speakers(lines, chapters) }
}

/// A warning, if some of these speakers are on no roster: a slip of the pen would get a voice of its own.
pub fn unlisted<'a>(
    chapters: &[Chapter],
    speakers: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let mut names: BTreeSet<_> =
        speakers.filter(|name| ![UNKNOWN, "Narrator"].contains(name)).collect();
    for character in chapters.iter().flat_map(|chapter| chapter.roster.characters()) {
        names.remove(character.name.as_str());
    }
    let names: Vec<_> = names.iter().map(|name| excerpt(name, NAME_LENGTH)).collect();
    (!names.is_empty()).then(|| {
        format!("corrections name speakers who are on no roster: {}; check the spelling, or add them with --roster", names.join(", "))
    })
}
