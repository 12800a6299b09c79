//! Keyed edits to the candidate's JSON files, applied all or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::contract::{Artifact, Collection, Edits};
use crate::data::{Atom, Digest, Document, Json, canonical, nullable};
use crate::files::FILE_LIMIT;
use crate::tree::{Blob, Tree};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Code {
    Path,
    Protected,
    Shape,
    Limit,
    StaleBase,
    Keys,
    Conflict,
    MissingDelete,
}

#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) code: Code,
    detail: String,
}

impl Code {
    pub(crate) fn because(self, detail: impl fmt::Display) -> Refusal {
        Refusal { code: self, detail: detail.to_string() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the patch was refused (")?;
        self.code.serialize(&mut *f)?;
        write!(f, "): {}", self.detail)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Patch {
    schema_version: u64,
    #[serde(deserialize_with = "nullable")]
    base_candidate_sha256: Option<Digest>,
    operations: Vec<Operation>,
}

#[derive(Deserialize)]
#[serde(rename = "op", rename_all = "kebab-case", deny_unknown_fields)]
enum Operation {
    ReplaceArtifact { artifact: String, value: Json },
    Upsert { artifact: String, collection: Vec<String>, key: Vec<Json>, value: Json },
    Delete { artifact: String, collection: Vec<String>, key: Vec<Json> },
}

type Key = Vec<Atom>;
/// New rows in the order given; `None` deletes.
type RowChanges = Vec<(Key, Option<Json>)>;

enum Change {
    Replace(Json),
    Rows(BTreeMap<Vec<String>, RowChanges>),
}

/// The files that the patch in `written` changes. `base_digest` is `None` on the first attempt.
pub(crate) fn apply(
    edits: &Edits,
    base: &Tree,
    base_digest: Option<&Digest>,
    written: &Tree,
) -> Result<Tree, Refusal> {
    let path = &*edits.patch_path;
    let mut others = base.files.keys().chain(written.files.keys()).filter(|other| *other != path);
    if let Some(other) = others.find(|other| base.files.get(*other) != written.files.get(*other)) {
        return Err(Code::Protected.because(format!("{other:?} changed; write only {path}")));
    }
    let bytes =
        written.bytes(path).ok_or_else(|| Code::Path.because(format!("{path} is missing")))?;
    let patch: Patch = read(path, bytes)?;
    if patch.schema_version != 1 {
        return Err(Code::Shape.because("`schema_version` must be 1"));
    }
    if patch.operations.len() > 1024 {
        return Err(Code::Limit.because("a patch has at most 1024 operations"));
    }
    if patch.base_candidate_sha256.as_ref() != base_digest {
        let wanted = base_digest.map_or("null", |digest| digest);
        return Err(Code::StaleBase.because(format!("`base_candidate_sha256` must be {wanted}")));
    }
    let mut changes = group(edits, patch.operations)?;
    let (mut changed, mut rows) = (Tree::default(), 0);
    for artifact in &edits.artifacts {
        let old = base.files.get(&*artifact.path);
        let value = match changes.remove(&*artifact.path) {
            Some(Change::Replace(mut value)) => {
                for collection in &artifact.collections {
                    index_rows(rows_of(&mut value, collection)?, collection, &mut rows)?;
                }
                Some(value)
            }
            _ if base_digest.is_none() => {
                return Err(
                    Code::Shape.because(format!("the first patch must replace {}", artifact.path))
                );
            }
            Some(Change::Rows(changes)) => edit(artifact, old, changes, &mut rows)?,
            None => None,
        };
        let Some(value) = value else { continue };
        let bytes = canonical(&value).map_err(|error| Code::Shape.because(error))?;
        if bytes.len() as u64 > FILE_LIMIT {
            return Err(Code::Limit.because(format!("{} would exceed 10 MiB", artifact.path)));
        }
        let blob = Blob::new(bytes, old.is_some_and(|old| old.executable));
        changed.files.insert(artifact.path.to_string(), blob);
    }
    Ok(changed)
}

fn read<T: serde::de::DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, Refusal> {
    let document = Document::json(name, bytes).map_err(|error| Code::Shape.because(error))?;
    let value = document.tight().and_then(|()| document.read());
    value.map_err(|fault| if fault.limit { Code::Limit } else { Code::Shape }.because(fault))
}

fn group(edits: &Edits, operations: Vec<Operation>) -> Result<BTreeMap<String, Change>, Refusal> {
    let mut changes = BTreeMap::new();
    for operation in operations {
        let (Operation::ReplaceArtifact { artifact, .. }
        | Operation::Upsert { artifact, .. }
        | Operation::Delete { artifact, .. }) = &operation;
        let name = artifact.clone();
        if crate::data::Rel::parse(&name).is_none() {
            return Err(Code::Path.because(format!("{name:?} is not a safe path")));
        }
        if !edits.artifacts.iter().any(|declared| *declared.path == name) {
            return Err(Code::Protected.because(format!("{name:?} is not a declared artifact")));
        }
        let clash = || Code::Conflict.because(format!("{name} is replaced and changed again"));
        let (collection, key, row) = match operation {
            Operation::ReplaceArtifact { value, .. } => {
                if changes.insert(name.clone(), Change::Replace(value)).is_some() {
                    return Err(clash());
                }
                continue;
            }
            Operation::Upsert { collection, key, value, .. } => (collection, key, Some(value)),
            Operation::Delete { collection, key, .. } => (collection, key, None),
        };
        let key = key.into_iter().map(Atom::try_from).collect::<Result<Key, _>>();
        let key = key.map_err(|why| Code::Keys.because(format!("in a `key`, {why}")))?;
        match changes.entry(name.clone()).or_insert_with(|| Change::Rows(BTreeMap::new())) {
            Change::Replace(_) => return Err(clash()),
            Change::Rows(rows) => rows.entry(collection).or_default().push((key, row)),
        }
    }
    Ok(changes)
}

/// The artifact after the changes, or `None` if they change nothing.
fn edit(
    artifact: &Artifact,
    old: Option<&Blob>,
    changes: BTreeMap<Vec<String>, RowChanges>,
    count: &mut usize,
) -> Result<Option<Json>, Refusal> {
    let before: Json = read(&artifact.path, old.map_or(&[], |old| &old.bytes))?;
    let mut value = before.clone();
    for (path, changes) in changes {
        let collection = artifact.collections.iter().find(|declared| declared.path == path);
        let collection = collection
            .ok_or_else(|| Code::Keys.because(format!("{path:?} is not a declared collection")))?;
        let rows = rows_of(&mut value, collection)?;
        let positions = index_rows(rows, collection, count)?;
        let mut slots: Vec<_> = rows.drain(..).map(Some).collect();
        let mut seen = BTreeSet::new();
        for (key, row) in changes {
            let agrees =
                row.as_ref().is_none_or(|row| key_of(row, collection).as_ref() == Some(&key));
            if key.len() != collection.key.len() || !agrees {
                let message = format!("`key` must hold the row's values of {:?}", collection.key);
                return Err(Code::Keys.because(message));
            }
            match (positions.get(&key), row) {
                _ if !seen.insert(key.clone()) => {
                    return Err(
                        Code::Conflict.because(format!("two operations on a row of {path:?}"))
                    );
                }
                (Some(&position), row) => slots[position] = row,
                (None, None) => {
                    return Err(Code::MissingDelete.because(format!("{path:?} has no such row")));
                }
                (None, row) => slots.push(row),
            }
        }
        rows.extend(slots.into_iter().flatten());
    }
    Ok((value != before).then_some(value))
}

fn rows_of<'a>(value: &'a mut Json, collection: &Collection) -> Result<&'a mut Vec<Json>, Refusal> {
    match collection.path.iter().try_fold(value, |value, key| value.get_mut(key)) {
        Some(Json::List(rows)) => Ok(rows),
        _ => Err(Code::Keys.because(format!("{:?} does not lead to a list", collection.path))),
    }
}

fn key_of(row: &Json, collection: &Collection) -> Option<Key> {
    collection.key.iter().map(|field| row.get(field)?.clone().try_into().ok()).collect()
}

/// Each row's position by its key. `count` sums the rows of all the collections touched.
fn index_rows(
    rows: &[Json],
    collection: &Collection,
    count: &mut usize,
) -> Result<BTreeMap<Key, usize>, Refusal> {
    *count += rows.len();
    if *count > 100_000 {
        return Err(Code::Limit.because("the collections touched hold over 100,000 rows"));
    }
    let mut positions = BTreeMap::new();
    for (position, row) in rows.iter().enumerate() {
        if key_of(row, collection).is_none_or(|key| positions.insert(key, position).is_some()) {
            let message = format!("row {position} of {:?} has no key of its own", collection.path);
            return Err(Code::Keys.because(message));
        }
    }
    Ok(positions)
}
