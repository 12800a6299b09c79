//! `validate`, and the check of one population.

use std::sync::Arc;

use crate::envelope::{Envelope, Form};
use crate::judge::{Claimed, Pool};
use crate::report::{Counts, Key, Outcome, Report, Snapshot, Verdict};
use crate::world::{Analysis, Run, View, World};
use crate::{Given, Model, Options, Population};

/// Loads a model, and reports every fault in it.
pub fn validate(model: Given<Model>, options: &Options) -> Report {
    let mut envelope = Envelope::new(Form::Validate, options);
    match envelope.open(model) {
        Ok(_) => envelope.close(Outcome::Accepted),
        Err(refusal) => envelope.refuse(refusal),
    }
}

/// Checks a population against every constraint and derivation rule of its model.
pub fn check(model: Given<Model>, population: Given<Population>, options: &Options) -> Report {
    let mut envelope = Envelope::new(Form::Snapshot, options);
    envelope.report.population = population.name();
    let population =
        match envelope.open(model).and_then(|model| population.population(&model, options)) {
            Ok(population) => population,
            Err(refusal) => return envelope.refuse(refusal),
        };
    let is_fine = options.admission || options.compiled_operations;
    let mut world =
        World::new(&population, if is_fine { Analysis::Fine } else { Analysis::Coarse }, options);
    envelope.report.warnings.extend_from_slice(population.warnings());
    Run { domain: population.model().domain(), world: &mut world, options }.report(envelope)
}

impl Run<'_> {
    /// The verdicts on the current state. A summary has only those that do not pass.
    pub(crate) fn snapshot(&mut self, view: View) -> Snapshot {
        let claimed = if view == View::Claimed { Claimed::Supplied } else { Claimed::Computed };
        let mut derivations = self.derivation_verdicts(claimed);
        if self.options.summary {
            derivations.iter_mut().for_each(|all| all.retain(|it| it.verdict != Verdict::Pass));
        }
        Snapshot { verdicts: self.verdicts(view), coverage: Some(self.coverage(view)), derivations }
    }

    /// The report of a check on the current state.
    pub(crate) fn report(&mut self, mut envelope: Envelope<'_>) -> Report {
        let derivations = self.derivation_verdicts(Claimed::Supplied);
        let mut snapshot =
            Snapshot { verdicts: self.verdicts(View::Claimed), coverage: None, derivations };
        let mut counts = Counts {
            pass: self.domain.constraints.len() - snapshot.verdicts.len(),
            ..Counts::default()
        };
        if self.options.compiled_operations {
            let obligations =
                self.obligation_verdicts(snapshot.derivations.as_deref().unwrap_or_default());
            snapshot.verdicts.extend(obligations.into_iter().map(Arc::new));
        }
        if self.options.admission {
            envelope.report.admission = Some(self.admission(&mut snapshot));
        }
        let mut pool = Pool::new(self.domain, self.options);
        pool.add_snapshot(&snapshot);

        let derived = snapshot.derivations.iter().flatten().map(|it| it.verdict);
        snapshot.verdicts.iter().map(|it| it.verdict).chain(derived).for_each(|it| counts.add(it));
        if self.options.summary {
            snapshot.verdicts.retain(|it| it.verdict != Verdict::Pass);
            snapshot
                .derivations
                .iter_mut()
                .for_each(|all| all.retain(|it| it.verdict != Verdict::Pass));
        }
        let report = &mut envelope.report;
        report.warnings.extend(self.open_world_warnings());
        (report.counts, report.verdicts) = (counts, snapshot.verdicts);
        (report.derivations, report.coverage) =
            (Key::from(snapshot.derivations), self.coverage(View::Claimed));
        envelope.trace_rows(self.domain, self.world);
        envelope.conclude(self.world, pool.outcome)
    }
}
