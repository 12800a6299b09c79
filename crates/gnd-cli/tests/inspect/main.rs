//! The commands that show what follows, and the report formats for browsers and CI.
#![cfg(test)]

mod commands;
mod formats;

use std::path::Path;
use std::process::Command;

const ORG: [&str; 2] = ["examples/org/model.orm.yaml", "examples/org/state.pop.yaml"];

/// Runs in the repository's root, and gives stdout and stderr.
#[track_caller]
fn gnd(command: &str, inputs: &[&str], more: &[&str], code: i32) -> (String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_gnd"))
        .current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
        .arg(command)
        .args(inputs)
        .args(more)
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert_eq!(output.status.code(), Some(code), "{stdout}{stderr}");
    (stdout, stderr)
}

/// A file that goes when this does.
struct Written(tempfile::TempPath);

impl Written {
    fn new(text: impl ToString) -> Self {
        let file = tempfile::Builder::new().prefix("a b").suffix(".yaml").tempfile().unwrap();
        std::fs::write(&file, text.to_string()).unwrap();
        Self(file.into_temp_path())
    }

    fn path(&self) -> &str {
        self.0.to_str().unwrap()
    }
}
