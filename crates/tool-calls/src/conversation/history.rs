//! What a conversation remembers. It is a valid history at every moment, so a turn can be dropped.

use llm_core::{Content, Message, Role};

const BYTES_PER_TOKEN: usize = 4;
const UNFINISHED: &str = "Error: the call was cancelled, and may or may not have taken effect";

pub struct History {
    messages: Vec<Message>,
    /// Where the user's messages are.
    turns: Vec<usize>,
    /// In tokens.
    pub budget: usize,
}

fn size(message: &Message) -> usize {
    let calls =
        message.tool_calls.iter().map(|call| call.name.len() + call.arguments.as_str().len());
    let extra = message.extra.values().map(|value| value.as_str().len());
    16 + message.content.as_text().map_or(0, str::len) + calls.chain(extra).sum::<usize>()
}

impl History {
    pub fn new(budget: usize) -> Self {
        Self { messages: Vec::new(), turns: Vec::new(), budget }
    }

    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub fn begin_turn(&mut self, message: Message) {
        // Some servers refuse two user turns in a row, which a failed or cancelled turn would leave.
        if self.messages.last().is_some_and(|last| last.role == Role::User) {
            self.messages.push(Message::assistant("(no answer)"));
        }
        self.turns.push(self.messages.len());
        self.messages.push(message);
    }

    /// Adds a reply, and a result for each of its calls that says it is unfinished.
    pub fn add_round(&mut self, reply: Message) {
        let results: Vec<_> =
            reply.tool_calls.iter().map(|call| Message::tool(&call.id, UNFINISHED)).collect();
        self.messages.push(reply);
        self.messages.extend(results);
    }

    pub fn answer(&mut self, id: &str, result: String) {
        if let Some(message) =
            self.messages.iter_mut().rfind(|message| message.tool_call_id.as_deref() == Some(id))
        {
            message.content = Content::Text(result);
        }
    }

    /// Drops whole turns, then this turn's earlier rounds. Its question and its last round always stay.
    pub fn trim(&mut self) {
        let mut total: usize = self.messages.iter().map(size).sum();
        while total > self.budget.saturating_mul(BYTES_PER_TOKEN) {
            let second_round = || {
                (2..self.messages.len()).find(|&index| self.messages[index].role == Role::Assistant)
            };
            let Some(oldest) =
                self.turns.get(1).map(|&next| 0..next).or_else(|| Some(1..second_round()?))
            else {
                return;
            };
            if oldest.start == 0 {
                self.turns.remove(0);
                self.turns.iter_mut().for_each(|start| *start -= oldest.end);
            }
            total -= self.messages.drain(oldest).map(|message| size(&message)).sum::<usize>();
        }
    }
}
