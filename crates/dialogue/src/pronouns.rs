//! Who is "he" and who is "she".

use crate::{
    cast::{Cast, Id},
    english::Gender,
    mentions::{Form, Mention, Role},
};

/// A pronoun this many tokens after a subject's name, with nobody between, mostly means them.
const REACH: usize = 25;
/// What each such pronoun adds to the log-odds of its gender: about three in four are right.
const PRONOUN_LOG_ODDS: f64 = 1.0;
/// A member who is likelier than this to be of the other gender is no antecedent.
const MAX_MISMATCH: f64 = 0.6;
/// After this many tokens, a subject gives way to anybody who is named.
const STALE: usize = 150;

/// Adds to each member's gender what the pronouns after their name say.
pub fn learn_genders(mentions: &[Mention], cast: &mut Cast) {
    let narration = || mentions.iter().filter(|mention| mention.is_in_narration());
    for (name, next) in narration().zip(narration().skip(1)) {
        if let (Some(id), Some(gender)) = (name.who, next.gender)
            && name.role == Role::Subject
            && next.form == Form::Pronoun
            // "Her" may be an object even where it looks like an owner.
            && next.role != Role::Object && (next.role != Role::Possessor || gender == Gender::Male)
            && next.tokens.start - name.tokens.end <= REACH
        {
            cast.members[id].female += PRONOUN_LOG_ODDS * gender.sign();
        }
    }
}

/// Takes "I" for the narrator, and "he" or "she" for the last named subject of that gender.
pub fn resolve(mentions: &mut [Mention], cast: &Cast) {
    let mut last: [Option<(Id, usize)>; 2] = [None; 2];
    for mention in mentions.iter_mut().filter(|mention| mention.is_in_narration()) {
        match (mention.form, mention.who, mention.gender) {
            (Form::FirstPerson, ..) => mention.who = cast.narrator,
            (Form::Pronoun, _, Some(gender)) => {
                if let Some((id, at)) = last[gender as usize] {
                    mention.who = Some(id);
                    mention.antecedent = at;
                }
            }
            (_, Some(id), _) if cast.narrator != Some(id) => {
                for gender in [Gender::Male, Gender::Female] {
                    let last = &mut last[gender as usize];
                    let is_stale = last.is_none_or(|(_, at)| mention.tokens.start - at > STALE);
                    let takes_over =
                        is_stale || matches!(mention.role, Role::Subject | Role::Secondary);
                    if takes_over && cast.members[id].is_not(gender) < MAX_MISMATCH {
                        *last = Some((id, mention.tokens.start));
                    }
                }
            }
            _ => {}
        }
    }
}
