//! Playing a plan on recorded answers.

use std::collections::BTreeMap;

use super::{Case, Score, Trial, TuneError, fields::is_right, stats};
use crate::{
    Way, compare,
    count::{Standing, standing},
};

/// Where the last model stands in, a plan may differ from it by this many tolerances, since in some
/// of those cases it is the stand-in that is wrong.
const UNLABELLED_ALLOWANCE: f64 = 1.5;

/// One model's answer to one case, reduced to what playing needs.
struct Cell {
    /// The first model that gave the same answer.
    ballot: Option<usize>,
    is_right: bool,
    cost: Option<f64>,
    seconds: f64,
}

pub struct Table<'a> {
    models: &'a [String],
    rows: Vec<Vec<Cell>>,
    /// Each model's mean cost, which stands in where one answer's is not known.
    mean_costs: Vec<Option<f64>>,
    tolerance: f64,
    pub best: usize,
    pub is_unlabelled: bool,
    pub is_by_time: bool,
}

/// What a plan's cases add up to.
#[derive(Default)]
struct Totals {
    /// How many were right, and how many seen, for each way.
    ways: BTreeMap<Way, (usize, usize)>,
    wins: usize,
    losses: usize,
    cost: f64,
    waited: f64,
    worked: f64,
}

fn row(case: &Case, pointers: &[String], is_unlabelled: bool) -> Option<Vec<Cell>> {
    let key = |reply: &super::Reply| compare::key(reply.value.as_ref()?.view(), pointers, true);
    let keys: Vec<_> = case.replies.iter().map(key).collect();
    let stand_in = keys.last()?;
    if (is_unlabelled && stand_in.is_none()) || (!is_unlabelled && case.expect.is_none()) {
        return None;
    }
    let cells = case.replies.iter().zip(&keys).map(|(reply, key)| Cell {
        ballot: keys.iter().position(|other| key.is_some() && other == key),
        is_right: match (&reply.value, &case.expect) {
            (None, _) => false,
            (Some(value), Some(expect)) => is_right(Some(value.view()), expect.view()),
            (Some(_), None) => key == stand_in,
        },
        cost: reply.expense.cost,
        seconds: reply.expense.ms / 1e3,
    });
    Some(cells.collect())
}

impl<'a> Table<'a> {
    pub fn new(trial: &'a Trial, tolerance: f64) -> Result<Self, TuneError> {
        let Trial { models, compare, cases } = trial;
        let is_unlabelled = cases.iter().all(|case| case.expect.is_none());
        let whole = cases.iter().filter(|case| case.replies.len() == models.len());
        let rows: Vec<_> = whole.filter_map(|case| row(case, compare, is_unlabelled)).collect();
        if rows.is_empty() {
            return Err(TuneError::NoCases);
        }
        let mean_cost = |model: usize| {
            let known: Vec<_> = rows.iter().filter_map(|row| row[model].cost).collect();
            (!known.is_empty()).then(|| known.iter().sum::<f64>() / known.len() as f64)
        };
        let mean_costs: Vec<_> = (0..models.len()).map(mean_cost).collect();
        let is_by_time = mean_costs.iter().flatten().all(|&cost| cost == 0.0);
        // Beside a free model, one with no price would count as free.
        if mean_costs.iter().any(Option::is_some)
            && let Some(model) = mean_costs.iter().position(Option::is_none)
        {
            return Err(TuneError::UnknownPrice(llm_core::text::excerpt(&models[model], 100)));
        }
        // Of equals the last is taken, since a list of models ends strong.
        let best = (0..models.len())
            .max_by_key(|&model| rows.iter().filter(|row| row[model].is_right).count());
        Ok(Self {
            models,
            mean_costs,
            tolerance,
            best: best.unwrap_or(0),
            is_unlabelled,
            is_by_time,
            rows,
        })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The score of `voters`, of whom `agree` must, before `decider`. With no voters, that model's own.
    pub fn play(&self, voters: &[usize], agree: usize, decider: usize) -> Score {
        let mut totals = Totals::default();
        for row in &self.rows {
            let (model, way) = self.answer(row, voters, agree, decider, &mut totals);
            let (right, seen) = totals.ways.entry(way).or_default();
            *seen += 1;
            match (row[model].is_right, row[self.best].is_right) {
                (true, true) => *right += 1,
                (true, false) => {
                    *right += 1;
                    totals.wins += 1;
                }
                (false, true) => totals.losses += 1,
                (false, false) => {}
            }
        }
        let cases = self.len() as f64;
        let right = totals.ways.values().map(|(right, _)| right).sum();
        let is_priced =
            voters.iter().chain([&decider]).all(|&model| self.mean_costs[model].is_some());
        let confidence = totals
            .ways
            .iter()
            .map(|(way, &(right, seen))| (way.to_string(), stats::confidence(right, seen)));
        Score {
            vote: voters.iter().map(|&voter| self.models[voter].clone()).collect(),
            agree,
            model: self.models[decider].clone(),
            right: right as f64 / cases,
            interval: stats::interval(right, self.len()),
            cost: is_priced.then(|| totals.cost / cases * 1e3),
            climbs: totals.ways.get(&Way::Decided).map_or(0.0, |&(_, seen)| seen as f64 / cases),
            // Free models mostly share one machine, and so take turns.
            seconds: if self.is_by_time { totals.worked } else { totals.waited } / cases,
            passes: (voters.is_empty() && decider == self.best) || self.passes(&totals),
            // Agreeing with a stand-in is not being right.
            confidence: if self.is_unlabelled { BTreeMap::new() } else { confidence.collect() },
            price: if self.is_by_time { totals.worked / cases } else { totals.cost / cases * 1e3 },
        }
    }

    fn passes(&self, totals: &Totals) -> bool {
        if self.is_unlabelled {
            let allowed = UNLABELLED_ALLOWANCE * self.tolerance * self.len() as f64;
            return self.len() >= stats::cases_needed(self.tolerance)
                && totals.losses as f64 <= allowed;
        }
        stats::least_gain(totals.wins, totals.losses, self.len()) >= -self.tolerance
    }

    /// Whose answer a plan gives to one case, and how it gets there.
    fn answer(
        &self,
        row: &[Cell],
        voters: &[usize],
        agree: usize,
        decider: usize,
        totals: &mut Totals,
    ) -> (usize, Way) {
        let mut ask = |models: &[usize]| {
            for &model in models {
                totals.cost += row[model].cost.or(self.mean_costs[model]).unwrap_or(0.0);
                totals.worked += row[model].seconds;
            }
            totals.waited += models.iter().map(|&model| row[model].seconds).fold(0.0, f64::max);
        };
        if voters.is_empty() {
            ask(&[decider]);
            return (decider, Way::Alone);
        }
        let ballots: Vec<_> = voters.iter().map(|&voter| row[voter].ballot).collect();
        let mut asked = 0;
        loop {
            match standing(&ballots[..asked], voters.len(), agree) {
                Standing::Won(winner) => return (voters[winner], Way::AgreedAfter(asked)),
                Standing::Needs(more) => {
                    ask(&voters[asked..asked + more]);
                    asked += more;
                }
                Standing::Lost => {
                    ask(&[decider]);
                    return (decider, Way::Decided);
                }
            }
        }
    }
}
