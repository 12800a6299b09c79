//! Documents with spans, and the diagnostics that point into them. Knows nothing of models.

mod issue;
mod node;
mod scalar;
mod source;

pub use issue::{Issue, RuleId, Severity, Stage};
pub use node::{Entry, Kind, Node};
pub use scalar::{Decimal, Integer, Scalar};
pub use source::{Location, Place, Source, Span};
