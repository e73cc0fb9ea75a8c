//! The body of a reply, and the chunks of a stream, which have one form.

use std::borrow::Cow;

use llm_core::{ChatEvent, ChatReply, ChatRequest, Json, ToolCallDelta, Usage, json::View};
use serde::Deserialize;
use serde_json::Value;

use crate::{classify::Failure, truncation};

#[derive(Deserialize)]
pub struct Completion<'a> {
    model: Option<String>,
    #[serde(borrow)]
    system_fingerprint: Option<Cow<'a, str>>,
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Tokens>,
    error: Option<Value>,
    /// vLLM's older errors are flat: `{"object": "error", "message": …}`.
    #[serde(borrow)]
    object: Option<Cow<'a, str>>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    index: Option<u32>,
    #[serde(borrow)]
    message: Option<Said<'a>>,
    #[serde(borrow)]
    delta: Option<Said<'a>>,
    #[serde(borrow)]
    finish_reason: Option<Cow<'a, str>>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Said<'a> {
    content: Option<Value>,
    refusal: Option<String>,
    reasoning: Option<Value>,
    reasoning_content: Option<String>,
    reasoning_details: Option<Vec<Json>>,
    #[serde(borrow)]
    tool_calls: Option<Vec<Call<'a>>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    index: Option<u32>,
    id: Option<String>,
    #[serde(borrow)]
    function: Option<Function<'a>>,
    extra_content: Option<Json>,
}

#[derive(Deserialize)]
struct Function<'a> {
    name: Option<String>,
    /// A string of JSON, or from some servers the object itself.
    #[serde(borrow)]
    arguments: Option<View<'a>>,
}

#[derive(Deserialize)]
struct Tokens {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    cost: Option<Value>,
}

/// The events in one chunk of a stream, or in a whole completion, that was recorded elsewhere.
pub fn read_chunk(chunk: &Json) -> Result<Vec<ChatEvent>, llm_core::ChatError> {
    let (raw, mut events) = (chunk.as_str().as_bytes(), Vec::new());
    let completion = chunk.decode::<Completion>().map_err(|_| Failure::unreadable(raw));
    let unpacked = completion.and_then(|completion| {
        completion.unpack(raw, &ChatRequest::default(), |event| events.push(event))
    });
    unpacked
        .map(|()| events)
        .map_err(|failure| failure.classify(&ChatRequest::default(), std::time::SystemTime::now()))
}

/// A buffered reply.
pub fn whole(body: &[u8], request: &ChatRequest) -> Result<ChatReply, Failure> {
    if body.trim_ascii().is_empty() {
        return Err(Failure::Empty(Usage::default()));
    }
    let completion: Completion =
        serde_json::from_slice(body).map_err(|_| Failure::unreadable(body))?;
    let mut reply = ChatReply::default();
    completion.unpack(body, request, |event| reply.push(event))?;
    // A reply that spent all its tokens on reasoning is cut, not failed: more tokens may mend it.
    if reply.is_empty() && !reply.is_cut() { Err(Failure::Empty(reply.usage)) } else { Ok(reply) }
}

impl Completion<'_> {
    /// Gives the events in this body or chunk, whose text is `raw`, or the failure that it reports.
    pub fn unpack(
        self,
        raw: &[u8],
        request: &ChatRequest,
        mut emit: impl FnMut(ChatEvent),
    ) -> Result<(), Failure> {
        let usage = self.usage.map(|tokens| {
            let cost = tokens.cost.as_ref().and_then(Value::as_f64);
            Usage::new(
                tokens.prompt_tokens.unwrap_or(0),
                tokens.completion_tokens.unwrap_or(0),
                cost,
            )
        });
        let billed = usage.unwrap_or_default();
        let mut choice =
            self.choices.into_iter().flatten().find(|choice| choice.index.unwrap_or(0) == 0);
        let has_failed =
            choice.as_ref().is_some_and(|choice| choice.finish_reason.as_deref() == Some("error"));
        let flat = || {
            (self.object.as_deref() == Some("error"))
                .then(|| serde_json::from_slice(raw).ok())
                .flatten()
        };
        let error = self.error.or_else(|| choice.as_mut()?.error.take()).or_else(flat);
        if error.is_some() || has_failed {
            return Err(Failure::embedded(&error.unwrap_or_default(), billed));
        }
        if self.system_fingerprint.as_deref() == Some("fp_ollama")
            && truncation::was_cut(request, billed.prompt_tokens)
        {
            return Err(Failure::PromptCut(billed));
        }
        self.model
            .filter(|model| !model.is_empty())
            .map(ChatEvent::Model)
            .into_iter()
            .for_each(&mut emit);
        if let Some(choice) = choice {
            if let Some(said) = choice.delta.or(choice.message) {
                said.unpack(billed, &mut emit)?;
            }
            let finish = choice.finish_reason.filter(|reason| !reason.is_empty());
            finish
                .map(|reason| ChatEvent::Finish((*reason).into()))
                .into_iter()
                .for_each(&mut emit);
        }
        usage.map(ChatEvent::Usage).into_iter().for_each(emit);
        Ok(())
    }
}

impl Said<'_> {
    fn unpack(self, billed: Usage, mut emit: impl FnMut(ChatEvent)) -> Result<(), Failure> {
        if let Some(refusal) = self.refusal.filter(|refusal| !refusal.is_empty()) {
            return Err(Failure::Refusal(refusal, billed));
        }
        let filled = |text: &String| !text.is_empty();
        let reasoning = self.reasoning.map(text_of).filter(filled).map(|text| ("reasoning", text));
        // DeepSeek wants its field back even when it was empty.
        if let Some((field, text)) =
            reasoning.or(self.reasoning_content.map(|text| ("reasoning_content", text)))
        {
            emit(ChatEvent::ReasoningField(field.to_owned()));
            Some(text).filter(filled).map(ChatEvent::Reasoning).into_iter().for_each(&mut emit);
        }
        self.reasoning_details
            .into_iter()
            .flatten()
            .map(ChatEvent::ReasoningDetail)
            .for_each(&mut emit);
        self.content
            .map(text_of)
            .filter(filled)
            .map(ChatEvent::Text)
            .into_iter()
            .for_each(&mut emit);
        for call in self.tool_calls.into_iter().flatten() {
            let mut delta = ToolCallDelta::default();
            (delta.index, delta.id) = (call.index, call.id.filter(filled));
            delta
                .extra
                .extend(call.extra_content.map(|content| ("extra_content".to_owned(), content)));
            if let Some(function) = call.function {
                delta.name = function.name.filter(filled);
                let text = |arguments: View| {
                    arguments.string().unwrap_or_else(|| arguments.as_str().to_owned())
                };
                delta.arguments = function.arguments.map(text).unwrap_or_default();
            }
            emit(ChatEvent::ToolCall(delta));
        }
        Ok(())
    }
}

/// A string, or the text parts of a list of parts.
fn text_of(content: Value) -> String {
    match content {
        Value::String(text) => text,
        Value::Array(parts) => parts
            .iter()
            .filter(|part| part["type"] == "text")
            .filter_map(|part| part["text"].as_str())
            .collect(),
        _ => String::new(),
    }
}
