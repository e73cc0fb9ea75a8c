//! What a person decides, and keeping it.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use crate::*;

/// Two people take turns, and nothing shows which of them begins.
const TURNS: &str = "Ilse and Zoë sat in the boat.\n\n“Row.”\n\n“No.”\n\n“Why?”\n\n“It rains.”";

fn line(id: usize, speaker: &str) -> String {
    json!({"chapter_index": 0, "id": id, "speaker": speaker}).to_string()
}

/// Edits the output as a person would.
fn mark(desk: &Desk, span: usize, speaker: &str) {
    let mut book = desk.written();
    book["chapters"][0]["spans"][span]["speaker"] = json!(speaker);
    book["chapters"][0]["spans"][span]["method"] = json!("manual");
    fs::write(&desk.files.out_json, book.to_string()).unwrap();
}

fn date(path: &Path, day: u64) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(day * 86_400);
    fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

#[tokio::test]
async fn a_manual_span_is_never_a_candidate() {
    let mut desk = Desk::new(&[story(0, "[Zoë!]“Row,” said Tam.\n\n[Unknown!]“No,” said Ilse.")]);
    desk.config.skip_threshold = 1.1;
    for strategy in [Strategy::Model, Strategy::Context, Strategy::Cascade] {
        desk.config.strategy = strategy;
        assert_eq!(desk.run(&nobody()).await.candidates, 0);
        assert_eq!(desk.speakers(), ["Zoë 0.5", "Unknown 0.5"]);
    }
}

#[test]
fn an_edit_of_the_output_survives_reruns_and_moves_its_neighbours() {
    for (edit, expected) in [("Ilse", "Zoë Ilse Zoë Ilse"), ("Zoë", "Ilse Zoë Ilse Zoë")] {
        let desk = Desk::reading(&[story(0, TURNS)]);
        desk.decode();
        assert!(!desk.files.corrections_path().exists());
        mark(&desk, 1, edit);
        desk.decode();
        fs::remove_file(&desk.files.out_json).unwrap();
        assert_eq!(desk.decode().corrections, 1);
        assert_eq!(desk.column("speaker"), expected);
        assert_eq!(desk.column("method"), "context manual context context");
        assert_eq!(fs::read_to_string(desk.files.corrections_path()).unwrap().lines().count(), 1);
    }
}

#[test]
fn a_correction_follows_its_words_or_is_kept_with_a_warning() {
    let desk = Desk::reading(&[story(0, TURNS)]);
    desk.decode();
    mark(&desk, 1, "Tam");
    mark(&desk, 3, "Tam");
    let renumbered = story(0, &format!("“Look.”\n\n{}", TURNS.replace("rains", "snows")));
    fs::write(&desk.files.tagged, json!({"chapters": [renumbered]}).to_string()).unwrap();
    for _ in 0..2 {
        assert!(desk.decode().warnings[0].contains("fit no span of this book: 1;"));
        assert_eq!(desk.column("method"), "context context manual context context");
    }
    assert!(fs::read_to_string(desk.files.corrections_path()).unwrap().contains("It rains."));
}

#[test]
fn where_the_file_and_the_output_differ_the_later_stands() {
    for (day_of_file, expected) in [(1, "Zoë"), (3, "Tam")] {
        let desk = Desk::reading(&[story(0, TURNS)]);
        desk.decode();
        mark(&desk, 0, "Zoë");
        fs::write(desk.files.corrections_path(), line(1, "Tam")).unwrap();
        date(&desk.files.out_json, 2);
        date(&desk.files.corrections_path(), day_of_file);
        assert!(desk.decode().warnings[0].contains(&format!("later to {expected} in")));
        assert_eq!(desk.decode().warnings, [""; 0]);
        assert_eq!(desk.spans()[0]["speaker"], expected);
    }
}

