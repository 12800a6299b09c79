//! A small harbour to build test models on, and ways to look at issues.

use gnd_model::{Domain, LoadError};
use gnd_syntax::Issue;

const SOURCE: &str = "source: explicit, status: confirmed, provenance: {}";

pub(crate) fn try_load(text: &str) -> Result<Domain, LoadError> {
    let text = text.replace("CLAIM", "modality: alethic, SOURCE").replace("SOURCE", SOURCE);
    gnd_model::load("m.yaml", text.into(), None)
}

#[track_caller]
pub(crate) fn load(text: &str) -> Domain {
    try_load(text).unwrap_or_else(|error| panic!("{error}: {:#?}", summaries(&issues(text))))
}

/// Errors, then warnings.
#[track_caller]
pub(crate) fn issues(text: &str) -> Vec<Issue> {
    match try_load(text) {
        Ok(domain) => domain.warnings,
        Err(LoadError::Invalid { issues, warnings }) => [issues, warnings].concat(),
        Err(other) => panic!("{other}"),
    }
}

pub(crate) fn underlined(issue: &Issue) -> &str {
    let place = issue.place.as_ref().unwrap();
    &place.source.text()[place.span.range()]
}

/// `RULE PATH «UNDERLINED» MESSAGE`, with no prefix on a semantic rule.
pub(crate) fn summaries(issues: &[Issue]) -> Vec<String> {
    let summary =
        |it: &Issue| format!("{} {} «{}» {}", it.rule_id, it.path, underlined(it), it.message);
    issues.iter().map(|issue| summary(issue).replace("semantic:", "")).collect()
}

/// Asserts that the model has exactly these issues. Each is given as the start of its summary,
/// and then optionally ` ... ` and a part of its message.
#[track_caller]
pub(crate) fn expect(text: &str, expected: &[&str]) {
    let found = summaries(&issues(text));
    let matches = |(found, expected): (&String, &&str)| {
        let (start, part) = expected.split_once(" ... ").unwrap_or((expected, ""));
        found.starts_with(start) && found.contains(part)
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(matches),
        "expected {expected:#?}\nfound {found:#?}"
    );
}

/// A long-form model with more object types, more fact types and more root keys.
pub(crate) fn harbour(object_types: &str, fact_types: &str, rest: &str) -> String {
    let fact = |id: &str, roles: &[(&str, &str)]| format!("  - {{{}}}\n", fact(id, roles));
    [
        "version: 4\nobject_types:\n",
        "  - {id: nr, kind: value, primitive: Integer}\n",
        "  - {id: label, kind: value, primitive: String}\n",
        "  - {id: metres, kind: value, primitive: Float}\n",
        "  - {id: day, kind: value, primitive: Date}\n",
        "  - {id: span, kind: value, primitive: Duration}\n",
        "  - {id: boat, kind: entity, reference: {mode: popular, value_type: nr}}\n",
        &item(object_types),
        "fact_types:\n",
        &fact("named", &[("b", "boat"), ("n", "label")]),
        &fact("draws", &[("b", "boat"), ("m", "metres")]),
        &fact("tows", &[("a", "boat"), ("z", "boat")]),
        &fact("stays", &[("b", "boat"), ("d", "day"), ("s", "span")]),
        &item(fact_types),
        rest,
    ]
    .concat()
}

fn item(keys: &str) -> String {
    keys.lines().map(|line| format!("  - {{{line}}}\n")).collect()
}

/// The keys that every fact type needs.
pub(crate) fn fact(id: &str, roles: &[(&str, &str)]) -> String {
    let reading: Vec<_> = roles.iter().map(|(_, player)| format!("{{{player}}}")).collect();
    let roles: Vec<_> = roles
        .iter()
        .map(|(name, player)| format!("{{role_name: {name}, object_type: {player}}}"))
        .collect();
    format!("id: {id}, reading: '{} {id}', roles: [{}]", reading.join(" "), roles.join(", "))
}

/// The harbour with one top-level constraint.
pub(crate) fn constrained(keys: &str) -> String {
    harbour("", "", &format!("constraints: [{{{keys}, CLAIM}}]"))
}

/// The harbour with a fact type `f(b: boat, n: nr)` that has more keys.
pub(crate) fn with_fact(keys: &str) -> String {
    harbour("", &format!("{}, {keys}", fact("f", &[("b", "boat"), ("n", "nr")])), "")
}

/// A compact model with more root keys.
pub(crate) fn office(rest: &str) -> String {
    format!(
        "version: 6
object_types:
  expense: Integer
  person: String
  day: Date
  ratio: Float
  money: {{primitive: Number, scale: 2}}
  stage: {{primitive: String, allowed: [draft, paid]}}
fact_types:
  status: expense | stage
  claim: expense | owner:person amount:money
  budget: person | left:money
  due: expense | day
  share: person | ratio
  manages: boss:person report:person
  above: {{roles: 'boss:person report:person', reading: '{{report}} is under {{boss}}'}}
  total: person money
{rest}"
    )
}
