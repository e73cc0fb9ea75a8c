//! The page: Markdown is rendered, and can do nothing but be read.

use doc_assist::{Annotated, Lens, to_html};
use proptest::prelude::*;

use crate::*;

/// The page's body, with `note` on each of `quotes`, and how many of them were found.
async fn body(document: &str, quotes: &[&str], note: &str) -> (String, usize) {
    let notes =
        Value::from_iter(quotes.iter().map(|quote| json!({"anchor": quote, "summary": note})));
    let model = Scripted::by(move |_| say(notes.clone()));
    let annotated: Annotated =
        assistant(&model).annotate(document, &Lens::overview()).await.unwrap_or_default();
    let page = to_html("", document, &annotated);
    (page.split_once("<main>").unwrap().1.to_owned(), annotated.annotations.len())
}

#[tokio::test]
async fn a_long_paragraph_is_not_cut_inside_its_code() {
    let document = format!("Tides turn `{}` twice.", "Ebb and flow. ".repeat(200));
    let (page, _) = body(&document, &["Tides turn"], "So.").await;
    let row = page.split("<section>").find(|row| row.contains("<code>")).unwrap();
    assert!(row.contains("</code>"), "{row}");
}

#[tokio::test]
async fn markdown_is_rendered_and_highlighted_through_its_markup() {
    let document =
        "# Tides\n\nTides are **very**\nregular, says [the log](https://example.org/?a&b).";
    let (page, _) = body(document, &["are very regular", "the log"], "A *bold* `claim`.").await;
    for expected in [
        "<h1>Tides</h1>",
        "Tides <mark>are </mark><strong><mark>very</mark></strong><mark>\nregular</mark><a class=\"ref\"",
        "<a href=\"https://example.org/?a&amp;b\"><mark>the log</mark></a><a class=\"ref\"",
        "<p>A <em>bold</em> <code>claim</code>.</p>",
    ] {
        assert!(page.contains(expected), "{expected} in {page}");
    }
}

#[tokio::test]
async fn nothing_in_a_document_or_a_note_runs_or_loads() {
    let text = "Look ![a cat](https://example.org/cat.png) [a](javascript:alert(1)) [b]( JAVA&#83;CRIPT:x) \
        [c](data:text/html,x) [d](//example.org) <file:///x> <img src=x>\n\n<script>\nalert(1)\n</script>\n\n\
        ```\"><b>\ncode\n```";
    let (page, _) = body(text, &["Look"], text).await;
    for unwanted in ["<img", "<script", "<b>", "cat.png"] {
        assert!(!page.contains(unwanted), "{unwanted} in {page}");
    }
    assert_eq!(page.matches("href=").count(), page.matches("href=\"#").count());
    for shown in ["a cat", "&lt;img src=x&gt;", "&lt;script&gt;"] {
        assert_eq!(page.matches(shown).count(), 2, "{shown} in {page}");
    }
}

#[tokio::test]
async fn an_indent_is_code_in_markdown_and_not_in_prose() {
    let prose = "    It was a _dark_\nnight.\n\n\tRoses are red,\n\tthe sea is not.\n";
    let (page, _) = body(prose, &[], "").await;
    assert!(page.contains("<p>It was a <em>dark</em>\nnight.</p>"), "{page}");
    assert!(page.contains("<p>Roses are red,<br />\nthe sea is not.</p>"), "{page}");
    assert!(body("# Use\n\n    run it\n", &[], "").await.0.contains("<pre><code>run it"));
    assert!(body("---\ntitle: Kept\n---\nText", &[], "").await.0.contains("title: Kept"));
}

#[tokio::test]
async fn marks_that_are_part_of_the_words_stay() {
    for (opening, text) in [
        ("", "2*3*4 and 2**3**4"),
        ("# Sums\n\n", "2*3*4 and (a+b)*c*(d)"),
        ("", r"C:\*.txt, \\host\_a, __init__, a[i](x), ~5~ and &copy;"),
        ("", "[note]: gone"),
        ("", "+ 5"),
        ("3. Three\n", "7. Seven"),
    ] {
        let (page, _) = body(&format!("{opening}{text}"), &[], "").await;
        assert!(page.contains(&text.replace('&', "&amp;")), "{page}");
    }
    let (page, _) = body("It is 2*3*4, or 24.", &["3*4"], "Is a*b*c so?").await;
    assert!(page.contains("2*<mark>3*4</mark>") && page.contains("a*b*c"), "{page}");
}

#[tokio::test]
async fn a_long_list_is_cut_so_that_a_note_stands_by_its_item() {
    let document: String =
        (1..=90).map(|n| format!("{n}. This is point {n}, and no other.\n")).collect();
    let (page, _) = body(&document, &["point 80,"], "Late.").await;
    let row = page.split("<section>").find(|row| row.contains("Late.")).unwrap();
    let first = row.split_once("<ol start=\"").unwrap().1.split_once('"').unwrap().0;
    assert!(
        row.contains(&format!("\">\n<li>This is point {first},"))
            && row.contains("<mark>point 80,"),
        "{row}"
    );
}

const PIECES: [&str; 26] = [
    "bee ", "é", "\n", "\n\n", "\r\n", "\t", "    ", "*", "**", "`", "```\n", "# ", "> ", "- ",
    "1. ", "[", "](http://a)", "![", "[^n]", "[^n]: ", "<b>", "&amp;", "\\", "|a|b|\n|-|-|\n",
    "---\n", "\0",
];

proptest! {
    #[test]
    fn every_note_is_on_the_page_once_and_tags_are_closed(
        pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 1..40),
        quotes in prop::collection::vec((0..40_usize, 1..8_usize), 1..4),
        repeats in prop::sample::select(&[1, 30][..]),
    ) {
        let quote = |&(skip, take): &(usize, usize)| pieces.iter().skip(skip % pieces.len()).take(take).copied().collect();
        let quotes: Vec<String> = quotes.iter().map(quote).collect();
        let quotes: Vec<_> = quotes.iter().map(String::as_str).collect();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        let (page, notes) = runtime.block_on(body(&pieces.concat().repeat(repeats), &quotes, "So."));
        prop_assert_eq!(page.matches("<aside").count(), notes);
        prop_assert_eq!(page.matches("class=\"ref\"").count(), notes);
        for row in page.split("<section>") {
            for tag in ["mark", "a", "ul", "ol", "li", "pre", "code", "em", "blockquote", "table"] {
                let opened = row.matches(&format!("<{tag}>")).count() + row.matches(&format!("<{tag} ")).count();
                prop_assert_eq!(opened, row.matches(&format!("</{tag}>")).count(), "{} in {}", tag, row);
            }
        }
    }
}
