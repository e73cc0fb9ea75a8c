//! Step one: the agent's own message, out of the JSON that Claude Code, Codex, Gemini CLI and opencode print.

use std::ops::Range;

use llm_core::{AgentRun, Cost, Status, json::View, text::head};

/// How many characters of a torn event tell whose it is.
const TORN_HEAD: usize = 4096;

/// What the events so far tell.
#[derive(Default)]
pub struct Envelope {
    pub run: AgentRun,
    /// Whether the run's fault is an error, rather than a limit or a cut.
    is_error: bool,
    /// Whether the next piece of text continues the message.
    is_speaking: bool,
    /// Where the last event stands in the output.
    pub last_event: Range<usize>,
}

fn at<'a>(event: View<'a>, path: &str) -> Option<View<'a>> {
    path.split('.').try_fold(event, View::get).filter(|value| value.as_str() != "null")
}

fn text_at(event: View, path: &str) -> Option<String> {
    at(event, path)?.string().filter(|text| !text.is_empty())
}

fn cost_at(event: View, path: &str) -> Option<Cost> {
    Cost::from_dollars(at(event, path)?.as_str().parse().ok()?)
}

impl Envelope {
    /// Reads `output`, if it is an agent's JSON or JSON Lines. Warnings between the events are passed over.
    pub fn read(output: &str) -> Option<Self> {
        let mut envelope = Self::default();
        let mut rest = output.trim_start_matches('\u{feff}').trim_start();
        let mut is_quoted = false;
        while !rest.is_empty() {
            let start = output.len() - rest.len();
            let length = if rest.starts_with(['{', '[']) && !is_quoted {
                envelope.read_value(rest, start)
            } else {
                let line = rest.split_inclusive('\n').next().unwrap_or(rest);
                // Events that prose introduces are somebody's quotation.
                let introduces = line.trim_end().ends_with(':') || line.starts_with("```");
                is_quoted |= introduces && envelope.run.agent.is_empty();
                line.len()
            };
            rest = rest[length..].trim_start();
        }
        if !envelope.run.is_ended && envelope.run.fault.is_none() {
            envelope.stop("its output stops before the end of the run");
        }
        (!envelope.run.agent.is_empty()).then_some(envelope)
    }

    /// The status that the run's fault gives, whatever the message says.
    pub fn fault_status(&self) -> Option<Status> {
        let status =
            if self.is_error && self.run.is_ended { Status::Failed } else { Status::Incomplete };
        self.run.fault.as_ref().map(|_| status)
    }

    /// What a single event adds to the messages, as they are shown during the run.
    pub fn into_progress(self) -> String {
        match (self.run.is_ended, self.is_speaking) {
            (true, _) => "\n".into(),
            (false, true) => self.run.message,
            (false, false) => self.run.message + "\n",
        }
    }

