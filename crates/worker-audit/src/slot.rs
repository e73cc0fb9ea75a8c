//! Putting a prompt into a program's arguments, where it must stay text.

use std::path::Path;

use child_process::Program;

use crate::Error;

const SLOT: &str = "{prompt}";

/// Programs that take code as their first operand, or after a flag such as `-c`.
const INTERPRETERS: [&str; 22] = [
    "sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "nu", "tcsh", "zsh", "awk", "bun",
    "deno", "lua", "node", "nodejs", "osascript", "perl", "php", "python", "ruby",
];
/// Programs that hand their arguments to a shell as one line, here or on another machine.
const LINE_RUNNERS: [&str; 13] = [
    "adb", "cmd", "nix-shell", "parallel", "powershell", "pwsh", "runuser", "script", "sg", "ssh",
    "su", "tmux", "watch",
];
/// With one of these beside the slot, the argument is code for some program that we do not know.
const CODE_MARKS: [&str; 6] = ["\"", "'{", "`", "$", "|", "&&"];

/// Refuses a program that would read its `{prompt}` as code.
///
/// # Errors
/// [`Error::PromptAsCode`], whose message shows the safe form.
pub fn check_prompt_slot(program: &Program) -> Result<(), Error> {
    let words =
        std::iter::once(program.name()).chain(program.arguments().iter().map(AsRef::as_ref));
    let words: Vec<_> = words.map(|word| word.to_string_lossy()).collect();
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    for at in (0..words.len()).filter(|&at| words[at].contains(SLOT)) {
        if let Some(reader) = code_reader(&words[..at], words[at]) {
            return Err(Error::PromptAsCode(reader.to_owned()));
        }
    }
    Ok(())
}

/// The program among the words `before` an `argument` that would run it.
fn code_reader<'a>(before: &[&'a str], argument: &str) -> Option<&'a str> {
    let follows_code_flag = before.last().is_some_and(|word| is_code_flag(word));
    if let Some(runner) = before.iter().find(|word| is_one_of(word, &LINE_RUNNERS)) {
        return Some(runner);
    }
    if let Some(at) = before.iter().position(|word| is_one_of(word, &INTERPRETERS)) {
        let is_first_operand = before[at + 1..].iter().all(|word| word.starts_with(['-', '+']));
        if is_first_operand || follows_code_flag {
            return Some(before[at]);
        }
    }
    // A command line has a program before the prompt.
    let is_command_line = follows_code_flag && !argument.starts_with(SLOT);
    let is_code = is_command_line || CODE_MARKS.iter().any(|mark| argument.contains(mark));
    before.first().copied().filter(|_| is_code)
}

/// Whether `word` names one of `programs`, by any path and with any version.
fn is_one_of(word: &str, programs: &[&str]) -> bool {
    let name = Path::new(word).file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    programs.contains(&name.trim_end_matches(|c: char| c.is_ascii_digit()))
}

/// Whether `word` is such as `-c`, `-lc`, `-e` or `--command`.
fn is_code_flag(word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(name) => matches!(name, "command" | "eval" | "run"),
        None => word.starts_with('-') && word.contains(['c', 'e']),
    }
}

/// `program` with `prompt` in its slots, or None if it has none.
pub fn fill(program: &Program, prompt: &str) -> Result<Option<Program>, Error> {
    check_prompt_slot(program)?;
    // An argument cannot hold a NUL, and one that starts with a dash would be taken for a flag.
    let lead = if prompt.starts_with('-') { " " } else { "" };
    let text = format!("{lead}{}", prompt.replace('\0', "\u{fffd}"));
    let mut arguments = program.arguments().to_vec();
    let mut has_slot = false;
    for argument in &mut arguments {
        if let Some(slotted) = argument.to_str().filter(|argument| argument.contains(SLOT)) {
            *argument = slotted.replace(SLOT, &text).into();
            has_slot = true;
        }
    }
    Ok(has_slot.then(|| program.clone().with_arguments(arguments)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_safe(words: &[&str]) -> bool {
        check_prompt_slot(&Program::new(words[0], &words[1..])).is_ok()
    }

    #[test]
    fn a_prompt_that_a_shell_would_read_is_refused() {
        for words in [
            &["sh", "-c", "agent \"{prompt}\" | cat"][..],
            &["/bin/bash", "-o", "pipefail", "-lc", "agent {prompt}"],
            &["bash", "-c", "--", "{prompt}"],
            &["env", "A=1", "timeout", "60", "zsh", "-c", "agent {prompt}"],
            &["python3.12", "-c", "ask({prompt})"],
            &["ssh", "box", "agent", "{prompt}"],
            &["flock", "lock", "-c", "agent {prompt}"],
            &["my-wrapper", "agent '{prompt}'"],
        ] {
            assert!(!is_safe(words), "{words:?}");
        }
    }

    #[test]
    fn a_prompt_that_stays_an_argument_is_taken() {
        for words in [
            &["claude", "-c", "-p", "{prompt}"][..],
            &["claude", "-c", "{prompt}"],
            &["aider", "--message={prompt}"],
            &["agent", "Don't stop early: {prompt}"],
            &["sh", "-c", "agent \"$1\" | cat", "sh", "{prompt}"],
            &["python3", "-u", "agent.py", "{prompt}"],
            &["ssh", "box", "agent"],
        ] {
            assert!(is_safe(words), "{words:?}");
        }
    }
}
