//! Which values of long contracts reach a model with a short context.

use std::{fs, path::Path, sync::Arc};

use anyhow::Result;
use ladder::{
    Extractor, Json, Schema,
    grounding::Grounding,
    llm_core::{ChatRequest, Schema as _},
};
use serde_json::{Map, Value};
use test_support::{Act, Scripted};

use super::{Share, router};

const CONTEXT: usize = 4096;
const SCHEMA: &str = r#"{"type": "object", "properties": {
    "effective_date": {"type": "string", "format": "date", "description": "The date on which the agreement takes effect"},
    "jurisdiction": {"type": "string", "description": "The state or country whose law governs the agreement"},
    "term": {"type": "string", "description": "How long the agreement lasts, in years or months"}}}"#;

pub async fn run(folder: &Path) -> Result<()> {
    let schema: Schema = SCHEMA.parse()?;
    let extractor = Extractor::new(schema.clone()).with_context(CONTEXT);
    let grounding = Grounding::new("", Arc::new(schema.clone()));
    let inputs = fs::read_to_string(folder.join("in.tsv"))?;
    let expected = fs::read_to_string(folder.join("expected.tsv"))?;
    let [mut found, mut at_once, mut reached] = [Share::default(); 3];
    let (mut long, mut calls) = (0, 0);
    for (input, labels) in inputs.lines().zip(expected.lines()) {
        let text = input.split('\t').nth(2).unwrap_or_default().replace("\\n", "\n");
        let labels = labels.split(' ').filter_map(|label| label.split_once('='));
        let labels = labels.filter(|(field, _)| schema.has_key(field));
        let labels: Map<_, _> =
            labels.map(|(field, value)| (field.into(), value.replace('_', " ").into())).collect();
        let stated = stated_in(&grounding, &text, &labels);
        for field in labels.keys() {
            found.add(stated.contains_key(field));
        }
        // It gives each label that is in what it is shown.
        let (reader, known) = (grounding.clone(), stated.clone());
        let model = Scripted::by(move |request| {
            Act::say(&Value::from(stated_in(&reader, shown(request), &known)).to_string())
        });
        let answer = extractor.extract(&router(model.clone()), &text).await?.answer;
        if !answer.details.contains_key("read") {
            continue;
        }
        let first = stated_in(&grounding, shown(&model.requests()[0]), &stated);
        for field in stated.keys() {
            at_once.add(first.contains_key(field));
            reached.add(answer.value.view().get(field).is_some());
        }
        long += 1;
        calls += answer.attempts.len();
    }
    println!(
        "\n| Contracts, of which {long} are too long for {CONTEXT} tokens and take {calls} calls | |\n|---|---|"
    );
    println!("| Labels of all contracts that are found in their text | {found} |");
    println!("| Of those in long contracts: in the first excerpt | {at_once} |");
    println!("| Of those in long contracts: in the answer | {reached} |");
    Ok(())
}

fn shown(request: &ChatRequest) -> &str {
    request.messages.last().and_then(|turn| turn.content.as_text()).unwrap_or_default()
}

fn stated_in(grounding: &Grounding, text: &str, labels: &Map<String, Value>) -> Map<String, Value> {
    let trace = grounding.for_text(text).trace(&Json::from(Value::from(labels.clone())));
    let mut stated = labels.clone();
    stated.retain(|field, _| trace.evidence.get(&format!("/{field}")).is_some());
    stated
}
