//! Runs a plan, a batch of head rows at a time.

use crate::index::END;
use crate::plan::{Access, Filter, Level, Output, Plan, Probe};
use crate::relation::{Relation, View};
use crate::store::Store;
use crate::{Expr, Halt, RowId, Value};

/// Small enough to stay in cache, large enough for its hash probes to overlap.
const BATCH_ROWS: usize = 512;
/// How many rows are visited between two looks at the budget.
const STEPS_PER_CHECK: usize = 1024;

/// A row from which a plan starts, and for `Exists` and `Lookup` the value that goes with it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seed {
    pub(crate) row: RowId,
    pub(crate) value: Value,
}

impl From<RowId> for Seed {
    fn from(row: RowId) -> Self {
        Self { row, value: Value::TRUE }
    }
}

/// Head rows, back to back.
#[derive(Clone, Debug, Default)]
pub(crate) struct Batch {
    cells: Vec<Value>,
    len: usize,
    arity: usize,
}

impl Batch {
    pub(crate) fn rows(&self) -> impl ExactSizeIterator<Item = &[Value]> {
        (0..self.len).map(|at| &self.cells[at * self.arity..][..self.arity])
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    next: RowId,
    /// A scan stops here, short of rows added while it runs.
    end: RowId,
    /// Whether the level's rival is being walked in its place.
    swapped: bool,
}

/// Buffers that outlive one run, so that a small change allocates nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scratch {
    registers: Vec<Value>,
    cursors: Vec<Cursor>,
    batch: Batch,
}

pub(crate) struct Join<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) head: &'a [Expr],
    /// Literals before this position read the new view, and the rest the old one.
    pub(crate) new_until: usize,
    /// The rows of the first level, if it is not to be scanned.
    pub(crate) seeds: Option<&'a [Seed]>,
}

