//! Values without quotes: numbers, literals and wrapped values.

use std::{borrow::Cow, ops::Range};

use llm_core::RepairKind;
use nom::{
    Parser,
    branch::alt,
    bytes::complete::{tag, tag_no_case, take_while, take_while_m_n, take_while1},
    character::complete::{char, digit1, hex_digit1, one_of, satisfy, space0},
    combinator::{not, opt, peek, recognize, value},
    multi::many0_count,
    sequence::{delimited, preceded, terminated},
};

use super::{look, oddity};
use crate::{
    lex::{Parsed, Token, scalar_end, token},
    scan::{skip_blanks, skip_space},
};

/// No literal, nor any type that wraps a value, has a name this long.
const LONGEST_NAME: usize = 24;
/// From this many digits, a run with one quote is taken for a code, such as a postcode, not an amount.
const CODE_DIGITS: usize = 5;

/// A scalar's JSON text, and the repair that a change of spelling counts as.
type Spelling<'a> = (Cow<'a, str>, RepairKind);

/// The scalar that is all of the value at `at`, and where it ends.
pub fn scalar(text: &str, at: usize, in_object: bool) -> Option<(Spelling<'_>, usize)> {
    let rest = text.get(at..)?;
    // Most words of prose can be told from a scalar without trying each spelling.
    let letters = rest.bytes().take(LONGEST_NAME).take_while(u8::is_ascii_alphabetic).count();
    if letters > 0
        && !matches!(rest.as_bytes().get(letters), Some(b'(' | b'.' | b'0'..=b'9'))
        && !may_be_literal(&rest.as_bytes()[..letters])
    {
        return None;
    }
    // In an array, `1,200` is two numbers.
    let grouped = in_object.then(|| thousands(rest).ok()).flatten();
    let mut readings = grouped.into_iter().chain(alt((number, wrapped, literal)).parse(rest).ok());
    readings.find_map(|(after, spelling)| {
        let end = text.len() - after.len();
        let written = &text[at..end];
        let is_code =
            || written.len() >= CODE_DIGITS && written.bytes().all(|byte| byte.is_ascii_digit());
        let has_stray_quote = || look::is_dangling_quote(text, end) && !is_code();
        (stands_alone(text, at..end, in_object) || has_stray_quote()).then_some((spelling, end))
    })
}

fn may_be_literal(word: &[u8]) -> bool {
    let literals: &[&str] = match word[0].to_ascii_lowercase() {
        b't' => &["true"],
        b'f' => &["false"],
        b'n' => &["null", "none", "nil", "nan", "new"],
        b'i' => &["inf", "infinity"],
        b'u' => &["undefined"],
        _ => &[],
    };
    literals.iter().any(|literal| literal.as_bytes().eq_ignore_ascii_case(word))
}

/// Whether the scalar in `range` is a whole value, and not the start of `true north` or `40 - 12 = 28`.
fn stands_alone(text: &str, range: Range<usize>, in_object: bool) -> bool {
    let end = range.end;
    let next = skip_blanks(text.as_bytes(), end);
    match token(text, next).0 {
        Token::Colon | Token::Ellipsis | Token::Open(b'(') => false,
        Token::Quote(_) | Token::Word if in_object => {
            let is_like_this_member = |key: look::Key| {
                let is_sum = text[look::peek(text, key.end).0..].starts_with('=')
                    && !text[..range.start].trim_end().ends_with(['=', '>']);
                key.end > key.name_end || !(is_sum || oddity::is_odd_bare_key(key.name))
            };
            (next > end || text.as_bytes()[next] == b'"')
                && look::key(text, next).is_some_and(is_like_this_member)
        }
        Token::Open(b'{') if look::key(text, skip_space(text.as_bytes(), next + 1)).is_some() => {
            true
        }
        Token::Quote(_) | Token::Open(_) => next > end,
        Token::Word => {
            next > end
                && text.get(next..).is_some_and(|rest| alt((number, literal)).parse(rest).is_ok())
        }
        _ => true,
    }
}

fn literal(input: &str) -> Parsed<&str, Spelling<'_>> {
    let spelled = |json: &'static str| (Cow::Borrowed(json), RepairKind::Literal);
    let infinite =
        preceded(opt(one_of("+-")), alt((tag("Infinity"), tag("inf"), tag("NaN"), tag("nan"))));
    alt((
        value(spelled("true"), tag_no_case("true")),
        value(spelled("false"), tag_no_case("false")),
        value(
            spelled("null"),
            alt((tag_no_case("null"), tag("None"), tag("nil"), tag("undefined"))),
        ),
        value(("null".into(), RepairKind::NonFinite), infinite),
    ))
    .parse(input)
}

fn sign(input: &str) -> Parsed<&str, &'static str> {
    opt(satisfy(|c| matches!(c, '+' | '-' | '−')))
        .map(|sign| if matches!(sign, None | Some('+')) { "" } else { "-" })
        .parse(input)
}

fn number(input: &str) -> Parsed<&str, Spelling<'_>> {
    let (rest, json) = alt((plain_number, respelled_number.map(Cow::Owned))).parse(input)?;
    Ok((rest, (json, RepairKind::Number)))
}

