//! Tells the backslashes of a Windows path from escapes: `C:\new` from `Plan C:` and a line break.

use super::latex::word_after;
use crate::{
    lex::escape_length,
    scan::{is_wordy, skip, skip_back},
};

/// How far on each side a path is followed.
const REACH: usize = 160;

/// Common names that start with `n` or `t`, and are no word without that letter.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "nas", "net", "network", "new", "newfolder", "news", "nginx", "node", "nodejs", "note",
    "notebooks", "notes", "npm", "nuget", "target", "task", "tasks", "team", "temp", "template",
    "templates", "terraform", "test", "testing", "tests", "tmp", "todo", "tomcat", "tool", "tools",
    "training", "transfer", "types",
];

/// Whether the escape at `at` shows by itself that it divides a path.
pub fn is_evident(text: &[u8], at: usize) -> bool {
    let name = word_after(text, at);
    if name.len() < 2 || !matches!(text[..at].last(), Some(&byte) if is_part(byte) || byte == b':')
    {
        return false;
    }
    // No text has a backspace, a form feed or a lone carriage return before a word.
    let is_telling = (matches!(name[0], b'b' | b'f' | b'r') && name.len() > 2)
        || NAMES.iter().any(|known| known.as_bytes() == name);
    if !is_telling && text[at - 1] != b':' {
        return false;
    }
    let (start, end) = run(text, at);
    let has_extension = has_extension(&text[at..end]);
    match drive(text, start) {
        Some(_) if is_telling => true,
        // `A:` and `Q:` label an answer and a question.
        Some(letter) => {
            let is_all = start == 2 && end == text.len() && name.len() > 3;
            start == at && matches!(letter, b'C'..=b'P' | b'R'..=b'Z') && (has_extension || is_all)
        }
        None => {
            let is_rooted = [&b".\\"[..], b"..\\", b"~\\", b"\\\\", b"%"]
                .iter()
                .any(|root| text[start..].starts_with(root));
            let follows_name = start < at && !matches!(text[..at], [.., b'\\', _]);
            is_telling && follows_name && (is_rooted || has_extension)
        }
    }
}

/// Whether `at` divides a run of file names that starts with a drive or has a lone backslash.
pub fn divides(text: &[u8], at: usize) -> bool {
    let (start, end) = run(text, at);
    let is_lone = |at: usize| {
        let is_between_names = at > start
            && (is_wordy(text[at - 1]) || text[at - 1] == b'.')
            && text.get(at + 1).is_some_and(|&byte| is_wordy(byte));
        text[at] == b'\\'
            && ((is_between_names && escape_length(text, at).is_none()) || is_evident(text, at))
    };
    // `file.txt\nNext` has left the path.
    let name = skip_back(text, start, at, |byte| byte != b'\\');
    let after_file = matches!(
        text[name..at],
        [_, .., b'.', _, _, _] | [_, .., b'.', _, _] | [.., b'a'..=b'z', b'.']
    );
    let goes_on =
        text.get(at + 2).is_none_or(|next| !next.is_ascii_uppercase() && !b" \\".contains(next));
    let after_drive = drive(text, start).is_some_and(|letter| letter.is_ascii_uppercase());
    goes_on && !after_file && (after_drive || (start..end).any(is_lone))
}

fn is_part(byte: u8) -> bool {
    is_wordy(byte) || b"\\.-$%~".contains(&byte)
}

/// Where the names and backslashes around `at` start and end.
fn run(text: &[u8], at: usize) -> (usize, usize) {
    let floor = at.saturating_sub(REACH);
    let mut start = skip_back(text, floor, at, is_part);
    // A folder's name may have a space in it, and then goes on with a capital.
    while start > floor && text[start - 1] == b' ' && text[start].is_ascii_uppercase() {
        start = skip_back(text, floor, start - 1, is_part);
    }
    (start, skip(&text[..text.len().min(at + REACH)], at, is_part))
}

/// The letter of the drive whose backslash is at `at`.
fn drive(text: &[u8], at: usize) -> Option<u8> {
    let [ref lead @ .., letter, b':'] = text[..at] else { return None };
    let starts_word =
        matches!(lead, [.., b'\\', b'n']) || !lead.last().is_some_and(|&byte| is_wordy(byte));
    (starts_word && letter.is_ascii_alphabetic() && text[at] == b'\\').then_some(letter)
}

fn has_extension(path: &[u8]) -> bool {
    let path = path.strip_suffix(b".").unwrap_or(path);
    let start = skip_back(path, 0, path.len(), |byte| byte.is_ascii_alphanumeric());
    path[..start].ends_with(b".")
        && matches!(path[start..], [b'a'..=b'z', ref rest @ ..] if rest.len() < 5)
}
