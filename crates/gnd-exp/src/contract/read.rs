//! From bytes to a contract, for every version.

use std::time::Duration;

use gnd_syntax::{Issue, Kind, RuleId, Stage};
use serde::Deserialize;

use super::versions::{Insistence, Key};
use super::*;
use crate::data::{Fault, Json, Pointer, from_node, nullable, require};
use crate::error::Error;
use crate::files::MIB;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenContract {
    #[serde(rename = "schema_version")]
    _version: Count,
    experiment_id: Text,
    max_attempts: Count,
    wall_seconds: Option<Seconds>,
    cases: Vec<WrittenCase>,
    adapter: Option<AdapterChoice>,
    candidate_edits: Option<Edits>,
    ranking: Option<Vec<Criterion>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCase {
    case_id: Name,
    role: Role,
    acceptance: Option<Acceptance>,
    expected_outputs: Option<Vec<ExpectedOutput>>,
    #[serde(default)]
    inputs: Vec<BoundFile>,
    verify: Option<Verify>,
    reference_root: Option<Root>,
    judgment_gate: Option<Gate>,
}

#[derive(Deserialize)]
#[serde(rename = "mode", rename_all = "kebab-case", deny_unknown_fields)]
enum Acceptance {
    ExactBytes { expected_outputs: Vec<ExpectedOutput> },
    ConstraintSatisfaction { coverage: Vec<Floor> },
    Tests(Suite),
    Transition { walk: Option<Walk> },
}

#[derive(Deserialize)]
#[serde(rename = "command", rename_all = "kebab-case", deny_unknown_fields)]
enum Verify {
    Check {
        model: BoundFile,
        subject: Rel,
    },
    /// An older spelling of `check`, for exact bytes.
    #[serde(rename = "verify")]
    Exact {
        model: BoundFile,
        subject: Rel,
    },
    Transition {
        model: BoundFile,
        pre: Rel,
        steps: Rel,
        #[serde(deserialize_with = "nullable")]
        post: Option<Rel>,
    },
}

#[derive(Deserialize)]
#[serde(try_from = "Json")]
struct Seconds(Duration);

impl TryFrom<Json> for Seconds {
    type Error = &'static str;

    fn try_from(value: Json) -> Result<Self, Self::Error> {
        let seconds = match value {
            Json::Number(text) | Json::Text(text) => text.trim().parse().ok(),
            _ => None,
        };
        seconds
            .and_then(Contract::duration)
            .map(Self)
            .ok_or("expected a positive number of seconds")
    }
}

impl Contract {
    /// Reads a contract and checks all that can be checked without opening another file.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, Error> {
        let document = parse(name, bytes)?;
        let shaped = version_of(&document).and_then(|version| {
            let mut written: WrittenContract = document.read().map_err(name_results_path)?;
            check_root(&document, version, &written)?;
            let cases =
                std::mem::take(&mut written.cases).into_iter().enumerate().map(|(index, case)| {
                    read_case(&document, version, case, &Pointer::to("cases").index(index))
                });
            Ok((version, cases.collect::<Result<_, _>>()?, written))
        });
        let (version, cases, written) = shaped.map_err(|fault| document.issue(fault, SHAPE))?;
        let contract = Self {
            version,
            sha256: Digest::of(bytes),
            experiment_id: written.experiment_id,
            max_attempts: written.max_attempts.0,
            wall: written.wall_seconds.map(|seconds| seconds.0),
            cases,
            adapter: written.adapter,
            edits: written.candidate_edits,
            ranking: written.ranking,
            document,
        };
        let checked = contract.insisted().and_then(|()| rules::check(&contract));
        checked.map_err(|fault| contract.document.issue(fault, SHAPE))?;
        Ok(contract)
    }

    /// A positive time. One of over thirty years is cut to that, so a deadline cannot overflow.
    pub(crate) fn duration(seconds: f64) -> Option<Duration> {
        (seconds.is_finite() && seconds > 0.0).then(|| Duration::from_secs_f64(seconds.min(1e9)))
    }

    fn insisted(&self) -> Result<(), Fault> {
        let Some(Insistence(fits, what)) = self.version.insists else { return Ok(()) };
        let message = format!("version {} needs {what}", self.version.number);
        require(self.cases.iter().any(fits), &Pointer::to("cases"), &message)
    }
}

pub(super) fn parse(name: &str, bytes: &[u8]) -> Result<Document, Error> {
    if bytes.len() as u64 > MIB {
        return Err(Issue::error(INVALID, "$", format!("{name} is larger than 1 MiB"), None).into());
    }
    Document::json(name, bytes).map_err(|error| {
        Issue::error(INVALID, "$", error.to_string(), error.place().cloned()).into()
    })
}

