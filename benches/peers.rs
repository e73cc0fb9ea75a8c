//! The other repairers that jsonfix is measured beside.

use std::panic::catch_unwind;

/// A repairer's JSON for a text, if it gives any.
pub type Repairer = fn(&str) -> Option<String>;

pub const PEERS: [(&str, Repairer); 2] = [
    ("jsonrepair-rs", |text| catch_unwind(|| jsonrepair_rs::jsonrepair(text).ok()).ok()?),
    ("llm_json", |text| {
        catch_unwind(|| llm_json::repair_json(text, &Default::default()).ok()).ok()?
    }),
];
