//! Finding where a text states a phrase, a number or a date.
//!
//! ```
//! use text_values::Source;
//!
//! let source = Source::new("CAFÉ Lindner, 3 March 2026: 1,169.00");
//! assert_eq!(source.find_string("Café"), Some(0..5));
//! assert_eq!(source.find_string("2026-03-03"), Some(15..27));
//! assert_eq!(source.numbers("1169").next(), Some(29..37));
//! assert_eq!(source.numbers("169").next(), None);
//! ```

mod date;
mod fold;
mod number;
mod phrase;
mod spelled;

use std::ops::Range;

use self::{date::Calendar, fold::Folded, number::Numbers, phrase::Words};

/// The words of `text`, without their differences of case and Unicode form.
pub fn words(text: &str) -> Vec<String> {
    let text = Folded::new(text).text;
    phrase::split(&text).into_iter().map(|word| text[word].to_owned()).collect()
}

/// A text to look values up in. Places are its bytes, and matches are whole words and numbers.
#[derive(Debug)]
pub struct Source {
    text: String,
    folded: Folded,
    words: Words,
    numbers: Numbers,
    calendar: Calendar,
}

impl Source {
    /// Indexes `text`, in time and memory that are linear in it.
    pub fn new(text: &str) -> Self {
        let folded = Folded::new(text);
        Self {
            words: Words::new(&folded.text),
            numbers: Numbers::new(&folded.text),
            calendar: Calendar::new(&folded.text),
            folded,
            text: text.to_owned(),
        }
    }

    /// Each place where the words of `phrase` stand in order, whatever parts them.
    pub fn phrases(&self, phrase: impl AsRef<str>) -> impl Iterator<Item = Range<usize>> {
        let places = self.words.find(&self.folded.text, Folded::new(phrase.as_ref()).text);
        places.map(|place| self.folded.original(place, &self.text))
    }

    /// Each place that states this JSON number, however it is written: `1,169.00`, `5,50`, `70k`, "three".
    pub fn numbers(&self, number: &str) -> impl Iterator<Item = Range<usize>> {
        self.numbers.find(number).map(|place| self.folded.original(place, &self.text))
    }

    /// How many numbers the text states.
    pub fn count_numbers(&self) -> usize {
        self.numbers.count()
    }

    /// The first place of `text`: as a number if it is one, and else as a phrase, a date or a time.
    pub fn find_string(&self, text: &str) -> Option<Range<usize>> {
        let original = |place| self.folded.original(place, &self.text);
        let phrase = || self.phrases(text).next();
        let folded = Folded::new(text.trim()).text;
        let amount = folded.replace(number::CURRENCIES, "");
        let readings = number::written(amount.trim());
        if readings.is_empty() {
            return phrase().or_else(|| self.calendar.find(&folded).map(original));
        }
        // Its digits alone would also be found in -45 and in 45 million.
        let number = self.numbers.find_any(&readings).map(original);
        if amount != folded {
            number.and_then(|_| phrase())
        } else if phrase::is_code(&folded) && !folded.contains(['.', ',', '-']) {
            phrase().or(number)
        } else {
            number
        }
    }
}
