//! A provider's budget of retries, so that an outage is not met with several times the usual load.

use std::time::Duration;

use tokio::time::Instant;

/// What a quiet provider has in hand: enough for a few requests to try every key.
const RESERVE: f64 = 20.0;
/// What good times can save up.
const MOST: f64 = 40.0;
/// What a request earns by being made, and so the share of retries in a full outage.
const PER_REQUEST: f64 = 0.2;
/// What a reply earns. While most calls work, every retry is affordable.
const PER_REPLY: f64 = 1.0;
/// How long the reserve takes to grow by one retry.
const REFILL: Duration = Duration::from_secs(10);

pub struct RetryBudget {
    balance: f64,
    refilled: Option<Instant>,
}

impl Default for RetryBudget {
    fn default() -> Self {
        Self { balance: RESERVE, refilled: None }
    }
}

impl RetryBudget {
    pub fn note_request(&mut self) {
        self.balance = MOST.min(self.balance + PER_REQUEST);
    }

    pub fn note_reply(&mut self) {
        self.balance = MOST.min(self.balance + PER_REPLY);
    }

    /// Pays for one retry, if it can.
    pub fn withdraw(&mut self, now: Instant) -> bool {
        let idle = self.refilled.replace(now).map_or(Duration::ZERO, |then| now - then);
        self.balance = self.balance.max(RESERVE.min(self.balance + idle.div_duration_f64(REFILL)));
        let can_pay = self.balance >= 1.0;
        if can_pay {
            self.balance -= 1.0;
        }
        can_pay
    }
}
