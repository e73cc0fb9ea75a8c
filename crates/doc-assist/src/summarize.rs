//! A summary of each page, or of each section.

use std::{collections::BTreeMap, ops::Range};

use futures_util::{StreamExt, future::join_all, stream};
use llm_core::{BoxStream, Emitter, Json, event_stream, text::enclose};

use crate::{
    Assistant, Error,
    assistant::Sampling,
    error::require,
    pool::Pool,
    sections::{self, Section},
    shape, split,
};

const SAMPLING: Sampling = Sampling { temperature: 0.3, max_tokens: 1024 };
const KEY: &str = "summary";
const MAX_CHARACTERS: usize = 600;
/// Two summaries, at four bytes to a character, must fit in one part, or their number might never shrink.
const LEAST_MERGED: usize = 9 * MAX_CHARACTERS;

/// What one page or section says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PageSummary {
    /// Its number, from 1.
    pub page: usize,
    /// One or two sentences, or none if it is blank.
    pub summary: Result<Option<String>, Error>,
    /// A section's heading, without its markup.
    pub heading: Option<String>,
    /// Its bytes in the document.
    pub range: Range<usize>,
    /// What each of its parts says, if it took several requests. If one fails, the others are still here.
    pub parts: Vec<PartSummary>,
}

/// What one part of a long page or section says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PartSummary {
    /// Its bytes in the document.
    pub range: Range<usize>,
    /// One or two sentences.
    pub summary: Result<String, Error>,
}

impl Assistant {
    /// Sums up each page of `document`, in order. Pages are separated by form feeds, and one that
    /// fails does not stop the rest.
    pub fn summarize<'a>(&'a self, document: &'a str) -> BoxStream<'a, Result<PageSummary, Error>> {
        event_stream(move |events| async move {
            require("document", document)?;
            self.summarize_each(document, sections::pages(document), &events).await;
            Ok(())
        })
    }

    /// Sums up each section of `document`, in order. One starts at a Markdown heading or at a line such as "CHAPTER IV."
    pub fn summarize_sections<'a>(
        &'a self,
        document: &'a str,
    ) -> BoxStream<'a, Result<PageSummary, Error>> {
        event_stream(move |events| async move {
            require("document", document)?;
            let sections = sections::by_heading(document);
            if sections.is_empty() {
                return Err(Error::NoHeadings);
            }
            self.summarize_each(document, sections, &events).await;
            Ok(())
        })
    }

    async fn summarize_each(
        &self,
        document: &str,
        sections: Vec<Section>,
        events: &Emitter<PageSummary>,
    ) {
        let parts: Vec<_> =
            sections.iter().map(|section| section.parts(document, self.part_bytes)).collect();
        let pool = &Pool::new(self, parts.iter().map(Vec::len).sum());
        let mut work = Vec::new();
        for (page, (Section { heading, range, .. }, parts)) in
            (1..).zip(sections.into_iter().zip(parts))
        {
            work.push(async move {
                let parts = parts.into_iter().map(|part| self.summarize_part(document, part, pool));
                let mut parts = join_all(parts).await;
                let summary = self.merge(&parts, pool).await;
                if parts.len() == 1 {
                    parts.clear();
                }
                PageSummary { page, summary, heading, range, parts }
            });
        }
        // A slow page holds back the results after it, but not their requests.
        let mut finished = stream::iter(work).buffer_unordered(self.concurrency.get());
        let mut early = BTreeMap::new();
        let mut next = 1;
        while let Some(summary) = finished.next().await {
            early.insert(summary.page, summary);
            while let Some(summary) = early.remove(&next) {
                events.emit(summary).await;
                next += 1;
            }
        }
    }

    async fn summarize_part(
        &self,
        document: &str,
        range: Range<usize>,
        pool: &Pool<'_>,
    ) -> PartSummary {
        let summary = self.summarize_text(&document[range.clone()], pool).await;
        pool.count_part();
        PartSummary { range, summary }
    }

    /// Sums up the summaries of `parts`, until one is left.
    async fn merge(&self, parts: &[PartSummary], pool: &Pool<'_>) -> Result<Option<String>, Error> {
        let mut summaries: Vec<_> =
            parts.iter().map(|part| part.summary.clone()).collect::<Result<_, _>>()?;
        while summaries.len() > 1 {
            let text = summaries.join("\n\n");
            let parts = split::parts(&text, self.part_bytes.max(LEAST_MERGED));
            let merged = parts.into_iter().map(|part| self.summarize_text(&text[part], pool));
            summaries = join_all(merged).await.into_iter().collect::<Result<_, _>>()?;
        }
        Ok(summaries.pop())
    }

    async fn summarize_text(&self, text: &str, pool: &Pool<'_>) -> Result<String, Error> {
        let read = |reply: &Json| shape::text(reply.view(), &[KEY]);
        let request =
            self.request(self.prompts.get("summary_prompt"), enclose("page", text), SAMPLING);
        if let Some(kept) = self.recall(&request).await.and_then(|replies| read(replies.first()?)) {
            return Ok(kept);
        }
        let question = self.ask_for_brief(request, KEY, MAX_CHARACTERS)?;
        let reply = pool.run(async { Ok(self.model.ask(&question).await?.value) }).await?;
        let summary = read(&reply).ok_or(Error::NoText)?;
        self.remember(&question.request, vec![reply]);
        Ok(summary)
    }
}
