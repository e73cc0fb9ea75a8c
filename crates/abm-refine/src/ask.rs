//! Asking the model, in one round or two, with its server and its cache.

use dialogue::Context;
use llm_core::ChatError;

use crate::{
    Backend, Config, Error, Estimate, Event, Files, Reliability,
    book::{self, Chapter, SpanIndex},
    cache::Cache,
    cascade::{MIN_PROBES, Rounds},
    hints::Hints,
    plan::{Asked, Plan, Questions},
    poll::Poll,
};

/// What came of asking.
#[derive(Default)]
pub struct Answers {
    pub asked: Vec<Asked>,
    /// The quotes that were never asked about, since the probes failed.
    pub abandoned: usize,
    /// The last failure of a request.
    pub failure: Option<ChatError>,
    /// Under a cascade that sent probes, how the model did.
    pub reliability: Option<Reliability>,
}

impl Answers {
    /// The speakers that the model named, unless it was found too weak to be heard.
    pub fn votes(&self) -> impl Iterator<Item = (SpanIndex, &str)> {
        let is_heard = !self.reliability.is_some_and(|reliability| reliability.is_too_low());
        let heard = if is_heard { &self.asked[..] } else { &[] };
        heard.iter().filter_map(|asked| {
            let answer = asked.answer.as_ref().filter(|answer| !answer.is_unknown())?;
            Some((asked.place, answer.speaker.as_str()))
        })
    }
}

/// A book to ask about.
pub struct Subject<'a> {
    pub chapters: &'a [Chapter],
    /// Under a cascade, its decoding.
    pub context: Option<&'a Context>,
    pub files: &'a Files,
    pub config: &'a Config,
    /// The length of its JSON, in bytes.
    pub size: usize,
}

impl<'a> Subject<'a> {
    fn plan(
        &self,
        model: &str,
        places: &[SpanIndex],
        hints: Option<Hints<'a>>,
        cache: &mut Cache,
    ) -> Plan<'a> {
        Plan::new(self.chapters, Questions { model, places, hints }, self.config, cache)
    }

    fn everything(&self) -> Vec<SpanIndex> {
        book::candidates(self.chapters).collect()
    }

    /// Adds to `estimate` what asking would cost. Nothing is sent or written.
    pub fn estimate(&self, model: &str, estimate: &mut Estimate) {
        let mut cache = Cache::open_read_only(self.files.cache_path());
        match self.context {
            None => self.plan(model, &self.everything(), None, &mut cache).add_cost(estimate),
            Some(context) => {
                let Rounds { probes, doubts } = Rounds::new(context, self.chapters, self.config);
                let hints = |are_probes| Some(Hints { context, are_probes });
                let probing = self.plan(model, &probes, hints(true), &mut cache);
                probing.add_cost(estimate);
                estimate.probes = probes.len();
                let is_measured = probing.jobs.is_empty();
                let reliability = Reliability::measure(context, &probing.into_asked());
                if is_measured && reliability.is_too_low() {
                    estimate.warnings.push(too_weak(model, reliability));
                } else {
                    self.plan(model, &doubts, hints(false), &mut cache).add_cost(estimate);
                }
            }
        }
        estimate.warnings.extend(cache.take_warnings());
    }

    /// The requests that asking about every candidate would take, with nothing cached.
    pub fn requests_for_everything(&self) -> usize {
        let plan = self.plan("", &self.everything(), None, &mut Cache::default());
        plan.jobs.len() * self.config.votes
    }

    pub async fn ask(
        &self,
        backend: &Backend,
        watch: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Answers, Error> {
        let cache = Cache::open(self.files.cache_path());
        let mut asker = Asker {
            subject: self,
            backend,
            watch,
            cache,
            is_ready: false,
            answers: Answers::default(),
        };
        let outcome = match self.context {
            None => asker.round(&self.everything(), None).await,
            Some(context) => asker.cascade(context).await,
        };
        if asker.is_ready
            && let Some(service) = &backend.service
        {
            service.stop().await;
        }
        outcome.map(|()| asker.answers)
    }
}

fn too_weak(model: &str, Reliability { probes, right }: Reliability) -> String {
    format!(
        "{model} was right on only {right} of {probes} quotes that context is sure of, so it is asked no more and its answers are not used; try a stronger model, or --strategy context"
    )
}

struct Asker<'a> {
    subject: &'a Subject<'a>,
    backend: &'a Backend,
    watch: &'a mut (dyn FnMut(Event) + Send),
    cache: Cache,
    /// Whether the server has been told to get ready, and so must be stopped.
    is_ready: bool,
    answers: Answers,
}

impl<'a> Asker<'a> {
    async fn cascade(&mut self, context: &'a Context) -> Result<(), Error> {
        let Rounds { probes, doubts } =
            Rounds::new(context, self.subject.chapters, self.subject.config);
        if !probes.is_empty() {
            self.round(&probes, Some(Hints { context, are_probes: true })).await?;
            let reliability = Reliability::measure(context, &self.answers.asked);
            self.answers.reliability = Some(reliability);
            if reliability.is_too_low() {
                (self.watch)(Event::Warning(too_weak(&self.backend.id, reliability)));
                return Ok(());
            }
            if reliability.probes < MIN_PROBES {
                self.answers.abandoned = doubts.len();
                return Ok(());
            }
        } else if !doubts.is_empty() {
            (self.watch)(Event::Warning(
                "context is sure of too few quotes to measure the model by, so it is taken to be right two times in three".into(),
            ));
        }
        match self.round(&doubts, Some(Hints { context, are_probes: false })).await {
            // It did reply to the probes, so the book is written, as after any other failure.
            Err(Error::Unavailable(error)) if !probes.is_empty() => {
                self.answers.abandoned = doubts.len();
                self.answers.failure = Some(*error);
                Ok(())
            }
            outcome => outcome,
        }
    }

    async fn round(&mut self, places: &[SpanIndex], hints: Option<Hints<'a>>) -> Result<(), Error> {
        let mut plan = self.subject.plan(&self.backend.id, places, hints, &mut self.cache);
        self.pass_on_warnings();
        if !plan.jobs.is_empty() {
            self.get_ready().await?;
            let polling = Poll::new(&mut plan, self.backend, &mut self.cache).run(self.watch);
            let failure = polling.await.map_err(Error::Unavailable)?;
            self.answers.failure = failure.or(self.answers.failure.take());
            plan.share_answers();
        }
        self.answers.asked.extend(plan.into_asked());
        Ok(())
    }

    /// Before the first request: makes sure that its answer would not be lost, and readies the server.
    async fn get_ready(&mut self) -> Result<(), Error> {
        if self.is_ready {
            return Ok(());
        }
        let out_json = &self.subject.files.out_json;
        text_file::rehearse(out_json, self.subject.size).map_err(Error::write(out_json))?;
        self.cache.prepare();
        self.pass_on_warnings();
        self.is_ready = true;
        if let Some(service) = &self.backend.service {
            (self.watch)(Event::Readying);
            service.ready(&self.backend.id).await?;
        }
        Ok(())
    }

    fn pass_on_warnings(&mut self) {
        for warning in self.cache.take_warnings() {
            (self.watch)(Event::Warning(warning));
        }
    }
}
