//! A fact type's supplied rows, with what the engine does not keep: their order and spelling.

use std::sync::Arc;

use foldhash::HashSet;
use gnd_engine::{Atom, Engine, Expr, Literal, Rel, RowId, Rule, Value, Var};

use gnd_model::Role;

use crate::input::Table;

#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub(crate) rel: Rel,
    /// The names of the roles, shared by every row of a report.
    pub(crate) names: Vec<Arc<str>>,
    pub(crate) covered: bool,
    /// For each role, a relation that has a row while a cell there is opaque. Empty if none was
    /// at loading, since no step writes one.
    pub(crate) opaque: Vec<Rel>,
    pub(crate) owner: Option<usize>,
    pub(crate) layout: Layout,
}

/// Entries for slots that are not in use mean nothing, so a rollback need not restore them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// By slot. A slot past the end is at the position of its own number.
    positions: Vec<u64>,
    end: u64,
    /// The (slot, role) of each whole number that was written as a float.
    whole_floats: HashSet<(RowId, usize)>,
}

impl Layout {
    /// For a table whose rows went to these slots, or with `None` to their own numbers.
    pub(crate) fn of(table: &Table, arity: usize, slots: Option<&[RowId]>) -> Self {
        let slot = |row: usize| slots.map_or(row as RowId, |slots| slots[row]);
        let floats = table.whole_floats.iter().map(|&at| at as usize);
        let whole_floats = floats.map(|at| (slot(at / arity), at % arity)).collect();
        let end = (table.cells.len() / arity) as u64;
        let mut layout = Self { positions: Vec::new(), end, whole_floats };
        for (position, &slot) in (0..).zip(slots.unwrap_or_default()) {
            layout.set_position(slot, position);
        }
        layout
    }

    fn set_position(&mut self, slot: RowId, position: u64) {
        self.positions.extend(self.positions.len() as u64..=u64::from(slot));
        self.positions[slot as usize] = position;
    }

    pub(crate) fn position(&self, slot: RowId) -> u64 {
        self.positions.get(slot as usize).copied().unwrap_or(slot.into())
    }

    pub(crate) fn has_whole_floats(&self) -> bool {
        !self.whole_floats.is_empty()
    }

    pub(crate) fn is_whole_float(&self, slot: RowId, role: usize) -> bool {
        self.has_whole_floats() && self.whole_floats.contains(&(slot, role))
    }
}

impl Stored {
    /// `cells` are the table's, as values of this engine.
    pub(crate) fn new(
        engine: &mut Engine,
        roles: &[Role],
        table: &Table,
        cells: Vec<Value>,
    ) -> Self {
        let (arity, names) =
            (roles.len(), roles.iter().map(|role| role.name.as_str().into()).collect());
        let rel = engine.input(arity, cells);
        let roles = if table.has_opaque { 0..arity } else { 0..0 };
        let opaque = roles.map(|role| {
            let row = Literal::Atom(Atom::new(rel, (0..arity).map(Var)));
            let test = Literal::Test(Expr::from(Var(role)).unknown());
            // Past a limit, take any row for an opaque one.
            engine.derive(0, vec![Rule { head: Vec::new(), body: vec![row, test] }]).unwrap_or(rel)
        });
        let (opaque, layout) = (opaque.collect(), Layout::of(table, arity, None));
        Self { rel, names, covered: table.covered, opaque, owner: table.owner, layout }
    }

    /// Adds a row in the place of one that has just been removed, or else at the end.
    pub(crate) fn insert(
        &mut self,
        engine: &mut Engine,
        cells: &[Value],
        whole_floats: &[usize],
        replacing: Option<RowId>,
    ) -> RowId {
        let (slot, layout) = (engine.insert(self.rel, cells), &mut self.layout);
        let position = replacing.map_or(layout.end, |old| layout.position(old));
        layout.end += 1;
        layout.set_position(slot, position);
        if layout.has_whole_floats() {
            (0..cells.len()).for_each(|role| _ = layout.whole_floats.remove(&(slot, role)));
        }
        layout.whole_floats.extend(whole_floats.iter().map(|&role| (slot, role)));
        slot
    }

    /// In file order.
    pub(crate) fn ordered(&self, engine: &Engine) -> Vec<RowId> {
        let mut rows: Vec<RowId> = engine.row_ids(self.rel).collect();
        rows.sort_by_key(|&row| self.layout.position(row));
        rows
    }
}

/// The instances listed for an object type.
#[derive(Clone, Debug)]
pub(crate) struct Roster {
    pub(crate) rel: Rel,
    /// In file order.
    pub(crate) slots: Vec<RowId>,
}

impl Roster {
    pub(super) fn new(engine: &mut Engine, members: &[Value]) -> Self {
        Self {
            rel: engine.input(1, members.to_vec()),
            slots: (0..members.len() as RowId).collect(),
        }
    }
}
