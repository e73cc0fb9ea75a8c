//! The time for each reply in a file, beside the peers'.
#![allow(clippy::print_stdout)]

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use repair_bench::{PEERS, read_replies};

/// Other work on the machine only ever adds time, so each reply's fastest round counts.
const ROUNDS: usize = 9;

type Timed<'a> = (&'a str, &'a dyn Fn(&str));

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(path) = std::env::args_os().skip(1).find(|argument| argument != "--bench") else {
        println!("To time real replies, run `cargo xtask bench --replies FILE`.");
        return Ok(());
    };
    let replies = read_replies(path.as_ref())?;
    let texts: Vec<_> = replies.iter().filter_map(|reply| reply["input"].as_str()).collect();
    let repairers: [Timed; 3] = [
        ("jsonfix", &|text| drop(black_box(jsonfix::repair(text)))),
        (PEERS[0].0, &|text| drop(black_box(PEERS[0].1(text)))),
        (PEERS[1].0, &|text| drop(black_box(PEERS[1].1(text)))),
    ];
    let mut times = repairers.map(|_| vec![Duration::MAX; texts.len()]);
    for _ in 0..ROUNDS {
        for ((_, repair), times) in repairers.iter().zip(&mut times) {
            for (text, fastest) in texts.iter().zip(times) {
                let start = Instant::now();
                repair(black_box(text));
                *fastest = start.elapsed().min(*fastest);
            }
        }
    }
    let rows = times.map(|mut times| {
        times.sort();
        let percentile = |percent: usize| times[(times.len() - 1) * percent / 100];
        [times.iter().sum(), percentile(50), percentile(99), percentile(100)]
    });
    println!(
        "| {} replies | Total | Median | 99th percentile | Slowest |\n|---|---|---|---|---|",
        texts.len()
    );
    for ((name, _), row) in repairers.iter().zip(&rows) {
        println!("| {name} | {} |", row.map(|time| format!("{time:.1?}")).join(" | "));
    }
    let [ours, one, other] = rows;
    let faster = one.min(other);
    println!("\n| Faster peer ÷ jsonfix | Measured | Target | Met |\n|---|---|---|---|");
    for (name, column, target) in
        [("Total", 0, 5.0), ("99th percentile", 2, 1.0), ("Slowest", 3, 1.0)]
    {
        let ratio = faster[column].div_duration_f64(ours[column]);
        println!(
            "| {name} | {ratio:.2} | ≥ {target} | {} |",
            if ratio >= target { "yes" } else { "NO" }
        );
    }
    Ok(())
}
