//! Selection, voting and acceptance.

use abm_refine::{Accept, Mode, Vote};

use crate::*;

#[tokio::test]
async fn only_unknown_and_doubtful_quotes_are_candidates() {
    let mut chapter = chapter(0, &[("Unknown", 1.0), ("Ilse", 0.89), ("Ilse", 0.9), DOUBT, DOUBT]);
    chapter["spans"][3]["type"] = "Narration".into();
    chapter["spans"][4]["type"] = "Thought".into();
    let mut desk = Desk::new(&[chapter]);
    desk.run(&always("Tam")).await;
    assert_eq!(desk.speakers(), ["Tam 0.8", "Tam 0.8", "Ilse 0.9", "Unknown 0.5", "Tam 0.8"]);
    desk.config.skip_threshold = 0.6;
    assert_eq!(desk.run(&nobody()).await.candidates, 2);
}

#[tokio::test]
async fn an_answer_stays_in_its_own_chapter() {
    let mut narration = chapter(1, &[("Narrator", 0.99)]);
    narration["spans"][0]["type"] = "Narration".into();
    let desk = Desk::new(&[chapter(0, &[DOUBT]), narration, chapter(2, &[DOUBT])]);
    desk.run(&Scripted::new([vote("Ilse", 0.8), vote("Tam", 0.9)])).await;
    assert_eq!(desk.speakers(), ["Ilse 0.8", "Narrator 0.99", "Tam 0.9"]);
}

#[tokio::test]
async fn the_surest_name_wins_and_nothing_else_can() {
    for (votes, winner) in [
        ([vote("Tam", 0.8), vote("mrs. varga", 0.9), vote("Tam", 0.85)], "Ilse 0.9"),
        ([vote("Noah", 1.0), vote("TAM", 0.75), vote("Unknown", 1.0)], "Tam 0.75"),
        ([vote("Tam", 95), vote("Ilse", "high"), vote("Ilse", Value::Null)], "Tam 0.95"),
        (
            [
                Act::say("```json\n{speaker: 'Tam', confidence: '0.9',}\n```"),
                Act::say("Ilse"),
                Act::say(r#"{"speaker": "Ilse", "confidence": 0.99, "why": "sh"#),
            ],
            "Tam 0.9",
        ),
    ] {
        let mut desk = Desk::of(&[DOUBT]);
        desk.config.votes = 3;
        desk.run(&Scripted::new(votes)).await;
        assert_eq!(desk.speakers(), [winner]);
    }
}

#[tokio::test]
async fn the_last_sure_speaker_gains_a_little() {
    for (stated, written) in [(0.8, "Tam 0.83"), (0.95, "Tam 0.96"), (0.99, "Tam 0.99")] {
        let desk = Desk::of(&[("Tam", 0.9), DOUBT]);
        desk.run(&Scripted::new([vote("Tam", stated)])).await;
        assert_eq!(desk.speakers()[1], written);
    }
}

#[tokio::test]
async fn a_weak_answer_replaces_a_name_only_under_the_original_rule() {
    for (answer, by_floor, by_original) in [
        (vote("Unknown", 0.0), "Ilse 0.84", "Unknown 0.5"),
        (vote("Unknown", 1.0), "Ilse 0.84", "Unknown 1.0"),
        (vote("Tam", 0.01), "Ilse 0.84", "Tam 0.7"),
        (vote("Tam", 0.7), "Tam 0.7", "Tam 0.7"),
        (vote("Ilse", 0.8), "Ilse 0.84", "Ilse 0.84"),
        (vote("Ilse", 0.85), "Ilse 0.85", "Ilse 0.85"),
    ] {
        let mut desk = Desk::of(&[("Ilse", 0.84)]);
        desk.run(&Scripted::new([answer])).await;
        assert_eq!(desk.speakers(), [by_floor]);
        desk.config.accept = Accept::Original;
        desk.run(&nobody()).await;
        assert_eq!(desk.speakers(), [by_original]);
    }
}

#[tokio::test]
async fn a_majority_stops_once_it_is_decided() {
    for (votes, names, winner) in [
        (3, &["Tam", "Tam"][..], "Tam 1.0"),
        (3, &["Ilse", "Tam", "Tam"], "Tam 0.6667"),
        (3, &["Ilse", "Tam", "Noah"], "Unknown 0.5"),
        (3, &["Noah", "Noah"], "Unknown 0.5"),
        (5, &["Tam", "Ilse", "Tam", "Tam"], "Tam 0.75"),
    ] {
        let mut desk = Desk::of(&[DOUBT]);
        desk.config.votes = votes;
        desk.config.vote = Vote::Majority;
        let report = desk
            .run(&Scripted::new(
                names.iter().map(|name| vote(name, if *name == "Ilse" { 1.0 } else { 0.1 })),
            ))
            .await;
        assert_eq!((desk.speakers(), report.requests), (vec![winner.to_owned()], names.len()));
    }
}

#[tokio::test]
async fn a_passage_is_asked_at_once_with_its_known_speakers() {
    let mut desk = Desk::of(&[DOUBT, ("Ilse", 0.95), DOUBT, DOUBT]);
    desk.config.mode = Mode::Passage;
    let model = Scripted::saying([
        r#"{"3": {"speaker": "Ilse", "confidence": 0.8}, "1": {"speaker": "Tam", "confidence": 0.9}}"#,
    ]);
    desk.run(&model).await;
    assert_eq!(desk.speakers(), ["Tam 0.9", "Ilse 0.95", "Unknown 0.5", "Ilse 0.8"]);
    for marked in ["[1] “Quote 1", "[Ilse] “Quote 2", "[2] “Quote 3", "[3] “Quote 4"] {
        assert!(question(&model.requests()[0]).contains(marked), "{marked}");
    }
    desk.run(&Scripted::saying([r#"["Ilse", "Ilse", "Tam"]"#])).await;
    assert_eq!(desk.run(&nobody()).await.cache_hits, 3);
}

#[tokio::test]
async fn every_candidate_of_a_long_chapter_is_in_one_passage() {
    let mut desk = Desk::of(&[DOUBT; 60]);
    desk.config.mode = Mode::Passage;
    let model =
        Scripted::by(|request| {
            let numbers =
                (1..100).filter(|number| question(request).contains(&format!("[{number}] “")));
            Act::say(
                &Value::from_iter(numbers.map(|number| {
                    (number.to_string(), json!({"speaker": "Tam", "confidence": 0.8}))
                }))
                .to_string(),
            )
        });
    assert_eq!(desk.run(&model).await.requests, 3);
    assert_eq!(desk.speakers(), ["Tam 0.8"; 60]);
}
