//! Reading files and standard input.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use ladder::{
    Json, document_text,
    jsonfix::{self, Options, RepairKind},
    llm_core::text::excerpt,
};
use serde::de::DeserializeOwned;

use crate::{
    failure::{Failure, Outcome},
    output,
};

/// A file, or standard input.
pub struct Input {
    pub name: String,
    pub reader: Box<dyn Read + Send>,
}

impl Input {
    /// Opens `path`. None, or `-`, is standard input.
    pub fn open(path: Option<&Path>) -> Outcome<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            if io::stdin().is_terminal() {
                output::note("Reading from the terminal; end with Ctrl-D.");
            }
            return Ok(Self { name: "stdin".into(), reader: Box::new(io::stdin()) });
        };
        Self::file(path)
    }

    /// Opens `path`, whatever its name.
    pub fn file(path: &Path) -> Outcome<Self> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
        Ok(Self { name, reader: Box::new(file) })
    }

    pub fn text(self) -> Outcome<String> {
        self.text_within(Options::MAX_BYTES, "shorten it")
    }

    /// The text, also of a PDF, a DOCX document, a mail or a web page.
    pub fn document(self) -> Outcome<String> {
        document_text::read(self.reader, &self.name, Options::MAX_BYTES).map_err(
            |error| match error {
                document_text::Error::Io(error) => unreadable(&self.name, &error),
                error => Failure::Usage(format!("cannot read {}: {error}", self.name)),
            },
        )
    }

    /// The text, or if it is over `limit` bytes, a failure that gives `remedy`.
    pub fn text_within(self, limit: usize, remedy: &str) -> Outcome<String> {
        text_file::read_text(self.reader, limit).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge => {
                Failure::Usage(format!("cannot read {}: {error}; {remedy}", self.name))
            }
            _ => unreadable(&self.name, &error),
        })
    }
}

/// What is piped or redirected to this command, if anything is.
pub fn piped() -> Outcome<Option<String>> {
    if io::stdin().is_terminal() {
        return Ok(None);
    }
    let text = Input::open(None)?.text()?;
    Ok(Some(text).filter(|text| !text.trim().is_empty()))
}

pub fn unreadable(name: &str, error: &io::Error) -> Failure {
    use io::ErrorKind::{InvalidData, InvalidFilename, NotFound};
    Failure::Usage(match error.kind() {
        InvalidData => format!("cannot read {name}: {error}"),
        NotFound | InvalidFilename if !is_like_a_path(name) => format!(
            "cannot read {}: there is no such file; check the path, or if that is the text itself, pipe it in and put - in its place",
            excerpt(name, 120)
        ),
        _ => format!("cannot read {name}: {error}; check the path"),
    })
}

/// Whether `text` ends in an extension, and has no space and nothing of JSON or markup.
fn is_like_a_path(text: &str) -> bool {
    let extension = Path::new(text).extension().and_then(|extension| extension.to_str());
    let is_usual = |extension: &str| {
        extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric)
    };
    extension.is_some_and(is_usual) && !text.contains(['{', '[', '<', '"', ' ', '\n'])
}

/// `text`, which is about to be sent as it is, unless it seems meant as a file's name.
pub fn literal(text: &str) -> Outcome<&str> {
    let is_mistyped = !text.contains(char::is_whitespace)
        && !text.contains("://")
        && [".txt", ".md"].iter().any(|extension| text.ends_with(extension));
    if is_mistyped || Path::new(text).is_file() {
        let quoted = shlex::try_quote(text).unwrap_or_default();
        return Err(Failure::Usage(format!(
            "\"{text}\" is a file's name, where a text belongs; to send that file's text, write \"$(cat {quoted})\""
        )));
    }
    Ok(text)
}

/// A file's JSON, as text.
pub fn json(path: &Path) -> Outcome<Json> {
    without_comments(&Input::open(Some(path))?.text()?)
        .map_err(|error| faulty(path, format!("it is not valid JSON ({error}); correct it")))
}

/// JSON as editors allow it, with comments and trailing commas. A file is never guessed at further.
pub fn without_comments(text: &str) -> serde_json::Result<Json> {
    let is_allowed = |kind| matches!(kind, RepairKind::Comment | RepairKind::TrailingComma);
    let repairs = jsonfix::repair(text).map(|fixed| fixed.repairs).unwrap_or_default();
    // They are blanked, so that an error is at its line and column in the file.
    let mut bytes = text.as_bytes().to_vec();
    for repair in repairs.iter().filter(|repair| is_allowed(repair.kind)) {
        let part = bytes.get_mut(repair.start..repair.end).into_iter().flatten();
        part.filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    Json::new(String::from_utf8_lossy(&bytes))
}

pub fn faulty(path: &Path, cause: impl std::fmt::Display) -> Failure {
    Failure::Usage(format!("{}: {cause}", path.display()))
}

/// The text of an argument. None, or `-`, is standard input.
pub fn argument(text: Option<&str>) -> Outcome<String> {
    match text {
        None | Some("-") => Input::open(None)?.text(),
        Some(text) => Ok(literal(text)?.to_owned()),
    }
}

/// `prompt`, and then whatever is [`piped`] in.
pub fn with_pipe(prompt: String) -> Outcome<String> {
    Ok(match piped()? {
        Some(text) => format!("{prompt}\n\n{text}"),
        None => prompt,
    })
}

/// A JSON file as a `T`.
pub fn decoded<T: DeserializeOwned>(path: &Path) -> Outcome<T> {
    serde_json::from_str(&Input::open(Some(path))?.text()?).map_err(|error| {
        Failure::Usage(format!(
            "{}: it is not the JSON expected ({}); correct it",
            path.display(),
            excerpt(&error.to_string(), 400)
        ))
    })
}

/// A message, if `line` has a pipe, a redirection or several commands, which only a shell understands.
fn needs_shell(line: &str) -> Option<String> {
    let blanked = |text: &str| text.replace(['|', '&', ';', '<', '>'], " ");
    let words: Vec<_> = shlex::split(line)?.iter().map(|word| blanked(word)).collect();
    // Only outside quotes does a blank in the place of an operator change how the words are split.
    (shlex::split(&blanked(line))? != words).then(|| {
        format!(
            "no shell runs `{}`, so its operators would be plain arguments; write sh -c '…' around it",
            excerpt(line, 80)
        )
    })
}

/// The program and the arguments of a command line. Quotes group words, and nothing is expanded.
pub fn command(line: &str) -> Outcome<(String, Vec<String>)> {
    if let Some(message) = needs_shell(line) {
        return Err(Failure::Usage(message));
    }
    let mut words = shlex::split(line).unwrap_or_default().into_iter();
    let program = words.next().ok_or_else(|| {
        Failure::Usage(format!(
            "`{}` is not a command; name a program, and close its quotes",
            excerpt(line, 80)
        ))
    })?;
    Ok((program, words.collect()))
}
