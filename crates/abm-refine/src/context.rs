//! Attribution from the text alone: what `dialogue` is told of a book, and what it has to warn of.

use std::collections::HashMap;

use dialogue::{Concern, Context, Quote, Trust};
use llm_core::text::excerpt;

use crate::book::{Chapter, Method, Span};

/// The most names in a warning, and the most characters of each.
const MAX_NAMES: usize = 5;
const NAME_LENGTH: usize = 40;

pub fn decode(chapters: &[Chapter], narrator: Option<&str>) -> Context {
    Context::new(&Vec::from_iter(chapters.iter().map(describe)), narrator)
}

fn describe(chapter: &Chapter) -> dialogue::Chapter<'_> {
    let mut resolved = HashMap::new();
    let mut quotes = Vec::new();
    for (at, span) in chapter.spoken() {
        let name = span.said_by.speaker.as_str();
        let resolve = || chapter.roster.resolve(name).unwrap_or(name);
        let label = trust(span).map(|trust| (*resolved.entry(name).or_insert_with(resolve), trust));
        quotes.push(Quote { span: at, range: span.range.clone(), label });
    }
    let roster = chapter.roster.characters().map(|one| (one.name.as_str(), &one.aliases[..]));
    dialogue::Chapter { text: &chapter.text, roster: roster.collect(), quotes }
}

fn trust(span: &Span) -> Option<Trust> {
    // Stage A writes `Unknown-YoungMan` for somebody whom it can only describe.
    if span.said_by.is_unknown() || span.said_by.speaker.starts_with("Unknown-") {
        return None;
    }
    match span.method {
        // An earlier guess from the same text is no evidence.
        Method::Context => None,
        Method::Manual => Some(Trust::Person),
        _ if span.is_candidate => Some(Trust::Doubtful),
        _ => Some(Trust::Confident),
    }
}

/// `guessed_narrator` is one whom nobody named. A few chapters can show the wrong one.
pub fn warnings(concerns: &[Concern], guessed_narrator: Option<&str>) -> Vec<String> {
    let mut warnings: Vec<_> = concerns.iter().map(warning).collect();
    let is_warned_of = concerns.iter().any(|one| matches!(one, Concern::NarratorOffRoster(_)));
    if let Some(name) = guessed_narrator
        && !is_warned_of
        && !name.eq_ignore_ascii_case("narrator")
    {
        warnings.push(format!(
            "{} is taken to tell the book in the first person; confirm or correct that with --narrator",
            excerpt(name, NAME_LENGTH)
        ));
    }
    warnings
}

fn warning(concern: &Concern) -> String {
    match concern {
        Concern::NotEnglish => "the book does not seem to be in English, the only language that context reads, so its answers and their probabilities are unsound; use --strategy model".into(),
        Concern::NarratorOffRoster(name) => {
            let who = match name {
                Some(name) => format!("somebody, perhaps {},", excerpt(name, NAME_LENGTH)),
                None => "somebody".to_owned(),
            };
            format!("the book seems to be told in the first person by {who} who is not on every chapter's roster, and can be given no quotes there; name them with --narrator")
        }
        Concern::SpeakersOffRoster(counts) => {
            let show = |(name, count): &(String, usize)| {
                format!("{} ({count})", excerpt(name, NAME_LENGTH))
            };
            let mut names: Vec<_> = counts.iter().take(MAX_NAMES).map(show).collect();
            if counts.len() > MAX_NAMES {
                names.push("and others".into());
            }
            format!(
                "some quotes seem to be by people who are not on their chapter's roster: {}; add them with --book-roster or --roster",
                names.join(", ")
            )
        }
    }
}
