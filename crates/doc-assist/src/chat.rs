//! The writing modes, and the choice between a small edit and a large one.

use llm_core::{
    BoxStream, ChatRequest, Message,
    text::{enclose, head},
};

use crate::{
    Assistant, Error, TextEvent, assistant::Sampling, edit::Edit, error::require, shape, split,
    text::Task,
};

/// The characters of the document that are shown when a request is sorted.
const SHOWN_TO_ROUTER: usize = 4000;
/// For a whole essay or document, and for any other reply.
const LONG_REPLY: Sampling = Sampling { temperature: 0.7, max_tokens: 8192 };
const SHORT_REPLY: Sampling = Sampling { temperature: 0.7, max_tokens: 2048 };

/// One attempt to sort a request.
struct Pass {
    prompt: &'static str,
    sampling: Sampling,
}

const FIRST_PASS: Pass =
    Pass { prompt: "router_prompt", sampling: Sampling { temperature: 0.1, max_tokens: 150 } };
const SECOND_PASS: Pass = Pass {
    prompt: "router_second_prompt",
    sampling: Sampling { temperature: 0.3, max_tokens: 256 },
};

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
}

impl Chat {
    /// A first message, with no document.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// The document, which an edit cannot do without.
    fn document_to_edit(&self) -> Result<&str, Error> {
        self.document.as_deref().filter(|text| !text.trim().is_empty()).ok_or(Error::NoDocument)
    }

    pub(crate) fn document_tokens(&self) -> Option<usize> {
        self.document.as_deref().map(split::tokens)
    }

    /// Adds the earlier turns to `request`.
    pub(crate) fn complete(&self, mut request: ChatRequest) -> ChatRequest {
        request.messages.splice(1..1, self.history.iter().cloned());
        request
    }

    /// The user's turn, with at most `limit` characters of the document.
    pub(crate) fn turn(&self, limit: usize) -> Result<String, Error> {
        require("message", &self.message)?;
        let message = self.message.trim();
        Ok(match &self.document {
            Some(document) => {
                format!("{}\n\n{message}", enclose("document", head(document, limit)))
            }
            None => message.to_owned(),
        })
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
    /// Why an edit is likely to be cut off, if the document is longer than the reply may be.
    /// It is no error, since the writer may be asking for a shorter one.
    pub fn length_warning(&self, chat: &Chat, mode: ChatMode) -> Option<String> {
        let tokens = chat.document_tokens()?;
        let limit = self.max_tokens.unwrap_or(LONG_REPLY.max_tokens);
        (mode == ChatMode::Edit && tokens > limit as usize).then(|| format!("the document, of about {tokens} tokens, is too long to come back whole in a reply of {limit}"))
    }

    /// The reply, which starts over if its stream breaks. An edit replaces the writer's text, so it
    /// comes in one piece, once it is known to be whole, and without the model's chatter.
    pub fn chat_events(
        &self,
        chat: &Chat,
        mode: ChatMode,
    ) -> BoxStream<'_, Result<TextEvent, Error>> {
        let (prompt, model, sampling) = match mode {
            ChatMode::Chat => ("gdocs_chat_prompt", &self.model, SHORT_REPLY),
            ChatMode::Essay => ("gdocs_essay_prompt", &self.reasoning_model, LONG_REPLY),
            ChatMode::Edit => ("gdocs_edit_prompt", &self.reasoning_model, LONG_REPLY),
            ChatMode::Fast => ("gdocs_fast_prompt", &self.model, SHORT_REPLY),
            ChatMode::Outline => ("gdocs_plan_outline_prompt", &self.model, SHORT_REPLY),
            ChatMode::Tree => ("gdocs_tree_prompt", &self.model, SHORT_REPLY),
        };
        self.write(&**model, self.chat_task(chat, mode, prompt, sampling))
    }

    fn chat_task(
        &self,
        chat: &Chat,
        mode: ChatMode,
        prompt: &str,
        sampling: Sampling,
    ) -> Result<Task, Error> {
        let request = self.request(self.prompts.get(prompt), chat.turn(usize::MAX)?, sampling);
        let edit = match mode {
            ChatMode::Edit | ChatMode::Fast => Some(Edit {
                original: chat.document_to_edit()?.into(),
                request: chat.message.clone(),
                is_of_whole: mode == ChatMode::Edit,
            }),
            _ => None,
        };
        Ok(Task { request: chat.complete(request), document_tokens: chat.document_tokens(), edit })
    }

    /// Sorts an edit request with the router model, which is asked once more if it is unsure.
    ///
    /// # Errors
    /// If there is no message or no document. A failure of the model is in [`Route::reason`].
    pub async fn route(&self, chat: &Chat) -> Result<Route, Error> {
        let turn = chat.turn(SHOWN_TO_ROUTER)?;
        chat.document_to_edit()?;
        let route = match self.classify(&FIRST_PASS, turn.clone()).await {
            Ok(route) if !route.is_sure => self.classify(&SECOND_PASS, turn).await,
            first => first,
        };
        Ok(route.unwrap_or_else(|error| Route {
            mode: ChatMode::Fast,
            is_sure: false,
            reason: Err(error),
        }))
    }

    async fn classify(&self, pass: &Pass, turn: String) -> Result<Route, Error> {
        let mut request = self.request(self.prompts.get(pass.prompt), turn, pass.sampling);
        // What the user set is meant for the writing.
        request.temperature = Some(pass.sampling.temperature);
        request.optional.push("temperature");
        request.max_tokens = Some(pass.sampling.max_tokens);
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
