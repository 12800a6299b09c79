//! A world's values as reports show them: spelled as written, and hidden where redacted.

use gnd_engine::{Rel, RowId, Value};
use gnd_model::{FactTypeId, Function, Primitive, RoleRef, Term};

use super::{Run, order_by_token};
use crate::Population;
use crate::report::{Cell, Document, Evidence, Location, Marker, Named, PopulationSource, Row};
use crate::scalars::{Spelling, spell};

/// Whether a head's rows in a document are its computed ones.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Heads {
    Computed,
    /// None for a `derived` head, and the claim for a `semiderived` one.
    Carried,
}

impl Run<'_> {
    pub(crate) fn is_redacting(&self) -> bool {
        !self.options.unredacted && !self.domain.redactions.is_empty()
    }

    pub(crate) fn marker(&self, roles: impl IntoIterator<Item = RoleRef>) -> Option<Marker> {
        if !self.is_redacting() {
            return None;
        }
        let hidden = roles.into_iter().filter(|&at| self.domain[at].hidden);
        let name =
            |at: RoleRef| format!("{}.{}", self.domain[at.fact_type].id, self.domain[at].name);
        let names: Vec<String> = hidden.map(name).collect();
        (!names.is_empty()).then(|| Marker::new(names))
    }

    /// The roles of a fact type and of all that its rule reads.
    pub(crate) fn roles_behind(&self, fact_type: FactTypeId) -> Vec<RoleRef> {
        if self.domain.redactions.is_empty() {
            return Vec::new();
        }
        let behind = self.leaves(fact_type).into_iter().chain([fact_type]);
        behind.flat_map(|fact_type| self.roles(fact_type)).collect()
    }

    pub(crate) fn spell(&self, value: Value, primitive: Option<Primitive>) -> Cell {
        spell(self.world.engine.values(), value, Spelling::of(self.domain, primitive))
    }

    fn is_rounded(&self, at: RoleRef) -> bool {
        let clauses = self.domain[at.fact_type].head().map_or(&[][..], |head| &head.clauses);
        let is_round = |term: &Term| matches!(term, Term::Call(Function::Round, _));
        !clauses.is_empty() && clauses.iter().all(|clause| is_round(&clause.head[at.role]))
    }

    /// One cell, unredacted. `slot` is the row's place among the supplied ones, if it has one.
    fn spell_at(&self, at: RoleRef, value: Value, slot: Option<RowId>) -> Cell {
        let layout = &self.world.stored(at.fact_type).layout;
        let spelling = match Spelling::of(self.domain, self.domain[at].primitive) {
            Spelling::Decimal => Spelling::Decimal,
            _ if slot.map_or(self.is_rounded(at), |slot| layout.is_whole_float(slot, at.role)) => {
                Spelling::Float
            }
            plain => plain,
        };
        spell(self.world.engine.values(), value, spelling)
    }

    /// A value as it was first written in one of these roles, unredacted.
    pub(crate) fn spell_from(&mut self, roles: &[RoleRef], value: Value) -> Cell {
        let Some(&first) = roles.first() else { return self.spell(value, None) };
        let has_floats = |at: &RoleRef| self.world.stored(at.fact_type).layout.has_whole_floats();
        if self.is_rounded(first) || roles.iter().any(has_floats) {
            for &at in roles {
                let rel = self.world.stored(at.fact_type).rel;
                let pattern: Vec<_> =
                    self.roles(at.fact_type).map(|r| (r == at).then_some(value)).collect();
                if let Some(&slot) = self.find(at.fact_type, rel, &pattern, usize::MAX).first() {
                    return self.spell_at(at, value, Some(slot));
                }
            }
        }
        self.spell_at(first, value, None)
    }

    fn cells(
        &self,
        fact_type: FactTypeId,
        cells: &[Value],
        slot: Option<RowId>,
        hide: bool,
    ) -> Row {
        let named = self.roles(fact_type).zip(cells).map(|(at, &value)| {
            let marker = self.marker([at]).filter(|_| hide);
            let cell = marker.map_or_else(|| self.spell_at(at, value, slot), Cell::Hidden);
            (self.world.stored(fact_type).names[at.role].clone(), cell)
        });
        Named(named.collect())
    }

    /// Cells that need not be a stored row.
    pub(crate) fn row_of(&self, fact_type: FactTypeId, cells: &[Value]) -> Row {
        self.cells(fact_type, cells, None, true)
    }

    fn slot_of(&self, fact_type: FactTypeId, rel: Rel, row: RowId) -> Option<RowId> {
        (rel == self.world.stored(fact_type).rel).then_some(row)
    }

    pub(crate) fn row(&self, fact_type: FactTypeId, rel: Rel, row: RowId) -> Row {
        let cells = self.world.engine.row(rel, row);
        self.cells(fact_type, cells, self.slot_of(fact_type, rel, row), true)
    }

    /// One cell of a row, unredacted.
    pub(crate) fn cell(&self, at: RoleRef, rel: Rel, row: RowId) -> Cell {
        self.spell_at(
            at,
            self.world.engine.row(rel, row)[at.role],
            self.slot_of(at.fact_type, rel, row),
        )
    }

    /// Where a row of `origin` stands in its file. `rel` holds that population's rows.
    pub(crate) fn locate(
        &self,
        fact_type: FactTypeId,
        rel: Rel,
        row: RowId,
        origin: &Population,
    ) -> Option<Location> {
        let layout = &self.world.stored(fact_type).layout;
        let position =
            self.slot_of(fact_type, rel, row).map_or(row.into(), |slot| layout.position(slot));
        origin.facts().tables[fact_type.index()].locate(position as usize)
    }

    pub(crate) fn evidence(&self, fact_type: FactTypeId, rel: Rel, row: RowId) -> Evidence {
        Evidence {
            fact_type: self.domain[fact_type].id.clone(),
            row: self.row(fact_type, rel, row),
        }
    }

    pub(crate) fn phrase_row(&self, fact_type: FactTypeId, row: &Row) -> String {
        self.domain.phrase_row(fact_type, |role| row.0.get(role).map(|(_, cell)| cell.to_string()))
    }

    pub(crate) fn phrase_evidence(&self, found: &[Evidence]) -> String {
        let phrase = |one: &Evidence| {
            Some(self.phrase_row(self.domain.fact_type_named(&one.fact_type)?, &one.row))
        };
        found.iter().filter_map(phrase).collect::<Vec<_>>().join("; ")
    }

    /// Supplied rows go in file order, and computed ones in token order.
    pub(crate) fn sort_rows(&self, fact_type: FactTypeId, rel: Rel, rows: &mut [RowId]) {
        let (stored, engine) = (self.world.stored(fact_type), &self.world.engine);
        if rel == stored.rel {
            rows.sort_by_key(|&row| stored.layout.position(row));
        } else {
            rows.sort_by(|&a, &b| {
                order_by_token(engine.values(), engine.row(rel, a), engine.row(rel, b))
            });
        }
    }

    /// At most `limit` matching rows, in the order of [`sort_rows`](Self::sort_rows).
    pub(crate) fn find(
        &mut self,
        fact_type: FactTypeId,
        rel: Rel,
        pattern: &[Option<Value>],
        limit: usize,
    ) -> Vec<RowId> {
        let mut rows = self.world.engine.select(rel, pattern, limit);
        self.sort_rows(fact_type, rel, &mut rows);
        rows
    }

    /// The state as a file that passes a later check: unredacted, with covered heads computed.
    pub(crate) fn state_document(&self, start: &Population) -> Document {
        self.document(start, Heads::Computed)
    }

    /// A plan's `computed_post`.
    pub(crate) fn post_document(&self, start: &Population) -> Document {
        let mut document = self.document(start, Heads::Carried);
        document.facts.0.sort_by(|a, b| a.0.cmp(&b.0));
        document.population.source = Some(PopulationSource::Synthetic);
        (document.population.producer, document.population.label) = (None, None);
        document
    }

    /// `start` gives the header, the rosters, and which fact types are listed even when empty.
    fn document(&self, start: &Population, heads: Heads) -> Document {
        let (world, hide) = (&*self.world, heads == Heads::Carried);
        let mut document =
            Document { population: start.facts().header.clone(), ..Document::default() };
        for fact_type in self.domain.fact_type_ids() {
            let (stored, name) = (world.stored(fact_type), self.domain[fact_type].id.as_str());
            let rel = match (world.head(fact_type), heads) {
                _ if stored.owner.is_some() => continue,
                (Some(head), Heads::Computed) if stored.covered => head.rel,
                (Some(_), Heads::Carried) if self.is_claimed(fact_type) => continue,
                _ => stored.rel,
            };
            let mut rows: Vec<RowId> = world.engine.row_ids(rel).collect();
            self.sort_rows(fact_type, rel, &mut rows);
            let show = |&row: &RowId| {
                let slot = self.slot_of(fact_type, rel, row);
                self.cells(fact_type, world.engine.row(rel, row), slot, hide)
            };
            if !rows.is_empty() || start.facts().tables[fact_type.index()].listed {
                document.facts.0.push((name.into(), rows.iter().map(show).collect()));
            }
            if rel == stored.rel && stored.opaque.iter().any(|&rel| world.engine.len(rel) > 0) {
                document.format_version = Some(2);
            }
        }
        document.instances = start.instances();
        for (name, roster) in document.instances.0.iter_mut().filter(|_| hide) {
            let members = self.domain.object_type_named(name).map(|of| self.domain.members(of));
            let roles = members.iter().flatten().flat_map(|of| world.roles_of[of.index()].clone());
            if let Some(marker) = self.marker(roles) {
                roster.fill(Cell::Hidden(marker));
            }
        }
        document
    }
}
