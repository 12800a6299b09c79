#![no_main]

use gnd::Steps;
use gnd_fuzz::{MODELS, accepted};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    accepted(Steps::from_bytes("plan.json", bytes.into()));
    let Some(steps) = accepted(Steps::parse_calls("-", bytes.into())) else { return };
    let model = &MODELS[1];
    let ids =
        |steps: &Steps| steps.calls.iter().map(|call| call.id(model.domain())).collect::<Vec<_>>();
    accepted(steps.verify(model.domain(), None));
    // Pinning must give a steps file of the very same calls.
    if let Some(pinned) = accepted(steps.pinned(model, None)) {
        let written = serde_json::to_string(&pinned).expect("a steps file is JSON");
        let again = Steps::from_bytes("plan.json", written.clone().into()).expect(&written);
        assert_eq!(ids(&steps), ids(&again), "{written}");
    }
});
