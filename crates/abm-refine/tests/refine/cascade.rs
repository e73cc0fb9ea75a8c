//! The conversation first, and the model on what is left.

use llm_core::{Category, Scope};

use crate::*;

const SURE: usize = 40;
const OPEN: usize = 4;

/// A book with quotes that Tam surely says, and then chapters in which anybody could be knocking.
fn desk() -> Desk {
    let sure = |n| {
        story(
            n,
            &format!(
                "[Ilse]“Row, Tam,” said Ilse.\n\n“Not for {n} miles, Ilse.”\n\n[Ilse]“Row, Tam!” said Ilse."
            ),
        )
    };
    let open = |n| {
        story(
            n,
            &format!("Ilse, Tam and Zoë were asleep.\n\n“Knock {n},” came a cry, “and again {n}.”"),
        )
    };
    let mut desk =
        Desk::reading(&Vec::from_iter((0..SURE).map(sure).chain((SURE..SURE + OPEN).map(open))));
    desk.config.strategy = Strategy::Cascade;
    desk
}

fn is_probe(request: &ChatRequest) -> bool {
    question(request).contains("<quote>“Not for")
}

/// Right on so many of every ten probes, and saying Zoë of the rest.
fn model(right_in_ten: usize) -> Scripted {
    let mut turns = (0..10).cycle();
    Scripted::by(move |request| {
        let is_right = is_probe(request) && turns.next().unwrap() < right_in_ten;
        vote(if is_right { "Tam" } else { "Zoë" }, 0.99)
    })
}

fn first_name(request: &ChatRequest) -> &str {
    question(request).lines().nth(1).unwrap().split(' ').nth(1).unwrap()
}

fn last_answer(report: &Report) -> (&str, f64) {
    let answer = &report.changes.last().unwrap().to;
    (&answer.speaker, answer.confidence)
}

#[tokio::test]
async fn only_probes_and_doubts_are_asked_as_the_estimate_says_and_only_once() {
    let desk = desk();
    let estimate = abm_refine::estimate(&desk.files, "m", &desk.config).unwrap();
    for line in [
        format!("settled by context: {SURE}\n"),
        "to measure the model: 30\n".into(),
        format!("requests of --strategy model: {};", SURE + 2 * OPEN),
    ] {
        assert!(estimate.to_string().contains(&line), "{estimate}");
    }

    let report = desk.run(&model(10)).await;
    assert_eq!([report.requests, estimate.requests], [30 + 2 * OPEN; 2]);
    assert!(desk.column("method").ends_with(" llm llm"));
    assert_eq!(desk.run(&nobody()).await.changes, report.changes);
}

#[tokio::test]
async fn a_vote_weighs_by_the_models_record_and_not_by_its_own_confidence() {
    let good = desk().run(&model(10)).await;
    let fair = desk().run(&model(7)).await;
    assert_eq!(fair.reliability.map(|score| (score.right, score.probes)), Some((21, 30)));
    assert!(matches!(last_answer(&good), ("Zoë", 0.9..)), "{:?}", last_answer(&good));
    assert!(last_answer(&fair).1 < 0.8, "{:?}", last_answer(&fair));
}

#[tokio::test]
async fn a_model_that_is_mostly_wrong_is_dropped_after_the_probes() {
    let mut desk = desk();
    let report = desk.run(&model(4)).await;
    assert_eq!(report.requests, 30);
    assert!(report.warnings[0].contains("only 12 of 30"), "{:?}", report.warnings);
    assert_eq!(abm_refine::estimate(&desk.files, "m", &desk.config).unwrap().requests, 0);
    desk.config.strategy = Strategy::Context;
    assert_eq!(desk.decode().changes, report.changes);
}

#[tokio::test]
async fn a_model_that_takes_the_first_name_fails_the_probes() {
    let report = desk().run(&Scripted::by(|request| vote(first_name(request), 1))).await;
    assert!(report.reliability.unwrap().is_too_low(), "{:?}", report.reliability);
}

