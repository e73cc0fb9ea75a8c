//! The 360M model on real receipts, beside one plain request.

use anyhow::Result;
use ladder::{Config, Json, Ladder, Settings, llm_core::ChatRequest};
use serde_json::Value;

use super::{
    Share,
    receipts::{self, FIELDS, Receipt},
};
use crate::{
    eval::plain,
    model::{self, LARGE, LocalModel},
};

/// For each field: how many of the values given are right, and how many of the labels were given.
#[derive(Default)]
struct Score {
    precision: [Share; 4],
    recall: [Share; 4],
    calls: usize,
}

impl Score {
    fn add(&mut self, receipt: &Receipt, answer: Option<&Json>, left_out: &[String], calls: usize) {
        let answer: Value = answer.and_then(|answer| answer.decode().ok()).unwrap_or_default();
        for (index, field) in FIELDS.into_iter().enumerate() {
            if receipt.expected(field).is_none() {
                continue;
            }
            let is_given = !answer[field].is_null() && !left_out.contains(&format!("/{field}"));
            let is_right = is_given && receipt.is_right(field, &answer[field]);
            self.recall[index].add(is_right);
            if is_given {
                self.precision[index].add(is_right);
            }
        }
        self.calls += calls;
    }

    fn print(&self, name: &str) {
        let all = |shares: &[Share]| Share {
            hits: shares.iter().map(|share| share.hits).sum(),
            trials: shares.iter().map(|share| share.trials).sum(),
        };
        let fields = self.precision.map(|share| format!("{} of {}", share.hits, share.trials));
        let (precision, recall) = (all(&self.precision), all(&self.recall));
        println!("| {name} | {precision} | {recall} | {} | {} |", fields.join(" | "), self.calls);
    }
}

pub async fn run(receipts: &[&Receipt], endpoint: Option<String>, escalate: bool) -> Result<()> {
    let models: &[_] = if escalate { &[model::NAME, LARGE.name] } else { &[model::NAME] };
    if let Some(endpoint) = endpoint {
        return compare(receipts, &endpoint, models).await;
    }
    let server = LocalModel::start(model::require_ollama().await?).await?;
    if escalate {
        server.import(&LARGE).await?;
    }
    let result = compare(receipts, &server.endpoint, models).await;
    server.stop().await;
    result
}

async fn compare(receipts: &[&Receipt], endpoint: &str, models: &[&str]) -> Result<()> {
    let mut config = Config::default();
    config.endpoint = Some(endpoint.to_owned());
    let ladder = Ladder::for_models(&Settings::resolve(&config, |_| None, None)?, models)?;
    let extractor = receipts::extractor()?.with_request(plain::sampled(ChatRequest::default()));
    // A server's grammar garbles dates, so a plain request does better without their format.
    let schema = receipts::schema(r#""type": "string""#)?;
    let [mut direct, mut all, mut sure]: [Score; 3] = Default::default();
    for receipt in receipts {
        let prompt = format!("Extract the details from this text.\n\n{}", receipt.text.trim());
        let reply = plain::ask_at(endpoint, model::NAME, &prompt, &schema, true).await?;
        direct.add(receipt, reply.as_ref(), &[], 1);
        let (value, doubted, calls) = match extractor.extract(&ladder, &receipt.text).await {
            Ok(found) => (Some(found.answer.value), found.doubted, found.answer.attempts.len()),
            Err(error) => (None, Vec::new(), error.attempts.len()),
        };
        eprintln!("{}: {calls} {} {doubted:?}", receipt.number, value.clone().unwrap_or_default());
        all.add(receipt, value.as_ref(), &[], calls);
        sure.add(receipt, value.as_ref(), &doubted, calls);
    }
    println!(
        "\n| {} receipts | Precision | Recall | {} | Calls |",
        receipts.len(),
        FIELDS.join(" | ")
    );
    println!("|---|---|---|---|---|---|---|---|");
    direct.print("One plain request");
    all.print("`ladder extract`");
    sure.print("`ladder extract`, without the doubted values");
    Ok(())
}
