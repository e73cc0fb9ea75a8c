//! Markdown that can do nothing but be read. All HTML that comes out of here is our own.

use pulldown_cmark::{CodeBlockKind, Event, LinkType, Tag, TagEnd};

use crate::markdown::{Step, spelling};

const SAFE_SCHEMES: [&str; 3] = ["https://", "http://", "mailto:"];

pub fn tag(html: &'static str) -> Event<'static> {
    Event::InlineHtml(html.into())
}

fn is_safe(kind: LinkType, address: &str) -> bool {
    let has = |scheme: &&str| {
        address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    // The renderer puts `mailto:` before a bare address.
    kind == LinkType::Email || SAFE_SCHEMES.iter().any(has)
}

/// `steps` with HTML as text, each image as its description, and no link but to the web or to mail.
pub fn steps(source: &str, steps: Vec<Step>) -> Vec<Step> {
    let mut inert = Vec::new();
    // For each link that is open, whether it is kept.
    let mut links = Vec::new();
    for (event, range) in steps {
        let events = match event {
            Event::Html(text) | Event::InlineHtml(text) => vec![Event::Text(text)],
            // The words of code can be highlighted as any others.
            Event::Code(code) => {
                let words = spelling(source, &range, &code).unwrap_or(range.clone());
                inert.push((tag("<code>"), range.clone()));
                inert.push((Event::Text(code), words));
                vec![tag("</code>")]
            }
            // The renderer would hide front matter.
            Event::Start(Tag::HtmlBlock | Tag::MetadataBlock(_)) => {
                vec![Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))]
            }
            Event::End(TagEnd::HtmlBlock | TagEnd::MetadataBlock(_)) => {
                vec![Event::End(TagEnd::CodeBlock)]
            }
            Event::Start(Tag::Image { .. }) => vec![tag("<span class=\"image\">")],
            Event::End(TagEnd::Image) => vec![tag("</span>")],
            Event::Start(Tag::Link { link_type, ref dest_url, .. }) => {
                let is_kept = is_safe(link_type, dest_url);
                links.push(is_kept);
                Vec::from_iter(is_kept.then_some(event))
            }
            Event::End(TagEnd::Link) => {
                Vec::from_iter(links.pop().unwrap_or(false).then_some(event))
            }
            // The renderer would make ids of a footnote's name.
            Event::FootnoteReference(name) => {
                vec![tag("<sup>["), Event::Text(name), tag("]</sup>")]
            }
            Event::Start(Tag::FootnoteDefinition(name)) => {
                vec![Event::Start(Tag::BlockQuote(None)), tag("["), Event::Text(name), tag("]")]
            }
            Event::End(TagEnd::FootnoteDefinition) => vec![Event::End(TagEnd::BlockQuote(None))],
            event => vec![event],
        };
        inert.extend(events.into_iter().map(|event| (event, range.clone())));
    }
    inert
}
