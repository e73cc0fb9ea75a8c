//! From the command's files and folders to documents.

use std::path::{Path, PathBuf};

use text_file::is_same;
use walkdir::{DirEntry, WalkDir};

use super::rows::{self, Document};
use crate::{
    bulk::Label,
    failure::{Failure, Outcome},
    input::{Input, unreadable},
    output,
};

const STDIN: &str = "-";
const TABLES: [&str; 4] = ["csv", "tsv", "jsonl", "ndjson"];

/// The files, with each folder's in order of name. Hidden files and the run's `own` are left out of folders.
pub fn list(paths: &[PathBuf], own: &[&PathBuf]) -> Outcome<Vec<PathBuf>> {
    if paths.is_empty() {
        return Ok(vec![STDIN.into()]);
    }
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for path in paths {
        let name = path.display().to_string();
        if path == Path::new(STDIN)
            || !path.metadata().map_err(|error| unreadable(&name, &error))?.is_dir()
        {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_shown) {
            let file = entry.map_err(|error| unreadable(&name, &error.into()))?.into_path();
            if file.is_file() && !own.iter().any(|own| is_same(own, &file)) {
                files.push(file);
            }
        }
        if files.len() == before {
            return Err(Failure::Usage(format!("the folder {name} has no files; name another")));
        }
    }
    Ok(files)
}

/// Each file, or with a `column` each of its rows. A file is read when its turn comes.
pub fn read(
    files: Vec<PathBuf>,
    column: Option<String>,
) -> impl Iterator<Item = Outcome<Document>> {
    let is_table = |file: &&PathBuf| {
        file.extension()
            .is_some_and(|kind| TABLES.iter().any(|table| kind.eq_ignore_ascii_case(table)))
    };
    if let Some(table) = files.iter().find(is_table).filter(|_| column.is_none()) {
        output::warn(&format!(
            "{} is read as one document; give --column to read each row as one",
            table.display()
        ));
    }
    files.into_iter().flat_map(move |file| {
        let source = file.display().to_string();
        let text = Input::open(Some(&file)).and_then(Input::text);
        let Some(column) = &column else {
            let label = Label { source: Some(source), ..Label::default() };
            return vec![Ok(Document { label, text: text.map_err(String::from) })];
        };
        match text.and_then(|text| rows::read(&source, text, column)) {
            Ok(rows) => rows.into_iter().map(Ok).collect(),
            Err(failure) => vec![Err(failure)],
        }
    })
}
