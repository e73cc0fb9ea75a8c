//! A page for review: each document with its values marked. It loads nothing, and runs no script.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use ladder::{
    Json,
    llm_batch::{Label, Report},
    llm_core::{
        json::{View, pointer_step},
        text::{head, tail},
    },
};
use serde::Deserialize;

use crate::output::{PAGE_START, escaped, is_foreign};
use crate::{failure::Outcome, input::faulty, output::plural};

/// How a page of ours begins, and no other.
const MARK: &str = "<!doctype html>\n<!-- From ladder extract. -->\n";
const HEAD: &str = r#"<title>Extraction for review</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 80rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
section { display: grid; grid-template-columns: repeat(auto-fit, minmax(max(20rem, 45%), 1fr)); gap: 0 1.5rem; align-items: start; border-top: 1px solid #ccc; padding-bottom: 1rem }
h2, .error { grid-column: 1 / -1 } h2 { font-size: 1.1rem } h2, td, p { overflow-wrap: break-word } pre:empty { display: none }
table { border-collapse: collapse; width: 100%; table-layout: fixed } th:last-child { width: 45% } td, th { padding: .25rem .6rem; text-align: left; vertical-align: top }
pre { margin: 0; padding: .6rem; max-height: 32rem; overflow: auto; white-space: pre-wrap; background: #f6f6f6; font-size: 14px }
mark { background: #c8ecc8 } mark:target { outline: 3px solid #27c } .doubted { background: #ffe09a } .dropped, .error { background: #fdd }
.error { padding: .6rem; white-space: pre-wrap } i { color: #666 }
</style>
<h1>Extraction for review</h1>
"#;
/// Of a stretch with no value, this many characters are shown at each end.
const SHOWN: usize = 10_000;

/// The text of each document that has no report yet, by its place in the input.
#[derive(Clone, Default)]
pub struct Texts(Arc<Mutex<HashMap<usize, String>>>);

impl Texts {
    pub fn keep(&self, index: usize, text: &str) {
        self.lock().insert(index, text.to_owned());
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<usize, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Review {
    path: PathBuf,
    texts: Texts,
    sections: BTreeMap<(State, usize), String>,
}

/// In the order that they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Doubted,
    Dropped,
    Failed,
    Clean,
}

/// What the page shows of a report. Those of earlier releases lack some of it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Findings {
    value: Json,
    error: Option<String>,
    evidence: HashMap<String, Place>,
    doubted: HashSet<String>,
    dropped: Vec<String>,
    reasons: HashMap<String, String>,
}

#[derive(Deserialize)]
struct Place {
    start: usize,
    end: usize,
    line: Option<usize>,
    page: Option<usize>,
}

impl Review {
    /// Finds out, before anything is paid for, that the page can be written and replaces nothing else.
    pub fn new(path: &Path, others: &[PathBuf]) -> Outcome<Self> {
        if others.iter().any(|other| other == path || text_file::is_same(other, path)) {
            return Err(faulty(
                path,
                "it is also an input or an output of this run; name another file",
            ));
        } else if is_foreign(path, MARK) {
            return Err(faulty(path, "it is no page from `ladder extract`; name another file"));
        }
        text_file::prepare(path)
            .map_err(|error| faulty(path, format!("{error}; name another file")))?;
        Ok(Self { path: path.to_owned(), texts: Texts::default(), sections: BTreeMap::new() })
    }

    pub fn texts(&self) -> Texts {
        self.texts.clone()
    }

    pub fn add(&mut self, report: &Report) {
        let text = self.texts.lock().remove(&report.index).unwrap_or_default();
        let findings: Findings = report.json.decode().unwrap_or_default();
        let title = escaped(&title(report.json.decode().unwrap_or_default()));
        let body = match &findings.error {
            Some(error) => format!("<p class=\"error\">{}</p>", escaped(error)),
            None => findings.table(report.index),
        };
        let marked = findings.marked(&text, report.index);
        let section = format!("<section><h2>{title}</h2>\n{body}\n<pre>{marked}</pre></section>\n");
        self.sections.insert((findings.state(), report.index), section);
    }

    pub fn write(self) -> Outcome {
        let count = |state| self.sections.keys().filter(|(own, _)| *own == state).count();
        let mut page = format!(
            "{MARK}{PAGE_START}{HEAD}<p>{}: {} with a doubted value, {} more with a dropped one, and {} with no answer.</p>\n",
            plural(self.sections.len(), "document"),
            count(State::Doubted),
            count(State::Dropped),
            count(State::Failed),
        );
        page.extend(self.sections.into_values());
        text_file::replace(&self.path, page.as_bytes())
            .map_err(|error| faulty(&self.path, format!("{error}; name another file")))
    }
}

impl Findings {
    fn state(&self) -> State {
        if self.error.is_some() {
            State::Failed
        } else if !self.doubted.is_empty() {
            State::Doubted
        } else if !self.dropped.is_empty() {
            State::Dropped
        } else {
            State::Clean
        }
    }

    fn class(&self, pointer: &str) -> &'static str {
        if self.doubted.contains(pointer) { "doubted" } else { "found" }
    }

    fn table(&self, document: usize) -> String {
        let reason = |pointer: &str| escaped(self.reasons.get(pointer).map_or("", String::as_str));
        let row = |class: &str, pointer: &str, value: &str, remark: String| {
            format!("<tr class=\"{class}\"><td>{}<td>{value}<td>{remark}\n", escaped(pointer))
        };
        let value_row = |(pointer, value): &(String, String)| {
            let mut remark =
                self.evidence.get(pointer).map_or("<i>not traced</i>".into(), |place| {
                    format!("<a href=\"#d{document}-{}\">{}</a>", place.start, place.name())
                });
            if self.doubted.contains(pointer) {
                remark.push_str(&format!("; doubted, as {}", reason(pointer)));
            }
            row(self.class(pointer), pointer, &escaped(value), remark)
        };
        let mut values = Vec::new();
        scalars(self.value.view(), String::new(), &mut values);
        let (doubted, others): (Vec<_>, Vec<_>) =
            values.iter().partition(|(pointer, _)| self.doubted.contains(pointer));
        let dropped = self
            .dropped
            .iter()
            .map(|pointer| row("dropped", pointer, "<i>dropped</i>", reason(pointer)));
        let mut table = "<table><tr><th>Field<th>Value<th>Where\n".to_owned();
        table.extend(doubted.into_iter().map(value_row).chain(dropped));
        table.extend(others.into_iter().map(value_row));
        table + "</table>"
    }

    /// `text` with a mark around each value. One that overlaps an earlier mark gets what is left.
    fn marked(&self, text: &str, document: usize) -> String {
        let mut places: Vec<_> = self.evidence.iter().collect();
        places.sort_by_key(|(pointer, place)| {
            (place.start, !self.doubted.contains(*pointer), *pointer)
        });
        places.dedup_by_key(|(_, place)| place.start);
        let mut html = String::new();
        let mut done = 0;
        for (pointer, place) in places {
            let (start, end) = (place.start.max(done), place.end.max(done));
            let (Some(before), Some(value)) = (text.get(done..start), text.get(start..end)) else {
                continue;
            };
            html.push_str(&format!(
                "{}<mark id=\"d{document}-{}\" class=\"{}\" title=\"{}\">{}</mark>",
                abridged(before),
                place.start,
                self.class(pointer),
                escaped(pointer),
                escaped(value),
            ));
            done = end;
        }
        html + &abridged(&text[done..])
    }
}

impl Place {
    fn name(&self) -> String {
        match (self.page, self.line) {
            (Some(page), Some(line)) => format!("page {page}, line {line}"),
            (_, Some(line)) => format!("line {line}"),
            _ => format!("byte {}", self.start),
        }
    }
}

/// Adds each value within `value` that holds no other, under its JSON Pointer.
fn scalars(value: View, pointer: String, found: &mut Vec<(String, String)>) {
    if let Some(members) = value.members().filter(|members| !members.is_empty()) {
        for (key, member) in members {
            scalars(
                member,
                pointer.clone() + &pointer_step(&key.string().unwrap_or_default()),
                found,
            );
        }
    } else if let Some(items) = value.items().filter(|items| !items.is_empty()) {
        for (index, item) in items.into_iter().enumerate() {
            scalars(item, format!("{pointer}/{index}"), found);
        }
    } else {
        found.push((pointer, value.string().unwrap_or_else(|| value.as_str().to_owned())));
    }
}

fn title(label: Label) -> String {
    let line = label.line.map(|line| format!("line {line}"));
    let id = label.id.map(|id| format!("id {id}"));
    [label.source, line, id].into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn abridged(text: &str) -> String {
    let (start, end) = (head(text, SHOWN), tail(text, SHOWN));
    match text.len().checked_sub(start.len() + end.len()) {
        Some(left_out @ 1..) => {
            format!(
                "{}\n<i>{left_out} bytes with no value are not shown.</i>\n{}",
                escaped(start),
                escaped(end)
            )
        }
        _ => escaped(text),
    }
}
