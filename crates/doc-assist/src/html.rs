//! One self-contained page: the text with highlights, and the notes in the margin.

use std::ops::Range;

use crate::{Annotated, Annotation, split};

/// The page runs no script and loads nothing, even if something were to slip through.
const HEAD: &str = r#"<!doctype html>
<html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#;

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\0', "\u{fffd}")
        .replace('\x0c', "\n")
}

/// The page for `document` and the annotations that were made on it.
pub fn to_html(title: &str, document: &str, annotated: &Annotated) -> String {
    let fits = |annotation: &&Annotation| {
        document.get(annotation.range.clone()) == Some(&annotation.anchor.exact)
    };
    let notes: Vec<_> = (1..).zip(annotated.annotations.iter().filter(fits)).collect();
    let (title, count) = (escape(title), notes.len());
    let mut page = format!(
        "{HEAD}\n<title>{title}</title>\n<style>\n{}</style>\n<header><h1 dir=\"auto\">{title}</h1>Notes by a language model: {count}</header>\n<main>\n",
        include_str!("page.css")
    );
    for paragraph in
        split::paragraphs(document).into_iter().flat_map(|paragraph| rows(document, paragraph))
    {
        let overlaps =
            |range: &Range<usize>| range.start < paragraph.end && paragraph.start < range.end;
        let here: Vec<_> =
            notes.iter().copied().filter(|(_, note)| overlaps(&note.range)).collect();
        let mut margin: String = here
            .iter()
            .filter(|(_, note)| paragraph.contains(&note.range.start))
            .map(|(number, note)| aside(*number, note))
            .collect();
        if annotated.gaps.iter().any(|gap| overlaps(&gap.range)) {
            margin += "<p class=\"gap\">The model gave no answer for this passage.</p>";
        }
        let words = paragraph.start..paragraph.start + document[paragraph.clone()].trim_end().len();
        page += &format!(
            "<section><p dir=\"auto\">{}</p><div>{margin}</div></section>\n",
            highlighted(document, words, &here)
        );
    }
    page + "</main>\n</html>\n"
}

/// A long paragraph is cut, so that each note stands near its words.
fn rows(document: &str, paragraph: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    const MAX_ROW: usize = 1500;
    split::parts(&document[paragraph.clone()], MAX_ROW)
        .into_iter()
        .map(move |row| paragraph.start + row.start..paragraph.start + row.end)
}

/// Anchors may overlap, so the text is cut wherever one starts or ends.
fn highlighted(document: &str, words: Range<usize>, notes: &[(usize, &Annotation)]) -> String {
    let edges = notes
        .iter()
        .flat_map(|(_, note)| [note.range.start, note.range.end])
        .filter(|edge| words.contains(edge));
    let mut edges: Vec<_> = edges.chain([words.start, words.end]).collect();
    edges.sort_unstable();
    edges.dedup();
    let mut html = String::new();
    for (&start, &end) in edges.iter().zip(edges.iter().skip(1)) {
        let text = escape(&document[start..end]);
        html += &match notes.iter().filter(|(_, note)| note.range.contains(&start)).count() {
            0 => text,
            1 => format!("<mark>{text}</mark>"),
            _ => format!("<mark class=\"overlap\">{text}</mark>"),
        };
        for (n, _) in notes.iter().filter(|(_, note)| note.range.end == end) {
            html += &format!(
                "<a class=\"ref\" id=\"at-{n}\" href=\"#note-{n}\" data-n=\"{n}\" aria-label=\"note {n}\"></a>"
            );
        }
    }
    html
}

fn aside(n: usize, note: &Annotation) -> String {
    let label = note.label.iter().map(|label| format!("<strong>{}</strong>", escape(label)));
    let content = &note.content;
    let texts = [&content.note]
        .into_iter()
        .chain(&content.why_it_matters)
        .chain(&content.question)
        .map(|text| format!("<p dir=\"auto\">{}</p>", escape(text)));
    let kind = escape(&note.kind.replace('_', " "));
    format!(
        "<aside id=\"note-{n}\"><a href=\"#at-{n}\" data-n=\"{n}\">{kind}</a>{}</aside>",
        label.chain(texts).collect::<String>()
    )
}
