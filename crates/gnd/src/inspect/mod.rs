//! What follows from a population, and why.

mod cases;
mod derive;
mod explain;
pub mod explanation;
mod graph;
mod miss;
mod prover;
mod query;
mod secrecy;
mod shortest;
mod tree;
mod violations;

use gnd_model::FactTypeId;
use gnd_syntax::{RuleId, Stage};
use serde::Serialize;

pub use derive::{Derivations, derive};
pub use explain::explain;
pub use explanation::Explanation;
pub use query::{parse_query, query};

use crate::judge::undecided;
use crate::report::{Issue, Outcome, Reason, Refusal};
use crate::world::{Analysis, Run, World};
use crate::{Options, Population};

/// Why some rows are unknown, which is not the same as there being none.
#[derive(Clone, Debug, PartialEq, Serialize, thiserror::Error)]
#[error("{message} [{reason_code}]")]
#[non_exhaustive]
pub struct Undecided {
    pub fact_type: Option<String>,
    pub reason_code: Reason,
    pub message: String,
}

impl From<Reason> for Undecided {
    fn from(why: Reason) -> Self {
        Self { fact_type: None, reason_code: why, message: undecided("the question", why) }
    }
}

/// Why a question has no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unanswered {
    /// It is ill formed, names something that the model lacks, or tests a redacted value.
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Undecided(#[from] Undecided),
}

impl Unanswered {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Refused(_) => Outcome::IllFormed,
            Self::Undecided(_) => Outcome::Indeterminate,
        }
    }
}

impl From<Reason> for Unanswered {
    fn from(why: Reason) -> Self {
        Self::Undecided(why.into())
    }
}

fn refusal(rule: &'static str, message: String) -> Refusal {
    vec![Issue::error(RuleId(Stage::Check, rule), "$", message, None)].into()
}

fn did_you_mean<'a>(name: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    gnd_syntax::nearest(name, names).map(|near| format!("; did you mean `{near}`?"))
}

/// Computes every head, then asks.
fn inspect<T>(population: &Population, options: &Options, ask: impl FnOnce(Run<'_>) -> T) -> T {
    let mut world = World::new(population, Analysis::Coarse, options);
    // A head that met a limit says so itself, to whoever reads it.
    world.halted = false;
    ask(Run { domain: population.model().domain(), world: &mut world, options })
}

impl Run<'_> {
    /// Fails unless all the rows of these fact types are known.
    fn require_known(&self, reads: &[FactTypeId]) -> Result<(), Undecided> {
        let unmet = self.unknown_among(reads, false).or_else(|| self.opaque_among(reads));
        let Some(unmet) = unmet else { return Ok(()) };
        let fact_type = unmet.fact_type.map(|it| self.domain[it].id.clone());
        Err(Undecided {
            message: format!("{} {}", fact_type.as_deref().unwrap_or("it"), unmet.text),
            reason_code: unmet.why.unwrap_or(Reason::DependencyUnavailable),
            fact_type,
        })
    }
}
