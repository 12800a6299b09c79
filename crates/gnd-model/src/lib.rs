//! Reads a model file of any version into one typed [`Domain`]. Knows nothing of evaluation.

mod domain;

pub use domain::*;
