//! `ladder ask --batch`.

use std::{num::NonZeroU32, path::Path, sync::Arc};

use ladder::{
    Json, Question, Schema,
    llm_batch::{
        Batch, Job,
        input::{MAX_RECORD, Record},
    },
    llm_core::{AskError, AskErrorKind, Message, text::excerpt},
};

use super::{Args, image};
use crate::{
    asking::Asking,
    batch::{self, Cached},
    bulk::{self, Progress},
    failure::Outcome,
    input::Input,
    options, output,
};

/// The fields of a line. The last two are not sent: `expect` is for `ladder tune`, and `metadata` for the user.
pub const FIELDS: [&str; 11] = [
    "prompt", "input", "id", "schema", "system", "images", "temperature", "max_tokens", "seed",
    "expect", "metadata",
];
/// How many lines are read ahead of those that are being asked.
const AHEAD: usize = 32;

/// Makes a question of each line. The flags give what a line does not.
pub struct Questions {
    pub template: Question,
    pub images: Vec<Json>,
    pub schemas: Cached<Schema>,
}

impl Questions {
    pub fn of(&mut self, line: &Record) -> Result<Question, String> {
        if !line.is_row
            && let Some(name) = line.names().find(|name| !FIELDS.contains(&name.as_str()))
        {
            return Err(format!(
                "line {} has \"{}\", which would not be sent; put it in \"prompt\" or \"input\", or else under \"metadata\"",
                line.number,
                excerpt(&name, 60)
            ));
        }
        let prompt = match (line.field("prompt")?, line.decoded::<String>("input", "a string")?) {
            (None, Some(input)) => input,
            (_, Some(input)) => format!("{}\n\n{input}", line.text("prompt")?),
            (_, None) => line.text("prompt")?,
        };
        let mut question = self.template.clone();
        question.schema = self.schemas.of(line)?.map(|schema| Arc::new(schema) as _);
        let request = &mut question.request;
        if let Some(system) = line.decoded::<String>("system", "a string")? {
            request.messages = vec![Message::system(system)];
        }
        if let Some(temperature) = line.decoded::<f64>("temperature", "a number from 0 to 2")? {
            let temperature = options::temperature(&temperature.to_string());
            request.temperature = Some(temperature.map_err(|remedy| {
                format!("line {} has a bad \"temperature\"; {remedy}", line.number)
            })?);
        }
        let max_tokens = line.decoded("max_tokens", "a whole number above 0")?;
        request.max_tokens = max_tokens.map(NonZeroU32::get).or(request.max_tokens);
        request.seed = line.decoded("seed", "a whole number")?.or(request.seed);
        let images = match line.decoded::<Vec<String>>("images", "a list of files or URLs")? {
            Some(names) => &names.iter().map(|name| image::part(name)).collect::<Outcome<_>>()?,
            None => &self.images,
        };
        request.messages.push(Message::user(image::before(images, prompt)));
        Ok(question)
    }
}

pub async fn run(args: &Args, mut questions: Questions, asking: &Asking) -> Outcome {
    let path = args.prompt.as_deref().map(Path::new);
    let jobs = batch::lines(Input::open(path)?, MAX_RECORD).map(move |line| {
        let line = line?;
        let question =
            questions.of(&line).map_err(|why| AskError::new(AskErrorKind::BadQuestion, why));
        Ok(Job { label: line.label(None), question })
    });
    let mut batch = args.bulk.apply(Batch::new(), &asking.ladder);
    if let Some(out) = &args.out {
        batch = batch.with_reports(out)?;
    }
    let progress = Progress::new(path.and_then(count_lines), args.out.is_some());
    let print = |report: ladder::llm_batch::Report| match args.out {
        Some(_) => Ok(()),
        None => output::json(report.json.as_str()),
    };
    let outcome =
        progress.run(&mut batch, asking.asker(), bulk::read_ahead(jobs, AHEAD), print).await;
    bulk::require_all(progress.conclude(batch, &asking.ladder, outcome)?, "line")
}

/// How many lines a file has, if anyone is watching the progress.
fn count_lines(path: &Path) -> Option<usize> {
    if !path.is_file() || !output::is_watched() {
        return None;
    }
    Some(batch::lines(Input::file(path).ok()?, MAX_RECORD).count())
}
