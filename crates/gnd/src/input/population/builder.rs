//! Checks cells against the model and packs them into tables, whatever source they come from.

use std::sync::Arc;

use foldhash::HashSet;
use gnd_engine::{Datum, Value};
use gnd_model::{
    ConstraintId, Domain, FactTypeId, Family, ObjectTypeId, Primitive, RoleRef, is_date,
    is_date_time,
};
use gnd_syntax::{
    Decimal, Event, Fault, Integer, Issue, Kind, Node, Place, RuleId, Scalar, Source, Span, Stage,
};

use super::{Content, KIND};
use crate::Options;
use crate::input::Facts;
use crate::input::facts::FileMap;
use crate::input::files::refusal;
use crate::input::issues::{Issues, shown, suggest};
use crate::report::{Header, Refusal};
use crate::scalars::intern;

/// The rules that hold a population against its model, in report order.
#[derive(Clone, Copy)]
pub(super) enum Rule {
    UnknownFactType,
    UnknownObjectType,
    UnknownCovers,
    DuplicateCovers,
    UncoveredDerived,
    DuplicateColumn,
    MissingRole,
    ExtraRole,
    CellMismatch,
    AmbiguousDate,
    AmbiguousNumber,
    AnchoredEmpty,
    RosterMismatch,
    ModelIdMismatch,
}

impl Rule {
    fn id(self) -> RuleId {
        let name = match self {
            Self::UnknownFactType => "unknown-fact-type",
            Self::UnknownObjectType => "unknown-object-type",
            Self::UnknownCovers => "unknown-covers",
            Self::DuplicateCovers => "duplicate-covers",
            Self::UncoveredDerived => "uncovered-structured-derived-facts",
            Self::DuplicateColumn => "duplicate-column",
            Self::AmbiguousDate => "ambiguous-date",
            Self::AmbiguousNumber => "ambiguous-number",
            Self::MissingRole => "missing-role",
            Self::ExtraRole => "extra-role",
            Self::CellMismatch | Self::RosterMismatch => "type-mismatch",
            Self::AnchoredEmpty => "anchored-empty-string",
            Self::ModelIdMismatch => "model-id-mismatch",
        };
        RuleId(Stage::Population, name)
    }
}

pub(super) struct Builder<'m> {
    pub(super) domain: &'m Domain,
    pub(super) facts: Facts,
    /// The text being read, for the places of issues.
    pub(super) source: Option<Arc<Source>>,
    pub(super) warnings: Vec<Issue>,
    issues: Issues,
    max_rows: usize,
    /// The strings already known to be valid at these primitives.
    dates: HashSet<Value>,
    date_times: HashSet<Value>,
    /// The tables opened so far, and where each is named.
    opened: Vec<(FactTypeId, Span)>,
}

/// A table that is being filled, and the row reached.
pub(super) struct Filling {
    pub(super) id: FactTypeId,
    pub(super) row: usize,
    /// The position of the row's first cell.
    start: usize,
    slots: Vec<Slot>,
}

impl Filling {
    /// Goes back to an earlier row.
    pub(super) fn seek(&mut self, row: usize) {
        (self.row, self.start) = (row, row * self.slots.len());
    }
}

#[derive(Clone, Copy)]
struct Slot {
    object_type: ObjectTypeId,
    primitive: Option<Primitive>,
    exact: bool,
    anchored: bool,
}

impl<'m> Builder<'m> {
    pub(super) fn new(domain: &'m Domain, source: Option<Arc<Source>>, options: &Options) -> Self {
        Self {
            domain,
            facts: Facts::empty(domain),
            source,
            warnings: Vec::new(),
            issues: Issues::new(options),
            max_rows: options.limits.max_rows,
            dates: HashSet::default(),
            date_times: HashSet::default(),
            opened: Vec::new(),
        }
    }

    pub(super) fn place(&self, span: Span) -> Option<Place> {
        self.source.as_ref().map(|source| source.place(span))
    }

    /// A warning outlives the load, so it keeps only its own line of the text.
    pub(super) fn warn(
        &mut self,
        rule: &'static str,
        path: String,
        message: String,
        span: Option<Span>,
    ) {
        let place = span.and_then(|span| self.place(span)).map(|place| place.detached());
        self.warnings.push(Issue::warning(RuleId(Stage::Population, rule), path, message, place));
    }

    /// Within a rule, issues sort by `order`.
    pub(super) fn report(
        &mut self,
        rule: Rule,
        order: (usize, usize),
        path: String,
        message: String,
        span: Span,
    ) {
        let issue = Issue::error(rule.id(), path, message, self.place(span));
        self.issues.push_ranked((rule as u8, order.0, order.1), issue);
    }

