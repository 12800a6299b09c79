//! The engine's face: define relations, change inputs, read results, roll back.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::take;

use crate::fold::Groups;
use crate::join::Scratch;
use crate::relation::{Relation, View};
use crate::store::{Store, Undo};
use crate::stratum::{Pass, Prepared, Stratum, Work};
use crate::{Arg, Atom, Budget, Fold, Halt, Literal, Rel, RowId, Rule, Value, Values};

/// An atom with unused columns is projected first if this many of its rows agree on the rest.
const PROJECT_FAN_OUT: f64 = 8.0;

/// A relation is evaluated as it is defined, from earlier ones, and kept current from then on.
///
/// Change inputs, then [`propagate`](Self::propagate). What that added and removed can be read
/// until the next change. If it halts, the engine is of use only after a rollback.
#[derive(Clone, Debug, Default)]
pub struct Engine {
    store: Store,
    /// In order of definition, which is an order of dependence.
    strata: Vec<Stratum>,
    /// For each relation, the strata that read it, ascending.
    readers: Vec<Vec<usize>>,
    /// For each relation, the stratum that computes it.
    writers: Vec<usize>,
    propagated: bool,
    scratch: Scratch,
    agenda: BinaryHeap<Reverse<usize>>,
}

/// A point to return to. Checkpoints nest, and end innermost first.
#[derive(Debug)]
#[must_use]
pub struct Checkpoint {
    log: usize,
    relations: usize,
    strata: usize,
    values: usize,
}

impl Checkpoint {
    /// Lets the values interned since the checkpoint outlive a rollback.
    pub fn keeping_values(self) -> Self {
        Self { values: usize::MAX, ..self }
    }
}

impl Engine {
    pub fn new(values: Values, budget: Budget) -> Self {
        let mut engine = Self::default();
        (engine.store.values, engine.store.budget) = (values, budget);
        engine
    }

    pub fn values(&self) -> &Values {
        &self.store.values
    }

    pub fn values_mut(&mut self) -> &mut Values {
        &mut self.store.values
    }

    pub fn budget(&self) -> &Budget {
        &self.store.budget
    }

    pub fn set_budget(&mut self, budget: Budget) {
        self.store.budget = budget;
    }

    pub fn check_budget(&self) -> Result<(), Halt> {
        self.store.check_budget()
    }

    /// Rows held, and an estimate of the bytes that they take.
    pub fn size(&self) -> (usize, usize) {
        let bytes = self.store.relations.iter().map(Relation::bytes).sum::<usize>();
        (self.store.held, bytes + self.store.values.bytes())
    }

    fn add(&mut self, relation: Relation) -> Rel {
        self.readers.push(Vec::new());
        self.writers.push(self.strata.len());
        self.store.add(relation)
    }

    /// A bag of rows that the caller may change.
    pub fn input(&mut self, arity: usize, cells: Vec<Value>) -> Rel {
        self.add(Relation::bag(arity, cells))
    }

    /// The set of the rules' head rows.
    pub fn derive(&mut self, arity: usize, rules: Vec<Rule>) -> Result<Rel, Halt> {
        let rules = rules.into_iter().map(|rule| self.prepare(rule)).collect::<Result<_, _>>()?;
        let head = self.add(Relation::set(arity));
        self.define(head, Stratum::Counted(head, rules)).map(|()| head)
    }

    /// Rows of a key of `arity` cells and its result. Each solution of a rule gives a key and one
    /// contribution; a key without any has no row.
    pub fn fold(&mut self, fold: Fold, arity: usize, rules: Vec<Rule>) -> Result<Rel, Halt> {
        let keys = self.add(Relation::set(arity));
        let head = self.add(Relation::set(arity + 1));
        let rules = rules.into_iter().map(Prepared::from).collect();
        let groups = Box::new(Groups::new(fold, keys, head));
        self.define(keys, Stratum::Folded(groups, rules)).map(|()| head)
    }

    /// The rows of a binary relation that lie on a cycle.
    pub fn cycles(&mut self, edges: Rel) -> Result<Rel, Halt> {
        let head = self.add(Relation::set(2));
        self.define(head, Stratum::Cycles { head, edges }).map(|()| head)
    }

