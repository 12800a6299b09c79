//! The events of one YAML document as written. Only this module knows the YAML parser.

use std::borrow::Cow;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event as Parsed, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::resolve;
use crate::{Event, Fault, Source, Span, SyntaxError, Token, excerpt, printable};

pub(super) enum Written<'a> {
    /// An anchor of 0 is none.
    Token {
        token: Token<'a>,
        anchor: usize,
    },
    MergeKey(Span),
    Alias {
        anchor: usize,
        span: Span,
    },
}

pub(super) struct Scan<'a> {
    source: &'a Arc<Source>,
    base: usize,
    parser: Parser<'a, StrInput<'a>>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(source: &'a Arc<Source>, part: Span) -> Result<Self, SyntaxError> {
        let (text, base) = (source.text().get(part.range()).unwrap_or(""), part.start as usize);
        if let Some((at, character)) =
            text.char_indices().find(|&(_, character)| is_forbidden(character))
        {
            let span = Span::new(base + at, base + at + character.len_utf8());
            return Err(SyntaxError::at(Fault::ControlCharacter(character.into()), source, span));
        }
        // Digests must agree with those of tools built on libyaml's reading of an unended last line.
        let options = granit_parser::options! { block_scalar_eof_without_line_feed: true };
        Ok(Self { source, base, parser: Parser::new_from_str_with_options(text, options) })
    }

    pub(super) fn error(&self, fault: Fault, span: Span) -> SyntaxError {
        SyntaxError::at(fault, self.source, span)
    }

    /// A stream with no document reads as null.
    pub(super) fn next(&mut self) -> Result<Written<'a>, SyntaxError> {
        while let Some((parsed, span)) = self.parsed()? {
            let (event, anchor) = match parsed {
                Parsed::Scalar { value, style, anchor_id, tag, .. } => {
                    let is_plain = matches!(style, ScalarStyle::Plain { .. });
                    if is_plain && tag.is_none() && anchor_id == 0 && value == "<<" {
                        return Ok(Written::MergeKey(span));
                    }
                    let implicit = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                    (
                        scalar(if implicit { "".into() } else { value }, is_plain, tag.as_deref()),
                        anchor_id,
                    )
                }
                Parsed::SequenceStart { anchor_id, tag, .. } => {
                    (container(Event::List, "seq", tag.as_deref()), anchor_id)
                }
                Parsed::MappingStart { anchor_id, tag, .. } => {
                    (container(Event::Map, "map", tag.as_deref()), anchor_id)
                }
                Parsed::SequenceEnd { .. } | Parsed::MappingEnd { .. } => {
                    // A block ends at the next token, which may be many lines on.
                    let span = if span.start == span.end { Span::default() } else { span };
                    return Ok(Written::Token {
                        token: Token { event: Event::End, span },
                        anchor: 0,
                    });
                }
                Parsed::Alias { anchor_id, .. } => {
                    return Ok(Written::Alias { anchor: anchor_id, span });
                }
                Parsed::DocumentStart { version: Some(version), .. }
                    if (version.major, version.minor) != (1, 2) =>
                {
                    (Err(Fault::YamlVersion), 0)
                }
                _ => continue,
            };
            let event = event.map_err(|fault| self.error(fault, span))?;
            return Ok(Written::Token { token: Token { event, span }, anchor });
        }
        Ok(Written::Token {
            token: Token { event: Event::Null, span: Span::at(self.base) },
            anchor: 0,
        })
    }

    pub(super) fn finish(&mut self) -> Result<(), SyntaxError> {
        while let Some((parsed, span)) = self.parsed()? {
            if matches!(parsed, Parsed::DocumentStart { .. }) {
                return Err(self.error(Fault::SeveralDocuments, span));
            }
        }
        Ok(())
    }

    fn parsed(&mut self) -> Result<Option<(Parsed<'a>, Span)>, SyntaxError> {
        let next = self.parser.next_event().transpose().map_err(|error| self.explain(&error))?;
        Ok(next.map(|(parsed, span)| {
            let range = span.byte_range().unwrap_or(0..0);
            (parsed, Span::new(self.base + range.start, self.base + range.end))
        }))
    }

    fn explain(&self, error: &ScanError) -> SyntaxError {
        let text = self.source.text();
        let at = text.floor_char_boundary(self.base + error.marker().byte_offset().unwrap_or(0));
        let line = &text[text[..at].rfind(['\n', '\r']).map_or(0, |end| end + 1)..];
        let indented_by_tab = line.trim_start_matches(' ').starts_with('\t');
        let fault = match diagnose(error) {
            Fault::Yaml { .. } if indented_by_tab => Fault::Tab,
            Fault::Yaml { .. } if let Some(space) = odd_space(&text[..at]) => {
                return self.error(Fault::NoBreakSpace, space);
            }
            fault => fault,
        };
        self.error(fault, Span::new(at, text.ceil_char_boundary(at + 1)))
    }
}

