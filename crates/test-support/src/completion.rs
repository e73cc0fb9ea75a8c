//! Model-labelled outputs of workers.

use crate::score::parse_lines;

/// Texts, each with its status. `not done` stands for any but `done`.
pub type Cases = Vec<(String, String)>;

/// The cases in JSON Lines of `input` and `expect`.
pub fn cases(lines: &str) -> Cases {
    let case = |case: &serde_json::Value| {
        ["input", "expect"].map(|field| case[field].as_str().unwrap().to_owned()).into()
    };
    parse_lines(lines).iter().map(case).collect()
}

/// The labelled cases, those that are shaped after real agents' messages, and further wordings.
pub fn sets() -> [(&'static str, Cases); 3] {
    let mut wordings = cases(include_str!("../../../tests/cases/reports.jsonl"));
    let mut status = "";
    for line in
        include_str!("../../../tests/cases/wordings.txt").lines().filter(|line| !line.is_empty())
    {
        match line.strip_prefix("== ") {
            Some(heading) => status = heading,
            None => wordings.push((line.replace('⏎', "\n"), status.to_owned())),
        }
    }
    let labelled = [
        include_str!("../../../tests/cases/completion.jsonl"),
        include_str!("../../../tests/cases/completion-failing.jsonl"),
    ];
    [
        ("Labelled cases", labelled.into_iter().flat_map(cases).collect()),
        (
            "Cases after real messages",
            cases(include_str!("../../../tests/cases/agent-messages.jsonl")),
        ),
        ("Further wordings", wordings),
    ]
}

/// The rule of the program that the loop comes from: done, if an indicator occurs anywhere.
pub fn by_substring(text: &str) -> &'static str {
    let text = text.to_lowercase();
    if ["done", "success", "complete", "finished"].iter().any(|word| text.contains(word)) {
        "done"
    } else {
        "unknown"
    }
}
