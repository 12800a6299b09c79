//! A constraint's verdict, as a report holds it.

use std::sync::Arc;

use gnd_engine::Value;
use gnd_model::{Constraint, Family};

use super::diagnosis::MOST_SEARCHED;
use super::message::Breach;
use super::{first_of, undecided};
use crate::lower::Check;
use crate::report::{
    Addressing, BLANKED, Cell, ConstraintVerdict, Coverage, Declared, Evidence, Item, Modality,
    Named, Reason, RuleAddress, Verdict,
};
use crate::world::{Run, Status, View};

impl Status {
    pub(crate) fn verdict(self, modality: Modality) -> Verdict {
        match self {
            Self::Pass => Verdict::Pass,
            Self::Violated => Verdict::violated(modality),
            Self::Vacuous => Verdict::Vacuous,
            Self::Unchecked(_) => Verdict::Unchecked,
        }
    }

    pub(crate) fn reason(self) -> Option<Reason> {
        if let Self::Unchecked(why) = self { Some(why) } else { None }
    }
}

fn name(constraint: &Constraint) -> String {
    constraint.id.clone().unwrap_or_else(|| format!("this {} constraint", constraint.type_name()))
}

impl Run<'_> {
    /// Every constraint's verdict; in a summary, those that do not pass.
    pub(crate) fn verdicts(&mut self, view: View) -> Vec<Arc<ConstraintVerdict>> {
        let places = self.checks(view);
        let mut verdicts = Vec::new();
        for &at in places.iter() {
            if self.options.summary && self.world.checks.live[at].status == Status::Pass {
                continue;
            }
            let verdict = self.world.checks.live[at].rendered.clone();
            let verdict = verdict.unwrap_or_else(|| {
                let (verdict, quoted) = self.verdict(at, view, None);
                self.world.checks.quoting.extend((!quoted.is_empty()).then_some(at));
                Arc::new(verdict)
            });
            self.world.checks.live[at].rendered = Some(verdict.clone());
            verdicts.push(verdict);
        }
        verdicts
    }

    pub(super) fn address(
        &self,
        id: Option<&String>,
        locator: &str,
        remedy: Option<&String>,
    ) -> Option<RuleAddress> {
        self.options.names_rules().then(|| RuleAddress {
            address: id.map_or(locator.into(), |id| format!("constraint:{id}")),
            addressing: if id.is_some() { Addressing::DeclaredId } else { Addressing::Positional },
            remedy: remedy.cloned(),
        })
    }

    /// A verdict that says nothing of any rows.
    pub(crate) fn bare_verdict(
        &self,
        constraint: &Constraint,
        status: Status,
    ) -> ConstraintVerdict {
        let (claim, name) = (constraint.claim, name(constraint));
        ConstraintVerdict {
            constraint_ref: constraint.locator.clone(),
            constraint_type: constraint.type_name(),
            modality: claim.modality,
            source: claim.source,
            status: claim.status,
            verdict: status.verdict(claim.modality),
            message: match status {
                Status::Pass => format!("{name} holds"),
                Status::Violated => format!("{name} is still violated"),
                Status::Vacuous => format!("{name} has nothing to judge"),
                Status::Unchecked(why) => undecided(&name, why),
            },
            offending_facts: Vec::new(),
            offending_total: 0,
            reason_code: status.reason(),
            witnesses: None,
            refused_facts: None,
            id: constraint.id.clone(),
            remedy: constraint.remedy.clone(),
            rule: self.address(
                constraint.id.as_ref(),
                &constraint.locator,
                constraint.remedy.as_ref(),
            ),
            location: (status != Status::Pass).then(|| constraint.place.location()),
        }
    }

    /// With `only`, it lists just those items of each offence. Also returns rows that show the
    /// first violation.
    pub(crate) fn verdict(
        &mut self,
        at: usize,
        view: View,
        only: Option<&[Vec<Vec<Value>>]>,
    ) -> (ConstraintVerdict, Vec<Evidence>) {
        let live = &self.world.checks.live[at];
        let (constraint, check, status) =
            (&self.domain[live.constraint], live.check.clone(), live.status);
        let mut verdict = self.bare_verdict(constraint, status);
        verdict.message.extend(self.about_coverage(&check, status));
        let variables = if let Family::Guarded(guard) = &constraint.family {
            &guard.variables[..]
        } else {
            &[]
        };
        let (offences, only) = match status {
            Status::Violated => (&check.offences[..], only),
            Status::Unchecked(why) if why.as_str().starts_with("term:") => {
                (&check.undecided[..], None)
            }
            Status::Pass | Status::Vacuous | Status::Unchecked(_) => (&[][..], None),
        };
        let (mut first, mut count) = (None, 0);
        for (index, offence) in offences.iter().enumerate() {
            let room =
                self.options.limits.max_offending().saturating_sub(verdict.offending_facts.len());
            let listed = self.list(offence, variables, only.map(|only| &only[index][..]), room);
            verdict.offending_facts.extend(listed.items);
            (verdict.offending_total, count) =
                (verdict.offending_total + listed.total, count + listed.count);
            first = first.or(listed.first.map(|item| (index, item)));
        }
        let mut found = Vec::new();
        if let (Status::Violated, Some((index, item))) = (status, first) {
            let most = if only.is_some() { MOST_SEARCHED } else { usize::MAX };
            let text;
            (text, found) = self.describe(&Breach {
                constraint,
                index,
                offence: &offences[index],
                item: &item,
                view,
                most,
            });
            let more = first_of(count);
            verdict.message = format!("{} {text}{more}", name(constraint));
        }
        self.redact(&check, &mut verdict);
        (verdict, found)
    }

    fn about_coverage(&self, check: &Check, status: Status) -> Option<String> {
        let names = |fact_types: &[gnd_model::FactTypeId]| {
            let mut names: Vec<&str> =
                fact_types.iter().map(|&it| self.domain[it].id.as_str()).collect();
            names.sort_unstable();
            names.dedup();
            (!names.is_empty()).then(|| names.join(", "))
        };
        match status {
            Status::Vacuous
            | Status::Unchecked(
                Reason::RelationNotCovered
                | Reason::ExistsCoverageMissing
                | Reason::FilterCoverageMissing,
            ) if !check.uncovered.is_empty() => {
                Some(format!(" (not in `covers`: {})", names(&check.uncovered)?))
            }
            Status::Vacuous => Some(format!(" in {}", names(&check.subjects)?)),
            Status::Pass | Status::Violated | Status::Unchecked(_) => None,
        }
    }

    fn redact(&self, check: &Check, verdict: &mut ConstraintVerdict) {
        if !self.is_redacting() {
            return;
        }
        if let Some(marker) = self.marker(check.shown.iter().copied()) {
            verdict.message = BLANKED.into();
            if !verdict.offending_facts.is_empty() {
                verdict.offending_facts = vec![Item::Value(Cell::Hidden(marker))];
            }
        } else if verdict.offending_total > 0 && self.marker(check.worded.iter().copied()).is_some()
        {
            verdict.message = BLANKED.into();
        }
    }

    pub(crate) fn coverage(&self, view: View) -> Named<Coverage> {
        let entry = |fact_type| {
            let stored = self.world.stored(fact_type);
            let rel = if view == View::Computed && stored.covered {
                self.world.current(fact_type)
            } else {
                stored.rel
            };
            let declared = if stored.covered { Declared::Declared } else { Declared::Undeclared };
            (
                self.domain[fact_type].id.as_str(),
                Coverage { declared, facts: self.world.engine.len(rel) },
            )
        };
        self.domain.fact_type_ids().map(entry).collect()
    }
}
