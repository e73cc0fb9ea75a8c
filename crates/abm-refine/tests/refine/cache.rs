//! Our entries, the Python tool's, and damaged ones.

use abm_refine::Accept;
use test_support::books::original_cache;

use crate::*;

fn with_original_cache(quotes: usize, value: &str) -> Desk {
    let chapters = [chapter(0, &vec![DOUBT; quotes]), chapter(1, &[DOUBT])];
    let desk = Desk::new(&chapters);
    original_cache(&desk.folder.path().join("out.cache.sqlite"), &chapters, "m", value);
    desk
}

#[tokio::test]
async fn an_unreadable_reply_is_asked_again_with_a_new_seed() {
    let desk = Desk::of(&[DOUBT; 2]);
    let report = desk.run(&Scripted::new([Act::say("I think so."), vote("Tam", 0.8)])).await;
    assert!(report.warnings[0].contains("no reply could be read: 1;"), "{report:?}");
    let model = Scripted::new([vote("Ilse", 0.8)]);
    desk.run(&model).await;
    assert_eq!(desk.speakers(), ["Ilse 0.8", "Tam 0.8"]);
    assert_eq!(model.requests()[0].seed, Some(2));
}

#[tokio::test]
async fn the_models_own_unknown_is_cached_until_it_is_retried() {
    let mut desk = Desk::of(&[DOUBT; 2]);
    desk.run(&Scripted::new([vote("Unknown", 0.1), vote("Noah", 0.8)])).await;
    assert_eq!(desk.run(&nobody()).await.cache_hits, 2);
    desk.config.retry_unknown = true;
    assert_eq!(desk.run(&always("Tam")).await.requests, 2);
}

#[tokio::test]
async fn more_votes_are_added_to_those_that_were_paid_for() {
    let mut desk = Desk::of(&[DOUBT]);
    desk.run(&Scripted::new([vote("Ilse", 0.9)])).await;
    desk.config.votes = 5;
    assert_eq!(abm_refine::estimate(&desk.files, "m", &desk.config).unwrap().requests, 4);
    let model = always("Tam");
    desk.run(&model).await;
    let seeds: Vec<_> = model.requests().iter().filter_map(|request| request.seed).collect();
    assert_eq!((seeds, desk.speakers()), (vec![2, 3, 4, 5], vec!["Ilse 0.9".into()]));
    desk.config.votes = 3;
    assert_eq!(desk.run(&nobody()).await.cache_hits, 1);
}

#[tokio::test]
async fn the_original_entries_are_honoured_unless_two_quotes_share_one() {
    let mut desk = with_original_cache(2, r#"{"speaker": "Ilse", "confidence": 95.0}"#);
    desk.config.accept = Accept::Original;
    let before = std::fs::read(desk.files.cache_path()).unwrap();
    desk.run(&nobody()).await;
    assert_eq!(
        (desk.speakers(), std::fs::read(desk.files.cache_path()).unwrap()),
        (vec!["Ilse 0.95".to_owned(); 3], before)
    );

    desk.config.accept = Accept::Floor;
    desk.run(&Scripted::new([vote("Tam", 0.8), vote("Ilse", 0.7)])).await;
    assert_eq!(desk.speakers(), ["Tam 0.8", "Ilse 0.7", "Ilse 0.95"]);
}

#[tokio::test]
async fn a_damaged_row_is_reported_and_asked_again() {
    let report = with_original_cache(1, "{\"speaker\": ").run(&always("Tam")).await;
    assert_eq!(report.changes.len(), 2);
    assert!(report.warnings[0].contains("damaged entries"), "{report:?}");
}

#[tokio::test]
async fn a_damaged_file_is_set_aside_whole() {
    let desk = Desk::of(&[DOUBT]);
    std::fs::write(
        desk.files.cache_path(),
        "not a database, though it is long enough to look like one",
    )
    .unwrap();
    assert!(desk.run(&always("Tam")).await.warnings[0].contains("damaged-1"));
    assert!(
        std::fs::read_to_string(desk.folder.path().join("out.json.cache.sqlite.damaged-1"))
            .unwrap()
            .starts_with("not a")
    );
    assert_eq!(desk.run(&nobody()).await.cache_hits, 1);
}

#[tokio::test]
async fn what_can_be_read_of_a_damaged_file_is_kept() {
    for damage in [
        |file: &mut Vec<u8>| file.truncate(file.len() - 4096),
        |file: &mut Vec<u8>| file[3 * 4096..4 * 4096].fill(0xff),
    ] {
        let desk = with_original_cache(400, r#"{"speaker": "Ilse", "confidence": 0.9}"#);
        let mut file = std::fs::read(desk.files.cache_path()).unwrap();
        damage(&mut file);
        std::fs::write(desk.files.cache_path(), file).unwrap();
        let report = desk.run(&always("Tam")).await;
        assert!(
            report.warnings[0].contains("damaged-1") && report.cache_hits > 300,
            "{:?}",
            report.warnings
        );
    }
}

#[tokio::test]
async fn a_later_format_and_another_program_s_database_are_left_untouched() {
    for (statement, warning) in
        [("PRAGMA user_version = 2", "later release"), ("CREATE TABLE mail (id)", "something else")]
    {
        let desk = Desk::of(&[DOUBT]);
        let path = desk.files.cache_path();
        rusqlite::Connection::open(&path).unwrap().execute_batch(statement).unwrap();
        let before = std::fs::read(&path).unwrap();
        assert!(desk.run(&always("Tam")).await.warnings[0].contains(warning));
        assert_eq!(desk.speakers(), ["Tam 0.8"]);
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }
}

#[tokio::test]
async fn a_question_that_comes_twice_is_asked_once() {
    let desk = Desk::new(&[chapter(0, &[DOUBT]), chapter(0, &[DOUBT])]);
    desk.run(&Scripted::new([vote("Tam", 0.8)])).await;
    assert_eq!(desk.speakers(), ["Tam 0.8"; 2]);
}
