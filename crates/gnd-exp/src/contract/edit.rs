//! Changing a contract that may not be valid yet, in the layout that its author gave it.

use std::path::{Path, PathBuf};

use super::{CONTRACT, SHAPE, read};
use crate::data::Json;
use crate::error::Error;
use crate::files::{self, MIB, Unreadable};

pub(crate) struct Draft {
    pub(crate) path: PathBuf,
    pub(crate) root: Json,
    one_line: bool,
}

impl Draft {
    pub(crate) fn open(
        dir: &Path,
        unreadable: impl FnOnce(Unreadable, &Path) -> Error,
    ) -> Result<Self, Error> {
        let path = dir.join(CONTRACT);
        let bytes = files::read(&path, MIB).map_err(|why| unreadable(why, &path))?;
        let document = read::parse(&path.to_string_lossy(), &bytes)?;
        let root = document.read().map_err(|fault| document.issue(fault, SHAPE))?;
        Ok(Self { path, root, one_line: !document.text().trim().contains('\n') })
    }

    pub(crate) fn bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = if self.one_line {
            serde_json::to_vec(&self.root)?
        } else {
            serde_json::to_vec_pretty(&self.root)?
        };
        bytes.push(b'\n');
        Ok(bytes)
    }
}
