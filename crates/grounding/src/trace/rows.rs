//! Whether the values of a list's item stand together.
//!
//! 1. The member that best tells the items apart, such as their name, anchors each item in the text.
//! 2. The anchors part the text into a stretch for each. For each other member, the stretches run forward
//!    from the anchors or back from them, whichever holds more of its values.
//! 3. A value that is not in its own stretch, but in one that belongs to another item, is crossed.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use text_values::TextIndex;

use super::caption::has_decimals;
use crate::{
    document::{Document, Places, onwards, within},
    tree::{Node, Reason, Shape, Verdict},
};

/// How many places of one value are looked at.
const MAX_PLACES: usize = 32;
/// How much of a line is read on each side of an anchor, in bytes.
const REACH: usize = 200;

/// A value of an item that the text states. An item that is itself a value has one, with no key.
struct Cell {
    key: String,
    json: String,
    is_number: bool,
    places: Places,
}

struct Row {
    /// Its item's place in the list.
    index: usize,
    cells: Vec<Cell>,
    anchor: Range<usize>,
}

impl Row {
    fn cell(&self, key: &str) -> Option<&Cell> {
        self.cells.iter().find(|cell| cell.key == key)
    }
}

/// Moves each found value of `items` to its own row, and refuses those that are repeated or crossed.
pub fn place(document: &Document, items: &mut [Node], from: usize) {
    let mut cells: Vec<_> = items.iter().map(|item| cells_of(document, item)).collect();
    refuse_repeats(items, &mut cells);
    let Some(key) = anchoring_key(document, &cells) else { return };
    let mut rows = anchored(document, cells, &key, from);
    rows.sort_by_key(|row| row.anchor.start);
    let table = Table { document, rows };
    let mut directions = HashMap::new();
    for row in &table.rows {
        for cell in &row.cells {
            let verdict = if cell.key == key {
                Verdict::Found(row.anchor.clone())
            } else {
                let direction =
                    directions.entry(&cell.key).or_insert_with(|| table.direction(&cell.key));
                table.judge(row, cell, *direction)
            };
            let item = &mut items[row.index];
            match item.children.iter_mut().find(|child| child.step == cell.key) {
                Some(child) => child.verdict = verdict,
                None => item.verdict = verdict,
            }
        }
    }
}

fn cells_of(document: &Document, item: &Node) -> Vec<Cell> {
    let cell = |key: &str, node: &Node| {
        let value = node.scalar().filter(|_| node.place().is_some())?;
        let (json, is_number) = (value.to_string(), value.view().is_number());
        Some(Cell { key: key.to_owned(), json, is_number, places: document.places(value) })
    };
    match item.shape {
        Shape::Object => {
            item.children.iter().filter_map(|child| cell(&child.step, child)).collect()
        }
        _ => Vec::from_iter(cell("", item)),
    }
}

/// An item may be given as often as the text has its words.
fn refuse_repeats(items: &mut [Node], cells: &mut [Vec<Cell>]) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for (item, cells) in items.iter_mut().zip(cells) {
        let has_words = cells.iter().any(|cell| !cell.is_number);
        let telling = cells.iter().filter(|cell| cell.is_number != has_words);
        let Some(stated) = telling.map(|cell| cell.places.len()).max() else { continue };
        let count = counts.entry(item.json().to_string()).or_default();
        *count += 1;
        if *count > stated {
            item.verdict = Verdict::Refused(Reason::Repeated);
            cells.clear();
        }
    }
}

/// The member with the most distinct strings, or else numbers; of equals, the first.
fn anchoring_key(document: &Document, items: &[Vec<Cell>]) -> Option<String> {
    let mut values: HashMap<&str, HashSet<&str>> = HashMap::new();
    for cell in items.iter().flatten() {
        values.entry(&cell.key).or_default().insert(&cell.json);
    }
    // A string that all items share is a heading, unless their other values stand beside it.
    let is_beside_others = |cell: &Cell| {
        let line = document.line(cell.places[0].start);
        let mut others =
            items.iter().take(MAX_PLACES).flatten().filter(|other| other.key != cell.key);
        others.any(|other| !within(&other.places, &line).is_empty())
    };
    let worth = |cell: &&Cell| {
        let distinct = values[cell.key.as_str()].len();
        let is_name =
            !cell.is_number && (distinct > 1 || items.len() == 1 || is_beside_others(cell));
        (is_name, distinct, !cell.is_number)
    };
    items.iter().flatten().rev().max_by_key(worth).map(|cell| cell.key.clone())
}

/// Gives each item the free place of its `key` whose line holds most of its values, and of equals the next.
fn anchored(document: &Document, items: Vec<Vec<Cell>>, key: &str, mut from: usize) -> Vec<Row> {
    let mut taken = HashSet::new();
    let mut rows = Vec::new();
    for (index, cells) in items.into_iter().enumerate() {
        let Some(own) = cells.iter().find(|cell| cell.key == key) else { continue };
        let rarest = cells.iter().min_by_key(|cell| cell.places.len()).unwrap_or(own);
        let beside_rarest = onwards(&rarest.places, from)
            .take(MAX_PLACES)
            .filter_map(|place| within(&own.places, &document.line(place.start)).first());
        let mut best = None;
        for place in onwards(&own.places, from).take(MAX_PLACES).chain(beside_rarest) {
            let line = document.line(place.start);
            let held = cells.iter().filter(|cell| !within(&cell.places, &line).is_empty()).count();
            let worth = (!taken.contains(&place.start), held);
            if best.as_ref().is_none_or(|(most, _)| worth > *most) {
                best = Some((worth, place.clone()));
            }
            if worth == (true, cells.len()) {
                break;
            }
        }
        if let Some((_, anchor)) = best {
            taken.insert(anchor.start);
            from = anchor.end;
            rows.push(Row { index, cells, anchor });
        }
    }
    rows
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Back,
}

