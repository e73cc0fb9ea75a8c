//! Content that is valid for a `response_format`.

use std::sync::{Arc, LazyLock};

use futures_util::TryStreamExt;
use ladder::{
    AskEvent, Asker, Json, Question,
    llm_core::{
        AskError, BoxStream, ChatReply, ChatRequest, ResponseFormat, Schema, Violation, Violations,
    },
    llm_router::Router,
};

use crate::{failure::Failure, response::Finished};

/// What `json_object` demands. It has no shape to show, since the client's prompt gives that.
struct AnyObject;

impl Schema for AnyObject {
    fn source(&self) -> &Json {
        static SOURCE: LazyLock<Json> =
            LazyLock::new(|| serde_json::json!({"type": "object"}).into());
        &SOURCE
    }

    fn shape(&self) -> &str {
        ""
    }

    fn validate(&self, value: &Json) -> Result<(), Violations> {
        if value.as_str().starts_with('{') {
            Ok(())
        } else {
            Err(Violation::new("", "it is not a JSON object").into())
        }
    }
}

/// The schema that `format` demands, if it demands any.
pub fn schema(format: &ResponseFormat) -> Result<Option<Arc<dyn Schema>>, Failure> {
    Ok(match format {
        ResponseFormat::JsonObject => Some(Arc::new(AnyObject)),
        ResponseFormat::JsonSchema(source) => Some(Arc::new(
            ladder::Schema::new(source.clone())
                .map_err(|error| Failure::bad_request(format!("in `response_format`, {error}")))?,
        )),
        _ => None,
    })
}

/// If the client `streams`, so does the upstream, whose timeout then counts only silence.
pub async fn ask(
    router: &Router,
    request: ChatRequest,
    schema: Arc<dyn Schema>,
    streams: bool,
) -> Result<Finished, Failure> {
    let mut question = Question::from(request);
    question.schema = Some(schema);
    let answer = match streams {
        true => {
            last(router.ask_stream(&question), |event| match event {
                AskEvent::Answer(answer) => Some(answer),
                _ => None,
            })
            .await?
        }
        false => router.ask(&question).await?,
    };
    Ok(Finished::answered(answer, |value| ChatReply::text(value.as_str())))
}

/// The answer that ends `events`, which `pick` knows from the rest.
pub async fn last<E, T>(
    mut events: BoxStream<'_, Result<E, AskError>>,
    pick: fn(E) -> Option<T>,
) -> Result<T, Failure> {
    while let Some(event) = events.try_next().await? {
        if let Some(answer) = pick(event) {
            return Ok(answer);
        }
    }
    Err(Failure::no_valid_answer("the stream ended without an answer; try again".into()))
}
