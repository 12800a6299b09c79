//! A state that lives in files which several gates share.

mod journal;
mod lock;
mod render;

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use gnd_model::FactTypeId;

use crate::report::{Change, Decision, Document, Failure, FailureKind, Named, Refusal, Row};
use crate::{Gate, Model, Options, Population, source_name};
use lock::{Access, Locks};
use render::Style;

/// The contents of a state's files at one moment, with no commit half done.
pub struct StateFiles {
    parts: Vec<Part>,
}

struct Part {
    path: PathBuf,
    /// `None` for what is not a plain file: tables, a pipe, standard input.
    bytes: Option<Vec<u8>>,
}

impl StateFiles {
    /// Waits for any commit in progress, and settles one that a crash cut short.
    pub fn read(paths: &[PathBuf], options: &Options) -> Result<Self, Refusal> {
        Self::under(&Locks::take(paths, Access::Shared)?, paths, options)
    }

    fn under(locks: &Locks, paths: &[PathBuf], options: &Options) -> Result<Self, Refusal> {
        let parts = paths.iter().enumerate().map(|(at, path)| {
            // One byte past the limit is enough for the reader to refuse the file.
            let most = options.limits.max_input_bytes.saturating_add(1);
            let bytes = locks.of(at).map(|held| held.read(most)).transpose();
            Ok(Part { path: path.clone(), bytes: bytes.map_err(|cause| unreadable(path, &cause))? })
        });
        Ok(Self { parts: parts.collect::<Result<_, Refusal>>()? })
    }

    /// Equal for equal contents. `None` if some part is not a plain file.
    pub fn digests(&self) -> Option<Vec<String>> {
        self.parts.iter().map(|part| part.bytes.as_deref().map(gnd_syntax::sha256_hex)).collect()
    }

    /// Merges the parts into one state.
    pub fn load(self, model: &Model, options: &Options) -> Result<Population, Refusal> {
        Population::merge(model, &self.load_each(model, options)?)
    }

    fn load_each(self, model: &Model, options: &Options) -> Result<Vec<Population>, Refusal> {
        let load = |Part { path, bytes }| match bytes {
            Some(bytes) => Population::from_bytes(model, &source_name(&path), bytes, options),
            None => Population::load(model, &path, options),
        };
        self.parts.into_iter().map(load).collect()
    }
}

/// Why a result was not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CommitError {
    #[error("cannot commit to {0}: only a JSON or YAML file can be written back")]
    NotAFile(String),
    #[error("cannot commit: no state file holds {0}; add that key under `facts` in one of them")]
    NoHome(String),
    #[error("cannot commit to {name}, since it could not be read again: {refusal}")]
    Unreadable { name: String, refusal: Refusal },
    #[error("cannot commit to {}: {cause}; the state is unchanged", .path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("the calls are committed, but {} may not be up to date until the next run: {cause}", .path.display())]
    Unfinished { path: PathBuf, cause: io::Error },
}

/// A state whose files no other gate can read or write until this is dropped.
pub struct LockedState {
    locks: Locks,
    parts: Vec<Population>,
    gate: Gate,
    options: Options,
}

impl LockedState {
    /// Refuses a source that could not be written back, without opening it.
    pub fn require_files(paths: &[PathBuf]) -> Result<(), CommitError> {
        let is_unfit = |path: &&PathBuf| {
            !Population::is_file_path(path) || path.metadata().is_ok_and(|found| !found.is_file())
        };
        let unfit = paths.iter().find(is_unfit);
        unfit.map_or(Ok(()), |path| Err(CommitError::NotAFile(source_name(path))))
    }

    /// Waits for the lock, then reads the state.
    pub fn open(model: &Model, paths: &[PathBuf], options: &Options) -> Result<Self, Refusal> {
        let locks = Locks::take(paths, Access::Exclusive)?;
        let parts = StateFiles::under(&locks, paths, options)?.load_each(model, options)?;
        let gate = Gate::new(Population::merge(model, &parts)?, options);
        Ok(Self { locks, parts, gate, options: options.clone() })
    }

