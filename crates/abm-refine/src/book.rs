//! Reading and checking Stage A's `combined.json`.

use std::ops::Range;

use llm_core::{
    Json,
    json::View,
    text::{excerpt, head, tail},
};

use crate::{
    Attribution, Config, UNKNOWN,
    roster::{Entries, Roster},
};

/// The most faults that are listed for one book.
const MAX_FAULTS: usize = 10;

pub struct Chapter<'a> {
    /// Its `chapter_index`, or else its place.
    pub index: i64,
    pub text: String,
    pub roster: Roster,
    pub spans: Vec<Span<'a>>,
}

pub struct Span<'a> {
    pub source: View<'a>,
    /// Its `id`, or else its place from 1.
    pub id: Json,
    /// `Dialogue` or `Thought`; none for the types that nobody says.
    pub kind: Option<&'static str>,
    pub said_by: Attribution,
    /// In bytes of the chapter's text.
    pub range: Range<usize>,
    pub is_candidate: bool,
}

/// An object's members, with their keys decoded once.
struct Object<'a>(Vec<(String, View<'a>)>);

impl<'a> Object<'a> {
    fn new(value: View<'a>) -> Result<Self, String> {
        let members = value.members().ok_or("it is not an object")?;
        Ok(Self(
            members.into_iter().filter_map(|(key, value)| Some((key.string()?, value))).collect(),
        ))
    }

    fn get(&self, key: &str) -> Option<View<'a>> {
        let found = self.0.iter().rfind(|(name, _)| name == key);
        found.map(|(_, value)| *value).filter(|value| value.as_str() != "null")
    }

    /// The value under `key` as `read` has it; a fault if it is there but is not `expected`.
    fn optional<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl Fn(View<'a>) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let wrong = |value: View| {
            format!("\"{key}\" is {}, and not {expected}", excerpt(value.as_str(), 40))
        };
        self.get(key).map(|value| read(value).ok_or_else(|| wrong(value))).transpose()
    }

    fn required<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl Fn(View<'a>) -> Option<T>,
    ) -> Result<T, String> {
        self.optional(key, expected, read)?.ok_or_else(|| format!("\"{key}\" is missing"))
    }
}

/// Tables that pass through pandas write 12 as `12.0`.
fn number<T: std::str::FromStr>(value: View) -> Option<T> {
    value.as_str().trim_end_matches(".0").parse().ok()
}

/// The book's chapters, or its faults with their places.
pub fn read<'a>(
    book: View<'a>,
    corrections: &Entries,
    config: &Config,
) -> Result<Vec<Chapter<'a>>, String> {
    let listed =
        Object::new(book).and_then(|book| book.required("chapters", "a list", View::items));
    let listed = listed.map_err(|fault| format!("{fault}; give Stage A's combined.json"))?;
    let mut faults = Vec::new();
    let chapters = (0..)
        .zip(listed)
        .filter_map(|(place, source)| chapter(place, source, corrections, config, &mut faults))
        .collect();
    let more = faults.len().saturating_sub(MAX_FAULTS);
    faults.truncate(MAX_FAULTS);
    faults.extend((more > 0).then(|| format!("and {more} more")));
    match &faults[..] {
        [] => Ok(chapters),
        [only] => Err(format!("{only}; correct it, or run Stage A again")),
        _ => Err(format!("correct these, or run Stage A again:\n  {}", faults.join("\n  "))),
    }
}

fn chapter<'a>(
    place: i64,
    source: View<'a>,
    corrections: &Entries,
    config: &Config,
    faults: &mut Vec<String>,
) -> Option<Chapter<'a>> {
    let mut index = place;
    let parts = Object::new(source).and_then(|chapter| {
        index = chapter.get("chapter_index").and_then(number).unwrap_or(place);
        let spans = chapter.optional("spans", "a list", View::items)?.unwrap_or_default();
        let text = match spans.is_empty() {
            true => String::new(),
            false => chapter.required("text", "a string", View::string)?,
        };
        Ok((text, chapter.get("roster").map(Entries::read).transpose()?.unwrap_or_default(), spans))
    });
    let (text, roster, listed) =
        parts.map_err(|fault| faults.push(format!("chapter {index}: {fault}"))).ok()?;
    let offsets: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let mut spans = Vec::with_capacity(listed.len());
    for (place, source) in (1_u64..).zip(listed) {
        let fields = Object::new(source);
        let id = fields.as_ref().ok().and_then(|fields| fields.get("id"));
        let id = id.map_or_else(|| serde_json::Value::from(place).into(), Json::from);
        match fields.and_then(|fields| span(source, id.clone(), &fields, &text, &offsets, config)) {
            Ok(span) => spans.push(span),
            Err(fault) => {
                faults.push(format!("chapter {index}, span {}: {fault}", excerpt(id.as_str(), 40)))
            }
        }
    }
    Some(Chapter { index, text, roster: Roster::new(roster, corrections), spans })
}

fn span<'a>(
    source: View<'a>,
    id: Json,
    fields: &Object,
    text: &str,
    offsets: &[usize],
    config: &Config,
) -> Result<Span<'a>, String> {
    let kind = fields.required("type", "a string", View::string)?;
    let kind = ["Dialogue", "Thought"].into_iter().find(|spoken| *spoken == kind);
    let said_by = Attribution {
        speaker: fields
            .optional("speaker", "a string", View::string)?
            .unwrap_or_else(|| UNKNOWN.into()),
        confidence: fields.optional("confidence", "a number", number)?.unwrap_or(0.0),
    };
    let is_candidate =
        kind.is_some() && (said_by.is_unknown() || said_by.confidence < config.skip_threshold);
    let offset = |key| fields.required::<usize>(key, "a whole number from 0", number);
    let (start, end) = (offset("start")?, offset("end")?);
    let range = match (offsets.get(start), offsets.get(end)) {
        _ if start > end => return Err(format!("its offsets {start}..{end} run backwards")),
        (Some(&start), Some(&end)) => start..end,
        _ => {
            return Err(format!(
                "its offsets {start}..{end} run past the text's {} code points",
                offsets.len() - 1
            ));
        }
    };
    // The model would be asked about other words than those that its answer is written to.
    let found = &text[range.clone()];
    if let Some(quote) = fields.get("text").filter(|_| is_candidate).and_then(View::string)
        && !quote.split_whitespace().eq(found.split_whitespace())
    {
        let (found, quote) = (excerpt(found, 40), excerpt(&quote, 40));
        return Err(format!(
            "its offsets {start}..{end}, in code points, give `{found}` and not its text `{quote}`"
        ));
    }
    Ok(Span { source, id, kind, said_by, range, is_candidate })
}

impl Chapter<'_> {
    /// The text before span `at`, the span, and the text after it.
    pub fn window(&self, at: usize, context: usize) -> [&str; 3] {
        let Range { start, end } = self.spans[at].range;
        [
            tail(&self.text[..start], context),
            &self.text[start..end],
            head(&self.text[end..], context),
        ]
    }
}
