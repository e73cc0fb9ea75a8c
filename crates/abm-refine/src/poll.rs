//! Taking the votes: a few requests at once, and those of one prompt next to each other.

use std::{collections::BTreeMap, time::Instant};

use futures_util::{StreamExt, stream::FuturesUnordered};
use llm_core::{Category, ChatError, ChatReply, ChatRequest, Scope};

use tracing::debug;

use crate::{
    Backend, Event,
    cache::{Cache, Entry},
    plan::{Candidate, Plan},
    reply::{self, Ballot},
    vote,
};

/// After this many failed prompts in a row, the server is taken to be down.
const MAX_FAILURES_IN_A_ROW: usize = 16;

/// A prompt whose votes are under way.
struct OpenPoll {
    request: ChatRequest,
    sent: usize,
    /// How many are to be sent before the count is looked at again.
    wanted: usize,
    /// Each reply's ballots, by the order in which it was asked for.
    replies: BTreeMap<usize, Vec<Ballot>>,
    since: Instant,
}

impl OpenPoll {
    /// All votes on `candidate`, which is at place `quote` in the prompt.
    fn ballots(&self, quote: usize, candidate: &Candidate) -> Vec<Ballot> {
        let new = self.replies.values().filter_map(|reply| reply.get(quote));
        candidate.ballots.iter().chain(new).cloned().collect()
    }

    /// The fewest more replies that could settle every quote of job `at`.
    fn still_needed(&self, plan: &Plan, at: usize) -> usize {
        let needed = plan.open_candidates(&plan.jobs[at]).map(|(quote, candidate)| {
            vote::still_needed(&self.ballots(quote, candidate), plan.config.vote, plan.config.votes)
        });
        needed.max().unwrap_or(0)
    }
}

pub struct Poll<'p, 'a> {
    plan: &'p mut Plan<'a>,
    backend: &'p Backend,
    cache: &'p mut Cache,
    open: BTreeMap<usize, OpenPoll>,
    /// How many jobs have been opened.
    begun: usize,
    failures_in_a_row: usize,
    /// The last failure, and whether it ended the poll.
    failure: Option<(ChatError, bool)>,
    has_heard: bool,
    /// The quotes about which no reply could be read.
    unreadable: usize,
}

/// Whether no other prompt would fare better.
fn is_fatal(error: &ChatError) -> bool {
    !error.category.is_retryable() && error.scope != Scope::Request
}

impl<'p, 'a> Poll<'p, 'a> {
    pub fn new(plan: &'p mut Plan<'a>, backend: &'p Backend, cache: &'p mut Cache) -> Self {
        Self {
            plan,
            backend,
            cache,
            open: BTreeMap::new(),
            begun: 0,
            failures_in_a_row: 0,
            failure: None,
            has_heard: false,
            unreadable: 0,
        }
    }

    /// Gives the last failure of a request; as an error, if the model never replied.
    pub async fn run(
        mut self,
        watch: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Option<ChatError>, Box<ChatError>> {
        let model = &*self.backend.model;
        let total = self.plan.jobs.len();
        let mut running = FuturesUnordered::new();
        loop {
            watch(Event::Progress { done: self.begun - self.open.len(), total });
            while running.len() < self.plan.config.max_concurrency
                && let Some((job, vote, request)) = self.next_request()
            {
                running.push(async move { (job, vote, model.chat(&request).await) });
            }
            let Some((job, vote, result)) = running.next().await else { break };
            match result.or_else(ChatReply::or_empty) {
                Ok(reply) => self.hear(job, vote, &reply),
                Err(error) => self.fail(job, error),
            }
            for warning in self.cache.take_warnings() {
                watch(Event::Warning(warning));
            }
        }
        if self.unreadable > 0 {
            watch(Event::Warning(format!(
                "quotes about which no reply could be read: {}; the next run asks them again",
                self.unreadable
            )));
        }
        match self.failure {
            Some((error, ended)) if !self.has_heard && (ended || self.plan.cache_hits() == 0) => {
                Err(error.into())
            }
            failure => Ok(failure.map(|(error, _)| error)),
        }
    }

    fn has_ended(&self) -> bool {
        matches!(self.failure, Some((_, true)))
    }

    fn next_request(&mut self) -> Option<(usize, usize, ChatRequest)> {
        if self.has_ended() {
            return None;
        }
        let job = self
            .open
            .iter()
            .find(|(_, open)| open.sent < open.wanted)
            .map_or(self.begun, |(job, _)| *job);
        let planned = self.plan.jobs.get(job)?;
        self.begun = self.begun.max(job + 1);
        let open = self.open.entry(job).or_insert_with(|| {
            let mut open = OpenPoll {
                request: self.plan.request(planned),
                sent: 0,
                wanted: 0,
                replies: BTreeMap::new(),
                since: Instant::now(),
            };
            open.wanted = open.still_needed(self.plan, job);
            open
        });
        open.sent += 1;
        let mut request = open.request.clone();
        request.model = Some(self.backend.id.clone());
        request.seed = Some(i64::from(planned.seed) + open.sent as i64);
        request.optional.push("seed");
        Some((job, open.sent, request))
    }

    fn hear(&mut self, at: usize, vote: usize, reply: &ChatReply) {
        self.has_heard = true;
        self.failures_in_a_row = 0;
        let job = &mut self.plan.jobs[at];
        job.cost.add(reply.attempts.len(), reply.usage);
        let Some(mut open) = self.open.remove(&at) else { return };
        let roster = &self.plan.chapters[job.chapter].roster;
        open.replies.insert(
            vote,
            reply::ballots(reply, job.candidates.len(), roster, &*self.backend.repairer),
        );
        if open.replies.len() == open.wanted {
            open.wanted += open.still_needed(self.plan, at);
        }
        if open.replies.len() == open.wanted {
            self.decide(at, &open);
        } else {
            self.open.insert(at, open);
        }
    }

    fn decide(&mut self, at: usize, open: &OpenPoll) {
        let job = &mut self.plan.jobs[at];
        job.cost.time = open.since.elapsed();
        let chapter = &self.plan.chapters[job.chapter];
        let seed = job.seed.saturating_add(open.sent as u32);
        let rule = self.plan.config.vote;
        let mut entries = Vec::new();
        for (quote, candidate) in self.plan.candidates[job.candidates.clone()]
            .iter_mut()
            .enumerate()
            .filter(|(_, candidate)| !candidate.is_cached)
        {
            let ballots = open.ballots(quote, candidate);
            let said_by = vote::winner(&ballots, rule, vote::favoured(chapter, candidate.span));
            debug!(chapter = chapter.index, span = ?chapter.spans[candidate.span].id, ?said_by, "decided");
            candidate.answer = Some(said_by.clone());
            let ballots = vote::worth_keeping(ballots, &said_by, rule);
            if ballots.is_empty() {
                self.unreadable += 1;
            }
            entries.push((candidate.key, Entry { said_by, seed, ballots: Some(ballots) }));
        }
        self.cache.put_all(&entries);
    }

    /// A job with a failed request is left undecided, so that the next run asks it again.
    fn fail(&mut self, at: usize, error: ChatError) {
        self.plan.jobs[at].cost.add(error.attempts.len(), error.usage);
        if self.open.remove(&at).is_some() {
            self.failures_in_a_row += 1;
        }
        let is_unreachable = error.category == Category::Network && !self.has_heard;
        if !self.has_ended() {
            let ends = is_fatal(&error)
                || is_unreachable
                || self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW;
            self.failure = Some((error, ends));
        }
    }
}
