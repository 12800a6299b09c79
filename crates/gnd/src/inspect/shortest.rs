//! The cheapest way to derive some facts.
//!
//! The engine first finds, backwards from the goals, the facts that a proof could use and the rule
//! instances that give them. The choice among those is the [`Graph`]'s.

use foldhash::HashMap;
use gnd_engine::{Arg, Atom, Expr, Halt, Literal, Rel, Rule, Value, Var};
use gnd_model as model;
use gnd_model::{Clause, FactTypeId};
use indexmap::{IndexMap, IndexSet};

use super::cases::{Atoms, Solution};
use super::graph::Graph;
use crate::lower::{Lowerer, Source, atom, vars};
use crate::world::{Run, View};

/// A computed row.
pub(super) type Goal = (FactTypeId, Vec<Value>);

/// A rule, by its position among its head's, and how it applies.
pub(super) type Choice = (usize, Solution);

/// The instances of one rule whose heads are needed.
pub(super) struct Instances {
    pub(super) rel: Rel,
    pub(super) columns: Vec<Var>,
    pub(super) rule: usize,
    /// The head, over the relation of its needed rows.
    pub(super) head: Atom,
    pub(super) atoms: Atoms,
    /// The atoms of derived fact types, likewise.
    pub(super) derived: Vec<Atom>,
}

/// A grouping's atoms are its cases, and not premises.
fn premises(clause: &Clause) -> impl Iterator<Item = (FactTypeId, &model::Atom)> {
    clause.body.iter().filter(|_| clause.grouping.is_none()).filter_map(|literal| match literal {
        model::Literal::Atom(atom) => Some((atom.fact_type()?, atom)),
        _ => None,
    })
}

impl Run<'_> {
    /// A choice for each goal, and for each derived premise of a choice.
    pub(super) fn shortest(&mut self, goals: &[Goal]) -> Option<HashMap<Goal, Choice>> {
        self.briefly(|run| {
            let (needs, instances) = run.needed(goals)?;
            let mut graph = Graph::new(&mut run.world.engine, &needs, &instances)?;
            graph.settle();
            Ok(graph.choices(&needs, goals))
        })
    }

    /// For each head that a proof could use, its needed rows; and the instances of its rules.
    fn needed(
        &mut self,
        goals: &[Goal],
    ) -> Result<(IndexMap<FactTypeId, Rel>, Vec<Instances>), Halt> {
        let domain = self.domain;
        let clauses = |head: FactTypeId| domain[head].head().into_iter().flat_map(|it| &it.clauses);
        let (mut heads, mut at) = (goals.iter().map(|goal| goal.0).collect::<IndexSet<_>>(), 0);
        while let Some(&head) = heads.get_index(at) {
            let read = clauses(head).flat_map(premises).map(|(read, _)| read);
            heads.extend(read.filter(|&read| domain[read].head().is_some()));
            at += 1;
        }
        let (mut needs, mut rules, mut all) = (IndexMap::new(), Vec::new(), Vec::new());
        for head in heads {
            let (engine, columns) = (&mut self.world.engine, vars(0..domain[head].roles.len()));
            let cells = goals.iter().filter(|goal| goal.0 == head).flat_map(|goal| &goal.1);
            let asked = engine.input(columns.len(), cells.copied().collect());
            needs.insert(head, engine.declare(columns.len()));
            rules.push((needs[&head], Rule::new(&columns, vec![atom(asked, &columns)])));
        }
        for &head in needs.keys() {
            for (rule, clause) in clauses(head).enumerate() {
                let (instances, body) = self.instances(head, rule, clause, &needs)?;
                rules.push((instances.rel, Rule::new(&instances.columns, body)));
                rules.extend(instances.derived.iter().map(|needed| {
                    let body = vec![atom(instances.rel, &instances.columns)];
                    (needed.rel, Rule::new(Source::head(&needed.args), body))
                }));
                all.push(instances);
            }
        }
        self.world.engine.derive_recursive(rules)?;
        Ok((needs, all))
    }

    /// Declares a clause's instances. Their body is the check's own rule, for needed heads only.
    fn instances(
        &mut self,
        head: FactTypeId,
        rule: usize,
        clause: &Clause,
        needs: &IndexMap<FactTypeId, Rel>,
    ) -> Result<(Instances, Vec<Literal>), Halt> {
        let mut lowerer = Lowerer::new(self, &clause.variables, View::Computed);
        let Rule { head: cells, mut body } = lowerer.clause(head, clause, 0)?.rows;
        let matched = body.iter().filter(|it| matches!(it, Literal::Atom(_)));
        let matched: Vec<Atom> = matched.filter_map(Literal::atom).cloned().collect();
        let args = cells.into_iter().map(|cell| match cell {
            Expr::Const(value) => Arg::Const(value),
            Expr::Var(var) if var.0 < clause.variables.len() => Arg::Var(var),
            computed => {
                let var = lowerer.fresh();
                body.push(Literal::Let(var, computed));
                Arg::Var(var)
            }
        });
        let head = Atom::new(needs[&head], args);
        body.push(Literal::Atom(head.clone()));
        let (mut atoms, mut derived) = (Atoms::new(), Vec::new());
        for ((read, written), lowered) in premises(clause).zip(&matched) {
            let mut lowered = lowered.clone();
            if let Some(&need) = needs.get(&read) {
                derived.push(Atom { rel: need, ..lowered.clone() });
            } else {
                // Any supplied row costs the same, so its `_` need not multiply the instances.
                let cells = lowered.args.iter_mut().zip(&written.cells);
                cells.filter(|(_, cell)| cell.is_none()).for_each(|(arg, _)| *arg = Arg::Any);
            }
            atoms.push((read, lowered));
        }
        let mut columns: IndexSet<Var> = self.variables_of(&atoms).into_iter().collect();
        columns.extend(head.vars());
        columns.extend(matched.iter().filter(|_| clause.grouping.is_some()).flat_map(Atom::vars));
        let (rel, columns) = (self.world.engine.declare(columns.len()), Vec::from_iter(columns));
        Ok((Instances { rel, columns, rule, head, atoms, derived }, body))
    }
}
