//! Tools for a server that refuses them: described in the prompt, and called in the text.

use llm_core::{Content, Message, Role, json::quote};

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

/// Turns earlier calls and results into text, and joins the turns of one role that this leaves in a row.
pub fn calls_as_text(messages: &mut Vec<Message>) {
    for message in std::mem::take(messages).into_iter().map(plain) {
        match messages.pop_if(|last| last.role == message.role) {
            Some(last) => {
                messages.push(Message::new(last.role, last.content.join(message.content)))
            }
            None => messages.push(message),
        }
    }
}

fn plain(message: Message) -> Message {
    let text = match &message.content {
        Content::Parts(parts) => {
            parts.iter().filter_map(|part| part.view().get("text")?.string()).collect()
        }
        content => content.as_text().unwrap_or_default().to_owned(),
    };
    match message.role {
        // A result cannot close its own tag and pose as the user.
        Role::Tool => Message::user(format!(
            "<tool_response>\n{}\n</tool_response>",
            text.replace("</tool_response", "<\\/tool_response")
        )),
        _ if message.tool_calls.is_empty() => message,
        role => {
            let calls = message.tool_calls.iter().map(|call| {
                format!(
                    "\n<tool_call>\n{{\"name\": {}, \"arguments\": {}}}\n</tool_call>",
                    quote(&call.name),
                    call.arguments
                )
            });
            Message::new(
                role,
                Content::from(format!("{text}{}", calls.collect::<String>()).trim_start()),
            )
        }
    }
}
