//! Writing a document as a careless model would.

use fastrand::Rng;
use serde_json::Value;

use super::document::Document;

/// One way of writing JSON badly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Habit {
    Fence,
    Prose,
    Reasoning,
    EndToken,
    TrailingCommas,
    MissingCommas,
    UnquotedKeys,
    SingleQuotes,
    CurlyQuotes,
    FullWidthPunctuation,
    PythonLiterals,
    Comments,
    RawNewlines,
    MissingLastCloser,
    UnescapedQuotes,
    BareApostrophes,
    LoneBackslashes,
}

use Habit::*;

impl Habit {
    pub(super) const HARD: [Self; 3] = [UnescapedQuotes, BareApostrophes, LoneBackslashes];

    /// The character without which a hard habit does not show.
    pub(super) fn needs(self) -> char {
        match self {
            BareApostrophes => '\'',
            LoneBackslashes => '\\',
            _ => '"',
        }
    }

    fn sets_quotes(self) -> bool {
        matches!(self, SingleQuotes | CurlyQuotes | UnescapedQuotes | BareApostrophes)
    }
}

const EASY: [Habit; 14] = [
    Fence,
    Prose,
    Reasoning,
    EndToken,
    TrailingCommas,
    MissingCommas,
    UnquotedKeys,
    SingleQuotes,
    CurlyQuotes,
    FullWidthPunctuation,
    PythonLiterals,
    Comments,
    RawNewlines,
    MissingLastCloser,
];

pub fn pick(rng: &mut Rng, hard: Option<Habit>) -> Vec<Habit> {
    let mut habits = Vec::from_iter(hard);
    let count = rng.usize(1..=4);
    while habits.len() < count {
        let habit = rng.choice(EASY).unwrap();
        let clashes =
            |other: &Habit| *other == habit || (other.sets_quotes() && habit.sets_quotes());
        if !habits.iter().any(clashes) {
            habits.push(habit);
        }
    }
    habits
}

pub fn write(document: &Document, habits: &[Habit], rng: &mut Rng) -> String {
    let layout = rng.choice([Layout::Tight, Layout::Spaced, Layout::Lines, Layout::Lines]).unwrap();
    let mut pen = Garbler { out: String::new(), habits, layout, rng };
    pen.value(document, 0);
    let mut text = pen.out;
    if habits.contains(&MissingLastCloser) {
        text.pop();
    }
    if habits.contains(&Fence) {
        text = format!("```{}\n{text}\n```", rng.choice(["json", "json", ""]).unwrap());
    }
    if habits.contains(&Prose) {
        let before = [
            "Sure! Here's the JSON you asked for:\n\n",
            "Based on the source [1], I filled in the {name} slot.\n",
            "The \"final\" result is: ",
        ];
        let after =
            ["", "\n\nLet me know if you'd like changes.", "\nNote: \"id\" is a guess [2]."];
        text = format!("{}{text}{}", rng.choice(before).unwrap(), rng.choice(after).unwrap());
    }
    if habits.contains(&Reasoning) {
        let opener = rng.choice(["<think>\n", ""]).unwrap();
        text = format!("{opener}Perhaps {{\"id\": 0}}? No, that's too short.\n</think>\n\n{text}");
    }
    if habits.contains(&EndToken) {
        text.push_str(rng.choice(["<|im_end|>", "</s>", "<|eot_id|>"]).unwrap());
    }
    text
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Tight,
    Spaced,
    Lines,
}

struct Garbler<'a> {
    out: String,
    habits: &'a [Habit],
    layout: Layout,
    rng: &'a mut Rng,
}

impl Garbler<'_> {
    fn has(&self, habit: Habit) -> bool {
        self.habits.contains(&habit)
    }

    fn value(&mut self, document: &Document, depth: usize) {
        match document {
            Document::Scalar(Value::String(text)) => self.string(text),
            Document::Scalar(Value::Null) if self.has(PythonLiterals) => self.out.push_str("None"),
            Document::Scalar(Value::Bool(yes)) if self.has(PythonLiterals) => {
                self.out.push_str(if *yes { "True" } else { "False" });
            }
            Document::Scalar(value) => self.out.push_str(&value.to_string()),
            Document::Array(items) => {
                self.container(['[', ']'], items.iter().map(|item| (None, item)).collect(), depth);
            }
            Document::Object(members) => {
                let members = members.iter().map(|(key, value)| (Some(*key), value)).collect();
                self.container(['{', '}'], members, depth);
            }
        }
    }

    fn container(&mut self, ends: [char; 2], parts: Vec<(Option<&str>, &Document)>, depth: usize) {
        let (comma, colon) =
            if self.has(FullWidthPunctuation) { ('，', '：') } else { (',', ':') };
        self.out.push(ends[0]);
        for (index, (key, value)) in parts.iter().enumerate() {
            self.break_line(depth + 1);
            if let Some(key) = key {
                if self.has(UnquotedKeys) {
                    self.out.push_str(key)
                } else {
                    self.string(key)
                }
                self.out.push(colon);
                self.out.extend((self.layout != Layout::Tight).then_some(' '));
            }
            self.value(value, depth + 1);
            let last = index + 1 == parts.len();
            let forgotten = self.has(MissingCommas) && self.rng.u8(..3) == 0;
            if !forgotten && (!last || self.has(TrailingCommas)) {
                self.out.push(comma);
            }
            if self.has(Comments) && self.rng.u8(..3) == 0 {
                let notes = [" /* checked */", " // it's \"as given\"", " # see above"];
                let usable = if self.layout == Layout::Lines { 3 } else { 1 };
                self.out.push_str(notes[self.rng.usize(..usable)]);
            }
            if !last
                && (self.layout == Layout::Spaced || (forgotten && self.layout == Layout::Tight))
            {
                self.out.push(' ');
            }
        }
        if !parts.is_empty() {
            self.break_line(depth);
        }
        self.out.push(ends[1]);
    }

    fn break_line(&mut self, depth: usize) {
        if self.layout == Layout::Lines {
            self.out.push('\n');
            self.out.push_str(&"  ".repeat(depth));
        }
    }

    fn string(&mut self, text: &str) {
        let single = self.has(SingleQuotes) || self.has(BareApostrophes);
        let (open, close) = match () {
            () if single => ('\'', '\''),
            () if self.has(CurlyQuotes) => ('“', '”'),
            () => ('"', '"'),
        };
        self.out.push(open);
        for c in text.chars() {
            match c {
                '"' if !single && !self.has(UnescapedQuotes) => self.out.push_str("\\\""),
                '\'' if self.has(SingleQuotes) => self.out.push_str("\\'"),
                '\\' if !self.has(LoneBackslashes) => self.out.push_str("\\\\"),
                '\n' | '\t' if self.has(RawNewlines) => self.out.push(c),
                '\n' => self.out.push_str("\\n"),
                '\t' => self.out.push_str("\\t"),
                c if c < ' ' => self.out.push_str(&format!("\\u{:04x}", c as u32)),
                c => self.out.push(c),
            }
        }
        self.out.push(close);
    }
}
