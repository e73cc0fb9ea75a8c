//! Cutting a chapter into passages, each with its candidates numbered and its known speakers shown.

use llm_core::text::{excerpt, head, tail};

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
/// The quotes that a person is shown before a doubtful one.
const LEAD_UP: usize = 4;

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
    let start = head(&text, kept);
    let end = tail(&text, kept);
    if start.len() + end.len() >= text.len() {
        return text;
    }
    let start = start.rsplit_once(' ').map_or(start, |(words, _)| words);
    format!("{start} … {}", end.split_once(' ').map_or(end, |(_, words)| words))
}

/// The passages that ask about the spans that are `wanted`.
pub fn split(chapter: &Chapter, wanted: impl Fn(usize) -> bool) -> Vec<Passage> {
    let spoken = chapter.spoken();
    let candidates: Vec<_> = (0..spoken.len()).filter(|&at| wanted(spoken[at].0)).collect();
    let paragraph_break = paragraph_break(&chapter.text);
    let mut passages = Vec::new();
    let mut rest = &candidates[..];
    while !rest.is_empty() {
        let mut page = Page::new(&chapter.text, paragraph_break);
        let mut quotes = Vec::new();
        let mut next = 0;
        while let [at, later @ ..] = rest
            && quotes.len() < MAX_QUOTES
            && (quotes.is_empty() || page.text.len() < MAX_LENGTH)
        {
            let end = later.first().map_or(spoken.len(), |next| *next).min(at + NEIGHBOURS + 1);
            for (place, span) in &spoken[at.saturating_sub(NEIGHBOURS).max(next)..end] {
                let mark = if !span.is_candidate {
                    span.said_by.speaker.clone()
                } else if *place == spoken[*at].0 {
                    (quotes.len() + 1).to_string()
                } else {
                    "?".to_owned()
                };
                page.add(span.range.clone(), &mark);
            }
            quotes.push(spoken[*at].0);
            rest = later;
            next = end;
        }
        passages.push(Passage { text: page.finish(), quotes });
    }
    passages
}

/// Quote `at` among its neighbours, each with its `mark`, for a person to read.
pub fn around(chapter: &Chapter, at: usize, mark: impl Fn(usize) -> String) -> String {
    let spoken = chapter.spoken();
    let own = spoken.iter().position(|(place, _)| *place == at).unwrap_or(0);
    let shown = &spoken[own.saturating_sub(LEAD_UP)..spoken.len().min(own + NEIGHBOURS + 1)];
    let mut page = Page::new(&chapter.text, paragraph_break(&chapter.text));
    // The page starts where the quote before it ends, and so never inside a word.
    page.done = Some(own.checked_sub(LEAD_UP + 1).map_or(0, |before| spoken[before].1.range.end));
    for (place, span) in shown {
        page.add(span.range.clone(), &mark(*place));
    }
    let after = head(&chapter.text[page.done.unwrap_or(0)..], NARRATION_KEPT);
    let rest_of_paragraph = after.split(page.paragraph_break).next().unwrap_or_default();
    format!("{} {}", page.text, excerpt(rest_of_paragraph, SPEECH_KEPT)).trim().to_owned()
}

/// Where blank lines part the paragraphs, a single line break only wraps one.
fn paragraph_break(text: &str) -> &'static str {
    ["\n\n", "\n\r\n"].into_iter().find(|mark| text.contains(mark)).unwrap_or("\n")
}

struct Page<'a> {
    chapter: &'a str,
    paragraph_break: &'static str,
    text: String,
    /// The byte of the chapter that has been reached.
    done: Option<usize>,
}

impl<'a> Page<'a> {
    fn new(chapter: &'a str, paragraph_break: &'static str) -> Self {
        Self { chapter, paragraph_break, text: String::new(), done: None }
    }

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
