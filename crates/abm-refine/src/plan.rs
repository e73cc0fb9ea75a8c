//! Which questions the cache answers, and what is left to ask.

use std::collections::{HashMap, HashSet};

use llm_core::{ChatRequest, Usage};

use crate::{
    Accept, Attribution, Config, Estimate, Mode, UNKNOWN, Vote,
    book::{Chapter, SpanIndex},
    cache::{Cache, Entry},
    hints::Hints,
    key::{Key, Keys},
    passage::{self, Passage},
    prompt::{self, Choices},
    reply::{self, Ballot},
    vote,
};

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
    /// The votes of earlier runs, if they were too few.
    pub ballots: Vec<Ballot>,
}

/// The keys under which other ways of asking have their answers to a candidate's question.
#[derive(Clone, Copy, Default)]
struct OtherKeys {
    /// Under a cascade, that of the model alone.
    without_hints: Option<Key>,
    /// The Python tool's.
    original: Option<Key>,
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
        let other_keys: Vec<_> = questions
            .places
            .chunk_by(|one, next| one.chapter == next.chapter)
            .flat_map(|places| plan.add_chapter(places, questions.model))
            .collect();
        let seeds = plan.consult(cache, &other_keys);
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

    /// Adds a chapter's candidates, and gives the other keys of each.
    fn add_chapter(&mut self, places: &[SpanIndex], model: &str) -> Vec<OtherKeys> {
        let at = places[0].chapter;
        let chapter = &self.chapters[at];
        let config = self.config;
        if chapter.roster.is_empty() {
            return Vec::new();
        }
        let keys = Keys::new(model, &chapter.roster, self.hints, config);
        let mut other_keys = Vec::new();
        if config.mode == Mode::Passage {
            for passage in passage::split(chapter, |span| {
                places.binary_search(&SpanIndex { chapter: at, span }).is_ok()
            }) {
                let key = |(number, &span): (usize, _)| {
                    (span, keys.own([passage.text.as_str(), &number.to_string()]))
                };
                let quotes: Vec<_> = (1..).zip(&passage.quotes).map(key).collect();
                other_keys.extend(quotes.iter().map(|_| OtherKeys::default()));
                self.add_job(at, &quotes, Some(passage));
            }
            return other_keys;
        }
        let unhinted = self.hints.map(|_| Keys::new(model, &chapter.roster, None, config));
        for &SpanIndex { span, .. } in places {
            let [left, quote, right] = chapter.window(span);
            let parts = [chapter.spans[span].kind.unwrap_or_default(), left, quote, right];
            other_keys.push(OtherKeys {
                without_hints: unhinted.as_ref().map(|keys| keys.own(parts)),
                // Its entries hold the outcome of its own way of voting.
                original: (config.vote == Vote::Confidence).then(|| keys.original(parts)),
            });
            self.add_job(at, &[(span, keys.own(parts))], None);
        }
        other_keys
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
            ballots: Vec::new(),
        }));
    }

    /// Each candidate's entry: its own, or else one under its other keys.
    fn look_up(&self, cache: &mut Cache, other_keys: &[OtherKeys]) -> Vec<Option<Entry>> {
        let mut owners = HashMap::new();
        let mut shared = HashSet::new();
        for (keys, candidate) in other_keys.iter().zip(&self.candidates) {
            let owner = *owners.entry(keys.original).or_insert(candidate.key);
            if owner != candidate.key && self.config.accept != Accept::Original {
                shared.insert(keys.original);
            }
        }
        let unshared = |keys: &OtherKeys| keys.original.filter(|key| !shared.contains(&Some(*key)));
        let mut entries = vec![None; self.candidates.len()];
        cache.fill(&mut entries, self.candidates.iter().map(|candidate| Some(candidate.key)));
        cache.fill(&mut entries, other_keys.iter().map(|keys| keys.without_hints));
        cache.fill(&mut entries, other_keys.iter().map(unshared));
        entries
    }

    /// Fills in the cached answers, and gives the last seed that was used for each candidate.
    fn consult(&mut self, cache: &mut Cache, other_keys: &[OtherKeys]) -> Vec<u32> {
        let entries = self.look_up(cache, other_keys);
        let seeds = entries.iter().map(|entry| entry.as_ref().map_or(0, |entry| entry.seed));
        let seeds = seeds.collect();
        let Config { vote, votes, retry_unknown, .. } = *self.config;
        for (candidate, entry) in self.candidates.iter_mut().zip(entries) {
            let Some(Entry { said_by, ballots, .. }) = entry else { continue };
            let answer = reply::on_roster(said_by, &self.chapters[candidate.chapter].roster)
                .unwrap_or_else(|| Attribution::rounded(UNKNOWN, 0.0));
            if retry_unknown && answer.is_unknown() {
                continue;
            }
            match ballots {
                Some(ballots) if vote::still_needed(&ballots, vote, votes) > 0 => {
                    candidate.ballots = ballots;
                }
                _ => {
                    candidate.answer = Some(answer);
                    candidate.is_cached = true;
                }
            }
        }
        seeds
    }

    /// The candidates of `job` that the cache did not answer, each with its place in the prompt.
    pub fn open_candidates(&self, job: &Job) -> impl Iterator<Item = (usize, &Candidate)> {
        let candidates = self.candidates[job.candidates.clone()].iter().enumerate();
        candidates.filter(|(_, candidate)| !candidate.is_cached)
    }

    /// The most requests that `job` can take.
    fn requests(&self, job: &Job) -> usize {
        let counted = self.open_candidates(job).map(|(_, candidate)| candidate.ballots.len());
        self.config.votes.saturating_sub(counted.min().unwrap_or(0))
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
            Some(passage) => prompt::passage(passage, &choices),
            None => prompt::span(chapter, quotes[0].span, &choices),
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
        estimate.cache_hits += self.cache_hits();
        for job in &self.jobs {
            estimate.requests += self.requests(job);
            estimate.prompt_tokens += self.requests(job) * bytes(job).div_ceil(4);
        }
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
