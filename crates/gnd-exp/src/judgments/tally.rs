//! Counts the votes that bind.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::evidence::Normalized;
use super::policy::{Floor, Target};
use super::receipts::Filed;
use super::{Opinion, Review, Trust};
use crate::data::{Digest, Json, Label};

const REDACTED: &str = "[redacted]";

pub(super) struct Vote<'a> {
    pub(super) filed: &'a Filed,
    pub(super) normalized: Option<Normalized>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Tally {
    assurance: &'static str,
    policy_id: String,
    policy_sha256: Digest,
    receipts_sha256: Digest,
    verification_contract: &'static str,
    pub(super) admission: bool,
    pub(super) repair: bool,
    pub(super) review_required: bool,
    targets: Vec<Judged>,
}

#[derive(Clone, Debug, Serialize)]
struct Judged {
    #[serde(flatten)]
    target: Target,
    opinion_admission: bool,
    admitted: bool,
    repair: bool,
    judgments: Vec<Judgment>,
}

#[derive(Clone, Debug, Serialize)]
struct Judgment {
    judge_id: String,
    receipt_id: Option<Label>,
    receipt_sha256: Option<Digest>,
    verdict: Cast,
    trust: Option<Trust>,
    external_evidence: Option<Json>,
    admission_qualification: Qualification,
    repair_qualification: Qualification,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Cast {
    Missing,
    #[serde(untagged)]
    For(Opinion),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Qualification {
    Missing,
    NotApplicable,
    Qualified,
    EvidenceUnavailable,
    BelowEvidenceFloor,
}

fn qualify(vote: Option<&Vote<'_>>, wanted: Opinion, floor: Option<&Floor>) -> Qualification {
    let Some(vote) = vote else { return Qualification::Missing };
    if vote.filed.receipt.verdict != wanted {
        return Qualification::NotApplicable;
    }
    let Some(floor) = floor else { return Qualification::Qualified };
    match vote.normalized.as_ref().and_then(|normalized| normalized.measure(floor)) {
        None => Qualification::EvidenceUnavailable,
        Some(value) if *value >= floor.minimum.0 => Qualification::Qualified,
        Some(_) => Qualification::BelowEvidenceFloor,
    }
}

impl Review<'_> {
    fn shown(&self, id: &Label) -> String {
        if self.unredacted { id } else { REDACTED }.to_owned()
    }

    fn judgment(&self, judge: &Label, vote: Option<&Vote<'_>>) -> Judgment {
        let terms = &self.policy.terms;
        let filed = vote.map(|vote| vote.filed);
        let shown = filed.filter(|_| self.unredacted);
        Judgment {
            judge_id: self.shown(judge),
            receipt_id: shown.map(|filed| filed.receipt.receipt_id.clone()),
            receipt_sha256: shown.map(|filed| filed.sha256.clone()),
            verdict: filed.map_or(Cast::Missing, |filed| Cast::For(filed.receipt.verdict)),
            trust: filed.map(|filed| filed.receipt.trust),
            external_evidence: shown.and_then(|filed| filed.evidence_as_written.clone()),
            admission_qualification: qualify(
                vote,
                Opinion::Approve,
                terms.admission.evidence_floor.as_ref(),
            ),
            repair_qualification: qualify(
                vote,
                Opinion::Reject,
                terms.repair.evidence_floor.as_ref(),
            ),
        }
    }
}

impl Tally {
    pub(super) fn count(review: &Review<'_>, votes: &BTreeMap<(&Label, Target), Vote<'_>>) -> Self {
        let terms = &review.policy.terms;
        let kept = review.report.admission.iter().flat_map(|admission| &admission.admitted);
        let kept: BTreeSet<_> =
            kept.map(|row| (&*row.fact_ref.fact_type, row.fact_ref.index)).collect();
        let judge = |target: &Target| {
            let of_judge = |judge| review.judgment(judge, votes.get(&(judge, target.clone())));
            let judgments: Vec<_> = terms.judges.iter().map(of_judge).collect();
            let carried = |minimum, of: fn(&Judgment) -> Qualification| {
                judgments.iter().all(|judgment| judgment.verdict != Cast::Missing)
                    && judgments.iter().filter(|it| of(it) == Qualification::Qualified).count()
                        >= minimum
            };
            let opinion_admission =
                carried(terms.admission.minimum_approvals, |it| it.admission_qualification);
            Judged {
                target: target.clone(),
                opinion_admission,
                admitted: opinion_admission && kept.contains(&(&*target.fact_type, target.index)),
                repair: carried(terms.repair.minimum_rejections, |it| it.repair_qualification),
                judgments,
            }
        };
        let targets: Vec<_> = terms.targets.iter().map(judge).collect();
        let review_required = (targets.iter().flat_map(|target| &target.judgments))
            .flat_map(|judgment| [judgment.admission_qualification, judgment.repair_qualification])
            .any(|it| !matches!(it, Qualification::Qualified | Qualification::NotApplicable));
        Self {
            assurance: "none",
            policy_id: review.shown(&terms.policy_id),
            policy_sha256: review.policy.sha256.clone(),
            receipts_sha256: review.receipts.sha256.clone(),
            verification_contract: match terms.trust_mode {
                Trust::ConsumerPinned => "consumer-pinned-bytes-v1",
                Trust::SelfAsserted => "self-asserted",
            },
            admission: targets.iter().all(|target| target.admitted),
            repair: targets.iter().any(|target| target.repair),
            review_required,
            targets,
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let admitted = self.targets.iter().filter(|target| target.admitted).count();
        write!(f, "{admitted} of {} targets admitted", self.targets.len())?;
        for Judged { target, .. } in self.targets.iter().filter(|target| target.repair).take(20) {
            write!(f, "; repair {}[{}]", target.fact_type.escape_debug(), target.index)?;
        }
        f.write_str(if self.review_required { "; review required" } else { "" })
    }
}
