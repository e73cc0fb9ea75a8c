//! Which questions the cache answers, and what is left to ask.

use std::collections::{HashMap, HashSet};

use llm_core::{ChatRequest, Usage};
use serde::Serialize;

use crate::{
    Accept, Attribution, Config, Mode, UNKNOWN, Vote,
    book::{Chapter, SpanIndex},
    cache::Cache,
    hints::Hints,
    key::{Key, Keys},
    passage::{self, Passage},
    prompt::{self, Choices},
    reply,
};

/// What a run would do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The quotes that are unknown or doubtful.
    pub candidates: usize,
    /// Those that the cache answers.
    pub cache_hits: usize,
    /// Those that cannot be asked about, since their chapter's roster is empty.
    pub without_roster: usize,
    /// The requests to send, before retries; a majority vote may need fewer.
    pub requests: usize,
    /// Their prompts' tokens, reckoned at four bytes each.
    pub prompt_tokens: usize,
    /// What is wrong with the cache, the corrections or the rosters.
    pub warnings: Vec<String>,
    /// The candidates that context alone brings to the skip threshold.
    pub settled: usize,
    /// Those of them that are asked all the same, to measure the model. If it fails, no more are.
    pub probes: usize,
    /// Unless the strategy is [`Model`](crate::Strategy::Model), the requests that it would send with no cache.
    pub requests_without_context: Option<usize>,
}

/// What to ask, and of whom.
#[derive(Clone, Copy)]
pub struct Questions<'a, 'b> {
    pub model: &'b str,
    /// In the book's order.
    pub places: &'b [SpanIndex],
    pub hints: Option<Hints<'a>>,
}

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub requests: usize,
    pub usage: Usage,
    pub time: std::time::Duration,
}

impl Cost {
    /// Counts one call, which was a request even if the model recorded no attempts.
    pub fn add(&mut self, attempts: usize, usage: Usage) {
        self.requests += attempts.max(1);
        self.usage = self.usage + usage;
    }
}

/// What came of one question. A passage's cost stands with its first.
#[derive(Clone)]
pub struct Asked {
    pub place: SpanIndex,
    pub answer: Option<Attribution>,
    pub is_cached: bool,
    pub cost: Cost,
}

pub struct Candidate {
    pub chapter: usize,
    pub span: usize,
    pub key: Key,
    pub answer: Option<Attribution>,
    pub is_cached: bool,
}

impl Candidate {
    fn place(&self) -> SpanIndex {
        SpanIndex { chapter: self.chapter, span: self.span }
    }
}

/// One prompt, on which the votes are taken.
pub struct Job {
    pub chapter: usize,
    /// The candidates that it asks about.
    pub candidates: std::ops::Range<usize>,
    passage: Option<Passage>,
    /// The last seed that an earlier run used for it.
    pub seed: u32,
    pub cost: Cost,
}

pub struct Plan<'a> {
    pub chapters: &'a [Chapter],
    pub config: &'a Config,
    pub candidates: Vec<Candidate>,
    pub jobs: Vec<Job>,
    hints: Option<Hints<'a>>,
}

impl<'a> Plan<'a> {
    pub fn new(
        chapters: &'a [Chapter],
        questions: Questions<'a, '_>,
        config: &'a Config,
        cache: &mut Cache,
    ) -> Self {
        let mut plan = Self {
            chapters,
            config,
            candidates: Vec::new(),
            jobs: Vec::new(),
            hints: questions.hints,
        };
        let original_keys: Vec<_> = questions
            .places
            .chunk_by(|one, next| one.chapter == next.chapter)
            .flat_map(|places| plan.add_chapter(places, questions.model))
            .collect();
        let seeds = plan.consult(cache, &original_keys);
        // A question that comes twice in a book is asked once.
        let candidates = &plan.candidates;
        let mut asked = HashSet::new();
        plan.jobs.retain_mut(|job| {
            job.seed = seeds[job.candidates.clone()].iter().copied().max().unwrap_or(0);
            candidates[job.candidates.clone()]
                .iter()
                .any(|candidate| candidate.answer.is_none() && asked.insert(candidate.key))
        });
        plan
    }

    /// Adds a chapter's candidates, and gives the key that the Python tool has for each.
    fn add_chapter(&mut self, places: &[SpanIndex], model: &str) -> Vec<Option<Key>> {
        let at = places[0].chapter;
        let chapter = &self.chapters[at];
        let config = self.config;
        if chapter.roster.is_empty() {
            return Vec::new();
        }
        let keys = Keys::new(model, &chapter.roster, self.hints, config);
        let mut original_keys = Vec::new();
        if config.mode == Mode::Passage {
            for passage in passage::split(chapter, |span| {
                places.binary_search(&SpanIndex { chapter: at, span }).is_ok()
            }) {
                let key = |(number, &span): (usize, _)| {
                    (span, keys.own([passage.text.as_str(), &number.to_string()]))
                };
                let quotes: Vec<_> = (1..).zip(&passage.quotes).map(key).collect();
                original_keys.extend(quotes.iter().map(|_| None));
                self.add_job(at, &quotes, Some(passage));
            }
            return original_keys;
        }
        for &SpanIndex { span, .. } in places {
            let [left, quote, right] = chapter.window(span, config.context);
            let parts = [chapter.spans[span].kind.unwrap_or_default(), left, quote, right];
            // Its entries hold the outcome of its own way of voting.
            original_keys.push(
                (config.vote == Vote::Confidence && self.hints.is_none())
                    .then(|| keys.original(parts)),
            );
            self.add_job(at, &[(span, keys.own(parts))], None);
        }
        original_keys
    }

