//! `cargo xtask demo`.

use anyhow::{Context, Result, ensure};
use ladder::llm_core::text::printable;
use serde_json::Value;
use tokio::process::Command;

use crate::{
    model::{self, LocalModel, SMALL, TINY},
    shell::{self, cargo, ladder, show},
};

const REPLY: &str = "examples/broken-reply.txt";
const SCHEMA: &str = "examples/contact.schema.json";
const CITY: &str = "examples/city.schema.json";
const CASES: &str = "examples/cases.jsonl";
const PROMPT: &str = "Extract the contact details. Text: This is Maria Okafor from Brightline Ltd, mail me at maria@brightline.example.";

pub async fn run() -> Result<()> {
    shell::run(&mut cargo("build --locked --bin ladder")).await?;

    println!(
        "\n1. Repairing a broken reply, with no model\n\n{}",
        std::fs::read_to_string(shell::root().join(REPLY))?
    );
    shell::run(ladder().args(["fix", REPLY, "--schema", SCHEMA])).await?;

    println!(
        "\n2. Asking a real model, SmolLM2-360M-Instruct (a 724 MB download the first time)\n"
    );
    let Some(ollama) = model::find_ollama().await else {
        println!("The rest was skipped, since there is no Ollama: {}.", model::HOW_TO_INSTALL);
        return Ok(());
    };
    let model = LocalModel::start(ollama).await?;
    let shown = with_model(&model).await;
    model.stop().await;
    shown
}

/// The built command, with `arguments`, on our own Ollama.
fn ladder_on(model: &LocalModel, arguments: &[&str]) -> Command {
    let mut ladder = ladder();
    ladder.args(arguments).args(["--endpoint", &model.endpoint]);
    ladder.args(["--max-tokens", "200", "--timeout-ms", "120000"]);
    ladder.env("OLLAMA_HOST", &model.endpoint);
    ladder
}

/// Shows the report of `ask`. A vote that ends in no agreement is a report too.
async fn ask(model: &LocalModel, arguments: &[&str]) -> Result<bool> {
    let mut ask = ladder_on(model, arguments);
    println!("$ {}", show(ask.arg("--report")));
    let output = ask.output().await?;
    let report: Value = serde_json::from_slice(&output.stdout)
        .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    for (number, attempt) in (1..).zip(report["attempts"].as_array().into_iter().flatten()) {
        let word = |name: &str| printable(attempt[name].as_str().unwrap_or_default()).into_owned();
        let (model, rung, outcome) = (word("model"), word("rung"), word("outcome"));
        println!(
            "call {number}: {model}, rung {rung}, outcome {outcome}, {} ms {}",
            attempt["ms"],
            word("error")
        );
    }
    for name in ["vote", "value"] {
        if let Some(part) = report.get(name) {
            println!("{name}: {}", printable(&part.to_string()));
        }
    }
    Ok(output.status.success())
}

async fn with_model(model: &LocalModel) -> Result<()> {
    let is_answered =
        ask(model, &["ask", PROMPT, "--schema", SCHEMA, "--model", SMALL.name]).await?;
    ensure!(is_answered, "the model gave no answer");

    println!(
        "\n3. A vote with SmolLM2-135M-Instruct (269 MB more). Where the two differ, there is no answer\n"
    );
    model.import(&TINY).await?;
    for prompt in ["What is the capital of France?", "What is the capital of Australia?"] {
        ask(model, &["ask", prompt, "--schema", CITY, "--vote", TINY.name, "--vote", SMALL.name])
            .await?;
    }

    println!("\n4. Tuning: both models on the cases in {CASES}\n");
    let folder = shell::target().join("demo");
    let mut tune = ladder_on(
        model,
        &["tune", CASES, "--schema", CITY, "--model", TINY.name, "--model", SMALL.name],
    );
    tune.arg("--replies")
        .arg(folder.join("replies.jsonl"))
        .arg("--html")
        .arg(folder.join("tuning.html"));
    shell::run(&mut tune).await
}
