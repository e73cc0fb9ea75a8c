//! The two APIs' requests and replies.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Error, Finding, Source};

const TEMPERATURE: f64 = 0.1;

/// Which of Perplexity's APIs to speak.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    /// `/v1/agent`, by default with the model `perplexity/sonar`.
    #[default]
    Agent,
    /// `/chat/completions`, by default with `sonar-pro`. It is reported retired, but gateways speak it.
    Sonar,
}

impl Api {
    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Agent => "/v1/agent",
            Self::Sonar => "/chat/completions",
        }
    }

    pub(crate) fn request(
        self,
        model: Option<&str>,
        instructions: Option<&str>,
        input: &str,
    ) -> Value {
        match self {
            // Any unknown field is a 400, and a bare model does not search.
            Self::Agent => {
                let model = model.unwrap_or("perplexity/sonar");
                let search = json!({"type": "web_search"});
                let mut body = json!({"model": model, "input": input, "temperature": TEMPERATURE, "tools": [search], "tool_choice": search});
                if let Some(instructions) = instructions {
                    body["instructions"] = instructions.into();
                }
                body
            }
            Self::Sonar => {
                let system = instructions.map(|text| json!({"role": "system", "content": text}));
                let messages: Vec<_> =
                    system.into_iter().chain([json!({"role": "user", "content": input})]).collect();
                json!({"model": model.unwrap_or("sonar-pro"), "messages": messages, "temperature": TEMPERATURE})
            }
        }
    }

    /// The finding in a reply under HTTP 200, which may still report a failure.
    pub(crate) fn finding(self, body: &Value) -> Result<Finding, Error> {
        let list = |value: &'_ Value| value.as_array().cloned().unwrap_or_default();
        let sources = |results: &Value| {
            list(results)
                .iter()
                .filter_map(|result| Source::deserialize(result).ok())
                .collect::<Vec<_>>()
        };
        let (text, sources, is_cut): (String, Vec<_>, _) = match self {
            Self::Agent => {
                let output = list(&body["output"]);
                let items =
                    |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
                let parts: Vec<_> =
                    items("message").flat_map(|item| list(&item["content"])).collect();
                let texts = parts
                    .iter()
                    .filter(|part| part["type"] == "output_text")
                    .filter_map(|part| part["text"].as_str());
                (
                    texts.collect(),
                    items("search_results").flat_map(|item| sources(&item["results"])).collect(),
                    body["status"] == "incomplete",
                )
            }
            Self::Sonar => {
                let mut found = sources(&body["search_results"]);
                if found.is_empty() {
                    let cited = |url: &Value| {
                        Some(Source { url: url.as_str()?.to_owned(), ..Source::default() })
                    };
                    found.extend(list(&body["citations"]).iter().filter_map(cited));
                }
                let choice = &body["choices"][0];
                (
                    choice["message"]["content"].as_str().unwrap_or_default().to_owned(),
                    found,
                    choice["finish_reason"].as_str().is_some_and(|reason| reason != "stop"),
                )
            }
        };
        let tokens = |names: [&str; 2]| {
            names.iter().find_map(|name| body["usage"][name].as_u64()).unwrap_or(0)
        };
        let finding = Finding {
            text,
            sources,
            model: body["model"].as_str().map(str::to_owned),
            input_tokens: tokens(["input_tokens", "prompt_tokens"]),
            output_tokens: tokens(["output_tokens", "completion_tokens"]),
            cost: cost(body),
            calls: 1,
        };
        let code = body["error"]["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        if let Some(code) = code.filter(|code| *code >= 400) {
            return Err(failure(code, body));
        }
        match body["status"].as_str() {
            _ if is_cut => Err(Error::Cut(Box::new(finding))),
            None | Some("completed")
                if body["error"].is_null() && !finding.text.trim().is_empty() =>
            {
                Ok(finding)
            }
            status => Err(Error::Unavailable(complaint(body).unwrap_or_else(|| {
                line(status.filter(|status| *status != "completed").unwrap_or("the reply is empty"))
            }))),
        }
    }
}

pub fn cost(body: &Value) -> Option<f64> {
    body["usage"]["cost"]["total_cost"].as_f64()
}

fn line(text: &str) -> String {
    text.chars().take(300).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

fn complaint(body: &Value) -> Option<String> {
    body["error"]["message"].as_str().or(body["error"].as_str()).map(line)
}

/// The failure that an HTTP error stands for.
pub fn failure(status: u16, body: &Value) -> Error {
    let cause = complaint(body)
        .map_or_else(|| format!("HTTP {status}"), |said| format!("HTTP {status}: {said}"));
    let signs =
        ["chat_completions_not_available", "agent_api_migration_required", "now the Agent API"];
    match status {
        403 if signs.iter().any(|sign| body["error"].to_string().contains(sign)) => {
            Error::SonarRetired
        }
        401..=403 => Error::Key(cause),
        408 | 429 | 500.. => Error::Unavailable(cause),
        _ => Error::Rejected(cause),
    }
}
