//! Tool calls that are real and valid, however the model wrote them.

use futures_util::TryStreamExt;
use ladder::{
    Json,
    llm_core::{
        Attempt, ChatError, ChatModel, ChatReply, ChatRequest, Feature, FinishReason, Message,
        Rung, ToolCallDelta, json::View,
    },
    llm_router::Router,
    tool_calls::{CallErrorKind, Parsed, Toolbox},
};

use crate::{failure::Failure, response::Finished};

/// The fields of a request that mean nothing without its tools.
const FIELDS: [&str; 3] = ["tools", "tool_choice", "parallel_tool_calls"];

/// The tools of a request, and what it demands of their use.
pub struct Offer {
    tools: Toolbox,
    is_required: bool,
    only: Option<String>,
}

pub fn withdraw(request: &mut ChatRequest) {
    request.extra.retain(|name, _| !FIELDS.contains(&name.as_str()));
}

impl Offer {
    /// None if the request has no functions, or forbids their use.
    pub fn of(request: &ChatRequest) -> Result<Option<Self>, Failure> {
        let choice = request.extra.get("tool_choice").map(Json::view);
        let (word, only) = (
            choice.and_then(View::string),
            choice.and_then(|choice| choice.get("function")?.get("name")?.string()),
        );
        let Some(list) = request
            .extra
            .get("tools")
            .filter(|list| list.as_str() != "null" && word.as_deref() != Some("none"))
        else {
            return Ok(None);
        };
        let mut functions =
            list.view().items().ok_or_else(|| Failure::bad_request("`tools` must be a list"))?;
        // Other kinds, such as a provider's own web search, are run upstream.
        functions.retain(|tool| {
            tool.get("type").and_then(View::string).is_none_or(|kind| kind == "function")
        });
        let tools = ladder::declared_tools(&Json::encode(&functions).unwrap_or_default())
            .map_err(|error| Failure::bad_request(format!("in `tools`, {error}")))?;
        if only.as_ref().is_some_and(|only| tools.declarations().all(|tool| tool.name != *only)) {
            return Err(Failure::bad_request(
                "`tool_choice` names a function that is not in `tools`",
            ));
        }
        Ok((!functions.is_empty()).then(|| Self {
            tools,
            is_required: only.is_some() || word.as_deref() == Some("required"),
            only,
        }))
    }

    /// What the model must be told, if its reply cannot be passed on.
    fn faults(&self, parsed: &Parsed) -> Option<String> {
        let errors = parsed.errors.iter().filter(|error| error.kind != CallErrorKind::Illustration);
        let faults: Vec<_> = errors.map(|error| error.message.as_str()).collect();
        match &self.only {
            _ if !faults.is_empty() => Some(faults.join("\n")),
            Some(only)
                if parsed.calls.is_empty()
                    || parsed.calls.iter().any(|call| call.name != *only) =>
            {
                Some(format!("You must call the tool {only}, and no other."))
            }
            None if self.is_required && parsed.calls.is_empty() => {
                Some("You must call one of the tools.".into())
            }
            _ => None,
        }
    }

    /// The model's turn. One with a bad call is asked for again, and is never passed on.
    pub async fn turn(
        &self,
        router: &Router,
        mut request: ChatRequest,
        streams: bool,
    ) -> Result<Finished, Failure> {
        let used_ids: Vec<_> = request
            .messages
            .iter()
            .flat_map(|message| &message.tool_calls)
            .map(|call| call.id.clone())
            .collect();
        let (policy, since) = (router.policy(), tokio::time::Instant::now());
        let (mut attempts, mut reasks) = (Vec::<Attempt>::new(), 0);
        loop {
            // All rounds share the one budget.
            let mut left = policy.clone();
            (left.max_calls, left.deadline) = (
                policy.max_calls.saturating_sub(attempts.len()),
                policy.deadline.saturating_sub(since.elapsed()),
            );
            let mut reply = match fetch(&router.clone().with_policy(left), &request, streams).await
            {
                Err(error)
                    if error.refused == Some(Feature::Tools)
                        && request.extra.contains_key("tools") =>
                {
                    attempts.extend(error.attempts);
                    withdraw(&mut request);
                    self.tools.describe_in(&mut request.messages);
                    continue;
                }
                reply => reply.map_err(|error| Failure::from(error).after(&attempts))?,
            };
            attempts.append(&mut reply.attempts);
            let mut parser = self.tools.parser().avoiding(used_ids.iter().cloned());
            reply.clone().into_events().into_iter().for_each(|event| _ = parser.push(event));
            let parsed = parser.finish().1;
            // A reply that hit its token limit would hit it again, so it goes out as cut, without its calls.
            let Some(faults) = self.faults(&parsed).filter(|_| !reply.is_cut()) else {
                reply.attempts = attempts;
                return Ok(finished(reply, parsed, reasks > 0));
            };
            if reasks == policy.max_reasks || attempts.len() >= policy.max_calls {
                return Err(Failure::no_valid_answer(format!(
                    "the model made no valid tool call; it was last told: {faults}"
                ))
                .after(&attempts));
            }
            let said = reply.tool_calls.iter().fold(reply.content.clone(), |said, call| {
                said + call.name.as_deref().unwrap_or_default() + &call.arguments
            });
            request.messages.extend([
                Message::assistant(said),
                Message::user(format!(
                    "{faults}\nNo call was run. Reply again, with all the calls that you need."
                )),
            ]);
            reasks += 1;
        }
    }
}

async fn fetch(
    router: &Router,
    request: &ChatRequest,
    streams: bool,
) -> Result<ChatReply, ChatError> {
    if !streams {
        return router.chat(request).await;
    }
    let (mut events, mut reply) = (router.stream(request), ChatReply::default());
    while let Some(event) = events.try_next().await? {
        reply.push(event);
    }
    Ok(reply)
}

fn finished(mut reply: ChatReply, mut parsed: Parsed, was_reasked: bool) -> Finished {
    let is_cut = reply.is_cut();
    parsed.calls.retain(|_| !is_cut);
    let was_mended = !parsed.calls.is_empty()
        && (parsed.text != reply.content
            || parsed
                .calls
                .iter()
                .any(|call| !call.repairs.is_empty() || !call.defaults.is_empty()));
    let whole = |(index, call): (u32, ladder::tool_calls::Call)| {
        let mut delta = ToolCallDelta::default();
        (delta.index, delta.arguments) = (Some(index), call.arguments.to_string());
        (delta.id, delta.name, delta.extra) = (Some(call.id), Some(call.name), call.extra);
        delta
    };
    reply.tool_calls = (0..).zip(parsed.calls).map(whole).collect();
    (reply.content, reply.reasoning) = (parsed.text, parsed.reasoning);
    if !reply.tool_calls.is_empty() {
        (reply.content, reply.finish) =
            (reply.content.trim().to_owned(), Some(FinishReason::ToolCalls));
    } else if !is_cut {
        reply.finish = Some(FinishReason::Stop);
    }
    let mut finished = Finished::from(reply);
    let climbed = [(was_mended, Rung::LocalRepair), (was_reasked, Rung::AskAgain)]
        .into_iter()
        .filter(|(is_so, _)| *is_so);
    finished.rung = climbed.map(|(_, rung)| rung).fold(finished.rung, Rung::max);
    finished
}
