//! `gnd example`: the examples travel inside the executable.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use crate::exit::Stop;
use crate::output::Out;

/// Each file by its path under `examples/`.
static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// Copy a worked example into a folder, or list the examples
#[derive(Args)]
#[command(after_help = "Example:\n  gnd example approvals")]
pub(crate) struct Example {
    /// Leave it out to list the examples
    name: Option<String>,

    /// Where to put its files; no file is overwritten [default: ./NAME]
    dir: Option<PathBuf>,
}

fn names() -> BTreeSet<&'static str> {
    FILES.iter().filter_map(|(path, _)| Some(path.split_once('/')?.0)).collect()
}

fn files(name: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().filter_map(move |&(path, bytes)| {
        path.split_once('/').filter(|(example, _)| *example == name).map(|(_, file)| (file, bytes))
    })
}

/// The heading of its README.
fn title(name: &str) -> Option<&'static str> {
    let (_, readme) = files(name).find(|(file, _)| *file == "README.md")?;
    str::from_utf8(readme).ok()?.lines().next()?.strip_prefix("# ")
}

impl Example {
    pub(crate) fn run(self) -> Result<u8, Stop> {
        let mut out = Out::stdout();
        match self.name {
            None => names().into_iter().for_each(|name| {
                out.line(format!("{name:<12} {}", title(name).unwrap_or("")).trim_end());
            }),
            Some(name) => {
                let folder = self.dir.unwrap_or_else(|| PathBuf::from(&name));
                copy(&name, &folder)?;
                let folder = folder.display();
                out.line(format_args!("Wrote the {name} example to {folder}; see its README.md"));
            }
        }
        out.finish().map(|()| 0)
    }
}

fn copy(name: &str, folder: &Path) -> Result<(), Stop> {
    if !names().contains(name) {
        let known = Vec::from_iter(names()).join(", ");
        return Err(Stop::Usage(format!("there is no example {name:?}; there are {known}")));
    }
    let mut missing = Vec::new();
    for (file, bytes) in files(name) {
        let path = folder.join(file);
        if fs::symlink_metadata(&path).is_err() {
            missing.push((path, bytes));
        } else if !fs::read(&path).is_ok_and(|existing| existing == bytes) {
            let path = path.display();
            return Err(Stop::Io(format!("{path} exists and differs; name another folder")));
        }
    }
    missing.iter().try_for_each(|(path, bytes)| {
        create(path, bytes).map_err(|error| Stop::cannot_write(path, &error))
    })
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = fs::File::options();
    #[cfg(unix)]
    if bytes.starts_with(b"#!") {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    }
    options.write(true).create_new(true).open(path)?.write_all(bytes)
}
