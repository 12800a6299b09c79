//! What each version of the contract admits and insists on.

use super::{Case, Mode};
use crate::data::{Document, Fault, Pointer};

/// Whether a key may, or must, be written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Key {
    Refused,
    Optional,
    Required,
}

#[derive(Debug)]
pub(crate) struct Version {
    pub(crate) number: u64,
    /// Refused in version 1, which has `expected_outputs` in its place.
    pub(super) acceptance: Key,
    pub(super) modes: &'static [Mode],
    pub(super) walk: Key,
    pub(super) adapter: Key,
    /// Patches, ranking, references and admission, which came together.
    pub(super) extensions: Key,
    pub(super) gate: Key,
    /// Some case must be like this.
    pub(super) insists: Option<Insistence>,
    /// The versions of the feedback and the result, where they do not follow from the cases.
    pub(crate) records: Option<(u8, u8)>,
}

#[derive(Debug)]
pub(super) struct Insistence(pub(super) fn(&Case) -> bool, pub(super) &'static str);

const V1: Version = Version {
    number: 1,
    acceptance: Key::Refused,
    modes: &[Mode::ExactBytes],
    walk: Key::Refused,
    adapter: Key::Refused,
    extensions: Key::Refused,
    gate: Key::Refused,
    insists: None,
    records: None,
};
const V2: Version = Version {
    number: 2,
    acceptance: Key::Required,
    modes: &[Mode::ExactBytes, Mode::ConstraintSatisfaction],
    ..V1
};
const V3: Version = Version {
    number: 3,
    modes: &[Mode::ExactBytes, Mode::ConstraintSatisfaction, Mode::Tests],
    ..V2
};
const V4: Version = Version {
    number: 4,
    modes: &[Mode::ExactBytes, Mode::ConstraintSatisfaction, Mode::Tests, Mode::Transition],
    insists: Some(Insistence(|case| case.mode() == Mode::Transition, "a transition case")),
    ..V3
};
const V5: Version = Version {
    number: 5,
    walk: Key::Required,
    insists: Some(Insistence(|case| case.walk().is_some(), "a case whose `walk` is not null")),
    ..V4
};
const V6: Version = Version {
    number: 6,
    adapter: Key::Required,
    insists: Some(Insistence(|case| case.mode() != Mode::Tests, "a case that is not `tests`")),
    ..V5
};
const V7: Version = Version { number: 7, extensions: Key::Optional, records: Some((8, 6)), ..V6 };
const V8: Version = Version { number: 8, gate: Key::Required, records: Some((9, 7)), ..V7 };

static VERSIONS: [Version; 8] = [V1, V2, V3, V4, V5, V6, V7, V8];

impl Version {
    pub(super) fn numbered(number: u64) -> Option<&'static Self> {
        VERSIONS.iter().find(|version| version.number == number)
    }

    pub(crate) fn is_extended(&self) -> bool {
        self.extensions != Key::Refused
    }

    pub(crate) fn has_gates(&self) -> bool {
        self.gate != Key::Refused
    }

    /// Holds the presence of `key`, in the mapping at `at`, to `rule`.
    pub(super) fn key(
        &self,
        document: &Document,
        at: &Pointer,
        key: &str,
        rule: Key,
    ) -> Result<(), Fault> {
        let number = self.number;
        match (rule, document.node(&at.key(key))) {
            (Key::Refused, Some(_)) => {
                Err(at.key(key).fault(format!("version {number} does not have this key")))
            }
            (Key::Required, None) => {
                Err(at.fault(format!("version {number} needs the key `{key}`")))
            }
            _ => Ok(()),
        }
    }
}
