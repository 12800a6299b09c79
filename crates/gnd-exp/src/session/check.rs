//! Checks every case against one snapshot.

use std::collections::BTreeMap;

use gnd::report::{Failure, FailureKind, Outcome, Refusal, Report};
use gnd::{Given, Options, Population, Steps};

use super::rows::Row;
use super::{Clock, Session, check_rows, walk_rows};
use crate::contract::{BoundCase, BoundGate, Case, Checked, Gate, Goal};
use crate::data::{Digest, Name, Rel, canonical};
use crate::error::Error;
use crate::files::Unreadable;
use crate::judgments::{self, JudgmentsReport, Receipts, Review, Sources};
use crate::process::Ran;
use crate::suite::Trial;
use crate::tree::{Blob, Tree};

#[derive(Default)]
pub(super) struct Evaluation {
    /// The cases that have a report.
    pub(super) cases: BTreeMap<Name, Verified>,
    /// Why a case has no report, or one that cannot be trusted.
    pub(super) faults: BTreeMap<Name, String>,
    pub(super) suite: Option<Ran>,
    pub(super) out_of_time: bool,
}

pub(super) struct Verified {
    /// As the operator sees it.
    pub(super) row: Row,
    /// The report or the tests record, as it is kept.
    pub(super) payload: Vec<u8>,
    pub(super) report: Option<Report>,
    pub(super) gate: Option<Gated>,
}

pub(super) struct Gated {
    pub(super) report: JudgmentsReport,
    /// The policy, the receipts and the sources that they cite.
    pub(super) evidence: Tree,
}

impl Evaluation {
    /// Whether the case is met, its gate aside.
    pub(super) fn is_met(&self, case: &Case) -> bool {
        self.cases.get(&case.id).is_some_and(|verified| verified.row.is_met())
    }

    pub(super) fn is_admitted(&self, case: &Case) -> bool {
        let gated = self.cases.get(&case.id).and_then(|verified| verified.gate.as_ref());
        case.gate().is_none() || gated.is_some_and(|gated| gated.report.admission())
    }

    pub(super) fn signature(&self) -> Result<Digest, Error> {
        let rows: Vec<_> = self.cases.values().map(|verified| &verified.row.body).collect();
        Ok(Digest::of(&canonical(&rows)?))
    }
}

/// The snapshot, with one case's bound files laid over it.
struct View<'a> {
    session: &'a Session<'a>,
    snapshot: &'a Tree,
    checked: &'a Checked,
    bound: &'a BoundCase,
    options: Options,
}

