//! A beam search over readings.
//!
//! The reading that is furthest behind always moves next, so readings that reach the same state
//! meet, and only the cheaper goes on. With the beam's width bounded, time is linear.
//! Readings of a quote branch only in the stretches that the fast reading had doubts about.

use llm_core::{Ending, RepairKind};

use super::{
    Choice, Context, Fork, Guide, Halt, Input, Reader, Sink,
    cost::{self, Cost},
    cursor::{Cursor, Expect},
    doubts::Doubts,
    leftover,
    tally::{Stretch, Tally},
    weigh::Weigher,
};

/// A trail that has grown by fewer links is not worth sweeping.
const MIN_SWEEP: usize = 4096;

/// The cheapest reading.
pub struct Found {
    /// Its choices, last first.
    pub choices: Vec<Choice>,
    /// Where it parts from another reading that came close.
    pub close_call: Option<usize>,
}

/// A guide that makes given choices, last first, and then pauses.
#[derive(Clone)]
pub struct Replay<'a> {
    pub choices: &'a [Choice],
    pub doubts: &'a Doubts,
}

impl Guide for Replay<'_> {
    const THOROUGH: bool = true;

    #[inline]
    fn plainly_closes(&mut self, bytes: &[u8], cursor: &Cursor, length: usize) -> bool {
        cursor.tail / cost::STRIDE == cursor.pos / cost::STRIDE
            && self.doubts.is_settled(bytes, cursor, length)
    }

    fn choose(&mut self, _: &Input, _: &Cursor, _: Fork) -> Option<Choice> {
        self.choices.split_off_last().copied()
    }
}

/// A reading, paused at a fork or finished.
#[derive(Clone)]
struct Path {
    cursor: Cursor,
    tally: Tally,
    fork: Option<Fork>,
    /// Its last choice, in the trail.
    last: Option<usize>,
    /// How much dearer the nearest different reading is that it has absorbed, and that one's last choice.
    rival: (Cost, Option<usize>),
    /// Where it made a choice that is never sure.
    risk: Option<usize>,
}

impl Path {
    /// Whether both would read on alike, though perhaps at different costs.
    fn is_level_with(&self, other: &Self) -> bool {
        self.cursor.same_state(&other.cursor)
            && self.fork == other.fork
            && (self.tally.brackets > 0) == (other.tally.brackets > 0)
    }

    /// Whether `other`, which is level with it, could not come close even if its habits all paid off.
    fn outdoes(&self, other: &Self) -> bool {
        let saving = cost::of_forming(other.tally.habits & !self.tally.habits);
        self.tally.cost.saturating_add(saving + cost::CLOSE_CALL) <= other.tally.cost
    }

    /// Becomes the cheaper of the two, and remembers how near the other came.
    fn absorb(&mut self, mut other: Self) {
        if other.tally.cost < self.tally.cost {
            std::mem::swap(self, &mut other);
        }
        let behind = other.tally.cost - self.tally.cost;
        let rival = match other.tally.outline == self.tally.outline {
            true => (other.rival.0.saturating_add(behind), other.rival.1),
            false => (behind, other.last),
        };
        self.rival = self.rival.min(rival);
    }
}

/// A choice that some reading made.
struct Link {
    previous: Option<usize>,
    choice: Choice,
    at: usize,
}

struct Search<'a, 'd> {
    context: &'a Context<'a, 'a>,
    live: Vec<Path>,
    best: Option<Path>,
    trail: Vec<Link>,
    /// The length of the trail when it was last rid of dead readings' links.
    swept: usize,
    doubts: &'d Doubts,
    /// The stretch of a string that a reading passed last.
    stretch: Stretch,
}

