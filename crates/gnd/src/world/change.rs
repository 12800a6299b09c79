//! Changes that a host makes to a world, each kept whole or not at all.

use foldhash::HashMap;
use gnd_engine::{Checkpoint, Engine, Rel, RowId, Value};

use super::{Layout, Roster, Run};
use crate::scalars::intern;
use crate::step::Writes;
use crate::{Population, Rows, SessionError};

/// What it takes to put a world back.
pub(crate) struct Attempt {
    checkpoint: Checkpoint,
    origin: Option<Population>,
    layouts: Vec<(usize, Layout)>,
    rosters: Option<Vec<Roster>>,
}

/// Makes an input hold exactly these rows, touching only those that differ. Returns each row's
/// slot, or `None` if the rows were all there, in this order.
fn replace(engine: &mut Engine, rel: Rel, held: Vec<RowId>, cells: &[Value]) -> Option<Vec<RowId>> {
    let rows: Vec<&[Value]> = cells.chunks(engine.arity(rel)).collect();
    let same = |&(&slot, &row): &(&RowId, &&[Value])| engine.row(rel, slot) == row;
    // Most snapshots differ from the last in a few places, so the ends need no hashing.
    let start = held.iter().zip(&rows).take_while(same).count();
    if start == held.len() && start == rows.len() {
        return None;
    }
    let end = held[start..].iter().rev().zip(rows[start..].iter().rev()).take_while(same).count();
    let mut spare = HashMap::<&[Value], Vec<RowId>>::default();
    for &slot in held[start..held.len() - end].iter().rev() {
        spare.entry(engine.row(rel, slot)).or_default().push(slot);
    }
    let middle = &rows[start..rows.len() - end];
    let reused: Vec<Option<RowId>> = middle.iter().map(|row| spare.get_mut(row)?.pop()).collect();
    let mut gone: Vec<RowId> = spare.into_values().flatten().collect();
    gone.sort_unstable();
    gone.into_iter().for_each(|slot| engine.remove(rel, slot));
    let middle = reused
        .into_iter()
        .zip(middle)
        .map(|(slot, row)| slot.unwrap_or_else(|| engine.insert(rel, row)));
    Some(
        held[..start]
            .iter()
            .copied()
            .chain(middle)
            .chain(held[held.len() - end..].iter().copied())
            .collect(),
    )
}

impl Run<'_> {
    pub(crate) fn start_change(&mut self) -> Attempt {
        Attempt {
            checkpoint: self.world.engine.checkpoint(),
            origin: self.world.origin.clone(),
            layouts: Vec::new(),
            rosters: None,
        }
    }

    /// Keeps the change unless a limit was met, and says whether it was kept.
    pub(crate) fn end_change(&mut self, attempt: Attempt) -> bool {
        let world = &mut *self.world;
        if !world.halted {
            world.engine.commit(attempt.checkpoint);
            world.checks.forget_changes();
            return true;
        }
        world.engine.rollback(attempt.checkpoint);
        world.origin = attempt.origin;
        attempt.layouts.into_iter().for_each(|(at, layout)| world.stored[at].layout = layout);
        attempt.rosters.into_iter().for_each(|rosters| world.rosters = rosters);
        world.checks.suspect_all();
        self.resync();
        false
    }

    pub(crate) fn start_writes(
        &mut self,
        add: &Rows,
        remove: &Rows,
    ) -> Result<(Attempt, Writes), SessionError> {
        let is_unclaimed = |it| self.world.head(it).is_some() && !self.world.stored(it).covered;
        if let Some(&(head, _)) = add.rows.iter().find(|(fact_type, _)| is_unclaimed(*fact_type)) {
            return Err(SessionError::Unclaimed(self.domain[head].id.clone()));
        }
        let (attempt, mut writes) = (self.start_change(), Writes::default());
        let world = &mut *self.world;
        for (fact_type, scalars) in &remove.rows {
            let pattern: Vec<_> =
                scalars.iter().map(|it| Some(intern(world.engine.values_mut(), it))).collect();
            writes.remove(
                *fact_type,
                world.engine.select(world.stored[fact_type.index()].rel, &pattern, usize::MAX),
            );
        }
        for (fact_type, scalars) in &add.rows {
            let cells = scalars.iter().map(|it| intern(world.engine.values_mut(), it)).collect();
            writes.add(*fact_type, cells, &scalars.iter().cloned().map(Some).collect::<Vec<_>>());
        }
        self.net(&mut writes);
        Ok((attempt, writes))
    }

    /// Returns how many constraints and components the writes reached, unless they met a limit.
    pub(crate) fn make(&mut self, writes: &Writes) -> Option<usize> {
        self.write(writes, None);
        self.world.origin = None;
        self.propagate()
    }

    fn propagate(&mut self) -> Option<usize> {
        self.world.halted |= self.world.engine.propagate().is_err();
        if self.world.halted {
            return None;
        }
        self.refresh();
        let is_changed = |it| self.world.engine.changes(self.world.current(it)).next().is_some();
        let is_reached = |it: &&gnd_model::Component| {
            crate::lower::inputs(self.domain, it).into_iter().any(is_changed)
        };
        Some(self.world.checks.changes() + self.domain.components.iter().filter(is_reached).count())
    }

    /// As [`make`](Self::make), for the difference to a whole population.
    pub(crate) fn move_to(
        &mut self,
        population: &Population,
        attempt: &mut Attempt,
    ) -> Option<usize> {
        let (world, facts) = (&mut *self.world, population.facts());
        let ours = world.engine.values_mut().absorb(&facts.values);
        let translated = |cells: &[Value]| cells.iter().map(|&cell| ours(cell)).collect::<Vec<_>>();
        for (at, (stored, table)) in world.stored.iter_mut().zip(&facts.tables).enumerate() {
            let held = stored.ordered(&world.engine);
            let moved =
                replace(&mut world.engine, stored.rel, held.clone(), &translated(&table.cells));
            if moved.is_some() || stored.layout.has_whole_floats() || !table.whole_floats.is_empty()
            {
                world.checks.forget_readers(stored.rel);
            }
            let layout = Layout::of(table, stored.names.len(), Some(&moved.unwrap_or(held)));
            attempt.layouts.push((at, std::mem::replace(&mut stored.layout, layout)));
        }
        attempt.rosters = Some(world.rosters.clone());
        for (ours, roster) in world.rosters.iter_mut().zip(&facts.rosters) {
            if let Some(slots) =
                replace(&mut world.engine, ours.rel, ours.slots.clone(), &translated(roster))
            {
                ours.slots = slots;
                world.checks.forget_readers(ours.rel);
            }
        }
        world.origin = Some(population.clone());
        self.propagate()
    }
}