#[tokio::test]
async fn the_model_is_shown_the_likeliest_first_and_who_narrates() {
    let mut desk = Desk::reading(&[story(0, "Zoë came in.\n\n“Hello.”")]);
    desk.config.strategy = Strategy::Cascade;
    desk.config.narrator = Some("Tam".into());
    let model = always("Zoë");
    let report = desk.run(&model).await;
    assert!(report.warnings[0].contains("too few quotes to measure"), "{:?}", report.warnings);
    let requests = model.requests();
    assert_eq!(first_name(&requests[0]), "Zoë");
    assert!(
        question(&requests[0]).contains("Oake), the narrator")
            && question(&requests[0]).contains("- Ilse")
    );
}

#[tokio::test]
async fn a_split_quote_gets_one_voice_whatever_the_votes() {
    let desk = desk();
    let speaker = |request: &ChatRequest| match question(request).contains("<quote>“and again") {
        true => "Ilse",
        false => "Tam",
    };
    desk.run(&Scripted::by(move |request| vote(speaker(request), 1))).await;
    let written = desk.speakers();
    assert!(written[3 * SURE..].chunks(2).all(|parts| parts[0] == parts[1]), "{written:?}");
}

#[tokio::test]
async fn a_failure_after_the_probes_still_writes_the_book() {
    let desk = desk();
    let failing = Scripted::by(|request| match is_probe(request) {
        true => vote("Tam", 1),
        false => Act::fail(Category::Network, Scope::Request),
    });
    let report = desk.run(&failing).await;
    assert_eq!((report.failed, report.failure.is_some()), (2 * OPEN, true));
    assert_eq!(report.changes.len(), SURE + 2 * OPEN);
    assert_eq!(desk.run(&model(10)).await.requests, 2 * OPEN);
}

#[tokio::test]
async fn its_answers_do_not_serve_the_model_strategy() {
    let mut desk = desk();
    desk.run(&model(10)).await;
    desk.config.strategy = Strategy::Model;
    assert_eq!(desk.run(&model(10)).await.cache_hits, 0);
}

#[tokio::test]
async fn a_passage_asks_only_about_the_doubts() {
    let script = "“Row,” said Ilse.\n\n“No,” said Tam.\n\nIlse, Tam and Zoë slept.\n\n“Hello.”";
    let mut desk = Desk::reading(&[story(0, script)]);
    desk.config.strategy = Strategy::Cascade;
    desk.config.mode = abm_refine::Mode::Passage;
    let model = always("Zoë");
    desk.run(&model).await;
    let requests = model.requests();
    assert!(question(&requests[0]).contains("[1] “Hello.”\n\nWho speaks [1]?"), "{requests:?}");
}

#[tokio::test]
async fn the_model_strategys_answers_serve_it() {
    let mut desk = desk();
    desk.config.strategy = Strategy::Model;
    desk.run(&model(10)).await;
    desk.config.strategy = Config::default().strategy;
    assert_eq!(desk.run(&nobody()).await.reliability.map(|score| score.right), Some(30));
}

#[tokio::test]
async fn a_book_in_another_language_is_left_to_the_model() {
    let script =
        "Der Fluss stieg weiter, und Ilse stand allein auf dem Steg. “Rudere!” sagte sie.\n\n";
    let mut desk = Desk::new(&[story(0, &script.repeat(5))]);
    desk.config.strategy = Strategy::Cascade;
    desk.run(&always("Zoë")).await;
    assert_eq!(desk.speakers(), ["Zoë 0.8"; 5]);
}

#[tokio::test]
async fn in_a_book_too_short_to_measure_it_the_model_settles_a_toss_up() {
    for (script, expected) in [
        ("It was dark.\n\n“Row.”", "Zoë"),
        ("Ilse sat in the boat. Ilse looked up.\n\n“Row, Zoë.”", "Ilse"),
    ] {
        let mut desk = Desk::new(&[story(0, script)]);
        desk.config.strategy = Strategy::Cascade;
        desk.config.skip_threshold = 1.1;
        desk.run(&always("Zoë")).await;
        assert_eq!(desk.column("speaker"), expected);
    }
}
