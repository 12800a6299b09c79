//! Object types, fact types and operations, in the long form.

use super::claim::{MODALITY, OBLIGATION, REMEDY};
use super::constraint::{INLINE, TOP};
use super::logic::{ATOM, ATOMS, BIND, OPERATOR, RULE};
use super::{ID, is_list, is_map, is_text};
use crate::shape::Rule::{ExactlyOne, Forbid, IfAbsent, IfPresent, IfWord, Require};
use crate::shape::{
    FREE_MAP, Group, NON_EMPTY, STRING, Shape, defaulted, extra, keys, list, open, optional,
    record, required, rules, set,
};
use crate::{Primitive, Word};

pub(super) const PRIMITIVE: Shape = Shape::Words(Primitive::WORDS);
const ANY_INT: Shape = Shape::Int { min: None, max: None };
const OTHER_MODE: &str = "it belongs to another reference mode";

const REFERENCE_MODE: Shape = record(&[Group {
    fields: &[
        required("mode", &Shape::Words(&["popular", "general", "unit-based", "external"])),
        optional("value_type", &ID),
        optional("unit", &STRING),
        optional("measure_type", &STRING),
    ],
    rules: &[
        IfWord(
            "mode",
            &["popular", "general"],
            &[Require(&["value_type"]), Forbid(&["unit", "measure_type"], OTHER_MODE)],
        ),
        IfWord(
            "mode",
            &["unit-based"],
            &[Require(&["unit", "measure_type"]), Forbid(&["value_type"], OTHER_MODE)],
        ),
        IfWord(
            "mode",
            &["external"],
            &[Forbid(&["value_type", "unit", "measure_type"], OTHER_MODE)],
        ),
    ],
}]);

static DERIVATION: Group = Group {
    fields: &[
        optional("derivation", &Shape::Words(&["asserted", "derived", "semiderived"])),
        optional("derivation_rule", &RULE),
        optional("storage", &Shape::Words(&["computed", "stored"])),
        optional("provenance", &FREE_MAP),
    ],
    rules: &[IfWord("derivation", &["derived", "semiderived"], &[Require(&["derivation_rule"])])],
};

const PROSE: Shape = Shape::Text { min: 1, max: 4096 };

const DESCRIPTION: Shape = open(&[keys(&[
    required("summary", &PROSE),
    optional("row", &PROSE),
    optional("source", &PROSE),
    optional("notes", &PROSE),
])]);

const ANY_DESCRIPTION: Shape = Shape::Either {
    expected: "a string or a mapping",
    options: &[(is_text, &STRING), (is_map, &DESCRIPTION)],
};

const OBJECT_TYPE: Group = Group {
    fields: &[
        optional("name", &STRING),
        required("kind", &Shape::Words(&["entity", "value"])),
        optional("primitive", &PRIMITIVE),
        optional("reference", &REFERENCE_MODE),
        optional("subtype_of", &list(&ID, 1)),
        optional("inherits_reference", &Shape::Bool),
        optional("precision", &ANY_INT),
        optional("scale", &ANY_INT),
        optional("independent", &Shape::Bool),
        extra("description", &ANY_DESCRIPTION),
        optional("description", &DESCRIPTION),
    ],
    rules: &[
        IfWord("kind", &["value"], &[Require(&["primitive"])]),
        IfWord("kind", &["entity"], &[IfAbsent("subtype_of", &[Require(&["reference"])])]),
        IfPresent("subtype_of", &[Require(&["inherits_reference"])]),
    ],
};

const ROLE: Shape = record(&[keys(&[
    required("object_type", &ID),
    required("role_name", &ID),
    optional("redact", &Shape::Bool),
])]);

