//! Reading text files as people save them, and replacing files safely.

use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use tempfile::NamedTempFile;

/// How many bytes are searched for a zero. Binary formats have one in their header.
const SNIFFED: usize = 1024;
const PANDOC: &str = "convert it first, as with `pandoc FILE -t gfm -o FILE.md`";

/// `source` as UTF-8: a byte order mark is dropped, and UTF-16 that has one is converted.
pub fn transcode(source: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// All of `source`, [transcoded](transcode), unless it is over `limit` bytes or is not text.
pub fn read_text(source: impl Read, limit: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    transcode(source).take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    require_text(&bytes)?;
    if bytes.len() > limit {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is over the limit of {limit} bytes"),
        ));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        invalid(format!("line {line} is not UTF-8; save it as UTF-8"))
    })
}

/// Refuses a file whose `start` shows it to be a PDF, a Word document or the like, and names a converter.
pub fn require_text(start: &[u8]) -> io::Result<()> {
    // Some signatures are two letters, with which a text may start too. A text has no zero byte.
    let is_binary = start.iter().take(SNIFFED).any(|&byte| byte == 0);
    let (what, remedy) = match infer::get(start).map(|kind| kind.extension()) {
        Some("pdf") => ("a PDF", "convert it first, as with `pdftotext FILE`"),
        Some("rtf") => ("an RTF document", PANDOC),
        Some("docx") if is_binary => ("a DOCX document", PANDOC),
        Some("odt") if is_binary => ("an ODT document", PANDOC),
        Some("epub") if is_binary => ("an EPUB", PANDOC),
        Some("zip") if is_binary => ("a ZIP archive, as a DOCX or an EPUB is", PANDOC),
        Some("xlsx" | "ods") if is_binary => ("a spreadsheet", "save it as CSV in UTF-8"),
        Some("doc" | "pptx" | "odp") if is_binary => {
            ("an office document", "export it as text or CSV, as LibreOffice can")
        }
        Some(other) if is_binary => {
            return Err(invalid(format!("it is a .{other} file, and not text; give a text file")));
        }
        _ if matches!(start, [0, _, 0, ..] | [_, 0, _, 0, ..]) => {
            let message = "it looks like UTF-16 with no byte order mark; save it as UTF-8";
            return Err(invalid(message.into()));
        }
        _ => return Ok(()),
    };
    Err(invalid(format!("it is {what}, and not text; {remedy}")))
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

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
fn sibling(path: &Path) -> io::Result<(PathBuf, NamedTempFile)> {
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
