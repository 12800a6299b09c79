//! Literal text: the Python-like spelling of a document that the legacy digest hashes.

use std::fmt::Write;

use unicode_general_category::{GeneralCategory, get_general_category};

use crate::moment::Moment;
use crate::{Entry, Kind, Node, float_text};

/// Keys stay in written order. An impossible date is spelt as the string it was written as.
pub fn literal_text(node: &Node) -> String {
    let mut out = String::new();
    push_node(&mut out, node);
    out
}

fn push_node(out: &mut String, node: &Node) {
    match &node.kind {
        Kind::Null => out.push_str("None"),
        Kind::Bool(value) => out.push_str(if *value { "True" } else { "False" }),
        Kind::Integer(value) => _ = write!(out, "{value}"),
        Kind::Float { value, .. } => out.push_str(&float_text(*value)),
        Kind::Text(text) => push_string(out, text),
        Kind::Date(text) | Kind::Timestamp(text) => match Moment::parse(text) {
            Some(moment) => out.push_str(&moment_text(&moment)),
            None => push_string(out, text),
        },
        Kind::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                push_node(out, item);
            }
            out.push(']');
        }
        Kind::Map(entries) => {
            out.push('{');
            for (index, Entry { key, value }) in entries.iter().enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                push_node(out, key);
                out.push_str(": ");
                push_node(out, value);
            }
            out.push('}');
        }
    }
}

fn push_string(out: &mut String, text: &str) {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push(quote);
    for character in text.chars() {
        let code = u32::from(character);
        match character {
            '\t' => out.push_str("\\t"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            _ if character == quote || character == '\\' => out.extend(['\\', character]),
            _ if is_visible(character) => out.push(character),
            ..='\u{ff}' => _ = write!(out, "\\x{code:02x}"),
            ..='\u{ffff}' => _ = write!(out, "\\u{code:04x}"),
            _ => _ = write!(out, "\\U{code:08x}"),
        }
    }
    out.push(quote);
}

fn is_visible(character: char) -> bool {
    use GeneralCategory as Category;
    matches!(character, ' '..='~')
        || !matches!(
            get_general_category(character),
            Category::Control
                | Category::Format
                | Category::Surrogate
                | Category::PrivateUse
                | Category::Unassigned
                | Category::LineSeparator
                | Category::ParagraphSeparator
                | Category::SpaceSeparator
        )
}

fn moment_text(moment: &Moment<'_>) -> String {
    let (at, zone, has_t) = match *moment {
        Moment::Date(date) => {
            return format!("datetime.date({}, {}, {})", date.year(), date.month(), date.day());
        }
        Moment::Timestamp { at, zone, has_t } => (at, zone, has_t),
    };
    let has_offset = zone.is_some_and(|zone| zone.written != "Z");
    let name = if has_t || has_offset { "TimeStamp" } else { "datetime.datetime" };
    let mut text = format!(
        "{name}({}, {}, {}, {}, {}",
        at.year(),
        at.month(),
        at.day(),
        at.hour(),
        at.minute()
    );
    match (at.second(), at.subsec_nanosecond() / 1000) {
        (0, 0) => {}
        (second, 0) => _ = write!(text, ", {second}"),
        (second, micros) => _ = write!(text, ", {second}, {micros}"),
    }
    if let Some(zone) = zone {
        let delta = match zone.seconds {
            0 => "0".into(),
            seconds @ 1.. => format!("seconds={seconds}"),
            seconds => format!("days=-1, seconds={}", 86_400 + seconds),
        };
        _ = write!(
            text,
            ", tzinfo=datetime.timezone(datetime.timedelta({delta}), '{}')",
            zone.written
        );
    }
    text + ")"
}
