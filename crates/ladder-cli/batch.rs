//! The commands that read JSON Lines, and print a report for each.

use ladder::{
    Json,
    llm_batch::input::{Record, json_lines},
};
use serde::Serialize;

use crate::{
    failure::{Failure, Outcome},
    input::{Input, unreadable},
    output::{self, Report, plural},
};

/// The lines of `input`, each of at most `limit` bytes.
pub fn lines(input: Input, limit: usize) -> impl Iterator<Item = Outcome<Record>> + Send {
    json_lines(input.reader, limit)
        .map(move |line| line.map_err(|error| unreadable(&input.name, &error)))
}

/// Prints a report for each line, in order.
pub fn report_each<T: Serialize, E: Serialize>(
    input: Input,
    limit: usize,
    mut work: impl FnMut(&Record) -> Result<T, E>,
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

    pub fn fallback(&self) -> Option<&T> {
        self.fallback.as_ref()
    }

    pub fn of(&mut self, line: &Record) -> Result<Option<T>, String> {
        let Some(source) = line.field(self.field)? else { return Ok(self.fallback.clone()) };
        if self.last.as_ref().is_none_or(|(last, _)| last != source.as_str()) {
            let compiled = (self.compile)(source.into())
                .map_err(|error| format!("line {}: {error}", line.number))?;
            self.last = Some((source.as_str().to_owned(), compiled));
        }
        Ok(self.last.as_ref().map(|(_, compiled)| compiled.clone()))
    }
}
