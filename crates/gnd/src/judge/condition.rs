//! Verdicts on preconditions and goals.

use gnd_engine::{Arg, Rel, Value};
use gnd_model::{Condition, FactTypeId, Literal, Query, Relation, RoleRef};

use super::diagnosis::{Miss, Scope};
use crate::lower::{Breaches, Context, Lowerer, Requirement, fact_types_in};
use crate::report::{BLANKED, Evidence, Family, Finding, FindingKind, Modality, Reason, Verdict};
use crate::world::{Line, Run, View};

/// A condition that is false, or cannot be decided.
pub(crate) struct Unmet {
    pub(crate) why: Option<Reason>,
    /// What follows the condition's name in a message.
    pub(crate) text: String,
    pub(crate) found: Vec<Evidence>,
    pub(crate) fact_type: Option<FactTypeId>,
}

impl Unmet {
    fn undecided(why: Reason, fact_type: Option<FactTypeId>, name: Option<&str>) -> Self {
        let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
        let text = format!("cannot be decided: {}{name}", why.explain());
        Self { why: Some(why), text, found: Vec::new(), fact_type }
    }

    pub(crate) fn verdict(&self, modality: Modality) -> Verdict {
        self.why.map_or(Verdict::violated(modality), |_| Verdict::Unchecked)
    }
}