    /// Advances the state by `decide`, which is [`Gate::apply`] or [`Gate::force`], and rewrites
    /// the files that it changed: all of them, or none.
    pub fn commit(
        mut self,
        decide: impl FnOnce(&mut Gate) -> Decision,
    ) -> Result<Decision, CommitError> {
        let decision = decide(&mut self.gate);
        if let Some(changes) = decision.changes.as_ref().filter(|changes| !changes.is_empty()) {
            self.write(changes)?;
        }
        Ok(decision)
    }

    fn write(&mut self, changes: &Named<Change>) -> Result<(), CommitError> {
        let (model, mut state) = (self.gate.model().clone(), self.gate.state());
        for (name, _) in changes.iter() {
            let id = model.domain().fact_type_named(name);
            if !id.is_some_and(|id| self.parts.iter().any(|part| part.holds(id))) {
                return Err(CommitError::NoHome(name.into()));
            }
        }
        let mut writes = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            let Some(document) = advanced(part, &mut state, changes) else { continue };
            let name = part.name().unwrap_or_default();
            let held = self.locks.of(at).ok_or_else(|| CommitError::NotAFile(name.into()))?;
            let failed = |cause| CommitError::Io { path: held.path.clone(), cause };
            let old = held.read(u64::MAX).map_err(failed)?;
            let new = Style::of(name, &old).render(&document).map_err(failed)?;
            // A file that we would refuse would stop every later gate.
            Population::from_bytes(&model, name, new.clone(), &self.options).map_err(
                |refusal| {
                    let refusal = refusal.redacted(&model, &self.options);
                    CommitError::Unreadable { name: name.into(), refusal }
                },
            )?;
            writes.push(journal::Write { held, old, new });
        }
        journal::replace(&writes)
    }
}

/// The new content of one file, if it has any. Its rows are taken out of `state`.
fn advanced(part: &Population, state: &mut Document, changes: &Named<Change>) -> Option<Document> {
    let domain = part.model().domain();
    let may_differ = |&id: &FactTypeId| {
        part.holds(id) && (changes.get(&domain[id].id).is_some() || domain[id].head().is_some())
    };
    let mut candidates = domain.fact_type_ids().filter(may_differ).peekable();
    candidates.peek()?;
    let (mut document, mut is_changed) = (part.document(), false);
    for name in candidates.map(|id| domain[id].id.as_str()) {
        let rows = rows_of(state, name).map(std::mem::take).unwrap_or_default();
        let old = document.facts.get(name).map(Vec::as_slice).unwrap_or_default();
        if changes.get(name).is_none() && sorted(old) == sorted(&rows) {
            continue;
        }
        is_changed = true;
        match rows_of(&mut document, name) {
            Some(old) => *old = rows,
            None => document.facts.0.push((name.into(), rows)),
        }
    }
    is_changed.then_some(document)
}

fn rows_of<'a>(document: &'a mut Document, name: &str) -> Option<&'a mut Vec<Row>> {
    document.facts.0.iter_mut().find(|(key, _)| &**key == name).map(|(_, rows)| rows)
}

fn sorted(rows: &[Row]) -> Vec<String> {
    let mut texts: Vec<String> = rows.iter().map(Row::to_string).collect();
    texts.sort_unstable();
    texts
}

fn unreadable(path: &Path, cause: &io::Error) -> Refusal {
    let kind = match cause.kind() {
        ErrorKind::NotFound => FailureKind::FileNotFound,
        ErrorKind::PermissionDenied => FailureKind::Permission,
        _ => FailureKind::Io,
    };
    let message = format!("cannot read {}: {cause}", source_name(path));
    Failure::new(kind, gnd_syntax::printable(&message), None).into()
}
