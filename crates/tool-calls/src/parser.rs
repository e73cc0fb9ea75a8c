//! Reads one reply, streamed or whole, with the same result either way.

use std::collections::HashSet;

use llm_core::{ChatEvent, ChatReply, FinishReason, Message};

use crate::{
    Call, CallError, CallErrorKind, Piece, Toolbox, accumulator::Accumulator, call::RawCall,
    scanner::Scanner,
};

/// A reply, taken apart.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parsed {
    /// All that is not reasoning, a call or a special token, byte for byte.
    pub text: String,
    /// The reasoning, from tags and from the server's own field.
    pub reasoning: String,
    /// The calls that can be run: those in the text first, then those that the server sent as such.
    pub calls: Vec<Call>,
    /// The calls that cannot.
    pub errors: Vec<CallError>,
    /// What the server said about the reply.
    pub metadata: Metadata,
}

impl Parsed {
    /// What the model must be told of its bad calls, a line for each. An illustration is no fault.
    pub fn faults(&self) -> Option<String> {
        let errors = self.errors.iter().filter(|error| error.kind != CallErrorKind::Illustration);
        let faults: Vec<_> = errors.map(|error| error.message.as_str()).collect();
        (!faults.is_empty()).then(|| faults.join("\n"))
    }
}

/// What the server said about a reply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Metadata {
    /// Why the model stopped.
    pub finish: Option<FinishReason>,

    /// Whether neither the reply nor any call in it was cut off.
    pub is_complete: bool,
    /// The server's reasoning as a later turn must send it back: see [`ChatReply::reasoning_turn`].
    pub(crate) reasoning_turn: Message,
}

/// Takes a reply's events, gives its text at once, and its calls at the end.
#[derive(derive_more::Debug)]
#[debug("Parser({tools:?})")]
pub struct Parser<'a> {
    tools: &'a Toolbox,
    scanner: Scanner,
    accumulator: Accumulator,
    /// A call that was found by other means.
    given: Option<RawCall>,
    /// All but the text and the calls.
    rest: ChatReply,
    /// The ids that may not be given out.
    taken_ids: HashSet<String>,
}

impl Toolbox {
    /// A parser for one streamed reply.
    pub fn parser(&self) -> Parser<'_> {
        Parser {
            tools: self,
            scanner: Scanner::default(),
            accumulator: Accumulator::default(),
            given: None,
            rest: ChatReply::default(),
            taken_ids: HashSet::new(),
        }
    }

    /// Takes a whole text apart.
    pub fn parse(&self, text: &str) -> Parsed {
        self.parse_events([ChatEvent::Text(text.to_owned())])
    }

    /// Takes a whole reply apart, given as a stream's events or as [`ChatReply::into_events`].
    pub fn parse_events(&self, events: impl IntoIterator<Item = ChatEvent>) -> Parsed {
        let mut parser = self.parser();
        for event in events {
            parser.push(event);
        }
        parser.finish().1
    }
}

impl Parser<'_> {
    /// Keeps the calls' ids apart from `ids`, such as those earlier in the conversation.
    #[must_use]
    pub(crate) fn avoiding(mut self, ids: impl IntoIterator<Item = String>) -> Self {
        self.taken_ids.extend(ids);
        self
    }

    /// Adds a call that was found by other means.
    pub(crate) fn with_call(self, given: Option<RawCall>) -> Self {
        Self { given, ..self }
    }

    /// Takes one event. Only text that may be the start of a marker or a call is held back.
    pub fn push(&mut self, event: ChatEvent) -> Vec<Piece> {
        let mut pieces = Vec::new();
        match event {
            ChatEvent::Text(text) => self.scanner.push(&text, false, self.tools, &mut pieces),
            ChatEvent::ToolCall(delta) => self.accumulator.push(delta, self.tools),
            ChatEvent::Reasoning(text) => {
                self.rest.reasoning.push_str(&text);
                pieces.push(Piece::Reasoning(text));
            }
            ChatEvent::Restart(_) => {
                (self.scanner, self.accumulator, self.rest) = Default::default();
                pieces.push(Piece::Restart);
            }
            event => self.rest.push(event),
        }
        pieces
    }

    /// Ends the turn. Returns what was still held back, and the whole result.
    pub fn finish(mut self) -> (Vec<Piece>, Parsed) {
        let mut pieces = Vec::new();
        self.scanner.push("", true, self.tools, &mut pieces);
        let Self { tools, mut scanner, accumulator, given, rest, mut taken_ids } = self;
        let check_all = |raw_calls: Vec<(RawCall, String)>| {
            raw_calls.into_iter().map(|(raw, source)| tools.check(raw, source)).collect::<Vec<_>>()
        };
        let mut written = check_all(scanner.take_calls(tools));
        written.extend(given.map(|raw| tools.check(raw, String::new())));
        let sent = check_all(accumulator.finish(rest.is_cut(), tools));
        // Some servers send a call as such, and leave it in the text too.
        let identity = |call: &Call| (call.name.clone(), call.arguments.compact().to_string());
        if !written.is_empty() {
            let twins: HashSet<_> = sent.iter().flatten().map(identity).collect();
            written.retain(|result| {
                twins.is_empty()
                    || !result.as_ref().is_ok_and(|call| twins.contains(&identity(call)))
            });
        }
        let mut calls = Vec::new();
        let mut errors = Vec::new();
        for result in written.into_iter().chain(sent) {
            match result {
                Ok(call) => calls.push(call),
                Err(error) => errors.push(error),
            }
        }
        // Mistral's templates take only ids of nine letters and digits.
        let mut made_up = (1_u64..).map(|number| format!("call{number:05}"));
        for call in &mut calls {
            while call.id.is_empty() || !taken_ids.insert(call.id.clone()) {
                call.id = made_up.next().unwrap_or_default();
            }
        }
        let is_complete =
            !rest.is_cut() && errors.iter().all(|error| error.kind != CallErrorKind::CutOff);
        let reasoning_turn = rest.reasoning_turn();
        let reasoning = rest.reasoning + &scanner.reasoning;
        if scanner.prose.is_blank() && calls.is_empty() && errors.is_empty() {
            errors.extend(stranded(tools, &reasoning));
        }
        let metadata = Metadata { finish: rest.finish, is_complete, reasoning_turn };
        (pieces, Parsed { text: scanner.prose.text, reasoning, calls, errors, metadata })
    }
}

/// The error for a call that the model made only while thinking.
fn stranded(tools: &Toolbox, reasoning: &str) -> Option<CallError> {
    let mut scanner = Scanner::default();
    scanner.push(reasoning, true, tools, &mut Vec::new());
    let (raw, source) = scanner.take_calls(tools).pop()?;
    tools
        .check(RawCall::unusable(raw.name.as_deref(), CallErrorKind::OnlyInReasoning), source)
        .err()
}
