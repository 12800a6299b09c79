//! The declarations of reference populations. Reading their files is the caller's job.

use foldhash::{HashMap, HashSet};
use gnd_syntax::Place;

use super::at::At;
use super::context::shown;
use crate::{Derivation, Domain, Reference};

/// A fault in `reference_populations`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("reference population {id}: {fault}")]
pub struct ReferenceError {
    id: String,
    fault: ReferenceFault,
    pub place: Place,
}

#[derive(Clone, Debug, thiserror::Error)]
enum ReferenceFault {
    #[error("another one has the same id; rename one")]
    RepeatedId,
    #[error("{0}")]
    Path(#[from] PathFault),
    #[error("there is no fact type {0}")]
    Undeclared(String),
    #[error("another reference population owns {0} already")]
    OwnedTwice(String),
    #[error("{0} is derived, and only an asserted fact type can be owned")]
    Derived(String),
    #[error(
        "the operation `{0}` writes {1}, which a pinned file owns; remove the effect or the ownership"
    )]
    Written(String, String),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum PathFault {
    #[error("the path has more than 32 parts")]
    TooDeep,
    #[error(
        "the path must be relative and stay in the model's folder, with no empty, `.` or `..` part"
    )]
    Escapes,
    #[error("the path may not hold a backslash or NUL; separate its parts with `/`")]
    Character,
}

/// A path that, symbolic links aside, cannot leave the folder that it is joined to.
pub(super) fn check_path(path: &str) -> Result<(), PathFault> {
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if path.contains(['\\', '\0']) {
        Err(PathFault::Character)
    } else if has_drive || path.split('/').any(|part| matches!(part, "" | "." | "..")) {
        Err(PathFault::Escapes)
    } else if path.split('/').count() > 32 {
        Err(PathFault::TooDeep)
    } else {
        Ok(())
    }
}

/// Sorted by id.
pub(super) fn references(domain: &Domain, root: At) -> Result<Vec<Reference>, ReferenceError> {
    let writes =
        domain.operations.iter().rev().flat_map(|op| op.touches.iter().map(move |it| (*it, op)));
    let writers: HashMap<_, _> = writes.collect();
    let (mut references, mut owned) = (Vec::<Reference>::new(), HashSet::default());
    for entry in root.list("reference_populations") {
        let (id, path) = (entry.field("id"), entry.field("path"));
        let refuse =
            |at: At, fault| ReferenceError { id: shown(id.text()), fault, place: at.place() };
        if references.iter().any(|earlier| earlier.id == id.text()) {
            return Err(refuse(id, ReferenceFault::RepeatedId));
        }
        check_path(path.text()).map_err(|fault| refuse(path, fault.into()))?;
        let fact_types = entry.list("fact_types").map(|at| {
            let name = shown(at.text());
            let fault = match domain.fact_type_named(at.text()) {
                None => ReferenceFault::Undeclared(name),
                Some(id) if !owned.insert(id) => ReferenceFault::OwnedTwice(name),
                Some(id) if !matches!(domain[id].derivation, Derivation::Asserted) => {
                    ReferenceFault::Derived(name)
                }
                Some(id) => match writers.get(&id) {
                    Some(operation) => ReferenceFault::Written(operation.id.clone(), name),
                    None => return Ok(id),
                },
            };
            Err(refuse(at, fault))
        });
        let fact_types = fact_types.collect::<Result<_, _>>()?;
        let sha256 = entry.field("sha256").text().into();
        references.push(Reference {
            id: id.text().into(),
            path: path.text().into(),
            sha256,
            fact_types,
        });
    }
    references.sort_by(|one, other| one.id.cmp(&other.id));
    Ok(references)
}
