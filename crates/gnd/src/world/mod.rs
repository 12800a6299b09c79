//! One state, live in the engine, with everything lowered onto it so far.

mod change;
mod line;
mod show;
mod stored;
mod tokens;

use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;
use gnd_engine::{Budget, Engine, Halt, Poll, Rel};
use gnd_model::{Derivation, DerivationKind, Domain, FactTypeId, ObjectTypeId, RoleRef};

pub(crate) use line::{Line, Status, When};
pub(crate) use stored::{Layout, Roster, Stored};
pub(crate) use tokens::{least_by_token, order_by_token};

use crate::input::Facts;
use crate::judge::Checks;
use crate::lower::{Comparison, Extent, Procedure};
use crate::report::Reason;
use crate::{Options, Population};

/// Which rows of a `derived` fact type the constraints read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum View {
    Claimed,
    Computed,
}

/// How far opaque cells are followed through rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Analysis {
    /// Whatever depends on one is unchecked.
    Coarse,
    /// Obligations of operations tell what must hold from what may.
    Steps,
    /// So do constraints and claims.
    Fine,
}

/// A head's extension.
#[derive(Clone, Debug)]
pub(crate) struct Computed {
    /// The certain rows.
    pub(crate) rel: Rel,
    /// Why the extension is unknown, when it is. It is shared by a whole component.
    pub(crate) unavailable: Arc<[Line]>,
    /// Rows of a rank and an undefined value, its dependencies' included.
    pub(crate) faults: Option<Rel>,
    pub(crate) may: Option<May>,
}

/// The rows that may hold, as patterns. It exists only where an opaque cell does.
#[derive(Clone, Copy, Debug)]
pub(crate) struct May {
    pub(crate) rel: Rel,
    /// The patterns that have a wildcard.
    pub(crate) wild: Rel,
    /// The patterns that are not certain rows.
    pub(crate) unsure: Rel,
}

/// Whatever is cached here was lowered outside any checkpoint that is later rolled back.
#[derive(Debug)]
pub(crate) struct World {
    pub(crate) engine: Engine,
    pub(crate) analysis: Analysis,
    /// By fact type.
    pub(crate) stored: Vec<Stored>,
    pub(crate) heads: Vec<Option<Computed>>,
    pub(crate) comparisons: Vec<Option<Comparison>>,
    /// By object type.
    pub(crate) rosters: Vec<Roster>,
    pub(crate) roles_of: Vec<Vec<RoleRef>>,
    pub(crate) extents: HashMap<(ObjectTypeId, View), Arc<Extent>>,
    pub(crate) checks: Checks,
    /// By operation.
    pub(crate) procedures: Vec<Option<Arc<Procedure>>>,
    /// The file in which rows have their positions, until the state changes.
    pub(crate) origin: Option<Population>,
    /// Whether a limit has left something undecided.
    pub(crate) halted: bool,
    /// Whether it is one of a batch or a walk, where `anchored` on no rows is vacuous.
    pub(crate) is_in_series: bool,
    /// Whether it serves a gate, where no model version takes missing facts for none.
    pub(crate) is_gated: bool,
}

/// A world, with the model and the options of the call in hand.
pub(crate) struct Run<'a> {
    pub(crate) domain: &'a Domain,
    pub(crate) world: &'a mut World,
    pub(crate) options: &'a Options,
}

/// The clock starts now.
pub(crate) fn budget(options: &Options) -> Budget {
    Budget {
        max_rows: options.limits.max_rows,
        deadline: options.limits.timeout.and_then(|time| Instant::now().checked_add(time)),
        interrupt: options.interrupt.clone().map(|it| Poll(Arc::new(move || it.is_raised()))),
    }
}

impl World {
    /// Loads the rows and computes every head.
    pub(crate) fn new(population: &Population, analysis: Analysis, options: &Options) -> Self {
        Self::within(population, analysis, options, budget(options))
    }

    pub(crate) fn within(
        population: &Population,
        analysis: Analysis,
        options: &Options,
        budget: Budget,
    ) -> Self {
        let (domain, facts): (_, &Facts) = (population.model().domain(), population.facts());
        let mut engine = Engine::new(facts.values.clone(), Budget::default());
        let mut roles_of = vec![Vec::new(); domain.object_types.len()];
        let mut stored = Vec::new();
        for (fact_type, table) in domain.fact_type_ids().zip(&facts.tables) {
            let roles = &domain[fact_type].roles;
            stored.push(Stored::new(&mut engine, roles, table, table.cells.clone()));
            for (role, played) in roles.iter().enumerate() {
                roles_of[played.object_type.index()].push(RoleRef { fact_type, role });
            }
        }
        let rosters =
            facts.rosters.iter().map(|members| Roster::new(&mut engine, members)).collect();
        engine.set_budget(budget);
        let mut world = Self {
            engine,
            analysis,
            heads: vec![None; stored.len()],
            comparisons: vec![None; stored.len()],
            stored,
            rosters,
            roles_of,
            extents: HashMap::default(),
            checks: Checks::default(),
            procedures: vec![None; domain.operations.len()],
            origin: Some(population.clone()),
            halted: false,
            is_in_series: options.in_batch,
            is_gated: false,
        };
        Run { domain, world: &mut world, options }.lower_heads();
        world
    }

