//! Dates and times as people write them.

use std::{collections::HashSet, ops::Range};

use super::number::CURRENCIES;

/// Each month in English, German, French and Spanish. Each may be cut to three or four letters.
const MONTHS: [&str; 12] = [
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
];
/// Words that stand between the parts of a date.
const FILLERS: [&str; 11] = ["st", "nd", "rd", "th", "er", "of", "the", "de", "年", "月", "日"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Date {
    year: Option<u32>,
    month: u32,
    day: Option<u32>,
}

/// A run of digits or of letters.
struct Token<'a> {
    text: &'a str,
    /// What stands between it and the token before.
    gap: &'a str,
    place: Range<usize>,
}

impl Token<'_> {
    fn number(&self, most_digits: usize) -> Option<u32> {
        self.text.parse().ok().filter(|_| self.text.len() <= most_digits)
    }

    fn day(&self) -> Option<u32> {
        self.number(2).filter(|day| (1..=31).contains(day))
    }

    fn year(&self) -> Option<u32> {
        self.number(4).filter(|_| self.text.len() == 4)
    }

    /// Two digits are the nearer year, as POSIX reads them.
    fn short_year(&self) -> Option<u32> {
        let short = self.number(2).filter(|_| self.text.len() == 2);
        self.year().or(short.map(|year| year + if year < 69 { 2000 } else { 1900 }))
    }

    fn month(&self) -> Option<u32> {
        let is_short = matches!(self.text.chars().count(), 3 | 4);
        let is_named = |names: &str| {
            names
                .split(' ')
                .any(|name| name == self.text || is_short && name.starts_with(self.text))
        };
        (1..).zip(MONTHS).find(|(_, names)| is_named(names)).map(|(month, _)| month)
    }

    fn is_near(&self) -> bool {
        // A line may have been wrapped inside a date.
        self.gap.chars().count() <= 6
            && !self.gap.contains([':', ';'])
            && self.gap.matches('\n').count() < 2
    }
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut at = 0;
    while let Some(offset) = text[at..].find(char::is_alphanumeric) {
        let rest = &text[at + offset..];
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let length = rest
            .find(|c: char| !c.is_alphanumeric() || c.is_ascii_digit() != is_number)
            .unwrap_or(rest.len());
        let place = at + offset..at + offset + length;
        at = place.end;
        if !FILLERS.contains(&&rest[..length]) {
            let gap = &text[tokens.last().map_or(0, |last| last.place.end)..place.start];
            tokens.push(Token { text: &rest[..length], gap, place });
        }
    }
    tokens
}

/// The dates that `tokens` start with, and how many tokens they take. 03/04/2026 has two readings.
fn dates(tokens: &[Token]) -> Option<(Vec<Date>, usize)> {
    let near =
        |index: usize| tokens.get(index).filter(|_| tokens[1..=index].iter().all(Token::is_near));
    let first = tokens.first()?;
    let second = near(1)?;
    let third = near(2);
    // Two digits are plainly a year only in the forms 14-Mar-26 and March 14, '26.
    let year_at = |index| {
        let token = near(index)?;
        let is_marked = token.gap.ends_with('\'') || token.gap == "-" && second.gap == "-";
        if is_marked { token.short_year() } else { token.year() }
    };
    let named = |month, days: &[u32], year: Option<u32>, length: usize| {
        let dates = days.iter().map(|&day| Date { year, month, day: Some(day) });
        Some((dates.collect(), length + usize::from(year.is_some())))
    };
    let range_end = |token: &Token| token.day().filter(|_| token.gap.trim() == "-");
    if let Some(month) = first.month() {
        return match (second.day(), third.and_then(range_end)) {
            (Some(day), Some(last)) => named(month, &[day, last], year_at(3), 3),
            (Some(day), None) => named(month, &[day], year_at(2), 2),
            _ => Some((vec![Date { year: Some(second.year()?), month, day: None }], 2)),
        };
    } else if let Some(month) = second.month() {
        if let Some(year) = first.year() {
            // In "Invoice 1042 March 14, 2026" the date starts at its month.
            return named(month, &[third?.day().filter(|_| year_at(3).is_none())?], Some(year), 2);
        }
        let day = first.day()?;
        let (mut dates, length): (Vec<_>, _) = named(month, &[day], year_at(2), 2)?;
        // The 26 of "14 Mar 26" may be a year, or start something else.
        let year =
            third.filter(|third| third.gap == " " && length == 2).and_then(Token::short_year);
        dates.extend(year.map(|year| Date { year: Some(year), month, day: Some(day) }));
        return Some((dates, length));
    } else if let Some(month) = third?.month() {
        return named(month, &[first.day()?, range_end(second)?], year_at(3), 3);
    }
    let third = third?;
    if !matches!(
        (second.gap, third.gap),
        ("-", "-") | ("/", "/") | (".", ".") | (". ", ". ") | ("年", "月")
    ) {
        return None;
    }
    let readings = [
        (first.year(), second, third),
        (third.short_year(), first, second),
        (third.short_year(), second, first),
    ];
    let date = |(year, month, day): (Option<u32>, &Token, &Token)| {
        Some(Date {
            year: Some(year?),
            month: month.day().filter(|&month| month <= 12)?,
            day: Some(day.day()?),
        })
    };
    Some((readings.into_iter().filter_map(date).collect(), 3))
}