impl Join<'_> {
    /// Hands the head rows to `sink`, which may add to the relations being read.
    pub(crate) fn run(
        &self,
        store: &mut Store,
        scratch: &mut Scratch,
        mut sink: impl FnMut(&mut Store, &Batch) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        let Scratch { registers, cursors, batch } = scratch;
        let levels = self.plan.levels.len();
        registers.clone_from(&self.plan.registers);
        cursors.clear();
        cursors.resize(levels, Cursor::default());
        (batch.len, batch.arity) = (0, self.head.len());
        batch.cells.clear();
        if !self.passes(&self.plan.prelude, registers, store) {
            return Ok(());
        }
        let (mut depth, mut steps) = (0, 0usize);
        match self.plan.levels.first() {
            Some(first) if self.seeds.is_none() => {
                cursors[0] = open(&first.probe, registers, store)
            }
            Some(_) => {}
            None => self.emit(registers, batch, store),
        }
        while depth < levels {
            steps += 1;
            if steps % STEPS_PER_CHECK == 0 {
                store.check_budget()?;
            }
            match self.step(depth, cursors, registers, store) {
                None => depth = depth.wrapping_sub(1),
                Some(false) => {}
                Some(true) if depth + 1 < levels => {
                    depth += 1;
                    self.descend(depth, cursors, registers, store);
                }
                Some(true) => {
                    self.emit(registers, batch, store);
                    if batch.len == BATCH_ROWS {
                        sink(store, batch)?;
                        batch.cells.clear();
                        batch.len = 0;
                    }
                }
            }
        }
        sink(store, batch)
    }

    #[inline]
    fn emit(&self, registers: &[Value], batch: &mut Batch, store: &mut Store) {
        batch.cells.extend(self.head.iter().map(|expr| expr.eval(registers, &mut store.values)));
        batch.len += 1;
    }

    #[inline]
    fn view(&self, probe: &Probe) -> View {
        if probe.literal < self.new_until { View::New } else { View::Old }
    }

    /// The level whose atom is matched at this depth, which a rivalry may have swapped.
    #[inline]
    fn level(&self, depth: usize, swapped: bool) -> &Level {
        let levels = &self.plan.levels;
        if !swapped {
            return &levels[depth];
        }
        let own = levels[depth].rival.as_ref().map(|pair| &pair[0]);
        own.or_else(|| Some(&levels[depth - 1].rival.as_ref()?[1])).unwrap_or(&levels[depth])
    }

    #[inline]
    fn descend(&self, depth: usize, cursors: &mut [Cursor], registers: &[Value], store: &Store) {
        let swapped = cursors[depth - 1].swapped && self.plan.levels[depth - 1].rival.is_some();
        let level = self.level(depth, swapped);
        cursors[depth] = Cursor { swapped, ..open(&level.probe, registers, store) };
        if let Some(pair) = &level.rival {
            let rival = Cursor { swapped: true, ..open(&pair[0].probe, registers, store) };
            let (mut ours, mut theirs) = (cursors[depth], rival);
            while advance(&level.probe, &mut ours, store).is_some() {
                if advance(&pair[0].probe, &mut theirs, store).is_none() {
                    cursors[depth] = rival;
                    break;
                }
            }
        }
    }

    /// Tries a level's next row: `None` when there is no more, else whether it matches.
    #[inline]
    fn step(
        &self,
        depth: usize,
        cursors: &mut [Cursor],
        registers: &mut [Value],
        store: &mut Store,
    ) -> Option<bool> {
        let cursor = &mut cursors[depth];
        let level = self.level(depth, cursor.swapped);
        let relation = &store[level.probe.rel];
        let seed = match self.seeds.filter(|_| depth == 0) {
            Some(seeds) => {
                cursor.next += 1;
                *seeds.get(cursor.next as usize - 1)?
            }
            None => match advance(&level.probe, cursor, store)? {
                row if relation.holds(row, self.view(&level.probe)) => row.into(),
                _ => return Some(false),
            },
        };
        let row = relation.row(seed.row);
        level.sets.iter().for_each(|&(column, register)| registers[register] = row[column]);
        Some(
            level.tests.iter().all(|&(column, register)| registers[register] == row[column])
                && level.output.is_none_or(|output| unify(output, seed.value, registers))
                && self.passes(&self.plan.levels[depth].filters, registers, store),
        )
    }

    #[inline]
    fn passes(&self, filters: &[Filter], registers: &mut [Value], store: &mut Store) -> bool {
        filters.iter().all(|filter| match filter {
            Filter::Not(probe) => self.first(probe, registers, store).is_none(),
            Filter::Exists(probe, output) => {
                unify(*output, self.first(probe, registers, store).is_some().into(), registers)
            }
            Filter::Lookup(probe, output, default) => {
                let row = self.first(probe, registers, store).map(|row| store[probe.rel].row(row));
                unify(*output, *row.and_then(<[Value]>::last).unwrap_or(default), registers)
            }
            Filter::Let(output, expr) => {
                unify(*output, expr.eval(registers, &mut store.values), registers)
            }
            Filter::Test(expr) => expr.eval(registers, &mut store.values) == Value::TRUE,
        })
    }

    #[inline]
    fn first(&self, probe: &Probe, registers: &[Value], store: &Store) -> Option<RowId> {
        let (relation, view) = (&store[probe.rel], self.view(probe));
        if relation.len(view) == 0 {
            return None;
        }
        let mut cursor = open(probe, registers, store);
        std::iter::from_fn(|| advance(probe, &mut cursor, store))
            .find(|&row| relation.holds(row, view))
    }
}

#[inline]
fn unify(output: Output, value: Value, registers: &mut [Value]) -> bool {
    if !output.bound {
        registers[output.register] = value;
    }
    registers[output.register] == value
}

#[inline]
fn open(probe: &Probe, registers: &[Value], store: &Store) -> Cursor {
    let relation: &Relation = &store[probe.rel];
    let cell = |&register: &usize| registers[register];
    let next = match &probe.access {
        Access::Scan => 0,
        Access::Member(key) => relation.find(key.iter().map(cell)).unwrap_or(END),
        Access::Index(index, key) => {
            relation.indexes[*index].first(relation.rows(), key.iter().map(cell))
        }
    };
    Cursor { next, end: relation.slots(), swapped: false }
}

#[inline]
fn advance(probe: &Probe, cursor: &mut Cursor, store: &Store) -> Option<RowId> {
    let row = Some(cursor.next).filter(|&row| row < cursor.end)?;
    cursor.next = match &probe.access {
        Access::Scan => row + 1,
        Access::Member(_) => END,
        Access::Index(index, _) => store[probe.rel].indexes[*index].next(row),
    };
    Some(row)
}
