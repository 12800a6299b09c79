//! Holds a document against a shape. Recursion follows the document, whose depth the parser bounds.

mod mapping;

use std::fmt::Write;
use std::sync::Arc;

use foldhash::HashSet;
use gnd_syntax::{Integer, Issue, Kind, Node, RuleId, Source, Stage, nearest};

use super::{Shape, Strictness};

#[derive(Debug, Default)]
pub struct Checked {
    /// In document order, with `jsonschema:` ids.
    pub issues: Vec<Issue>,
    /// Whether [`dates_to_text`](super::dates_to_text) has anything to do.
    pub has_dated_text: bool,
}

pub fn check(root: &Node, shape: &Shape, source: &Arc<Source>, strictness: Strictness) -> Checked {
    let mut checker = Checker { source, strictness, path: "$".into(), out: Checked::default() };
    checker.node(root, shape);
    checker.out
}

struct Checker<'a> {
    source: &'a Arc<Source>,
    strictness: Strictness,
    path: String,
    out: Checked,
}

fn whole(node: &Node) -> Option<f64> {
    match &node.kind {
        Kind::Integer(Integer::Small(value)) => Some(*value as f64),
        Kind::Integer(Integer::Big(value)) => num_traits::ToPrimitive::to_f64(value),
        Kind::Float { value, .. } if value.fract() == 0.0 => Some(*value),
        _ => None,
    }
}

fn backticked<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    words.into_iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

