//! Counting the ballots on one quote.

use crate::{Attribution, UNKNOWN, Vote, book::Chapter, reply::Ballot};

/// One who has just spoken, surely, is a little likelier to go on.
const FAVOURED_FROM: f64 = 0.9;
const BONUS: f64 = 0.03;
const BONUS_CAP: f64 = 0.96;

/// The speaker who gets the bonus for span `at`.
pub fn favoured(chapter: &Chapter, at: usize) -> Option<&str> {
    let before = &chapter.spans[at.checked_sub(1)?].said_by;
    (before.confidence >= FAVOURED_FROM && !before.is_unknown()).then_some(&before.speaker)
}

fn count(ballots: &[Ballot], speaker: &str) -> usize {
    ballots.iter().filter_map(Ballot::choice).filter(|ballot| ballot.speaker == speaker).count()
}

pub fn winner(ballots: &[Ballot], rule: Vote, favoured: Option<&str>) -> Attribution {
    let score = |ballot: &Attribution| match rule {
        Vote::Majority => count(ballots, &ballot.speaker) as f64 / ballots.len() as f64,
        Vote::Confidence if favoured == Some(&ballot.speaker) => {
            (ballot.confidence + BONUS).min(BONUS_CAP).max(ballot.confidence)
        }
        Vote::Confidence => ballot.confidence,
    };
    // Between equals, the commoner answer wins, then the surer, then the earlier.
    let rank = |ballot: &Attribution| {
        (!ballot.is_unknown(), score(ballot), count(ballots, &ballot.speaker), ballot.confidence)
    };
    match ballots
        .iter()
        .filter_map(Ballot::choice)
        .reduce(|best, next| if rank(next) > rank(best) { next } else { best })
    {
        Some(best) => Attribution::rounded(&best.speaker, score(best)),
        None => Attribution { speaker: UNKNOWN.into(), confidence: 0.0 },
    }
}

/// The ballots that a later run may count. Those that could not be read are left out, and so asked
/// for again, unless the others have settled the quote.
pub fn worth_keeping(mut ballots: Vec<Ballot>, winner: &Attribution, rule: Vote) -> Vec<Ballot> {
    let is_settled = !winner.is_unknown() && (rule == Vote::Confidence || winner.confidence > 0.5);
    if !is_settled {
        ballots.retain(|ballot| *ballot != Ballot::Unreadable);
    }
    ballots
}

/// The fewest more ballots, out of `votes` in all, that could settle the matter.
pub fn still_needed(ballots: &[Ballot], rule: Vote, votes: usize) -> usize {
    let left = votes.saturating_sub(ballots.len());
    if rule == Vote::Confidence {
        return left;
    }
    let names = || ballots.iter().filter_map(Ballot::choice).filter(|ballot| !ballot.is_unknown());
    let lead = names().map(|ballot| count(ballots, &ballot.speaker)).max().unwrap_or(0);
    let majority = votes / 2 + 1;
    // Once no name can reach a majority any more, further votes are wasted.
    if lead + left < majority { 0 } else { majority.saturating_sub(lead) }
}
