//! A deterministic check between an AI agent and real side effects.

mod batch;
mod commit;
mod input;
mod inspect;
mod options;
pub mod report;
mod scalars;
mod verbalize;

pub use batch::*;
pub use commit::*;
pub use input::*;
pub use inspect::*;
pub use options::{DateOrder, DecimalMark, Interrupt, Limits, Options, Progress};
pub use report::Report;
pub use verbalize::*;
