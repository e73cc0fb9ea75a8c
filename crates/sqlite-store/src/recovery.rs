//! Setting a damaged file aside.

use std::{
    fs,
    path::{Path, PathBuf},
};

use memchr::memmem;

use crate::{Cause, Format, Row, salvage};

/// Where SQLite's header has these numbers.
const USER_VERSION: usize = 60;
const APPLICATION_ID: usize = 68;

/// Moves the file away, and gives its new path and the rows that can be read of it.
pub fn set_aside(path: &Path, format: &Format) -> Result<(PathBuf, Vec<Row>), Cause> {
    // A device may never end, and is not ours to move.
    if !path.is_file() {
        return Err(Cause::Foreign);
    }
    let file = fs::read(path)?;
    check_owner(path, &file, format)?;
    let mut number = 1;
    let aside = loop {
        let aside = with_suffix(path, &format!(".damaged-{number}"));
        if !aside.exists() {
            break aside;
        }
        number += 1;
    };
    fs::rename(path, &aside)?;
    // SQLite would apply these to the new file.
    for suffix in ["-wal", "-shm", "-journal"] {
        if with_suffix(path, suffix).exists() {
            fs::rename(with_suffix(path, suffix), with_suffix(&aside, suffix))?;
        }
    }
    Ok((aside, salvage::rows(&file)))
}

/// Tells a damaged store from another program's file, by what is left of it.
fn check_owner(path: &Path, file: &[u8], format: &Format) -> Result<(), Cause> {
    let has_header = file.starts_with(salvage::MAGIC);
    let number = |at: usize| Some(i32::from_be_bytes(*file.get(at..)?.first_chunk()?));
    let holds = |text: &str| memmem::find(file, text.as_bytes()).is_some();
    let is_ours = if holds("CREATE TABLE ") {
        file.contains(&0) && holds(&format!("CREATE TABLE {}", format.table))
    } else {
        let extension = path.extension().unwrap_or_default();
        has_header || ["sqlite", "sqlite3", "db"].iter().any(|known| extension == *known)
    };
    if !is_ours {
        return Err(Cause::Foreign);
    }
    match (number(APPLICATION_ID), number(USER_VERSION)) {
        (Some(id), Some(version)) if has_header && id == format.application_id => {
            format.check_marks(id, version)
        }
        _ => Ok(()),
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
