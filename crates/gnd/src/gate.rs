//! May these calls run now?

use gnd_engine::Halt;
use gnd_model::{FactTypeId, Query};
use indexmap::IndexMap;

use crate::judge::{MOST_FOUND, Touched, undecided};
use crate::report::{
    BLANKED, Decision, Denial, Document, Finding, FindingKind, Issue, Modality, Objection, Outcome,
    Reason, Refusal, Verdict,
};
use crate::session::SessionError;
use crate::step::Ledger;
use crate::walk::parse_goals;
use crate::world::{Analysis, Run, Status, View, World, budget};
use crate::{Model, Options, Population, RawCall, Rows, Steps};

/// A state that is loaded once, and judges calls at a cost that follows what they change.
pub struct Gate {
    start: Population,
    world: World,
    options: Options,
    /// Whether a limit kept some rule from being loaded, so that nothing can be allowed.
    is_blind: bool,
}

/// When the calls' effects are kept.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Keep {
    Never,
    IfAllowed,
    Always,
}

/// How the constraints stand before any call.
#[derive(Default)]
struct Standing {
    violations: usize,
    unchecked: Vec<String>,
    vacuous: usize,
}

/// What has been found so far in one decision.
#[derive(Default)]
struct Hearing {
    denial: Option<Denial>,
    warnings: Vec<Objection>,
    ledger: Ledger,
}

fn objection(kind: FindingKind, verdict: Verdict, message: String) -> Objection {
    Objection {
        rule: kind.to_string(),
        kind,
        verdict,
        message,
        reason_code: None,
        found: Vec::new(),
        remedy: None,
        step: None,
    }
}

fn unchecked(kind: FindingKind, what: &str, why: Reason) -> Objection {
    Objection {
        reason_code: Some(why),
        ..objection(kind, Verdict::Unchecked, undecided(what, why))
    }
}

fn denies(verdict: Verdict, modality: Modality) -> bool {
    Outcome::of(verdict, modality) > Outcome::Inadequate
}

/// An effect has a finding for each row that it meets, and an answer must not grow with the state.
fn abridged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut groups = IndexMap::<_, (Vec<Finding>, usize)>::new();
    for finding in findings {
        let key = (finding.locator.clone(), finding.kind, finding.verdict);
        let (kept, count) = groups.entry(key).or_default();
        *count += 1;
        kept.extend((*count <= MOST_FOUND).then_some(finding));
    }
    let noted = groups.into_values().flat_map(|(mut kept, count)| {
        if let Some(last) = kept.last_mut().filter(|it| count > MOST_FOUND && it.message != BLANKED)
        {
            last.message += &format!(" (and {} more)", count - MOST_FOUND);
        }
        kept
    });
    noted.collect()
}

impl From<Finding> for Objection {
    fn from(finding: Finding) -> Self {
        let rule = finding.obligation.unwrap_or_else(|| finding.kind.to_string());
        let Finding { kind, verdict, message, reason_code, found, remedy, .. } = finding;
        Self { rule, kind, verdict, message, reason_code, found, remedy, step: None }
    }
}

impl Gate {
    pub fn new(state: Population, options: &Options) -> Self {
        let mut world = World::new(&state, Analysis::Steps, options);
        world.is_gated = true;
        Run { domain: state.model().domain(), world: &mut world, options }
            .follow_rows(View::Computed);
        Self { is_blind: world.halted, start: state, world, options: options.clone() }
    }

    pub fn model(&self) -> &Model {
        self.start.model()
    }

    /// Judges the calls in order, and leaves the state alone.
    pub fn check(&mut self, calls: &Steps, goals: &[String]) -> Decision {
        self.decide(calls, goals, Keep::Never)
    }

    /// Judges the calls, and advances the state if they are allowed.
    pub fn apply(&mut self, calls: &Steps, goals: &[String]) -> Decision {
        self.decide(calls, goals, Keep::IfAllowed)
    }

    /// For calls that have already run: advances the state even if they are denied. The decision's
    /// `changes` are null only if nothing could be applied.
    pub fn force(&mut self, calls: &Steps) -> Decision {
        self.decide(calls, &[], Keep::Always)
    }

    /// Takes facts from the host, unjudged.
    pub fn observe(&mut self, add: &Rows, remove: &Rows) -> Result<(), SessionError> {
        let mut run = self.run();
        let (attempt, writes) = run.start_writes(add, remove)?;
        run.make(&writes);
        if run.end_change(attempt) { Ok(()) } else { Err(SessionError::WorkLimit) }
    }

