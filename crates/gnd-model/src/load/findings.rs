//! What the semantic stage finds.

use std::cell::{Cell, RefCell};
use std::fmt;

use gnd_syntax::{Issue, Place, RuleId, Scalar, Severity, Stage, nearest};

use crate::Scope;

/// An issue's path, formatted only if there is an issue.
pub(crate) type Path<'p> = fmt::Arguments<'p>;

/// Searching for a near name costs a pass over all names, so only so many issues get one.
const MAX_HINTS: usize = 200;

/// The order in which issues are listed. Rules that are not named come last.
const ORDER: &str = "temporal-comparison-type guarded-binding-type temporal-site id-unique role-ref \
    cross-ref depends-on-ref role-seq-arity role-seq-type-compat disjunctive-subject-type \
    join-anchor-ambiguous reading-placeholders fact-type-arity role-names-distinct subtype-ref \
    subtype-cycle external-ref-uc reference-value-type value-range-type value-range-order \
    count-bound-order status-source string-ref ring-binary partition-asserts-nothing \
    modality-policy textual-alethic op-param-ref op-param-names-distinct op-reading-placeholders \
    op-atom-ref op-term-ref op-term-type-compat op-effect-ground op-create-param op-create-ref-mode \
    op-obligation-ids-distinct imported-provenance imported-confirmed-reviewed \
    op-dynamic-functional op-dynamic-untouched op-modality-policy guarded-term-ref \
    guarded-role-claim guarded-consequent-ground guarded-comparison-type guarded-exists-range \
    guarded-exists-where-bound guarded-exists-where-type derivation-term-ref derivation-rule-shape \
    aggregate-of-unbound aggregate-over-unbound aggregate-as-not-fresh aggregate-input-type \
    aggregate-where-scope aggregate-head-scope aggregate-head-needs-round \
    derivation-structured-on-object-type derivation-role-claim derivation-head-role-claim \
    term-argument-type term-non-finite-number term-node-budget term-depth-budget term-unbound \
    derivation-head-term-type derivation-head-needs-round derivation-float-head-unquantized \
    derivation-term-unbound term-comparison-type derivation-head-unbound derivation-negate-unbound \
    derivation-body-component-unused derivation-term-type derivation-opaque-dependency \
    derivation-unstratified derivation-recursive-value-invention derivation-effect-on-derived \
    derivation-effect-on-semiderived derivation-dynamic-dependency-incomplete anchored-invalid";

/// A constant that is looked for in a role or a type, to be held against its allowed values.
pub(crate) struct Sought {
    pub(crate) among: Scope,
    pub(crate) value: Scalar,
    pub(crate) path: String,
    pub(crate) place: Place,
}

#[derive(Default)]
pub(crate) struct Findings {
    issues: RefCell<Vec<Issue>>,
    has_error: Cell<bool>,
    pub(crate) sought: RefCell<Vec<Sought>>,
    pub(crate) uses_calendar: Cell<bool>,
}

impl Findings {
    pub(crate) fn error(
        &self,
        rule: &'static str,
        path: Path,
        at: impl Into<Place>,
        message: impl Into<String>,
    ) {
        let rule = RuleId(Stage::Semantic, rule);
        self.has_error.set(true);
        let issue = Issue::error(rule, path.to_string(), message.into(), Some(at.into()));
        self.issues.borrow_mut().push(issue);
    }

    pub(crate) fn warn(
        &self,
        rule: &'static str,
        path: Path,
        at: impl Into<Place>,
        message: impl Into<String>,
    ) {
        let rule = RuleId(Stage::Semantic, rule);
        let issue = Issue::warning(rule, path.to_string(), message.into(), Some(at.into()));
        self.issues.borrow_mut().push(issue);
    }

    /// A part that could not be built is left out. That must never happen without an error,
    /// because the model would then say less than its author wrote.
    pub(crate) fn kept<T>(&self, part: Option<T>, at: impl Into<Place>) -> Option<T> {
        if part.is_none() && !self.has_error.get() {
            self.error("unreadable", format_args!("$"), at, "this could not be read");
        }
        part
    }

    fn count(&self) -> usize {
        self.issues.borrow().len()
    }

    /// "; did you mean ...?" if some candidate is near, and otherwise nothing.
    pub(crate) fn hint<'c>(
        &self,
        name: &str,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> String {
        let near = (self.count() < MAX_HINTS).then(|| nearest(name, candidates)).flatten();
        near.filter(|near| !near.is_empty())
            .map(|it| format!("; did you mean `{it}`?"))
            .unwrap_or_default()
    }

    /// Errors, then warnings.
    pub(crate) fn finish(self) -> (Vec<Issue>, Vec<Issue>) {
        let mut issues = self.issues.into_inner();
        issues.sort_by_cached_key(|issue| {
            ORDER.split(' ').position(|rule| rule == issue.rule_id.1).unwrap_or(usize::MAX)
        });
        issues.into_iter().partition(|issue| issue.severity == Severity::Error)
    }
}

/// Names as a list in a message.
pub(crate) fn listed<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
