#![no_main]

use std::sync::LazyLock;

use gnd::{Model, Options, Population};
use gnd_fuzz::{accepted, assert_round_trip};
use tempfile::TempDir;

const MODEL: &str = "version: 6
object_types: {s: String, i: Integer, n: Number, f: Float, b: Boolean, d: Date, t: DateTime}
fact_types: {wide: s i n f b d t, narrow: n}";

static SETUP: LazyLock<(Model, TempDir)> = LazyLock::new(|| {
    let model = Model::from_bytes("model.yaml", MODEL.into()).expect("the model is valid");
    (model, TempDir::new().expect("a scratch folder"))
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (model, folder) = &*SETUP;
    for name in ["wide.csv", "narrow.tsv"] {
        let path = folder.path().join(name);
        std::fs::write(&path, bytes).expect("a scratch file");
        if let Some(population) = accepted(Population::load(model, &path, &Options::default())) {
            assert_round_trip(&population);
        }
    }
});