impl Session<'_> {
    pub(super) fn evaluate(&self, snapshot: &Tree, clock: Clock<'_>) -> Result<Evaluation, Error> {
        let mut evaluation = Evaluation::default();
        // Diagnostic cases come last, so that they cannot use up the time of the others.
        let cases = self.bound.contract.cases.iter();
        let (required, diagnostic): (Vec<_>, Vec<_>) = cases.partition(|case| case.is_required());
        let suite_first = required.iter().any(|case| case.checked().is_none());
        self.check_cases(&required, snapshot, clock, &mut evaluation)?;
        if suite_first {
            self.run_suite(snapshot, clock, &mut evaluation)?;
        }
        self.check_cases(&diagnostic, snapshot, clock, &mut evaluation)?;
        if !suite_first && self.bound.contract.suites().next().is_some() {
            self.run_suite(snapshot, clock, &mut evaluation)?;
        }
        if clock.interrupt.is_raised() { Err(Error::Interrupted) } else { Ok(evaluation) }
    }

    fn run_suite(
        &self,
        snapshot: &Tree,
        clock: Clock<'_>,
        evaluation: &mut Evaluation,
    ) -> Result<(), Error> {
        let contract = &self.bound.contract;
        let trial = Trial {
            experiment: &self.bound.dir,
            suites: contract.suites().collect(),
            argv: &self.request.test_argv,
            candidate: snapshot,
            folders: &[],
        };
        let patience = clock.patience();
        let tried = trial.run(patience, || Ok(()))?;
        evaluation.out_of_time |= patience.left().is_zero();
        evaluation.suite = tried.ran;
        let cases = contract.cases.iter().filter(|case| case.checked().is_none());
        for (case, record) in cases.zip(tried.records) {
            if let Some(reason) = record.reason.filter(|reason| reason.is_verifier_failure()) {
                evaluation
                    .faults
                    .insert(case.id.clone(), format!("{reason}: {}", reason.explain()));
            }
            let payload = canonical(&record)?;
            let row = Row::new(
                case,
                check_rows::of_tests(record),
                contract.version.is_extended().then(Vec::new),
            );
            evaluation
                .cases
                .insert(case.id.clone(), Verified { row, payload, report: None, gate: None });
        }
        Ok(())
    }

    fn check_cases(
        &self,
        cases: &[&Case],
        snapshot: &Tree,
        clock: Clock<'_>,
        evaluation: &mut Evaluation,
    ) -> Result<(), Error> {
        for case in cases {
            let (Some(checked), Some(bound)) = (case.checked(), self.bound.cases.get(&case.id))
            else {
                continue;
            };
            let patience = clock.patience();
            let mut options = Options::default();
            options.limits.timeout = Some(patience.left());
            options.interrupt = Some(clock.interrupt.clone());
            options.digest_inputs = true;
            options.admission = self.bound.contract.version.is_extended()
                && matches!(checked.goal, Goal::Constraints { .. });
            let view = View { session: self, snapshot, checked, bound, options };
            let fault = match view.tampering(case) {
                Some(fault) => Some(fault),
                None => {
                    let verified = view.verify(case)?;
                    let fault = verified.fault();
                    evaluation.cases.insert(case.id.clone(), verified);
                    fault
                }
            };
            evaluation.faults.extend(fault.map(|fault| (case.id.clone(), fault)));
            evaluation.out_of_time |= patience.left().is_zero();
        }
        Ok(())
    }
}

impl Verified {
    fn fault(&self) -> Option<String> {
        use judgments::Reason::{Binding, Trust};
        if self.row.outcome() == Outcome::InternalError {
            return Some("the checker failed".to_owned());
        }
        let error = self.gate.as_ref()?.report.error.as_ref()?;
        (!matches!(error.reason, Binding | Trust)).then(|| error.message.clone())
    }
}

