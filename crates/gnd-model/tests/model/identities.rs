//! The digests, against known values.

use gnd_syntax::sha256_hex;

use crate::support::{constrained, load, office};

#[track_caller]
fn check(model: &str, legacy: &str, canonical: &str) {
    let domain = load(model);
    assert_eq!(domain.legacy_digest(), format!("sha256:{legacy}"));
    assert_eq!(domain.identity().unwrap().digest, format!("sha256:{canonical}"));
}

const BERTHS: &str = r#"
object_types: [{id: berth, kind: value, primitive: Integer}]
fact_types: [{id: open, reading: "{berth} is open", roles: [{role_name: b, object_type: berth}]}]
"#;

#[test]
fn defaults_and_order() {
    let model = "fact_types: []\nobject_types: [{kind: value, id: berth, primitive: Integer}]\nversion: 1\ndeontic_notes: [{text: Mind the gap}]";
    check(
        model,
        "287a9ede6bc0feb64bb3464e1003cd81e251e0233e534d527218017226bad9fe",
        "0385ea407f35967bbdc359eb57f5d23121bb5a6220ace1f93f69c07edf565df7",
    );
    assert_eq!(
        load(model).operations_digest().unwrap(),
        "sha256:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"
    );
}

#[test]
fn scalars() {
    let model = r#"
version: 1
object_types: []
fact_types: []
source:
  s: ["bosun's", "'\"\\", "Åland\t\e\xa0", no]
  n: [1e16, 1e-5, 2.50, 0x10, 18446744073709551616, ~]
  t: [2031-05-06, 2031-05-06 07:30:00, 2031-05-06T07:30:00.5-03:30]
"#;
    check(
        model,
        "728571ac9d98d66efdaa8248a4b63c58bc4674cbee7e5769925c0871856ab46d",
        "50cb25e727296b6901c8470a469b869facb34139bd1fb4da42eeb17c516cbc9c",
    );
}

#[test]
fn operations() {
    let operations = "operations:
  - {id: shut, reading: shut, parameters: [{name: b, object_type: berth}],
     effects: [{retract: {fact_type: open, bind: {b: $b}}}], frame: {modality: alethic},
     source: explicit, status: confirmed, provenance: {on: 2031-05-06}}";
    let domain = load(&format!("version: 2{BERTHS}{operations}"));
    assert_eq!(
        domain.operations_digest().unwrap(),
        "sha256:dd63135fb8e2efed0173dc5d85114ebf817454e4226c72b5e23542561541efa7"
    );
    assert_eq!(domain.legacy_digest(), load(&format!("version: 2{BERTHS}")).legacy_digest());
    let domain = load(&format!("version: 2{BERTHS}{}", operations.replace("2031-05-06", ".nan")));
    let issue = domain.operations_digest().unwrap_err();
    assert_eq!(
        (issue.rule_id.1, &*issue.path),
        ("operations-digest-unrepresentable", "$.operations[0].provenance.on")
    );
}

#[test]
fn references() {
    let entry = "{id: r, path: r.json, fact_types: [open], sha256: c6f7440024f8816f6fa14199fa150a43b945a2687d2702c59ae8677791f93445}";
    let digest = "6903781f29956538eae95d519efafe02ba74c2bfd3faa74f98f9c21d5ab81c69";
    check(
        &format!("version: 4\nmodel_id: quay{BERTHS}reference_populations: [{entry}]"),
        digest,
        digest,
    );
}

#[test]
fn an_unquoted_range_end_hashes_as_its_text() {
    let digest = |end: &str| {
        load(&constrained(&format!("type: value, object_type: day, range: {{min: {end}}}")))
            .legacy_digest()
            .to_owned()
    };
    assert_eq!(digest("2031-05-06"), digest("'2031-05-06'"));
}

#[test]
fn a_non_finite_number_has_no_identity() {
    let domain = load(&format!("version: 1{BERTHS}source: {{x: .inf}}"));
    let issue = domain.identity().unwrap_err();
    assert_eq!(
        (issue.rule_id.to_string().as_str(), &*issue.path),
        ("model:identity-unrepresentable", "$.source.x")
    );
}

#[test]
fn version_6_hashes_the_whole_document() {
    let json = "{\"identity_version\":3,\"model\":{\"fact_types\":{},\"object_types\":{\"a\":\"Date\"},\"version\":6}}\n";
    let digest = sha256_hex(json.as_bytes());
    check("version: 6\nobject_types: {a: Date}\nfact_types: {}", &digest, &digest);
    let digest = |fact: &str| {
        let domain = load(&office(&format!(
            "conditions: {{c: ['{fact}(_, _)']}}\noperations: {{op: {{use: [c]}}}}"
        )));
        domain.operations_digest().unwrap().to_owned()
    };
    assert_ne!(digest("due"), digest("status"));
}
