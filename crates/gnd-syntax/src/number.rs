//! Numbers to and from text.

use std::fmt;

use num_bigint::BigInt;

use crate::limits::MAX_DIGITS;
use crate::{Decimal, Integer};

impl Integer {
    /// An optional sign and digits, within the limit on digits.
    pub fn parse(text: &str, radix: u32) -> Option<Self> {
        if let Ok(small) = i64::from_str_radix(text, radix) {
            return Some(Self::Small(small));
        }
        let digits = unsigned(text);
        if digits.len() > MAX_DIGITS || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return None;
        }
        BigInt::parse_bytes(text.as_bytes(), radix).map(Self::from)
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Small(value) => value.fmt(f),
            Self::Big(value) => value.fmt(f),
        }
    }
}

impl Decimal {
    /// Reads `-12.50`, `.5`, `3.` or `1e-3` exactly, at the least scale that holds it. `None` if
    /// the text is no number, or writing it out would pass the limit on digits.
    pub fn parse(text: &str) -> Option<Self> {
        let negative = text.starts_with('-');
        let (mantissa, exponent) = match unsigned(text).split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, i64::from(exponent.parse::<i32>().ok()?)),
            None => (unsigned(text), 0),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let written = || whole.bytes().chain(fraction.bytes());
        let length = whole.len() + fraction.len();
        if length == 0 || length > MAX_DIGITS || !written().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let zeros = written().rev().take_while(|&byte| byte == b'0').count();
        if zeros == length {
            return Some(Self { digits: Integer::Small(0), scale: 0 });
        }
        let scale = fraction.len() as i64 - zeros as i64 - exponent;
        let padding = usize::try_from(-scale).unwrap_or(0);
        let count = length - zeros + padding;
        if scale > MAX_DIGITS as i64 || count > MAX_DIGITS {
            return None;
        }
        let digits = written().take(length - zeros).chain(std::iter::repeat_n(b'0', padding));
        let digits = if count <= 18 {
            let size = digits.fold(0, |size, byte| size * 10 + i64::from(byte - b'0'));
            Integer::Small(if negative { -size } else { size })
        } else {
            let size = BigInt::parse_bytes(&digits.collect::<Vec<u8>>(), 10)?;
            Integer::from(if negative { -size } else { size })
        };
        Some(Self { digits, scale: u32::try_from(scale).unwrap_or(0) })
    }
}

/// Plain digits, with no trailing zeros after the point.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let signed = self.digits.to_string();
        let sign = if signed.starts_with('-') { "-" } else { "" };
        let (digits, scale) = (unsigned(&signed), self.scale as usize);
        let padded = "0".repeat((scale + 1).saturating_sub(digits.len())) + digits;
        let (whole, fraction) = padded.split_at(padded.len() - scale);
        match fraction.trim_end_matches('0') {
            "" => write!(f, "{sign}{whole}"),
            fraction => write!(f, "{sign}{whole}.{fraction}"),
        }
    }
}

pub(crate) fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// The shortest text that reads back as `value`, spelt as digests require.
pub fn float_text(value: f64) -> String {
    if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    // `{:e}` finds the fewest digits but breaks ties upward; a fixed precision breaks them to even.
    let size = value.abs();
    let shortest = format!("{size:e}");
    let precision = shortest.find('e').unwrap_or(0).saturating_sub(2);
    let even = format!("{size:.precision$e}");
    let chosen = if even.parse() == Ok(size) { even } else { shortest };
    let (mantissa, exponent) = chosen.split_once('e').unwrap_or((&chosen, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let sign = if value.is_sign_negative() { "-" } else { "" };
    let digits = mantissa.replace('.', "");
    let places = exponent.unsigned_abs() as usize;
    match exponent {
        -4..0 => format!("{sign}0.{}{digits}", "0".repeat(places - 1)),
        0..16 => {
            let padded = format!("{digits:0<width$}", width = places + 2);
            let (whole, fraction) = padded.split_at(places + 1);
            format!("{sign}{whole}.{fraction}")
        }
        _ => format!("{sign}{mantissa}e{exponent:+03}"),
    }
}
