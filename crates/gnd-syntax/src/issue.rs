//! The one diagnostic type for anything found while loading a file.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Serialize, Serializer};

use crate::{Location, Place};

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

impl Issue {
    pub fn error(
        rule_id: RuleId,
        path: impl Into<String>,
        message: impl Into<String>,
        place: Option<Place>,
    ) -> Self {
        Self {
            path: path.into(),
            message: message.into(),
            rule_id,
            severity: Severity::Error,
            place,
        }
    }

    pub fn warning(
        rule_id: RuleId,
        path: impl Into<String>,
        message: impl Into<String>,
        place: Option<Place>,
    ) -> Self {
        Self { severity: Severity::Warning, ..Self::error(rule_id, path, message, place) }
    }
}

/// Something wrong with an input file.
#[derive(Serialize, JsonSchema)]
struct Written<'a> {
    path: &'a str,
    message: &'a str,
    rule_id: String,
    severity: Severity,
    #[serde(flatten)]
    location: Option<Location>,
}

impl Serialize for Issue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = Written {
            path: &self.path,
            message: &self.message,
            rule_id: self.rule_id.to_string(),
            severity: self.severity,
            location: self.place.as_ref().map(Place::location),
        };
        written.serialize(serializer)
    }
}

impl JsonSchema for Issue {
    fn schema_name() -> Cow<'static, str> {
        "Issue".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Written::json_schema(generator)
    }
}