    /// An empty set, for [`derive_recursive`](Self::derive_recursive) to define.
    pub fn declare(&mut self, arity: usize) -> Rel {
        self.add(Relation::set(arity))
    }

    /// Defines declared relations as the least fixpoint of the rules, which read them only through
    /// [`Literal::Atom`]. If this halts, roll back to before the declarations.
    pub fn derive_recursive(&mut self, rules: Vec<(Rel, Rule)>) -> Result<(), Halt> {
        let heads: Vec<Rel> = rules.iter().map(|(head, _)| *head).collect();
        let mut prepared = Vec::new();
        for (head, rule) in rules {
            prepared.push((head, self.prepare(rule)?));
        }
        self.evaluate(Stratum::Recursive(prepared))?;
        heads.into_iter().for_each(|head| self.store[head].filling = false);
        Ok(())
    }

    /// Defines the relations from `first` on, and drops them if that halts.
    fn define(&mut self, first: Rel, stratum: Stratum) -> Result<(), Halt> {
        let result = self.evaluate(stratum);
        self.store.relations[first.index()..].iter_mut().for_each(|head| head.filling = false);
        result.inspect_err(|_| self.drop_relations(first.index()))
    }

    fn evaluate(&mut self, mut stratum: Stratum) -> Result<(), Halt> {
        let mut work = Work { store: &mut self.store, scratch: &mut self.scratch };
        stratum.evaluate(Pass::Bulk, &mut work)?;
        for input in stratum.inputs().into_iter().filter(|&input| !self.store[input].filling) {
            self.readers[input.index()].push(self.strata.len());
        }
        self.strata.push(stratum);
        Ok(())
    }

    /// A set does not care how often a row is derived, so an atom's repeats can go before the
    /// join multiplies them.
    fn prepare(&mut self, mut rule: Rule) -> Result<Prepared, Halt> {
        if rule.body.iter().filter(|literal| matches!(literal, Literal::Atom(_))).count() < 2 {
            return Ok(rule.into());
        }
        let occurrences = rule.occurrences();
        for literal in &mut rule.body {
            let Literal::Atom(atom) = literal else { continue };
            let is_used = |arg: Arg| match arg {
                Arg::Var(var) => occurrences[var.0] > 1,
                Arg::Const(_) => true,
                Arg::Any => false,
            };
            let used: Vec<usize> =
                (0..atom.args.len()).filter(|&at| is_used(atom.args[at])).collect();
            let relation = &self.store[atom.rel];
            if used.len() < atom.args.len() && relation.fan_out(&used) > PROJECT_FAN_OUT {
                let vars: Vec<_> = atom.vars().filter(|var| occurrences[var.0] > 1).collect();
                let projection = Rule::new(&vars, vec![Literal::Atom(atom.clone())]);
                *atom = Atom::new(self.derive(vars.len(), vec![projection])?, vars);
            }
        }
        Ok(rule.into())
    }

    fn begin_change(&mut self) {
        if take(&mut self.propagated) {
            self.store.settle();
        }
    }

    pub fn insert(&mut self, input: Rel, cells: &[Value]) -> RowId {
        self.begin_change();
        let row = self.store[input].slot(cells);
        self.store.put(input, row, true);
        row
    }

    pub fn remove(&mut self, input: Rel, row: RowId) {
        self.begin_change();
        self.store.put(input, row, false);
    }

    /// Brings every derived relation up to date, visiting only the strata that a change reaches.
    pub fn propagate(&mut self) -> Result<(), Halt> {
        self.begin_change();
        self.propagated = true;
        self.agenda.clear();
        let (mut seen, mut last) = (0, None);
        loop {
            for &rel in &self.store.unsettled[seen..] {
                if self.store[rel].changes().next().is_some() {
                    self.agenda.extend(self.readers[rel.index()].iter().map(|&at| Reverse(at)));
                }
            }
            seen = self.store.unsettled.len();
            let Some(Reverse(at)) = self.agenda.pop() else { return self.store.check_budget() };
            if last.replace(at) != Some(at) {
                let mut work = Work { store: &mut self.store, scratch: &mut self.scratch };
                self.strata[at].evaluate(Pass::Change, &mut work)?;
            }
        }
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        self.begin_change();
        self.store.checkpoints += 1;
        Checkpoint {
            log: self.store.log.len(),
            relations: self.store.relations.len(),
            strata: self.strata.len(),
            values: self.store.values.count(),
        }
    }

