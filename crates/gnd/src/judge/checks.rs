//! The lowered constraints of a world, and which of them a change reaches.

use std::sync::Arc;

use foldhash::HashMap;
use gnd_engine::{Arg, Atom, Halt, Literal, Rel, Rule, Value};
use gnd_model::{ConstraintId, FactTypeId};

use crate::lower::{Check, Listing, Offence, Source, project, vars, with};
use crate::report::{ConstraintVerdict, Reason};
use crate::world::{Line, Run, Status, View};

#[derive(Debug, Default)]
pub(crate) struct Checks {
    pub(crate) live: Vec<Live>,
    /// For each view that has been lowered, each constraint's place in `live`. A constraint that
    /// reads no head has one place for both.
    by_view: HashMap<View, Arc<[usize]>>,
    halted: Vec<View>,
    watchers: HashMap<Rel, Vec<usize>>,
    /// Those that have changed since [`Run::resync`] or [`Checks::forget_changes`].
    changed: Vec<usize>,
    /// Those whose kept verdict quotes rows. It may quote any place where a member occurs, and
    /// watching all of those would make every change to a type reach every constraint on it.
    pub(super) quoting: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Live {
    pub(crate) constraint: ConstraintId,
    pub(crate) check: Arc<Check>,
    pub(crate) status: Status,
    /// Its last verdict, while that is current.
    pub(crate) rendered: Option<Arc<ConstraintVerdict>>,
    is_changed: bool,
    parts: Option<Vec<Part>>,
}

/// The rows of one atom that take part in an offence. Each row of `rel` is an item, then a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    offence: usize,
    pub(crate) fact_type: FactTypeId,
    pub(crate) rel: Rel,
}

/// A constraint that the last change reached.
#[derive(Debug)]
pub(crate) struct Touched {
    pub(crate) at: usize,
    pub(crate) before: Status,
    /// For each offence, the items that are new or have gained a row.
    pub(crate) gained: Vec<Vec<Vec<Value>>>,
    /// Whether an item has gone.
    pub(crate) relieved: bool,
}

impl Touched {
    pub(crate) fn has_gained(&self) -> bool {
        self.gained.iter().any(|items| !items.is_empty())
    }
}

impl Checks {
    pub(crate) fn forget_changes(&mut self) {
        self.changed.drain(..).for_each(|at| self.live[at].is_changed = false);
    }

    /// Lets a later call, with its own limits, lower again a view that a limit cut short.
    pub(crate) fn forget_halted(&mut self) {
        for view in self.halted.drain(..) {
            self.by_view.remove(&view);
        }
    }

    /// How many constraints have changed.
    pub(crate) fn changes(&self) -> usize {
        self.changed
            .iter()
            .map(|&at| self.live[at].constraint)
            .collect::<foldhash::HashSet<_>>()
            .len()
    }

    pub(crate) fn suspect_all(&mut self) {
        self.changed = (0..self.live.len()).collect();
    }

    pub(crate) fn forget_verdicts(&mut self) {
        self.live.iter_mut().for_each(|live| live.rendered = None);
        self.quoting.clear();
    }

    /// Forgets the verdicts that read a relation whose rows have only been moved or respelled.
    pub(crate) fn forget_readers(&mut self, rel: Rel) {
        for &at in self.watchers.get(&rel).into_iter().flatten() {
            self.live[at].rendered = None;
        }
        self.forget_quotes(|quoted| quoted == rel);
    }

    fn forget_quotes(&mut self, has_changed: impl Fn(Rel) -> bool) {
        self.quoting.retain(|&at| {
            let live = &mut self.live[at];
            let sources = live.check.offences.iter().flat_map(|offence| offence.sources.iter());
            if sources.flat_map(|source| &source.atoms).any(|(_, atom)| has_changed(atom.rel)) {
                live.rendered = None;
            }
            live.rendered.is_some()
        });
    }

    fn watch(&mut self, at: usize, rels: impl IntoIterator<Item = Rel>) {
        for rel in rels {
            let watchers = self.watchers.entry(rel).or_default();
            watchers.extend((watchers.last() != Some(&at)).then_some(at));
        }
    }
}

impl Offence {
    /// How many leading cells of a row are the item.
    pub(crate) fn width(&self) -> usize {
        self.columns.len()
    }
}

