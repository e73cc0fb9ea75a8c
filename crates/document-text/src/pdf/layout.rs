//! Setting a page's runs into lines.
//!
//! A form or a table is read across, so that a value stays beside its caption. Columns of prose are
//! read down, so that a phrase stays whole.

use super::glyphs::{BASELINE_SLACK, Run};

/// How far apart the lines of one block may be, in ems.
const LEADING: f64 = 1.8;
/// A run with this many words is prose, and no cell.
const PROSE_WORDS: usize = 5;

pub fn page(mut runs: Vec<Run>) -> String {
    // Outlined and bold text may be drawn twice.
    runs.dedup_by(|again, run| {
        again.text == run.text && again.start.distance(run.start) < run.em / 4.0
    });
    let mut placed = Vec::new();
    for block in runs.chunk_by(continues) {
        if is_column(block) {
            placed.push(block);
        } else {
            placed.extend(block.chunks(1));
        }
    }
    placed.sort_by(|one, other| one[0].start.y.total_cmp(&other[0].start.y));
    let is_level = |one: &&[Run], next: &&[Run]| {
        next[0].start.y - one[0].start.y < BASELINE_SLACK * one[0].em.min(next[0].em)
    };
    let mut text = String::new();
    for row in placed.chunk_by_mut(is_level) {
        row.sort_by(|one, other| one[0].start.x.total_cmp(&other[0].start.x));
        write_row(row, &mut text);
    }
    text
}

/// Whether `next`, which was drawn just after `run`, is the line below it.
fn continues(run: &Run, next: &Run) -> bool {
    let drop = next.start.y - run.start.y;
    let overlaps = next.start.x < run.end.x && run.start.x < next.end.x;
    overlaps && (BASELINE_SLACK * run.em..LEADING * run.em).contains(&drop)
}

/// Whether lines that were drawn one below the other belong together, as those of a table's column do not.
fn is_column(block: &[Run]) -> bool {
    let prose = block.iter().filter(|run| run.text.split(' ').count() >= PROSE_WORDS).count();
    prose >= 3 && prose * 2 > block.len()
}

fn write_row(row: &[&[Run]], text: &mut String) {
    let mut last: Option<&Run> = None;
    for block in row {
        if let [run] = block {
            text.extend(last.map(|last| last.joint(run.start.x - last.end.x)));
            text.push_str(&run.text);
            last = Some(run);
            continue;
        }
        text.extend(last.take().map(|_| "\n"));
        for run in *block {
            text.extend([&run.text, "\n"]);
        }
    }
    text.extend(last.map(|_| "\n"));
}
