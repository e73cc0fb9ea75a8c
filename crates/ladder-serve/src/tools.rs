//! Tool calls that are real and valid, however the model wrote them.

use std::sync::Arc;

use futures_util::TryStreamExt;
use ladder::{
    Json,
    jsonfix::{Certainty, Ending, Options},
    llm_core::{
        Attempt, ChatError, ChatModel, ChatReply, ChatRequest, Feature, FinishReason, Message,
        ResponseFormat, Rung, Schema, ToolCallDelta, json::View,
    },
    llm_router::Router,
    tool_calls::{Parsed, Toolbox},
};
use tokio::time::Instant;

use crate::{answer, failure::Failure, response::Finished};

/// The fields of a request that mean nothing without its tools.
const FIELDS: [&str; 3] = ["tools", "tool_choice", "parallel_tool_calls"];

/// The tools of a request, and what it demands of their use.
pub struct Offer {
    tools: Toolbox,
    is_required: bool,
    /// The only tools that may be called, if not all.
    allowed: Option<Vec<String>>,
    is_parallel: bool,
}

/// `router` from its model `first` on, with what is left of the budget after `attempts`.
fn rest_of(router: &Router, first: usize, attempts: &[Attempt], since: Instant) -> Router {
    let mut left = router.policy().clone();
    left.max_calls = left.max_calls.saturating_sub(attempts.len());
    left.deadline = left.deadline.saturating_sub(since.elapsed());
    router
        .clone()
        .with_policy(left)
        .with_models(router.models().iter().skip(first).cloned().collect())
}

fn withdraw(request: &mut ChatRequest) {
    request.extra.retain(|name, _| !FIELDS.contains(&name.as_str()));
}

impl Offer {
    /// None if the request has no functions, or forbids their use.
    pub fn of(request: &ChatRequest) -> Result<Option<Self>, Failure> {
        let choice = request.extra.get("tool_choice").map(Json::view);
        let limited = choice.and_then(|choice| choice.get("allowed_tools"));
        let word =
            limited.and_then(|limited| limited.get("mode")).or(choice).and_then(View::string);
        let name = |tool: View| tool.get("function")?.get("name")?.string();
        let only = choice.and_then(name);
        let allowed = limited.and_then(|limited| {
            Some(limited.get("tools")?.items()?.into_iter().filter_map(name).collect())
        });
        let Some(list) = request
            .extra
            .get("tools")
            .filter(|list| list.as_str() != "null" && word.as_deref() != Some("none"))
        else {
            return Ok(None);
        };
        let mut functions =
            list.view().items().ok_or_else(|| Failure::bad_request("`tools` must be a list"))?;
        if functions.iter().any(|tool| tool.get("custom").is_some()) {
            return Err(Failure::bad_request(
                "custom tools are not supported; send them as functions",
            ));
        }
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
            allowed: only.map(|only| vec![only]).or(allowed),
            is_parallel: request
                .extra
                .get("parallel_tool_calls")
                .is_none_or(|is_parallel| is_parallel.as_str() != "false"),
        }))
    }

    /// What the model must be told, if its reply cannot be passed on.
    fn faults(&self, parsed: &Parsed) -> Option<String> {
        if let Some(faults) = parsed.faults() {
            return Some(faults);
        }
        let is_missing = self.is_required && parsed.calls.is_empty();
        match &self.allowed {
            Some(allowed)
                if is_missing || parsed.calls.iter().any(|call| !allowed.contains(&call.name)) =>
            {
                Some(format!("Call {}, and no other tool.", allowed.join(" or ")))
            }
            _ if is_missing => Some("You must call one of the tools.".into()),
            _ if !self.is_parallel && parsed.calls.len() > 1 => {
                Some("Make only one call at a time.".into())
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
        let (policy, since) = (router.policy(), Instant::now());
        let (mut attempts, mut corrections, mut first) = (Vec::<Attempt>::new(), Vec::new(), 0);
        loop {
            let mut corrected = request.clone();
            corrected.messages.extend(corrections.concat());
            let mut reply =
                match fetch(&rest_of(router, first, &attempts, since), &corrected, streams).await {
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
                let asked = if corrections.is_empty() { Rung::StrictParse } else { Rung::AskAgain };
                return Ok(finished(
                    reply,
                    parsed,
                    if first > 0 { Rung::NextModel } else { asked },
                ));
            };
            let is_given_up = corrections.len() >= policy.max_reasks;
            first += usize::from(is_given_up);
            if first >= router.models().len() || attempts.len() >= policy.max_calls {
                return Err(Failure::no_valid_answer(format!(
                    "the model made no valid tool call; it was last told: {faults}"
                ))
                .after(&attempts));
            }
            if is_given_up {
                corrections.clear();
                continue;
            }
            let said = reply.tool_calls.iter().fold(reply.content.clone(), |said, call| {
                said + call.name.as_deref().unwrap_or_default() + &call.arguments
            });
            corrections.push([
                Message::assistant(said),
                Message::user(format!(
                    "{faults}\nNo call was run. Reply again, with all the calls that you need."
                )),
            ]);
        }
    }

    /// With a format too, the reply is calls, or else valid content.
    pub async fn calls_or_answer(
        &self,
        router: &Router,
        mut request: ChatRequest,
        schema: Arc<dyn Schema>,
        streams: bool,
    ) -> Result<Finished, Failure> {
        let (policy, since, mut offered) = (router.policy(), Instant::now(), request.clone());
        if !policy.native_format {
            offered.format = ResponseFormat::Text;
        }
        let mut turn = self.turn(router, offered, streams).await?;
        let Finished { reply, rung } = &mut turn;
        if !reply.tool_calls.is_empty() {
            reply.content.clear();
            return Ok(turn);
        } else if self.is_required {
            return Err(Failure::no_valid_answer(
                "the reply was cut off before its tool call; raise the token limit".into(),
            )
            .after(&reply.attempts));
        }
        let most = if policy.local_repair { Certainty::Sure } else { Certainty::Exact };
        let read = Options::new().with_schema(&*schema).repair(&reply.content).ok();
        if let Some(read) = read.filter(|read| {
            read.certainty <= most && read.ending == Ending::Complete && !reply.is_cut()
        }) {
            *rung = if read.repairs.is_empty() { *rung } else { Rung::LocalRepair.max(*rung) };
            reply.content = read.value.into_owned();
            return Ok(turn);
        }
        withdraw(&mut request);
        let answer =
            answer::ask(&rest_of(router, 0, &reply.attempts, since), request, schema, streams)
                .await;
        let mut answer = answer.map_err(|failure| failure.after(&reply.attempts))?;
        answer.reply.attempts.splice(..0, turn.reply.attempts);
        answer.rung = answer.rung.max(Rung::AskAgain);
        Ok(answer)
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

fn finished(mut reply: ChatReply, mut parsed: Parsed, climbed: Rung) -> Finished {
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
    finished.rung = finished.rung.max(climbed).max(if was_mended {
        Rung::LocalRepair
    } else {
        Rung::StrictParse
    });
    finished
}
