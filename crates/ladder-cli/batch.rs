//! Reading JSON Lines one at a time, so that memory stays flat and a bad line harms no other.

use std::io::{self, BufRead, BufReader, Read};

use ladder::{Json, llm_core::json::View};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    failure::{Failure, Outcome},
    input::{Input, unreadable},
    output::{self, Report, plural},
};

/// One line that is not blank.
pub struct Line {
    pub number: usize,
    pub id: Option<Json>,
    /// Its object, or why it has none.
    record: Result<Json, String>,
}

impl Line {
    fn new(number: usize, record: Result<Json, String>) -> Self {
        let id = record.as_ref().ok().and_then(|record| record.view().get("id")).map(Json::from);
        Self { number, id, record }
    }

    pub fn field(&self, name: &str) -> Result<Option<View<'_>>, String> {
        Ok(self
            .record
            .as_ref()
            .map_err(Clone::clone)?
            .view()
            .get(name)
            .filter(|value| value.as_str() != "null"))
    }

    /// The field as a `T`, if it is there. `expected` says what a `T` is.
    pub fn decoded<T: DeserializeOwned>(
        &self,
        name: &str,
        expected: &str,
    ) -> Result<Option<T>, String> {
        let decoded = self.field(name)?.map(|value| serde_json::from_str(value.as_str()));
        decoded
            .transpose()
            .map_err(|_| format!("line {} has a bad \"{name}\"; give {expected}", self.number))
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        let members = self.record.iter().filter_map(|record| record.view().members());
        members.flatten().filter_map(|(name, _)| name.string())
    }

    pub fn text(&self, name: &str) -> Result<String, String> {
        self.field(name)?
            .and_then(View::string)
            .ok_or_else(|| format!("line {} has no string \"{name}\"; add one", self.number))
    }
}

/// The lines of `input`, each of at most `limit` bytes.
pub fn lines(input: Input, limit: usize) -> impl Iterator<Item = Outcome<Line>> + Send {
    let Input { name, reader } = input;
    let mut reader = BufReader::new(text_file::transcode(reader));
    let mut number = 0;
    let mut is_first = true;
    let mut next = move || loop {
        let mut bytes = Vec::new();
        number += 1;
        if (&mut reader).take((limit as u64).saturating_add(1)).read_until(b'\n', &mut bytes)? == 0
        {
            return Ok(None);
        }
        // A first line that is no JSON either shows the whole file to be of another kind.
        let decoded = match text_file::decode(&bytes) {
            Err(error) if number == 1 && (bytes.contains(&0) || !bytes.starts_with(b"{\"")) => {
                return Err(error);
            }
            decoded => decoded,
        };
        if let Some(first) = bytes.trim_ascii_start().first()
            && std::mem::take(&mut is_first)
            && *first == b'['
            && is_whole_array(&bytes, &mut reader)?
        {
            let message = "it is a JSON array, and not JSON Lines; put one object on each line, as `jq -c '.[]'` does";
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        let record = match decoded {
            _ if bytes.len() > limit && !bytes.ends_with(b"\n") => {
                reader.skip_until(b'\n')?;
                Err(format!("line {number} is over the limit of {limit} bytes; shorten it"))
            }
            Err(_) => Err(format!("line {number} is not UTF-8; save the file as UTF-8")),
Ok(text) => match text.trim() {
                "" => continue,
                text => (Json::new(text).ok().filter(|_| text.starts_with('{'))).ok_or_else(|| {
                    match text.contains("}\r{") {
                        true => format!("line {number} holds several, ended by lone carriage returns; save the file with LF or CRLF"),
                        false => format!("line {number} is not a JSON object; write one object on each line"),
                    }
                }),
            },
        };
        return Ok(Some(Line::new(number, record)));
    };
    // What follows a fault of the whole file is not read as lines.
    let mut has_failed = false;
    std::iter::from_fn(move || {
        let line = (!has_failed).then(&mut next)?.transpose()?;
        has_failed = line.is_err();
        Some(line.map_err(|error| unreadable(&name, &error)))
    })
}

/// Whether `first`, a line that opens a list, starts a whole file of one, and is not just a bad line.
fn is_whole_array(first: &[u8], rest: &mut impl BufRead) -> io::Result<bool> {
    let is_closed = first.trim_ascii_end().ends_with(b"]");
    Ok(!is_closed || !rest.fill_buf()?.trim_ascii_start().starts_with(b"{"))
}

/// Prints a report for each line, in order.
pub fn report_each<T: Serialize, E: Serialize>(
    input: Input,
    limit: usize,
    mut work: impl FnMut(&Line) -> Result<T, E>,
) -> Outcome {
    let mut total = 0;
    let mut failed = 0;
    for line in lines(input, limit) {
        let line = line?;
        let mut report = Report::new(work(&line));
        report.id = line.id.as_ref();
        output::line(&report)?;
        total += 1;
        failed += usize::from(!report.ok);
    }
    match failed {
        0 => Ok(()),
        _ => Err(Failure::NoResult(format!(
            "{failed} of {} gave no result; see their \"error\"",
            plural(total, "line")
        ))),
    }
}

/// Compiles one field of each line. Lines mostly share it, so the last is kept.
pub struct Cached<T> {
    field: &'static str,
    compile: fn(Json) -> Result<T, String>,
    /// For the lines that lack the field.
    fallback: Option<T>,
    last: Option<(String, T)>,
}

impl<T: Clone> Cached<T> {
    pub fn new(
        field: &'static str,
        fallback: Option<T>,
        compile: fn(Json) -> Result<T, String>,
    ) -> Self {
        Self { field, compile, fallback, last: None }
    }

    pub fn of(&mut self, line: &Line) -> Result<Option<T>, String> {
        let Some(source) = line.field(self.field)? else { return Ok(self.fallback.clone()) };
        if self.last.as_ref().is_none_or(|(last, _)| last != source.as_str()) {
            let compiled = (self.compile)(source.into())
                .map_err(|error| format!("line {}: {error}", line.number))?;
            self.last = Some((source.as_str().to_owned(), compiled));
        }
        Ok(self.last.as_ref().map(|(_, compiled)| compiled.clone()))
    }
}
