//! The first two stages of a load: parsing, and structure.

use std::sync::Arc;

use gnd_syntax::limits::MAX_MODEL_BYTES;
use gnd_syntax::{
    Fault, Format, Issue, Kind, Node, RuleId, Source, Stage, SyntaxError, decode, parse,
};

use super::LoadError;
use super::at::At;
use crate::format::{COMPACT, GATES, LONG};
use crate::shape::{Strictness, check, dates_to_text};

/// A model file whose structure is right.
#[derive(Debug)]
pub(crate) struct Document {
    pub(crate) root: Node,
    pub(crate) source: Arc<Source>,
    pub(crate) version: u8,
}

impl Document {
    pub(crate) fn at(&self) -> At<'_> {
        At { node: &self.root, source: &self.source }
    }

    pub(super) fn read(name: &str, bytes: Vec<u8>) -> Result<Self, LoadError> {
        if bytes.len() as u64 > MAX_MODEL_BYTES {
            let message =
                format!("the model is over the model size limit of {} MiB", MAX_MODEL_BYTES >> 20);
            let issue = Issue::error(RuleId(Stage::Model, "too-large"), "$", message, None);
            return Err(LoadError::invalid(vec![issue]));
        }
        let source = decode(name, bytes)?;
        let mut root =
            parse(&source, Format::of_model(name)).map_err(|error| explain(error, &source))?;
        let at = At { node: &root, source: &source };
        // With no usable version, the newest rules raise the fewest false alarms.
        let version = at.count("version").filter(|it| (1..=6).contains(it)).unwrap_or(6) as u8;
        let (shape, strictness) =
            if version < 6 { (&LONG, Strictness::Strict) } else { (&COMPACT, Strictness::Relaxed) };
        let mut checked = check(&root, shape, &source, strictness);
        for (key, first, keyword) in
            GATES.into_iter().filter(|gate| version < gate.1 && at.get(gate.0).is_some())
        {
            let message = format!("`{key}` needs `version: {first}` or later");
            let place = Some(at.field("version").place());
            checked.issues.push(Issue::error(
                RuleId(Stage::Structure, keyword),
                "$.version",
                message,
                place,
            ));
        }
        if checked.has_dated_text {
            dates_to_text(&mut root, shape);
        }
        if let Some(date) = impossible_date(&root) {
            let cause = format!("{} does not exist", date.describe());
            let fault = Fault::Yaml { cause, mend: "correct it, or quote it if it is text" };
            return Err(SyntaxError::new(fault, Some(source.place(date.span))).into());
        }
        if checked.issues.is_empty() {
            Ok(Self { root, source, version })
        } else {
            Err(LoadError::invalid(checked.issues))
        }
    }
}

fn impossible_date(node: &Node) -> Option<&Node> {
    match &node.kind {
        Kind::List(items) => items.iter().find_map(impossible_date),
        Kind::Map(entries) => entries.iter().find_map(|entry| impossible_date(&entry.value)),
        _ => Some(node).filter(|node| node.is_impossible_date()),
    }
}

/// Gives the real mend when YAML trips over an unquoted atom or list parameter inside brackets.
fn explain(error: SyntaxError, source: &Source) -> SyntaxError {
    let (Fault::Yaml { cause, .. }, Some(place)) = (error.fault(), error.place()) else {
        return error;
    };
    let line = source.text().lines().nth(place.location().line as usize - 1).unwrap_or("");
    let unquoted: String = line.split('\'').step_by(2).collect();
    let inside = unquoted.split_once(['[', '{']).map_or("", |(_, inside)| inside);
    let mend =
        if (inside.contains('(') && inside.contains(['$', '_', '"'])) || inside.contains(" in [") {
            "inside [...] or {...}, put each literal in single quotes"
        } else if inside.contains("[]") && inside.contains("parameters") {
            "inside {...}, put parameters such as `name:type[]` in quotes"
        } else if unquoted.contains(": | ") {
            "put a role string that starts with `|` in quotes"
        } else {
            return error;
        };
    SyntaxError::new(Fault::Yaml { cause: cause.clone(), mend }, Some(place.clone()))
}
