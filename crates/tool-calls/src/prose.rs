//! The text so far, and what it says about a call that comes next.

/// Phrases that announce an example wherever they stand in the sentence.
const CUES: [&str; 14] = [
    "for example", "for instance", "e g", "an example", "example of", "example call",
    "sample call", "would look", "you would", "you could", "you can call", "not run", "won t run",
    "is written",
];
/// Phrases that do so only as its last words.
const LAST_CUES: [&str; 15] = [
    "example", "examples", "like", "like this", "like so", "such as", "format", "format is",
    "syntax", "syntax is", "usage", "template", "would be", "the", "tag",
];
/// Phrases that announce an action, which outweigh those last words.
const INTENTS: [&str; 4] = ["let me", "let s", "i ll", "i will"];

/// How far back a cue counts.
const REACH: usize = 200;

/// An open code fence.
#[derive(Clone, Copy)]
struct Fence {
    mark: char,
    length: usize,
    /// Whether it was the first thing in the text.
    leads: bool,
}

#[derive(Clone, Copy, Default)]
struct Code {
    in_span: bool,
    fence: Option<Fence>,
    /// The run of backticks or tildes that the text ends in, which has not taken effect yet.
    run: Option<Fence>,
}

impl Code {
    fn settled(self) -> Self {
        match (self.run, self.fence) {
            (Some(run), None) if run.length >= 3 => Self { fence: Some(run), ..Self::default() },
            (Some(run), None) => {
                Self { in_span: self.in_span ^ (run.mark == '`'), ..Self::default() }
            }
            (Some(run), Some(fence)) if run.mark == fence.mark && run.length >= fence.length => {
                Self::default()
            }
            _ => Self { run: None, ..self },
        }
    }
}

#[derive(Default)]
pub struct Prose {
    pub text: String,
    /// Where the text since the last call starts, and whether that call was an example.
    since_call: (usize, bool),
    has_words: bool,
    /// The first and last characters on this line that are not blanks.
    line: Option<(char, char)>,
    code: Code,
    /// Whether words stand outside any fence.
    has_unfenced_words: bool,
    /// How many braces are open, since the last empty line.
    braces: usize,
}

impl Prose {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        for c in text.chars() {
            match &mut self.code.run {
                Some(run) if run.mark == c => run.length += 1,
                _ => {
                    self.code = self.code.settled();
                    self.code.run = matches!(c, '`' | '~').then_some(Fence {
                        mark: c,
                        length: 1,
                        leads: !self.has_words,
                    });
                }
            }
            match c {
                '\n' if self.line.is_none() => (self.braces, self.code.in_span) = (0, false),
                // A lone backtick must not hide the rest, so a span outlasts its line only after a tag.
                '\n' => self.code.in_span &= self.line.take().is_some_and(|(_, last)| last == '>'),
                '{' => self.braces += 1,
                '}' => self.braces = self.braces.saturating_sub(1),
                _ => {}
            }
            if !c.is_whitespace() {
                (self.has_words, self.line) =
                    (true, Some((self.line.map_or(c, |(first, _)| first), c)));
                self.has_unfenced_words |= c.is_alphanumeric() && self.code.fence.is_none();
            }
        }
    }

    /// A call, or an example of one, ends here.
    pub fn note_call(&mut self, is_example: bool) {
        (self.since_call, self.line) = ((self.text.len(), is_example), None);
    }

    pub fn is_blank(&self) -> bool {
        !self.has_words
    }

    pub fn starts_line(&self) -> bool {
        self.line.is_none()
    }

    pub fn in_fence(&self) -> bool {
        self.code.settled().fence.is_some()
    }

    pub fn is_all_fenced(&self) -> bool {
        !self.has_unfenced_words
    }

    /// Whether markers here are being quoted. A fence that starts the reply may be all of it.
    pub fn is_code(&self) -> bool {
        let code = self.code.settled();
        code.in_span || code.fence.is_some_and(|fence| !fence.leads)
    }

    pub fn may_hold_bare_call(&self) -> bool {
        let follows_sentence =
            self.line.is_none_or(|(_, last)| matches!(last, ':' | '：' | '.' | '!'));
        !self.in_fence() && self.code.run.is_none() && self.braces == 0 && follows_sentence
    }

    /// Whether what leads up to here announces an example, or quotes what follows.
    pub fn announces_example(&self) -> bool {
        let (since, follows_example) = self.since_call;
        let start = (self.text.len().saturating_sub(REACH).max(since)..)
            .find(|&at| self.text.is_char_boundary(at))
            .unwrap_or(0);
        let lead = self.text[start..].trim_end().to_lowercase().replace("e.g.", "e g");
        let has_ended = lead.ends_with(['.', '!', '?']);
        let sentence = [". ", "! ", "? ", "\n"]
            .iter()
            .filter_map(|end| lead.rfind(end))
            .max()
            .map_or(&*lead, |at| &lead[at..]);
        let words: Vec<_> = sentence
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let padded = format!(" {} ", words.join(" "));
        let has = |phrase: &&str| padded.contains(&format!(" {phrase} "));
        let ends_with = |phrase: &&str| padded.ends_with(&format!(" {phrase} "));

        let is_quoted = self.line.is_some_and(|(first, _)| first == '>')
            || (self.text.ends_with(" \"") && start < self.text.len());
        let is_next_example =
            follows_example && words.iter().all(|word| matches!(*word, "or" | "and"));
        let is_cued = match has_ended {
            true => ends_with(&"an example"),
            false => {
                CUES.iter().any(has)
                    || (LAST_CUES.iter().any(ends_with) && !INTENTS.iter().any(has))
            }
        };
        is_quoted || is_next_example || is_cued
    }
}
