//! A request for a model that takes no tools.

use crate::{ChatRequest, Content, Message, Role, ToolChoice, json::quote};

impl ChatRequest {
    /// Takes out the tools, and what is demanded of their use. Earlier calls and results become text,
    /// since such a model's template would pass over them.
    pub fn remove_tools(&mut self) {
        self.tools.clear();
        self.hosted_tools.clear();
        self.tool_choice = ToolChoice::default();
        calls_as_text(&mut self.messages);
    }
}

/// Turns earlier calls and results into text, and joins the turns of one role that this leaves in a row.
fn calls_as_text(messages: &mut Vec<Message>) {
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
