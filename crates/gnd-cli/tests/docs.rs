//! Runs the `console` blocks of the README, the docs and the examples.
//!
//! Each page runs in a fresh copy of the repository's files, so its commands may write.
//! `TRYCMD=overwrite` updates the output shown, and `PAGE=docs/plans.md` picks one page.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FOLDERS: [&str; 3] = ["docs", "examples", "skills"];
const TOOLS: [&str; 8] = ["sh", "cat", "cp", "echo", "ls", "mkdir", "mv", "rm"];

/// Relative to `root`.
fn files(root: &Path) -> io::Result<Vec<PathBuf>> {
    let mut pending: Vec<PathBuf> = FOLDERS.iter().chain(&["README.md"]).map(Into::into).collect();
    let mut found = Vec::new();
    while let Some(path) = pending.pop() {
        if root.join(&path).is_dir() {
            for entry in fs::read_dir(root.join(&path))? {
                pending.push(path.join(entry?.file_name()));
            }
        } else if root.join(&path).is_file() {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}

fn run_page(root: &Path, page: &Path, files: &[PathBuf]) -> io::Result<bool> {
    let sandbox = tempfile::tempdir()?;
    for file in files {
        let copy = sandbox.path().join(file);
        copy.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::copy(root.join(file), copy)?;
    }
    let gnd = Path::new(env!("CARGO_BIN_EXE_gnd"));
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders = gnd.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&inherited));
    let folders: Vec<PathBuf> = folders.collect();
    let path = env::join_paths(&folders).map_err(io::Error::other)?;
    env::set_current_dir(sandbox.path())?;
    let result = std::panic::catch_unwind(|| {
        let cases = trycmd::TestCases::new();
        cases.register_bin("gnd", gnd).env("PATH", path.to_string_lossy());
        for tool in TOOLS {
            if let Some(found) = folders.iter().map(|at| at.join(tool)).find(|at| at.is_file()) {
                cases.register_bin(tool, found);
            }
        }
        cases.case(root.join(page)).run();
    });
    env::set_current_dir(root)?;
    Ok(result.is_ok())
}

// The only test of this binary, since it changes the working directory.
#[test]
fn every_command_shown_prints_what_is_shown() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let files = files(&root)?;
    let only = env::var_os("PAGE");
    let (mut ran, mut failed) = (0, Vec::new());
    for page in files.iter().filter(|file| file.extension().is_some_and(|suffix| suffix == "md")) {
        let is_chosen = only.as_ref().is_none_or(|only| page.starts_with(only));
        if is_chosen && fs::read_to_string(root.join(page))?.contains("```console") {
            ran += 1;
            if !run_page(&root, page, &files)? {
                failed.push(page);
            }
        }
    }
    assert!(ran > 0, "no page was run");
    assert!(failed.is_empty(), "these pages are out of date: {failed:?}");
    Ok(())
}
