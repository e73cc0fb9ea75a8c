//! Telling a model's reasoning from its answer.

/// The pairs of tags in which models enclose their reasoning. Every crate reads this one list.
pub const REASONING_TAGS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("<longcat_think>", "</longcat_think>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|inner_prefix|>", "<|inner_suffix|>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought", "<channel|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis", "<|channel|>final"),
];

/// The tokens that end a model's turn.
pub const TURN_ENDS: &[&str] = &[
    "<|im_end|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|eot|>",
    "<|eom|>",
    "<|END_OF_TURN_TOKEN|>",
    "<seed:eos>",
    "<turn|>",
    "<|return|>",
    "<|call|>",
    "</s>",
    "<end_of_turn>",
    "<eos>",
    "<｜end▁of▁sentence｜>",
];

/// `reply` without the reasoning that leads it; empty if that reasoning never ends.
pub fn after_reasoning(reply: &str) -> &str {
    let leading_tags = |text: &str| REASONING_TAGS.iter().find(|(open, _)| text.starts_with(open));
    let mut rest = reply.trim();
    while let Some((_, after)) = leading_tags(rest).and_then(|(_, close)| rest.split_once(close)) {
        rest = after.trim_start();
    }
    // Some templates open the reasoning in the prompt, so that the reply has only the closing tag.
    let afters = REASONING_TAGS.iter().filter_map(|(_, close)| rest.rsplit_once(close));
    let afters = afters.filter(|(before, after)| !is_mentioned(before, after));
    let rest =
        afters.map(|(_, after)| after.trim_start()).min_by_key(|after| after.len()).unwrap_or(rest);
    if leading_tags(rest).is_some() { "" } else { rest }
}

/// Whether a closing tag between these texts is part of a value or a sentence.
fn is_mentioned(before: &str, after: &str) -> bool {
    let count = |marks: [char; 2]| before.matches(marks).count();
    let is_in_value =
        before.starts_with(['{', '[', '"', '`']) || count(['{', '[']) > count(['}', ']']);
    let is_set_off = before.ends_with([' ', '"', '\'', '`']) && !after.is_empty();
    (is_in_value || is_set_off)
        && !after.trim_start_matches(' ').starts_with(['\n', '\r', '{', '['])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_not_part_of_the_answer() {
        assert_eq!(after_reasoning("maybe 1</think>\n2"), "2");
        assert_eq!(after_reasoning("<think>a</think> <think>maybe 1"), "");
    }

    #[test]
    fn a_closing_tag_inside_the_answer_costs_none_of_it() {
        for answer in [
            r#"["first", "the </think> tag", "last",]"#,
            r#"Here: {"a": "x</think>y"}"#,
            r#""a</think>b""#,
            "apple, the </think> tag, pear",
        ] {
            assert_eq!(after_reasoning(answer), answer);
            assert_eq!(after_reasoning(&format!("<think>[1</think> {answer}")), answer);
        }
    }
}