impl Checker<'_> {
    fn report(&mut self, keyword: &'static str, node: &Node, message: String) {
        let place = self.source.place(node.span);
        let rule = RuleId(Stage::Structure, keyword);
        self.out.issues.push(Issue::error(rule, self.path.clone(), message, Some(place)));
    }

    fn mistyped(&mut self, node: &Node, expected: &str) {
        let is_scalar = !matches!(node.kind, Kind::Null | Kind::List(_) | Kind::Map(_));
        let mend = match &node.kind {
            Kind::Null => "; give it a value or leave the key out",
            Kind::Text(text) if expected.contains("number") && text.parse::<f64>().is_ok() => {
                "; drop the quotes"
            }
            _ if is_scalar && expected.starts_with("a string") => "; put it in quotes",
            _ => "",
        };
        self.report("type", node, format!("expected {expected}, found {}{mend}", node.describe()));
    }

    fn node(&mut self, node: &Node, shape: &Shape) {
        match (shape, &node.kind) {
            (Shape::Named(_, inner), _) => self.node(node, inner),
            (Shape::Dated(_), Kind::Date(_) | Kind::Timestamp(_)) => self.out.has_dated_text = true,
            (Shape::Dated(inner), _) => self.node(node, inner),
            (Shape::Any, Kind::List(items)) => self.items(items, shape),
            (Shape::Any, Kind::Map(entries)) => self.record(node, entries, &[], true),
            (Shape::Any, _)
            | (Shape::Null, Kind::Null)
            | (Shape::Bool | Shape::Scalar, Kind::Bool(_))
            | (Shape::Number | Shape::Scalar, Kind::Integer(_) | Kind::Float { .. })
            | (Shape::Scalar, Kind::Text(_)) => {}
            (Shape::Null, _) => self.mistyped(node, "null"),
            (Shape::Bool, _) => self.mistyped(node, "true or false"),
            (Shape::Number, _) => self.mistyped(node, "a number"),
            (Shape::Scalar, _) => self.mistyped(node, "a string, a number or a boolean"),
            (Shape::Int { min, max }, _) => self.int(node, *min, *max),
            (Shape::Among(values), _) => self.among(node, values),
            (Shape::Text { min, max }, Kind::Text(text)) => {
                let length = text.chars().count();
                self.size(node, length, (*min, *max), ["minLength", "maxLength"], "character");
            }
            (Shape::Pattern { test, meaning, .. }, Kind::Text(text)) => {
                if !test(text) {
                    self.report("pattern", node, format!("{} is not {meaning}", node.describe()));
                }
            }
            (Shape::Text { .. } | Shape::Pattern { .. }, _) => self.mistyped(node, "a string"),
            (Shape::Words(words), _) => self.word(node, words.iter().copied()),
            (Shape::List { item, min, max, distinct }, Kind::List(items)) => {
                self.size(node, items.len(), (*min, *max), ["minItems", "maxItems"], "item");
                self.items(items, item);
                if *distinct {
                    self.distinct(items);
                }
            }
            (Shape::List { .. }, _) => self.mistyped(node, "a list"),
            (Shape::Table { key, value, min }, Kind::Map(entries)) => {
                let keywords = ["minProperties", "maxProperties"];
                self.size(node, entries.len(), (*min, usize::MAX), keywords, "key");
                self.table(entries, key, value);
            }
            (Shape::Record { groups, open }, Kind::Map(entries)) => {
                self.record(node, entries, groups, *open);
            }
            (Shape::Tagged { key, cases }, Kind::Map(_)) => self.tagged(node, key, cases),
            (Shape::Table { .. } | Shape::Record { .. } | Shape::Tagged { .. }, _) => {
                self.mistyped(node, "a mapping");
            }
            (Shape::Either { expected, options }, _) => {
                match options.iter().find(|it| it.0(node)) {
                    Some((_, option)) => self.node(node, option),
                    None => self.mistyped(node, expected),
                }
            }
            (Shape::Refused(message), _) => self.report("type", node, (*message).into()),
        }
    }

    fn size(
        &mut self,
        node: &Node,
        size: usize,
        bounds: (usize, usize),
        ids: [&'static str; 2],
        unit: &str,
    ) {
        let (min, max) = bounds;
        if size < min && min == 1 {
            self.report(ids[0], node, "this may not be empty".into());
        } else if size < min {
            self.report(ids[0], node, format!("expected at least {min} {unit}s, found {size}"));
        } else if size > max {
            self.report(ids[1], node, format!("expected at most {max} {unit}(s), found {size}"));
        }
    }

    fn int(&mut self, node: &Node, min: Option<i64>, max: Option<i64>) {
        let Some(value) = whole(node) else { return self.mistyped(node, "a whole number") };
        if let Some(min) = min.filter(|&min| value < min as f64) {
            self.report(
                "minimum",
                node,
                format!("expected {min} or more, found {}", node.describe()),
            );
        }
        if let Some(max) = max.filter(|&max| value > max as f64) {
            self.report(
                "maximum",
                node,
                format!("expected {max} or less, found {}", node.describe()),
            );
        }
    }

    fn among(&mut self, node: &Node, values: &[i64]) {
        if !values.iter().any(|&value| whole(node) == Some(value as f64)) {
            let values: Vec<_> = values.iter().map(i64::to_string).collect();
            let mend =
                if node.as_text().is_some() { "; write a number, without quotes" } else { "" };
            let message =
                format!("expected one of {}, found {}{mend}", values.join(", "), node.describe());
            self.report("enum", node, message);
        }
    }

    fn word<'w>(&mut self, node: &Node, words: impl Iterator<Item = &'w str> + Clone) {
        if words.clone().any(|word| node.as_text() == Some(word)) {
            return;
        }
        let mut message =
            format!("expected one of {}, found {}", backticked(words.clone()), node.describe());
        if let Some(near) = node.as_text().and_then(|text| nearest(text, words.clone())) {
            let _ = write!(message, "; did you mean `{near}`?");
        }
        self.report(if words.count() == 1 { "const" } else { "enum" }, node, message);
    }

    fn items(&mut self, items: &[Node], shape: &Shape) {
        let length = self.path.len();
        for (index, item) in items.iter().enumerate() {
            let _ = write!(self.path, "[{index}]");
            self.node(item, shape);
            self.path.truncate(length);
        }
    }

    fn distinct(&mut self, items: &[Node]) {
        let mut seen = HashSet::default();
        if let Some(again) = items.iter().find(|it| it.as_text().is_some_and(|it| !seen.insert(it)))
        {
            self.report("uniqueItems", again, format!("{} is listed twice", again.describe()));
        }
    }
}