impl Run<'_> {
    /// Each constraint's place among the live checks of a view, which is lowered on first use.
    pub(crate) fn checks(&mut self, view: View) -> Arc<[usize]> {
        if let Some(known) = self.world.checks.by_view.get(&view) {
            return known.clone();
        }
        let other = self.world.checks.by_view.values().next().cloned();
        let total = self.domain.constraints.len() as u64;
        let places = self.domain.constraint_ids().map(|id| {
            self.options.progress.iter().for_each(|tell| tell(id.index() as u64, total));
            let shared = other.as_ref().map(|places| places[id.index()]);
            let shared = shared.filter(|&at| !self.world.checks.live[at].check.reads_claims);
            shared.unwrap_or_else(|| self.add_check(id, view))
        });
        let places: Arc<[usize]> = places.collect();
        self.world.checks.by_view.insert(view, places.clone());
        self.world.checks.halted.extend(self.world.halted.then_some(view));
        places
    }

    fn add_check(&mut self, constraint: ConstraintId, view: View) -> usize {
        let lowered = self.attempt(|run| run.lower_constraint(&run.domain[constraint], view));
        let check = Arc::new(lowered.unwrap_or_else(|| Check::unchecked(Reason::WorkLimit)));
        let (checks, mut rels) =
            (&mut self.world.checks, [&check.reads[..], &check.marks].concat());
        Line::collect_rels(&check.lines, &mut rels);
        rels.extend(check.offences.iter().chain(&check.undecided).map(|offence| offence.rel));
        let at = checks.live.len();
        checks.watch(at, rels);
        let status = Line::decide(&check.lines, &self.world.engine).unwrap_or(Status::Pass);
        checks.live.push(Live {
            constraint,
            check,
            status,
            rendered: None,
            is_changed: false,
            parts: None,
        });
        at
    }

    /// Starts to follow the rows in each violation, so that a change can say which have gained one.
    pub(crate) fn follow_rows(&mut self, view: View) {
        for &at in self.checks(view).iter() {
            let live = &self.world.checks.live[at];
            if live.parts.is_none() && !live.check.is_about_values {
                let check = live.check.clone();
                let Some(parts) = self.attempt(|run| run.parts(&check)) else { continue };
                self.world.checks.watch(at, parts.iter().map(|part| part.rel));
                self.world.checks.live[at].parts = Some(parts);
            }
        }
    }

    pub(crate) fn parts(&mut self, check: &Check) -> Result<Vec<Part>, Halt> {
        let (engine, mut parts) = (&mut self.world.engine, Vec::new());
        for (index, offence) in check.offences.iter().enumerate() {
            let width =
                if matches!(offence.listing, Listing::Counted(_)) { 0 } else { offence.width() };
            // Without its count, so that a violation's growth does not revisit all its rows.
            let items = match engine.arity(offence.rel) {
                arity if arity == width => offence.rel,
                arity => project(
                    engine,
                    &vars(0..width),
                    vec![crate::lower::atom(offence.rel, &vars(0..arity))],
                )?,
            };
            for source in offence.sources.iter() {
                let offends = Literal::Atom(Atom::new(items, source.item[..width].to_vec()));
                for (fact_type, atom) in &source.atoms {
                    let head: Vec<Arg> = [&source.item[..], &atom.args].concat();
                    let rule =
                        Rule::new(Source::head(&head), with(&source.body(), [offends.clone()]));
                    parts.push(Part {
                        offence: index,
                        fact_type: *fact_type,
                        rel: engine.derive(head.len(), vec![rule])?,
                    });
                }
            }
        }
        Ok(parts)
    }

    /// Updates the constraints that the last change reached. Call it before anything else is
    /// asked of the engine, which then forgets that change.
    pub(crate) fn refresh(&mut self) -> Vec<Touched> {
        let (checks, engine) = (&mut self.world.checks, &self.world.engine);
        let mut reached: Vec<usize> = engine
            .changed()
            .filter_map(|rel| checks.watchers.get(&rel))
            .flatten()
            .copied()
            .collect();
        reached.sort_unstable();
        reached.dedup();
        let touch = |at: usize| {
            let live = &mut checks.live[at];
            let status = Line::decide(&live.check.lines, engine).unwrap_or(Status::Pass);
            let before = std::mem::replace(&mut live.status, status);
            if status != before || status == Status::Violated || !live.check.undecided.is_empty() {
                live.rendered = None;
            }
            if !std::mem::replace(&mut live.is_changed, true) {
                checks.changed.push(at);
            }
            let (gained, relieved) =
                if status == Status::Violated { live.gains(engine) } else { Default::default() };
            Touched { at, before, gained, relieved }
        };
        let touched = reached.into_iter().map(touch).collect();
        checks.forget_quotes(|rel| engine.changes(rel).next().is_some());
        touched
    }

    /// Decides again, after a rollback, whatever had changed.
    pub(crate) fn resync(&mut self) {
        let checks = &mut self.world.checks;
        for &at in &checks.changed {
            let live = &mut checks.live[at];
            let status =
                Line::decide(&live.check.lines, &self.world.engine).unwrap_or(Status::Pass);
            if std::mem::replace(&mut live.status, status) != status || status != Status::Pass {
                live.rendered = None;
            }
        }
        checks.forget_quotes(|_| true);
        checks.forget_changes();
    }
}

impl Live {
    fn gains(&self, engine: &gnd_engine::Engine) -> (Vec<Vec<Vec<Value>>>, bool) {
        let offences = &self.check.offences;
        let (mut gained, mut relieved) = (vec![Vec::new(); offences.len()], false);
        let own = offences.iter().enumerate().map(|(index, offence)| (index, offence.rel));
        let marks = self.check.marks.iter().map(|&rel| (0, rel));
        let parts = self.parts.iter().flatten().map(|part| (part.offence, part.rel));
        for (index, rel) in own.chain(marks).chain(parts) {
            for (row, added) in engine.changes(rel) {
                relieved |= !added;
                gained[index].extend(added.then(|| row[..offences[index].width()].to_vec()));
            }
        }
        for items in &mut gained {
            items.sort_unstable();
            items.dedup();
        }
        (gained, relieved)
    }
}
