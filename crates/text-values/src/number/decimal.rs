//! A number that is never rounded.

/// A number as its digits and a power of ten, so that `1250.50` equals `1250.5` and nothing is rounded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    is_negative: bool,
    digits: String,
    scale: i64,
}

impl Number {
    /// Reads a number with a point, and passes over any other separators.
    pub fn new(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let all: String = mantissa.chars().filter(char::is_ascii_digit).collect();
        let zeros = all.len() - all.trim_end_matches('0').len();
        let digits = all.trim_matches('0').to_owned();
        Self { is_negative: text.starts_with('-') && !digits.is_empty(), digits, scale: 0 }
            .scaled(exponent.parse().unwrap_or(i64::MAX))
            .scaled(zeros as i64 - fraction as i64)
    }

    pub fn signed(self, is_negative: bool) -> Self {
        Self { is_negative: is_negative && !self.digits.is_empty(), ..self }
    }

    pub fn scaled(mut self, power: i64) -> Self {
        if !self.digits.is_empty() {
            self.scale = self.scale.saturating_add(power);
        }
        self
    }

    pub fn is_whole(&self) -> bool {
        self.scale >= 0
    }

    /// As a JSON number, with at least `decimals` digits after its point.
    pub fn to_json(&self, decimals: usize) -> String {
        /// With more zeros than this, an exponent is written.
        const MAX_ZEROS: u64 = 40;
        let sign = if self.is_negative { "-" } else { "" };
        let digits = &self.digits;
        if self.scale.unsigned_abs() > MAX_ZEROS {
            return format!("{sign}{digits}e{}", self.scale);
        }
        let decimals = decimals.max(usize::try_from(-self.scale).unwrap_or(0));
        let zeros = "0".repeat(usize::try_from(self.scale + decimals as i64).unwrap_or(0));
        let all = format!("{:0>width$}", format!("{digits}{zeros}"), width = decimals + 1);
        match all.split_at(all.len() - decimals) {
            (whole, "") => format!("{sign}{whole}"),
            (whole, fraction) => format!("{sign}{whole}.{fraction}"),
        }
    }
}
