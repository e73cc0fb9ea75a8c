//! The words of a report. They are those of `ladder fix --report`, which a test checks.

use jsonfix::{Certainty, Ending, RepairKind};
use serde::{
    Deserialize,
    de::value::{Error, U32Deserializer},
};

/// Every kind of repair, in the order of their numbers.
pub fn repair_kinds() -> impl Iterator<Item = RepairKind> {
    (0..).map_while(|number| RepairKind::deserialize(U32Deserializer::<Error>::new(number)).ok())
}

/// The word for `certainty`.
pub fn certainty_name(certainty: Certainty) -> &'static str {
    match certainty {
        Certainty::Exact => "exact",
        Certainty::Sure => "sure",
        Certainty::Guess => "guess",
    }
}

/// The word for `ending`.
pub fn ending_name(ending: Ending) -> &'static str {
    match ending {
        Ending::Complete => "complete",
        Ending::Unclosed => "unclosed",
        Ending::Cut => "cut",
    }
}
