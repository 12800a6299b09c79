//! Faults in rule text, and the exact text that each underlines.

use crate::support::{expect, issues, office, try_load, underlined};

#[track_caller]
fn refused(literals: &str, expected: &str) {
    let (rule, rest) = expected.split_once(' ').unwrap();
    let index = if rule.contains("syntax") || rule.ends_with("literal") { "[0]" } else { "" };
    let model = office(&format!("constraints:\n  c:\n    - {literals}"));
    expect(&model, &[&format!("{rule} $.constraints[id=c]{index} {rest}")]);
}

fn operation(keys: &str) -> String {
    office(&format!(
        "operations:\n  op:\n    parameters: expense who:person items:expense[]\n    {keys}"
    ))
}

#[test]
fn syntax() {
    refused("budget(_, $x), $x == 1", "rule-syntax «==» ... write `=`");
    refused("status(_, paid)", "rule-syntax «paid» ... `\"paid\"`");
    refused("status(_, 'paid')", "rule-syntax «'» ... double quotes");
    refused("status(_, _) and due(_, _)", "rule-syntax «and» ... comma");
    refused("status(_, \"paid\"", "rule-syntax «\"» ... found the end");
    refused("due(_, $d), $d < 2031-05-06", "rule-syntax «2031-05-06» ... date(");
    refused("budget(_, $x), rond($x, 0) = 1", "rule-syntax «rond» ... `round`?");
    refused("budget(_, $x), $x in [1, $x]", "rule-syntax «$x» ... constants");
    refused("sum(budget(_, _)) = 1", "rule-syntax «budget» ... not a function");
    refused("due(_, date(\"2031-02-30\"))", "term-date-literal «\"2031-02-30\"»");
}

#[test]
fn names_and_types() {
    refused("stats($e, _), $e > 1", "guarded-term-ref «stats» ... `status`?");
    refused("status(_)", "guarded-role-claim «status(_)» ... `expense`, `stage`");
    refused("status(\"41\", _)", "guarded-binding-type «\"41\"» ... write 41");
    refused("due(_, \"soon\")", "guarded-binding-type «\"soon\"»");
    refused("status(_, $x), budget($x, _)", "guarded-binding-type «$x» ... `stage`");
    refused("due(_, $d), $d < \"soon\"", "term-comparison-type «\"soon\"»");
    refused("due(_, $d), $d + 1 > 0", "term-argument-type «$d + 1» ... date_add");
    refused("status($e, _), $e in [1, \"2\"]", "membership-list «\"2\"»");
    refused("sum($p for budget($p, _)) > 0", "aggregate-input-type «$p»");
    refused("status(_, \"payd\")", "guarded-literal-outside-domain «\"payd\"» ... \"paid\"?");
}

#[test]
fn safety() {
    refused("budget($p, _)", "singleton-variable «$p»");
    refused("not budget($p, _), not share($p, _)", "term-unbound «$p»");
    refused("not above($p, $p), $p = \"kim\"", "term-unbound «$p»");
    refused("status($e + 1, _), $e > 0", "term-unbound «$e»");
    refused("sum($x for budget(_, $x)) > $x", "singleton-variable «$x» ... nothing gives");
    let alternatives = office(
        "constraints: {c: {any_of: [['budget($p, _)', 'share($p, _)'], ['budget($p, _)']]}}",
    );
    expect(&alternatives, &["singleton-variable $.constraints[id=c] «$p»"]);
}

#[test]
fn the_underline_follows_quotes_escapes_and_folded_lines() {
    let scalars = [
        r#"'budget("o''é", _), oops(1), 1 = 1'"#,
        r#""budget(\"\u00e9\\n\", _),\n oops(1), \"a\" = \"a\"""#,
        "budget(_, _),\n      oops(1),\n\n      1 = 1",
        ">- # why\n      budget(_, _),\n      oops(1),\n      1 = 1\n",
    ];
    for scalar in scalars {
        let found = issues(&office(&format!("constraints:\n  c:\n    - {scalar}")));
        assert_eq!(found.iter().map(underlined).collect::<Vec<_>>(), ["oops"], "{scalar}");
    }
}

#[test]
fn an_atom_that_yaml_split_gets_one_issue_with_the_mend() {
    expect(
        &office("constraints: {c: [claim(_, $p, 0), 'budget(_, _)']}"),
        &["unquoted-literal $.constraints[id=c][0] «claim(_, $p, 0)» ... single quotes"],
    );
    expect(
        &operation("effects: [{retract: budget($who, _)}]"),
        &["jsonschema:additionalProperties $.operations.op.effects[0] «_)» ... single quotes"],
    );
    let error = try_load(&office("constraints: {c: [status($e, \"paid\")]}")).unwrap_err();
    assert!(error.to_string().contains("single quotes"), "{error}");
}

#[test]
fn role_strings() {
    let fact = |roles: &str| office(&format!("  f: {roles}"));
    expect(&fact("a:persn"), &["role-ref $.fact_types[id=f].roles[a] «persn» ... `person`?"]);
    expect(&fact("person, day"), &["role-syntax $.fact_types[id=f].roles «person,» ... blanks"]);
    expect(&fact("person | day | ratio"), &["role-syntax $.fact_types[id=f].roles «|»"]);
    expect(
        &fact("n:Integer"),
        &["role-syntax $.fact_types[id=f].roles «n:Integer» ... declare a type"],
    );
    expect(&fact("a:day[]"), &["role-syntax $.fact_types[id=f].roles «a:day[]»"]);
    expect(&fact("person person"), &["role-names-distinct $.fact_types[id=f].roles «person»"]);
    expect(
        &fact("{roles: person day, reading: '{person} on {dy}'}"),
        &["reading-placeholders $.fact_types[id=f].reading «{dy}»"],
    );
    expect(
        &office("constraints: {status_key: ['status(_, _)']}"),
        &["id-unique $.constraints[id=status_key].id"],
    );
}

