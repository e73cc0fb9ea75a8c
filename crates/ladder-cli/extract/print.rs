//! Printing the results in the order of the documents.

use std::collections::BTreeMap;

use ladder::{
    Json,
    llm_batch::{Columns, Report},
};

use crate::{failure::Outcome, output};

pub struct Printer {
    /// With none, reports are printed as they are.
    columns: Option<Columns>,
    /// What is not printed yet, by its place in the input.
    held: BTreeMap<usize, Json>,
    printed: usize,
}

impl Printer {
    pub fn new(columns: Option<Columns>) -> Self {
        Self { columns, held: BTreeMap::new(), printed: 0 }
    }

    pub fn add(&mut self, report: Report) -> Outcome {
        self.held.insert(report.index, report.json);
        while let Some(report) = self.held.remove(&self.printed) {
            self.print(&report)?;
        }
        Ok(())
    }

    fn print(&mut self, report: &Json) -> Outcome {
        self.printed += 1;
        match &self.columns {
            Some(columns) if self.printed == 1 => {
                output::text(&(columns.header() + &columns.row(report)))
            }
            Some(columns) => output::text(&columns.row(report)),
            None => output::json(report.as_str()),
        }
    }

    /// Prints what is held, even if documents before it are unfinished.
    pub fn finish(mut self) -> Outcome {
        std::mem::take(&mut self.held).values().try_for_each(|report| self.print(report))
    }
}
