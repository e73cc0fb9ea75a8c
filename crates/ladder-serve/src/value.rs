//! Content that is valid for a `response_format`.

use std::sync::{Arc, LazyLock};

use futures_util::TryStreamExt;
use ladder::{
    Answer, AskEvent, Asker, Json, Question, Settled,
    llm_core::{ChatEvent, Emitter, ResponseFormat, Schema, Violation, Violations},
    llm_router::Router,
};

use crate::{
    compiled::Compiled,
    failure::Failure,
    finished::{Finished, Progress},
};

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
pub async fn schema(
    format: &ResponseFormat,
    cache: &Compiled<Arc<dyn Schema>>,
) -> Result<Option<Arc<dyn Schema>>, Failure> {
    let compile = |source: Json| match ladder::Schema::new(source) {
        Ok(schema) => Ok(Arc::new(schema) as _),
        Err(error) => Err(Failure::bad_request(format!("in the format, {error}"))),
    };
    Ok(match format {
        ResponseFormat::JsonObject => Some(Arc::new(AnyObject)),
        ResponseFormat::JsonSchema(source) => {
            Some(cache.get(source.as_str(), || source.clone(), compile).await?)
        }
        _ => None,
    })
}

pub fn finished(answer: Answer) -> Finished {
    Finished::answered(answer, |reply, value| reply.content = value.to_string())
}

/// Streams from the upstream, whose timeout then counts only silence. If `is_eager`, what is settled is sent on.
pub async fn stream(
    router: &Router,
    question: &Question,
    is_eager: bool,
    out: &Emitter<Progress>,
) -> Result<Finished, Failure> {
    let mut settled = Settled::new(question.schema.clone());
    let mut events = router.ask_stream(question);
    while let Some(event) = events.try_next().await? {
        match event {
            AskEvent::Partial(partial) if is_eager => match settled.advance(&partial) {
                "" => {}
                more => out.emit(Progress::Piece(ChatEvent::Text(more.to_owned()))).await,
            },
            AskEvent::Answer(answer) if is_eager => {
                let rest = settled.finish(&answer.value).ok_or_else(Failure::taken_back)?;
                return Ok(Finished::answered(answer, |reply, _| reply.content = rest));
            }
            AskEvent::Answer(answer) => return Ok(finished(answer)),
            _ => {}
        }
    }
    Err(Failure::ended())
}
