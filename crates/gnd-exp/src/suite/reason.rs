//! Why a `tests` case is not met.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::files::Unreadable;
use crate::process::Ending;
use crate::tree::Unfit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Reason {
    #[serde(rename = "tests:copy-depth")]
    CopyDepth,
    #[serde(rename = "tests:copy-entries")]
    CopyEntries,
    #[serde(rename = "tests:copy-bytes")]
    CopyBytes,
    #[serde(rename = "tests:copy-special")]
    CopySpecial,
    #[serde(rename = "tests:verifier-io")]
    VerifierIo,
    #[serde(rename = "tests:results-missing")]
    ResultsMissing,
    #[serde(rename = "tests:results-path-symlink")]
    ResultsPathSymlink,
    #[serde(rename = "tests:results-path-type")]
    ResultsPathType,
    #[serde(rename = "tests:results-preexisting")]
    ResultsPreexisting,
    #[serde(rename = "tests:child-timeout")]
    ChildTimeout,
    #[serde(rename = "tests:child-signal")]
    ChildSignal,
    #[serde(rename = "tests:child-nonzero")]
    ChildNonzero,
    #[serde(rename = "tests:descendant-survived")]
    DescendantSurvived,
    #[serde(rename = "tests:results-too-large")]
    ResultsTooLarge,
    #[serde(rename = "tests:results-encoding")]
    ResultsEncoding,
    #[serde(rename = "tests:results-dtd")]
    ResultsDtd,
    #[serde(rename = "tests:results-xml-malformed")]
    ResultsXmlMalformed,
    #[serde(rename = "tests:results-xml-limit")]
    ResultsXmlLimit,
    #[serde(rename = "tests:junit-collision")]
    JunitCollision,
    #[serde(rename = "tests:junit-duplicate")]
    JunitDuplicate,
    #[serde(rename = "tests:junit-outcome")]
    JunitOutcome,
    #[serde(rename = "tests:junit-summary")]
    JunitSummary,
    #[serde(rename = "tests:required-absent")]
    RequiredAbsent,
    #[serde(rename = "tests:required-not-passing")]
    RequiredNotPassing,
    #[serde(rename = "tests:protected-mutated")]
    ProtectedMutated,
    #[serde(rename = "tests:directory-snapshot-moved")]
    DirectorySnapshotMoved,
    #[serde(rename = "tests:experiment-dir-moved")]
    ExperimentDirMoved,
}

impl Reason {
    /// Whether the suite itself cannot be trusted, whatever the candidate's merit.
    pub(crate) fn is_verifier_failure(self) -> bool {
        matches!(
            self,
            Self::VerifierIo
                | Self::ProtectedMutated
                | Self::DirectorySnapshotMoved
                | Self::ExperimentDirMoved
        )
    }

    pub(crate) fn explain(self) -> &'static str {
        match self {
            Self::CopyDepth | Self::CopyEntries | Self::CopyBytes => {
                "the candidate is too large to copy"
            }
            Self::CopySpecial => "the candidate holds a link or a special file",
            Self::VerifierIo => "a protected file has changed, or the test command cannot start",
            Self::ResultsMissing => "the results file, or its folder, does not exist",
            Self::ResultsPathSymlink | Self::ResultsPathType => {
                "the results file is not a regular file"
            }
            Self::ResultsPreexisting => "the results file exists before the suite runs; remove it",
            Self::ChildTimeout => "the suite did not finish in time",
            Self::ChildSignal => "the suite was ended by a signal",
            Self::ChildNonzero => "the test command failed",
            Self::DescendantSurvived => "the suite left a process running",
            Self::ResultsTooLarge | Self::ResultsXmlLimit => "the results file is too large",
            Self::ResultsEncoding | Self::ResultsDtd | Self::ResultsXmlMalformed => {
                "the results file is not plain XML in UTF-8 or UTF-16"
            }
            Self::JunitCollision | Self::JunitDuplicate => {
                "tests and results do not pair off one to one"
            }
            Self::JunitOutcome | Self::JunitSummary => "the results file contradicts itself",
            Self::RequiredAbsent => "a required test did not run",
            Self::RequiredNotPassing => "a required test failed or was skipped",
            Self::ProtectedMutated => "the suite changed a protected file",
            Self::DirectorySnapshotMoved => "the suite changed a file other than its results",
            Self::ExperimentDirMoved => "the experiment's directory changed while the suite ran",
        }
    }

    pub(super) fn of_ending(ending: &Ending) -> Option<Self> {
        match ending {
            Ending::Clean => None,
            Ending::NotStarted(_) => Some(Self::VerifierIo),
            Ending::TimedOut => Some(Self::ChildTimeout),
            Ending::Signal(_) => Some(Self::ChildSignal),
            Ending::Nonzero(_) => Some(Self::ChildNonzero),
            Ending::Survivor => Some(Self::DescendantSurvived),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Of the results file.
impl From<Unreadable> for Reason {
    fn from(why: Unreadable) -> Self {
        match why {
            Unreadable::Missing => Self::ResultsMissing,
            Unreadable::Symlink => Self::ResultsPathSymlink,
            Unreadable::WrongType(_) => Self::ResultsPathType,
            Unreadable::TooLarge(_) => Self::ResultsTooLarge,
            Unreadable::Io(_) => Self::VerifierIo,
        }
    }
}

impl From<Unfit> for Reason {
    fn from(why: Unfit) -> Self {
        match why {
            Unfit::Depth(_) => Self::CopyDepth,
            Unfit::Entries(_) => Self::CopyEntries,
            Unfit::Bytes(_) | Unfit::Entry(_, Unreadable::TooLarge(_)) => Self::CopyBytes,
            Unfit::Entry(_, Unreadable::Io(_)) => Self::VerifierIo,
            Unfit::Entry(..) => Self::CopySpecial,
        }
    }
}
