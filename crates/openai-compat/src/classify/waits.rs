//! How long a server asks to be left alone.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::header::HeaderMap;
use serde_json::Value;

const DAY: u64 = 24 * 60 * 60;
const UNITS: [(&str, f64); 4] = [("h", 3600.0), ("m", 60.0), ("s", 1.0), ("ms", 0.001)];

/// What a server says in the manner of `Retry-After`, and in that of `X-RateLimit-Reset`.
#[derive(Clone, Default)]
pub struct Waits {
    retry_after: Option<String>,
    reset: Option<String>,
}

impl Waits {
    pub fn from_headers(headers: &HeaderMap) -> Self {
        let get = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim().to_owned());
        let precise = get("retry-after-ms").map(|count| count + "ms");
        // Both resets are always sent, and that of requests can be a day off.
        let is_out_of_requests =
            get("x-ratelimit-remaining-requests").is_some_and(|left| left == "0");
        let spent = if is_out_of_requests { "requests" } else { "tokens" };
        Self {
            retry_after: precise.or_else(|| get("retry-after")),
            reset: get("x-ratelimit-reset").or_else(|| get(&format!("x-ratelimit-reset-{spent}"))),
        }
    }

    /// OpenRouter repeats the headers in the error, which is all there is in mid-stream. Gemini has no header.
    pub fn from_error(error: &Value) -> Self {
        let text = |value: &Value| {
            value.as_str().map(str::to_owned).or_else(|| Some(value.as_number()?.to_string()))
        };
        let headers = &error["metadata"]["headers"];
        let retry_after =
            text(&headers["Retry-After"]).or_else(|| text(&error["availability"]["retry_after"]));
        let mut details = error["details"].as_array().into_iter().flatten();
        let retry_after =
            retry_after.or_else(|| details.find_map(|detail| text(&detail["retryDelay"])));
        Self { retry_after, reset: text(&headers["X-RateLimit-Reset"]) }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            retry_after: self.retry_after.or(other.retry_after),
            reset: self.reset.or(other.reset),
        }
    }

    /// The wait from `now`, of a year at most. The reset time counts only if a limit `was_hit`.
    pub fn duration(&self, now: SystemTime, was_hit: bool) -> Option<Duration> {
        let seconds = |seconds: f64| Duration::try_from_secs_f64(seconds).ok();
        let from_now = |time: SystemTime| Some(time.duration_since(now).unwrap_or_default());
        let retry_after = self.retry_after.as_deref().and_then(|text| match in_seconds(text) {
            Some(number) => seconds(number),
            None => from_now(httpdate::parse_http_date(text).ok()?),
        });
        // OpenRouter gives epoch milliseconds; others give epoch seconds, or seconds to wait.
        let reset = || match in_seconds(self.reset.as_deref()?)? {
            number @ 1e12.. => from_now(UNIX_EPOCH.checked_add(seconds(number / 1000.0)?)?),
            number @ 1e9.. => from_now(UNIX_EPOCH.checked_add(seconds(number)?)?),
            number => seconds(number),
        };
        let wait = if was_hit { retry_after.or_else(reset) } else { retry_after };
        wait.map(|wait| wait.min(Duration::from_secs(365 * DAY)))
    }
}

/// A number, or a time with units such as `2m59.5s` or `120ms`.
fn in_seconds(text: &str) -> Option<f64> {
    let amounts = text.split(char::is_alphabetic).filter(|amount| !amount.is_empty());
    let units = text.split(|c: char| !c.is_alphabetic()).filter(|unit| !unit.is_empty());
    let part = |(amount, unit): (&str, &str)| {
        let (_, seconds) = UNITS.iter().find(|(name, _)| *name == unit)?;
        Some(amount.parse::<f64>().ok()? * seconds)
    };
    text.parse()
        .ok()
        .or_else(|| amounts.zip(units).map(part).reduce(|sum, part| Some(sum? + part?))?)
}

/// The time until 00:00 UTC, when OpenRouter's daily cap resets.
pub fn until_midnight(now: SystemTime) -> Duration {
    Duration::from_secs(DAY - now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() % DAY)
}

pub fn spell(wait: Duration) -> String {
    let minutes = wait.as_secs().div_ceil(60);
    format!("{} h {} min", minutes / 60, minutes % 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_wait_is_read() {
        let now = UNIX_EPOCH + Duration::from_secs(1_800_000_000);
        let wait = |retry_after: Option<&str>, reset: Option<&str>| {
            let waits =
                Waits { retry_after: retry_after.map(Into::into), reset: reset.map(Into::into) };
            waits.duration(now, true).map(|wait| wait.as_secs())
        };
        assert_eq!(wait(Some("7"), Some("1800000090000")), Some(7));
        assert_eq!(wait(Some("Fri, 15 Jan 2027 08:00:30 GMT"), None), Some(30));
        assert_eq!(wait(None, Some("1800000090000")), Some(90));
        assert_eq!(wait(None, Some("1800000090")), Some(90));
        assert_eq!(wait(None, Some("1799999999500")), Some(0));
        assert_eq!(wait(None, Some("2m59.56s")), Some(179));
        assert_eq!(wait(Some("2500ms"), None), Some(2));
        assert_eq!(wait(Some("1e15"), None), Some(365 * DAY));
        for nonsense in ["-1", "NaN", "1e400", "soon"] {
            assert_eq!(wait(Some(nonsense), Some(nonsense)), None, "{nonsense}");
        }
        assert_eq!(until_midnight(now), Duration::from_secs(16 * 3600));
    }
}
