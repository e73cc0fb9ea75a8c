//! A Rust type as a schema, and as the answer to a question.

use std::{fmt, marker::PhantomData};

use llm_core::{
    Answer, AskError, AskErrorKind, Asker, BoxFuture, ChatRequest, Check, Complaint, Json,
    Question, Repaired, Schema, Violation, Violations,
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::Error;

/// Typed questions for any [`Asker`]: a `Ladder`, a cache, a vote, or a router over a client of your own.
pub trait AskFor: Asker + Sized {
    /// A `T` that answers `prompt`. Its doc comments are shown to the model.
    ///
    /// # Errors
    /// If no model gives a `T`.
    fn ask_for<T: DeserializeOwned + JsonSchema + 'static>(
        &self,
        prompt: &str,
    ) -> impl Future<Output = Result<T, Error>> + Send {
        async move { Ok(TypedQuestion::new(prompt)?.ask(self).await?.value) }
    }

    /// [`ask_for`](Self::ask_for) for a program with no async runtime. It blocks this thread.
    ///
    /// # Errors
    /// If no model gives a `T`.
    fn ask_blocking<T: DeserializeOwned + JsonSchema + Send + 'static>(
        &self,
        prompt: &str,
    ) -> Result<T, Error> {
        let ask = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.map_err(Error::Runtime)?.block_on(self.ask_for(prompt))
        };
        // A runtime cannot be started on a thread that is running another.
        let asked = std::thread::scope(|scope| scope.spawn(ask).join());
        asked.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl<A: Asker> AskFor for A {}

