//! Unquoted YAML dates that a shape reads as text.

use gnd_syntax::{Entry, Kind, Node};

use super::{Shape, Strictness, fields};

/// Turns each unquoted date at a [`Shape::Dated`] site into its text.
pub fn dates_to_text(node: &mut Node, shape: &Shape) {
    let chosen = match shape {
        Shape::Named(_, inner) => Some(*inner),
        Shape::Either { options, .. } => options.iter().find(|it| it.0(node)).map(|it| it.1),
        Shape::Tagged { key, cases } => {
            let word = node.get(key).and_then(Node::as_text);
            cases.iter().find(|case| Some(case.0) == word).map(|case| case.1)
        }
        _ => None,
    };
    match (chosen, shape, &mut node.kind) {
        (Some(inner), ..) => dates_to_text(node, inner),
        (_, Shape::Dated(_), Kind::Date(text) | Kind::Timestamp(text)) => {
            node.kind = Kind::Text(std::mem::take(text));
        }
        (_, Shape::List { item, .. }, Kind::List(items)) => {
            items.iter_mut().for_each(|each| dates_to_text(each, item));
        }
        (_, Shape::Table { value, .. }, Kind::Map(entries)) => {
            entries.iter_mut().for_each(|entry| dates_to_text(&mut entry.value, value));
        }
        (_, Shape::Record { groups, .. }, Kind::Map(entries)) => {
            for Entry { key, value } in entries {
                let mut known = fields(groups, Strictness::Relaxed);
                if let Some(field) = known.find(|field| key.as_text() == Some(field.key)) {
                    dates_to_text(value, field.shape);
                }
            }
        }
        _ => {}
    }
}
