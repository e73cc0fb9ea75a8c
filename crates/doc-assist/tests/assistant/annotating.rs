//! Annotations: checking, correcting, streaming, splitting and the page.

use doc_assist::{AnnotateEvent, Annotated, Lens, to_html};

use crate::*;

fn item(anchor: &str, note: &str) -> Value {
    json!({"anchor": anchor, "skill": "Fixation Breaker", "provocation": note})
}

fn anchors(annotated: &Annotated) -> Vec<&str> {
    annotated.annotations.iter().map(|annotation| annotation.anchor.exact.as_str()).collect()
}

#[tokio::test]
async fn good_items_survive_and_the_rest_get_one_correction() {
    let first = json!({"annotations": [item("the \"BEST\" site", "Whose best?"), item("Wasps vote", "Do they?"), item("Ants", "Why?"), item("never lie", "<string>")]});
    let second = json!([
        item("the \"BEST\" site", "Said twice."),
        item("Bees vote", "Do they?"),
        item("never lie", "Never?"),
        item("Ants", "Why?")
    ]);
    let model = Scripted::new([say(first), say(second)]);
    let annotated = assistant(&model).annotate(DOCUMENT, &Lens::depth()).await.unwrap();
    assert_eq!(anchors(&annotated), ["Bees vote", "The “best” site", "never lie"]);
    assert_eq!(annotated.dropped.iter().map(|item| &item.quote).collect::<Vec<_>>(), ["Ants"]);
    assert!(
        last_turn(&model, 1).contains("\"Wasps vote\": its anchor is not in the document")
            && annotated.attempts.len() == 2
    );
    let written = json!(annotated.annotations[0]);
    assert_eq!(
        written["anchor"],
        json!({"type": "TextQuoteSelector", "exact": "Bees vote", "prefix": "", "suffix": " by dancing.\n\nTh"})
    );
    assert_eq!(
        (&written["type"], &written["content"]),
        (&json!("fixation_breaker"), &json!({"note": "Do they?"}))
    );
}

#[tokio::test]
async fn an_overview_is_core_claims_with_their_sections() {
    let model = Scripted::saying([
        "[{anchor: 'site wins', summary: 'It works.', chunk_start: 'The', chunk_end: 'never lie.'}]",
    ]);
    let annotation = assistant(&model)
        .annotate(DOCUMENT, &Lens::overview())
        .await
        .unwrap()
        .annotations
        .remove(0);
    assert_eq!(
        (annotation.kind, annotation.chunk.unwrap().end.exact.as_str()),
        ("core_claim", "never lie.")
    );
}

#[tokio::test]
async fn a_section_lies_around_its_anchor_and_an_empty_list_is_reported() {
    let model = Scripted::saying([
        "[{anchor: 'Bees', summary: 'S.', chunk_start: 'Plan', chunk_end: 'End.'}]",
        "[]",
    ]);
    let document = "Plan one. End.\n\nPlan two. Bees. End.";
    let chunk = assistant(&model)
        .annotate(document, &Lens::overview())
        .await
        .unwrap()
        .annotations
        .remove(0)
        .chunk
        .unwrap();
    assert!(chunk.start.suffix.starts_with(" two") && chunk.end.suffix.is_empty());
    assert_eq!(
        assistant(&model).annotate(document, &Lens::overview()).await.unwrap().blanks.first(),
        Some(&(0..document.len()))
    );
}

#[tokio::test]
async fn a_reply_with_nothing_usable_is_never_an_empty_success() {
    for reply in [
        "I have no notes [1].".to_owned(),
        "{\"notes\": 3}".into(),
        json!([item("Ants", "Why?")]).to_string(),
    ] {
        let model = Scripted::by(move |_| Act::say(&reply));
        assert!(assistant(&model).annotate(DOCUMENT, &Lens::depth()).await.is_err());
    }
}

#[tokio::test(start_paused = true)]
async fn a_broken_stream_is_taken_back_and_replaced() {
    let model = Scripted::new([
        broken(&format!("[{}, {{\"anch", item("Bees", "Lost."))),
        say(json!([item("site", "Kept.")])),
    ]);
    let events: Vec<_> =
        assistant(&model).annotate_stream(DOCUMENT, &Lens::depth()).try_collect().await.unwrap();
    let names = events.iter().map(|event| match event {
        AnnotateEvent::Annotation(annotation) => annotation.content.note.clone(),
        AnnotateEvent::Done(annotated) => format!("{:?}", anchors(annotated)),
        other => format!("{other:?}"),
    });
    assert_eq!(
        (names.collect::<Vec<_>>().join(" "), model.streamed()),
        ("Lost. Restart Kept. [\"site\"]".into(), vec![true, false])
    );
}

#[tokio::test]
async fn a_long_document_is_split_and_a_part_that_fails_is_reported() {
    let document = ["Alpha", "Beta", "Gamma"]
        .map(|name| format!("{name} the same. {}\n\n", "word ".repeat(150)))
        .concat();
    let model = Scripted::by(|request| match format!("{request:?}").contains("Beta") {
        true => Act::say("No."),
        false => say(json!([item("the same", "Is it?")])),
    });
    let annotated =
        assistant(&model).with_part_bytes(1000).annotate(&document, &Lens::depth()).await.unwrap();
    assert!(
        annotated.annotations[1].anchor.prefix.ends_with("Gamma ")
            && annotated.annotations[0].id != annotated.annotations[1].id
    );
    assert!(
        matches!(&annotated.gaps[..], [gap] if document[gap.range.clone()].starts_with("Beta"))
    );
    assert_eq!(to_html("", &document, &annotated).matches("no answer for this passage").count(), 1);
}

#[tokio::test]
async fn the_page_keeps_text_as_text_and_anchors_may_overlap() {
    let model = Scripted::new([say(json!([
        item("and <b>bees", "<script>alert(1)</script>"),
        item("bees</b> never", "A & B")
    ]))]);
    let page = to_html(
        "<i>",
        DOCUMENT,
        &assistant(&model).annotate(DOCUMENT, &Lens::depth()).await.unwrap(),
    );
    assert!(["<script", "<b>", "<i>"].iter().all(|tag| !page.contains(tag)));
    assert!(
        page.contains("<mark>and &lt;b&gt;</mark><mark class=\"overlap\">bees</mark>")
            && page.contains("A &amp; B"),
        "{page}"
    );
}
