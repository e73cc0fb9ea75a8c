//! Times of day, and their zones.

use std::fmt;

use super::token::Token;
use crate::{
    currency,
    word::{is_digit, leading_letters},
};

const BEFORE_NOON: [&str; 3] = ["am", "morning", "morgens"];
const AFTER_NOON: [&str; 6] = ["pm", "afternoon", "evening", "nachmittags", "abends", "soir"];
/// What may lead those words, as in "in the evening" and "du soir".
const LEADS: [&str; 5] = ["in", "at", "this", "du", "uhr"];
/// What says so before the time.
const AFTERNOON_LEADS: [&str; 6] = ["tonight", "evening", "afternoon", "午後", "下午", "晚上"];
/// The zones of RFC 5322 and a few more, in hours east of UTC.
const ZONES: [(&str, i16); 18] = [
    ("z", 0),
    ("utc", 0),
    ("gmt", 0),
    ("bst", 1),
    ("cet", 1),
    ("cest", 2),
    ("eet", 2),
    ("eest", 3),
    ("jst", 9),
    ("aest", 10),
    ("edt", -4),
    ("est", -5),
    ("cdt", -5),
    ("cst", -6),
    ("mdt", -6),
    ("mst", -7),
    ("pdt", -7),
    ("pst", -8),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// Since midnight.
    pub minutes: u16,
    pub seconds: Option<u8>,
    /// In minutes east of UTC.
    pub zone: Option<i16>,
}

impl Time {
    /// Whether a text that states this time says what `wanted` does. RFC 3339 demands a zone, so
    /// `Z` stands for none.
    pub fn vouches_for(self, wanted: Self) -> bool {
        self.minutes == wanted.minutes
            && wanted.seconds.is_none_or(|seconds| seconds == self.seconds.unwrap_or(0))
            && wanted.zone.is_none_or(|zone| zone == self.zone.unwrap_or(0))
    }

    pub const MIDNIGHT: Self = Self { minutes: 0, seconds: None, zone: None };
}

/// As RFC 3339 has it.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.seconds.unwrap_or(0);
        write!(f, "{:02}:{:02}:{seconds:02}", self.minutes / 60, self.minutes % 60)?;
        match self.zone.unwrap_or(0) {
            0 => f.write_str("Z"),
            zone => {
                let sign = if zone < 0 { '-' } else { '+' };
                write!(f, "{sign}{:02}:{:02}", zone.abs() / 60, zone.abs() % 60)
            }
        }
    }
}

/// The time that `tokens` of `text` start with, and where it ends.
pub fn read(text: &str, tokens: &[Token]) -> Option<(Time, usize)> {
    let first = tokens.first()?;
    let hour = first.number(2).filter(|_| !is_attached(&text[..first.place.start]))?;
    let part = |index: usize, gap: &str| {
        let part = tokens.get(index).filter(|part| part.gap == gap && part.text.len() == 2)?;
        part.number(2).filter(|&count| count < 60)
    };
    let word = |index: usize| match tokens.get(index) {
        Some(word) if !word.gap.contains(['\n', ',', '.']) => word.text,
        _ => "",
    };
    // Without a colon, only the word after it tells a time from an amount.
    let (minutes, seconds, length, is_plain) = match (part(1, ":"), part(1, "."), word(1)) {
        (Some(minutes), ..) => match part(2, ":") {
            Some(seconds) => (minutes, Some(seconds as u8), 3, true),
            None => (minutes, None, 2, true),
        },
        (_, Some(minutes), _) => (minutes, None, 2, false),
        (.., "h") => (part(2, "")?, None, 3, true),
        (.., "uhr") => part(2, " ").map_or((0, None, 1, false), |minutes| (minutes, None, 3, true)),
        _ => (0, None, 1, false),
    };
    let is_dotted = tokens.get(length + 1).is_some_and(|m| m.text == "m" && m.gap == ".");
    let (half, words) = match word(length) {
        "a" if is_dotted => ("am", 2),
        "p" if is_dotted => ("pm", 2),
        lead if LEADS.contains(&lead) && word(length + 1) != "am" => (word(length + 1), 2),
        other => (other, 1),
    };
    let (hour, length) = match half {
        _ if hour <= 12 && BEFORE_NOON.contains(&half) => (hour % 12, length + words),
        _ if hour <= 12 && AFTER_NOON.contains(&half) => (hour % 12 + 12, length + words),
        "night" | "tonight" if (6..12).contains(&hour) => (hour + 12, length + words),
        "night" | "tonight" if hour == 12 => (0, length + words),
        _ if is_plain && hour < 12 && follows_afternoon(&text[..first.place.start]) => {
            (hour + 12, length)
        }
        _ if let Some(hour) = in_range(text, &tokens[length..], hour, is_plain) => (hour, length),
        _ if word(length) == "uhr" || (is_plain && matches!(half, "am" | "pm")) => {
            (hour, length + 1)
        }
        _ if is_plain => (hour, length),
        _ => return None,
    };
    let end = tokens[length - 1].place.end;
    let (zone, zone_length) = zone(&text[end..], seconds.is_some()).unzip();
    let time = Time { minutes: (hour * 60 + minutes) as u16, seconds, zone };
    (hour < 24).then_some((time, end + zone_length.unwrap_or(0)))
}

