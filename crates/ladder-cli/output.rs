//! Writing results and messages. A model's text never gets to drive the terminal.

use std::{
    borrow::Cow,
    io::{self, IsTerminal, Write},
};

use indicatif::{ProgressBar, ProgressStyle};
use ladder::{
    Json,
    llm_core::text::{is_terminal_control, printable},
};
use serde::Serialize;

use crate::failure::{Failure, Outcome};

/// Writes a message to stderr.
pub fn note(message: &str) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

/// Asks on stderr, and stays on the line.
pub fn prompt(question: &str) {
    let _ = write!(io::stderr(), "{question}");
}

/// Writes the next piece of a streamed text to stdout at once.
pub fn fragment(text: &str) -> Outcome {
    send(&if io::stdout().is_terminal() { printable(text) } else { text.into() }, "")
}

fn write(text: &str) -> Outcome {
    send(text, if text.ends_with('\n') { "" } else { "\n" })
}

fn send(text: &str, ending: &str) -> Outcome {
    let mut stdout = io::stdout().lock();
    write!(stdout, "{text}{ending}").and_then(|()| stdout.flush()).map_err(|error| {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::OutputClosed,
            _ => Failure::NoResult(format!("cannot write the output: {error}")),
        }
    })
}

/// Writes text to stdout: untouched for a file or a pipe, and made printable for a terminal.
pub fn text(text: &str) -> Outcome {
    write(&if io::stdout().is_terminal() { printable(text) } else { text.into() })
}

/// Writes JSON text to stdout. For a terminal, characters that would act on it are escaped.
pub fn json(json: &str) -> Outcome {
    let acts = |c: char| c >= '\x7f' && is_terminal_control(c);
    let escape = |c: char| if acts(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    let is_unsafe = json.contains(acts) && io::stdout().is_terminal();
    write(&if is_unsafe { Cow::Owned(json.chars().map(escape).collect()) } else { json.into() })
}

/// `record` as one line of JSON.
pub fn to_line(record: &impl Serialize) -> Outcome<String> {
    Ok(Json::encode(record).map_err(unwritable)?.compact().to_string())
}

pub fn line(record: &impl Serialize) -> Outcome {
    json(&to_line(record)?)
}

/// The object that `--report` prints, and that each line of a batch is.
#[derive(Serialize)]
pub struct Report<'a, T, E> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<&'a Json>,
    pub ok: bool,
    #[serde(flatten)]
    result: Option<T>,
    #[serde(flatten)]
    failure: Option<E>,
}

impl<T, E> Report<'_, T, E> {
    pub fn new(result: Result<T, E>) -> Self {
        match result {
            Ok(result) => Self { id: None, ok: true, result: Some(result), failure: None },
            Err(failure) => Self { id: None, ok: false, result: None, failure: Some(failure) },
        }
    }
}

pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn warn(message: &str) {
    note(&format!("warning: {message}"));
}

/// A bar with the time left, or without a `total`, a count. It is drawn only on a terminal.
pub fn progress_bar(total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{wide_bar} {pos}/{len}, {eta} left"),
        None => (ProgressBar::no_length(), "{spinner} {pos} done"),
    };
    bar.with_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
    )
}

/// `value` as indented JSON.
pub fn pretty(value: &impl Serialize) -> Outcome {
    json(&serde_json::to_string_pretty(value).map_err(unwritable)?)
}

fn unwritable(error: serde_json::Error) -> Failure {
    Failure::NoResult(format!("cannot write the result as JSON: {error}"))
}

/// Whether a person sees the messages as they come.
pub fn is_watched() -> bool {
    io::stderr().is_terminal()
}

/// What follows the mark of each of our pages. It may load nothing, and run no script.
pub const PAGE_START: &str = r#"<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
"#;

/// `text` as HTML. A form feed, which parts pages, becomes a line break.
pub fn escaped(text: &str) -> String {
    let mut html = String::new();
    // Writing to a string cannot fail.
    let _ = pulldown_cmark_escape::escape_html(&mut html, &text.replace('\x0c', "\n"));
    html
}

/// Whether the file at `path` holds something that does not begin with our `mark`, and must not be replaced.
pub fn is_foreign(path: &std::path::Path, mark: &str) -> bool {
    path.is_file()
        && std::fs::read(path).is_ok_and(|old| !old.is_empty() && !old.starts_with(mark.as_bytes()))
}