/// The time that `tokens` start with, in seconds, and how many tokens it takes.
fn time(tokens: &[Token]) -> Option<(u32, usize)> {
    let hour = tokens.first().filter(|first| !first.gap.ends_with(CURRENCIES))?.number(2)?;
    let part = |index: usize, gap: &str| {
        let part = tokens.get(index).filter(|part| part.gap == gap && part.text.len() == 2)?;
        part.number(2).filter(|&count| count < 60)
    };
    let has_colon = part(1, ":").is_some();
    let (seconds, length) = match (part(1, ":").or(part(1, ".")), part(2, ":")) {
        (Some(minutes), Some(seconds)) => (minutes * 60 + seconds, 3),
        (Some(minutes), None) => (minutes * 60, 2),
        (None, _) => (0, 1),
    };
    let (word, more) = match &tokens[length..] {
        [word, ..] if word.gap.contains('\n') => ("", 0),
        [letter, m, ..] if m.text == "m" && m.gap == "." => match letter.text {
            "a" => ("am", 2),
            "p" => ("pm", 2),
            _ => ("", 0),
        },
        [word, ..] => (word.text, 1),
        [] => ("", 0),
    };
    let minutes_after_word = part(2, if word == "h" { "" } else { " " });
    // Without a colon, only the word after it tells a time from an amount.
    let (hour, seconds, length) = match (word, minutes_after_word) {
        ("am", _) if hour <= 12 => (hour % 12, seconds, length + more),
        ("pm", _) if hour <= 12 => (hour % 12 + 12, seconds, length + more),
        ("h" | "uhr", Some(minutes)) if length == 1 => (hour, minutes * 60, 3),
        ("uhr", _) => (hour, seconds, length + more),
        _ if has_colon => (hour, seconds, length),
        _ => return None,
    };
    (hour < 24).then_some((hour * 3600 + seconds, length))
}

#[derive(Debug, Default)]
pub struct Calendar {
    dates: Vec<(Date, Range<usize>)>,
    times: Vec<(u32, Range<usize>)>,
    years: HashSet<u32>,
}

impl Calendar {
    pub fn new(text: &str) -> Self {
        let tokens = tokens(text);
        let mut calendar =
            Self { years: tokens.iter().filter_map(Token::year).collect(), ..Self::default() };
        let mut rest = &tokens[..];
        while let Some(first) = rest.first() {
            let place = |length: usize| first.place.start..rest[length - 1].place.end;
            let length = if let Some((seconds, length)) = time(rest) {
                calendar.times.push((seconds, place(length)));
                length
            } else if let Some((dates, length)) = dates(rest) {
                calendar.dates.extend(dates.iter().map(|date| (*date, place(length))));
                // In "2 May 14, 2026" the 2 is no day, so the month may yet start a date.
                if dates.first().is_some_and(|date| date.year.is_some()) { length } else { 1 }
            } else {
                1
            };
            rest = &rest[length..];
        }
        calendar
    }

    /// The place of the date, the time, or both, that are all of `text`.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        let all = tokens(without_zone(text));
        let year_and_month = match &all[..] {
            [year, month] if month.gap == "-" => year.year().zip(month.day()),
            _ => None,
        };
        let year_and_month = year_and_month
            .map(|(year, month)| (vec![Date { year: Some(year), month, day: None }], 2));
        let Some((dates, length)) = dates(&all).or(year_and_month) else {
            return self.find_time(&all);
        };
        let place = dates.iter().find_map(|date| self.find_date(date))?;
        let rest = match &all[length..] {
            [joint, rest @ ..] if matches!(joint.text, "t" | "at") => rest,
            rest => rest,
        };
        // Midnight is how a bare date is written where a time is demanded.
        let has_no_time = rest.is_empty() || time(rest) == Some((0, rest.len()));
        (has_no_time || self.find_time(rest).is_some()).then_some(place)
    }

    fn find_date(&self, wanted: &Date) -> Option<Range<usize>> {
        let agrees = |date: &Date| {
            let has_year = match (wanted.year, date.year) {
                // A year that is left off must be stated somewhere else.
                (Some(year), None) => self.years.contains(&year),
                (wanted, stated) => wanted.is_none() || wanted == stated,
            };
            has_year
                && date.month == wanted.month
                && (wanted.day.is_none() || wanted.day == date.day)
        };
        self.dates.iter().find(|(date, _)| agrees(date)).map(|(_, place)| place.clone())
    }

    fn find_time(&self, tokens: &[Token]) -> Option<Range<usize>> {
        let (wanted, _) = time(tokens).filter(|(_, length)| *length == tokens.len())?;
        self.times.iter().find(|(seconds, _)| *seconds == wanted).map(|(_, place)| place.clone())
    }
}

/// `text` without the fraction of a second and the zone that RFC 3339 puts after a time.
fn without_zone(text: &str) -> &str {
    let Some(colon) = text.find(':') else { return text };
    let is_tail =
        |at: &usize| text[*at..].chars().all(|c| c.is_ascii_digit() || ".:+-z".contains(c));
    &text[..text[colon..]
        .find(['.', '+', '-', 'z'])
        .map(|at| colon + at)
        .filter(is_tail)
        .unwrap_or(text.len())]
}
