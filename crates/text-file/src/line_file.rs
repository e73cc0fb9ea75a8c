//! A file of lines that one run at a time adds to.

use std::{
    fs::{self, File, TryLockError},
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use encoding_rs::{Encoding, UTF_8};

use crate::{transcode, write::sibling};

/// A log of lines, locked against other runs for as long as it is open.
///
/// Every write goes to its end, whatever has been read meanwhile. A crash can tear only the last line.
#[derive(Debug)]
pub struct LineFile {
    path: PathBuf,
    file: File,
    /// Whether the last line lacks its line break.
    is_torn: bool,
}

impl LineFile {
    /// Opens or creates the file, with its folder. One that an editor saved as UTF-16 becomes UTF-8.
    ///
    /// # Errors
    /// `WouldBlock` if another run has it open, and any failure to open it.
    pub fn open(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(std::path::absolute(path)?.parent().unwrap_or(path))?;
        let mut lines = Self { file: open_locked(path)?, path: path.to_owned(), is_torn: false };
        if lines.is_regular() {
            let mut start = Vec::new();
            (&lines.file).take(3).read_to_end(&mut start)?;
            if Encoding::for_bom(&start).is_some_and(|(encoding, _)| encoding != UTF_8) {
                let mut text = transcode(File::open(path)?);
                lines.rewrite(|_, new| io::copy(&mut text, new).map(drop))?;
            }
            let mut last = [b'\n'];
            if lines.file.seek(SeekFrom::End(-1)).is_ok() {
                lines.file.read_exact(&mut last)?;
            }
            lines.is_torn = last != [b'\n'];
        }
        Ok(lines)
    }

    /// Whether it can be read again, unlike a pipe or a device.
    pub fn is_regular(&self) -> bool {
        self.file.metadata().is_ok_and(|file| file.is_file())
    }

    /// Visits each line, with its line break if it has one, and its offset in the file.
    ///
    /// # Errors
    /// The first of reading, or of `visit`.
    pub fn for_each<E: From<io::Error>>(
        &self,
        mut visit: impl FnMut(u64, &[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut reader = self.reader_at(0)?;
        let mut line = Vec::new();
        let mut offset = 0;
        while reader.read_until(b'\n', &mut line)? > 0 {
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            visit(offset + (line.len() - text.len()) as u64, text)?;
            offset += line.len() as u64;
            line.clear();
        }
        Ok(())
    }

    /// The line that starts at `offset`.
    ///
    /// # Errors
    /// If it cannot be read, or is not UTF-8.
    pub fn line_at(&self, offset: u64) -> io::Result<String> {
        let mut line = String::new();
        self.reader_at(offset)?.read_line(&mut line)?;
        Ok(line)
    }

    fn reader_at(&self, offset: u64) -> io::Result<BufReader<&File>> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(offset))?;
        Ok(BufReader::new(file))
    }

    /// Adds `line` at once and in one piece, and gives its offset.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn append(&mut self, line: &str) -> io::Result<u64> {
        let lead = if self.is_torn { "\n" } else { "" };
        let offset = self.file.metadata()?.len() + lead.len() as u64;
        self.is_torn = true;
        self.file.write_all([lead, line, "\n"].concat().as_bytes())?;
        self.is_torn = false;
        Ok(offset)
    }

    /// Replaces the content, in one step, by the whole lines that `write` makes from the old.
    ///
    /// # Errors
    /// Any failure to read or write, after which the file is as it was.
    pub fn rewrite(
        &mut self,
        write: impl FnOnce(&Self, &mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let (path, temporary) = sibling(&self.path)?;
        let new = open_locked(temporary.path())?;
        let mut writer = BufWriter::new(&new);
        write(self, &mut writer)?;
        writer.flush()?;
        drop(writer);
        new.set_permissions(self.file.metadata()?.permissions())?;
        new.sync_all()?;
        temporary.persist(path)?;
        self.file = new;
        self.is_torn = false;
        Ok(())
    }
}

fn open_locked(path: &Path) -> io::Result<File> {
    loop {
        let is_regular = fs::metadata(path).map_or(true, |file| file.is_file());
        let file = File::options().read(is_regular).append(true).create(true).open(path)?;
        if !is_regular {
            return Ok(file);
        }
        // Some file systems have no locks, which is the other error.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let message = "another run is writing to it; wait for that one";
            return Err(io::Error::new(io::ErrorKind::WouldBlock, message));
        }
        // Another run may have rewritten it between the opening and the lock.
        if same_file::Handle::from_file(file.try_clone()?)? == same_file::Handle::from_path(path)? {
            return Ok(file);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_rewrite_and_a_read_it_still_appends_and_is_still_locked() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log");
        let mut log = LineFile::open(&path).unwrap();
        log.rewrite(|_, new| new.write_all(&b"kept\n".repeat(5000))).unwrap();
        assert_eq!(log.line_at(0).unwrap(), "kept\n");
        assert_eq!(log.append("new").unwrap(), 25_000);
        assert_eq!(fs::read_to_string(&path).unwrap(), "kept\n".repeat(5000) + "new\n");
        assert_eq!(LineFile::open(&path).unwrap_err().kind(), io::ErrorKind::WouldBlock);
    }

    #[test]
    fn a_torn_line_is_ended_before_the_next() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "whole\nto").unwrap();
        LineFile::open(file.path()).unwrap().append("next").unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "whole\nto\nnext\n");
    }
}
