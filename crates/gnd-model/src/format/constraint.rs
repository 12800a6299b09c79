//! The constraint families of the long form.

use gnd_syntax::{Kind, Node};

use super::claim::CONSTRAINT;
use super::logic::{ATOMS, CONSEQUENT, OPERATOR, WHERE};
use super::{ID, is_map, is_text};
use crate::shape::Rule::{AtLeastOne, ExactlyOne, Forbid, IfPresent, IfWord, Require};
use crate::shape::{
    Group, NON_EMPTY, STRING, Shape, keys, list, optional, record, required, rules, set,
};

macro_rules! family {
    ($($field:expr),* $(; $($rule:expr),*)?) => {
        record(&[
            Group { fields: &[required("type", &STRING), $($field),*], rules: &[$($($rule),*)?] },
            CONSTRAINT,
        ])
    };
}

const REF: Shape = Shape::Named(
    "role_ref",
    &record(&[keys(&[required("fact_type", &ID), required("role", &ID)])]),
);
const SEQUENCE: Shape = list(&REF, 1);
const ROLES: Shape = list(&STRING, 1);
const INTERNAL: Shape = Shape::Words(&["internal"]);
const EXTERNAL: Shape = Shape::Words(&["external"]);
const COUNT: Shape = Shape::Int { min: Some(0), max: None };

const BOUND: Shape = record(&[
    keys(&[optional("min", &COUNT), optional("max", &COUNT)]),
    rules(&[AtLeastOne(&["min", "max"])]),
]);

const END: Shape = Shape::Dated(&Shape::Either {
    expected: "a string or a number",
    options: &[
        (is_text, &STRING),
        (|node| matches!(node.kind, Kind::Integer(_) | Kind::Float { .. }), &Shape::Number),
    ],
});

pub(super) const RANGE: Shape = Shape::Named(
    "range",
    &record(&[
        keys(&[
            optional("min", &END),
            optional("max", &END),
            optional("min_inclusive", &Shape::Bool),
            optional("max_inclusive", &Shape::Bool),
        ]),
        rules(&[AtLeastOne(&["min", "max"])]),
    ]),
);

const VALUE: Shape = family![
    required("object_type", &NON_EMPTY),
    optional("role_ref", &REF),
    optional("allowed", &list(&Shape::Scalar, 1)),
    optional("range", &RANGE),
    optional("ranges", &list(&RANGE, 1));
    ExactlyOne(&["allowed", "range", "ranges"])
];

const RING_VARIANTS: &[&str] = &[
    "irreflexive",
    "asymmetric",
    "intransitive",
    "antisymmetric",
    "acyclic",
    "symmetric",
    "reflexive",
    "purely-reflexive",
    "transitive",
    "asymmetric-intransitive",
    "acyclic-intransitive",
    "symmetric-irreflexive",
    "symmetric-intransitive",
];

const OPERAND: Shape = Shape::Either {
    expected: "a string, {role: NAME} or {literal: VALUE}",
    options: &[
        (is_text, &NON_EMPTY),
        (
            is_map,
            &record(&[
                keys(&[optional("role", &ID), optional("literal", &Shape::Scalar)]),
                rules(&[ExactlyOne(&["role", "literal"])]),
            ]),
        ),
    ],
};

const RECOGNISER: Shape =
    Shape::Words(&["integer", "decimal", "percent", "iso-8601-date", "time-fs"]);

static INLINE_FAMILIES: &[(&str, &Shape)] = &[
    (
        "uniqueness",
        &family![
            required("roles", &ROLES),
            optional("scope", &INTERNAL),
            optional("preferred", &Shape::Bool)
        ],
    ),
    ("mandatory", &family![required("role", &NON_EMPTY)]),
    ("value", &VALUE),
    (
        "frequency",
        &family![
            required("scope", &INTERNAL),
            required("roles", &ROLES),
            required("bound", &BOUND)
        ],
    ),
    ("ring", &family![required("variant", &Shape::Words(RING_VARIANTS))]),
    (
        "value-comparison",
        &family![
            required("operator", &OPERATOR),
            required("role_a", &OPERAND),
            required("role_b", &OPERAND)
        ],
    ),
    (
        "anchored",
        &family![
            optional("role", &NON_EMPTY),
            optional("recognise", &set(&RECOGNISER, 1));
            IfPresent("recognise", &[Require(&["role"])])
        ],
    ),
];

