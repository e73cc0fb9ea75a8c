//! A page that draws cost against accuracy. It loads nothing, and runs no script.

use ladder::llm_vote::tune::{Score, Tuning};

use super::print;
use crate::output::{PAGE_START, escaped};

/// How a page of ours begins, and no other.
pub const MARK: &str = "<!doctype html>\n<!-- From ladder tune. -->\n";
const HEAD: &str = r#"<title>Cost and accuracy</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
svg { width: 100%; font-size: 12px } line { stroke: #e3e3e3 } line.floor { stroke: #c33; stroke-dasharray: 4 }
circle { fill: #666 } circle.vote { fill: #27c } circle.chosen { stroke: #e80; stroke-width: 4 }
table { border-collapse: collapse } td, th { padding: .2rem .6rem; text-align: right; white-space: nowrap }
td:last-child, th:last-child { text-align: left; white-space: normal } tr.chosen { background: #fec }
</style>
<h1>Cost and accuracy</h1>
"#;

/// The edges of the plot, in a picture of 900 by 440.
const LEFT: f64 = 60.0;
const RIGHT: f64 = 870.0;
const TOP: f64 = 20.0;
const BOTTOM: f64 = 390.0;

pub fn html(tuning: &Tuning, tolerance: f64) -> String {
    let plans: Vec<_> = print::listed(tuning).collect();
    let mut page = [MARK, PAGE_START, HEAD].concat();
    for line in print::verdict(tuning, tolerance) {
        page += &format!("<p>{}</p>\n", escaped(&line));
    }
    page += &chart(tuning, &plans, tolerance);
    page += "<p>Grey: one model. Blue: a vote. Ringed: the chosen plan. Dashed: the best model, less the tolerance.</p>\n";
    page += &format!("<table>\n<tr><th><th>{}\n", print::COLUMNS.join("<th>"));
    for (number, plan) in (1..).zip(plans) {
        let class = if *plan == tuning.chosen { " class=chosen" } else { "" };
        page += &format!(
            "<tr{class}><td>{number}<td>{}\n",
            print::cells(plan).map(|cell| escaped(&cell)).join("<td>")
        );
    }
    page + "</table>\n</html>\n"
}

/// Prices differ by orders of magnitude, so that axis is logarithmic. A free plan stands at its start.
fn chart(tuning: &Tuning, plans: &[&Score], tolerance: f64) -> String {
    let powers = plans.iter().filter(|plan| plan.price > 0.0).map(|plan| plan.price.log10());
    let least = powers.clone().reduce(f64::min).unwrap_or(0.0).floor();
    let most = powers.fold(least + 1.0, f64::max).ceil();
    let x = |power: f64| LEFT + (power.max(least) - least) / (most - least) * (RIGHT - LEFT);
    let floor = (tuning.models[tuning.best].right * 100.0 - tolerance).max(0.0);
    let lowest =
        (plans.iter().map(|plan| plan.right * 100.0).fold(floor, f64::min) / 5.0).floor() * 5.0;
    let y = |percent: f64| BOTTOM - (percent - lowest) / (100.0 - lowest) * (BOTTOM - TOP);

    let mut svg = String::from(
        "<svg viewBox=\"0 0 900 440\" role=\"img\" aria-label=\"Cost against accuracy\">\n",
    );
    for power in least as i32..=most as i32 {
        let (at, label) = (x(power.into()), 10_f64.powi(power));
        let places = (-power).max(0) as usize;
        svg += &format!(
            r#"<line x1="{at:.0}" x2="{at:.0}" y1="{TOP}" y2="{BOTTOM}"/><text x="{at:.0}" y="408" text-anchor="middle">{label:.places$}</text>"#
        );
    }
    for percent in (lowest as u8..=100).step_by(5) {
        let at = y(percent.into());
        svg += &format!(
            r#"<line x1="{LEFT}" x2="{RIGHT}" y1="{at:.0}" y2="{at:.0}"/><text x="52" y="{at:.0}" dy="4" text-anchor="end">{percent}%</text>"#
        );
    }
    let unit =
        if tuning.is_by_time { "seconds for a question" } else { "dollars for 1,000 questions" };
    svg += &format!(r#"<text x="465" y="432" text-anchor="middle">{unit}</text>"#);
    svg += &format!(
        r#"<line class="floor" x1="{LEFT}" x2="{RIGHT}" y1="{0:.0}" y2="{0:.0}"/>"#,
        y(floor)
    );
    for (number, plan) in (1..).zip(plans) {
        let kind = if plan.vote.is_empty() { "model" } else { "vote" };
        let mark = if **plan == tuning.chosen { " chosen" } else { "" };
        let (cx, cy, name) =
            (x(plan.price.log10()), y(plan.right * 100.0), escaped(&print::name(plan)));
        svg += &format!(
            "\n<circle class=\"{kind}{mark}\" cx=\"{cx:.0}\" cy=\"{cy:.0}\" r=\"6\"><title>{name}</title></circle>"
        );
        svg += &format!(r#"<text x="{cx:.0}" y="{cy:.0}" dx="9" dy="4">{number}</text>"#);
    }
    svg + "\n</svg>\n"
}
