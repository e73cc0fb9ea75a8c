//! The writing modes, and the choice between a small edit and a large one.

use llm_core::{
    BoxStream, Message,
    text::{enclose, head},
};

use crate::{Assistant, Error, error::require, shape, text};

/// The characters of the document that are shown when a request is sorted.
const SHOWN_TO_ROUTER: usize = 4000;

/// What kind of reply is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChatMode {
    /// An answer about the document.
    Chat,
    /// A whole essay, by the reasoning model.
    Essay,
    /// The whole document revised, by the reasoning model.
    Edit,
    /// One small change.
    Fast,
    /// An outline.
    Outline,
    /// An argument as a nested list.
    Tree,
}

/// A writer's message. Start from [`new`](Self::new) and set fields.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Chat {
    /// What they ask.
    pub message: String,
    /// Their document, which is sent whole.
    pub document: Option<String>,
    /// The earlier turns.
    pub history: Vec<Message>,
    /// The most tokens in the reply, if not the mode's own limit.
    pub max_tokens: Option<u32>,
}

impl Chat {
    /// A first message, with no document.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// The user's turn, with at most `limit` characters of the document.
    pub(crate) fn turn(&self, limit: usize) -> Result<String, Error> {
        require("message", &self.message)?;
        let document = self
            .document
            .iter()
            .map(|document| enclose("document", head(document, limit)) + "\n\n");
        Ok(document.collect::<String>() + self.message.trim())
    }
}

/// How an edit request was sorted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Route {
    /// [`ChatMode::Fast`] for a small change, or [`ChatMode::Edit`] for one that needs a plan.
    pub mode: ChatMode,
    /// Whether the model was confident.
    pub is_sure: bool,
    /// The model's reason, or the failure for which the mode is `Fast`.
    pub reason: Result<String, Error>,
}

impl Assistant {
    /// The reply, in pieces. Once one has come, a broken stream ends in an error.
    pub fn chat(&self, chat: &Chat, mode: ChatMode) -> BoxStream<'_, Result<String, Error>> {
        let (prompt, model, max_tokens) = match mode {
            ChatMode::Chat => ("gdocs_chat_prompt", &self.model, 2048),
            ChatMode::Essay => ("gdocs_essay_prompt", &self.reasoning_model, 8192),
            ChatMode::Edit => ("gdocs_edit_prompt", &self.reasoning_model, 8192),
            ChatMode::Fast => ("gdocs_fast_prompt", &self.model, 2048),
            ChatMode::Outline => ("gdocs_plan_outline_prompt", &self.model, 2048),
            ChatMode::Tree => ("gdocs_tree_prompt", &self.model, 2048),
        };
        let request = chat.turn(usize::MAX).map(|turn| {
            let mut request = self.request(
                self.prompts.get(prompt),
                turn,
                0.7,
                chat.max_tokens.unwrap_or(max_tokens),
            );
            request.messages.splice(1..1, chat.history.iter().cloned());
            request
        });
        text::stream(&**model, request)
    }

    /// Sorts an edit request with the router model, which is asked once more if it is unsure.
    pub async fn route(&self, chat: &Chat) -> Result<Route, Error> {
        let turn = chat.turn(SHOWN_TO_ROUTER)?;
        let route = match self.sort("router_prompt", turn.clone(), 0.1, 150).await {
            Ok(route) if !route.is_sure => self.sort("router_second_prompt", turn, 0.3, 256).await,
            first => first,
        };
        Ok(route.unwrap_or_else(|error| Route {
            mode: ChatMode::Fast,
            is_sure: false,
            reason: Err(error),
        }))
    }

    async fn sort(
        &self,
        prompt: &str,
        turn: String,
        temperature: f64,
        max_tokens: u32,
    ) -> Result<Route, Error> {
        let mut request = self.request(self.prompts.get(prompt), turn, temperature, max_tokens);
        request.extra.clone_from(&self.no_reasoning);
        let verdict = [
            ("mode", shape::choice(&["FAST", "PLAN"])),
            ("confidence", shape::choice(&["high", "low"])),
        ];
        // A verdict is as good without its reason.
        let schema =
            shape::object_with(&verdict, &[("reasoning", shape::string("one short sentence"))]);
        let answer = self.router_model.ask(&self.ask_for(request, &schema)?).await?;
        let [mode, confidence, reason] = ["mode", "confidence", "reasoning"]
            .map(|name| shape::text(answer.value.view(), &[name]).unwrap_or_default());
        Ok(Route {
            mode: if mode == "PLAN" { ChatMode::Edit } else { ChatMode::Fast },
            is_sure: confidence == "high",
            reason: Ok(reason),
        })
    }
}
