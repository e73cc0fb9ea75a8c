//! Arguments from Python, and exceptions to it.

use jsonfix_bindings::{Failure, Language, Settings};
use pyo3::{exceptions::PyUnicodeEncodeError, prelude::*, types::PyString};

/// Work on less text than this ends sooner than a busy thread would hand the GIL back.
const LARGE_BYTES: usize = 16 << 10;

/// `stopped`, `literal_escapes`, `max_bytes`, `max_depth` and `max_parts`.
pub type Options = (bool, bool, Option<usize>, Option<usize>, Option<usize>);

pub fn settings(options: Options) -> Settings {
    let (stopped, literal_escapes, max_bytes, max_depth, max_parts) = options;
    Settings {
        stopped,
        literal_escapes,
        max_bytes,
        max_depth,
        max_parts,
        ..Settings::new(Language::Python)
    }
}

/// Does `work`, and lets other threads run meanwhile if it is on many `bytes`.
pub fn detach_if_large<T: Send>(py: Python, bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    if bytes < LARGE_BYTES { work() } else { py.detach(work) }
}

pub fn utf8<'a>(text: &'a Bound<PyString>) -> PyResult<&'a str> {
    let py = text.py();
    text.to_str().map_err(|error| match error.is_instance_of::<PyUnicodeEncodeError>(py) {
        true => exception(py, &Failure::lone_surrogate(Language::Python)),
        false => error,
    })
}

/// The classes are written in Python, where they pickle and have types without more ado.
pub fn exception(py: Python, failure: &Failure) -> PyErr {
    py.import("jsonfix._errors")
        .and_then(|errors| errors.call_method1("from_failure", (failure.to_json(),)))
        .map_or_else(|error| error, PyErr::from_value)
}
