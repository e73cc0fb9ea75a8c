//! `ladder doc sketch`, `chat` and `questions`.

use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use ladder::{
    doc_assist::{Chat, ChatMode, ClarifyingQuestion, Error, Sketch},
    llm_core::{BoxStream, Message, Role, text::excerpt},
};
use serde::{Deserialize, Serialize};

use super::Common;
use crate::{
    failure::{Failure, Outcome},
    input::{self, Input},
    output,
};

#[derive(clap::Args)]
pub struct SketchArgs {
    /// The text that was read [default: stdin]
    file: Option<PathBuf>,
    /// What the reader wants from it
    #[arg(long)]
    purpose: String,
    /// Something that the reader thought; repeat it for more
    #[arg(long = "reaction", value_name = "TEXT")]
    reactions: Vec<String>,
    /// Write a prompt for a writing assistant, and not notes
    #[arg(long)]
    as_prompt: bool,
    /// The most tokens in the reply [default: 2048]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Request {
    /// What the writer asks for [default: stdin]
    message: Option<String>,
    /// The writer's document
    #[arg(long, value_name = "FILE")]
    document: Option<PathBuf>,
    /// The earlier turns, as a JSON array of {"role", "content"}
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The most tokens in the reply [default: the mode's own limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
}

#[derive(clap::Args)]
pub struct ChatArgs {
    #[command(flatten)]
    request: Request,
    /// What kind of reply is wanted
    #[arg(long, value_enum, default_value_t = Mode::Chat)]
    mode: Mode,
    /// The model for essay and edit; repeat it to give fallbacks
    #[arg(long = "reasoning-model", value_name = "MODEL")]
    reasoning_models: Vec<String>,
    /// The model that sorts the request under --mode auto
    #[arg(long = "router-model", value_name = "MODEL")]
    router_models: Vec<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct QuestionsArgs {
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    /// An answer about the document
    Chat,
    /// A whole essay
    Essay,
    /// The whole document, revised
    Edit,
    /// One small change
    Fast,
    /// An outline
    Outline,
    /// An argument as a nested list
    Tree,
    /// fast or edit, as the router model finds
    Auto,
}

#[derive(Deserialize)]
struct Turn {
    role: Role,
    content: String,
}

impl Request {
    fn read(&self) -> Outcome<Chat> {
        if self.document.as_deref() == Some(Path::new("-"))
            && self.message.as_deref().is_none_or(|message| message == "-")
        {
            return Err(Failure::Usage("the message and the document cannot both be stdin; give the message as an argument".into()));
        }
        let document =
            self.document.as_deref().map(|path| Input::open(Some(path))?.text()).transpose()?;
        let turns: Vec<Turn> =
            self.history.as_deref().map(input::decoded).transpose()?.unwrap_or_default();
        let mut chat = Chat::new(input::argument(self.message.as_deref())?);
        chat.history =
            turns.into_iter().map(|turn| Message::new(turn.role, turn.content)).collect();
        (chat.document, chat.max_tokens) = (document, self.max_tokens);
        Ok(chat)
    }
}

async fn print(mut pieces: BoxStream<'_, Result<String, Error>>) -> Outcome {
    let (mut last, mut failure) = (String::new(), None);
    while let Some(piece) = pieces.next().await {
        match piece {
            Ok(piece) => output::fragment(&piece).map(|()| last = piece)?,
            Err(error) if last.is_empty() => return Err(error.into()),
            Err(error) => {
                failure = Some(Failure::NoResult(format!("the text above is not whole: {error}")))
            }
        }
    }
    output::fragment(if last.ends_with('\n') { "" } else { "\n" })?;
    failure.map_or(Ok(()), Err)
}

pub async fn sketch(args: &SketchArgs) -> Outcome {
    let assistant = args.common.assistant(Default::default())?;
    let mut sketch = Sketch::new(Input::open(args.file.as_deref())?.text()?, &args.purpose);
    (sketch.reactions, sketch.as_prompt, sketch.max_tokens) =
        (args.reactions.clone(), args.as_prompt, args.max_tokens);
    print(assistant.sketch(&sketch)).await
}

pub async fn chat(args: &ChatArgs) -> Outcome {
    let (assistant, chat) = (
        args.common.assistant([&args.reasoning_models, &args.router_models])?,
        args.request.read()?,
    );
    if chat.document.is_none() && matches!(args.mode, Mode::Edit | Mode::Fast | Mode::Auto) {
        output::warn(
            "there is no document to edit; give --document FILE, or --document - for stdin",
        );
    }
    let mode = match args.mode {
        Mode::Chat => ChatMode::Chat,
        Mode::Essay => ChatMode::Essay,
        Mode::Edit => ChatMode::Edit,
        Mode::Fast => ChatMode::Fast,
        Mode::Outline => ChatMode::Outline,
        Mode::Tree => ChatMode::Tree,
        Mode::Auto => {
            let route = assistant.route(&chat).await?;
            let (mode, confidence) = (
                if route.mode == ChatMode::Fast { "fast" } else { "edit" },
                if route.is_sure { "high" } else { "low" },
            );
            match route.reason {
                Ok(reason) => output::note(&format!(
                    "mode: {mode} ({confidence} confidence) {}",
                    excerpt(&reason, 200)
                )),
                Err(error) => output::warn(&format!(
                    "the request could not be sorted, so the mode is {mode}: {error}"
                )),
            }
            route.mode
        }
    };
    print(assistant.chat(&chat, mode)).await
}

#[derive(Serialize)]
struct Asked {
    questions: Vec<ClarifyingQuestion>,
    stock: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

pub async fn questions(args: &QuestionsArgs) -> Outcome {
    let asked = args.common.assistant(Default::default())?.questions(&args.request.read()?).await?;
    let reason = asked.shortfall.map(|error| error.to_string());
    reason.iter().for_each(|reason| output::warn(&format!("stock questions stand in: {reason}")));
    output::pretty(&Asked { questions: asked.questions, stock: reason.is_some(), reason })
}
