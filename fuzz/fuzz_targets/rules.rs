#![no_main]

use gnd::Model;
use gnd_fuzz::{MODELS, accepted};
use gnd_model::Singletons;

libfuzzer_sys::fuzz_target!(|text: &str| {
    accepted(MODELS[1].domain().parse_query(text, Singletons::Allow).map_err(Into::into));
    let model = serde_json::json!({
        "version": 6,
        "object_types": {"n": "Integer", "money": "Number", "name": "String", "day": "Date"},
        "fact_types": {"edge": "a:n b:n", "path": "a:n b:n", "paid": "name day money", "owed": "name | money"},
        "rules": text.lines().collect::<Vec<_>>(),
    });
    accepted(Model::from_bytes("model.json", model.to_string().into()));
});
