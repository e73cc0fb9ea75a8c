//! What must be known before the parser runs, since it unpacks without limit and passes over damage.

use std::io;

use flate2::bufread::DeflateDecoder;
use memchr::memmem;

use super::FORMAT;
use crate::{Error, read_within};

/// How often a stream may be packed within itself.
const MAX_LAYERS: usize = 4;

/// Refuses a file that is cut off, or whose streams are corrupt or unpack to over `limit` bytes.
pub fn check(bytes: &[u8], limit: usize) -> Result<(), Error> {
    if memmem::rfind(bytes, b"%%EOF") <= memmem::rfind(bytes, b"endobj") {
        return Err(Error::damaged(FORMAT, "it is cut off"));
    }
    let is_encrypted = memmem::find(bytes, b"/Encrypt").is_some();
    let mut room = limit;
    let mut rest = bytes;
    while let Some(at) = memmem::find(rest, b"stream") {
        let before = &rest[..at];
        rest = &rest[at + "stream".len()..];
        let dictionary = &before[memmem::rfind(before, b" obj").unwrap_or(0)..];
        let has = |key: &str| memmem::find(dictionary, key.as_bytes()).is_some();
        let is_picture = has("/Image") && has("/Width");
        if !before.trim_ascii_end().ends_with(b">>") || !has("/Fl") || is_picture {
            continue;
        }
        let end = memmem::find(rest, b"endstream").unwrap_or(rest.len());
        match unpacked_size(rest[..end].trim_ascii_start(), room, MAX_LAYERS) {
            Ok(size) => room -= size,
            Err(Error::TooLarge { .. }) => return Err(Error::TooLarge { limit }),
            Err(Error::Io(error))
                if is_encrypted || error.kind() == io::ErrorKind::UnexpectedEof => {}
            Err(_) => return Err(Error::damaged(FORMAT, "a part of it cannot be unpacked")),
        }
        rest = &rest[end..];
    }
    Ok(())
}

fn unpacked_size(data: &[u8], room: usize, layers: usize) -> Result<usize, Error> {
    // Writers often get the checksum wrong, so only what follows zlib's header is read.
    let [method, flags, packed @ ..] = data else { return Ok(0) };
    let is_zlib = method & 0x0f == 8 && u16::from_be_bytes([*method, *flags]).is_multiple_of(31);
    if !is_zlib || layers == 0 {
        return Ok(0);
    }
    let unpacked = read_within(DeflateDecoder::new(packed), room)?;
    match unpacked_size(&unpacked, room, layers - 1) {
        Ok(inner) => Ok(inner.max(unpacked.len())),
        // It only began as a packed stream does.
        Err(Error::Io(_)) => Ok(unpacked.len()),
        Err(error) => Err(error),
    }
}