const TWO_SEQUENCES: Shape =
    family![required("role_seq_a", &SEQUENCE), required("role_seq_b", &SEQUENCE)];

const CARDINALITY: Shape = family![
    required("scope", &Shape::Words(&["object", "role"])),
    required("bound", &BOUND),
    optional("object_type", &STRING),
    optional("role_ref", &REF);
    IfWord("scope", &["object"], &[Require(&["object_type"]), Forbid(&["role_ref"], "the scope is `object`")]),
    IfWord("scope", &["role"], &[Require(&["role_ref"]), Forbid(&["object_type"], "the scope is `role`")])
];

const PARTITION: Shape = family![
    required("supertype", &NON_EMPTY),
    required("subtypes", &ROLES),
    optional("exclusive", &Shape::Bool),
    optional("exhaustive", &Shape::Bool)
];

const FORMAL_EXPRESSION: Shape = Shape::Either {
    expected: "a string or null",
    options: &[(is_text, &STRING), (|node| matches!(node.kind, Kind::Null), &Shape::Null)],
};

const TEXTUAL: Shape = family![
    required("expression", &NON_EMPTY),
    optional("formal_language", &Shape::Words(&["natural", "forml2"])),
    optional("formal_expression", &FORMAL_EXPRESSION)
];

static GUARDED: Shape = family![
    required("antecedent", &ATOMS),
    optional("negate", &ATOMS),
    optional("where", &WHERE),
    required("consequent", &CONSEQUENT)
];

static TOP_FAMILIES: &[(&str, &Shape)] = &[
    (
        "uniqueness",
        &family![
            required("scope", &EXTERNAL),
            required("role_refs", &list(&REF, 2)),
            optional("preferred", &Shape::Bool)
        ],
    ),
    ("mandatory-disjunctive", &family![required("role_refs", &list(&REF, 2))]),
    ("value", &VALUE),
    (
        "frequency",
        &family![
            required("scope", &EXTERNAL),
            required("role_refs", &list(&REF, 2)),
            required("bound", &BOUND)
        ],
    ),
    (
        "subset",
        &family![required("subset_role_seq", &SEQUENCE), required("superset_role_seq", &SEQUENCE)],
    ),
    ("equality", &TWO_SEQUENCES),
    ("exclusion", &TWO_SEQUENCES),
    ("exclusive-or", &family![required("role_seqs", &list(&SEQUENCE, 2))]),
    (
        "value-comparison",
        &family![
            required("operator", &OPERATOR),
            required("role_a", &REF),
            required("role_b", &REF)
        ],
    ),
    ("cardinality", &CARDINALITY),
    ("subtype-partition", &PARTITION),
    ("textual", &TEXTUAL),
    ("guarded", &GUARDED),
];

/// Whether the constraint's `type` is only among the `other` families.
fn belongs_among(node: &Node, other: &[(&str, &Shape)], own: &[(&str, &Shape)]) -> bool {
    let family = node.get("type").and_then(Node::as_text);
    let lists = |families: &[(&str, &Shape)]| families.iter().any(|it| Some(it.0) == family);
    !lists(own) && lists(other)
}

pub(super) static INLINE: Shape = Shape::Named(
    "inline_constraint",
    &Shape::Either {
        expected: "a mapping",
        options: &[
            (
                |node| belongs_among(node, TOP_FAMILIES, INLINE_FAMILIES),
                &Shape::Refused("this type of constraint belongs in the top-level `constraints`"),
            ),
            (is_map, &Shape::Tagged { key: "type", cases: INLINE_FAMILIES }),
        ],
    },
);

pub(super) static TOP: Shape = Shape::Named(
    "constraint",
    &Shape::Either {
        expected: "a mapping",
        options: &[
            (
                |node| belongs_among(node, INLINE_FAMILIES, TOP_FAMILIES),
                &Shape::Refused("this type of constraint belongs in a fact type's `constraints`"),
            ),
            (is_map, &Shape::Tagged { key: "type", cases: TOP_FAMILIES }),
        ],
    },
);
