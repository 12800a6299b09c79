//! The command as a user runs it: exit codes, text and JSON.

#![allow(clippy::unwrap_used)]

mod approvals;
mod batch;
mod commands;
mod load_errors;
mod text;
mod usage;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;

/// A folder in which to run `gnd`.
struct Sandbox(tempfile::TempDir);

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    fn with(files: &[(&str, &str)]) -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    fn example(name: &str) -> Self {
        let sandbox = Self::with(&[]);
        sandbox.gnd(&format!("example {name} .")).exits(0);
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// `words` is split at blanks.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gnd"));
        command.args(words.split_whitespace()).current_dir(self.0.path());
        command
    }

    fn gnd(&self, words: &str) -> Run {
        self.command(words).output().unwrap().into()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let code = output.status.code().unwrap();
        Self { code, stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}stderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    fn omits(self, text: &str) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr);
        assert!(!all.contains(text), "{text:?} is in:\n{all}");
        self
    }

    /// Ends with no report, and a reason on stderr.
    #[track_caller]
    fn stops(self, code: i32) -> Self {
        assert!(self.stdout.is_empty() && !self.stderr.is_empty(), "stdout:\n{}", self.stdout);
        self.exits(code)
    }

    #[track_caller]
    fn json(&self) -> Value {
        assert_eq!(self.stdout.matches('\n').count(), 1, "not one line:\n{}", self.stdout);
        serde_json::from_str(&self.stdout).unwrap()
    }

    fn lines(&self, start: &str) -> Vec<&str> {
        self.stdout.lines().filter(|line| line.starts_with(start)).collect()
    }

    /// The source text above each row of carets.
    fn underlined(&self) -> Vec<String> {
        let lines: Vec<&str> = self.stdout.lines().collect();
        let pairs = lines.windows(2).filter(|pair| pair[1].ends_with('^'));
        let above = |pair: &[&str]| {
            let marked = pair[0].chars().zip(pair[1].chars()).filter(|(_, mark)| *mark == '^');
            marked.map(|(source, _)| source).collect()
        };
        pairs.map(above).collect()
    }
}

/// A version-6 model with a key, a remedy and a redacted role.
const CLINIC: &str = r#"
version: 6
object_types: {patient: Integer, ward: String, code: String}
fact_types:
  stays: patient | ward
  diagnosis:
    roles: patient | code
    redact: true
constraints:
  open_wards:
    for_each: ['stays(_, $ward)']
    require: ['$ward in ["east", "west"]']
    remedy: Use an open ward.
"#;

/// [`CLINIC`] with nothing redacted.
fn open_clinic() -> String {
    CLINIC.replace("redact: true", "redact: false")
}
