//! Expands aliases by replaying what their anchors recorded.

use std::collections::HashMap;
use std::ops::Range;

use super::scan::{Scan, Written};
use crate::limits::MAX_ALIAS_NODES;
use crate::{Event, Fault, Span, SyntaxError, Token};

/// A long scalar counts as one more node for each this many bytes, so aliasing it is bounded too.
const BYTES_PER_NODE: usize = 128;

#[derive(Clone)]
pub(super) struct Piece<'a> {
    pub(super) token: Token<'a>,
    /// An unquoted `<<`.
    pub(super) may_merge: bool,
}

pub(super) struct Aliases<'a> {
    pub(super) scan: Scan<'a>,
    /// Every piece given out inside an anchored node.
    tape: Vec<Piece<'a>>,
    anchors: HashMap<usize, Range<usize>>,
    recording: Vec<Recording>,
    replay: Range<usize>,
    depth: usize,
    added: usize,
}

struct Recording {
    anchor: usize,
    start: usize,
    depth: usize,
}

impl<'a> Aliases<'a> {
    pub(super) fn new(scan: Scan<'a>) -> Self {
        Self {
            scan,
            tape: Vec::new(),
            anchors: HashMap::new(),
            recording: Vec::new(),
            replay: 0..0,
            depth: 0,
            added: 0,
        }
    }

    pub(super) fn next(&mut self) -> Result<Piece<'a>, SyntaxError> {
        let piece = loop {
            if let Some(index) = self.replay.next() {
                break self.tape[index].clone();
            }
            match self.scan.next()? {
                Written::Alias { anchor, span } => self.start_replay(anchor, span)?,
                Written::MergeKey(span) => {
                    break Piece {
                        token: Token { event: Event::Text("<<".into()), span },
                        may_merge: true,
                    };
                }
                Written::Token { token, anchor } => {
                    if anchor != 0 {
                        self.recording.push(Recording {
                            anchor,
                            start: self.tape.len(),
                            depth: self.depth,
                        });
                    }
                    break Piece { token, may_merge: false };
                }
            }
        };
        match piece.token.event {
            Event::List | Event::Map => self.depth += 1,
            Event::End => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        if !self.recording.is_empty() {
            self.tape.push(piece.clone());
        }
        if let Some(done) = self.recording.pop_if(|recording| recording.depth == self.depth) {
            self.anchors.insert(done.anchor, done.start..self.tape.len());
        }
        Ok(piece)
    }

    fn start_replay(&mut self, anchor: usize, span: Span) -> Result<(), SyntaxError> {
        let recorded = self
            .anchors
            .get(&anchor)
            .ok_or_else(|| self.scan.error(Fault::RecursiveAlias, span))?;
        self.added += self.tape[recorded.clone()]
            .iter()
            .map(|piece| weight(&piece.token.event))
            .sum::<usize>();
        if self.added > MAX_ALIAS_NODES {
            return Err(self.scan.error(Fault::TooManyAliasNodes, span));
        }
        self.replay = recorded.clone();
        Ok(())
    }
}

fn weight(event: &Event<'_>) -> usize {
    match event {
        Event::End => 0,
        Event::Text(text) | Event::Float(_, text) | Event::Timestamp(text) => {
            1 + text.len() / BYTES_PER_NODE
        }
        Event::Big(value) => 1 + value.bits() as usize / 8 / BYTES_PER_NODE,
        _ => 1,
    }
}
