//! Building the turns of a chat from an API's items and blocks.

use ladder::{
    Json,
    llm_core::{Content, Message, Role},
};

use super::object::{Object, object};
use crate::origin;

/// The content of one turn.
#[derive(Default)]
pub struct Parts {
    texts: Vec<String>,
    /// Images and files, in the form of chat completions.
    pub media: Vec<Json>,
}

impl Parts {
    pub fn text(&mut self, text: String) {
        self.texts.push(text);
    }

    pub fn image(&mut self, url: &str, detail: Option<String>) {
        let image = Object::default().with("url", url).with_some("detail", detail);
        self.media.push(object! {"type": "image_url", "image_url": image.json()});
    }

    pub fn file(&mut self, name: Option<String>, data: &str) {
        let file =
            object! {"filename": name.as_deref().unwrap_or("document.pdf"), "file_data": data};
        self.media.push(object! {"type": "file", "file": file});
    }

    pub fn append(&mut self, other: Self) {
        self.texts.extend(other.texts);
        self.media.extend(other.media);
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.media.is_empty()
    }

    /// The text comes last and in one piece, since Ollama takes each part for a turn of its own.
    pub fn content(self) -> Content {
        let text = Content::Text(self.texts.join("\n\n"));
        match (self.media.is_empty(), self.texts.is_empty()) {
            (true, _) => text,
            (false, true) => Content::Parts(self.media),
            (false, false) => Content::Parts(self.media).join(text),
        }
    }
}

/// The turns so far.
#[derive(Default)]
pub struct Turns {
    messages: Vec<Message>,
    /// The images of the latest tool results, which only a user's turn can hold.
    media: Vec<Json>,
}

impl Turns {
    pub fn push(&mut self, role: Role, parts: Parts) {
        match (role, parts.content()) {
            (Role::Assistant, content) => {
                let turn = self.assistant();
                let is_new = turn.content.as_text() == Some("");
                turn.content = if is_new { content } else { turn.content.clone().join(content) };
            }
            (role, content) => {
                self.show_media();
                self.messages.push(Message::new(role, content));
            }
        }
    }

    /// The model's turn that is being read. Its reasoning, text and calls come as items of their own.
    pub fn assistant(&mut self) -> &mut Message {
        self.show_media();
        let open = self.messages.pop_if(|last| last.role == Role::Assistant);
        self.messages.push(open.unwrap_or_else(|| Message::assistant("")));
        let last = self.messages.len() - 1;
        &mut self.messages[last]
    }

    pub fn result(&mut self, id: String, mut parts: Parts) {
        self.media.append(&mut parts.media);
        self.messages.push(Message::tool(id, parts.content()));
    }

    fn show_media(&mut self) {
        if !self.media.is_empty() {
            self.messages.push(Message::user(Content::Parts(std::mem::take(&mut self.media))));
        }
    }

    /// Puts the reasoning that is in `seal` back into the model's turn.
    pub fn unseal(&mut self, seal: Option<String>) {
        if let Some((reasoning, provider)) = seal.as_deref().and_then(origin::unseal)
            && !reasoning.is_empty()
        {
            let turn = self.assistant();
            turn.extra.extend(reasoning);
            turn.provider = provider;
        }
    }

    pub fn finish(mut self) -> Vec<Message> {
        self.show_media();
        self.messages
    }
}
