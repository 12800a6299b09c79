//! The population of an object type.

use std::sync::Arc;

use gnd_engine::{Atom, Rel, Rule, Var};
use gnd_model::{ObjectKind, ObjectTypeId, RoleRef};

use super::{Lowered, Source, atom, vars};
use crate::report::Reason;
use crate::world::{Line, Run, View, When};

/// Shared by every constraint that reads it.
#[derive(Debug)]
pub(crate) struct Extent {
    /// The distinct members.
    pub(crate) rel: Rel,
    /// In occurrence order, as are `roles`.
    pub(crate) rosters: Vec<Rel>,
    pub(crate) roles: Arc<[RoleRef]>,
    /// One for each role.
    pub(crate) sources: Arc<[Source]>,
    pub(crate) hidden: Vec<RoleRef>,
    pub(crate) opaque: Vec<Rel>,
    /// Why some fact type's members are not known.
    pub(crate) unavailable: Vec<Line>,
    /// When a subtype's values, being of another scheme, cannot be counted with the rest.
    pub(crate) foreign: Vec<Line>,
    /// The type, and those whose occurrences count as its own.
    pub(crate) members: Vec<ObjectTypeId>,
    pub(crate) reads_claims: bool,
}

impl Run<'_> {
    /// The cells of one role, as items.
    pub(super) fn role_source(&self, at: RoleRef, view: View) -> Source {
        let row = Atom::new(
            self.seen(at.fact_type, view),
            vars(0..self.domain[at.fact_type].roles.len()),
        );
        Source { atoms: vec![(at.fact_type, row)], item: vec![Var(at.role).into()] }
    }

    pub(crate) fn extent(&mut self, of: ObjectTypeId, view: View) -> Lowered<Arc<Extent>> {
        let shared =
            [View::Claimed, View::Computed].map(|view| self.world.extents.get(&(of, view)));
        let shared = shared.into_iter().flatten().find(|extent| !extent.reads_claims);
        if let Some(extent) = shared.or(self.world.extents.get(&(of, view))) {
            return Ok(extent.clone());
        }
        let members = self.domain.members(of);
        let (rosters, roles) = self.occurrences(&members);
        let rules = self.occurrence_rules(&rosters, &roles, view, &[Var(0)]);
        let rel = self.world.engine.derive(1, rules)?;
        // Until version 6 an unavailable head shows only in its own verdict, which a gate lacks.
        let is_strict = view == View::Computed || self.domain.is_compact();
        let read = roles.iter().filter(|_| is_strict);
        let unavailable = read.flat_map(|at| self.unavailable(at.fact_type)).collect();
        let mut foreign = Vec::new();
        let (domain, identifier) = (self.domain, self.domain[of].identifier);
        for &member in members.iter().skip(1).filter(|_| domain[of].kind == ObjectKind::Entity) {
            if domain[member].has_reference && domain[member].identifier != identifier {
                let (rosters, roles) = self.occurrences(&domain.members(member));
                let mut rels = rosters;
                rels.extend(roles.iter().map(|at| self.seen(at.fact_type, view)));
                foreign.push(Line::Unchecked(When::Any(rels), Reason::SubtypeIdentifierDiffers));
            }
        }
        let extent = Arc::new(Extent {
            rel,
            rosters,
            sources: roles.iter().map(|&at| self.role_source(at, view)).collect(),
            hidden: roles.iter().copied().filter(|&at| domain[at].hidden).collect(),
            opaque: roles.iter().flat_map(|&at| self.opaque_at(at, view)).collect(),
            unavailable,
            foreign,
            members,
            reads_claims: roles.iter().any(|at| self.world.head(at.fact_type).is_some()),
            roles: roles.into(),
        });
        self.world.extents.insert((of, view), extent.clone());
        Ok(extent)
    }

    fn occurrences(&self, members: &[ObjectTypeId]) -> (Vec<Rel>, Vec<RoleRef>) {
        let mut roles: Vec<RoleRef> =
            members.iter().flat_map(|it| &self.world.roles_of[it.index()]).copied().collect();
        roles.sort();
        (members.iter().map(|member| self.world.rosters[member.index()].rel).collect(), roles)
    }

    fn occurrence_rules(
        &self,
        rosters: &[Rel],
        roles: &[RoleRef],
        view: View,
        member: &[Var],
    ) -> Vec<Rule> {
        let listed = rosters.iter().map(|&roster| Rule::new(member, vec![atom(roster, member)]));
        listed.chain(roles.iter().map(|&at| self.role_source(at, view).rule())).collect()
    }
}
