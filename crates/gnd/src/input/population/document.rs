//! Reads a population document, in JSON or YAML or from memory, with no tree in between.

use std::sync::Arc;

use gnd_model::Domain;
use gnd_syntax::{
    Event, Format, Integer, Keys, Kind, Node, Reader, Source, Span, SyntaxError, child_path,
};

use super::builder::{Builder, Rule};
use super::rows::{self, RowReader};
use super::shape::{Shape, is_scalar, opaque_label};
use super::{Content, KIND, header};
use crate::Options;
use crate::input::calls::{cell_of, entries_of};
use crate::input::files::syntax_refusal;
use crate::input::issues::{shown, suggest};
use crate::report::{Cell, Document, Header, Named, Refusal};

const KEYS: [&str; 4] = ["population", "facts", "instances", "format_version"];

fn refuse(error: SyntaxError) -> Refusal {
    syntax_refusal(KIND, &error)
}

fn format_of(source: &Source) -> Format {
    if source.name() == "-" {
        Format::of_text(source.text())
    } else {
        Format::of_data(source.name())
    }
}

pub(in crate::input) fn read_bytes(
    domain: &Domain,
    name: &str,
    bytes: Vec<u8>,
    options: &Options,
) -> Result<Content, Refusal> {
    let source = gnd_syntax::decode(name, bytes).map_err(refuse)?;
    let read = gnd_syntax::stream(&source, format_of(&source), |reader| {
        let mut builder = Builder::new(domain, Some(source.clone()), options);
        let mut sections = Sections::new(Some(source.clone()), options);
        sections.root(reader, Some(&mut builder))?;
        Ok((sections, builder))
    });
    let (sections, builder) = read.map_err(refuse)?;
    sections.finish(builder)
}

pub(super) fn read_node(domain: &Domain, document: &Node) -> Result<Content, Refusal> {
    let options = Options::default();
    let (mut builder, mut sections) =
        (Builder::new(domain, None, &options), Sections::new(None, &options));
    sections.root(&mut Reader::of_node(document), Some(&mut builder)).map_err(refuse)?;
    sections.finish(builder)
}

/// Reads what would stand under `facts`.
pub(super) fn read_facts(domain: &Domain, facts: &Node) -> Result<Content, Refusal> {
    let options = Options::default();
    let (mut builder, mut sections) =
        (Builder::new(domain, None, &options), Sections::new(None, &options));
    sections.facts(&mut Reader::of_node(facts), Some(&mut builder)).map_err(refuse)?;
    sections.finish(builder)
}

pub(super) fn read_untyped(name: &str, bytes: Vec<u8>) -> Result<Document, Refusal> {
    let source = gnd_syntax::decode(name, bytes).map_err(refuse)?;
    let root = gnd_syntax::parse(&source, format_of(&source)).map_err(refuse)?;
    let mut sections = Sections::new(Some(source), &Options::default());
    sections.root(&mut Reader::of_node(&root), None).map_err(refuse)?;
    let Sections { shape, header, format_version, .. } = sections;
    shape.verdict(format_version == Some(2))?;
    let cell = |node: &Node| {
        opaque_label(node)
            .map_or_else(|| cell_of(node, false), |label| Cell::Opaque { label: label.into() })
    };
    let facts = lists(root.get("facts"), |row| {
        entries_of(row).map(|(name, node)| (name, cell(node))).collect()
    });
    let covers = || facts.iter().map(|(name, _)| name.into()).collect();
    let population = header
        .map_or_else(|| Header { covers: covers(), ..Header::default() }, |(header, _)| header);
    Ok(Document {
        format_version,
        population,
        instances: lists(root.get("instances"), cell),
        facts,
    })
}

fn lists<T>(section: Option<&Node>, read: impl Fn(&Node) -> T) -> Named<Vec<T>> {
    let items = |list: &Node| match &list.kind {
        Kind::List(items) => items.iter().map(&read).collect(),
        _ => Vec::new(),
    };
    section.into_iter().flat_map(entries_of).map(|(name, list)| (name, items(list))).collect()
}

/// With no builder, only the shape is checked.
type Target<'b, 'm> = Option<&'b mut Builder<'m>>;

struct Sections {
    shape: Shape,
    header: Option<(Header, Node)>,
    format_version: Option<u8>,
}

impl Sections {
    fn new(source: Option<Arc<Source>>, options: &Options) -> Self {
        Self { shape: Shape::new(source, options), header: None, format_version: None }
    }

    fn root(
        &mut self,
        reader: &mut Reader<'_>,
        mut builder: Target<'_, '_>,
    ) -> Result<(), SyntaxError> {
        let first = reader.token()?;
        let span = first.span;
        if !matches!(first.event, Event::Map) {
            let found = reader.node(first)?;
            let found = if matches!(found.kind, Kind::Null) {
                "an empty document".into()
            } else {
                found.describe()
            };
            self.shape.report(
                "type",
                "$",
                format!("expected a mapping with the key `facts`, found {found}"),
                span,
            );
            return Ok(());
        }
        let (mut keys, mut unknown, mut has_facts) = (Keys::default(), Vec::new(), false);
        while let Some(key) = reader.key(&mut keys)? {
            match key.as_text() {
                Some("facts") => {
                    has_facts = true;
                    self.facts(reader, builder.as_deref_mut())?;
                }
                Some("instances") => self.instances(reader, builder.as_deref_mut())?,
                Some("population") => {
                    let node = reader.next_node()?;
                    self.header = Some((header::read(&mut self.shape, &node), node));
                }
                Some("format_version") => self.version(&reader.next_node()?),
                _ => {
                    reader.next_node()?;
                    unknown.push(key);
                }
            }
        }
        if !has_facts {
            self.shape.report(
                "required",
                "$",
                "the key `facts` is missing; put the rows under it, by fact type".into(),
                span,
            );
        }
        self.shape.unknown_keys("$", &unknown, &KEYS);
        Ok(())
    }

