//! Recursive rules: semi-naive evaluation, and delete-and-rederive under change.

use foldhash::{HashMap, HashMapExt};

use crate::join::{Batch, Seed};
use crate::plan::Start;
use crate::relation::View;
use crate::store::Store;
use crate::stratum::{Difference, Pass, Prepared, Work};
use crate::{Expr, Halt, Literal, Rel, Rule};

const ALL_NEW: usize = usize::MAX;
const ALL_OLD: usize = 0;
const SEEDS_AT_ONCE: usize = 128;

/// The changed rows of each head whose consequences are still to be drawn.
type Frontier = HashMap<Rel, Vec<Seed>>;

pub(crate) fn evaluate(
    rules: &mut [(Rel, Prepared)],
    pass: Pass,
    work: &mut Work<'_>,
) -> Result<(), Halt> {
    let mut heads: Vec<Rel> = rules.iter().map(|(head, _)| *head).collect();
    heads.sort();
    heads.dedup();
    let mut component = Component { rules, heads, work };
    match pass {
        Pass::Bulk => {
            component.find_carried_columns();
            component.compute()
        }
        Pass::Change => component.maintain(),
    }
}

struct Component<'a, 'w> {
    rules: &'a mut [(Rel, Prepared)],
    heads: Vec<Rel>,
    work: &'a mut Work<'w>,
}

/// Makes a batch's rows hold or not, and notes those that this changes.
fn put(store: &mut Store, head: Rel, batch: &Batch, holds: bool, changed: &mut Vec<Seed>) {
    store[head].warm(batch.rows());
    for cells in batch.rows() {
        let relation = &mut store[head];
        let row =
            if holds { Some(relation.slot(cells)) } else { relation.find(cells.iter().copied()) };
        if let Some(row) = row.filter(|&row| store.put(head, row, holds)) {
            changed.push(row.into());
        }
    }
}

impl Component<'_, '_> {
    /// Runs one rule, adding its solutions in the new view or removing those in the old one.
    fn fire(
        &mut self,
        rule: usize,
        start: Start,
        seeds: &[Seed],
        holds: bool,
        next: &mut Frontier,
    ) -> Result<(), Halt> {
        let (head, rule) = &mut self.rules[rule];
        let changed = next.entry(*head).or_default();
        rule.run(start, seeds, if holds { ALL_NEW } else { ALL_OLD }, self.work, |store, batch| {
            put(store, *head, batch, holds, changed);
            Ok(())
        })
    }

    /// Runs every rule that reads a head, from some of its rows.
    fn follow(
        &mut self,
        head: Rel,
        seeds: &[Seed],
        holds: bool,
        next: &mut Frontier,
    ) -> Result<(), Halt> {
        for rule in 0..self.rules.len() {
            for at in 0..self.rules[rule].1.rule.body.len() {
                if matches!(&self.rules[rule].1.rule.body[at], Literal::Atom(atom) if atom.rel == head)
                {
                    self.fire(rule, Start::Literal(at), seeds, holds, next)?;
                }
            }
        }
        self.work.store.check_budget()
    }

    /// Takes the newest rows first, a few at a time, so that related rows are derived together
    /// and stay in cache. Any order gives the same set.
    fn saturate(&mut self, mut pending: Frontier) -> Result<(), Halt> {
        let mut seeds = Vec::new();
        while let Some((&head, rows)) =
            pending.iter_mut().filter(|(_, rows)| !rows.is_empty()).min_by_key(|it| it.0)
        {
            seeds.clear();
            seeds.extend(rows.drain(rows.len().saturating_sub(SEEDS_AT_ONCE)..));
            self.follow(head, &seeds, true, &mut pending)?;
        }
        Ok(())
    }

    fn is_own(&self, literal: &Literal) -> bool {
        literal.atom().is_some_and(|atom| self.heads.binary_search(&atom.rel).is_ok())
    }

    fn find_carried_columns(&mut self) {
        for &head in &self.heads {
            let rules =
                self.rules.iter().filter(|(other, _)| *other == head).map(|(_, it)| &it.rule);
            let recursive = rules.filter(|rule| rule.body.iter().any(|it| self.is_own(it)));
            let carries = |rule: &Rule, at: usize| {
                let mut own =
                    rule.body.iter().filter(|it| self.is_own(it)).filter_map(Literal::atom);
                matches!(rule.head[at], Expr::Var(var) if own.any(|it| it.args.get(at) == Some(&var.into())))
            };
            let arity = self.work.store[head].arity;
            let carried =
                (0..arity).find(|&at| arity > 1 && recursive.clone().all(|rule| carries(rule, at)));
            self.work.store[head].carry(carried);
        }
    }

    fn compute(&mut self) -> Result<(), Halt> {
        let mut frontier = Frontier::new();
        for rule in 0..self.rules.len() {
            if !self.rules[rule].1.rule.body.iter().any(|literal| self.is_own(literal)) {
                self.fire(rule, Start::Anywhere, &[], true, &mut frontier)?;
            }
        }
        self.saturate(frontier)
    }

    fn recompute(&mut self) -> Result<(), Halt> {
        for &head in &self.heads {
            for row in 0..self.work.store[head].slots() {
                self.work.store.put(head, row, false);
            }
        }
        self.compute()
    }

    fn maintain(&mut self) -> Result<(), Halt> {
        let mut differences = Vec::new();
        for (rule, (_, prepared)) in self.rules.iter().enumerate() {
            for (at, literal) in prepared.rule.body.iter().enumerate() {
                if literal.atom().is_some_and(|atom| !self.work.store[atom.rel].is_settled()) {
                    let difference = Difference::of(literal, self.work.store);
                    differences.push((rule, Start::Literal(at), difference));
                }
            }
        }
        let mut frontier = Frontier::new();
        for (rule, start, difference) in &differences {
            self.fire(*rule, *start, &difference.lost, false, &mut frontier)?;
        }
        let Some(deleted) = self.delete(frontier)? else { return self.recompute() };
        let mut frontier = Frontier::new();
        for rule in 0..self.rules.len() {
            let head = self.rules[rule].0;
            let seeds = deleted.get(&head).map_or(&[][..], Vec::as_slice);
            self.fire(rule, Start::Head(head), seeds, true, &mut frontier)?;
        }
        for (rule, start, difference) in &differences {
            self.fire(*rule, *start, &difference.gained, true, &mut frontier)?;
        }
        self.saturate(frontier)
    }

    /// Removes all that rested on the frontier. Gives up once starting afresh would cost less.
    fn delete(&mut self, mut frontier: Frontier) -> Result<Option<Frontier>, Halt> {
        let size = |view| self.heads.iter().map(|&h| self.work.store[h].len(view)).sum::<usize>();
        let (most, mut count, mut deleted) = (size(View::Old) / 4 + 16, 0, Frontier::new());
        while frontier.values().any(|rows| !rows.is_empty()) {
            count += frontier.values().map(Vec::len).sum::<usize>();
            if count > most {
                return Ok(None);
            }
            for (head, rows) in std::mem::take(&mut frontier) {
                self.follow(head, &rows, false, &mut frontier)?;
                deleted.entry(head).or_default().extend(rows);
            }
        }
        Ok(Some(deleted))
    }
}
