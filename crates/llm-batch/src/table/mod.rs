//! The CSV of results, which a person may work in between runs.

mod columns;
mod merge;
mod respelling;

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

pub use self::columns::Columns;
use self::columns::{Column, record};
use crate::{input::Rows, journal::Journal};

const MARK: &str = "\u{feff}";

#[derive(Debug)]
pub struct Table {
    pub path: PathBuf,
    columns: Columns,
}

/// The file as it stands.
struct Sheet {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    delimiter: u8,
    /// Excel reads the file as UTF-8 only for as long as it keeps its byte order mark.
    has_mark: bool,
}

impl Table {
    /// Checks, before anything is paid for, that the file can be read and replaced.
    pub fn open(path: &Path, columns: Columns, has_reports: bool) -> io::Result<Self> {
        if !has_reports && path.metadata().is_ok_and(|file| file.len() > 0) {
            return Err(io::Error::other("it is not from `ladder extract`; name another file"));
        }
        text_file::prepare(path)?;
        let table = Self { path: path.to_owned(), columns };
        table.read().map(|_| table)
    }

    fn read(&self) -> io::Result<Sheet> {
        let mut sheet =
            Sheet { header: Vec::new(), rows: Vec::new(), delimiter: b',', has_mark: false };
        if !self.path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
            return Ok(sheet);
        }
        let mut start = Vec::new();
        File::open(&self.path)?.take(MARK.len() as u64).read_to_end(&mut start)?;
        sheet.has_mark = start == MARK.as_bytes();
        let source = &self.columns.0[0].0;
        let mut rows = Rows::new(File::open(&self.path)?, source)?;
        if !rows.header.contains(source) {
            return Err(io::Error::other(format!(
                "it has lost its column {source}; put that back, or name another file"
            )));
        }
        while let Some((_, cells)) = rows.next_cells()? {
            sheet.rows.push(cells);
        }
        sheet.delimiter = rows.delimiter;
        sheet.header = rows.header;
        Ok(sheet)
    }

    /// Brings the file up to date with the reports. It is read only now, so that edits made during the run count.
    pub fn update(&self, journal: &Journal) -> io::Result<()> {
        if !journal.entries.iter().any(|entry| entry.is_current()) {
            return Ok(());
        }
        let mut sheet = self.read()?;
        let known = sheet.header.len();
        // A cell beyond the header's end is a person's note, in a column with no name.
        let width = sheet.rows.iter().map(Vec::len).fold(known, usize::max);
        sheet.header.resize(width, String::new());
        let mut places = Vec::new();
        for (name, _) in &self.columns.0 {
            places.push(sheet.header.iter().position(|known| known == name).unwrap_or_else(|| {
                sheet.header.push(name.clone());
                sheet.header.len() - 1
            }));
        }
        let layout =
            merge::Layout { columns: &self.columns, places, known, width: sheet.header.len() };
        let rows = merge::merge(sheet.rows, &layout, journal)?;

        // A table that was written without a column of remarks gets it once there is one to make.
        let is_needless = |at: usize| {
            let is_remark = matches!(layout.column_at(at), Some(Column::Remark(_)));
            known > 0 && at >= known && is_remark && rows.iter().all(|row| row[at].is_empty())
        };
        let shown: Vec<_> = (0..layout.width).filter(|&at| !is_needless(at)).collect();
        let mut text = if sheet.has_mark { MARK.to_owned() } else { String::new() };
        for row in [&sheet.header].into_iter().chain(&rows) {
            text += &record(shown.iter().map(|&at| &row[at]), sheet.delimiter);
        }
        text_file::replace(&self.path, text.as_bytes())
    }
}