static FACT_TYPE: Group = keys(&[
    defaulted("reading", &NON_EMPTY),
    required("roles", &list(&ROLE, 1)),
    optional("arity", &Shape::Int { min: Some(1), max: None }),
    optional("constraints", &list(&INLINE, 0)),
    optional("depends_on", &set(&ID, 0)),
    optional("redact", &Shape::Bool),
    optional("inverse_reading", &STRING),
    optional("objectified_as", &ID),
    optional("objectification_independent", &Shape::Bool),
    optional("sample_population", &list(&FREE_MAP, 0)),
    extra("description", &STRING),
]);

const PARAMETER: Shape = record(&[keys(&[required("name", &ID), required("object_type", &ID)])]);

const PRECONDITION: Shape = record(&[
    keys(&[required("id", &ID), required("require", &ATOMS), extra("remedy", &REMEDY)]),
    MODALITY,
    OBLIGATION,
]);

const EFFECT: Shape = record(&[
    keys(&[
        optional("assert", &ATOM),
        optional("retract", &ATOM),
        optional(
            "create",
            &record(&[keys(&[required("object_type", &ID), required("param", &ID)])]),
        ),
    ]),
    rules(&[ExactlyOne(&["assert", "retract", "create"])]),
]);

const SUBJECT: Shape = record(&[keys(&[
    required("fact_type", &ID),
    required("value_role", &ID),
    required("bind", &BIND),
])]);

const DYNAMIC_RULE: Shape = record(&[
    keys(&[required("id", &ID), required("subject", &SUBJECT), required("op", &OPERATOR)]),
    MODALITY,
    OBLIGATION,
]);

/// The keys of an operation that both forms spell alike.
pub(super) const ANY_OPERATION: Group = keys(&[
    defaulted("reading", &NON_EMPTY),
    defaulted("frame", &record(&[MODALITY])),
    extra("description", &STRING),
    extra("repeatable", &Shape::Bool),
]);

const OPERATION: Group = keys(&[
    required("parameters", &list(&PARAMETER, 1)),
    optional("preconditions", &list(&PRECONDITION, 0)),
    required("effects", &list(&EFFECT, 1)),
    optional("dynamic_rules", &list(&DYNAMIC_RULE, 0)),
]);

const LISTED: Group = keys(&[required("id", &ID)]);
/// In a mapping, the key is the id.
const KEYED: Group = keys(&[optional("id", &ID)]);

pub(super) static OBJECT_TYPES: Shape = list(&record(&[LISTED, OBJECT_TYPE, DERIVATION]), 0);
pub(super) static FACT_TYPES: Shape = list(&record(&[LISTED, FACT_TYPE, DERIVATION]), 0);
pub(super) static CONSTRAINTS: Shape = list(&TOP, 0);
pub(super) static OPERATIONS: Shape =
    list(&record(&[LISTED, ANY_OPERATION, OPERATION, OBLIGATION]), 0);

pub(super) static KEYED_OBJECT_TYPE: Shape = record(&[KEYED, OBJECT_TYPE, DERIVATION]);
pub(super) static KEYED_FACT_TYPE: Shape = record(&[KEYED, FACT_TYPE, DERIVATION]);
pub(super) static KEYED_OPERATION: Shape = record(&[KEYED, ANY_OPERATION, OPERATION, OBLIGATION]);

const NEEDS_VERSION_6: Shape =
    Shape::Refused("expected a list, found a mapping; a mapping by id needs `version: 6`");

macro_rules! section {
    ($list:expr) => {
        const {
            &Shape::Either {
                expected: "a list",
                options: &[(is_list, $list), (is_map, &NEEDS_VERSION_6)],
            }
        }
    };
}

pub(super) static SECTIONS: Group = keys(&[
    optional("object_types", section!(&OBJECT_TYPES)),
    optional("fact_types", section!(&FACT_TYPES)),
    optional("constraints", section!(&CONSTRAINTS)),
    optional("operations", section!(&OPERATIONS)),
    optional("rules", &Shape::Refused("`rules` needs `version: 6`")),
    optional("conditions", &Shape::Refused("`conditions` needs `version: 6`")),
]);
