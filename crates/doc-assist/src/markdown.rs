//! Reading a document as Markdown, which plain prose also is, but for its indents.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::split;

/// No editor wraps at more bytes, so the writer ended a longer line on purpose.
const WIDEST_WRAP: usize = 200;

/// A step of the parse, and its bytes in the source.
pub type Step = (Event<'static>, Range<usize>);

/// Some words that a reader sees, and the bytes that they come from.
pub struct Words {
    pub text: String,
    pub source: Range<usize>,
    /// Whether those bytes spell them, as an entity does not.
    pub is_literal: bool,
}

/// The parse of `text`. In prose with no heading and no code, an indent starts a paragraph or a
/// line of verse, and not a block of code.
pub fn parse(text: &str) -> Vec<Step> {
    let steps = steps(text);
    if is_markdown(text, &steps) { steps } else { prose(text, &steps) }
}

/// Whether `text`, of which `steps` are a parse, has what only Markdown has.
pub fn is_markdown(text: &str, steps: &[Step]) -> bool {
    steps.iter().any(|(event, range)| match event {
        Event::Start(Tag::Heading { .. }) => text[range.clone()].starts_with('#'),
        Event::Start(Tag::CodeBlock(kind)) => kind.is_fenced(),
        Event::Code(_) => true,
        _ => false,
    })
}

fn steps(text: &str) -> Vec<Step> {
    let mut options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS;
    options.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, text.starts_with("---"));
    let steps = Parser::new_ext(text, options).into_offset_iter();
    steps.map(|(event, range)| (event.into_static(), range)).collect()
}

fn prose(text: &str, as_markdown: &[Step]) -> Vec<Step> {
    // Line ends take the place of indents, so that every byte keeps its position.
    let mut flush = text.to_owned();
    for (event, block) in as_markdown {
        if *event == Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) {
            let start = line_start(text, block.start);
            for paragraph in split::paragraphs(&text[start..block.end]) {
                let indent = start + paragraph.start;
                let width = text[indent..].bytes().take_while(|byte| b" \t".contains(byte)).count();
                flush.replace_range(indent..indent + width, &"\n".repeat(width));
            }
        }
    }
    let mut steps = steps(&flush);
    let mut lists = 0;
    for (event, range) in &mut steps {
        match event {
            Event::Start(Tag::List(_)) => lists += 1,
            Event::End(TagEnd::List(_)) => lists -= 1,
            Event::SoftBreak if lists == 0 && is_meant(text, range) => *event = Event::HardBreak,
            _ => {}
        }
    }
    steps
}

/// Whether a line of prose ends here for another reason than its width.
fn is_meant(text: &str, line_end: &Range<usize>) -> bool {
    text[line_end.end..].starts_with([' ', '\t'])
        || line_end.start - line_start(text, line_end.start) > WIDEST_WRAP
}

pub fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind(['\n', '\r']).map_or(0, |end| end + 1)
}

/// The bytes of `source`, within `range`, that spell `text`. An entity or an escape has none.
pub fn spelling(source: &str, range: &Range<usize>, text: &str) -> Option<Range<usize>> {
    let start = range.start + source[range.clone()].find(text)?;
    Some(start..start + text.len())
}

/// What a reader of `source` sees: no marks, no tags within a line, and no link's address.
pub fn visible(source: &str) -> Vec<Words> {
    let words = |(event, range): Step| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) => {
            let spelled = spelling(source, &range, &text);
            let is_literal = spelled.is_some();
            Some(Words { text: text.into_string(), source: spelled.unwrap_or(range), is_literal })
        }
        _ => None,
    };
    parse(source).into_iter().filter_map(words).collect()
}