    /// The current state, unredacted, with the computed rows of covered heads.
    pub fn state(&mut self) -> Document {
        let start = self.start.clone();
        self.run().state_document(&start)
    }

    /// Starts the clock of a call.
    pub(crate) fn run(&mut self) -> Run<'_> {
        self.world.engine.set_budget(budget(&self.options));
        self.world.halted = self.is_blind;
        Run { domain: self.start.model().domain(), world: &mut self.world, options: &self.options }
    }

    fn decide(&mut self, steps: &Steps, goals: &[String], keep: Keep) -> Decision {
        let (model, pristine) = (self.model().clone(), self.world.origin.clone());
        let goals = steps
            .verify(model.domain(), pristine.as_ref())
            .and_then(|()| parse_goals(model.domain(), goals));
        let goals = match goals {
            Ok(goals) => goals,
            Err(refusal) => return Decision::refused(refusal.redacted(&model, &self.options)),
        };
        let mut run = self.run();
        for operation in steps.calls.iter().filter_map(|raw| run.domain.operation_named(&raw.op)) {
            run.procedure(operation);
        }
        let (standing, checkpoint) = (run.standing(), run.world.engine.checkpoint());
        let mut hearing = Hearing::default();
        let is_whole = run.hear(&model, steps, &goals, keep, &mut hearing).is_ok();
        let is_kept = is_whole
            && (keep == Keep::Always || (keep == Keep::IfAllowed && hearing.denial.is_none()));
        let changes = (is_kept || hearing.denial.is_none()).then(|| run.changes(&hearing.ledger));
        if is_kept {
            run.world.engine.commit(checkpoint);
            run.world.checks.forget_changes();
        } else {
            run.world.engine.rollback(checkpoint);
            run.world.origin = pristine;
            run.resync();
        }
        let reasons = hearing.denial.iter().flat_map(|denial| &denial.reasons);
        let outcome = reasons
            .map(|it| Outcome::of(it.verdict, Modality::Alethic))
            .max()
            .unwrap_or(Outcome::Accepted);
        Decision {
            denial: hearing.denial,
            warnings: hearing.warnings,
            standing_violations: standing.violations,
            unchecked_constraints: standing.unchecked,
            vacuous_constraints: standing.vacuous,
            changes,
            ..Decision::new(outcome)
        }
    }
}

