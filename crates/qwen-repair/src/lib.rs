//! Has a small model restate broken text as JSON, and checks that it stayed true to the text.
//!
//! A model that is told to fit a schema will invent what is missing. So its answer counts only if
//! each string and number in it can be traced to the broken text, and nothing of the text's own
//! fields has gone missing. Any small model will do; Qwen3 4B is the one that Ladder asks first.
//!
//! ```
//! use llm_core::{ModelRepairError, ModelRepairer};
//! use qwen_repair::QwenRepair;
//! # use test_support::Scripted;
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() {
//! # let model = Scripted::saying([r#"{"bird": "wren", "count": 3}"#; 2]);
//! let repairer = QwenRepair::new(jsonfix::Options::new());
//! // The model answers {"bird": "wren", "count": 3} to both.
//! assert!(repairer.repair(&model, "We saw a wren, 3 times.", None).await.is_ok());
//! let invented = repairer.repair(&model, "We saw a wren.", None).await;
//! assert!(matches!(invented, Err(ModelRepairError::Unfaithful(_))));
//! # }
//! ```

mod faithful;
mod rivals;
mod source;

use std::sync::Arc;

use llm_core::{
    BoxFuture, ChatModel, ChatRequest, Json, Message, ModelRepairError, ModelRepairer, Repaired,
    Repairer, ResponseFormat, Schema, Stopped, reasoning::after_reasoning,
};

const INSTRUCTION: &str = "You answer with valid JSON only. Copy every value from the text exactly, add nothing, and leave nothing out.";

/// The [`ModelRepairer`] that checks for faithfulness.
#[derive(Clone, derive_more::Debug)]
#[debug("QwenRepair")]
pub struct QwenRepair {
    local: Arc<dyn Repairer>,
}

impl QwenRepair {
    /// `local` reads the repair model's own answer, which may come in a fence or after reasoning.
    pub fn new(local: impl Repairer + 'static) -> Self {
        Self { local: Arc::new(local) }
    }

    /// `text` without its reasoning, whose drafts must not pass for the answer's source; but all of
    /// it if the cut would change `outline`, its local reading, since the tag is then part of that.
    fn answer_in<'a>(&self, text: &'a str, outline: Option<&Repaired>) -> &'a str {
        let answer = after_reasoning(text);
        let is_kept = |outline: &Repaired| {
            answer.len() == text.trim().len()
                || self
                    .local
                    .repair(answer, None, Stopped::Unknown)
                    .is_ok_and(|read| read.value == outline.value)
        };
        if outline.is_none_or(is_kept) { answer } else { text }
    }

    async fn restate(
        &self,
        model: &dyn ChatModel,
        text: &str,
        schema: Option<&dyn Schema>,
    ) -> Result<Json, ModelRepairError> {
        let outline = self.local.repair(text, None, Stopped::Unknown).ok();
        let text = self.answer_in(text, outline.as_ref());
        let unusable = |problem: &str| ModelRepairError::Unusable(problem.to_owned());
        if text.is_empty() {
            return Err(unusable("the text holds no answer"));
        }
        let reply = model.chat(&request(text, schema)).await?;
        let read = self.local.repair(&reply.content, schema, Stopped::from(reply.finish.as_ref()));
        let read = read.map_err(|error| unusable(&error.to_string()))?;
        if !read.is_whole(reply.finish.as_ref()) {
            return Err(unusable("it is cut off"));
        }
        if read.guess().is_some() {
            return Err(unusable("reading it takes a guess"));
        }
        faithful::check(&read.value, text, outline.as_ref(), schema)
            .map_err(ModelRepairError::Unfaithful)?;
        Ok(read.value)
    }
}

fn request(text: &str, schema: Option<&dyn Schema>) -> ChatRequest {
    let shape = schema.map_or("<any JSON value, with the text's own keys>", Schema::shape);
    let wrapper =
        format!("Convert this text into valid JSON matching this schema: {shape}\n\n{text}");
    let mut request = ChatRequest::new([Message::system(INSTRUCTION), Message::user(wrapper)]);
    request.format = schema.map_or(ResponseFormat::JsonObject, |schema| {
        ResponseFormat::JsonSchema(schema.source().clone())
    });
    request.temperature = Some(0.0);
    request.optional.push("temperature");
    request
}

impl ModelRepairer for QwenRepair {
    fn repair<'a>(
        &'a self,
        model: &'a dyn ChatModel,
        text: &'a str,
        schema: Option<&'a dyn Schema>,
    ) -> BoxFuture<'a, Result<Json, ModelRepairError>> {
        Box::pin(self.restate(model, text, schema))
    }
}
