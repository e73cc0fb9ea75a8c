//! The values of `format` that are checked. Each takes what pydantic takes, so that a value is
//! refused here only if the program that asked for it would raise. It takes two things
//! that a model never means: `"2024"` as a count of seconds, and `Note: none` as a URI.

use nom::{
    Parser,
    branch::alt,
    bytes::complete::{is_not, tag, take_while, take_while_m_n, take_while1},
    character::complete::{alpha1, char, digit1, one_of},
    combinator::{all_consuming, cond, not, opt, recognize, rest, verify},
    multi::{many0_count, many1_count},
    sequence::{delimited, preceded, terminated},
};

use crate::lex::Parsed;

type Recogniser = fn(&str) -> bool;

pub const CHECKS: [(&str, Recogniser); 6] = [
    ("date", |text| is_all(text, (date, opt((one_of("Tt _"), midnight))))),
    ("time", |text| is_all(text, time)),
    ("date-time", |text| is_all(text, (date, opt((one_of("Tt _"), time))))),
    ("email", |text| is_all(text.trim(), email)),
    ("uuid", |text| is_all(text, uuid)),
    ("uri", |text| is_all(text.trim(), uri)),
];

fn is_all<'a>(text: &'a str, parser: impl Parser<&'a str, Error = ()>) -> bool {
    all_consuming(parser).parse(text).is_ok()
}

fn number<'a>(digits: usize, most: u32) -> impl Parser<&'a str, Output = u32, Error = ()> {
    take_while_m_n(digits, digits, |c: char| c.is_ascii_digit())
        .map_opt(move |digits: &str| digits.parse().ok().filter(|number| *number <= most))
}

fn date(input: &str) -> Parsed<&str, ()> {
    let exists = |&(year, _, month, _, day): &(u32, _, u32, _, u32)| {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let days = match month {
            2 => 28 + u32::from(is_leap),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        year > 0 && month > 0 && (1..=days).contains(&day)
    };
    let parts = (number(4, 9999), char('-'), number(2, 12), char('-'), number(2, 31));
    verify(parts, exists).map(drop).parse(input)
}

/// A time of day, less its offset.
fn time(input: &str) -> Parsed<&str, &str> {
    let seconds = (char(':'), number(2, 59), opt((one_of(".,"), digit1)));
    let clock = recognize((number(2, 23), char(':'), number(2, 59), opt(seconds)));
    let offset = recognize((one_of("+-−"), number(2, 23), opt(char(':')), number(2, 59)));
    (clock, opt(alt((recognize(one_of("Zz")), offset)))).map(|(clock, _)| clock).parse(input)
}

fn midnight(input: &str) -> Parsed<&str, &str> {
    verify(time, |clock: &str| !clock.contains(|c| matches!(c, '1'..='9'))).parse(input)
}

fn email(input: &str) -> Parsed<&str, &str> {
    let address = || {
        let atom =
            || take_while1(|c: char| c.is_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(c));
        let label = || {
            let name = take_while1(|c: char| c.is_alphanumeric() || c == '-');
            verify(name, |name: &str| !name.starts_with('-') && !name.ends_with('-'))
        };
        let local = (atom(), many0_count((char('.'), atom())));
        recognize((local, char('@'), label(), many1_count((char('.'), label()))))
    };
    let named = preceded(opt(is_not("<@")), delimited(char('<'), address(), char('>')));
    alt((address(), named)).parse(input)
}

fn uuid(input: &str) -> Parsed<&str, &str> {
    let hex = |count| take_while_m_n(count, count, |c: char| c.is_ascii_hexdigit());
    let group = |count| (char('-'), hex(count));
    let groups = || recognize((hex(8), group(4), group(4), group(4), group(12)));
    let braced = delimited(char('{'), groups(), char('}'));
    alt((preceded(opt(tag("urn:uuid:")), groups()), braced, hex(32))).parse(input)
}

fn uri(input: &str) -> Parsed<&str, ()> {
    let scheme =
        recognize((alpha1, take_while(|c: char| c.is_ascii_alphanumeric() || "+-.".contains(c))));
    let (after, scheme) = terminated(scheme, char(':')).parse(input)?;
    let needs_host =
        ["http", "https", "ws", "wss", "ftp"].iter().any(|web| scheme.eq_ignore_ascii_case(web));
    let is_host = |authority: &str| {
        // A colon before these is a password's, or an IPv6 address's.
        let end = authority.rsplit(['@', ']']).next().unwrap_or(authority);
        let port = end.split_once(':').map_or("", |(_, port)| port);
        !authority.contains([' ', '<', '>']) && (port.is_empty() || port.parse::<u16>().is_ok())
    };
    let host = (take_while(|c| c == '/'), verify(is_not("/?#"), is_host));
    (cond(needs_host, host), not(char(' ')), rest).map(drop).parse(after)
}
