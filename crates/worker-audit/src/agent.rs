//! What a worker or an auditor is.

use child_process::Secrets;
use llm_core::{Attempt, BoxFuture, ChatModel, ChatReply, ChatRequest};
use serde::Serialize;
use tokio::sync::mpsc;

use crate::Error;

/// A worker or an auditor. Dropping its future cancels its work.
pub trait Agent: Send + Sync {
    /// What it says to `prompt`. It may send the lines that it writes meanwhile to `progress`.
    ///
    /// An error ends the loop, so a run that only went badly is an [`Output`].
    fn run<'a>(
        &'a self,
        prompt: &'a str,
        progress: &'a mpsc::Sender<String>,
    ) -> BoxFuture<'a, Result<Output, Error>>;

    /// What must not be shown of its messages.
    fn secrets(&self) -> Secrets {
        Secrets::default()
    }
}

/// What an agent said.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Output {
    /// Its text, as far as it got.
    pub text: String,
    /// Why it did not reach its own end, such as "it ran out of time". Then no "done" in the text counts.
    pub fault: Option<String>,
    /// The calls to models that it took.
    pub attempts: Vec<Attempt>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

/// A chat model as an agent.
#[derive(Clone, Debug)]
pub struct ModelAgent<M> {
    model: M,
    request: ChatRequest,
}

impl<M: ChatModel> ModelAgent<M> {
    /// `model`, with the server's own sampling settings.
    pub fn new(model: M) -> Self {
        Self { model, request: ChatRequest::default() }
    }

    /// Sends each prompt as one more turn of `request`, with its settings.
    #[must_use]
    pub fn with_request(self, request: ChatRequest) -> Self {
        Self { request, ..self }
    }
}

impl<M: ChatModel> Agent for ModelAgent<M> {
    fn run<'a>(
        &'a self,
        prompt: &'a str,
        _: &'a mpsc::Sender<String>,
    ) -> BoxFuture<'a, Result<Output, Error>> {
        Box::pin(async move {
            let mut request = self.request.clone();
            request.messages.push(llm_core::Message::user(prompt));
            let reply =
                self.model.chat(&request).await.or_else(ChatReply::or_empty).map_err(Box::new)?;
            let fault = reply.is_cut().then(|| "it was cut off before its end".to_owned());
            Ok(Output { text: reply.content, fault, attempts: reply.attempts })
        })
    }
}

impl Agent for Box<dyn Agent> {
    fn run<'a>(
        &'a self,
        prompt: &'a str,
        progress: &'a mpsc::Sender<String>,
    ) -> BoxFuture<'a, Result<Output, Error>> {
        (**self).run(prompt, progress)
    }

    fn secrets(&self) -> Secrets {
        (**self).secrets()
    }
}