    /// Keeps all that was done since the checkpoint.
    pub fn commit(&mut self, _: Checkpoint) {
        self.store.checkpoints -= 1;
        if self.store.checkpoints == 0 {
            self.store.log.clear();
        }
    }

    /// Takes back every change, relation and value since the checkpoint.
    pub fn rollback(&mut self, checkpoint: Checkpoint) {
        let mut unused = Vec::new();
        while self.store.log.len() > checkpoint.log {
            match self.store.log.pop() {
                Some(Undo::Row { rel, row, held, support, fresh }) => {
                    self.store.restore(rel, row, held, support);
                    unused.extend(
                        (fresh && rel.index() < checkpoint.relations).then_some((rel, row)),
                    );
                }
                Some(Undo::Contribution { head, group, value, added }) => {
                    if let Stratum::Folded(groups, _) = &mut self.strata[self.writers[head.index()]]
                    {
                        groups.contribute(&self.store.values, group, value, !added);
                        groups.abandon();
                    }
                }
                None => {}
            }
        }
        for stratum in self.strata.drain(checkpoint.strata..) {
            for input in stratum.inputs() {
                self.readers[input.index()].retain(|&reader| reader < checkpoint.strata);
            }
        }
        self.drop_relations(checkpoint.relations);
        self.store.values.truncate(checkpoint.values);
        self.store.checkpoints -= 1;
        self.store.settle();
        unused.into_iter().for_each(|(rel, row)| self.store[rel].release(row));
        self.propagated = false;
    }

    fn drop_relations(&mut self, from: usize) {
        self.store.truncate(from);
        self.readers.truncate(from);
        self.writers.truncate(from);
    }

    /// Whether a relation has survived the rollback just made.
    pub fn contains(&self, rel: Rel) -> bool {
        rel.index() < self.store.relations.len()
    }

    pub fn arity(&self, rel: Rel) -> usize {
        self.store[rel].arity
    }

    /// Whether no row can repeat, as in all but an input.
    pub fn is_set(&self, rel: Rel) -> bool {
        self.store[rel].is_set()
    }

    pub fn len(&self, rel: Rel) -> usize {
        self.store[rel].len(View::New)
    }

    /// Also of a row that the last change removed.
    pub fn row(&self, rel: Rel, row: RowId) -> &[Value] {
        self.store[rel].row(row)
    }

    pub fn row_ids(&self, rel: Rel) -> impl Iterator<Item = RowId> {
        self.store[rel].live()
    }

    /// In an order that depends on the history of changes.
    pub fn rows(&self, rel: Rel) -> impl Iterator<Item = &[Value]> {
        self.row_ids(rel).map(move |row| self.row(rel, row))
    }

    /// The rows that the last change added (`true`) or removed.
    pub fn changes(&self, rel: Rel) -> impl Iterator<Item = (&[Value], bool)> {
        self.store[rel].changes().map(move |(row, added)| (self.row(rel, row), added))
    }

    /// The relations that the last change altered.
    pub fn changed(&self) -> impl Iterator<Item = Rel> {
        self.store.unsettled.iter().copied().filter(|&rel| self.changes(rel).next().is_some())
    }

    /// At most `limit` of the rows that match, where `None` matches anything.
    pub fn select(&mut self, rel: Rel, pattern: &[Option<Value>], limit: usize) -> Vec<RowId> {
        let relation = &mut self.store[rel];
        let key = pattern.iter().flatten().copied();
        let columns: Vec<usize> = (0..pattern.len()).filter(|&at| pattern[at].is_some()).collect();
        if columns.is_empty() || relation.len(View::New) == 0 {
            let most = limit.min(relation.len(View::New));
            return relation.live().take(most).collect();
        }
        if relation.is_set() && columns.len() == relation.arity {
            return Vec::from_iter(
                relation.find(key).filter(|&row| relation.holds(row, View::New)),
            );
        }
        if !relation.merits_index(&columns) {
            let matches =
                |&row: &RowId| columns.iter().all(|&at| Some(relation.row(row)[at]) == pattern[at]);
            return relation.live().filter(matches).take(limit).collect();
        }
        let index = relation.index(&columns);
        relation.chain(index, key, View::New).take(limit).collect()
    }
}
