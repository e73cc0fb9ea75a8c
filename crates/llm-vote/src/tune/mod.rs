//! Finding the cheapest plan that is as right as the best model.
//!
//! Each model answers each case once. Every plan is then played on those answers, with no further call.
//! A plan is one model, or two to four voters, cheapest first, with the best model to decide.

mod fields;
mod play;
mod stats;

use std::collections::BTreeMap;

use llm_core::{Expense, Json};
use serde::Serialize;

pub use self::fields::FieldScore;
use self::play::Table;

/// What each model answered to each case.
#[derive(Clone, Debug, Default)]
pub struct Trial {
    /// The models. Where the cases have no right answers, those of the last stand in.
    pub models: Vec<String>,
    /// JSON Pointers to what voters must agree on. With none, the whole value.
    pub compare: Vec<String>,
    /// The cases.
    pub cases: Vec<Case>,
}

/// One question of a trial.
#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The right values. An answer may have fields beyond these.
    pub expect: Option<Json>,
    /// What each model said, in the trial's order.
    pub replies: Vec<Reply>,
}

/// One model's answer to one case.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// Its value, unless it gave none.
    pub value: Option<Json>,
    /// What it took.
    pub expense: Expense,
}

/// A plan, and how it does on the cases.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The voters, in order. A single model has none.
    pub vote: Vec<String>,
    /// How many of them must agree.
    pub agree: usize,
    /// The single model, or the decider.
    pub model: String,
    /// The share of right answers.
    pub right: f64,
    /// The 95% interval of that share.
    pub interval: [f64; 2],
    /// The dollars for 1,000 questions, if they are known.
    pub cost: Option<f64>,
    /// The share of questions that climb to the decider.
    pub climbs: f64,
    /// The seconds that a question takes.
    pub seconds: f64,
    /// Whether it is within the tolerance of the best model, with the statistical margin.
    pub passes: bool,
    /// The share right for each [`Way`](crate::Way) of reaching an answer.
    pub confidence: BTreeMap<String, f64>,
    /// What it is ranked by: the cost, or where that cannot rank, the time of all its calls.
    #[serde(skip)]
    pub price: f64,
}

/// What a trial shows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tuning {
    /// How many cases count.
    pub cases: usize,
    /// Each model alone.
    pub models: Vec<Score>,
    /// The index of the best among those.
    pub best: usize,
    /// The votes than which no other plan is both cheaper and more often right, cheapest first.
    pub plans: Vec<Score>,
    /// The cheapest plan that passes.
    pub chosen: Score,
    /// Whether the last model's answers stand in for the right ones.
    pub is_unlabelled: bool,
    /// Whether plans are ranked by time, since no model has a price above zero.
    pub is_by_time: bool,
    /// How many cases it takes for any other plan to pass, if there are fewer.
    pub cases_needed: Option<usize>,
    /// Whether a cheaper plan is within the tolerance on these cases, but not with the margin.
    pub is_too_close_to_tell: bool,
    /// The best model's precision and recall for each field.
    pub fields: Vec<FieldScore>,
}

/// Why a trial shows nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TuneError {
    /// No case has a right answer to score against, and a reply of each model.
    #[error("no case can be scored; give cases with `expect`, or a last model that answers them")]
    NoCases,
    /// This model's cost is unknown, while others have one.
    #[error(
        "the price of {0} is unknown, so plans cannot be ranked; give it under `prices` in ladder.json5"
    )]
    UnknownPrice(String),
}

impl Trial {
    /// Plays every plan, and picks the cheapest that loses at most `tolerance`, a share such as 0.02.
    ///
    /// # Errors
    /// If there is nothing to score, or the models' costs cannot be compared.
    pub fn tune(&self, tolerance: f64) -> Result<Tuning, TuneError> {
        let table = Table::new(self, tolerance)?;
        let models: Vec<_> =
            (0..self.models.len()).map(|model| table.play(&[], 0, model)).collect();
        let mut others: Vec<_> = (0..models.len()).filter(|&model| model != table.best).collect();
        others.sort_by(|&one, &other| by_price(&models[one], &models[other]));
        let mut votes = Vec::new();
        for voters in juries(&others) {
            for agree in 2..=voters.len().min(MOST_AGREEING) {
                votes.push(table.play(&voters, agree, table.best));
            }
        }
        let best = &models[table.best];
        let mut all: Vec<_> = models.iter().chain(&votes).collect();
        all.sort_by(|one, other| by_price(one, other));
        let chosen = all.iter().copied().find(|plan| plan.passes).unwrap_or(best);
        let is_near =
            |plan: &&Score| plan.price < chosen.price && plan.right >= best.right - tolerance;
        let needed = stats::cases_needed(tolerance);
        Ok(Tuning {
            cases: table.len(),
            best: table.best,
            plans: frontier(&all, chosen),
            chosen: chosen.clone(),
            is_unlabelled: table.is_unlabelled,
            is_by_time: table.is_by_time,
            cases_needed: (table.len() < needed && models.len() > 1).then_some(needed),
            is_too_close_to_tell: all.iter().any(is_near),
            fields: fields::score(&self.cases, table.best),
            models,
        })
    }
}

const MOST_VOTERS: usize = 4;
const MOST_AGREEING: usize = 3;

/// Cheapest first; of equals the more often right, and then the faster.
fn by_price(one: &Score, other: &Score) -> std::cmp::Ordering {
    let by_rightness = other.right.total_cmp(&one.right);
    one.price.total_cmp(&other.price).then(by_rightness).then(one.seconds.total_cmp(&other.seconds))
}

/// Each choice of up to four `models`, in their order.
fn juries(models: &[usize]) -> Vec<Vec<usize>> {
    let mut all = vec![Vec::new()];
    for &model in models {
        let with_room = all.iter().filter(|jury| jury.len() < MOST_VOTERS);
        let larger: Vec<_> = with_room.map(|jury| [jury, &[model][..]].concat()).collect();
        all.extend(larger);
    }
    all
}

/// Of `all`, which is in order of price, the votes that are more often right than any cheaper plan.
fn frontier(all: &[&Score], chosen: &Score) -> Vec<Score> {
    let mut plans = Vec::new();
    let mut most = -1.0;
    for &plan in all {
        if !plan.vote.is_empty() && (plan.right > most || plan == chosen) {
            plans.push(plan.clone());
        }
        most = plan.right.max(most);
    }
    plans
}
