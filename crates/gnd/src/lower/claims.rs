//! The ways in which a head's claimed rows can differ from its computed ones.

use gnd_engine::{Arg, Literal, Rel};
use gnd_model::{Derivation, DerivationKind, FactTypeId};

use super::may::{any_unknown, blurred, unmatched};
use super::{Lowered, atom, not, project, vars, with};
use crate::world::{Analysis, Run, Stored};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Comparison {
    /// Computed, and not claimed.
    pub(crate) missing: Rel,
    /// Claimed, and not computed. A `semiderived` head may have such rows.
    pub(crate) unsound: Option<Rel>,
    /// Claimed rows that may or may not follow, then those with an opaque cell.
    pub(crate) unresolved: Option<[Rel; 2]>,
}

impl Run<'_> {
    pub(crate) fn compare_claim(
        &mut self,
        fact_type: FactTypeId,
        claim: &Stored,
    ) -> Lowered<Comparison> {
        let computed = self.world.current(fact_type);
        let is_fine = self.world.analysis == Analysis::Fine;
        let may = self.world.head(fact_type).and_then(|head| head.may).filter(|_| is_fine);
        let is_derived = matches!(
            self.domain[fact_type].derivation,
            Derivation::Rule(DerivationKind::Derived, _)
        );
        let (engine, columns) = (&mut self.world.engine, vars(0..claim.names.len()));
        let args: Vec<Arg> = columns.iter().map(Arg::from).collect();
        let has_opaque = is_fine && !claim.opaque.is_empty();
        let unclaimed = match has_opaque {
            true => unmatched(blurred(engine, claim.rel)?, &args),
            false => vec![not(claim.rel, &columns)],
        };
        let missing = project(engine, &columns, with(&unclaimed, [atom(computed, &columns)]))?;
        let mut uncertain = vec![atom(claim.rel, &columns), not(computed, &columns)];
        uncertain.extend(has_opaque.then(|| Literal::Test(any_unknown(&columns).negated())));
        if !has_opaque && may.is_none() {
            let unsound = is_derived.then(|| project(engine, &columns, uncertain)).transpose()?;
            return Ok(Comparison { missing, unsound, unresolved: None });
        }
        let impossible = project(
            engine,
            &columns,
            with(&uncertain, may.into_iter().flat_map(|may| unmatched(may, &args))),
        )?;
        let possible = project(engine, &columns, with(&uncertain, [not(impossible, &columns)]))?;
        let opaque = vec![atom(claim.rel, &columns), Literal::Test(any_unknown(&columns))];
        let unresolved = Some([possible, project(engine, &columns, opaque)?]);
        Ok(Comparison { missing, unsound: is_derived.then_some(impossible), unresolved })
    }
}
