//! Reads a value while its text is arriving.

use std::borrow::Cow;

use llm_core::{IncrementalParser, Json, ParseEvent, RepairError, Repaired};

use self::items::Items;
use crate::{
    Options,
    locate::opener::{self, Hint},
    marks::{self, Mark},
    read::{Cursor, Greedy, Halt, Input, Output, Reader, Writer},
    scan::{indent_before, skip},
};

mod items;

/// An unfinished token of up to this many bytes is cheap enough to read again after each chunk.
const SHORT_TOKEN: usize = 256;

/// Takes a reply in chunks, and offers its array items as they complete and its value so far.
///
/// What it offers is provisional, since later text can overturn it. The items since the last
/// [`ParseEvent::Restart`], with those of [`finish`](Self::finish), are those of the final value.
/// The total work is linear in the text.
///
/// ```
/// use jsonfix::{ParseEvent, PushParser};
///
/// let mut parser = PushParser::new();
/// assert_eq!(parser.push("Here: {\"birds\": [\"wr"), []);
/// assert_eq!(parser.partial().unwrap().as_str(), r#"{"birds": ["wr"]}"#);
///
/// let [ParseEvent::Item(item)] = &parser.push("en\", \"ro")[..] else { panic!() };
/// assert_eq!((item.path.as_str(), item.value.as_str()), ("/birds", r#""wren""#));
///
/// parser.push("ok\",]}");
/// assert_eq!(parser.finish().1?.value, r#"{"birds": ["wren", "rook"]}"#);
/// # Ok::<(), jsonfix::RepairError>(())
/// ```
pub struct PushParser<'s> {
    options: Options<'s>,
    text: String,
    /// Bytes that have not been looked at yet.
    pending: Vec<u8>,
    /// Where the first bytes were that are not UTF-8.
    invalid_at: Option<usize>,
    /// How far the text has been searched for marks and for the value's start.
    scanned: usize,
    /// The tag that ends the reasoning that the text is in.
    reasoning: Option<&'static str>,
    value: Option<Value>,
    items: Items,
    /// The length that the text must reach before a token that is not yet whole is read again.
    retry_at: usize,
}

/// The value being read.
#[derive(Clone)]
struct Value {
    cursor: Cursor,
    guide: Greedy,
    output: Output,
    is_done: bool,
}

impl Value {
    fn read(&mut self, source: &Input) -> Halt {
        let writer = Writer::resume(source, std::mem::take(&mut self.output));
        let mut reader = Reader::new(*source, self.cursor.clone(), self.guide.clone(), writer);
        let halt = reader.run();
        (self.cursor, self.guide, self.output) = (reader.cursor, reader.guide, reader.sink.output);
        self.is_done = !matches!(halt, Halt::Starved | Halt::Fork(_));
        halt
    }
}

impl Default for PushParser<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for PushParser<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PushParser").field("bytes", &self.length()).finish_non_exhaustive()
    }
}

impl<'s> Options<'s> {
    /// A parser for text that is still arriving.
    pub fn push_parser(&self) -> PushParser<'s> {
        PushParser::with(*self)
    }
}

impl<'s> PushParser<'s> {
    /// A parser with the default options; [`Options::push_parser`] makes one with others.
    pub fn new() -> Self {
        Self::with(Options::new())
    }

    pub(crate) fn with(options: Options<'s>) -> Self {
        Self {
            options,
            text: String::new(),
            pending: Vec::new(),
            invalid_at: None,
            scanned: 0,
            reasoning: None,
            value: None,
            items: Items::default(),
            retry_at: 0,
        }
    }

    /// Takes more text, which may be split inside a character. If the bytes are not UTF-8,
    /// [`finish`](Self::finish) refuses them.
    #[inline]
    pub fn push(&mut self, chunk: impl AsRef<[u8]>) -> Vec<ParseEvent> {
        let chunk = chunk.as_ref();
        // Past the limit, enough is kept for `finish` to refuse it.
        let room = self.options.max_bytes.saturating_add(4).saturating_sub(self.length());
        let chunk = &chunk[..chunk.len().min(room)];
        self.pending.extend_from_slice(chunk);
        // Only these bytes can complete an item or a tag, so other chunks need only be stored.
        let ends_item = self.items.is_between_items() || self.is_at_undecided_bracket();
        let matters =
            |&byte: &u8| matches!(byte, b'[' | b']' | b'}' | b'>') || (ends_item && byte == b',');
        if chunk.iter().fold(false, |any, byte| any | matters(byte)) || self.items.has_events() {
            self.catch_up()
        } else {
            Vec::new()
        }
    }

    /// The value so far, closed off. It takes time in proportion to the value's size.
    pub fn partial(&mut self) -> Option<Json> {
        self.advance();
        let mut value = self.value.clone()?;
        if !value.is_done {
            value.read(&self.options.source(&self.text));
        }
        Json::new(value.output.up_to(&self.text, value.cursor.pos)).ok()
    }

    /// A copy of the text so far, in which the ranges of repairs lie.
    pub fn text(&self) -> String {
        [&*self.text, &String::from_utf8_lossy(&self.pending)].concat()
    }

    /// Ends the text. Returns the last events, and what [`Options::repair`] gives for all of it.
    pub fn finish(self) -> (Vec<ParseEvent>, Result<Repaired<String>, RepairError>) {
        let options = self.options;
        self.finish_with(options)
    }

