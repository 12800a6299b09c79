//! Why a file is not a document.

use std::fmt;
use std::sync::Arc;

use crate::limits::{MAX_ALIAS_NODES, MAX_DEPTH, MAX_DIGITS};
use crate::{Place, Source, Span};

/// Each message gives the cause and then the mend.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error(
        "the byte 0x{0:02X} is not UTF-8, so the file is in another encoding; save it as UTF-8"
    )]
    NotUtf8(u8),
    #[error(
        "the file is marked as UTF-16 but is cut short or holds a lone surrogate; save it as UTF-8"
    )]
    BadUtf16,
    #[error("the file is binary, UTF-32, or UTF-16 without a byte-order mark; save it as UTF-8")]
    WideEncoding,
    #[error("the text is over the fixed size limit of 4 GiB; split it")]
    TooLong,
    #[error("the file is empty; write a document in it")]
    Empty,
    #[error(
        "the document is inside a Markdown code fence; remove the ``` lines and the text around \
         them (`gnd gate` and `gnd pin` read fenced calls as they are)"
    )]
    CodeFence,
    #[error("the file is truncated: it ends inside {0}; supply the rest, or close what is open")]
    Truncated(&'static str),
    #[error("JSON does not allow a trailing comma; remove it")]
    TrailingComma,
    #[error("JSON does not allow single quotes; use double quotes")]
    SingleQuotes,
    #[error("JSON does not allow typographic quotes; use straight double quotes")]
    CurlyQuotes,
    #[error("JSON does not allow a comment; remove it, or use YAML")]
    Comment,
    #[error("{0} is not a finite number, and JSON has no others; write a finite number")]
    NotFinite(String),
    #[error("the number overflows a 64-bit float; write a smaller one")]
    Overflow,
    #[error(
        "the escape is a lone surrogate, half of a character; write both halves, or the character itself"
    )]
    LoneSurrogate,
    #[error(
        "the control character U+{0:04X} cannot appear raw; remove it, or write \\u{0:04x} inside double quotes"
    )]
    ControlCharacter(u32),
    #[error("duplicate key {0}; keep one of the two, or rename one")]
    DuplicateKey(String),
    #[error("YAML does not allow a tab here; indent with spaces")]
    Tab,
    #[error("YAML reads a no-break space as text; replace it with a plain space")]
    NoBreakSpace,
    #[error("the file holds more than one YAML document; keep one")]
    SeveralDocuments,
    #[error("only YAML 1.2 is read; remove the %YAML directive")]
    YamlVersion,
    #[error("the YAML tag {0} is not supported here; remove it, or quote the value if it is text")]
    Tag(String),
    #[error("the alias refers to a node that contains it; write the value out")]
    RecursiveAlias,
    #[error(
        "the merge key << takes a mapping or a list of mappings; quote it if it is an ordinary key"
    )]
    BadMerge,
    #[error("nesting is deeper than the nesting limit of {MAX_DEPTH} levels; flatten the document")]
    TooDeep,
    #[error("aliases add more than the alias limit of {MAX_ALIAS_NODES} nodes; use fewer aliases")]
    TooManyAliasNodes,
    #[error(
        "the number is longer than the limit of {MAX_DIGITS} digits in a number; shorten it, or quote it if it is text"
    )]
    TooManyDigits,
    #[error("invalid JSON: {cause}; {mend}")]
    Json { cause: String, mend: &'static str },
    #[error("invalid YAML: {cause}; {mend}")]
    Yaml { cause: String, mend: &'static str },
}

impl Fault {
    /// Whether text with this fault as JSON may still be meant as YAML.
    pub(crate) fn is_plain(&self) -> bool {
        matches!(
            self,
            Self::Json { .. }
                | Self::Truncated(_)
                | Self::TrailingComma
                | Self::SingleQuotes
                | Self::CurlyQuotes
                | Self::Comment
                | Self::ControlCharacter(_)
        )
    }
}

/// A fault and where it is. Boxed, because every step of a reader returns a `Result` of it.
#[derive(Clone, Debug)]
pub struct SyntaxError(Box<(Fault, Option<Place>)>);

impl SyntaxError {
    #[cold]
    pub fn new(fault: Fault, place: Option<Place>) -> Self {
        Self(Box::new((fault, place)))
    }

    #[cold]
    pub(crate) fn at(fault: Fault, source: &Arc<Source>, span: Span) -> Self {
        Self::new(fault, Some(source.place(span)))
    }

    pub fn fault(&self) -> &Fault {
        &self.0.0
    }

    pub fn place(&self) -> Option<&Place> {
        self.0.1.as_ref()
    }

    /// The message after `FILE:LINE:COLUMN: `.
    pub fn located(&self) -> String {
        match self.place() {
            Some(place) => format!("{}: {self}", place.location()),
            None => self.to_string(),
        }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fault().fmt(f)
    }
}

impl std::error::Error for SyntaxError {}
