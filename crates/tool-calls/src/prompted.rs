//! Tools for a server that refuses them: described in the prompt, and called in the text.

use llm_core::{ToolChoice, json::quote};

use crate::Toolbox;

impl Toolbox {
    /// What a model must be told to call the tools that `choice` allows.
    pub(crate) fn instruction(&self, choice: &ToolChoice) -> String {
        let allowed = || self.entries().iter().filter(|entry| choice.allows(&entry.tool.name));
        let described = allowed().map(|entry| {
            format!(
                "{}: {}\nArguments: {}\n\n",
                entry.tool.name,
                entry.tool.description,
                entry.schema.shape()
            )
        });
        // Small models copy a placeholder for the name, so the real names stand there.
        let names: Vec<_> = allowed().map(|entry| quote(&entry.tool.name)).collect();
        let last = if choice.is_required {
            "You must use one."
        } else {
            "If you need no tool, just answer."
        };
        format!(
            "You have these tools.\n\n{}To use a tool, reply with a call in exactly this form, and then stop:\n\
             <tool_call>\n{{\"name\": {}, \"arguments\": {{its arguments}}}}\n</tool_call>\n\
             Its result will come in <tool_response> tags. {last}",
            described.collect::<String>(),
            names.join(" or ")
        )
    }
}
