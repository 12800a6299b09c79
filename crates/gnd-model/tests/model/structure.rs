//! Faults of structure are reported at their own path.

use gnd_model::LoadError;

use crate::support::{constrained, expect, harbour, load, try_load, with_fact};

const EMPTY: &str = "object_types: []\nfact_types: []\n";

#[test]
fn root_keys() {
    expect(EMPTY, &["jsonschema:required $ ... `version`"]);
    expect("version: 1\nobject_types: []", &["jsonschema:required $ ... `fact_types`"]);
    expect(
        &format!("version: '1'\n{EMPTY}"),
        &["jsonschema:enum $.version «'1'» ... without quotes"],
    );
    expect(&format!("version: 7\n{EMPTY}"), &["jsonschema:enum $.version «7»"]);
    expect(
        &format!("version: 1\n{EMPTY}constrains: []"),
        &["jsonschema:additionalProperties $ «constrains» ... `constraints`?"],
    );
    expect(&format!("version: 1\n{EMPTY}model_id: ''"), &["jsonschema:minLength $.model_id"]);
    expect(
        &format!("version: 1\n{EMPTY}model_id: 2031-05-06"),
        &["jsonschema:type $.model_id ... quotes"],
    );
    expect(
        &format!("version: 1\n{EMPTY}source: {{a-b: {{1: x}}}}"),
        &["jsonschema:propertyNames $.source['a-b'] «1»"],
    );
    expect(
        &format!("version: 1\n{EMPTY}rejected_proposals: [{{status: proposed}}]"),
        &[
            "jsonschema:const $.rejected_proposals[0].status",
            "jsonschema:anyOf $.rejected_proposals[0]",
        ],
    );
    assert_eq!(load(&format!("version: 2.0\n{EMPTY}")).version, 2);
}

#[test]
fn even_an_empty_section_needs_its_version() {
    expect(&format!("version: 1\n{EMPTY}operations: []"), &["jsonschema:enum $.version «1»"]);
    expect(
        &format!("version: 3\n{EMPTY}reference_populations: []"),
        &["jsonschema:const $.version «3»"],
    );
    expect(
        "version: 4\nobject_types: {a: String}\nfact_types: []",
        &["jsonschema:type $.object_types ... `version: 6`"],
    );
}

#[test]
fn object_types() {
    let with = |keys| harbour(keys, "", "");
    expect(
        &with("id: Pier, kind: value, primitive: String"),
        &["jsonschema:pattern $.object_types[6].id «Pier»"],
    );
    expect(
        &with(r#"id: "pier\n", kind: value, primitive: String"#),
        &["jsonschema:pattern $.object_types[6].id"],
    );
    expect(
        &with("id: p, kind: value, primitive: string"),
        &["jsonschema:enum $.object_types[6].primitive ... `String`?"],
    );
    expect(
        &with("id: p, kind: entity"),
        &["jsonschema:required $.object_types[6] ... `reference`"],
    );
    expect(
        &with("id: p, kind: entity, subtype_of: [boat]"),
        &["jsonschema:required $.object_types[6] ... `inherits_reference`"],
    );
    expect(
        &with("id: p, kind: entity, reference: {mode: external, unit: m}"),
        &["jsonschema:not $.object_types[6].reference «m»"],
    );
}

#[test]
fn constraints() {
    expect(&constrained("type: subsett"), &["jsonschema:enum $.constraints[0].type ... `subset`?"]);
    expect(
        &constrained("type: ring, variant: acyclic"),
        &["jsonschema:type $.constraints[0] ... a fact type's"],
    );
    expect(
        &constrained("type: value, object_type: nr, allowed: [1], range: {min: 1}"),
        &["jsonschema:oneOf $.constraints[0]"],
    );
    expect(
        &constrained("type: value, object_type: nr, allowed: []"),
        &["jsonschema:minItems $.constraints[0].allowed"],
    );
    expect(
        &constrained("type: cardinality, scope: object, object_type: nr, bound: {min: -1}"),
        &["jsonschema:minimum $.constraints[0].bound.min «-1»"],
    );
    let guess = constrained("type: textual, expression: x").replace(
        "CLAIM",
        "modality: deontic, source: llm-inferred, status: proposed, provenance: {}",
    );
    expect(
        &guess,
        &[
            "jsonschema:required $.constraints[0] ... `rationale`",
            "jsonschema:required $.constraints[0].provenance",
        ],
    );
}

#[test]
fn a_fault_deep_in_a_rule_is_reported_there() {
    let rule = |head| {
        with_fact(&format!(
            "derivation: derived, derivation_rule: {{body: [{{fact_type: tows, bind: {{a: $a}}}}], head: {head}}}"
        ))
    };
    expect(
        &rule("{n: {fn: abs, args: [1, 2]}}"),
        &["jsonschema:maxItems $.fact_types[4].derivation_rule.head.n.args"],
    );
    expect(
        &rule("{n: {fn: sqr, args: [1]}}"),
        &["jsonschema:enum $.fact_types[4].derivation_rule.head.n.fn ... `sqrt`?"],
    );
    expect(&rule("{}"), &["jsonschema:minProperties $.fact_types[4].derivation_rule.head"]);
    expect(
        &with_fact("depends_on: [tows, tows]"),
        &["jsonschema:uniqueItems $.fact_types[4].depends_on"],
    );
}

#[test]
fn yaml_that_would_change_its_meaning_is_refused() {
    let deep = format!("{}{}", "[".repeat(70), "]".repeat(70));
    for value in ["2031-02-30", "!!binary aGk=", "!custom x", r#""\ud800""#, &deep] {
        let result = try_load(&format!("version: 1\n{EMPTY}source: {{x: {value}}}"));
        assert!(matches!(result, Err(LoadError::Syntax(_))), "{value}");
    }
    assert!(matches!(
        try_load(&format!("%YAML 1.1\n---\nversion: 1\n{EMPTY}")),
        Err(LoadError::Syntax(_))
    ));
}

#[test]
fn yaml_scalars_keep_their_plain_meaning() {
    let digest = |values| {
        load(&format!("version: 1\n{EMPTY}source: {{x: [{values}]}}")).legacy_digest().to_owned()
    };
    assert_eq!(digest("=, <<, !!str 1, &k true"), digest("'=', '<<', '1', true"));
}

#[test]
fn a_model_past_the_size_limit_is_refused_by_name() {
    let Err(LoadError::Invalid { issues, .. }) =
        gnd_model::load("m.yaml", vec![b' '; (16 << 20) + 1], None)
    else {
        panic!()
    };
    assert!(issues[0].message.contains("16 MiB"));
}
