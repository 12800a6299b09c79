//! The families over role sequences: keys, counts, set comparisons and value comparisons.

use std::sync::Arc;

use gnd_engine::{Arg, Atom, Expr, Fold, Literal, Rel, Rule, Value, Var};
use gnd_model::{Bound, FactTypeId, Operand, Operator, RoleRef};

use super::check::Draft;
use super::may::{any_unknown, unmatched};
use super::term::{facing, fits};
use super::{
    Listing, Lowered, Offence, Site, Source, atom, comparator, not, order, project, split, vars,
    with,
};
use crate::report::Reason;
use crate::scalars::intern;
use crate::world::{Line, When};

/// A projection of one fact type, or a join of several on their unnamed roles.
struct Sequence {
    source: Source,
    roles: Vec<RoleRef>,
    is_connected: bool,
}

impl Sequence {
    fn is_join(&self) -> bool {
        self.source.atoms.len() > 1
    }
}

/// Splits atoms, given as their variables, into the sets that shared variables link.
pub(super) fn linked(atoms: &[Vec<Var>]) -> Vec<Vec<usize>> {
    let (mut rest, mut sets): (Vec<usize>, _) = ((0..atoms.len()).rev().collect(), Vec::new());
    while let Some(first) = rest.pop() {
        let (mut set, mut done) = (vec![first], 0);
        while let Some(&at) = set.get(done) {
            set.extend(
                rest.extract_if(.., |other| {
                    atoms[*other].iter().any(|var| atoms[at].contains(var))
                }),
            );
            done += 1;
        }
        sets.push(set);
    }
    sets
}

pub(super) fn outside(bound: Bound) -> Fold {
    Fold::CountOutside(bound.min.unwrap_or(0), bound.max.unwrap_or(u64::MAX))
}

/// The columns of items that come from any of these sequences.
fn columns(sequences: &[&Sequence]) -> Vec<Arc<[RoleRef]>> {
    let width = sequences.first().map_or(0, |first| first.roles.len());
    (0..width).map(|at| sequences.iter().map(|it| it.roles[at]).collect()).collect()
}

fn tuples(rel: Rel, sequences: &[&Sequence]) -> Offence {
    let sources = sequences.iter().map(|it| it.source.clone()).collect();
    Offence { rel, listing: Listing::Tuple, columns: columns(sequences), sources }
}

impl Draft<'_, '_> {
    /// Named roles are the variables from 0, in order of first mention.
    fn sequence(&mut self, roles: &[RoleRef]) -> Sequence {
        let mut fact_types: Vec<FactTypeId> = Vec::new();
        for fact_type in roles.iter().map(|at| at.fact_type).chain(self.constraint.host) {
            fact_types.extend((!fact_types.contains(&fact_type)).then_some(fact_type));
        }
        let named = |at: RoleRef| roles.iter().position(|&other| other == at).map(Var);
        let (mut anchors, mut atoms) = (Vec::new(), Vec::new());
        for &fact_type in &fact_types {
            let args = self.run.roles(fact_type).map(|at| {
                named(at).unwrap_or_else(|| {
                    let object_type = self.run.domain[at].object_type;
                    let shared =
                        anchors.iter().position(|&it| it == object_type && fact_types.len() > 1);
                    Var(roles.len()
                        + shared.unwrap_or_else(|| {
                            anchors.push(object_type);
                            anchors.len() - 1
                        }))
                })
            });
            atoms.push((fact_type, Atom::new(self.run.seen(fact_type, self.view), args)));
        }
        let is_connected =
            linked(&atoms.iter().map(|(_, it)| it.vars().collect()).collect::<Vec<_>>()).len() == 1;
        let item = roles.iter().filter_map(|&at| named(at)).map(Arg::Var).collect();
        Sequence { source: Source { atoms, item }, roles: roles.to_vec(), is_connected }
    }

