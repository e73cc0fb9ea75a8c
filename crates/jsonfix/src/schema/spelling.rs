//! Names that differ only in case and separators.

/// `name` in lower case, without the separators between its words.
///
/// Signs that carry meaning stay: `A-` is not `A`, nor `1-2` `12`, nor `C++` `C`.
pub fn fold(name: &str) -> String {
    let name = name.trim();
    let is_separator = |c: char| matches!(c, ' ' | '_' | '-');
    let mut folded = String::with_capacity(name.len());
    let mut gap = None;
    for (at, c) in name.char_indices() {
        if is_separator(c) {
            gap = gap.or(Some(at));
            continue;
        }
        if let Some(start) = gap.take() {
            let between_digits = c.is_numeric() && folded.ends_with(char::is_numeric);
            folded.push_str(if start == 0 || between_digits { &name[start..at] } else { "" });
        }
        folded.extend(c.to_lowercase());
    }
    folded + gap.map_or("", |start| &name[start..])
}
