//! The many shapes of an error body, read into one.

use serde_json::Value;

use super::Waits;
use crate::unparsed::Unparsed;

/// The statuses that OpenRouter's names for errors stand for.
const STATUSES: [(&str, u16); 9] = [
    ("rate_limit", 429),
    ("authentication", 401),
    ("payment_required", 402),
    ("permission_denied", 403),
    ("not_found", 404),
    ("timeout", 504),
    ("invalid_", 400),
    ("_exceeded", 400),
    ("content_policy", 400),
];

pub struct Complaint {
    pub status: u16,
    /// Only the messages. The rest of a body can hold the user's text and id.
    pub message: String,
    /// Its codes and types, for matching.
    labels: String,
    /// The server's name for it, if that is a plain word.
    pub code: Option<String>,
    pub waits: Waits,
    /// Whether the body was an API's error, and not some web server's page.
    pub is_from_api: bool,
    /// What the model wrote, if the server could not parse it as the JSON or the call that was asked for.
    pub unparsed: Option<Unparsed>,
}

impl Complaint {
    pub fn from_body(status: u16, body: &[u8], waits: Waits) -> Self {
        let Ok(body) = serde_json::from_slice::<Value>(body) else {
            let message = String::from_utf8_lossy(&body[..body.len().min(4096)]);
            let message = if message.trim_start().starts_with('<') {
                String::new()
            } else {
                message.into_owned()
            };
            return Self {
                status,
                unparsed: Unparsed::in_message(&message),
                message,
                labels: String::new(),
                code: None,
                waits,
                is_from_api: false,
            };
        };
        // Gemini wraps its error in a list.
        let body = body.get(0).unwrap_or(&body);
        let found = Self::embedded(body.get("error").unwrap_or(body));
        Self { status, waits: waits.or(found.waits), ..found }
    }

    /// An error object, whose own code stands for the status.
    pub fn embedded(error: &Value) -> Self {
        let metadata = &error["metadata"];
        let labels = [
            &error["code"],
            &error["type"],
            &error["param"],
            &error["error_type"],
            &metadata["error_type"],
            &metadata["limit_source"],
        ];
        let labels = labels.iter().filter_map(|label| label.as_str()).collect::<Vec<_>>().join(" ");
        let number = |code: &Value| {
            code.as_u64()
                .or_else(|| code.as_str()?.parse().ok())
                .and_then(|code| u16::try_from(code).ok())
        };
        let status = [&error["code"], &error["http_status"]]
            .into_iter()
            .filter_map(number)
            .find(|code| (400..600).contains(code));
        let named =
            || STATUSES.iter().find(|(name, _)| labels.contains(name)).map(|(_, status)| *status);
        // OpenRouter says only "Provider returned error", and passes the cause on in `raw`.
        let raw = metadata["raw"]
            .as_str()
            .map(|raw| serde_json::from_str(raw).unwrap_or_else(|_| Value::from(raw)));
        let messages = [message_of(error), message_of(raw.as_ref().unwrap_or(&metadata["raw"]))];
        let message = messages.into_iter().flatten().collect::<Vec<_>>().join(": ");
        let generation =
            error["failed_generation"].as_str().map(|text| Unparsed::Text(text.into()));
        Self {
            status: status.or_else(named).unwrap_or(502),
            unparsed: generation.or_else(|| Unparsed::in_message(&message)),
            message,
            waits: Waits::from_error(error),
            labels,
            code: [&error["code"], &metadata["error_type"]]
                .into_iter()
                .filter_map(Value::as_str)
                .find(is_name)
                .map(str::to_owned),
            is_from_api: true,
        }
    }

    /// Whether any of `phrases`, which are in lower case, is in the message or the labels.
    pub fn says(&self, phrases: &[&str]) -> bool {
        let said = format!("{} {}", self.message, self.labels).to_lowercase();
        phrases.iter().any(|phrase| said.contains(phrase))
    }

    /// Whether `parameter` is a word of it, and not just part of the name of the `model`.
    pub fn names(&self, parameter: &str, model: Option<&str>) -> bool {
        let said = format!("{} {}", self.message, self.labels);
        // A model may be called `m`, which is in `temperature`.
        let model = model.filter(|model| model.to_lowercase().contains(parameter));
        let said = model.map_or(said.clone(), |model| said.replace(model, " "));
        said.split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| word.eq_ignore_ascii_case(parameter))
    }

    /// The number that follows `phrase` in the message.
    pub fn number_after(&self, phrase: &str) -> Option<u32> {
        let (_, rest) = self.message.split_once(phrase)?;
        rest.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }
}

fn is_name(code: &&str) -> bool {
    (1..=64).contains(&code.len())
        && code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
}

fn message_of(error: &Value) -> Option<String> {
    let error = error.get(0).unwrap_or(error);
    let places =
        [error, &error["message"], &error["error"]["message"], &error["error"], &error["detail"]];
    let text = places.into_iter().find_map(Value::as_str).map(str::to_owned);
    text.or_else(|| places.into_iter().find_map(field_faults))
}

/// A server that is built on pydantic lists the fields that it refuses, each with its path.
fn field_faults(error: &Value) -> Option<String> {
    let fault = |fault: &Value| {
        let field = fault["loc"].as_array()?.iter().rev().find_map(Value::as_str)?;
        Some(format!("{field}: {}", fault["msg"].as_str()?))
    };
    Some(error["detail"].as_array()?.iter().filter_map(fault).collect::<Vec<_>>().join("; "))
}
