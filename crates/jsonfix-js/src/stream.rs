//! The push parser.

use wasm_bindgen::prelude::wasm_bindgen;

use crate::{Report, Settings, Thrown};

/// Reads a value while its text is arriving. Events and values are given as JSON.
#[wasm_bindgen]
pub struct Stream {
    inner: jsonfix_bindings::Stream,
    settings: Settings,
}

#[wasm_bindgen]
impl Stream {
    /// A parser that takes over `settings`.
    #[wasm_bindgen(constructor)]
    pub fn new(settings: Settings) -> Result<Self, Thrown> {
        let inner = jsonfix_bindings::Stream::new(settings.inner()).map_err(Thrown)?;
        Ok(Self { inner, settings })
    }

    /// Takes more text.
    #[wasm_bindgen(js_name = pushText)]
    pub fn push_text(&mut self, chunk: &str) -> Result<Option<String>, Thrown> {
        self.push_bytes(chunk.as_bytes())
    }

    /// Takes more UTF-8.
    #[wasm_bindgen(js_name = pushBytes)]
    pub fn push_bytes(&mut self, chunk: &[u8]) -> Result<Option<String>, Thrown> {
        self.inner.push(chunk).map_err(Thrown)
    }

    /// The value so far.
    pub fn partial(&mut self) -> Result<Option<String>, Thrown> {
        Ok(self.inner.partial().map_err(Thrown)?.map(|json| json.to_string()))
    }

    /// Ends the text.
    pub fn finish(&mut self, stopped: bool) -> Result<Report, Thrown> {
        let finished = self.inner.finish(self.settings.schema(), stopped).map_err(Thrown)?;
        Ok(Report::new(&finished.source, finished.report, None, finished.events))
    }
}
