//! Loading, refusing and describing models.

mod analysis;
mod compact;
mod compact_errors;
mod describe;
mod files;
mod identities;
mod mutations;
mod operations;
mod rules;
mod semantics;
mod structure;
mod support;
mod values;
