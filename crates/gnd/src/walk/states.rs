//! The steps of a walk, and the state after each.

use std::sync::Arc;

use gnd_engine::{Halt, Value};
use gnd_model::FactTypeId;

use super::Route;
use crate::judge::{Pool, Touched, undecided};
use crate::report::{
    ConstraintVerdict, DerivationVerdict, Family, Finding, FindingKind, Named, Reason, Snapshot,
    Step, Transition, Verdict,
};
use crate::step::Ledger;
use crate::world::{Run, Status, View};

/// The last state of a walk.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    Loadable,
    /// It holds a row that no population file could.
    Unloadable,
    /// A limit stopped a step, and the world is of no more use.
    Halted,
}

/// What a walk remembers from one step to the next.
struct Trail {
    places: Arc<[usize]>,
    /// The heads that can be unavailable, and whether each was after the last step.
    fallible: Vec<(FactTypeId, Option<Reason>)>,
    misfits: Vec<(FactTypeId, Vec<Value>)>,
    /// Whether the last state was checked, so that only what a step reaches can differ from it.
    is_continuous: bool,
    net: Ledger,
}

impl Run<'_> {
    pub(super) fn take_steps(
        &mut self,
        route: &Route,
        transition: &mut Transition,
        pool: &mut Pool,
    ) -> End {
        let can_fail =
            |&it: &FactTypeId| self.world.head(it).is_some_and(|head| !head.unavailable.is_empty());
        let fallible = self.domain.fact_type_ids().filter(can_fail).map(|it| (it, None)).collect();
        let places = self.checks(View::Computed);
        let mut trail = Trail {
            places,
            fallible,
            misfits: Vec::new(),
            is_continuous: false,
            net: Ledger::default(),
        };
        let steps = transition.steps.insert(Vec::with_capacity(route.calls.len()));
        for (index, (raw, call)) in (1..).zip(route.steps.calls.iter().zip(&route.calls)) {
            if let Some(tell) = self.options.progress.as_ref().filter(|_| index % 256 == 0) {
                tell(index as u64, route.calls.len() as u64);
            }
            let mut step = Step {
                index,
                operation: raw.op.clone(),
                bindings: self.bindings(raw),
                verdicts: Vec::new(),
                derived_changes: Vec::new(),
                intermediate: Snapshot::default(),
                changes: Named::default(),
            };
            let taken = self.take_step(raw, call, &mut step, &mut trail, pool);
            step.verdicts.extend(taken.is_err().then(|| self.halted_at(index, raw)));
            pool.add_findings(&step.verdicts);
            steps.push(step);
            if taken.is_err() {
                return End::Halted;
            }
        }
        transition.changes = self.changes(&trail.net);
        if trail.misfits.is_empty() { End::Loadable } else { End::Unloadable }
    }

    fn take_step(
        &mut self,
        raw: &crate::RawCall,
        call: &crate::input::Call,
        report: &mut Step,
        trail: &mut Trail,
        pool: &mut Pool,
    ) -> Result<(), Halt> {
        let (is_full, mut ledger) = (!self.options.summary, Ledger::default());
        let mut step = self.begin(report.index, raw, call, false)?;
        let applied = self.apply(&mut step, is_full.then_some(&mut ledger), is_full);
        report.verdicts = step.take_findings();
        let applied = applied?;
        (report.derived_changes, report.changes) = (applied.derived_changes, self.changes(&ledger));
        trail.net.absorb(&ledger);
        trail.misfits.append(&mut step.writes.misfits);
        trail.misfits.retain(|(fact_type, cells)| {
            let pattern: Vec<_> = cells.iter().copied().map(Some).collect();
            !self.world.engine.select(self.world.stored(*fact_type).rel, &pattern, 1).is_empty()
        });
        if !trail.misfits.is_empty() {
            report.verdicts.push(unloadable(report.index, raw));
            report.intermediate.coverage = is_full.then(Named::default);
            trail.is_continuous = false;
            return Ok(());
        }
        let verdicts = if is_full {
            self.verdicts(View::Computed)
        } else {
            self.altered(&applied.touched, trail, pool)
        };
        let derivations = self.has_rules().then(|| self.unavailable_heads(trail, pool));
        report.intermediate = Snapshot {
            verdicts,
            coverage: is_full.then(|| self.coverage(View::Computed)),
            derivations,
        };
        pool.add_snapshot(&report.intermediate);
        trail.is_continuous = true;
        Ok(())
    }

    /// The verdicts that a step has altered, each with only the violations that it altered.
    fn altered(
        &mut self,
        touched: &[Touched],
        trail: &Trail,
        pool: &mut Pool,
    ) -> Vec<Arc<ConstraintVerdict>> {
        let (checks, mut listed) = (&self.world.checks, Vec::new());
        let is_ours = |it: &&Touched| trail.places[checks.live[it.at].constraint.index()] == it.at;
        for touched in touched.iter().filter(is_ours) {
            let status = checks.live[touched.at].status;
            if status != Status::Pass
                && (status != touched.before || touched.has_gained() || touched.relieved)
            {
                listed
                    .push((touched.at, (status == touched.before).then_some(&touched.gained[..])));
            }
        }
        if !trail.is_continuous {
            let claimed = self.checks(View::Claimed);
            for (&at, &other) in trail.places.iter().zip(claimed.iter()) {
                let (live, other) = (&self.world.checks.live[at], &self.world.checks.live[other]);
                let modality = self.domain[live.constraint].claim.modality;
                pool.add_constraint(live.status.verdict(modality), modality);
                let is_news = live.status != other.status && live.status != Status::Pass;
                listed
                    .extend((is_news && listed.iter().all(|it| it.0 != at)).then_some((at, None)));
            }
        }
        listed.sort_by_key(|&(at, _)| self.world.checks.live[at].constraint);
        listed
            .into_iter()
            .map(|(at, only)| Arc::new(self.verdict(at, View::Computed, only).0))
            .collect()
    }

    fn unavailable_heads(&self, trail: &mut Trail, pool: &mut Pool) -> Vec<DerivationVerdict> {
        let listed = trail.fallible.iter_mut().filter_map(|(head, last)| {
            let verdict = self.unavailability(*head);
            let why = verdict.as_ref().and_then(|it| it.reason_code);
            let is_news = std::mem::replace(last, why) != why;
            verdict
                .inspect(|it| pool.add_constraint(it.verdict, it.modality))
                .filter(|_| is_news || !self.options.summary)
        });
        listed.collect()
    }
}

fn unloadable(index: usize, raw: &crate::RawCall) -> Finding {
    let locator = format!("$.steps[{index}].intermediate");
    Finding {
        message: undecided(&format!("the state after step {index}"), Reason::StateUnloadable),
        reason_code: Some(Reason::StateUnloadable),
        location: raw.place.as_ref().map(gnd_syntax::Place::location),
        ..Finding::new(
            Family::Step,
            locator,
            FindingKind::IntermediateUnloadable,
            Verdict::Unchecked,
        )
    }
}