    fn version(&mut self, node: &Node) {
        match node.kind {
            Kind::Integer(Integer::Small(1)) | Kind::Float { value: 1.0, .. } => {
                self.format_version = Some(1)
            }
            Kind::Integer(Integer::Small(2)) | Kind::Float { value: 2.0, .. } => {
                self.format_version = Some(2)
            }
            _ => {
                let message = format!(
                    "{} is not a format version; write 1, or 2 to allow opaque cells",
                    node.describe()
                );
                self.shape.report("enum", "$.format_version", message, node.span);
            }
        }
    }

    /// Whether the next value opens as `expected`. If not, it is consumed, and is a fault unless
    /// it is a null that may stand for nothing.
    fn opens(
        &mut self,
        reader: &mut Reader<'_>,
        expected: &Event<'_>,
        path: &str,
        nullable: bool,
    ) -> Result<bool, SyntaxError> {
        let first = reader.token()?;
        if first.event == *expected {
            return Ok(true);
        }
        if !(nullable && first.event == Event::Null) {
            let expected = if *expected == Event::Map { "a mapping" } else { "a list" };
            self.shape.wrong_type(path, expected, &reader.node(first)?);
        }
        Ok(false)
    }

    fn facts(
        &mut self,
        reader: &mut Reader<'_>,
        mut builder: Target<'_, '_>,
    ) -> Result<(), SyntaxError> {
        if !self.opens(reader, &Event::Map, "$.facts", true)? {
            return Ok(());
        }
        let mut keys = Keys::default();
        for position in 0.. {
            let Some(key) = reader.key(&mut keys)? else { break };
            let name = self.shape.name("$.facts", &key).unwrap_or("");
            let path = child_path("$.facts", name);
            let table = builder.as_deref_mut().and_then(|builder| {
                match builder.domain.fact_type_named(name) {
                    Some(id) => Some((builder.open(id, key.span), builder)),
                    None => {
                        let message = builder.unknown_fact_type(name);
                        builder.report(
                            Rule::UnknownFactType,
                            (position, 0),
                            format!("$.facts.{name}"),
                            message,
                            key.span,
                        );
                        None
                    }
                }
            });
            if self.opens(reader, &Event::List, &path, true)? {
                match table {
                    Some((table, builder)) => {
                        RowReader::new(builder, &mut self.shape, &path, table).read(reader)?
                    }
                    None => rows::skim(reader, &mut self.shape, &path)?,
                }
            }
        }
        Ok(())
    }

    fn instances(
        &mut self,
        reader: &mut Reader<'_>,
        mut builder: Target<'_, '_>,
    ) -> Result<(), SyntaxError> {
        if !self.opens(reader, &Event::Map, "$.instances", false)? {
            return Ok(());
        }
        let mut keys = Keys::default();
        for position in 0.. {
            let Some(key) = reader.key(&mut keys)? else { break };
            let name = self.shape.name("$.instances", &key).unwrap_or("");
            let path = child_path("$.instances", name);
            let mut roster = builder
                .as_deref_mut()
                .and_then(|builder| Some((roster_of(builder, name, position, key.span)?, builder)));
            if !self.opens(reader, &Event::List, &path, false)? {
                continue;
            }
            for index in 0.. {
                let Some(item) = reader.child()? else { break };
                if roster.as_mut().is_some_and(|(id, builder)| builder.enrol(*id, &item.event)) {
                    continue;
                }
                let item = reader.node(item)?;
                if !is_scalar(&item) {
                    self.shape.wrong_type(
                        &format!("{path}[{index}]"),
                        "a string, a number or a boolean",
                        &item,
                    );
                } else if let Some((id, builder)) = &mut roster {
                    let (path, message) =
                        (format!("$.instances.{name}[{index}]"), builder.misfit(*id, &item));
                    builder.report(
                        Rule::RosterMismatch,
                        (position, index),
                        path,
                        message,
                        item.span,
                    );
                }
            }
        }
        Ok(())
    }

    fn finish(self, mut builder: Builder<'_>) -> Result<Content, Refusal> {
        self.shape.verdict(self.format_version == Some(2))?;
        let (header, node) = self.header.unzip();
        let header =
            header.unwrap_or_else(|| Header { covers: builder.listed(), ..Header::default() });
        header::check(&mut builder, &header, node.as_ref());
        builder.close_source();
        builder.finish(header, self.format_version)
    }
}

fn roster_of(
    builder: &mut Builder<'_>,
    name: &str,
    position: usize,
    span: Span,
) -> Option<gnd_model::ObjectTypeId> {
    let id = builder.domain.object_type_named(name);
    if id.is_none() {
        let known = builder.domain.object_types.iter().map(|object_type| object_type.id.as_str());
        let message = format!(
            "the model has no object type {}; {}",
            shown(name),
            suggest(name, known, "remove it, or declare it")
        );
        builder.report(
            Rule::UnknownObjectType,
            (position, 0),
            format!("$.instances.{name}"),
            message,
            span,
        );
    }
    id
}
