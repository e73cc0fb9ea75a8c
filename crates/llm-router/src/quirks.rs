//! Leaving out of a request what a model has refused.

use std::hash::{DefaultHasher, Hash, Hasher};

use llm_core::{
    ChatError, ChatRequest, Feature, Json, Message, REASONING_FIELDS, ResponseFormat, Role,
};

/// The most refused schemas that are remembered for one model.
const MAX_SCHEMAS: usize = 64;
/// A token limit is not halved below this.
const FEWEST_TOKENS: u32 = 64;

/// What a model has refused.
#[derive(Clone, Default)]
pub struct Quirks {
    system: bool,
    json_schema: Refusal,
    json_object: Refusal,
    sampling: bool,
    tools: bool,
    max_tokens_name: bool,
    schemas: Vec<u64>,
    parameters: Vec<Parameter>,
}

/// Which requests a format is refused in. Some servers take a format or tools, but not both.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Refusal {
    #[default]
    Never,
    WithTools,
    Always,
}

impl Refusal {
    /// The least that a refusal of `request` shows.
    fn of(request: &ChatRequest) -> Self {
        let has_tools = !request.tools.is_empty() || request.extra.contains_key("tools");
        if has_tools { Self::WithTools } else { Self::Always }
    }
}

/// An optional field that a server has refused.
#[derive(Clone, PartialEq)]
pub struct Parameter {
    name: String,
    /// Of an extra field, other values may do: a model that must reason refuses only the effort `none`.
    value: Option<Json>,
}

impl Parameter {
    pub fn new(name: &str, request: &ChatRequest) -> Self {
        Self { name: name.to_owned(), value: request.extra.get(name).cloned() }
    }

    /// Takes it out of `request`, unless that insists on it.
    pub fn remove(&self, request: &mut ChatRequest) {
        let is_optional = request.optional.contains(&self.name.as_str());
        match (self.name.as_str(), &self.value) {
            ("seed", _) => request.seed = None,
            ("stream_options", _) => request.without_stream_usage = true,
            ("temperature", _) if is_optional => request.temperature = None,
            ("top_p", _) if is_optional => request.top_p = None,
            (name, Some(value)) if is_optional && request.extra.get(name) == Some(value) => {
                request.extra.remove(name);
            }
            (name, None) if REASONING_FIELDS.contains(&name) => {
                request.messages.iter_mut().for_each(|turn| _ = turn.extra.remove(name));
            }
            _ => {}
        }
    }
}

fn fingerprint(schema: &Json) -> u64 {
    let mut hasher = DefaultHasher::new();
    schema.as_str().hash(&mut hasher);
    hasher.finish()
}

/// The token limit to try after `error` has refused that of `request`.
pub fn fewer_tokens(request: &ChatRequest, error: &ChatError) -> Option<u32> {
    let stated =
        error.max_tokens.filter(|most| request.max_tokens.is_none_or(|limit| *most < limit));
    stated.or(request.max_tokens.filter(|limit| *limit > FEWEST_TOKENS).map(|limit| limit / 2))
}

/// Takes out the reasoning that another provider's models wrote, which this one may refuse.
pub fn keep_own_reasoning(request: &mut ChatRequest, provider: Option<&str>) {
    for turn in &mut request.messages {
        if turn.provider.as_deref().is_some_and(|source| Some(source) != provider) {
            turn.extra.retain(|name, _| !REASONING_FIELDS.contains(&name.as_str()));
        }
    }
}

/// Whether `request` lists tools only to say that none may be called.
fn forbids_calls(request: &ChatRequest) -> bool {
    request.extra.get("tool_choice").is_some_and(|choice| choice.as_str() == "\"none\"")
}

/// Whether `request` offers no tools, but holds the results of some.
fn has_only_results(request: &ChatRequest) -> bool {
    request.tools.is_empty()
        && !request.extra.contains_key("tools")
        && request.messages.iter().any(|message| message.role == Role::Tool)
}

