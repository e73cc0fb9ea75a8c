//! System turns, in a form that every chat template takes.

use llm_core::{Content, Message, Role, text::enclose};

/// Leaves one system turn, at the start. Some templates refuse any other, and some drop it in silence.
/// Later instructions keep their place, as part of a user's turn.
pub fn merge(messages: &mut Vec<Message>) {
    if messages.iter().skip(1).all(|turn| turn.role != Role::System) {
        return;
    }
    let mut waiting: Vec<String> = Vec::new();
    for mut turn in std::mem::take(messages) {
        match (turn.role, &mut messages[..]) {
            (Role::System, []) => messages.push(turn),
            (Role::System, [first]) if first.role == Role::System => {
                turn.content.texts().iter().for_each(|text| first.content.append(text));
            }
            (Role::System, _) => {
                waiting.push(enclose("system", &turn.content.texts().join("\n\n")))
            }
            // Nothing may come between a call and its results.
            (Role::Tool, _) => messages.push(turn),
            (Role::User, _) if !waiting.is_empty() => {
                turn.content =
                    Content::from(std::mem::take(&mut waiting).join("\n\n")).join(turn.content);
                messages.push(turn);
            }
            _ => {
                add_instructions(messages, &mut waiting);
                messages.push(turn);
            }
        }
    }
    add_instructions(messages, &mut waiting);
}

fn add_instructions(messages: &mut Vec<Message>, instructions: &mut Vec<String>) {
    for text in instructions.drain(..) {
        match messages.last_mut() {
            // Some templates refuse two user turns in a row.
            Some(last) if last.role == Role::User => last.content.append(&text),
            _ => messages.push(Message::user(text)),
        }
    }
}

/// Moves the system turn to the start of the first user turn, for a model that takes none.
pub fn fold(messages: &mut Vec<Message>) {
    let system = messages.extract_if(.., |message| message.role == Role::System);
    let Some(instructions) = system.map(|message| message.content).reduce(Content::join) else {
        return;
    };
    match messages.iter_mut().find(|message| message.role == Role::User) {
        Some(first) => first.content = instructions.join(first.content.clone()),
        None => messages.insert(0, Message::user(instructions)),
    }
}
