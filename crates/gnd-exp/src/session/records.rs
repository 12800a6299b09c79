//! Writes an attempt's folder, which appears whole or not at all.

use std::fs;
use std::path::Path;

use gnd::report::{
    Counts, Coverage, Issue, Modality, Named, Origin, Outcome, Reason, Status, Verdict,
};
use serde::Serialize;

use super::attempt::Attempt;
use super::check::Verified;
use super::feedback::Audience;
use super::rank::Measured;
use super::rows::{Acceptance, Body, OutputState};
use super::{Disposition, Previous, Session};
use crate::adapter::Invocation;
use crate::contract::{CANDIDATE, Role};
use crate::data::{Digest, Name, canonical};
use crate::error::{At, Error};
use crate::files;
use crate::patch::Code;
use crate::tree::{Inventory, Tree};

pub(super) struct Published {
    pub(super) manifest_sha256: Digest,
    /// Why the attempt fell short, for the operator.
    pub(super) notes: Vec<String>,
    pub(super) for_agent: Previous,
}

#[derive(Serialize)]
struct Manifest<'a> {
    run_id: &'a str,
    attempt_index: u64,
    disposition: Disposition,
    reason: &'a str,
    notes: &'a [String],
    elapsed_seconds: f64,
    best_eligible: bool,
    candidate_inventory: &'a Inventory,
    feedback: Kept,
    agent_stdout: Kept,
    agent_stderr: Kept,
    invocation: &'a Invocation,
    evaluation: Results<'a>,
    #[serde(flatten)]
    extended: Option<Extended<'a>>,
}

#[derive(Serialize)]
struct Extended<'a> {
    ranking: Vec<Measured>,
    candidate_edit: Option<CandidateEdit<'a>>,
}

#[derive(Serialize)]
struct CandidateEdit<'a> {
    mode: &'static str,
    base_candidate_sha256: Option<&'a Digest>,
    result_candidate_sha256: Option<&'a Digest>,
    refusal: Option<Code>,
}

#[derive(Serialize)]
struct Kept {
    path: String,
    sha256: Digest,
    size_bytes: usize,
}

#[derive(Serialize)]
struct Results<'a> {
    results: Vec<CaseResult<'a>>,
}

#[derive(Serialize)]
struct CaseResult<'a> {
    case_id: &'a Name,
    role: Role,
    met: bool,
    payload_exit: u8,
    payload_sha256: Digest,
    outcome: Outcome,
    counts: Counts,
    coverage: Named<Coverage>,
    verdicts: Vec<Brief<'a>>,
    issues: &'a [Issue],
    expected_outputs: &'a [OutputState],
}

#[derive(Serialize)]
struct Brief<'a> {
    constraint_ref: &'a str,
    constraint_type: &'a str,
    modality: Modality,
    source: Origin,
    status: Status,
    verdict: Verdict,
    reason_code: Option<Reason>,
}

impl Verified {
    fn result(&self) -> CaseResult<'_> {
        let (row, report) = (&self.row, self.report.as_ref());
        let check = if let Body::Check(check) = &row.body { Some(check) } else { None };
        let verdicts = report.iter().flat_map(|report| &report.verdicts).map(|it| Brief {
            constraint_ref: &it.constraint_ref,
            constraint_type: it.constraint_type,
            modality: it.modality,
            source: it.source,
            status: it.status,
            verdict: it.verdict,
            reason_code: it.reason_code,
        });
        CaseResult {
            case_id: &row.case_id,
            role: row.role,
            met: row.is_met(),
            payload_exit: row.outcome().exit_code(),
            payload_sha256: Digest::of(&self.payload),
            outcome: row.outcome(),
            counts: check.map(|check| check.counts).unwrap_or_default(),
            coverage: report.map(|report| report.coverage.clone()).unwrap_or_default(),
            verdicts: verdicts.collect(),
            issues: report.map_or(&[], |report| &report.issues),
            expected_outputs: match check.map(|check| &check.acceptance) {
                Some(Acceptance::ExactBytes { outputs, .. }) => outputs,
                _ => &[],
            },
        }
    }
}

