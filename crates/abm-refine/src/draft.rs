//! A book between its reading and its writing.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use dialogue::Context;
use llm_core::Json;

use crate::{
    Attribution, Backend, Change, Config, Doubt, Error, Estimate, Event, Files, Report, Strategy,
    accept,
    ask::{Answers, Subject},
    book::{self, Chapter, Method, Span, SpanIndex},
    context,
    corrections::{self, Corrections},
    gold::Gold,
    input::{self, Input},
    layout,
    output::{self, Metric},
    review,
};

/// A book that is being refined, for a run that needs no model or in which a person takes part.
/// [`refine_document`](crate::refine_document) is [`open`](Self::open), [`ask`](Self::ask) and [`write`](Self::write).
///
/// ```
/// use abm_refine::{Config, Draft, Files, Strategy};
/// # let folder = tempfile::tempdir()?;
/// # let files = Files::new(folder.path().join("in.json"), folder.path().join("out.json"));
/// std::fs::write(&files.tagged, r#"{"chapters": [{
///     "text": "\"Row, Tam.\"\n\n\"No, Ilse.\"", "roster": {"Ilse": [], "Tam": []},
///     "spans": [{"type": "Dialogue", "start": 0, "end": 11}, {"type": "Dialogue", "start": 13, "end": 24}]
/// }]}"#)?;
///
/// let mut config = Config::default();
/// config.strategy = Strategy::Context;
/// let report = Draft::open(&files, &config)?.write()?;
/// assert_eq!(report.changes[0].to.speaker, "Ilse");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Draft {
    files: Files,
    config: Config,
    book: Json,
    chapters: Vec<Chapter>,
    gold: Option<Gold>,
    corrections: Corrections,
    /// None under [`Strategy::Model`].
    context: Option<Context>,
    answers: Answers,
    /// What Stage A wrote, for each span that has been changed.
    originals: BTreeMap<SpanIndex, Attribution>,
    /// The doubts that the person has passed over.
    skipped: BTreeSet<SpanIndex>,
    /// The part of the report that is known so far.
    report: Report,
}

impl Draft {
    /// Reads and checks all input, applies the corrections and, unless the strategy is
    /// [`Model`](Strategy::Model), decodes the conversations.
    pub fn open(files: &Files, config: &Config) -> Result<Self, Error> {
        let draft = Self::read(files, config)?;
        for path in [&files.out_json].into_iter().chain(&files.out_md).chain(&files.corrections) {
            text_file::prepare(path).map_err(Error::write(path))?;
        }
        Ok(draft)
    }

    /// The same, without making a folder.
    pub(crate) fn read(files: &Files, config: &Config) -> Result<Self, Error> {
        let Input { book, mut chapters, gold } = input::read(files, config)?;
        let mut report = Report::default();
        let narrator = config.narrator.as_deref().map(str::trim);
        let narrator = narrator
            .map(|typed| input::add_narrator(&mut chapters, typed, &mut report.warnings))
            .transpose()?;
        let (corrections, decided) =
            Corrections::gather(files, config, &chapters, &mut report.warnings)?;
        let mut draft = Self {
            files: files.clone(),
            config: config.clone(),
            book,
            chapters,
            gold,
            corrections,
            context: None,
            answers: Answers::default(),
            originals: BTreeMap::new(),
            skipped: BTreeSet::new(),
            report,
        };
        for (place, speaker) in decided {
            draft.set_by_hand(place, &speaker);
        }
        let candidates = || book::candidates(&draft.chapters);
        let has_no_roster = |place: &SpanIndex| draft.chapters[place.chapter].roster.is_empty();
        draft.report.candidates = candidates().count();
        draft.report.without_roster = candidates().filter(has_no_roster).count();
        if config.strategy != Strategy::Model {
            let context = context::decode(&draft.chapters, narrator.as_deref());
            let is_settled = |place: &SpanIndex| {
                !has_no_roster(place) && context.certainty(*place) >= config.skip_threshold
            };
            draft.report.settled = candidates().filter(is_settled).count();
            let is_guessed = narrator.is_none() && draft.report.candidates > 0;
            let guessed = if is_guessed { context.narrator() } else { None };
            draft
                .report
                .warnings
                .extend(context::warnings(&context.concerns(candidates()), guessed));
            draft.context = Some(context);
        }
        Ok(draft)
    }

    /// What has gone wrong so far, without stopping the run.
    pub fn warnings(&self) -> &[String] {
        &self.report.warnings
    }

