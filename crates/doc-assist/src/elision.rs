//! Telling a whole edit from one in which a remark stands for text that the model did not write out.
//!
//! Two things must meet: some of the original is gone, and the reply has a new aside in its place.
//! A shorter text alone is no fault, since the writer may have asked for one.

use std::collections::HashSet;

const BRACKETS: [(&str, &str); 7] =
    [("[", "]"), ("(", ")"), ("<", ">"), ("{", "}"), ("/*", "*/"), ("（", "）"), ("【", "】")];
const ELLIPSES: [&str; 3] = ["...", "…", ". . ."];
/// A remark with no brackets has no shape to know it by. In English it names a part, and says
/// what became of it.
const PARTS: [&str; 11] = [
    "document", "text", "section", "paragraph", "chapter", "content", "everything else",
    "remainder", "rest remain", "rest is", "rest stay",
];
const FATES: [&str; 9] = [
    "unchanged", "unaltered", "same", "omitted", "continue", "as before", "as is", "as above",
    "no change",
];
/// The most bytes in such a remark.
const LONGEST_REMARK: usize = 200;

/// The remark in `reply` that stands for a part of `original`. Words of the writer's `request` are none.
pub fn find<'a>(reply: &'a str, original: &str, request: &str) -> Option<&'a str> {
    let is_new = |text: &str| !original.contains(text) && !request.contains(text);
    // Where the original has as many asides, a new one is an old one reworded.
    let has_more_asides = asides(reply) > asides(original) || 2 * reply.len() < original.len();
    let own_lines: HashSet<_> = original.lines().map(str::trim).collect();
    for line in reply.lines().map(str::trim).filter(|line| !own_lines.contains(line)) {
        let lost = || lost_bytes(original, reply, line);
        if is_ellipsis(line) && lost() > 0 {
            return Some(line);
        }
        // Within a line, round brackets are a writer's own aside, and count only as their words do.
        let inline = bracketed(line).into_iter().map(|run| run.trim_matches(['(', ')']));
        let mut remarks = [line].into_iter().chain(inline.filter(|run| run.len() > "...".len()));
        if let Some(remark) = remarks.find(|text| is_new(text) && marks_a_gap(text, original))
            && lost_bytes(original, reply, remark) > 0
        {
            return Some(remark);
        }
        if has_more_asides && is_aside(line) && is_new(line) && lost() > 2 * line.len() {
            return Some(line);
        }
    }
    None
}

/// `line` without the marks of emphasis, a heading, a list or a comment.
fn bare(line: &str) -> &str {
    line.trim_start_matches(['*', '_', '#', '>', '-', '%', ' '])
        .trim_start_matches("// ")
        .trim_end_matches(['*', '_', '-', ' '])
}

fn is_ellipsis(text: &str) -> bool {
    !text.contains(char::is_alphanumeric) && ELLIPSES.iter().any(|dots| text.contains(dots))
}

/// The runs of `line` that are in brackets, with their brackets.
fn bracketed(line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for (open, close) in BRACKETS {
        for piece in line.split_inclusive(close).filter(|piece| piece.ends_with(close)) {
            found.extend(piece.rfind(open).map(|start| &piece[start..]));
        }
    }
    found
}

/// Whether `line` is a phrase that is wholly in brackets. One word, as in `[Name]`, is a blank to fill in.
fn is_aside(line: &str) -> bool {
    let line = line.trim();
    let is_tag = line.starts_with('<') && line.contains('=');
    let is_phrase = line.contains(' ') || !line.is_ascii();
    let is_enclosed = bracketed(line).iter().any(|run| bare(run) == bare(line));
    is_phrase && is_enclosed && !is_tag
}

fn asides(text: &str) -> usize {
    text.lines().filter(|line| is_aside(line)).count()
}

/// Whether `text` says by its dots or its words that something is left out.
fn marks_a_gap(text: &str, original: &str) -> bool {
    let text = bare(text);
    let unbracketed = BRACKETS
        .iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_suffix(close))
        .map(|inside| inside.trim_matches(['!', '-', ' ']));
    let inside = unbracketed.unwrap_or(text);
    let after_dots = ELLIPSES.iter().find_map(|dots| inside.strip_prefix(dots));
    let before_dots = ELLIPSES.iter().find_map(|dots| inside.strip_suffix(dots));
    match (after_dots, before_dots) {
        (Some(_), Some(_)) => return true,
        (Some(_), _) | (_, Some(_)) if unbracketed.is_some() => return true,
        (None, Some(start)) if is_broken_off(start.trim_end(), original) => return true,
        _ => {}
    }
    let words = format!(" {}", inside.to_lowercase());
    let has_any = |stems: &[&str]| stems.iter().any(|stem| words.contains(&format!(" {stem}")));
    text.len() <= LONGEST_REMARK
        && has_any(&FATES)
        && (unbracketed.is_some() || has_any(&PARTS) && !is_reworded(inside, original))
}