    /// Reports a fault of the current row, or of its cell under `key`.
    #[cold]
    pub(super) fn report_row(
        &mut self,
        rule: Rule,
        table: &Filling,
        key: Option<&str>,
        message: String,
        span: Span,
    ) {
        let mut path = format!("$.facts.{}[{}]", self.domain[table.id].id, table.row);
        path.extend(key.into_iter().flat_map(|key| [".", key]));
        let order =
            if matches!(rule, Rule::AnchoredEmpty) { table.id.index() } else { self.opened.len() };
        self.report(rule, (order, table.row), path, message, span);
    }

    pub(super) fn unknown_fact_type(&self, name: &str) -> String {
        let known = self.domain.fact_types.iter().map(|fact_type| fact_type.id.as_str());
        format!(
            "the model has no fact type {}; {}",
            shown(name),
            suggest(name, known, "remove it, or declare it")
        )
    }

    pub(super) fn open(&mut self, id: FactTypeId, span: Span) -> Filling {
        let domain = self.domain;
        self.facts.tables[id.index()].listed = true;
        self.opened.push((id, span));
        let slots = domain[id].roles.iter().enumerate().map(|(role, declared)| {
            let anchors = |&constraint: &ConstraintId| match &domain[constraint].family {
                Family::Anchored(roles) => roles.contains(&RoleRef { fact_type: id, role }),
                _ => false,
            };
            Slot {
                anchored: domain[id].constraints.iter().any(anchors),
                ..self.slot(declared.object_type)
            }
        });
        Filling { id, row: 0, start: 0, slots: slots.collect() }
    }

    fn slot(&self, object_type: ObjectTypeId) -> Slot {
        let (primitive, exact) =
            (self.domain[object_type].primitive, self.domain.is_exact(object_type));
        Slot { object_type, primitive, exact, anchored: false }
    }

    /// Adds a row whose cells are still to be put. `offset` is where it starts in the source.
    #[inline]
    pub(super) fn begin_row(&mut self, filling: &mut Filling, offset: u32) {
        let table = &mut self.facts.tables[filling.id.index()];
        filling.start = table.cells.len();
        table.cells.resize(filling.start + filling.slots.len(), Value::default());
        if self.source.is_some() {
            table.offsets.push(offset);
        }
    }

    /// Puts a scalar in the current row, and says whether it fits there.
    #[inline]
    pub(super) fn put(
        &mut self,
        filling: &Filling,
        role: usize,
        event: &Event<'_>,
        span: Span,
    ) -> bool {
        let slot = filling.slots[role];
        let Some(value) = self.value(slot, event) else { return false };
        let table = &mut self.facts.tables[filling.id.index()];
        table.cells[filling.start + role] = value;
        match event {
            Event::Float(float, _) if !slot.exact && float.fract() == 0.0 => {
                table.whole_floats.push((filling.start + role) as u32)
            }
            Event::Text(text) if slot.anchored && text.trim().is_empty() => {
                let name = &self.domain[filling.id].roles[role].name;
                let message = format!(
                    "{name} must be anchored in a document, and a blank string cannot be; give a value, or remove the row"
                );
                self.report_row(Rule::AnchoredEmpty, filling, Some(name), message, span);
            }
            _ => {}
        }
        true
    }

    pub(super) fn put_opaque(&mut self, filling: &Filling, role: usize, label: &str) {
        let table = &mut self.facts.tables[filling.id.index()];
        table.cells[filling.start + role] = self.facts.values.intern(Datum::Opaque(label));
        table.has_opaque = true;
    }

    /// Says why [`Self::put`] turned a scalar away.
    #[cold]
    pub(super) fn report_misfit(&mut self, filling: &Filling, role: usize, cell: &Node) {
        let role = &self.domain[filling.id].roles[role];
        let message = self.misfit(role.object_type, cell);
        self.report_row(Rule::CellMismatch, filling, Some(&role.name), message, cell.span);
    }

    pub(super) fn misfit(&self, object_type: ObjectTypeId, cell: &Node) -> String {
        let is_finite = matches!(cell.kind, Kind::Float { value, .. } if value.is_finite());
        if is_finite && Scalar::from_node(cell, self.domain.is_exact(object_type)).is_none() {
            return Fault::TooManyDigits.to_string();
        }
        let misfit = self.domain.admit(object_type, cell).err();
        misfit.map_or_else(
            || format!("{} does not fit", cell.describe()),
            |misfit| misfit.to_string(),
        )
    }

