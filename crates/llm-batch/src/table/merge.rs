//! Merging a run's reports into the rows that the table already has.
//!
//! Each old row is traced to the report that it was written from. Where the two differ, a person has
//! been at work, and that cell is carried to wherever the job's row now belongs.

use std::{collections::HashMap, io};

use super::{Columns, columns::Column, respelling::is_respelt};
use crate::journal::{Journal, State};

type Row = Vec<String>;

/// Where our columns stand in the file.
pub struct Layout<'a> {
    pub columns: &'a Columns,
    /// The place of each of them.
    pub places: Vec<usize>,
    /// How many columns the file had.
    pub known: usize,
    pub width: usize,
}

impl Layout<'_> {
    pub fn column_at(&self, at: usize) -> Option<&Column> {
        self.places.iter().position(|&place| place == at).map(|ours| &self.columns.0[ours].1)
    }

    fn label<'r>(&self, row: &'r Row, name: &'static str) -> &'r str {
        let ours = self.columns.0.iter().position(|(_, column)| *column == Column::Label(name));
        ours.map_or("", |ours| &row[self.places[ours]])
    }

    fn row(&self, journal: &Journal, entry: usize) -> io::Result<Row> {
        let mut row = vec![String::new(); self.width];
        for (cell, &at) in self.columns.cells(&journal.report(entry)?).into_iter().zip(&self.places)
        {
            row[at] = cell;
        }
        Ok(row)
    }

    /// The places at which `row` is not as it was `written`, labels and new columns apart: those that are
    /// only respelt, and those that are edited.
    fn changes(&self, row: &Row, written: &Row) -> (Vec<usize>, Vec<usize>) {
        let is_edit = |&at: &usize| match self.column_at(at) {
            Some(Column::Label(_)) => false,
            Some(_) => at < self.known,
            None => true,
        };
        let changed = (0..self.width).filter(|&at| row[at] != written[at]).filter(is_edit);
        changed.partition(|&at| is_respelt(&row[at], &written[at]))
    }
}

/// A row's file, and its id or else its line.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    source: String,
    name: String,
    is_by_line: bool,
}

struct OldRow {
    cells: Row,
    place: Place,
    /// The entry that it was written from.
    entry: Option<usize>,
    edits: Vec<usize>,
    /// The cells that only a spreadsheet has changed. They hold until there is another answer.
    respelt: Vec<usize>,
}

struct NewRow {
    cells: Row,
    place: Place,
    index: usize,
    subject: Option<u64>,
    /// Whether an old row has been merged into it.
    has_past: bool,
}

/// The rows of the table, in the order of their files and then of their lines.
pub fn merge(old: Vec<Row>, layout: &Layout, journal: &Journal) -> io::Result<Vec<Row>> {
    let mut new = HashMap::new();
    for (at, entry) in journal.entries.iter().enumerate() {
        if let State::Current { index, .. } = entry.state {
            let cells = layout.row(journal, at)?;
            new.insert(
                at,
                NewRow {
                    place: place_of(&cells, layout, journal),
                    cells,
                    index,
                    subject: entry.subject,
                    has_past: false,
                },
            );
        }
    }
    let old = trace(old, layout, journal)?;
    let mut order: HashMap<String, usize> = HashMap::new();
    for row in &old {
        let next = order.len();
        order.entry(row.place.source.clone()).or_insert(next);
    }

    // First the rows whose very question is in this run, and then those whose place has a new one.
    let mut unmatched = Vec::new();
    for row in old {
        let successor = row.entry.map(|at| match journal.entries[at].state {
            State::ReplacedBy(later) => later,
            _ => at,
        });
        match successor.and_then(|at| new.get_mut(&at)).filter(|new| !new.has_past) {
            Some(new) => carry(&row, new, layout, successor == row.entry),
            None => unmatched.push(row),
        }
    }
    let mut new: Vec<_> = new.into_values().collect();
    new.sort_by_key(|row| row.index);
    let mut by_place = HashMap::new();
    let mut by_subject: HashMap<_, Vec<_>> = HashMap::new();
    for (at, row) in new.iter().enumerate().rev().filter(|(_, row)| !row.has_past) {
        by_place.insert(row.place.clone(), at);
        by_subject.entry((row.place.source.clone(), row.subject)).or_default().push(at);
    }
    let mut rows = Vec::new();
    for row in unmatched {
        // A line does not say which document a person's edit was for. Only its text does.
        let successor = if row.place.is_by_line && !row.edits.is_empty() {
            let subject = row.entry.and_then(|at| journal.entries[at].subject);
            subject.and_then(|_| by_subject.get_mut(&(row.place.source.clone(), subject))?.pop())
        } else {
            by_place.remove(&row.place)
        };
        if let Some(at) = successor {
            carry(&row, &mut new[at], layout, false);
        } else if !journal.finished.contains(&row.place.source) {
            rows.push((row.place.source, row.cells));
        } else if !row.edits.is_empty() {
            rows.push((row.place.source.clone(), without_line(row.cells, layout)));
        }
    }
    for row in new {
        let next = order.len();
        order.entry(row.place.source.clone()).or_insert(next);
        rows.push((row.place.source, row.cells));
    }
    rows.sort_by_cached_key(|(source, cells)| {
        (order[source], layout.label(cells, "line").parse().unwrap_or(usize::MAX))
    });
    Ok(rows.into_iter().map(|(_, cells)| cells).collect())
}

