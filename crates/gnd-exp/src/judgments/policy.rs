//! Who is asked about which facts, and how many of them must agree.

use serde::{Deserialize, Serialize};

use super::{Failure, Reason, Trust};
use crate::data::{Digest, Fault, Label, Pointer, Unit, first_repeat, nullable, require, sized};
use crate::files::MIB;

pub(crate) struct Policy {
    pub(super) terms: Terms,
    pub(super) sha256: Digest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Terms {
    #[serde(rename = "schema_version")]
    _version: u64,
    pub(super) policy_id: Label,
    pub(super) trust_mode: Trust,
    pub(super) judges: Vec<Label>,
    pub(super) targets: Vec<Target>,
    pub(super) admission: Admission,
    pub(super) repair: Repair,
    pub(super) trusted_receipts: Vec<Pin>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Target {
    pub(super) fact_type: Label,
    pub(super) index: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Admission {
    pub(super) minimum_approvals: usize,
    #[serde(deserialize_with = "nullable")]
    pub(super) evidence_floor: Option<Floor>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Repair {
    pub(super) minimum_rejections: usize,
    #[serde(deserialize_with = "nullable")]
    pub(super) evidence_floor: Option<Floor>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Floor {
    pub(super) metric: Metric,
    pub(super) semantics: Semantics,
    pub(super) minimum: Unit,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Metric {
    VerdictProbability,
    ReportedConfidence,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Semantics {
    MappedVerdictProbability,
    ProviderDefined,
    DistributionConcentration,
    EstimatedVerdictCorrectness,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pin {
    pub(super) judge_id: Label,
    pub(super) receipt_sha256: Digest,
}

impl Policy {
    pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Self, Failure> {
        let (terms, _): (Terms, _) = super::read(name, bytes, MIB)?;
        terms.check().map_err(|fault| Failure::of(name, fault))?;
        terms.check_pins().map_err(|fault| Reason::Trust.because(format!("{name}: {fault}")))?;
        Ok(Self { terms, sha256: Digest::of(bytes) })
    }
}

impl Terms {
    fn check(&self) -> Result<(), Fault> {
        let (judges, targets) = (Pointer::to("judges"), Pointer::to("targets"));
        sized(&self.judges, 1..=32, &judges)?;
        first_repeat(&self.judges, &judges, "id")?;
        sized(&self.targets, 1..=1024, &targets)?;
        first_repeat(&self.targets, &targets, "fact type and index")?;
        let votes = self.judges.len() * self.targets.len();
        require(votes <= 4096, &targets, "judges times targets may be at most 4096")?;
        sized(&self.trusted_receipts, 0..=8192, &Pointer::to("trusted_receipts"))?;
        for (key, minimum, floor) in [
            ("admission", self.admission.minimum_approvals, &self.admission.evidence_floor),
            ("repair", self.repair.minimum_rejections, &self.repair.evidence_floor),
        ] {
            let message = "the minimum is from 1 to the number of judges";
            require((1..=self.judges.len()).contains(&minimum), &Pointer::to(key), message)?;
            let paired = floor.as_ref().is_none_or(|floor| {
                (floor.metric == Metric::VerdictProbability)
                    == (floor.semantics == Semantics::MappedVerdictProbability)
            });
            let message =
                "`verdict-probability` goes with `mapped-verdict-probability`, and only with it";
            require(paired, &Pointer::to(key).key("evidence_floor"), message)?;
        }
        Ok(())
    }

    fn check_pins(&self) -> Result<(), Fault> {
        let (pins, at) = (&self.trusted_receipts, Pointer::to("trusted_receipts"));
        let pinned = self.trust_mode == Trust::ConsumerPinned;
        require(pinned || pins.is_empty(), &at, "a `self-asserted` policy pins no receipts")?;
        first_repeat(pins, &at, "judge and digest")?;
        pins.iter().enumerate().try_for_each(|(index, pin)| {
            require(
                self.judges.contains(&pin.judge_id),
                &at.index(index),
                "the judge is not listed",
            )
        })
    }
}
