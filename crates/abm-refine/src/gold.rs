//! Scoring a book against its true speakers.

use std::collections::HashMap;

use llm_core::Json;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::book::Chapter;

/// How a refined book scores on the spans whose true speaker is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// The spans that were scored.
    pub scored: usize,
    /// Those with the right speaker.
    pub right: usize,
    /// Those that are still Unknown.
    pub unknown: usize,
    /// How many a guess of each chapter's commonest true speaker gets right.
    pub baseline: usize,
    /// The labels for spans that the book does not have.
    pub unmatched: usize,
}

#[derive(Deserialize)]
struct Label {
    chapter_index: i64,
    id: Json,
    speaker: String,
}

/// JSON Lines that each give a speaker to a span.
pub fn read_lines<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, String> {
    let lines = (1..).zip(text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()));
    let label = |(number, line): (usize, &str)| {
        serde_json::from_str(line).map_err(|_| format!(
            "line {number} is not a label; write each as {{\"chapter_index\": 0, \"id\": 1, \"speaker\": \"Name\"}}"
        ))
    };
    lines.filter(|(_, line)| !line.is_empty()).map(label).collect()
}

/// The true speaker of each chapter index and span id.
pub struct Gold(HashMap<(i64, String), String>);

impl Gold {
    pub fn read(text: &str) -> Result<Self, String> {
        let entry = |label: Label| ((label.chapter_index, label.id.to_string()), label.speaker);
        let labels: HashMap<_, _> = read_lines(text)?.into_iter().map(entry).collect();
        if labels.is_empty() {
            Err("it holds no labels; add some, or leave it out".into())
        } else {
            Ok(Self(labels))
        }
    }

    pub fn score(&self, chapters: &[Chapter]) -> Accuracy {
        let mut score = Accuracy::default();
        for chapter in chapters {
            let mut counts = HashMap::<_, usize>::new();
            for span in &chapter.spans {
                let Some(truth) = self.0.get(&(chapter.index, span.id.to_string())) else {
                    continue;
                };
                let truth = chapter.roster.resolve(truth).unwrap_or(truth);
                let speaker = &span.said_by.speaker;
                *counts.entry(truth).or_default() += 1;
                score.scored += 1;
                score.right +=
                    usize::from(chapter.roster.resolve(speaker).unwrap_or(speaker) == truth);
                score.unknown += usize::from(span.said_by.is_unknown());
            }
            score.baseline += counts.into_values().max().unwrap_or(0);
        }
        score.unmatched = self.0.len().saturating_sub(score.scored);
        score
    }
}
