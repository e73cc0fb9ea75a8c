//! Dates as people write them.

use super::token::Token;

/// Is set in the mark of a date such as `20-11-45`.
pub const MAY_BE_CODE: u8 = 0x80;

/// Which of day and month comes first in a date such as `03/04/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The 3rd of April.
    DayFirst,
    /// The 4th of March.
    MonthFirst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date {
    pub year: Option<u16>,
    pub month: u8,
    pub day: Option<u8>,
}

impl Date {
    fn new(year: Option<u32>, month: u32, day: Option<u32>) -> Option<Self> {
        // Tokens give no more than four digits for a year, and two for the others.
        let date = Self {
            year: year.map(|year| year as u16),
            month: month as u8,
            day: day.map(|day| day as u8),
        };
        ((1..=12).contains(&month) && day.is_none_or(|day| (1..=31).contains(&day))).then_some(date)
    }
}

/// One way to read a date.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub date: Date,
    /// For digits that end in the year: the order that this reading takes, and the mark between them.
    pub order: Option<(DateOrder, u8)>,
    /// Whether the other order gives another date.
    pub is_ambiguous: bool,
}

impl From<Date> for Reading {
    fn from(date: Date) -> Self {
        Self { date, order: None, is_ambiguous: false }
    }
}

/// The readings of the date that `tokens` start with, and how many tokens it takes.
pub fn read(tokens: &[Token]) -> Option<(Vec<Reading>, usize)> {
    let near = 1 + tokens.iter().skip(1).take(3).take_while(|token| token.is_near()).count();
    let tokens = tokens.get(..near)?;
    if let Some(date) = compact(&tokens[0]) {
        return Some((vec![date.into()], 1));
    }
    if let Some((dates, length)) = named(tokens) {
        return Some((dates.into_iter().map(Reading::from).collect(), length));
    }
    Some((numeric(tokens)?, 3)).filter(|(readings, _)| !readings.is_empty())
}

/// `2026-03`, which is a date only where one is expected.
pub fn year_and_month(tokens: &[Token]) -> Option<Date> {
    match tokens {
        [year, month] if month.gap == "-" => Date::new(Some(year.year()?), month.day()?, None),
        _ => None,
    }
}

/// `20260314`.
fn compact(token: &Token) -> Option<Date> {
    let digits = token.number(8).filter(|digits| (19_000_000..21_000_000).contains(digits))?;
    Date::new(Some(digits / 10_000), digits / 100 % 100, Some(digits % 100))
}

/// A date that names its month. A range of days gives both its ends.
fn named(tokens: &[Token]) -> Option<(Vec<Date>, usize)> {
    let [first, second, ..] = tokens else { return None };
    let third = tokens.get(2);
    // Two digits are plainly a year only in the forms 14-Mar-26, 14/Mar/26 and March 14, '26.
    let year_at = |index: usize| {
        let token = tokens.get(index)?;
        let is_joined = matches!(token.gap, "-" | "/" | "") && token.gap == second.gap;
        if is_joined || token.gap.ends_with('\'') { token.short_year() } else { token.year() }
    };
    let dates = |month, days: &[u32], year: Option<u32>, length: usize| {
        let dates = days.iter().filter_map(|&day| Date::new(year, month, Some(day)));
        Some((dates.collect::<Vec<_>>(), length + usize::from(year.is_some())))
    };
    let range_end = |token: &Token| token.day().filter(|_| token.gap.trim() == "-");
    if let Some(month) = first.month() {
        return match (second.day(), third.and_then(range_end)) {
            (Some(day), Some(last)) => dates(month, &[day, last], year_at(3), 3),
            (Some(day), None) => dates(month, &[day], year_at(2), 2),
            _ => Some((vec![Date::new(Some(second.year()?), month, None)?], 2)),
        };
    }
    let Some(month) = second.month() else {
        return dates(third?.month()?, &[first.day()?, range_end(second)?], year_at(3), 3);
    };
    if let Some(year) = first.year() {
        // In "Invoice 1042 March 14, 2026" the date starts at its month.
        return dates(month, &[third?.day().filter(|_| year_at(3).is_none())?], Some(year), 2);
    }
    let day = first.day()?;
    let (mut found, length) = dates(month, &[day], year_at(2), 2)?;
    // The 26 of "14 Mar 26" may be a year, or start something else.
    if let Some(year) = third.filter(|third| third.gap == " " && length == 2) {
        found.extend(year.short_year().and_then(|year| Date::new(Some(year), month, Some(day))));
    }
    Some((found, length))
}

fn numeric(tokens: &[Token]) -> Option<Vec<Reading>> {
    let [first, second, third, ..] = tokens else { return None };
    let mark = match (second.gap.trim_matches(' '), third.gap.trim_matches(' ')) {
        ("-", "-") | ("年", "月") | ("년", "월") => b'-',
        ("/", "/") => b'/',
        (".", ".") => b'.',
        _ => return None,
    };
    if let Some(year) = first.year() {
        return Some(vec![Date::new(Some(year), second.day()?, Some(third.day()?))?.into()]);
    }
    let (year, one, two) = (Some(third.short_year()?), first.day()?, second.day()?);
    // A sort code or a version looks like this, so it is a kind of its own, which settles no other date.
    let mark = if third.year().is_none() && mark != b'/' { mark | MAY_BE_CODE } else { mark };
    let dates = [
        (DateOrder::DayFirst, Date::new(year, two, Some(one))),
        (DateOrder::MonthFirst, Date::new(year, one, Some(two))),
    ];
    if one == two {
        return Some(vec![dates[0].1?.into()]);
    }
    let is_ambiguous = one <= 12 && two <= 12;
    let reading = |(order, date): (DateOrder, Option<Date>)| {
        Some(Reading { date: date?, order: Some((order, mark)), is_ambiguous })
    };
    Some(dates.into_iter().filter_map(reading).collect())
}
