//! A summary of each page.

use llm_core::{BoxStream, event_stream, text::enclose};

use crate::{Assistant, Error, error::require, shape, split};

const MAX_CHARACTERS: usize = 600;

/// What one page says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PageSummary {
    /// Its number, from 1.
    pub page: usize,
    /// How many pages there are.
    pub pages: usize,
    /// One or two sentences, or none for a blank page.
    pub summary: Result<Option<String>, Error>,
}

impl Assistant {
    /// Sums up each page of `document`, in order. Pages are separated by form feeds, and one that
    /// fails does not stop the rest.
    pub fn summarize<'a>(&'a self, document: &'a str) -> BoxStream<'a, Result<PageSummary, Error>> {
        event_stream(move |events| async move {
            require("document", document)?;
            // pdftotext ends the last page with a form feed too.
            let text = document.trim_end_matches(['\r', '\n', ' ']);
            let (pages, mut lasting) = (text.split_terminator('\x0c').count(), None);
            for (page, text) in (1..).zip(text.split_terminator('\x0c')) {
                let summary = match lasting.clone() {
                    _ if text.trim().is_empty() => Ok(None),
                    Some(error) => Err(error),
                    None => self.summarize_page(text.to_owned()).await.map(Some),
                };
                lasting = lasting.or(summary.clone().err().filter(Error::is_lasting));
                events.emit(PageSummary { page, pages, summary }).await;
            }
            Ok(())
        })
    }

    /// A long page is summed up in parts, and then those summaries are.
    async fn summarize_page(&self, mut text: String) -> Result<String, Error> {
        // Two summaries must fit in one part, or their number might never shrink.
        let mut limit = self.part_bytes;
        loop {
            let mut summaries = Vec::new();
            for part in split::parts(&text, limit) {
                let request = self.request(
                    self.prompts.get("summary_prompt"),
                    enclose("page", &text[part]),
                    0.3,
                    1024,
                );
                let answer = self
                    .model
                    .ask(&self.ask_for_brief(request, "summary", MAX_CHARACTERS)?)
                    .await?;
                summaries.extend(shape::text(answer.value.view(), &["summary"]));
            }
            (text, limit) = (summaries.join("\n\n"), limit.max(9 * MAX_CHARACTERS));
            if summaries.len() <= 1 {
                return Ok(text);
            }
        }
    }
}
