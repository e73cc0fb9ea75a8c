//! The text so far, and what it says about a call that comes next.

use llm_core::text::tail;

use crate::{cues::Sentence, nesting::Nesting, quoting::Quoting};

/// How many characters back a cue counts.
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

#[derive(Clone, Copy, Default)]
struct LastCall {
    /// Where the text after it starts.
    end: usize,
    is_example: bool,
    has_words_after: bool,
}

/// What comes before a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Lead {
    Nothing,
    /// A finished sentence, or another call.
    Apart,
    /// An unfinished sentence on the same line.
    Sentence,
    /// An unfinished sentence on a line above.
    SentenceAbove,
}

#[derive(Default)]
pub struct Prose {
    pub text: String,
    last_call: Option<LastCall>,
    has_words: bool,
    /// The first and last characters on this line that are not blanks.
    line: Option<(char, char)>,
    code: Code,
    /// Whether words stand outside any fence.
    has_unfenced_words: bool,
    /// The brackets that are open since the last empty line, and the strings in them.
    data: Nesting,
    previous: char,
    pub quoting: Quoting,
}

impl Prose {
    pub fn push(&mut self, text: &str) {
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
            let is_code = self.code.in_span || self.code.fence.is_some();
            self.quoting.feed(&self.text, c, is_code);
            self.text.push(c);
            match c {
                '\n' if self.line.is_none() => {
                    self.code.in_span = false;
                    if !self.data.is_quoted() {
                        self.data = Nesting::default();
                    }
                }
                // A lone backtick must not hide the rest, so a span outlasts its line only after a tag.
                '\n' => self.code.in_span &= self.line.take().is_some_and(|(_, last)| last == '>'),
                _ => self.follow_data(c),
            }
            self.previous = c;
            if !c.is_whitespace() {
                self.has_words = true;
                self.line = Some((self.line.map_or(c, |(first, _)| first), c));
                if let Some(call) = &mut self.last_call {
                    call.has_words_after = true;
                }
                self.has_unfenced_words |= c.is_alphanumeric() && self.code.fence.is_none();
            }
        }
    }

    /// Follows JSON and the arguments of `name(`. Quotes in plain prose, and all in code, do not count.
    fn follow_data(&mut self, c: char) {
        let is_open = self.data.depth > 0;
        let byte = match c {
            '(' if is_open || self.previous.is_alphanumeric() => b'[',
            ')' => b']',
            _ => u8::try_from(c).unwrap_or(b'?'),
        };
        if self.data.is_quoted() || ((is_open || b"{[".contains(&byte)) && !self.is_code()) {
            self.data.feed(byte);
        }
    }

    /// A call, or an example of one, ends here.
    pub fn note_call(&mut self, is_example: bool) {
        self.last_call =
            Some(LastCall { end: self.text.len(), is_example, has_words_after: false });
        self.line = None;
    }

    /// Whether nothing but white space has come since a call.
    pub fn follows_call(&self) -> bool {
        self.last_call.is_some_and(|call| !call.is_example && !call.has_words_after)
    }

    /// Whether this place is in brackets or in a fence.
    pub fn is_in_data(&self) -> bool {
        self.data.depth > 0 || self.in_fence()
    }

    /// Whether this place is in a string, in brackets.
    pub fn is_in_string(&self) -> bool {
        self.data.is_quoted()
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
        !self.is_in_data() && self.code.run.is_none() && follows_sentence
    }

    /// Whether what leads up to here announces an example.
    pub fn announces_example(&self, is_marked: bool) -> bool {
        let last_call = self.last_call.unwrap_or_default();
        let lead = tail(&self.text[last_call.end..], REACH);
        let sentence = Sentence::last_of(lead);

        let is_next_example = last_call.is_example && sentence.is_conjunction();
        is_next_example || sentence.announces_example(is_marked)
    }

    /// Whether this place is in a quotation, a comment, or an example that is set off from the prose.
    pub fn is_quoted(&self) -> bool {
        // A model may indent its calls, but then no prose stands over them.
        let is_example =
            self.has_unfenced_words && !self.follows_call() && self.quoting.is_indented(&self.text);
        is_example || self.quoting.is_open(&self.text)
    }

    /// Whether the text says that something is being done, or has ended its sentence. One that leads
    /// up to a colon may as well present something to be read.
    pub fn announces_action(&self) -> bool {
        let sentence = Sentence::last_of(tail(&self.text, REACH));
        !sentence.announces_example(false) && (sentence.has_ended || sentence.has_intent())
    }

    /// How the words before this place stand to it.
    pub fn lead(&self) -> Lead {
        let Some(last) = tail(&self.text, REACH).trim_end().chars().next_back() else {
            return Lead::Nothing;
        };
        let is_unfinished = last.is_alphanumeric() || ",(*_".contains(last);
        if self.last_call.is_some_and(|call| !call.has_words_after) {
            Lead::Apart
        } else if self.starts_line() {
            if is_unfinished { Lead::SentenceAbove } else { Lead::Apart }
        } else if is_unfinished || ":：-–—".contains(last) {
            Lead::Sentence
        } else {
            Lead::Apart
        }
    }
}
