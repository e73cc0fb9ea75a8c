//! Tool calls that are real and valid, however the model wrote them.

use std::sync::Arc;

use futures_util::TryStreamExt;
use ladder::{
    Answer, Json, Question,
    llm_core::{
        ChatEvent, ChatReply, ChatRequest, ClimbEvent, Emitter, FinishReason, Schema,
        ToolCallDelta, json::View,
    },
    llm_router::Router,
    tool_calls::{Call, Parsed, ToolChoice, Toolbox},
};

use crate::{
    compiled::Compiled,
    eager::Arguments,
    failure::Failure,
    finished::{Finished, Progress},
    prose::Prose,
};

/// The tools of a request, and what it demands of their use.
pub struct Offer {
    tools: Arc<Toolbox>,
    choice: ToolChoice,
}

/// How a turn is streamed.
#[derive(Clone, Copy)]
pub struct Streaming<'a> {
    pub out: &'a Emitter<Progress>,
    pub is_eager: bool,
}

fn compile(list: &Json) -> Result<Arc<Toolbox>, Failure> {
    let mut functions =
        list.view().items().ok_or_else(|| Failure::bad_request("`tools` must be a list"))?;
    if functions.iter().any(|tool| tool.get("custom").is_some()) {
        return Err(Failure::bad_request("custom tools are not supported; send them as functions"));
    }
    // Other kinds, such as a provider's own web search, are run upstream.
    functions.retain(|tool| {
        tool.get("type").and_then(View::string).is_none_or(|kind| kind == "function")
    });
    let tools = ladder::declared_tools(&Json::encode(&functions).unwrap_or_default());
    Ok(tools.map_err(|error| Failure::bad_request(format!("in `tools`, {error}")))?.into())
}

impl Offer {
    /// None if the request has no functions, or forbids their use.
    pub async fn of(
        request: &ChatRequest,
        cache: &Compiled<Arc<Toolbox>>,
    ) -> Result<Option<Self>, Failure> {
        let choice = request.extra.get("tool_choice").map(Json::view);
        let limited = choice.and_then(|choice| choice.get("allowed_tools"));
        let word =
            limited.and_then(|limited| limited.get("mode")).or(choice).and_then(View::string);
        let name = |tool: View| tool.get("function")?.get("name")?.string();
        let only = choice.and_then(name);
        let allowed = limited.and_then(|limited| {
            Some(limited.get("tools")?.items()?.into_iter().filter_map(name).collect())
        });
        let Some(list) = request.extra.get("tools").filter(|_| word.as_deref() != Some("none"))
        else {
            return Ok(None);
        };
        let tools = cache.get(list, compile).await?;
        if only.as_ref().is_some_and(|only| tools.declarations().all(|tool| tool.name != *only)) {
            return Err(Failure::bad_request(
                "`tool_choice` names a function that is not in `tools`",
            ));
        }
        let mut choice = only.map(ToolChoice::forcing).unwrap_or_default();
        choice.is_required |= word.as_deref() == Some("required");
        choice.allowed = choice.allowed.or(allowed);
        choice.is_single = request
            .extra
            .get("parallel_tool_calls")
            .is_some_and(|is_parallel| is_parallel.as_str() == "false");
        let has_functions = tools.declarations().next().is_some();
        Ok(has_functions.then_some(Self { tools, choice }))
    }

    /// The model's turn: sound calls, or else text, which must fit `schema` if there is one.
    pub async fn turn(
        &self,
        router: &Router,
        mut request: ChatRequest,
        schema: Option<Arc<dyn Schema>>,
        streaming: Option<Streaming<'_>>,
    ) -> Result<Finished, Failure> {
        let has_format = schema.is_some();
        let mut question = Question::from(ChatRequest::default());
        question.schema = schema;
        let value_judge = router.value_judge(&question);
        if let Some(schema) = &question.schema {
            let shape = schema.shape();
            let lead = if shape.is_empty() { "." } else { ", in this shape:\n" };
            request.instruct(&format!(
                "When you call no tool, answer with valid JSON only{lead}{shape}"
            ));
        }
        let mut judge = self.tools.judge(&request, self.choice.clone());
        if has_format {
            judge = judge.or_answer(&value_judge);
        }
        let Some(Streaming { out, is_eager }) = streaming else {
            return Ok(finished(router.climb(&request, &judge).await?, has_format));
        };

        // Where a call or a value is owed, the model's text may turn out to be that.
        let mut prose = (!has_format && !self.choice.is_required).then(|| Prose::new(&self.tools));
        let mut arguments = judge
            .forced_tool()
            .filter(|_| is_eager)
            .map(|(name, schema)| Arguments::new(name, schema));
        let mut events = router.climb_stream(&request, &judge);
        while let Some(event) = events.try_next().await? {
            let pieces = match (event, &mut prose, &mut arguments) {
                (ClimbEvent::Answer(answer), prose, arguments) => {
                    let text = answer.value.text.clone();
                    let mut finished = finished(answer, has_format);
                    prose.iter().for_each(|prose| prose.leave_unsent(&text, &mut finished.reply));
                    arguments
                        .iter()
                        .try_for_each(|arguments| arguments.leave_unsent(&mut finished.reply))?;
                    return Ok(finished);
                }
                (ClimbEvent::Reply(event @ (ChatEvent::Model(_) | ChatEvent::Attempts(_))), ..) => {
                    vec![event]
                }
                (ClimbEvent::Reply(event), Some(prose), _) => prose.push(event)?,
                (ClimbEvent::Reply(event), _, Some(arguments)) => {
                    arguments.push(event).into_iter().collect()
                }
                _ => Vec::new(),
            };
            for piece in pieces {
                out.emit(Progress::Piece(piece)).await;
            }
        }
        Err(Failure::ended())
    }
}

fn finished(answer: Answer<Parsed>, has_format: bool) -> Finished {
    let whole = |(index, call): (u32, Call)| {
        let mut delta = ToolCallDelta::default();
        delta.index = Some(index);
        delta.id = Some(call.id);
        delta.name = Some(call.name);
        delta.arguments = call.arguments.to_string();
        delta.extra = call.extra;
        delta
    };
    Finished::answered(answer, |reply: &mut ChatReply, parsed| {
        reply.reasoning = parsed.reasoning;
        reply.tool_calls = (0..).zip(parsed.calls).map(whole).collect();
        if reply.tool_calls.is_empty() {
            reply.content = parsed.text;
            reply.finish = if parsed.metadata.is_complete {
                Some(FinishReason::Stop)
            } else {
                parsed.metadata.finish
            };
        } else {
            // A client parses the content of a reply to a format, so it must be that or nothing.
            reply.content = if has_format { "" } else { parsed.text.trim() }.to_owned();
            reply.finish = Some(FinishReason::ToolCalls);
        }
    })
}
