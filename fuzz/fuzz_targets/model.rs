#![no_main]

use gnd::Model;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(model) = gnd_fuzz::accepted(Model::from_bytes("model", bytes.into())) {
        let domain = model.domain();
        assert!(domain.legacy_digest().starts_with("sha256:"));
        let _ = (domain.identity(), domain.operations_digest());
    }
});
