//! What a model says around the text that it was asked for: "Sure! Here it is:", a fence, an offer of more.

/// A line of this alone is chatter. Before other words it may be the text's own.
const ASSENTS: [&str; 8] =
    ["sure", "sure thing", "certainly", "of course", "okay", "ok", "absolutely", "here you go"];
/// A line that starts so is chatter if it follows an assent, or goes on to name the work.
const PRESENTERS: [&str; 6] = ["here is", "here's", "here are", "below is", "i have", "i've"];
const WORK: [&str; 11] = [
    "revis", "edit", "updat", "rewrit", "correct", "shorten", "version", "document", "text",
    "summar", "request",
];
/// With one of these, "I have updated" speaks of the reply, and is no part of it.
const REPLY_WORDS: [&str; 5] = ["it", "document", "text", "version", "requested"];
/// How many words after a presenter are searched for the work.
const NEAR: usize = 4;
const OFFERS: [&str; 6] =
    ["let me know", "i hope", "hope this", "feel free", "would you like", "if you"];
/// How a reply starts that speaks of the model or to the user, and not of the text.
const EXCUSES: [&str; 12] = [
    "i",
    "sorry",
    "apologies",
    "unfortunately",
    "as an ai",
    "as a language model",
    "please",
    "could you",
    "can you",
    "you have not",
    "you haven't",
    "there is no text",
];
/// The names that a fence around a whole document goes by.
const PROSE_FENCES: [&str; 6] = ["", "markdown", "md", "text", "txt", "plaintext"];
/// The tag in which the document was sent, and which a model may send back.
const TAG: &str = "<document>";
/// Chatter is a sentence or two.
const LONGEST_LINE: usize = 300;

/// A reply in three pieces.
#[derive(Debug, PartialEq)]
pub struct Unwrapped<'a> {
    pub before: &'a str,
    pub text: &'a str,
    pub after: &'a str,
}

fn plain(line: &str) -> String {
    line.trim().trim_matches(['*', '_']).to_lowercase().replace('’', "'")
}

/// What follows, if `line` starts with one of `phrases` as whole words.
fn after_any<'a>(line: &'a str, phrases: &[&str]) -> Option<&'a str> {
    let rests = phrases.iter().filter_map(|phrase| line.strip_prefix(phrase));
    let rest = rests
        .filter(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '/'))
        .min_by_key(|rest| rest.len())?;
    Some(rest.trim_start_matches(|c: char| !c.is_alphanumeric()))
}

/// The first line that is not blank, and what follows it.
fn first_line(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (line, rest) = text.split_once('\n').unwrap_or((text, ""));
    (line.trim_end(), rest)
}

/// Whether `line` hands over the work, and is no part of it.
fn is_introduction(line: &str) -> bool {
    let line = plain(line);
    let is_work = |word: &str| WORK.iter().any(|stem| word.starts_with(stem));
    line.len() <= LONGEST_LINE
        && match after_any(&line, &ASSENTS) {
            Some(rest) => {
                rest.is_empty()
                    || rest
                        .split(['.', '!'])
                        .any(|sentence| after_any(sentence.trim(), &PRESENTERS).is_some())
            }
            None => after_any(&line, &PRESENTERS)
                .is_some_and(|rest| rest.split(' ').take(NEAR).any(is_work)),
        }
}

fn ends_in_colon(line: &str) -> bool {
    plain(line).ends_with([':', '：'])
}

/// The line that closes a wrapper which `line` opens. A fence of the writer's own is no wrapper.
fn closer<'a>(line: &'a str, original: &str) -> Option<&'a str> {
    if line == TAG {
        return (!original.contains(TAG)).then_some("</document>");
    }
    let name = line.trim_start_matches(['`', '~']);
    let fence = &line[..line.len() - name.len()];
    let is_own = if PROSE_FENCES.contains(&plain(name).as_str()) {
        first_line(original).0 == line
    } else {
        original.lines().any(|own| own.trim() == line)
    };
    (fence.len() >= 3 && !is_own).then_some(fence)
}

/// Takes apart `reply`, which is a new form of `original`. Words that the original has are never chatter.
pub fn unwrap<'a>(reply: &'a str, original: &str) -> Unwrapped<'a> {
    let mut text = reply;
    while let Some(rest) = after_opening(text, original) {
        text = rest;
        // A rule may set the text off from its introduction.
        if let ("---", rest) = first_line(text)
            && first_line(original).0 != "---"
        {
            text = rest;
        }
    }
    let start = reply.len() - text.len();
    let (skipped, text) = match enclosed(text, original) {
        Some(inside) => inside,
        None if start > 0 => (0, without_offer(text, original)),
        None => (0, text),
    };
    let (before, rest) = reply.split_at(start + skipped);
    Unwrapped { before, text: text.trim_start_matches(['\r', '\n']), after: &rest[text.len()..] }
}

/// What follows the introduction with which `text` starts, if it does.
fn after_opening<'a>(text: &'a str, original: &str) -> Option<&'a str> {
    let first_words = |text: &str| plain(first_line(text).0).split(' ').take(2).collect::<String>();
    let (line, rest) = first_line(text);
    if original.contains(line) || first_words(line) == first_words(original) {
        return None;
    }
    // "I have updated the contract." may be how a letter starts.
    let is_set_apart = || {
        let next = first_line(rest).0;
        let line = plain(line);
        let names_reply =
            line.split(|c: char| !c.is_alphabetic()).any(|word| REPLY_WORDS.contains(&word));
        let is_chatter = !line.starts_with('i') || names_reply || original.is_empty();
        !next.is_empty()
            && (is_chatter
                || next.starts_with(['#', '-', '`', '~', '<'])
                || first_words(next) == first_words(original))
    };
    match line.split_once(": ") {
        // The text may start on the same line.
        Some((words, _)) if is_introduction(words) => {
            Some(text.trim_start()[words.len() + 1..].trim_start())
        }
        _ if is_introduction(line) && (ends_in_colon(line) || is_set_apart()) => Some(rest),
        // In any language, a colon before a wrapper introduces it.
        _ => (ends_in_colon(line) && enclosed(rest, original).is_some()).then_some(rest),
    }
}

