//! A report, as `jsonfix.Report` is made from it.

use jsonfix::{Certainty, Ending, Repair, Repaired};
use jsonfix_bindings::Language;
use pyo3::{prelude::*, types::PyString};

use crate::convert::utf8;

/// The JSON, and how it was got.
pub type Report<'py> = (Bound<'py, PyString>, Changes);

/// The rest of a report, which becomes Python's objects only if someone asks for it.
#[pyclass(frozen, module = "jsonfix._native")]
pub struct Changes {
    source: Py<PyString>,
    certainty: Certainty,
    ending: Ending,
    repairs: Vec<Repair>,
    warnings: Vec<Repair>,
}

#[pymethods]
impl Changes {
    fn certainty(&self) -> &'static str {
        match self.certainty {
            Certainty::Exact => "exact",
            Certainty::Sure => "sure",
            Certainty::Guess => "guess",
        }
    }

    fn ending(&self) -> &'static str {
        match self.ending {
            Ending::Complete => "complete",
            Ending::Unclosed => "unclosed",
            Ending::Cut => "cut",
        }
    }

    /// The repairs and the warnings, each as three numbers: kind, start and end.
    fn pack(&self, py: Python) -> PyResult<(Vec<usize>, Vec<usize>)> {
        let places = Language::Python.places(utf8(self.source.bind(py))?);
        Ok((places.pack(&self.repairs), places.pack(&self.warnings)))
    }
}

/// The report on `text`, whose UTF-8 is `source`. Valid JSON is handed back without a copy.
pub fn convert<'py>(
    text: &Bound<'py, PyString>,
    source: &str,
    repaired: Repaired<impl AsRef<str>>,
) -> Report<'py> {
    let Repaired { value, certainty, ending, repairs, warnings, .. } = repaired;
    let json = if std::ptr::eq(value.as_ref(), source) {
        text.clone()
    } else {
        PyString::new(text.py(), value.as_ref())
    };
    (json, Changes { source: text.clone().unbind(), certainty, ending, repairs, warnings })
}