    fn add_job(&mut self, chapter: usize, quotes: &[(usize, Key)], passage: Option<Passage>) {
        let candidates = self.candidates.len()..self.candidates.len() + quotes.len();
        self.jobs.push(Job { chapter, candidates, passage, seed: 0, cost: Cost::default() });
        self.candidates.extend(quotes.iter().map(|&(span, key)| Candidate {
            chapter,
            span,
            key,
            answer: None,
            is_cached: false,
        }));
    }

    /// Fills in the cached answers, and gives the last seed that was used for each candidate.
    fn consult(&mut self, cache: &mut Cache, original_keys: &[Option<Key>]) -> Vec<u32> {
        let own = cache.get_all(self.candidates.iter().map(|candidate| Some(&candidate.key)));
        let mut owners = HashMap::new();
        let mut shared = HashSet::new();
        for (original, candidate) in original_keys.iter().zip(&self.candidates) {
            if *owners.entry(original).or_insert(candidate.key) != candidate.key
                && self.config.accept != Accept::Original
            {
                shared.insert(original);
            }
        }
        let wanted = original_keys
            .iter()
            .zip(&own)
            .map(|(key, own)| key.as_ref().filter(|_| own.is_none() && !shared.contains(key)));
        let original = cache.get_all(wanted);
        let entries = own.into_iter().zip(original).map(|(own, original)| own.or(original));
        let mut seeds = Vec::with_capacity(self.candidates.len());
        for (candidate, entry) in self.candidates.iter_mut().zip(entries) {
            seeds.push(entry.as_ref().map_or(0, |entry| entry.seed));
            let nobody = || Attribution { speaker: UNKNOWN.into(), confidence: 0.0 };
            let answer = entry.map(|entry| {
                reply::on_roster(entry.said_by, &self.chapters[candidate.chapter].roster)
                    .unwrap_or_else(nobody)
            });
            candidate.answer =
                answer.filter(|answer| !(self.config.retry_unknown && answer.is_unknown()));
            candidate.is_cached = candidate.answer.is_some();
        }
        seeds
    }

    pub fn request(&self, job: &Job) -> ChatRequest {
        let chapter = &self.chapters[job.chapter];
        let quotes: Vec<_> =
            self.candidates[job.candidates.clone()].iter().map(Candidate::place).collect();
        let choices = match self.hints {
            Some(hints) => Choices {
                characters: hints.rank(&chapter.roster, &quotes),
                narrator: hints.context.narrator(),
            },
            None => Choices { characters: chapter.roster.characters().collect(), narrator: None },
        };
        match &job.passage {
            Some(passage) => prompt::passage(passage, &choices, self.config),
            None => prompt::span(chapter, quotes[0].span, &choices, self.config),
        }
    }

    /// Gives each answer to the candidates that ask the same question.
    pub fn share_answers(&mut self) {
        let fresh = self.candidates.iter().filter(|candidate| !candidate.is_cached);
        let known: HashMap<_, _> = fresh
            .filter_map(|candidate| Some((candidate.key, candidate.answer.clone()?)))
            .collect();
        for candidate in self.candidates.iter_mut().filter(|candidate| candidate.answer.is_none()) {
            candidate.answer = known.get(&candidate.key).cloned();
        }
    }

    pub fn cache_hits(&self) -> usize {
        self.candidates.iter().filter(|candidate| candidate.is_cached).count()
    }

    pub fn add_cost(&self, estimate: &mut Estimate) {
        let bytes = |job| -> usize {
            self.request(job)
                .messages
                .iter()
                .filter_map(|message| message.content.as_text())
                .map(str::len)
                .sum()
        };
        let tokens: usize = self.jobs.iter().map(|job| bytes(job).div_ceil(4)).sum();
        estimate.cache_hits += self.cache_hits();
        estimate.requests += self.jobs.len() * self.config.votes;
        estimate.prompt_tokens += tokens * self.config.votes;
    }

    pub fn into_asked(self) -> Vec<Asked> {
        let costs: HashMap<_, _> =
            self.jobs.iter().map(|job| (job.candidates.start, job.cost)).collect();
        let asked = self.candidates.into_iter().enumerate().map(|(at, candidate)| Asked {
            place: candidate.place(),
            answer: candidate.answer,
            is_cached: candidate.is_cached,
            cost: costs.get(&at).copied().unwrap_or_default(),
        });
        asked.collect()
    }
}
