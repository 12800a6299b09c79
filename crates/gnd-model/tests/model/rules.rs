//! Structured derivation rules.

use crate::support::{expect, fact, harbour, load, with_fact};

const TOWS: &str = "{fact_type: tows, bind: {a: $a, z: $z}}";
const RULE: &str = "$.fact_types[4].derivation_rule";

fn derived(rule: &str) -> String {
    with_fact(&format!("derivation: derived, derivation_rule: {{{rule}}}").replace("TOWS", TOWS))
}

#[track_caller]
fn refused(rule: &str, expected: &[&str]) {
    let expected: Vec<_> =
        expected.iter().map(|it| it.replace(" R", &format!(" {RULE}"))).collect();
    expect(&derived(rule), &expected.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn atoms() {
    let body = |atoms: &str| format!("head: {{b: $a, n: 1}}, body: [TOWS{atoms}]");
    refused(&body(", {fact_type: tow, bind: {a: $a}}"), &["derivation-term-ref R.body[1] «tow»"]);
    refused(
        &body(", {fact_type: tows, bind: {a: $a, x: 1}}"),
        &["derivation-term-ref R.body[1].bind[x]", "derivation-role-claim R.body[1] "],
    );
    refused(
        &body(", {fact_type: tows, bind: {a: 1, z: $q}}"),
        &["derivation-body-component-unused R.body «{fact_type: tows, bind: {a: 1"],
    );
    refused(
        &body(", {fact_type: named, bind: {b: $a, n: $z}}"),
        &["derivation-term-type R.body[1].bind[n] «$z»"],
    );
    refused(
        &body("], negate: [{fact_type: tows, bind: {a: $z, z: $q}}"),
        &["derivation-negate-unbound R.negate[0].bind[z] «$q»"],
    );
    refused(
        &body("], negate: [{fact_type: f, bind: {b: $z, n: 1}}"),
        &["derivation-unstratified R.negate[0] «f»"],
    );
}

#[test]
fn heads() {
    let head = |n: &str| format!("body: [TOWS], head: {{b: $a{n}}}");
    refused(&head(""), &["derivation-head-role-claim R.head ... `n`"]);
    refused(&head(", n: $q"), &["derivation-head-unbound R.head[n] «$q»"]);
    refused(&head(", n: x"), &["derivation-head-term-type R.head[n] «x»"]);
    refused(&head(", n: {fn: add, args: [$z, 0.5]}"), &["derivation-head-needs-round R.head[n]"]);
    refused(
        &head(", n: {fn: div, args: [$z, 2]}"),
        &["derivation-float-head-unquantized R.head[n]"],
    );
    refused(&head(", n: {fn: mod, args: [$z, 0.5]}"), &["term-argument-type R.head[n]"]);
    refused(
        "body: [{fact_type: f, bind: {b: $a, n: $n}}], head: {b: $a, n: {fn: neg, args: [$n]}}",
        &["derivation-recursive-value-invention R.head[n]"],
    );
}

#[test]
fn a_shared_where_counts_before_a_clauses_own() {
    let rule = "head: {b: $a, n: 1}, where: [{operator: <, left: $a, right: x}], clauses: [{body: [TOWS], where: [{operator: <, left: $q, right: 1}]}]";
    let expected = [
        "derivation-term-unbound $.fact_types.f.derivation_rule.clauses[0].where[1].left «$q»",
        "term-comparison-type $.fact_types.f.derivation_rule.clauses[0].where[0] ",
    ];
    expect(&derived(rule), &expected);
}

#[test]
fn aggregates() {
    let rule = |aggregate: &str, rest: &str| {
        format!("body: [TOWS], aggregate: {{fn: {aggregate}}}, head: {{b: $a, n: $t}}{rest}")
    };
    refused(&rule("sum, of: $z, over: [$z], as: $t", ""), &[]);
    refused(
        &rule("count, of: $q, over: [$q], as: $t", ""),
        &["aggregate-over-unbound R.aggregate «$q»"],
    );
    refused(
        &rule("count, of: $q, over: [$z], as: $t", ""),
        &["aggregate-of-unbound R.aggregate «$q»"],
    );
    refused(
        &rule("count, of: $z, over: [$z], as: $z", "").replace("$t", "1"),
        &["aggregate-as-not-fresh R.aggregate «$z»"],
    );
    refused(
        &rule("count, of: $z, over: [$z], as: $u", ""),
        &["aggregate-head-scope R.aggregate «$t»"],
    );
    refused(
        &rule("sum, of: 0.5, over: [$z], as: $t", ""),
        &["aggregate-input-type R.aggregate «0.5»"],
    );
    refused(
        &rule("avg, of: $z, over: [$z], as: $t", ""),
        &["aggregate-head-needs-round R.aggregate «$t»"],
    );
    refused(
        &rule("sum, of: $z, over: [$z], as: $t", ", where: [{operator: <, left: $z, right: 1}]"),
        &["aggregate-where-scope R.aggregate «$z»", "derivation-term-unbound R.where[0].left"],
    );
}

#[test]
fn declarations() {
    let rule = format!("derivation_rule: {{body: [{TOWS}], head: {{b: $a, n: 1}}}}");
    let expected = [
        "derivation-rule-shape $.fact_types[id=f].derivation",
        "derivation-rule-shape $.fact_types[id=f].storage",
    ];
    expect(&with_fact(&format!("storage: stored, {rule}")), &expected);
    expect(
        &harbour(&format!("id: t, kind: value, primitive: Date, {rule}"), "", ""),
        &["derivation-structured-on-object-type $.object_types[6].derivation_rule"],
    );
    let prose = with_fact(&format!("derivation: derived, {rule}"))
        .replace("id: tows,", "id: tows, derivation: derived, derivation_rule: By eye.,");
    expect(&prose, &[&format!("derivation-opaque-dependency {RULE}.body[0]")]);
}

#[test]
fn a_role_may_be_called_date() {
    let rule = "derivation: derived, derivation_rule: {body: [{fact_type: stays, bind: {b: $b, d: $d, s: $s}}], head: {date: $d}}";
    let domain = load(&harbour("", &format!("{}, {rule}", fact("f", &[("date", "day")])), ""));
    assert_eq!(domain.components.len(), 1);
}
