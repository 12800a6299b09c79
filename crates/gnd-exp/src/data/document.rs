//! A parsed file, and faults that point into it.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use gnd_syntax::{Format, Issue, Kind, Node, Place, RuleId, Source, SyntaxError};
use serde::de::DeserializeOwned;

use super::{Exact, from_node};

#[derive(Clone, Debug)]
enum Step {
    Key(String),
    Index(usize),
}

/// A path from a document's root.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pointer(Vec<Step>);

impl Pointer {
    /// The keys of a dotted path, from the root.
    pub(crate) fn to(path: &str) -> Self {
        Self(path.split('.').map(|key| Step::Key(key.to_owned())).collect())
    }

    pub(crate) fn key(&self, key: &str) -> Self {
        self.with(Step::Key(key.to_owned()))
    }

    pub(crate) fn index(&self, index: usize) -> Self {
        self.with(Step::Index(index))
    }

    fn with(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub(crate) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { at: self.clone(), message: message.into(), rule: None, limit: false }
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("$")?;
        self.0.iter().try_for_each(|step| match step {
            Step::Key(key) => write!(f, ".{}", key.escape_debug()),
            Step::Index(index) => write!(f, "[{index}]"),
        })
    }
}

/// What is wrong at one path.
#[derive(Debug, thiserror::Error)]
#[error("{at}: {message}")]
pub(crate) struct Fault {
    at: Pointer,
    message: String,
    rule: Option<RuleId>,
    /// Whether the value is too large, and not of the wrong form.
    pub(crate) limit: bool,
}

impl Fault {
    pub(crate) fn rule(self, rule: RuleId) -> Self {
        Self { rule: self.rule.or(Some(rule)), ..self }
    }

    pub(crate) fn is_at(&self, key: &str) -> bool {
        matches!(self.at.0.last(), Some(Step::Key(last)) if last == key)
    }

    pub(super) fn under_key(mut self, key: &str) -> Self {
        self.at.0.insert(0, Step::Key(key.to_owned()));
        self
    }

    pub(super) fn under_index(mut self, index: usize) -> Self {
        self.at.0.insert(0, Step::Index(index));
        self
    }
}

pub(crate) fn require(holds: bool, at: &Pointer, message: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(at.fault(message)) }
}

pub(crate) fn sized<T>(
    items: &[T],
    allowed: RangeInclusive<usize>,
    at: &Pointer,
) -> Result<(), Fault> {
    match items.len() {
        n if allowed.contains(&n) => Ok(()),
        0 => Err(at.fault("the list may not be empty")),
        n => Err(at.fault(format!("the list has {n} entries; the most is {}", allowed.end()))),
    }
}

/// Refuses the first entry whose key an earlier one has.
pub(crate) fn first_repeat<K: Ord>(
    keys: impl IntoIterator<Item = K>,
    at: &Pointer,
    what: &str,
) -> Result<(), Fault> {
    let mut seen = BTreeSet::new();
    match keys.into_iter().position(|key| !seen.insert(key)) {
        Some(index) => Err(at.index(index).fault(format!("an earlier entry has the same {what}"))),
        None => Ok(()),
    }
}

#[derive(Debug)]
pub(crate) struct Document {
    source: Arc<Source>,
    pub(crate) root: Node,
}

impl Document {
    pub(crate) fn json(name: &str, bytes: &[u8]) -> Result<Self, SyntaxError> {
        Self::parse(gnd_syntax::decode(name, bytes.to_vec())?, Format::Json)
    }

    pub(crate) fn parse(source: Arc<Source>, format: Format) -> Result<Self, SyntaxError> {
        Ok(Self { root: gnd_syntax::parse(&source, format)?, source })
    }

    pub(crate) fn text(&self) -> &str {
        self.source.text()
    }

    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        from_node(&self.root)
    }

    /// Holds the document to short strings and numbers that are cheap to compare exactly.
    pub(crate) fn tight(&self) -> Result<(), Fault> {
        tight(&self.root)
    }

    pub(crate) fn node(&self, at: &Pointer) -> Option<&Node> {
        at.0.iter().try_fold(&self.root, child)
    }

    /// `rule` applies unless the fault has its own.
    pub(crate) fn issue(&self, fault: Fault, rule: RuleId) -> Issue {
        let reached = fault.at.0.iter().scan(&self.root, |node, step| {
            *node = child(node, step)?;
            Some(*node)
        });
        let place =
            Place { source: self.source.clone(), span: reached.last().unwrap_or(&self.root).span };
        Issue::error(fault.rule.unwrap_or(rule), fault.at.to_string(), fault.message, Some(place))
    }
}

fn child<'a>(node: &'a Node, step: &Step) -> Option<&'a Node> {
    match (step, &node.kind) {
        (Step::Key(key), _) => node.get(key),
        (Step::Index(index), Kind::List(items)) => items.get(*index),
        (Step::Index(_), _) => None,
    }
}

// The parser bounds the depth.
fn tight(node: &Node) -> Result<(), Fault> {
    let over = |message| Err(Fault { limit: true, ..Pointer::default().fault(message) });
    match &node.kind {
        Kind::Text(text) if text.len() > 4096 => over("a string has at most 4096 bytes"),
        Kind::Integer(_) | Kind::Float { .. } if Exact::of(node).is_none() => {
            over("a number has at most 128 digits, and an exponent within 4096 of zero")
        }
        Kind::List(items) => items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| tight(item).map_err(|fault| fault.under_index(index))),
        Kind::Map(entries) => entries.iter().try_for_each(|entry| {
            tight(&entry.key)?;
            tight(&entry.value).map_err(|fault| fault.under_key(entry.key.as_text().unwrap_or("")))
        }),
        _ => Ok(()),
    }
}
