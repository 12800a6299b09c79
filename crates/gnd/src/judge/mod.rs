//! Reads verdicts off a world.

mod checks;
mod claims;
mod condition;
mod cycle;
mod diagnosis;
mod listing;
mod message;
mod obligations;
mod verdict;

pub(crate) use checks::{Checks, Touched};
pub(crate) use claims::Claimed;
pub(crate) use condition::Unmet;
pub(crate) use diagnosis::Scope;

use gnd_model::Domain;

use crate::Options;
use crate::report::{Finding, Modality, Outcome, Reason, Snapshot, Verdict};

/// How many rows a message or a denial shows.
pub(crate) const MOST_FOUND: usize = 5;

/// The outcome of all the verdicts seen so far.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pool {
    pub(crate) outcome: Outcome,
    allows_vacuous: bool,
    /// Version 6 does not hold an empty table against a population.
    allows_empty: bool,
}

impl Pool {
    pub(crate) fn new(domain: &Domain, options: &Options) -> Self {
        let (allows_vacuous, allows_empty) = (options.allow_vacuous, domain.is_compact());
        Self { outcome: Outcome::Accepted, allows_vacuous, allows_empty }
    }

    fn add(&mut self, verdict: Verdict, modality: Modality) {
        if verdict != Verdict::Vacuous || !self.allows_vacuous {
            self.outcome = self.outcome.max(Outcome::of(verdict, modality));
        }
    }

    pub(crate) fn add_constraint(&mut self, verdict: Verdict, modality: Modality) {
        if verdict != Verdict::Vacuous || !self.allows_empty {
            self.add(verdict, modality);
        }
    }

    pub(crate) fn add_snapshot(&mut self, snapshot: &Snapshot) {
        snapshot.verdicts.iter().for_each(|it| self.add_constraint(it.verdict, it.modality));
        snapshot.derivations.iter().flatten().for_each(|it| self.add(it.verdict, it.modality));
    }

    pub(crate) fn add_findings(&mut self, findings: &[Finding]) {
        findings.iter().for_each(|finding| self.add(finding.verdict, finding.modality));
    }
}

pub(crate) fn undecided(name: &str, why: Reason) -> String {
    format!("{name} cannot be decided: {}", why.explain())
}

/// Ends a message that describes one of `count` findings.
pub(crate) fn first_of(count: usize) -> String {
    if count > 1 { format!(" (1 of {count})") } else { String::new() }
}
