//! Multiple-choice questions that clarify what a writer wants.

use llm_core::{Json, Schema, json::View, text::head};
use serde::{Deserialize, Serialize};

use crate::{
    Assistant, Chat, Error,
    shape::{self, list, object, string, text},
};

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

fn add(questions: &mut Vec<ClarifyingQuestion>, reply: &Json, schema: &dyn Schema) {
    for new in shape::items(reply.view(), KEY, "question")
        .unwrap_or_default()
        .into_iter()
        .filter_map(|item| read(item, schema))
    {
        if questions.len() < COUNT
            && questions
                .iter()
                .all(|old| old.question.to_lowercase() != new.question.to_lowercase())
        {
            questions.push(new);
        }
    }
}

impl Assistant {
    /// Questions about the piece that `chat` asks for. If the model gives too few, even after one
    /// correction, stock questions stand in, and the result says so.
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
        let mut request = self.request(
            self.prompts.get("mcq_prompt"),
            chat.turn(usize::MAX)?,
            0.8,
            chat.max_tokens.unwrap_or(1536),
        );
        request.messages.splice(1..1, chat.history.iter().cloned());
        let (question, schema) = (
            self.ask_for_list(request, KEY, "question", list(&item, COUNT, COUNT))?,
            self.compile(&item)?,
        );

        let mut questions = Vec::new();
        let asked = async {
            let first = self.model.ask(&question).await?.value;
            add(&mut questions, &first, &*schema);
            if questions.len() < COUNT {
                let complaint = format!(
                    "Only {} of those can be used. Send five different questions, each with a header and two to four different options.",
                    questions.len()
                );
                let second = self.model.ask(&shape::corrected(question, &first, complaint)).await?;
                add(&mut questions, &second.value, &*schema);
            }
            Ok(Error::Unusable(format!(
                "the model gave {} usable questions of {COUNT}",
                questions.len()
            )))
        };
        let why = asked.await.unwrap_or_else(|error: Error| error);
        let shortfall = (questions.len() < COUNT).then_some(why);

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