struct Table<'a> {
    document: &'a Document,
    /// In the order of the text.
    rows: Vec<Row>,
}

impl Table<'_> {
    /// The rows whose anchors are just before and just after that of `row`.
    fn neighbours(&self, row: &Row) -> (Option<&Row>, Option<&Row>) {
        let first = self.rows.partition_point(|other| other.anchor.start < row.anchor.start);
        let next = self.rows.partition_point(|other| other.anchor.start <= row.anchor.start);
        (self.rows[..first].last(), self.rows.get(next))
    }

    /// The line of `row`, or only its anchor if another row is on that line too.
    fn home(&self, row: &Row) -> Range<usize> {
        let line = self.document.line(row.anchor.start);
        let (before, after) = self.neighbours(row);
        let is_shared =
            before.into_iter().chain(after).any(|other| line.contains(&other.anchor.start));
        if is_shared { row.anchor.clone() } else { line }
    }

    fn stretch(&self, row: &Row, direction: Direction) -> Range<usize> {
        let home = self.home(row);
        let (before, after) = self.neighbours(row);
        match direction {
            Direction::Forward => {
                home.start..after.map_or(usize::MAX, |after| self.home(after).start)
            }
            Direction::Back => before.map_or(0, |before| self.home(before).end)..home.end,
        }
    }

    /// The place of `cell` in the stretch of `row`: on its line, or else the nearest.
    fn own_place(&self, row: &Row, cell: &Cell, direction: Direction) -> Option<Range<usize>> {
        let outside_anchor = |place: &&Range<usize>| !row.anchor.contains(&place.start);
        let at_home = within(&cell.places, &self.home(row));
        let stretch = within(&cell.places, &self.stretch(row, direction));
        let nearest = match direction {
            Direction::Forward => stretch.first(),
            Direction::Back => stretch.last(),
        };
        at_home.iter().find(outside_anchor).or(nearest).cloned()
    }

    /// The layout decides, and only then the pairing, which may be wrong.
    fn direction(&self, key: &str) -> Direction {
        let (Some(first), Some(last)) = (self.rows.first(), self.rows.last()) else {
            return Direction::Forward;
        };
        let score = |direction| {
            let all = self.stretch(first, direction).start..self.stretch(last, direction).end;
            let cells = self.rows.iter().filter_map(|row| Some((row, row.cell(key)?)));
            let held = cells.clone().filter(|(_, cell)| !within(&cell.places, &all).is_empty());
            let paired = cells.filter(|(row, cell)| self.own_place(row, cell, direction).is_some());
            (held.count(), paired.count())
        };
        if score(Direction::Back) > score(Direction::Forward) {
            Direction::Back
        } else {
            Direction::Forward
        }
    }

    fn judge(&self, row: &Row, cell: &Cell, direction: Direction) -> Verdict {
        let own = self.own_place(row, cell, direction);
        if let Some(place) = &own
            && self.document.line(row.anchor.start).contains(&place.start)
        {
            return Verdict::Found(place.clone());
        }
        let near = within(&cell.places, &(0..row.anchor.start)).last().unwrap_or(&cell.places[0]);
        let place = own.as_ref().unwrap_or(near).clone();
        let rival = self.unused_number(row, cell, &place);
        let is_anothers = |place| self.is_anothers(cell, place, direction, rival.is_some());
        // A whole number on the line may be anything, but a price there is likely to be the one.
        let price =
            rival.clone().filter(|rival| has_decimals(&self.document.text()[rival.clone()]));
        if (own.is_none() || price.is_some())
            && cell.places.iter().take(MAX_PLACES).any(is_anothers)
        {
            return Verdict::Refused(Reason::Crossed);
        }
        match price {
            Some(rival) => Verdict::Doubted { place, rival },
            None => Verdict::Found(place),
        }
    }

    /// Whether the value of `cell` at `place` belongs to the row in whose stretch that is.
    fn is_anothers(
        &self,
        cell: &Cell,
        place: &Range<usize>,
        direction: Direction,
        has_rival: bool,
    ) -> bool {
        let index =
            self.rows.partition_point(|row| self.stretch(row, direction).end <= place.start);
        let Some(other) = self.rows.get(index) else { return false };
        if !self.stretch(other, direction).contains(&place.start) {
            return false;
        }
        let theirs = other.cell(&cell.key);
        match theirs.filter(|theirs| self.own_place(other, theirs, direction).is_some()) {
            None => true,
            // Items may share a heading, or have their values in a column below them all. They do not
            // share a number on one's line while the other's line has its own.
            Some(_) => has_rival && self.home(other).contains(&place.start),
        }
    }

    /// A number on the line of `row` that is none of its values, and is written as the one at `place` is.
    fn unused_number(&self, row: &Row, cell: &Cell, place: &Range<usize>) -> Option<Range<usize>> {
        let text = self.document.text();
        let line = self.document.around(&row.anchor, REACH);
        if !cell.is_number || self.home(row) == row.anchor {
            return None;
        }
        let is_used = |number: &Range<usize>| {
            let mut used = row.cells.iter().flat_map(|cell| within(&cell.places, &line));
            used.any(|used| used.contains(&number.start))
        };
        let is_alike = |number: &Range<usize>| {
            has_decimals(&text[number.clone()]) == has_decimals(&text[place.clone()])
        };
        let source = TextIndex::new(&text[line.clone()]);
        let numbers = source.numerals().map(|at| line.start + at.start..line.start + at.end);
        numbers.filter(is_alike).find(|number| !is_used(number))
    }
}
