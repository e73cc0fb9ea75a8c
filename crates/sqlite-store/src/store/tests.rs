use std::fs;

use super::*;
use crate::KeyType;

const FORMAT: Format =
    Format { application_id: 7, version: 1, table: "notes", key: KeyType::Blob, value: "note" };
const PAGE: usize = 4096;
const ROWS: usize = 600;

/// Every tenth is long enough to need overflow pages.
fn note(number: usize) -> String {
    format!("note {number};").repeat(if number.is_multiple_of(10) { 1000 } else { 5 })
}

fn filled() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("odd ?name%");
    let rows = (0..ROWS).map(|number| (number.to_string(), note(number)));
    Store::open(&path, FORMAT).unwrap().put_all(rows);
    (folder, path)
}

fn right_rows(store: &mut Store) -> usize {
    (0..ROWS).filter(|number| store.get(number.to_string()) == Some(note(*number))).count()
}

fn sql(path: &Path, statements: &str) -> rusqlite::Connection {
    let connection = rusqlite::Connection::open(path).unwrap();
    connection.execute_batch(statements).unwrap();
    connection
}

#[test]
fn damage_loses_only_the_rows_that_it_touches() {
    type Damage = fn(&mut Vec<u8>);
    let damages: [(Damage, usize); 5] = [
        (|file| file[..100].fill(0xff), ROWS),
        (|file| file[100..PAGE].fill(0), ROWS),
        (|file| file[PAGE..3 * PAGE].fill(0xff), ROWS),
        (|file| file[20 * PAGE..24 * PAGE].fill(0xff), ROWS - 40),
        (|file| file.truncate(file.len() / 2 + 9), ROWS / 2 - 40),
    ];
    for (damage, least) in damages {
        let (_folder, path) = filled();
        let mut file = fs::read(&path).unwrap();
        damage(&mut file);
        fs::write(&path, &file).unwrap();
        let mut store = Store::open(&path, FORMAT).unwrap();
        let kept = right_rows(&mut store);
        assert!(kept >= least, "{kept} of {least}");
        let problems = store.take_problems();
        let [Error { cause: Cause::Recovered { moved_to, .. }, .. }] = &problems[..] else {
            panic!("{problems:?}")
        };
        assert!(fs::read(moved_to).unwrap() == file);
        assert_eq!(right_rows(&mut Store::open(&path, FORMAT).unwrap()), kept);
    }
}

#[test]
fn a_reader_leaves_a_damaged_file_where_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.sqlite");
    fs::write(&path, "rubbish").unwrap();
    let mut store = Store::open_read_only(&path, FORMAT).unwrap();
    store.put("a", "b".into());
    assert_eq!((store.get("a"), store.take_problems().len()), (None, 1));
    assert_eq!(fs::read(&path).unwrap(), b"rubbish");
}

#[test]
fn a_file_that_is_not_ours_is_left_alone() {
    let (folder, later) = filled();
    let path = |name| folder.path().join(name);
    sql(&later, "PRAGMA user_version = 2");
    fs::write(path("notes.txt"), "my notes").unwrap();
    sql(&path("other.sqlite"), "CREATE TABLE mail (key, note)");
    sql(&path("wider.sqlite"), "CREATE TABLE notes (key, note, day); PRAGMA application_id = 7");
    fs::write(path("torn.sqlite"), &fs::read(path("other.sqlite")).unwrap()[..PAGE]).unwrap();
    let foreign = ["notes.txt", "other.sqlite", "wider.sqlite", "torn.sqlite"].map(path);
    for file in foreign.iter().chain([&later]) {
        let before = fs::read(file).unwrap();
        match Store::open(file, FORMAT).unwrap_err().cause {
            Cause::Later(2) => assert_eq!(file, &later),
            cause => assert!(matches!(cause, Cause::Foreign), "{cause}"),
        }
        assert!(fs::read(file).unwrap() == before);
    }
}

#[test]
fn a_writer_blocks_no_hit_and_a_put_is_kept_once_it_is_done() {
    for journal in ["WAL", "DELETE"] {
        let (_folder, path) = filled();
        let writer = sql(
            &path,
            &format!("PRAGMA journal_mode = {journal}; BEGIN EXCLUSIVE; DELETE FROM notes"),
        );
        let mut store = Store::open(&path, FORMAT).unwrap();
        assert_eq!(store.get("1"), Some(note(1)));
        store.put("new", "row".into());
        assert_eq!(store.get("new").as_deref(), Some("row"));
        assert!(matches!(store.take_problems()[..], [Error { cause: Cause::Busy, .. }]));
        drop((writer, store));
        assert_eq!(Store::open(&path, FORMAT).unwrap().get("new").as_deref(), Some("row"));
    }
}

#[test]
fn a_put_is_on_the_disk_before_the_store_is_closed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let mut store = Store::open(path("live"), FORMAT).unwrap();
    assert!(store.get("a").is_none() && !path("live").exists());
    store.put("a", "b".into());
    // These are what a killed run leaves behind.
    fs::copy(path("live"), path("killed")).unwrap();
    fs::copy(path("live-wal"), path("killed-wal")).unwrap();
    assert_eq!(Store::open(path("killed"), FORMAT).unwrap().get("a").as_deref(), Some("b"));
}
