//! The rules on types and constraints, in the long form.

use gnd_model::{Family, Operand, Primitive};
use gnd_syntax::Scalar;

use crate::support::{constrained, expect, fact, harbour, load, with_fact};

fn inline(keys: &str) -> String {
    with_fact(&format!("constraints: [{{{keys}, CLAIM}}]"))
}

fn refs(roles: &str) -> String {
    let each = roles.split(' ').map(|role| role.split_once('.').unwrap());
    format!(
        "[{}]",
        each.map(|(fact, role)| format!("{{fact_type: {fact}, role: {role}}}"))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

fn guarded(rest: &str) -> String {
    constrained(&format!(
        "type: guarded, antecedent: [{{fact_type: stays, bind: {{b: $b, d: $d, s: $s}}}}], {rest}"
    ))
}

fn comparing(left: &str, right: &str) -> String {
    guarded(&format!("consequent: {{comparison: {{operator: =, left: {left}, right: {right}}}}}"))
}

#[test]
fn object_types() {
    let with = |keys| harbour(keys, "", "");
    expect(
        &with("id: tows, kind: value, primitive: String"),
        &["id-unique $.fact_types[id=tows] «tows»"],
    );
    expect(
        &with("id: t, kind: entity, subtype_of: [boot], inherits_reference: true"),
        &["subtype-ref $.object_types[id=t].subtype_of «boot» ... `boat`?"],
    );
    expect(
        &with("id: t, kind: entity, subtype_of: [t], inherits_reference: true"),
        &["subtype-cycle $.object_types[id=t].subtype_of"],
    );
    expect(
        &with("id: t, kind: entity, reference: {mode: external}"),
        &["external-ref-uc $.object_types[id=t].reference"],
    );
    expect(
        &with("id: t, kind: entity, reference: {mode: general, value_type: boat}"),
        &["reference-value-type $.object_types[id=t].reference.value_type «boat»"],
    );
    expect(
        &with("").replace("version: 4", "version: 2"),
        &["temporal-site $.object_types[4] «Duration»"],
    );
}

#[test]
fn a_primitive_is_inherited_even_where_the_identifier_is_not() {
    let domain = load(&harbour(
        "id: code, kind: value, primitive: Integer
id: rig, kind: entity, reference: {mode: popular, value_type: code}
id: both, kind: entity, subtype_of: [boat, rig], inherits_reference: true
id: ping, kind: entity, subtype_of: [pong], inherits_reference: true
id: pong, kind: entity, subtype_of: [ping, boat], inherits_reference: true",
        "",
        "",
    ));
    let named = |id| domain.object_type_named(id).unwrap();
    assert_eq!(
        (domain[named("both")].primitive, domain[named("both")].identifier),
        (Some(Primitive::Integer), None)
    );
    assert_eq!(domain[named("ping")].identifier, Some(named("nr")));
    assert_eq!(domain.members(named("nr")), ["nr", "boat", "ping", "pong"].map(named));
    assert_eq!(domain.members(named("pong")), ["pong", "ping"].map(named));
    assert_eq!(domain.object_type_named(""), None);
}

#[test]
fn fact_types() {
    let with = |keys: &str| harbour("", keys, "");
    expect(
        &with(&fact("f", &[("b", "baot")])),
        &["role-ref $.fact_types[id=f].roles[b] «baot» ... `boat`?"],
    );
    expect(
        &with(&fact("f", &[("b", "boat"), ("b", "nr")])),
        &["role-names-distinct $.fact_types[id=f].roles «b»"],
    );
    expect(
        &with(&fact("f", &[("b", "boat")]).replace("{boat}", "a {Ship}")),
        &["reading-placeholders $.fact_types[id=f].reading «{Ship}»"],
    );
    expect(
        &with(&fact("f", &[("b", "boat")]).replace("{boat}", "")),
        &["reading-placeholders $.fact_types[id=f].reading"],
    );
    expect(&with(&fact("f", &[("b", "boat")]).replace("{boat}", "{} {B-o-a-t:x}")), &[]);
    expect(&with_fact("arity: 3"), &["fact-type-arity $.fact_types[id=f].arity «3»"]);
    expect(
        &with_fact("depends_on: [f, tow]"),
        &["depends-on-ref $.fact_types[4].depends_on[1] «tow»"],
    );
    expect(&with_fact("objectified_as: x"), &["string-ref $.fact_types[id=f].objectified_as «x»"]);
    expect(&with_fact("sample_population: [{date: 1, duration_days: 2}]"), &[]);
}

#[test]
fn inline_constraints() {
    let at = |rule: &str, rest: &str| format!("{rule} $.fact_types[id=f].constraints[0]{rest}");
    expect(&inline("type: uniqueness, roles: [b, x]"), &[&at("string-ref", " «x»")]);
    expect(&inline("type: ring, variant: acyclic"), &[&at("ring-binary", "")]);
    expect(
        &inline("type: value-comparison, operator: =, role_a: x, role_b: y"),
        &[&at("string-ref", " «x»")],
    );
    expect(
        &inline("type: frequency, scope: internal, roles: [b], bound: {min: 2, max: 1}"),
        &[&at("count-bound-order", ".bound")],
    );
    expect(&inline("type: anchored, role: x"), &[&at("anchored-invalid", ".role «x»")]);
    expect(
        &inline("type: anchored, role: n, recognise: [time-fs, decimal]"),
        &[&at("anchored-invalid", ".recognise «decimal»")],
    );
}

#[test]
fn a_bare_operand_takes_the_type_that_it_faces() {
    let operand = |text: &str| {
        let domain = load(&inline(&format!(
            "type: value-comparison, operator: <, role_a: {{role: n}}, role_b: '{text}'"
        )));
        let Family::ValueComparison(_, _, right) = &domain.constraints[0].family else { panic!() };
        if let Operand::Bare(value) = right {
            Scalar::to_string(value)
        } else {
            format!("{right:?}")
        }
    };
    assert_eq!(["-1_000", "2.5", "NOW()"].map(operand), ["-1000", "\"2.5\"", "Clock"]);
    assert!(operand("b").starts_with("Role"));
}

#[test]
fn role_sequences() {
    let subset = |a, b| {
        constrained(&format!(
            "type: subset, subset_role_seq: {}, superset_role_seq: {}",
            refs(a),
            refs(b)
        ))
    };
    expect(
        &subset("name.b", "tows.x"),
        &["cross-ref $.constraints[0] «name» ... `named`?", "cross-ref $.constraints[0] «x»"],
    );
    expect(&subset("named.b", "tows.a tows.z"), &["role-seq-arity $.constraints[0]"]);
    expect(
        &subset("named.n", "tows.a"),
        &["role-seq-type-compat $.constraints[0] «{fact_type: tows, role: a}»"],
    );
    expect(
        &constrained(&format!(
            "type: mandatory-disjunctive, role_refs: {}",
            refs("named.n tows.a")
        )),
        &["disjunctive-subject-type $.constraints[0]"],
    );
    let race = fact("race", &[("a", "boat"), ("z", "boat"), ("d", "day")]);
    let external = format!(
        "constraints: [{{type: uniqueness, scope: external, role_refs: {}, CLAIM}}]",
        refs("race.d named.n")
    );
    expect(&harbour("", &race, &external), &["join-anchor-ambiguous $.constraints[0]"]);
    let durations = "type: value-comparison, operator: <, role_a: {fact_type: stays, role: s}, role_b: {fact_type: stays, role: b}";
    expect(&constrained(durations), &["temporal-comparison-type $.constraints[0]"]);
}

#[test]
fn ranges() {
    let value = |rest: &str| constrained(&format!("type: value, object_type: {rest}"));
    expect(&value("nr, range: {min: a}"), &["value-range-type $.constraints[0] «a»"]);
    expect(
        &value("day, ranges: [{min: 2031-01-01}, {max: 2031-02-30}]"),
        &["value-range-type $.constraints[0].ranges[1] «2031-02-30»"],
    );
    expect(
        &value("nr, range: {min: 9007199254740993, max: 9007199254740992.0}"),
        &["value-range-order $.constraints[0].range"],
    );
    let times = |range: &str| {
        value(&format!("day, range: {range}")).replace("primitive: Date", "primitive: DateTime")
    };
    expect(&times("{min: '2031-01-01T10:00+05:00', max: '2031-01-01T09:00Z'}"), &[]);
    expect(&times("{min: '0001-01-01T00:00+05:00', max: '9999-12-31T23:59-05:00'}"), &[]);
    expect(
        &times("{min: '2031-01-01T10:00', max: '2032-01-01T09:00Z'}"),
        &["value-range-order $.constraints[0].range ... zone"],
    );
}

#[test]
fn claims() {
    let partition = constrained("type: subtype-partition, supertype: boat, subtypes: [boat]");
    expect(&partition, &["partition-asserts-nothing $.constraints[0]"]);
    let claimed = |claim: &str| {
        constrained("type: value, object_type: nr, allowed: [1]")
            .replace("CLAIM", &format!("modality: alethic, {claim}"))
    };
    expect(
        &claimed("source: explicit, status: proposed, provenance: {}"),
        &["status-source $.constraints[0] «proposed»"],
    );
    expect(
        &claimed("source: sample, rationale: x, status: rejected, provenance: {}"),
        &["status-source $.constraints[0] «rejected»"],
    );
    expect(
        &claimed(
            "source: common-sense, rationale: x, status: proposed, provenance: {library_entry: x}",
        ),
        &["modality-policy $.constraints[0]"],
    );
    expect(
        &claimed(
            "source: induced, status: proposed, provenance: {induction: {method: m}}, remedy: Ask.",
        ),
        &[],
    );
    expect(
        &claimed(
            "source: imported, status: confirmed, provenance: {framework: a, artifact: a, commit: ' ', sha256: a, anchor: a, reviewed_in: ' '}",
        ),
        &[
            "imported-provenance $.constraints[0].provenance.commit",
            "imported-confirmed-reviewed $.constraints[0].provenance.reviewed_in",
        ],
    );
    expect(
        &constrained("type: textual, expression: Be kind."),
        &["textual-alethic $.constraints[0]"],
    );
}

#[test]
fn guard_atoms() {
    let atom = |atom: &str| guarded(&format!("consequent: {{atom: {{fact_type: {atom}}}}}"));
    expect(
        &atom("tow, bind: {a: $b}"),
        &["guarded-term-ref $.constraints[0].consequent.atom «tow»"],
    );
    expect(
        &atom("tows, bind: {a: $b}"),
        &["guarded-role-claim $.constraints[0].consequent.atom ... `z`"],
    );
    expect(
        &atom("tows, bind: {a: $b, z: $bb}"),
        &["guarded-consequent-ground $.constraints[0].consequent.atom.bind[z] «$bb» ... `$b`?"],
    );
    expect(&atom("tows, bind: {a: $b, z: $s}"), &["guarded-binding-type $.constraints[0] «$s»"]);
}

#[test]
fn guard_comparisons() {
    let at =
        |rule: &str, rest: &str| format!("{rule} $.constraints[0].consequent.comparison{rest}");
    expect(&comparing("$b", "x"), &[&at("guarded-comparison-type", " «")]);
    expect(&comparing("$b", "$d"), &[&at("guarded-comparison-type", " «")]);
    expect(&comparing("$b", "{date: 2031-01-01}"), &[&at("guarded-comparison-type", " «")]);
    expect(&comparing("$b", ".inf"), &[&at("term-non-finite-number", ".right")]);
    expect(&comparing("$d", "{date: 2031-02-30}"), &[&at("term-date-literal", ".right")]);
    expect(&comparing("$s", "{duration_days: 3.0}"), &[&at("term-duration-literal", ".right")]);
    expect(&comparing("{fn: abs, args: [$d]}", "1"), &[&at("term-argument-type", ".left")]);
    let wide =
        (0..8).fold("1".to_owned(), |term, _| format!("{{fn: add, args: [{term}, {term}]}}"));
    expect(&comparing(&wide, "1"), &[&at("term-node-budget", ".left")]);
    assert!(load(&comparing("{fn: date_add, args: [$d, $s]}", "{date: 2031-01-01}")).uses_calendar);
}

#[test]
fn exists() {
    let test = |test: &str| {
        guarded(&format!(
            "consequent: {{exists: {{atoms: [{{fact_type: named, bind: {{b: $b, n: $n}}}}], where: [{{operator: <, {test}}}]}}}}"
        ))
    };
    let at = |rule: &str, rest: &str| format!("{rule} $.constraints[0].consequent.exists{rest}");
    expect(&test("left: $n, right: 1"), &[&at("guarded-exists-where-type", ".where[0] ")]);
    expect(&test("left: $d, right: '2031-01-01'"), &[]);
    expect(
        &test("left: $x, right: 1"),
        &[
            &at("guarded-exists-where-bound", ".where[0] «$x»"),
            &at("term-unbound", ".where[0].left"),
        ],
    );
    expect(
        &test("left: {fn: abs, args: [$x]}, right: 1"),
        &[&at("guarded-exists-range", " «$x»"), &at("term-unbound", ".where[0].left")],
    );
    expect(
        &test("left: $d, right: {date: 2031-01-01}"),
        &[&at("temporal-site", ".where[0].right")],
    );
}

#[test]
fn filters_alternatives_and_membership() {
    let then = "consequent: {comparison: {operator: <, left: $b, right: 9}}";
    let negate =
        |bind: &str| guarded(&format!("negate: [{{fact_type: named, bind: {bind}}}], {then}"));
    expect(
        &negate("{b: $b, n: $n}"),
        &["guarded-filter-unbound $.constraints[0].negate[0].bind[n]"],
    );
    expect(&negate("{b: $b, n: $b}"), &["guarded-binding-type $.constraints[0].negate[0].bind[n]"]);
    let filter = |test: &str| guarded(&format!("where: [{{left: {test}}}], {then}"));
    expect(
        &filter("$x, operator: <, right: 1"),
        &["guarded-filter-unbound $.constraints[0].where[0].left"],
    );
    expect(
        &filter("$b, operator: <, right: x"),
        &["term-comparison-type $.constraints[0].where[0] "],
    );
    expect(
        &filter("$b, operator: in, right: [1, $b]"),
        &["membership-list $.constraints[0].where[0].right «$b»"],
    );
    expect(
        &filter("$b, operator: in, right: [1, x]"),
        &["membership-list $.constraints[0].where[0].right «x»"],
    );
    expect(
        &filter("$b, operator: not in, right: [1, 2.5, 1.0]"),
        &["membership-duplicate $.constraints[0].where[0].right «1.0»"],
    );
    let either = "consequent: {any_of: [{exists: {atoms: [{fact_type: named, bind: {b: $b, n: $n}}]}}, {absence: {fact_type: named, bind: {b: $b, n: $n}}}]}";
    expect(
        &guarded(either),
        &["guarded-consequent-ground $.constraints[0].consequent.any_of[1].absence.bind[n]"],
    );
}

#[test]
fn a_guard_literal_that_no_fact_can_hold_is_flagged() {
    let model = |values: &str, literal: &str| {
        let guard = format!(
            "type: guarded, antecedent: [{{fact_type: named, bind: {{b: $b, n: {literal}}}}}], consequent: {{absence: {{fact_type: tows, bind: {{a: $b, z: $b}}}}}}"
        );
        harbour(
            "",
            "",
            &format!(
                "constraints: [{{type: value, object_type: label, allowed: [{values}], CLAIM}}, {{{guard}, CLAIM}}]"
            ),
        )
    };
    expect(&model("Tern, Gull", "Tern"), &[]);
    expect(
        &model("Tern, Gull", "Tarn"),
        &[
            "guarded-literal-outside-domain $.constraints[1].antecedent[0].bind[n] «Tarn» ... \"Tern\"?",
        ],
    );
    expect(&model(&["a"; 100_001].join(","), "b"), &["guarded-literal-domain-work-limit"]);
}
