//! Tool calls that are real and valid, however the model wrote them.

use std::sync::Arc;

use futures_util::TryStreamExt;
use ladder::{
    Answer, Json, Question,
    llm_core::{
        AskError, ChatEvent, ChatReply, ChatRequest, ClimbEvent, Climber, Emitter, FinishReason,
        Schema, Tool, ToolCallDelta, ToolChoice, text::excerpt,
    },
    llm_router::Router,
    tool_calls::{Call, Parsed, ToolError, Toolbox},
};

use crate::{
    compiled::Compiled,
    eager::Arguments,
    failure::Failure,
    finished::{Finished, Progress},
    origin,
    prose::Prose,
};

/// The tools that a request's reply may call.
#[derive(Clone)]
pub struct Offer(Arc<Toolbox>);

/// How a turn is streamed.
#[derive(Clone, Copy)]
pub struct Streaming<'a> {
    pub out: &'a Emitter<Progress>,
    pub is_eager: bool,
}

fn compile(declared: Vec<Tool>) -> Result<Arc<Toolbox>, Failure> {
    let mut tools = ladder::toolbox();
    for tool in declared {
        // Any other fault costs only that tool.
        if let Err(error @ ToolError::Name(_)) = tools.declare_foreign(tool) {
            return Err(Failure::bad_request(format!("in `tools`, {error}")));
        }
    }
    Ok(tools.into())
}

impl Offer {
    /// None if the request has no functions, or forbids their use. Those whose schema cannot be used
    /// at all are moved from `request` to `left_out`.
    pub async fn of(
        request: &mut ChatRequest,
        left_out: &mut Vec<String>,
        cache: &Compiled<Arc<Toolbox>>,
    ) -> Result<Option<Self>, Failure> {
        if request.tools.is_empty() || request.tool_choice.forbids_calls() {
            return Ok(None);
        }
        let mut key = String::new();
        for Tool { name, description, parameters, .. } in &request.tools {
            key += &format!("{name:?}{}:{description}{parameters}", description.len());
        }
        let tools = cache.get(&key, || request.tools.clone(), compile).await?;
        let is_usable = |name: &str| tools.declarations().any(|tool| tool.name == name);
        left_out.extend(
            request.tools.extract_if(.., |tool| !is_usable(&tool.name)).map(|tool| tool.name),
        );
        let choice = &request.tool_choice;
        if request.tools.iter().any(|tool| choice.allows(&tool.name)) {
            Ok(Some(Self(tools)))
        } else if choice.is_required {
            let name = excerpt(choice.forced().unwrap_or("a function"), 80);
            Err(Failure::bad_request(format!(
                "`tool_choice` demands {name}, which is not in `tools`, or has no usable schema there"
            )))
        } else {
            Ok(None)
        }
    }

    /// The schema of the one tool that the reply to `request` must call, if it has no other choice.
    pub fn forced_schema(&self, request: &ChatRequest) -> Option<Arc<dyn Schema>> {
        self.0.judge(request, ToolChoice::default()).forced_tool().map(|(_, schema)| schema)
    }

    /// The arguments of that call, or a list of them if there are several. Its `reply` is ready to send.
    pub async fn forced_call(
        &self,
        router: &Router,
        request: &ChatRequest,
    ) -> Result<Answer, AskError> {
        let mut answer =
            router.climb(request, &self.0.judge(request, ToolChoice::default())).await?;
        let arguments: Vec<_> = answer.value.calls.iter().map(|call| &call.arguments).collect();
        let value = match arguments[..] {
            [only] => only.clone(),
            _ => Json::encode(&arguments).unwrap_or_default(),
        };
        answer.reply = Some(finished(answer.clone(), false).reply.into());
        Ok(answer.with_value(value))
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
        let mut judge = self.0.judge(&request, ToolChoice::default());
        if has_format {
            judge = judge.or_answer(&value_judge);
        }
        let Some(Streaming { out, is_eager }) = streaming else {
            return Ok(finished(router.climb(&request, &judge).await?, has_format));
        };

        // Where a call or a value is owed, the model's text may turn out to be that.
        let mut prose =
            (!has_format && !request.tool_choice.is_required).then(|| Prose::new(&self.0));
        let mut arguments = match judge.forced_tool() {
            Some((name, schema)) if is_eager => Some(Arguments::new(name, schema)),
            _ => None,
        };
        let mut events = router.climb_stream(&request, &judge);
        while let Some(event) = events.try_next().await? {
            let pieces = match (event, &mut prose, &mut arguments) {
                (ClimbEvent::Answer(answer), prose, arguments) => {
                    let text = answer.value.text.clone();
                    let mut finished = finished(answer, has_format);
                    if let Some(prose) = prose {
                        prose.leave_unsent(&text, &mut finished.reply);
                    }
                    if let Some(arguments) = arguments {
                        arguments.leave_unsent(&mut finished.reply)?;
                    }
                    return Ok(finished);
                }
                (
                    ClimbEvent::Reply(
                        event @ (ChatEvent::Model(_)
                        | ChatEvent::Provider(_)
                        | ChatEvent::Attempts(_)),
                    ),
                    ..,
                ) => {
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
            reply.finish = match parsed.metadata.finish {
                Some(FinishReason::ToolCalls) => Some(FinishReason::Stop),
                finish => finish,
            };
        } else {
            // A client parses the content of a reply to a format, so it must be that or nothing.
            reply.content = if has_format { "" } else { parsed.text.trim() }.to_owned();
            reply.finish = Some(FinishReason::ToolCalls);
            origin::mark_calls(reply);
        }
    })
}
