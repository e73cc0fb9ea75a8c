//! Telling a model the form of its answer.

use crate::{ChatRequest, Message, ResponseFormat, Role, Schema};

const JSON_ONLY: &str = "You answer with valid JSON only, and no other text.";

impl ChatRequest {
    /// Adds `text` to the standing instructions.
    pub fn instruct(&mut self, text: &str) {
        match self.messages.first_mut().filter(|first| first.role == Role::System) {
            Some(system) => system.content.append(text),
            None => self.messages.insert(0, Message::system(text)),
        }
    }

    /// Demands JSON that fits `schema`, if there is one: in the prompt, and as the `format`.
    pub fn demand_json(&mut self, schema: Option<&dyn Schema>) {
        self.format = match schema {
            Some(schema) if self.format != ResponseFormat::JsonObject => {
                ResponseFormat::JsonSchema(schema.source().clone())
            }
            _ => ResponseFormat::JsonObject,
        };
        self.instruct(JSON_ONLY);
        // At the end of the user's turn, a small model fills in the shape and forgets the question.
        if let Some(shape) = schema.map(Schema::shape).filter(|shape| !shape.is_empty()) {
            self.instruct(&format!(
                "Answer with JSON in this shape, filled in with real values:\n{shape}"
            ));
        }
    }
}
