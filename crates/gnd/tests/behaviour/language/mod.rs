//! Model version 6.

mod conditions;
mod effects;
mod states;
mod terms;
