//! `ladder chat`.

use std::{
    io::{BufRead, BufReader, IsTerminal},
    num::NonZeroUsize,
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use futures_util::StreamExt;
use ladder::{
    llm_core::{ChatRequest, Message, text::excerpt},
    tool_calls::{Conversation, Event, Piece},
};
use tokio::sync::{Mutex, mpsc};

use crate::{
    failure::{Failure, Outcome},
    input,
    options::ModelArgs,
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// The tools, as a JSON array in OpenAI's form, each with a "command": ["program", "argument", …]
    #[arg(long, value_name = "FILE")]
    tools: PathBuf,
    /// Run tools without asking
    #[arg(long)]
    yes: bool,
    /// Standing instructions for the model
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// The most replies for one of your lines
    #[arg(long, value_name = "N", default_value = "5")]
    max_rounds: NonZeroUsize,
    /// The most time for one tool call
    #[arg(long, value_name = "MS", default_value_t = 60_000)]
    tool_timeout_ms: u64,
    /// The most tokens in a reply
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// About how many tokens of history to keep; keep it below the model's context
    #[arg(long, value_name = "N", default_value_t = 24_000)]
    history_tokens: usize,
    #[command(flatten)]
    models: ModelArgs,
}

/// The lines of stdin, which hold both the user's turns and their answers to our questions.
#[derive(Clone)]
struct Keyboard(Arc<Mutex<mpsc::Receiver<String>>>);

impl Keyboard {
    fn new() -> Self {
        let (sender, receiver) = mpsc::channel(1);
        let mut lines = BufReader::new(ladder::llm_core::file::transcode(std::io::stdin()))
            .split(b'\n')
            .map_while(Result::ok);
        std::thread::spawn(move || {
            lines.try_for_each(|line| {
                sender.blocking_send(String::from_utf8_lossy(&line).trim().to_owned()).ok()
            })
        });
        Self(Arc::new(Mutex::new(receiver)))
    }

    async fn line(&self) -> Option<String> {
        self.0.lock().await.recv().await
    }

    async fn confirm(self) -> bool {
        output::prompt("Run it? [y/N] ");
        let answer = self.line().await.unwrap_or_default().to_lowercase();
        if !std::io::stdin().is_terminal() {
            output::note(&answer);
        }
        answer == "y" || answer == "yes"
    }
}

pub async fn run(args: &Args) -> Outcome {
    let tools = input::tools(&args.tools, true)?;
    let ladder = args.models.ladder()?;
    let mut template =
        ChatRequest::new(Vec::from_iter(args.system.as_deref().map(Message::system)));
    (template.max_tokens, template.temperature) =
        (args.max_tokens, ladder.router().policy().temperature);
    let mut conversation = Conversation::new(ladder.router().clone(), tools)
        .with_request(template)
        .with_max_rounds(args.max_rounds.get())
        .with_timeout(Duration::from_millis(args.tool_timeout_ms))
        .with_history_tokens(args.history_tokens);
    let (keyboard, is_interactive) = (Keyboard::new(), std::io::stdin().is_terminal());
    if !args.yes {
        let keyboard = keyboard.clone();
        conversation = conversation.with_approval(move |_| keyboard.clone().confirm());
    }
    loop {
        if is_interactive {
            output::prompt("> ");
        }
        let Some(line) =
            crate::interrupt::until_interrupted(async { Ok(keyboard.line().await) }).await?
        else {
            return Ok(());
        };
        if line.is_empty() {
            continue;
        }
        // At a terminal, a turn that fails or is cancelled does not end the conversation.
        match crate::interrupt::until_interrupted(turn(&mut conversation, &line)).await {
            Err(Failure::Interrupted) if is_interactive => output::note("\n[cancelled]"),
            Err(Failure::NoResult(message)) if is_interactive => {
                output::note(&format!("error: {message}"))
            }
            outcome => outcome?,
        }
    }
}

async fn turn(conversation: &mut Conversation, line: &str) -> Outcome {
    let (mut events, mut is_in_line) = (conversation.send(line), false);
    while let Some(event) = events.next().await {
        match &event {
            Ok(Event::Said(Piece::Text(text))) => {
                let text = if is_in_line { text } else { text.trim_start() };
                is_in_line |= !text.is_empty();
                output::fragment(text)?;
                continue;
            }
            Ok(Event::Said(Piece::Reasoning(_))) => continue,
            _ if std::mem::take(&mut is_in_line) => output::fragment("\n")?,
            _ => {}
        }
        match event.map_err(|error| Failure::NoResult(error.message))? {
            Event::Said(Piece::Reclassified(_)) => output::note("[that was the model's reasoning]"),
            Event::Said(Piece::Restart) => output::note("[the reply broke off, and starts again]"),
            // In full, since the user is about to approve it.
            Event::Call(call) => {
                output::note(&format!("[call] {} {}", call.name, call.arguments.compact()))
            }
            Event::Progress { text, .. } => {
                output::note(&format!("[progress] {}", excerpt(&text, 200)))
            }
            Event::Result { output: Ok(result), .. } => {
                output::note(&format!("[result] {}", excerpt(&result, 200)))
            }
            Event::Result { output: Err(error), .. } => {
                output::note(&format!("[failed] {}", excerpt(&error, 200)))
            }
            Event::Error(error) => output::note(&format!("[not run] {error}")),
            Event::Done(summary) if !summary.is_complete => {
                return Err(Failure::NoResult(
                    "the model had not finished; raise --max-rounds or --max-tokens".into(),
                ));
            }
            _ => {}
        }
    }
    Ok(())
}
