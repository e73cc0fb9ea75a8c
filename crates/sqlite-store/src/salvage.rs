//! Reading rows straight from the pages of a damaged file.
//!
//! SQLite reaches a row through the header, the schema and the table's inner pages, so damage to one
//! of those hides rows that are whole. The layout is that of <https://sqlite.org/fileformat.html>.

use crate::Row;

pub const MAGIC: &[u8] = b"SQLite format 3\0";
const DEFAULT_PAGE_SIZE: usize = 4096;
/// The first byte of a page that holds rows of a table.
const TABLE_LEAF: u8 = 13;
const LEAF_HEADER_SIZE: usize = 8;

/// Every row of a key and a text in `file`, the oldest first.
pub fn rows(file: &[u8]) -> Vec<Row> {
    let pages = Pages { file, size: page_size(file) };
    let mut rows = Vec::new();
    for page in file.chunks(pages.size).filter(|page| page[0] == TABLE_LEAF) {
        for cell in 0..u16_at(page, 3).unwrap_or(0) {
            let start = u16_at(page, LEAF_HEADER_SIZE + 2 * cell);
            rows.extend(start.and_then(|start| pages.row(page.get(start..)?)));
        }
    }
    rows.sort_by_key(|(id, _)| *id);
    rows.into_iter().map(|(_, row)| row).collect()
}

fn page_size(file: &[u8]) -> usize {
    match u16_at(file, 16) {
        Some(size @ 512..) if file.starts_with(MAGIC) && size.is_power_of_two() => size,
        _ => DEFAULT_PAGE_SIZE,
    }
}

struct Pages<'a> {
    file: &'a [u8],
    size: usize,
}

impl Pages<'_> {
    /// The row in `cell`, with its rowid.
    fn row(&self, mut cell: &[u8]) -> Option<(usize, Row)> {
        let length = varint(&mut cell).filter(|length| *length <= self.file.len())?;
        let id = varint(&mut cell)?;
        let (local, rest) = cell.split_at_checked(self.local_length(length))?;
        let mut record = local.to_vec();
        let mut link = rest;
        while record.len() < length {
            let number = u32::from_be_bytes(*link.first_chunk()?) as usize;
            link = self.file.chunks(self.size).nth(number.checked_sub(1)?)?;
            let wanted = (length - record.len()).min(self.size - 4);
            record.extend(link.get(4..4 + wanted)?);
        }
        Some((id, columns(&record)?))
    }

    /// How much of a record lies in its cell. The rest is in a chain of overflow pages.
    fn local_length(&self, length: usize) -> usize {
        let most = self.size - 35;
        if length <= most {
            return length;
        }
        let least = (self.size - 12) * 32 / 255 - 23;
        let remainder = least + (length - least) % (self.size - 4);
        if remainder <= most { remainder } else { least }
    }
}

/// The two columns of a record, if it has just two and their lengths add up.
fn columns(record: &[u8]) -> Option<Row> {
    let mut rest = record;
    let header_length = varint(&mut rest)?;
    // A serial type from 12 on is a blob or a text, and gives its length.
    let key_length = varint(&mut rest)?.checked_sub(12)? / 2;
    let value_length = varint(&mut rest)?.checked_sub(12)? / 2;
    if record.len() - rest.len() != header_length || rest.len() != key_length + value_length {
        return None;
    }
    let (key, value) = rest.split_at(key_length);
    Some((key.to_vec(), String::from_utf8(value.to_vec()).ok()?))
}

fn u16_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

/// Takes a number of seven bits a byte from the start of `bytes`.
fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let byte = *bytes.split_off_first()?;
        number = number.checked_mul(128)? + usize::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(number);
        }
    }
}
