//! A report, which JavaScript copies out and frees at once.

use std::{borrow::Cow, mem::take};

use jsonfix::Repaired;
use jsonfix_bindings::{Failure, Language};
use wasm_bindgen::prelude::wasm_bindgen;

/// A report. Each `take` method moves its part out, and so may be called once.
#[wasm_bindgen]
pub struct Report {
    text: Option<String>,
    numbers: Vec<usize>,
    refusal: Option<Failure>,
    events: Option<String>,
}

impl Report {
    pub(crate) fn new<'a>(
        source: &str,
        repaired: Repaired<impl Into<Cow<'a, str>>>,
        refusal: Option<Failure>,
        events: Option<String>,
    ) -> Self {
        let Repaired { value, certainty, ending, repairs, warnings, .. } = repaired;
        let value = value.into();
        let places = Language::JavaScript.places(source);
        // JavaScript can slice its own string far sooner than it can decode ours.
        let (text, [start, end]) = match value {
            Cow::Borrowed(part) => {
                let start = part.as_ptr().addr() - source.as_ptr().addr();
                (None, [start, start + part.len()].map(|byte| places.index(byte)))
            }
            Cow::Owned(json) => (Some(json), [0, 0]),
        };
        let head = [certainty as usize, ending as usize, start, end, repairs.len()];
        Self {
            text,
            numbers: [&head[..], &places.pack(&repairs), &places.pack(&warnings)].concat(),
            refusal,
            events,
        }
    }
}

#[wasm_bindgen]
impl Report {
    /// The JSON, unless that is a part of the input.
    #[wasm_bindgen(js_name = takeText)]
    pub fn take_text(&mut self) -> Option<String> {
        self.text.take()
    }

    /// The certainty, the ending, the start and end of that part, and the count of repairs;
    /// then the kind, start and end of each
    /// repair and each warning. Each call across costs more than a short repair, so they go as one.
    #[wasm_bindgen(js_name = takeNumbers)]
    pub fn take_numbers(&mut self) -> Vec<usize> {
        take(&mut self.numbers)
    }

    /// The JSON of the failure that `loads` throws in place of the value.
    pub fn refusal(&self) -> Option<String> {
        self.refusal.as_ref().map(Failure::to_json)
    }

    /// The JSON of a push parser's last events.
    #[wasm_bindgen(js_name = takeEvents)]
    pub fn take_events(&mut self) -> Option<String> {
        self.events.take()
    }
}
