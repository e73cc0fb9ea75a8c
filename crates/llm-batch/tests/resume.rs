//! Whatever happens between and during runs, what was paid for is kept.
#![allow(clippy::unwrap_used)]

use std::{fs, io::Write, path::PathBuf, sync::Mutex};

use futures_util::{FutureExt, stream};
use llm_batch::{Batch, Columns, Error, Job, Label};
use llm_core::{
    Answer, AskError, AskErrorKind, Asker, Attempt, BoxFuture, Outcome, Question, Repaired, Rung,
    Usage,
};
use proptest::prelude::*;
use serde_json::{Value, json};

/// Answers with the prompt and the number of the call, for a dollar.
#[derive(Default)]
struct Echo {
    paid: Mutex<Vec<Value>>,
    failing: Option<String>,
    /// How many calls have been paid for when it hangs.
    hangs_at: Option<usize>,
}

impl Asker for Echo {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> {
        let prompt = question.request.messages[0].content.as_text().unwrap();
        let mut paid = self.paid.lock().unwrap();
        if self.hangs_at == Some(paid.len()) {
            return Box::pin(std::future::pending());
        }
        if self.failing.as_deref() == Some(prompt) {
            return Box::pin(async { Err(AskError::new(AskErrorKind::Unavailable, "down")) });
        }
        // Long enough for a file of a few reports to outgrow a reader's buffer.
        let value = json!({"text": prompt, "call": paid.len(), "pad": "x".repeat(900)});
        paid.push(value.clone());
        let mut attempt = Attempt::new("m", 1, Rung::StrictParse, Outcome::Ok);
        attempt.usage = Usage::new(1, 1, Some(1.0));
        let answer = Answer::new(
            Repaired::exact(value.into()),
            Rung::StrictParse,
            "m".into(),
            vec![attempt],
        );
        Box::pin(async { Ok(answer) })
    }
}

struct Desk {
    folder: tempfile::TempDir,
    rows: Vec<String>,
    source: &'static str,
    seed: Option<i64>,
    model: Echo,
}

impl Desk {
    fn new(rows: usize) -> Self {
        let rows = (0..rows).map(|row| format!("row{row}")).collect();
        Self {
            folder: tempfile::tempdir().unwrap(),
            rows,
            source: "in.csv",
            seed: None,
            model: Echo::default(),
        }
    }

    fn table(&self) -> PathBuf {
        self.folder.path().join("out.csv")
    }

    /// Runs until it ends, or until the model hangs, which stands for being killed.
    fn run(&self, max_cost: Option<f64>) {
        let schema: jsonfix::Schema =
            r#"{"properties": {"text": {}, "call": {}, "pad": {}}}"#.parse().unwrap();
        let mut batch = Batch::new().with_table(self.table(), Columns::new(&schema, true)).unwrap();
        if let Some(dollars) = max_cost {
            batch = batch.with_max_cost(dollars);
        }
        let jobs = (2..).zip(&self.rows).map(|(line, row)| {
            let mut question = Question::new(row);
            question.request.seed = self.seed;
            let label = Label { source: Some(self.source.into()), id: None, line: Some(line) };
            Ok::<_, Error>(Job { label, question: Ok(question) })
        });
        let mut run = Box::pin(batch.run(&self.model, stream::iter(jobs), |_| Ok(())));
        let has_ended = (0..100).any(|_| (&mut run).now_or_never().is_some());
        drop(run);
        if has_ended {
            batch.finish().unwrap();
        }
    }

    fn reports(&self) -> Vec<Value> {
        let text = fs::read_to_string(Batch::reports_of(&self.table())).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The line and the text of each row.
    fn cells(&self) -> Vec<String> {
        let text = fs::read_to_string(self.table()).unwrap();
        let rows = text.lines().skip(1).map(|row| row.split([',', ';']).collect::<Vec<_>>());
        rows.map(|cells| format!("{} {}", cells[1], cells[3])).collect()
    }

    fn edit(&self, change: impl Fn(String) -> String) {
        fs::write(self.table(), change(fs::read_to_string(self.table()).unwrap())).unwrap();
    }

    fn calls(&self) -> usize {
        self.model.paid.lock().unwrap().len()
    }
}

#[derive(Clone, Debug)]
enum Step {
    Run,
    RunWithFailure(usize),
    RunWithLimit(usize),
    KillAfter(usize),
    Insert(usize),
    Remove(usize),
    Reword(usize),
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        Just(Step::Run),
        (0..12_usize).prop_map(Step::RunWithFailure),
        (1..6_usize).prop_map(Step::RunWithLimit),
        (0..6_usize).prop_map(Step::KillAfter),
        (0..12_usize).prop_map(Step::Insert),
        (0..12_usize).prop_map(Step::Remove),
        (0..12_usize).prop_map(Step::Reword),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(60))]
    #[test]
    fn every_answer_that_was_paid_for_is_in_the_output_once(steps in prop::collection::vec(step(), 1..9)) {
        let mut desk = Desk::new(14);
        for (number, step) in steps.into_iter().enumerate() {
            let count = desk.rows.len();
            match step {
                Step::Run => desk.run(None),
                Step::RunWithLimit(dollars) => desk.run(Some(dollars as f64)),
                Step::RunWithFailure(row) => {
                    desk.model.failing = Some(desk.rows[row % count].clone());
                    desk.run(None);
                }
                Step::KillAfter(calls) => {
                    desk.model.hangs_at = Some(desk.calls() + calls);
                    desk.run(None);
                    let mut reports = fs::File::options().append(true).open(Batch::reports_of(&desk.table())).unwrap();
                    reports.write_all(b"{\"source\":\"in.csv\",\"li").unwrap();
                }
                Step::Insert(row) => desk.rows.insert(row % count, format!("new{number}")),
                Step::Remove(row) => drop(desk.rows.remove(row % count)),
                Step::Reword(row) => desk.rows[row % count] = format!("changed{number}"),
            }
            (desk.model.failing, desk.model.hangs_at) = (None, None);
        }
        desk.run(None);
        let mut kept: Vec<_> = desk.reports().iter().map(|report| report["value"].clone()).collect();
        kept.sort_by_key(|value| value["call"].as_u64());
        prop_assert!(kept == *desk.model.paid.lock().unwrap());
        let mut prompts: Vec<_> = kept.iter().map(|value| value["text"].to_string()).collect();
        prompts.sort();
        prop_assert!(prompts.windows(2).all(|pair| pair[0] != pair[1]), "one was paid for twice");
        let expected: Vec<_> = (2..).zip(&desk.rows).map(|(line, row)| format!("{line} {row}")).collect();
        prop_assert_eq!(desk.cells(), expected);
    }
}

