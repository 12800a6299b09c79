//! Canonical JSON: the one spelling of a document that identities hash.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use crate::moment::Moment;
use crate::text::push_escaped;
use crate::{Entry, Kind, Node, Span, child_path, float_text};

/// A node with no canonical form.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{what} has no canonical JSON form; quote it or remove it")]
pub struct Unrepresentable {
    /// From the root that was given, such as `.source.sizes[2]`.
    pub path: String,
    pub span: Span,
    what: String,
}

impl Unrepresentable {
    fn new(node: &Node, role: &str) -> Self {
        Self { path: String::new(), span: node.span, what: format!("{}{role}", node.describe()) }
    }

    fn under(self, step: String) -> Self {
        Self { path: step + &self.path, ..self }
    }
}

/// Sorted keys, no white space and no final newline.
pub fn canonical_json(node: &Node) -> Result<String, Unrepresentable> {
    let mut out = String::new();
    push_node(&mut out, node)?;
    Ok(out)
}

/// 64 lower-case hex digits.
pub fn sha256_hex(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn push_node(out: &mut String, node: &Node) -> Result<(), Unrepresentable> {
    match &node.kind {
        Kind::Null => out.push_str("null"),
        Kind::Bool(value) => _ = write!(out, "{value}"),
        Kind::Integer(value) => _ = write!(out, "{value}"),
        Kind::Float { value, .. } if value.is_finite() => out.push_str(&float_text(*value)),
        Kind::Float { .. } => return Err(Unrepresentable::new(node, "")),
        Kind::Text(text) => push_string(out, text),
        Kind::Date(text) | Kind::Timestamp(text) => {
            let moment = Moment::parse(text).ok_or_else(|| Unrepresentable::new(node, ""))?;
            push_string(out, &iso_text(&moment));
        }
        Kind::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index > 0 { "," } else { "" });
                push_node(out, item).map_err(|error| error.under(format!("[{index}]")))?;
            }
            out.push(']');
        }
        Kind::Map(entries) => push_map(out, entries)?,
    }
    Ok(())
}

fn push_map(out: &mut String, entries: &[Entry]) -> Result<(), Unrepresentable> {
    let mut sorted = Vec::with_capacity(entries.len());
    for Entry { key, value } in entries {
        sorted.push((key.as_text().ok_or_else(|| Unrepresentable::new(key, " as a key"))?, value));
    }
    sorted.sort_unstable_by_key(|&(key, _)| key);
    out.push('{');
    for (index, (key, value)) in sorted.into_iter().enumerate() {
        out.push_str(if index > 0 { "," } else { "" });
        push_string(out, key);
        out.push(':');
        push_node(out, value).map_err(|error| error.under(child_path("", key)))?;
    }
    out.push('}');
    Ok(())
}

fn push_string(out: &mut String, text: &str) {
    out.push('"');
    push_escaped(out, text, |character| matches!(character, '"' | '\\' | ..' '));
    out.push('"');
}

fn iso_text(moment: &Moment<'_>) -> String {
    let (at, zone) = match moment {
        Moment::Date(date) => return date.to_string(),
        Moment::Timestamp { at, zone, .. } => (at, zone),
    };
    let mut text =
        if at.subsec_nanosecond() == 0 { format!("{at:.0}") } else { format!("{at:.6}") };
    if let Some(zone) = zone {
        let (sign, minutes) = (if zone.seconds < 0 { '-' } else { '+' }, zone.seconds.abs() / 60);
        _ = write!(text, "{sign}{:02}:{:02}", minutes / 60, minutes % 60);
    }
    text
}