    /// Asks the model what the strategy leaves for it, which under [`Context`](Strategy::Context) is nothing.
    /// `watch` hears how that goes.
    pub async fn ask(
        &mut self,
        backend: &Backend,
        mut watch: impl FnMut(Event) + Send,
    ) -> Result<(), Error> {
        if self.config.strategy == Strategy::Context {
            return Ok(());
        }
        self.corrections.save(&self.config)?;
        let mut warnings = Vec::new();
        let mut watch = |event: Event| {
            if let Event::Warning(warning) = &event {
                warnings.push(warning.clone());
            }
            watch(event);
        };
        self.answers = self.subject().ask(backend, &mut watch).await?;
        self.report.warnings.extend(warnings);
        if let Some(context) = &mut self.context {
            context.add_votes(
                self.answers.votes(),
                self.answers.reliability.unwrap_or_default().weight(),
            );
        }
        Ok(())
    }

    /// How many quotes are under the skip threshold, and neither corrected nor skipped.
    pub fn doubts_left(&self) -> usize {
        self.doubts().filter(|(place, _)| !self.skipped.contains(place)).count()
    }

    /// The least sure of those.
    pub fn next_doubt(&self) -> Option<Doubt> {
        let left = self.doubts().filter(|(place, _)| !self.skipped.contains(place));
        let (place, _) = left.min_by(|(_, one), (_, other)| one.total_cmp(other))?;
        Some(Doubt::new(&self.chapters, self.context.as_ref(), place))
    }

    /// Passes over one of this draft's doubts for the rest of the run.
    pub fn skip(&mut self, doubt: &Doubt) {
        self.skipped.insert(doubt.place);
    }

    /// Takes a person's answer to one of this draft's doubts, saves it at once among the corrections,
    /// and decodes its conversation again. Gives the name that is written: an alias or a part of a
    /// name on the roster stands for that name.
    pub fn correct(&mut self, doubt: &Doubt, speaker: &str) -> Result<String, Error> {
        let place = doubt.place;
        let is_own = |chapter: &&Chapter| {
            chapter.spans.get(place.span).is_some_and(|span| span.kind.is_some())
                && chapter.quote(place.span) == doubt.quote
        };
        let Some(chapter) = self.chapters.get(place.chapter).filter(is_own) else {
            return Err(Error::Config("that quote is of another book".into()));
        };
        let is_offered = doubt.speakers.iter().any(|offered| offered.speaker == speaker);
        let name = match (speaker.trim(), &chapter.roster.search(speaker)[..]) {
            ("", _) => return Err(Error::Config("a correction needs a speaker".into())),
            (_, [only]) if !is_offered => only.to_string(),
            (typed, _) => typed.to_owned(),
        };
        self.corrections.add(chapter, place.span, &name, &self.config)?;
        self.report
            .warnings
            .extend(corrections::unlisted(&self.chapters, [name.as_str()].into_iter()));
        self.set_by_hand(place, &name);
        if let Some(context) = &mut self.context {
            context.correct(place, Some(name.as_str()).filter(|name| *name != crate::UNKNOWN));
        }
        Ok(name)
    }

    /// Writes the book, and the other files that were asked for.
    pub fn write(mut self) -> Result<Report, Error> {
        self.corrections.save(&self.config)?;
        // The old output may have been edited during the run, and hold the only copy of a correction.
        let (mut corrections, decided) =
            Corrections::gather(&self.files, &self.config, &self.chapters, &mut Vec::new())?;
        corrections.save(&self.config)?;
        for (place, speaker) in decided {
            self.set_by_hand(place, &speaker);
        }
        let metrics = self.decide();
        let edits = self.originals.keys().map(|&place| self.span(place));
        output::save(&self.files.out_json, &layout::rewrite(self.book.as_str(), edits))?;
        let report = self.report();
        if let Some(path) = &self.files.out_md {
            let mut doubts: Vec<_> = self.doubts().collect();
            doubts.sort_by(|(_, one), (_, other)| one.total_cmp(other));
            let doubts = doubts
                .iter()
                .map(|(place, _)| Doubt::new(&self.chapters, self.context.as_ref(), *place));
            output::save(path, &review::markdown(&report, &self.chapters, doubts, &self.config))?;
        }
        if let Some(path) = &self.files.metrics {
            output::add_metrics(path, &self.chapters, &metrics)?;
        }
        if let Some(folder) = &self.files.eval_dir {
            output::save_evaluation(folder, &self.files.out_json, &report, &self.chapters)?;
        }
        Ok(report)
    }

    pub(crate) fn estimate(&self, model: &str) -> Estimate {
        let Report { candidates, without_roster, settled, .. } = self.report;
        let warnings = self.report.warnings.clone();
        let mut estimate =
            Estimate { candidates, without_roster, settled, warnings, ..Estimate::default() };
        if self.config.strategy != Strategy::Context {
            self.subject().estimate(model, &mut estimate);
        }
        if self.config.strategy != Strategy::Model {
            estimate.requests_without_context = Some(self.subject().requests_for_everything());
        }
        estimate
    }

