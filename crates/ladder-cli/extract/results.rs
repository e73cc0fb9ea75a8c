//! The results, in the order of the documents, as JSON Lines or as CSV.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use ladder::{
    Json, Schema,
    llm_core::{Schema as _, json::View, text::excerpt},
};

use crate::{
    failure::{Failure, Outcome},
    output,
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// A report on each line
    Jsonl,
    /// A row for each document, and a column for each field
    Csv,
}

pub struct Results {
    table: Option<Table>,
    out: Option<PathBuf>,
    /// What is not written yet, by its place in the input.
    held: BTreeMap<usize, String>,
    written: usize,
}

impl Results {
    pub fn new(
        format: Option<Format>,
        out: Option<&Path>,
        schema: &Schema,
        has_rows: bool,
    ) -> Outcome<Self> {
        let is_csv = format.map_or_else(
            || out.and_then(Path::extension).is_some_and(|kind| kind.eq_ignore_ascii_case("csv")),
            |format| format == Format::Csv,
        );
        let table = is_csv.then(|| Table::new(schema, has_rows));
        let results = Self { table, out: out.map(Into::into), held: BTreeMap::new(), written: 0 };
        if let Some((path, journal)) = out.zip(results.journal()).filter(|_| is_csv) {
            if path.metadata().is_ok_and(|file| file.len() > 0) && !journal.exists() {
                return Err(Failure::Usage(format!(
                    "cannot use {} for the output: it is not from `ladder extract`; name another file",
                    path.display()
                )));
            }
            text_file::prepare(path).map_err(|error| Failure::Usage(unwritable(path, &error)))?;
        }
        Ok(results)
    }

    /// The file of reports, which a run resumes from. A table has it beside itself.
    pub fn journal(&self) -> Option<PathBuf> {
        let mut path = self.out.clone()?;
        if self.table.is_some() {
            path.as_mut_os_string().push(".jsonl");
        }
        Some(path)
    }

    pub fn add(&mut self, index: usize, report: &str) -> Outcome {
        let text = match &mut self.table {
            Some(table) => table.row(&Json::new(report).unwrap_or_default()),
            None if self.out.is_some() => return Ok(()),
            None => report.to_owned(),
        };
        self.held.insert(index, text);
        while self.out.is_none()
            && let Some(text) = self.held.remove(&self.written)
        {
            self.print(&text)?;
        }
        Ok(())
    }

    fn print(&mut self, text: &str) -> Outcome {
        self.written += 1;
        match &self.table {
            Some(table) if self.written == 1 => output::text(&(table.header() + text)),
            Some(_) => output::text(text),
            None => output::json(text),
        }
    }

    /// Writes what is held, even if documents before it are unfinished.
    pub fn finish(mut self) -> Outcome {
        let held = std::mem::take(&mut self.held);
        match (&self.table, &self.out) {
            (Some(table), Some(path)) if !held.is_empty() => {
                let text: String = [table.header()].into_iter().chain(held.into_values()).collect();
                text_file::replace(path, text.as_bytes())
                    .map_err(|error| Failure::NoResult(unwritable(path, &error)))
            }
            _ => held.values().try_for_each(|text| self.print(text)),
        }
    }
}

fn unwritable(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write to {}: {error}; mend that, and run the command again", path.display())
}

/// The columns: some of the report's, the schema's fields, and then more of the report's.
struct Table {
    before: &'static [&'static str],
    /// With none, the whole value is one column.
    fields: Vec<String>,
    has_warned: bool,
}

impl Table {
    const AFTER: [&str; 2] = ["dropped", "error"];

    fn new(schema: &Schema, has_rows: bool) -> Self {
        let root = schema.source().view();
        let referred = || root.get("$ref")?.string()?.split('/').skip(1).try_fold(root, View::get);
        let properties = root.get("properties").or_else(|| referred()?.get("properties"));
        let properties = properties.and_then(View::members);
        Self {
            before: if has_rows { &["source", "line", "id"] } else { &["source"] },
            fields: properties
                .into_iter()
                .flatten()
                .filter_map(|(name, _)| name.string())
                .collect(),
            has_warned: false,
        }
    }

    fn header(&self) -> String {
        let ours = |name: &&str| match self.fields.iter().any(|field| field == name) {
            true => format!("ladder_{name}"),
            false => name.to_string(),
        };
        let fields = self.fields.iter().map(|name| as_text(name));
        let whole = self.fields.is_empty().then(|| "value".to_owned());
        record(
            self.before
                .iter()
                .map(ours)
                .chain(fields)
                .chain(whole)
                .chain(Self::AFTER.iter().map(ours)),
        )
    }

    fn row(&mut self, report: &Json) -> String {
        let report = report.view();
        let value = report.get("value");
        let mut names = value
            .and_then(View::members)
            .into_iter()
            .flatten()
            .filter_map(|(name, _)| name.string());
        if let Some(name) =
            names.find(|name| !self.fields.is_empty() && !self.fields.contains(name))
            && !std::mem::replace(&mut self.has_warned, true)
        {
            output::warn(&format!(
                "\"{}\" has no column, as the schema does not name it; add it there",
                excerpt(&name, 60)
            ));
        }
        let before = self.before.iter().map(|name| report.get(name));
        let fields = self.fields.iter().map(|name| value?.get(name));
        let whole = self.fields.is_empty().then_some(value);
        let cells = before.chain(fields).chain(whole).map(cell);
        let dropped = report.get("dropped").and_then(View::items).unwrap_or_default();
        let dropped = dropped.into_iter().filter_map(View::string).collect::<Vec<_>>().join(" ");
        record(cells.chain([dropped, cell(report.get("error"))]))
    }
}

fn cell(value: Option<View>) -> String {
    match value.filter(|value| value.as_str() != "null") {
        Some(value) => {
            value.string().map_or_else(|| value.as_str().to_owned(), |text| as_text(&text))
        }
        None => String::new(),
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn as_text(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{text}", if is_formula && text != "-" { "'" } else { "" })
}

fn record(cells: impl Iterator<Item = String>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Writing one record of text to memory cannot fail.
    let _ = writer.write_record(cells);
    String::from_utf8(writer.into_inner().unwrap_or_default()).unwrap_or_default()
}