/// The cheapest reading from `start`, unless the fuel runs out first.
pub fn best(context: &Context, start: &Cursor, doubts: &Doubts) -> Option<Found> {
    if !context.spend(0) {
        return None;
    }
    let mut search = Search {
        context,
        live: Vec::new(),
        best: None,
        trail: Vec::new(),
        swept: 0,
        doubts,
        stretch: Stretch::default(),
    };
    let cursor = start.clone();
    let tally = Tally::default();
    search.advance(
        Path { cursor, tally, fork: None, last: None, rival: (Cost::MAX, None), risk: None },
        None,
        0,
    );
    let mut choices = Vec::new();
    while let Some((path, fork)) = search.hindmost() {
        if !context.spend(0) || search.trail.len() > cost::MAX_TRAIL {
            return None;
        }
        let bytes = context.source.text.as_bytes();
        if matches!(fork, Fork::Quote(length) if doubts.is_settled(bytes, &path.cursor, length)) {
            search.advance(path, Some(Choice::Close), 0);
            continue;
        }
        let weigher = Weigher { context, cursor: &path.cursor, tally: &path.tally };
        weigher.choices(fork, |choice, cost| choices.push((choice, cost)));
        for (choice, cost) in choices.drain(..) {
            if !search.is_in_reach(path.tally.cost.saturating_add(cost), path.cursor.pos) {
                continue;
            }
            let mut next = path.clone();
            next.risk =
                path.risk.or_else(|| weigher.is_risky(fork, choice).then_some(path.cursor.pos));
            if matches!((fork, choice), (Fork::Quote(_), Choice::Pair | Choice::Stay)) {
                next.tally.note(RepairKind::InnerQuote, 0..0);
            }
            search.advance(next, Some(choice), cost);
        }
    }
    let best = search.best.take()?;
    let close_call = (best.rival.0 < cost::CLOSE_CALL)
        .then(|| search.parting(best.last, best.rival.1))
        .or(best.risk);
    let links = std::iter::successors(best.last, |&link| search.trail[link].previous);
    Some(Found { choices: links.map(|link| search.trail[link].choice).collect(), close_call })
}

impl Search<'_, '_> {
    /// Whether a reading that has cost `spent` to get to `at` may yet win, or come close.
    fn is_in_reach(&self, spent: Cost, at: usize) -> bool {
        // A reading that has leapt ahead has not yet paid for all that it passed over.
        let lead = |other: &Path| {
            (other.cursor.pos.saturating_sub(at) / cost::BYTES_PER_LEAD)
                .try_into()
                .unwrap_or(Cost::MAX)
        };
        let is_within =
            |other: &Path, margin: Cost| spent < other.tally.cost.saturating_add(margin);
        self.best.iter().all(|best| is_within(best, cost::CLOSE_CALL))
            && self
                .live
                .iter()
                .all(|other| is_within(other, cost::BEAM.saturating_add(lead(other))))
    }

    /// Takes out the reading that is furthest behind and still worth following.
    fn hindmost(&mut self) -> Option<(Path, Fork)> {
        self.sweep();
        loop {
            let (index, _) =
                self.live.iter().enumerate().min_by_key(|(_, path)| path.cursor.pos)?;
            let path = self.live.swap_remove(index);
            if self.is_in_reach(path.tally.cost, path.cursor.pos) {
                return path.fork.map(|fork| (path, fork));
            }
        }
    }

