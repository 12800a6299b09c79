//! Who says so: the keys that constraints, operations and obligations share.

use crate::shape::Rule::{self, IfWord, Require, Within};
use crate::shape::{
    FREE_MAP, Group, NON_EMPTY, STRING, Shape, defaulted, keys, open, optional, record, required,
    set,
};
use crate::{Fix, Modality, Origin, Owner, Status, Word};

pub(super) const MODALITY: Group = keys(&[defaulted("modality", &Shape::Words(Modality::WORDS))]);

pub(super) const REMEDY: Shape = Shape::Text { min: 1, max: 2000 };

const IMPORTED: Shape = open(&[keys(&[
    required("framework", &NON_EMPTY),
    required("artifact", &NON_EMPTY),
    required("commit", &NON_EMPTY),
    required("sha256", &NON_EMPTY),
    required("anchor", &NON_EMPTY),
    optional("reviewed_in", &NON_EMPTY),
])]);

const COMMON_SENSE: Shape = open(&[keys(&[
    required("library_entry", &NON_EMPTY),
    optional("matched_pattern", &NON_EMPTY),
])]);

const INFERRED: Shape = open(&[keys(&[required("rationale_world_fact", &NON_EMPTY)])]);

const REVIEWED: Shape = open(&[keys(&[required("reviewed_in", &Shape::Any)])]);

const INDUCED: Shape =
    record(&[keys(&[required("induction", &FREE_MAP), optional("reviewed_in", &NON_EMPTY)])]);

const EVIDENCE: &[Rule] = &[
    IfWord("source", &["sample", "common-sense", "llm-inferred"], &[Require(&["rationale"])]),
    IfWord("source", &["common-sense"], &[Within("provenance", &COMMON_SENSE)]),
    IfWord("source", &["llm-inferred"], &[Within("provenance", &INFERRED)]),
    IfWord("source", &["induced"], &[Within("provenance", &INDUCED)]),
    IfWord(
        "source",
        &["imported"],
        &[
            Within("provenance", &IMPORTED),
            IfWord("status", &["confirmed"], &[Within("provenance", &REVIEWED)]),
        ],
    ),
];

const NOT_INDUCED: &[&str] =
    &["explicit", "user-supplied", "sample", "common-sense", "llm-inferred", "imported"];

/// For operations, preconditions and dynamic rules.
pub(super) const OBLIGATION: Group = Group {
    fields: &[
        defaulted("source", &Shape::Words(NOT_INDUCED)),
        defaulted("status", &Shape::Words(Status::WORDS)),
        optional("rationale", &STRING),
        defaulted("provenance", &FREE_MAP),
    ],
    rules: EVIDENCE,
};

/// A `rejected` constraint passes here, so that a later rule can say where it belongs.
pub(super) const CONSTRAINT: Group = Group {
    fields: &[
        optional("id", &super::ID),
        defaulted("modality", &Shape::Words(Modality::WORDS)),
        defaulted("source", &Shape::Words(Origin::WORDS)),
        defaulted("status", &Shape::Words(&["proposed", "confirmed", "rejected"])),
        optional("rationale", &STRING),
        defaulted("provenance", &FREE_MAP),
        optional("owner", &Shape::Words(Owner::WORDS)),
        optional("allowed_fixes", &set(&Shape::Words(Fix::WORDS), 0)),
        optional("remedy", &REMEDY),
    ],
    rules: EVIDENCE,
};
