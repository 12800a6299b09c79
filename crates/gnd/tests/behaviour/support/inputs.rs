//! Gives JSON values to the library's loaders, and reads its answers back as JSON.

use std::fmt::Display;

use gnd::report::Refusal;
use gnd::{Model, Options, Population, Rows, Steps};
use gnd_syntax::{Format, Node};
use serde::Serialize;
use serde_json::Value as Json;

pub(crate) fn node(text: &str) -> Node {
    let source = gnd_syntax::decode("test", text.into()).unwrap();
    gnd_syntax::parse(&source, Format::Yaml).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub(crate) fn load_model(model: &Json) -> Result<Model, Refusal> {
    Model::from_bytes("model.json", model.to_string().into())
}

pub(crate) fn load_population(
    model: &Model,
    population: &impl Display,
) -> Result<Population, Refusal> {
    Population::from_bytes(model, "state.json", population.to_string().into(), &Options::default())
}

pub(crate) fn load_rows(model: &Model, rows: &impl Display) -> Result<Rows, Refusal> {
    Rows::from_node(model, &node(&rows.to_string()))
}

/// Calls for a gate, which needs no digests.
pub(crate) fn load_calls(calls: &impl Display) -> Result<Steps, Refusal> {
    Steps::parse_calls("calls.json", calls.to_string().into())
}

pub(crate) fn load_steps(model: &Model, calls: &impl Display) -> Result<Steps, Refusal> {
    let pinned = serde_json::to_vec(&load_calls(calls)?.pinned(model, None)?).unwrap();
    Steps::from_bytes("steps.json", pinned)
}

/// Goes through text, as a user would get it.
pub(crate) fn to_json(answer: &impl Serialize) -> Json {
    serde_json::from_str(&serde_json::to_string(answer).unwrap()).unwrap()
}

pub(crate) fn options(set: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    set(&mut options);
    options
}

pub(crate) fn list(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}
