//! `ladder ask --batch`.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use ladder::{
    Json, Question, Schema,
    jsonfix::Options,
    llm_core::{AskError, AskErrorKind, Message, text::excerpt},
};

use super::image;
use crate::{
    asking::Asking,
    batch::{self, Cached, Line},
    bulk::{BulkArgs, Job, Label, Plan},
    failure::Outcome,
    input::Input,
    options, output,
};

const FIELDS: [&str; 8] =
    ["prompt", "id", "schema", "system", "images", "temperature", "max_tokens", "seed"];
/// A file whose every line has a field of its own must not fill the screen.
const MAX_WARNINGS: usize = 20;

/// Makes a question of each line. The flags give what a line does not.
pub struct Questions {
    pub template: Question,
    pub images: Vec<Json>,
    pub schemas: Cached<Schema>,
}

impl Questions {
    fn of(&mut self, line: &Line) -> Result<Question, String> {
        let prompt = line.text("prompt")?;
        let mut question = self.template.clone();
        question.schema = self.schemas.of(line)?.map(|schema| std::sync::Arc::new(schema) as _);
        let request = &mut question.request;
        if let Some(system) = line.decoded::<String>("system", "a string")? {
            request.messages = vec![Message::system(system)];
        }
        if let Some(temperature) = line.field("temperature")? {
            let temperature = options::temperature(temperature.as_str());
            request.temperature = Some(temperature.map_err(|remedy| {
                format!("line {} has a bad \"temperature\"; {remedy}", line.number)
            })?);
        }
        let max_tokens = line.decoded("max_tokens", "a whole number above 0")?;
        request.max_tokens = max_tokens.map(std::num::NonZeroU32::get).or(request.max_tokens);
        request.seed = line.decoded("seed", "a whole number")?.or(request.seed);
        let images = match line.decoded::<Vec<String>>("images", "a list of files or URLs")? {
            Some(names) => &names.iter().map(|name| image::part(name)).collect::<Outcome<_>>()?,
            None => &self.images,
        };
        request.messages.push(Message::user(image::before(images, prompt)));
        Ok(question)
    }
}

pub async fn run(
    path: Option<&Path>,
    mut questions: Questions,
    args: &BulkArgs,
    asking: &Asking,
) -> Outcome {
    let mut unknown = BTreeSet::new();
    let jobs = batch::lines(Input::open(path)?, Options::MAX_BYTES).map(move |line| {
        let line = line?;
        for name in line.names().filter(|name| !FIELDS.contains(&name.as_str())) {
            if unknown.len() < MAX_WARNINGS && unknown.insert(name.clone()) {
                output::warn(&format!(
                    "\"{}\" in line {} is ignored; the fields are {}",
                    excerpt(&name, 60),
                    line.number,
                    FIELDS.join(", ")
                ));
            }
        }
        let question =
            questions.of(&line).map_err(|why| AskError::new(AskErrorKind::BadQuestion, why));
        let label = Label { source: None, id: line.id, line: Some(line.number) };
        Ok(Job { label, question, text: String::new() })
    });
    let mut print = |_, line: &str| output::json(line);
    let plan = Plan {
        args,
        asking,
        noun: "line",
        total: path.and_then(count_lines),
        journal: args.out.as_deref(),
        extractor: None,
        sink: if args.out.is_none() { Some(&mut print) } else { None },
    };
    plan.run(jobs).await
}

fn count_lines(path: &Path) -> Option<u64> {
    let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    let lines = BufReader::new(text_file::transcode(file)).split(b'\n').map_while(Result::ok);
    Some(lines.filter(|line| !line.trim_ascii().is_empty()).count() as u64)
}
