//! A text to look values up in.

use std::{ops::Range, sync::OnceLock};

use crate::{
    DateOrder, Moment, currency,
    date::Calendar,
    fold::Folded,
    number::{self, Number, Numbers},
    phrase::{self, Words},
    unit, word,
};

/// A text to look values up in. Places are its bytes, and matches are whole words and numbers.
///
/// Each kind of value is indexed when it is first asked for, in time and memory that are linear in the
/// text. A look-up then reads only the places that may match.
#[derive(Debug)]
pub struct TextIndex {
    text: String,
    folded: Folded,
    words: Words,
    numbers: OnceLock<Numbers>,
    calendar: OnceLock<Calendar>,
    order: Option<DateOrder>,
}

impl TextIndex {
    /// The index of `text`.
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            folded: Folded::new(text),
            words: Words::default(),
            numbers: OnceLock::new(),
            calendar: OnceLock::new(),
            order: None,
        }
    }

    /// Says how to read `03/04/2026` if the text's other dates do not show it. With no order, that
    /// states neither date.
    #[must_use]
    pub fn with_date_order(self, order: Option<DateOrder>) -> Self {
        Self { order, ..self }
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each place where the words of `phrase` stand in order, whatever parts them.
    pub fn phrases(&self, phrase: impl AsRef<str>) -> impl Iterator<Item = Range<usize>> {
        let places = self.folded_phrases(&fold(phrase.as_ref()));
        places.into_iter().map(|place| self.original(place))
    }

    /// Each place that states this JSON number, however it is written: `1,169.00`, `5,50`, `70k`, "three".
    pub fn numbers(&self, number: &str) -> impl Iterator<Item = Range<usize>> + use<'_> {
        self.folded_numbers(Number::new(number)).map(|place| self.original(place))
    }

    /// How many numbers the text states.
    pub fn count_numbers(&self) -> usize {
        self.number_index().count()
    }

    /// Each place that states `value`, in order: as a date, a time, an amount, a currency or a phrase.
    pub fn strings(&self, value: &str) -> Vec<Range<usize>> {
        let places = self.folded_strings(&fold(value)).into_iter();
        let mut places: Vec<_> = places.map(|place| self.original(place)).collect();
        places.retain(|place| !unit::differ(value, &self.text[place.clone()]));
        places.sort_by_key(|place| place.start);
        places.dedup_by_key(|place| place.start);
        places
    }

    /// The place of each number in digits.
    pub fn numerals(&self) -> impl Iterator<Item = Range<usize>> {
        number::numerals(&self.folded.text).map(|place| self.original(place))
    }

    /// The place of each time, or for the other moments of each date.
    pub fn moments(&self, moment: Moment) -> impl Iterator<Item = Range<usize>> {
        self.calendar().places(moment).into_iter().map(|place| self.original(place))
    }

    /// The JSON number that `printed` is in this text: `9.00` for `9,00 €`, and `2` for "two (2) years".
    pub fn read_number(&self, printed: &str, is_whole: bool) -> Option<String> {
        // With no currency, a small m is for metres, and only a capital for millions.
        let is_bare = |count: &&str| count.chars().all(|c| word::is_digit(c) || " .,-".contains(c));
        let length = Some(printed.trim().trim_end_matches('m')).filter(is_bare);
        let printed = fold(length.unwrap_or(printed));
        let mut readings = self.number_index().only(&printed);
        if is_whole {
            readings.retain(Number::is_whole);
        }
        // Copied without its currency, the 9.000 of Rp9.000 reads first as nine.
        let is_stated = |number: &&Number| self.folded_numbers((*number).clone()).next().is_some();
        let number = readings.iter().find(is_stated).or(readings.first())?;
        Some(number.to_json(if is_whole { 0 } else { number::decimals(&printed) }))
    }

    /// What `printed` is in this text, in the form of `moment`: `2026-03-14` for `Sat 14.03.26, 8:41`.
    pub fn read_moment(&self, printed: &str, moment: Moment) -> Option<String> {
        self.calendar().convert(
            &self.folded.text,
            &Calendar::new(&fold(printed)),
            moment,
            self.order,
        )
    }

    /// Whether the text may state the date in `value`, in digits whose order nothing settles.
    pub fn is_unsettled(&self, value: &str) -> bool {
        let value = Calendar::new(&fold(value));
        value.has_date() && self.calendar().is_unsettled(&value, self.order)
    }

    fn folded_strings(&self, value: &str) -> Vec<Range<usize>> {
        let text = &self.folded.text;
        if let Some(moment) = Calendar::of_value(value) {
            let mut places = self.calendar().find(text, &moment, self.order);
            // The words of a time alone would also be found in "12:15 am".
            if moment.has_date() {
                places.splice(..0, self.folded_phrases(value));
            }
            return places;
        }
        if let Some(places) = self.amounts(value) {
            return places;
        }
        let places = self.folded_phrases(value);
        if !places.is_empty() {
            places
        } else if currency::is_mark(value) {
            let is_named = |code: &str| self.phrases(code).any(|place| &self.text[place] == code);
            currency::find(text, number::numerals(text), value, is_named)
        } else {
            self.quantities(value)
        }
    }

    /// The places of `value`, if it is a number, with or without a currency.
    fn amounts(&self, value: &str) -> Option<Vec<Range<usize>>> {
        let text = &self.folded.text;
        let numeral = number::numerals(value).next();
        if numeral.is_none() || number::has_leading_zero(value) {
            return None;
        }
        let readings = self.number_index().amount(value);
        if readings.is_empty() {
            return None;
        }
        // Its digits alone would also be found in -45 and in 45 million.
        let places = readings.into_iter().flat_map(|number| self.folded_numbers(number));
        if let Some(mark) = numeral.and_then(|numeral| currency::beside(value, &numeral)) {
            let has_mark = |place: &Range<usize>| {
                currency::beside(text, place)
                    .is_some_and(|own| text[own].ends_with(&value[mark.clone()]))
            };
            return Some(
                places.filter(has_mark).map(|place| currency::widen(text, place)).collect(),
            );
        }
        let mut places: Vec<_> = places.collect();
        if phrase::is_code(value) && !value.contains(['.', ',']) && !value.starts_with('-') {
            places.splice(..0, self.folded_phrases(value));
        }
        Some(places)
    }

    /// The places of a number and its unit, however the number is written: "2 years" in "two (2) years".
    fn quantities(&self, value: &str) -> Vec<Range<usize>> {
        let text = &self.folded.text;
        let Some((count, unit)) = value.rsplit_once(' ') else { return Vec::new() };
        let Some(number) = self.number_index().amount(count).into_iter().next() else {
            return Vec::new();
        };
        if number::has_leading_zero(count) || count.contains(currency::is_sign) {
            return Vec::new();
        }
        let with_unit = |place: Range<usize>| {
            let mut rest = text[place.end..].trim_start_matches([' ', '\n', '-', ')']);
            if let Some(again) = rest.strip_prefix('(') {
                rest = again.trim_start_matches(word::is_digit).strip_prefix(')')?.trim_start();
            }
            let end = text.len() - rest.len() + unit.len();
            (word::leading_letters(rest) == unit).then_some(place.start..end)
        };
        self.folded_numbers(number).filter_map(with_unit).collect()
    }

    fn folded_phrases(&self, phrase: &str) -> Vec<Range<usize>> {
        self.words.find(&self.folded.text, phrase)
    }

    fn folded_numbers(&self, number: Number) -> impl Iterator<Item = Range<usize>> {
        self.number_index().find(&self.folded.text, number)
    }

    fn number_index(&self) -> &Numbers {
        self.numbers.get_or_init(|| Numbers::new(&self.folded.text))
    }

    fn calendar(&self) -> &Calendar {
        self.calendar.get_or_init(|| Calendar::new(&self.folded.text))
    }

    fn original(&self, place: Range<usize>) -> Range<usize> {
        self.folded.original(place, &self.text)
    }
}

fn fold(value: &str) -> String {
    Folded::new(value.trim()).text
}
