//! A folder held in memory, so that what is checked is what is kept.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::data::{Digest, canonical};
use crate::error::{At, Error};
use crate::files::{self, FILE_LIMIT, MIB, Unreadable};

pub(crate) struct Limits {
    files: usize,
    entries: usize,
    file_bytes: u64,
    total_bytes: u64,
}

const MAX_DEPTH: usize = 64;
pub(crate) const SNAPSHOT: Limits =
    Limits { files: 10_000, entries: 1_000_000, file_bytes: FILE_LIMIT, total_bytes: 100 * MIB };
pub(crate) const TEST_COPY: Limits =
    Limits { files: 20_000, entries: 20_000, file_bytes: 256 * MIB, total_bytes: 256 * MIB };

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unfit {
    #[error("{0:?} is more than {MAX_DEPTH} directories deep")]
    Depth(String),
    #[error("it holds more than {0} entries")]
    Entries(usize),
    #[error("it holds more than {0} bytes")]
    Bytes(u64),
    #[error("{0:?} cannot be taken: {1}")]
    Entry(String, Unreadable),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Blob {
    pub(crate) bytes: Vec<u8>,
    pub(crate) sha256: Digest,
    pub(crate) executable: bool,
}

impl Blob {
    pub(crate) fn new(bytes: Vec<u8>, executable: bool) -> Self {
        Self { sha256: Digest::of(&bytes), bytes, executable }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tree {
    pub(crate) files: BTreeMap<String, Blob>,
}

impl Tree {
    pub(crate) fn read(root: &Path, limits: &Limits) -> Result<Self, Unfit> {
        Self::read_with_folders(root, limits).map(|(tree, _)| tree)
    }

    pub(crate) fn read_with_folders(
        root: &Path,
        limits: &Limits,
    ) -> Result<(Self, Vec<String>), Unfit> {
        let (mut tree, mut folders, mut total) = (Self::default(), Vec::new(), 0);
        let mut pending = vec![String::new()];
        while let Some(folder) = pending.pop() {
            for (path, metadata) in list(root, &folder, limits.entries)? {
                if metadata.is_dir() {
                    if path.split('/').count() > MAX_DEPTH {
                        return Err(Unfit::Depth(path));
                    }
                    pending.push(format!("{path}/"));
                    folders.push(path);
                } else {
                    let bytes = files::read(&root.join(&path), limits.file_bytes)
                        .map_err(|why| Unfit::Entry(path.clone(), why))?;
                    total += bytes.len() as u64;
                    let executable = metadata.permissions().mode() & 0o111 != 0;
                    tree.files.insert(path, Blob::new(bytes, executable));
                }
                limits.admit(tree.files.len(), folders.len(), total)?;
            }
        }
        Ok((tree, folders))
    }

    pub(crate) fn bytes(&self, path: &str) -> Option<&[u8]> {
        self.files.get(path).map(|blob| blob.bytes.as_slice())
    }

    pub(crate) fn digest(&self, path: &str) -> Option<&Digest> {
        self.files.get(path).map(|blob| &blob.sha256)
    }

    pub(crate) fn write(&self, root: &Path) -> Result<(), Error> {
        fs::create_dir_all(root).at(root)?;
        self.files.iter().try_for_each(|(path, blob)| {
            files::create(&root.join(path), &blob.bytes, blob.executable).map(drop)
        })
    }

    pub(crate) fn inventory(&self) -> Result<Inventory, Error> {
        let files: Vec<_> = self
            .files
            .iter()
            .map(|(path, blob)| Listed {
                path: path.clone(),
                size_bytes: blob.bytes.len(),
                sha256: blob.sha256.clone(),
                executable: blob.executable,
                media_type: files::media_type(path).to_owned(),
                encoding: str::from_utf8(&blob.bytes).ok().map(|_| "utf-8".to_owned()),
            })
            .collect();
        Ok(Inventory {
            schema_version: 1,
            file_count: files.len(),
            total_bytes: files.iter().map(|file| file.size_bytes).sum(),
            tree_sha256: Digest::of(&canonical(&BTreeMap::from([("files", &files)]))?),
            files,
        })
    }
}

impl Limits {
    fn admit(&self, files: usize, folders: usize, bytes: u64) -> Result<(), Unfit> {
        if files > self.files {
            Err(Unfit::Entries(self.files))
        } else if files + folders > self.entries {
            Err(Unfit::Entries(self.entries))
        } else if bytes > self.total_bytes {
            Err(Unfit::Bytes(self.total_bytes))
        } else {
            Ok(())
        }
    }
}

/// The entries of one folder by name, stopping one past `limit`.
fn list(root: &Path, folder: &str, limit: usize) -> Result<Vec<(String, fs::Metadata)>, Unfit> {
    let unfit = |why: Unreadable| Unfit::Entry(format!("./{folder}"), why);
    files::real_folder(&root.join(folder)).map_err(unfit)?;
    let mut listed = Vec::new();
    for entry in fs::read_dir(root.join(folder)).map_err(|e| unfit(e.into()))?.take(limit + 1) {
        let entry = entry.map_err(|error| unfit(error.into()))?;
        let name = entry.file_name().into_string().map_err(|name| {
            let path = format!("{folder}{}", name.display());
            Unfit::Entry(path, Unreadable::WrongType("file with a UTF-8 name"))
        })?;
        listed.push((format!("{folder}{name}"), entry.metadata().map_err(|e| unfit(e.into()))?));
    }
    listed.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(listed)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Inventory {
    schema_version: u8,
    files: Vec<Listed>,
    file_count: usize,
    total_bytes: usize,
    pub(crate) tree_sha256: Digest,
}

impl Inventory {
    /// Compares contents, since other writers of evidence guess media types in their own way.
    pub(crate) fn describes(&self, tree: &Tree) -> bool {
        self.files.len() == tree.files.len()
            && self.files.iter().all(|file| tree.digest(&file.path) == Some(&file.sha256))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Listed {
    path: String,
    size_bytes: usize,
    sha256: Digest,
    executable: bool,
    media_type: String,
    encoding: Option<String>,
}
