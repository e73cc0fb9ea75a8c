//! Attribution from the conversation alone.

use crate::*;

/// The speakers that context gives to `script`, where `¶` is a paragraph break.
fn speakers(script: &str) -> String {
    let desk = Desk::reading(&[story(0, &script.replace(" ¶ ", "\n\n"))]);
    desk.decode();
    desk.column("speaker")
}

#[test]
fn each_cue_settles_a_conversation() {
    for (cue, script, expected) in [
        (
            "turns",
            "“Row,” said Ilse. ¶ “No,” said Tam. ¶ “Why?” ¶ “It rains.” ¶ “So?”",
            "Ilse Tam Ilse Tam Ilse",
        ),
        (
            "later tags",
            "“Row.” ¶ “No.” ¶ “Why?” asked Zoë. ¶ “It rains,” Tam said.",
            "Zoë Tam Zoë Tam",
        ),
        (
            "a split speech",
            "“Row,” said Ilse. ¶ “No,” said Tam, “not now.” ¶ “Why?”",
            "Ilse Tam Tam Ilse",
        ),
        ("two in a sentence", "“Row,” said Ilse, and Tam asked, “Why?”", "Ilse Tam"),
        (
            "a third in a paragraph",
            "“Row,” said Ilse. ¶ “No,” said Tam. “I will,” said Zoë.",
            "Ilse Tam Zoë",
        ),
        ("two in a paragraph", "“Row,” said Ilse. “Why?” asked Tam.", "Ilse Tam"),
        (
            "address",
            "Ilse, Tam and Zoë sat down. ¶ “Row, my dear Zoë,” said Ilse. ¶ “No.”",
            "Ilse Zoë",
        ),
        ("gender", "Ilse and Tam sat down. ¶ “Row,” he said. ¶ “No,” she said.", "Tam Ilse"),
        ("action", "“Row,” said Ilse. ¶ “No,” said Tam. ¶ Zoë stood up. “I will.”", "Ilse Tam Zoë"),
        ("an alias", "“Row,” said MRS. VARGA. ¶ “No,” said Oake.", "Ilse Tam"),
        ("an introduction", "Ilse looked at the water. Then Tam said: ¶ “No.”", "Tam"),
        ("labels", "[Zoë]“Row.” ¶ [Tam]“No.” ¶ “Why?” ¶ “It rains.”", "Zoë Tam Zoë Tam"),
    ] {
        assert_eq!(speakers(script), expected, "{cue}");
    }
}

#[test]
fn a_quote_left_open_goes_on_in_the_next_paragraph() {
    let mut chapter = story(
        0,
        "“Well?” said Ilse.\n\n“It rains,” said Tam. “It will rain all day.”\n\n“And all night.”",
    );
    let open = |value: &Value| json!(value.as_str().unwrap().replace("day.”", "day. "));
    chapter["text"] = open(&chapter["text"]);
    chapter["spans"][2]["text"] = open(&chapter["spans"][2]["text"]);
    let desk = Desk::reading(&[chapter]);
    desk.decode();
    assert_eq!(desk.column("speaker"), "Ilse Tam Tam Tam");
}

#[test]
fn line_endings_change_nothing() {
    let script = "Ilse and Tam sat\nin the boat.\n\n“Row,” she\nsaid.\n\n“No.”\n\nZoë came down to the\nwater. “Why not?”";
    let unwrapped = script.replace("\n\n", "¶").replace('\n', " ").replace('¶', "\n");
    let [plain, windows, unwrapped] =
        [script, &script.replace('\n', "\r\n"), &unwrapped].map(|script| {
            let desk = Desk::reading(&[story(0, script)]);
            desk.decode();
            desk.speakers()
        });
    assert_eq!([&windows, &unwrapped], [&plain; 2]);
}

#[tokio::test]
async fn the_floor_leaves_a_guess_unknown_and_no_model_is_asked() {
    let sure = story(0, "[Ilse]“Row,” said Ilse.\n\n[Tam]“No,” said Tam.\n\n“Why not, Tam?”");
    let mut desk = Desk::reading(&[sure, story(1, "“Who is there?”")]);
    desk.config.floor = None;
    let report = desk.run(&nobody()).await;
    assert_eq!(desk.column("speaker"), "Ilse Tam Ilse Unknown");
    assert_eq!(desk.column("method"), "rule rule context rule");
    assert!((0.9..1.0).contains(&report.changes[0].to.confidence), "{report:?}");
    assert_eq!((report.candidates, report.settled), (2, 1));
    assert!(!desk.files.cache_path().exists());

    desk.config.floor = Some(0.0);
    assert!(desk.decode().changes[1].to.confidence < 0.5);
}

#[test]
fn a_speaker_whom_the_roster_misses_is_named_in_a_warning_and_given_no_quotes() {
    let chapter = story(0, "“Row,” said Ilse.\n\n“No,” said Pieter.\n\n“Why?”\n\n“It rains.”");
    let mut desk = Desk::reading(&[]);
    let book = json!({"chapters": [chapter], "book_roster": {"Pieter Varga": ["Pieter"]}});
    std::fs::write(&desk.files.tagged, book.to_string()).unwrap();
    desk.config.floor = None;
    assert!(desk.decode().warnings[0].contains("roster: Pieter (2); add them with --book-roster"));
    assert_eq!(desk.column("speaker"), "Ilse Unknown Ilse Unknown");

    desk.config.book_roster = true;
    assert_eq!(desk.decode().warnings, [""; 0]);
    assert_eq!(desk.spans()[3]["speaker"], "Pieter Varga");
}