/// A question for a `T`, with its messages, sampling and checks.
///
/// ```
/// use ladder::TypedQuestion;
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Stay { arrival: u8, departure: u8 }
///
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), ladder::Error> {
/// # let replies = [r#"{"arrival": 9, "departure": 4}"#, r#"{"arrival": 4, "departure": 9}"#];
/// # let server = test_support::Server::new(replies.map(test_support::Response::chat));
/// # let ladder = ladder::Ladder::endpoint(&server.url, "m")?;
/// let answer = TypedQuestion::<Stay>::new("We leave on the 9th, having come on the 4th.")?
///     .with_system("You read hotel bookings.")
///     .with_temperature(0.0)
///     .with_check(|stay| match stay.arrival < stay.departure {
///         true => Ok(()),
///         false => Err("the arrival must come before the departure"),
///     })
///     .ask(&ladder)
///     .await?;
/// assert_eq!((answer.value.arrival, answer.attempts.len()), (4, 2));
/// # Ok(()) }
/// ```
#[derive(derive_more::Debug)]
#[debug("{question:?}")]
#[must_use]
pub struct TypedQuestion<T> {
    question: Question,
    output: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned + JsonSchema + 'static> TypedQuestion<T> {
    /// A question of a prompt, a `Vec` of messages, or a whole [`ChatRequest`].
    ///
    /// # Errors
    /// If `T` has a schema that cannot be compiled.
    pub fn new(request: impl Into<ChatRequest>) -> Result<Self, Error> {
        let source = Json::encode(&schemars::schema_for!(T))
            .map_err(|error| jsonfix::SchemaError::Syntax(error.to_string()))?;
        let schema = Typed::<T> { schema: jsonfix::Schema::new(source)?, output: PhantomData };
        Ok(Self {
            question: Question::from(request.into()).with_schema(schema),
            output: PhantomData,
        })
    }

    /// Adds standing instructions.
    pub fn with_system(mut self, text: &str) -> Self {
        self.question.request.instruct(text);
        self
    }

    /// Sets the sampling temperature.
    pub fn with_temperature(mut self, temperature: f64) -> Self {
        self.question.request.temperature = Some(temperature);
        self
    }

    /// Sets the nucleus sampling threshold.
    pub fn with_top_p(mut self, top_p: f64) -> Self {
        self.question.request.top_p = Some(top_p);
        self
    }

    /// Sets the sampling seed.
    pub fn with_seed(mut self, seed: i64) -> Self {
        self.question.request.seed = Some(seed);
        self
    }

    /// Sets the most tokens in a reply. It is doubled after a reply is cut off.
    pub fn with_max_tokens(mut self, max_tokens: u32) -> Self {
        self.question.request.max_tokens = Some(max_tokens);
        self
    }

    /// Adds a test of the value. The model is asked again with its error, and then the next model.
    pub fn with_check<E: fmt::Display>(
        self,
        check: impl Fn(&T) -> Result<(), E> + Send + Sync + 'static,
    ) -> Self {
        self.with_async_check(move |value| {
            std::future::ready(check(&value).map_err(|error| error.to_string()))
        })
    }

    /// Adds a test that waits, as on a database.
    pub fn with_async_check<F, E>(self, check: impl Fn(T) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: fmt::Display,
    {
        Self { question: self.question.with_check(Closure(check, self.output)), ..self }
    }

    /// The answer of `asker`, such as a `Ladder`, with its report.
    ///
    /// # Errors
    /// If no model gives a `T` that passes the checks.
    pub async fn ask(&self, asker: &dyn Asker) -> Result<Answer<T>, Error> {
        let answer = asker.ask(&self.question).await?;
        let value = answer
            .value
            .decode()
            .map_err(|error| AskError::new(AskErrorKind::NoValidAnswer, error.to_string()))?;
        Ok(answer.with_value(value))
    }
}

impl<T> From<TypedQuestion<T>> for Question {
    fn from(typed: TypedQuestion<T>) -> Self {
        typed.question
    }
}

struct Closure<C, T>(C, PhantomData<fn() -> T>);

impl<C, T, F, E> Check for Closure<C, T>
where
    C: Fn(T) -> F + Send + Sync,
    T: DeserializeOwned,
    F: Future<Output = Result<(), E>> + Send + 'static,
    E: fmt::Display,
{
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>> {
        let checked =
            value.decode().map(&self.0).map_err(|error| Complaint::new(error.to_string()));
        Box::pin(async { checked?.await.map_err(|error| Complaint::new(error.to_string())) })
    }
}

/// A type can demand more than its schema says: that a `u8` is below 256, or a date exists.
struct Typed<T> {
    schema: jsonfix::Schema,
    output: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Typed<T> {
    fn decodes(value: &Json) -> Result<(), Violations> {
        value.decode::<T>().map(drop).map_err(|error| Violation::new("", error.to_string()).into())
    }
}

impl<T: DeserializeOwned> Schema for Typed<T> {
    fn source(&self) -> &Json {
        self.schema.source()
    }

    fn shape(&self) -> &str {
        self.schema.shape()
    }

    fn validate(&self, value: &Json) -> Result<(), Violations> {
        self.schema.validate(value).and_then(|()| Self::decodes(value))
    }

    fn fit(&self, value: &Json) -> Result<Repaired, Violations> {
        let fitted = self.schema.fit(value)?;
        Self::decodes(&fitted.value).map(|()| fitted)
    }

    fn reject_echo(&self, value: &Json) -> Result<(), Violations> {
        self.schema.reject_echo(value)
    }

    /// A model that is asked for a string mostly leaves its quotes off.
    fn read_prose(&self, reply: &str) -> Option<Json> {
        let source = self.source().view();
        let is_any_text = source.get("type")?.as_str() == "\"string\""
            && ["enum", "format", "pattern"].iter().all(|keyword| source.get(keyword).is_none());
        let is_prose =
            !reply.is_empty() && !reply.starts_with(['"', '{', '[']) && !reply.contains("```");
        if is_any_text && is_prose { Json::encode(reply).ok() } else { None }
    }

    fn has_key(&self, key: &str) -> bool {
        self.schema.has_key(key)
    }
}
