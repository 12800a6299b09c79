//! A domain told in other forms: sentences, diagrams and JSON Schemas.

mod phrase;

pub use phrase::Names;