    fn subject(&self) -> Subject<'_> {
        let Self { chapters, files, config, .. } = self;
        Subject {
            chapters,
            context: self.context.as_ref(),
            files,
            config,
            size: self.book.as_str().len(),
        }
    }

    fn span(&self, place: SpanIndex) -> &Span {
        &self.chapters[place.chapter].spans[place.span]
    }

    fn set(&mut self, place: SpanIndex, said_by: Attribution, method: Method) {
        let span = &mut self.chapters[place.chapter].spans[place.span];
        span.method = method;
        self.originals.entry(place).or_insert(std::mem::replace(&mut span.said_by, said_by));
    }

    fn set_by_hand(&mut self, place: SpanIndex, speaker: &str) {
        let span = &mut self.chapters[place.chapter].spans[place.span];
        span.is_candidate = false;
        if span.method != Method::Manual || span.said_by.speaker != speaker {
            self.set(place, Attribution::rounded(speaker, 1.0), Method::Manual);
        }
    }

    /// The candidates that are under the skip threshold, each with how sure its best answer is.
    fn doubts(&self) -> impl Iterator<Item = (SpanIndex, f64)> {
        let sureness = |place| {
            let said_by = &self.span(place).said_by;
            match &self.context {
                Some(context) => {
                    accept::best(context, place, said_by).map_or(0.0, |best| best.confidence)
                }
                None if said_by.is_unknown() => 0.0,
                None => said_by.confidence,
            }
        };
        let candidates =
            book::candidates(&self.chapters).map(move |place| (place, sureness(place)));
        candidates.filter(|(_, sureness)| *sureness < self.config.skip_threshold)
    }

    /// Writes each answer that is taken into its span, and gives what became of each candidate.
    fn decide(&mut self) -> Vec<Metric> {
        let mut metrics: Vec<_> = self.answers.asked.iter().cloned().map(Metric::from).collect();
        if let Some(context) = &self.context {
            let mut asked: BTreeMap<_, _> =
                metrics.into_iter().map(|metric| (metric.asked.place, metric)).collect();
            let answered = book::candidates(&self.chapters).filter_map(|place| {
                let mut metric = asked.remove(&place).unwrap_or_else(|| Metric::unasked(place));
                metric.asked.answer =
                    Some(accept::best(context, place, &self.span(place).said_by)?);
                Some(metric)
            });
            metrics = answered.collect();
        }
        let votes: BTreeMap<_, _> =
            self.answers.votes().map(|(place, name)| (place, name.to_owned())).collect();
        for metric in &mut metrics {
            let place = metric.asked.place;
            // A person may have answered since the model did.
            let answer = metric.asked.answer.as_ref().filter(|_| self.span(place).is_candidate);
            let Some(to) = answer
                .and_then(|answer| accept::replacement(self.span(place), answer, &self.config))
            else {
                continue;
            };
            let is_models = self.context.is_none() || votes.get(&place) == Some(&to.speaker);
            self.set(place, to, if is_models { Method::Other } else { Method::Context });
            metric.accepted = true;
        }
        metrics
    }

    fn change(&self, place: SpanIndex, from: &Attribution, to: &Attribution) -> Change {
        let chapter = &self.chapters[place.chapter];
        Change {
            chapter_index: chapter.index,
            id: self.span(place).id.clone(),
            quote: chapter.quote(place.span).into(),
            from: from.clone(),
            to: to.clone(),
        }
    }

    fn report(&self) -> Report {
        let Answers { asked, abandoned, failure, reliability } = &self.answers;
        let contradictions = self.context.iter().flat_map(Context::contradictions);
        let spans = self.chapters.iter().flat_map(|chapter| &chapter.spans);
        Report {
            cache_hits: asked.iter().filter(|asked| asked.is_cached).count(),
            failed: abandoned + asked.iter().filter(|asked| asked.answer.is_none()).count(),
            failure: failure.clone(),
            requests: asked.iter().map(|asked| asked.cost.requests).sum(),
            usage: asked.iter().fold(Default::default(), |sum, asked| sum + asked.cost.usage),
            changes: self
                .originals
                .iter()
                .map(|(&place, from)| self.change(place, from, &self.span(place).said_by))
                .collect(),
            chapters: self.chapters.iter().map(Chapter::count).collect(),
            accuracy: self.gold.as_ref().map(|gold| gold.score(&self.chapters)),
            corrections: spans.filter(|span| span.method == Method::Manual).count(),
            reliability: *reliability,
            contradicted: contradictions
                .map(|(place, to)| self.change(place, &self.span(place).said_by, &to))
                .collect(),
            ..self.report.clone()
        }
    }
}

impl fmt::Debug for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Draft").field("files", &self.files).finish_non_exhaustive()
    }
}
