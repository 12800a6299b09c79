//! Events from YAML text, with aliases and merge keys expanded.

mod alias;
mod resolve;
mod scan;

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use crate::limits::MAX_DEPTH;
use crate::{Event, Fault, Source, Span, SyntaxError, Token};
use alias::{Aliases, Piece};
use scan::{Scan, Written};

/// Merged entries come after a mapping's own, which outrank them.
pub(crate) struct Yaml<'a> {
    pieces: Aliases<'a>,
    open: Vec<Open<'a>>,
    /// The string keys of the open mappings.
    keys: Vec<Cow<'a, str>>,
    /// The merged entries and the end of a mapping that has just closed.
    ready: VecDeque<Token<'a>>,
}

struct Open<'a> {
    is_map: bool,
    children: usize,
    first_key: usize,
    /// The place of the `<<` key, and its value.
    merge: Option<(Span, Vec<Token<'a>>)>,
}

impl<'a> Yaml<'a> {
    pub(crate) fn new(source: &'a Arc<Source>, part: Span) -> Result<Self, SyntaxError> {
        let pieces = Aliases::new(Scan::new(source, part)?);
        Ok(Self { pieces, open: Vec::new(), keys: Vec::new(), ready: VecDeque::new() })
    }

    pub(crate) fn next(&mut self) -> Result<Token<'a>, SyntaxError> {
        if let Some(token) = self.ready.pop_front() {
            return Ok(token);
        }
        let Piece { token, may_merge } = self.pieces.next()?;
        if matches!(token.event, Event::End) {
            return self.close(token);
        }
        if let Some(open) = self.open.last_mut() {
            let is_key = open.is_map && open.children % 2 == 0;
            open.children += 1;
            match &token.event {
                _ if is_key && may_merge => {
                    return self.hold_merge(token.span).and_then(|()| self.next());
                }
                Event::Text(key) if is_key => self.keys.push(key.clone()),
                _ => {}
            }
        }
        if token.event.opens() {
            if self.open.len() == MAX_DEPTH {
                return Err(self.pieces.scan.error(Fault::TooDeep, token.span));
            }
            let is_map = matches!(token.event, Event::Map);
            self.open.push(Open { is_map, children: 0, first_key: self.keys.len(), merge: None });
        }
        Ok(token)
    }

    pub(crate) fn finish(&mut self) -> Result<(), SyntaxError> {
        self.pieces.scan.finish()
    }

    /// Reads the value of a merge key. A mapping has one at most, so the nesting limit bounds the
    /// recursion.
    fn hold_merge(&mut self, key: Span) -> Result<(), SyntaxError> {
        let (mut tokens, mut depth) = (Vec::new(), 0);
        while tokens.is_empty() || depth > 0 {
            let token = self.next()?;
            depth += nesting(&token);
            tokens.push(token);
        }
        match self.open.last_mut().and_then(|open| open.merge.replace((key, tokens))) {
            Some(_) => Err(self.pieces.scan.error(Fault::DuplicateKey("\"<<\"".into()), key)),
            None => Ok(()),
        }
    }

    fn close(&mut self, end: Token<'a>) -> Result<Token<'a>, SyntaxError> {
        let Some(open) = self.open.pop() else { return Ok(end) };
        let own = self.keys.drain(open.first_key..);
        let Some((key, tokens)) = open.merge else { return Ok(end) };
        let mut taken: HashSet<_> = own.collect();
        let is_list = matches!(tokens[0].event, Event::List);
        for mapping in if is_list { children(&tokens) } else { vec![&tokens[..]] } {
            if !matches!(mapping[0].event, Event::Map) {
                return Err(self.pieces.scan.error(Fault::BadMerge, key));
            }
            // A key repeated within one merged mapping is passed on, to be refused as a duplicate.
            let mut brought = Vec::new();
            for [key, value] in children(mapping).as_chunks().0 {
                match &key[0].event {
                    Event::Text(name) if taken.contains(name) => continue,
                    Event::Text(name) => brought.push(name.clone()),
                    _ => {}
                }
                self.ready.extend(key.iter().chain(*value).cloned());
            }
            taken.extend(brought);
        }
        self.ready.push_back(end);
        self.next()
    }
}

/// Where the first alias is, in text that parses as YAML.
pub fn first_alias(text: &str) -> Option<Span> {
    let source = Source::new("", text.into());
    let mut scan = Scan::new(&source, Span::new(0, text.len())).ok()?;
    let mut depth = 0;
    loop {
        match scan.next().ok()? {
            Written::Alias { span, .. } => return Some(span),
            Written::Token { token, .. } => depth += nesting(&token),
            Written::MergeKey(_) => {}
        }
        if depth == 0 {
            return None;
        }
    }
}

fn nesting(token: &Token<'_>) -> isize {
    isize::from(token.event.opens()) - isize::from(matches!(token.event, Event::End))
}

/// The tokens of each child of a whole container.
fn children<'t, 'a>(container: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let inside = &container[1..container.len() - 1];
    let (mut children, mut start, mut depth) = (Vec::new(), 0, 0);
    for (index, token) in inside.iter().enumerate() {
        depth += nesting(token);
        if depth == 0 {
            children.push(&inside[start..=index]);
            start = index + 1;
        }
    }
    children
}
