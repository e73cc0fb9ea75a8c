//! `ladder tool-calls`.

use std::path::PathBuf;

use ladder::{
    Json,
    jsonfix::Options,
    llm_batch::input::Record,
    llm_core::ChatEvent,
    openai_compat::read_chunk,
    tool_calls::{Call, CallError, Parsed, Toolbox},
};
use serde::Serialize;

use crate::{
    batch::{self, Cached},
    failure::Outcome,
    input::{self, Input},
    output::{self, Report},
};

#[derive(clap::Args)]
pub struct Args {
    /// The reply's text [default: stdin]
    file: Option<PathBuf>,
    /// The tools, as a JSON array in OpenAI's, Anthropic's or MCP's form
    #[arg(long, value_name = "FILE", required_unless_present = "batch")]
    tools: Option<PathBuf>,
    /// Read JSON Lines of {"tools"?, "text" or "chunks", "id"?}, and print a report for each
    #[arg(long)]
    batch: bool,
}

#[derive(Serialize)]
struct Found {
    calls: Vec<Call>,
    text: String,
    reasoning: String,
    errors: Vec<CallError>,
}

impl From<Parsed> for Found {
    fn from(parsed: Parsed) -> Self {
        Self {
            calls: parsed.calls,
            text: parsed.text,
            reasoning: parsed.reasoning,
            errors: parsed.errors,
        }
    }
}

#[derive(Serialize)]
struct Unread {
    error: String,
}

pub fn run(args: &Args) -> Outcome {
    let declared = |path| {
        ladder::declared_tools(&input::json(path)?).map_err(|error| input::faulty(path, error))
    };
    let tools = args.tools.as_deref().map(declared).transpose()?;
    let input = Input::open(args.file.as_deref())?;
    if let Some(tools) = tools.as_ref().filter(|_| !args.batch) {
        return output::line(&Report::<_, Unread>::new(Ok(Found::from(
            tools.parse(&input.text()?),
        ))));
    }
    let mut toolboxes = Cached::new("tools", tools, |list| {
        ladder::declared_tools(&list).map_err(|error| error.to_string())
    });
    batch::report_each(input, Options::MAX_BYTES, |line| {
        read(line, &mut toolboxes).map(Found::from).map_err(|error| Unread { error })
    })
}

fn read(line: &Record, toolboxes: &mut Cached<Toolbox>) -> Result<Parsed, String> {
    let number = line.number;
    let tools = toolboxes
        .of(line)?
        .ok_or_else(|| format!("line {number} has no \"tools\"; add them, or give --tools"))?;
    let Some(chunks) = line.field("chunks")? else { return Ok(tools.parse(&line.text("text")?)) };
    let mut events = Vec::new();
    for chunk in chunks
        .items()
        .ok_or_else(|| format!("line {number}: \"chunks\" is not an array; make it one"))?
    {
        match chunk.string() {
            Some(text) => events.push(ChatEvent::Text(text)),
            None => events.extend(
                read_chunk(&Json::from(chunk))
                    .map_err(|error| format!("line {number}: {error}"))?,
            ),
        }
    }
    Ok(tools.parse_events(events))
}
