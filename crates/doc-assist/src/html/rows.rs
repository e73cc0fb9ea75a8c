//! The document as rows of highlighted text, so that each note can stand beside its words.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{
    inert::{self, tag},
    literal,
};
use crate::{markdown, split};

/// A block of more bytes, about half a screen, is cut if it has notes.
const MAX_ROW: usize = 1000;

#[derive(Default)]
pub struct Row {
    pub events: Vec<Event<'static>>,
    /// Each byte of the document is in one row.
    pub source: Range<usize>,
}

/// A row for each block of `document`. The notes on `anchors` are numbered from 1.
pub fn rows(document: &str, anchors: &[Range<usize>]) -> Vec<Row> {
    let mut unreferenced: Vec<_> = (1..).zip(anchors).map(|(n, anchor)| (anchor.end, n)).collect();
    unreferenced.sort_unstable_by(|one, other| other.cmp(one));
    let (mut starts, mut ends): (Vec<_>, Vec<_>) =
        anchors.iter().map(|anchor| (anchor.start, anchor.end)).unzip();
    starts.sort_unstable();
    ends.sort_unstable();
    let mut writer = Writer { document, starts, ends, unreferenced, ..Writer::default() };
    for (event, range) in inert::steps(document, literal::parse(document)) {
        writer.step(event, range);
    }
    writer.refer(document.len());
    writer.end_row(document.len());
    writer.rows
}

/// How many of `places`, which are in order, lie before `at`.
fn count_before(places: &[usize], at: usize) -> usize {
    places.partition_point(|&place| place < at)
}

#[derive(Default)]
struct Writer<'a> {
    document: &'a str,
    /// Where anchors start, and where they end, each in order.
    starts: Vec<usize>,
    ends: Vec<usize>,
    /// The end and the number of each anchor whose reference is still to come, the next one last.
    unreferenced: Vec<(usize, usize)>,
    /// Where the current block would best be cut, the next place last.
    cuts: Vec<usize>,
    open: Vec<Tag<'static>>,
    /// How many of our own inline elements are open, such as `<code>`. No row may end in one.
    open_inline: usize,
    /// The start tag of the highlight that is open.
    mark: Option<&'static str>,
    row: Row,
    rows: Vec<Row>,
}

impl Writer<'_> {
    fn step(&mut self, event: Event<'static>, range: Range<usize>) {
        if self.open.is_empty() {
            self.start_block(&range);
        }
        match &event {
            Event::Text(text) if self.document[range.clone()] == **text => return self.text(range),
            Event::Text(_) | Event::SoftBreak => return self.words(event, &range),
            Event::Start(tag) => {
                self.cut_if_due(range.start);
                self.open.push(tag.clone());
            }
            Event::End(end) => {
                // A reference may stand at the end of these, but not between the items of a list.
                if matches!(
                    end,
                    TagEnd::Paragraph
                        | TagEnd::Heading(_)
                        | TagEnd::Item
                        | TagEnd::TableCell
                        | TagEnd::CodeBlock
                ) {
                    self.refer(range.end);
                }
                self.open.pop();
                // A list that is cut goes on with its next number.
                if let [Tag::List(Some(next))] = &mut self.open[..] {
                    *next += 1;
                }
            }
            Event::InlineHtml(html) if html.contains("</") => {
                self.open_inline = self.open_inline.saturating_sub(1);
            }
            Event::InlineHtml(html) if html.starts_with('<') => self.open_inline += 1,
            _ => {}
        }
        self.push(event);
    }

    fn start_block(&mut self, block: &Range<usize>) {
        if !self.row.events.is_empty() {
            self.end_row(markdown::line_start(self.document, block.start));
        }
        self.cuts.clear();
        if count_before(&self.starts, block.end) > count_before(&self.starts, block.start) {
            let parts = split::parts(&self.document[block.clone()], MAX_ROW);
            self.cuts.extend(parts.iter().skip(1).rev().map(|part| block.start + part.start));
        }
    }

    fn end_row(&mut self, end: usize) {
        let end = end.max(self.row.source.start);
        self.row.source.end = end;
        let next = Row { events: Vec::new(), source: end..end };
        self.rows.push(std::mem::replace(&mut self.row, next));
    }

    /// Ends the block at `at`, and goes on with it in a new row. A table stays whole.
    fn cut_if_due(&mut self, at: usize) {
        let [block @ (Tag::Paragraph | Tag::CodeBlock(_) | Tag::List(_) | Tag::BlockQuote(_))] =
            &self.open[..]
        else {
            return;
        };
        if self.open_inline == 0 && self.cuts.last().is_some_and(|&cut| cut <= at) {
            let block = block.clone();
            while self.cuts.pop_if(|cut| *cut <= at).is_some() {}
            self.push(Event::End(block.to_end()));
            self.end_row(at);
            self.push(Event::Start(block));
        }
    }

    /// Text as the source spells it. Anchors may overlap, so it is split wherever one starts or ends.
    fn text(&mut self, mut range: Range<usize>) {
        while !range.is_empty() {
            self.refer(range.start);
            self.cut_if_due(range.start);
            let edges = [&self.starts, &self.ends]
                .map(|edges| edges.get(count_before(edges, range.start + 1)));
            let cut = self.cuts[..self.cuts.partition_point(|&cut| cut > range.start)].last();
            let end =
                edges.into_iter().flatten().chain(cut).fold(range.end, |end, &at| end.min(at));
            let text = self.document[range.start..end].to_owned();
            self.words(Event::Text(text.into()), &(range.start..end));
            range.start = end;
        }
    }

    fn words(&mut self, event: Event<'static>, range: &Range<usize>) {
        self.refer(range.start);
        let begun = count_before(&self.starts, range.end);
        let ended = count_before(&self.ends, range.start + 1);
        self.highlight(match begun.saturating_sub(ended) {
            0 => None,
            1 => Some("<mark>"),
            _ => Some("<mark class=\"overlap\">"),
        });
        self.row.events.push(event);
    }

    fn highlight(&mut self, mark: Option<&'static str>) {
        if self.mark != mark {
            self.row.events.extend(self.mark.map(|_| tag("</mark>")));
            self.row.events.extend(mark.map(tag));
            self.mark = mark;
        }
    }

    /// Adds what is not text, which no highlight may span.
    fn push(&mut self, event: Event<'static>) {
        self.highlight(None);
        self.row.events.push(event);
    }

    /// Adds the references of the anchors that end by `at`. A link cannot hold another, so there they wait.
    fn refer(&mut self, at: usize) {
        if self.open.iter().any(|tag| matches!(tag, Tag::Link { .. })) {
            return;
        }
        while let Some((_, n)) = self.unreferenced.pop_if(|(end, _)| *end <= at) {
            let link = format!(
                "<a class=\"ref\" id=\"at-{n}\" href=\"#note-{n}\" data-n=\"{n}\" aria-label=\"note {n}\"></a>"
            );
            self.push(Event::InlineHtml(link.into()));
        }
    }
}
