//! The rows of a CSV or JSON Lines file, as documents.

use std::{cmp::Reverse, io::Cursor};

use csv::{ReaderBuilder, StringRecord};
use ladder::{Json, jsonfix::Options, llm_core::text::excerpt};

use crate::{
    batch,
    bulk::Label,
    failure::{Failure, Outcome},
    input::Input,
    output,
};

/// Spreadsheets in much of Europe save with semicolons.
const DELIMITERS: [u8; 3] = [b';', b'\t', b','];
/// How many rows are searched for the header, since a title or notes may stand above it.
const TOP_ROWS: usize = 10;

pub struct Document {
    pub label: Label,
    /// Its text, or why it has none.
    pub text: Result<String, String>,
}

pub fn read(source: &str, text: String, column: &str) -> Outcome<Vec<Document>> {
    let is_json = [".jsonl", ".ndjson"].iter().any(|extension| source.ends_with(extension));
    let rows = match is_json || text.trim_start().starts_with(['{', '[']) {
        _ if text.trim().is_empty() => {
            return Err(Failure::Usage(format!("{source} is empty; name another file")));
        }
        true => json_lines(source, text, column)?,
        false => table(source, &text, column)?,
    };
    match rows.is_empty() {
        true => Err(Failure::Usage(format!("{source} has no rows; name another file"))),
        false => Ok(rows),
    }
}

fn no_column(source: &str, column: &str, names: impl Iterator<Item = impl AsRef<str>>) -> Failure {
    let names: Vec<_> = names.map(|name| name.as_ref().to_owned()).collect();
    Failure::Usage(format!(
        "{source} has no column \"{}\"; give --column one of: {}",
        excerpt(column, 60),
        excerpt(&names.join(", "), 400)
    ))
}

fn json_lines(source: &str, text: String, column: &str) -> Outcome<Vec<Document>> {
    let input = Input { name: source.to_owned(), reader: Box::new(Cursor::new(text)) };
    let lines = batch::lines(input, Options::MAX_BYTES).collect::<Outcome<Vec<_>>>()?;
    if let Some(first) = lines.iter().find(|line| line.names().next().is_some())
        && lines.iter().all(|line| line.names().all(|name| name != column))
    {
        return Err(no_column(source, column, first.names()));
    }
    let document = |line: batch::Line| Document {
        text: line.text(column),
        label: Label { source: Some(source.to_owned()), id: line.id, line: Some(line.number) },
    };
    Ok(lines.into_iter().map(document).collect())
}

fn table(source: &str, text: &str, column: &str) -> Outcome<Vec<Document>> {
    let Header { cells: header, delimiter, index } = Header::find(text, column);
    let at = position(&header, column).ok_or_else(|| no_column(source, column, header.iter()))?;
    let id = position(&header, "id");
    let mut documents = Vec::new();
    let mut lines = LineCounter { text, offset: 0, line: 1 };
    if index > 0 {
        let line = lines.of(&header);
        output::warn(&format!(
            "the header of {source} is taken to be line {line}, and what is above it is left out"
        ));
    }
    let width = (0..header.len()).rfind(|&at| !header[at].trim().is_empty()).map_or(0, |at| at + 1);
    let mut rows = rows(text, delimiter).skip(index + 1).peekable();
    while let Some(row) = rows.next() {
        let row = row.map_err(|error| Failure::Usage(format!("cannot read {source}: {error}")))?;
        let line = lines.of(&row);
        let end = rows.peek().and_then(|next| next.as_ref().ok()).map_or(text.len(), offset);
        if has_open_quote(&row, text.get(offset(&row)..end).unwrap_or_default()) {
            return Err(Failure::Usage(format!(
                "line {line} of {source} opens a quote that runs into the rows below; close it, and double any quote inside a cell"
            )));
        }
        let text = match row.iter().skip(width).all(|cell| cell.trim().is_empty()) {
            true => Ok(row.get(at).unwrap_or_default().to_owned()),
            false => Err(format!(
                "line {line} has more cells than the header has names; put its text in quotes"
            )),
        };
        let id = id.and_then(|id| Json::encode(row.get(id)?).ok());
        documents.push(Document {
            label: Label { source: Some(source.to_owned()), id, line: Some(line) },
            text,
        });
    }
    Ok(documents)
}

fn offset(row: &StringRecord) -> usize {
    row.position().map_or(0, |position| position.byte() as usize)
}

/// The csv crate reads on to the next quote, and would make one document of many rows.
fn has_open_quote(row: &StringRecord, written: &str) -> bool {
    let is_closed = |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
    row.iter().any(|cell| cell.contains(['\r', '\n']) && !is_closed(cell))
}

/// The rows that are not blank. Excel may name the delimiter in a first line, which is no row.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).flexible(true).has_headers(false);
    let rows = builder.from_reader(text.as_bytes()).into_records();
    rows.filter(|row| !row.as_ref().is_ok_and(|row| row.as_slice().trim().is_empty()))
        .skip_while(|row| row.as_ref().is_ok_and(|row| row.as_slice().starts_with("sep=")))
}

#[derive(Default)]
struct Header {
    cells: StringRecord,
    delimiter: u8,
    /// How many rows stand above it.
    index: usize,
}

impl Header {
    /// The first row that has `column` under some delimiter, or else the first of several cells.
    fn find(text: &str, column: &str) -> Self {
        let mut candidates = Vec::new();
        for delimiter in DELIMITERS {
            let mut widest = 0;
            for (index, cells) in
                rows(text, delimiter).map_while(Result::ok).take(TOP_ROWS).enumerate()
            {
                // A title has fewer cells than the header, and a row of data has no more.
                let width = cells.iter().filter(|cell| !cell.trim().is_empty()).count();
                if width > widest {
                    widest = width;
                    let named = position(&cells, column).map(|_| Reverse(index));
                    let fit = (named, width > 1, Reverse(index), width);
                    candidates.push((fit, Self { cells, delimiter, index }));
                }
            }
        }
        candidates
            .into_iter()
            .max_by_key(|(fit, _)| *fit)
            .map(|(_, header)| header)
            .unwrap_or_default()
    }
}

fn position(header: &StringRecord, name: &str) -> Option<usize> {
    let alike = |cell: &str| cell.trim().to_lowercase() == name.trim().to_lowercase();
    header.iter().position(|cell| cell == name).or_else(|| header.iter().position(alike))
}

/// The csv crate places a row just after the one before it, ahead of any blank lines and of a CRLF's LF.
struct LineCounter<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl LineCounter<'_> {
    fn of(&mut self, row: &StringRecord) -> usize {
        let row = self.text.get(offset(row)..).unwrap_or_default().trim_start_matches(['\r', '\n']);
        let start = self.text.len() - row.len();
        let passed = self.text.get(self.offset..start).unwrap_or_default();
        self.line += passed.matches('\n').count().max(passed.matches('\r').count());
        self.offset = start;
        self.line
    }
}
