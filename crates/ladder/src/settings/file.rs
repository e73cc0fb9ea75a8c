//! Reading a settings file.

use std::path::Path;

use crate::{Config, SettingsError};

#[cfg(feature = "settings-file")]
pub fn read(path: &Path) -> Result<Config, SettingsError> {
    const MAX_BYTES: usize = 1 << 20;
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }
    let text = std::fs::File::open(path).and_then(|file| text_file::read_text(file, MAX_BYTES));
    let text = text.map_err(|cause| SettingsError::Unreadable { path: path.into(), cause })?;
    if text.trim().is_empty() {
        return Ok(Config::default());
    }
    if json5::from_str::<Versioned>(&text).is_ok_and(|file| file.version > Config::VERSION) {
        return Err(SettingsError::LaterFormat(path.into()));
    }
    json5::from_str(&text).map_err(|error| SettingsError::Malformed {
        path: path.into(),
        cause: llm_core::text::excerpt(&error.to_string(), 500),
    })
}

/// To pass over the file would be to ask other models than it names.
#[cfg(not(feature = "settings-file"))]
pub fn read(path: &Path) -> Result<Config, SettingsError> {
    Err(SettingsError::NoFileFeature(path.into()))
}
