//! Whole runs, on scripted models.
#![allow(clippy::unwrap_used)]

mod cache;
mod cascade;
mod context;
mod corrections;
mod deciding;
mod files;
mod requests;

use abm_refine::{Backend, Config, Draft, Error, Files, Report, Strategy, refine_document};
use llm_core::ChatRequest;
use serde_json::{Value, json};
use tempfile::TempDir;
use test_support::{
    Act, Scripted,
    books::{chapter, story},
};

const DOUBT: (&str, f64) = ("Unknown", 0.5);

struct Desk {
    folder: TempDir,
    files: Files,
    config: Config,
}

impl Desk {
    /// One vote of the model for each decision, unless a test sets more.
    fn new(chapters: &[Value]) -> Self {
        let folder = TempDir::new().unwrap();
        let files = Files::new(folder.path().join("in.json"), folder.path().join("out.json"));
        std::fs::write(&files.tagged, json!({"chapters": chapters}).to_string()).unwrap();
        let mut config = Config::default();
        config.votes = 1;
        config.strategy = Strategy::Model;
        Self { folder, files, config }
    }

    fn of(quotes: &[(&str, f64)]) -> Self {
        Self::new(&[chapter(0, quotes)])
    }

    /// These chapters, to be decided from context, with every candidate named.
    fn reading(chapters: &[Value]) -> Self {
        let mut desk = Self::new(chapters);
        desk.config.strategy = Strategy::Context;
        desk.config.floor = Some(0.0);
        desk
    }

    fn open(&self) -> Draft {
        Draft::open(&self.files, &self.config).unwrap()
    }

    /// A run with no model.
    fn decode(&self) -> Report {
        self.open().write().unwrap()
    }

    async fn try_run(&self, model: &Scripted) -> Result<Report, Error> {
        refine_document(
            &self.files,
            &Backend::new("m", model.clone(), jsonfix::Options::new()),
            &self.config,
        )
        .await
    }

    async fn run(&self, model: &Scripted) -> Report {
        self.try_run(model).await.unwrap()
    }

    fn written(&self) -> Value {
        serde_json::from_slice(&std::fs::read(&self.files.out_json).unwrap()).unwrap()
    }

    fn spans(&self) -> Vec<Value> {
        let book = self.written();
        let chapters = book["chapters"].as_array().unwrap();
        chapters.iter().flat_map(|chapter| chapter["spans"].as_array().unwrap()).cloned().collect()
    }

    /// Each written span, as `speaker confidence`.
    fn speakers(&self) -> Vec<String> {
        let show =
            |span: &Value| format!("{} {}", span["speaker"].as_str().unwrap(), span["confidence"]);
        self.spans().iter().map(show).collect()
    }

    /// One field of each written span, with spaces between.
    fn column(&self, field: &str) -> String {
        let spans = self.spans();
        spans.iter().map(|span| span[field].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }
}

fn vote(speaker: &str, confidence: impl Into<Value>) -> Act {
    Act::say(&json!({"speaker": speaker, "confidence": confidence.into()}).to_string())
}

fn always(speaker: &'static str) -> Scripted {
    Scripted::by(move |_| vote(speaker, 0.8))
}

/// A model that fails the test if it is asked.
fn nobody() -> Scripted {
    Scripted::new([])
}

fn question(request: &ChatRequest) -> &str {
    request.messages.last().unwrap().content.as_text().unwrap()
}
