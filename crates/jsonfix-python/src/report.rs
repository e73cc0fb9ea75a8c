//! A report, as `jsonfix.Report` is made from it.

use jsonfix::{Repair, Repaired};
use jsonfix_bindings::{Language, certainty_name, ending_name};
use pyo3::{prelude::*, types::PyString};

use crate::convert::utf8;

/// The JSON, its certainty, its ending, and its changes.
pub type Report<'py> = (Bound<'py, PyString>, &'static str, &'static str, Changes);

/// Repairs and warnings, which are placed in the text only if someone asks for them.
#[pyclass(frozen, module = "jsonfix._native")]
pub struct Changes {
    source: Py<PyString>,
    repairs: Vec<Repair>,
    warnings: Vec<Repair>,
}

#[pymethods]
impl Changes {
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
    let json = match std::ptr::eq(value.as_ref(), source) {
        true => text.clone(),
        false => PyString::new(text.py(), value.as_ref()),
    };
    let changes = Changes { source: text.clone().unbind(), repairs, warnings };
    (json, certainty_name(certainty), ending_name(ending), changes)
}
