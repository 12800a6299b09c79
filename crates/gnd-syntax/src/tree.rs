//! Events from a tree, so that documents built in memory take the same path as files.

use std::slice;

use crate::{Entry, Event, Kind, Node, Span, Token};

pub(crate) struct Tree<'a> {
    /// The root, until it has been given.
    due: Option<&'a Node>,
    open: Vec<(Children<'a>, Span)>,
}

enum Children<'a> {
    Items(slice::Iter<'a, Node>),
    Entries(slice::Iter<'a, Entry>, Option<&'a Node>),
}

impl<'a> Tree<'a> {
    pub(crate) fn new(root: &'a Node) -> Self {
        Self { due: Some(root), open: Vec::new() }
    }

    pub(crate) fn next(&mut self) -> Token<'a> {
        let node = self.due.take().or_else(|| match &mut self.open.last_mut()?.0 {
            Children::Items(items) => items.next(),
            Children::Entries(entries, value) => value.take().or_else(|| {
                let entry = entries.next()?;
                *value = Some(&entry.value);
                Some(&entry.key)
            }),
        });
        let Some(node) = node else {
            let span = self.open.pop().map(|(_, span)| span).unwrap_or_default();
            return Token { event: Event::End, span };
        };
        match &node.kind {
            Kind::List(items) => self.open.push((Children::Items(items.iter()), node.span)),
            Kind::Map(entries) => {
                self.open.push((Children::Entries(entries.iter(), None), node.span))
            }
            _ => {}
        }
        Token { event: Event::of(&node.kind), span: node.span }
    }
}