#[test]
fn a_doubtful_label_is_not_replaced_by_somebody_less_likely() {
    assert_eq!(speakers("“Row,” said Ilse. ¶ [Pieter?]“No,” said Pieter."), "Ilse Pieter");
    assert_eq!(speakers("“Row,” said Ilse. ¶ [Zoë?]“No,” said Tam."), "Ilse Tam");
}

#[test]
fn the_narrator_is_found_named_or_missed_aloud() {
    let told = |name: &str| {
        let script = format!(
            "I found Ilse on the jetty.\n\n“Row, {name},” she said.\n\n“No,” I said.\n\n“Why not, {name}?”\n\n“It rains.”"
        );
        let mut desk = Desk::reading(&[story(0, &script)]);
        desk.config.floor = None;
        desk
    };
    let desk = told("Tam");
    assert!(desk.decode().warnings[0].starts_with("Tam is taken to tell"));
    assert_eq!(desk.column("speaker"), "Ilse Tam Ilse Tam");

    for (name, warning) in
        [("Pieter", "by somebody, perhaps Pieter, who"), ("sir", "by somebody who")]
    {
        let desk = told(name);
        assert!(desk.decode().warnings[0].contains(warning), "{name}");
        assert_eq!(desk.column("speaker"), "Ilse Unknown Ilse Unknown");
    }

    let mut desk = told("sir");
    desk.config.narrator = Some("oake".into());
    assert_eq!(desk.decode().warnings, [""; 0]);
    assert_eq!(desk.column("speaker"), "Ilse Tam Ilse Tam");
    desk.config.narrator = Some("Pieter".into());
    assert!(desk.decode().warnings[0].contains("is on no roster"));
    assert_eq!(desk.column("speaker"), "Ilse Pieter Ilse Pieter");
}

#[test]
fn a_narrator_who_may_be_either_of_two_is_refused() {
    let mut chapter = story(0, "“No,” I said.");
    chapter["roster"] = json!(["Ilse Varga", "Pieter Varga"]);
    let mut desk = Desk::reading(&[chapter]);
    desk.config.narrator = Some("Varga".into());
    let error = Draft::open(&desk.files, &desk.config).unwrap_err().to_string();
    assert!(error.contains("Ilse Varga or Pieter Varga"), "{error}");
}

#[test]
fn contradicted_labels_are_listed_and_left() {
    let script = "[Ilse]“Row,” said Ilse.\n\n[Zoë]“No,” said Tam, [Zoë]“not now.”\n\n[Zoë!]“Why?” asked Ilse.";
    let desk = Desk::reading(&[story(0, script)]);
    let report = desk.decode();
    let listed: Vec<_> = report
        .contradicted
        .iter()
        .map(|label| format!("{} {}", label.id, label.to.speaker))
        .collect();
    assert_eq!(listed, ["2 Tam", "3 Tam"]);
    assert_eq!(desk.column("speaker"), "Ilse Zoë Zoë Zoë");
}

#[test]
fn a_speakers_habits_elsewhere_decide_between_equals() {
    let known =
        "[Ilse]“Look at my seedlings,” said Ilse.\n\n[Zoë]“Ach, wipe yon boots,” said Zoë.\n\n";
    let open = "Ilse and Zoë and Tam came in.\n\n“Ach, yon boots!”";
    let desk = Desk::reading(&[story(0, &known.repeat(12)), story(1, open)]);
    assert_eq!(desk.decode().changes[0].to.speaker, "Zoë");
    assert_ne!(speakers(open), "Zoë");
}

#[test]
fn a_run_on_its_own_output_changes_nothing() {
    let mut desk = Desk::reading(&[story(0, "“Row,” said Ilse.\n\n“No.”\n\n“Why, Tam?”")]);
    assert_eq!(desk.decode().changes.len(), 3);
    desk.files.tagged = desk.files.out_json.clone();
    assert_eq!(desk.decode().changes, []);
}

#[test]
fn another_language_gets_a_warning() {
    let script =
        "Der Fluss stieg weiter, und Ilse stand allein auf dem Steg. “Rudere!” sagte sie.\n\n"
            .repeat(5);
    assert!(Desk::reading(&[story(0, &script)]).decode().warnings[0].contains("English"));
}

#[test]
fn odd_spans_and_rosters_still_get_probabilities() {
    let text = "“Row, İlse’s,” said ’Tam’ to the . “” \u{301}\n\nMr. “No";
    let length = text.chars().count();
    let ranges = (0..length + 1)
        .step_by(3)
        .flat_map(|start| [0, 2, 9].map(|size| (start, length.min(start + size))));
    let spans: Vec<_> = ranges
        .rev()
        .map(|(start, end)| json!({"type": "Thought", "start": start, "end": end}))
        .collect();
    let roster = json!({"İlse": ["", "the", "Mr.", "?"], "Tam": ["a"]});
    let chapters = spans
        .chunks(1)
        .chain([&spans[..]])
        .map(|spans| json!({"text": text, "roster": roster, "spans": spans}));
    let report = Desk::reading(&Vec::from_iter(chapters)).decode();
    assert_eq!(report.changes.len(), 2 * spans.len());
    assert!(report.changes.iter().all(|change| (0.0..=1.0).contains(&change.to.confidence)));
}
