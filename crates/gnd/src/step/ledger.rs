//! What steps have changed, as reports list it.

use std::collections::BTreeMap;

use gnd_engine::Value;
use gnd_model::FactTypeId;

use crate::report::{Change, DerivedChange, Named, Row};
use crate::world::Run;

/// The net change to the asserted rows: whether each was added or removed.
#[derive(Default)]
pub(crate) struct Ledger(BTreeMap<(FactTypeId, Vec<Value>), bool>);

impl Ledger {
    pub(super) fn note(&mut self, fact_type: FactTypeId, cells: &[Value], added: bool) {
        let key = (fact_type, cells.to_vec());
        match self.0.get(&key) {
            Some(&earlier) if earlier != added => self.0.remove(&key),
            _ => self.0.insert(key, added),
        };
    }

    pub(crate) fn absorb(&mut self, later: &Self) {
        later.0.iter().for_each(|((fact_type, cells), &added)| self.note(*fact_type, cells, added));
    }
}

impl Run<'_> {
    pub(crate) fn changes(&self, ledger: &Ledger) -> Named<Change> {
        let entries: Vec<_> = ledger.0.iter().collect();
        let change = |entries: &[(&(FactTypeId, Vec<Value>), &bool)]| {
            let fact_type = entries[0].0.0;
            let [removed, added] = [false, true].map(|side| {
                let rows = entries
                    .iter()
                    .filter(|(_, added)| **added == side)
                    .map(|((_, cells), _)| &cells[..]);
                let rows = self.least(rows, self.domain[fact_type].roles.len(), usize::MAX);
                rows.iter().map(|cells| self.row_of(fact_type, cells)).collect()
            });
            (self.domain[fact_type].id.as_str(), Change { added, removed })
        };
        entries.chunk_by(|a, b| a.0.0 == b.0.0).map(change).collect()
    }

    /// What the last change did to those of these heads that are still available.
    pub(super) fn derived_changes(&self, mut heads: Vec<FactTypeId>) -> Vec<DerivedChange> {
        let engine = &self.world.engine;
        heads.retain(|&head| {
            engine.changes(self.world.current(head)).next().is_some() && self.is_available(head)
        });
        heads.sort();
        let change = |head: FactTypeId| {
            let mut by_name: Vec<usize> = (0..self.domain[head].roles.len()).collect();
            by_name.sort_by_key(|&role| &self.domain[head].roles[role].name);
            let [removed, added] = [false, true].map(|side| {
                let changes = engine.changes(self.world.current(head));
                let mut rows: Vec<&[Value]> =
                    changes.filter(|&(_, added)| added == side).map(|(row, _)| row).collect();
                rows.sort_by(|a, b| {
                    let differing = by_name.iter().find(|&&role| a[role] != b[role]);
                    differing.map_or(std::cmp::Ordering::Equal, |&role| {
                        engine.values().order(a[role], b[role])
                    })
                });
                let mut rows: Vec<Row> =
                    rows.into_iter().map(|cells| self.row_of(head, cells)).collect();
                if self.marker(self.roles(head)).is_some() {
                    let mut seen = foldhash::HashSet::default();
                    rows.retain(|row| seen.insert(row.to_string()));
                }
                rows
            });
            DerivedChange { fact_type: self.domain[head].id.clone(), added, removed }
        };
        heads.into_iter().map(change).collect()
    }
}