    pub(crate) fn stored(&self, fact_type: FactTypeId) -> &Stored {
        &self.stored[fact_type.index()]
    }

    pub(crate) fn head(&self, fact_type: FactTypeId) -> Option<&Computed> {
        self.heads[fact_type.index()].as_ref()
    }

    /// A head's certain rows, or another fact type's supplied ones.
    pub(crate) fn current(&self, fact_type: FactTypeId) -> Rel {
        self.head(fact_type).map_or(self.stored(fact_type).rel, |head| head.rel)
    }
}

impl Run<'_> {
    /// Lowers something whole, or leaves no trace of it.
    pub(crate) fn attempt<T>(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Result<T, Halt>,
    ) -> Option<T> {
        let checkpoint = self.world.engine.checkpoint();
        let result = self.world.engine.check_budget().and_then(|()| lower(self)).ok();
        if result.is_some() {
            self.world.engine.commit(checkpoint);
        } else {
            self.world.engine.rollback(checkpoint);
            self.world.extents.retain(|_, extent| self.world.engine.contains(extent.rel));
            self.world.halted = true;
        }
        result
    }

    /// Asks a question with rules of its own, which go when it is answered. It must not lower
    /// anything that is cached.
    pub(crate) fn briefly<T>(
        &mut self,
        ask: impl FnOnce(&mut Self) -> Result<T, Halt>,
    ) -> Option<T> {
        let checkpoint = self.world.engine.checkpoint().keeping_values();
        let result = ask(self).ok();
        self.world.engine.rollback(checkpoint);
        self.world.halted |= result.is_none();
        result
    }

    /// Whether the two views can show different rows of a fact type.
    pub(crate) fn is_claimed(&self, fact_type: FactTypeId) -> bool {
        matches!(self.domain[fact_type].derivation, Derivation::Rule(DerivationKind::Derived, _))
            && (self.world.stored(fact_type).covered || !self.domain.is_compact())
    }

    /// The rows that constraints read.
    pub(crate) fn seen(&self, fact_type: FactTypeId, view: View) -> Rel {
        if view == View::Claimed && self.is_claimed(fact_type) {
            self.world.stored(fact_type).rel
        } else {
            self.world.current(fact_type)
        }
    }

    pub(crate) fn is_covered(&self, fact_type: FactTypeId, view: View) -> bool {
        let computed = view == View::Computed || self.domain.is_compact();
        self.world.stored(fact_type).covered || (computed && self.world.head(fact_type).is_some())
    }

    /// A head's leaves, or else the fact type itself.
    pub(crate) fn leaves(&self, fact_type: FactTypeId) -> Vec<FactTypeId> {
        self.domain[fact_type].head().map_or(vec![fact_type], |head| head.leaves.clone())
    }

    /// When a fact type's rows are not known.
    pub(crate) fn unavailable(&self, fact_type: FactTypeId) -> Vec<Line> {
        match self.world.head(fact_type) {
            Some(head) => head.unavailable.to_vec(),
            None if self.domain.is_compact() && !self.world.stored(fact_type).covered => {
                vec![Line::Unchecked(When::Always, Reason::RelationNotCovered)]
            }
            None => Vec::new(),
        }
    }

    /// Relations that have a row while one of a fact type's leaves has an opaque cell.
    pub(crate) fn taint(&self, fact_type: FactTypeId) -> Vec<Rel> {
        let leaves = self.leaves(fact_type);
        leaves.iter().flat_map(|&leaf| self.world.stored(leaf).opaque.clone()).collect()
    }

    /// Relations that have a row while an opaque cell could be read at a role.
    pub(crate) fn opaque_at(&self, at: RoleRef, view: View) -> Vec<Rel> {
        let stored = self.world.stored(at.fact_type);
        if self.seen(at.fact_type, view) == stored.rel {
            return stored.opaque.get(at.role).copied().into_iter().collect();
        }
        let is_followed = self.world.head(at.fact_type).is_some_and(|head| head.may.is_some());
        if self.world.analysis == Analysis::Fine && is_followed {
            return Vec::new();
        }
        self.taint(at.fact_type)
    }

    pub(crate) fn roles(&self, fact_type: FactTypeId) -> impl Iterator<Item = RoleRef> + use<> {
        (0..self.domain[fact_type].roles.len()).map(move |role| RoleRef { fact_type, role })
    }
}
