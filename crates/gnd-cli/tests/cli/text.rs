use serde_json::{Value, json};

use crate::{CLINIC, Run, Sandbox, open_clinic};

fn check(model: &str, facts: &Value, flags: &str) -> Run {
    let population = json!({"facts": facts}).to_string();
    let sandbox = Sandbox::with(&[("model.yaml", model), ("p.json", &population)]);
    sandbox.gnd(&format!("check model.yaml p.json {flags}"))
}

fn stays(wards: &[&str]) -> Value {
    let rows = wards.iter().enumerate().map(|(at, ward)| json!({"patient": at, "ward": ward}));
    json!({"stays": Value::from_iter(rows), "diagnosis": []})
}

#[test]
fn a_failure_comes_with_its_rows_remedy_and_place() {
    check(&open_clinic(), &stays(&["east", "attic"]), "")
        .exits(1)
        .says("BLOCKING (alethic)\n[fail] constraints[open_wards]: ")
        .says("attic")
        .says("    remedy: Use an open ward.\n    --> model.yaml:")
        .says("pass=1 fail=1 warning=0 unchecked=0 vacuous=1");
}

#[test]
fn long_lists_are_cut_with_their_true_total() {
    let facts = stays(&["attic"; 25]);
    let run = check(&open_clinic(), &facts, "").says("... and 15 more");
    assert_eq!(run.lines("    * ").len(), 11);
    check(&open_clinic(), &facts, "--max-findings 20").says("... and 5 more");
}

#[test]
fn a_value_cannot_forge_a_line_or_send_escape_codes() {
    let ward = "x\n[pass] forged\rACCEPTED\u{1b}[31m\u{85}\u{2028}\u{202e}";
    let run = check(&open_clinic(), &stays(&[ward]), "").exits(1).says("forged");
    assert!(run.lines("[pass]").is_empty());
    assert!(!run.stdout.contains(['\r', '\u{1b}', '\u{85}', '\u{2028}', '\u{202e}']));
}

#[test]
fn a_pipe_gets_no_colour() {
    let sandbox = Sandbox::example("bookrec");
    let mut command = sandbox.command("check model.orm.yaml bad.pop.yaml");
    Run::from(command.env("CLICOLOR_FORCE", "1").output().unwrap()).exits(1).omits("\u{1b}");
}

#[test]
fn redacted_values_stay_hidden() {
    let rows = json!([{"patient": 1, "code": "SECRET-A"}, {"patient": 1, "code": "SECRET-B"}]);
    let facts = json!({"stays": [], "diagnosis": rows});
    check(CLINIC, &facts, "").exits(1).says("[fail]").omits("SECRET");
    check(CLINIC, &facts, "--unredacted").exits(1).says("SECRET-B");
}

#[test]
fn admission_ends_with_a_line_for_each_row() {
    let run = check(&open_clinic(), &stays(&["attic", "east"]), "--admission").exits(1);
    let end = "ADMITTED stays[1]\nBLOCKED stays[0]: constraints[open_wards]\n";
    assert!(run.stdout.ends_with(end), "{}", run.stdout);
}

const LAMPS: &str = "
version: 6
object_types: {lamp: Integer}
fact_types: {lit: lamp, bright: lamp}
rules: ['bright($lamp) if lit($lamp)']
constraints: {no_zero: ['not lit(0)']}
operations:
  light: {parameters: lamp, effects: [assert: lit($lamp)]}
";

fn light(pre: &Value, lamps: impl Iterator<Item = u32>) -> Run {
    let calls = lamps.map(|lamp| json!({"op": "light", "bindings": {"lamp": lamp}}));
    let sandbox = Sandbox::with(&[
        ("model.yaml", LAMPS),
        ("pre.json", &json!({"facts": pre}).to_string()),
        ("calls.json", &Value::from_iter(calls).to_string()),
    ]);
    sandbox.write("steps.json", &sandbox.gnd("pin model.yaml calls.json").exits(0).stdout);
    sandbox.gnd("check model.yaml --pre pre.json --steps steps.json")
}

#[test]
fn a_standing_violation_is_printed_once() {
    let run = light(&json!({"lit": []}), 0..3).exits(1).says("as above: constraints[no_zero]");
    assert_eq!(run.lines("[fail]").len(), 1);
    assert_eq!(run.lines("STEP").len(), 3);
}

#[test]
fn a_walk_shows_a_false_derived_claim() {
    let pre = json!({"lit": [{"lamp": 1}], "bright": []});
    let run = light(&pre, 2..3).exits(1).says("[fail] derivation:bright: ");
    run.says("(derived-extension-incomplete)").says("derived + bright(lamp=2)");
}

#[test]
fn a_long_walk_prints_neither_every_step_nor_the_whole_state() {
    let run = light(&json!({"lit": [{"lamp": 999}]}), 1..200).exits(0).omits("lamp=999");
    assert!(run.says("COMPUTED POST: 200 rows").stdout.lines().count() < 25);
}
