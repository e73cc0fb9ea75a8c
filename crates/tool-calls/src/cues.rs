//! The English with which a sentence announces an example, rather than a call.

/// Phrases that do so as the sentence's first words.
const OPENINGS: &[&str] = &[
    "for example",
    "for instance",
    "e g",
    "here is an example",
    "here s an example",
    "example call",
];
/// Phrases that do so as its last words.
const ENDINGS: &[&str] = &[
    "for example", "for instance", "e g", "such as", "look like this", "looks like this",
    "would look like", "format is", "syntax is", "not run this",
];
/// Words that do so right before it on its line, as in "use the <tool_call> tag".
const ARTICLES: &[&str] = &["the", "tag"];
/// Phrases that do so as the whole sentence.
const HEADINGS: &[&str] = &["example", "an example", "example usage", "usage example"];
/// Phrases that announce an action, which outweigh those.
const INTENTS: &[&str] = &["let me", "let s", "i ll", "i will"];
/// Phrases that cast doubt on a call with no markers, wherever they stand.
const DOUBTS: &[&str] = &[
    "for example", "an example", "you would", "you could", "you can call", "would be",
    "would look", "like this", "like so", "not run", "won t run",
];

/// The last sentence of a text, as lower-case words with a space around each.
pub struct Sentence {
    words: String,
    pub has_ended: bool,
    ends_line: bool,
}

impl Sentence {
    pub fn last_of(text: &str) -> Self {
        let ends_line = text[text.trim_end().len()..].contains('\n');
        let text = text.trim_end().to_lowercase().replace("e.g.", "e g");
        let start = [". ", "! ", "? ", "\n"].iter().filter_map(|end| text.rfind(end)).max();
        let words = text[start.unwrap_or(0)..].split(|c: char| !c.is_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        Self {
            words: format!(" {} ", words.join(" ")),
            has_ended: text.ends_with(['.', '!', '?', '。', '！', '…']),
            ends_line,
        }
    }

    /// Whether it only leads from one thing to another of the same kind.
    pub fn is_conjunction(&self) -> bool {
        self.words.split_whitespace().all(|word| word == "or" || word == "and")
    }

    pub fn has_intent(&self) -> bool {
        INTENTS.iter().any(|phrase| self.words.contains(&format!(" {phrase} ")))
            && !self.words.contains(" will not ")
    }

    /// A call in a model's own markers, which `is_marked`, is an example only if that is said outright.
    pub fn announces_example(&self, is_marked: bool) -> bool {
        let has = |phrase: &&str| self.words.contains(&format!(" {phrase} "));
        let starts_with = |phrase: &&str| self.words.starts_with(&format!(" {phrase} "));
        let ends_with = |phrase: &&str| self.words.ends_with(&format!(" {phrase} "));
        if self.has_ended {
            return ends_with(&"is an example") || ends_with(&"s an example");
        }

        let is_outright = HEADINGS.contains(&self.words.trim())
            || OPENINGS.iter().any(starts_with)
            || ENDINGS.iter().any(ends_with)
            || (!self.ends_line && ARTICLES.iter().any(ends_with));
        (is_outright && !self.has_intent()) || (!is_marked && DOUBTS.iter().any(has))
    }
}
