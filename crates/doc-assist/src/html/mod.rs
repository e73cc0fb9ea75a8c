//! One self-contained page: the text with highlights, and the notes in the margin.

mod inert;
mod literal;
mod rows;

use pulldown_cmark::{Event, html::push_html};

use crate::{Annotated, Annotation};

/// The page runs no script and loads nothing, even if something were to slip through.
const HEAD: &str = r#"<!doctype html>
<html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">"#;
const GAP: &str = "<p class=\"gap\">The model gave no answer for this passage.</p>";

/// The page for `document` and the annotations that were made on it. Both are rendered as Markdown,
/// in which HTML stays text, images are not loaded, and only links to the web or to mail are kept.
pub fn to_html(title: &str, document: &str, annotated: &Annotated) -> String {
    let fits = |note: &&Annotation| document.get(note.range.clone()) == Some(&note.anchor.exact);
    let mut notes: Vec<_> = annotated.annotations.iter().filter(fits).collect();
    notes.sort_by_key(|note| note.range.start);
    let anchors: Vec<_> = notes.iter().map(|note| note.range.clone()).collect();
    let title = render([Event::Text(title.into())]);
    let mut page = format!(
        "{HEAD}\n<title>{title}</title>\n<style>\n{}</style>\n<header><b dir=\"auto\">{title}</b>Notes by a language model: {}</header>\n<main>\n",
        include_str!("page.css"),
        notes.len()
    );
    let mut numbered = (1..).zip(notes).peekable();
    let mut gaps = annotated.gaps.iter().peekable();
    for row in rows::rows(document, &anchors) {
        let mut margin = String::new();
        while let Some((number, note)) =
            numbered.next_if(|(_, note)| note.range.start < row.source.end)
        {
            margin += &aside(number, note);
        }
        while gaps.next_if(|gap| gap.range.end <= row.source.start).is_some() {}
        if gaps.peek().is_some_and(|gap| gap.range.start < row.source.end) {
            margin += GAP;
        }
        let text = render(row.events);
        page += &format!(
            "<section><div class=\"text\" dir=\"auto\">{text}</div><div>{margin}</div></section>\n"
        );
    }
    page.replace('\0', "\u{fffd}").replace('\x0c', "\n") + "</main>\n</html>\n"
}

fn render<'a>(events: impl IntoIterator<Item = Event<'a>>) -> String {
    let mut html = String::new();
    push_html(&mut html, events.into_iter());
    html
}

fn aside(number: usize, note: &Annotation) -> String {
    let block = |class: &str, text: &str| {
        let steps = inert::steps(text, literal::parse(text));
        let html = render(steps.into_iter().map(|(event, _)| event));
        format!("<div class=\"{class}\" dir=\"auto\">{html}</div>")
    };
    let content = &note.content;
    let texts = [&content.note].into_iter().chain(&content.why_it_matters).chain(&content.question);
    let label = note.label.iter().map(|label| block("label", label));
    let blocks: String = label.chain(texts.map(|text| block("note", text))).collect();
    let kind = render([Event::Text(note.kind.replace('_', " ").into())]);
    format!(
        "<aside id=\"note-{number}\"><a class=\"kind\" href=\"#at-{number}\" data-n=\"{number}\">{kind}</a>{blocks}</aside>"
    )
}
