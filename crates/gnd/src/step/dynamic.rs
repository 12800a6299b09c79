//! Dynamic rules, which compare a value before a step with the same value after it.

use gnd_engine::{Expr, Value};
use gnd_model::{DynamicRule, FactTypeId, Relation, RoleRef};

use super::{Phase, Step};
use crate::judge::undecided;
use crate::lower::{Site, comparator, order};
use crate::report::{BLANKED, Cell, FindingKind, Item, Reason};
use crate::world::{Line, Run, Status};

/// A rule's subject in one state.
pub(super) struct Reading {
    /// A walk reads the first row alone, since it reports a repeated key by itself. A gate forgives
    /// a standing one, so it reads them all.
    values: Vec<(Value, Cell)>,
    unavailable: Option<Reason>,
    /// Whether a row with an unknown cell could be the subject.
    is_uncertain: bool,
}

impl Run<'_> {
    pub(crate) fn is_available(&self, head: FactTypeId) -> bool {
        self.world
            .head(head)
            .is_none_or(|head| Line::doubt(&head.unavailable, &self.world.engine).is_none())
    }

    /// `None` if the step cannot change the subject.
    fn read_subject(
        &mut self,
        step: &Step<'_>,
        rule: &DynamicRule,
    ) -> Option<(FactTypeId, Reading)> {
        let Relation::Fact(subject) = rule.subject.relation else { return None };
        if !self.leaves(subject).iter().any(|leaf| step.operation.touches.contains(leaf)) {
            return None;
        }
        let (rel, (pattern, _)) =
            (self.world.current(subject), self.pattern(&rule.subject, &step.scope(&[])));
        let at = RoleRef { fact_type: subject, role: rule.value_role };
        let mut rows = self.find(subject, rel, &pattern, usize::MAX);
        rows.truncate(if step.strict { usize::MAX } else { 1 });
        let engine = &self.world.engine;
        let is_uncertain = self.is_tainted(subject)
            && match self.world.head(subject).and_then(|head| head.may) {
                Some(may) => self.could_match(may.unsure, &pattern),
                None => engine.rows(rel).any(|row| {
                    let matters = |role: usize| role == at.role || pattern[role].is_some();
                    self.could_be(row, &pattern)
                        && (0..row.len())
                            .any(|role| matters(role) && engine.values().is_opaque(row[role]))
                }),
            };
        let value = |row| (engine.row(rel, row)[at.role], self.cell(at, rel, row));
        let mut values: Vec<_> = rows.into_iter().map(value).collect();
        values.sort_by(|a, b| engine.values().order(a.0, b.0));
        values.dedup_by_key(|it| it.0);
        let unavailable = self.unknown_among(&[subject], step.strict).and_then(|it| it.why);
        Some((subject, Reading { values, unavailable, is_uncertain }))
    }

    pub(super) fn read_subjects(&mut self, step: &Step<'_>) -> Vec<Option<(FactTypeId, Reading)>> {
        step.operation.dynamic_rules.iter().map(|rule| self.read_subject(step, rule)).collect()
    }

    /// Moves the pair that decides to the front of each reading.
    fn compare_readings(
        &mut self,
        rule: &DynamicRule,
        subject: FactTypeId,
        old: &mut Reading,
        new: &mut Reading,
    ) -> Status {
        let is_head = self.world.head(subject).is_some();
        let is_uncertain = old.is_uncertain || new.is_uncertain;
        let [before, after] =
            [&*old, &*new].map(|it| Vec::from_iter(it.values.iter().map(|it| it.0)));
        match new.unavailable.or(old.unavailable) {
            Some(why) => Status::Unchecked(why),
            None if is_head && !is_uncertain && before == after => Status::Pass,
            _ if !rule.functional => Status::Unchecked(Reason::SubjectNotFunctional),
            _ if is_uncertain => Status::Unchecked(if is_head {
                Reason::DerivedUnknown
            } else {
                Reason::OpaqueValue
            }),
            None if before.is_empty() || after.is_empty() => Status::Vacuous,
            None => {
                let primitive = self.domain[subject].roles[rule.value_role].primitive;
                let (comparator, order) =
                    (comparator(rule.operator), order(Site::Rule, primitive, primitive));
                let pairs = (0..before.len()).flat_map(|a| (0..after.len()).map(move |b| (a, b)));
                for (a, b) in pairs {
                    let test = Expr::from(after[b]).compare(comparator, order, before[a]);
                    let truth = test.eval(&[], self.world.engine.values_mut());
                    if truth != Value::TRUE {
                        old.values.swap(0, a);
                        new.values.swap(0, b);
                        let why = truth.as_undefined().map(Reason::of);
                        return why.map_or(Status::Violated, Status::Unchecked);
                    }
                }
                Status::Pass
            }
        }
    }

    pub(super) fn dynamic_rules(
        &mut self,
        step: &mut Step<'_>,
        before: Vec<Option<(FactTypeId, Reading)>>,
    ) {
        for (at, (rule, old)) in step.operation.dynamic_rules.iter().zip(before).enumerate() {
            let Some(((subject, mut old), (_, mut new))) =
                old.and_then(|old| Some((old, self.read_subject(step, rule)?)))
            else {
                continue;
            };
            let status = self.compare_readings(rule, subject, &mut old, &mut new);
            let phase = match self.world.head(subject) {
                None => Phase::Dynamic,
                Some(_) if new.unavailable.is_none() => Phase::DynamicOnHead,
                Some(_) => Phase::DynamicOnUnavailable,
            };
            let [old, new] =
                [old, new].map(|it| it.values.into_iter().next().map_or(Cell::Unknown, |it| it.1));
            let (id, role) = (&rule.id, &self.domain[subject].roles[rule.value_role].name);
            let what = || {
                self.with_names(&step.scope(&[]), |names| {
                    self.domain.phrase_atom(&rule.subject, names)
                })
            };
            let text = match status {
                Status::Pass => continue,
                Status::Unchecked(why) => undecided(id, why),
                Status::Vacuous => {
                    format!("{id} has no old and new {role} to compare, where {}", what())
                }
                Status::Violated => {
                    let demand = rule.operator.in_words();
                    format!(
                        "{id} requires that the new {role} {demand} the old one, where {}, but it goes from {old} to {new}",
                        what()
                    )
                }
            };
            let (place, modality) = (format!("dynamic_rules[{at}]"), rule.claim.modality);
            let mut finding = self.finding(
                step,
                &place,
                FindingKind::DynamicRule,
                status.verdict(modality),
                &[subject],
                &text,
            );
            (finding.modality, finding.reason_code, finding.obligation) =
                (modality, status.reason(), Some(id.clone()));
            if status == Status::Violated {
                let marker =
                    self.marker(self.roles_behind(subject)).map(|it| Item::Value(Cell::Hidden(it)));
                finding.offending_facts = vec![marker.unwrap_or_else(|| {
                    Item::Row([("old", old), ("new", new)].into_iter().collect())
                })];
                finding.offending_total = 1;
            }
            if self.shows_hidden(step, &mut [gnd_model::Literal::Atom(rule.subject.clone())].iter())
            {
                finding.message = BLANKED.into();
            }
            step.findings.push((phase, finding));
        }
    }
}