fn name_results_path(fault: Fault) -> Fault {
    if fault.is_at("results_path") {
        return fault.rule(RuleId(Stage::Tests, "results-path-relative"));
    }
    fault
}

fn version_of(document: &Document) -> Result<&'static Version, Fault> {
    let at = Pointer::to("schema_version");
    let number = document.node(&at).filter(|node| node.as_text().is_none()).map(from_node::<Count>);
    let version = number.and_then(|number| Version::numbered(number.ok()?.0));
    let version =
        version.ok_or_else(|| at.fault("`schema_version` must be a number from 1 to 8"))?;
    if version.is_extended() {
        document.tight()?;
    }
    Ok(version)
}

fn check_root(
    document: &Document,
    version: &Version,
    written: &WrittenContract,
) -> Result<(), Fault> {
    let root = Pointer::default();
    version.key(document, &root, "adapter", version.adapter)?;
    version.key(document, &root, "candidate_edits", version.extensions)?;
    version.key(document, &root, "ranking", version.extensions)?;
    let named = version.adapter != Key::Required || written.adapter.is_some();
    require(named, &root.key("adapter"), "expected a mapping, found null")?;
    let at = root.key("max_attempts");
    require(written.max_attempts.0 >= 1, &at, "allow at least one attempt")?;
    let integer = matches!(document.node(&at).map(|node| &node.kind), Some(Kind::Integer(_)));
    let bounded = !version.is_extended() || integer && written.max_attempts.0 <= 1024;
    require(bounded, &at, "expected an integer from 1 to 1024")
}

fn read_case(
    document: &Document,
    version: &Version,
    mut case: WrittenCase,
    at: &Pointer,
) -> Result<Case, Fault> {
    let bare = if version.acceptance == Key::Refused { Key::Required } else { Key::Refused };
    version.key(document, at, "acceptance", version.acceptance)?;
    version.key(document, at, "expected_outputs", bare)?;
    version.key(document, at, "reference_root", version.extensions)?;
    version.key(document, at, "judgment_gate", version.gate)?;
    let outputs = case.expected_outputs.take();
    let outputs = outputs.map(|expected_outputs| Acceptance::ExactBytes { expected_outputs });
    let acceptance = case.acceptance.take().or(outputs);
    let acceptance = acceptance.ok_or_else(|| at.fault("the case has no test of success"))?;
    let gated = matches!(acceptance, Acceptance::ConstraintSatisfaction { .. });
    let message = "only a `constraint-satisfaction` case can have a gate";
    require(gated || case.judgment_gate.is_none(), &at.key("judgment_gate"), message)?;

    let (id, role) = (case.case_id.clone(), case.role);
    let test = match acceptance {
        Acceptance::Tests(suite) => {
            for key in ["inputs", "verify"] {
                let absent = document.node(&at.key(key)).is_none();
                require(absent, &at.key(key), "a `tests` case does not have this key")?;
            }
            Test::Suite(suite)
        }
        acceptance => Test::Checked(Box::new(read_checked(acceptance, case, at)?)),
    };
    let case = Case { id, role, test };
    let message = format!("version {} does not have this mode", version.number);
    require(version.modes.contains(&case.mode()), &at.key("acceptance").key("mode"), &message)?;
    if case.mode() == Mode::Transition {
        version.key(document, &at.key("acceptance"), "walk", version.walk)?;
    }
    Ok(case)
}

fn read_checked(acceptance: Acceptance, case: WrittenCase, at: &Pointer) -> Result<Checked, Fault> {
    let verify = case.verify.ok_or_else(|| at.fault("the key `verify` is missing"))?;
    let (model, goal) = match (acceptance, verify) {
        (
            Acceptance::ExactBytes { expected_outputs: outputs },
            Verify::Check { model, subject } | Verify::Exact { model, subject },
        ) => (model, Goal::Bytes { subject, outputs }),
        (Acceptance::ConstraintSatisfaction { coverage }, Verify::Check { model, subject }) => {
            (model, Goal::Constraints { subject, floors: coverage, gate: case.judgment_gate })
        }
        (Acceptance::Transition { walk }, Verify::Transition { model, pre, steps, post }) => {
            (model, Goal::Transition { pre, steps, post, walk })
        }
        _ => {
            let message =
                "the mode `transition` takes the command `transition`; the others take `check`";
            return Err(at.key("verify").key("command").fault(message));
        }
    };
    Ok(Checked { model, inputs: case.inputs, reference_root: case.reference_root, goal })
}
