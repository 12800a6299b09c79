//! A deterministic check between an AI agent and real side effects.

mod input;
mod options;
pub mod report;
mod scalars;

pub use input::*;
pub use options::{DateOrder, DecimalMark, Interrupt, Limits, Options, Progress};
pub use report::Report;
