//! The body of a reply, and the chunks of a stream, which have one form.

use std::borrow::Cow;

use llm_core::{
    ChatEvent, ChatReply, ChatRequest, Extra, Json, Level, ToolCall, ToolCallDelta, Usage,
    json::View,
};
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
    citations: Option<Json>,
    search_results: Option<Json>,
    service_tier: Option<Json>,
    x_groq: Option<Groq>,
    error: Option<Value>,
    /// vLLM's older errors are flat: `{"object": "error", "message": …}`.
    #[serde(borrow)]
    object: Option<Cow<'a, str>>,
}

/// Groq's own place for a stream's usage, and for why it stopped early.
#[derive(Default, Deserialize)]
struct Groq {
    usage: Option<Tokens>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    index: Option<u32>,
    #[serde(borrow)]
    message: Option<ReplyMessage<'a>>,
    #[serde(borrow)]
    delta: Option<ReplyMessage<'a>>,
    #[serde(borrow)]
    finish_reason: Option<Cow<'a, str>>,
    logprobs: Option<Json>,
    /// The stop sequence that was matched, as vLLM and SGLang name it.
    stop_reason: Option<Json>,
    matched_stop: Option<Json>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct ReplyMessage<'a> {
    content: Option<Value>,
    refusal: Option<String>,
    annotations: Option<Json>,
    images: Option<Json>,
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
    total_tokens: Option<u64>,
    #[serde(default)]
    cost: Value,
    #[serde(default)]
    cost_details: Value,
    is_byok: Option<bool>,
    #[serde(default)]
    prompt_tokens_details: Value,
    #[serde(default)]
    completion_tokens_details: Value,
}

impl Tokens {
    /// Under the user's own provider key, OpenRouter's `cost` is only its fee. Under its own, the
    /// upstream cost is part of `cost`.
    fn cost(&self) -> Option<f64> {
        let charged = self.cost.as_f64();
        let Some(upstream) = self.cost_details["upstream_inference_cost"].as_f64() else {
            return charged;
        };
        let fee = charged.unwrap_or(0.0);
        if self.is_byok.unwrap_or(fee < upstream) { Some(fee + upstream) } else { charged }
    }
}

impl From<Tokens> for Usage {
    fn from(tokens: Tokens) -> Self {
        let read = tokens.prompt_tokens.unwrap_or(0);
        let written = tokens.completion_tokens.unwrap_or(0);
        // Gemini bills its thinking, but counts it only in the total.
        let thought = match (tokens.prompt_tokens, tokens.total_tokens) {
            (Some(_), Some(total)) => total.saturating_sub(read).saturating_sub(written),
            _ => 0,
        };
        let mut usage = Self::new(read, written + thought, tokens.cost());
        usage.cached_tokens = tokens.prompt_tokens_details["cached_tokens"].as_u64();
        usage.reasoning_tokens = tokens.completion_tokens_details["reasoning_tokens"].as_u64();
        if thought > 0 {
            usage.reasoning_tokens = usage.reasoning_tokens.max(Some(thought));
        }
        usage
    }
}

