//! A walk: every step is applied, and every state is checked from nothing.

use gnd::report::{FindingKind as Kind, Modality, Verdict};
use gnd_model::{Domain, FactTypeId, Obligation};
use serde_json::{Value as Json, json};

use super::state::{distinct, row_json};
use super::step::Finding;
use super::value::Row;
use super::verdict::{exit_code, violated};
use super::{Call, State, World, unmet_goals};

pub(crate) struct Walk<'a> {
    calls: &'a [Call<'a>],
    pre: World<'a>,
    steps: Vec<Json>,
    pub(crate) last: World<'a>,
    /// How many steps come before the first whose effects could not be applied. The states from
    /// there on are not defined.
    pub(crate) defined: usize,
}

fn missing(domain: &Domain, id: FactTypeId, these: &[Row], from: &[Row]) -> Vec<Json> {
    distinct(these.iter().filter(|row| !from.contains(row)).map(|row| row_json(domain, id, row)))
}

fn derived_changes(before: &World<'_>, after: &World<'_>) -> Json {
    let domain = before.domain;
    let change = |id: FactTypeId| {
        domain[id].head()?;
        let (old, new) = (before.computed[&id].as_ref().ok()?, after.computed[&id].as_ref().ok()?);
        let (added, removed) = (missing(domain, id, new, old), missing(domain, id, old, new));
        (old != new)
            .then(|| json!({"fact_type": domain[id].id, "added": added, "removed": removed}))
    };
    domain.fact_type_ids().filter_map(change).collect()
}

impl<'a> Walk<'a> {
    pub(crate) fn new(domain: &'a Domain, pre: &State, calls: &'a [Call<'a>]) -> Self {
        let (last, pre) = (World::live(domain, pre.clone()), World::claimed(domain, pre.clone()));
        let mut walk = Self { calls, pre, steps: Vec::new(), last, defined: calls.len() };
        for (at, call) in calls.iter().enumerate() {
            let mut findings = call.preconditions(&walk.last.computed);
            let (of_effects, after) = call.effects(&walk.last, &walk.last.computed, false);
            findings.extend(of_effects);
            let stuck = [Kind::Effect, Kind::IncreaseTarget, Kind::ValueDoesNotFit];
            if findings.iter().any(|finding| stuck.contains(&finding.kind)) {
                walk.defined = walk.defined.min(at);
            }
            let mut derivations = after.derivations(&after.computed);
            derivations.retain(|derivation| derivation["verdict"] != "pass");
            walk.steps.push(json!({
                "verdicts": findings.iter().map(Finding::json).collect::<Json>(),
                "derived_changes": derived_changes(&walk.last, &after),
                "intermediate": {"verdicts": after.verdicts(), "derivations": derivations},
            }));
            walk.last = after;
        }
        walk
    }

    fn compiled(&self, obligation: &Obligation) -> Option<Json> {
        let (World { domain, state, .. }, subset) = (&self.pre, obligation.standing.as_ref().ok()?);
        let is_tested = !domain.is_compact()
            && [subset.of, subset.within].iter().all(|id| state.covers.contains(id))
            && !domain[subset.within].head().is_some_and(|head| head.dynamic);
        let agree = |of: &Row, within: &Row| subset.roles.iter().all(|(a, b)| of[*a] == within[*b]);
        let unmatched = state.rows[&subset.of]
            .iter()
            .filter(|of| !state.rows[&subset.within].iter().any(|w| agree(of, w)));
        let items: Vec<_> = unmatched.map(|row| row_json(domain, subset.of, row)).collect();
        let precondition = &domain[obligation.operation].preconditions[obligation.precondition];
        let finding = Finding::new(Kind::CompiledSubset, Ok(violated(precondition.claim.modality)));
        let obligation = Some(precondition.id.clone());
        (is_tested && !items.is_empty()).then(|| Finding { obligation, items, ..finding }.json())
    }

    fn frame(&self, post: &State, frame_all: bool) -> Vec<Json> {
        let World { domain, state, .. } = &self.last;
        let mut findings = Vec::new();
        for id in domain.fact_type_ids().filter(|id| domain[*id].head().is_none()) {
            let touchers =
                self.calls.iter().map(|call| call.operation).filter(|op| op.touches.contains(&id));
            let frames: Vec<_> = touchers.map(|operation| operation.frame).collect();
            let is_framed = (frame_all || domain.is_compact()) && state.covers.contains(&id);
            let verdict =
                if frames.contains(&Modality::Deontic) { Verdict::Warning } else { Verdict::Fail };
            for (these, from) in [(post, state), (state, post)] {
                let items = missing(domain, id, &these.rows[&id], &from.rows[&id]);
                if !items.is_empty() && (is_framed || !frames.is_empty()) {
                    findings.push(
                        Finding { items, ..Finding::new(Kind::FrameDelta, Ok(verdict)) }.json(),
                    );
                }
            }
        }
        findings
    }

    /// A claimed final state, in which the claims for dynamic heads must match the walk's.
    fn audited(&self, post: &State) -> Json {
        let domain = self.last.domain;
        let world = World::claimed(domain, post.clone());
        let mut computed = world.computed.clone();
        for id in domain.fact_type_ids().filter(|id| domain[*id].head().is_some_and(|h| h.dynamic))
        {
            computed.insert(id, self.last.computed[&id].clone());
        }
        json!({"verdicts": world.verdicts(), "derivations": world.derivations(&computed)})
    }

    pub(crate) fn report(&self, post: Option<&State>, frame_all: bool, goals: &[String]) -> Json {
        let domain = self.last.domain;
        let transition = json!({
            "pre_snapshot": self.pre.snapshot(),
            "pre_snapshot_verdicts": domain.obligations.iter().filter_map(|o| self.compiled(o)).collect::<Json>(),
            "steps": self.steps,
            "frame_verdicts": post.map(|post| self.frame(post, frame_all)),
            "post_snapshot": post.map_or_else(|| self.last.snapshot(), |post| self.audited(post)),
            "computed_post": post.is_none().then(|| json!({"facts": self.last.state.facts(domain)})),
            "goal_verdicts": unmet_goals(&self.last, goals).iter().map(Finding::json).collect::<Json>(),
        });
        json!({"exit_code": exit_code(domain, &transition), "transition": transition})
    }
}
