//! CSV and TSV, as spreadsheets and people write them.

use std::{
    cmp::Reverse,
    collections::VecDeque,
    io::{self, Cursor, Read},
};

use csv::{ByteRecord, ReaderBuilder};
use llm_core::{Json, json::quote};

use super::{MAX_RECORD, Record, RecordError, invalid};

/// Spreadsheets in much of Europe save with semicolons.
const DELIMITERS: [u8; 3] = [b';', b'\t', b','];
/// How many rows, within how many bytes, are searched for the header. A title or notes may stand above it.
const TOP_ROWS: usize = 10;
const TOP_BYTES: u64 = 1 << 20;

/// The rows below a table's header.
pub struct Rows<'a> {
    pub header: Vec<String>,
    pub delimiter: u8,
    reader: csv::Reader<Recorder<'a>>,
    /// The line that the reader has reached.
    line: usize,
    /// Whether the last byte read was a carriage return, with which a line feed makes one line break.
    is_after_return: bool,
}

/// Keeps what the csv crate has read, so that a row can be compared with how it is written.
struct Recorder<'a> {
    source: Box<dyn Read + Send + 'a>,
    unclaimed: VecDeque<u8>,
}

impl Read for Recorder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unclaimed.len() > MAX_RECORD {
            return Err(invalid(
                "a row is over the limit of 64 MiB; check it for a quote that is never closed",
            ));
        }
        let length = self.source.read(buffer)?;
        self.unclaimed.extend(&buffer[..length]);
        Ok(length)
    }
}

fn reader<R: Read>(source: R, delimiter: u8) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).flexible(true).has_headers(false).from_reader(source)
}

/// Excel may name the delimiter in a first line, which is no row either.
fn is_blank(row: &ByteRecord) -> bool {
    let is_first = row.position().is_some_and(|position| position.byte() == 0);
    row.as_slice().trim_ascii().is_empty() || (is_first && row.as_slice().starts_with(b"sep="))
}

/// The delimiter, and how many rows stand above the header: the first row that has `column` under some
/// delimiter, or else the first of several cells.
fn find_header(top: &[u8], column: &str) -> (u8, usize) {
    let is_column = |cell: &[u8]| cell.trim_ascii().eq_ignore_ascii_case(column.trim().as_bytes());
    let mut candidates = Vec::new();
    for delimiter in DELIMITERS {
        let mut widest = 0;
        let rows = reader(top, delimiter).into_byte_records().map_while(Result::ok);
        for (above, row) in rows.filter(|row| !is_blank(row)).take(TOP_ROWS).enumerate() {
            // A title has fewer cells than the header, and a row of data has no more.
            let width = row.iter().filter(|cell| !cell.trim_ascii().is_empty()).count();
            if width > widest {
                widest = width;
                let named = row.iter().any(is_column).then_some(Reverse(above));
                candidates.push(((named, width > 1, Reverse(above), width), (delimiter, above)));
            }
        }
    }
    candidates.into_iter().max_by_key(|(fit, _)| *fit).map_or((b',', 0), |(_, header)| header)
}

impl<'a> Rows<'a> {
    pub fn new(source: impl Read + Send + 'a, column: &str) -> io::Result<Self> {
        let mut source = text_file::transcode(source);
        let mut top = Vec::new();
        (&mut source).take(TOP_BYTES).read_to_end(&mut top)?;
        if top.contains(&0) || top.starts_with(b"%PDF-") {
            text_file::decode(&top)?;
        }
        let (delimiter, above) = find_header(&top, column);
        let recorder = Recorder {
            source: Box::new(Cursor::new(top).chain(source)),
            unclaimed: VecDeque::new(),
        };
        let mut rows = Self {
            header: Vec::new(),
            delimiter,
            reader: reader(recorder, delimiter),
            line: 1,
            is_after_return: false,
        };
        for _ in 0..=above {
            rows.header = rows.next_cells()?.map(|(_, cells)| cells).unwrap_or_default();
        }
        while rows.header.pop_if(|name| name.trim().is_empty()).is_some() {}
        Ok(rows)
    }

    /// The next row that is not blank, and the line that it starts on.
    pub fn next_cells(&mut self) -> io::Result<Option<(usize, Vec<String>)>> {
        let mut row = ByteRecord::new();
        loop {
            let start = self.reader.position().byte();
            if !self.reader.read_byte_record(&mut row)? {
                return Ok(None);
            }
            let length = (self.reader.position().byte() - start) as usize;
            let written: Vec<_> = self.reader.get_mut().unclaimed.drain(..length).collect();
            // The csv crate starts a row just after the one before it, ahead of any blank lines.
            let lead = written.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            self.pass(&written[..lead]);
            let line = self.line;
            self.pass(&written[lead..]);
            if !is_blank(&row) {
                return cells(&row, &written, line).map(|cells| Some((line, cells)));
            }
        }
    }

    fn pass(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if byte == b'\r' || (byte == b'\n' && !self.is_after_return) {
                self.line += 1;
            }
            self.is_after_return = byte == b'\r';
        }
    }

    pub fn next_record(&mut self) -> io::Result<Option<Record>> {
        let Some((line, mut cells)) = self.next_cells()? else { return Ok(None) };
        if cells.iter().skip(self.header.len()).any(|cell| !cell.trim().is_empty()) {
            return Ok(Some(Record::new(line, Err(RecordError::TooManyCells(line)), true)));
        }
        cells.resize(self.header.len(), String::new());
        let members = self.header.iter().zip(&cells).map(|(name, cell)| {
            let name = if name.trim().eq_ignore_ascii_case("id") { "id" } else { name.trim() };
            format!("{}:{}", quote(name), quote(cell))
        });
        let object = Json::new(format!("{{{}}}", members.collect::<Vec<_>>().join(",")))?;
        Ok(Some(Record::new(line, Ok(object), true)))
    }
}

fn cells(row: &ByteRecord, written: &[u8], line: usize) -> io::Result<Vec<String>> {
    let not_text = |_| invalid(RecordError::NotText(line));
    let written = str::from_utf8(written).map_err(not_text)?;
    let cells = row.iter().map(|cell| str::from_utf8(cell).map(str::to_owned));
    let cells: Vec<_> = cells.collect::<Result<_, _>>().map_err(not_text)?;
    // The csv crate reads on to the next quote, and would make one row of many.
    let is_closed = |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
    if cells.iter().any(|cell| cell.contains(['\r', '\n']) && !is_closed(cell)) {
        return Err(invalid(format!(
            "line {line} opens a quote that runs into the rows below; close it, and double any quote inside a cell"
        )));
    }
    Ok(cells)
}
