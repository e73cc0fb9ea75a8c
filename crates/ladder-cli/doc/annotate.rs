//! `ladder doc annotate`.

use std::{ops::Range, path::PathBuf};

use futures_util::StreamExt;
use ladder::{
    doc_assist::{AnnotateEvent, Annotated, Annotation, Assistant, Error, Lens, to_html},
    llm_core::text::excerpt,
};
use serde::Serialize;

use super::parts::{Lines, PartArgs};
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
    #[command(flatten)]
    parts: PartArgs,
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

fn unwritable(path: &std::path::Path, error: &std::io::Error) -> Failure {
    Failure::NoResult(format!("cannot write {}: {error}; check the path", path.display()))
}

pub async fn run(args: &Args) -> Outcome {
    for (other, name) in [(&args.file, "document"), (&args.parts.cache, "cache")] {
        if let (Some(other), Some(page)) = (other, &args.html)
            && text_file::is_same(other, page)
        {
            return Err(Failure::Usage(format!(
                "--html names the {name} itself; name another file"
            )));
        }
    }
    let work = args.parts.start(!args.stream)?;
    let document = Input::open(args.file.as_deref())?.document()?;
    if let Some(path) = &args.html {
        // Found out now, a wrong path costs no call.
        text_file::prepare(path).map_err(|error| unwritable(path, &error))?;
    }
    let lens = match args.mode {
        Mode::Overview => Lens::overview(),
        Mode::Depth => Lens::depth(),
    };
    let lens = match &args.persona {
        Some(persona) => lens.with_persona(persona),
        None => lens,
    };
    let annotated = if args.stream {
        stream(&work.assistant, &document, &lens).await?
    } else {
        work.assistant.annotate(&document, &lens).await
    };
    drop(work);
    let annotated = annotated.map_err(|error| match error {
        error if error.is_input() => error.into(),
        _ => args.parts.failure(error.to_string(), &error, false),
    })?;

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
        text_file::replace(path, to_html(&title, &document, &annotated).as_bytes())
            .map_err(|error| unwritable(path, &error))
    });
    if args.stream {
        output::line(&Progress::Value(&annotated.annotations))
    } else {
        output::pretty(&annotated.annotations)
    }?;
    page.transpose()?;
    report_gaps(&annotated, &Lines::new(&document), &args.parts)
}

fn report_gaps(annotated: &Annotated, lines: &Lines, parts: &PartArgs) -> Outcome {
    let place = |range: &Range<usize>| {
        let [first, last] = lines.of(range);
        format!("lines {first} to {last}")
    };
    for blank in &annotated.blanks {
        output::warn(&format!("the model had no notes on {}", place(blank)));
    }
    // A dead server fails every later part alike.
    for run in annotated
        .gaps
        .chunk_by(|one, next| one.range.end == next.range.start && one.error == next.error)
    {
        let range = run[0].range.start..run[run.len() - 1].range.end;
        output::warn(&format!("{} were not annotated: {}", place(&range), run[0].error));
    }
    let Some(first) = annotated.gaps.first() else { return Ok(()) };
    let message = format!("{} of the document got no answer", plural(annotated.gaps.len(), "part"));
    Err(parts.failure(message, &first.error, true))
}

async fn stream(
    assistant: &Assistant,
    document: &str,
    lens: &Lens,
) -> Outcome<Result<Annotated, Error>> {
    let mut events = assistant.annotate_stream(document, lens);
    while let Some(event) = events.next().await {
        match event {
            Ok(AnnotateEvent::Annotation(annotation)) => {
                output::line(&Progress::Annotation(&annotation))?
            }
            Ok(AnnotateEvent::Restart) => output::line(&Progress::Restart(true))?,
            Ok(AnnotateEvent::Done(annotated)) => return Ok(Ok(annotated)),
            Ok(_) => {}
            Err(error) => return Ok(Err(error)),
        }
    }
    Err(Failure::NoResult("the stream ended without a result; try again".into()))
}
