//! The one diagnostic type for anything found while loading a file.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// The part of a rule id before its colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Structure,
    Semantic,
    Include,
    Model,
    Population,
    Transition,
    Check,
    Calls,
    Contract,
    Experiment,
    Tests,
}

/// A stable name for a load rule, such as `semantic:role-ref`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RuleId(pub Stage, pub &'static str);

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.0 {
            Stage::Structure => "jsonschema",
            Stage::Semantic => "semantic",
            Stage::Include => "include",
            Stage::Model => "model",
            Stage::Population => "population",
            Stage::Transition => "transition",
            Stage::Check => "check",
            Stage::Calls => "calls",
            Stage::Contract => "contract",
            Stage::Experiment => "experiment",
            Stage::Tests => "tests",
        };
        write!(f, "{prefix}:{}", self.1)
    }
}

#[derive(Clone, Debug)]
pub struct Issue {
    pub path: String,
    /// The cause and, where there is one, the mend.
    pub message: String,
    pub rule_id: RuleId,
    pub severity: Severity,
    pub place: Option<Place>,
}
