//! Resuming from reports of formats 1 and 2, which record no sampling settings.
//!
//! They are honoured for any seed and temperature. Lines that differ only in those share a fingerprint,
//! so only their places tell them apart.

use std::collections::HashMap;

use llm_core::json::quote;

use super::{Found, Journal, Ticket, fingerprint};

impl Journal {
    /// The fingerprint under which the file has reports on the job.
    fn earlier_key(&self, ticket: &Ticket) -> Option<u128> {
        let (label, Ok(question)) = (&ticket.job.label, &ticket.job.question) else { return None };
        let keys = [
            Some(fingerprint::in_format_2(label, question)),
            fingerprint::in_format_1(label, question),
        ];
        keys.into_iter()
            .flatten()
            .find(|key| self.idle.get(key).is_some_and(|twins| !twins.is_empty()))
    }

    /// Whether the entry is by one of the models of `asker`, whose identity names them, or does not say.
    fn is_by(&self, at: usize, asker: &str) -> bool {
        self.entries[at]
            .model
            .as_ref()
            .is_none_or(|model| asker.is_empty() || asker.contains(&quote(model)))
    }

    pub(super) fn find_in_earlier_formats(&mut self, ticket: &mut Ticket, asker: &str) -> Found {
        if !self.has_earlier_formats {
            return Found::Nothing;
        }
        let Some(key) = self.earlier_key(ticket) else { return Found::Nothing };
        // The documents of one run all have the same settings.
        if ticket.job.label.source.is_none() {
            return Found::Undecided;
        }
        match self.idle.entry(key).or_default().pop_front() {
            Some(at) if self.is_by(at, asker) => self.claim(at, ticket),
            _ => Found::Nothing,
        }
    }

    /// Shares the reports out among the jobs that were [undecided](Found::Undecided), now that all are known.
    pub fn settle(&mut self, tickets: Vec<Ticket>, asker: &str) -> Vec<(Ticket, Found)> {
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        for ticket in tickets {
            groups.entry(self.earlier_key(&ticket).unwrap_or_default()).or_default().push(ticket);
        }
        let mut settled = Vec::new();
        for (key, group) in groups {
            let mut twins = self.idle.remove(&key).unwrap_or_default();
            twins.retain(|&at| self.is_by(at, asker));
            let is_one_each = twins.len() == group.len();
            let by_line: HashMap<_, _> =
                twins.iter().rev().map(|&at| (self.entries[at].label.line, at)).collect();
            for (place, mut ticket) in group.into_iter().enumerate() {
                let own = if is_one_each {
                    twins.get(place)
                } else {
                    by_line.get(&ticket.job.label.line)
                };
                let found = own.map_or(Found::Nothing, |&at| self.claim(at, &mut ticket));
                settled.push((ticket, found));
            }
        }
        settled.sort_by_key(|(ticket, _)| ticket.index);
        settled
    }
}
