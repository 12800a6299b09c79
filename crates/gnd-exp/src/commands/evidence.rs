//! Reads records back. They may be of any age or author, so other keys are passed over.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::contract::Role;
use crate::data::{Digest, Name};
use crate::files::{self, MIB};
use crate::session::{Disposition, WalkFloors};
use crate::suite::Reason;
use crate::tree::Inventory;

#[derive(Deserialize)]
pub(super) struct RunResult {
    pub(super) schema_version: u8,
    pub(super) run_id: String,
    pub(super) disposition: Disposition,
    pub(super) terminal_reason: Option<String>,
    pub(super) best_attempt: Option<u64>,
    pub(super) best_attempt_manifest_sha256: Option<Digest>,
    pub(super) best_candidate_sha256: Option<Digest>,
    pub(super) contract_sha256: Option<Digest>,
    #[serde(default)]
    pub(super) walk_floors: Vec<WalkFloors>,
    pub(super) reason: Option<Reason>,
    pub(super) launch_sha256: Option<Digest>,
    #[serde(default)]
    pub(super) feedback: Vec<TestsRow>,
}

#[derive(Deserialize)]
pub(super) struct TestsRow {
    pub(super) case_id: Name,
}

#[derive(Deserialize)]
pub(super) struct Manifest {
    pub(super) attempt_index: u64,
    pub(super) elapsed_seconds: f64,
    pub(super) candidate_inventory: Inventory,
    pub(super) evaluation: Option<Evaluation>,
    #[serde(default)]
    pub(super) notes: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Evaluation {
    pub(super) results: Vec<CaseResult>,
}

#[derive(Deserialize)]
pub(super) struct CaseResult {
    pub(super) case_id: String,
    pub(super) role: Role,
    pub(super) outcome: Option<String>,
    pub(super) met: Option<bool>,
}

#[derive(Deserialize)]
pub(super) struct Feedback {
    pub(super) disposition: Disposition,
}

/// A record and the digest of its file, unless it is absent or damaged.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Option<(T, Digest)> {
    let bytes = files::read(path, 256 * MIB).ok()?;
    Some((serde_json::from_slice(&bytes).ok()?, Digest::of(&bytes)))
}

/// The entries of `folder` whose names are a number and `suffix`, by number.
pub(super) fn numbered(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let entries = files::real_folder(folder).ok().and_then(|()| fs::read_dir(folder).ok());
    let entries = entries.into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name();
        let digits = name.to_str()?.strip_suffix(suffix)?;
        let number =
            digits.parse::<u64>().ok().filter(|number| format!("{number:04}") == digits)?;
        Some((number, entry.path()))
    });
    entries.collect::<std::collections::BTreeMap<_, _>>().into_values().collect()
}
