//! From the command's files and folders to documents.

use std::path::{Path, PathBuf};

use ladder::{
    llm_batch::{
        Label,
        input::{Record, records},
    },
    llm_core::text::excerpt,
};
use text_file::is_same;
use walkdir::{DirEntry, WalkDir};

use crate::{
    failure::{Failure, Outcome},
    input::{Input, unreadable},
};

const STDIN: &str = "-";
const TABLES: [&str; 4] = ["csv", "tsv", "jsonl", "ndjson"];

/// The files, with each folder's in order of name. Hidden files and the run's `own` are left out of folders.
pub fn list(paths: &[PathBuf], own: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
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

pub struct Document {
    pub label: Label,
    /// Its text, or why it has none.
    pub text: Result<String, String>,
}

type Documents = Box<dyn Iterator<Item = Outcome<Document>> + Send>;

/// Each file, or with a `column` each of its rows, read when its turn comes; and their number, if it is known.
///
/// Tables are first read through once, so that a fault in one is found before anything is paid for.
pub fn read(files: Vec<PathBuf>, column: Option<&str>) -> Outcome<(Documents, Option<usize>)> {
    let Some(column) = column.map(str::to_owned) else {
        if let Some(table) = files.iter().find(|file| is_table(file)) {
            return Err(Failure::Usage(format!(
                "{} is a table; give --column to read each row as a document, or pipe it in to read it as one",
                table.display()
            )));
        }
        let count = files.len();
        return Ok((Box::new(files.into_iter().map(|file| Ok(whole(&file)))), Some(count)));
    };
    let mut count = Some(0);
    for file in &files {
        // A pipe can be read only once.
        count = match (count, file.is_file()) {
            (before, true) => {
                let rows = rows(file, &column).try_fold(0, |count, row| row.map(|_| count + 1))?;
                before.map(|before| before + rows)
            }
            (_, false) => None,
        };
    }
    Ok((Box::new(files.into_iter().flat_map(move |file| rows(&file, &column))), count))
}

fn is_table(file: &Path) -> bool {
    file.extension().is_some_and(|kind| TABLES.iter().any(|table| kind.eq_ignore_ascii_case(table)))
}

fn whole(file: &Path) -> Document {
    let label = Label { source: Some(file.display().to_string()), ..Label::default() };
    Document {
        label,
        text: Input::open(Some(file)).and_then(Input::document).map_err(String::from),
    }
}

fn rows(file: &Path, column: &str) -> Documents {
    open_rows(file, column).unwrap_or_else(|failure| Box::new(std::iter::once(Err(failure))))
}

fn open_rows(file: &Path, column: &str) -> Outcome<Documents> {
    /// How many records may lack the column before that is taken for a slip in its name.
    const PATIENCE: usize = 100;
    let source = file.display().to_string();
    let mut records = records(Input::open(Some(file))?.reader, column)
        .map_err(|error| unreadable(&source, &error))?;
    let has_column = |record: &Record| matches!(record.field(column), Ok(Some(_)));
    let mut first: Vec<Record> = Vec::new();
    while first.len() < PATIENCE && !first.last().is_some_and(has_column) {
        let Some(record) = records.next() else { break };
        first.push(record.map_err(|error| unreadable(&source, &error))?);
    }
    if first.is_empty() {
        return Err(Failure::Usage(format!("{source} has no rows; name another file")));
    }
    let names = first
        .iter()
        .map(|record| record.names().collect::<Vec<_>>())
        .find(|names| !names.is_empty());
    if let Some(names) = names
        && !first.iter().any(has_column)
        && !names.iter().any(|name| name == column)
    {
        return Err(Failure::Usage(format!(
            "{source} has no column \"{}\"; give --column one of: {}",
            excerpt(column, 60),
            excerpt(&names.join(", "), 400)
        )));
    }
    let column = column.to_owned();
    Ok(Box::new(first.into_iter().map(Ok).chain(records).map(move |record| {
        let record = record.map_err(|error| unreadable(&source, &error))?;
        Ok(Document {
            label: record.label(Some(&source)),
            text: record.text(&column).map_err(String::from),
        })
    })))
}
