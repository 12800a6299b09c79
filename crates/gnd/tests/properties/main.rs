//! Holds the library equal to a naive evaluator, and to itself, on generated models, states and
//! calls.
//!
//! Runs are seeded. To search further: `PROPTEST_CASES=20000 PROPTEST_RNG_SEED=7 cargo test`.
#![cfg(test)]

#[path = "../behaviour/support/inputs.rs"]
mod inputs;
#[path = "../behaviour/support/sketch.rs"]
mod sketch;

mod cases;
mod compare;
mod generate;
mod naive;

mod forms;
mod gates;
mod opaque;
mod proofs;
mod redaction;
mod sessions;
mod snapshots;
mod walks;
