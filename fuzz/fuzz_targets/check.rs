//! The input is a model, a population and calls, with a NUL between them.

#![no_main]

use std::time::{Duration, Instant};

use gnd::{Gate, Model, Options, Population, Steps};

const TIMEOUT: Duration = Duration::from_secs(1);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.split(|&byte| byte == 0).map(<[u8]>::to_vec);
    let mut part = |otherwise: &str| parts.next().unwrap_or_else(|| otherwise.into());
    let mut options = Options::default();
    options.limits.max_rows = 100_000;
    options.limits.timeout = Some(TIMEOUT);

    let Ok(model) = Model::from_bytes("model", part("")) else { return };
    let load = |bytes| Population::from_bytes(&model, "state", bytes, &options);
    let Ok(state) = load(part("")).or_else(|_| load("facts:".into())) else { return };
    let report = gnd::check(model.clone().into(), state.clone().into(), &options);
    serde_json::to_string(&report).expect("a report is JSON");

    let Ok(steps) = Steps::parse_calls("-", part("")) else { return };
    // Without their digests, the calls go on fitting a model that has mutated.
    let steps = Steps::from(steps.calls);
    let mut gate = Gate::new(state.clone(), &options);
    // A check leaves the state alone, so asking again changes nothing, unless time ran out.
    let started = Instant::now();
    let [first, second] = [(); 2].map(|()| gate.check(&steps, &[]).to_string());
    assert!(first == second || started.elapsed() >= TIMEOUT, "{first}\n{second}");
    let report = gnd::walk(model.into(), state.into(), steps.into(), None, &options);
    serde_json::to_string(&report).expect("a report is JSON");
});
