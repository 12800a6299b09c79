//! Generated programs and histories.

use gnd_engine::{
    Arg, Atom, Budget, Comparator, Engine, Expr, Fold, Literal, Order, Rel, Rule, Value, Values,
    Var,
};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::naive::{Definition, Rows, State, evaluate};

struct Dice(TestRng);

impl Dice {
    fn new(seed: u8) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]))
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}

/// Every relation is binary.
struct Trial {
    dice: Dice,
    /// How many distinct values the inputs hold.
    spread: usize,
    engine: Engine,
    inputs: State,
    rels: Vec<Rel>,
    folds: Vec<Rel>,
    program: Vec<Definition>,
}

impl Trial {
    fn new(seed: u8, spread: usize, rows: usize) -> Self {
        let engine = Engine::new(Values::default(), Budget::default());
        let (inputs, rels, folds, program) = Default::default();
        let mut trial =
            Self { dice: Dice::new(seed), spread, engine, inputs, rels, folds, program };
        for _ in 0..3 {
            let rows: Rows = (0..trial.dice.below(rows)).map(|_| trial.row()).collect();
            let rel = trial.engine.input(2, rows.concat());
            trial.inputs.insert(rel, rows);
            trial.rels.push(rel);
        }
        (0..6).for_each(|_| trial.define());
        trial
    }

    /// Half of all cells are 0, so that keys are skewed.
    fn value(&mut self) -> Value {
        Value::small((self.dice.below(2) * self.dice.below(self.spread)) as i64).unwrap()
    }

    fn row(&mut self) -> Vec<Value> {
        vec![self.value(), self.value()]
    }

    fn probe(&mut self, bound: &[Var]) -> Atom {
        let args = [(); 2].map(|()| match self.dice.below(5) {
            0 => Arg::Any,
            1 => Arg::Const(self.value()),
            _ => self.dice.pick(bound).into(),
        });
        Atom::new(self.dice.pick(&self.rels), args)
    }

    fn rule(&mut self, own: &[Rel]) -> Rule {
        let (mut body, mut bound, readable) =
            (Vec::new(), Vec::new(), [&self.rels, own, own].concat());
        for _ in 0..=self.dice.below(3) {
            let first = if bound.is_empty() { Var(0) } else { self.dice.pick(&bound) };
            let mut args = [first, Var(self.dice.below(3))];
            args.rotate_left(self.dice.below(2));
            bound.extend(args);
            body.push(Literal::Atom(Atom::new(self.dice.pick(&readable), args)));
        }
        let var = self.dice.pick(&bound);
        match self.dice.below(6) {
            0 => body.push(Literal::Not(self.probe(&bound))),
            1 => body.extend([
                Literal::Exists(self.probe(&bound), Var(4)),
                Literal::Test(Expr::from(Var(4)).is(self.dice.below(2) == 0)),
            ]),
            2 => body.push(Literal::Test(Expr::from(var).compare(
                Comparator::Less,
                Order::Numeric,
                self.dice.pick(&bound),
            ))),
            3 if !self.folds.is_empty() => {
                body.push(Literal::Lookup(
                    Atom::new(self.dice.pick(&self.folds), [var.into(), Arg::Any]),
                    Var(5),
                    self.value(),
                ));
                bound.push(Var(5));
            }
            _ => {}
        }
        Rule::new([self.dice.pick(&bound), self.dice.pick(&bound)], body)
    }

