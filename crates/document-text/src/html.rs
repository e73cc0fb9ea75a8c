//! What a web page shows, without its markup, styles and scripts.

use encoding_rs::Encoding;
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use crate::{Error, lines::Lines};

/// What is never shown, or is shown struck out.
const UNSHOWN: &[&str] =
    &["script", "style", "template", "iframe", "noembed", "noframes", "del", "s", "strike"];
/// What would hide the rest of the page: elements with no end, and those that a script shows once it has loaded.
const NEVER_HIDING: &[&str] = &[
    "area", "base", "body", "br", "col", "colgroup", "embed", "head", "hr", "html", "img", "input",
    "link", "meta", "source", "track", "wbr",
];
const BLOCKS: &[&str] = &[
    "address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6",
    "header", "hr", "legend", "li", "main", "nav", "ol", "option", "p", "pre", "section",
    "summary", "title", "ul",
];
/// A page names its encoding within this many bytes.
const PRESCAN: usize = 4096;

/// The page's source: as any text, or else in the encoding that it declares.
pub fn decode(bytes: &[u8]) -> Result<String, Error> {
    text_file::decode(bytes).or_else(|error| decode_as_declared(bytes).ok_or(error.into()))
}

fn decode_as_declared(bytes: &[u8]) -> Option<String> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(PRESCAN)]).to_ascii_lowercase();
    let (_, rest) = head.split_once("charset=")?;
    let label =
        rest.trim_start_matches(['"', '\'']).split(['"', '\'', ';', '>', '/', ' ']).next()?;
    let encoding = Encoding::for_label(label.as_bytes())?;
    Some(encoding.decode_without_bom_handling_and_without_replacement(bytes)?.into_owned())
}

pub fn text(source: &str) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    for Ok(token) in Tokenizer::new_with_emitter(source, emitter) {
        match token {
            Token::StartTag(tag) => page.open(&tag),
            Token::EndTag(tag) => page.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => page.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.lines.finish()
}

#[derive(Default)]
struct Page {
    lines: Lines,
    /// The element that hides what is being read, and how many of its name are open.
    hidden_by: Option<(String, usize)>,
    is_preformatted: bool,
}

impl Page {
    fn open(&mut self, tag: &StartTag<()>) {
        let name = String::from_utf8_lossy(&tag.name);
        self.hidden_by.take_if(|(hider, _)| ends_unclosed(hider, &name));
        match &mut self.hidden_by {
            Some((hider, open)) if *hider == name => *open += 1,
            Some(_) => {}
            None if is_hidden(&name, tag) => self.hidden_by = Some((name.into_owned(), 1)),
            None if name == "td" || name == "th" => self.lines.cell(),
            None => {
                self.is_preformatted |= name == "pre";
                self.part_at(&name);
            }
        }
    }

    fn close(&mut self, name: &str) {
        self.hidden_by.take_if(|(hider, _)| ends_unclosed(hider, name));
        match &mut self.hidden_by {
            Some((hider, 1)) if hider == name => self.hidden_by = None,
            Some((hider, open)) if hider == name => *open -= 1,
            Some(_) => {}
            None => {
                self.is_preformatted &= name != "pre";
                self.part_at(name);
            }
        }
    }

    fn part_at(&mut self, name: &str) {
        match name {
            "tr" | "table" => self.lines.row(),
            // Raised cents or a footnote's mark would else join the number before them.
            "sup" => self.lines.space(),
            _ if BLOCKS.contains(&name) => self.lines.paragraph(),
            _ => {}
        }
    }

    fn write(&mut self, text: &str) {
        if self.hidden_by.is_some() {
            return;
        }
        if self.is_preformatted {
            return self.lines.write(text);
        }
        for (index, word) in text.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            if index > 0 {
                self.lines.space();
            }
            self.lines.write(word);
        }
    }
}

fn is_hidden(name: &str, tag: &StartTag<()>) -> bool {
    let attribute = |name: &str| tag.attributes.get(name.as_bytes());
    let style = attribute("style").map(|style| String::from_utf8_lossy(style).replace(' ', ""));
    let is_marked = attribute("hidden").is_some()
        || style.is_some_and(|style| style.to_ascii_lowercase().contains("display:none"));
    !tag.self_closing && (UNSHOWN.contains(&name) || (is_marked && !NEVER_HIDING.contains(&name)))
}

/// Whether a tag of this `name` ends `element`, which is one that need not be closed.
fn ends_unclosed(element: &str, name: &str) -> bool {
    let is_section = matches!(name, "table" | "thead" | "tbody" | "tfoot");
    match element {
        "p" => name != "br" && BLOCKS.contains(&name) || is_section || matches!(name, "td" | "tr"),
        "td" | "th" => is_section || matches!(name, "td" | "th" | "tr"),
        "tr" => is_section || name == "tr",
        "thead" | "tbody" | "tfoot" | "caption" => is_section,
        "li" => matches!(name, "li" | "ul" | "ol"),
        "dt" | "dd" => matches!(name, "dt" | "dd" | "dl"),
        "option" | "optgroup" => matches!(name, "option" | "optgroup" | "select"),
        _ => false,
    }
}
