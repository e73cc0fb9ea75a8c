//! The kinds of repair, which cross to the caller as numbers.

use jsonfix::RepairKind;
use serde::{
    Deserialize,
    de::value::{Error, U32Deserializer},
};

/// The name and description of each kind of repair, in the order of their numbers.
pub fn repair_kinds() -> Vec<(String, &'static str)> {
    let kind = |number| RepairKind::deserialize(U32Deserializer::<Error>::new(number)).ok();
    (0..).map_while(kind).map(|kind| (kind.to_string(), kind.describe())).collect()
}
