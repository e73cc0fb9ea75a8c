//! Prose as sentences, clauses and words.

use std::ops::Range;

use llm_core::Status;

/// Stands for each byte of a quotation or a code span, which becomes the word `_`.
const HIDDEN: char = '\u{1}';
/// A line longer than this that stops without punctuation was wrapped by an editor.
const WRAPPED_LINE: usize = 60;
/// Adverbs that change no claim.
const FILLERS: [&str; 12] = [
    "already", "fully", "completely", "entirely", "officially", "finally", "just", "also",
    "really", "quite", "currently", "properly",
];
/// These end a clause. Only a colon stays a part of it.
const JOINTS: [&str; 7] = [",", ":", "and", "so", "because", "then", "while"];
const CONTRASTS: [&str; 5] = ["but", "however", "although", "though", "unfortunately"];

/// Words of the user's, which become the one word `<done>`, `<failed>` or `<incomplete>`.
#[derive(Clone, Debug)]
pub struct Phrase {
    pub words: Vec<String>,
    stand_in: String,
}

pub fn phrase(text: &str, status: Status) -> Option<Phrase> {
    let words = of(text);
    (!words.is_empty()).then(|| Phrase { words, stand_in: format!("<{status}>") })
}

#[derive(Default)]
pub struct Clause {
    pub words: Vec<String>,
    /// Whether it follows "but" or the like.
    pub is_contrast: bool,
}

pub struct Sentence {
    pub range: Range<usize>,
    pub clauses: Vec<Clause>,
    /// Whether it stands in a list or a table, or is indented.
    pub is_item: bool,
    pub is_question: bool,
    /// Whether it ends in a colon.
    pub is_introduction: bool,
}

/// The words of `text` in lower case, with contractions written out and `,` for a pause.
pub fn of(text: &str) -> Vec<String> {
    let text = text
        .to_lowercase()
        .replace('’', "'")
        .replace("[ ]", "⬜")
        .replace(" - ", ",")
        .replace("...", ",")
        .replace("so far", "so-far");
    let mut words = Vec::new();
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let is_inner = |c: char| c.is_alphanumeric() || "'-_./%".contains(c);
        let run = &rest[..rest.find(|c| !is_inner(c)).unwrap_or(rest.len())];
        let word = run.trim_matches(|c: char| !c.is_alphanumeric() && c != '%');
        match (first, word.split_once('\'')) {
            (HIDDEN, _) if words.last().is_none_or(|last| last != "_") => words.push("_".into()),
            (':' | '=', _) => words.push(":".into()),
            (',' | ';' | '(' | ')' | '—' | '–' | '|' | ']', _) => words.push(",".into()),
            ('⬜' | '☐' | '⏳', _) => words.push("⬜".into()),
            ('❌' | '✗', _) => words.push("❌".into()),
            _ if word.is_empty() || FILLERS.contains(&word) => {}
            _ if matches!(word, "cannot" | "can't") => words.extend(["can".into(), "not".into()]),
            (_, Some(("won", "t"))) => words.extend(["will".into(), "not".into()]),
            (_, Some((stem, "t"))) => {
                words.extend([stem.trim_end_matches('n').into(), "not".into()])
            }
            (_, Some((stem, "ll"))) => words.extend([stem.into(), "will".into()]),
            (_, Some((stem, "d"))) => words.extend([stem.into(), "would".into()]),
            (_, Some((stem, "ve"))) => words.extend([stem.into(), "have".into()]),
            (_, Some(("let", "s"))) => words.extend(["let".into(), "us".into()]),
            (_, Some((stem, "m" | "re" | "s"))) => words.extend([stem.into(), "is".into()]),
            _ => words.push(word.into()),
        }
        rest = &rest[run.len().max(first.len_utf8())..];
    }
    words
}

fn clauses(text: &str, phrases: &[Phrase]) -> Vec<Clause> {
    let words = of(text);
    let mut clauses = Vec::new();
    let mut clause = Clause::default();
    let mut rest = words.as_slice();
    while let [word, later @ ..] = rest {
        let is_contrast = CONTRASTS.contains(&word.as_str());
        if let Some(phrase) = phrases.iter().find(|phrase| rest.starts_with(&phrase.words)) {
            clause.words.push(phrase.stand_in.clone());
            rest = &rest[phrase.words.len()..];
            continue;
        } else if word == ":" && later.first().is_some_and(|next| next == "0" || next == "none") {
            // "Errors: none" is one statement.
        } else if is_contrast || JOINTS.contains(&word.as_str()) {
            if !clause.words.is_empty() {
                clause.words.extend((word == ":").then(|| word.clone()));
                clauses.push(std::mem::take(&mut clause));
            }
            clause.is_contrast |= is_contrast;
        } else {
            clause.words.push(word.clone());
        }
        rest = later;
    }
    clauses.extend((clause.is_contrast || !clause.words.is_empty()).then_some(clause));
    clauses
}

/// `text` with what stands in quotes or backticks hidden, and each byte in its place.
fn hide_quotations(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    while let Some(c) = text[shown.len()..].chars().next() {
        let rest = &text[shown.len() + c.len_utf8()..];
        let closer = match c {
            '`' | '"' => Some(c),
            '“' => Some('”'),
            '\'' if !shown.ends_with(char::is_alphanumeric) => Some(c),
            _ => None,
        };
        let length =
            closer.and_then(|closer| Some(rest.lines().next()?.find(closer)? + closer.len_utf8()));
        match length {
            Some(length) => shown.extend(std::iter::repeat_n(HIDDEN, c.len_utf8() + length)),
            None => shown.push(c),
        }
    }
    shown
}

fn is_item(line: &str) -> bool {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = unnumbered.len() < line.len()
        && (unnumbered.starts_with(". ") || unnumbered.starts_with(") "));
    is_numbered || ["- ", "* ", "• ", "|", "  ", "\t"].iter().any(|mark| line.starts_with(mark))
}

/// The length of the sentence that `text` starts with.
fn sentence_length(text: &str) -> usize {
    let ends = text.match_indices(['\n', '.', '!', '?', '。']).find(|&(at, mark)| {
        let before = text[..at].trim_end_matches(' ');
        let after = &text[at + mark.len()..];
        match mark {
            "\n" => {
                at < WRAPPED_LINE
                    || before.ends_with(['.', ':'])
                    || !after.starts_with(char::is_lowercase)
            }
            "." if before.ends_with('.') || before.ends_with("e.g") || before.ends_with("i.e") => {
                false
            }
            _ => {
                mark == "。"
                    || after.trim_start_matches(['*', '_', ')']).starts_with(char::is_whitespace)
            }
        }
    });
    ends.map_or(text.len(), |(at, mark)| at + mark.len())
}

pub fn sentences(text: &str, phrases: &[Phrase]) -> Vec<Sentence> {
    let text = hide_quotations(text);
    let mut sentences = Vec::new();
    let mut end = 0;
    while let Some(start) = text[end..].find(|c: char| !c.is_whitespace()).map(|at| end + at) {
        end = start + sentence_length(&text[start..]);
        let line = &text[text[..start].rfind('\n').map_or(0, |at| at + 1)..];
        let sentence = text[start..end].trim_end();
        let bare = sentence.trim_end_matches(['*', '_', ')']);
        sentences.push(Sentence {
            range: start..start + sentence.len(),
            clauses: clauses(sentence, phrases),
            // What is blanked before the first sentence only looks like an indent.
            is_item: is_item(if sentences.is_empty() { line.trim_start() } else { line }),
            is_question: bare.ends_with(['?', '？']),
            is_introduction: bare.ends_with(':'),
        });
    }
    sentences
}
