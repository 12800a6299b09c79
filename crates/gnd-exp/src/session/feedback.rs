//! The record that is handed, byte for byte, to the next attempt.

use gnd::report::{Key, Redaction};
use gnd_model::Fix;
use serde::Serialize;

use super::attempt::Attempt;
use super::check::Verified;
use super::rows::{Body, Row};
use super::{Disposition, Session, notes};
use crate::contract::{Artifact, Bound, Mode, Role};
use crate::data::{Digest, Name};
use crate::judgments::JudgmentsReport;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Audience {
    Candidate,
    Operator,
}

#[derive(Serialize)]
pub(super) struct Feedback<'a> {
    schema_version: u8,
    run_id: &'a str,
    contract_id: &'a str,
    contract_sha256: &'a Digest,
    source_attempt_index: u64,
    candidate_sha256: &'a Digest,
    disposition: Disposition,
    acceptance_ready: bool,
    process_exit: Option<i32>,
    payload_exit: Vec<(&'a Name, u8)>,
    case_payload_sha256s: Vec<(&'a Name, Digest)>,
    normalized_verifier_signature: &'a Digest,
    required: Vec<Row>,
    diagnostic: Vec<Row>,
    #[serde(skip_serializing_if = "Key::is_absent")]
    redaction: Key<Redaction>,
    #[serde(flatten)]
    extended: Option<Extended<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    judgments: Option<Vec<Judged<'a>>>,
}

#[derive(Serialize)]
struct Extended<'a> {
    audience: Audience,
    candidate_edit_context: Option<EditContext<'a>>,
}

#[derive(Serialize)]
struct EditContext<'a> {
    base_candidate_sha256: &'a Digest,
    artifacts: &'a [Artifact],
    allowed_fixes: [Fix; 4],
}

#[derive(Serialize)]
struct Judged<'a> {
    case_id: &'a Name,
    admission: bool,
    repair: bool,
    review_required: bool,
    report: &'a JudgmentsReport,
}

impl Bound {
    /// The versions of the feedback and of the result.
    pub(super) fn record_versions(&self) -> (u8, u8) {
        let contract = &self.contract;
        contract.version.records.unwrap_or(
            if contract.cases.iter().any(|case| case.walk().is_some()) {
                (7, 5)
            } else if self.redaction().is_some() {
                (6, 4)
            } else if contract.modes().contains(&Mode::Transition) {
                (5, 3)
            } else {
                (4, 2)
            },
        )
    }
}

impl Verified {
    fn row_for(&self, audience: Audience) -> Row {
        match audience {
            Audience::Candidate => self.row.for_agent(),
            Audience::Operator => self.row.clone(),
        }
    }
}

impl Attempt {
    pub(super) fn notes(&self, audience: Audience) -> Vec<String> {
        let cases = self.evaluation.cases.values().flat_map(|verified| {
            notes::of_case(
                &verified.row_for(audience),
                verified.gate.as_ref().map(|gate| &gate.report),
            )
        });
        cases.collect()
    }
}

impl Session<'_> {
    pub(super) fn feedback<'a>(
        &'a self,
        attempt: &'a Attempt,
        disposition: Disposition,
        audience: Audience,
    ) -> Feedback<'a> {
        let (contract, cases) = (&self.bound.contract, &attempt.evaluation.cases);
        let (version, _) = self.bound.record_versions();
        let candidate_sha256 = &attempt.inventory.tree_sha256;
        let rows = cases.values().map(|verified| {
            let mut row = verified.row_for(audience);
            if let (Body::Transition(walk), ..7) = (&mut row.body, version) {
                walk.unmet_walk_floors = None;
            }
            row
        });
        let (required, diagnostic) = rows.partition(|row| row.role == Role::Required);
        let judgments = cases.iter().filter_map(|(case_id, verified)| {
            let report = &verified.gate.as_ref()?.report;
            let (admission, repair) = (report.admission(), report.repair());
            Some(Judged {
                case_id,
                admission,
                repair,
                review_required: report.review_required(),
                report,
            })
        });
        let candidate_edit_context = Some(EditContext {
            base_candidate_sha256: candidate_sha256,
            artifacts: contract.edits.as_ref().map_or(&[], |edits| &edits.artifacts),
            allowed_fixes: [Fix::AddFact, Fix::ReplaceFact, Fix::DeleteFact, Fix::ReplaceArtifact],
        });
        Feedback {
            schema_version: version,
            run_id: &self.folder.id,
            contract_id: &contract.experiment_id,
            contract_sha256: &contract.sha256,
            source_attempt_index: attempt.index,
            candidate_sha256,
            disposition,
            acceptance_ready: disposition == Disposition::Accepted,
            process_exit: attempt.called.invocation.exit_code,
            payload_exit: cases.iter().map(|(id, it)| (id, it.row.outcome().exit_code())).collect(),
            case_payload_sha256s: cases
                .iter()
                .map(|(id, it)| (id, Digest::of(&it.payload)))
                .collect(),
            normalized_verifier_signature: &attempt.signature,
            required,
            diagnostic,
            redaction: if version >= 6 { self.bound.redaction().into() } else { Key::Absent },
            extended: contract
                .version
                .is_extended()
                .then_some(Extended { audience, candidate_edit_context }),
            judgments: contract.version.has_gates().then(|| judgments.collect()),
        }
    }
}
