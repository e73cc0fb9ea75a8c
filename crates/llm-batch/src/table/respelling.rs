//! What a spreadsheet does to a cell that nobody has touched.

/// Whether `saved` is `written` as a spreadsheet saves it: `FALSE`, `12.5` or `12,5` for `12.50`, or a local date.
pub fn is_respelt(saved: &str, written: &str) -> bool {
    match written {
        "true" | "false" => saved.eq_ignore_ascii_case(written),
        _ => is_same_number(saved, written) || is_same_date(saved, written),
    }
}

/// A long number is saved with an exponent, and only its first digits.
fn is_same_number(saved: &str, written: &str) -> bool {
    let (Ok(shown), Ok(number)) = (saved.replace(',', ".").parse::<f64>(), written.parse::<f64>())
    else {
        return false;
    };
    let precision = if saved.contains("E+") { 1e-5 } else { 1e-14 };
    (shown - number).abs() <= number.abs() * precision
}

fn is_same_date(saved: &str, written: &str) -> bool {
    let parts = |text: &str, marks: &[char]| -> Option<[u32; 3]> {
        text.split(marks).map(|part| part.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
    };
    let (Some([year, month, day]), Some([first, second, last])) =
        (parts(written, &['-']), parts(saved, &['/', '.']))
    else {
        return false;
    };
    let is_year_last = (last == year || last == year % 100)
        && ([first, second] == [month, day] || [first, second] == [day, month]);
    is_year_last || [first, second, last] == [year, month, day]
}

#[cfg(test)]
mod tests {
    use super::is_respelt;

    #[test]
    fn only_the_spelling_may_differ() {
        for (saved, written) in [
            ("FALSE", "false"),
            ("12,5", "12.50"),
            ("7", "007"),
            ("4.00638E+12", "4006381333931"),
            ("3/5/24", "2024-03-05"),
        ] {
            assert!(is_respelt(saved, written), "{saved}");
        }
        for (saved, written) in
            [("TRUE", "false"), ("12.51", "12.50"), ("Oslo", "oslo"), ("2024-05-03", "2024-03-05")]
        {
            assert!(!is_respelt(saved, written), "{saved}");
        }
    }
}
