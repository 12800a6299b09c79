//! Which attempt came closest. The choice never bears on acceptance.

use gnd::report::Outcome;
use serde::Serialize;

use super::attempt::Attempt;
use super::check::Verified;
use super::rows::{Acceptance, Body};
use crate::contract::{Contract, Criterion, Direction, Metric, Mode, Role};

#[derive(Clone, Serialize)]
pub(super) struct Measured {
    #[serde(flatten)]
    criterion: Criterion,
    available: bool,
    value: Option<u64>,
}

impl Attempt {
    pub(super) fn is_eligible(&self, contract: &Contract) -> bool {
        let evaluation = &self.evaluation;
        contract.cases.iter().all(|case| match case.role {
            Role::Required => {
                evaluation.cases.contains_key(&case.id) && !evaluation.faults.contains_key(&case.id)
            }
            Role::Diagnostic => {
                !contract.version.is_extended() || evaluation.cases.contains_key(&case.id)
            }
        })
    }

    /// By the contract's own `ranking`; empty if it has none.
    pub(super) fn measured(&self, contract: &Contract) -> Vec<Measured> {
        let measure = |&criterion: &Criterion| {
            let value = self.measure(criterion.metric).filter(|_| self.failure.is_none());
            Measured { criterion, available: value.is_some(), value }
        };
        contract.ranking.iter().flatten().map(measure).collect()
    }

    /// The less, the better.
    pub(super) fn rank(&self, contract: &Contract) -> Vec<i128> {
        let by = |metric, direction| match (self.measure(metric), direction) {
            (None, _) => i128::MAX,
            (Some(value), Direction::Min) => value.into(),
            (Some(value), Direction::Max) => -i128::from(value),
        };
        if let Some(ranking) = &contract.ranking {
            return ranking.iter().map(|it| by(it.metric, it.direction)).collect();
        }
        let mut rank = vec![by(Metric::AcceptedRequiredCases, Direction::Max)];
        if contract
            .cases
            .iter()
            .any(|case| case.is_required() && case.mode() == Mode::ConstraintSatisfaction)
        {
            let bands = [
                Outcome::IllFormed,
                Outcome::Violated,
                Outcome::Indeterminate,
                Outcome::Inadequate,
            ];
            rank.extend(
                bands.map(|band| {
                    self.required().filter(|it| it.row.outcome() == band).count() as i128
                }),
            );
            rank.push(by(Metric::CoverageShortfall, Direction::Min));
        } else {
            rank.extend(
                [Metric::AlethicFailures, Metric::AlethicIndeterminate]
                    .map(|it| by(it, Direction::Min)),
            );
        }
        rank
    }

    fn required(&self) -> impl Iterator<Item = &Verified> {
        self.evaluation.cases.values().filter(|verified| verified.row.role == Role::Required)
    }

    fn measure(&self, metric: Metric) -> Option<u64> {
        let values = self.required().map(|verified| verified.measure(metric));
        let values = values.collect::<Option<Vec<_>>>()?.into_iter();
        match metric {
            Metric::CandidateAdmittedUnique => values.min(),
            _ => Some(values.fold(0, u64::saturating_add)),
        }
    }
}

impl Verified {
    fn measure(&self, metric: Metric) -> Option<u64> {
        let in_band = |band| u64::from(self.row.outcome() == band);
        Some(match (metric, &self.row.body) {
            (Metric::AcceptedRequiredCases, _) => self.row.is_met().into(),
            (Metric::AlethicFailures, Body::Check(row)) => row.alethic_failure_count as u64,
            (Metric::AlethicFailures, Body::Transition(_)) => in_band(Outcome::Violated),
            (Metric::AlethicIndeterminate, Body::Check(row)) => {
                row.alethic_indeterminate_count as u64
            }
            (Metric::AlethicIndeterminate, Body::Transition(_)) => in_band(Outcome::Indeterminate),
            (Metric::CoverageShortfall, Body::Check(row)) => match &row.acceptance {
                Acceptance::ConstraintSatisfaction(lists) => lists
                    .coverage_gaps
                    .iter()
                    .map(|gap| gap.required - gap.observed)
                    .fold(0, u64::saturating_add),
                _ => 0,
            },
            (Metric::CoverageShortfall, Body::Transition(_)) => 0,
            (Metric::CandidateAdmittedUnique, _) => {
                self.report.as_ref()?.admission.as_ref()?.admitted_unique as u64
            }
        })
    }
}