impl View<'_> {
    fn tampering(&self, case: &Case) -> Option<String> {
        let bound = &self.session.bound;
        let policy = case.gate().map(|gate| &gate.policy);
        let files = self.checked.inputs.iter().chain([&self.checked.model]).chain(policy);
        let originals = self.bound.references.iter().map(|(_, original)| original);
        if let Some(path) =
            files.map(|file| &file.path).chain(originals).find(|path| !bound.is_intact(path))
        {
            return Some(format!("{path} changed during the run"));
        }
        let mut places = self.bound.references.iter().map(|(beside, _)| beside);
        if let Some(path) =
            places.find(|place| self.snapshot.files.keys().any(|file| place.overlaps(file)))
        {
            return Some(format!("candidate/{path} stands where a reference population belongs"));
        }
        let (gate, kept) = case.gate().zip(self.bound.gate.as_ref())?;
        let same = gate.read_sources(&bound.dir).is_ok_and(|now| now == kept.sources);
        (!same).then(|| format!("{} changed during the run", gate.trusted_root))
    }

    fn bytes(&self, path: &Rel) -> Result<&[u8], Refusal> {
        let bound = &self.session.bound;
        let mut own = self.checked.inputs.iter().chain([&self.checked.model]);
        if own.any(|file| file.path == *path) {
            return Ok(bound.bytes(path));
        }
        let missing =
            || Failure::new(FailureKind::FileNotFound, check_rows::missing_file(path), None).into();
        self.snapshot.bytes(path).ok_or_else(missing)
    }

    fn population(&self, path: &Rel) -> Result<Population, Refusal> {
        Population::from_bytes(&self.bound.model, path, self.bytes(path)?.to_vec(), &self.options)
    }

    fn verify(&self, case: &Case) -> Result<Verified, Error> {
        let model = Given::Loaded(self.bound.model.clone());
        let domain = self.bound.model.domain();
        let (report, body, gate) = match &self.checked.goal {
            Goal::Bytes { subject, outputs } => {
                let report = gnd::check(model, given(self.population(subject)), &self.options);
                let body = check_rows::of_bytes(&report, outputs, self.snapshot, subject);
                (report, body, None)
            }
            Goal::Constraints { subject, floors, gate } => {
                let population = self.population(subject);
                let report = gnd::check(model, given(population.clone()), &self.options);
                let body = check_rows::of_constraints(&report, domain, floors, subject)?;
                let gate = gate.as_ref().zip(self.bound.gate.as_ref());
                let gated =
                    gate.map(|gate| self.judge(gate, subject, population.as_ref().ok(), &report));
                (report, body, gated)
            }
            Goal::Transition { pre, steps: path, post, walk } => {
                let steps =
                    self.bytes(path).and_then(|bytes| Steps::from_bytes(path, bytes.to_vec()));
                let unmet = walk_rows::unmet_floors(
                    walk.as_ref(),
                    steps.as_ref().map_or(&[], |it| &it.calls),
                );
                let absent = post
                    .iter()
                    .chain([path])
                    .find(|path| self.bytes(path).is_err())
                    .unwrap_or(path);
                let post = post.as_ref().map(|post| given(self.population(post)));
                let report = gnd::walk(
                    model,
                    given(self.population(pre)),
                    given(steps),
                    post,
                    &self.options,
                );
                let body = walk_rows::of_walk(&report, domain, unmet, absent);
                (report, body, None)
            }
        };
        let extended = self.session.bound.contract.version.is_extended();
        let row = Row::new(
            case,
            body,
            extended.then(|| check_rows::constraint_findings(&report, domain)),
        );
        Ok(Verified { row, payload: canonical(&report.payload())?, report: Some(report), gate })
    }

    fn judge(
        &self,
        (gate, kept): (&Gate, &BoundGate),
        subject: &Rel,
        population: Option<&Population>,
        report: &Report,
    ) -> Gated {
        let bound = &self.session.bound;
        let open =
            |path: &Rel| kept.sources.bytes(path).map(<[u8]>::to_vec).ok_or(Unreadable::Missing);
        let mut sources = Sources::new(&open);
        let (path, written) = (&gate.receipts_path, self.snapshot.bytes(&gate.receipts_path));
        let receipts =
            written.ok_or_else(|| judgments::Failure::unreadable(path, Unreadable::Missing));
        let tally = receipts.and_then(|bytes| Receipts::read(path, bytes)).and_then(|receipts| {
            let review = Review {
                policy: &kept.policy,
                receipts: &receipts,
                model_bytes: bound.bytes(&self.checked.model.path),
                population_bytes: self.bytes(subject).unwrap_or_default(),
                population,
                report,
                unredacted: false,
            };
            review.tally(&mut sources)
        });
        let cited =
            sources.cited.files.into_iter().map(|(path, blob)| (format!("sources/{path}"), blob));
        let own =
            [("policy.json", Some(bound.bytes(&gate.policy.path))), ("receipts.json", written)];
        let own = own
            .into_iter()
            .filter_map(|(name, bytes)| Some((name.into(), Blob::new(bytes?.to_vec(), false))));
        Gated {
            report: JudgmentsReport::new(tally, None),
            evidence: Tree { files: cited.chain(own).collect() },
        }
    }
}

fn given<T>(loaded: Result<T, Refusal>) -> Given<T> {
    loaded.map_or_else(Given::Refused, Given::Loaded)
}
