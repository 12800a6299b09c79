//! A contract with nothing but tests starts no agent: the suite runs once, on `candidate/` as it is.

use std::time::Duration;

use gnd::report::Outcome;
use serde::Serialize;

use super::runs::RunFolder;
use super::{Budget, Clock, Disposition, Event, Finished, Run};
use crate::contract::{Bound, CANDIDATE, Mode, Role};
use crate::data::{Digest, Name};
use crate::error::Error;
use crate::files;
use crate::suite::{self, Reason, Record, Trial, Tried};
use crate::tree::{TEST_COPY, Tree};

#[derive(Serialize)]
struct Launch<'a> {
    run_id: &'a str,
    attempt_index: u64,
    contract_sha256: &'a Digest,
    candidate_sha256: Digest,
    test_argv_sha256: Digest,
}

#[derive(Serialize)]
struct RunResult<'a> {
    schema_version: u8,
    run_id: &'a str,
    acceptance_modes: Vec<Mode>,
    disposition: Disposition,
    reason: Option<Reason>,
    launch_sha256: Option<Digest>,
    feedback: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    case_id: &'a Name,
    role: Role,
    #[serde(flatten)]
    record: Record,
}

pub(super) fn run(request: &Run<'_>, bound: &Bound, budget: Budget) -> Result<Finished, Error> {
    let contract = &bound.contract;
    let folder = RunFolder::create(&bound.dir)?;
    let (tried, launch_sha256) = try_once(request, bound, budget, &folder)?;
    if let Some(ran) = &tried.ran {
        files::replace(&folder.path.join("tests.stdout"), &ran.stdout.bytes)?;
        files::replace(&folder.path.join("tests.stderr"), &ran.stderr.bytes)?;
    }
    let rows = contract.cases.iter().zip(tried.records);
    let feedback: Vec<_> =
        rows.map(|(case, record)| Row { case_id: &case.id, role: case.role, record }).collect();
    let required = feedback.iter().filter(|row| row.role == Role::Required);
    let disposition = match required.clone().map(|row| row.record.outcome()).max() {
        Some(Outcome::Accepted) => Disposition::Accepted,
        Some(Outcome::Violated) => Disposition::NotAccepted,
        _ => Disposition::VerifierFailure,
    };
    let result = RunResult {
        schema_version: 1,
        run_id: &folder.id,
        acceptance_modes: contract.modes(),
        disposition,
        reason: required.clone().find_map(|row| row.record.reason),
        launch_sha256,
        feedback,
    };
    folder.finish(disposition, &result)
}

/// With the digest of the launch record, if the suite was started.
fn try_once(
    request: &Run<'_>,
    bound: &Bound,
    budget: Budget,
    folder: &RunFolder,
) -> Result<(Tried, Option<Digest>), Error> {
    let suites: Vec<_> = bound.contract.suites().collect();
    let (candidate, folders) = match Tree::read_with_folders(&bound.dir.join(CANDIDATE), &TEST_COPY)
    {
        Ok(read) => read,
        Err(unfit) => {
            let reason = Some(unfit.into());
            let records = suites.iter().map(|suite| Record::unrun(suite, reason)).collect();
            return Ok((Tried { records, ran: None }, None));
        }
    };
    let launch = Launch {
        run_id: &folder.id,
        attempt_index: 1,
        contract_sha256: &bound.contract.sha256,
        candidate_sha256: candidate.inventory()?.tree_sha256,
        test_argv_sha256: suite::argv_digest(&request.test_argv)?,
    };
    let (experiment, argv) = (bound.dir.as_path(), request.test_argv.as_slice());
    let trial = Trial { experiment, suites, argv, candidate: &candidate, folders: &folders };
    let mut launched = None;
    let tried =
        trial.run(Clock::start(budget, Duration::ZERO, &request.interrupt).patience(), || {
            launched = Some(folder.launch(1, &launch)?);
            (request.progress)(Event::Launched { run: &folder.id, attempt: 1, of: 1 });
            Ok(())
        })?;
    Ok((tried, launched))
}
