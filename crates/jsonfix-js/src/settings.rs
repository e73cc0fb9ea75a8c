//! The options of a call, and the call.

use jsonfix_bindings::{Failure, Language};
use llm_core::Schema;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{Report, Thrown};

/// The options of a call, with its schema.
#[wasm_bindgen]
pub struct Settings {
    inner: jsonfix_bindings::Settings,
    schema: Option<Box<dyn Schema>>,
}

impl Settings {
    pub(crate) fn inner(&self) -> jsonfix_bindings::Settings {
        self.inner
    }

    pub(crate) fn schema(&self) -> Option<&dyn Schema> {
        self.schema.as_deref()
    }

    #[cfg(feature = "schema")]
    pub(crate) fn set_schema(&mut self, schema: Box<dyn Schema>) {
        self.schema = Some(schema);
    }
}

#[wasm_bindgen]
impl Settings {
    /// Options with no schema.
    #[wasm_bindgen(constructor)]
    pub fn new(
        stopped: bool,
        literal_escapes: bool,
        allow_cut: bool,
        allow_guess: bool,
        max_bytes: Option<usize>,
        max_depth: Option<usize>,
        max_parts: Option<usize>,
    ) -> Self {
        let inner = jsonfix_bindings::Settings {
            language: Language::JavaScript,
            stopped,
            literal_escapes,
            allow_cut,
            allow_guess,
            max_bytes,
            max_depth,
            max_parts,
        };
        Self { inner, schema: None }
    }

    /// The limit on a text's size that is in force.
    #[wasm_bindgen(js_name = byteLimit)]
    pub fn byte_limit(&self) -> usize {
        self.inner.byte_limit()
    }

    /// The report on the UTF-8 of a string. With `strict`, it says why `loads` refuses the value.
    pub fn repair(&self, utf8: &[u8], strict: bool) -> Result<Report, Thrown> {
        let lone_surrogate = |_| Thrown(Failure::lone_surrogate(Language::JavaScript));
        let text = str::from_utf8(utf8).map_err(lone_surrogate)?;
        let repaired = self.inner.repair(text, self.schema()).map_err(Thrown)?;
        let refusal = strict.then(|| self.inner.refusal(&repaired)).flatten();
        Ok(Report::new(text, repaired, refusal, None))
    }
}
