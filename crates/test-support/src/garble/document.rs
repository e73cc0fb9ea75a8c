//! Documents of the shapes that models are asked for, filled with real text.

use fastrand::Rng;
use serde_json::Value;

const KEYS: [&str; 20] = [
    "id", "title", "text", "content", "summary", "code", "file_path", "speaker", "quote", "notes",
    "items", "score", "tags", "html", "reason", "isFinal", "steps", "answer", "meta", "line_no",
];

/// A value that keeps its keys in order.
pub enum Document {
    Scalar(Value),
    Array(Vec<Document>),
    Object(Vec<(&'static str, Document)>),
}

impl Document {
    pub fn value(&self) -> Value {
        match self {
            Self::Scalar(value) => value.clone(),
            Self::Array(items) => items.iter().map(Self::value).collect(),
            Self::Object(members) => members.iter().map(|(key, of)| (*key, of.value())).collect(),
        }
    }

    fn holds(&self, needle: char) -> bool {
        match self {
            Self::Scalar(value) => value.as_str().is_some_and(|text| text.contains(needle)),
            Self::Array(items) => items.iter().any(|item| item.holds(needle)),
            Self::Object(members) => members.iter().any(|(_, value)| value.holds(needle)),
        }
    }
}

/// The texts that strings are cut from.
pub struct Corpus(Vec<Vec<String>>);

impl Corpus {
    /// The committed sample: prose, HTML, and source code in seven languages.
    pub fn sample() -> Self {
        Self::new([
            include_str!("../../sample/prose.txt"),
            include_str!("../../sample/page.html"),
            include_str!("../../sample/code.txt"),
        ])
    }

    /// Other texts. Strings are runs of their lines.
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let lines = |text: &str| text.lines().map(str::to_owned).collect::<Vec<_>>();
        let texts = texts.into_iter().map(|text| lines(text.as_ref()));
        Self(texts.filter(|lines| !lines.is_empty()).collect())
    }

    /// Whether any text has `needle`.
    pub fn holds(&self, needle: char) -> bool {
        self.0.iter().flatten().any(|line| line.contains(needle))
    }

    /// A document with `needle` in one of its strings.
    pub(super) fn document(&self, rng: &mut Rng, needle: Option<char>) -> Document {
        loop {
            let mut builder = Builder { corpus: self, rng, backslashes: needle == Some('\\') };
            let document = match builder.rng.u8(..6) {
                0 => builder.strings(),
                1 => builder.records(1),
                _ => builder.object(0),
            };
            if needle.is_none_or(|needle| document.holds(needle)) {
                return document;
            }
        }
    }
}

struct Builder<'a> {
    corpus: &'a Corpus,
    rng: &'a mut Rng,
    backslashes: bool,
}

impl Builder<'_> {
    fn object(&mut self, depth: usize) -> Document {
        let mut keys = KEYS;
        self.rng.shuffle(&mut keys);
        let count = self.rng.usize(1..=5 - depth);
        Document::Object(keys[..count].iter().map(|key| (*key, self.value(depth + 1))).collect())
    }

    fn records(&mut self, depth: usize) -> Document {
        Document::Array((0..self.rng.u8(1..=3)).map(|_| self.object(depth)).collect())
    }

    fn strings(&mut self) -> Document {
        Document::Array((0..self.rng.u8(1..=4)).map(|_| self.string()).collect())
    }

    fn value(&mut self, depth: usize) -> Document {
        match self.rng.u8(..16) {
            0 => Document::Scalar(self.rng.i32(-50..5000).into()),
            1 => Document::Scalar((f64::from(self.rng.u16(..800)) / 8.0).into()),
            2 => Document::Scalar(self.rng.bool().into()),
            3 => Document::Scalar(Value::Null),
            4 | 5 => self.strings(),
            6 if depth < 3 => self.object(depth),
            7 if depth < 3 => self.records(depth),
            8 => {
                let numbers = (0..self.rng.u8(..4)).map(|_| self.rng.u16(..300).into());
                Document::Array(numbers.map(Document::Scalar).collect())
            }
            _ => self.string(),
        }
    }

    fn string(&mut self) -> Document {
        let text = if self.backslashes && self.rng.u8(..3) == 0 {
            let lines: Vec<_> = include_str!("../../sample/backslashes.txt").lines().collect();
            self.rng.choice(lines).unwrap().to_owned()
        } else {
            let lines = self.rng.choice(&self.corpus.0).unwrap();
            let start = self.rng.usize(..lines.len());
            let count = self.rng.choice([1, 1, 1, 2, 3, 6]).unwrap();
            lines[start..lines.len().min(start + count)].join("\n").trim().to_owned()
        };
        Document::Scalar(text.into())
    }
}
