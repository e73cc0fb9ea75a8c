//! Whole words, in order.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

/// Signs that change what a text says. Each is a word of its own.
const SIGNS: &str = "<>+#%$€£¥⁰¹²³⁴⁵⁶⁷⁸⁹";
/// What joins the parts of an email address, and what may go on after a URL.
const EMAIL_JOINTS: &[char] = &['.', '-', '_', '+'];
const URL_JOINTS: &[char] = &['.', '-', '_', '/', '?', '=', '&'];
/// The most bytes of a word that a sign makes another, as C++ is to C.
const GRADE_LENGTH: usize = 2;
/// With this many digits a phrase is a phone number or a code, which people group as they like.
const CODE_DIGITS: usize = 7;

/// Whether `c` is of a script that puts no spaces between words, and so is matched by character.
pub fn is_unspaced(c: char) -> bool {
    c >= '\u{2e80}' || ('\u{e00}'..='\u{eff}').contains(&c)
}

pub fn is_code(phrase: &str) -> bool {
    phrase.bytes().filter(u8::is_ascii_digit).count() >= CODE_DIGITS
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || is_combining_mark(c)
}

/// The places of the words of `text`. A number with its separators, such as `1,169.00`, is one word.
pub fn split(text: &str) -> Vec<Range<usize>> {
    let mut words: Vec<Range<usize>> = Vec::new();
    let mut is_open = false;
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        let is_digit = |c: char| c.is_ascii_digit();
        let is_separator = matches!(c, '.' | ',')
            && text[..at].ends_with(is_digit)
            && text[end..].starts_with(is_digit);
        let stands_alone = SIGNS.contains(c) || (is_unspaced(c) && c.is_alphanumeric());
        let joins = !stands_alone && (is_letter(c) || is_separator);
        match words.last_mut() {
            Some(word) if is_open && joins => word.end = end,
            _ if joins || stands_alone => words.push(at..end),
            _ => {}
        }
        is_open = joins;
    }
    words
}

#[derive(Debug)]
pub struct Words {
    places: Vec<Range<usize>>,
    /// The words with nothing between them, and where each starts there, and the last ends.
    joined: String,
    bounds: Vec<usize>,
}

impl Words {
    pub fn new(text: &str) -> Self {
        let mut words = Self { places: split(text), joined: String::new(), bounds: vec![0] };
        for place in &words.places {
            words.joined.push_str(&text[place.clone()]);
            words.bounds.push(words.joined.len());
        }
        words
    }

    /// Each place of `phrase` in `text`, whose words these are.
    pub fn find<'a>(
        &'a self,
        text: &'a str,
        phrase: String,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        let wanted = Self::new(&phrase);
        let is_code = is_code(&phrase);
        let mut from = 0;
        std::iter::from_fn(move || {
            let lead = &phrase[..wanted.places.first()?.start];
            let trail = &phrase[wanted.places.last()?.end..];
            loop {
                let start = from + self.joined[from..].find(&wanted.joined)?;
                let first = self.bounds.partition_point(|&bound| bound <= start) - 1;
                from = self.bounds[first + 1];
                let Ok(after) = self.bounds.binary_search(&(start + wanted.joined.len())) else {
                    continue;
                };
                let bounds =
                    self.bounds[first..=after].iter().map(|bound| bound.wrapping_sub(start));
                let place = self.places[first].start..self.places[after - 1].end;
                if self.bounds[first] == start
                    && (is_code || bounds.eq(wanted.bounds.iter().copied()))
                    && is_whole(text, &place, &phrase[lead.len()..phrase.len() - trail.len()])
                    && (self.places[after - 1].len() > GRADE_LENGTH
                        || has_same_grade(&text[place.end..], trail))
                {
                    return Some(widen(text, place, lead.trim(), trail.trim()));
                }
            }
        })
    }
}

/// Whether `phrase`, whose words stand at `place`, is all of the address or the code that is there.
fn is_whole(text: &str, place: &Range<usize>, phrase: &str) -> bool {
    let goes_on = |joints: &[char], is_part: fn(char) -> bool| {
        text[place.end..].strip_prefix(joints).is_some_and(|after| after.starts_with(is_part))
    };
    let is_exact = text[place.clone()] == *phrase;
    if phrase.contains(char::is_whitespace) {
        true
    } else if phrase.contains("://") || phrase.starts_with("www.") {
        is_exact && !goes_on(URL_JOINTS, is_letter)
    } else if phrase.contains('@') {
        let before = text[..place.start].strip_suffix(EMAIL_JOINTS);
        is_exact
            && !goes_on(EMAIL_JOINTS, is_letter)
            && !before.is_some_and(|before| before.ends_with(is_letter))
    } else {
        // What stands before a code, such as a country's prefix, may be left off.
        let is_code = phrase.contains('-') && phrase.contains(char::is_numeric);
        !(is_code && goes_on(&['-'], |c| c.is_ascii_digit()))
    }
}

/// Whether a word that is followed by `after` is the one that ends in `trail`: C is not C++, nor A- A.
fn has_same_grade(after: &str, trail: &str) -> bool {
    let is_graded = after.strip_prefix(['+', '#']).is_some_and(|rest| !rest.starts_with(is_letter));
    !is_graded && (trail != "-" || after.starts_with('-'))
}

/// `place` with the marks at the phrase's edges, where the text has them too.
fn widen(text: &str, place: Range<usize>, lead: &str, trail: &str) -> Range<usize> {
    let start = text[..place.start].strip_suffix(lead).map_or(place.start, str::len);
    start..place.end + if text[place.end..].starts_with(trail) { trail.len() } else { 0 }
}
