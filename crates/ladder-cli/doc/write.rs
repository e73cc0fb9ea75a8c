//! `ladder doc sketch`, `chat` and `questions`.

use std::path::{Path, PathBuf};

use ladder::{
    doc_assist::{Chat, ChatMode, ClarifyingQuestion, Sketch},
    llm_core::{Message, Role, text::excerpt},
};
use serde::{Deserialize, Serialize};

use super::{
    Common,
    print::{self, Printer},
};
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
    #[command(flatten)]
    printer: Printer,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Request {
    /// What the writer asks for [default: stdin]
    message: Option<String>,
    /// The writer's document [default: what is piped in, if the message is an argument]
    #[arg(long, value_name = "FILE")]
    document: Option<PathBuf>,
    /// The earlier turns, as a JSON array of {"role", "content"}
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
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
    printer: Printer,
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
struct EarlierMessage {
    role: Role,
    content: String,
}

impl Request {
    fn read(&self) -> Outcome<Chat> {
        let is_message_piped = self.message.as_deref().is_none_or(|message| message == "-");
        if is_message_piped && self.document.as_deref() == Some(Path::new("-")) {
            return Err(Failure::Usage("the message and the document cannot both be stdin; give the message as an argument".into()));
        }
        let mut chat = Chat::new(input::argument(self.message.as_deref())?);
        if let Some(path) = &self.history {
            let turns: Vec<EarlierMessage> = input::decoded(path)?;
            chat.history =
                turns.into_iter().map(|turn| Message::new(turn.role, turn.content)).collect();
        }
        match &self.document {
            Some(path) => {
                chat.document = Some(Input::open(Some(path))?.document()?);
                chat.message = input::with_pipe(chat.message)?;
            }
            None => chat.document = input::piped()?,
        }
        Ok(chat)
    }
}

pub async fn sketch(args: &SketchArgs) -> Outcome {
    let assistant = args.common.assistant(&args.common.settings(Default::default())?)?;
    let assistant = assistant.with_streaming(!args.printer.no_stream);
    input::literal(&args.purpose)?;
    let mut sketch = Sketch::new(Input::open(args.file.as_deref())?.document()?, &args.purpose);
    sketch.reactions.clone_from(&args.reactions);
    sketch.as_prompt = args.as_prompt;
    args.printer.print(assistant.sketch_events(&sketch)).await
}

pub async fn chat(args: &ChatArgs) -> Outcome {
    let settings = args.common.settings([&args.reasoning_models, &args.router_models])?;
    let assistant = args.common.assistant(&settings)?.with_streaming(!args.printer.no_stream);
    let chat = args.request.read()?;
    let mode = match args.mode {
        Mode::Chat => ChatMode::Chat,
        Mode::Essay => ChatMode::Essay,
        Mode::Edit => ChatMode::Edit,
        Mode::Fast => ChatMode::Fast,
        Mode::Outline => ChatMode::Outline,
        Mode::Tree => ChatMode::Tree,
        Mode::Auto => {
            let route = assistant.route(&chat).await?;
            let mode = if route.mode == ChatMode::Fast { "fast" } else { "edit" };
            let confidence = if route.is_sure { "high" } else { "low" };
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
    if let Some(warning) = assistant.length_warning(&chat, mode) {
        output::warn(&format!(
            "{warning}; raise --max-tokens, give one part of it, or use --mode fast"
        ));
    }
    args.printer.print(assistant.chat_events(&chat, mode)).await
}

#[derive(Serialize)]
struct Asked {
    questions: Vec<ClarifyingQuestion>,
    stock: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

pub async fn questions(args: &QuestionsArgs) -> Outcome {
    let assistant = args.common.assistant(&args.common.settings(Default::default())?)?;
    let asked = assistant.questions(&args.request.read()?).await.map_err(print::failure)?;
    let reason = asked.shortfall.map(|error| error.to_string());
    if let Some(reason) = &reason {
        output::warn(&format!("stock questions stand in: {reason}"));
    }
    output::pretty(&Asked { questions: asked.questions, stock: reason.is_some(), reason })
}
