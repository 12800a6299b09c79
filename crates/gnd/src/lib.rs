//! A deterministic check between an AI agent and real side effects.

mod admission;
mod batch;
mod commit;
mod envelope;
mod gate;
mod input;
mod inspect;
mod judge;
mod lower;
mod options;
pub mod report;
mod scalars;
mod session;
mod snapshot;
mod step;
mod verbalize;
mod walk;
mod world;

pub use batch::*;
pub use commit::*;
pub use envelope::Given;
pub use gate::Gate;
pub use input::*;
pub use inspect::*;
pub use options::{DateOrder, DecimalMark, Interrupt, Limits, Options, Progress};
pub use report::Report;
pub use session::{Session, SessionError, SessionStats};
pub use snapshot::{check, validate};
pub use verbalize::*;
pub use walk::walk;