#[test]
fn an_allowed_value_of_the_wrong_type_is_flagged() {
    let model = "version: 6\nfact_types: {}\nobject_types: {zip: {primitive: String, allowed: [040, '041']}}";
    expect(model, &["value-allowed-type $.object_types[id=zip].allowed «040» ... quotes"]);
}

#[test]
fn rules() {
    let rule = |text: &str| office(&format!("rules:\n  - {text}"));
    expect(&rule("above($a, $b)"), &["rule-syntax $.rules[0] ... `if`"]);
    expect(&rule("above($a, _) if manages($a, _)"), &["derivation-head-role-claim $.rules[0] «_»"]);
    expect(&rule("above($a, $a) if manages(_, _)"), &["derivation-head-unbound $.rules[0] «$a»"]);
    expect(
        &rule("above($a, $b) if manages($a, $b), not above($b, $a)"),
        &["derivation-unstratified $.rules[0] «above»"],
    );
    expect(
        &rule("above($a, $b) if manages($a, $b), count(above($a, _)) < 3"),
        &["derivation-unstratified $.rules[0] «above»"],
    );
    expect(
        &rule("total($p, $x + 1) if total($p, $x)"),
        &["derivation-recursive-value-invention $.rules[0] «$x + 1»"],
    );
}

#[test]
fn operations() {
    let at = |rule: &str, rest: &str| format!("{rule} $.operations[id=op].{rest}");
    expect(
        &operation("preconditions: {p: ['status($expens, _)']}"),
        &[&at("singleton-variable", "preconditions.p «$expens» ... `$expense`?")],
    );
    expect(
        &operation("preconditions: {p: ['status($items, _)']}"),
        &[&at("op-term-ref", "preconditions.p «$items» ... relation")],
    );
    expect(
        &operation("preconditions: {p: ['status($who, _)']}"),
        &[&at("op-term-type-compat", "preconditions.p «$who»")],
    );
    expect(
        &operation("let: {a: 'count(status($b, _), due($b, _))', b: 1}").replace("due($b", "due(_"),
        &[&at("op-term-ref", "let.a «$b» ... above")],
    );
    expect(&operation("let: {who: 1}"), &[&at("op-param-names-distinct", "let.who")]);
    expect(&operation("use: [nothing]"), &[&at("condition-ref", "use[0] «nothing»")]);
    expect(
        &operation("effects: [assert: 'status($expense, _)']"),
        &[&at("op-effect-ground", "effects[0].assert «_»")],
    );
    expect(
        &operation("effects: [set: 'manages($who, $who)']"),
        &[&at("op-effect-key", "effects[0].set «manages»")],
    );
    expect(
        &operation("effects: [increase: 'claim($expense, $who, 1)']"),
        &[&at("op-effect-key", "effects[0].increase")],
    );
    expect(
        &operation("effects: [assert: 'items(0, $expense)']"),
        &[&at("op-atom-ref", "effects[0].assert «items»")],
    );
    expect(&operation("effects: [create: $items]"), &[&at("op-create-param", "effects[0].create")]);
    expect(
        &operation("").replace("items:", "due:"),
        &[&at("list-parameter-name", "parameters[2] «due»")],
    );
    expect(
        &operation(
            "effects: [retract: 'above(_, _)']\nrules: ['above($a, $b) if manages($a, $b)']",
        ),
        &[&at("derivation-effect-on-derived", "effects[0].retract")],
    );
}

#[test]
fn a_condition_is_checked_at_each_use() {
    let conditions = "conditions: {paid: ['status($expense, \"paid\")'], spare: ['due(_, _)']}";
    let model = office(&format!(
        "{conditions}\noperations: {{a: {{parameters: expense, use: [paid]}}, b: {{use: [paid]}}}}"
    ));
    expect(
        &model,
        &[
            "singleton-variable $.operations[id=b].use[0] «$expense»",
            "condition-unused $.conditions.spare",
        ],
    );
}

#[test]
fn size_limits_keep_the_stack_safe() {
    let first = |literals: String| {
        issues(&office(&format!("constraints: {{c: ['{literals}']}}")))[0].rule_id.1
    };
    assert_eq!(first(format!("{}1 = 1", "(".repeat(50_000))), "term-depth-budget");
    assert_eq!(first(format!("{}1 = 1", "- ".repeat(50_000))), "term-depth-budget");
    assert_eq!(first(format!("{}1 = 1", "1 + ".repeat(50_000))), "term-depth-budget");
    assert_eq!(first(format!("{}1 = 1", "1 < count(".repeat(200))), "term-depth-budget");
    assert_eq!(first(format!("{}1 = 1", "1 = 1, ".repeat(300))), "literal-budget");
    assert_eq!(first("1e99999 = 1".into()), "rule-syntax");
    let deepest = format!("{}1 = 1{}", "1 < count(".repeat(63), ")".repeat(63));
    expect(&office(&format!("constraints: {{c: ['{deepest}']}}")), &[]);
    expect(
        &office("constraints: {c: {type: value, object_type: money, allowed: [1e-9999]}}"),
        &["number-too-long"],
    );
}
