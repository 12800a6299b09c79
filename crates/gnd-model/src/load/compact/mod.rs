//! Version 6's rule text. Refused for now.

use super::at::At;
use super::context::Context;
use super::findings::Path;
use super::rules::Dependencies;
use crate::{Clause, Domain, FactTypeId, Family, Operation, Query};

/// Whether a variable may occur only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Singletons {
    Refuse,
    Allow,
}

pub(super) struct Conditions;

impl Conditions {
    pub(super) fn new(_: At) -> Self {
        Self
    }
    pub(super) fn finish(self, _: Context) {}
}

pub(super) fn constraint(cx: Context, at: At, path: Path) -> Option<Family> {
    cx.error("unsupported", path, at, "rule text is not read yet");
    None
}

pub(super) fn operation(cx: Context, at: At, _: &mut Conditions, _: &mut Operation, path: Path) {
    constraint(cx, at, path);
}

pub(super) fn rules(
    cx: Context,
    root: At,
    _: &mut Dependencies,
) -> Vec<(FactTypeId, Option<Clause>)> {
    root.get("rules").and_then(|at| constraint(cx, at, format_args!("$.rules")));
    Vec::new()
}

impl Domain {
    pub fn parse_query(&self, _: &str, _: Singletons) -> Result<Query, Vec<gnd_syntax::Issue>> {
        Err(Vec::new())
    }
}
