//! A call written as one JSON object, with its name beside its arguments.

use llm_core::{RepairKind, Repaired, json::View};

use crate::{
    Toolbox,
    call::{CallErrorKind, RawCall},
};

pub const NAME_KEYS: [&str; 5] = ["name", "tool", "function", "tool_name", "action"];
pub const ARGUMENT_KEYS: [&str; 6] =
    ["arguments", "parameters", "args", "params", "input", "action_input"];
pub const OTHER_KEYS: [&str; 4] = ["type", "id", "tool_calls", "tool_call"];

/// The keys that make an envelope a definition of a tool, or a record of a call.
pub const DATA_KEYS: [&str; 4] = ["description", "result", "output", "response"];

/// JSON, broken or not.
pub struct Body<'a> {
    pub text: &'a str,
    /// Whether a marker follows it, so that nothing more of it was coming.
    pub is_closed: bool,
}

pub struct Envelope<'a> {
    pub name: String,
    id: Option<String>,
    arguments: Option<View<'a>>,
    /// The fields that are none of the envelope's own.
    pub loose: Vec<(View<'a>, View<'a>)>,
}

impl<'a> Envelope<'a> {
    /// Each object in a list of calls; `None` for one that names no tool.
    pub fn all(value: View<'a>) -> Vec<Option<Self>> {
        let value = value.get("tool_calls").or_else(|| value.get("tool_call")).unwrap_or(value);
        value.items().unwrap_or(vec![value]).into_iter().map(Self::one).collect()
    }

    fn one(outer: View<'a>) -> Option<Self> {
        let mut loose =
            outer.get("function").and_then(View::members).or_else(|| outer.members())?;
        let mut take = |keys: &[&str], fits: fn(View) -> bool| {
            let place = |key: &&str| {
                loose.iter().position(|(name, value)| {
                    name.string().is_some_and(|name| name == *key) && fits(*value)
                })
            };
            let index = keys.iter().find_map(place)?;
            Some(loose.remove(index).1)
        };
        let name = take(&NAME_KEYS, |value| value.as_str().starts_with('"'))?.string()?;
        // `input` may also be one of the tool's own arguments.
        let arguments = take(&ARGUMENT_KEYS[..2], |_| true)
            .or_else(|| take(&ARGUMENT_KEYS[2..], |value| value.as_str().starts_with('{')));
        take(&["type"], |value| value.as_str() == "\"function\"");
        let mut id = None;
        // Beside loose arguments, `id` may be one of them.
        if arguments.is_some() {
            take(&["id"], |_| true);
            id = outer.get("id").and_then(View::string);
        }
        Some(Self { name, id, arguments, loose })
    }

    /// `{"arguments": {…, "name": …}`, which lacks the brace before the name rather than the last one.
    fn with_name_inside(read: &'a Repaired, tools: &Toolbox) -> Option<Self> {
        let [(key, arguments)] = read.value.view().members()?[..] else { return None };
        let mut loose = arguments.members()?;
        let (last_key, name) = loose.pop()?;
        let name = name.string().filter(|name| tools.find(name).is_some())?;
        let lacks_brace =
            read.repairs.iter().any(|repair| repair.kind == RepairKind::MissingCloser);
        (lacks_brace && key.string()? == "arguments" && last_key.string()? == "name")
            .then_some(Self { name, id: None, arguments: None, loose })
    }

    /// Whether its arguments are a JSON Schema, as in a tool's definition.
    pub fn defines_tool(&self) -> bool {
        let is_schema = |value: View| {
            value.get("properties").is_some()
                && value.get("type").is_some_and(|kind| kind.as_str() == "\"object\"")
        };
        self.arguments.is_some_and(is_schema)
    }

    pub fn has_arguments(&self) -> bool {
        self.arguments.is_some()
    }

    pub fn raw(self, read: &Repaired, tools: &Toolbox) -> RawCall {
        let schema = tools.find(&self.name).map(|tool| &tool.schema);
        let is_argument = |(key, _): &(View, View)| {
            schema.zip(key.string()).is_some_and(|(schema, key)| schema.has_key(&key))
        };
        let mut raw = match self.arguments {
            // An argument beside `arguments` would be lost.
            Some(_) if self.loose.iter().any(is_argument) => {
                RawCall::unusable(Some(&self.name), CallErrorKind::Guess)
            }
            Some(arguments) => {
                let text = arguments.string().unwrap_or_else(|| arguments.as_str().to_owned());
                RawCall::new(
                    &self.name,
                    if text.trim().is_empty() { "{}".to_owned() } else { text },
                    false,
                )
            }
            None => RawCall::new(
                &self.name,
                object(self.loose.iter().map(|(key, value)| (key.as_str(), value.as_str()))),
                false,
            ),
        };
        raw.id = self.id;
        raw.repairs = read.repairs.iter().map(|repair| repair.kind).collect();
        raw
    }
}

/// An object of these keys and values, both JSON text.
pub fn object(members: impl Iterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> String {
    let members: Vec<_> =
        members.map(|(key, value)| format!("{}: {}", key.as_ref(), value.as_ref())).collect();
    format!("{{{}}}", members.join(", "))
}

/// The name in an envelope that cannot be used.
fn name_in(body: &Body, tools: &Toolbox) -> Option<String> {
    let read = tools.repair(body.text)?;
    Envelope::all(read.value.view()).into_iter().flatten().next_back().map(|envelope| envelope.name)
}

/// The calls in `body`, which stands where a call belongs.
pub fn calls(body: &Body, tools: &Toolbox) -> Vec<RawCall> {
    match tools.read(body.text, body.is_closed, None) {
        Ok(read) => {
            let nameless = || RawCall::unusable(None, CallErrorKind::Malformed);
            let mut envelopes = Envelope::all(read.value.view());
            envelopes.resize_with(envelopes.len().max(1), || None);
            envelopes
                .into_iter()
                .map(|envelope| {
                    let envelope = envelope.or_else(|| Envelope::with_name_inside(&read, tools));
                    envelope.map_or_else(nameless, |envelope| envelope.raw(&read, tools))
                })
                .collect()
        }
        Err((kind, _)) => vec![RawCall::unusable(name_in(body, tools).as_deref(), kind)],
    }
}
