//! A judge's own answer, and the pinned rule that turns it into a verdict.

use std::collections::BTreeMap;

use num_rational::BigRational;
use num_traits::{One, Signed};
use serde::Deserialize;

use super::policy::{Floor, Metric, Semantics};
use super::{Failure, Opinion, Reason};
use crate::data::{
    Digest, Exact, Fault, Label, Pointer, Unit, first_repeat, nullable, require, sized,
};
use crate::files::MIB;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Evidence {
    #[serde(rename = "producer")]
    _producer: Producer,
    #[serde(rename = "calibration_claim")]
    _calibration: Calibration,
    pub(super) normalization_contract: Pinned,
    answer: Answer,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Producer {
    #[serde(rename = "system")]
    _system: Label,
    #[serde(rename = "model", deserialize_with = "nullable")]
    _model: Option<Label>,
    #[serde(rename = "version", deserialize_with = "nullable")]
    _version: Option<Label>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Calibration {
    Unspecified,
    ProviderReported,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pinned {
    pub(super) path: String,
    pub(super) sha256: Digest,
}

/// Declares the kinds of answer, which all end with the same two keys.
macro_rules! answers {
    ($($kind:ident { $($field:ident: $type:ty),* })*) => {
        #[derive(Deserialize)]
        #[serde(rename = "kind", rename_all = "kebab-case", deny_unknown_fields)]
        enum Answer {
            $($kind {
                $($field: $type,)*
                #[serde(deserialize_with = "nullable")]
                confidence: Option<Unit>,
                #[serde(deserialize_with = "nullable")]
                confidence_semantics: Option<Semantics>,
            },)*
        }

        impl Answer {
            fn confidence(&self) -> (Option<&Unit>, Option<Semantics>) {
                let ($(Self::$kind { confidence, confidence_semantics, .. })|*) = self;
                (confidence.as_ref(), *confidence_semantics)
            }
        }
    };
}

answers! {
    Choice { value: Label, probabilities: Vec<OfLabel> }
    Score { value: Exact, probabilities: Vec<OfLevel>, legend: Vec<Level> }
    BinaryProbability { value: Unit }
    VerdictConfidence { value: Opinion }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OfLabel {
    label: Label,
    probability: Unit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OfLevel {
    level: Exact,
    probability: Unit,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Level {
    label: Label,
    level: Exact,
}

#[derive(Deserialize)]
#[serde(rename = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub(super) enum Normalization {
    Choice {
        #[serde(rename = "schema_version")]
        _version: u64,
        mapping: BTreeMap<Label, Opinion>,
    },
    Score(Thresholds),
    BinaryProbability(Thresholds),
    VerdictConfidence {
        #[serde(rename = "schema_version")]
        _version: u64,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Thresholds {
    #[serde(rename = "schema_version")]
    _version: u64,
    approve_at_or_above: Exact,
    reject_at_or_below: Exact,
}

impl Thresholds {
    fn verdict(&self, value: &BigRational) -> Opinion {
        if *value >= self.approve_at_or_above.0 {
            Opinion::Approve
        } else if *value <= self.reject_at_or_below.0 {
            Opinion::Reject
        } else {
            Opinion::Abstain
        }
    }
}

impl Normalization {
    pub(super) fn read(name: &str, bytes: &[u8]) -> Result<Self, Failure> {
        let (rule, _) =
            super::read(name, bytes, MIB).map_err(|it| Reason::Shape.because(it.message))?;
        if let Self::Score(thresholds) | Self::BinaryProbability(thresholds) = &rule {
            let (high, low) = (&thresholds.approve_at_or_above.0, &thresholds.reject_at_or_below.0);
            let message = format!("{name}: `approve_at_or_above` must exceed `reject_at_or_below`");
            Reason::Shape.unless(high > low, message)?;
            let inside =
                matches!(rule, Self::Score(_)) || !low.is_negative() && *high <= One::one();
            Reason::Shape.unless(inside, format!("{name}: the thresholds lie from 0 to 1"))?;
        }
        Ok(rule)
    }
}

/// What an answer comes to under its rule.
pub(super) struct Normalized {
    pub(super) verdict: Opinion,
    probability: Option<BigRational>,
    confidence: Option<(BigRational, Semantics)>,
}

impl Normalized {
    /// The value that `floor` asks about, if the answer has one with that meaning.
    pub(super) fn measure(&self, floor: &Floor) -> Option<&BigRational> {
        match floor.metric {
            Metric::VerdictProbability => self.probability.as_ref(),
            Metric::ReportedConfidence => {
                let (value, semantics) = self.confidence.as_ref()?;
                (*semantics == floor.semantics).then_some(value)
            }
        }
    }
}

impl Evidence {
    pub(super) fn probabilities(&self) -> usize {
        match &self.answer {
            Answer::Choice { probabilities, .. } => probabilities.len(),
            Answer::Score { probabilities, .. } => probabilities.len(),
            Answer::BinaryProbability { .. } | Answer::VerdictConfidence { .. } => 0,
        }
    }

    pub(super) fn check(&self, at: &Pointer) -> Result<(), Fault> {
        let (confidence, semantics) = self.answer.confidence();
        let message = "`confidence` and `confidence_semantics` are null together";
        require(confidence.is_some() == semantics.is_some(), at, message)?;
        let spread = [None, Some(Semantics::DistributionConcentration)];
        let allowed: &[_] = match &self.answer {
            Answer::Choice { value, probabilities, .. } => {
                check_distribution(
                    probabilities.iter().map(|of| (&of.label, &of.probability)).collect(),
                    at,
                )?;
                let listed = probabilities.iter().any(|of| of.label == *value);
                require(listed, &at.key("value"), "expected one of the labels")?;
                &spread
            }
            Answer::Score { value, probabilities, legend, .. } => {
                check_distribution(
                    probabilities.iter().map(|of| (&of.level, &of.probability)).collect(),
                    at,
                )?;
                let mut levels: Vec<_> = probabilities.iter().map(|of| &of.level).collect();
                levels.sort();
                let same = legend.iter().map(|entry| &entry.level).eq(levels.iter().copied());
                require(same, &at.key("legend"), "list the levels of `probabilities`, ascending")?;
                first_repeat(
                    legend.iter().map(|entry| &entry.label),
                    &at.key("legend"),
                    "`label`",
                )?;
                let inside = levels.first() <= Some(&value) && Some(&value) <= levels.last();
                require(inside, &at.key("value"), "the value lies outside the levels")?;
                &spread
            }
            Answer::BinaryProbability { .. } => &[None],
            Answer::VerdictConfidence { .. } => {
                &[Some(Semantics::ProviderDefined), Some(Semantics::EstimatedVerdictCorrectness)]
            }
        };
        let message = "this kind of answer does not take these semantics";
        require(allowed.contains(&semantics), &at.key("confidence_semantics"), message)
    }

    pub(super) fn normalize(&self, rule: &Normalization) -> Result<Normalized, Failure> {
        let (verdict, probability) = match (&self.answer, rule) {
            (
                Answer::Choice { value, probabilities, .. },
                Normalization::Choice { mapping, .. },
            ) => {
                let exact = mapping.len() == probabilities.len()
                    && probabilities.iter().all(|of| mapping.contains_key(&of.label));
                let verdict = mapping.get(value).filter(|_| exact);
                let message = "the normalization must map exactly the answer's labels";
                let verdict = verdict.ok_or_else(|| Reason::Shape.because(message))?;
                let agreeing =
                    probabilities.iter().filter(|of| mapping.get(&of.label) == Some(verdict));
                (*verdict, Some(agreeing.map(|of| &of.probability.0).sum()))
            }
            (Answer::Score { value, probabilities, .. }, Normalization::Score(thresholds)) => {
                let verdict = thresholds.verdict(&value.0);
                let agreeing =
                    probabilities.iter().filter(|of| thresholds.verdict(&of.level.0) == verdict);
                (verdict, Some(agreeing.map(|of| &of.probability.0).sum()))
            }
            (
                Answer::BinaryProbability { value, .. },
                Normalization::BinaryProbability(thresholds),
            ) => match thresholds.verdict(&value.0) {
                Opinion::Approve => (Opinion::Approve, Some(value.0.clone())),
                Opinion::Reject => (Opinion::Reject, Some(BigRational::one() - &value.0)),
                Opinion::Abstain => (Opinion::Abstain, None),
            },
            (Answer::VerdictConfidence { value, .. }, Normalization::VerdictConfidence { .. }) => {
                (*value, None)
            }
            _ => {
                return Err(
                    Reason::Shape.because("the normalization is for another kind of answer")
                );
            }
        };
        let (confidence, semantics) = self.answer.confidence();
        Ok(Normalized {
            verdict,
            probability,
            confidence: confidence.map(|unit| unit.0.clone()).zip(semantics),
        })
    }
}

fn check_distribution<K: Ord>(entries: Vec<(K, &Unit)>, answer: &Pointer) -> Result<(), Fault> {
    let at = answer.key("probabilities");
    sized(&entries, 1..=64, &at)?;
    first_repeat(entries.iter().map(|(key, _)| key), &at, "label or level")?;
    let total: BigRational = entries.iter().map(|(_, probability)| &probability.0).sum();
    let close = (total - BigRational::one()).abs() <= BigRational::new(1.into(), 1_000_000.into());
    require(close, &at, "the probabilities must sum to 1, within 0.000001")
}