#[test]
fn what_cannot_be_read_stops_the_run_and_is_left_alone() {
    let desk = Desk::reading(&[story(0, TURNS)]);
    let file = desk.files.corrections_path();
    for (path, content, fault) in [
        (&file, format!("{}\n{{\"id\": 2}}", line(1, "Tam")), "line 2 is not a label"),
        (&file, line(1, " "), "has no speaker"),
        (&file, line(1, "Tam").replace('{', "{\"format\": 2,"), "later release"),
        (&desk.files.out_json, r#"{"chapters": [{"method": "manual",}]}"#.into(), "would be lost"),
    ] {
        fs::write(path, &content).unwrap();
        let error = Draft::open(&desk.files, &desk.config).unwrap_err().to_string();
        assert!(error.contains(fault), "{error}");
        assert_eq!(fs::read_to_string(path).unwrap(), content);
        fs::remove_file(path).unwrap();
    }
}

#[test]
fn a_file_from_notepad_is_read_and_added_to() {
    let desk = Desk::reading(&[story(0, TURNS), story(1, "“Hello.”")]);
    let typed = format!("\u{feff}{}\r\n\r\n{}", line(1, "Zoe"), line(2, "Ilse"));
    let bytes = Vec::from_iter(typed.encode_utf16().flat_map(u16::to_le_bytes));
    fs::write(desk.files.corrections_path(), bytes).unwrap();
    let mut draft = desk.open();
    assert!(draft.warnings()[0].contains("on no roster: Zoe;"), "{:?}", draft.warnings());
    draft.correct(&draft.next_doubt().unwrap(), "Tam").unwrap();
    assert_eq!(desk.decode().corrections, 3);
}

#[test]
fn a_review_takes_the_least_sure_first_and_saves_each_answer_at_once() {
    let desk = Desk::reading(&[story(0, TURNS), story(1, "“Hello.”")]);
    let mut draft = desk.open();
    let hopeless = draft.next_doubt().unwrap();
    assert_eq!((hopeless.quote.as_str(), draft.doubts_left()), ("“Hello.”", 5));
    draft.skip(&hopeless);
    let doubt = draft.next_doubt().unwrap();
    assert!(doubt.passage.contains(&format!("[WHO?] {}", doubt.quote)), "{}", doubt.passage);
    assert_eq!(draft.correct(&doubt, "brandt").unwrap(), "Zoë");
    assert!(draft.doubts_left() < 3, "the answer did not reach its neighbours");
    drop(draft);
    assert_eq!(desk.decode().corrections, 1);
}

#[test]
fn the_markdown_starts_with_the_cast_and_the_least_sure() {
    let sure =
        story(0, "[Ilse]“Row,” said Ilse.\n\n[Tam!]“No.”\n\n“Why, Tam?”\n\n[Zoë]“Rain,” said Tam.");
    let mut desk = Desk::reading(&[sure, story(1, "“Who | there?”")]);
    desk.config.floor = None;
    desk.files.out_md = Some(desk.folder.path().join("review.md"));
    desk.decode();
    let page = fs::read_to_string(desk.files.out_md.unwrap()).unwrap();
    let headings: Vec<_> =
        page.lines().filter_map(|line| line.strip_prefix("## ")?.split(' ').next()).collect();
    assert_eq!(headings, ["Cast", "Least", "Labels", "Counts", "Changes"]);
    for row in [
        "| Ilse | 2 | 0 | 0 | 0 |",
        "| Tam | 1 | 0 | 1 | 0 |",
        "| Unknown | 1 | 1 | 0 | 1 |",
        r"| “Who \| there?” |",
    ] {
        assert!(page.contains(row), "{row}\n{page}");
    }
}

#[test]
fn an_edited_output_that_is_no_longer_utf8_is_not_replaced() {
    let desk = Desk::reading(&[story(0, TURNS)]);
    fs::write(&desk.files.out_json, b"{\"speaker\": \"Zo\xeb\", \"method\": \"manual\"}").unwrap();
    let error = Draft::open(&desk.files, &desk.config).unwrap_err().to_string();
    assert!(error.contains("save it as UTF-8"), "{error}");
}

#[tokio::test]
async fn a_persons_answer_outranks_the_models() {
    let desk = Desk::of(&[DOUBT]);
    let mut draft = desk.open();
    draft.ask(&Backend::new("m", always("Tam"), jsonfix::Options::new()), |_| {}).await.unwrap();
    draft.correct(&draft.next_doubt().unwrap(), "Ilse").unwrap();
    draft.write().unwrap();
    assert_eq!(desk.speakers(), ["Ilse 1.0"]);
}

#[test]
fn an_edit_that_is_made_during_a_run_is_kept() {
    let desk = Desk::reading(&[story(0, TURNS)]);
    desk.decode();
    let draft = desk.open();
    mark(&desk, 2, "Tam");
    assert_eq!(draft.write().unwrap().corrections, 1);
    assert_eq!(desk.spans()[2]["speaker"], "Tam");
}

#[test]
fn a_correction_keeps_to_its_twin_when_spans_are_numbered_anew() {
    let mut chapter = story(0, "Ilse and Zoë sat in the boat.\n\n“No.”\n\n“No.”");
    let desk = Desk::reading(std::slice::from_ref(&chapter));
    desk.decode();
    mark(&desk, 1, "Tam");
    desk.decode();
    fs::remove_file(&desk.files.out_json).unwrap();
    chapter["spans"][0]["id"] = json!(2);
    chapter["spans"][1]["id"] = json!(3);
    fs::write(&desk.files.tagged, json!({"chapters": [chapter]}).to_string()).unwrap();
    desk.decode();
    assert_eq!(desk.column("method"), "context manual");
}

/// Changes a speaker in the output, and nothing else.
fn rename(desk: &Desk, span: usize, speaker: &str) {
    let mut book = desk.written();
    book["chapters"][0]["spans"][span]["speaker"] = json!(speaker);
    fs::write(&desk.files.out_json, book.to_string()).unwrap();
}

fn forget_record(desk: &Desk) {
    fs::remove_file(desk.folder.path().join("out.json.written.json")).unwrap();
}

#[tokio::test]
async fn an_edited_speaker_needs_no_mark() {
    let script = "[Ilse]“Row,” said Ilse.\n\n“No.”\n\n“Why?”";
    for strategy in [Strategy::Model, Strategy::Context] {
        for span in [0, 1] {
            for has_record in [true, false] {
                let mut desk = Desk::reading(&[story(0, script)]);
                desk.config.strategy = strategy;
                desk.run(&always("Tam")).await;
                rename(&desk, span, "Pieter");
                if !has_record {
                    forget_record(&desk);
                }
                for _ in 0..2 {
                    assert_eq!(desk.run(&always("Tam")).await.corrections, 1);
                    assert_eq!(desk.speakers()[span], "Pieter 1.0");
                }
            }
        }
    }
}

#[test]
fn an_edit_is_kept_when_the_output_is_the_next_input() {
    let mut desk = Desk::reading(&[story(0, TURNS)]);
    desk.decode();
    rename(&desk, 2, "Tam");
    desk.files.tagged = desk.files.out_json.clone();
    assert_eq!((desk.decode().corrections, desk.speakers()[2].as_str()), (1, "Tam 1.0"));
}

#[tokio::test]
async fn another_runs_speakers_are_no_edits() {
    let mut desk = Desk::of(&[DOUBT, ("Ilse", 0.95)]);
    desk.run(&always("Tam")).await;
    let retagged = json!({"chapters": [chapter(0, &[DOUBT, ("Tam", 0.95)])]});
    fs::write(&desk.files.tagged, retagged.to_string()).unwrap();
    desk.files.cache = Some(desk.folder.path().join("second.sqlite"));
    assert_eq!(desk.run(&always("Ilse")).await.corrections, 0);

    forget_record(&desk);
    let last = fs::read(&desk.files.out_json).unwrap();
    desk.files.cache = Some(desk.folder.path().join("third.sqlite"));
    assert_eq!(desk.run(&always("Tam")).await.corrections, 0);
    assert_eq!(fs::read(desk.folder.path().join("out.json.previous")).unwrap(), last);
}

#[test]
fn an_alias_in_a_correction_is_no_new_person() {
    let desk = Desk::reading(&[story(0, TURNS)]);
    desk.decode();
    mark(&desk, 0, "mrs. varga");
    rename(&desk, 3, "Mr. Oake");
    fs::write(desk.files.corrections_path(), line(2, "Miss Brandt")).unwrap();
    for _ in 0..2 {
        assert_eq!(desk.decode().warnings, [""; 0]);
        let speakers = desk.speakers();
        assert_eq!([&speakers[0], &speakers[1], &speakers[3]], ["Ilse 1.0", "Zoë 1.0", "Tam 1.0"]);
    }
}