/// Where the inside of a wrapper starts, and that inside, if `text` is one and perhaps some remarks.
fn enclosed<'a>(text: &'a str, original: &str) -> Option<(usize, &'a str)> {
    let (opener, rest) = first_line(text);
    let closer = closer(opener, original)?;
    let start = text.len() - rest.len();
    let end = match opener {
        TAG => rest.rfind(closer),
        _ => rest.rfind(&format!("\n{closer}")).map(|line_end| line_end + 1),
    };
    // A small model may forget to close what it has opened.
    let has_whole_blocks = |end: &usize| {
        opener == TAG
            || rest[..*end].lines().filter(|line| line.starts_with(closer)).count() % 2 == 0
    };
    let Some(end) = end.filter(has_whole_blocks) else {
        return Some((start, rest));
    };
    let inside = &rest[..end];
    let remarks = &rest[end + closer.len()..];
    // A new block of code, after which the document goes on, is no wrapper.
    let own_words =
        |text: &str| text.split_whitespace().filter(|word| original.contains(word)).count();
    let is_own_line =
        |line: &str| !line.is_empty() && original.lines().any(|own| own.trim() == line);
    let is_prose = opener == TAG || PROSE_FENCES.contains(&plain(&opener[closer.len()..]).as_str());
    let is_remarks = is_prose
        && remarks.starts_with(char::is_whitespace)
        && own_words(inside) > own_words(remarks)
        && !remarks.lines().map(str::trim).any(is_own_line);
    (is_remarks || remarks.trim().is_empty()).then_some((start, inside))
}

/// `text` without a last line that offers more help, nor a rule before that.
fn without_offer<'a>(text: &'a str, original: &str) -> &'a str {
    let without_last = |text: &'a str, is_chatter: &dyn Fn(&str) -> bool| {
        let cut = text.trim_end().rsplit_once('\n');
        let cut = cut.filter(|(rest, last)| {
            rest.trim_end_matches('\r').ends_with('\n') && is_chatter(last.trim())
        });
        cut.map_or(text, |(rest, _)| rest.trim_end())
    };
    let own = plain(original);
    let is_offer = |line: &str| {
        let line = plain(line);
        OFFERS.iter().any(|offer| line.starts_with(offer) && !own.contains(offer))
    };
    without_last(without_last(text, &is_offer), &|line| line == "---" && !own.ends_with(line))
}

/// Whether `reply` is a refusal or a question, in place of what was asked for.
pub fn is_excuse(reply: &str) -> bool {
    let reply = plain(reply);
    after_any(&reply, &EXCUSES).is_some() || reply.ends_with(['?', '？']) || ends_in_colon(&reply)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORIGINAL: &str = "# Tides\n\nThey are regular.\n\n```sh\ntide\n```\n";

    #[test]
    fn chatter_and_wrappers_go() {
        for (reply, text) in [
            ("Sure! Here is the revised document:\n\n# Tide\n\nSo.", "# Tide\n\nSo."),
            ("```markdown\n# Tide\n```sh\ntide\n```\n```", "# Tide\n```sh\ntide\n```\n"),
            (
                "Certainly!\n\nHere’s your text:\n````\nThey are regular.\n````\nI cut a title.",
                "They are regular.\n",
            ),
            ("Voici le texte révisé :\n```md\n# Marées\n```\n", "# Marées\n"),
            ("I've shortened it.\n\n---\n\n# Tide\n\n---\n\nLet me know if it helps!", "# Tide"),
            ("Sure! Here is the new text: Tides turn.\n\nSo.", "Tides turn.\n\nSo."),
            ("Here is the revised document:\n", ""),
            ("Sure, I can help! Here is the new text:\n\nTides turn.", "Tides turn."),
            ("```md\n# Tides\n```sh\ntide\n```\nSo.", "# Tides\n```sh\ntide\n```\nSo."),
            ("Here is the revised text.\n\nSeas turn.", "Seas turn."),
            ("I've shortened it.\n\nSeas turn.", "Seas turn."),
            ("<document>\n# Never closed", "# Never closed"),
            ("<document>\r\n# Tide\r\n</document>", "# Tide\r\n"),
        ] {
            assert_eq!(unwrap(reply, ORIGINAL).text, text);
        }
    }

    #[test]
    fn the_writers_own_words_stay() {
        for (original, reply) in [
            ("Here is the text of my speeh:\n\nHi.", "Here is the text of my speech:\n\nHi."),
            ("Hi.", "Sure enough, tides came.\n\nLet me know if you saw them."),
            ("Hi.", "Of course, the text of the law is clear.\n\nHi."),
            ("Hi.", "I have changed my mind on credit.\n\nHi."),
            ("Terms are new.", "I have updated the terms.\n\nPlease sign."),
            ("Run tide now.", "```sh\nRun tide now\n```\n\nThat is all."),
            ("Hi.", "Here are the steps:\n\n1. Hi."),
            ("Hi.", "Ingredients:\n\n- Salt"),
            (ORIGINAL, "```sh\ntide --now\n```"),
            (ORIGINAL, "```\nget tide\n```\n\n# Tides\n\nThey are regular."),
            ("```\nlet a;\n```", "```\nlet b;\n```"),
        ] {
            assert_eq!(unwrap(reply, original), Unwrapped { before: "", text: reply, after: "" });
        }
    }
}
