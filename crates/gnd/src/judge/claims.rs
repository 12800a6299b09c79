//! Verdicts on the rows claimed for derived fact types.

use std::collections::BTreeSet;

use gnd_engine::{Rel, Value};
use gnd_model::{Derivation, DerivationKind, FactTypeId, Literal};
use gnd_syntax::{Issue, RuleId, Stage};

use super::{first_of, undecided};
use crate::Population;
use crate::lower::{Comparison, fact_types_in};
use crate::report::{
    BLANKED, Cell, ClaimFinding, ClaimFindingKind, DerivationVerdict, Derived, Item, Modality,
    Reason, Verdict,
};
use crate::world::{Analysis, Line, Run, Stored, least_by_token};

/// Whose rows are compared with a head's computed ones.
#[derive(Clone, Copy)]
pub(crate) enum Claimed<'c> {
    /// The world's own.
    Supplied,
    /// The computed rows themselves, as at the end of a plan.
    Computed,
    /// Those of another population, loaded into this world for the question.
    Elsewhere(&'c Stored, &'c Population),
}

impl Run<'_> {
    pub(crate) fn has_rules(&self) -> bool {
        !self.domain.components.is_empty()
    }

    /// Before version 6 a rule reads uncovered rows as complete. That matters where a missing row
    /// would add to its result or alter it: under negation and in an aggregate.
    pub(crate) fn open_world_warnings(&self) -> Vec<Issue> {
        let (domain, mut warnings) = (self.domain, Vec::new());
        let heads = domain.fact_types.iter().filter(|_| !domain.is_compact());
        for (name, head) in heads.filter_map(|it| Some((&it.id, it.head()?))) {
            let exposed = head.clauses.iter().flat_map(|clause| {
                clause
                    .body
                    .iter()
                    .filter(|it| clause.grouping.is_some() || matches!(it, Literal::Not(_)))
            });
            let leaves = fact_types_in(exposed).into_iter().flat_map(|it| self.leaves(it));
            for leaf in BTreeSet::from_iter(leaves.filter(|&it| !self.world.stored(it).covered)) {
                let message = format!(
                    "the rule of {name} negates or counts {}, which is not in `covers`; its rows are taken as complete",
                    domain[leaf].id
                );
                let rule = RuleId(Stage::Population, "uncovered-rule-input");
                warnings.push(Issue::warning(rule, "$.population.covers", message, None));
            }
        }
        warnings
    }

    /// Lowers the comparison of each supplied claim, once.
    pub(crate) fn compare_claims(&mut self) {
        for &head in self.domain.components.iter().flat_map(|component| &component.heads) {
            let stored = self.world.stored(head);
            if stored.covered && self.world.comparisons[head.index()].is_none() {
                let claim = stored.clone();
                self.world.comparisons[head.index()] =
                    self.attempt(|run| run.compare_claim(head, &claim));
            }
        }
    }

    pub(crate) fn derivation_verdicts(
        &mut self,
        claimed: Claimed<'_>,
    ) -> Option<Vec<DerivationVerdict>> {
        if matches!(claimed, Claimed::Supplied) {
            self.compare_claims();
        }
        let all = self.domain.fact_type_ids();
        self.has_rules()
            .then(|| all.filter_map(|it| self.derivation_verdict(it, claimed)).collect())
    }

    /// The verdict of a head that is unavailable. Version 6 reports a head that nobody claims only
    /// for a fault in its own rules.
    pub(crate) fn unavailability(&self, head: FactTypeId) -> Option<DerivationVerdict> {
        let why = Line::doubt(&self.world.head(head)?.unavailable, &self.world.engine)?;
        let is_about_input = matches!(why, Reason::RelationNotCovered | Reason::OpaqueValue);
        self.doubted(head, why).filter(|_| self.world.stored(head).covered || !is_about_input)
    }

    pub(crate) fn doubted(&self, fact_type: FactTypeId, why: Reason) -> Option<DerivationVerdict> {
        let name = &self.domain[fact_type].id;
        let (verdict, message) = match why {
            Reason::ValueDoesNotFit => {
                (Verdict::Fail, format!("{name} fails with {why}: {}", why.explain()))
            }
            _ => (Verdict::Unchecked, undecided(name, why)),
        };
        self.concluded(fact_type, verdict, Some(why), message, Vec::new())
    }

    fn concluded(
        &self,
        fact_type: FactTypeId,
        verdict: Verdict,
        reason_code: Option<Reason>,
        mut message: String,
        mut findings: Vec<ClaimFinding>,
    ) -> Option<DerivationVerdict> {
        let described = &self.domain[fact_type];
        let (Derivation::Prose(kind, _) | Derivation::Rule(kind, _)) = &described.derivation else {
            return None;
        };
        if let Some(marker) = self.marker(self.roles_behind(fact_type)) {
            message = BLANKED.into();
            for finding in &mut findings {
                (finding.message, finding.witness) =
                    (BLANKED.into(), Item::Value(Cell::Hidden(marker.clone())));
            }
        }
        Some(DerivationVerdict {
            derivation_ref: format!("derivation:{}", described.id),
            fact_type: described.id.clone(),
            derivation: if *kind == DerivationKind::Derived {
                Derived::Derived
            } else {
                Derived::Semiderived
            },
            modality: Modality::Alethic,
            verdict,
            message,
            findings,
            reason_code,
            location: (verdict != Verdict::Pass).then(|| described.place.location()),
        })
    }

    pub(crate) fn derivation_verdict(
        &mut self,
        fact_type: FactTypeId,
        claimed: Claimed<'_>,
    ) -> Option<DerivationVerdict> {
        if matches!(self.domain[fact_type].derivation, Derivation::Asserted) {
            return None;
        }
        let claim = if let Claimed::Elsewhere(claim, _) = claimed {
            claim
        } else {
            self.world.stored(fact_type)
        };
        let (head, engine) = (self.world.head(fact_type), &self.world.engine);
        if !claim.covered && head.is_some() && self.domain.is_compact() {
            return self.unavailability(fact_type);
        }
        let is_opaque = !matches!(claimed, Claimed::Computed)
            && claim.opaque.iter().any(|&rel| engine.len(rel) > 0);
        let is_followed = self.world.analysis == Analysis::Fine && head.is_some();
        let why = match head {
            _ if !is_followed && (is_opaque || self.rests_on_opaque(fact_type, claimed)) => {
                Some(Reason::OpaqueValue)
            }
            _ if !claim.covered => Some(Reason::DerivationNotCovered),
            None => Some(Reason::DerivationRuleOpaque),
            Some(head) => Line::doubt(&head.unavailable, engine),
        };
        let findings = match (why, claimed) {
            (Some(why), _) => return self.doubted(fact_type, why),
            (None, Claimed::Computed) => Some(Vec::new()),
            (None, Claimed::Supplied) => {
                let (claim, origin) = (claim.rel, self.world.origin.clone());
                self.world.comparisons[fact_type.index()]
                    .map(|it| self.claim_findings(fact_type, it, claim, origin.as_ref()))
            }
            (None, Claimed::Elsewhere(claim, origin)) => self.briefly(|run| {
                let comparison = run.compare_claim(fact_type, claim)?;
                Ok(run.claim_findings(fact_type, comparison, claim.rel, Some(origin)))
            }),
        };
        let Some(findings) = findings else { return self.doubted(fact_type, Reason::WorkLimit) };
        let name = &self.domain[fact_type].id;
        let (verdict, why, message) = match findings.first().map(|finding| finding.kind) {
            None => {
                (Verdict::Pass, None, format!("the claimed rows of {name} follow from its rule"))
            }
            Some(ClaimFindingKind::Unresolved) => (
                Verdict::Unchecked,
                Some(Reason::DerivedUnknown),
                undecided(name, Reason::DerivedUnknown),
            ),
            Some(_) => (
                Verdict::Fail,
                None,
                format!("the claimed rows of {name} are not those that its rule gives"),
            ),
        };
        self.concluded(fact_type, verdict, why, message, findings)
    }

    /// Whether an opaque cell lies in the rows of anything that a head depends on, claims included.
    fn rests_on_opaque(&self, fact_type: FactTypeId, claimed: Claimed<'_>) -> bool {
        let is_opaque = |it: FactTypeId| {
            self.world.stored(it).opaque.iter().any(|&rel| self.world.engine.len(rel) > 0)
        };
        let mut heads = self.domain.components.iter().flat_map(|it| it.heads.iter().copied());
        if !matches!(claimed, Claimed::Supplied) || !heads.any(is_opaque) {
            return self.is_tainted(fact_type);
        }
        let (mut pending, mut seen) = (vec![fact_type], BTreeSet::new());
        while let Some(next) = pending.pop() {
            let clauses = self.domain[next].head().into_iter().flat_map(|head| &head.clauses);
            let read = fact_types_in(clauses.flat_map(|clause| &clause.body));
            pending.extend(read.into_iter().filter(|&it| seen.insert(it)));
        }
        self.is_tainted(fact_type) || seen.into_iter().any(is_opaque)
    }

    fn claim_findings(
        &mut self,
        fact_type: FactTypeId,
        comparison: Comparison,
        claim: Rel,
        origin: Option<&Population>,
    ) -> Vec<ClaimFinding> {
        let engine = &self.world.engine;
        let least = |rel: Rel| {
            least_by_token(engine.values(), engine.rows(rel))
                .map(|row| (row.to_vec(), engine.len(rel)))
        };
        let unresolved = comparison
            .unresolved
            .and_then(|[possible, opaque]| least(possible).or_else(|| least(opaque)));
        let witnesses = [
            (
                ClaimFindingKind::Incomplete,
                least(comparison.missing),
                "follows from the rule, but is not claimed",
            ),
            (
                ClaimFindingKind::Unsound,
                comparison.unsound.and_then(least),
                "is claimed, but does not follow from the rule",
            ),
            (
                ClaimFindingKind::Unresolved,
                unresolved,
                "is claimed, and may or may not follow from the rule",
            ),
        ];
        let finding = |(kind, witness, words): (_, Option<(Vec<Value>, usize)>, _)| {
            let (cells, count) = witness?;
            let pattern: Vec<_> = cells.iter().copied().map(Some).collect();
            let slot = (kind != ClaimFindingKind::Incomplete)
                .then(|| self.find(fact_type, claim, &pattern, usize::MAX))
                .and_then(|rows| rows.first().copied());
            let mut row = slot.map_or_else(
                || self.row_of(fact_type, &cells),
                |slot| self.row(fact_type, claim, slot),
            );
            row.0
                .iter_mut()
                .filter(|(_, cell)| matches!(cell, Cell::Opaque { .. }))
                .for_each(|(_, cell)| *cell = Cell::Unknown);
            let more = first_of(count);
            let location = slot.and_then(|slot| self.locate(fact_type, claim, slot, origin?));
            Some(ClaimFinding {
                kind,
                message: format!("{} {words}{more}", self.phrase_row(fact_type, &row)),
                witness: Item::Row(row),
                location,
            })
        };
        witnesses.into_iter().filter_map(finding).collect()
    }
}
