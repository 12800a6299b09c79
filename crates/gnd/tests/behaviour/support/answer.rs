//! A payload, and short renderings of its parts.

use std::ops::Deref;

use serde::Serialize;
use serde_json::Value as Json;

use super::{list, to_json};

#[derive(Debug)]
pub(crate) struct Answer {
    json: Json,
    /// With every number spelled as it was printed.
    pub(crate) text: String,
}

impl Deref for Answer {
    type Target = Json;

    fn deref(&self) -> &Json {
        &self.json
    }
}

/// The values of some keys in each entry, as `fail, unchecked opaque-value`.
fn words(entries: &Json, keys: &[&str]) -> String {
    let entry = |entry: &Json| {
        keys.iter().filter_map(|key| entry[key].as_str()).collect::<Vec<_>>().join(" ")
    };
    list(entries).iter().map(entry).collect::<Vec<_>>().join(", ")
}

/// Rows by fact type, as `weighs(1, 40); weighs(2, 45)`, in sorted order.
fn facts(rows: impl Iterator<Item = (String, Json)>) -> String {
    let fact = |(name, row): (String, Json)| {
        let cells: Vec<_> = row.as_object().unwrap().values().map(Json::to_string).collect();
        format!("{name}({})", cells.join(", "))
    };
    let mut facts: Vec<_> = rows.map(fact).collect();
    facts.sort();
    facts.join("; ")
}

fn entries(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}

impl Answer {
    pub(crate) fn of(answer: &impl Serialize) -> Self {
        Self { json: to_json(answer), text: serde_json::to_string(answer).unwrap() }
    }

    pub(crate) fn exit(&self) -> u64 {
        self["exit_code"].as_u64().unwrap()
    }

    pub(crate) fn verdicts(&self) -> String {
        words(&self["verdicts"], &["verdict", "reason_code"])
    }

    pub(crate) fn derivations(&self) -> String {
        words(&self["derivations"], &["verdict", "reason_code"])
    }

    pub(crate) fn issues(&self) -> String {
        words(&self["issues"], &["rule_id"])
    }

    pub(crate) fn offending(&self, verdict: usize) -> Json {
        self["verdicts"][verdict]["offending_facts"].clone()
    }

    /// Counting from 1.
    pub(crate) fn step(&self, step: usize) -> &Json {
        &self["transition"]["steps"][step - 1]
    }

    #[track_caller]
    pub(crate) fn findings(&self, step: usize) -> String {
        assert!(self.step(step).is_object(), "there is no step {step} in {}", self.text);
        words(&self.step(step)["verdicts"], &["kind", "obligation", "verdict", "reason_code"])
    }

    /// The snapshot after a step.
    pub(crate) fn after(&self, step: usize) -> Self {
        Self::of(&self.step(step)["intermediate"])
    }

    /// A list of findings under `transition`.
    pub(crate) fn listed(&self, key: &str) -> String {
        words(&self["transition"][key], &["locator", "direction", "verdict", "reason_code"])
    }

    /// The rows of a plan's final state, or of a population document.
    pub(crate) fn facts(&self) -> String {
        let document = self.get("transition").map_or(&self.json, |walk| &walk["computed_post"]);
        facts(
            entries(&document["facts"])
                .flat_map(|(id, rows)| list(rows).iter().map(|row| (id.clone(), row.clone()))),
        )
    }

    /// An allowed call's net changes, as `+weighs(1, 41); -weighs(1, 40)`.
    #[track_caller]
    pub(crate) fn changes(&self) -> String {
        assert_eq!(self.ruling(), "allow");
        let sides = entries(&self["changes"]).flat_map(|(id, c)| {
            [(format!("+{id}"), &c["added"]), (format!("-{id}"), &c["removed"])]
        });
        facts(
            sides.flat_map(|(name, rows)| {
                list(rows).iter().map(move |row| (name.clone(), row.clone()))
            }),
        )
    }

    /// `allow`, or the rule and verdict of each reason to deny.
    #[track_caller]
    pub(crate) fn ruling(&self) -> String {
        let reasons = words(&self["denial"]["reasons"], &["rule", "verdict"]);
        let exit = if reasons.contains(" fail") {
            1
        } else if reasons.is_empty() {
            0
        } else {
            4
        };
        assert_eq!(self.exit(), exit, "{}", self.text);
        assert_eq!(self["decision"], if exit == 0 { "allow" } else { "deny" });
        if exit == 0 { "allow".to_owned() } else { reasons }
    }
}
