//! Where a vote stands. A live vote and one that is played on recorded answers count alike.

/// What the ballots so far show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Enough agree with the voter at this index.
    Won(usize),
    /// Too few are left to agree.
    Lost,
    /// This many more must be asked, whatever they say.
    Needs(usize),
}

/// The standing after `ballots`, of `voters` in all. A voter that failed has no ballot.
pub fn standing<K: PartialEq>(ballots: &[Option<K>], voters: usize, agree: usize) -> Standing {
    let mut most = 0;
    for (index, ballot) in ballots.iter().enumerate().filter(|(_, ballot)| ballot.is_some()) {
        let alike = ballots.iter().filter(|other| *other == ballot).count();
        if alike >= agree {
            return Standing::Won(index);
        }
        most = most.max(alike);
    }
    let left = voters - ballots.len();
    if most + left < agree {
        return Standing::Lost;
    }
    // The soonest win is by all agreeing with the leader, and the soonest loss by all differing.
    let to_win = agree - most;
    let to_lose = most.max(1) + left + 1 - agree;
    Standing::Needs(to_win.min(to_lose))
}

#[cfg(test)]
mod tests {
    use super::{Standing::*, standing};

    #[test]
    fn no_voter_is_asked_who_may_not_be_needed() {
        for (ballots, voters, agree, expected) in [
            ("", 2, 2, Needs(2)),
            ("", 3, 3, Needs(2)),
            ("", 4, 3, Needs(3)),
            ("aa", 4, 2, Won(0)),
            ("ab", 2, 2, Lost),
            ("ab", 4, 2, Needs(1)),
            ("abb", 3, 2, Won(1)),
            ("aa", 3, 3, Needs(1)),
            ("abc", 4, 3, Lost),
            ("a-", 2, 2, Lost),
            ("--", 4, 2, Needs(2)),
        ] {
            let cast: Vec<_> = ballots.chars().map(|c| (c != '-').then_some(c)).collect();
            assert_eq!(standing(&cast, voters, agree), expected, "{ballots} of {voters}");
        }
    }
}