    /// Adds a scalar to a roster, and says whether it fits there.
    pub(super) fn enrol(&mut self, object_type: ObjectTypeId, event: &Event<'_>) -> bool {
        let value = self.value(self.slot(object_type), event);
        self.facts.rosters[object_type.index()].extend(value);
        value.is_some()
    }

    /// What `Domain::admit` decides, without allocating for the common values.
    #[inline]
    fn value(&mut self, slot: Slot, event: &Event<'_>) -> Option<Value> {
        let scalar = match event {
            Event::Text(text) | Event::Date(text) | Event::Timestamp(text) => {
                return self.text(slot, text);
            }
            Event::Integer(value) if slot.primitive == Some(Primitive::Integer) => {
                return Some(self.facts.values.integer(*value));
            }
            Event::Integer(value) => Scalar::Integer(Integer::Small(*value)),
            Event::Big(value) => Scalar::Integer(Integer::Big((**value).clone())),
            Event::Float(value, text) if slot.exact && value.is_finite() => {
                Scalar::Decimal(Decimal::parse(text)?)
            }
            Event::Float(value, _) => Scalar::Float(*value),
            Event::Bool(value) => Scalar::Bool(*value),
            Event::Null | Event::List | Event::Map | Event::End => return None,
        };
        self.domain.fits(slot.object_type, &scalar).ok()?;
        Some(intern(&mut self.facts.values, &scalar))
    }

    #[inline]
    fn text(&mut self, slot: Slot, text: &str) -> Option<Value> {
        let value = self.facts.values.text(text);
        let (valid, is_valid): (_, fn(&str) -> bool) = match slot.primitive {
            None | Some(Primitive::String | Primitive::Binary) => return Some(value),
            Some(Primitive::Date) => (&mut self.dates, is_date),
            Some(Primitive::DateTime) => (&mut self.date_times, is_date_time),
            Some(_) => return None,
        };
        (valid.contains(&value) || (is_valid(text) && valid.insert(value))).then_some(value)
    }

    /// Lets the rows of the tables opened so far be located, once the current source is gone.
    pub(super) fn close_source(&mut self) {
        let Some(source) = &self.source else { return };
        let file = FileMap::of(source);
        for (id, _) in &self.opened {
            self.facts.tables[id.index()].file.get_or_insert_with(|| file.clone());
        }
    }

    /// The ids of the tables opened, in order.
    pub(super) fn listed(&self) -> Vec<String> {
        self.opened.iter().map(|&(id, _)| self.domain[id].id.clone()).collect()
    }

    pub(super) fn check_row_limit(&self, rows: usize) -> Result<(), Refusal> {
        let limit = self.max_rows;
        if rows <= limit {
            return Ok(());
        }
        Err(refusal(
            KIND,
            format!(
                "the population has more rows than the row limit of {limit}; raise --max-rows to read it"
            ),
        ))
    }

    pub(super) fn finish(
        mut self,
        header: Header,
        format_version: Option<u8>,
    ) -> Result<Content, Refusal> {
        let domain = self.domain;
        for id in header.covers.iter().filter_map(|name| domain.fact_type_named(name)) {
            self.facts.tables[id.index()].covered = true;
        }
        let mut rows = 0;
        for (id, span) in std::mem::take(&mut self.opened) {
            let (table, fact_type) = (&mut self.facts.tables[id.index()], &domain[id]);
            table.whole_floats.sort_unstable();
            if domain.is_compact() {
                table.drop_repeats(fact_type.roles.len(), &self.facts.values);
            }
            table.cells.shrink_to_fit();
            table.offsets.shrink_to_fit();
            rows += table.cells.len() / fact_type.roles.len();
            if fact_type.head().is_some() && !table.covered && !table.cells.is_empty() {
                let name = &fact_type.id;
                let message = format!(
                    "{name} is computed by a rule, so its rows must be claimed complete; add it to population.covers, or remove them"
                );
                self.report(
                    Rule::UncoveredDerived,
                    (id.index(), 0),
                    format!("$.facts.{name}"),
                    message,
                    span,
                );
            }
        }
        let within_limit = self.check_row_limit(rows);
        let Self { mut facts, warnings, issues, .. } = self;
        issues.verdict().map_err(|refusal| Refusal { warnings: warnings.clone(), ..refusal })?;
        within_limit?;
        facts.header = header;
        Ok(Content { facts, format_version, warnings })
    }
}
