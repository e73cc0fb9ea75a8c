//! A value's text, given out as far as what follows is unlikely to change it.

use std::{collections::HashSet, sync::Arc};

use llm_core::{
    Json, Schema,
    json::{View, pointer_step, quote},
};

/// Each look at a partial value validates it, so a long one is looked at once it has grown by this share.
const GROWTH: usize = 32;
/// Beyond this, one look would hold up other work.
const MAX_BYTES: usize = 256 << 10;
/// The words that are read as strings while they are unfinished.
const LITERALS: [&str; 4] = ["true", "false", "null", "none"];
/// How far back in an unfinished string a quote may yet prove to have ended it, or an escape be unfinished.
const IN_DOUBT: usize = 40;

/// Turns the partial values of a stream into pieces of compact JSON text, which together are the answer.
///
/// ```
/// let mut text = ladder::Settled::new(None);
/// assert_eq!(text.advance(&r#"{"bird": "wr"}"#.parse()?), r#"{"bird":"wr"#);
/// assert_eq!(text.advance(&r#"{"bird": "wren", "count": 1}"#.parse()?), r#"en","count":"#);
/// assert_eq!(text.finish(&r#"{"bird": "wren", "count": 12}"#.parse()?).unwrap(), "12}");
/// assert_eq!(text.finish(&r#"{"bird": "rook"}"#.parse()?), None);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug)]
pub struct Settled {
    schema: Option<Arc<dyn Schema>>,
    given: String,
    looked_at: usize,
}

impl Settled {
    /// With the `schema` that the answer will be fitted to, what fitting would change is held back.
    pub fn new(schema: Option<Arc<dyn Schema>>) -> Self {
        Self { schema, given: String::new(), looked_at: 0 }
    }

    /// The text that `partial` settles, beyond what has been given.
    pub fn advance(&mut self, partial: &Json) -> &str {
        let length = partial.as_str().len();
        if length > MAX_BYTES || length.abs_diff(self.looked_at) < length / GROWTH {
            return "";
        }
        self.looked_at = length;
        let violations = self.schema.as_ref().and_then(|schema| schema.validate(partial).err());
        let faults = violations.into_iter().flat_map(|all| all.0).map(|one| one.path).collect();
        let source = self.schema.as_ref().map(|schema| schema.source().as_str());
        let names = source.filter(|source| source.contains("\"properties\""));
        let mut writer = Writer { out: String::new(), faults, names };
        writer.value(partial.view(), "", true);
        let start = self.given.len();
        if writer.out.starts_with(&self.given) {
            self.given = writer.out;
        }
        &self.given[start..]
    }

    /// The rest of the answer's text; None if the answer does not begin with what has been given.
    pub fn finish(&self, answer: &Json) -> Option<String> {
        let mut writer = Writer { out: String::new(), faults: HashSet::new(), names: None };
        writer.value(answer.view(), "", false);
        writer.out.strip_prefix(&self.given).map(str::to_owned)
    }
}

struct Writer<'a> {
    out: String,
    /// The places where the value breaks its schema.
    faults: HashSet<String>,
    /// The schema's text, if it names keys. One that is not in it may be respelled or dropped.
    names: Option<&'a str>,
}

impl Writer<'_> {
    /// Writes as much of `value` as is settled, and gives Some if that is all. The last value `is_open`.
    fn value(&mut self, value: View, path: &str, is_open: bool) -> Option<()> {
        let is_sound = !self.faults.contains(path);
        let (children, brackets): (Vec<_>, _) = match (value.members(), value.items()) {
            (Some(members), _) => (
                members.into_iter().map(|(key, member)| (key.string(), member)).collect(),
                ['{', '}'],
            ),
            (_, Some(items)) => (items.into_iter().map(|item| (None, item)).collect(), ['[', ']']),
            _ if is_sound => return self.scalar(value, is_open),
            _ => return None,
        };
        // An unfinished container breaks its schema just by what it still lacks.
        if !is_sound && (children.is_empty() || !is_open) {
            return None;
        }
        self.out.push(brackets[0]);
        for (index, (key, child)) in children.iter().enumerate() {
            let label = key.as_deref().map(|key| quote(key) + ":");
            let is_known =
                label.as_ref().zip(self.names).is_none_or(|(label, names)| names.contains(label));
            // A null may stand for a field that is then left out.
            let path =
                path.to_owned() + &pointer_step(&key.clone().unwrap_or_else(|| index.to_string()));
            if !is_known || (child.as_str() == "null" && self.faults.contains(&path)) {
                return None;
            }
            self.out.extend((index > 0).then_some(','));
            self.out.extend(label);
            self.value(*child, &path, is_open && index + 1 == children.len())?;
        }
        (!is_open).then(|| self.out.push(brackets[1]))
    }

    fn scalar(&mut self, value: View, is_open: bool) -> Option<()> {
        match value.string() {
            Some(text) if is_open => self.open_string(&text),
            Some(text) => self.out += &quote(&text),
            None if is_open => {}
            None => self.out += value.as_str(),
        }
        (!is_open).then_some(())
    }

    fn open_string(&mut self, text: &str) {
        let may_be_other = |word: &&str| {
            word.get(..text.len()).is_some_and(|start| start.eq_ignore_ascii_case(text))
        };
        if LITERALS.iter().any(may_be_other) || !text.contains(char::is_alphabetic) {
            return;
        }
        let recent = text.char_indices().rev().take(IN_DOUBT);
        let doubt =
            recent.filter(|(_, c)| matches!(*c, '"' | '\\' | char::REPLACEMENT_CHARACTER)).last();
        let quoted = quote(text[..doubt.map_or(text.len(), |(at, _)| at)].trim_end());
        self.out += &quoted[..quoted.len() - 1];
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_key_that_is_only_a_title_is_held_back() -> Result<(), Box<dyn std::error::Error>> {
        let schema: crate::Schema = r#"{"properties": {"age": {"title": "Age"}}}"#.parse()?;
        let mut text = super::Settled::new(Some(std::sync::Arc::new(schema)));
        assert_eq!(text.advance(&r#"{"Age": "old"}"#.parse()?), "{");
        Ok(())
    }
}
