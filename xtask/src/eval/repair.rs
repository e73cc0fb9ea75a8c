//! The repairer's accuracy.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ladder::{
    Schema,
    jsonfix::{self, Certainty, Ending, Options, Repaired},
};
use serde_json::Value;
use test_support::{
    garble::{Corpus, Set, cases},
    score::{repair_cases, same},
};

use super::percent;

#[derive(Default)]
struct Score {
    cases: usize,
    right: usize,
    silently_wrong: usize,
    needless_guesses: usize,
}

impl Score {
    /// An error where a value was due is wrong, and is not called a guess either.
    fn add(&mut self, result: Option<&Repaired<Value>>, is_right: bool) {
        let is_guess = result.is_some_and(|fixed| fixed.certainty == Certainty::Guess);
        self.cases += 1;
        self.right += usize::from(is_right);
        self.silently_wrong += usize::from(!is_right && !is_guess);
        self.needless_guesses += usize::from(is_right && is_guess);
    }

    fn print(&self, name: &str) {
        let [right, wrong, guessed] = [self.right, self.silently_wrong, self.needless_guesses]
            .map(|part| percent(part, self.cases));
        println!("| {name} | {} | {right} | {wrong} | {guessed} |", self.cases);
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// Cut the documents' strings from these files, and not from the committed sample
    texts: Vec<PathBuf>,
    /// The generator's seed; the costs were tuned on 1
    #[arg(long, default_value_t = 2031)]
    seed: u64,
    /// The number of documents in each set
    #[arg(long, default_value_t = 10_000)]
    count: usize,
}

pub fn run(Args { texts, seed, count }: Args) -> Result<()> {
    let read = |path: &PathBuf| {
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let corpus = if texts.is_empty() {
        Corpus::sample()
    } else {
        Corpus::new(texts.iter().map(read).collect::<Result<Vec<_>>>()?)
    };
    ensure!(
        corpus.holds('"') && corpus.holds('\''),
        "the texts need straight quotes and apostrophes"
    );

    println!(
        "| Set | Cases | Exactly right | Wrong, and not called a guess | Right, but called a guess |\n|---|---|---|---|---|"
    );
    for (name, set) in [("Mixed", Set::Mixed), ("Unescaped quotes", Set::Quotes)] {
        let mut score = Score::default();
        for case in cases(&corpus, set, seed).take(count) {
            let result = jsonfix::to_value(&case.text).ok();
            score.add(
                result.as_ref(),
                result.as_ref().is_some_and(|fixed| same(&fixed.value, &case.value)),
            );
        }
        score.print(name);
    }

    let mut score = Score::default();
    for case in repair_cases() {
        let schema = case.get("schema").map(|schema| Schema::new(schema.clone())).transpose()?;
        let options =
            schema.as_ref().map_or(Options::new(), |schema| Options::new().with_schema(schema));
        let result = options.parse::<Value>(case["input"].as_str().unwrap_or_default()).ok();
        let is_right = match (&result, case.get("expect")) {
            (Some(fixed), Some(value)) => {
                same(&fixed.value, value)
                    && (fixed.ending == Ending::Cut) == (case["truncated"] == true)
            }
            (result, value) => result.is_none() && value.is_none(),
        };
        score.add(result.as_ref(), is_right);
    }
    score.print("Labelled cases");
    Ok(())
}
