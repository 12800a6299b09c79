//! Turns a model's rules, constraints and operations into the engine's rules.

mod aggregate;
mod body;
mod check;
mod claims;
mod condition;
mod extent;
mod guard;
mod heads;
mod may;
mod objects;
mod procedure;
mod ring;
mod sequences;
mod term;

use gnd_engine::{Atom, Engine, Expr, Halt, Literal, Rel, Rule, Value, Var};

pub(crate) use body::Context;
pub(crate) use check::{Check, Listing, Offence, Source, fact_types_in};
pub(crate) use claims::Comparison;
pub(crate) use condition::Breaches;
pub(crate) use extent::Extent;
pub(crate) use guard::consequent_literals;
pub(crate) use heads::inputs;
pub(crate) use procedure::{Firing, Procedure, Requirement};
pub(crate) use term::{Lowerer, Site, comparator, fitting, order};

type Lowered<T> = Result<T, Halt>;

pub(crate) fn vars(range: std::ops::Range<usize>) -> Vec<Var> {
    range.map(Var).collect()
}

pub(crate) fn atom(rel: Rel, args: &[Var]) -> Literal {
    Literal::Atom(Atom::new(rel, args))
}

pub(crate) fn not(rel: Rel, args: &[Var]) -> Literal {
    Literal::Not(Atom::new(rel, args))
}

pub(crate) fn with(body: &[Literal], more: impl IntoIterator<Item = Literal>) -> Vec<Literal> {
    body.iter().cloned().chain(more).collect()
}

fn is_undefined(expr: impl Into<Expr>) -> Literal {
    Literal::Test(expr.into().defined().is_not(Value::TRUE))
}

/// The set of `head` over the solutions of one body.
pub(crate) fn project(engine: &mut Engine, head: &[Var], body: Vec<Literal>) -> Lowered<Rel> {
    engine.derive(head.len(), vec![Rule::new(head, body)])
}

/// Splits rows that end in `false` or an undefined value into the false ones, less that cell, and
/// the distinct undefined values.
fn split(engine: &mut Engine, judged: Rel) -> Lowered<(Rel, Rel)> {
    let columns = vars(0..engine.arity(judged));
    let (item, truth) = (&columns[..columns.len() - 1], Var(columns.len() - 1));
    let is_false = Literal::Test(Expr::from(truth).is(Value::FALSE));
    let failed = project(engine, item, vec![atom(judged, &columns), is_false])?;
    Ok((failed, project(engine, &[truth], vec![atom(judged, &columns), is_undefined(truth)])?))
}
