//! Who tells a book in the first person.

use std::collections::BTreeMap;

use crate::{
    cast::{Cast, Id},
    mentions::{Form, Role},
    reading::Reading,
};

/// A book is told in the first person if more than this share of its speech tags are "I".
const FIRST_PERSON_SHARE: f64 = 0.05;
/// Added to the times that narration names somebody, so that one stray address makes no narrator.
const SMOOTHING: f64 = 3.0;
/// A narrator is addressed by name at least once for this many tags of "I".
const TAGS_PER_ADDRESS: f64 = 50.0;
/// A name that is on no roster may be the nickname of somebody who is, so it counts for less.
const UNLISTED_SHARE: f64 = 0.25;

#[derive(Default)]
struct Count {
    addressed: f64,
    narrated: f64,
}

/// The narrator, if there is one: whoever is often addressed, and hardly named in narration.
/// If nobody is, and nobody is called Narrator, a member with no name is added for them.
pub fn find(readings: &[Reading], cast: &mut Cast) -> Option<Id> {
    let mut counts = BTreeMap::<Id, Count>::new();
    let mut tags = 0.0;
    let mut own_tags = 0.0;
    for reading in readings {
        for (turn, quote) in reading.turns.iter().zip(&reading.text.quotes) {
            let Some(tag) = turn.tag() else { continue };
            tags += 1.0;
            if reading.mentions[tag].form == Form::FirstPerson {
                own_tags += 1.0;
                // A label on "I said" is as good as an address.
                if let Some(label) = quote.label {
                    counts.entry(label.speaker).or_default().addressed += 1.0;
                }
            }
        }
        for mention in &reading.mentions {
            let Some(count) = mention.who.map(|id| counts.entry(id).or_default()) else { continue };
            if mention.role == Role::Addressed {
                count.addressed += 1.0;
            }
            if mention.is_in_narration() {
                count.narrated += 1.0;
            }
        }
    }
    if own_tags <= FIRST_PERSON_SHARE * tags {
        return None;
    }
    let score = |(id, count): &(Id, Count)| {
        let share = if cast.members[*id].is_only_addressed { UNLISTED_SHARE } else { 1.0 };
        share * count.addressed / (count.narrated + SMOOTHING)
    };
    let plausible = counts.into_iter().filter(|(_, count)| {
        count.addressed > count.narrated && count.addressed * TAGS_PER_ADDRESS >= own_tags
    });
    let best = plausible.max_by(|one, other| score(one).total_cmp(&score(other)));
    let called_so =
        || cast.members.iter().position(|member| member.name.eq_ignore_ascii_case("narrator"));
    Some(best.map(|(id, _)| id).or_else(called_so).unwrap_or_else(|| cast.admit("")))
}
