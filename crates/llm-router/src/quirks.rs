//! Changing in a request what a model has refused.

use std::hash::{DefaultHasher, Hash, Hasher};

use llm_core::{
    ChatError, ChatRequest, Feature, Json, REASONING_FIELDS, ResponseFormat, Role, ToolCall,
};

use crate::system;

/// The most refused schemas that are remembered for one model.
const MAX_SCHEMAS: usize = 64;
/// A token limit is not halved below this.
const FEWEST_TOKENS: u32 = 64;
/// An estimate of the prompt never lowers a limit below this, or a quarter of the total. Only the server does.
const AMPLE_TOKENS: u32 = 4096;
/// What Gemini takes for a call that it did not sign.
const NO_SIGNATURE: &str = r#"{"google":{"thought_signature":"skip_thought_signature_validator"}}"#;
const REASONING: &str = "reasoning_content";

/// What a model has refused.
#[derive(Clone, Default)]
pub struct Quirks {
    system: bool,
    json_schema: Refusal,
    json_object: Refusal,
    tool_choice: bool,
    needs_reasoning: bool,
    needs_signatures: bool,
    /// The highest token limit that it takes.
    max_tokens: Option<u32>,
    /// The most tokens of prompt, by our estimate, and reply together.
    total_tokens: Option<u32>,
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
        if request.has_tools() { Self::WithTools } else { Self::Always }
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
            ("seed", _) if is_optional => request.seed = None,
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
            turn.remove_reasoning();
        }
    }
}

fn estimate(request: &ChatRequest) -> u32 {
    request.estimate_tokens().try_into().unwrap_or(u32::MAX)
}

/// Gives each of the model's turns the field for reasoning. Says whether one lacked it.
fn add_reasoning(request: &mut ChatRequest) -> bool {
    let mut lacked = false;
    for turn in &mut request.messages {
        if turn.role == Role::Assistant && !turn.extra.contains_key(REASONING) {
            let said = turn.extra.remove("reasoning").or_else(|| Json::encode("").ok());
            turn.extra.insert(REASONING.to_owned(), said.unwrap_or_default());
            lacked = true;
        }
    }
    lacked
}

/// Gives the first call of each turn, which is the one that Gemini signs, a signature. Says whether one lacked it.
fn add_signatures(request: &mut ChatRequest) -> bool {
    let mut lacked = false;
    for call in request.messages.iter_mut().filter_map(|turn| turn.tool_calls.first_mut()) {
        if !call.extra.contains_key(ToolCall::SIGNATURE_FIELD) {
            call.extra.insert(
                ToolCall::SIGNATURE_FIELD.to_owned(),
                Json::new(NO_SIGNATURE).unwrap_or_default(),
            );
            lacked = true;
        }
    }
    lacked
}

/// Says in the prompt what `tool_choice` demands. The judge still holds the reply to it.
fn choose_in_words(request: &mut ChatRequest) {
    if request.tool_choice.forbids_calls() {
        request.remove_tools();
    } else if request.tool_choice.is_required {
        request.tool_choice.is_required = false;
        request.instruct("You must answer with a call to a tool.");
    }
}

/// Whether `request` offers no tools, but holds the results of some.
fn has_only_results(request: &ChatRequest) -> bool {
    !request.has_tools() && request.messages.iter().any(|message| message.role == Role::Tool)
}

/// Whether `request` has what `error` refuses, and can be changed.
pub fn can_adapt(request: &ChatRequest, error: &ChatError) -> bool {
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
        Feature::Tools => request.tool_choice.forbids_calls(),
        Feature::ToolChoice => {
            request.tool_choice.is_required || request.tool_choice.forbids_calls()
        }
        Feature::MissingReasoning => add_reasoning(&mut request.clone()),
        Feature::MissingSignature => add_signatures(&mut request.clone()),
        Feature::ThisSchema => matches!(request.format, ResponseFormat::JsonSchema(_)),
        Feature::MaxTokens | Feature::TotalTokens => fewer_tokens(request, error).is_some(),
        Feature::MaxTokensName => {
            request.max_tokens.is_some() && !request.uses_max_completion_tokens
        }

        _ => false,
    }
}

impl Quirks {
    /// Remembers that `feature` of `request` was refused.
    pub fn add(&mut self, feature: Feature, request: &ChatRequest) {
        match (feature, &request.format) {
            (Feature::SystemMessage, _) => self.system = true,
            (Feature::Tools, _) => self.tools = true,
            (Feature::ToolChoice, _) => self.tool_choice = true,
            (Feature::MissingReasoning, _) => self.needs_reasoning = true,
            (Feature::MissingSignature, _) => self.needs_signatures = true,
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

    /// Remembers the token limit that `error` states for `request`.
    pub fn add_limit(&mut self, request: &ChatRequest, error: &ChatError) {
        let Some(most) = error.max_tokens else { return };
        if error.refused == Some(Feature::TotalTokens) {
            self.total_tokens = Some(most.saturating_add(estimate(request)));
        } else if error.status != Some(402) {
            // What an account can afford says nothing of the model.
            self.max_tokens = Some(most);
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
        if self.tools && (request.tool_choice.forbids_calls() || has_only_results(request)) {
            request.remove_tools();
        }
        if self.tool_choice {
            choose_in_words(request);
        }
        if self.needs_reasoning {
            add_reasoning(request);
        }
        if self.needs_signatures {
            add_signatures(request);
        }
        self.weaken_format(request);
        self.limit_tokens(request);
        self.parameters.iter().for_each(|parameter| parameter.remove(request));
        system::merge(&mut request.messages);
        if self.system {
            system::fold(&mut request.messages);
        }
    }

    fn weaken_format(&self, request: &mut ChatRequest) {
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
    }

    fn limit_tokens(&self, request: &mut ChatRequest) {
        let Some(mut limit) = request.max_tokens else { return };
        if let Some(most) = self.max_tokens {
            limit = limit.min(most);
        }
        if let Some(total) = self.total_tokens {
            let room = total.saturating_sub(estimate(request));
            limit = limit.min(room.max(AMPLE_TOKENS.min(total / 4)));
        }
        request.max_tokens = Some(limit);
        request.uses_max_completion_tokens |= self.max_tokens_name;
    }
}
