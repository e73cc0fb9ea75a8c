//! A book between its reading and its writing.

mod write;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use dialogue::{Concern, Context};
use llm_core::Json;

use crate::{
    Attribution, Backend, Config, Doubt, Error, Estimate, Event, Files, Report, Strategy, accept,
    ask::{Answers, Subject},
    book::{self, Chapter, Method, Span, SpanIndex},
    context,
    corrections::{self, Corrections},
    gold::Gold,
    input::{self, Input},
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
    ///
    /// # Errors
    /// If a setting is wrong, an input cannot be read or is faulty, or an output has no place.
    pub fn open(files: &Files, config: &Config) -> Result<Self, Error> {
        let draft = Self::read(files, config)?;
        for path in [&files.out_json].into_iter().chain(&files.out_md).chain(&files.corrections) {
            text_file::prepare(path).map_err(Error::write(path))?;
        }
        Ok(draft)
    }

    /// Reads and decodes the book, and makes no folder.
    pub(crate) fn read(files: &Files, config: &Config) -> Result<Self, Error> {
        let Input { book, mut chapters, gold } = input::read(files, config)?;
        let mut report = Report::default();
        let narrator = config.narrator.as_deref().map(str::trim);
        let narrator = narrator
            .map(|typed| input::add_narrator(&mut chapters, typed, &mut report.warnings))
            .transpose()?;
        let (corrections, decided) = Corrections::gather(files, &chapters, &mut report.warnings)?;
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
            draft.decode(narrator.as_deref());
        }
        Ok(draft)
    }

    fn decode(&mut self, narrator: Option<&str>) {
        let context = context::decode(&self.chapters, narrator);
        let concerns = context.concerns(book::candidates(&self.chapters));
        if self.config.strategy == Strategy::Cascade && concerns.contains(&Concern::NotEnglish) {
            self.config.strategy = Strategy::Model;
            self.report.warnings.push(
                "the book does not seem to be in English, the only language that context reads, so the model alone decides".into(),
            );
            return;
        }
        let is_settled = |place: &SpanIndex| {
            !self.chapters[place.chapter].roster.is_empty()
                && context.certainty(*place) >= self.config.skip_threshold
        };
        self.report.settled = book::candidates(&self.chapters).filter(is_settled).count();
        let is_guessed = narrator.is_none() && self.report.candidates > 0;
        let guessed = if is_guessed { context.narrator() } else { None };
        self.report.warnings.extend(context::warnings(&concerns, guessed));
        self.context = Some(context);
    }

    /// What has gone wrong so far, without stopping the run.
    pub fn warnings(&self) -> &[String] {
        &self.report.warnings
    }

    /// Asks the model what the strategy leaves for it, which under [`Context`](Strategy::Context) is nothing.
    /// `watch` hears how that goes.
    ///
    /// # Errors
    /// If the output could not be written, the server cannot be readied, or the model never replies.
    pub async fn ask(
        &mut self,
        backend: &Backend,
        mut watch: impl FnMut(Event) + Send,
    ) -> Result<(), Error> {
        if self.config.strategy == Strategy::Context {
            return Ok(());
        }
        self.corrections.save()?;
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
    ///
    /// # Errors
    /// If the name is blank, the doubt is of another book, or the corrections cannot be saved.
    pub fn correct(&mut self, doubt: &Doubt, speaker: &str) -> Result<String, Error> {
        let place = doubt.place;
        let is_own = |chapter: &&Chapter| {
            chapter.spans.get(place.span).is_some_and(|span| span.kind.is_some())
                && chapter.quote(place.span) == doubt.quote
        };
        let Some(chapter) = self.chapters.get(place.chapter).filter(is_own) else {
            return Err(Error::ForeignDoubt);
        };
        let is_offered = doubt.speakers.iter().any(|offered| offered.speaker == speaker);
        let name = match (speaker.trim(), &chapter.roster.search(speaker)[..]) {
            ("", _) => return Err(Error::Nameless("correction")),
            (_, [only]) if !is_offered => only.to_string(),
            (typed, _) => typed.to_owned(),
        };
        self.corrections.add(chapter, place.span, &name)?;
        self.report
            .warnings
            .extend(corrections::unlisted(&self.chapters, [name.as_str()].into_iter()));
        self.set_by_hand(place, &name);
        if let Some(context) = &mut self.context {
            context.correct(place, Some(name.as_str()).filter(|name| *name != crate::UNKNOWN));
        }
        Ok(name)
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
}

impl fmt::Debug for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Draft").field("files", &self.files).finish_non_exhaustive()
    }
}
