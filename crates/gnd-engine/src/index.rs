//! Rows by key.

use crate::Value;
use crate::table::Table;

/// Ends a chain.
pub(crate) const END: u32 = u32::MAX;

/// On one cell this is a bijection, so equal hashes of one-cell keys need no comparison.
#[inline]
pub(crate) fn hash(key: impl IntoIterator<Item = Value>) -> u32 {
    key.into_iter().fold(0x9e37_79b9u32, |state, Value(cell)| {
        let mixed = (state.rotate_left(7) ^ cell).wrapping_mul(0x85eb_ca6b);
        (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35)
    })
}

/// The rows that share a key form a chain, whose first row the table holds.
///
/// A new row goes in front, so a cursor part-way along a chain is never disturbed.
#[derive(Clone, Debug)]
pub(crate) struct Index {
    pub(crate) columns: Vec<usize>,
    firsts: Table,
    next: Vec<u32>,
    /// Built at the first removal, which a snapshot never makes.
    previous: Option<Vec<u32>>,
}

/// A relation's cells, row after row.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub(crate) cells: &'a [Value],
    pub(crate) arity: usize,
}

impl<'a> Rows<'a> {
    #[inline]
    pub(crate) fn get(self, row: u32) -> &'a [Value] {
        &self.cells[row as usize * self.arity..][..self.arity]
    }
}

impl Index {
    pub(crate) fn new(columns: Vec<usize>, slots: usize, keys: usize) -> Self {
        let mut firsts = Table::default();
        firsts.reserve(keys);
        Self { columns, firsts, next: vec![END; slots], previous: None }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.firsts.bytes() + self.next.len() * 8
    }

    #[inline]
    fn has_key(&self, row: &[Value], key: impl Iterator<Item = Value>) -> bool {
        self.columns.len() == 1 || self.columns.iter().zip(key).all(|(&at, cell)| row[at] == cell)
    }

    #[inline]
    pub(crate) fn first(&self, rows: Rows<'_>, key: impl Iterator<Item = Value> + Clone) -> u32 {
        let is = |row| self.has_key(rows.get(row), key.clone());
        self.firsts.probe(hash(key.clone()), is).1.unwrap_or(END)
    }

    #[inline]
    pub(crate) fn next(&self, row: u32) -> u32 {
        self.next[row as usize]
    }

    #[inline]
    pub(crate) fn link(&mut self, rows: Rows<'_>, row: u32) {
        if self.next.len() <= row as usize {
            self.next.resize(row as usize + 1, END);
        }
        self.firsts.reserve(1);
        let cells = rows.get(row);
        let key = self.columns.iter().map(|&at| cells[at]);
        let hash = hash(key.clone());
        let (slot, old) =
            self.firsts.probe(hash, |other| self.has_key(rows.get(other), key.clone()));
        self.firsts.put(slot, hash, row);
        self.next[row as usize] = old.unwrap_or(END);
        if let Some(previous) = &mut self.previous {
            previous.resize(self.next.len(), END);
            previous[row as usize] = END;
            if let Some(old) = old {
                previous[old as usize] = row;
            }
        }
    }

    pub(crate) fn unlink(&mut self, rows: Rows<'_>, row: u32) {
        let previous = self.previous.get_or_insert_with(|| {
            let mut previous = vec![END; self.next.len()];
            for (row, &next) in (0..).zip(&self.next).filter(|(_, next)| **next != END) {
                previous[next as usize] = row;
            }
            previous
        });
        let before = previous[row as usize];
        let after = std::mem::replace(&mut self.next[row as usize], END);
        if after != END {
            previous[after as usize] = before;
        }
        if before != END {
            self.next[before as usize] = after;
            return;
        }
        let hash = hash(self.columns.iter().map(|&at| rows.get(row)[at]));
        if after == END {
            self.firsts.remove(hash, row);
        } else {
            let (slot, _) = self.firsts.probe(hash, |first| first == row);
            self.firsts.put(slot, hash, after);
        }
    }
}