    fn define(&mut self) {
        let (heads, definition) = match self.dice.below(6) {
            0 | 1 => {
                let rules: Vec<Rule> = (0..=self.dice.below(2)).map(|_| self.rule(&[])).collect();
                let head = self.engine.derive(2, rules.clone()).unwrap();
                (
                    vec![head],
                    Definition::Rules(rules.into_iter().map(|rule| (head, rule)).collect()),
                )
            }
            2 | 3 => {
                let heads = vec![self.engine.declare(2), self.engine.declare(2)];
                let rules: Vec<_> = (0..4)
                    .map(|at| (heads[at % 2], self.rule(if at == 0 { &[] } else { &heads })))
                    .collect();
                self.engine.derive_recursive(rules.clone()).unwrap();
                (heads, Definition::Rules(rules))
            }
            4 => {
                let folds = [
                    Fold::Count,
                    Fold::CountOutside(1, 2),
                    Fold::Sum,
                    Fold::Min(Order::Numeric),
                    Fold::Max(Order::Numeric),
                ];
                let (fold, rule) = (self.dice.pick(&folds), self.rule(&[]));
                let head = self.engine.fold(fold, 1, vec![rule.clone()]).unwrap();
                self.folds.push(head);
                (vec![head], Definition::Fold(head, fold, rule))
            }
            _ => {
                let edges = self.dice.pick(&self.rels);
                let head = self.engine.cycles(edges).unwrap();
                (vec![head], Definition::Cycles(head, edges))
            }
        };
        self.rels.extend(heads);
        self.program.push(definition);
    }

    fn change(&mut self) {
        for _ in 0..=self.dice.below(4) {
            let (rel, row) = (self.rels[self.dice.below(3)], self.row());
            let rows = self.inputs.get_mut(&rel).unwrap();
            if rows.is_empty() || self.dice.below(2) == 0 {
                self.engine.insert(rel, &row);
                rows.push(row);
            } else {
                let gone: Vec<_> =
                    rows.swap_remove(self.dice.below(rows.len())).into_iter().map(Some).collect();
                let slot = self.engine.select(rel, &gone, 1)[0];
                self.engine.remove(rel, slot);
            }
        }
    }

    /// Returns how many derived rows there are.
    fn verify(&mut self, context: &str) -> usize {
        let expected = evaluate(&self.inputs, &self.program, &mut self.engine.values().clone());
        for (&rel, rows) in &expected {
            let (mut ours, mut rows): (Rows, Rows) =
                (self.engine.rows(rel).map(<[Value]>::to_vec).collect(), rows.clone());
            ours.sort();
            rows.sort();
            assert_eq!(ours, rows, "{rel:?} {context}");
            assert_eq!(self.engine.len(rel), rows.len());
        }
        expected.values().skip(3).map(Vec::len).sum()
    }
}

#[test]
fn bulk_and_incremental_results_equal_the_naive_ones() {
    let mut derived = 0;
    for seed in 0..150 {
        let mut trial =
            if seed % 25 == 0 { Trial::new(seed, 12, 60) } else { Trial::new(seed, 6, 10) };
        derived += trial.verify(&format!("in bulk, seed {seed}"));
        for step in 0..if seed % 25 == 0 { 3 } else { 10 } {
            trial.change();
            trial.engine.propagate().unwrap();
            trial.verify(&format!("after change {step}, seed {seed}"));
        }
    }
    assert!(derived > 1000, "the programs derived only {derived} rows");
}

#[test]
fn a_rollback_restores_everything_even_after_a_halt() {
    let mut halts = 0;
    for seed in 0..100 {
        let mut trial = Trial::new(seed, 6, 10);
        for round in 0..4 {
            let (inputs, (rows, _)) = (trial.inputs.clone(), trial.engine.size());
            let sizes = (trial.rels.len(), trial.folds.len(), trial.program.len());
            let checkpoint = trial.engine.checkpoint();
            trial.define();
            trial.engine.set_budget(Budget {
                max_rows: trial.engine.size().0 + round * 3,
                ..Budget::default()
            });
            halts += usize::from((0..4).any(|_| {
                trial.change();
                trial.engine.propagate().is_err()
            }));
            trial.engine.rollback(checkpoint);
            trial.engine.set_budget(Budget::default());
            trial.rels.truncate(sizes.0);
            trial.folds.truncate(sizes.1);
            trial.program.truncate(sizes.2);
            trial.inputs = inputs;
            assert_eq!(trial.engine.size().0, rows);
            trial.verify(&format!("after rollback {round}, seed {seed}"));
            trial.change();
            trial.engine.propagate().unwrap();
            trial.verify(&format!("after rollback {round} and a change, seed {seed}"));
        }
    }
    assert!(halts > 20, "only {halts} changes were halted");
}
