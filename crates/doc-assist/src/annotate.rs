//! Annotating a document, part by part.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use futures_util::{StreamExt, TryStreamExt, stream};
use llm_core::{
    Answer, AskError, AskErrorKind, AskEvent, Attempt, BoxStream, Emitter, Question, Schema,
    event_stream, text::enclose,
};
use tokio::sync::Mutex;

use crate::{
    Annotation, Assistant, Dropped, Error, Lens, Mode,
    anchor::Finder,
    assistant::Sampling,
    collector::Collector,
    document::Document,
    error::require,
    items,
    markdown::{self, Words},
    notes::{KEY, MOST, Notes},
    pool::Pool,
    shape, split,
};

const SAMPLING: Sampling = Sampling { temperature: 0.3, max_tokens: 4096 };

/// A document's annotations, and what did not become one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Annotated {
    /// In document order.
    pub annotations: Vec<Annotation>,
    /// The model's items that could not be used, even after one correction.
    pub dropped: Vec<Dropped>,
    /// The parts of the document that got no answer.
    pub gaps: Vec<Gap>,
    /// The bytes of the parts for which the model's list was empty.
    pub blanks: Vec<Range<usize>>,
    /// Every call that was made, part by part.
    pub attempts: Vec<Attempt>,
}

/// A part of the document that was not annotated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gap {
    /// Its bytes.
    pub range: Range<usize>,
    /// Why.
    pub error: Error,
}

/// Progress on a document.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AnnotateEvent {
    /// An annotation has closed, and its anchor has been checked.
    Annotation(Box<Annotation>),
    /// Discard every earlier annotation. Those that still stand follow.
    Restart,
    /// The result, which ends the stream.
    Done(Annotated),
}

impl Assistant {
    /// Annotates `document`. If some of its parts fail, the rest are kept: see [`Annotated::gaps`].
    ///
    /// # Errors
    /// If the document is empty, the persona is unknown, or parts fail and none gives an annotation.
    pub async fn annotate(&self, document: &str, lens: &Lens) -> Result<Annotated, Error> {
        Run::new(self, document, lens, None)?.all().await
    }

    /// Annotates `document`, and gives each annotation as it closes.
    pub fn annotate_stream<'a>(
        &'a self,
        document: &'a str,
        lens: &'a Lens,
    ) -> BoxStream<'a, Result<AnnotateEvent, Error>> {
        event_stream(move |events| async move {
            let annotated = Run::new(self, document, lens, Some(&events))?.all().await?;
            events.emit(AnnotateEvent::Done(annotated)).await;
            Ok(())
        })
    }
}

struct Run<'a> {
    assistant: &'a Assistant,
    document: Arc<Document>,
    words: Vec<Words>,
    mode: Mode,
    system: String,
    item_schema: Arc<dyn Schema>,
    events: Option<&'a Emitter<AnnotateEvent>>,
    shown: Mutex<Shown>,
}

#[derive(Default)]
struct Shown {
    /// What has been streamed and still stands, by the start of its part.
    parts: BTreeMap<usize, Vec<Annotation>>,
    /// A restart repeats all that stands. After one, annotations wait until their part has kept
    /// them, or a server that breaks each stream would make the output quadratic.
    has_restarted: bool,
}

/// The work on one part.
struct Part {
    range: Range<usize>,
    collector: Collector<Notes>,
    attempts: Vec<Attempt>,
}

impl<'a> Run<'a> {
    fn new(
        assistant: &'a Assistant,
        document: &'a str,
        lens: &Lens,
        events: Option<&'a Emitter<AnnotateEvent>>,
    ) -> Result<Self, Error> {
        let (system, persona) = assistant.prompts.for_lens(lens)?;
        require("document", document)?;
        let item_schema = assistant.compile(&items::schema(lens.mode, &persona))?;
        Ok(Self {
            assistant,
            document: Document::new(document).into(),
            words: markdown::visible(document),
            mode: lens.mode,
            system,
            item_schema,
            events,
            shown: Mutex::default(),
        })
    }

    async fn all(self) -> Result<Annotated, Error> {
        let ranges = split::parts(&self.document.text, self.assistant.part_bytes);
        let pool = Pool::new(self.assistant, ranges.len());
        let work: Vec<_> = ranges.into_iter().map(|range| self.part(range, &pool)).collect();
        let mut parts: Vec<_> =
            stream::iter(work).buffer_unordered(self.assistant.concurrency.get()).collect().await;
        parts.sort_by_key(|(start, _)| *start);

        let mut all = Annotated::default();
        for (_, part) in parts {
            all.annotations.extend(part.annotations);
            all.dropped.extend(part.dropped);
            all.gaps.extend(part.gaps);
            all.blanks.extend(part.blanks);
            all.attempts.extend(part.attempts);
        }
        all.annotations.sort_by_key(|annotation| (annotation.range.start, annotation.range.end));
        match all.gaps.first() {
            Some(gap) if all.annotations.is_empty() => Err(gap.error.clone()),
            _ => Ok(all),
        }
    }

