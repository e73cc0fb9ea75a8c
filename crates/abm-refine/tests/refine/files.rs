//! Bad input, and the files that are written.

use crate::*;

#[tokio::test]
async fn a_fault_is_placed_before_any_request() {
    for (field, value, fault) in [
        ("end", json!(9999), "run past"),
        ("end", json!(0), "run backwards"),
        ("start", json!(-1), "not a whole number"),
        ("start", json!(3), "not its text"),
        ("confidence", json!("high"), "not a number"),
        ("type", Value::Null, "is missing"),
    ] {
        let mut faulty = chapter(7, &[DOUBT; 2]);
        faulty["spans"][1][field] = value;
        let error = Desk::new(&[chapter(0, &[DOUBT]), faulty])
            .try_run(&nobody())
            .await
            .unwrap_err()
            .to_string();
        assert!(error.contains("chapter 7, span 2: ") && error.contains(fault), "{error}");
    }
}

#[tokio::test]
async fn no_file_is_written_over_another() {
    let mut desk = Desk::of(&[DOUBT]);
    desk.files.cache = Some(desk.files.tagged.clone());
    assert!(desk.try_run(&nobody()).await.unwrap_err().to_string().contains("two purposes"));
}

#[tokio::test]
async fn the_review_keeps_a_quote_as_text() {
    let text = "“<b>*Go*</b> [here](http://x.y)\n# now”";
    let span = json!({"type": "Dialogue", "start": 0, "end": text.chars().count()});
    let mut desk = Desk::new(&[
        json!({"text": text, "roster": ["Tam"], "spans": [span]}),
        json!({"title": "Blank"}),
    ]);
    desk.files.out_md = Some(desk.folder.path().join("new/review.md"));
    desk.run(&always("Tam")).await;
    let review = std::fs::read_to_string(desk.files.out_md.unwrap()).unwrap();
    let change = r"- ch 0, span 1: Unknown (0.00) → Tam (0.80): “\<b\>\*Go\*\</b\> \[here\](http\://x\.y) \# now”";
    assert!(
        review.ends_with(&format!(
            "- ch 0: Unknown 0/1\n- ch 1: Unknown 0/0\n\n## Changes\n\n{change}\n"
        )),
        "{review}"
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_is_found_before_any_request() {
    let mut desk = Desk::of(&[DOUBT]);
    desk.files.out_json = "/dev/full".into();
    desk.files.cache = Some(desk.files.tagged.join("cache.sqlite"));
    assert!(matches!(desk.try_run(&nobody()).await, Err(Error::Write { .. })));
}

#[tokio::test]
async fn a_cache_that_cannot_be_written_is_reported_before_any_request() {
    let mut desk = Desk::of(&[DOUBT]);
    desk.files.cache = Some(desk.files.tagged.join("cache.sqlite"));
    let model = always("Tam");
    let backend = Backend::new("m", model.clone(), jsonfix::Options::new());
    let mut requests_at_warnings = Vec::new();
    let watch = |event| {
        if let abm_refine::Event::Warning(_) = event {
            requests_at_warnings.push(model.requests().len());
        }
    };
    desk.open().ask(&backend, watch).await.unwrap();
    assert_eq!(requests_at_warnings, [0]);
}
