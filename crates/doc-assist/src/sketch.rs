//! The Sketch Pad: a reader's position on a text, in their own voice.

use llm_core::{BoxStream, ChatRequest, text::enclose};

use crate::{Assistant, Error, TextEvent, assistant::Sampling, error::require, split, text::Task};

const SAMPLING: Sampling = Sampling { temperature: 0.5, max_tokens: 2048 };

/// What to sketch. Start from [`new`](Self::new) and set fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sketch {
    /// The text that was read.
    pub document: String,
    /// What the reader wants from it.
    pub purpose: String,
    /// What they thought as they read.
    pub reactions: Vec<String>,
    /// Whether to write a prompt for a writing assistant, and not notes.
    pub as_prompt: bool,
}

impl Sketch {
    /// Notes on `document`, with no reactions.
    pub fn new(document: impl Into<String>, purpose: impl Into<String>) -> Self {
        Self { document: document.into(), purpose: purpose.into(), ..Self::default() }
    }
}

impl Assistant {
    /// The sketch, in Markdown, which starts over if its stream breaks.
    pub fn sketch_events(&self, sketch: &Sketch) -> BoxStream<'_, Result<TextEvent, Error>> {
        let document_tokens = Some(split::tokens(&sketch.document));
        let task = |request| Task { request, document_tokens, edit: None };
        self.write(&*self.model, self.sketch_request(sketch).map(task))
    }

    fn sketch_request(&self, sketch: &Sketch) -> Result<ChatRequest, Error> {
        require("document", &sketch.document).and(require("purpose", &sketch.purpose))?;
        let given = sketch
            .reactions
            .iter()
            .map(|reaction| reaction.trim())
            .filter(|reaction| !reaction.is_empty());
        let reactions = match given.map(|reaction| format!("\n- {reaction}")).collect::<String>() {
            none if none.is_empty() => {
                "I noted no reactions. Do not invent opinions for me: keep to what the text says."
                    .to_owned()
            }
            list => format!("My reactions:{list}"),
        };
        let system =
            self.prompts.get(if sketch.as_prompt { "sketch_as_prompt" } else { "sketch_prompt" });
        let document = enclose("document", &sketch.document);
        let turn = format!("{document}\n\nMy purpose: {}\n\n{reactions}", sketch.purpose);
        Ok(self.request(system, turn, SAMPLING))
    }
}
