//! The end of an audit: the claimed state against the computed one.

use gnd_engine::{Halt, Value};
use gnd_model::{FactTypeId, Grading};

use super::Route;
use crate::Population;
use crate::judge::{Claimed, first_of, undecided};
use crate::lower::{atom, not, project, vars};
use crate::report::{
    BLANKED, Cell, Direction, Family, Finding, FindingKind, FrameGrading, GradingReason, Item,
    Modality, Reason, Snapshot, Transition, Verdict,
};
use crate::world::{Analysis, Run, Stored, View, World};

impl Run<'_> {
    fn is_own_and_asserted(&self, fact_type: FactTypeId) -> bool {
        self.world.head(fact_type).is_none() && self.world.stored(fact_type).owner.is_none()
    }

    /// The fact types in the frame, by id.
    fn framed(&self, route: &Route) -> Vec<Grading> {
        let mut framed = self.domain.frame_grading(&route.operations());
        if let Some(post) =
            route.post.as_ref().filter(|_| self.options.frame_all || self.domain.is_compact())
        {
            let touched: foldhash::HashSet<FactTypeId> =
                framed.iter().map(|it| it.fact_type).collect();
            let is_covered = |it: FactTypeId| {
                self.world.stored(it).covered || post.facts().tables[it.index()].covered
            };
            let rest = self.domain.fact_type_ids().filter(|&it| {
                !touched.contains(&it) && self.is_own_and_asserted(it) && is_covered(it)
            });
            framed.extend(rest.map(|fact_type| Grading {
                fact_type,
                modality: Modality::Alethic,
                operations: Vec::new(),
            }));
            framed.sort_by_key(|it| &self.domain[it.fact_type].id);
        }
        framed
    }

    pub(super) fn grading(&self, route: &Route) -> Vec<FrameGrading> {
        let entry = |it: Grading| FrameGrading {
            fact_type: self.domain[it.fact_type].id.clone(),
            modality: it.modality,
            reason: if it.modality == Modality::Deontic {
                GradingReason::DeonticToucher
            } else {
                GradingReason::AllAlethic
            },
            operations: it.operations.iter().map(|&it| self.domain[it].id.clone()).collect(),
        };
        self.framed(route).into_iter().map(entry).collect()
    }

    pub(super) fn audit(&mut self, route: &Route, post: &Population, transition: &mut Transition) {
        let (domain, ours) =
            (self.domain, self.world.engine.values_mut().absorb(&post.facts().values));
        let claim = |run: &mut Self, fact_type: FactTypeId| {
            let table = &post.facts().tables[fact_type.index()];
            let cells = table.cells.iter().map(|&cell| ours(cell)).collect();
            Stored::new(&mut run.world.engine, &domain[fact_type].roles, table, cells)
        };
        let is_unchanged = |run: &Self, fact_type: FactTypeId| {
            let claimed =
                post.facts().tables[fact_type.index()].cells.iter().map(|&cell| ours(cell));
            run.world.engine.rows(run.world.stored(fact_type).rel).flatten().copied().eq(claimed)
        };
        let (mut findings, mut is_framed) = (Vec::new(), vec![false; domain.fact_types.len()]);
        for Grading { fact_type, modality, .. } in self.framed(route) {
            is_framed[fact_type.index()] = true;
            let found = match self.world.stored(fact_type).covered
                && post.facts().tables[fact_type.index()].covered
            {
                false => Err(Reason::RelationNotCovered),
                true if is_unchanged(self, fact_type) => continue,
                true => self
                    .briefly(|run| {
                        let claim = claim(run, fact_type);
                        run.deltas(fact_type, modality, &claim, post)
                    })
                    .ok_or(Reason::WorkLimit),
            };
            findings.extend(found.unwrap_or_else(|why| vec![self.uncompared(fact_type, why)]));
        }
        for fact_type in domain.fact_type_ids().filter(|it| !is_framed[it.index()]) {
            if self.is_own_and_asserted(fact_type)
                && post.holds(fact_type)
                && !is_unchanged(self, fact_type)
            {
                let deltas = self.briefly(|run| {
                    let claim = claim(run, fact_type);
                    run.deltas(fact_type, Modality::Deontic, &claim, post)
                });
                transition.unframed_differences.extend(
                    deltas.filter(|it| !it.is_empty()).map(|_| domain[fact_type].id.clone()),
                );
            }
        }
        transition.frame_verdicts = Some(findings);
        transition.post_snapshot = Some(self.check_claimed(post, claim));
    }

    /// An ordinary check, except that dynamic heads are held to the walk's own extensions.
    fn check_claimed(
        &mut self,
        post: &Population,
        claim: impl Fn(&mut Self, FactTypeId) -> Stored,
    ) -> Snapshot {
        let (domain, options) = (self.domain, self.options);
        let mut world =
            World::within(post, Analysis::Coarse, options, self.world.engine.budget().clone());
        world.is_in_series = true;
        let mut theirs = Run { domain, world: &mut world, options };
        theirs.compare_claims();
        let verdict = |fact_type: FactTypeId| match domain[fact_type].head() {
            Some(head) if head.dynamic && !theirs.is_tainted(fact_type) => self.briefly(|run| {
                let claim = claim(run, fact_type);
                Ok(run.derivation_verdict(fact_type, Claimed::Elsewhere(&claim, post)))
            })?,
            _ => theirs.derivation_verdict(fact_type, Claimed::Supplied),
        };
        let derivations = domain
            .fact_type_ids()
            .filter_map(verdict)
            .filter(|it| !options.summary || it.verdict != Verdict::Pass);
        let derivations = (!domain.components.is_empty()).then(|| derivations.collect());
        let snapshot = Snapshot {
            verdicts: theirs.verdicts(View::Claimed),
            coverage: Some(theirs.coverage(View::Claimed)),
            derivations,
        };
        self.world.halted |= world.halted;
        snapshot
    }

    fn frame_finding(&self, fact_type: FactTypeId, verdict: Verdict) -> Finding {
        let name = &self.domain[fact_type].id;
        Finding {
            fact_type: Some(name.clone()),
            ..Finding::new(
                Family::Frame,
                format!("$.post.facts.{name}"),
                FindingKind::FrameDelta,
                verdict,
            )
        }
    }

    fn uncompared(&self, fact_type: FactTypeId, why: Reason) -> Finding {
        let message =
            undecided(&format!("whether {} is unchanged", self.domain[fact_type].id), why);
        Finding {
            message,
            reason_code: Some(why),
            ..self.frame_finding(fact_type, Verdict::Unchecked)
        }
    }

    fn deltas(
        &mut self,
        fact_type: FactTypeId,
        modality: Modality,
        claim: &Stored,
        post: &Population,
    ) -> Result<Vec<Finding>, Halt> {
        let (computed, columns, mut findings) =
            (self.world.stored(fact_type).rel, vars(0..claim.names.len()), Vec::new());
        let sides = [
            (
                Direction::UndeclaredAssert,
                claim.rel,
                computed,
                "the claimed state has a fact that no step asserts",
            ),
            (
                Direction::UndeclaredRetract,
                computed,
                claim.rel,
                "the claimed state lacks a fact that no step retracts",
            ),
        ];
        for (direction, has, lacks, words) in sides {
            let delta = project(
                &mut self.world.engine,
                &columns,
                vec![atom(has, &columns), not(lacks, &columns)],
            )?;
            let (engine, most) = (&self.world.engine, self.options.limits.max_offending());
            let (rows, total): (Vec<Vec<Value>>, _) =
                (self.least(engine.rows(delta), columns.len(), most.max(1)), engine.len(delta));
            let Some(first) = rows.first() else { continue };
            let more = first_of(total);
            let slot = self.world.engine.select(
                claim.rel,
                &first.iter().copied().map(Some).collect::<Vec<_>>(),
                1,
            );
            let mut finding = Finding {
                modality,
                message: format!(
                    "{words}: {}{more}",
                    self.phrase_row(fact_type, &self.row_of(fact_type, first))
                ),
                offending_facts: rows
                    .iter()
                    .take(most)
                    .map(|cells| Item::Row(self.row_of(fact_type, cells)))
                    .collect(),
                offending_total: total,
                direction: Some(direction),
                location: slot
                    .first()
                    .and_then(|&row| self.locate(fact_type, claim.rel, row, post)),
                ..self.frame_finding(fact_type, Verdict::violated(modality))
            };
            if let Some(marker) = self.marker(self.roles(fact_type)) {
                (finding.message, finding.offending_facts) =
                    (BLANKED.into(), vec![Item::Value(Cell::Hidden(marker))]);
            }
            findings.push(finding);
        }
        Ok(findings)
    }
}
