//! Reading ballots out of a model's reply.

use llm_core::{ChatReply, Repairer, Stopped, json::View};
use serde_json::Value;

use crate::{Attribution, UNKNOWN, roster::Roster};

/// What one reply says of one quote.
#[derive(Clone, Debug, PartialEq)]
pub enum Ballot {
    /// Somebody on the roster, or Unknown.
    For(Attribution),
    /// A name that is not on the roster.
    OffRoster,
    /// No answer could be read, so this says nothing of the quote.
    Unreadable,
}

impl Ballot {
    pub fn choice(&self) -> Option<&Attribution> {
        match self {
            Self::For(choice) => Some(choice),
            Self::OffRoster | Self::Unreadable => None,
        }
    }
}

/// A confidence from 0 to 1, out of a fraction, a percentage or a word.
pub fn confidence(value: &Value) -> Option<f64> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    let number = |text: &str| text.trim().replace(',', ".").parse::<f64>().ok();
    let fraction = match text.as_str() {
        "certain" | "very high" => 0.95,
        "high" => 0.9,
        "medium" | "moderate" => 0.6,
        "low" => 0.3,
        "very low" => 0.1,
        _ => match (text.strip_suffix('%'), text.split_once('/')) {
            (Some(percent), _) => number(percent)? / 100.0,
            (_, Some((part, whole))) => number(part)? / number(whole)?,
            _ => number(&text).map(|number| if number > 1.0 { number / 100.0 } else { number })?,
        },
    };
    (0.0..=1.0).contains(&fraction).then_some(fraction)
}

/// `said_by` as the roster has it.
pub fn on_roster(said_by: Attribution, roster: &Roster) -> Option<Attribution> {
    let speaker = match roster.resolve(&said_by.speaker) {
        None if said_by.speaker.trim().eq_ignore_ascii_case(UNKNOWN) => UNKNOWN,
        name => name?,
    };
    Some(Attribution { speaker: speaker.into(), ..said_by })
}

fn field<'a>(object: View<'a>, names: &[&str]) -> Option<View<'a>> {
    names.iter().find_map(|name| object.get_any_case(name))
}

fn speaker(answer: View) -> Option<String> {
    field(answer, &["speaker", "name", "character"])?.string()
}

fn ballot(answer: View, roster: &Roster) -> Ballot {
    let stated = field(answer, &["confidence", "score"])
        .and_then(|value| serde_json::from_str(value.as_str()).ok());
    // A confidence that cannot be read is not made up: the name can still win a majority.
    let confidence = stated.as_ref().and_then(confidence).unwrap_or(0.0);
    let Some(speaker) = speaker(answer).or_else(|| answer.string()) else {
        return Ballot::Unreadable;
    };
    on_roster(Attribution { speaker, confidence }, roster).map_or(Ballot::OffRoster, Ballot::For)
}

/// The number of a quote, however it is written: `3`, `"[3]"` or `"quote 3"`.
fn number(label: View) -> Option<usize> {
    label
        .string()
        .unwrap_or_else(|| label.as_str().into())
        .trim_matches(|c: char| !c.is_ascii_digit())
        .parse()
        .ok()
}

/// The answers in `value`, each with its quote's number if it gives one.
fn answers(mut value: View<'_>) -> Vec<(Option<usize>, View<'_>)> {
    while let Some([(key, inner)]) = value.members().as_deref()
        && number(*key).is_none()
        && speaker(value).is_none()
    {
        value = *inner;
    }
    let numbered = |answer| (field(answer, &["id", "number", "n"]).and_then(number), answer);
    match (value.members(), value.items()) {
        (Some(members), _) if speaker(value).is_none() => members
            .into_iter()
            .filter_map(|(key, answer)| Some((Some(number(key)?), answer)))
            .collect(),
        (_, Some(items)) => items.into_iter().map(numbered).collect(),
        _ => vec![numbered(value)],
    }
}

/// One ballot for each of `count` quotes.
pub fn ballots(
    reply: &ChatReply,
    count: usize,
    roster: &Roster,
    repairer: &dyn Repairer,
) -> Vec<Ballot> {
    let stopped = Stopped::from(reply.finish.as_ref());
    let read = repairer.repair(&reply.content, None, stopped).ok();
    let Some(read) = read.filter(|read| read.guess().is_none()) else {
        return vec![Ballot::Unreadable; count];
    };
    let mut answers = answers(read.value.view());
    // Of a reply that was cut off, only the answers before the last are whole.
    if !read.is_whole(reply.finish.as_ref()) {
        answers.pop();
    }
    let in_order = answers.len() == count
        && (count == 1 || answers.iter().all(|(number, _)| number.is_none()));
    let ballot_on = |quote: usize| {
        let answer = if in_order {
            answers.get(quote - 1)
        } else {
            answers.iter().rfind(|(number, _)| *number == Some(quote))
        };
        answer.map_or(Ballot::Unreadable, |(_, answer)| ballot(*answer, roster))
    };
    (1..=count).map(ballot_on).collect()
}

#[cfg(test)]
mod tests {
    use llm_core::Json;
    use serde_json::json;

    use super::*;
    use crate::roster::Entries;

    #[test]
    fn a_confidence_is_read_as_a_fraction_or_not_at_all() {
        for stated in [
            json!(0.9),
            json!(90),
            json!("0.9"),
            json!("0,9"),
            json!("90 %"),
            json!("9/10"),
            json!("High"),
        ] {
            assert_eq!(confidence(&stated), Some(0.9), "{stated}");
        }
        for stated in
            [json!(null), json!(-1), json!(10568923476_u64), json!("NaN"), json!("1/0"), json!([1])]
        {
            assert_eq!(confidence(&stated), None, "{stated}");
        }
    }

    #[test]
    fn answers_are_matched_to_their_quotes() {
        let names = Entries::read(Json::from(json!(["Ilse", "Tam"])).view()).unwrap();
        let roster = Roster::new(names, &Entries::default());
        for (reply, speakers) in [
            (r#"{"2": {"speaker": "Tam"}, "1": {"Speaker": "ilse"}}"#, "Ilse Tam"),
            (r#"{"quotes": [{"id": "[2]", "name": "Tam"}]}"#, "- Tam"),
            (r#"["Tam", "Bo"]"#, "Tam -"),
            (r#"[{"speaker": "Tam"}]"#, "- -"),
            (r#"{"1": {"speaker": "Tam"}, "2": {"speaker": "Ilse"#, "Tam -"),
            ("Tam speaks both.", "- -"),
        ] {
            let ballots = ballots(&ChatReply::text(reply), 2, &roster, &jsonfix::Options::new());
            let read: Vec<_> = ballots
                .iter()
                .map(|ballot| ballot.choice().map_or("-", |ballot| &ballot.speaker))
                .collect();
            assert_eq!(read.join(" "), speakers, "{reply}");
        }
    }
}
