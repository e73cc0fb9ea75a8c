//! A PDF's text: hayro runs each page, and the glyphs that it draws are set into lines.

mod glyphs;
mod layout;
mod streams;

use hayro_interpret::{
    Context, InterpreterCache, InterpreterSettings, TransformExt,
    hayro_syntax::{LoadPdfError, Pdf},
    interpret_page,
    kurbo::Rect,
};

use self::glyphs::Runs;
use crate::Error;

const FORMAT: &str = "PDF";

pub fn text(bytes: &[u8], limit: usize) -> Result<String, Error> {
    streams::check(bytes, limit)?;
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Error::Locked,
        LoadPdfError::Invalid => Error::damaged(FORMAT, "its pages cannot be found"),
    })?;
    let cache = InterpreterCache::new();
    let mut text = String::new();
    for page in pdf.pages().iter() {
        let (width, height) = page.render_dimensions();
        let mut context = Context::new(
            page.initial_transform(true).to_kurbo(),
            Rect::new(0.0, 0.0, width.into(), height.into()),
            &cache,
            pdf.xref(),
            InterpreterSettings::default(),
        );
        let mut runs = Runs::default();
        interpret_page(page, &mut context, &mut runs);
        text.extend([&layout::page(runs.0), "\x0c"]);
        if text.len() > limit {
            return Err(Error::TooLarge { limit });
        }
    }
    let unnamed = text.matches(char::REPLACEMENT_CHARACTER).count();
    if unnamed > text.matches(char::is_alphanumeric).count() {
        return Err(Error::NoText);
    }
    Ok(text)
}
