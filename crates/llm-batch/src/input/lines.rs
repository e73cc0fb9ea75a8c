//! JSON Lines.

use std::io::{self, BufRead, BufReader, Read};

use llm_core::Json;

use super::{Record, RecordError, invalid, until_error};

/// The lines of `source`, each of at most `limit` bytes. It ends at a fault of the whole file.
pub fn json_lines<R: Read>(source: R, limit: usize) -> impl Iterator<Item = io::Result<Record>> {
    let reader = BufReader::new(text_file::transcode(source));
    let mut lines = Lines { reader, limit, number: 0, has_begun: false };
    until_error(move || lines.next())
}

struct Lines<R> {
    reader: R,
    limit: usize,
    number: usize,
    /// Whether a line has been read that is not blank.
    has_begun: bool,
}

impl<R: BufRead> Lines<R> {
    fn next(&mut self) -> io::Result<Option<Record>> {
        loop {
            let mut bytes = Vec::new();
            self.number += 1;
            if (&mut self.reader)
                .take((self.limit as u64).saturating_add(1))
                .read_until(b'\n', &mut bytes)?
                == 0
            {
                return Ok(None);
            }
            if bytes.trim_ascii().is_empty() {
                continue;
            }
            if !std::mem::replace(&mut self.has_begun, true) {
                self.check_first(&bytes)?;
            }
            let object = if bytes.len() > self.limit && !bytes.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
                Err(RecordError::TooLong(self.number, self.limit))
            } else {
                object(&bytes, self.number)
            };
            return Ok(Some(Record::new(self.number, object, false)));
        }
    }

    /// Refuses a file whose `first` line shows it to be of another kind, and is not just a bad line.
    fn check_first(&mut self, first: &[u8]) -> io::Result<()> {
        let first = first.trim_ascii();
        if first.contains(&0) || !first.starts_with(b"{\"") {
            text_file::decode(first)?;
        }
        let goes_on_as_lines =
            |rest: &[u8]| first.ends_with(b"]") && rest.trim_ascii_start().starts_with(b"{");
        if first.starts_with(b"[") && !goes_on_as_lines(self.reader.fill_buf()?) {
            return Err(invalid(
                "it is a JSON array, and not JSON Lines; put one object on each line, as `jq -c '.[]'` does",
            ));
        }
        Ok(())
    }
}

fn object(line: &[u8], number: usize) -> Result<Json, RecordError> {
    // This also drops the byte order mark in the middle of files that were joined.
    let text = text_file::decode(line).map_err(|_| RecordError::NotText(number))?;
    match Json::new(text.trim()) {
        Ok(object) if object.as_str().starts_with('{') => Ok(object),
        _ if text.contains("}\r{") => Err(RecordError::LoneCarriageReturns(number)),
        _ => Err(RecordError::NotAnObject(number)),
    }
}
