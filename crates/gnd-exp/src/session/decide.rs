//! What an attempt means for the session.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::{Budget, Session};
use crate::adapter::Status;
use crate::contract::Case;
use crate::data::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Disposition {
    Accepted,
    BudgetExhausted,
    AgentFailure,
    VerifierFailure,
    Stagnation,
    Oscillation,
    /// Of an attempt that another follows.
    Retry,
    /// Of a run that only ran tests.
    NotAccepted,
}

impl fmt::Display for Disposition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Session<'_> {
    /// `history` holds the fingerprints of the earlier attempts; `spent` includes this one.
    pub(super) fn decide(
        &self,
        attempt: &Attempt,
        history: &[(Digest, Digest)],
        spent: Duration,
    ) -> (Disposition, String) {
        use Disposition::*;
        let (contract, evaluation) = (&self.bound.contract, &attempt.evaluation);
        if let Some(failure) = &attempt.failure {
            if attempt.refusal().is_none() && attempt.called.invocation.status == Status::TimedOut {
                return (BudgetExhausted, format!("the wall-time budget ran out: {failure}"));
            }
            return (AgentFailure, failure.clone());
        }
        let passes = |case: &Case| {
            evaluation.is_met(case)
                && evaluation.is_admitted(case)
                && !evaluation.faults.contains_key(&case.id)
        };
        if contract.cases.iter().filter(|case| case.is_required()).all(passes) {
            return (Accepted, "every required case is met".to_owned());
        }
        if evaluation.out_of_time {
            return (BudgetExhausted, "the wall-time budget ran out during the checks".to_owned());
        }
        if let Some((case, fault)) = evaluation.faults.first_key_value() {
            return (VerifierFailure, format!("the case `{case}` cannot be decided: {fault}"));
        }
        let fingerprint = attempt.fingerprint();
        if let Some(position) = history.iter().rposition(|earlier| *earlier == fingerprint) {
            let kind = if position + 1 == history.len() { Stagnation } else { Oscillation };
            return (
                kind,
                format!("the candidate and its verdicts repeat attempt {}", position + 1),
            );
        }
        match self.budget {
            Budget::Total(total) if spent >= total => (
                BudgetExhausted,
                format!("the wall-time budget of {} s is used up", total.as_secs_f64()),
            ),
            _ if attempt.index >= contract.max_attempts => (
                BudgetExhausted,
                format!("the attempt budget of {} is used up", contract.max_attempts),
            ),
            _ => (Retry, "a required case is not met".to_owned()),
        }
    }
}