impl Run<'_> {
    /// Why the rows of one of these fact types are not known. A strict reader also needs every
    /// asserted one to be covered.
    pub(crate) fn unknown_among(&self, reads: &[FactTypeId], strict: bool) -> Option<Unmet> {
        reads.iter().find_map(|&read| {
            let is_uncovered = |&leaf: &FactTypeId| !self.world.stored(leaf).covered;
            let leaves =
                self.domain[read].head().map_or(std::slice::from_ref(&read), |head| &head.leaves);
            let (why, about) = match leaves.iter().copied().find(is_uncovered) {
                Some(leaf) if strict || self.domain.is_compact() => {
                    (Reason::RelationNotCovered, leaf)
                }
                _ => (Line::doubt(&self.world.head(read)?.unavailable, &self.world.engine)?, read),
            };
            Some(Unmet::undecided(why, Some(read), Some(&self.domain[about].id)))
        })
    }

    pub(crate) fn is_tainted(&self, fact_type: FactTypeId) -> bool {
        let leaves = self.domain[fact_type]
            .head()
            .map_or(std::slice::from_ref(&fact_type), |head| &head.leaves);
        leaves
            .iter()
            .flat_map(|&leaf| &self.world.stored(leaf).opaque)
            .any(|&rel| self.world.engine.len(rel) > 0)
    }

    pub(crate) fn opaque_among(&self, reads: &[FactTypeId]) -> Option<Unmet> {
        let read = reads.iter().copied().find(|&read| self.is_tainted(read))?;
        Some(Unmet::undecided(Reason::OpaqueValue, Some(read), Some(&self.domain[read].id)))
    }

    /// Whether a row with unknown cells could be the one that a pattern wants.
    pub(crate) fn could_be(&self, row: &[Value], pattern: &[Option<Value>]) -> bool {
        let is_unknown =
            |cell| cell == Value::WILDCARD || self.world.engine.values().is_opaque(cell);
        row.iter()
            .zip(pattern)
            .all(|(&cell, wanted)| wanted.is_none_or(|it| cell == it || is_unknown(cell)))
    }

    pub(crate) fn could_match(&self, rel: Rel, pattern: &[Option<Value>]) -> bool {
        self.world.engine.rows(rel).any(|row| self.could_be(row, pattern))
    }

    /// A condition that only asks for given rows can be decided beside opaque cells.
    fn among_opaque(
        &mut self,
        condition: &Condition,
        scope: &Scope<'_>,
    ) -> Option<Result<(), Option<Unmet>>> {
        let ([], [literals]) = (&condition.for_each[..], &condition.alternatives[..]) else {
            return None;
        };
        let mut doubt = None;
        for literal in literals {
            let Literal::Atom(atom @ gnd_model::Atom { relation: Relation::Fact(read), .. }) =
                literal
            else {
                return None;
            };
            let (pattern, is_ground) = self.pattern(atom, scope);
            let rel = self.world.current(*read);
            if !is_ground || pattern.iter().flatten().any(|it| it.as_undefined().is_some()) {
                return None;
            }
            if self.world.engine.select(rel, &pattern, 1).is_empty() {
                let may = self.world.head(*read).and_then(|head| head.may);
                if !self.is_tainted(*read)
                    || !self.could_match(may.map_or(rel, |may| may.unsure), &pattern)
                {
                    return Some(Err(None));
                }
                let why = if may.is_some() { Reason::DerivedUnknown } else { Reason::OpaqueValue };
                doubt.get_or_insert(Unmet::undecided(
                    why,
                    Some(*read),
                    Some(&self.domain[*read].id),
                ));
            }
        }
        Some(doubt.map_or(Ok(()), |doubt| Err(Some(doubt))))
    }

    /// The scope's own row must be in the engine, so that the requirement's relations describe it.
    pub(crate) fn judge(
        &mut self,
        condition: &Condition,
        requirement: &Requirement,
        scope: &Scope<'_>,
        strict: bool,
    ) -> Option<Unmet> {
        let Requirement { breaches, reads } = requirement;
        if let Some(unknown) = self.unknown_among(reads, strict) {
            return Some(unknown);
        }
        if let Some(opaque) = self.opaque_among(reads) {
            match self.among_opaque(condition, scope) {
                None => return Some(opaque),
                Some(Ok(())) => return None,
                Some(Err(Some(doubt))) => return Some(doubt),
                Some(Err(None)) => {}
            }
        }
        let engine = &self.world.engine;
        if engine.len(breaches.failed) == 0 {
            return Some(Unmet::undecided(
                Line::doubt(&[Line::Undefined(breaches.doubts?)], engine)?,
                None,
                None,
            ));
        }
        let first = self.least(engine.rows(breaches.failed), breaches.columns.len(), 1).pop()?;
        let more = super::first_of(engine.len(breaches.failed));
        let Miss { text, found, fact_type } =
            self.explain_breach(condition, breaches, &first, scope);
        Some(Unmet { why: None, text: text + &more, found, fact_type })
    }

    fn explain_breach(
        &mut self,
        condition: &Condition,
        breaches: &Breaches,
        item: &[Value],
        scope: &Scope<'_>,
    ) -> Miss {
        let mut scope = scope.clone();
        let bound = breaches.columns.iter().copied().zip(item.iter().copied());
        let new: Vec<_> =
            bound.filter(|(var, _)| scope.known.iter().all(|(other, _)| other != var)).collect();
        scope.known.extend(new);
        let rows = if breaches.is_ban { &[] } else { &breaches.rows[..] };
        self.explain_condition(rows, &condition.alternatives, &scope)
    }

    /// `scope` holds the values of all the variables of `given`, the rows that call for an
    /// alternative. Some of them stand for `_`, and are not the model's.
    pub(super) fn explain_condition(
        &mut self,
        given: &[(FactTypeId, gnd_engine::Atom)],
        alternatives: &[Vec<Literal>],
        scope: &Scope<'_>,
    ) -> Miss {
        let value = |arg: &Arg| match *arg {
            Arg::Var(var) => scope.known.iter().find(|(other, _)| *other == var).map(|it| it.1),
            Arg::Const(value) => Some(value),
            Arg::Any => None,
        };
        let evidence = |(fact_type, atom): &(FactTypeId, gnd_engine::Atom)| Evidence {
            fact_type: self.domain[*fact_type].id.clone(),
            row: self.row_of(*fact_type, &atom.args.iter().filter_map(value).collect::<Vec<_>>()),
        };
        let given: Vec<Evidence> = given.iter().map(evidence).collect();
        let mut scope = scope.clone();
        scope.known.retain(|(var, _)| var.0 < scope.variables.len());
        let misses: Vec<Miss> = alternatives.iter().map(|it| self.diagnose(it, &scope)).collect();
        let texts: Vec<&str> = misses.iter().map(|miss| miss.text.as_str()).collect();
        let mut text = texts.join("; or else it ");
        if !given.is_empty() {
            text = format!("applies because {}. It {text}", self.phrase_evidence(&given));
        }
        let fact_type = misses.iter().find_map(|miss| miss.fact_type);
        let found = misses.into_iter().flat_map(|miss| miss.found).chain(given);
        Miss { text, found: found.take(super::MOST_FOUND).collect(), fact_type }
    }

    pub(crate) fn hides(&self, fact_types: &[FactTypeId]) -> bool {
        self.is_redacting() && self.marker(self.roles_behind_all(fact_types)).is_some()
    }

    pub(crate) fn roles_behind_all(&self, fact_types: &[FactTypeId]) -> Vec<RoleRef> {
        fact_types.iter().flat_map(|&it| self.roles_behind(it)).collect()
    }

    /// The goals that the current state does not meet.
    pub(crate) fn unmet_goals(&mut self, goals: &[Query]) -> Vec<Finding> {
        let finding = |(index, goal): (usize, &Query)| {
            let condition =
                Condition { for_each: Vec::new(), alternatives: vec![goal.literals.clone()] };
            let reads = fact_types_in(&goal.literals);
            let judged = self.briefly(|run| {
                let mut lowerer = Lowerer::new(run, &goal.variables, View::Computed);
                lowerer.once = true;
                let breaches = lowerer.breaches(&condition, &Context::default())?;
                let requirement = Requirement { breaches, reads: reads.clone() };
                Ok(run.judge(
                    &condition,
                    &requirement,
                    &Scope::new(&goal.variables, View::Computed),
                    true,
                ))
            });
            let unmet =
                judged.unwrap_or_else(|| Some(Unmet::undecided(Reason::WorkLimit, None, None)))?;
            let message = format!("the goal {}", unmet.text);
            Some(Finding {
                reason_code: unmet.why,
                fact_type: unmet.fact_type.map(|it| self.domain[it].id.clone()),
                message: if self.hides(&reads) { BLANKED.into() } else { message },
                found: unmet.found.clone(),
                ..Finding::new(
                    Family::Goal,
                    format!("$.goals[{index}]"),
                    FindingKind::Goal,
                    unmet.verdict(Modality::Alethic),
                )
            })
        };
        goals.iter().enumerate().filter_map(finding).collect()
    }
}
