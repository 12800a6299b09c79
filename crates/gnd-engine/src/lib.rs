//! A relational engine that evaluates rules in bulk and keeps them current under change, with
//! rollback. Knows nothing of ORM, files or reports.

mod number;
mod table;
mod value;

pub use number::Number;
pub use value::{Datum, Undefined, Value, Values};