    /// Opens a constraint on sequences, and returns them unless one is disconnected.
    fn open_sequences(&mut self, lists: &[&[RoleRef]]) -> Option<Vec<Sequence>> {
        let sequences: Vec<Sequence> = lists.iter().map(|roles| self.sequence(roles)).collect();
        let named = lists.concat();
        self.open(named.iter().map(|at| at.fact_type), &named);
        if sequences.iter().any(|it| !it.is_connected) {
            // Disconnection is reported even of an unavailable subject, unless nothing has a row.
            let (opaque, empty) = (self.check.lines.pop(), When::None(self.subject_rows()));
            let unavailable = std::mem::take(&mut self.check.lines);
            self.line(Line::Within(empty.clone(), unavailable));
            self.check.lines.extend(opaque);
            self.line(Line::Vacuous(empty));
            self.unchecked(Reason::JoinDisconnected);
            return None;
        }
        for sequence in sequences.iter().filter(|it| it.is_join()) {
            let joined: Vec<_> = sequence.source.atoms.iter().map(|it| it.0).collect();
            self.line(self.opaque(self.all_roles(&joined)));
        }
        Some(sequences)
    }

    fn vacuous_if_empty(&mut self) {
        self.doubt_uncertain_subjects();
        self.line(Line::Vacuous(When::None(self.subject_rows())));
    }

    /// A join's distinct tuples.
    fn set(&mut self, sequence: &Sequence) -> Lowered<Rel> {
        self.engine().derive(sequence.roles.len(), vec![sequence.source.rule()])
    }

    fn vacuous_without_tuples(&mut self, sequences: &[&Sequence]) -> Lowered<()> {
        if sequences.iter().any(|it| it.is_join()) {
            let rules =
                sequences.iter().map(|it| Rule { head: Vec::new(), body: it.source.body() });
            let any = self.run.world.engine.derive(0, rules.collect())?;
            self.line(Line::Vacuous(When::None(vec![any])));
        }
        Ok(())
    }

    /// Uniqueness, or with a bound frequency.
    pub(super) fn counts(&mut self, roles: &[RoleRef], bound: Option<Bound>) -> Lowered<()> {
        let Some([sequence]) =
            &self.open_sequences(&[roles]).and_then(|it| <[_; 1]>::try_from(it).ok())
        else {
            return Ok(());
        };
        let count = |source: &Source| {
            vec![Rule::new(Source::head(&source.item).chain([Value::TRUE.into()]), source.body())]
        };
        let fold = outside(bound.unwrap_or(Bound { min: None, max: Some(1) }));
        let mut offence =
            tuples(self.engine().fold(fold, roles.len(), count(&sequence.source))?, &[sequence]);
        match (bound, self.constraint.host) {
            (Some(_), host) => {
                self.line(self.opaque(self.all_roles(host.as_slice())));
                self.vacuous_if_empty();
                self.offend(offence);
            }
            (None, None) => {
                self.offend(offence);
                self.vacuous_if_empty();
            }
            (None, Some(host)) => {
                offence.listing = Listing::KeyRows;
                self.offend(offence);
                if let Some(may) = self.run.world.head(host).and_then(|head| head.may)
                    && let uncertain @ [_, ..] = &self.uncertain(&[host])[..]
                {
                    // It still passes if all the patterns have known, distinct keys.
                    let mut patterns = sequence.source.clone();
                    patterns.atoms[0].1.rel = may.rel;
                    let key: Vec<Var> = Atom::new(may.rel, patterns.item.clone()).vars().collect();
                    let wild = project(
                        self.engine(),
                        &[],
                        with(&patterns.body(), [Literal::Test(any_unknown(&key))]),
                    )?;
                    let repeated = self.engine().fold(fold, roles.len(), count(&patterns))?;
                    let doubt =
                        Line::Unchecked(When::Any(vec![wild, repeated]), Reason::DerivedUnknown);
                    let empty =
                        Line::Unchecked(When::None(self.subject_rows()), Reason::DerivedUnknown);
                    self.line(Line::Within(When::Any(uncertain.to_vec()), vec![doubt, empty]));
                }
                self.line(Line::Vacuous(When::None(self.subject_rows())));
            }
        }
        self.vacuous_without_tuples(&[sequence])
    }