#[test]
fn reports_that_were_written_over_others_lose_only_the_torn_ones() {
    let desk = Desk::new(6);
    desk.run(None);
    let path = Batch::reports_of(&desk.table());
    let text = fs::read_to_string(&path).unwrap();
    let (rest, last) = text.trim_end().rsplit_once('\n').unwrap();
    let at = last.len() + 200;
    fs::write(&path, format!("{}{last}\n{}\n", &rest[..at], &rest[at + last.len() + 1..])).unwrap();
    desk.run(None);
    let again: Vec<_> =
        desk.model.paid.lock().unwrap()[6..].iter().map(|value| value["text"].clone()).collect();
    assert_eq!((again, desk.reports().len()), (vec![json!("row1"), json!("row2")], 6));
}

#[test]
fn a_table_keeps_its_rows_through_a_limit_and_through_other_files() {
    let mut desk = Desk::new(3);
    desk.run(None);
    desk.rows.splice(..0, ["a".to_owned(), "b".to_owned()]);
    desk.run(Some(1.0));
    assert_eq!(desk.cells(), ["2 a", "4 row0", "5 row1", "6 row2"]);
    (desk.source, desk.rows) = ("other.csv", vec!["c".to_owned()]);
    desk.run(None);
    assert_eq!(desk.cells(), ["2 a", "4 row0", "5 row1", "6 row2", "2 c"]);
}

#[test]
fn edits_follow_their_documents() {
    let mut desk = Desk::new(3);
    desk.model.failing = Some("row2".into());
    desk.run(None);
    desk.edit(|text| {
        text.replace("row0", "mine")
            .replace("in.csv,4,,", "in.csv,4,,typed")
            .replace("error\n", "error,seen\n")
    });
    desk.edit(|text| {
        format!(
            "\u{feff}{}",
            text.replacen(",,,\n", ",,,,yes\n", 1).replace(',', ";").replace('\n', "\r\n")
        )
    });
    desk.model.failing = None;
    desk.rows.insert(0, "first".into());
    desk.run(None);
    assert_eq!(desk.cells(), ["2 first", "3 mine", "4 row1", "5 typed"]);

    desk.seed = Some(7);
    desk.run(None);
    assert_eq!(
        (desk.cells(), desk.calls()),
        (["2 first", "3 mine", "4 row1", "5 typed"].map(String::from).into(), 8)
    );
    let table = fs::read_to_string(desk.table()).unwrap();
    assert!(
        table.starts_with("\u{feff}source;") && table.lines().nth(2).unwrap().ends_with(";yes")
    );
}

#[test]
fn an_edit_never_lands_on_another_document() {
    let mut desk = Desk::new(3);
    desk.run(None);
    desk.edit(|text| text.replace("row0", "mine"));
    desk.rows.reverse();
    desk.seed = Some(7);
    desk.run(None);
    assert_eq!(desk.cells(), ["2 row2", "3 row1", "4 mine"]);
    desk.rows[2] = "other".into();
    desk.run(None);
    assert_eq!(desk.cells(), ["2 row2", "3 row1", "4 other", " mine"]);
}

#[test]
fn the_answer_for_today_s_seed_is_its_line_s_last() {
    let mut desk = Desk::new(1);
    for (seed, call) in [(1, 0), (2, 1), (1, 0)] {
        desk.seed = Some(seed);
        desk.run(None);
        assert_eq!(desk.reports().last().unwrap()["value"]["call"], call);
    }
    assert_eq!(desk.reports().len(), 2);
}
