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
    value: Option<(Value, Cell)>,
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
        let first = self.find(subject, rel, &pattern, usize::MAX).first().copied();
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
        let value = first.map(|row| (engine.row(rel, row)[at.role], self.cell(at, rel, row)));
        let unavailable = self.unknown_among(&[subject], step.strict).and_then(|it| it.why);
        Some((subject, Reading { value, unavailable, is_uncertain }))
    }

    pub(super) fn read_subjects(&mut self, step: &Step<'_>) -> Vec<Option<(FactTypeId, Reading)>> {
        step.operation.dynamic_rules.iter().map(|rule| self.read_subject(step, rule)).collect()
    }

    fn compare_readings(
        &mut self,
        rule: &DynamicRule,
        subject: FactTypeId,
        old: &Reading,
        new: &Reading,
    ) -> Status {
        let is_head = self.world.head(subject).is_some();
        let (values, is_uncertain) = (
            [old, new].map(|it| it.value.as_ref().map(|it| it.0)),
            old.is_uncertain || new.is_uncertain,
        );
        match (new.unavailable.or(old.unavailable), values) {
            (Some(why), _) => Status::Unchecked(why),
            (None, [old, new]) if is_head && !is_uncertain && old == new => Status::Pass,
            _ if !rule.functional => Status::Unchecked(Reason::SubjectNotFunctional),
            _ if is_uncertain => Status::Unchecked(if is_head {
                Reason::DerivedUnknown
            } else {
                Reason::OpaqueValue
            }),
            (None, [Some(old), Some(new)]) => {
                let primitive = self.domain[subject].roles[rule.value_role].primitive;
                let test = Expr::from(new).compare(
                    comparator(rule.operator),
                    order(Site::Rule, primitive, primitive),
                    old,
                );
                match test.eval(&[], self.world.engine.values_mut()) {
                    Value::TRUE => Status::Pass,
                    other => other
                        .as_undefined()
                        .map_or(Status::Violated, |why| Status::Unchecked(Reason::of(why))),
                }
            }
            (None, _) => Status::Vacuous,
        }
    }

    pub(super) fn dynamic_rules(
        &mut self,
        step: &mut Step<'_>,
        before: Vec<Option<(FactTypeId, Reading)>>,
    ) {
        for (at, (rule, old)) in step.operation.dynamic_rules.iter().zip(before).enumerate() {
            let Some(((subject, old), (_, new))) =
                old.and_then(|old| Some((old, self.read_subject(step, rule)?)))
            else {
                continue;
            };
            let status = self.compare_readings(rule, subject, &old, &new);
            let phase = match self.world.head(subject) {
                None => Phase::Dynamic,
                Some(_) if new.unavailable.is_none() => Phase::DynamicOnHead,
                Some(_) => Phase::DynamicOnUnavailable,
            };
            let [old, new] = [old, new].map(|it| it.value.map_or(Cell::Unknown, |it| it.1));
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
