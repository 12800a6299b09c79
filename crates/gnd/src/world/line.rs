//! How a verdict follows from which relations have rows.

use gnd_engine::{Engine, Rel};

use crate::report::Reason;

#[derive(Clone, Debug)]
pub(crate) enum When {
    Always,
    /// One of these has a row.
    Any(Vec<Rel>),
    /// None of these has a row.
    None(Vec<Rel>),
}

/// One line of a decision list. The first that applies decides.
#[derive(Clone, Debug)]
pub(crate) enum Line {
    Unchecked(When, Reason),
    /// Unchecked if this has a row. The last cell of the least one is the undefined value.
    Undefined(Rel),
    Vacuous(When),
    Violated(When),
    Pass(When),
    Within(When, Vec<Line>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Pass,
    Violated,
    Vacuous,
    Unchecked(Reason),
}

impl When {
    pub(crate) fn holds(&self, engine: &Engine) -> bool {
        match self {
            Self::Always => true,
            Self::Any(rels) => rels.iter().any(|&rel| engine.len(rel) > 0),
            Self::None(rels) => rels.iter().all(|&rel| engine.len(rel) == 0),
        }
    }

    fn rels(&self) -> &[Rel] {
        match self {
            Self::Always => &[],
            Self::Any(rels) | Self::None(rels) => rels,
        }
    }
}

impl Line {
    pub(crate) fn opaque(rels: Vec<Rel>) -> Self {
        Self::Unchecked(When::Any(rels), Reason::OpaqueValue)
    }

    pub(crate) fn decide(lines: &[Self], engine: &Engine) -> Option<Status> {
        lines.iter().find_map(|line| match line {
            Self::Unchecked(when, why) => when.holds(engine).then_some(Status::Unchecked(*why)),
            Self::Undefined(rel) if engine.len(*rel) == 0 => None,
            Self::Undefined(rel) => {
                let why = engine.rows(*rel).min().and_then(|row| row.last()?.as_undefined());
                Some(Status::Unchecked(why.map_or(Reason::DependencyUnavailable, Reason::of)))
            }
            Self::Vacuous(when) => when.holds(engine).then_some(Status::Vacuous),
            Self::Violated(when) => when.holds(engine).then_some(Status::Violated),
            Self::Pass(when) => when.holds(engine).then_some(Status::Pass),
            Self::Within(when, lines) => when.holds(engine).then(|| Self::decide(lines, engine))?,
        })
    }

    /// The reason, if the first line that applies is one of the unchecked kinds.
    pub(crate) fn doubt(lines: &[Self], engine: &Engine) -> Option<Reason> {
        if let Status::Unchecked(why) = Self::decide(lines, engine)? { Some(why) } else { None }
    }

    /// The same doubts under another reason.
    pub(crate) fn because(self, why: Reason) -> Self {
        match self {
            Self::Unchecked(when, _) => Self::Unchecked(when, why),
            Self::Undefined(rel) => Self::Unchecked(When::Any(vec![rel]), why),
            other => other,
        }
    }

    pub(crate) fn collect_rels(lines: &[Self], into: &mut Vec<Rel>) {
        for line in lines {
            match line {
                Self::Undefined(rel) => into.push(*rel),
                Self::Unchecked(when, _)
                | Self::Vacuous(when)
                | Self::Violated(when)
                | Self::Pass(when) => into.extend(when.rels()),
                Self::Within(when, lines) => {
                    into.extend(when.rels());
                    Self::collect_rels(lines, into);
                }
            }
        }
    }
}
