//! The text so far, and what it says about a call that comes next.

/// Phrases that announce an example, and not an action.
const CUES: [&str; 24] = [
    "for example",
    "for instance",
    "e.g.",
    "an example",
    "example:",
    "example of",
    "example call",
    "sample call",
    "such as",
    "like this",
    "like so",
    "look like",
    "looks like",
    "would look",
    "would be",
    "the format",
    "this format",
    "following format",
    "syntax is",
    "syntax:",
    "you would",
    "you could",
    "i would call",
    "you can call",
];

/// How far back a cue counts.
const REACH: usize = 200;

#[derive(Default)]
pub struct Prose {
    pub text: String,
    /// Where the text since the last call starts.
    since_call: usize,
    has_words: bool,
    /// The last character on this line that is not a blank.
    last_on_line: Option<char>,
    /// The length of the run of backticks that the text ends in.
    ticks: usize,
    in_span: bool,
    /// If a fence is open, whether it was the first thing in the text.
    fence: Option<bool>,
    /// Whether there were words before the current run of backticks.
    had_words: bool,
    /// How many braces are open, since the last empty line.
    braces: usize,
}

impl Prose {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
        for c in text.chars() {
            if c == '`' {
                self.had_words = if self.ticks == 0 { self.has_words } else { self.had_words };
                self.ticks += 1;
                match (self.ticks, self.fence) {
                    (1, None) => self.in_span = !self.in_span,
                    (3, fence) => {
                        (self.fence, self.in_span) = (fence.xor(Some(!self.had_words)), false)
                    }
                    _ => {}
                }
            } else {
                self.ticks = 0;
            }
            match c {
                '\n' if self.last_on_line.is_none() => self.braces = 0,
                '\n' => (self.last_on_line, self.in_span) = (None, false),
                '{' => self.braces += 1,
                '}' => self.braces = self.braces.saturating_sub(1),
                _ => {}
            }
            if !c.is_whitespace() {
                (self.has_words, self.last_on_line) = (true, Some(c));
            }
        }
    }

    /// A call has been taken out here.
    pub fn note_call(&mut self) {
        (self.since_call, self.last_on_line) = (self.text.len(), None);
    }

    pub fn is_blank(&self) -> bool {
        !self.has_words
    }

    pub fn starts_line(&self) -> bool {
        self.last_on_line.is_none()
    }

    /// Whether markers here are being quoted. A reply that is all one fence quotes nothing.
    pub fn is_code(&self) -> bool {
        self.in_span || self.fence == Some(false)
    }

    pub fn may_hold_bare_call(&self) -> bool {
        self.fence.is_none()
            && self.ticks == 0
            && self.braces == 0
            && matches!(self.last_on_line, None | Some(':' | '：'))
    }

    /// Whether the sentence that leads up to here announces an example.
    pub fn announces_example(&self) -> bool {
        let recent = &self.text[self.since_call..];
        let start = (recent.len().saturating_sub(REACH)..)
            .find(|&at| recent.is_char_boundary(at))
            .unwrap_or(0);
        let lead = recent[start..].trim_end().to_lowercase().replace("e.g. ", "e.g.");
        // A sentence that has ended announces nothing.
        let sentence = [". ", "! ", "? ", "\n"]
            .iter()
            .filter_map(|end| lead.rfind(end))
            .max()
            .map_or(&*lead, |at| &lead[at..]);
        (!sentence.ends_with(['.', '!', '?']) || sentence.ends_with("e.g."))
            && CUES.iter().any(|cue| sentence.contains(cue))
    }
}
