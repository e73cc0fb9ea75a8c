//! Shows each repair in its place, as a compiler would.

use ladder::{
    jsonfix::{Repair, Repaired},
    llm_core::text::printable,
};
use unicode_width::UnicodeWidthStr;

use crate::output::{self, plural};

/// The most repairs that are shown. Guesses are shown first, so that none is left out.
const MAX_SHOWN: usize = 200;
/// The most characters shown on each side of a repair, and of the repair itself.
const CONTEXT: usize = 40;

pub fn show(name: &str, text: &str, fixed: &Repaired) {
    let mut repairs: Vec<_> = fixed.repairs.iter().collect();
    repairs.sort_by_key(|repair| !repair.kind.is_guess());
    repairs.truncate(MAX_SHOWN);
    repairs.sort_by_key(|repair| repair.start);
    for repair in repairs {
        let level = if repair.kind.is_guess() { "guess" } else { "repair" };
        output::note(&format!(
            "{level}[{}]: {}\n{}",
            repair.kind,
            repair.kind.describe(),
            excerpt(name, text, repair)
        ));
    }
    for warning in &fixed.warnings {
        output::note(&format!(
            "warning[{}]: left as it is\n{}",
            warning.kind,
            excerpt(name, text, warning)
        ));
    }
    output::note(&match fixed.repairs.len() {
        0 => "The text is valid JSON as it stands.".to_owned(),
        count if count > MAX_SHOWN => {
            format!("{count} repairs, of which {MAX_SHOWN} are shown; --report lists all.")
        }
        count => format!("{}.", plural(count, "repair")),
    });
}

/// The line that `repair` is in, with its place marked.
fn excerpt(name: &str, text: &str, repair: &Repair) -> String {
    let (before, rest) = text.split_at(repair.start);
    let (inside, after) = rest.split_at(repair.end - repair.start);
    let lead = before.rsplit('\n').next().unwrap_or_default();
    let line = before.matches('\n').count() + 1;
    let column = lead.chars().count() + 1;

    let visible = |part: &str| printable(&part.replace('\t', "    ")).into_owned();
    let first_line = |part: &str| {
        let mut chars = part.chars().take_while(|c| !matches!(c, '\n' | '\r'));
        let start: String = chars.by_ref().take(CONTEXT).collect();
        let is_long = start.chars().count() == CONTEXT && chars.next().is_some();
        visible(&start) + if is_long { "…" } else { "" }
    };
    let lead = match lead.char_indices().nth_back(CONTEXT) {
        Some((at, c)) => format!("…{}", visible(&lead[at + c.len_utf8()..])),
        None => visible(lead),
    };
    let marked = first_line(inside);
    let trail = if inside.contains('\n') { String::new() } else { first_line(after) };

    let gutter = " ".repeat(line.to_string().len());
    format!(
        "{gutter}--> {name}:{line}:{column}\n{line} | {lead}{marked}{trail}\n{gutter} | {}{}\n",
        " ".repeat(lead.width()),
        "^".repeat(marked.width().max(1)),
    )
}
