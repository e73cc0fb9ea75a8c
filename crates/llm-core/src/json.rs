//! JSON kept as text, so that keys keep their order and numbers their digits.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;

/// One valid JSON value, as text. Two are equal when they differ only in white space.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    /// Checks that `text` is one JSON value.
    pub fn new(text: impl Into<String>) -> serde_json::Result<Self> {
        RawValue::from_string(text.into()).map(Self)
    }

    /// Serializes `value`. A struct's fields keep their order.
    pub fn encode(value: &(impl Serialize + ?Sized)) -> serde_json::Result<Self> {
        serde_json::value::to_raw_value(value).map(Self)
    }

    /// Deserializes the value. Into a `serde_json::Value` this is lossy.
    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }

    /// The value, to be looked into.
    pub fn view(&self) -> View<'_> {
        View(&self.0)
    }

    /// This value on one line, with no white space between tokens.
    #[must_use]
    pub fn compact(&self) -> Self {
        let mut quoted = false;
        let mut escaped = false;
        let mut text = self.as_str().to_owned();
        text.retain(|c| {
            quoted ^= c == '"' && !escaped;
            escaped = c == '\\' && !escaped;
            quoted || !c.is_ascii_whitespace()
        });
        Self::new(text).unwrap_or_else(|_| self.clone())
    }
}

/// `null`.
impl Default for Json {
    fn default() -> Self {
        Self(RawValue::NULL.to_owned())
    }
}

impl AsRef<str> for Json {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str() || self.compact().as_str() == other.compact().as_str()
    }
}

impl Eq for Json {}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Json {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> serde_json::Result<Self> {
        Self::new(text)
    }
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        // A `Value` has string keys and finite numbers, so it always serializes.
        Self::encode(&value).unwrap_or_default()
    }
}

impl From<View<'_>> for Json {
    fn from(view: View<'_>) -> Self {
        Self(view.0.to_owned())
    }
}

/// A borrowed value inside a [`Json`], read one level at a time and in document order.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct View<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> View<'a> {
    /// The value's JSON text.
    pub fn as_str(self) -> &'a str {
        self.0.get()
    }

    /// The decoded string, if this is one.
    pub fn string(self) -> Option<String> {
        self.decode_if('"')
    }

    /// The items, if this is an array.
    pub fn items(self) -> Option<Vec<View<'a>>> {
        self.decode_if('[')
    }

    /// The keys and values, repeats included, if this is an object.
    pub fn members(self) -> Option<Vec<(View<'a>, View<'a>)>> {
        self.decode_if('{').map(|Members(members)| members)
    }

    /// The last value under `key`, if this is an object that has it.
    pub fn get(self, key: &str) -> Option<View<'a>> {
        let named = |(name, _): &(View, View)| name.string().is_some_and(|name| name == key);
        self.members()?.into_iter().rfind(named).map(|(_, value)| value)
    }

    /// The last value under `key` in any ASCII case, if this is an object that has it.
    pub fn get_any_case(self, key: &str) -> Option<View<'a>> {
        let named = |(name, _): &(View, View)| {
            name.string().is_some_and(|name| name.trim().eq_ignore_ascii_case(key))
        };
        self.members()?.into_iter().rfind(named).map(|(_, value)| value)
    }

    /// What stands at a JSON Pointer, if anything does.
    pub fn at(self, pointer: &str) -> Option<View<'a>> {
        let mut steps = pointer.split('/');
        steps.next().filter(|before| before.is_empty())?;
        steps.try_fold(self, |value, step| {
            let item = || value.items()?.get(step.parse::<usize>().ok()?).copied();
            value.get(&pointer_key(step)).or_else(item)
        })
    }

    /// Whether this is a number.
    pub fn is_number(self) -> bool {
        self.as_str().starts_with(|c: char| c == '-' || c.is_ascii_digit())
    }

    fn decode_if<T: Deserialize<'a>>(self, first: char) -> Option<T> {
        self.as_str().starts_with(first).then(|| serde_json::from_str(self.as_str()).ok())?
    }
}

struct Members<'a>(Vec<(View<'a>, View<'a>)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// `text` as a JSON string literal.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The length of the JSON string literal that `text` starts with; all of `text` if it never ends.
pub fn string_length(text: &str) -> usize {
    let mut escaped = true;
    let is_end = |byte| {
        let is_end = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        is_end
    };
    text.bytes().position(is_end).map_or(text.len(), |at| at + 1)
}

/// `key` as one step of a JSON Pointer, with its leading slash.
pub fn pointer_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The key that one step of a JSON Pointer stands for, given without its slash.
pub fn pointer_key(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compacting_keeps_order_digits_and_strings() {
        let json = Json::new("{ \"z\" : 1.50,\n \"a\": [\"x \\\" y\\\\\", 1e400 ] }").unwrap();
        assert_eq!(json.compact().as_str(), r#"{"z":1.50,"a":["x \" y\\",1e400]}"#);
    }

    #[test]
    fn a_pointer_leads_through_escaped_keys_and_indices() {
        let json = Json::new(r#"{"a/b": [0, {"~": 7}]}"#).unwrap();
        let at = |pointer| json.view().at(pointer).map(View::as_str);
        assert_eq!(at("/a~1b/1/~0"), Some("7"));
        assert_eq!(at(""), Some(json.as_str()));
        assert_eq!([at("/a~1b/2"), at("anchor")], [None, None]);
    }

    #[test]
    fn members_come_in_document_order_and_the_last_repeat_wins() {
        let json = Json::new(r#"{"z": 1, "\u0061": 2, "z": 3}"#).unwrap();
        let members = json.view().members().unwrap();
        let keys: Vec<_> = members.iter().filter_map(|(key, _)| key.string()).collect();
        assert_eq!(keys, ["z", "a", "z"]);
        assert_eq!(json.view().get("z").unwrap().as_str(), "3");
    }
}
