//! The fixed limits on a document.

/// Lists and mappings inside one another.
pub const MAX_DEPTH: usize = 64;
/// Nodes that YAML aliases may add to one document.
pub const MAX_ALIAS_NODES: usize = 1_000_000;
/// Digits in one number, counting those that its exponent stands for.
pub const MAX_DIGITS: usize = 4_300;
/// A model together with its includes.
pub const MAX_MODEL_BYTES: u64 = 16 << 20;
/// The default for any other file.
pub const MAX_INPUT_BYTES: u64 = 1 << 30;
