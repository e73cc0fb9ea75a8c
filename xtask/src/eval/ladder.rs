//! The ladder on a real model, beside one plain request.

use anyhow::{Context, Result};
use ladder::{
    Asker, Config, Json, Ladder, Question, Schema, Settings,
    jsonfix::Options,
    llm_core::{ChatModel, ChatRequest, Schema as _},
    openai_compat::Client,
};
use serde_json::Value;

use crate::model::{self, LocalModel};

/// Prompts, schemas, and model-labelled facts that each prompt states.
const TASKS: &str = include_str!("../../../tests/cases/tasks.jsonl");
const MAX_TOKENS: u32 = 200;
const SEED: i64 = 1;

struct Task {
    id: String,
    prompt: String,
    schema: Schema,
    /// JSON Pointers, each with the value that must be there, or a text that it must contain.
    facts: serde_json::Map<String, Value>,
}

impl Task {
    fn parse(line: &str) -> Result<Self> {
        let (json, fields) = (Json::new(line)?, serde_json::from_str::<Value>(line)?);
        let text = |name: &str| fields[name].as_str().unwrap_or_default().to_owned();
        let schema = Schema::new(json.view().get("schema").context("a task has no schema")?)?;
        Ok(Self {
            id: text("id"),
            prompt: text("prompt"),
            schema,
            facts: fields["facts"].as_object().cloned().unwrap_or_default(),
        })
    }

    fn is_right(&self, answer: &Json) -> bool {
        let answer: Value = answer.decode().unwrap_or_default();
        self.facts.iter().all(|(pointer, fact)| match (answer.pointer(pointer), fact) {
            (Some(found), Value::String(text)) => found
                .as_str()
                .map_or_else(|| found.to_string(), str::to_owned)
                .to_lowercase()
                .contains(&text.to_lowercase()),
            (found, fact) => found.is_some_and(|found| test_support::score::same(found, fact)),
        })
    }

    fn request(&self, prompt: String) -> ChatRequest {
        let mut request = ChatRequest::prompt(prompt);
        (request.max_tokens, request.seed, request.temperature) =
            (Some(MAX_TOKENS), Some(SEED), Some(0.2));
        request
    }
}

#[derive(Default)]
struct Score {
    valid: usize,
    right: usize,
    calls: usize,
}

impl Score {
    fn add(&mut self, task: &Task, answer: Option<Json>, calls: usize) {
        let is_right = answer.as_ref().is_some_and(|answer| task.is_right(answer));
        let shown =
            answer.as_ref().map(|answer| ladder::llm_core::text::excerpt(answer.as_str(), 160));
        eprintln!(
            "{:<16} calls {calls}, right {is_right:<5} {}",
            task.id,
            shown.as_deref().unwrap_or("(no answer)")
        );
        self.valid += usize::from(answer.is_some());
        self.right += usize::from(is_right);
        self.calls += calls;
    }
}

pub async fn run() -> Result<()> {
    let tasks = TASKS.lines().map(Task::parse).collect::<Result<Vec<_>>>()?;
    let model = LocalModel::start(model::require_ollama().await?).await?;
    let (full, prompt_only) =
        (climb(&model, &tasks, true).await?, climb(&model, &tasks, false).await?);
    let (plain, repaired) = plain(&model, &tasks).await?;
    model.stop().await;

    println!(
        "| Of {} tasks | Schema-valid | Right content | Calls per answer |\n|---|---|---|---|",
        tasks.len()
    );
    let rows = [
        ("One plain request with the raw schema", plain),
        ("The same, through `ladder fix`", repaired),
        ("The ladder, native format off", prompt_only),
        ("The full ladder", full),
    ];
    for (name, Score { valid, right, calls }) in rows {
        let share = |part: usize| format!("{part} ({}%)", 100 * part / tasks.len());
        let calls = if valid == 0 {
            "no answers".to_owned()
        } else {
            format!("{:.2}", calls as f64 / valid as f64)
        };
        println!("| {name} | {} | {} | {calls} |", share(valid), share(right));
    }
    Ok(())
}

/// The scores of the replies as they stand, and after local repair.
async fn plain(model: &LocalModel, tasks: &[Task]) -> Result<(Score, Score)> {
    let (client, mut strict, mut repaired) =
        (Client::new(&model.endpoint)?, Score::default(), Score::default());
    for task in tasks {
        let mut request = task.request(format!(
            "{}\n\nReply with JSON only, matching this JSON Schema:\n{}",
            task.prompt,
            task.schema.source()
        ));
        request.model = Some(model::NAME.to_owned());
        let text = client.chat(&request).await.map(|reply| reply.content).unwrap_or_default();
        strict.add(
            task,
            Json::new(&*text).ok().filter(|value| task.schema.validate(value).is_ok()),
            1,
        );
        repaired.add(
            task,
            Options::new()
                .with_schema(&task.schema)
                .repair(&text)
                .ok()
                .and_then(|fixed| Json::new(fixed.value).ok()),
            1,
        );
    }
    Ok((strict, repaired))
}

async fn climb(model: &LocalModel, tasks: &[Task], native_format: bool) -> Result<Score> {
    let mut config = Config::default();
    config.stages.insert("draft".into(), vec![model::NAME.into()]);
    (config.endpoint, config.native_format, config.timeout_ms) =
        (Some(model.endpoint.clone()), Some(native_format), Some(180_000));
    let (ladder, mut score) =
        (Ladder::new(&Settings::resolve(&config, |_| None, None)?, "draft")?, Score::default());
    for task in tasks {
        let question =
            Question::from(task.request(task.prompt.clone())).with_schema(task.schema.clone());
        match Asker::ask(&ladder, &question).await {
            Ok(answer) => score.add(task, Some(answer.value), answer.attempts.len()),
            Err(error) => score.add(task, None, error.attempts.len()),
        }
    }
    Ok(score)
}
