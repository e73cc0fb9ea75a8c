//! What the benchmarks and the evaluation of repair share: inputs, and the other repairers.

pub mod inputs;

use std::{fs, io, panic::catch_unwind, path::Path};

use serde_json::Value;

/// A repairer's JSON for a text, if it gives any.
pub type Repairer = fn(&str) -> Option<String>;

/// The repairers that jsonfix is measured beside, by name.
pub const PEERS: [(&str, Repairer); 2] = [
    ("jsonrepair-rs", |text| catch_unwind(|| jsonrepair_rs::jsonrepair(text).ok()).ok()?),
    ("llm_json", |text| {
        catch_unwind(|| llm_json::repair_json(text, &Default::default()).ok()).ok()?
    }),
];

/// The lines of a file of replies, each of which has a string `input`.
pub fn read_replies(path: &Path) -> io::Result<Vec<Value>> {
    let name = path.display();
    let text = fs::read_to_string(path)
        .map_err(|error| io::Error::new(error.kind(), format!("cannot read {name}: {error}")))?;
    let reply = |(line, number): (&str, usize)| {
        let reply = serde_json::from_str::<Value>(line).ok();
        reply.filter(|reply| reply["input"].is_string()).ok_or_else(|| {
            io::Error::other(format!(
                "line {number} of {name} is not an object with a string \"input\""
            ))
        })
    };
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    let lines = lines.filter(|(line, _)| !line.trim().is_empty());
    let replies: Vec<_> = lines.map(reply).collect::<Result<_, _>>()?;
    if replies.is_empty() {
        Err(io::Error::other(format!("{name} has no replies")))
    } else {
        Ok(replies)
    }
}