    /// An atom that holds when a sequence yields this item.
    fn membership(&mut self, sequence: &Sequence, item: &[Arg]) -> Lowered<Atom> {
        let repeats =
            sequence.source.item.iter().enumerate().any(|(at, arg)| *arg != Arg::Var(Var(at)));
        if sequence.is_join() || repeats {
            return Ok(Atom::new(self.set(sequence)?, item.to_vec()));
        }
        let row = &sequence.source.atoms[0].1;
        Ok(Atom::new(row.rel, row.vars().map(|Var(at)| item.get(at).copied().unwrap_or(Arg::Any))))
    }

    fn only_in(&mut self, side: &Sequence, other: &Sequence) -> Lowered<Offence> {
        let mut rule = side.source.rule();
        rule.body.push(Literal::Not(self.membership(other, &side.source.item)?));
        Ok(tuples(self.engine().derive(side.roles.len(), vec![rule])?, &[side]))
    }

    pub(super) fn subset(&mut self, subset: &[RoleRef], superset: &[RoleRef]) -> Lowered<()> {
        let Some([subset, superset]) =
            &self.open_sequences(&[subset, superset]).and_then(|it| <[_; 2]>::try_from(it).ok())
        else {
            return Ok(());
        };
        let offence = self.only_in(subset, superset)?;
        let mut sure = offence.rel;
        if let [(head, _)] = superset.source.atoms[..]
            && let Some(may) = self.run.world.head(head).and_then(|head| head.may)
            && let uncertain @ [_, ..] = &self.uncertain(&[head])[..]
        {
            let item = vars(0..subset.roles.len());
            let cell = |at| {
                superset
                    .roles
                    .iter()
                    .position(|&it| it == at)
                    .map_or(Arg::Any, |at| item[at].into())
            };
            let args: Vec<Arg> = self.run.roles(head).map(cell).collect();
            sure = project(
                self.engine(),
                &[],
                with(&unmatched(may, &args), [atom(offence.rel, &item)]),
            )?;
            self.line(Line::Within(
                When::None(uncertain.to_vec()),
                vec![Line::Violated(When::Any(vec![offence.rel]))],
            ));
        }
        self.line(Line::Violated(When::Any(vec![sure])));
        self.check.offences.push(offence);
        self.vacuous_if_empty();
        Ok(())
    }

    /// Equality, or else exclusion.
    pub(super) fn two_sides(&mut self, a: &[RoleRef], b: &[RoleRef], equal: bool) -> Lowered<()> {
        let Some([a, b]) = &self.open_sequences(&[a, b]).and_then(|it| <[_; 2]>::try_from(it).ok())
        else {
            return Ok(());
        };
        self.vacuous_if_empty();
        if equal {
            for offence in [self.only_in(a, b)?, self.only_in(b, a)?] {
                self.offend(offence);
            }
        } else {
            let rel = self.in_several(&[a, b])?;
            self.offend(tuples(rel, &[a, b]));
        }
        self.vacuous_without_tuples(&[a, b])
    }

    fn in_several(&mut self, sequences: &[&Sequence]) -> Lowered<Rel> {
        let sets = sequences.iter().map(|it| self.set(it)).collect::<Lowered<Vec<_>>>()?;
        self.in_several_sets(&sets)
    }

    /// The rows of two or more of these sets, each with a count.
    pub(super) fn in_several_sets(&mut self, sets: &[Rel]) -> Lowered<Rel> {
        let item = vars(0..sets.first().map_or(0, |&first| self.run.world.engine.arity(first)));
        let head = || item.iter().map(Expr::from).chain([Value::TRUE.into()]);
        let rules = sets.iter().map(|&set| Rule::new(head(), vec![atom(set, &item)])).collect();
        self.engine().fold(Fold::CountOutside(0, 1), item.len(), rules)
    }

