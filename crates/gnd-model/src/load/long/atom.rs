//! Atoms: a fact type, and a term for some of its roles.

use crate::load::at::At;
use crate::load::context::Context;
use crate::load::findings::{Path, listed};
use crate::{Atom, FactTypeId, Relation, RoleRef, Term, VarId};

/// The name of the variable that a scalar stands for, without its `$`.
pub(super) fn variable(at: At<'_>) -> Option<&str> {
    at.text().strip_prefix('$').filter(|name| !name.is_empty())
}

pub(super) struct Binding<'a> {
    pub(super) name: &'a str,
    pub(super) value: At<'a>,
    pub(super) role: Option<RoleRef>,
}

/// An atom with as many of its names resolved as can be.
pub(super) struct Pattern<'a> {
    pub(super) at: At<'a>,
    pub(super) fact_type: Option<FactTypeId>,
    /// In written order.
    pub(super) bindings: Vec<Binding<'a>>,
}

/// Where an unknown role is reported.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RoleSite {
    Atom,
    Binding,
}

impl<'a> Pattern<'a> {
    pub(super) fn read(
        cx: Context,
        at: At<'a>,
        rule: &'static str,
        site: RoleSite,
        path: Path,
    ) -> Self {
        let fact_type = cx.fact_type(at.field("fact_type").name(), rule, path);
        let bindings = at.table("bind").map(|(key, value)| {
            let name = key.text();
            let own = format_args!("{path}.bind[{name}]");
            let path = if site == RoleSite::Atom { path } else { own };
            Binding {
                name,
                value,
                role: fact_type.and_then(|it| cx.role(it, key.name(), rule, path)),
            }
        });
        Self { at, fact_type, bindings: bindings.collect() }
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = (&'a str, &Binding<'a>)> {
        self.bindings.iter().filter_map(|binding| Some((variable(binding.value)?, binding)))
    }

    pub(super) fn require_all_roles(&self, cx: Context, rule: &'static str, path: Path) {
        if let Some(fact_type) = self.fact_type {
            require_all_roles(cx, fact_type, self.at.field("bind"), rule, path);
        }
    }

    /// `resolve` gives the variable that a scalar names, or `None` for a constant.
    pub(super) fn lower(
        &self,
        cx: Context,
        mut resolve: impl FnMut(At<'a>) -> Option<VarId>,
    ) -> Option<Atom> {
        let fact_type = self.fact_type?;
        let mut cells = vec![None; cx.domain[fact_type].roles.len()];
        for Binding { value, role, .. } in &self.bindings {
            let Some(role) = *role else { continue };
            let constant = || Term::Const(cx.scalar(*value, cx.domain[role].primitive));
            cells[role.role] = Some(resolve(*value).map_or_else(constant, Term::Var));
        }
        Some(Atom { relation: Relation::Fact(fact_type), cells })
    }
}

/// `given` is a mapping by role name.
pub(super) fn require_all_roles(
    cx: Context,
    fact_type: FactTypeId,
    given: At,
    rule: &'static str,
    path: Path,
) {
    let fact_type = &cx.domain[fact_type];
    let mut missing = fact_type
        .roles
        .iter()
        .map(|role| &*role.name)
        .filter(|it| given.get(it).is_none())
        .peekable();
    if missing.peek().is_some() {
        let message =
            format!("every role of `{}` needs a term here; add {}", fact_type.id, listed(missing));
        cx.error(rule, path, given, message);
    }
}
