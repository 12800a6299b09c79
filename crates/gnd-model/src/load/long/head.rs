//! What a clause yields: the cells of its head, and its aggregate.

use super::atom::variable;
use super::comparison::Test;
use super::term::{Scope, Typed};
use crate::load::at::At;
use crate::load::context::Context;
use crate::load::findings::Path;
use crate::{Fold, Grouping, Primitive, RoleRef, Term};

pub(super) struct Cell<'a> {
    pub(super) name: &'a str,
    pub(super) role: Option<RoleRef>,
    pub(super) value: Typed<'a>,
}

pub(super) struct Aggregate<'a> {
    pub(super) at: At<'a>,
    pub(super) of: Typed<'a>,
    result: &'a str,
    /// The first of the faults that can be seen before the head is read.
    fault: Option<(&'static str, At<'a>, String)>,
    pub(super) grouping: Grouping,
}

impl<'a> Aggregate<'a> {
    /// Brings `as` into the scope.
    pub(super) fn read(scope: &mut Scope<'_, 'a>, at: At<'a>) -> Option<Self> {
        let (fold, result): (Fold, _) = (at.word("fn")?, variable(at.field("as"))?);
        let of = scope.term(at.field("of"));
        let names = at.list("over").filter_map(|it| Some((variable(it)?, it)));
        let fault = if let Some((name, at)) = names.clone().find(|it| scope.type_of(it.0).is_none())
        {
            Some(("aggregate-over-unbound", at, scope.unbound(name, "a role with a primitive")))
        } else if let Err(fault) = &of.outcome {
            Some(("aggregate-of-unbound", fault.at, fault.message.clone()))
        } else {
            let message =
                format!("`${result}` is already a variable of this clause; choose a new name");
            scope.type_of(result).map(|_| ("aggregate-as-not-fresh", at.field("as"), message))
        };
        let over = names.map(|(name, _)| scope.declare(name).id).collect();
        scope.known.remove(result);
        let id = scope.observe(result, fold.result(of.primitive()), true);
        let grouping = Grouping { fold, of: of.term.clone(), over, result: id };
        Some(Self { at, of, result, fault, grouping })
    }

    /// The first of its faults, with the rule that objects.
    pub(super) fn fault(
        &self,
        scope: &Scope<'_, 'a>,
        cells: &[Cell<'a>],
        tests: &[Test<'a>],
    ) -> Option<(&'static str, At<'a>, String)> {
        if self.fault.is_some() {
            return self.fault.clone();
        }
        let mut group =
            cells.iter().flat_map(|cell| &cell.value.reads).filter(|it| it.0 != self.result);
        if let Some((name, at)) = group.find(|it| scope.type_of(it.0).is_none()) {
            return Some((
                "aggregate-head-scope",
                *at,
                scope.unbound(name, "a role with a primitive"),
            ));
        }
        let mut tested = tests.iter().flat_map(Test::sides).flat_map(|(_, side)| &side.reads);
        if let Some((_, at)) = tested.find(|it| !self.keeps(it.0, cells)) {
            let message = "after an aggregate, `where` sees only the head's variables and `as`";
            return Some(("aggregate-where-scope", *at, message.into()));
        }
        let fold = self.grouping.fold;
        if fold != Fold::Count && self.of.primitive() != Some(Primitive::Integer) {
            return Some((
                "aggregate-input-type",
                self.of.at,
                format!("`{fold}` needs an Integer here"),
            ));
        }
        let is_raw = |cell: &&Cell| {
            cell.value.at.string("fn") != Some("round")
                && cell.value.reads.iter().any(|it| it.0 == self.result)
        };
        let cell = cells.iter().find(is_raw).filter(|_| fold == Fold::Avg)?;
        Some((
            "aggregate-head-needs-round",
            cell.value.at,
            format!("wrap the average in `round` to put it in `{}`", cell.name),
        ))
    }

    /// Whether a variable is still there after grouping.
    pub(super) fn keeps(&self, name: &str, cells: &[Cell]) -> bool {
        name == self.result
            || cells.iter().flat_map(|cell| &cell.value.reads).any(|read| read.0 == name)
    }
}

pub(super) fn check_cell(cx: Context, role: Option<RoleRef>, value: &Typed, path: Path) {
    let Some(found) = value.primitive() else { return };
    if let Some((role, wanted)) = role.and_then(|role| Some((role, cx.domain[role].primitive?))) {
        let is_string = matches!(value.term, Term::Var(_)) || found == Primitive::String;
        if !(found.is_comparable(wanted) || (is_string && wanted.is_textual())) {
            let message = format!("{} holds {wanted} values, not {found}", cx.role_name(role));
            cx.error("derivation-head-term-type", path, value.at, message);
        }
    }
    let rule = match value.at.string("fn") {
        _ if cx.domain.is_compact() && found != Primitive::Float => return,
        Some("add" | "sub" | "mul" | "neg" | "abs") if found != Primitive::Integer => {
            "derivation-head-needs-round"
        }
        Some("div" | "sqrt" | "haversine") => "derivation-float-head-unquantized",
        _ => return,
    };
    cx.error(
        rule,
        path,
        value.at,
        "this may have a fraction; wrap it in `round`, `floor` or `ceil`",
    );
}
