//! `best.json` and `result.json`.

use std::collections::BTreeMap;

use gnd::report::{Key, Redaction};
use serde::{Deserialize, Serialize};

use super::attempt::Attempt;
use super::rank::Measured;
use super::{Disposition, Finished, Session};
use crate::contract::{Case, Contract, Criterion, Mode, Role};
use crate::data::{Digest, Name};
use crate::error::Error;

/// It serializes as `best.json`.
#[derive(Serialize)]
pub(super) struct Best {
    attempt_index: u64,
    attempt_manifest_sha256: Digest,
    candidate_sha256: Digest,
    #[serde(skip)]
    rank: Vec<i128>,
    #[serde(skip)]
    measured: Vec<Measured>,
    #[serde(skip)]
    floors: Vec<WalkFloors>,
    #[serde(skip)]
    admission: BTreeMap<Name, bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WalkFloors {
    case_id: Name,
    pub(crate) role: Role,
    required_ops: usize,
    forbidden_ops: usize,
    pub(crate) discharged: bool,
}

impl WalkFloors {
    /// One for each case with a `walk`, by case id.
    pub(crate) fn of(contract: &Contract, discharged: impl Fn(&Case) -> bool) -> Vec<Self> {
        let floors = contract.cases.iter().filter_map(|case| {
            let walk = case.walk()?;
            Some(Self {
                case_id: case.id.clone(),
                role: case.role,
                required_ops: walk.required_ops.len(),
                forbidden_ops: walk.forbidden_ops.len(),
                discharged: discharged(case),
            })
        });
        Self::sorted(floors.collect())
    }

    pub(crate) fn sorted(mut floors: Vec<Self>) -> Vec<Self> {
        floors.sort_by(|a, b| a.case_id.cmp(&b.case_id));
        floors
    }
}

#[derive(Serialize)]
struct RunResult<'a> {
    schema_version: u8,
    run_id: &'a str,
    disposition: Disposition,
    terminal_reason: String,
    attempt_count: u64,
    best_attempt: Option<u64>,
    best_attempt_manifest_sha256: Option<&'a Digest>,
    best_candidate_sha256: Option<&'a Digest>,
    acceptance_modes: Vec<Mode>,
    referenced_evidence_digests: Referenced,
    #[serde(skip_serializing_if = "Key::is_absent")]
    redaction: Key<Redaction>,
    #[serde(flatten)]
    pinned: Option<Pinned<'a>>,
    #[serde(flatten)]
    ranked: Option<Ranked<'a>>,
    #[serde(skip_serializing_if = "Key::is_absent")]
    judgment_admission: Key<&'a BTreeMap<Name, bool>>,
}

#[derive(Serialize)]
struct Referenced {
    attempt_manifest_sha256: Digest,
}

#[derive(Serialize)]
struct Pinned<'a> {
    contract_sha256: &'a Digest,
    walk_floors: Vec<WalkFloors>,
}

#[derive(Serialize)]
struct Ranked<'a> {
    ranking_policy: Option<&'a [Criterion]>,
    best_ranking: Option<&'a [Measured]>,
}

impl Session<'_> {
    pub(super) fn promote(
        &self,
        best: &mut Option<Best>,
        attempt: &Attempt,
        disposition: Disposition,
        manifest_sha256: &Digest,
    ) -> Result<(), Error> {
        let (contract, evaluation) = (&self.bound.contract, &attempt.evaluation);
        let rank = attempt.rank(contract);
        let closer =
            attempt.is_eligible(contract) && best.as_ref().is_none_or(|best| rank < best.rank);
        if !closer && disposition != Disposition::Accepted {
            return Ok(());
        }
        let gated = contract.cases.iter().filter(|case| case.gate().is_some());
        let best = best.insert(Best {
            attempt_index: attempt.index,
            attempt_manifest_sha256: manifest_sha256.clone(),
            candidate_sha256: attempt.inventory.tree_sha256.clone(),
            rank,
            measured: attempt.measured(contract),
            floors: WalkFloors::of(contract, |case| evaluation.is_met(case)),
            admission: gated.map(|case| (case.id.clone(), evaluation.is_admitted(case))).collect(),
        });
        self.folder.write("best.json", best).map(drop)
    }

    pub(super) fn finish(
        &self,
        attempt_count: u64,
        (disposition, terminal_reason): (Disposition, String),
        best: Option<&Best>,
        last_manifest_sha256: Digest,
    ) -> Result<Finished, Error> {
        let contract = &self.bound.contract;
        let (_, version) = self.bound.record_versions();
        let walk_floors =
            best.map_or_else(|| WalkFloors::of(contract, |_| false), |best| best.floors.clone());
        let result = RunResult {
            schema_version: version,
            run_id: &self.folder.id,
            disposition,
            terminal_reason,
            attempt_count,
            best_attempt: best.map(|best| best.attempt_index),
            best_attempt_manifest_sha256: best.map(|best| &best.attempt_manifest_sha256),
            best_candidate_sha256: best.map(|best| &best.candidate_sha256),
            acceptance_modes: contract.modes(),
            referenced_evidence_digests: Referenced {
                attempt_manifest_sha256: last_manifest_sha256,
            },
            redaction: if version >= 4 { self.bound.redaction().into() } else { Key::Absent },
            pinned: (version >= 5)
                .then_some(Pinned { contract_sha256: &contract.sha256, walk_floors }),
            ranked: (version >= 6).then(|| Ranked {
                ranking_policy: contract.ranking.as_deref(),
                best_ranking: best.map(|best| best.measured.as_slice()),
            }),
            judgment_admission: if version >= 7 {
                best.map(|best| &best.admission).into()
            } else {
                Key::Absent
            },
        };
        self.folder.finish(disposition, &result)
    }
}
