//! `ladder doc annotate`.

use std::{ops::Range, path::PathBuf};

use futures_util::TryStreamExt;
use ladder::{
    doc_assist::{AnnotateEvent, Annotated, Annotation, Assistant, Lens, to_html},
    llm_core::{file, text::excerpt},
};
use serde::Serialize;

use super::Common;
use crate::{
    failure::{Failure, Outcome},
    input::Input,
    output::{self, plural},
};

#[derive(clap::Args)]
pub struct Args {
    /// The text [default: stdin]
    file: Option<PathBuf>,
    /// What the notes are for
    #[arg(long, value_enum, default_value_t = Mode::Overview)]
    mode: Mode,
    /// Who reads: jerry, terry, sally, or an overlay such as socrates [default in depth: jerry]
    #[arg(long)]
    persona: Option<String>,
    /// Also write one page with the text, its highlights and the notes
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print lines of {"annotation"} and {"restart"} as the reply arrives, and last {"value"}
    #[arg(long)]
    stream: bool,
    /// The most text in one request; a longer document is split on paragraphs
    #[arg(long, value_name = "BYTES", default_value_t = 8000)]
    part_bytes: usize,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    /// The text's skeleton
    Overview,
    /// Provocations
    Depth,
}

/// A line of `--stream`.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Progress<'a> {
    Annotation(&'a Annotation),
    Restart(bool),
    Value(&'a [Annotation]),
}

pub async fn run(args: &Args) -> Outcome {
    if args
        .file
        .as_ref()
        .zip(args.html.as_ref())
        .is_some_and(|(text, page)| file::is_same(text, page))
    {
        return Err(Failure::Usage("--html names the document itself; name another file".into()));
    }
    let assistant = args.common.assistant(Default::default())?.with_part_bytes(args.part_bytes);
    let document = Input::open(args.file.as_deref())?.text()?;
    let lens = match args.mode {
        Mode::Overview => Lens::overview(),
        Mode::Depth => Lens::depth(),
    };
    let lens = args.persona.iter().fold(lens, Lens::with_persona);
    let annotated = if args.stream {
        stream(&assistant, &document, &lens).await?
    } else {
        assistant.annotate(&document, &lens).await?
    };

    for item in &annotated.dropped {
        output::warn(&format!(
            "dropped the note on \"{}\": {}",
            excerpt(&item.quote, 80),
            item.reason
        ));
    }
    let page = args.html.as_ref().map(|path| {
        let title = args
            .file
            .as_ref()
            .and_then(|file| file.file_name())
            .map_or("Document".into(), |name| name.to_string_lossy());
        file::replace(path, to_html(&title, &document, &annotated).as_bytes()).map_err(|error| {
            Failure::NoResult(format!("cannot write {}: {error}; check the path", path.display()))
        })
    });
    if args.stream {
        output::line(&Progress::Value(&annotated.annotations))
    } else {
        output::pretty(&annotated.annotations)
    }?;
    page.transpose()?;
    let lines = |range: &Range<usize>| {
        let line = |at: usize| 1 + document[..at].matches('\n').count();
        format!(
            "lines {} to {}",
            line(range.start),
            line(range.start + document[range.clone()].trim_end().len())
        )
    };
    annotated
        .blanks
        .iter()
        .for_each(|blank| output::warn(&format!("the model had no notes on {}", lines(blank))));
    annotated.gaps.iter().for_each(|gap| {
        output::warn(&format!("{} were not annotated: {}", lines(&gap.range), gap.error))
    });
    match annotated.gaps.len() {
        0 => Ok(()),
        gaps => Err(Failure::NoResult(format!(
            "{} of the document got no answer",
            plural(gaps, "part")
        ))),
    }
}

async fn stream(assistant: &Assistant, document: &str, lens: &Lens) -> Outcome<Annotated> {
    let mut events = assistant.annotate_stream(document, lens);
    while let Some(event) = events.try_next().await? {
        match event {
            AnnotateEvent::Annotation(annotation) => {
                output::line(&Progress::Annotation(&annotation))?
            }
            AnnotateEvent::Restart => output::line(&Progress::Restart(true))?,
            AnnotateEvent::Done(annotated) => return Ok(annotated),
            _ => {}
        }
    }
    Err(Failure::NoResult("the stream ended without a result; try again".into()))
}
