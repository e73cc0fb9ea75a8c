//! Tokens, and what they cost.

use std::{iter::Sum, ops::Add};

use serde::{Deserialize, Serialize};

use crate::Attempt;

/// The tokens and the cost of one call, or of several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens read.
    pub prompt_tokens: u64,
    /// Tokens written, reasoning included.
    pub completion_tokens: u64,
    /// The cost in dollars. A sum has none if any of its tokens have none.
    pub cost: Option<f64>,
    /// How the cost is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_source: Option<CostSource>,
    /// How many of the tokens read came from the server's cache, if it said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached_tokens: Option<u64>,
    /// How many of the tokens written were reasoning, if it said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_tokens: Option<u64>,
}

/// How a cost is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CostSource {
    /// The server said.
    Reported,
    /// It, or part of it, is the tokens times their [`Price`].
    Computed,
}

/// What a model charges, in dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// For tokens read.
    #[serde(alias = "input")]
    pub prompt: f64,
    /// For tokens written.
    #[serde(alias = "output")]
    pub completion: f64,
}

impl Price {
    /// The price of a model on one's own machine.
    pub const FREE: Self = Self { prompt: 0.0, completion: 0.0 };

    /// Whether both are amounts. A gateway lists a negative price for one that varies.
    pub fn is_valid(self) -> bool {
        [self.prompt, self.completion].iter().all(|price| (0.0..f64::INFINITY).contains(price))
    }

    /// The dollars for this many tokens read and written.
    pub fn of(self, read: u64, written: u64) -> f64 {
        (read as f64 * self.prompt + written as f64 * self.completion) / 1e6
    }
}

impl Usage {
    /// Tokens read, tokens written, and the cost that the server reported.
    pub fn new(prompt_tokens: u64, completion_tokens: u64, cost: Option<f64>) -> Self {
        let cost_source = cost.map(|_| CostSource::Reported);
        Self { prompt_tokens, completion_tokens, cost, cost_source, ..Self::default() }
    }

    /// Computes the cost. Where the server counted no tokens it stays unknown, unless they are free.
    pub fn charge(&mut self, price: Price) {
        if self.has_tokens() || price == Price::FREE {
            self.cost = Some(price.of(self.prompt_tokens, self.completion_tokens));
            self.cost_source = Some(CostSource::Computed);
        }
    }

    /// Whether the server counted any.
    pub fn has_tokens(&self) -> bool {
        self.prompt_tokens > 0 || self.completion_tokens > 0
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = |one: Option<u64>, other: Option<u64>| match (one, other) {
            (Some(one), Some(other)) => Some(one.saturating_add(other)),
            _ => one.or(other),
        };
        let cost = match (self.cost, other.cost) {
            (Some(one), Some(other)) => Some(one + other),
            (cost, None) if !other.has_tokens() => cost,
            (None, cost) if !self.has_tokens() => cost,
            _ => None,
        };
        Self {
            prompt_tokens: self.prompt_tokens.saturating_add(other.prompt_tokens),
            completion_tokens: self.completion_tokens.saturating_add(other.completion_tokens),
            cost,
            cost_source: cost.and(self.cost_source.max(other.cost_source)),
            cached_tokens: sum(self.cached_tokens, other.cached_tokens),
            reasoning_tokens: sum(self.reasoning_tokens, other.reasoning_tokens),
        }
    }
}

impl<'a> Sum<&'a Attempt> for Usage {
    fn sum<I: Iterator<Item = &'a Attempt>>(attempts: I) -> Self {
        attempts.fold(Self::default(), |sum, attempt| sum + attempt.usage)
    }
}

/// The money and the time that some calls took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expense {
    /// The dollars, if all of them are known.
    pub cost: Option<f64>,
    /// The milliseconds of all calls.
    pub ms: f64,
}

impl Expense {
    /// What `attempts` took.
    pub fn of(attempts: &[Attempt]) -> Self {
        let is_known = !attempts.iter().any(Attempt::has_unknown_cost);
        let cost = attempts.iter().filter_map(|attempt| attempt.usage.cost).sum();
        let seconds: f64 = attempts.iter().map(|attempt| attempt.time.as_secs_f64()).sum();
        Self { cost: is_known.then_some(cost), ms: seconds * 1e3 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_cost_is_never_taken_as_zero() {
        let (known, unknown) = (Usage::new(1, 1, Some(0.5)), Usage::new(1, 1, None));
        assert_eq!((known + Usage::default() + known).cost, Some(1.0));
        assert_eq!((known + unknown + known).cost, None);
        let mut uncounted = Usage::default();
        uncounted.charge(Price { prompt: 1.0, completion: 2.0 });
        assert_eq!(uncounted.cost, None);
    }
}
