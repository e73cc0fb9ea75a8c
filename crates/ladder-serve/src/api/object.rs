//! Reading and writing JSON objects whose values keep their text.

use ladder::{
    Json,
    llm_core::{Fields, text::excerpt},
};
use serde::de::DeserializeOwned;

/// A [`Json`] object of these members. Unlike with `json!`, a schema keeps its order and a number its digits.
macro_rules! object {
    ($($name:literal: $value:expr),* $(,)?) => {
        $crate::api::object::Object::default()$(.with($name, $value))*.json()
    };
}
pub(crate) use object;

/// An object's fields, from which the known ones are taken.
#[derive(Default)]
pub struct Object(pub Fields);

impl Object {
    /// Clients write null for a field that they do not use, so those are left out.
    pub fn read(json: &str, what: &str) -> Result<Self, String> {
        let mut fields: Fields = serde_json::from_str(json).map_err(|error| {
            format!("{what} is not a JSON object ({})", excerpt(&error.to_string(), 200))
        })?;
        fields.retain(|_, value| value.as_str() != "null");
        Ok(Self(fields))
    }

    pub fn body(body: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(body).map_err(|_| "the body is not UTF-8")?;
        Self::read(text.trim_start_matches('\u{feff}'), "the body")
    }

    pub fn take<T: DeserializeOwned>(
        &mut self,
        name: &str,
        expected: &str,
    ) -> Result<Option<T>, String> {
        let value = self.0.remove(name).map(|value| value.decode());
        value.transpose().map_err(|_| format!("`{name}` must be {expected}"))
    }

    pub fn need<T: DeserializeOwned>(&mut self, name: &str, expected: &str) -> Result<T, String> {
        self.take(name, expected)?.ok_or_else(|| format!("`{name}` is missing"))
    }

    pub fn take_object(&mut self, name: &str) -> Result<Self, String> {
        self.0.remove(name).map_or_else(
            || Ok(Self::default()),
            |value| Self::read(value.as_str(), &format!("`{name}`")),
        )
    }

    /// Gives each object of the list `name` to `visit`. A fault is reported with its place.
    pub fn take_each(
        &mut self,
        name: &str,
        mut visit: impl FnMut(Self) -> Result<(), String>,
    ) -> Result<(), String> {
        let items: Vec<Json> = self.take(name, "a list")?.unwrap_or_default();
        items.iter().enumerate().try_for_each(|(index, item)| {
            Self::read(item.as_str(), "the item")
                .and_then(&mut visit)
                .map_err(|fault| format!("in {name}[{index}], {fault}"))
        })
    }

    /// Takes `name` if it is a string, and so not a list of parts.
    pub fn take_if_text(&mut self, name: &str) -> Option<String> {
        let text = self.0.get(name)?.view().string()?;
        self.0.remove(name);
        Some(text)
    }

    pub fn discard(&mut self, names: &[&str]) {
        self.0.retain(|name, _| !names.contains(&name.as_str()));
    }

    pub fn with(mut self, name: &str, value: impl serde::Serialize) -> Self {
        self.0.extend(Json::encode(&value).map(|value| (name.to_owned(), value)));
        self
    }

    /// Adds the member only if it has a value.
    pub fn with_some(self, name: &str, value: Option<impl serde::Serialize>) -> Self {
        match value {
            Some(value) => self.with(name, value),
            None => self,
        }
    }

    pub fn json(&self) -> Json {
        Json::encode(&self.0).unwrap_or_default()
    }
}
