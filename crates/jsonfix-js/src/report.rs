//! A report, which JavaScript copies out and frees at once.

use std::{borrow::Cow, mem::take};

use jsonfix::{Certainty, Ending, Repaired};
use jsonfix_bindings::{Failure, Language, certainty_name, ending_name};
use wasm_bindgen::prelude::wasm_bindgen;

/// A report. Each `take` method moves its part out, and so may be called once.
#[wasm_bindgen]
pub struct Report {
    text: Option<String>,
    certainty: Certainty,
    ending: Ending,
    repairs: Vec<usize>,
    warnings: Vec<usize>,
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
        let has_places = !repairs.is_empty() || !warnings.is_empty();
        let places = Language::JavaScript.places(if has_places { source } else { "" });
        Self {
            text: (!std::ptr::eq(&*value, source)).then(|| value.into_owned()),
            certainty,
            ending,
            repairs: places.pack(&repairs),
            warnings: places.pack(&warnings),
            refusal,
            events,
        }
    }
}

#[wasm_bindgen]
impl Report {
    /// The JSON, unless that is the input itself.
    #[wasm_bindgen(js_name = takeText)]
    pub fn take_text(&mut self) -> Option<String> {
        self.text.take()
    }

    /// `exact`, `sure` or `guess`.
    pub fn certainty(&self) -> String {
        certainty_name(self.certainty).into()
    }

    /// `complete`, `unclosed` or `cut`.
    pub fn ending(&self) -> String {
        ending_name(self.ending).into()
    }

    /// Three numbers for each repair: kind, start and end.
    #[wasm_bindgen(js_name = takeRepairs)]
    pub fn take_repairs(&mut self) -> Option<Vec<usize>> {
        Some(take(&mut self.repairs)).filter(|numbers| !numbers.is_empty())
    }

    /// The same for the warnings.
    #[wasm_bindgen(js_name = takeWarnings)]
    pub fn take_warnings(&mut self) -> Option<Vec<usize>> {
        Some(take(&mut self.warnings)).filter(|numbers| !numbers.is_empty())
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