    /// Makes `choice`, and reads on to the next fork or the end.
    fn advance(&mut self, mut path: Path, choice: Option<Choice>, cost: Cost) {
        let spent = path.tally.cost;
        path.tally.strain(cost);
        let source = &self.context.source;
        let from = path.cursor.pos;
        let guide = Replay { choices: choice.as_slice(), doubts: self.doubts };
        let mut reader = Reader::new(*source, path.cursor, guide, path.tally);
        let halt = reader.run();
        (path.cursor, path.tally) = (reader.cursor, reader.sink);
        let resumed = if let Some(Choice::EndedAt(end)) = choice { end } else { from };
        self.context.spend(
            cost::FUEL_PER_STEP
                + cost::FUEL_PER_RIVAL * self.live.len()
                + cost::FUEL_PER_SEARCHED_BYTE * path.cursor.pos.abs_diff(resumed)
                + std::mem::take(&mut path.tally.work),
        );
        match halt {
            Halt::Fork(fork) => {
                path.fork = Some(fork);
                if !self.is_in_reach(path.tally.cost, path.cursor.pos) {
                    return;
                }
                if path.cursor.expect == Expect::String {
                    let unseen =
                        path.cursor.string.body.max(from).min(path.cursor.pos)..path.cursor.pos;
                    if self.stretch.range != unseen {
                        self.stretch = Stretch::new(source.text.as_bytes(), unseen);
                    }
                    path.tally.pass(&self.stretch, path.cursor.string.quote);
                }
            }
            Halt::Done(ending) => {
                let is_tidy = path.tally.cost - spent < cost::UNTIDY;
                path.tally.strain(cost::ending(ending));
                // Text that is cut off seldom stops right after a bracket.
                let is_own = path.fork == Some(Fork::RunsOut) && path.tally.closed_own;
                let looks_whole =
                    !is_own && source.text[..path.cursor.pos].trim_end().ends_with(['}', ']']);
                path.fork = None;
                path.tally.strain(
                    Cost::from(ending == Ending::Cut && looks_whole) * cost::CUT_AFTER_CLOSER,
                );
                if !self.is_in_reach(path.tally.cost, path.cursor.pos) {
                    return;
                }
                // A reading that met no fork has no rival.
                if choice.is_some() {
                    path.tally
                        .strain(leftover::cost(self.context, path.cursor.pos, ending, is_tidy));
                }
            }
            Halt::Starved | Halt::OverLimit => return,
        }
        if let Some(choice) = choice {
            self.trail.push(Link { previous: path.last, choice, at: from });
            path.last = Some(self.trail.len() - 1);
        }
        self.admit(path);
    }

    fn admit(&mut self, path: Path) {
        if self.live.iter().any(|other| other.outdoes(&path) && other.is_level_with(&path)) {
            return;
        }
        self.live.retain(|other| !(path.outdoes(other) && path.is_level_with(other)));
        let meets = |other: &&mut Path| {
            other.tally.habits == path.tally.habits && other.is_level_with(&path)
        };
        let peer = match path.fork {
            Some(_) => self.live.iter_mut().find(meets),
            None => self.best.as_mut(),
        };
        match peer {
            Some(peer) => peer.absorb(path),
            None if path.fork.is_none() => self.best = Some(path),
            None => self.live.push(path),
        }
        if self.live.len() > cost::WIDTH
            && let Some((dearest, _)) =
                self.live.iter().enumerate().max_by_key(|(_, path)| path.tally.cost)
        {
            self.live.swap_remove(dearest);
        }
    }

    /// Drops the links that no reading leads to, once they are most of the trail.
    fn sweep(&mut self) {
        if self.trail.len() < 2 * self.swept + MIN_SWEEP {
            return;
        }
        let mut moved: Vec<Option<usize>> = vec![None; self.trail.len()];
        let paths = self.live.iter_mut().chain(&mut self.best);
        let mut ends: Vec<_> = paths.flat_map(|path| [&mut path.last, &mut path.rival.1]).collect();
        for end in &ends {
            let mut link = **end;
            while let Some(index) = link.filter(|&index| moved[index].is_none()) {
                moved[index] = Some(0);
                link = self.trail[index].previous;
            }
        }
        let mut index = 0;
        let mut kept = 0;
        self.trail.retain_mut(|link| {
            let keep = moved[index].is_some();
            if keep {
                moved[index] = Some(kept);
                kept += 1;
                link.previous = link.previous.and_then(|previous| moved[previous]);
            }
            index += 1;
            keep
        });
        for end in &mut ends {
            **end = end.and_then(|link| moved[link]);
        }
        self.swept = self.trail.len();
    }

    /// The position of the first fork at which two readings chose differently.
    fn parting(&self, mut one: Option<usize>, mut other: Option<usize>) -> usize {
        let mut at = 0;
        while one != other {
            let later = if one > other { &mut one } else { &mut other };
            let Some(link) = later.map(|link| &self.trail[link]) else { break };
            at = link.at;
            *later = link.previous;
        }
        at
    }
}