/// A no-break space that stands for a plain one, after a key or a dash or as indentation, on the
/// last two lines. The parser takes it for text, and fails only further on.
fn odd_space(before: &str) -> Option<Span> {
    let start = before.rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at);
    let mut spaces = before[start..]
        .match_indices('\u{a0}')
        .map(|(at, space)| Span::new(start + at, start + at + space.len()));
    spaces.find(|space| {
        before[..space.start as usize].trim_end_matches(' ').ends_with([':', '-', '\n'])
    })
}

fn is_forbidden(character: char) -> bool {
    (character.is_control() && !matches!(character, '\t' | '\n' | '\r' | '\u{85}'))
        || matches!(character, '\u{fffe}' | '\u{ffff}')
}

fn unsupported(tag: &Tag) -> Fault {
    Fault::Tag(printable(&excerpt(&tag.original())).into_owned())
}

fn scalar<'a>(text: Cow<'a, str>, is_plain: bool, tag: Option<&Tag>) -> Result<Event<'a>, Fault> {
    match tag {
        None if is_plain => resolve::plain(text),
        None => Ok(Event::Text(text)),
        Some(tag) => {
            let name =
                tag.suffix_in_namespace("tag:yaml.org,2002:").ok_or_else(|| unsupported(tag))?;
            resolve::tagged(&name, text)?.ok_or_else(|| unsupported(tag))
        }
    }
}

fn container<'a>(event: Event<'a>, name: &str, tag: Option<&Tag>) -> Result<Event<'a>, Fault> {
    match tag {
        Some(tag) if !tag.is_yaml_core_schema_tag(name) => Err(unsupported(tag)),
        _ => Ok(event),
    }
}

fn diagnose(error: &ScanError) -> Fault {
    use ErrorKind as Kind;
    let mend = match error.kind() {
        Kind::RecursionLimitExceeded => return Fault::TooDeep,
        Kind::UnsupportedYamlMajorVersion => return Fault::YamlVersion,
        Kind::TabNotAllowed
        | Kind::TabInBlockIndentation
        | Kind::TabInIndentation
        | Kind::TabAtBlockScalarStart
        | Kind::TabInPlainScalar => {
            return Fault::Tab;
        }
        Kind::InvalidLowSurrogate | Kind::MissingLowSurrogate | Kind::UnpairedLowSurrogate => {
            return Fault::LoneSurrogate;
        }
        Kind::UnexpectedEofFlowSequence => return Fault::Truncated("a list"),
        Kind::UnexpectedEofFlowMapping | Kind::UnexpectedEofImplicitFlowMapping => {
            return Fault::Truncated("a mapping");
        }
        Kind::UnclosedFlowCollection { .. } | Kind::UnclosedQuotedScalar => {
            "close it, or supply the rest if the file is truncated"
        }
        Kind::MisplacedFlowCollectionEnd | Kind::MismatchedFlowCollectionEnd { .. } => {
            "pair up the brackets"
        }
        Kind::ExpectedFlowMappingSeparator | Kind::ExpectedFlowSequenceSeparator => {
            "add the comma, or quote a value that holds a bracket, a brace or a colon"
        }
        Kind::UnknownAnchor => "define the anchor first, or quote a value that starts with *",
        Kind::InvalidBlockScalarHeader => "quote a value that starts with > or |",
        Kind::UnknownQuotedScalarEscape => "write a backslash as \\\\, or use single quotes",
        Kind::UnexpectedCharacter { .. } | Kind::PlainScalarStartsWithDashFlowIndicator => {
            "quote the value"
        }
        Kind::MappingValueNotAllowed | Kind::InvalidColonPlacement => {
            "quote a value that holds a colon, or line the key up with the others"
        }
        _ => "check the indentation and the quotes here",
    };
    Fault::Yaml { cause: printable(&error.info()).into_owned(), mend }
}
