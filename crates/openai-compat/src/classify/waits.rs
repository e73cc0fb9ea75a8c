//! How long a server asks to be left alone.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::header::HeaderMap;
use serde_json::Value;

const DAY: u64 = 24 * 60 * 60;

/// The values of `Retry-After` and `X-RateLimit-Reset`.
#[derive(Clone, Default)]
pub struct Waits {
    retry_after: Option<String>,
    reset: Option<String>,
}

impl Waits {
    pub fn from_headers(headers: &HeaderMap) -> Self {
        let get = |name| Some(headers.get(name)?.to_str().ok()?.trim().to_owned());
        Self { retry_after: get("retry-after"), reset: get("x-ratelimit-reset") }
    }

    /// OpenRouter repeats the headers in the error, which is all there is in mid-stream.
    pub fn from_error(error: &Value) -> Self {
        let text = |value: &Value| {
            value.as_str().map(str::to_owned).or_else(|| Some(value.as_number()?.to_string()))
        };
        let headers = &error["metadata"]["headers"];
        let retry_after =
            text(&headers["Retry-After"]).or_else(|| text(&error["availability"]["retry_after"]));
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
        let retry_after = self.retry_after.as_deref().and_then(|text| match text.parse() {
            Ok(number) => seconds(number),
            Err(_) => from_now(httpdate::parse_http_date(text).ok()?),
        });
        // OpenRouter gives epoch milliseconds; others give epoch seconds, or seconds to wait.
        let reset = || match self.reset.as_deref()?.parse::<f64>().ok()? {
            number @ 1e12.. => from_now(UNIX_EPOCH.checked_add(seconds(number / 1000.0)?)?),
            number @ 1e9.. => from_now(UNIX_EPOCH.checked_add(seconds(number)?)?),
            number => seconds(number),
        };
        retry_after
            .or_else(|| reset().filter(|_| was_hit))
            .map(|wait| wait.min(Duration::from_secs(365 * DAY)))
    }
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
        assert_eq!(wait(Some("1e15"), None), Some(365 * DAY));
        for nonsense in ["-1", "NaN", "1e400", "soon"] {
            assert_eq!(wait(Some(nonsense), Some(nonsense)), None, "{nonsense}");
        }
        assert_eq!(until_midnight(now), Duration::from_secs(16 * 3600));
    }
}
