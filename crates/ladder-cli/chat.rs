//! `ladder chat`.

use std::{num::NonZeroUsize, path::PathBuf, sync::Arc, time::Duration};

use futures_util::StreamExt;
use ladder::{
    RunningTools, Settings,
    llm_core::{ChatRequest, Message, text::excerpt},
    tool_calls::{Conversation, Event, Piece, Toolbox},
};

use crate::{
    failure::{Failure, Outcome},
    input,
    interrupt::until_interrupted,
    keyboard::Keyboard,
    options::{self, ModelArgs},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// The tools, as a JSON array in OpenAI's form, each with a "command": ["program", "argument", …];
    /// or MCP servers, as {"mcpServers": …}
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
    /// Run tools without asking
    #[arg(long)]
    yes: bool,
    /// Standing instructions for the model
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// The most rounds of calls for one of your messages, the answer included
    #[arg(long, value_name = "N", default_value = "5")]
    max_rounds: NonZeroUsize,
    /// The most time for one tool call
    #[arg(long, value_name = "MS", default_value_t = 60_000)]
    tool_timeout_ms: u64,
    /// The most tokens in a reply
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// The sampling temperature [default: 0.2]
    #[arg(long, value_name = "T", value_parser = options::temperature)]
    temperature: Option<f64>,
    /// About how many tokens of history to keep; keep it below the model's context
    #[arg(long, value_name = "N", default_value_t = 24_000)]
    history_tokens: usize,
    #[command(flatten)]
    models: ModelArgs,
}

pub async fn run(args: &Args) -> Outcome {
    args.models.refuse_vote()?;
    let settings = args.models.settings()?;
    let Some(path) = &args.tools else { return talk(args, &settings, ladder::toolbox()).await };
    let file = input::json(path)?;
    let start = async {
        RunningTools::start(&file, &settings).await.map_err(|error| input::faulty(path, error))
    };
    let tools = until_interrupted(start).await?;
    let outcome = talk(args, &settings, tools.toolbox()).await;
    tools.stop().await;
    outcome
}

async fn talk(args: &Args, settings: &Settings, tools: Toolbox) -> Outcome {
    let ladder = args.models.ladder_of(settings)?;
    args.system.as_deref().map(input::literal).transpose()?;
    let mut template =
        ChatRequest::new(Vec::from_iter(args.system.as_deref().map(Message::system)));
    template.max_tokens = args.max_tokens;
    template.temperature = args.temperature.or(ladder.router().policy().temperature);
    template.optional.extend(args.temperature.is_none().then_some("temperature"));
    let mut conversation = Conversation::new(ladder, tools)
        .with_request(template)
        .with_max_rounds(args.max_rounds.get())
        .with_timeout(Duration::from_millis(args.tool_timeout_ms))
        .with_history_tokens(args.history_tokens);
    let keyboard = Arc::new(Keyboard::new()?);
    if !args.yes {
        let keyboard = keyboard.clone();
        conversation = conversation.with_approval(move |_| {
            let keyboard = keyboard.clone();
            async move { keyboard.confirm("Run it? [y/N] ").await }
        });
    }
    while let Some(message) = until_interrupted(keyboard.message()).await? {
        if message.is_empty() {
            continue;
        }
        let outcome = tokio::select! {
            outcome = until_interrupted(turn(&mut conversation, &message)) => outcome,
            () = keyboard.cancellation() => Err(Failure::Interrupted),
        };
        // At a terminal, a turn that fails or is cancelled does not end the conversation.
        match outcome {
            Err(Failure::Interrupted) if keyboard.is_terminal() => output::note("\n[cancelled]"),
            Err(Failure::NoResult(message)) if keyboard.is_terminal() => {
                output::note(&format!("error: {message}"))
            }
            outcome => outcome?,
        }
    }
    Ok(())
}

async fn turn(conversation: &mut Conversation, message: &str) -> Outcome {
    let mut events = conversation.send(message);
    let mut is_in_line = false;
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
            Event::Said(Piece::Restart) => {
                output::note("[that reply is taken back, and another follows]")
            }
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
                output::note(&format!("[failed] {}", excerpt(&error.to_string(), 200)))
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
