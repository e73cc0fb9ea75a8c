//! From a call as it was found, to one that can be run or the reason why not.

use std::collections::HashSet;

use llm_core::{
    FinishReason, Json, Repair, RepairError, RepairKind, Repaired, Schema, Stopped, text::excerpt,
};

use crate::{
    Call, CallError, CallErrorKind, Toolbox,
    call::{Arguments, RawCall},
    defaults,
    format::object,
};

/// What is wrong, and any detail.
pub type Fault = (CallErrorKind, String);

impl Toolbox {
    /// Checks `arguments`, which may be broken JSON, as a call to the tool `name`. Its id is left empty.
    pub fn validate(&self, name: &str, arguments: &str) -> Result<Call, CallError> {
        self.check(RawCall::new(name, arguments, false), arguments.to_owned())
    }

    /// The best reading of `text`, however doubtful.
    pub(crate) fn repair(&self, text: &str) -> Option<Repaired> {
        self.repairer.repair(text, None, Stopped::Unknown).ok()
    }

    /// The JSON in `text`, if it is whole and no guess. Servers call cut output finished, so
    /// missing brackets are forgiven only if a marker shows that the text `is_closed`.
    pub(crate) fn read(
        &self,
        text: &str,
        is_closed: bool,
        schema: Option<&dyn Schema>,
    ) -> Result<Repaired, Fault> {
        let finish = is_closed.then_some(&FinishReason::Stop);
        let stopped = Stopped::from(finish);
        let read = self.repairer.repair(text, None, stopped).map_err(|error| match error {
            RepairError::NoAnswer if !is_closed && text.trim().len() <= 1 => {
                (CallErrorKind::CutOff, String::new())
            }
            error => (CallErrorKind::Malformed, error.to_string()),
        })?;
        if !read.is_whole(finish) {
            return Err((CallErrorKind::CutOff, String::new()));
        }
        if skips_opening(text, &read) {
            let kind = if is_closed { CallErrorKind::Malformed } else { CallErrorKind::CutOff };
            return Err((kind, String::new()));
        }
        // The schema's keys may settle a close call.
        if read.guess().is_some()
            && schema.is_some()
            && let Ok(guided) = self.repairer.repair(text, schema, stopped)
            && guided.is_whole(finish)
            && !skips_opening(text, &guided)
        {
            return refuse_guess(guided);
        }
        refuse_guess(read)
    }

    pub(crate) fn check(&self, raw: RawCall, source: String) -> Result<Call, CallError> {
        let name = raw.name.clone();
        self.sound(raw).map_err(|(kind, detail)| {
            let subject = name.as_deref().map_or("A tool call".to_owned(), |name| format!("The call to {}", excerpt(name, 80)));
            let reason = match kind {
                CallErrorKind::CutOff => "it was cut off. Send it again in full, and shorter if you can",
                CallErrorKind::Malformed => "it could not be read. Send it again with the tool's name, and its arguments as valid JSON",
                CallErrorKind::UnknownTool => "there is no such tool. Use one of these exact names",
                CallErrorKind::InvalidArguments => "its arguments do not fit the tool. Correct them, and send it again",
                CallErrorKind::Guess => "its arguments are unclear. Send them again as valid JSON, with only the tool's own fields",
                CallErrorKind::OnlyInReasoning => "it stands only in the reasoning. Send it again after the reasoning has ended",
                CallErrorKind::Illustration => "it reads as an example. To run it, send it by itself",
                CallErrorKind::UnreadCall => r#"it is in a form that cannot be read. Send it again as <tool_call>{"name": …, "arguments": {…}}</tool_call>, or answer in plain words if you meant no call"#,
            };
            let detail = if detail.is_empty() { detail } else { format!(" ({detail})") };
            CallError { kind, message: format!("{subject} was not run: {reason}{detail}."), name, source }
        })
    }