fn follows_afternoon(before: &str) -> bool {
    let before = before.trim_end_matches(' ').trim_end_matches(" at");
    AFTERNOON_LEADS.iter().any(|lead| before.ends_with(lead))
}

/// The hour of the day that starts a range, if only the range's end, in `later`, says am or pm: 19 for `7:30-9 pm`.
fn in_range(text: &str, later: &[Token], hour: u32, is_plain: bool) -> Option<u32> {
    let later = match later {
        [to, rest @ ..] if to.text == "to" && is_plain => rest,
        [next, ..] if next.gap == "-" || is_plain && next.gap == " - " => later,
        _ => return None,
    };
    let (end, length) = read(text, later).filter(|_| (1..=12).contains(&hour))?;
    let written = &text[later[0].place.start..length];
    let has_half = ["am", "pm", "a.m", "p.m"].iter().any(|half| written.contains(half));
    // The start is the last such hour before the end.
    let end = u32::from(end.minutes) / 60;
    has_half.then(|| {
        [hour % 12 + 12, hour % 12]
            .into_iter()
            .find(|&start| start <= end)
            .unwrap_or(hour % 12 + 12)
    })
}

/// Whether what follows `before` is part of a price or of a code, as in `AB-7H15`.
fn is_attached(before: &str) -> bool {
    let follows_date = before.strip_suffix('t').is_some_and(|date| date.ends_with(is_digit));
    let word = before.strip_suffix('-').unwrap_or(before);
    // The 11am of "9am-11am" ends a range.
    let is_in_code = word.ends_with(|c: char| c.is_ascii_alphabetic())
        && !(word.ends_with("am") || word.ends_with("pm"));
    before.ends_with(currency::is_sign) || (is_in_code && !follows_date)
}

/// The zone that `after` starts with, and its length with any fraction of a second before it.
fn zone(after: &str, has_seconds: bool) -> Option<(i16, usize)> {
    let rest = after.strip_prefix('.').map_or(after, |rest| rest.trim_start_matches(is_digit));
    let rest = rest.strip_prefix(' ').unwrap_or(rest);
    let rest = rest.strip_prefix('(').unwrap_or(rest);
    let name = leading_letters(rest);
    let rest = &rest[name.len()..];
    let named = ZONES.iter().find(|(known, _)| *known == name).map(|(_, hours)| hours * 60);
    // The dash of 9:00-10:00 is that of a range.
    let may_be_offset =
        named == Some(0) || (name.is_empty() && (has_seconds || rest.starts_with('+')));
    let (zone, length) = offset(rest).filter(|_| may_be_offset).or(named.map(|zone| (zone, 0)))?;
    Some((zone, after.len() - rest.len() + length))
}

/// The minutes and the length of the `+2`, `+0200` or `-05:30` that `text` starts with.
fn offset(text: &str) -> Option<(i16, usize)> {
    let rest = text.strip_prefix(['+', '-'])?;
    let length = rest.find(|c| !is_digit(c) && c != ':').unwrap_or(rest.len());
    let (hours, minutes) = match rest[..length].split_once(':') {
        Some(parts) => parts,
        None if length == 4 => rest[..length].split_at(2),
        None => (&rest[..length], "0"),
    };
    let (hours, minutes): (u8, u8) = (hours.parse().ok()?, minutes.parse().ok()?);
    let east = i16::from(hours) * 60 + i16::from(minutes);
    (hours <= 14 && minutes < 60)
        .then_some((if text.starts_with('-') { -east } else { east }, length + 1))
}
