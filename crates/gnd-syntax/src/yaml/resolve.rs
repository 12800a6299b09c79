//! What a YAML scalar means.

use std::borrow::Cow;

use crate::moment::Spelling;
use crate::number::unsigned;
use crate::{Event, Fault, Integer};

/// The meaning of an unquoted, untagged scalar.
pub(super) fn plain(text: Cow<'_, str>) -> Result<Event<'_>, Fault> {
    Ok(match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Event::Null,
        "true" | "True" | "TRUE" => Event::Bool(true),
        "false" | "False" | "FALSE" => Event::Bool(false),
        other
            if !other
                .starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) =>
        {
            Event::Text(text)
        }
        ".nan" | ".NaN" | ".NAN" => Event::Float(f64::NAN, text),
        other if matches!(unsigned(other), ".inf" | ".Inf" | ".INF") => Event::Float(
            if other.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY },
            text,
        ),
        other if is_float(unsigned(other)) => Event::float(without_underscores(text))?,
        other => {
            match (integer(other), Spelling::parse(other).map(|spelling| spelling.is_date())) {
                (Some(integer), _) => integer?.into(),
                (None, Some(true)) => Event::Date(text),
                (None, Some(false)) => Event::Timestamp(text),
                (None, None) => Event::Text(text),
            }
        }
    })
}

/// The meaning of a scalar under a core tag such as `!!str`; `None` if it has none.
pub(super) fn tagged<'a>(tag: &str, text: Cow<'a, str>) -> Result<Option<Event<'a>>, Fault> {
    if tag == "str" {
        return Ok(Some(Event::Text(text)));
    }
    Ok(match (tag, plain(text)?) {
        ("float", Event::Integer(whole)) => Some(Event::float(format!("{whole}.0").into())?),
        ("null", event @ Event::Null)
        | ("bool", event @ Event::Bool(_))
        | ("int", event @ (Event::Integer(_) | Event::Big(_)))
        | ("float", event @ Event::Float(..))
        | ("timestamp", event @ (Event::Date(_) | Event::Timestamp(_))) => Some(event),
        _ => None,
    })
}

fn without_underscores(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.contains('_') { text.replace('_', "").into() } else { text }
}

fn is_run(text: &str, radix: u32) -> bool {
    text.chars().all(|character| character == '_' || character.is_digit(radix))
}

fn has_digit(text: &str) -> bool {
    text.contains(|character| character != '_')
}

fn is_float(text: &str) -> bool {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, Some(exponent)),
        None => (text, None),
    };
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_whole =
        |text: &str| text.starts_with(|first: char| first.is_ascii_digit()) && is_run(text, 10);
    exponent.is_none_or(|exponent| is_digits(unsigned(exponent)))
        && match mantissa.split_once('.') {
            Some(("", fraction)) => {
                is_run(fraction, 10)
                    && has_digit(fraction)
                    && exponent.is_none_or(|exponent| exponent.starts_with(['+', '-']))
            }
            Some((whole, fraction)) => is_whole(whole) && is_run(fraction, 10),
            None => is_whole(mantissa) && exponent.is_some(),
        }
}

fn integer(text: &str) -> Option<Result<Integer, Fault>> {
    if let Ok(small) = text.parse() {
        return Some(Ok(Integer::Small(small)));
    }
    let (radix, digits) = match unsigned(text).split_at_checked(2) {
        Some(("0b", digits)) => (2, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0x", digits)) => (16, digits),
        _ => (10, unsigned(text)),
    };
    (is_run(digits, radix) && has_digit(digits)).then(|| {
        let sign = if text.starts_with('-') { "-" } else { "" };
        Integer::parse(&format!("{sign}{}", digits.replace('_', "")), radix)
            .ok_or(Fault::TooManyDigits)
    })
}
