//! Leaving out of a request what a model has refused.

use std::hash::{DefaultHasher, Hash, Hasher};

use llm_core::{ChatRequest, Feature, Json, Message, ResponseFormat, Role};

/// The most refused schemas that are remembered for one model.
const MAX_SCHEMAS: usize = 64;

/// What a model has refused.
#[derive(Clone, Default)]
pub struct Quirks {
    system: bool,
    json_schema: bool,
    json_object: bool,
    sampling: bool,
    tools: bool,
    max_tokens_name: bool,
    schemas: Vec<u64>,
}

fn fingerprint(schema: &Json) -> u64 {
    let mut hasher = DefaultHasher::new();
    schema.as_str().hash(&mut hasher);
    hasher.finish()
}

/// Whether `request` has `feature`, and could go without it.
pub fn can_drop(request: &ChatRequest, feature: Feature) -> bool {
    match feature {
        Feature::SystemMessage => {
            request.messages.iter().any(|message| message.role == Role::System)
        }
        Feature::ResponseFormat => request.format != ResponseFormat::Text,
        Feature::ThisSchema => matches!(request.format, ResponseFormat::JsonSchema(_)),
        Feature::MaxTokens => request.max_tokens > Some(64),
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
            (Feature::ResponseFormat, ResponseFormat::JsonSchema(_)) => self.json_schema = true,
            (Feature::ResponseFormat, _) => self.json_object = true,
            (Feature::ThisSchema, ResponseFormat::JsonSchema(schema)) => {
                self.schemas.truncate(MAX_SCHEMAS - 1);
                self.schemas.insert(0, fingerprint(schema));
            }
            _ => {}
        }
    }

    /// Only a judge knows how to do without them, so `apply` leaves them in.
    pub fn refuses_tools(&self) -> bool {
        self.tools
    }

    pub fn apply(&self, request: &mut ChatRequest) {
        if let ResponseFormat::JsonSchema(schema) = &request.format
            && (self.json_schema
                || (!self.schemas.is_empty() && self.schemas.contains(&fingerprint(schema))))
        {
            // JSON mode forces an object, which some schemas rule out.
            let kind = schema.view().get("type").and_then(|kind| kind.string());
            let allows_object = kind.is_none_or(|kind| kind == "object");
            request.format =
                if allows_object { ResponseFormat::JsonObject } else { ResponseFormat::Text };
        }
        if self.json_object && request.format == ResponseFormat::JsonObject {
            request.format = ResponseFormat::Text;
        }
        if let Some(limit) = request.max_tokens.take_if(|_| self.max_tokens_name) {
            request.extra.extend(
                Json::encode(&limit).map(|limit| ("max_completion_tokens".to_owned(), limit)),
            );
        }
        if self.sampling {
            (request.temperature, request.top_p) = (None, None);
        }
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
