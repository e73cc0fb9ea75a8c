//! Units, in which case can matter.

use crate::word::{is_digit, leading_letters};

/// Whether a unit of `one` has another prefix in `other`, as 5 mW has in 5 MW.
pub fn differ(one: &str, other: &str) -> bool {
    // Only a small letter before a capital shows that case was kept with care.
    let is_careful = |unit: &str| matches!(unit.as_bytes(), [b'm' | b'p', b'A'..=b'Z', ..]);
    units(one).zip(units(other)).any(|(one, other)| {
        one.eq_ignore_ascii_case(other)
            && (is_careful(one) || is_careful(other))
            && one.bytes().next() != other.bytes().next()
    })
}

/// The letters after each number.
fn units(text: &str) -> impl Iterator<Item = &str> {
    let after_digits = text.split(is_digit).skip(1);
    after_digits.map(|rest| leading_letters(rest.trim_start())).filter(|unit| !unit.is_empty())
}
