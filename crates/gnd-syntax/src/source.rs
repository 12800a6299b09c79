//! Decoded files and places in them.

use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::Serialize;

/// A range of bytes in a [`Source`]'s text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A file's name as the user gave it, and its text as UTF-8.
#[derive(Debug)]
pub struct Source {
    name: Arc<str>,
    text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    pub fn new(name: &str, text: String) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text, line_starts: OnceLock::new() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn locate(&self, offset: u32) -> Location {
        let starts = self.line_starts.get_or_init(|| {
            let breaks = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(breaks).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        let before = self.text.get(starts[line - 1] as usize..offset as usize).unwrap_or("");
        let column = before.chars().count() + 1;
        Location { file: self.name.clone(), line: line as u32, column: column as u32 }
    }
}

/// A span together with its file, so that a renderer can underline it.
#[derive(Clone, Debug)]
pub struct Place {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Place {
    pub fn location(&self) -> Location {
        self.source.locate(self.span.start)
    }
}

/// Line and column count from 1; the column counts characters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Location {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
}
