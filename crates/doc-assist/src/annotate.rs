//! Annotating a document, part by part.

use std::{ops::Range, sync::Arc};

use futures_util::TryStreamExt;
use llm_core::{
    AskEvent, Attempt, BoxStream, Emitter, Json, Question, Schema, event_stream,
    json::{View, quote},
    text::{enclose, excerpt},
};

use crate::{
    Annotation, Assistant, Error, Lens, Mode, anchor::Finder, error::require, items, shape, split,
};

const KEY: &str = "annotations";
/// The most annotations that are asked for in one part.
const MOST: usize = 8;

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
    document: &'a str,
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
            document,
            mode: lens.mode,
            system,
            item_schema,
            events,
            shown: Vec::new(),
            result: Annotated::default(),
        })
    }

    async fn all(mut self) -> Result<Annotated, Error> {
        for range in split::parts(self.document, self.assistant.part_bytes) {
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
        let question = self.assistant.ask_for_list(request, KEY, "anchor", list)?;
        let finder = Finder::new(self.document, range.clone());
        let reply = self.ask(&question, &finder, true).await?;
        let (mut good, mut bad) = self.sort(&reply, &finder);
        if self.shown.iter().any(|id| good.iter().all(|annotation| annotation.id != *id)) {
            self.take_back().await;
        }
        self.show(&good).await;

        if !bad.is_empty()
            && let Ok(reply) =
                self.ask(&shape::corrected(question, &reply, complaint(&bad)), &finder, false).await
        {
            let (mut mended, still_bad) = self.sort(&reply, &finder);
            // Models often send the good items again, a little changed.
            let is_resent = |new: &Annotation| {
                let overlaps = |old: &Annotation| {
                    old.range.start < new.range.end && new.range.start < old.range.end
                };
                let repeats = |old: &Annotation| {
                    old.range == new.range || old.content == new.content && overlaps(old)
                };
                good.iter().any(|old| {
                    old.id == new.id || repeats(old) && !bad.iter().any(|old| is_mended(old, new))
                })
            };
            mended.retain(|new| !is_resent(new));
            for new in &mended {
                bad.iter().position(|old| is_mended(old, new)).map(|at| bad.remove(at));
            }
            let also_bad: Vec<_> = still_bad.into_iter().filter(|new| !bad.contains(new)).collect();
            bad.extend(also_bad);
            self.show(&mended).await;
            good.extend(mended);
        }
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

    async fn ask(
        &mut self,
        question: &Question,
        finder: &Finder<'_>,
        may_stream: bool,
    ) -> Result<Json, Error> {
        let model = &*self.assistant.model;
        let answer = match self.events.filter(|_| may_stream) {
            None => model.ask(question).await,
            Some(_) => {
                let mut stream = model.ask_stream(question);
                loop {
                    match stream.try_next().await {
                        Ok(Some(AskEvent::Item(item))) => {
                            self.show(self.read(item.value.view(), finder).ok().as_slice()).await
                        }
                        Ok(Some(AskEvent::Restart)) => self.take_back().await,
                        Ok(Some(AskEvent::Answer(answer))) => break Ok(answer),
                        Ok(Some(_)) => {}
                        Ok(None) => {
                            return Err(Error::Unusable(
                                "the stream ended without an answer; try again".into(),
                            ));
                        }
                        Err(error) => break Err(error),
                    }
                }
            }
        };
        self.result.attempts.extend_from_slice(
            answer.as_ref().map_or_else(|error| &error.attempts, |answer| &answer.attempts),
        );
        Ok(answer?.value)
    }

    fn read(&self, item: View, finder: &Finder) -> Result<Annotation, Dropped> {
        items::read(item, self.mode, finder, &*self.item_schema)
    }

    /// A reply's good items, each once, and its bad ones.
    fn sort(&self, reply: &Json, finder: &Finder) -> (Vec<Annotation>, Vec<Dropped>) {
        let (mut good, mut bad) = (Vec::<Annotation>::new(), Vec::new());
        for item in shape::items(reply.view(), KEY, "anchor").unwrap_or_default() {
            match self.read(item, finder) {
                Ok(new) if good.iter().all(|old| old.id != new.id) => good.push(new),
                Err(new) if !bad.contains(&new) => bad.push(new),
                _ => {}
            }
        }
        (good, bad)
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

/// Whether `new` is the correction of `old`: it has the same note, or gives `old` the note that it lacked.
fn is_mended(old: &Dropped, new: &Annotation) -> bool {
    old.note.as_ref().map_or(old.quote.to_lowercase() == new.anchor.exact.to_lowercase(), |note| {
        *note == new.content.note
    })
}

fn complaint(bad: &[Dropped]) -> String {
    let lines: String = bad
        .iter()
        .take(4 * MOST)
        .map(|item| format!("\n- {}: {}", quote(&excerpt(&item.quote, 200)), item.reason))
        .collect();
    format!(
        "These annotations cannot be used:{lines}\nSend only these again, corrected. Copy each anchor letter for letter from the document."
    )
}
