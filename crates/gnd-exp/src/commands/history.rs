//! The runs of an experiment, for showing.

use std::path::Path;

use super::evidence::{self, Feedback, Manifest, RunResult};
use crate::contract::Role;
use crate::documents::Spec;
use crate::error::Error;
use crate::session::{Disposition, RunEntry, list_runs};

use serde::Serialize;

/// Its text comes from files that anyone may have written.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct History {
    pub id: String,
    pub title: String,
    pub task: String,
    pub runs: Vec<RunSummary>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RunSummary {
    pub id: String,
    /// `None` for a run that has no readable result: it was interrupted, or is still going.
    pub disposition: Option<Disposition>,
    pub reason: Option<String>,
    pub best_attempt: Option<u64>,
    pub attempts: Vec<AttemptSummary>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct AttemptSummary {
    pub index: u64,
    pub disposition: Disposition,
    pub seconds: f64,
    pub cases: Vec<CaseSummary>,
    /// Why it fell short.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct CaseSummary {
    pub id: String,
    pub required: bool,
    /// `met`, `not met`, or the outcome of a check that did not accept.
    pub state: String,
}

pub fn history(dir: &Path) -> Result<History, Error> {
    let spec = Spec::load(dir)?;
    let runs = list_runs(dir)?.iter().filter(|run| run.is_legal()).map(run).collect();
    Ok(History { id: spec.id().to_owned(), title: spec.title().to_owned(), task: spec.task, runs })
}

fn run(entry: &RunEntry) -> RunSummary {
    let result =
        evidence::read::<RunResult>(&entry.path.join("result.json")).map(|(result, _)| result);
    let attempts = evidence::numbered(&entry.path.join("attempts"), "");
    RunSummary {
        id: entry.name.clone(),
        disposition: result.as_ref().map(|result| result.disposition),
        best_attempt: result.as_ref().and_then(|result| result.best_attempt),
        reason: result.and_then(|result| {
            let failed = result.reason.map(|reason| format!("{} [{reason}]", reason.explain()));
            result.terminal_reason.or(failed)
        }),
        attempts: attempts.iter().filter_map(|folder| attempt(folder)).collect(),
    }
}

fn attempt(folder: &Path) -> Option<AttemptSummary> {
    let (manifest, _): (Manifest, _) = evidence::read(&folder.join("attempt.json"))?;
    let (feedback, _): (Feedback, _) = evidence::read(&folder.join("feedback.json"))?;
    let cases = manifest.evaluation.into_iter().flat_map(|it| it.results).map(|case| CaseSummary {
        id: case.case_id,
        required: case.role == Role::Required,
        state: match (case.met, case.outcome.as_deref()) {
            (Some(true), _) => "met",
            (Some(false), Some("accepted")) => "not met",
            (_, outcome) => outcome.unwrap_or("no report"),
        }
        .to_owned(),
    });
    Some(AttemptSummary {
        index: manifest.attempt_index,
        disposition: feedback.disposition,
        seconds: manifest.elapsed_seconds,
        cases: cases.collect(),
        notes: manifest.notes,
    })
}
