//! Tools for a server that refuses them: described in the prompt, and called in the text.

use llm_core::{Content, Message, Role, json::quote};

use crate::Toolbox;

const HOW: &str = "To use a tool, reply with a call in exactly this form, and then stop:
<tool_call>
{\"name\": \"the tool's name\", \"arguments\": {its arguments}}
</tool_call>
Its result will come in <tool_response> tags. If you need no tool, just answer.";

/// Rewrites `messages` so that they need no support for tools.
pub fn rewrite(messages: &mut Vec<Message>, tools: &Toolbox) {
    let described = tools.entries().iter().map(|entry| {
        format!(
            "{}: {}\nArguments: {}\n\n",
            entry.tool.name,
            entry.tool.description,
            entry.schema.shape()
        )
    });
    let instruction =
        Message::system(format!("You have these tools.\n\n{}{HOW}", described.collect::<String>()));
    let standing = messages.iter().take_while(|message| message.role == Role::System).count();
    messages.insert(standing, instruction);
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
    let text = message.content.as_text().unwrap_or_default();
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
