//! The stored opinions: one judge's verdict on one fact each, tied to bytes by digests.

use serde::{Deserialize, Serialize};

use super::evidence::Evidence;
use super::{Failure, Opinion, Reason, Trust};
use crate::data::{Digest, Fault, Json, Label, Pointer, canonical, first_repeat, nullable, sized};
use crate::files::FILE_LIMIT;

pub(crate) struct Receipts {
    pub(super) all: Vec<Filed>,
    pub(super) sha256: Digest,
}

pub(super) struct Filed {
    pub(super) receipt: Receipt,
    /// Of its canonical form.
    pub(super) sha256: Digest,
    pub(super) evidence_as_written: Option<Json>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File<T> {
    #[serde(rename = "schema_version")]
    _version: u64,
    receipts: Vec<T>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Receipt {
    pub(super) receipt_id: Label,
    pub(super) judge_id: Label,
    pub(super) verdict: Opinion,
    pub(super) trust: Trust,
    pub(super) subject: Subject,
    pub(super) sources: Vec<Source>,
    #[serde(deserialize_with = "nullable")]
    pub(super) external_evidence: Option<Evidence>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Subject {
    pub(super) model_sha256: Digest,
    pub(super) population_sha256: Digest,
    #[serde(deserialize_with = "nullable")]
    pub(super) reference_identity: Option<ReferenceIdentity>,
    pub(super) fact_type: Label,
    pub(super) index: usize,
    pub(super) fact_sha256: Digest,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReferenceIdentity {
    identity_version: u64,
    references: Vec<Reference>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Reference {
    id: Label,
    sha256: Digest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    pub(super) path: String,
    pub(super) sha256: Digest,
    #[serde(deserialize_with = "nullable")]
    pub(super) quote: Option<Quote>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Quote {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) sha256: Digest,
}

impl Receipts {
    pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Self, Failure> {
        let shape = |fault| Failure::of(name, fault);
        let (typed, document): (File<Receipt>, _) = super::read(name, bytes, FILE_LIMIT)?;
        let at = Pointer::to("receipts");
        sized(&typed.receipts, 0..=4096, &at).map_err(shape)?;
        let evidence =
            typed.receipts.iter().filter_map(|receipt| receipt.external_evidence.as_ref());
        let probabilities: usize = evidence.map(Evidence::probabilities).sum();
        Reason::Limit.unless(probabilities <= 100_000, "there are over 100,000 probabilities")?;
        let written: File<Json> = document.read().map_err(shape)?;
        let mut all = Vec::new();
        for (index, (receipt, written)) in
            typed.receipts.into_iter().zip(written.receipts).enumerate()
        {
            receipt.check(&at.index(index)).map_err(shape)?;
            let sha256 =
                Digest::of(&canonical(&written).map_err(|error| Reason::Shape.because(error))?);
            all.push(Filed {
                receipt,
                sha256,
                evidence_as_written: written.get("external_evidence").cloned(),
            });
        }
        Ok(Self { all, sha256: Digest::of(bytes) })
    }
}

impl Receipt {
    fn check(&self, receipt: &Pointer) -> Result<(), Fault> {
        sized(&self.sources, 1..=8, &receipt.key("sources"))?;
        if let Some(identity) = &self.subject.reference_identity {
            let at = receipt.key("subject").key("reference_identity").key("references");
            first_repeat(identity.references.iter().map(|reference| &reference.id), &at, "`id`")?;
        }
        let at = receipt.key("external_evidence").key("answer");
        self.external_evidence.as_ref().map_or(Ok(()), |evidence| evidence.check(&at))
    }
}
