//! The document tree, for files small enough to hold whole.

use crate::{Integer, Span};

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Null,
    Bool(bool),
    Integer(Integer),
    /// `text` is the spelling without underscores, from which an exact decimal can be read.
    Float {
        value: f64,
        text: Box<str>,
    },
    Text(String),
    /// An unquoted YAML date, as written.
    Date(String),
    /// An unquoted YAML timestamp, as written.
    Timestamp(String),
    List(Vec<Node>),
    /// In written order, with distinct keys.
    Map(Vec<Entry>),
}

/// YAML lets a key be any node.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Node,
    pub value: Node,
}

impl Node {
    pub fn as_text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value under a string key, if this is a mapping that has one.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Kind::Map(entries) = &self.kind else { return None };
        entries.iter().find(|entry| entry.key.as_text() == Some(key)).map(|entry| &entry.value)
    }
}
