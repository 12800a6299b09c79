#![no_main]

use gnd::{Options, Population};
use gnd_fuzz::{MODELS, accepted, assert_round_trip};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let has_shape = accepted(Population::check_shape("state", bytes.into())).is_some();
    for model in &*MODELS {
        let outcome = Population::from_bytes(model, "state", bytes.into(), &Options::default());
        if let Some(population) = accepted(outcome) {
            assert!(has_shape, "streaming took what the tree reader refused");
            assert_round_trip(&population);
        }
    }
});
