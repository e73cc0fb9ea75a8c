//! What a question is known by, in a cache and in a batch's reports.
//!
//! Files hold digests of it, so what an existing question gives must never change.

use serde_json::{Value, json};

use crate::{Json, Message, Question, ResponseFormat};

impl Question {
    /// A text that is the same for two questions just if one's answer will do for the other.
    ///
    /// `asker` is the [identity](crate::Asker::identity) of whoever is asked. The layout of the schema
    /// and the order of its keys do not count.
    pub fn identity(&self, asker: &str) -> String {
        let request = &self.request;
        let schema = self
            .schema
            .as_ref()
            .map(|schema| schema.source().decode::<Value>().unwrap_or_default());
        let mut all = json!({
            "scope": asker,
            "messages": request.messages.iter().map(turn).collect::<Vec<_>>(),
            "schema": schema,
            "checks": self.checks.iter().map(|check| check.settings()).collect::<Vec<_>>(),
            "model": request.model,
            "is_json_object": request.format == ResponseFormat::JsonObject,
            "sampling": [request.max_tokens, request.temperature, request.top_p, request.seed],
            "extra": request.extra.iter().map(|(name, value)| [name, value.as_str()]).collect::<Vec<_>>(),
        });
        if let Some(procedure) = &self.procedure {
            all["procedure"] = procedure.settings().into();
        }
        // Another crate of the program may have turned on serde_json's `preserve_order`.
        all.sort_all_objects();
        all.to_string()
    }
}

fn turn(message: &Message) -> Value {
    let calls =
        message.tool_calls.iter().map(|call| json!([call.id, call.name, call.arguments.as_str()]));
    let content = Json::encode(&message.content).ok().map(|content| content.to_string());
    json!([message.role, content, calls.collect::<Vec<_>>(), message.tool_call_id])
}