    fn arguments(&self, arguments: &Arguments, schema: &dyn Schema) -> Result<Repaired, Fault> {
        match arguments {
            Arguments::Unusable(kind) => Err((*kind, String::new())),
            Arguments::Literal(text) => match Json::new(text.as_str()) {
                Ok(value) => Ok(Repaired::exact(value)),
                Err(error) => Err((CallErrorKind::Malformed, error.to_string())),
            },
            Arguments::Text { text, is_closed } => {
                let is_absent = text.trim() == "null" || (*is_closed && text.trim().is_empty());
                self.read(if is_absent { "{}" } else { text }, *is_closed, Some(schema))
            }
        }
    }

    fn sound(&self, raw: RawCall) -> Result<Call, Fault> {
        if let Arguments::Unusable(kind) = raw.arguments {
            return Err((kind, String::new()));
        }
        let name = raw.name.ok_or((CallErrorKind::Malformed, String::new()))?;
        let names =
            || self.declarations().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", ");
        let tool = self.find(&name).ok_or_else(|| (CallErrorKind::UnknownTool, names()))?;
        let read =
            without_empty_key(self.arguments(&raw.arguments, &*tool.schema)?, &*tool.schema)?;
        let keys = read.value.view().members().unwrap_or_default();
        if keys.iter().map(|(key, _)| key.string()).collect::<HashSet<_>>().len() < keys.len() {
            return Err((CallErrorKind::Guess, "a key is repeated".into()));
        }
        let invalid = |violations: llm_core::Violations| {
            (CallErrorKind::InvalidArguments, violations.to_string())
        };
        let fitted = refuse_guess(tool.schema.fit(&read.value).map_err(invalid)?)?;
        if fitted.value.view().members().is_none() {
            return Err((CallErrorKind::InvalidArguments, "they must be an object".into()));
        }
        tool.schema.reject_echo(&fitted.value).map_err(invalid)?;
        let (arguments, defaults): (Json, _) =
            defaults::fill(&fitted.value, &*tool.schema).unwrap_or((fitted.value, Vec::new()));
        let mut repairs: Vec<RepairKind> = Vec::new();
        for kind in raw
            .repairs
            .into_iter()
            .chain(read.repairs.iter().chain(&fitted.repairs).map(|repair| repair.kind))
        {
            if !repairs.contains(&kind) {
                repairs.push(kind);
            }
        }
        Ok(Call {
            id: raw.id.unwrap_or_default(),
            name: tool.tool.name.clone(),
            arguments,
            repairs,
            defaults,
            extra: raw.extra,
        })
    }
}

/// A parameter with no name is how models fill a call that needs none. With a value, its name was lost.
fn without_empty_key(mut read: Repaired, schema: &dyn Schema) -> Result<Repaired, Fault> {
    let mut members = read.value.view().members().unwrap_or_default();
    let nameless = members.iter().position(|(key, _)| key.as_str() == "\"\"");
    let Some(at) = nameless else { return Ok(read) };
    if schema.has_key("") {
        return Ok(read);
    }
    let (_, value) = members.remove(at);
    if !matches!(value.as_str(), "\"\"" | "{}" | "null") {
        return Err((CallErrorKind::Malformed, "an argument has no name".into()));
    }
    let rest = object(members.iter().map(|(key, value)| (key.as_str(), value.as_str())));
    read.value = Json::new(rest).unwrap_or_default();
    read.repairs.push(Repair::new(RepairKind::NullOmitted, 0..0));
    Ok(read)
}

/// Whether the repairer passed over the bracket that `text` opens with, for a value inside it.
fn skips_opening(text: &str, read: &Repaired) -> bool {
    let opening = text.len() - text.trim_start().len();
    text[opening..].starts_with(['{', '['])
        && read.repairs.iter().any(|repair| {
            matches!(repair.kind, RepairKind::Prose | RepairKind::Reasoning)
                && (repair.start..repair.end).contains(&opening)
        })
}

fn refuse_guess(read: Repaired) -> Result<Repaired, Fault> {
    match read.guess() {
        Some(did) => Err((CallErrorKind::Guess, format!("reading them {did}"))),
        None => Ok(read),
    }
}
