//! `cargo xtask bench`: runs the benchmarks, and prints ratios from that one run.

use std::{fs, path::PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::{
    packages::{self, Package},
    shell::{self, cargo},
};

/// The benchmarks that are programs of their own, and print their own tables.
const PROGRAMS: [&str; 4] = ["overhead", "memory", "speakers", "proxy"];

#[derive(clap::Args)]
pub struct Args {
    /// Only the benchmarks whose names match this pattern; for those of tool calls it must have "tool".
    /// `all` is one table of each feature through each interface, and needs Linux and GNU time
    filter: Option<String>,
    /// With `all`, only the features whose names hold this
    feature: Option<String>,
    /// Time only the repair of these replies, beside the peers: JSON Lines of {"input"}
    #[arg(long, value_name = "FILE", conflicts_with = "filter")]
    replies: Option<PathBuf>,
    /// Only look for input whose work grows faster than its size; needs Valgrind
    #[arg(long, conflicts_with_all = ["filter", "replies"])]
    growth: bool,
}

pub async fn run(args: &Args) -> Result<()> {
    let repair = |rest| cargo(&format!("bench --locked --quiet --package repair-bench {rest}"));
    if let Some(replies) = &args.replies {
        return shell::run(repair("--bench replies --").arg(std::path::absolute(replies)?)).await;
    } else if args.growth {
        return shell::run(&mut repair("--features growth --bench growth")).await;
    }
    let filter = args.filter.as_deref();
    if filter == Some("all") {
        return all(args.feature.as_deref()).await;
    }
    if filter.is_none_or(|filter| !PROGRAMS.contains(&filter)) {
        ratios(filter).await?;
    }
    for program in
        PROGRAMS.into_iter().filter(|program| filter.is_none_or(|filter| filter == *program))
    {
        println!();
        shell::run(&mut cargo(&format!("bench --locked --quiet --bench {program}"))).await?;
    }
    Ok(())
}

async fn all(feature: Option<&str>) -> Result<()> {
    let mut bench = cargo("bench --locked --quiet --bench all --");
    let scratch = tempfile::tempdir()?;
    for (variable, package) in [("BENCH_PYTHON", Package::Python), ("BENCH_NODE", Package::Npm)] {
        let folder = scratch.path().join(variable);
        fs::create_dir(&folder)?;
        let [program, script] = packages::timer(package, &folder).await?;
        bench.env(variable, format!("{}\n{}", program.display(), script.display()));
    }
    shell::run(bench.args(feature)).await
}

async fn ratios(filter: Option<&str>) -> Result<()> {
    let results = shell::target().join("criterion");
    let _ = fs::remove_dir_all(&results);
    // The tool calls' benchmark needs the whole workspace built, so it runs only if it may match.
    let may_be_calls = filter.is_none_or(|filter| filter.contains("tool"));
    let calls = may_be_calls.then_some("--bench tool_calls");
    for bench in ["--package repair-bench --bench repair"].into_iter().chain(calls) {
        shell::run(cargo(&format!("bench --locked {bench} -- --quiet")).args(filter)).await?;
    }
    // Other work on the machine only ever adds time, so the fastest sample is the truest.
    let time = |group: &str, name: &str| {
        let sample: Value = serde_json::from_slice(
            &fs::read(results.join(group).join(name).join("new/sample.json")).ok()?,
        )
        .ok()?;
        let runs = sample["times"].as_array()?.iter().zip(sample["iters"].as_array()?);
        runs.filter_map(|(time, iterations)| Some(time.as_f64()? / iterations.as_f64()?))
            .reduce(f64::min)
    };
    let mut groups: Vec<_> = fs::read_dir(&results)?
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    groups.sort();

    println!("\n| Benchmark | Ratio | Measured | Target | Met |\n|---|---|---|---|---|");
    for group in &groups {
        let time = |name| time(group, name);
        let fastest_peer =
            ["jsonrepair-rs", "llm_json"].into_iter().filter_map(time).reduce(f64::min);
        let ratios = [
            ("fastest right peer ÷ jsonfix", fastest_peer, time("jsonfix"), 4.0..=f64::MAX),
            ("jsonfix ÷ serde_json", time("jsonfix"), time("serde_json"), 0.0..=1.5),
            (
                "to `Value` ÷ serde_json on the twin",
                time("jsonfix-value"),
                time("serde_json-value"),
                0.0..=2.0,
            ),
            ("10× the input ÷ the input", time("10x"), time("1x"), 0.0..=12.0),
            ("one chunk ÷ 10 µs", time("100-chunks"), Some(100.0 * 10_000.0), 0.0..=1.0),
            ("4-byte chunks ÷ one parse", time("chunks"), time("whole"), 0.0..=10.0),
        ];
        for (name, above, below, target) in ratios {
            let Some(ratio) = above.zip(below).map(|(above, below)| above / below) else {
                continue;
            };
            let goal = if *target.start() > 0.0 {
                format!("≥ {}", target.start())
            } else {
                format!("≤ {}", target.end())
            };
            println!(
                "| {group} | {name} | {ratio:.2} | {goal} | {} |",
                if target.contains(&ratio) { "yes" } else { "NO" }
            );
        }
    }
    Ok(())
}
