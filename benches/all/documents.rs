//! The features that read a document with a model.

use ladder::{Extractor, Schema};
use serde_json::json;
use test_support::Response;

use crate::{
    Feature, inputs,
    measure::{Bench, Case},
};

pub const FEATURES: [Feature; 3] = [
    Feature { name: "Extract", unit: "items", sizes: [5, 2_000], case: extract },
    Feature { name: "Annotate", unit: "sections", sizes: [5, 5_000], case: annotate },
    Feature { name: "Summarize", unit: "sections", sizes: [5, 2_000], case: summarize },
];

const MODEL: &str = "--concurrency 1 --endpoint URL --model m";

/// The numbers that follow `mark` in `text`.
fn numbers_after<'a>(text: &'a str, mark: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.split(mark)
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

fn extract(_: &Bench, items: usize) -> Case {
    let line =
        |at: usize| format!("Lot L-{at} weighs {} kg. {}\n\n", at * 7 + 1, inputs::sentence(at));
    let text: String = (0..items).map(line).collect();
    let extractor = Extractor::new(Schema::new(inputs::schema()).unwrap());
    Case::of(&text)
        .replying(|request| {
            let lot = |at: usize| json!({"code": format!("L-{at}"), "note": inputs::sentence(at), "weight": at * 7 + 1});
            let lots: Vec<_> = numbers_after(&request.text, "Lot L-").map(lot).collect();
            Response::chat(&json!({"lots": lots}).to_string())
        })
        .rust(move |bench| drop(bench.runtime.block_on(extractor.extract(&bench.ladder, &text)).unwrap()))
        .command(&format!("extract input --schema schema.json {MODEL}"))
}

fn annotate(_: &Bench, sections: usize) -> Case {
    Case::of(inputs::document(sections))
        .replying(|request| {
            let note =
                |at: usize| json!({"anchor": inputs::sentence(at * 6), "summary": "It is so."});
            let notes: Vec<_> =
                numbers_after(&request.text, "# Entry ").take(5).map(note).collect();
            Response::chat(&json!(notes).to_string())
        })
        .command(&format!("doc annotate input --html out/page.html {MODEL}"))
}

fn summarize(_: &Bench, sections: usize) -> Case {
    Case::of(inputs::document(sections))
        .always(Response::chat(r#"{"summary": "The market opened early."}"#))
        .command(&format!("doc summarize input --by heading {MODEL}"))
}
