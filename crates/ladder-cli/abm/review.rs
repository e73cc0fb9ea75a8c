//! `--review`: a person names the speakers of the least sure quotes.

use std::{
    io::{self, BufRead, BufReader, IsTerminal},
    path::Path,
};

use console::{Key, Term, measure_text_width};
use ladder::{
    abm_refine::{Doubt, Draft, Error},
    llm_core::text::{excerpt, printable},
};
use text_file::{decode, transcode};

use crate::output::{self, plural};

const KEYS: &str = "number: that speaker   n: type a name   s: skip   b: back   q: finish";
/// The first few speakers are always shown, and the rest if they are this likely.
const ALWAYS_SHOWN: usize = 3;
const WORTH_SHOWING: f64 = 0.005;
/// The most characters of a name.
const NAME_LENGTH: usize = 60;

enum Answer {
    Speaker(String),
    Skip,
    Back,
    Finish,
}

/// Single keys at a terminal; from a script, a line for each.
enum Keyboard {
    Terminal(Term),
    Lines(Box<dyn Iterator<Item = io::Result<Vec<u8>>>>),
}

impl Keyboard {
    fn new() -> Self {
        if io::stdin().is_terminal() && io::stderr().is_terminal() {
            Self::Terminal(Term::stderr())
        } else {
            Self::Lines(Box::new(BufReader::new(transcode(io::stdin())).split(b'\n')))
        }
    }

    /// None when the input has ended, or on Ctrl-C or Ctrl-D.
    fn key(&mut self) -> Option<String> {
        let Self::Terminal(terminal) = self else { return self.line() };
        match terminal.read_key_raw().ok()? {
            Key::CtrlC | Key::Char('\u{4}') => None,
            Key::Char(key) => Some(key.into()),
            _ => Some(String::new()),
        }
    }

    fn line(&mut self) -> Option<String> {
        let line = match self {
            Self::Terminal(_) => rustyline::DefaultEditor::with_config(
                rustyline::Config::builder().behavior(rustyline::Behavior::PreferTerm).build(),
            )
            .and_then(|mut editor| editor.readline("name: "))
            .unwrap_or_default(),
            Self::Lines(lines) => decode(&lines.next()?.ok()?).unwrap_or_else(|_| {
                output::warn("that line is not UTF-8, and is ignored; give the answers as UTF-8");
                String::new()
            }),
        };
        Some(line.trim().to_owned())
    }

    /// Waits for a key that means something.
    fn answer(&mut self, speakers: &[&str]) -> Answer {
        while let Some(key) = self.key() {
            let numbered = key.parse::<usize>().map(|number| speakers.get(number.wrapping_sub(1)));
            match (key.to_lowercase().as_str(), numbered) {
                (_, Ok(Some(speaker))) => return Answer::Speaker(speaker.to_string()),
                ("s", _) => return Answer::Skip,
                ("b", _) => return Answer::Back,
                ("q", _) => break,
                ("n", _) => match self.line().filter(|name| !name.is_empty()) {
                    Some(name) => return Answer::Speaker(name),
                    None => output::note(KEYS),
                },
                _ => output::note(KEYS),
            }
        }
        Answer::Finish
    }
}

/// `text` with its lines broken between words, so that they fit in `columns`.
fn wrap(text: &str, columns: usize) -> String {
    let mut lines = Vec::new();
    for paragraph in text.lines() {
        let mut line = String::new();
        for word in paragraph.split_whitespace() {
            if line.is_empty() {
                line = word.into();
            } else if measure_text_width(&line) + 1 + measure_text_width(word) <= columns {
                line = format!("{line} {word}");
            } else {
                lines.push(std::mem::replace(&mut line, word.into()));
            }
        }
        lines.push(line);
    }
    lines.join("\n")
}

/// Shows a doubt, and gives the speakers that are on the number keys.
fn show(doubt: &Doubt, left: usize) -> Vec<&str> {
    let id = excerpt(doubt.id.as_str(), NAME_LENGTH);
    output::note(&format!("\nchapter {}, span {id} ({left} left)\n", doubt.chapter_index));
    // The passage is made printable before it is styled, since a note would escape the style too.
    let mark = console::style(Doubt::MARK).for_stderr().reverse().to_string();
    let mut passage = printable(&doubt.passage).into_owned();
    if let Some((_, columns)) = Term::stderr().size_checked() {
        passage = wrap(&passage, columns.into());
    }
    output::prompt(&format!("{}\n\n", passage.replace(Doubt::MARK, &mark)));
    let mut shown = Vec::new();
    for (number, guess) in (1..).zip(&doubt.speakers) {
        if number <= ALWAYS_SHOWN || guess.confidence >= WORTH_SHOWING {
            let name = excerpt(&guess.speaker, NAME_LENGTH);
            output::note(&format!("  {number}  {:>3.0}%  {name}", 100.0 * guess.confidence));
            shown.push(guess.speaker.as_str());
        }
    }
    output::note(KEYS);
    shown
}

/// Asks until no doubt is left, or the person has had enough.
pub fn run(draft: &mut Draft, corrections: &Path) -> Result<(), Error> {
    output::note(&format!(
        "{} to review; each answer is saved at once in {}",
        plural(draft.doubts_left(), "quote"),
        corrections.display()
    ));
    let mut keyboard = Keyboard::new();
    let mut seen = Vec::new();
    let mut next = draft.next_doubt();
    while let Some(doubt) = next {
        let speakers = show(&doubt, draft.doubts_left());
        match keyboard.answer(&speakers) {
            Answer::Speaker(speaker) => {
                let warned = draft.warnings().len();
                let name = draft.correct(&doubt, &speaker)?;
                output::note(&format!("saved: {}", excerpt(&name, NAME_LENGTH)));
                super::warn_of(&draft.warnings()[warned..]);
            }
            Answer::Skip => draft.skip(&doubt),
            Answer::Back => {
                next = seen.pop().or(Some(doubt));
                continue;
            }
            Answer::Finish => break,
        }
        seen.push(doubt);
        next = draft.next_doubt();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_passage_is_wrapped_between_words() {
        assert_eq!(super::wrap("Row the 小船 home now\nNo", 11), "Row the\n小船 home\nnow\nNo");
    }
}
