//! Atoms, terms, comparisons and structured rules, in the long form.

use gnd_syntax::Node;

use super::{ID, is_id, is_list, is_map, is_scalar, is_text};
use crate::shape::Rule::{ExactlyOne, Forbid};
use crate::shape::{
    Group, NON_EMPTY, STRING, Shape, keys, list, optional, record, required, rules, set,
};
use crate::{Fold, MAX_DAYS, Operator, Word};

pub(super) const OPERATOR: Shape = Shape::Words(Operator::WORDS);

pub(super) const BIND: Shape = Shape::Table { key: &ID, value: &Shape::Scalar, min: 1 };

pub(super) const ATOM: Shape =
    Shape::Named("atom", &record(&[keys(&[required("fact_type", &ID), required("bind", &BIND)])]));

pub(super) const ATOMS: Shape = list(&ATOM, 1);

macro_rules! call {
    ($arity:literal) => {
        record(&[keys(&[
            required("fn", &STRING),
            required(
                "args",
                &Shape::List { item: &TERM, min: $arity, max: $arity, distinct: false },
            ),
        ])])
    };
}

static UNARY: Shape = Shape::Named("unary_call", &call!(1));
static BINARY: Shape = Shape::Named("binary_call", &call!(2));

static CALL: Shape = Shape::Tagged {
    key: "fn",
    cases: &[
        ("add", &BINARY),
        ("sub", &BINARY),
        ("mul", &BINARY),
        ("div", &BINARY),
        ("mod", &BINARY),
        ("round", &BINARY),
        ("date_add", &BINARY),
        ("date_sub", &BINARY),
        ("neg", &UNARY),
        ("abs", &UNARY),
        ("sqrt", &UNARY),
        ("floor", &UNARY),
        ("ceil", &UNARY),
        ("haversine", &call!(4)),
    ],
};

const DATE: Shape = record(&[keys(&[required("date", &Shape::Dated(&DAY))])]);

const DAY: Shape = Shape::Pattern {
    regex: "^[0-9]{4}-[0-9]{2}-[0-9]{2}$",
    test: |text| {
        let fits = |(at, byte): (usize, u8)| {
            if at == 4 || at == 7 { byte == b'-' } else { byte.is_ascii_digit() }
        };
        text.len() == 10 && text.bytes().enumerate().all(fits)
    },
    meaning: "a date written YYYY-MM-DD",
};

const DAYS: Shape = record(&[keys(&[required(
    "duration_days",
    &Shape::Int { min: Some(0), max: Some(MAX_DAYS as i64) },
)])]);

static TERM: Shape = Shape::Named(
    "term",
    &Shape::Either {
        expected: "a string, a number, a boolean or a function call",
        options: &[
            (is_scalar, &Shape::Scalar),
            (|node| node.get("date").is_some(), &DATE),
            (|node| node.get("duration_days").is_some(), &DAYS),
            (is_map, &CALL),
        ],
    },
);

const CONSTANT: Shape = Shape::Either {
    expected: "a string, a number, a boolean, {date} or {duration_days}",
    options: &[
        (is_scalar, &Shape::Scalar),
        (|node| node.get("date").is_some(), &DATE),
        (|node| node.get("duration_days").is_some(), &DAYS),
    ],
};

static MEMBERSHIP: Shape = record(&[keys(&[
    required("operator", &Shape::Words(&["in", "not in"])),
    required("left", &TERM),
    required("right", &Shape::List { item: &CONSTANT, min: 1, max: 1024, distinct: false }),
])]);

static ORDERING: Shape = record(&[keys(&[
    required("operator", &OPERATOR),
    required("left", &TERM),
    required("right", &TERM),
])]);

fn is_membership(node: &Node) -> bool {
    matches!(node.get("operator").and_then(Node::as_text), Some("in" | "not in"))
        || node.get("right").is_some_and(is_list)
}

static COMPARISON: Shape = Shape::Named(
    "comparison",
    &Shape::Either {
        expected: "a mapping",
        options: &[(is_membership, &MEMBERSHIP), (is_map, &ORDERING)],
    },
);

pub(super) static WHERE: Shape = list(&COMPARISON, 1);

static ALTERNATIVE: Shape = Shape::Named(
    "consequent",
    &record(&[
        keys(&[
            optional("atom", &ATOM),
            optional("absence", &ATOM),
            optional("comparison", &COMPARISON),
            optional(
                "exists",
                &record(&[keys(&[required("atoms", &ATOMS), optional("where", &WHERE)])]),
            ),
        ]),
        rules(&[ExactlyOne(&["atom", "absence", "comparison", "exists"])]),
    ]),
);

pub(super) static CONSEQUENT: Shape = Shape::Either {
    expected: "a mapping",
    options: &[
        (
            |node| node.get("any_of").is_some(),
            &record(&[keys(&[required("any_of", &list(&ALTERNATIVE, 2))])]),
        ),
        (is_map, &ALTERNATIVE),
    ],
};

const VARIABLE: Shape = Shape::Pattern {
    regex: "^\\$[a-z][a-z0-9_]*$",
    test: |text| text.strip_prefix('$').is_some_and(is_id),
    meaning: "a variable: `$` and an id",
};

static AGGREGATE: Shape = record(&[keys(&[
    required("fn", &Shape::Words(Fold::WORDS)),
    required("of", &TERM),
    required("over", &set(&VARIABLE, 1)),
    required("as", &VARIABLE),
])]);

static HEAD: Shape = Shape::Table { key: &ID, value: &TERM, min: 1 };

static BODY: Group =
    keys(&[required("body", &ATOMS), optional("negate", &ATOMS), optional("where", &WHERE)]);

static SHARED: Group = keys(&[optional("where", &WHERE), optional("aggregate", &AGGREGATE)]);

static SINGLE_CLAUSE: Shape =
    record(&[BODY, keys(&[required("head", &HEAD), optional("aggregate", &AGGREGATE)])]);

static HEADLESS_CLAUSE: Shape = record(&[
    BODY,
    keys(&[optional("head", &Shape::Any)]),
    rules(&[Forbid(&["head"], "the rule already has one `head` for all its clauses")]),
]);

static SHARED_HEAD: Shape = record(&[
    keys(&[required("head", &HEAD), required("clauses", &list(&HEADLESS_CLAUSE, 1))]),
    SHARED,
]);

static OWN_HEADS: Shape = record(&[
    keys(&[required("clauses", &list(&record(&[BODY, keys(&[required("head", &HEAD)])]), 1))]),
    SHARED,
]);

pub(super) static RULE: Shape = Shape::Named(
    "derivation_rule",
    &Shape::Either {
        expected: "a string or a structured rule",
        options: &[
            (is_text, &NON_EMPTY),
            (|node| node.get("clauses").is_some() && node.get("head").is_some(), &SHARED_HEAD),
            (|node| node.get("clauses").is_some(), &OWN_HEADS),
            (is_map, &SINGLE_CLAUSE),
        ],
    },
);
