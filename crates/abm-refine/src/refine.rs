//! One run, from reading the book to writing it.

use crate::{Backend, Config, Draft, Error, Estimate, Event, Files, Report};

/// Refines the book at `files.tagged`, and writes it to `files.out_json`.
///
/// All input is checked before the first request. Each decision is cached as it is made, so a run
/// that is dropped or killed goes on where it stopped. If some requests fail, the book is still
/// written: see [`Report::failed`]. Files are read and written on the calling thread.
pub async fn refine_document(
    files: &Files,
    backend: &Backend,
    config: &Config,
) -> Result<Report, Error> {
    refine_document_with(files, backend, config, |_| {}).await
}

/// The same, telling `watch` how it goes.
pub async fn refine_document_with(
    files: &Files,
    backend: &Backend,
    config: &Config,
    mut watch: impl FnMut(Event) + Send,
) -> Result<Report, Error> {
    let mut draft = Draft::open(files, config)?;
    draft.warnings().iter().cloned().map(Event::Warning).for_each(&mut watch);
    draft.ask(backend, watch).await?;
    draft.write()
}

/// What a run with the model `model` would do. Nothing is sent or written.
pub fn estimate(files: &Files, model: &str, config: &Config) -> Result<Estimate, Error> {
    Ok(Draft::read(files, config)?.estimate(model))
}