/// A number as JSON has it, which needs no copy.
fn plain_number(input: &str) -> Parsed<&str, Cow<'_, str>> {
    let length = scalar_end(input.as_bytes(), 0).filter(|_| !input.starts_with(['t', 'f', 'n']));
    let goes_on = satisfy(|c| matches!(c, '0'..='9' | '_' | '.' | 'x' | 'X'));
    let (json, rest) = input.split_at(length.ok_or(nom::Err::Error(()))?);
    not(goes_on).map(|()| json.into()).parse(rest)
}

fn respelled_number(input: &str) -> Parsed<&str, String> {
    // Most words of prose end here.
    peek((sign, satisfy(|c| c.is_ascii_digit() || c == '.'))).parse(input)?;
    let hex = (sign, preceded(tag_no_case("0x"), hex_digit1)).map_opt(|(sign, digits)| {
        Some(format!("{sign}{}", u128::from_str_radix(digits, 16).ok()?))
    });
    let digits = || recognize((digit1, many0_count((char('_'), digit1))));
    let exponent = recognize((one_of("eE"), opt(one_of("+-")), digit1));
    let decimal = (sign, opt(digits()), opt(preceded(char('.'), opt(digits()))), opt(exponent))
        .map_opt(|(sign, whole, fraction, exponent): (_, Option<&str>, _, Option<&str>)| {
            let fraction: Option<&str> = fraction.flatten();
            // `00731` is a code, whose zeros matter.
            let padded = whole.is_some_and(|whole| whole.len() > 1 && whole.starts_with('0'));
            whole.or(fraction).filter(|_| !padded)?;
            let point = fraction.map(|_| ".");
            let parts = [Some(sign), whole.or(Some("0")), point, fraction, exponent];
            let mut json = parts.map(Option::unwrap_or_default).concat();
            json.retain(|c| c != '_');
            Some(json)
        });
    alt((hex, decimal)).parse(input)
}

fn thousands(input: &str) -> Parsed<&str, Spelling<'_>> {
    let digits = |least, most| take_while_m_n(least, most, |c: char| c.is_ascii_digit());
    let group = || (char(','), digits(3, 3), not(satisfy(|c| c.is_ascii_digit())));
    let first = (one_of("123456789"), digits(0, 2));
    (sign, recognize((first, group(), many0_count(group()), opt((char('.'), digit1)))))
        .map(|(sign, digits): (_, &str)| {
            (format!("{sign}{}", digits.replace(',', "")).into(), RepairKind::Number)
        })
        .parse(input)
}

/// `ObjectId("…")`, `new Date("…")`, `NumberLong(2)` and their like.
fn wrapped(input: &str) -> Parsed<&str, Spelling<'_>> {
    let name =
        (satisfy(|c| c.is_ascii_alphabetic()), take_while1(|c: char| c.is_ascii_alphanumeric()));
    let string = |quote| {
        let text = take_while(move |c: char| !matches!(c, '"' | '\'' | '\\' | ..' '));
        delimited(char(quote), text, char(quote)).map(|text| format!("\"{text}\""))
    };
    let inner = alt((string('"'), string('\''), number.map(|(json, _)| json.into_owned())));
    let (rest, name) = preceded(
        opt(alt((tag("new "), tag("np.")))),
        terminated(recognize(name), (char('('), space0)),
    )
    .parse(input)?;
    // `SQRT(16)` is not 16: only names of types wrap a value.
    let is_type = [
        "Id", "ID", "Date", "Time", "Timestamp", "Decimal", "Int", "Long", "Double", "Number",
        "String",
    ];
    if !is_type.iter().any(|part| name.contains(part))
        && !matches!(name, "float32" | "float64" | "int32" | "int64")
    {
        return Err(nom::Err::Error(()));
    }
    terminated(inner, (space0, char(')')))
        .map(|json| (json.into(), RepairKind::Wrapper))
        .parse(rest)
}

/// Whether all of `text` is one number with commas between its thousands.
pub fn is_grouped_number(text: &str) -> bool {
    matches!(thousands(text), Ok(("", _)))
}

/// Whether `word` is arithmetic, which a reader might take for its result.
pub fn is_expression(word: &str) -> bool {
    let arithmetic = |c: char| c.is_ascii_digit() || " .()+-*/%^×÷=".contains(c);
    word.chars().all(arithmetic)
        && word.contains(|c: char| c.is_ascii_digit())
        && (word.contains(['*', '^', '×', '÷', '='])
            || word.get(1..).is_some_and(|rest| rest.contains('+'))
            || word.contains(" - ")
            || word.contains(" / "))
}

/// What can be kept of a number or literal that the text ends in: `Some("")` if nothing.
pub fn cut_scalar(word: &str) -> Option<&str> {
    if ["true", "false", "null", "True", "False", "None", "-"]
        .iter()
        .any(|whole| whole.starts_with(word))
    {
        return Some("");
    }
    let kept = word.trim_end_matches(['+', '-']).trim_end_matches(['e', 'E']);
    (kept.len() < word.len() && scalar_end(kept.as_bytes(), 0) == Some(kept.len())).then_some(kept)
}
