//! The dates and times that a text states.

mod day;
mod months;
mod time;
mod token;

use std::{
    collections::{BTreeSet, VecDeque},
    ops::Range,
};

pub use self::day::DateOrder;
use self::{
    day::{Date, Reading},
    time::Time,
    token::{Token, tokens},
};
use crate::postings::Postings;

/// No date or time has more tokens.
const WINDOW: usize = 8;
/// A time is no further than this from its date, in bytes.
const REACH: usize = 120;

/// A form of RFC 3339, as JSON Schema's formats name them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// `2026-03-14`.
    Date,
    /// `08:41:00Z`.
    Time,
    /// `2026-03-14T08:41:00Z`.
    DateTime,
}

/// What stands at a place. A long ledger has millions, so its bounds are kept small.
#[derive(Debug)]
struct Placed<T> {
    what: T,
    start: u32,
    end: u32,
}

impl<T> Placed<T> {
    fn new(what: T, place: Range<usize>) -> Option<Self> {
        Some(Self { what, start: place.start.try_into().ok()?, end: place.end.try_into().ok()? })
    }

    fn place(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The dates and times of a text, in its order.
#[derive(Debug, Default)]
pub struct Calendar {
    dates: Vec<Placed<Reading>>,
    times: Vec<Placed<Time>>,
    /// The index of each date under its month and day, and of each time under its minute.
    by_day: Postings,
    by_minute: Postings,
    years: BTreeSet<u16>,
    /// The orders that dates such as 25/03/2026 show, each with its mark.
    shown: Vec<(DateOrder, u8)>,
}

impl Calendar {
    pub fn new(text: &str) -> Self {
        let mut calendar = Self::default();
        let mut tokens = tokens(text);
        let mut window = VecDeque::new();
        loop {
            window.extend(tokens.by_ref().take(WINDOW - window.len()));
            let Some(first) = window.front() else { break };
            calendar.years.extend(first.year().map(|year| year as u16));
            let end = calendar.add(text, window.make_contiguous());
            window.retain(|token| token.place.start >= end);
        }
        calendar.by_day = calendar.by_day.sorted();
        calendar.by_minute = calendar.by_minute.sorted();
        calendar
    }

    /// Adds what `tokens` start with, and says where to go on.
    fn add(&mut self, text: &str, tokens: &[Token]) -> usize {
        let Range { start, end } = tokens[0].place;
        if let Some((time, end)) = time::read(text, tokens) {
            self.by_minute.add(time.minutes, self.times.len());
            self.times.extend(Placed::new(time, start..end));
            return end;
        }
        let Some((readings, length)) = day::read(tokens) else { return end };
        let last_end = tokens[length - 1].place.end;
        for reading in &readings {
            let order = reading.order.filter(|_| !reading.is_ambiguous);
            self.shown.extend(order.filter(|order| !self.shown.contains(order)));
            self.years.extend(reading.date.year);
            self.by_day.add((reading.date.month, reading.date.day), self.dates.len());
            self.dates.extend(Placed::new(*reading, start..last_end));
        }
        // In "2 May 14, 2026" the 2 is no day, so the month may yet start a date.
        if readings.first().is_some_and(|first| first.date.year.is_some()) { last_end } else { end }
    }

    /// The calendar of a value, if it is one date, one time or both, and no more.
    pub fn of_value(value: &str) -> Option<Self> {
        let all: Vec<_> = tokens(value).take(4 * WINDOW).collect();
        let mut calendar = Self::new(value);
        if let Some(date) = day::year_and_month(&all) {
            calendar.dates.extend(Placed::new(date.into(), 0..value.len()));
        }
        let (date, time) = (calendar.dates.first(), calendar.times.first());
        let places = [date.map(Placed::place), time.map(Placed::place)];
        let is_covered = |token: &Token| {
            matches!(token.text, "t" | "at")
                || places.iter().flatten().any(|place| place.contains(&token.place.start))
        };
        // The year of "14 Mar 26" is not in its place.
        let is_all = match &all[..] {
            [rest @ .., _] if calendar.dates.len() == 2 && all.len() == 3 => {
                rest.iter().all(is_covered)
            }
            all => all.iter().all(is_covered),
        };
        (is_all && (date.is_some() || time.is_some())).then_some(calendar)
    }

    pub fn has_date(&self) -> bool {
        !self.dates.is_empty()
    }

    pub fn places(&self, moment: Moment) -> Vec<Range<usize>> {
        match moment {
            Moment::Time => self.times.iter().map(Placed::place).collect(),
            _ => self.dates.iter().map(Placed::place).collect(),
        }
    }

    /// The order of this text's dates with `mark` between their parts: as its own show, or else as `given`.
    fn order(&self, mark: u8, given: Option<DateOrder>) -> Option<DateOrder> {
        let shown: Vec<_> = self.shown.iter().filter(|(_, other)| *other == mark).collect();
        let others: Vec<_> =
            self.shown.iter().filter(|(_, other)| other & day::MAY_BE_CODE == 0).collect();
        match (&shown[..], &others[..]) {
            ([(order, _)], _) => Some(*order),
            // Where dates are written with points, the day comes first.
            ([], _) if mark & !day::MAY_BE_CODE == b'.' => given.or(Some(DateOrder::DayFirst)),
            ([], [(order, _)]) => given.or(Some(*order)),
            _ => given,
        }
    }

    /// Whether `reading` is the one that this text means. None if nothing settles that.
    fn means(&self, reading: &Reading, given: Option<DateOrder>) -> Option<bool> {
        match reading.order {
            Some((order, mark)) if reading.is_ambiguous => Some(self.order(mark, given)? == order),
            _ => Some(true),
        }
    }

    /// The places in `text`, whose calendar this is, that state `value`.
    pub fn find(&self, text: &str, value: &Self, given: Option<DateOrder>) -> Vec<Range<usize>> {
        let wanted: Vec<_> = self.readings_of(value, given).collect();
        let dates = || wanted.iter().flat_map(|date| self.dates_like(*date));
        let mut found: Vec<_> = match value.times.first().map(|time| time.what) {
            None => dates().collect(),
            Some(time) if !value.has_date() => {
                return self.times_like(time).map(Placed::place).collect();
            }
            Some(time) => {
                let owners = self.times_like(time).filter_map(|time| self.date_of(text, time));
                let mut found: Vec<_> =
                    owners.flat_map(|date| self.readings_at(date.start)).collect();
                found.retain(|stated| {
                    wanted.iter().any(|date| self.is_like(stated.what.date, *date))
                });
                // Midnight is how a bare date is written where a time is demanded.
                if Time::MIDNIGHT.vouches_for(time) {
                    found.extend(dates().filter(|date| self.times_of(text, date).is_empty()));
                }
                found
            }
        };
        found.retain(|date| self.means(&date.what, given) == Some(true));
        found.into_iter().map(Placed::place).collect()
    }

    /// Whether a date of `value` may be one of this text, whose order nothing settles.
    pub fn is_unsettled(&self, value: &Self, given: Option<DateOrder>) -> bool {
        let mut dates = self.readings_of(value, given).flat_map(|date| self.dates_like(date));
        dates.any(|date| self.means(&date.what, given).is_none())
    }

    /// `printed` in the form of `moment`, if it has one date or one time or both, as that takes.
    pub fn convert(
        &self,
        text: &str,
        printed: &Self,
        moment: Moment,
        given: Option<DateOrder>,
    ) -> Option<String> {
        let time = match &printed.times[..] {
            [] => None,
            [time] => Some(self.with_zone(time.what)),
            _ => return None,
        };
        if moment == Moment::Time {
            return Some(time?.to_string());
        }
        let mut dates: Vec<_> = self.readings_of(printed, given).collect();
        if dates.iter().any(|date| date.year.is_some() && date.day.is_some()) {
            dates.retain(|date| date.year.is_some() && date.day.is_some());
        }
        if dates.len() > 1 {
            // The text may spell one of them out.
            dates.retain(|date| self.dates_like(*date).any(|stated| !stated.what.is_ambiguous));
        }
        let [date] = dates[..] else { return None };
        let year = date.year.or_else(|| self.year_of(date))?;
        let day = format!("{year:04}-{:02}-{:02}", date.month, date.day?);
        if moment == Moment::Date {
            return Some(day);
        }
        // A date may have been copied without its time.
        let stated = || self.dates_like(date).flat_map(|date| self.times_of(text, date)).collect();
        let times: Vec<_> = time.map_or_else(stated, |time| vec![time]);
        let time = times.first().unwrap_or(&Time::MIDNIGHT);
        times.iter().all(|other| other == time).then(|| format!("{day}T{time}"))
    }

    /// `time`, with the zone that the text gives it if it was copied without.
    fn with_zone(&self, time: Time) -> Time {
        Time { zone: time.zone.or_else(|| self.times_like(time).next()?.what.zone), ..time }
    }

    /// The year of a date that was copied without one, if the text leaves no choice.
    fn year_of(&self, date: Date) -> Option<u16> {
        let stated: BTreeSet<_> =
            self.dates_like(date).filter_map(|date| date.what.date.year).collect();
        let years = if stated.is_empty() { &self.years } else { &stated };
        years.first().copied().filter(|_| years.len() == 1)
    }

    /// The dates that `value` may mean in this text.
    fn readings_of(&self, value: &Self, given: Option<DateOrder>) -> impl Iterator<Item = Date> {
        let readings = value.dates.iter().map(|date| date.what);
        readings.filter(move |one| self.means(one, given) != Some(false)).map(|one| one.date)
    }

    fn dates_like(&self, wanted: Date) -> impl Iterator<Item = &Placed<Reading>> {
        let days: Vec<_> = match wanted.day {
            Some(day) => vec![Some(day)],
            None => (1..=31).map(Some).chain([None]).collect(),
        };
        let indices = days.into_iter().flat_map(move |day| self.by_day.get((wanted.month, day)));
        let dates = indices.filter_map(|index| self.dates.get(index));
        dates.filter(move |stated| self.is_like(stated.what.date, wanted))
    }

    fn is_like(&self, stated: Date, wanted: Date) -> bool {
        let has_year = match (wanted.year, stated.year) {
            // A year that is left off must be stated somewhere else.
            (Some(year), None) => self.years.contains(&year),
            (wanted, stated) => wanted.is_none() || wanted == stated,
        };
        has_year
            && stated.month == wanted.month
            && (wanted.day.is_none() || wanted.day == stated.day)
    }

    fn readings_at(&self, start: u32) -> impl Iterator<Item = &Placed<Reading>> {
        let first = self.dates.partition_point(|date| date.start < start);
        self.dates[first..].iter().take_while(move |date| date.start == start)
    }

    fn times_like(&self, wanted: Time) -> impl Iterator<Item = &Placed<Time>> {
        let times = self.by_minute.get(wanted.minutes).filter_map(|index| self.times.get(index));
        times.filter(move |time| time.what.vouches_for(wanted))
    }

    /// The times that the text puts with `date`.
    fn times_of(&self, text: &str, date: &Placed<Reading>) -> Vec<Time> {
        let place = date.place();
        let first = self.times.partition_point(|time| time.place().end + REACH < place.start);
        let near =
            self.times[first..].iter().take_while(|time| time.place().start <= place.end + REACH);
        near.filter(|time| self.date_of(text, time).is_some_and(|own| own.end == date.end))
            .map(|time| time.what)
            .collect()
    }

    /// The date before or after `time` in its sentence that the fewest lines and clauses part from it.
    fn date_of(&self, text: &str, time: &Placed<Time>) -> Option<&Placed<Reading>> {
        let next = self.dates.partition_point(|date| date.start < time.start);
        let distance = |date: &Placed<Reading>| {
            let gap =
                if date.start < time.start { date.end..time.start } else { time.end..date.start };
            let gap =
                text.get(gap.start as usize..gap.end as usize).filter(|gap| gap.len() <= REACH)?;
            // The point of "p.m." ends no sentence.
            let gap = if date.start > time.start && text[time.place()].ends_with(".m") {
                gap.trim_start_matches('.')
            } else {
                gap
            };
            let clauses = gap.matches([',', ';']).count() + gap.matches(" and ").count();
            (!ends_a_sentence(gap)).then_some((gap.matches('\n').count(), clauses))
        };
        let around = self.dates[next.saturating_sub(1)..].iter().take(2);
        let nearest =
            around.filter_map(|date| Some((distance(date)?, date))).min_by_key(|(far, _)| *far);
        nearest.map(|(_, date)| date)
    }
}

fn ends_a_sentence(text: &str) -> bool {
    [". ", ".\n", "! ", "? ", "。"].iter().any(|end| text.contains(end))
}
