//! One run, from reading the book to writing it.

use crate::{Backend, Config, Draft, Error, Estimate, Files, Report};

/// Refines the book at `files.tagged`, and writes it to `files.out_json`.
///
/// All input is checked before the first request. Each decision is cached as it is made, so a run
/// that is dropped or killed goes on where it stopped. If some requests fail, the book is still
/// written: see [`Report::failed`]. Files are read and written on the calling thread.
///
/// # Errors
/// Those of [`Draft::open`], [`Draft::ask`] and [`Draft::write`].
pub async fn refine_document(
    files: &Files,
    backend: &Backend,
    config: &Config,
) -> Result<Report, Error> {
    let mut draft = Draft::open(files, config)?;
    draft.ask(backend, |_| {}).await?;
    draft.write()
}

/// What a run with the model `model` would do. Nothing is sent or written.
///
/// # Errors
/// If a setting is wrong, or a file cannot be read or does not hold what it should.
pub fn estimate(files: &Files, model: &str, config: &Config) -> Result<Estimate, Error> {
    Ok(Draft::read(files, config)?.estimate(model))
}
