//! Printing a text whose stream may break.

use std::{
    fs::File,
    io::{self, IsTerminal},
};

use futures_util::TryStreamExt;
use ladder::{
    doc_assist::{Error, TextEvent},
    llm_core::{BoxStream, text::excerpt},
};

use crate::{
    failure::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
pub struct Printer {
    /// Ask for the text in one piece, and print it only if it is whole
    #[arg(long)]
    pub no_stream: bool,
}

impl Printer {
    pub async fn print(&self, mut events: BoxStream<'_, Result<TextEvent, Error>>) -> Outcome {
        // Nobody reads a file as it grows, and what is in it cannot be taken back.
        let waits = self.no_stream || is_redirected_to_a_file();
        let mut text = String::new();
        let mut chatter = Vec::new();
        let error = loop {
            match events.try_next().await {
                Ok(Some(TextEvent::Text(piece))) => {
                    if !waits {
                        output::fragment(&piece)?;
                    }
                    text += &piece;
                }
                Ok(Some(TextEvent::Restart(_))) if waits => text.clear(),
                // A reader can be told to start over, but a program cannot.
                Ok(Some(TextEvent::Restart(cause))) if io::stdout().is_terminal() => {
                    end_line(&std::mem::take(&mut text))?;
                    let cause = cause.message.split(';').next().unwrap_or_default();
                    output::note(&format!("\n[{cause}, so the text starts over]\n"));
                }
                Ok(Some(TextEvent::Restart(cause))) => break Some(Error::Chat(cause)),
                Ok(Some(TextEvent::Chatter(words))) => chatter.push(words),
                Ok(Some(_)) => {}
                Ok(None) => break None,
                Err(error) => break Some(error),
            }
        };
        if waits {
            if let Some(error) = error {
                return Err(failure(error));
            }
            output::fragment(&text)?;
        }
        end_line(&text)?;
        for words in chatter {
            output::note(&format!("left out, as no part of the text: {}", excerpt(&words, 400)));
        }
        match error {
            None => Ok(()),
            Some(error) if text.is_empty() => Err(failure(error)),
            Some(error) => {
                let message = String::from(failure(error));
                Err(Failure::NoResult(format!(
                    "the text above is not whole: {message}\nWith --no-stream, the text is printed whole or not at all."
                )))
            }
        }
    }
}

fn is_redirected_to_a_file() -> bool {
    #[cfg(unix)]
    let stdout = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let stdout = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    stdout.and_then(|stdout| File::from(stdout).metadata()).is_ok_and(|kind| kind.is_file())
}

fn end_line(text: &str) -> Outcome {
    output::fragment(if text.is_empty() || text.ends_with('\n') { "" } else { "\n" })
}

/// The failure of a task that sends its document whole, with the command that would help.
pub fn failure(error: Error) -> Failure {
    if !error.is_too_long() {
        return error.into();
    }
    Failure::NoResult(format!(
        "{error}\nGive one part of the document, or the short version that `ladder doc summarize --by heading` makes."
    ))
}
