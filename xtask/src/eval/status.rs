//! `cargo xtask eval status`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ladder::jsonfix::Detector;
use test_support::completion::{self, Cases};

use super::percent;

#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines of {"input", "expect"} to score [default: the project's own cases]
    file: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let sets = match &args.file {
        Some(path) => {
            let lines = std::fs::read_to_string(path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            vec![("The file", completion::cases(&lines))]
        }
        None => completion::sets().into(),
    };
    let detector = Detector::default();
    println!(
        "| Set | Rule | Right status | Right on done or not | False done | Not done | Done found |\n|---|---|---|---|---|---|---|"
    );
    for (set, cases) in sets {
        row(set, &cases, "Substrings", |text| completion::by_substring(text).into());
        row(set, &cases, "`ladder status`", |text| detector.detect(text).status.to_string());
    }
    Ok(())
}

fn row(set: &str, cases: &Cases, name: &str, rule: impl Fn(&str) -> String) {
    let read: Vec<_> =
        cases.iter().map(|(text, expected)| (rule(text), expected.as_str())).collect();
    let count = |test: fn(&str, &str) -> bool| {
        read.iter().filter(|(got, expected)| test(got, expected)).count()
    };
    let right = count(|got, expected| got == expected || (expected == "not done" && got != "done"));
    let right_side = count(|got, expected| (got == "done") == (expected == "done"));
    println!(
        "| {set} ({}) | {name} | {} | {} | {} | {} | {} |",
        cases.len(),
        percent(right, cases.len()),
        percent(right_side, cases.len()),
        count(|got, expected| got == "done" && expected != "done"),
        count(|_, expected| expected != "done"),
        percent(
            count(|got, expected| got == "done" && expected == "done"),
            count(|_, expected| expected == "done")
        ),
    );
}
