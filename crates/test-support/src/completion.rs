//! Model-labelled outputs of workers.

use crate::score::parse_lines;

/// Each text with its status, in two sets: the labelled cases, and further wordings.
pub fn sets() -> [(&'static str, Vec<(String, String)>); 2] {
    let read = |text| -> Vec<(String, String)> {
        parse_lines(text)
            .iter()
            .map(|case| {
                ["input", "expect"].map(|field| case[field].as_str().unwrap().to_owned()).into()
            })
            .collect()
    };
    let (mut wordings, mut status) = (read(include_str!("../../../tests/cases/reports.jsonl")), "");
    for line in
        include_str!("../../../tests/cases/wordings.txt").lines().filter(|line| !line.is_empty())
    {
        match line.strip_prefix("== ") {
            Some(heading) => status = heading,
            None => wordings.push((line.replace('⏎', "\n"), status.to_owned())),
        }
    }
    [
        ("Labelled cases", read(include_str!("../../../tests/cases/completion.jsonl"))),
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
