//! Replacing a file in one step.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

/// Writes `content` to `path`, and makes its folder. A reader sees the old file or the new, whole.
pub fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe cannot be swapped for another.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, content);
    }
    let (path, mut new) = sibling(path)?;
    new.write_all(content)?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file().sync_all()?;
    new.persist(&path).map(drop).map_err(|error| error.error)
}

/// Makes the folder of `path`, and checks that [`replace`] could write there.
pub fn prepare(path: &Path) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        Ok(())
    } else {
        sibling(path).map(drop)
    }
}

/// Checks, by writing them beside it, that [`replace`] would find room for `size` bytes at `path`.
pub fn rehearse(path: &Path, size: usize) -> io::Result<()> {
    match fs::metadata(path) {
        // A device that refuses all writes refuses an empty one.
        #[cfg(unix)]
        Ok(old) if std::os::unix::fs::FileTypeExt::is_char_device(&old.file_type()) => {
            fs::File::options().write(true).open(path)?.write(&[]).map(drop)
        }
        // To open a pipe and close it would end its reader's input.
        Ok(old) if !old.is_file() => Ok(()),
        _ => {
            let (_, mut new) = sibling(path)?;
            io::copy(&mut io::repeat(b' ').take(size as u64), &mut new)?;
            new.as_file().sync_all()
        }
    }
}

/// The file that `path` leads to, and a new one beside it.
pub(crate) fn sibling(path: &Path) -> io::Result<(PathBuf, NamedTempFile)> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // Made as any new file is, since a temporary one would be private to its owner.
    let new = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    Ok((path, new))
}

/// Whether two paths lead to one file, which need not exist yet.
pub fn is_same(one: &Path, other: &Path) -> bool {
    let full = |path| fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok();
    full(one).is_some_and(|one| Some(one) == full(other))
}
