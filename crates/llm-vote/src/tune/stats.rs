//! What a sample of cases can show.

/// The normal quantiles for 95% on one side, and on both.
const ONE_SIDED: f64 = 1.645;
const TWO_SIDED: f64 = 1.96;

/// What a win counts for. Of hundreds of plans, some beat the best model on a few cases by luck.
const WIN: f64 = 0.5;

/// The least that a plan gains on another, as a share of all `cases`, with 95% certainty. Only the
/// cases that one of the two gets right count. The added one keeps a clean sheet from proving too much.
pub fn least_gain(wins: usize, losses: usize, cases: usize) -> f64 {
    let margin = ONE_SIDED * ((wins + losses + 1) as f64).sqrt();
    (wins as f64 * WIN - losses as f64 - margin) / cases as f64
}

/// With fewer cases, not even a plan that answers just as the best model does is within `tolerance`.
pub fn cases_needed(tolerance: f64) -> usize {
    (ONE_SIDED / tolerance).ceil() as usize
}

/// Wilson's 95% interval for a share.
pub fn interval(right: usize, cases: usize) -> [f64; 2] {
    let (right, cases, square) = (right as f64, cases as f64, TWO_SIDED * TWO_SIDED);
    let centre = (right + square / 2.0) / (cases + square);
    let spread =
        TWO_SIDED * (right * (cases - right) / cases + square / 4.0).sqrt() / (cases + square);
    [(centre - spread).max(0.0), (centre + spread).min(1.0)]
}

/// The chance that the next answer is right, by Laplace's rule, to three places.
pub fn confidence(right: usize, seen: usize) -> f64 {
    ((right + 1) as f64 / (seen + 2) as f64 * 1e3).round() / 1e3
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_interval_is_wilson_s() {
        assert_eq!(super::interval(81, 263).map(|end| (end * 1e4).round()), [2553.0, 3662.0]);
    }
}