/// Whether `request` has what `error` refuses, and could go without it.
pub fn can_drop(request: &ChatRequest, error: &ChatError) -> bool {
    let Some(feature) = error.refused else { return false };
    match feature {
        Feature::Parameter => error.parameter.as_ref().is_some_and(|name| {
            let mut without = request.clone();
            Parameter::new(name, request).remove(&mut without);
            without != *request
        }),
        Feature::SystemMessage => {
            request.messages.iter().any(|message| message.role == Role::System)
        }
        Feature::ResponseFormat => request.format != ResponseFormat::Text,
        Feature::Tools => forbids_calls(request),
        Feature::ThisSchema => matches!(request.format, ResponseFormat::JsonSchema(_)),
        Feature::MaxTokens => fewer_tokens(request, error).is_some(),
        Feature::MaxTokensName => request.max_tokens.is_some(),
        Feature::Sampling => request.temperature.or(request.top_p).is_some(),
        _ => false,
    }
}

impl Quirks {
    /// Remembers that `feature` of `request` was refused.
    pub fn add(&mut self, feature: Feature, request: &ChatRequest) {
        match (feature, &request.format) {
            (Feature::SystemMessage, _) => self.system = true,
            (Feature::Tools, _) => self.tools = true,
            (Feature::Sampling, _) => self.sampling = true,
            (Feature::MaxTokensName, _) => self.max_tokens_name = true,
            (Feature::ResponseFormat, ResponseFormat::JsonSchema(_)) => {
                self.json_schema = self.json_schema.max(Refusal::of(request))
            }
            (Feature::ResponseFormat, _) => {
                self.json_object = self.json_object.max(Refusal::of(request))
            }
            (Feature::ThisSchema, ResponseFormat::JsonSchema(schema)) => {
                self.schemas.truncate(MAX_SCHEMAS - 1);
                self.schemas.insert(0, fingerprint(schema));
            }
            _ => {}
        }
    }

    pub fn add_parameter(&mut self, parameter: Parameter) {
        if !self.parameters.contains(&parameter) {
            self.parameters.push(parameter);
        }
    }

    /// Only a judge knows how to do without them, so `apply` leaves in those that may be called.
    pub fn refuses_tools(&self) -> bool {
        self.tools
    }

    pub fn apply(&self, request: &mut ChatRequest) {
        if self.tools && (forbids_calls(request) || has_only_results(request)) {
            request.remove_tools();
        }
        let needed = Refusal::of(request);
        if let ResponseFormat::JsonSchema(schema) = &request.format
            && (self.json_schema >= needed
                || (!self.schemas.is_empty() && self.schemas.contains(&fingerprint(schema))))
        {
            // JSON mode forces an object, which some schemas rule out.
            let kind = schema.view().get("type").and_then(|kind| kind.string());
            let allows_object = kind.is_none_or(|kind| kind == "object");
            request.format =
                if allows_object { ResponseFormat::JsonObject } else { ResponseFormat::Text };
        }
        if self.json_object >= needed && request.format == ResponseFormat::JsonObject {
            request.format = ResponseFormat::Text;
        }
        if let Some(limit) = request.max_tokens.take_if(|_| self.max_tokens_name) {
            request.extra.extend(
                Json::encode(&limit).map(|limit| ("max_completion_tokens".to_owned(), limit)),
            );
        }
        if self.sampling {
            request.temperature = None;
            request.top_p = None;
        }
        self.parameters.iter().for_each(|parameter| parameter.remove(request));
        if self.system {
            fold_system(&mut request.messages);
        }
    }
}

/// Moves all system text to the start of the first user turn.
fn fold_system(messages: &mut Vec<Message>) {
    let system = messages.extract_if(.., |message| message.role == Role::System);
    let Some(instructions) = system.map(|message| message.content).reduce(llm_core::Content::join)
    else {
        return;
    };
    match messages.iter_mut().find(|message| message.role == Role::User) {
        Some(first) => first.content = instructions.join(first.content.clone()),
        None => messages.insert(0, Message::user(instructions)),
    }
}
