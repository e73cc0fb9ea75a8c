//! Decoding a conversation jointly, by the forward-backward algorithm.
//!
//! The state at each quote is a pair: who speaks, and to whom. From one quote to the next, each
//! of the two parts is taken by the last speaker, the last listener, or somebody new.

/// The scores of the ways from one pair to the next. A swap of the two parts scores 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moves {
    /// The same speaker goes on, to the same listener.
    pub stay: f64,
    /// The same speaker turns to somebody new.
    pub turn: f64,
    /// The listener speaks, to somebody new.
    pub pass: f64,
    /// Somebody new speaks, to the last speaker.
    pub enter: f64,
    /// Somebody new speaks, to the last listener.
    pub join: f64,
    /// Both are new.
    pub scene: f64,
}

/// One candidate's scores at one quote.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parts {
    pub speaks: f64,
    pub listens: f64,
    /// For being the new speaker, if there is one.
    pub enters: f64,
    /// For being the new listener, if there is one.
    pub is_turned_to: f64,
}

/// All scores at one quote, as logarithms.
pub struct Step {
    pub moves: Moves,
    pub candidates: Vec<Parts>,
}

/// A number for each speaker (the row) and listener (the column).
type Pairs = Vec<Vec<f64>>;

fn pairs(size: usize, value: impl Fn(usize, usize) -> f64) -> Pairs {
    (0..size).map(|speaker| (0..size).map(|listener| value(speaker, listener)).collect()).collect()
}

fn row_sums(pairs: &Pairs) -> Vec<f64> {
    pairs.iter().map(|row| row.iter().sum()).collect()
}

fn column_sums(pairs: &Pairs) -> Vec<f64> {
    (0..pairs.len()).map(|column| pairs.iter().map(|row| row[column]).sum()).collect()
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

fn normalized(mut values: Vec<f64>) -> Vec<f64> {
    let sum: f64 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= sum);
    values
}

/// A step's scores, exponentiated.
struct Factors {
    moves: Moves,
    speaks: Vec<f64>,
    listens: Vec<f64>,
    enters: Vec<f64>,
    is_turned_to: Vec<f64>,
}

impl Factors {
    fn new(step: &Step) -> Self {
        let shares = |score: fn(&Parts) -> f64| {
            normalized(step.candidates.iter().map(|parts| score(parts).exp()).collect())
        };
        let Moves { stay, turn, pass, enter, join, scene } = step.moves;
        let [stay, turn, pass, enter, join, scene] =
            [stay, turn, pass, enter, join, scene].map(f64::exp);
        Self {
            moves: Moves { stay, turn, pass, enter, join, scene },
            speaks: shares(|parts| parts.speaks),
            listens: shares(|parts| parts.listens),
            enters: shares(|parts| parts.enters),
            is_turned_to: shares(|parts| parts.is_turned_to),
        }
    }

    /// `weight` of each pair, times how well the pair fits this quote, scaled to a sum of 1.
    fn observe(&self, weight: impl Fn(usize, usize) -> f64) -> Pairs {
        let fit = |s: usize, l: usize| if s == l { 0.0 } else { self.speaks[s] * self.listens[l] };
        let mut pairs = pairs(self.speaks.len(), |s, l| fit(s, l) * weight(s, l));
        let sum: f64 = pairs.iter().flatten().sum();
        pairs.iter_mut().flatten().for_each(|value| *value /= sum);
        pairs
    }

    /// The probability of each pair here, given the quotes so far, from that at the last quote.
    fn forward(&self, last: Option<&Pairs>) -> Pairs {
        let Self { moves, enters, is_turned_to, .. } = self;
        let Some(last) = last else { return self.observe(|s, l| enters[s] * is_turned_to[l]) };
        let spoke = row_sums(last);
        let listened = column_sums(last);
        self.observe(|s, l| {
            moves.stay * last[s][l]
                + last[l][s]
                + (moves.turn * spoke[s] + moves.pass * listened[s]) * is_turned_to[l]
                + enters[s] * (moves.enter * spoke[l] + moves.join * listened[l])
                + moves.scene * enters[s] * is_turned_to[l]
        })
    }

