//! The rules on long-form operations.

use crate::support::{expect, fact, harbour};

const ASSERT: &str = "{assert: {fact_type: named, bind: {b: $b, n: $n}}}";

fn operation(fact_types: &str, effects: &str, rest: &str) -> String {
    let parameters = "[{name: b, object_type: boat}, {name: n, object_type: label}]";
    let keys = format!(
        "id: op, reading: go, parameters: {parameters}, effects: [{effects}], frame: {{modality: alethic}}"
    );
    harbour("", fact_types, &format!("operations: [{{{keys}, SOURCE, {rest}}}]"))
}

#[track_caller]
fn refused(model: &str, expected: &[&str]) {
    let expected: Vec<_> =
        expected.iter().map(|it| it.replace("OP", "$.operations[id=op]")).collect();
    expect(model, &expected.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn parameters_and_readings() {
    let changed = |from, to| operation("", ASSERT, "").replace(from, to);
    refused(
        &changed("{name: b, object_type: boat}", "{name: b, object_type: bot}"),
        &["op-param-ref OP.parameters[0] «bot»"],
    );
    refused(
        &changed("label}], eff", "label}, {name: b, object_type: nr}], eff"),
        &["op-param-names-distinct OP.parameters «b»"],
    );
    refused(&changed("reading: go", "reading: '{Boat} is {label:n}'"), &[]);
    for reading in ["reading: '{ship}'", "reading: '{boat:n}'", "reading: '{b} {boat}'"] {
        refused(&changed("reading: go", reading), &["op-reading-placeholders OP.reading"]);
    }
}

#[test]
fn effects() {
    let effect = |effect| operation("", effect, "");
    refused(
        &effect("{retract: {fact_type: name, bind: {b: $b}}}"),
        &["op-atom-ref OP.effects[0].retract «name»"],
    );
    refused(
        &effect("{retract: {fact_type: named, bind: {b: $}}}"),
        &["op-term-ref OP.effects[0].retract.bind[b] «$»"],
    );
    refused(
        &effect("{retract: {fact_type: named, bind: {b: $n}}}"),
        &["op-term-type-compat OP.effects[0].retract.bind[b]"],
    );
    refused(
        &effect("{assert: {fact_type: named, bind: {b: $b}}}"),
        &["op-effect-ground OP.effects[0].assert ... `n`"],
    );
    refused(
        &effect("{create: {object_type: boat, param: x}}"),
        &["op-create-param OP.effects[0].create «x»"],
    );
    refused(
        &effect("{create: {object_type: label, param: n}}"),
        &["op-create-ref-mode OP.effects[0].create «label»"],
    );
}

#[test]
fn effects_and_rules() {
    let derived = |kind: &str, reads: &str| {
        let rule = format!(
            "derivation_rule: {{body: [{{fact_type: {reads}, bind: {{a: $a, z: $z}}}}], head: {{b: $a}}}}"
        );
        format!("{}, derivation: {kind}, {rule}", fact("f", &[("b", "boat")]))
    };
    for kind in ["derived", "semiderived"] {
        let model =
            operation(&derived(kind, "tows"), "{assert: {fact_type: f, bind: {b: $b}}}", "");
        expect(
            &model,
            &[&format!("derivation-effect-on-{kind} $.operations[0].effects[0].assert")],
        );
    }
    let expected = [
        "derivation-term-ref",
        "derivation-dynamic-dependency-incomplete $.fact_types[id=f].derivation_rule",
    ];
    expect(&operation(&derived("derived", "nothing"), ASSERT, ""), &expected);
}

#[test]
fn obligations() {
    let precondition =
        "preconditions: [{id: p, require: [{fact_type: tows, bind: {a: $b}}], CLAIM}]";
    refused(
        &operation("", "{create: {object_type: boat, param: b}}", precondition),
        &["op-create-param OP.preconditions[0].require[0].bind[a]"],
    );
    let guess = precondition.replace("CLAIM", "modality: alethic, source: common-sense, rationale: x, status: proposed, provenance: {library_entry: x}");
    refused(&operation("", ASSERT, &guess), &["op-modality-policy OP.preconditions[0]"]);
    let dynamic = "dynamic_rules: [{id: p, op: '>', subject: {fact_type: draws, value_role: m, bind: {b: $b}}, CLAIM}]";
    let expected = [
        "op-obligation-ids-distinct OP.dynamic_rules[0] «p»",
        "op-dynamic-functional OP.dynamic_rules[0].subject",
        "op-dynamic-untouched OP.dynamic_rules[0].subject",
    ];
    refused(&operation("", ASSERT, &format!("{precondition}, {dynamic}")), &expected);
}