impl Run<'_> {
    fn standing(&mut self) -> Standing {
        let mut standing = Standing::default();
        for &at in self.checks(View::Computed).iter() {
            let live = &self.world.checks.live[at];
            let constraint = &self.domain[live.constraint];
            match (live.status, constraint.claim.modality) {
                (Status::Violated, Modality::Alethic) => {
                    let counts = live.check.offences.iter().map(|it| self.world.engine.len(it.rel));
                    standing.violations += counts.sum::<usize>();
                }
                (Status::Unchecked(_), Modality::Alethic) => {
                    standing
                        .unchecked
                        .push(constraint.id.as_ref().unwrap_or(&constraint.locator).clone());
                }
                (Status::Vacuous, _) => standing.vacuous += 1,
                (Status::Pass | Status::Violated | Status::Unchecked(_), _) => {}
            }
        }
        standing
    }

    fn hear(
        &mut self,
        model: &Model,
        steps: &Steps,
        goals: &[Query],
        keep: Keep,
        hearing: &mut Hearing,
    ) -> Result<(), Halt> {
        for (index, raw) in (1..).zip(&steps.calls) {
            let warned = hearing.warnings.len();
            let heard = match self.world.halted {
                true => Err(Halt::Rows),
                false => self.hear_call(model, index, raw, keep, hearing),
            };
            let halt = heard.as_ref().err().copied();
            let mut reasons = heard.unwrap_or_else(|_| {
                vec![unchecked(FindingKind::Effect, "the call", Reason::WorkLimit)]
            });
            reasons
                .iter_mut()
                .chain(&mut hearing.warnings[warned..])
                .for_each(|it| it.step = Some(index));
            if !reasons.is_empty() {
                let (op, bindings) = (Some(raw.op.clone()), Some(self.bindings(raw)));
                hearing.denial.get_or_insert(Denial {
                    step: Some(index),
                    op,
                    bindings,
                    call_id: raw.id(self.domain),
                    reasons,
                });
                halt.map_or(Ok(()), Err)?;
                if keep != Keep::Always {
                    return Ok(());
                }
            }
        }
        let reasons: Vec<Objection> =
            self.unmet_goals(goals).into_iter().map(Objection::from).collect();
        if !reasons.is_empty() {
            hearing.denial =
                Some(Denial { step: None, op: None, bindings: None, call_id: None, reasons });
        }
        Ok(())
    }

    /// The reasons to deny one call, all of the first kind that has any.
    fn hear_call(
        &mut self,
        model: &Model,
        index: usize,
        raw: &RawCall,
        keep: Keep,
        hearing: &mut Hearing,
    ) -> Result<Vec<Objection>, Halt> {
        let call = match raw.bind(self.domain, index) {
            Ok(call) => call,
            Err(issues) => {
                return Ok(Refusal::from(issues)
                    .redacted(model, self.options)
                    .issues
                    .into_iter()
                    .map(malformed)
                    .collect());
            }
        };
        let mut step = self.begin(index, raw, &call, true)?;
        let is_barred = step
            .findings()
            .any(|it| it.kind == FindingKind::Precondition && denies(it.verdict, it.modality));
        let (misfits, may_repeat) = (self.misfit_heads(), self.may_change_nothing(&step.writes));
        let applied = (!is_barred || keep == Keep::Always)
            .then(|| self.apply(&mut step, Some(&mut hearing.ledger), false))
            .transpose()?;
        let mut findings = abridged(step.take_findings());
        findings.retain(|it| !is_barred || it.kind == FindingKind::Precondition);
        let (reasons, warnings): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|it| denies(it.verdict, it.modality));
        hearing.warnings.extend(warnings.into_iter().map(Objection::from));
        let mut reasons: Vec<Objection> = reasons.into_iter().map(Objection::from).collect();
        let Some(applied) = applied.filter(|_| !is_barred) else { return Ok(reasons) };
        let operation = &self.domain[call.operation];
        for head in self.misfit_heads() {
            let (id, kind, why) =
                (&self.domain[head].id, FindingKind::ValueDoesNotFit, Reason::ValueDoesNotFit);
            if !misfits.contains(&head) {
                reasons.push(objection(kind, Verdict::Fail, format!("{id}: {}", why.explain())));
            } else if self.leaves(head).iter().any(|leaf| operation.touches.contains(leaf)) {
                // One misfit hides any other, as with a constraint that is already unchecked.
                reasons.push(unchecked(kind, &format!("whether new rows of {id} fit"), why));
            }
        }
        if reasons.is_empty() {
            reasons = self.constraint_objections(&applied.touched, &mut hearing.warnings);
        }
        if reasons.is_empty() && !operation.effects.is_empty() && !operation.repeatable {
            let (id, kind) = (&operation.id, FindingKind::RepeatedStep);
            if step.writes.change_nothing {
                let message =
                    format!("{id} changes nothing here, so it repeats something already done");
                reasons.push(objection(kind, Verdict::Fail, message));
            } else if may_repeat {
                reasons.push(unchecked(
                    kind,
                    &format!("whether {id} changes anything"),
                    Reason::OpaqueValue,
                ));
            }
        }
        Ok(reasons)
    }

    fn misfit_heads(&self) -> Vec<FactTypeId> {
        let heads = self.domain.components.iter().flat_map(|component| &component.heads).copied();
        let misfit = gnd_engine::Value::from(gnd_engine::Undefined::DoesNotFit);
        let faults = |head: FactTypeId| self.world.head(head).and_then(|head| head.faults);
        heads
            .filter(|&head| {
                faults(head)
                    .is_some_and(|rel| self.world.engine.rows(rel).any(|row| row[1] == misfit))
            })
            .collect()
    }

    fn constraint_objections(
        &mut self,
        touched: &[Touched],
        warnings: &mut Vec<Objection>,
    ) -> Vec<Objection> {
        let mut reasons = Vec::new();
        for touched in touched {
            let status = self.world.checks.live[touched.at].status;
            let is_standing = status == Status::Violated && touched.before == status;
            if status == Status::Pass || (is_standing && !touched.has_gained()) {
                continue;
            }
            let (verdict, found) =
                self.verdict(touched.at, View::Computed, is_standing.then_some(&touched.gained));
            let list = if denies(verdict.verdict, verdict.modality) {
                &mut reasons
            } else {
                &mut *warnings
            };
            list.push(Objection {
                rule: verdict.id.unwrap_or(verdict.constraint_ref),
                reason_code: verdict.reason_code,
                found,
                remedy: verdict.remedy,
                ..objection(FindingKind::Constraint, verdict.verdict, verdict.message)
            });
        }
        reasons
    }
}

fn malformed(issue: Issue) -> Objection {
    let kind = FindingKind::ALL.iter().copied().find(|kind| kind.as_str() == issue.rule_id.1);
    objection(kind.unwrap_or(FindingKind::BindingsMismatch), Verdict::Fail, issue.message)
}