    /// [`finish`](Self::finish) under other options, for what is known only at the end, such as how the model stopped.
    ///
    /// ```
    /// use jsonfix::{Ending, Options, PushParser, Stopped};
    ///
    /// let mut parser = PushParser::new();
    /// parser.push("[1, 25");
    /// assert_eq!(parser.text(), "[1, 25");
    /// let (_, fixed) = parser.finish_with(Options::new().with_stopped(Stopped::ByItself));
    /// assert_eq!(fixed?.ending, Ending::Unclosed);
    /// # Ok::<(), jsonfix::RepairError>(())
    /// ```
    pub fn finish_with(
        mut self,
        options: Options,
    ) -> (Vec<ParseEvent>, Result<Repaired<String>, RepairError>) {
        self.decode();
        // What came past this parser's own limit was not kept.
        let max_bytes = options.max_bytes.min(self.options.max_bytes);
        let result = match self.invalid_at {
            _ if self.length() > max_bytes => Err(RepairError::TooLarge(max_bytes)),
            Some(at) => Err(RepairError::NotUtf8(at)),
            // Half a character at the very end is where the text was cut off.
            None => options
                .repair(&self.text)
                .and_then(|fixed| fixed.try_map(|json| Ok(Cow::into_owned(json)))),
        };
        let is_done = self.value.as_ref().is_some_and(|value| value.is_done);
        let written =
            self.value.as_mut().map(|value| value.output.up_to(&self.text, value.cursor.pos));
        (self.items.settle(written.unwrap_or_default(), is_done, result.as_ref().ok()), result)
    }

    fn length(&self) -> usize {
        self.text.len() + self.pending.len()
    }

    /// Whether the search rests on a `[` that only its first item can show to start the value.
    fn is_at_undecided_bracket(&self) -> bool {
        self.value.is_none() && self.text.as_bytes().get(self.scanned) == Some(&b'[')
    }

    fn catch_up(&mut self) -> Vec<ParseEvent> {
        if self.length() >= self.retry_at {
            self.advance();
        }
        self.items.take_events()
    }

    fn advance(&mut self) {
        self.decode();
        loop {
            if let Some(value) = self.value.as_mut().filter(|value| !value.is_done) {
                let halt = value.read(&Input { growing: true, ..self.options.source(&self.text) });
                self.items.collect(&mut value.output, &self.text);
                self.scanned = value.cursor.pos;
                if halt == Halt::OverLimit {
                    self.scanned = usize::MAX;
                }
                if !value.is_done {
                    break;
                }
            }
            if !self.seek() {
                break;
            }
        }
        // Waiting until the unread part has grown by a share of itself keeps the work linear.
        let unread = self.text.len().saturating_sub(self.scanned);
        self.retry_at = if unread > SHORT_TOKEN { self.text.len() + unread / 4 } else { 0 };
    }

    /// Moves the whole characters of `pending` to `text`.
    fn decode(&mut self) {
        let error = match str::from_utf8(&self.pending) {
            Ok(more) => {
                self.text.push_str(more);
                return self.pending.clear();
            }
            Err(error) => error,
        };
        let mut whole = error.valid_up_to();
        if error.error_len().is_some() {
            self.invalid_at.get_or_insert(self.text.len() + whole);
            whole = self.pending.len();
        }
        self.text.push_str(&String::from_utf8_lossy(&self.pending[..whole]));
        self.pending.drain(..whole);
    }

    /// Searches the text outside the value for marks; says whether a value has begun.
    fn seek(&mut self) -> bool {
        let text = self.text.as_str();
        let bytes = self.text.as_bytes();
        while self.scanned < bytes.len() {
            if let Some(tag) = self.reasoning {
                let Some(end) = marks::reasoning_end(bytes, self.scanned, tag) else {
                    self.scanned = self.scanned.max(bytes.len().saturating_sub(tag.len()));
                    return false;
                };
                self.scanned = end;
                self.reasoning = None;
            }
            let matters = |byte| matches!(byte, b'{' | b'[') || marks::may_start(byte);
            let at = skip(bytes, self.scanned, |byte| !matters(byte));
            let is_near_end = bytes.len() - at < marks::LONGEST;
            self.scanned = at;
            match (marks::mark(&bytes[at..]), bytes.get(at)) {
                (Some((Mark::Reasoning(closer), _)), _) => self.reasoning = Some(closer),
                (Some((Mark::ReasoningEnd, _)), _) => {
                    self.items.restart(self.value.take().is_some());
                }
                (_, None) => return false,
                (None, Some(b'<'))
                    if is_near_end
                        && !bytes[at + 1..].iter().any(|byte| b"> \n".contains(byte)) =>
                {
                    return false;
                }
                (Some((Mark::Token, _)), _)
                    if is_near_end
                        && bytes[at..].starts_with(b"<|channel|>")
                        && !bytes[at + 1..].contains(&b'<') =>
                {
                    return false;
                }
                (None, Some(b'{' | b'[')) if self.value.is_none() => {
                    let starts_line = indent_before(bytes, at).is_some() || bytes[at - 1] == b'>';
                    match opener::starts_value(text, at) {
                        Some(Hint::Quoted | Hint::BareKey) => return self.begin(at),
                        Some(Hint::Scalar | Hint::Empty) if starts_line => return self.begin(at),
                        _ if is_near_end
                            && !bytes[at..].iter().any(|byte| b"]}".contains(byte)) =>
                        {
                            return false;
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
            self.scanned += 1;
        }
        false
    }

    fn begin(&mut self, at: usize) -> bool {
        let output = Output::with_steps(at);
        self.value = Some(Value {
            cursor: Cursor::at(at),
            guide: Greedy::default(),
            output,
            is_done: false,
        });
        true
    }
}

impl IncrementalParser for PushParser<'_> {
    fn push(&mut self, chunk: &str) -> Vec<ParseEvent> {
        PushParser::push(self, chunk)
    }

    fn partial(&mut self) -> Option<Json> {
        PushParser::partial(self)
    }
}
