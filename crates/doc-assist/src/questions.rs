//! Multiple-choice questions that clarify what a writer wants.

use std::sync::Arc;

use llm_core::{AskErrorKind, Json, Schema, json::View, text::head};
use serde::{Deserialize, Serialize};

use crate::{
    Assistant, Chat, Error,
    assistant::Sampling,
    collector::{Collector, Items},
    error::explain_length,
    shape::{self, list, object, string, text},
};

const SAMPLING: Sampling = Sampling { temperature: 0.8, max_tokens: 1536 };
const COUNT: usize = 5;
const KEY: &str = "questions";

/// Five questions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Questions {
    /// The model's own come first.
    pub questions: Vec<ClarifyingQuestion>,
    /// Why stock questions had to stand in, if any did.
    pub shortfall: Option<Error>,
}

/// One question.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClarifyingQuestion {
    /// What is asked.
    pub question: String,
    /// Its topic, in at most 12 characters.
    pub header: String,
    /// Two to four answers, with the recommended one first.
    pub options: Vec<Choice>,
    /// Whether it is a stock question, and not the model's.
    #[serde(default, rename = "stock")]
    pub is_stock: bool,
}

/// One answer on offer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Choice {
    /// The answer, in at most 60 characters.
    pub label: String,
    /// Its trade-off, in at most 120. It is empty if the model gave none.
    pub description: String,
}

/// `text` within `limit` characters, with a mark if it was shortened.
fn clip(text: &str, limit: usize) -> String {
    if head(text, limit) == text {
        text.into()
    } else {
        format!("{}…", head(text, limit - 1).trim_end())
    }
}

fn read(item: View, schema: &dyn Schema) -> Option<ClarifyingQuestion> {
    schema.reject_echo(&item.into()).ok()?;
    let mut options = Vec::<Choice>::new();
    for option in item.get_any_case("options")?.items()? {
        let label = clip(
            text(option, &["label"]).or_else(|| option.string()).unwrap_or_default().trim(),
            60,
        );
        if !label.is_empty()
            && options.iter().all(|other| other.label.to_lowercase() != label.to_lowercase())
            && options.len() < 4
        {
            options.push(Choice {
                label,
                description: clip(&text(option, &["description"]).unwrap_or_default(), 120),
            });
        }
    }
    let header = head(&text(item, &["header"])?, 12).trim_end().to_owned();
    (options.len() >= 2).then_some(ClarifyingQuestion {
        question: text(item, &["question"])?,
        header,
        options,
        is_stock: false,
    })
}

/// The model's usable questions so far.
struct Usable {
    questions: Vec<ClarifyingQuestion>,
    item_schema: Arc<dyn Schema>,
}

impl Items for Usable {
    fn add(&mut self, reply: &Json) -> Option<String> {
        let items = shape::items(reply.view(), KEY, "question").unwrap_or_default();
        for new in items.into_iter().filter_map(|item| read(item, &*self.item_schema)) {
            let is_same = |old: &ClarifyingQuestion| {
                old.question.to_lowercase() == new.question.to_lowercase()
            };
            if self.questions.len() < COUNT && !self.questions.iter().any(is_same) {
                self.questions.push(new);
            }
        }
        let count = self.questions.len();
        (count < COUNT).then(|| {
            format!("only {count} of its questions will do. Send five different questions, each with a header and two to four different options")
        })
    }

    fn is_empty(&self) -> bool {
        self.questions.is_empty()
    }
}

impl Assistant {
    /// Questions about the piece that `chat` asks for. If the model gives too few, even after one
    /// correction, stock questions stand in, and the result says so.
    ///
    /// # Errors
    /// If the message is empty, or no model replies at all.
    pub async fn questions(&self, chat: &Chat) -> Result<Questions, Error> {
        let option = object(&[
            ("label", string("the answer, in a few words")),
            ("description", string("what it gains and what it costs")),
        ]);
        let item = object(&[
            ("question", string("what you ask the writer")),
            ("header", string("the topic, in one word")),
            ("options", list(&option, 2, 4)),
        ]);
        let turn = chat.turn(usize::MAX)?;
        let request = chat.complete(self.request(self.prompts.get("mcq_prompt"), turn, SAMPLING));
        let collector =
            Collector::new(Usable { questions: Vec::new(), item_schema: self.compile(&item)? });
        let question = self.ask_for_list(request, KEY, "question", list(&item, COUNT, COUNT))?;
        let answer = self.model.ask(&question.with_check(collector.clone())).await;
        // Stock questions make up for a weak model, and not for a bad key or a dead server.
        if let Err(error) = &answer
            && error.kind != AskErrorKind::NoValidAnswer
            && !collector.has_begun()
        {
            return Err(explain_length(error.clone().into(), chat.document_tokens()));
        }

        let mut questions = collector.read(|usable| usable.questions.clone());
        let shortfall = match answer {
            _ if questions.len() == COUNT => None,
            Ok(_) => Some(Error::TooFewQuestions(questions.len())),
            Err(error) => Some(error.into()),
        };

        let mut stock: Vec<ClarifyingQuestion> =
            serde_json::from_str(include_str!("../stock-questions.json")).unwrap_or_default();
        stock.retain(|stock| {
            questions.iter().all(|own| !own.header.eq_ignore_ascii_case(&stock.header))
        });
        questions
            .extend(stock.into_iter().map(|stock| ClarifyingQuestion { is_stock: true, ..stock }));
        questions.truncate(COUNT);
        Ok(Questions { questions, shortfall })
    }
}