    /// Reads the event, or list of events, that `text` starts with at byte `start`. Gives its length.
    fn read_value(&mut self, text: &str, start: usize) -> usize {
        match serde_json::Deserializer::from_str(text).into_iter::<View>().next() {
            Some(Ok(value)) => {
                self.read_events(value, start..start + value.as_str().len());
                value.as_str().len()
            }
            Some(Err(error)) if !error.is_eof() => {
                let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1).max(1));
                self.read_torn(&text[..lines.map(str::len).sum()], start)
            }
            _ => self.read_torn(text, start),
        }
    }

    /// An event that is not whole shows only that the run went on.
    fn read_torn(&mut self, text: &str, start: usize) -> usize {
        let mut torn = Self::default();
        let start_of_event = head(text, TORN_HEAD);
        if ["\"type\"", "\"session_id\""].iter().any(|key| start_of_event.contains(key))
            && let Ok(mended) = crate::repair(start_of_event)
            && let Ok(value) = serde_json::from_str(&mended.value)
        {
            torn.read_events(value, 0..0);
        }
        if !torn.run.agent.is_empty() {
            self.run.agent = torn.run.agent;
            self.run.is_ended = false;
            self.last_event = start..start + text.len();
        }
        text.len()
    }

    fn read_events(&mut self, value: View, place: Range<usize>) {
        for event in value.items().unwrap_or_else(|| vec![value]) {
            let Some(agent) = self.read_event(event) else { continue };
            self.last_event = place.clone();
            if self.run.agent.is_empty() {
                self.run.agent = agent.into();
            }
        }
    }

    /// Gives the agent whose event it is, if any.
    fn read_event(&mut self, event: View) -> Option<&'static str> {
        let kind = text_at(event, "type").unwrap_or_default();
        let has = |path| at(event, path).is_some();
        Some(match kind.as_str() {
            "system" | "result" if has("subtype") => self.claude_code(&kind, event),
            "assistant" | "user" if has("message.content") => self.claude_code(&kind, event),
            "stream_event" | "rate_limit_event" | "tool_progress" => self.claude_code(&kind, event),
            "step_start" | "step_finish" | "text" | "reasoning" | "tool_use" if has("part") => {
                self.opencode(&kind, event)
            }
            "error" if has("error.name") => self.opencode(&kind, event),
            "init" if has("session_id") => self.gemini(&kind, event),
            "tool_use" | "tool_result" if has("tool_id") => self.gemini(&kind, event),
            "message" if has("role") && text_at(event, "content").is_some() => {
                self.gemini(&kind, event)
            }
            "error" if has("severity") => self.gemini(&kind, event),
            "result"
                if matches!(text_at(event, "status").as_deref(), Some("success" | "error")) =>
            {
                self.gemini(&kind, event)
            }
            "" if has("stats.models") || has("error.type") && has("error.message") => {
                self.gemini(&kind, event)
            }
            "" if has("response") && (has("stats") || has("session_id")) => {
                self.gemini(&kind, event)
            }
            "error" if has("message") => self.codex(&kind, event),
            _ if ["thread.", "turn.", "item."].iter().any(|start| kind.starts_with(start)) => {
                self.codex(&kind, event)
            }
            _ => return None,
        })
    }

    fn claude_code(&mut self, kind: &str, event: View) -> &'static str {
        let subtype = text_at(event, "subtype").unwrap_or_default();
        match (kind, subtype.as_str()) {
            // A subagent's words and end are not the agent's.
            _ if at(event, "parent_tool_use_id").is_some() => {}
            ("system", "init") | ("user", _) => self.go_on(),
            ("assistant", _) => {
                self.go_on();
                let blocks = at(event, "message.content").and_then(View::items).unwrap_or_default();
                let texts: Vec<_> =
                    blocks.iter().filter_map(|block| text_at(*block, "text")).collect();
                self.say((!texts.is_empty()).then(|| texts.join("\n")));
            }
            ("result", _) => {
                self.end();
                self.run.cost = cost_at(event, "total_cost_usd").or(self.run.cost);
                let structured = at(event, "structured_output").map(|value| value.as_str().into());
                self.say(structured.or_else(|| text_at(event, "result")));
                let reasons = ["subtype", "stop_reason", "terminal_reason"];
                let mut reasons = reasons.into_iter().filter_map(|key| text_at(event, key));
                let is_error = at(event, "is_error").is_some_and(|flag| flag.as_str() == "true");
                if let Some(reason) = reasons.find(|r| r.contains("max_") || r.contains("aborted"))
                {
                    self.stop(&format!("it was stopped early ({reason})"));
                } else if is_error || subtype != "success" {
                    let listed = || at(event, "errors")?.items()?.first()?.string();
                    self.fail(text_at(event, "result").or_else(listed).or(Some(subtype)));
                }
            }
            _ => {}
        }
        "claude_code"
    }

    fn codex(&mut self, kind: &str, event: View) -> &'static str {
        match kind {
            // An error that the turn outlived, such as a lost connection, is none of the run's.
            "turn.completed" => self.end(),
            "turn.failed" => {
                self.end();
                self.fail(text_at(event, "error.message"));
            }
            "error" => self.fail(text_at(event, "message")),
            _ => self.go_on(),
        }
        if kind == "item.completed"
            && text_at(event, "item.type").is_some_and(|item| item == "agent_message")
        {
            self.say(text_at(event, "item.text"));
        }
        "codex"
    }

    fn gemini(&mut self, kind: &str, event: View) -> &'static str {
        let is = |key, value: &str| text_at(event, key).is_some_and(|text| text == value);
        match kind {
            "message" if is("role", "assistant") => {
                if !self.is_speaking {
                    self.run.message.clear();
                }
                self.go_on();
                self.run.message.extend(text_at(event, "content"));
                self.is_speaking = true;
            }
            "error" if is("severity", "warning") => {}
            "error" => self.fail(text_at(event, "message")),
            // With no type, it is the one object that holds the whole run.
            "result" | "" => {
                self.run.is_ended = true;
                self.say(text_at(event, "response"));
                if at(event, "error").is_some() || kind == "result" && !is("status", "success") {
                    self.fail(text_at(event, "error.message"));
                }
            }
            _ => self.go_on(),
        }
        "gemini_cli"
    }

    fn opencode(&mut self, kind: &str, event: View) -> &'static str {
        match (kind, text_at(event, "part.reason").as_deref()) {
            ("error", _) => {
                self.run.is_ended = true;
                self.fail(text_at(event, "error.data.message").or(text_at(event, "error.name")));
            }
            ("text", _) => self.say(text_at(event, "part.text")),
            ("step_finish", Some("stop")) => self.run.is_ended = true,
            ("step_finish", Some(reason @ ("length" | "content-filter" | "error"))) => {
                self.run.is_ended = true;
                self.stop(&format!("it was stopped early ({reason})"));
            }
            _ => self.go_on(),
        }
        if let Some(cost) = cost_at(event, "part.cost") {
            self.run.cost = Some(self.run.cost.unwrap_or_default() + cost);
        }
        "opencode"
    }

    fn say(&mut self, message: Option<String>) {
        if let Some(message) = message {
            self.run.message = message;
        }
    }

    /// The agent is at work, so an earlier end or error was not the last word.
    fn go_on(&mut self) {
        self.run.is_ended = false;
        self.run.fault = None;
        self.is_speaking = false;
    }

    fn end(&mut self) {
        self.run.is_ended = true;
        self.run.fault = None;
    }

    fn stop(&mut self, why: &str) {
        self.run.fault = Some(why.into());
        self.is_error = false;
    }

    fn fail(&mut self, error: Option<String>) {
        let error = error.as_deref().unwrap_or("it gave no reason");
        self.run.fault = Some(format!("it ended in an error: {error}"));
        self.is_error = true;
    }
}
