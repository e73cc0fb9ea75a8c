//! Tools for a server that refuses them: described in the prompt, and called in the text.

use llm_core::{Message, Role, calls_as_text, json::quote};

use crate::Toolbox;

impl Toolbox {
    /// Rewrites `messages` for a server that refuses tools: the tools go in the prompt, and earlier
    /// calls and results become text.
    pub fn describe_in(&self, messages: &mut Vec<Message>) {
        let standing = messages.iter().take_while(|message| message.role == Role::System).count();
        messages.insert(standing, Message::system(self.instruction()));
        calls_as_text(messages);
    }

    fn instruction(&self) -> String {
        let described = self.entries().iter().map(|entry| {
            format!(
                "{}: {}\nArguments: {}\n\n",
                entry.tool.name,
                entry.tool.description,
                entry.schema.shape()
            )
        });
        // Small models copy a placeholder for the name, so the real names stand there.
        let names: Vec<_> = self.declarations().map(|tool| quote(&tool.name)).collect();
        format!(
            "You have these tools.\n\n{}To use a tool, reply with a call in exactly this form, and then stop:\n\
             <tool_call>\n{{\"name\": {}, \"arguments\": {{its arguments}}}}\n</tool_call>\n\
             Its result will come in <tool_response> tags. If you need no tool, just answer.",
            described.collect::<String>(),
            names.join(" or ")
        )
    }
}
