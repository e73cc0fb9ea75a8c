//! Taking the votes: a few requests at once, and those of one prompt next to each other.

use std::{collections::BTreeMap, time::Instant};

use futures_util::{StreamExt, stream::FuturesUnordered};
use llm_core::{Category, ChatError, ChatReply, ChatRequest, Scope};

use tracing::debug;

use crate::{
    Backend, Event,
    cache::{Cache, Entry},
    plan::Plan,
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
    fn ballots(&self, quote: usize) -> Vec<Ballot> {
        self.replies.values().map(|reply| reply.get(quote).cloned().flatten()).collect()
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
            self.cache
                .take_warnings()
                .into_iter()
                .for_each(|warning| watch(Event::Warning(warning)));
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

    /// The fewest more replies that could settle every quote of the job.
    fn still_needed(&self, job: usize, open: &OpenPoll) -> usize {
        let config = self.plan.config;
        let quotes = 0..self.plan.jobs[job].candidates.len();
        quotes
            .map(|quote| vote::still_needed(&open.ballots(quote), config.vote, config.votes))
            .max()
            .unwrap_or(0)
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
        let open = self.open.entry(job).or_insert_with(|| OpenPoll {
            request: self.plan.request(planned),
            sent: 0,
            wanted: vote::still_needed(&[], self.plan.config.vote, self.plan.config.votes),
            replies: BTreeMap::new(),
            since: Instant::now(),
        });
        open.sent += 1;
        let mut request = open.request.clone();
        request.model = Some(self.backend.id.clone());
        request.seed = Some(i64::from(planned.seed) + open.sent as i64);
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
            open.wanted += self.still_needed(at, &open);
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
        let mut entries = Vec::new();
        for (quote, candidate) in self.plan.candidates[job.candidates.clone()]
            .iter_mut()
            .enumerate()
            .filter(|(_, candidate)| !candidate.is_cached)
        {
            let said_by = vote::winner(
                &open.ballots(quote),
                self.plan.config.vote,
                vote::favoured(chapter, candidate.span),
            );
            debug!(chapter = chapter.index, span = ?chapter.spans[candidate.span].id, ?said_by, "decided");
            candidate.answer = Some(said_by.clone());
            entries.push((candidate.key, Entry { said_by, seed }));
        }
        self.cache.put_all(&entries);
    }

    /// A job with a failed request is left undecided, so that the next run asks it again.
    fn fail(&mut self, at: usize, error: ChatError) {
        self.plan.jobs[at].cost.add(error.attempts.len(), error.usage);
        self.failures_in_a_row += usize::from(self.open.remove(&at).is_some());
        let is_unreachable = error.category == Category::Network && !self.has_heard;
        if !self.has_ended() {
            let ends = is_fatal(&error)
                || is_unreachable
                || self.failures_in_a_row >= MAX_FAILURES_IN_A_ROW;
            self.failure = Some((error, ends));
        }
    }
}
