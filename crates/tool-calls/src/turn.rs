//! The judge of a model's turn with tools on offer.

use llm_core::{
    BoxFuture, Certainty, ChatReply, ChatRequest, Ending, FinishReason, Flaw, Json, Judge, Remedy,
    Repair, RepairError, Repaired, ResponseFormat, ToolChoice,
};

use crate::{Call, CallErrorKind, Parsed, Toolbox, call::RawCall, toolbox::Entry};

/// Accepts a turn whose every call is whole, known and valid, and that meets its [`ToolChoice`].
/// Give it to a router's `climb`, which then offers the model its tools and its choice.
///
/// A turn that must call one tool is a structured question: bare arguments are that call. A turn
/// that is free to call none may be cut off; it then has no calls, and says so in its metadata.
#[derive(derive_more::Debug)]
pub struct TurnJudge<'a> {
    tools: &'a Toolbox,
    #[debug(skip)]
    request: &'a ChatRequest,
    choice: ToolChoice,
    #[debug(skip)]
    answer: Option<&'a dyn Judge<Output = Json>>,
}

impl Toolbox {
    /// The judge of the replies to `request`. A `choice` that demands nothing leaves the request's own.
    pub fn judge<'a>(&'a self, request: &'a ChatRequest, choice: ToolChoice) -> TurnJudge<'a> {
        let choice =
            if choice == ToolChoice::default() { request.tool_choice.clone() } else { choice };
        TurnJudge { tools: self, request, choice, answer: None }
    }
}

impl<'a> TurnJudge<'a> {
    /// Has `answer` judge a turn that makes no call. Its value becomes the turn's text.
    #[must_use]
    pub fn or_answer(self, answer: &'a dyn Judge<Output = Json>) -> Self {
        Self { answer: Some(answer), ..self }
    }

    /// The name and the schema of the one tool that the turn must call, if it has no other choice.
    pub fn forced_tool(&self) -> Option<(&str, std::sync::Arc<dyn llm_core::Schema>)> {
        self.forced().map(|entry| (entry.tool.name.as_str(), entry.schema.clone()))
    }

    /// The one tool that the turn must call, if it has no other choice.
    fn forced(&self) -> Option<&Entry> {
        let mut allowed =
            self.tools.entries().iter().filter(|entry| self.choice.allows(&entry.tool.name));
        match (allowed.next(), allowed.next()) {
            (Some(only), None) if self.choice.is_required => Some(only),
            _ => None,
        }
    }

    fn parse(&self, reply: &ChatReply, bare: Option<RawCall>) -> Parsed {
        let earlier = self.request.messages.iter().flat_map(|message| &message.tool_calls);
        let mut parser = self.tools.parser().avoiding(earlier.map(|call| call.id.clone()));
        for event in reply.clone().into_events() {
            parser.push(event);
        }
        parser.with_call(bare).finish().1
    }

    /// The turn whose text is the arguments of `forced`.
    fn parse_bare(&self, reply: &ChatReply, forced: &Entry) -> Result<Parsed, Flaw> {
        let finish = reply.finish.as_ref();
        let read = self.tools.repairer.repair(&reply.content, Some(&*forced.schema), finish.into());
        let name = &forced.tool.name;
        let read = read.map_err(|error| match error {
            RepairError::CutShort(_) => Flaw::cut(reply),
            error => Flaw::new(format!("{error}. Call {name}"), Remedy::AskAgain),
        })?;
        if !read.is_whole(finish) {
            return Err(Flaw::cut(reply));
        }
        let mut raw = match read.guess() {
            Some(_) => RawCall::unusable(Some(name), CallErrorKind::Guess),
            None => RawCall::new(name, read.value.as_str(), true),
        };
        raw.repairs = read.repairs.iter().map(|repair| repair.kind).collect();
        let mut parsed = self.parse(reply, Some(raw));
        parsed.text.clear();
        Ok(parsed)
    }

    /// What the model must be told, if its calls cannot be passed on.
    fn fault(&self, parsed: &Parsed) -> Option<String> {
        let is_missing = self.choice.is_required && parsed.calls.is_empty();
        let is_forbidden = |call: &Call| !self.choice.allows(&call.name);
        parsed.faults().or_else(|| match &self.choice.allowed {
            _ if self.choice.forbids_calls() && !parsed.calls.is_empty() => {
                Some("answer without a tool".into())
            }
            Some(allowed) if is_missing || parsed.calls.iter().any(is_forbidden) => {
                Some(format!("call {}, and no other tool", allowed.join(" or ")))
            }
            _ if is_missing => Some("you must call one of the tools".into()),
            _ if self.choice.is_single && parsed.calls.len() > 1 => {
                Some("make only one call at a time".into())
            }
            _ => None,
        })
    }