impl Attempt {
    fn candidate_edit(&self) -> Option<CandidateEdit<'_>> {
        let edit = self.edit.as_ref()?;
        Some(CandidateEdit {
            mode: if edit.base.is_some() { "patch" } else { "complete" },
            base_candidate_sha256: edit.base.as_ref(),
            result_candidate_sha256: self.failure.is_none().then_some(&self.inventory.tree_sha256),
            refusal: edit.refusal.as_ref().map(|refusal| refusal.code),
        })
    }

    /// The snapshot, and what the checks made of it.
    fn keep_work(&self, folder: &Path) -> Result<(), Error> {
        self.snapshot.write(&folder.join(CANDIDATE))?;
        keep(folder, "candidate.inventory.json", &canonical(&self.inventory)?)?;
        if let Some(proposal) = self.edit.as_ref().and_then(|edit| edit.proposal.as_ref()) {
            keep(folder, "patch.proposal.json", proposal)?;
        }
        if let Some(suite) = &self.evaluation.suite {
            keep(folder, "tests.stdout", &suite.stdout.bytes)?;
            keep(folder, "tests.stderr", &suite.stderr.bytes)?;
        }
        for (case, verified) in &self.evaluation.cases {
            keep(folder, &format!("verifier/{case}.json"), &verified.payload)?;
            if let Some(gated) = &verified.gate {
                gated.evidence.write(&folder.join(format!("judgments/{case}")))?;
                keep(folder, &format!("judgments/{case}/report.json"), &gated.report.json()?)?;
            }
        }
        Ok(())
    }
}

fn keep(folder: &Path, name: &str, bytes: &[u8]) -> Result<Kept, Error> {
    let path = folder.join(name);
    files::create(&path, bytes, false)?.sync_all().at(&path)?;
    Ok(Kept { path: name.to_owned(), sha256: Digest::of(bytes), size_bytes: bytes.len() })
}

impl Session<'_> {
    pub(super) fn publish(
        &self,
        attempt: &Attempt,
        disposition: Disposition,
        reason: &str,
    ) -> Result<Published, Error> {
        let contract = &self.bound.contract;
        let extended = contract.version.is_extended();
        let feedback = |audience| canonical(&self.feedback(attempt, disposition, audience));
        let for_agent = Previous {
            feedback: feedback(Audience::Candidate)?,
            notes: attempt.notes(Audience::Candidate),
        };
        let notes = attempt.notes(Audience::Operator);
        let attempts = self.folder.path.join("attempts");
        fs::create_dir_all(&attempts).at(&attempts)?;
        let target = attempts.join(format!("{:04}", attempt.index));
        let manifest_sha256 = files::publish_folder(&self.folder.path, &target, |folder| {
            attempt.keep_work(folder)?;
            if extended {
                keep(folder, "operator-feedback.json", &feedback(Audience::Operator)?)?;
            }
            let manifest = Manifest {
                run_id: &self.folder.id,
                attempt_index: attempt.index,
                disposition,
                reason,
                notes: &notes,
                elapsed_seconds: attempt.elapsed.as_secs_f64(),
                best_eligible: disposition == Disposition::Accepted
                    || attempt.is_eligible(contract),
                candidate_inventory: &attempt.inventory,
                feedback: keep(folder, "feedback.json", &for_agent.feedback)?,
                agent_stdout: keep(folder, "agent.stdout", &attempt.called.stdout.bytes)?,
                agent_stderr: keep(folder, "agent.stderr", &attempt.called.stderr.bytes)?,
                invocation: &attempt.called.invocation,
                evaluation: Results {
                    results: attempt.evaluation.cases.values().map(Verified::result).collect(),
                },
                extended: extended.then(|| Extended {
                    ranking: attempt.measured(contract),
                    candidate_edit: attempt.candidate_edit(),
                }),
            };
            Ok(keep(folder, "attempt.json", &canonical(&manifest)?)?.sha256)
        })?;
        Ok(Published { manifest_sha256, notes, for_agent })
    }

    /// Copies what the gates decide by, before any agent has run.
    pub(super) fn keep_authority(&self) -> Result<(), Error> {
        let mut authority = Tree::default();
        for case in &self.bound.contract.cases {
            let kept = self.bound.cases.get(&case.id).and_then(|bound| bound.gate.as_ref());
            let (Some(checked), Some(gate), Some(kept)) = (case.checked(), case.gate(), kept)
            else {
                continue;
            };
            let own = [&checked.model.path, &gate.policy.path]
                .map(|path| self.bound.files.files.get_key_value(&**path));
            authority
                .files
                .extend(own.into_iter().flatten().map(|(path, blob)| (path.clone(), blob.clone())));
            let sources = kept.sources.files.iter();
            authority.files.extend(
                sources.map(|(path, blob)| (format!("{}/{path}", gate.trusted_root), blob.clone())),
            );
        }
        if authority.files.is_empty() {
            return Ok(());
        }
        let run = &self.folder.path;
        files::publish_folder(run, &run.join("judgment-authority"), |folder| {
            authority.write(folder)
        })
    }
}
