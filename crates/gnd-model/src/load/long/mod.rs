//! Lowers the long form, in which atoms, terms and rules are mappings.

mod atom;
mod calendar;
mod comparison;
mod families;
mod guard;
mod head;
mod inline;
mod operation;
mod rule;
mod term;

pub(super) use calendar::check_calendar_sites;
pub(super) use families::top_family;
pub(super) use inline::inline_family;
pub(super) use operation::operation;
pub(super) use rule::clauses;
