//! Related checks on one live state, each at the cost of what differs from the last.

use gnd_model::{FactTypeId, Family};

use crate::envelope::{Envelope, Form};
use crate::report::{Reason, Report};
use crate::walk::Route;
use crate::world::{Analysis, Line, Run, World, budget};
use crate::{Given, Limits, Model, Options, Population, Rows, Steps};

/// Every report equals the one that [`check`](crate::check) or [`walk`](crate::walk) would give.
///
/// A call that is refused, or that a limit or an interrupt stops, leaves the session as it was.
#[derive(Debug)]
pub struct Session {
    model: Model,
    held: Option<Held>,
    stats: SessionStats,
}

#[derive(Debug)]
struct Held {
    world: World,
    /// The last population given, whose header and warnings still stand after an update.
    population: Population,
    /// The options under which its verdicts were worded.
    wording: (bool, bool, Limits),
    /// How many values were interned when it was built.
    values: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SessionStats {
    /// Constraints and components of rules that a change did not reach.
    pub hits: u64,
    pub misses: u64,
    /// The constraints and components held now, their rows, and an estimate of their bytes.
    pub entries: usize,
    pub rows: usize,
    pub bytes: usize,
    /// How often the state has advanced.
    pub generation: u64,
    pub calls: u64,
    /// The calls that could reuse nothing.
    pub fresh_calls: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SessionError {
    #[error("there is no snapshot to change; check a population first")]
    NoSnapshot,
    #[error("{0} is derived and not covered, so it takes no rows")]
    Unclaimed(String),
    #[error("the change was stopped by a limit, and not made")]
    WorkLimit,
    #[error("admission and compiled operations need a whole population; use check")]
    NeedsPopulation,
}

fn wording(options: &Options) -> (bool, bool, Limits) {
    (options.unredacted, options.names_rules(), options.limits)
}

impl Session {
    pub fn new(model: Model) -> Self {
        Self { model, held: None, stats: SessionStats::default() }
    }

    /// Drops the state. The counters go on.
    pub fn reset(&mut self) {
        self.held = None;
    }

    pub fn stats(&self) -> SessionStats {
        let (rows, bytes) = self.held.as_ref().map_or((0, 0), |held| held.world.engine.size());
        SessionStats {
            entries: self.held.as_ref().map_or(0, |_| self.units()),
            rows,
            bytes,
            ..self.stats
        }
    }

    /// The size of a head's extension in the state held, or why it is not known.
    pub fn computed_rows(&self, fact_type: FactTypeId) -> Option<Result<usize, Reason>> {
        let world = &self.held.as_ref()?.world;
        let head = world.head(fact_type)?;
        Some(
            Line::doubt(&head.unavailable, &world.engine)
                .map_or(Ok(world.engine.len(head.rel)), Err),
        )
    }

    fn units(&self) -> usize {
        self.model.domain().constraints.len() + self.model.domain().components.len()
    }

    /// Counts a call, in which `reached` units were evaluated or, with `None`, all from nothing.
    fn count(&mut self, reached: Option<usize>) {
        let misses = reached.unwrap_or(usize::MAX).min(self.units());
        self.stats.hits += (self.units() - misses) as u64;
        self.stats.misses += misses as u64;
        self.stats.calls += 1;
        self.stats.fresh_calls += u64::from(reached.is_none());
    }

    pub fn check(&mut self, population: &Population, options: &Options) -> Report {
        if options.admission || options.compiled_operations {
            self.count(None);
            return crate::check(self.model.clone().into(), population.clone().into(), options);
        }
        let mut envelope = Envelope::new(Form::Snapshot, options);
        match envelope.open(self.model.clone().into()).and_then(|model| population.bound_to(&model))
        {
            Err(refusal) => envelope.refuse(refusal),
            Ok(population) => {
                envelope.report.warnings.extend_from_slice(population.warnings());
                self.at(&population, None, options, |run| run.report(envelope))
            }
        }
    }

    /// Walks from `pre`, which is then the state held.
    pub fn walk(
        &mut self,
        pre: &Population,
        steps: Given<Steps>,
        post: Option<Given<Population>>,
        options: &Options,
    ) -> Report {
        // A walk and a check lower `anchored` differently, so they cannot share a world.
        if self.model.domain().constraints.iter().any(|it| matches!(it.family, Family::Anchored(_)))
        {
            self.count(None);
            return crate::walk(
                self.model.clone().into(),
                pre.clone().into(),
                steps,
                post,
                options,
            );
        }
        let mut envelope =
            Envelope::new(if post.is_some() { Form::Audit } else { Form::Plan }, options);
        let model = envelope.open(self.model.clone().into());
        let route = match model.and_then(|model| {
            Route::load(&model, pre.clone().into(), steps, post, &mut envelope, options)
        }) {
            Ok(route) => route,
            Err(refusal) => return envelope.refuse(refusal),
        };
        self.at(&route.pre, Some(&route), options, |run| {
            let checkpoint = run.world.engine.checkpoint();
            let report = run.walk(&route, envelope);
            run.world.engine.rollback(checkpoint);
            run.world.origin = Some(route.pre.clone());
            run.resync();
            report
        })
    }

    /// Changes the last snapshot checked, and reports on the result. Removing a row that is not
    /// there, or adding one that is, changes nothing.
    pub fn update(
        &mut self,
        add: &Rows,
        remove: &Rows,
        options: &Options,
    ) -> Result<Report, SessionError> {
        if options.admission || options.compiled_operations {
            return Err(SessionError::NeedsPopulation);
        }
        let held = self.held.as_mut().ok_or(SessionError::NoSnapshot)?;
        let (population, mut envelope) =
            (held.population.clone(), Envelope::new(Form::Snapshot, options));
        if let Err(refusal) = envelope.open(population.model().clone().into()) {
            return Ok(envelope.refuse(refusal));
        }
        envelope.report.warnings.extend_from_slice(population.warnings());
        let mut run = held.run(&population, options);
        let (attempt, writes) = run.start_writes(add, remove)?;
        let reported = run.make(&writes).map(|reached| (reached, run.report(envelope)));
        let is_kept = run.end_change(attempt);
        let (reached, report) = reported.filter(|_| is_kept).ok_or(SessionError::WorkLimit)?;
        self.stats.generation += 1;
        self.count(Some(reached));
        Ok(report)
    }

    /// Brings the state to `population`, and asks a question there.
    fn at(
        &mut self,
        population: &Population,
        route: Option<&Route>,
        options: &Options,
        ask: impl FnOnce(&mut Run<'_>) -> Report,
    ) -> Report {
        let (domain, budget) = (population.model().domain(), budget(options));
        if let Some(held) = self.held.as_mut().filter(|held| held.suits(population)) {
            let mut run = held.run(population, options);
            route.inspect(|route| run.prepare(route));
            let mut attempt = run.start_change();
            if let Some(reached) = run.move_to(population, &mut attempt) {
                let report = ask(&mut run);
                if run.end_change(attempt) {
                    held.population = population.clone();
                    self.stats.generation += 1;
                }
                self.count(Some(reached));
                return report;
            }
            run.end_change(attempt);
        }
        let mut world = World::within(population, Analysis::Steps, options, budget);
        let mut run = Run { domain, world: &mut world, options };
        route.inspect(|route| run.prepare(route));
        let report = ask(&mut run);
        if !world.halted {
            let values = world.engine.values().count();
            self.held = Some(Held {
                world,
                population: population.clone(),
                wording: wording(options),
                values,
            });
            self.stats.generation += 1;
        }
        self.count(None);
        report
    }
}

impl Held {
    /// Starts the clock of a call.
    fn run<'a>(&'a mut self, population: &'a Population, options: &'a Options) -> Run<'a> {
        if std::mem::replace(&mut self.wording, wording(options)) != self.wording {
            self.world.checks.forget_verdicts();
        }
        self.world.engine.set_budget(budget(options));
        self.world.halted = false;
        self.world.checks.forget_halted();
        Run { domain: population.model().domain(), world: &mut self.world, options }
    }

    /// Whether the rules lowered for the last population hold for this one. Values are never
    /// freed, so a world in which most are stale is built again too.
    fn suits(&self, population: &Population) -> bool {
        let (ours, theirs) = (self.population.facts(), population.facts());
        let tables = || self.world.stored.iter().zip(&theirs.tables);
        let is_stale = self.world.engine.values().count()
            > 4 * self.values.max(theirs.values.count()) + (1 << 16);
        let owners_agree = ours.tables.iter().zip(&theirs.tables).all(|(a, b)| a.owner == b.owner);
        !is_stale
            && owners_agree
            && tables().all(|(it, table)| {
                it.covered == table.covered && it.opaque.is_empty() != table.has_opaque
            })
    }
}
