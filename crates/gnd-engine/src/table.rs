//! The hash table under every set, index and interner.

const EMPTY: u64 = u64::MAX;

/// Maps 32-bit hashes to ids, by linear probing. The caller keeps the keys and compares them.
///
/// A slot holds the hash beside the id, so a miss never reads a key and growth never rehashes one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    slots: Vec<u64>,
    len: usize,
}

/// Where a probe ended: at its entry, or at the gap where the entry belongs.
#[derive(Clone, Copy)]
pub(crate) struct Slot(usize);

impl Table {
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes(&self) -> usize {
        self.slots.len() * 8
    }

    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash).wrapping_mul(self.slots.len() as u64)) >> 32) as usize
    }

    #[inline]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() { 0 } else { at + 1 }
    }

    /// Reads the slot for `hash`. A loop of these lets the cache misses of a batch overlap.
    #[inline]
    pub(crate) fn touch(&self, hash: u32) -> u64 {
        self.slots.get(self.home(hash)).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn probe(&self, hash: u32, is: impl Fn(u32) -> bool) -> (Slot, Option<u32>) {
        let mut at = self.home(hash);
        while let Some(&entry) = self.slots.get(at) {
            if entry == EMPTY {
                break;
            }
            if (entry >> 32) as u32 == hash && is(entry as u32) {
                return (Slot(at), Some(entry as u32));
            }
            at = self.after(at);
        }
        (Slot(at), None)
    }

    /// Makes room for `more` entries. It moves slots, so call it before probing.
    #[inline]
    pub(crate) fn reserve(&mut self, more: usize) {
        if (self.len + more) * 4 > self.slots.len() * 3 {
            self.grow(((self.len + more) * 3 / 2).max(self.slots.len() * 2).max(8));
        }
    }

    #[cold]
    fn grow(&mut self, size: usize) {
        for entry in std::mem::replace(&mut self.slots, vec![EMPTY; size]) {
            if entry != EMPTY {
                let mut at = self.home((entry >> 32) as u32);
                while self.slots[at] != EMPTY {
                    at = self.after(at);
                }
                self.slots[at] = entry;
            }
        }
    }

    /// Fills a gap, or replaces an entry's id.
    #[inline]
    pub(crate) fn put(&mut self, Slot(at): Slot, hash: u32, id: u32) {
        self.len += usize::from(self.slots[at] == EMPTY);
        self.slots[at] = u64::from(hash) << 32 | u64::from(id);
    }

    /// Shifts later entries back, so that no tombstone slows a long-lived table.
    pub(crate) fn remove(&mut self, hash: u32, id: u32) {
        let (Slot(mut gap), Some(_)) = self.probe(hash, |other| other == id) else { return };
        let size = self.slots.len();
        let mut at = self.after(gap);
        while self.slots[at] != EMPTY {
            let home = self.home((self.slots[at] >> 32) as u32);
            if (at + size - home) % size >= (at + size - gap) % size {
                self.slots[gap] = self.slots[at];
                gap = at;
            }
            at = self.after(at);
        }
        self.slots[gap] = EMPTY;
        self.len -= 1;
    }
}
