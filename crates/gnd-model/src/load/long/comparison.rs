//! Comparisons and membership tests.

use gnd_syntax::Scalar;

use super::term::{Scope, Type, Typed};
use crate::load::at::At;
use crate::load::context::Context;
use crate::load::exact;
use crate::load::findings::Path;
use crate::load::values::are_identical;
use crate::{Comparison, Literal, Operator, Primitive, Term};

pub(super) struct Test<'a> {
    pub(super) at: At<'a>,
    pub(super) left: Typed<'a>,
    pub(super) right: Right<'a>,
}

pub(super) enum Right<'a> {
    Term(Operator, Typed<'a>),
    List(Vec<Typed<'a>>),
}

/// Whether a string literal can be read as the date or time that it faces.
fn is_read_as(literal: &Typed, facing: Type) -> bool {
    let Some(primitive @ (Primitive::Date | Primitive::DateTime)) = facing.primitive() else {
        return false;
    };
    matches!(&literal.term, Term::Const(text @ Scalar::Text(_)) if primitive.admits(text))
}

fn are_comparable(one: Type, other: Type) -> bool {
    one == other || one.primitive().zip(other.primitive()).is_some_and(|(a, b)| a.is_comparable(b))
}

impl<'a> Test<'a> {
    pub(super) fn read(scope: &mut Scope<'_, 'a>, at: At<'a>, path: Path) -> Self {
        let left = scope.term(at.field("left"));
        let right = match at.word("operator") {
            Some(operator) => Right::Term(operator, scope.term(at.field("right"))),
            None => {
                let items: Vec<_> = at.list("right").map(|item| scope.term(item)).collect();
                check_list(scope.cx, &left, &items, format_args!("{path}.right"));
                Right::List(items)
            }
        };
        Self { at, left, right }
    }

    /// The sides that are terms, by key.
    pub(super) fn sides(&self) -> impl Iterator<Item = (&'static str, &Typed<'a>)> + Clone {
        let right =
            if let Right::Term(_, right) = &self.right { Some(("right", right)) } else { None };
        [("left", &self.left)].into_iter().chain(right)
    }

    /// Reports faultless sides that cannot be compared.
    pub(super) fn check_types(
        &self,
        cx: Context,
        rule: &'static str,
        reads_strings: bool,
        path: Path,
    ) {
        let Right::Term(_, right) = &self.right else { return };
        let (Ok(one), Ok(other)) = (&self.left.outcome, &right.outcome) else { return };
        let is_dated = is_read_as(&self.left, *other) || is_read_as(right, *one);
        if !(are_comparable(*one, *other) || (reads_strings && is_dated)) {
            cx.error(
                rule,
                path,
                self.at,
                format!("cannot compare {} with {}", one.name(), other.name()),
            );
        }
    }

    pub(super) fn lower(self) -> Literal {
        let facing = self.left.primitive();
        let mut left = self.left.term;
        let faced = |mut side: Typed| {
            exact::face(&mut side.term, facing);
            side.term
        };
        match self.right {
            Right::Term(operator, right) => {
                exact::face(&mut left, right.primitive());
                Literal::Compare(Comparison { left, operator, right: faced(right) })
            }
            Right::List(items) => Literal::Member {
                term: left,
                among: items.into_iter().map(faced).collect(),
                negated: self.at.string("operator") == Some("not in"),
            },
        }
    }
}

fn check_list(cx: Context, left: &Typed, items: &[Typed], path: Path) {
    let misfit = |item: &Typed| {
        let found = match &item.outcome {
            _ if !item.reads.is_empty() => return Some("the list may hold only literals".into()),
            Err(fault) => return Some(fault.message.clone()),
            Ok(found) => *found,
        };
        let first = *items.first()?.outcome.as_ref().ok()?;
        if !are_comparable(first, found) {
            return Some(format!("the list mixes {} and {}", first.name(), found.name()));
        }
        let wanted = *left.outcome.as_ref().ok()?;
        let is_binary =
            (wanted, found) == (Type::Known(Primitive::Binary), Type::Known(Primitive::String));
        let fits = are_comparable(wanted, found) || is_read_as(item, wanted) || is_binary;
        (!fits).then(|| format!("cannot look for {} among {} values", wanted.name(), found.name()))
    };
    if let Some((item, message)) = items.iter().find_map(|item| Some((item, misfit(item)?))) {
        return cx.error("membership-list", path, item.at, message);
    }
    let is_same = |one: &Term, other: &Term| match (one, other) {
        (Term::Const(one), Term::Const(other)) => are_identical(one, other),
        (Term::Date(one), Term::Date(other)) => one == other,
        (Term::Days(one), Term::Days(other)) => one == other,
        _ => false,
    };
    let mut numbered = items.iter().enumerate();
    if let Some((_, again)) =
        numbered.find(|(at, item)| items[..*at].iter().any(|it| is_same(&it.term, &item.term)))
    {
        cx.warn("membership-duplicate", path, again.at, "this value is in the list already");
    }
}
