//! Reading and checking the files of a run.

use std::{collections::BTreeSet, fs::File, path::Path};

use llm_core::Json;

use crate::{
    Config, Error, Files,
    book::{self, Chapter},
    gold::Gold,
    roster::Entries,
};

/// The largest file that is read.
const MAX_BYTES: usize = 512 << 20;

pub struct Input {
    pub book: Json,
    pub chapters: Vec<Chapter>,
    pub gold: Option<Gold>,
}

pub fn text(path: &Path) -> Result<String, Error> {
    File::open(path)
        .and_then(|file| text_file::read_text(file, MAX_BYTES))
        .map_err(|source| Error::Read { path: path.into(), source })
}

pub fn read(files: &Files, config: &Config) -> Result<Input, Error> {
    config.check()?;
    files.check()?;
    let json = |path: &Path| {
        Json::new(text(path)?)
            .map_err(|error| format!("it is not valid JSON ({error}); correct it"))
            .map_err(Error::invalid(path))
    };
    let book = json(&files.tagged)?;
    let roster_changes = match &files.roster {
        Some(path) => Entries::read(json(path)?.view()).map_err(Error::invalid(path))?,
        None => Entries::default(),
    };
    let gold = match &files.gold {
        Some(path) => Some(Gold::read(&text(path)?).map_err(Error::invalid(path))?),
        None => None,
    };
    let chapters =
        book::read(book.view(), &roster_changes, config).map_err(Error::invalid(&files.tagged))?;
    Ok(Input { book, chapters, gold })
}

/// Puts the narrator whom `typed` means on every roster, and gives their name as the rosters have it.
pub fn add_narrator(
    chapters: &mut [Chapter],
    typed: &str,
    warnings: &mut Vec<String>,
) -> Result<String, Error> {
    let rosters = || chapters.iter().map(|chapter| &chapter.roster);
    let exact = rosters().flat_map(|roster| roster.characters()).find(|known| known.name == typed);
    let meant: BTreeSet<_> = match exact {
        Some(known) => [known.name.as_str()].into(),
        None => rosters().flat_map(|roster| roster.search(typed)).collect(),
    };
    let name = match Vec::from_iter(meant)[..] {
        [only] => only.to_owned(),
        [] => {
            warnings.push(format!("the narrator, {typed}, is on no roster, and is added to each"));
            typed.to_owned()
        }
        ref several => {
            return Err(Error::AmbiguousNarrator(
                several.iter().map(ToString::to_string).collect(),
            ));
        }
    };
    for chapter in chapters {
        chapter.roster.add(&name);
    }
    Ok(name)
}
