//! Which rows of a population can be kept.

use std::collections::{BTreeMap, BTreeSet};

use gnd::report::{Modality, Verdict};
use gnd_model::{Derivation, Domain, ObjectKind, ObjectTypeId};

use super::World;
use super::logic::Fact;
use super::value::Value;
use super::verdict::subjects;

fn direct_blockers(world: &World<'_>, fact: &Fact) -> BTreeSet<String> {
    let domain = world.domain;
    let blocking = domain.constraints.iter().filter(|constraint| match world.verdict(constraint) {
        Ok(Verdict::Fail) => {
            world.violations(constraint).unwrap().iter().any(|v| v.rows.contains(fact))
        }
        Ok(_) => false,
        Err(_) => {
            constraint.claim.modality == Modality::Alethic
                && subjects(domain, constraint).contains(&fact.0)
        }
    });
    let is_false_claim = matches!(domain[fact.0].derivation, Derivation::Rule(..))
        && world.claim_findings(fact.0, &world.computed) != Ok(Vec::new());
    let claim = is_false_claim.then(|| format!("derivation:{}", domain[fact.0].id));
    blocking.map(|constraint| constraint.locator.clone()).chain(claim).collect()
}

/// The identifiers in a row, each with the kind of type that holds it.
fn keys<'a>(domain: &Domain, (id, row): &'a Fact) -> Vec<(ObjectTypeId, &'a Value, ObjectKind)> {
    let identifies =
        |id: &ObjectTypeId| domain.object_types.iter().any(|t| t.reference_value_type == Some(*id));
    let cells = domain[*id].roles.iter().map(|role| &domain[role.object_type]).zip(row);
    cells.filter_map(|(t, cell)| Some((t.identifier.filter(identifies)?, cell, t.kind))).collect()
}

fn depends(domain: &Domain, r: &Fact, s: &Fact) -> bool {
    let is_declared = domain[r.0].depends_on.contains(&s.0);
    keys(domain, r).iter().any(|a| {
        keys(domain, s).iter().any(|b| {
            (a.0, a.1) == (b.0, b.1)
                && (is_declared || (a.2, b.2) == (ObjectKind::Entity, ObjectKind::Value))
        })
    })
}

/// What blocks each supplied row, by `fact_type[index]`. Nothing blocks an admitted row.
pub(crate) fn blockers(world: &World<'_>) -> BTreeMap<String, BTreeSet<String>> {
    let domain = world.domain;
    let supplied = world.state.rows.iter().flat_map(|(id, rows)| {
        rows.iter()
            .enumerate()
            .map(|(at, row)| (format!("{}[{at}]", domain[*id].id), (*id, row.clone())))
    });
    let facts: BTreeMap<String, Fact> = supplied.collect();
    let mut found: BTreeMap<_, _> =
        facts.iter().map(|(at, f)| (at.clone(), direct_blockers(world, f))).collect();
    let pairs = facts.iter().flat_map(|r| facts.iter().map(move |s| (r, s)));
    let edges: Vec<_> =
        pairs.filter(|(r, s)| depends(domain, r.1, s.1)).map(|(r, s)| (r.0, s.0)).collect();
    while let Some((r, s)) = edges.iter().find(|(r, s)| !found[*s].is_subset(&found[*r])) {
        found.insert((*r).clone(), &found[*r] | &found[*s]);
    }
    found
}
