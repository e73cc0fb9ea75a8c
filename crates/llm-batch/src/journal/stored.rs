//! Reading the lines of a file of reports, whole or torn.

use std::io;

use llm_core::Json;
use serde::{Deserialize, de::IgnoredAny};
use text_file::LineFile;

use crate::report::VERSION;

/// How each report starts.
const STARTS: [&[u8]; 3] = [b"{\"source\":", b"{\"id\":", b"{\"line\":"];
/// How one ends, in the formats that name themselves.
const ENDS: [&[u8]; 2] = [b",\"version\":2}", b",\"version\":3}"];

/// What resuming needs of a report.
#[derive(Deserialize)]
pub struct Stored {
    pub ok: bool,
    pub source: Option<String>,
    pub id: Option<Json>,
    pub line: Option<usize>,
    pub subject: Option<String>,
    pub fingerprint: Option<String>,
    #[serde(default = "first_format")]
    pub version: u32,
    pub reply: Option<IgnoredAny>,
    #[serde(default)]
    pub attempts: Vec<Call>,
}

#[derive(Deserialize)]
pub struct Call {
    pub model: String,
}

fn first_format() -> u32 {
    1
}

fn parse(line: &[u8]) -> Option<Stored> {
    let stored: Stored = serde_json::from_slice(line).ok()?;
    (stored.source.is_some() || stored.line.is_some()).then_some(stored)
}

/// The report that ends `line`, and where it starts. One that was written over others stands after a
/// piece of one of them.
fn report_in(line: &[u8]) -> Option<(usize, Stored)> {
    let mut starts = (0..line.len())
        .filter(|&at| at == 0 || STARTS.iter().any(|start| line[at..].starts_with(start)));
    starts.find_map(|at| {
        Some((at, parse(&line[at..])?))
            .filter(|(_, stored)| at == 0 || stored.fingerprint.is_some())
    })
}

/// Whether `line` is the start of a report and no more. A power cut can leave zeros after it.
fn is_torn_start(line: &[u8]) -> bool {
    let line = line.split(|&byte| byte == 0).next().unwrap_or_default();
    STARTS.iter().any(|start| line.starts_with(start) || start.starts_with(line))
        && serde_json::from_slice::<IgnoredAny>(line).is_err_and(|error| error.is_eof())
}

fn is_torn_end(line: &[u8]) -> bool {
    ENDS.iter().any(|end| line.ends_with(end) || end.ends_with(line))
}

/// Each report of `file` with its offset, and whether the file holds torn or blank lines too.
pub fn survey(file: &LineFile) -> io::Result<(Vec<(u64, Stored)>, bool)> {
    let mut reports = Vec::new();
    let mut is_untidy = false;
    let mut number = 0;
    file.for_each(|offset, whole| {
        number += 1;
        let refuse = |why| Err(io::Error::other(format!("line {number} {why}; name another file")));
        let line = whole.trim_ascii_end();
        match report_in(line) {
            Some((_, stored)) if stored.version > VERSION => {
                return refuse("is from a later release");
            }
            Some((at, stored)) => {
                is_untidy |= at > 0;
                reports.push((offset + at as u64, stored));
            }
            None if is_torn_start(line) || (!reports.is_empty() && is_torn_end(line)) => {
                is_untidy = true
            }
            None => return refuse("is not from `ladder ask --batch` or `ladder extract`"),
        }
        Ok(())
    })?;
    Ok((reports, is_untidy))
}