fn extras<const N: usize>(
    level: Level,
    fields: [(&'static str, Option<Json>); N],
) -> impl Iterator<Item = ChatEvent> {
    fields
        .into_iter()
        .filter_map(move |(name, value)| Some(ChatEvent::Extra(Extra::new(level, name, value?))))
}

/// The events in one chunk of a stream, or in a whole completion, that was recorded elsewhere.
pub fn read_chunk(chunk: &Json) -> Result<Vec<ChatEvent>, llm_core::ChatError> {
    let raw = chunk.as_str().as_bytes();
    let mut events = Vec::new();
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
        return Err(Failure::Empty(Box::default()));
    }
    let completion: Completion =
        serde_json::from_slice(body).map_err(|_| Failure::unreadable(body))?;
    let mut reply = ChatReply::default();
    completion.unpack(body, request, |event| reply.push(event))?;
    // A reply that spent all its tokens on reasoning is cut, not failed: more tokens may mend it.
    if reply.is_empty() && !reply.is_cut() { Err(Failure::Empty(reply.into())) } else { Ok(reply) }
}

/// The body of a reply of embeddings, as it came, and what it cost.
pub fn embeddings(body: &[u8]) -> Result<ChatReply, Failure> {
    #[derive(Deserialize)]
    struct Embeddings {
        data: Option<serde::de::IgnoredAny>,
        usage: Option<Tokens>,
        error: Option<Value>,
    }
    let read: Embeddings = serde_json::from_slice(body).map_err(|_| Failure::unreadable(body))?;
    let mut reply = ChatReply::finished(String::from_utf8_lossy(body));
    reply.usage = read.usage.map(Usage::from).unwrap_or_default();
    match (read.error, read.data) {
        (Some(error), _) => Err(Failure::embedded(&error, reply.usage)),
        (None, Some(_)) => Ok(reply),
        (None, None) => Err(Failure::unreadable(body)),
    }
}

impl Completion<'_> {
    /// Gives the events in this body or chunk, whose text is `raw`, or the failure that it reports.
    pub fn unpack(
        self,
        raw: &[u8],
        request: &ChatRequest,
        mut emit: impl FnMut(ChatEvent),
    ) -> Result<(), Failure> {
        let groq = self.x_groq.unwrap_or_default();
        let usage = self.usage.or(groq.usage).map(Usage::from);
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
        let error =
            self.error.or(groq.error).or_else(|| choice.as_mut()?.error.take()).or_else(flat);
        if error.is_some() || has_failed {
            return Err(Failure::embedded(&error.unwrap_or_default(), billed));
        }
        if self.system_fingerprint.as_deref() == Some("fp_ollama")
            && truncation::was_cut(request, billed.prompt_tokens)
        {
            return Err(Failure::PromptCut(billed));
        }
        if let Some(model) = self.model.filter(|model| !model.is_empty()) {
            emit(ChatEvent::Model(model));
        }
        let fingerprint = self.system_fingerprint.and_then(|text| Json::encode(&text).ok());
        let fields = [
            ("citations", self.citations),
            ("search_results", self.search_results),
            ("service_tier", self.service_tier),
            ("system_fingerprint", fingerprint),
        ];
        extras(Level::Completion, fields).for_each(&mut emit);
        if let Some(choice) = choice {
            extras(Level::Choice, [("logprobs", choice.logprobs)]).for_each(&mut emit);
            if let Some(said) = choice.delta.or(choice.message) {
                said.unpack(billed, &mut emit)?;
            }
            let stop = choice.stop_reason.or(choice.matched_stop);
            extras(Level::Choice, [("stop_reason", stop)]).for_each(&mut emit);
            if let Some(reason) = choice.finish_reason.filter(|reason| !reason.is_empty()) {
                emit(ChatEvent::Finish((*reason).into()));
            }
        }
        if let Some(usage) = usage {
            emit(ChatEvent::Usage(usage));
        }
        Ok(())
    }
}

impl ReplyMessage<'_> {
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
            if filled(&text) {
                emit(ChatEvent::Reasoning(text));
            }
        }
        self.reasoning_details
            .into_iter()
            .flatten()
            .map(ChatEvent::ReasoningDetail)
            .for_each(&mut emit);
        extras(Level::Message, [("annotations", self.annotations), ("images", self.images)])
            .for_each(&mut emit);
        if let Some(text) = self.content.map(text_of).filter(filled) {
            emit(ChatEvent::Text(text));
        }
        for call in self.tool_calls.into_iter().flatten() {
            let mut delta = ToolCallDelta::default();
            delta.index = call.index;
            delta.id = call.id.filter(filled);
            if let Some(signature) = call.extra_content {
                delta.extra.insert(ToolCall::SIGNATURE_FIELD.to_owned(), signature);
            }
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
