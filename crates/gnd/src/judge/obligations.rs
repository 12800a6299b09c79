//! The standing facts that preconditions imply, checked on one state.

use foldhash::HashSet;
use gnd_engine::{Arg, Atom, Literal, Rel, RowId, Value, Var};
use gnd_model::{Derivation, FactTypeId, Obligation, Subset};

use super::{first_of, undecided};
use crate::lower::{atom, project, vars};
use crate::report::{
    BLANKED, Cell, ConstraintVerdict, DerivationVerdict, Family, Finding, FindingKind, Item,
    Reason, Verdict,
};
use crate::world::{Run, Status, View};

/// An obligation's status, with its message and its unmatched rows.
struct Judged {
    status: Status,
    message: String,
    items: Vec<Item>,
    rows: Vec<RowId>,
}

impl Run<'_> {
    /// In the order of [`sort_rows`](Self::sort_rows).
    fn unmatched_rows(&mut self, subset: &Subset, [of, within]: [Rel; 2]) -> Option<Vec<RowId>> {
        let columns = vars(0..self.world.engine.arity(of));
        let (mut args, mut body) =
            (vec![Arg::Any; self.world.engine.arity(within)], vec![atom(of, &columns)]);
        for &(ours, theirs) in &subset.roles {
            if let Arg::Var(earlier) = std::mem::replace(&mut args[theirs], Var(ours).into()) {
                // One role cannot agree with two that differ, so such a row matches nothing.
                let (cell, same) =
                    (Var(columns.len() + body.len()), gnd_engine::Expr::from(earlier));
                let same = same.compare(
                    gnd_engine::Comparator::Equal,
                    gnd_engine::Order::Natural,
                    Var(ours),
                );
                body.push(Literal::Let(cell, same.choose(earlier, Value::WILDCARD)));
                args[theirs] = cell.into();
            }
        }
        body.push(Literal::Not(Atom::new(within, args)));
        let mut rows = self.briefly(|run| {
            let engine = &mut run.world.engine;
            let unmatched = project(engine, &columns, body)?;
            let unmatched: HashSet<&[Value]> = engine.rows(unmatched).collect();
            let all = engine.row_ids(of).take_while(|_| !unmatched.is_empty());
            Ok(all.filter(|&row| unmatched.contains(engine.row(of, row))).collect::<Vec<_>>())
        })?;
        self.sort_rows(subset.of, of, &mut rows);
        Some(rows)
    }

    fn judge_obligation(
        &mut self,
        obligation: &Obligation,
        subset: &Subset,
        rels: [Rel; 2],
        why: Option<Reason>,
    ) -> Judged {
        let operation = &self.domain[obligation.operation];
        let name =
            format!("{}.{}", operation.id, operation.preconditions[obligation.precondition].id);
        let rows =
            why.map_or_else(|| self.unmatched_rows(subset, rels).ok_or(Reason::WorkLimit), Err);
        let demand = format!(
            "{name} implies that each row of {} has one in {}",
            self.domain[subset.of].id, self.domain[subset.within].id
        );
        let (status, mut message) = match rows.as_deref() {
            Err(why) => (Status::Unchecked(*why), undecided(&name, *why)),
            Ok([]) if self.world.engine.len(rels[0]) == 0 => {
                (Status::Vacuous, format!("{demand}, but there are no rows"))
            }
            Ok([]) => (Status::Pass, demand),
            Ok([first, rest @ ..]) => {
                let more = first_of(rest.len() + 1);
                let row = self.phrase_row(subset.of, &self.row(subset.of, rels[0], *first));
                (Status::Violated, format!("{demand}, but there is none for: {row}{more}"))
            }
        };
        let rows = rows.unwrap_or_default();
        let shown = rows.iter().take(self.options.limits.max_offending());
        let mut items: Vec<Item> =
            shown.map(|&row| Item::Row(self.row(subset.of, rels[0], row))).collect();
        if let Some(marker) = self.marker(self.roles_behind(subset.of)) {
            message = BLANKED.into();
            items =
                Vec::from_iter((!items.is_empty()).then_some(Item::Value(Cell::Hidden(marker))));
        }
        Judged { status, message, items, rows }
    }

    fn has_opaque_at(&self, subset: &Subset) -> bool {
        let cells = subset
            .roles
            .iter()
            .flat_map(|&(ours, theirs)| [(subset.of, ours), (subset.within, theirs)]);
        let mut opaque =
            cells.filter_map(|(fact_type, role)| self.world.stored(fact_type).opaque.get(role));
        opaque.any(|&rel| self.world.engine.len(rel) > 0)
    }

    /// What a walk finds in the rows of its first state.
    pub(crate) fn obligation_findings(&mut self) -> Vec<Finding> {
        let domain = self.domain;
        let wanted = domain
            .obligations
            .iter()
            .filter(|_| !domain.is_compact() || self.options.compiled_operations);
        let finding = |obligation: &Obligation| {
            let subset = obligation.standing.as_ref().ok()?;
            let stored = [subset.of, subset.within].map(|it| self.world.stored(it));
            let is_claimed = stored.iter().all(|it| it.covered);
            if !is_claimed || domain[subset.within].head().is_some_and(|head| head.dynamic) {
                return None;
            }
            let rels = stored.map(|it| it.rel);
            let is_opaque = self.world.engine.len(rels[0]) > 0 && self.has_opaque_at(subset);
            let judged = self.judge_obligation(
                obligation,
                subset,
                rels,
                is_opaque.then_some(Reason::OpaqueValue),
            );
            let precondition = &domain[obligation.operation].preconditions[obligation.precondition];
            let (modality, origin) = (precondition.claim.modality, self.world.origin.as_ref());
            (!matches!(judged.status, Status::Pass | Status::Vacuous)).then(|| Finding {
                modality,
                message: judged.message,
                reason_code: judged.status.reason(),
                offending_facts: judged.items,
                offending_total: judged.rows.len(),
                fact_type: Some(domain[subset.of].id.clone()),
                obligation: Some(precondition.id.clone()),
                location: judged
                    .rows
                    .first()
                    .and_then(|&row| self.locate(subset.of, rels[0], row, origin?)),
                ..Finding::new(
                    Family::PreSnapshot,
                    obligation.locator.clone(),
                    FindingKind::CompiledSubset,
                    judged.status.verdict(modality),
                )
            })
        };
        wanted.collect::<Vec<_>>().into_iter().filter_map(finding).collect()
    }

    fn is_fully_known(&self, fact_type: FactTypeId, derivations: &[DerivationVerdict]) -> bool {
        let (described, engine) = (&self.domain[fact_type], &self.world.engine);
        let unsure = self.world.head(fact_type).and_then(|head| head.may).map(|may| may.unsure);
        !matches!(described.derivation, Derivation::Prose(..))
            && self
                .world
                .stored(fact_type)
                .opaque
                .iter()
                .chain(&unsure)
                .all(|&rel| engine.len(rel) == 0)
            && crate::world::Line::doubt(&self.unavailable(fact_type), engine).is_none()
            && !derivations
                .iter()
                .any(|it| it.fact_type == described.id && it.verdict == Verdict::Unchecked)
    }

    /// The verdicts that `--compiled-operations` adds to a snapshot's.
    pub(crate) fn obligation_verdicts(
        &mut self,
        derivations: &[DerivationVerdict],
    ) -> Vec<ConstraintVerdict> {
        let domain = self.domain;
        let verdict = |obligation: &Obligation| {
            let subset = obligation.standing.as_ref().ok()?;
            let both = [subset.of, subset.within];
            let why = match both {
                _ if !both.iter().all(|&it| self.is_covered(it, View::Claimed)) => {
                    Some(Reason::CompiledUncovered)
                }
                _ if !both.iter().all(|&it| self.is_fully_known(it, derivations)) => {
                    Some(Reason::CompiledUnavailable)
                }
                _ => None,
            };
            let judged = self.judge_obligation(
                obligation,
                subset,
                both.map(|it| self.seen(it, View::Claimed)),
                why,
            );
            let precondition = &domain[obligation.operation].preconditions[obligation.precondition];
            let claim = precondition.claim;
            Some(ConstraintVerdict {
                constraint_ref: obligation.locator.clone(),
                constraint_type: FindingKind::CompiledSubset.as_str(),
                modality: claim.modality,
                source: claim.source,
                status: claim.status,
                verdict: judged.status.verdict(claim.modality),
                message: judged.message,
                offending_facts: judged.items,
                offending_total: judged.rows.len(),
                reason_code: judged.status.reason(),
                witnesses: None,
                refused_facts: None,
                id: None,
                remedy: precondition.remedy.clone(),
                rule: self.address(None, &obligation.locator, precondition.remedy.as_ref()),
                location: (judged.status != Status::Pass).then(|| precondition.place.location()),
            })
        };
        domain.obligations.iter().filter_map(verdict).collect()
    }
}