fn place_of(row: &Row, layout: &Layout, journal: &Journal) -> Place {
    let source = source_of(row, layout, journal);
    match layout.label(row, "id") {
        "" => Place {
            source,
            name: layout.label(row, "line").to_owned(),
            is_by_line: layout.columns.has(&Column::Label("line")),
        },
        id => Place { source, name: id.to_owned(), is_by_line: false },
    }
}

fn source_of(row: &Row, layout: &Layout, journal: &Journal) -> String {
    let source = layout.label(row, "source");
    journal.sources.name(Some(source.strip_prefix('\'').unwrap_or(source)))
}

/// Finds for each row the report of its file and line that it is most like.
fn trace(rows: Vec<Row>, layout: &Layout, journal: &Journal) -> io::Result<Vec<OldRow>> {
    let mut by_line: HashMap<_, Vec<_>> = HashMap::new();
    for (at, entry) in journal.entries.iter().enumerate().take(journal.found) {
        by_line.entry((journal.source_of(entry), entry.label.line)).or_default().push(at);
    }
    let blank = vec![String::new(); layout.width];
    let mut traced = Vec::new();
    for mut cells in rows {
        cells.resize(layout.width, String::new());
        let place = place_of(&cells, layout, journal);
        let line = layout.label(&cells, "line").parse().ok();
        let mut best = None;
        for &at in by_line.get(&(place.source.clone(), line)).into_iter().flatten() {
            let written = layout.row(journal, at)?;
            let changes = layout.changes(&cells, &written);
            let distance =
                (layout.label(&written, "id") != layout.label(&cells, "id"), changes.1.len());
            // Of equals the last is taken, since that is the one that the last run used.
            if best.as_ref().is_none_or(|(least, _, _)| distance <= *least) {
                best = Some((distance, at, changes));
            }
        }
        let (entry, (respelt, edits)) = match best {
            Some((_, at, changes)) => (Some(at), changes),
            None => (None, layout.changes(&cells, &blank)),
        };
        traced.push(OldRow { cells, place, entry, edits, respelt });
    }
    Ok(traced)
}

/// Carries a person's edits over. Those of remarks hold only for the very report that they were made on.
fn carry(old: &OldRow, new: &mut NewRow, layout: &Layout, is_same_report: bool) {
    new.has_past = true;
    for &at in old.edits.iter().chain(old.respelt.iter().filter(|_| is_same_report)) {
        if is_same_report || !matches!(layout.column_at(at), Some(Column::Remark(_))) {
            new.cells[at].clone_from(&old.cells[at]);
        }
    }
}

/// An edited row whose document has gone stays, but names no line, which is now another's.
fn without_line(mut row: Row, layout: &Layout) -> Row {
    for (at, cell) in row.iter_mut().enumerate() {
        if layout.column_at(at) == Some(&Column::Label("line")) {
            cell.clear();
        }
    }
    row
}
