//! Ollama cuts a prompt that is longer than its context, answers what is left, and says nothing.

use llm_core::{ChatRequest, Message, Role, Tool, json::View, reasoning::after_reasoning};

/// No tokenizer makes longer tokens of ordinary letters, and none joins more digits.
const LETTERS_IN_A_TOKEN: usize = 16;
const DIGITS_IN_A_TOKEN: usize = 3;
/// The longest token in scripts that are written without spaces, whose characters take three bytes.
const SIGNS_IN_A_TOKEN: usize = 3;
/// Room for a template that leaves a little out.
const SLACK: u64 = 32;
/// Below this, a count is too easily that of a context by chance.
const SMALLEST_USUAL_CONTEXT: u64 = 2048;
/// A whole prompt seldom has more bytes than this in a token, and one that was halved has twice its own.
const BYTES_IN_A_TOKEN: u64 = 5;

/// Whether the `read` tokens of a reply's usage are too few to be all of `request`.
pub fn was_cut(request: &ChatRequest, read: u64) -> bool {
    let tools: Vec<_> = request.tools.iter().flat_map(shown_of).collect();
    let least = request.messages.iter().map(least_tokens).sum::<u64>()
        + tools.iter().map(|text| least_tokens_of(text) as u64).sum::<u64>();
    // A prompt that is only a little too long shows in no estimate, but it fills the context exactly.
    let fills_context = read >= SMALLEST_USUAL_CONTEXT - 1
        && (read.is_power_of_two() || read.wrapping_add(1).is_power_of_two())
        && least > read / 3;
    // Later versions keep half the context and two tokens. Outside English, `least` is too low to show it.
    let bytes = |message: &Message| {
        message.content.texts().iter().map(|text| text.len() as u64).sum::<u64>()
    };
    let tool_bytes: u64 = tools.iter().map(|text| text.len() as u64).sum();
    let is_halved = read > SMALLEST_USUAL_CONTEXT
        && (read - 2).is_power_of_two()
        && (request.messages.iter().map(bytes).sum::<u64>() + tool_bytes) / BYTES_IN_A_TOKEN > read;
    read > 0 && (least > read.saturating_add(SLACK) || fills_context || is_halved)
}

/// The words of a tool that every template shows. Ollama leaves out the keywords that it does not know.
fn shown_of(tool: &Tool) -> Vec<String> {
    let mut shown = vec![tool.name.clone(), tool.description.clone()];
    let properties = tool.parameters.view().get("properties").and_then(View::members);
    for (name, property) in properties.unwrap_or_default() {
        shown.extend(name.string());
        shown.extend(property.get("description").and_then(View::string));
    }
    shown
}

fn least_tokens(message: &Message) -> u64 {
    // Templates leave out the reasoning of earlier turns.
    let count = |text: &str| match message.role {
        Role::Assistant => least_tokens_of(after_reasoning(text)),
        _ => least_tokens_of(text),
    };
    message.content.texts().iter().map(|text| count(text) as u64).sum()
}

/// A bound that no tokenizer goes below. For English it is about nine tenths of the true count.
fn least_tokens_of(text: &str) -> usize {
    let of_run = |run: &str| {
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        let signs = run.chars().filter(|c| c.len_utf8() >= 3).count();
        let letters = run.chars().count() - digits - signs;
        digits.div_ceil(DIGITS_IN_A_TOKEN)
            + signs.div_ceil(SIGNS_IN_A_TOKEN)
            + letters.div_ceil(LETTERS_IN_A_TOKEN)
    };
    let of_word = |word: &str| {
        let is_break = |c: char| c.is_ascii_punctuation() && c != '\'';
        // A mark can join the letters after it, but not those before.
        word.split(is_break).map(of_run).sum::<usize>() + usize::from(word.ends_with(is_break))
    };
    text.split_whitespace().map(of_word).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn tools_count_towards_the_prompt() {
        let mut request = llm_core::ChatRequest::prompt("Go.");
        request.tools.push(llm_core::Tool::new(
            "run",
            "It runs. ".repeat(3000),
            llm_core::Json::default(),
        ));
        assert!(super::was_cut(&request, 4000));
        assert!(!super::was_cut(&request, 9100));
    }

    #[test]
    fn a_halved_prompt_of_long_words_is_cut() {
        let request = llm_core::ChatRequest::prompt("Hochwasservorhersagezentrale ".repeat(450));
        assert!(super::was_cut(&request, 2050));
        assert!(!super::was_cut(&request, 3900));
    }
}
