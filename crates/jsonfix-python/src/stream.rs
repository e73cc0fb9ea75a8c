//! The push parser.

use pyo3::{
    prelude::*,
    types::{PyBytes, PyString},
};

use crate::{
    Schema,
    convert::{Options, detach_if_large, exception, settings, utf8},
    report::{self, Report},
};

/// Reads a value while its text is arriving. Events and values are given as JSON.
#[pyclass(module = "jsonfix._native")]
pub struct Stream {
    inner: jsonfix_bindings::Stream,
    bytes: usize,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(py: Python, options: Options) -> PyResult<Self> {
        let inner = jsonfix_bindings::Stream::new(settings(options));
        Ok(Self { inner: inner.map_err(|failure| exception(py, &failure))?, bytes: 0 })
    }

    fn push(&mut self, chunk: &Bound<PyAny>) -> PyResult<Option<String>> {
        let py = chunk.py();
        let chunk = match chunk.cast::<PyBytes>() {
            Ok(bytes) => bytes.as_bytes(),
            Err(_) => utf8(chunk.cast::<PyString>()?)?.as_bytes(),
        };
        self.bytes = self.bytes.saturating_add(chunk.len());
        detach_if_large(py, chunk.len(), || self.inner.push(chunk))
            .map_err(|failure| exception(py, &failure))
    }

    fn partial<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyString>>> {
        let partial = detach_if_large(py, self.bytes, || self.inner.partial())
            .map_err(|failure| exception(py, &failure))?;
        Ok(partial.map(|json| PyString::new(py, json.as_str())))
    }

    fn finish<'py>(
        &mut self,
        py: Python<'py>,
        schema: Option<&Schema>,
        stopped: bool,
    ) -> PyResult<(Option<String>, Report<'py>)> {
        let schema = schema.map(|schema| &schema.0);
        let result = detach_if_large(py, self.bytes, || {
            self.inner.finish(schema.map(|schema| schema as _), stopped)
        });
        let finished = result.map_err(|failure| exception(py, &failure))?;
        let text = PyString::new(py, &finished.source);
        Ok((finished.events, report::convert(&text, &finished.source, finished.report)))
    }
}
