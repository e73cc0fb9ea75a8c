//! The rows of a CSV or JSON Lines file, as documents.

use std::io::Cursor;

use csv::{Reader, ReaderBuilder, StringRecord};
use ladder::{Json, jsonfix::Options, llm_core::text::excerpt};

use crate::{
    batch,
    bulk::Label,
    failure::{Failure, Outcome},
    input::Input,
};

/// Spreadsheets in much of Europe save with semicolons.
const DELIMITERS: [u8; 3] = [b';', b'\t', b','];

pub struct Document {
    pub label: Label,
    /// Its text, or why it has none.
    pub text: Result<String, String>,
}

pub fn read(source: &str, text: String, column: &str) -> Outcome<Vec<Document>> {
    let rows = match text.trim_start().starts_with(['{', '[']) {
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
    let (header, mut reader) = open(text, column);
    let at = position(&header, column).ok_or_else(|| no_column(source, column, header.iter()))?;
    let id = position(&header, "id");
    let mut documents = Vec::new();
    let mut lines = LineCounter { text, offset: 0, line: 1 };
    for row in reader.records() {
        let row = row.map_err(|error| Failure::Usage(format!("cannot read {source}: {error}")))?;
        if row.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        let line = lines.at(row.position().map_or(0, |position| position.byte() as usize));
        let text = match row.iter().skip(header.len()).all(|cell| cell.trim().is_empty()) {
            true => Ok(row.get(at).unwrap_or_default().to_owned()),
            false => {
                Err(format!("line {line} has more cells than the header; put its text in quotes"))
            }
        };
        let id = id.and_then(|id| Json::encode(row.get(id)?).ok());
        documents.push(Document {
            label: Label { source: Some(source.to_owned()), id, line: Some(line) },
            text,
        });
    }
    Ok(documents)
}

/// The header and the rows, under the delimiter that gives the header `column`, or else the most cells.
fn open<'a>(text: &'a str, column: &str) -> (StringRecord, Reader<&'a [u8]>) {
    let open = |delimiter| {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).flexible(true).has_headers(false);
        let mut reader = builder.from_reader(text.as_bytes());
        // Excel may name the delimiter in a line of its own.
        let is_header = |row: &StringRecord| {
            !row.as_slice().trim().is_empty() && !row.as_slice().starts_with("sep=")
        };
        let header = reader.records().map_while(Result::ok).find(is_header);
        (header.unwrap_or_default(), reader)
    };
    let fit = |delimiter: &u8| {
        let (header, _) = open(*delimiter);
        (position(&header, column).is_some(), header.len())
    };
    open(DELIMITERS.into_iter().max_by_key(fit).unwrap_or(b','))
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
    fn at(&mut self, offset: usize) -> usize {
        let row = self.text.get(offset..).unwrap_or_default().trim_start_matches(['\r', '\n']);
        let start = self.text.len() - row.len();
        let passed = self.text.get(self.offset..start).unwrap_or_default();
        self.line += passed.matches('\n').count().max(passed.matches('\r').count());
        self.offset = start;
        self.line
    }
}
