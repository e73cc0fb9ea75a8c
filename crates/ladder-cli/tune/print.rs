//! A tuning in words and figures.

use ladder::{
    llm_core::text::excerpt,
    llm_vote::tune::{Score, Tuning},
};

use crate::output::plural;

pub const COLUMNS: [&str; 6] =
    ["right", "95% interval", "$ per 1,000", "climbs", "seconds", "plan"];
/// The most votes that are listed.
const MOST_LISTED: usize = 8;

pub fn name(plan: &Score) -> String {
    let name = match &plan.vote[..] {
        [] => plan.model.clone(),
        voters => format!("{} of {}; else {}", plan.agree, voters.join(", "), plan.model),
    };
    excerpt(&name, 400)
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

pub fn cells(plan: &Score) -> [String; 6] {
    let [low, high] = plan.interval.map(|end| end * 100.0);
    [
        percent(plan.right),
        format!("{low:.1} to {high:.1}"),
        plan.cost.map_or("unknown".into(), |cost| format!("{cost:.3}")),
        if plan.vote.is_empty() { String::new() } else { percent(plan.climbs) },
        format!("{:.2}", plan.seconds),
        name(plan),
    ]
}

/// Each model, and then the best votes, among them the one that was chosen.
pub fn listed(tuning: &Tuning) -> impl Iterator<Item = &Score> {
    let chosen = tuning.plans.iter().position(|plan| *plan == tuning.chosen).unwrap_or(0);
    let votes =
        tuning.plans.iter().skip((chosen + 1).saturating_sub(MOST_LISTED)).take(MOST_LISTED);
    tuning.models.iter().chain(votes)
}

/// What was chosen, and what the figures rest on.
pub fn verdict(tuning: &Tuning, tolerance: f64) -> Vec<String> {
    let Tuning { chosen, cases, .. } = tuning;
    let best = &tuning.models[tuning.best];
    let mut lines = Vec::new();
    if tuning.is_unlabelled {
        lines.push(format!(
            "The cases have no `expect`, so the answers of {} stand in: \"right\" means the same as that model.",
            name(best)
        ));
    }
    if tuning.models.len() == 1 {
        lines.push(format!(
            "Scored on {}. Name more models to find a plan.",
            plural(*cases, "case")
        ));
        return lines;
    }
    if tuning.is_by_time {
        lines.push("No model has a price above zero, so time is the cost.".to_owned());
    }
    lines.push(format!("Chosen: {}", name(chosen)));
    if chosen == best {
        lines.push(format!(
            "No cheaper plan is shown to be within {tolerance} points of it on {}.",
            plural(*cases, "case")
        ));
    } else {
        let saving = if chosen.price > 0.0 {
            format!("{:.1}× as cheap as", best.price / chosen.price)
        } else {
            "free, unlike".to_owned()
        };
        lines.push(format!(
            "It is {saving} {} alone, and within {tolerance} points of it on {}.",
            name(best),
            plural(*cases, "case")
        ));
    }
    match tuning.cases_needed {
        Some(needed) => lines.push(format!("The cases are too few to tell: that takes at least {needed}, and 200 or more save the most.")),
        None if tuning.is_too_close_to_tell => {
            lines.push("A cheaper plan comes close, but the cases are too few to tell; more may let it pass.".to_owned());
        }
        None => {}
    }
    lines
}

pub fn text(tuning: &Tuning, tolerance: f64) -> String {
    let row = |mark: &str, [right, interval, cost, climbs, seconds, name]: [&str; 6]| {
        format!(
            "{mark:1} {right:>6}  {interval:>14}  {cost:>11}  {climbs:>6}  {seconds:>7}  {name}"
        )
    };
    let mut lines = vec![row("", COLUMNS)];
    for plan in listed(tuning) {
        lines.push(row(
            if *plan == tuning.chosen { "*" } else { "" },
            cells(plan).each_ref().map(String::as_str),
        ));
    }
    if tuning.models.len() == 1 && !tuning.fields.is_empty() {
        lines.push("\n  precision  recall  field".to_owned());
        for field in &tuning.fields {
            let [precision, recall] =
                [field.precision, field.recall].map(|share| share.map_or("-".into(), percent));
            lines.push(format!("  {precision:>9}  {recall:>6}  {}", excerpt(&field.field, 100)));
        }
    }
    lines.push(String::new());
    lines.extend(verdict(tuning, tolerance));
    lines.join("\n")
}
