//! Which rows of a population can be kept.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

/// A supplied row, by its position under its fact type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct FactRef {
    pub fact_type: Arc<str>,
    pub index: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct OpaqueCell {
    pub fact_ref: FactRef,
    pub role: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Admitted {
    pub fact_ref: FactRef,
    pub opaque_deps: Vec<OpaqueCell>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Blocked {
    pub fact_ref: FactRef,
    pub blocked_by: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Admission {
    pub admitted: Vec<Admitted>,
    pub blocked: Vec<Blocked>,
    /// The admitted rows that rest on no opaque cell, identical rows counted once.
    #[serde(skip)]
    pub admitted_unique: usize,
}