    /// Where a part starts, and all that came of it.
    async fn part(&self, range: Range<usize>, pool: &Pool<'_>) -> (usize, Annotated) {
        let finder = Finder::new(self.document.clone(), &self.words, range.clone());
        let collector = Collector::new(Notes::new(finder, self.mode, self.item_schema.clone()));
        let mut part = Part { range, collector, attempts: Vec::new() };
        let failure = self.gather(&mut part, pool).await.err();
        self.show_kept(&part).await;
        pool.count_part();

        let Part { range, collector, attempts } = part;
        let mut result = Annotated { attempts, ..Annotated::default() };
        result.annotations = collector.read(|notes| notes.good.clone());
        result.dropped = collector.read(|notes| notes.bad.clone());
        match failure {
            Some(error) => result.gaps.push(Gap { range: range.clone(), error }),
            None if result.annotations.is_empty() => result.blanks.push(range.clone()),
            None => {}
        }
        (range.start, result)
    }

    /// Fills the part's collector, from the cache or from the model.
    async fn gather(&self, part: &mut Part, pool: &Pool<'_>) -> Result<(), Error> {
        let text = enclose("document", &self.document.text[part.range.clone()]);
        let request = self.assistant.request(&self.system, text, SAMPLING);
        if let Some(replies) = self.assistant.recall(&request).await {
            for reply in &replies {
                part.collector.add(reply);
            }
            return part.collector.read(Notes::require_usable);
        }
        let list = shape::list(self.item_schema.source().as_str(), 1, MOST);
        let question = self.assistant.ask_for_list(request, KEY, "anchor", list)?;
        let question = question.with_check(part.collector.clone());
        pool.run(self.ask(&question, part)).await?;
        part.collector.read(Notes::require_usable)?;
        self.assistant.remember(&question.request, part.collector.replies());
        Ok(())
    }

    async fn ask(&self, question: &Question, part: &mut Part) -> Result<(), Error> {
        let answer = match self.events {
            None => self.assistant.model.ask(question).await,
            Some(_) => self.follow(question, part).await,
        };
        part.attempts.extend_from_slice(
            answer.as_ref().map_or_else(|error| &error.attempts, |answer| &answer.attempts),
        );
        match answer {
            // A correction that fails loses nothing that the first reply gave.
            Err(error) if !part.collector.has_begun() => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Asks, and streams each annotation as it closes. Those of a correction wait until it has been sorted.
    async fn follow(&self, question: &Question, part: &Part) -> Result<Answer, AskError> {
        let mut events = self.assistant.model.ask_stream(question);
        while let Some(event) = events.try_next().await? {
            match event {
                AskEvent::Item(item) if !part.collector.has_begun() => {
                    let annotation = part.collector.read(|notes| notes.read(item.value.view()));
                    let mut shown = self.shown.lock().await;
                    if !shown.has_restarted {
                        self.show(&mut shown, part, annotation.ok().as_slice()).await;
                    }
                }
                AskEvent::Restart => self.show_kept(part).await,
                AskEvent::Answer(answer) => return Ok(answer),
                _ => {}
            }
        }
        Err(AskError::new(
            AskErrorKind::Unavailable,
            "the stream ended without an answer; try again",
        ))
    }

    /// Brings the stream in line with the annotations of `part` that have been kept.
    async fn show_kept(&self, part: &Part) {
        let Some(events) = self.events else { return };
        let kept = part.collector.read(|notes| notes.good.clone());
        let mut shown = self.shown.lock().await;
        let own = shown.parts.entry(part.range.start).or_default();
        let count = own.len();
        own.retain(|old| kept.iter().any(|new| new.id == old.id));
        if own.len() < count {
            shown.has_restarted = true;
            events.emit(AnnotateEvent::Restart).await;
            for annotation in shown.parts.values().flatten() {
                events.emit(AnnotateEvent::Annotation(annotation.clone().into())).await;
            }
        }
        self.show(&mut shown, part, &kept).await;
    }

    /// Streams those of `annotations` that have not been.
    async fn show(&self, shown: &mut Shown, part: &Part, annotations: &[Annotation]) {
        let Some(events) = self.events else { return };
        let own = shown.parts.entry(part.range.start).or_default();
        for annotation in annotations {
            if own.iter().all(|old| old.id != annotation.id) {
                own.push(annotation.clone());
                events.emit(AnnotateEvent::Annotation(annotation.clone().into())).await;
            }
        }
    }
}
