//! Looks for input whose work grows faster than its size, among generated texts and recursive schemas.
//!
//! It runs itself under Valgrind and counts instructions, so a busy machine changes nothing.
#![allow(clippy::print_stdout, clippy::unwrap_used)]

use std::{env, fs, hint::black_box, process::Command};

use jsonfix::{Options, Schema};
use test_support::garble::{Pattern, Recursion};

const PATTERNS: u64 = 150;
const RECURSIONS: u64 = 40;
/// The larger input is this many times the smaller. Linear work grows as much, and quadratic 16 times.
const FACTOR: usize = 4;
const MOST_GROWTH: f64 = 6.0;
/// Past the reach of every look ahead, within which work does grow faster.
const BYTES: usize = 24_000;
const DEPTH: usize = 10;

/// Each input's name, its schema, and its text in the two sizes.
fn inputs() -> impl Iterator<Item = (String, Option<serde_json::Value>, [String; 2])> {
    let texts = (0..PATTERNS).map(|seed| {
        let pattern = Pattern::new(seed);
        let schema = (seed % 3 == 0).then(|| Recursion::new(seed).schema);
        (format!("{pattern:?}"), schema, [BYTES, BYTES * FACTOR].map(|bytes| pattern.text(bytes)))
    });
    texts.chain((0..RECURSIONS).map(|seed| {
        let recursion = Recursion::new(seed);
        let texts = [DEPTH, DEPTH * FACTOR].map(|depth| recursion.text(depth));
        (format!("Recursion {seed}"), Some(recursion.schema), texts)
    }))
}

#[inline(never)]
fn counted(options: &Options, text: &str) {
    drop(black_box(options.repair(black_box(text))));
}

/// What Valgrind runs.
fn work() {
    for (_, schema, texts) in inputs() {
        let schema = schema.map(|schema| Schema::new(schema).unwrap());
        let options =
            schema.as_ref().map_or(Options::new(), |schema| Options::new().with_schema(schema));
        // What a schema builds for its first error is not counted.
        drop(options.repair("[[], []]"));
        texts.iter().for_each(|text| counted(&options, text));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if env::args().any(|argument| argument == "--work") {
        work();
        return Ok(());
    }
    let counts = concat!(env!("CARGO_TARGET_TMPDIR"), "/growth.callgrind");
    let _ = fs::remove_file(counts);
    let status = Command::new("valgrind")
        .args([
            "--quiet",
            "--tool=callgrind",
            "--combine-dumps=yes",
            "--zero-before=growth::counted",
        ])
        .args(["--dump-after=growth::counted", &format!("--callgrind-out-file={counts}")])
        .args([env::current_exe()?, "--work".into()])
        .status()
        .map_err(|error| format!("cannot run valgrind ({error}); install it"))?;
    let dumps = fs::read_to_string(counts)?;
    let totals: Vec<f64> =
        dumps.lines().filter_map(|line| line.strip_prefix("totals: ")?.parse().ok()).collect();
    if !status.success() || totals.len() < 2 * inputs().count() {
        return Err(format!("valgrind did not count every input ({status})").into());
    }
    let measured = inputs().zip(totals.chunks_exact(2));
    let mut rows: Vec<_> = measured
        .map(|((name, _, [_, text]), pair)| (pair[1] / pair[0], pair[1] / text.len() as f64, name))
        .collect();
    rows.sort_by(|one, other| other.0.total_cmp(&one.0));
    println!(
        "| Fastest growing of {} | Work for {FACTOR}× the input | Instructions a byte |\n|---|---|---|",
        rows.len()
    );
    for (growth, per_byte, name) in rows.iter().take(5) {
        println!("| `{name}` | {growth:.1} | {per_byte:.0} |");
    }
    match rows.iter().filter(|(growth, ..)| *growth > MOST_GROWTH).count() {
        0 => Ok(()),
        count => Err(format!("{count} inputs grow more than {MOST_GROWTH} times").into()),
    }
}
