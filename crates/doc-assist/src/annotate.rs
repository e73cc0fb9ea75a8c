//! Annotating a document, part by part.

use std::{ops::Range, sync::Arc};

use futures_util::TryStreamExt;
use llm_core::{
    Answer, AskError, AskErrorKind, AskEvent, Attempt, BoxStream, Emitter, Question, Schema,
    event_stream,
    text::{enclose, excerpt},
};

use crate::{
    Annotation, Assistant, Error, Lens, Mode,
    anchor::Finder,
    error::require,
    harvest::Harvest,
    items,
    notes::{KEY, MOST, Notes},
    shape, split,
};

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
    /// Every call that was made.
    pub attempts: Vec<Attempt>,
}

/// An item that could not be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// Its anchor, as the model gave it.
    pub quote: String,
    /// Its note, if it had one.
    pub note: Option<String>,
    /// What was wrong.
    pub reason: String,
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
    pub async fn annotate(&self, document: &str, lens: &Lens) -> Result<Annotated, Error> {
        Run::new(self, document, lens, None)?.all().await
    }

    /// The same, with each annotation as it closes.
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
    document: Arc<str>,
    mode: Mode,
    system: String,
    item_schema: Arc<dyn Schema>,
    events: Option<&'a Emitter<AnnotateEvent>>,
    /// The ids that have been streamed for the current part.
    shown: Vec<String>,
    result: Annotated,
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
            document: document.into(),
            mode: lens.mode,
            system,
            item_schema,
            events,
            shown: Vec::new(),
            result: Annotated::default(),
        })
    }

    async fn all(mut self) -> Result<Annotated, Error> {
        for range in split::parts(&self.document.clone(), self.assistant.part_bytes) {
            let lasting =
                self.result.gaps.last().map(|gap| gap.error.clone()).filter(Error::is_lasting);
            let outcome = match lasting {
                Some(error) => Err(error),
                None => self.part(range.clone()).await,
            };
            if let Err(error) = outcome {
                self.take_back().await;
                self.result.gaps.push(Gap { range, error });
            }
        }
        self.result
            .annotations
            .sort_by_key(|annotation| (annotation.range.start, annotation.range.end));
        match self.result.gaps.first() {
            Some(gap) if self.result.annotations.is_empty() => Err(gap.error.clone()),
            _ => Ok(self.result),
        }
    }

    async fn part(&mut self, range: Range<usize>) -> Result<(), Error> {
        let request = self.assistant.request(
            &self.system,
            enclose("document", &self.document[range.clone()]),
            0.3,
            4096,
        );
        let list = shape::list(self.item_schema.source().as_str(), 1, MOST);
        let finder = Finder::new(self.document.clone(), range.clone());
        let harvest = Harvest::new(Notes::new(finder, self.mode, self.item_schema.clone()));
        let question =
            self.assistant.ask_for_list(request, KEY, "anchor", list)?.with_check(harvest.clone());
        let answer = match self.events {
            None => self.assistant.model.ask(&question).await,
            Some(_) => self.follow(&question, &harvest).await,
        };
        self.result.attempts.extend_from_slice(
            answer.as_ref().map_or_else(|error| &error.attempts, |answer| &answer.attempts),
        );
        match answer {
            Ok(answer) => harvest.ensure(&answer.value),
            // A correction that fails loses nothing that the first reply gave.
            Err(_) if harvest.has_begun() => {}
            Err(error) => return Err(error.into()),
        }
        self.show_kept(&harvest).await;

        let (good, bad) = harvest.read(|notes| (notes.good.clone(), notes.bad.clone()));
        let unusable = bad.first().filter(|_| good.is_empty()).map(|first| {
            let (count, quote) = (bad.len(), excerpt(&first.quote, 60));
            Error::Unusable(format!("none of the model's {count} annotations can be used (\"{quote}\": {}); try a stronger model", first.reason))
        });
        self.result.blanks.extend((good.is_empty() && bad.is_empty()).then_some(range));
        self.result.annotations.extend(good);
        self.result.dropped.extend(bad);
        self.shown.clear();
        unusable.map_or(Ok(()), Err)
    }

    /// Asks, and streams each annotation as it closes. Those of a correction wait until it has been sorted.
    async fn follow(
        &mut self,
        question: &Question,
        harvest: &Harvest<Notes>,
    ) -> Result<Answer, AskError> {
        let mut events = self.assistant.model.ask_stream(question);
        while let Some(event) = events.try_next().await? {
            match event {
                AskEvent::Item(item) if !harvest.has_begun() => {
                    let annotation = harvest.read(|notes| notes.read(item.value.view()));
                    self.show(annotation.ok().as_slice()).await;
                }
                AskEvent::Restart => self.show_kept(harvest).await,
                AskEvent::Answer(answer) => return Ok(answer),
                _ => {}
            }
        }
        Err(AskError::new(
            AskErrorKind::Unavailable,
            "the stream ended without an answer; try again",
        ))
    }

    /// Brings the stream in line with the annotations that have been kept.
    async fn show_kept(&mut self, harvest: &Harvest<Notes>) {
        let good = harvest.read(|notes| notes.good.clone());
        if self.shown.iter().any(|id| good.iter().all(|annotation| annotation.id != *id)) {
            self.take_back().await;
        }
        self.show(&good).await;
    }

    /// Streams those of `annotations` that have not been.
    async fn show(&mut self, annotations: &[Annotation]) {
        let Some(events) = self.events else { return };
        for annotation in annotations {
            if !self.shown.contains(&annotation.id) {
                self.shown.push(annotation.id.clone());
                events.emit(AnnotateEvent::Annotation(annotation.clone().into())).await;
            }
        }
    }

    /// Takes back what was streamed for the current part.
    async fn take_back(&mut self) {
        let Some(events) = self.events.filter(|_| !std::mem::take(&mut self.shown).is_empty())
        else {
            return;
        };
        events.emit(AnnotateEvent::Restart).await;
        for annotation in &self.result.annotations {
            events.emit(AnnotateEvent::Annotation(annotation.clone().into())).await;
        }
    }
}
