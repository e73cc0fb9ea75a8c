//! The ladder on a real model, beside one plain request.

use anyhow::{Context, Result};
use ladder::{Asker, Json, Question, Schema};
use serde_json::Value;

use super::plain;
use crate::model::{self, LocalModel};

/// Prompts, schemas, and model-labelled facts that each prompt states.
const TASKS: &str = include_str!("../../../tests/cases/tasks.jsonl");

struct Task {
    id: String,
    prompt: String,
    schema: Schema,
    /// JSON Pointers, each with the value that must be there, or a text that it must contain.
    facts: serde_json::Map<String, Value>,
}

impl Task {
    fn parse(line: &str) -> Result<Self> {
        let json = Json::new(line)?;
        let fields: Value = json.decode()?;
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
    let rows = [
        ("One plain request with `response_format`", direct(&model, &tasks, true).await?),
        ("`ladder ask`", climb(&model, &tasks, true).await?),
        ("One plain request, with the schema in the prompt", direct(&model, &tasks, false).await?),
        ("`ladder ask --no-native-format`", climb(&model, &tasks, false).await?),
    ];
    model.stop().await;

    println!(
        "| Of {} tasks | Valid | Right | Wrong | No answer | Calls |\n|---|---|---|---|---|---|",
        tasks.len()
    );
    for (name, Score { valid, right, calls }) in rows {
        println!(
            "| {name} | {valid} | {right} | {} | {} | {calls} |",
            valid - right,
            tasks.len() - valid
        );
    }
    Ok(())
}

async fn direct(model: &LocalModel, tasks: &[Task], is_enforced: bool) -> Result<Score> {
    let mut score = Score::default();
    for task in tasks {
        score.add(
            task,
            plain::ask(model, model::NAME, &task.prompt, &task.schema, is_enforced).await?,
            1,
        );
    }
    Ok(score)
}

async fn climb(model: &LocalModel, tasks: &[Task], native_format: bool) -> Result<Score> {
    let ladder = model.ladder(&[model::NAME], native_format)?;
    let mut score = Score::default();
    for task in tasks {
        let question = Question::from(plain::sampled(task.prompt.as_str().into()))
            .with_schema(task.schema.clone());
        match Asker::ask(&ladder, &question).await {
            Ok(answer) => score.add(task, Some(answer.value), answer.attempts.len()),
            Err(error) => score.add(task, None, error.attempts.len()),
        }
    }
    Ok(score)
}
