//! From bytes to text, or to a refusal that names the cause.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

const PANDOC: &str = "convert it first, as with `pandoc FILE -t gfm -o FILE.md`";

/// `source` for reading line by line: a byte order mark is dropped, and UTF-16 that has one becomes
/// UTF-8. Other bytes pass unchanged, so give each line to [`decode`].
pub fn transcode<R: Read>(source: R) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// All of `source`, [decoded](decode).
///
/// # Errors
/// `FileTooLarge` if it is over `limit` bytes, and those of `decode`.
pub fn read_text(source: impl Read, limit: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() > limit {
        let message = format!("it is over the limit of {limit} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    decode(&bytes)
}

/// `bytes` as text: UTF-8, or UTF-16 with a byte order mark. Nothing is guessed or replaced.
///
/// # Errors
/// `InvalidData` for any other encoding, and for a file that is not text. The message names a remedy.
pub fn decode(bytes: &[u8]) -> io::Result<String> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    match encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]) {
        Some(text)
            if !text.contains('\0')
                && !text.starts_with("%PDF-")
                && !text.starts_with("{\\rtf") =>
        {
            Ok(text.into_owned())
        }
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, diagnose(bytes))),
    }
}

/// Why `bytes` are not text, and what to do.
fn diagnose(bytes: &[u8]) -> String {
    // Some signatures are two letters, with which a text may start too. A text has no zero byte.
    let is_binary = bytes.contains(&0);
    let (what, remedy) = match infer::get(bytes).map(|kind| kind.extension()) {
        Some("pdf") => ("a PDF", "convert it first, as with `pdftotext FILE`"),
        Some("rtf") => ("an RTF document", PANDOC),
        _ if !is_binary => {
            let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            return format!("line {} is not UTF-8; save it as UTF-8", valid.split('\n').count());
        }
        Some("docx") => ("a DOCX document", PANDOC),
        Some("odt") => ("an ODT document", PANDOC),
        Some("epub") => ("an EPUB", PANDOC),
        Some("zip") => ("a ZIP archive, as a DOCX or an EPUB is", PANDOC),
        Some("xlsx" | "ods") => ("a spreadsheet", "save it as CSV in UTF-8"),
        Some("doc" | "pptx" | "odp") => {
            ("an office document", "export it as text or CSV, as LibreOffice can")
        }
        Some(other) => return format!("it is a .{other} file, and not text; give a text file"),
        None => {
            return "it holds NUL bytes, as UTF-16 does that is damaged or has no byte order mark; save it as UTF-8".into();
        }
    };
    format!("it is {what}, and not text; {remedy}")
}

#[cfg(test)]
mod tests {
    use super::decode;

    fn utf_16(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    #[test]
    fn a_byte_order_mark_names_the_encoding() {
        assert_eq!(decode(&utf_16("\u{feff}größer")).unwrap(), "größer");
        assert_eq!(decode("\u{feff}größer".as_bytes()).unwrap(), "größer");
    }

    #[test]
    fn what_cannot_be_decoded_is_refused() {
        let mut torn = utf_16("\u{feff}done");
        torn.pop();
        for (bytes, saying) in [
            (b"ok\nThe export isn\x92t complete.".to_vec(), "line 2 is not UTF-8"),
            (utf_16("{\"a\": 1}"), "UTF-16"),
            (utf_16("好的 {\"a\": 1}"), "UTF-16"),
            (torn, "UTF-16"),
            (b"%PDF-1.4\n".to_vec(), "a PDF"),
        ] {
            let message = decode(&bytes).unwrap_err().to_string();
            assert!(message.contains(saying), "{message}");
        }
    }
}