/// Whether `start` is several words of `original`, which goes on after them.
fn is_broken_off(start: &str, original: &str) -> bool {
    start.split_whitespace().count() > 2 && original.contains(&format!("{start} "))
}

/// Whether most of `text` is a line of `original`.
fn is_reworded(text: &str, original: &str) -> bool {
    original.lines().any(|line| is_mostly_in(text, &shingles(line).into_iter().collect()))
}

/// The bytes in the sentences of `original` that `reply`, apart from `remark`, has little of.
fn lost_bytes(original: &str, reply: &str, remark: &str) -> usize {
    let mut kept = HashSet::new();
    for piece in reply.split(remark) {
        kept.extend(shingles(piece));
    }
    let sentences = original.lines().flat_map(|line| line.split_inclusive(['.', '。']));
    sentences.filter(|sentence| !is_mostly_in(sentence, &kept)).map(str::len).sum()
}

/// A run of letters, which serves as a word does, and in scripts without spaces too.
type Shingle = [char; SHINGLE_LENGTH];
const SHINGLE_LENGTH: usize = 8;

fn shingles(text: &str) -> Vec<Shingle> {
    let letters: Vec<_> =
        text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    letters.windows(SHINGLE_LENGTH).flat_map(Shingle::try_from).collect()
}

fn is_mostly_in(text: &str, others: &HashSet<Shingle>) -> bool {
    let own = shingles(text);
    2 * own.iter().filter(|shingle| others.contains(*shingle)).count() >= own.len()
}

#[cfg(test)]
mod tests {
    use super::find;

    const ORIGINAL: &str = "# Tides\n\nThe Moon pulls the sea into two bulges.\n\n\
        The Earth turns beneath them, so most coasts have two tides a day.\n\n\
        At new moon the Sun pulls in line, and the range is greatest.\n";

    #[test]
    fn a_remark_in_place_of_text_is_found() {
        for remark in [
            "[... rest of the document unchanged ...]",
            "(remaining sections as before)",
            "*[Der Rest bleibt unverändert]*",
            "<!-- le reste est identique -->",
            "【其余内容不变】",
            "// ... existing text ...",
            "...",
            "[…]",
            "[unchanged]",
            "The rest of the document remains the same.",
            "The Moon draws the sea. [continues as in the original]",
            "The Earth turns beneath them, so...",
        ] {
            let reply = format!("# Ocean tides\n\n{remark}\n");
            assert!(find(&reply, ORIGINAL, "Retitle it.").is_some(), "{remark}");
        }
        let middle = ORIGINAL.replace("The Moon pulls the sea into two bulges.", "[...]");
        assert_eq!(find(&middle, ORIGINAL, "Tidy it."), Some("[...]"));
    }

    #[test]
    fn a_real_edit_is_not() {
        for (reply, request) in [
            ("# Tides\n\nThe Moon makes two a day (on most coasts).".to_owned(), "Shorten it."),
            ("# Gezeiten\n\nDer Mond zieht das Meer.".into(), "Sum it up in German."),
            (format!("{ORIGINAL}\n[Add a chart of the tides here]\n\n...\n"), "Plan a figure."),
            ("# Tides\n\n[Removed for review]".into(), "Put [Removed for review] for the body."),
            ("# Tides\n\n[See the atlas](https://example.org)".into(), "Link instead."),
            ("# Tides\n\nOther seas do the same (at the same hour): f(...)".into(), "Rewrite it."),
            ("# Tides\n\n[Name]".into(), "Make it a template."),
        ] {
            assert_eq!(find(&reply, ORIGINAL, request), None);
        }
        let own =
            "Wait for it\n\n[...]\n\nThe rest of the text is the same as in the first edition.";
        let reply = "[...]\n\nThe rest of the text is the same as in the 1st edition.";
        assert_eq!(find(reply, own, "Tidy it."), None);
    }
}