    /// How well each pair at the last quote fits this quote and those after, from the same for this one.
    fn backward(&self, later: &Pairs) -> Pairs {
        let Self { moves, enters, is_turned_to, .. } = self;
        let here = self.observe(|s, l| later[s][l]);
        let size = here.len();
        let speaks_to_new = row_sums(&pairs(size, |s, l| here[s][l] * is_turned_to[l]));
        let hears_new = column_sums(&pairs(size, |s, l| here[s][l] * enters[s]));
        let both_new = dot(enters, &speaks_to_new);
        pairs(size, |s, l| {
            moves.stay * here[s][l]
                + here[l][s]
                + moves.turn * speaks_to_new[s]
                + moves.pass * speaks_to_new[l]
                + moves.enter * hears_new[s]
                + moves.join * hears_new[l]
                + moves.scene * both_new
        })
    }
}

/// For each step, the probability that each candidate speaks. There must be two candidates or more.
pub fn decode(steps: &[Step]) -> Vec<Vec<f64>> {
    let factors: Vec<_> = steps.iter().map(Factors::new).collect();
    let mut forward = Vec::with_capacity(steps.len());
    for step in &factors {
        forward.push(step.forward(forward.last()));
    }
    let mut later = pairs(forward.last().map_or(0, Vec::len), |_, _| 1.0);
    let mut speakers = Vec::with_capacity(steps.len());
    for (step, so_far) in factors.iter().zip(&forward).rev() {
        speakers.push(normalized(so_far.iter().zip(&later).map(|(a, b)| dot(a, b)).collect()));
        later = step.backward(&later);
    }
    speakers.reverse();
    speakers
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The weight of one way through the steps, straight from the meaning of each move.
    fn weigh(steps: &[Step], path: &[(usize, usize)]) -> f64 {
        let of_step = |at: usize| {
            let Factors { moves, speaks, listens, enters, is_turned_to } = Factors::new(&steps[at]);
            let (s, l) = path[at];
            let both_new = enters[s] * is_turned_to[l];
            let way =
                at.checked_sub(1).map(|last| path[last]).map_or(both_new, |(spoke, listened)| {
                    let ways = [
                        (s == spoke && l == listened, moves.stay),
                        (s == listened && l == spoke, 1.0),
                        (s == spoke, moves.turn * is_turned_to[l]),
                        (s == listened, moves.pass * is_turned_to[l]),
                        (l == spoke, moves.enter * enters[s]),
                        (l == listened, moves.join * enters[s]),
                        (true, moves.scene * both_new),
                    ];
                    ways.iter().filter(|(fits, _)| *fits).map(|(_, weight)| weight).sum()
                });
            way * speaks[s] * listens[l]
        };
        (0..steps.len()).map(of_step).product()
    }

    #[test]
    fn it_agrees_with_adding_up_every_path() {
        let mut scores = (1..).map(|n| 2.0 * f64::from(n * n).sin());
        let mut next = || scores.next().unwrap();
        let steps = [(); 4].map(|()| Step {
            moves: Moves {
                stay: next(),
                turn: next(),
                pass: next(),
                enter: next(),
                join: next(),
                scene: next(),
            },
            candidates: Vec::from([(); 3].map(|()| Parts {
                speaks: next(),
                listens: next(),
                enters: next(),
                is_turned_to: next(),
            })),
        });
        let states = [(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)];
        let mut sums = vec![vec![0.0; 3]; 4];
        for number in 0..6_usize.pow(4) {
            let path = [1, 6, 36, 216].map(|digit| states[number / digit % 6]);
            for (at, (speaker, _)) in path.iter().enumerate() {
                sums[at][*speaker] += weigh(&steps, &path);
            }
        }
        let expected = sums.into_iter().flat_map(normalized);
        for (got, expected) in decode(&steps).concat().into_iter().zip(expected) {
            assert!((got - expected).abs() < 1e-12, "{got} {expected}");
        }
    }
}
