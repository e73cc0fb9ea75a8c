//! Cutting a chapter into passages, each with its candidates numbered and its known speakers shown.

use llm_core::text::{head, tail};

use crate::book::Chapter;

/// The most candidates in a passage, and the length in bytes at which it takes no more. Together
/// they keep a request and its reply within Ollama's default context of 4,096 tokens.
const MAX_QUOTES: usize = 24;
const MAX_LENGTH: usize = 6000;
/// The code points kept at each end of a long stretch of narration, where speakers are named, and
/// of a long speech.
const NARRATION_KEPT: usize = 110;
const SPEECH_KEPT: usize = 70;
/// The most spans before the first candidate, or after any, whose speakers are shown.
const NEIGHBOURS: usize = 2;

pub struct Passage {
    pub text: String,
    /// The candidates, by their places in the chapter. The first is marked `[1]`.
    pub quotes: Vec<usize>,
}

/// `text` with each paragraph on a line, and without its middle if it is long.
fn abridge(text: &str, paragraph_break: &str, kept: usize) -> String {
    let lines = text
        .split(paragraph_break)
        .map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
    let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    let (start, end) = (head(&text, kept), tail(&text, kept));
    if start.len() + end.len() >= text.len() {
        return text;
    }
    let start = start.rsplit_once(' ').map_or(start, |(words, _)| words);
    format!("{start} … {}", end.split_once(' ').map_or(end, |(_, words)| words))
}

pub fn split(chapter: &Chapter) -> Vec<Passage> {
    let mut spoken: Vec<_> =
        chapter.spans.iter().enumerate().filter(|(_, span)| span.kind.is_some()).collect();
    spoken.sort_by_key(|(_, span)| span.range.start);
    let candidates: Vec<_> = (0..spoken.len()).filter(|&at| spoken[at].1.is_candidate).collect();
    // Where blank lines part the paragraphs, a single line break only wraps one.
    let paragraph_break =
        ["\n\n", "\n\r\n"].into_iter().find(|mark| chapter.text.contains(mark)).unwrap_or("\n");
    let (mut passages, mut rest) = (Vec::new(), &candidates[..]);
    while !rest.is_empty() {
        let (mut page, mut quotes, mut next) = (
            Page { chapter: &chapter.text, paragraph_break, text: String::new(), done: None },
            Vec::new(),
            0,
        );
        while let [at, later @ ..] = rest
            && quotes.len() < MAX_QUOTES
            && (quotes.is_empty() || page.text.len() < MAX_LENGTH)
        {
            let end = later.first().map_or(spoken.len(), |next| *next).min(at + NEIGHBOURS + 1);
            for (place, span) in &spoken[at.saturating_sub(NEIGHBOURS).max(next)..end] {
                let mark = match span.is_candidate {
                    true if *place == spoken[*at].0 => (quotes.len() + 1).to_string(),
                    true => "?".to_owned(),
                    false => span.said_by.speaker.clone(),
                };
                page.add(span.range.clone(), &mark);
            }
            quotes.push(spoken[*at].0);
            (rest, next) = (later, end);
        }
        passages.push(Passage { text: page.finish(), quotes });
    }
    passages
}

struct Page<'a> {
    chapter: &'a str,
    paragraph_break: &'static str,
    text: String,
    /// The byte of the chapter that has been reached.
    done: Option<usize>,
}

impl Page<'_> {
    fn add(&mut self, quote: std::ops::Range<usize>, mark: &str) {
        let before = match self.done {
            Some(done) => self.chapter.get(done..quote.start).unwrap_or_default(),
            None => tail(&self.chapter[..quote.start], 2 * NARRATION_KEPT),
        };
        // A new paragraph mostly means a new speaker.
        let gap = |space: &str| if space.contains(self.paragraph_break) { "\n" } else { " " };
        let narration = abridge(before, self.paragraph_break, NARRATION_KEPT);
        if !narration.is_empty() {
            self.text += gap(&before[..before.len() - before.trim_start().len()]);
            self.text += &narration;
        }
        self.text += gap(&before[before.trim_end().len()..]);
        self.text += &format!(
            "[{mark}] {}",
            abridge(&self.chapter[quote.clone()], self.paragraph_break, SPEECH_KEPT)
        );
        self.done = self.done.max(Some(quote.end));
    }

    fn finish(self) -> String {
        let after = head(&self.chapter[self.done.unwrap_or(0)..], NARRATION_KEPT);
        (self.text + after).trim().to_owned()
    }
}
