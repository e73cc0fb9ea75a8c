//! `cargo xtask fuzz`.

use std::fs;

use anyhow::Result;
use test_support::{
    calls::{self, CALLS, MARKERS},
    garble::PIECES,
    score::repair_cases,
};

use crate::shell::{self, cargo, output};

const TARGETS: [&str; 4] = ["one_shot", "push_parser", "schema", "tool_calls"];

#[derive(clap::Args)]
pub struct Args {
    /// Only this target
    #[arg(value_parser = TARGETS)]
    target: Option<String>,
    /// How long to run each target
    #[arg(long, default_value_t = 600)]
    seconds: u32,
    /// The longest input; the default passes the reach of most looks ahead
    #[arg(long, default_value_t = 8192)]
    max_bytes: usize,
}

pub async fn run(args: &Args) -> Result<()> {
    if output(&mut cargo("fuzz --version")).await.is_err() {
        shell::run(&mut cargo("install cargo-fuzz --locked")).await?;
    }
    let folder = shell::root().join("xtask/fuzz/corpus");
    fs::create_dir_all(&folder)?;
    let word = |piece: &&str| {
        format!("\"{}\"\n", piece.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>())
    };
    fs::write(
        folder.join("dictionary"),
        PIECES.iter().chain(MARKERS).map(word).collect::<String>(),
    )?;
    for target in TARGETS
        .into_iter()
        .filter(|target| args.target.as_deref().is_none_or(|only| only == *target))
    {
        fs::create_dir_all(folder.join(target))?;
        let (cases, field) = if target == "tool_calls" {
            let formats = CALLS.iter().map(|call| serde_json::json!({"text": call}));
            (calls::cases().into_iter().chain(formats).collect(), "text")
        } else {
            (repair_cases(), "input")
        };
        for (index, case) in cases.iter().enumerate() {
            fs::write(
                folder.join(target).join(format!("case-{index}")),
                case[field].as_str().unwrap_or_default(),
            )?;
        }
        // With no `unsafe` of our own a sanitizer finds little, and without one stable Rust will do.
        let limits = format!(
            "-max_total_time={} -max_len={} -len_control=20 -timeout=10 -dict=xtask/fuzz/corpus/dictionary",
            args.seconds, args.max_bytes
        );
        shell::run(&mut cargo(&format!("fuzz run --fuzz-dir xtask/fuzz --sanitizer none --codegen-units 16 {target} -- {limits}"))).await?;
    }
    Ok(())
}
