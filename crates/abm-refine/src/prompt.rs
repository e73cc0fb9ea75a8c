//! What the model is asked.

use llm_core::{ChatRequest, Json, Message, ResponseFormat, json::quote};

use crate::{UNKNOWN, book::Chapter, passage::Passage, roster::Character};

const SYSTEM: &str = "You find who speaks in a novel. Choose only from the characters listed, or Unknown if the text does not show who it is. You answer with valid JSON only.";
const ANSWER: &str = r#"{"speaker": <character>, "confidence": <number from 0 to 1>}"#;
/// The Python tool's settings for a reply about one quote.
const MAX_TOKENS: u32 = 128;
const TEMPERATURE: f64 = 0.2;
const TOP_P: f64 = 0.9;
/// What a reply about a passage may spend on each quote, beyond the limit for one.
const TOKENS_PER_QUOTE: u32 = 48;

/// The characters to choose from, in the order in which they are shown.
pub struct Choices<'a> {
    pub characters: Vec<&'a Character>,
    pub narrator: Option<&'a str>,
}

/// The request about span `at`. What is the same for the whole chapter comes first, for the server to cache.
pub fn span(chapter: &Chapter, at: usize, choices: &Choices) -> ChatRequest {
    let [left, quote, right] = chapter.window(at);
    let verb = if chapter.spans[at].kind == Some("Thought") { "thinks" } else { "says" };
    let question = format!(
        "{}\n\nText:\n{left}<quote>{quote}</quote>{right}\n\nWho {verb} the words between <quote> and </quote>? Answer in this shape:\n{ANSWER}",
        cast(choices)
    );
    request(question, answer_schema(choices), MAX_TOKENS)
}

pub fn passage(passage: &Passage, choices: &Choices) -> ChatRequest {
    let count = passage.quotes.len();
    let (which, more) =
        if count > 1 { (format!("each of [1] to [{count}]"), ", ...") } else { ("[1]".into(), "") };
    let question = format!(
        "{}\n\nText, with a known speaker or a number in brackets before quotes:\n{}\n\nWho speaks {which}? Answer in this shape:\n{{\"1\": {ANSWER}{more}}}",
        cast(choices),
        passage.text
    );
    let numbers = || (1..=count).map(|number| format!("\"{number}\""));
    let fields: Vec<_> =
        numbers().map(|number| format!(r##"{number}:{{"$ref":"#/$defs/answer"}}"##)).collect();
    let schema = format!(
        r#"{{"type":"object","properties":{{{}}},"required":[{}],"additionalProperties":false,"$defs":{{"answer":{}}}}}"#,
        fields.join(","),
        numbers().collect::<Vec<_>>().join(","),
        answer_schema(choices)
    );
    request(question, schema, MAX_TOKENS + TOKENS_PER_QUOTE * count as u32)
}

fn cast(choices: &Choices) -> String {
    choices.characters.iter().fold("Characters:".to_owned(), |list, character| {
        let others: Vec<_> = character
            .aliases
            .iter()
            .filter(|alias| **alias != character.name)
            .map(String::as_str)
            .collect();
        let aside = if others.is_empty() {
            String::new()
        } else {
            format!(" (also {})", others.join(", "))
        };
        let narrates = choices.narrator == Some(&character.name);
        let role = if narrates { ", the narrator, who says \"I\"" } else { "" };
        format!("{list}\n- {}{aside}{role}", character.name)
    })
}

/// Written as text, since servers make the model follow the order of the properties.
fn answer_schema(choices: &Choices) -> String {
    let names: Vec<_> = choices
        .characters
        .iter()
        .map(|character| character.name.as_str())
        .chain([UNKNOWN])
        .map(quote)
        .collect();
    format!(
        r#"{{"type":"object","properties":{{"speaker":{{"type":"string","enum":[{}]}},"confidence":{{"type":"number","minimum":0,"maximum":1}}}},"required":["speaker","confidence"],"additionalProperties":false}}"#,
        names.join(",")
    )
}

fn request(question: String, schema: String, max_tokens: u32) -> ChatRequest {
    let mut request = ChatRequest::new([Message::system(SYSTEM), Message::user(question)]);
    request.format =
        Json::new(schema).map_or(ResponseFormat::JsonObject, ResponseFormat::JsonSchema);
    request.max_tokens = Some(max_tokens);
    request.temperature = Some(TEMPERATURE);
    request.top_p = Some(TOP_P);
    request.optional = vec!["temperature", "top_p"];
    request
}
