//! SROIE's receipts and their labels, read without any of the code that is measured.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use ladder::{Extractor, Schema, grounding::DateOrder};
use serde_json::{Value, json};

pub const FIELDS: [&str; 4] = ["company", "date", "address", "total"];
const COUNT: usize = 626;
const MONTHS: [&str; 12] =
    ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];

/// The schema, with `date` as the keywords of the date.
pub fn schema(date: &str) -> Result<Schema> {
    let properties = format!(
        r#""company": {{"type": "string"}}, "date": {{{date}}}, "address": {{"type": "string"}}, "total": {{"type": "number"}}"#
    );
    Ok(format!(r#"{{"type": "object", "properties": {{{properties}}}}}"#).parse()?)
}

/// An extractor that is not told the order of dates.
pub fn unordered() -> Result<Extractor> {
    Ok(Extractor::new(schema(r#""type": "string", "format": "date""#)?))
}

/// The receipts are Malaysian, and so put the day first.
pub fn extractor() -> Result<Extractor> {
    Ok(unordered()?.with_date_order(DateOrder::DayFirst))
}

pub struct Receipt {
    pub number: usize,
    pub text: String,
    /// The labels as printed.
    pub labels: Value,
}

impl Receipt {
    pub fn label(&self, field: &str) -> Option<&str> {
        self.labels[field].as_str().filter(|label| !label.is_empty())
    }

    /// The label as an answer should give it.
    pub fn expected(&self, field: &str) -> Option<Value> {
        let label = self.label(field)?;
        match field {
            "date" => date(label).map(|(year, month, day)| iso(year, month, day)),
            "total" => amount(label).map(Value::from),
            _ => Some(label.into()),
        }
    }

    /// Whether `value` is the label, but for case, spaces and punctuation, or the way a date is written.
    pub fn is_right(&self, field: &str, value: &Value) -> bool {
        let Some(expected) = self.expected(field) else { return false };
        match (field, value.as_str(), expected.as_str()) {
            ("date", Some(text), _) => {
                date(text).is_some_and(|(year, month, day)| iso(year, month, day) == expected)
            }
            (_, Some(text), Some(expected)) => letters(text) == letters(expected),
            _ => value.is_number() && value.as_f64() == expected.as_f64(),
        }
    }

    /// Its line in a file of cases.
    pub fn case(&self) -> String {
        let expect = FIELDS.iter().filter_map(|field| Some((*field, self.expected(field)?)));
        format!(
            "{}\n",
            json!({"id": self.number, "text": self.text, "expect": Value::from_iter(expect)})
        )
    }
}

pub fn read(folder: &Path) -> Result<Vec<Receipt>> {
    let read = |name: String| {
        let bytes = fs::read(folder.join(&name)).with_context(|| format!("cannot read {name}"))?;
        anyhow::Ok(String::from_utf8_lossy(&bytes).into_owned())
    };
    let receipt = |number| {
        let text = lines(&read(format!("box/{number:03}.csv"))?);
        Ok(Receipt { number, text, labels: read(format!("key/{number:03}.json"))?.parse()? })
    };
    (0..COUNT).step_by(4).map(receipt).collect()
}

struct TextBox<'a> {
    left: i32,
    /// The sum of its top and its bottom.
    middle: i32,
    height: i32,
    text: &'a str,
}

/// The boxes of a scan as lines: those whose middles are within half a height are on one.
fn lines(csv: &str) -> String {
    let mut boxes: Vec<_> = csv.lines().filter_map(text_box).collect();
    boxes.sort_by_key(|own| own.middle);
    let mut rows: Vec<Vec<TextBox>> = Vec::new();
    for own in boxes {
        match rows.last_mut() {
            Some(row) if own.middle - row[0].middle <= row[0].height => row.push(own),
            _ => rows.push(vec![own]),
        }
    }
    let line = |mut row: Vec<TextBox>| {
        row.sort_by_key(|own| own.left);
        row.iter().map(|own| own.text).collect::<Vec<_>>().join(" ")
    };
    rows.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

fn text_box(line: &str) -> Option<TextBox<'_>> {
    let cells: Vec<_> = line.splitn(9, ',').collect();
    let number = |index: usize| cells.get(index)?.parse::<i32>().ok();
    let (top, bottom) = (number(1)?, number(5)?);
    Some(TextBox {
        left: number(0)?,
        middle: top + bottom,
        height: bottom - top,
        text: cells.get(8)?,
    })
}

pub fn letters(text: &str) -> String {
    text.to_uppercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

pub fn amount(text: &str) -> Option<f64> {
    text.replace(|c: char| !c.is_ascii_digit() && !".-".contains(c), "").parse().ok()
}

/// The year, month and day that `text` starts with.
pub fn date(text: &str) -> Option<(u32, u32, u32)> {
    let text = text.to_uppercase();
    let parts: Vec<_> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).collect();
    let named = |part: &str| {
        (1..).zip(MONTHS).find(|(_, name)| part.starts_with(name)).map(|(month, _)| month)
    };
    let number = |part: &str| part.parse().ok().or_else(|| named(part));
    let (year, month, day) = match parts[..] {
        [year, month, day, ..] if year.len() == 4 && named(year).is_none() => (year, month, day),
        [month, day, year, ..] if named(month).is_some() || number(day)? > 12 => (year, month, day),
        [day, month, year, ..] => (year, month, day),
        _ => return None,
    };
    Some((2000 + number(year)? % 100, number(month)?, number(day)?))
}

pub fn iso(year: u32, month: u32, day: u32) -> Value {
    format!("{year}-{month:02}-{day:02}").into()
}