    pub(super) fn exclusive_sequences(&mut self, lists: &[Vec<RoleRef>]) -> Lowered<()> {
        let Some(sequences) =
            self.open_sequences(&lists.iter().map(Vec::as_slice).collect::<Vec<_>>())
        else {
            return Ok(());
        };
        self.vacuous_if_empty();
        let sequences: Vec<&Sequence> = sequences.iter().collect();
        let rel = self.in_several(&sequences)?;
        self.offend(tuples(rel, &sequences));
        self.unchecked(Reason::XorDisjunctiveUndefined);
        Ok(())
    }

    pub(super) fn value_comparison(
        &mut self,
        operands: [&Operand; 2],
        operator: Operator,
    ) -> Lowered<()> {
        let role =
            |operand: &Operand| if let Operand::Role(at) = operand { Some(*at) } else { None };
        let roles: Vec<RoleRef> = operands.into_iter().filter_map(role).collect();
        let Some([sequence]) =
            &self.open_sequences(&[&roles]).and_then(|it| <[_; 1]>::try_from(it).ok())
        else {
            return Ok(());
        };
        self.vacuous_if_empty();
        let faced = roles.first().and_then(|&at| self.run.domain[at].primitive);
        let (mut cells, mut item, mut primitives) =
            (sequence.source.item.iter(), Vec::new(), Vec::new());
        for operand in operands {
            let (arg, primitive) = match operand {
                Operand::Role(at) => {
                    (cells.next().copied().unwrap_or(Arg::Any), self.run.domain[*at].primitive)
                }
                Operand::Clock => {
                    self.unchecked(Reason::NoReferenceClock);
                    return Ok(());
                }
                Operand::Literal(literal) if !fits(literal, faced) => {
                    self.unchecked(Reason::LiteralTypeAmbiguous);
                    return Ok(());
                }
                Operand::Literal(literal) | Operand::Bare(literal) => (
                    Arg::Const(intern(self.engine().values_mut(), literal)),
                    facing(literal, faced),
                ),
            };
            item.push(arg);
            primitives.push(primitive);
        }
        let source = Source { item, ..sequence.source.clone() };
        let (mut rule, truth) =
            (source.rule(), Var(roles.len() + self.all_roles(&self.check.subjects).len()));
        let order = order(Site::Pair, primitives[0], primitives[1]);
        let test = rule.head[0].clone().compare(comparator(operator), order, rule.head[1].clone());
        rule.head.push(truth.into());
        rule.body.extend([
            Literal::Let(truth, test),
            Literal::Test(Expr::from(truth).is_not(Value::TRUE)),
        ]);
        let judged = self.engine().derive(3, vec![rule])?;
        let (failed, doubts) = split(self.engine(), judged)?;
        self.line(Line::Undefined(doubts));
        let columns = operands
            .map(|operand| role(operand).or(roles.first().copied()).into_iter().collect())
            .into();
        self.offend(Offence {
            rel: failed,
            listing: Listing::Tuple,
            columns,
            sources: [source].into(),
        });
        self.vacuous_without_tuples(&[sequence])
    }

    /// The members of `all` that are in none of the roles or sets.
    pub(super) fn in_none(&mut self, all: Rel, roles: &[RoleRef], sets: &[Rel]) -> Lowered<Rel> {
        let member = [Var(0)];
        let mut body = vec![atom(all, &member)];
        for &at in roles {
            let args = self
                .run
                .roles(at.fact_type)
                .map(|it| if it == at { Var(0).into() } else { Arg::Any });
            body.push(Literal::Not(Atom::new(self.run.seen(at.fact_type, self.view), args)));
        }
        project(self.engine(), &member, with(&body, sets.iter().map(|&set| not(set, &member))))
    }
}
