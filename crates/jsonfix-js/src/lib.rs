//! The WebAssembly module that `ts/` wraps. A failure is thrown as a string of JSON.

mod report;
mod settings;
mod stream;

use jsonfix_bindings::{Failure, Language};
use wasm_bindgen::{JsValue, prelude::wasm_bindgen};

pub use self::{report::Report, settings::Settings, stream::Stream};

/// A failure on its way to JavaScript.
pub struct Thrown(Failure);

impl From<Thrown> for JsValue {
    fn from(Thrown(failure): Thrown) -> Self {
        failure.to_json().into()
    }
}

/// A compiled schema.
#[cfg(feature = "schema")]
#[wasm_bindgen]
pub struct Schema(jsonfix::Schema);

#[cfg(feature = "schema")]
#[wasm_bindgen]
impl Schema {
    /// Compiles the schema whose JSON is `source`.
    #[wasm_bindgen(constructor)]
    pub fn new(source: &str, formats: bool) -> Result<Self, Thrown> {
        jsonfix_bindings::compile_schema(source, formats).map(Self).map_err(Thrown)
    }

    /// Has calls under `settings` fit their value to this schema.
    #[wasm_bindgen(js_name = applyTo)]
    pub fn apply_to(&self, settings: &mut Settings) {
        settings.set_schema(Box::new(self.0.clone()));
    }
}

/// The JSON of the status that `text` claims.
#[wasm_bindgen]
pub fn status(text: &str, indicators: Option<String>) -> Result<String, Thrown> {
    jsonfix_bindings::status(text, indicators.as_deref(), Language::JavaScript).map_err(Thrown)
}

/// The JSON of each kind of repair's name and description, by its number.
#[wasm_bindgen(js_name = repairKinds)]
pub fn repair_kinds() -> String {
    serde_json::json!(jsonfix_bindings::repair_kinds()).to_string()
}

/// The JSON of the failure for text with a lone surrogate, which would cross as U+FFFD unnoticed.
#[wasm_bindgen(js_name = loneSurrogate)]
pub fn lone_surrogate() -> String {
    Failure::lone_surrogate(Language::JavaScript).to_json()
}
