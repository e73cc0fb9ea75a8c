//! Reading JSON Lines and CSV one record at a time, so that memory stays flat and a bad line harms no other.

mod lines;
mod record;
mod rows;

use std::io::{self, BufRead, BufReader, Read};

use serde::de::IgnoredAny;

pub(crate) use self::rows::Rows;
pub use self::{
    lines::json_lines,
    record::{Record, RecordError},
};

/// The most bytes in one record.
pub const MAX_RECORD: usize = 64 << 20;

/// The records of JSON Lines, or the rows of a CSV or TSV file as records of strings.
///
/// `column` is the name of a column that is expected, by which a header is found below a title.
///
/// # Errors
/// If `source` cannot be read, or is not text. The iterator ends at a fault of the whole file.
pub fn records<'a>(
    source: impl Read + Send + 'a,
    column: &str,
) -> io::Result<Box<dyn Iterator<Item = io::Result<Record>> + Send + 'a>> {
    let mut reader = BufReader::new(text_file::transcode(source));
    // Line by line, since a pipe's writer may be waiting for the first record's answer.
    let mut start = Vec::new();
    for _ in 0..3 {
        if !is_json(&start) {
            reader.by_ref().take(1 << 16).read_until(b'\n', &mut start)?;
        }
    }
    let is_json = is_json(&start);
    let reader = io::Cursor::new(start).chain(reader);
    if is_json {
        return Ok(Box::new(json_lines(reader, MAX_RECORD)));
    }
    let mut rows = Rows::new(reader, column)?;
    Ok(Box::new(until_error(move || rows.next_record())))
}

/// Whether a file with this `start` is JSON, perhaps below a comment, and not a table.
fn is_json(start: &[u8]) -> bool {
    let is_object =
        |line: &[u8]| line.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(line).is_ok();
    matches!(start.trim_ascii_start(), [b'{', ..] | [b'[', b'{' | b' ' | b'\r' | b'\n', ..])
        || start.split(|&byte| byte == b'\n').any(is_object)
}

/// What follows a fault of the whole file is not read as records.
fn until_error(
    mut next: impl FnMut() -> io::Result<Option<Record>>,
) -> impl Iterator<Item = io::Result<Record>> {
    let mut has_failed = false;
    std::iter::from_fn(move || {
        if has_failed {
            return None;
        }
        let record = next().transpose()?;
        has_failed = record.is_err();
        Some(record)
    })
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}
