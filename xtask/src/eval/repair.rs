//! The repairer's accuracy, beside that of its peers.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ladder::{
    Schema,
    jsonfix::{Certainty, Ending, Options},
};
use repair_bench::{PEERS, read_replies};
use serde_json::{Value, json};
use test_support::{
    garble::{Corpus, Set, cases},
    score::{repair_cases, same},
};

use super::percent;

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
    /// Score only these replies: JSON Lines of {"input", "schema"?, "expect"?, "expect_none"?}
    #[arg(long, value_name = "FILE", conflicts_with = "texts")]
    replies: Option<PathBuf>,
    /// For replies without labels, a key that the model was asked for; may be repeated
    #[arg(long, requires = "replies")]
    key: Vec<String>,
}

/// What one repairer made of one reply.
struct Answer {
    value: Option<Value>,
    is_guess: bool,
    /// The peers do not say.
    is_cut: Option<bool>,
}

/// Each repairer's name and answer, ours first. Only ours takes a schema.
fn answers(case: &Value) -> Result<[(&'static str, Answer); 3]> {
    let text = case["input"].as_str().unwrap_or_default();
    let schema = case.get("schema").map(|schema| Schema::new(schema.clone())).transpose()?;
    let options =
        schema.as_ref().map_or(Options::new(), |schema| Options::new().with_schema(schema));
    let fixed = options.parse::<Value>(text).ok();
    let ours = Answer {
        is_guess: fixed.as_ref().is_some_and(|fixed| fixed.certainty == Certainty::Guess),
        is_cut: fixed.as_ref().map(|fixed| fixed.ending == Ending::Cut),
        value: fixed.map(|fixed| fixed.value),
    };
    let [one, other] = PEERS.map(|(name, repair)| {
        let value = repair(text).and_then(|json| serde_json::from_str(&json).ok());
        (name, Answer { value, is_guess: false, is_cut: None })
    });
    Ok([("jsonfix", ours), one, other])
}

/// Prints a row for each repairer, with the share of the cases that each of `tests` holds for.
fn score<const N: usize>(
    set: &str,
    cases: &[Value],
    tests: impl Fn(&Value, &Answer) -> [bool; N],
) -> Result<()> {
    let mut rows = [("", [0; N]); 3];
    for case in cases {
        for ((name, counts), (repairer, answer)) in rows.iter_mut().zip(answers(case)?) {
            *name = repairer;
            for (count, holds) in counts.iter_mut().zip(tests(case, &answer)) {
                *count += usize::from(holds);
            }
        }
    }
    for (name, counts) in rows {
        let shares = counts.map(|count| percent(count, cases.len())).join(" | ");
        println!("| {set} | {} | {name} | {shares} |", cases.len());
    }
    Ok(())
}

const LABELLED_HEADER: &str = "| Set | Cases | Repairer | Exactly right | Wrong, and not called a guess | Right, but called a guess |\n|---|---|---|---|---|---|";

/// An error where a value was due is wrong, and is not called a guess either.
fn by_label(case: &Value, answer: &Answer) -> [bool; 3] {
    let is_right = match (&answer.value, case.get("expect")) {
        (Some(value), Some(expected)) => {
            same(value, expected)
                && answer.is_cut.is_none_or(|is_cut| {
                    is_cut == (case["truncated"] == true) || case["generated"] == true
                })
        }
        (value, expected) => value.is_none() && expected.is_none(),
    };
    [is_right, !is_right && !answer.is_guess, is_right && answer.is_guess]
}

fn replies(path: &Path, keys: &[String]) -> Result<()> {
    let has_label = |reply: &Value| reply.get("expect").or(reply.get("expect_none")).is_some();
    let (labelled, others): (Vec<_>, Vec<_>) = read_replies(path)?.into_iter().partition(has_label);
    if !labelled.is_empty() {
        println!("{LABELLED_HEADER}");
        score("Labelled", &labelled, by_label)?;
    }
    if !others.is_empty() {
        println!(
            "| Set | Cases | Repairer | An object with every --key | Another value, not called a guess or cut | No value |\n|---|---|---|---|---|---|"
        );
        score("Without labels", &others, |_, answer| {
            let object = answer.value.as_ref().and_then(Value::as_object);
            let is_asked_for =
                object.is_some_and(|object| keys.iter().all(|key| object.contains_key(key)));
            let is_silent =
                answer.value.is_some() && !answer.is_guess && answer.is_cut != Some(true);
            [is_asked_for, !is_asked_for && is_silent, answer.value.is_none()]
        })?;
    }
    Ok(())
}

pub fn run(args: Args) -> Result<()> {
    if let Some(path) = &args.replies {
        return replies(path, &args.key);
    }
    let read = |path: &PathBuf| {
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let corpus = if args.texts.is_empty() {
        Corpus::sample()
    } else {
        Corpus::new(args.texts.iter().map(read).collect::<Result<Vec<_>>>()?)
    };
    ensure!(
        corpus.holds('"') && corpus.holds('\''),
        "the texts need straight quotes and apostrophes"
    );

    println!("{LABELLED_HEADER}");
    for (name, set) in [("Mixed", Set::Mixed), ("Unescaped quotes", Set::Quotes)] {
        let generated = cases(&corpus, set, args.seed).take(args.count);
        // The generator does not say which of its texts look cut off.
        let labelled = generated
            .map(|case| json!({"input": case.text, "expect": case.value, "generated": true}));
        score(name, &labelled.collect::<Vec<_>>(), by_label)?;
    }
    score("Labelled cases", &repair_cases(), by_label)
}
