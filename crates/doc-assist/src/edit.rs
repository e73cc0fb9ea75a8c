//! From a model's whole reply to the text that may replace the writer's.

use llm_core::reasoning::{REASONING_TAGS, Splitter};

use crate::{Error, TextEvent, chatter, elision};

/// What a reply is an edit of.
pub struct Edit {
    pub original: String,
    /// What the writer asked for.
    pub request: String,
    /// Whether the reply is to be the whole document, and not one passage.
    pub is_of_whole: bool,
}

impl Edit {
    /// The text in `reply`, and then any chatter around it.
    pub fn read(&self, reply: &str) -> Result<Vec<TextEvent>, Error> {
        let answer = self.without_reasoning(reply);
        let chatter::Unwrapped { before, text, after } = chatter::unwrap(&answer, &self.original);
        if text.trim().is_empty() {
            return Err(Error::NoText);
        }
        // A closing "the rest is unchanged" is true of a whole text, and gives a short one away.
        let is_much_shorter = 5 * text.len() < 4 * self.original.len();
        let rest = if is_much_shorter { &answer[before.len()..] } else { text };
        if self.is_of_whole
            && let Some(remark) = elision::find(rest, &self.original, &self.request)
        {
            return Err(Error::Elided(remark.into()));
        }
        let chatter = [before.trim(), after.trim()].into_iter().filter(|words| !words.is_empty());
        let mut events = vec![TextEvent::Text(text.into())];
        events.extend(chatter.map(|words| TextEvent::Chatter(words.into())));
        Ok(events)
    }

    fn without_reasoning(&self, reply: &str) -> String {
        let own = closing_tag_ends(&self.original).len();
        if own == 0 {
            let mut splitter = Splitter::default();
            let start = splitter.push(reply).text.to_owned();
            let end = splitter.finish();
            return if end.starts_over { end.text.into() } else { start + end.text };
        }
        // In a document about reasoning, as many tags as it had are its own.
        let start = closing_tag_ends(reply).into_iter().nth_back(own).unwrap_or(0);
        reply[start..].trim_start_matches(['\r', '\n']).into()
    }
}

fn closing_tag_ends(text: &str) -> Vec<usize> {
    let tags = REASONING_TAGS.iter().flat_map(|(_, close)| text.match_indices(close));
    let mut ends: Vec<_> = tags.map(|(at, close)| at + close.len()).collect();
    ends.sort_unstable();
    ends
}
