//! Whole words, in order.

use std::{ops::Range, sync::OnceLock};

use crate::{
    postings::Postings,
    word::{Role, is_digit, is_letter, role, split},
};

/// What joins the parts of an email address, and what may go on after a URL.
const EMAIL_JOINTS: &[char] = &['.', '-', '_', '+'];
const URL_JOINTS: &[char] = &['.', '-', '_', '/', '?', '=', '&'];
/// The most bytes of a word that a sign makes another, as C++ is to C.
const GRADE_LENGTH: usize = 2;
/// With this many digits a phrase is a phone number or a code, which people group as they like.
const CODE_DIGITS: u32 = 7;
/// The most letters of an abbreviation such as L.L.C.
const MAX_INITIALS: usize = 8;

pub fn is_code(phrase: &str) -> bool {
    phrase.matches(is_digit).count() >= CODE_DIGITS as usize
}

fn is_initial(word: &str) -> bool {
    matches!(word.as_bytes(), [b'a'..=b'z'])
}

/// The index of a text's words. Each part is made when it is first needed.
#[derive(Debug, Default)]
pub struct Words {
    /// Where each word starts, and each abbreviation under its letters.
    starts: OnceLock<Postings>,
    /// Where each word with a digit ends, under the last digits up to there.
    code_ends: OnceLock<Postings>,
}

impl Words {
    /// Each place of `phrase` in `text`, whose words these are. Only its rarest word's places are read.
    pub fn find(&self, text: &str, phrase: &str) -> Vec<Range<usize>> {
        let Some(wanted) = Phrase::new(phrase) else { return Vec::new() };
        let starts = self.starts.get_or_init(|| index_starts(text));
        let anchors = wanted.words.iter().filter(|(word, _)| !is_initial(word));
        let anchors = anchors.map(|(word, offset)| (starts.get(*word), *offset));
        let mut places: Vec<_> = match anchors.min_by_key(|(positions, _)| positions.len()) {
            Some((positions, offset)) => {
                positions.filter_map(|at| wanted.around(text, at, offset)).collect()
            }
            None => (starts.get(wanted.words[0].0).chain(starts.get(wanted.joined.as_str())))
                .filter_map(|at| wanted.around(text, at, 0))
                .collect(),
        };
        if places.is_empty()
            && wanted.is_code
            && let Some((digits, end)) = code_ends(phrase).last()
        {
            let offset = split(&phrase[..end]).map(|word| word.len()).sum();
            let ends = self.code_ends.get_or_init(|| index_code_ends(text));
            places.extend(ends.get(digits).filter_map(|at| wanted.around(text, at, offset)));
        }
        places.sort_by_key(|place| place.start);
        places.dedup();
        places
    }
}

fn index_starts(text: &str) -> Postings {
    let mut postings = Postings::default();
    for place in split(text) {
        let word = &text[place.clone()];
        postings.add(word, place.start);
        if is_initial(word) {
            let rest = &text[place.end..];
            let mut letters = word.to_owned();
            let mut end = 0;
            for next in split(rest).take(MAX_INITIALS) {
                if !is_initial(&rest[next.clone()]) || !rest[end..next.start].starts_with('.') {
                    break;
                }
                end = next.end;
                letters.push_str(&rest[next]);
                postings.add(letters.as_str(), place.start);
            }
        }
    }
    postings.sorted()
}

fn index_code_ends(text: &str) -> Postings {
    let mut postings = Postings::default();
    for (digits, end) in code_ends(text) {
        postings.add(digits, end);
    }
    postings.sorted()
}

/// For each word with a digit: the last digits of the text up to its end, and that end.
fn code_ends(text: &str) -> impl Iterator<Item = (u32, usize)> {
    let mut last = 0;
    split(text).filter(|word| text[word.clone()].contains(is_digit)).map(move |word| {
        for digit in text[word.clone()].chars().filter_map(|c| c.to_digit(10)) {
            last = (last * 10 + digit) % 10_u32.pow(CODE_DIGITS);
        }
        (last, word.end)
    })
}

/// What is looked for.
struct Phrase<'a> {
    /// The marks before its first word, all from there to its last, and the marks after that.
    lead: &'a str,
    core: &'a str,
    trail: &'a str,
    /// Its words with nothing between them, and each word with its offset there.
    joined: String,
    words: Vec<(&'a str, usize)>,
    is_code: bool,
}

impl<'a> Phrase<'a> {
    fn new(text: &'a str) -> Option<Self> {
        let places: Vec<_> = split(text).collect();
        let (start, end) = (places.first()?.start, places.last()?.end);
        let mut joined = String::new();
        let mut words = Vec::new();
        for place in places {
            words.push((&text[place.clone()], joined.len()));
            joined.push_str(&text[place]);
        }
        let (lead, core, trail) = (&text[..start], &text[start..end], &text[end..]);
        Some(Self { lead, core, trail, joined, words, is_code: is_code(text) })
    }

    /// Its place, if it stands in `text` with `offset` bytes of its words before `at`.
    fn around(&self, text: &str, at: usize, offset: usize) -> Option<Range<usize>> {
        let start = start_before(text, at, offset)?;
        let rest = &text[start..];
        let mut found = Vec::new();
        let mut length = 0;
        let mut end = start;
        for place in split(rest) {
            let word = &rest[place.clone()];
            if !self.joined[length..].starts_with(word) {
                break;
            }
            found.push((word, length));
            length += word.len();
            end = start + place.end;
        }
        let (last, _) = found.last()?;
        let is_parted_alike =
            || parts_only_initials(&found, &self.words) && parts_only_initials(&self.words, &found);
        let is_found = length == self.joined.len()
            && (self.is_code || is_parted_alike())
            && is_whole(text, &(start..end), self.core)
            && (last.len() > GRADE_LENGTH || has_same_grade(&text[end..], self.trail));
        is_found.then(|| widen(text, start..end, self.lead.trim(), self.trail.trim()))
    }
}

/// The start of the word that lies `offset` bytes of words before `at`, if one starts just there.
fn start_before(text: &str, at: usize, mut offset: usize) -> Option<usize> {
    let mut earlier = text[..at].char_indices().rev();
    let mut start = at;
    while offset > 0 {
        let (at, c) = earlier.find(|(at, c)| role(text, *at, *c) != Role::Gap)?;
        offset = offset.checked_sub(c.len_utf8())?;
        start = at;
    }
    let joins = |(at, c)| role(text, at, c) == Role::Joins;
    let first = text[start..].chars().next()?;
    let is_inside_word = joins((start, first)) && earlier.next().is_some_and(joins);
    (!is_inside_word).then_some(start)
}

/// Whether `words` are parted where `others` are not only between initials, as L.L.C. is beside LLC.
fn parts_only_initials(words: &[(&str, usize)], others: &[(&str, usize)]) -> bool {
    words.array_windows().all(|[(before, _), (word, offset)]| {
        (is_initial(before) && is_initial(word))
            || others.binary_search_by_key(offset, |(_, offset)| *offset).is_ok()
    })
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