    /// Whether what looks like an unread call may be the answer: a format can have a tool's name as a key.
    fn may_be_data(&self, reply: &ChatReply, parsed: &Parsed) -> bool {
        !self.choice.is_required
            && reply.tool_calls.is_empty()
            && parsed.calls.is_empty()
            && matches!(&parsed.errors[..], [error] if error.kind == CallErrorKind::UnreadCall)
            && Json::new(reply.content.as_str()).is_ok()
    }

    async fn verdict(&self, reply: &ChatReply) -> Result<Repaired<Parsed>, Flaw> {
        let mut parsed = self.parse(reply, None);
        let has_no_call = parsed.calls.is_empty() && parsed.errors.is_empty();
        if let Some(answer) = self.answer
            && self.may_be_data(reply, &parsed)
            && let Ok(read) = answer.judge(reply).await
            && read.certainty == Certainty::Exact
        {
            parsed.errors.clear();
            return answered(parsed, read);
        }
        match (self.forced(), self.answer) {
            (Some(forced), _) if has_no_call => parsed = self.parse_bare(reply, forced)?,
            (_, Some(answer)) if parsed.calls.is_empty() && self.fault(&parsed).is_none() => {
                return answered(parsed, answer.judge(reply).await?);
            }
            // The caller's token limit holds, and whether to raise it is the caller's to say.
            (None, None) if reply.is_cut() => {
                parsed.calls.clear();
                return Ok(Repaired::new(parsed, Ending::Cut, Vec::new()));
            }
            _ if reply.is_cut() => return Err(Flaw::cut(reply)),
            _ => {}
        }
        if let Some(fault) = self.fault(&parsed) {
            let is_cut = parsed.errors.iter().any(|error| error.kind == CallErrorKind::CutOff);
            let fault = format!(
                "{}. No call was run, so send all that you need",
                fault.trim_end_matches('.')
            );
            return Err(Flaw::new(fault, if is_cut { Remedy::Finish } else { Remedy::AskAgain }));
        }
        Ok(report(parsed, reply))
    }
}

/// The turn that calls nothing, and whose text is the value that was `read`.
fn answered(mut parsed: Parsed, read: Repaired) -> Result<Repaired<Parsed>, Flaw> {
    read.try_map(|value| {
        parsed.text = value.to_string();
        parsed.metadata.finish = Some(FinishReason::Stop);
        parsed.metadata.is_complete = true;
        Ok(parsed)
    })
}

/// `parsed` with the changes that were made to its calls. They are known by kind, and not by place.
fn report(parsed: Parsed, reply: &ChatReply) -> Repaired<Parsed> {
    let kinds = parsed.calls.iter().flat_map(|call| &call.repairs);
    let repairs = kinds.map(|kind| Repair::new(*kind, 0..0)).collect();
    let is_mended =
        parsed.calls.iter().any(|call| parsed.text != reply.content || !call.defaults.is_empty());
    let mut read = Repaired::new(parsed, Ending::Complete, repairs);
    if is_mended {
        read.certainty = read.certainty.max(Certainty::Sure);
    }
    read
}

impl Judge for TurnJudge<'_> {
    type Output = Parsed;

    fn judge<'a>(&'a self, reply: &'a ChatReply) -> BoxFuture<'a, Result<Repaired<Parsed>, Flaw>> {
        Box::pin(self.verdict(reply))
    }

    fn prepare(&self, request: &mut ChatRequest) {
        if request.tools.is_empty() {
            request.tools.extend(self.tools.declarations().cloned());
        }
        request.tool_choice.clone_from(&self.choice);
    }

    fn without_tools(&self, request: &ChatRequest) -> Option<ChatRequest> {
        let mut request = request.clone();
        request.remove_tools();
        // A format that the server enforced would leave no way to write a call.
        request.format = ResponseFormat::Text;
        match self.forced() {
            Some(Entry { tool, schema, .. }) => {
                request.instruct(
                    format!("Give the arguments for {}. {}", tool.name, tool.description)
                        .trim_end(),
                );
                request.demand_json(Some(&**schema));
            }
            None if self.choice.forbids_calls() || self.tools.entries().is_empty() => {}
            None => request.instruct(&self.tools.instruction(&self.choice)),
        }
        Some(request)
    }
}
