use std::sync::Arc;

use gnd_engine::{Atom, Budget, Engine, Halt, Literal, Poll, Rel, Rule, Value, Values, Var};

fn numbers(engine: &mut Engine, count: i64) -> Rel {
    engine.input(1, (0..count).filter_map(Value::small).collect())
}

fn cross_product(budget: Budget) -> (Result<Rel, Halt>, usize) {
    let mut engine = Engine::new(Values::default(), budget);
    let all = numbers(&mut engine, 1000);
    let vars = [Var(0), Var(1), Var(2)];
    let body = vars.map(|var| Literal::Atom(Atom::new(all, [var])));
    (engine.derive(3, vec![Rule::new(vars, body.into())]), engine.size().0)
}

#[test]
fn a_cross_product_stops_at_each_limit_and_frees_its_rows() {
    let interrupt = Some(Poll(Arc::new(|| true)));
    let deadline = Some(std::time::Instant::now());
    assert_eq!(
        cross_product(Budget { max_rows: 5000, ..Budget::default() }),
        (Err(Halt::Rows), 1000)
    );
    assert_eq!(
        cross_product(Budget { deadline, ..Budget::default() }),
        (Err(Halt::Deadline), 1000)
    );
    assert_eq!(
        cross_product(Budget { interrupt, ..Budget::default() }),
        (Err(Halt::Interrupted), 1000)
    );
}

#[test]
fn a_long_cycle_needs_no_deep_stack() {
    let mut engine = Engine::default();
    let ring = (0..200_000).flat_map(|node| [node, (node + 1) % 200_000]).filter_map(Value::small);
    let edges = engine.input(2, ring.collect());
    let cyclic = engine.cycles(edges).unwrap();
    assert_eq!(engine.len(cyclic), 200_000);
    engine.remove(edges, 7);
    engine.propagate().unwrap();
    assert_eq!(engine.len(cyclic), 0);
}

#[test]
fn changes_that_are_taken_back_leave_no_memory_behind() {
    let mut engine = Engine::default();
    let all = numbers(&mut engine, 10);
    engine
        .derive(1, vec![Rule::new([Var(0)], vec![Literal::Atom(Atom::new(all, [Var(0)]))])])
        .unwrap();
    let sizes = [0, 1].map(|round| {
        for call in 0..1000 {
            let checkpoint = engine.checkpoint();
            let value = engine.values_mut().text(&format!("{round}-{call}"));
            engine.insert(all, &[value]);
            engine.propagate().unwrap();
            engine.rollback(checkpoint);
        }
        engine.size()
    });
    assert_eq!(sizes[0], sizes[1]);
}

#[test]
fn a_large_set_of_sparse_rising_ids_answers_for_every_id() {
    let (mut engine, id) = (Engine::default(), |n: i64| Value::small(n).unwrap());
    let (all, var) = (numbers(&mut engine, 400_000), Var(0));
    let sparse = engine.input(1, (0..20_000).map(|n| id(n * 37)).collect());
    let has = |rel| Literal::Atom(Atom::new(rel, [var]));
    let copy = engine.derive(1, vec![Rule::new([var], vec![has(sparse)])]).unwrap();
    let found = |engine: &mut Engine, n| engine.select(copy, &[Some(id(n))], 1).len();
    assert_eq!([0, 36, 37, 739_963, 740_000].map(|n| found(&mut engine, n)), [1, 0, 1, 1, 0]);
    let body = vec![has(all), Literal::Not(Atom::new(copy, [var]))];
    let rest = engine.derive(1, vec![Rule::new([var], body)]).unwrap();
    assert_eq!(engine.len(rest), 400_000 - 10_811);
    engine.remove(sparse, 1);
    engine.insert(sparse, &[id(36)]);
    engine.insert(sparse, &[id(38)]);
    engine.propagate().unwrap();
    assert_eq!(engine.len(rest), 400_000 - 10_812);
    assert_eq!([36, 37, 38].map(|n| found(&mut engine, n)), [1, 0, 1]);
}
