use crate::{CLINIC, Run, Sandbox, open_clinic};

fn check(model: &str, name: &str, population: &str, flags: &str) -> Run {
    let sandbox = Sandbox::with(&[("model.yaml", model), (name, population)]);
    sandbox.gnd(&format!("check model.yaml {name} {flags}")).exits(3)
}

#[test]
fn every_fault_is_underlined_in_one_run() {
    let population = "facts:\n  stay: []\n  stays:\n    - {ward: \"Åland\", patient: \"41\"}\n";
    let run = check(&open_clinic(), "p.yaml", population, "");
    assert_eq!(run.underlined(), ["stay", "\"41\""]);
    assert!(run.lines("ERROR at $.facts.stay: ")[0].contains("stays"));
    run.says("[population:type-mismatch]").says("--> p.yaml:4:32");
}

#[test]
fn a_fault_inside_a_rule_is_underlined() {
    let sandbox = Sandbox::with(&[("m.yaml", &CLINIC.replace("stays(_", "stayz(_"))]);
    for flags in ["", "--trace", "--identity"] {
        assert_eq!(
            sandbox.gnd(&format!("validate m.yaml {flags}")).exits(3).underlined(),
            ["stayz"]
        );
    }
}

#[test]
fn a_long_line_is_cut_round_the_fault() {
    let rows = r#"{"patient": 1, "ward": "é"},"#.repeat(5000);
    let json = format!(r#"{{"facts": {{"stays": [{rows}{{"patient": true, "ward": "x"}},{rows}"#);
    let run = check(&open_clinic(), "p.json", &format!("{}]}}}}", json.trim_end_matches(',')), "");
    assert_eq!(run.underlined(), ["true"]);
    assert!(run.stdout.len() < 1000, "{}", run.stdout);
    run.says("--> p.json:1:140034");
}

#[test]
fn a_fault_at_the_very_end_or_in_an_empty_file_is_reported() {
    for text in ["", "{", "{\"facts\": \n", "{\"facts\": \"é"] {
        assert_eq!(check(&open_clinic(), "p.json", text, "").lines("ERROR").len(), 1);
    }
}

#[test]
fn a_source_line_cannot_send_escape_codes() {
    check(&open_clinic(), "p.json", "{\"facts\": \u{1b}[2J\u{9b}", "")
        .omits("\u{1b}")
        .omits("\u{9b}");
}

#[test]
fn no_line_of_data_is_quoted_under_redaction() {
    for row in [
        "{patient: 1, code: 7654321}",
        "{patient: one, code: \"7654321\"}",
        "{patient: 1, code: \"7654321\", extra: 1}",
        "{patient: 1, code: \"7654321\"",
    ] {
        let population = format!("facts: {{diagnosis: [{row}]}}");
        check(CLINIC, "p.yaml", &population, "").omits("7654321");
        check(CLINIC, "p.yaml", &population, "--unredacted").says("7654321");
    }
}

#[test]
fn issues_past_the_cap_are_counted() {
    let population = format!("facts: {{stays: [{}]}}", "{patient: x, ward: y},".repeat(7));
    let run = check(&open_clinic(), "p.yaml", &population, "--max-findings 2");
    assert_eq!(run.lines("ERROR").len(), 2);
    run.says("... and 5 more");
}

#[test]
fn a_blanked_failure_keeps_its_place_and_kind() {
    check(CLINIC, "p.json", "{\"facts\": {},}", "").says("p.json:1:13").says("PopulationLoadError");
}
