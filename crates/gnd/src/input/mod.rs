//! Reads users' files into checked, immutable values.

mod facts;

pub(crate) use facts::{Facts, Table};
