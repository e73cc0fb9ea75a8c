//! Tool calls that are real and valid, however the model wrote them.

use std::sync::Arc;

use ladder::{
    Json, Question,
    llm_core::{
        ChatReply, ChatRequest, ClimbEvent, FinishReason, Schema, ToolCallDelta, json::View,
    },
    llm_router::Router,
    tool_calls::{Call, Parsed, ToolChoice, Toolbox},
};

use crate::{answer, failure::Failure, response::Finished};

/// The tools of a request, and what it demands of their use.
pub struct Offer {
    tools: Toolbox,
    choice: ToolChoice,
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
        let mut choice = only.map(ToolChoice::forcing).unwrap_or_default();
        choice.is_required |= word.as_deref() == Some("required");
        choice.allowed = choice.allowed.or(allowed);
        choice.is_single = request
            .extra
            .get("parallel_tool_calls")
            .is_some_and(|is_parallel| is_parallel.as_str() == "false");
        Ok((!functions.is_empty()).then_some(Self { tools, choice }))
    }

    /// The model's turn: sound calls, or else text, which must fit `schema` if there is one.
    pub async fn turn(
        self,
        router: &Router,
        mut request: ChatRequest,
        schema: Option<Arc<dyn Schema>>,
        streams: bool,
    ) -> Result<Finished, Failure> {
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
        let mut judge = self.tools.judge(&request, self.choice);
        if question.schema.is_some() {
            judge = judge.or_answer(&value_judge);
        }
        let answer = match streams {
            true => {
                answer::last(router.climb_stream(&request, &judge), |event| match event {
                    ClimbEvent::Answer(answer) => Some(answer),
                    _ => None,
                })
                .await?
            }
            false => router.climb(&request, &judge).await?,
        };
        let mut finished = Finished::answered(answer, reply);
        // A client parses the content of a reply to a format, so it must be that or nothing.
        if question.schema.is_some() && !finished.reply.tool_calls.is_empty() {
            finished.reply.content.clear();
        }
        Ok(finished)
    }
}

fn reply(parsed: Parsed) -> ChatReply {
    let whole = |(index, call): (u32, Call)| {
        let mut delta = ToolCallDelta::default();
        delta.index = Some(index);
        delta.id = Some(call.id);
        delta.name = Some(call.name);
        delta.arguments = call.arguments.to_string();
        delta.extra = call.extra;
        delta
    };
    let mut reply = ChatReply::text(parsed.text);
    reply.reasoning = parsed.reasoning;
    let mut fields = parsed.metadata.reasoning_turn.extra;
    let details = fields.remove("reasoning_details");
    reply.reasoning_details = details.and_then(|details| details.decode().ok()).unwrap_or_default();
    reply.reasoning_field = fields.into_keys().next();
    reply.tool_calls = (0..).zip(parsed.calls).map(whole).collect();
    if !reply.tool_calls.is_empty() {
        reply.content = reply.content.trim().to_owned();
        reply.finish = Some(FinishReason::ToolCalls);
    } else if !parsed.metadata.is_complete {
        reply.finish = parsed.metadata.finish;
    }
    reply
}
