//! The writing modes, and the choice between a small edit and a large one.

use llm_core::{
    BoxStream, ChatRequest, Message,
    text::{enclose, head},
};

use crate::{
    Assistant, Error, TextEvent,
    error::require,
    shape, split,
    text::{self, Task},
};

/// The characters of the document that are shown when a request is sorted.
const SHOWN_TO_ROUTER: usize = 4000;
/// The most tokens in a whole essay or document, and in any other reply.
const LONG_REPLY: u32 = 8192;
const SHORT_REPLY: u32 = 2048;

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

    /// Why an edit is likely to be cut off, if the document is longer than the reply may be.
    /// It is no error, since the writer may be asking for a shorter one.
    pub fn length_warning(&self, mode: ChatMode) -> Option<String> {
        let tokens = self.document_tokens().filter(|_| mode == ChatMode::Edit)?;
        let limit = self.max_tokens.unwrap_or(LONG_REPLY);
        (tokens > limit as usize).then(|| format!("the document, of about {tokens} tokens, is too long to come back whole in a reply of {limit}"))
    }

    pub(crate) fn document_tokens(&self) -> Option<usize> {
        self.document.as_deref().map(split::tokens)
    }

    /// Adds the earlier turns and the token limit to `request`.
    pub(crate) fn complete(&self, mut request: ChatRequest) -> ChatRequest {
        request.messages.splice(1..1, self.history.iter().cloned());
        request.max_tokens = self.max_tokens.or(request.max_tokens);
        request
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
        text::pieces(self.chat_events(chat, mode))
    }

    /// The reply, which starts over if its stream breaks. An edit comes without the model's chatter.
    pub fn chat_events(
        &self,
        chat: &Chat,
        mode: ChatMode,
    ) -> BoxStream<'_, Result<TextEvent, Error>> {
        let (prompt, model, max_tokens) = match mode {
            ChatMode::Chat => ("gdocs_chat_prompt", &self.model, SHORT_REPLY),
            ChatMode::Essay => ("gdocs_essay_prompt", &self.reasoning_model, LONG_REPLY),
            ChatMode::Edit => ("gdocs_edit_prompt", &self.reasoning_model, LONG_REPLY),
            ChatMode::Fast => ("gdocs_fast_prompt", &self.model, SHORT_REPLY),
            ChatMode::Outline => ("gdocs_plan_outline_prompt", &self.model, SHORT_REPLY),
            ChatMode::Tree => ("gdocs_tree_prompt", &self.model, SHORT_REPLY),
        };
        let is_edit = matches!(mode, ChatMode::Edit | ChatMode::Fast);
        let task = chat.turn(usize::MAX).map(|turn| Task {
            request: chat.complete(self.request(self.prompts.get(prompt), turn, 0.7, max_tokens)),
            document_tokens: chat.document_tokens(),
            original: is_edit.then(|| chat.document.clone().unwrap_or_default()),
        });
        self.write(&**model, task)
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
        // What the user set is meant for the writing.
        request.temperature = Some(temperature);
        request.optional.push("temperature");
        request.max_tokens = Some(max_tokens);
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
