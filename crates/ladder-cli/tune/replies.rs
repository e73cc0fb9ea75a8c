//! Asking each model each case, once.

use futures_util::stream;
use ladder::{
    Json, Ladder,
    llm_batch::{Batch, Job, Report},
    llm_core::{Expense, Price, text::excerpt},
    llm_vote::tune::{self, Reply},
};
use serde::Deserialize;

use super::{Args, cases::Case};
use crate::{
    asking::Asking,
    bulk::Progress,
    failure::{Failure, Outcome},
    output::{self, plural},
};

/// For the estimate: the tokens of Ladder's own instructions, and of a reply that has no limit.
const INSTRUCTION_TOKENS: u64 = 40;
const REPLY_TOKENS: u32 = 250;

/// What tuning needs of a report.
#[derive(Deserialize)]
struct Reported {
    value: Option<Json>,
    error: Option<String>,
    original: Option<Expense>,
    attempts: Vec<Call>,
}

#[derive(Deserialize)]
struct Call {
    outcome: String,
    ms: f64,
    prompt_tokens: u64,
    completion_tokens: u64,
    cost: Option<f64>,
    cost_source: Option<String>,
}

impl Reported {
    fn replies(&self) -> impl Iterator<Item = &Call> {
        self.attempts.iter().filter(|call| call.outcome != "failed")
    }

    /// Today's `price` counts, unless the provider itself reported the cost.
    fn expense(&self, price: Option<Price>) -> Expense {
        let cost_of = |call: &Call| match price {
            Some(price)
                if call.prompt_tokens > 0 && call.cost_source.as_deref() != Some("reported") =>
            {
                Some(price.of(call.prompt_tokens, call.completion_tokens))
            }
            _ => call.cost,
        };
        let cost = if self.attempts.is_empty() { None } else { self.replies().map(cost_of).sum() };
        self.original
            .unwrap_or(Expense { cost, ms: self.attempts.iter().map(|call| call.ms).sum() })
    }
}

fn estimate(cases: &[Case], models: &[String], prices: &[Option<Price>]) -> String {
    let (mut read, mut written) = (0, 0);
    for Case { question, .. } in cases {
        let texts = question.request.messages.iter().flat_map(|turn| turn.content.texts());
        let shape = question.schema.as_ref().map_or(0, |schema| schema.shape().len());
        read +=
            (texts.map(|text| text.len()).sum::<usize>() + shape) as u64 / 4 + INSTRUCTION_TOKENS;
        written += u64::from(question.request.max_tokens.unwrap_or(REPLY_TOKENS).min(REPLY_TOKENS));
    }
    let dollars = prices.iter().flatten().fold(0.0, |sum, price| sum + price.of(read, written));
    let unpriced = models.iter().zip(prices).filter(|(_, price)| price.is_none());
    let unpriced: Vec<_> = unpriced.map(|(model, _)| model.as_str()).collect();
    let cost = match unpriced.len() {
        0 => format!("about ${dollars:.2}"),
        all if all == models.len() => "unknown, as no price is known".to_owned(),
        _ => format!(
            "about ${dollars:.2}, and more for {}, whose price is unknown",
            unpriced.join(", ")
        ),
    };
    format!(
        "Asking {} of {}. The estimated cost is {cost}.",
        plural(cases.len(), "case"),
        plural(models.len(), "model")
    )
}

/// The cases, each with the reply of each of `models`.
pub async fn gather(
    args: &Args,
    ladder: &Ladder,
    models: &[String],
    cases: Vec<Case>,
) -> Outcome<Vec<tune::Case>> {
    let mut batch = Batch::new().with_refusals_kept().with_reports(args.replies())?;
    let mut prices = Vec::new();
    for model in models {
        prices.push(ladder.price(model).await);
    }
    output::note(&estimate(&cases, models, &prices));
    output::note(&format!(
        "Replies are kept in {}, and are not paid for twice.",
        args.replies().display()
    ));

    let blank = |case: &Case| tune::Case {
        expect: case.expect.clone(),
        replies: vec![Reply::default(); models.len()],
    };
    let mut answered: Vec<_> = cases.iter().map(blank).collect();
    let progress = Progress::new(Some(cases.len() * models.len()), true);
    let mut outcome = Ok(());
    for (index, model) in models.iter().enumerate() {
        let asking = Asking::new(ladder.with_models(&[model]), args.asking.cache.as_deref())?;
        batch = args.bulk.apply(batch, &asking.ladder);
        let jobs = cases
            .iter()
            .map(|case| Ok(Job { label: case.label.clone(), question: Ok(case.question.clone()) }));
        let mut outages = Vec::new();
        let keep = |report: Report| {
            let Ok(reported) = report.json.decode::<Reported>() else { return Ok(()) };
            let has_reply = reported.value.is_some() || reported.replies().next().is_some();
            let expense =
                if has_reply { reported.expense(prices[index]) } else { Expense::default() };
            answered[report.index].replies[index] = Reply { value: reported.value, expense };
            if !has_reply {
                outages.extend(reported.error);
            }
            Ok(())
        };
        outcome = progress.run(&mut batch, asking.asker(), stream::iter(jobs), keep).await;
        outcome = outcome.and_then(|()| check_outages(model, &outages, cases.len()));
        if outcome.is_err() {
            break;
        }
    }
    progress.conclude(batch, ladder, outcome)?;
    Ok(answered)
}

/// A model that could not be reached is not thereby wrong. A few such cases count against it, as they would in use.
fn check_outages(model: &str, errors: &[String], cases: usize) -> Outcome {
    let Some(first) = errors.first() else { return Ok(()) };
    let what = format!(
        "{} gave no reply to {} ({})",
        excerpt(model, 100),
        plural(errors.len(), "case"),
        excerpt(first, 300)
    );
    if errors.len() * 10 > cases {
        return Err(Failure::NoResult(format!(
            "{what}; mend that or leave it out, and run the command again"
        )));
    }
    output::warn(&format!(
        "{what}, which count as wrong; running the command again asks only those"
    ));
    Ok(())
}
