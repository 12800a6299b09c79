//! Mappings: their keys, and the rules over several keys.

use gnd_syntax::{Entry, Kind, Node, nearest, quoted};

use super::{Checker, backticked};
use crate::shape::{Group, Rule, Shape, fields};

impl Checker<'_> {
    fn under(&mut self, key: &str, then: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        let is_plain = key.starts_with(|first: char| first.is_ascii_alphabetic())
            && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_plain {
            self.path.extend([".", key]);
        } else {
            self.path.extend(["['", &key.replace('\\', "\\\\").replace('\'', "\\'"), "']"]);
        }
        then(self);
        self.path.truncate(length);
    }

    fn key<'n>(&mut self, key: &'n Node) -> Option<&'n str> {
        if key.as_text().is_none() {
            let message =
                format!("a key must be a string, found {}; put it in quotes", key.describe());
            self.report("propertyNames", key, message);
        }
        key.as_text()
    }

    pub(super) fn table(&mut self, entries: &[Entry], key_shape: &Shape, value_shape: &Shape) {
        for Entry { key, value } in entries {
            let Some(name) = self.key(key) else { continue };
            if matches!(value.kind, Kind::Null) && name.ends_with(')') {
                self.report("pattern", key, format!("{} {SPLIT}", key.describe()));
                continue;
            }
            self.node(key, key_shape);
            self.under(name, |this| this.node(value, value_shape));
        }
    }

    pub(super) fn tagged(&mut self, node: &Node, key: &str, cases: &[(&str, &Shape)]) {
        let words = cases.iter().map(|case| case.0);
        let Some(tag) = node.get(key) else {
            return self.report(
                "required",
                node,
                format!("missing `{key}`: one of {}", backticked(words)),
            );
        };
        match cases.iter().find(|case| tag.as_text() == Some(case.0)) {
            Some((_, shape)) => self.node(node, shape),
            None => self.under(key, |this| this.word(tag, words)),
        }
    }

    pub(super) fn record(
        &mut self,
        node: &Node,
        entries: &[Entry],
        groups: &'static [Group],
        open: bool,
    ) {
        let known = fields(groups, self.strictness);
        for Entry { key, value } in entries {
            let Some(name) = self.key(key) else { continue };
            match known.clone().find(|field| field.key == name) {
                Some(field) => self.under(name, |this| this.node(value, field.shape)),
                None if open => self.under(name, |this| this.node(value, &Shape::Any)),
                None => {
                    let all = known.clone().map(|field| field.key);
                    let unused = all.clone().filter(|key| node.get(key).is_none());
                    let message = match nearest(name, unused) {
                        _ if name.ends_with(')') => format!("{} {SPLIT}", key.describe()),
                        Some(near) => {
                            format!("unknown key {}; did you mean `{near}`?", quoted(name))
                        }
                        None => format!(
                            "unknown key {}; the keys here are {}",
                            quoted(name),
                            backticked(all)
                        ),
                    };
                    self.report("additionalProperties", key, message);
                }
            }
        }
        let strictness = self.strictness;
        known.filter(|it| it.is_required(strictness)).for_each(|it| self.require(node, it.key, ""));
        groups.iter().for_each(|group| self.rules(node, group.rules, &""));
    }

    fn require(&mut self, node: &Node, key: &str, why: impl std::fmt::Display) {
        if node.get(key).is_none() {
            self.report("required", node, format!("missing `{key}`{why}"));
        }
    }

    fn rules(&mut self, node: &Node, rules: &[Rule], why: &dyn std::fmt::Display) {
        let given = |keys: &[&str]| keys.iter().filter(|key| node.get(key).is_some()).count();
        let listed = |keys: &[&str]| backticked(keys.iter().copied());
        for rule in rules {
            match *rule {
                Rule::ExactlyOne(keys) | Rule::AtMostOne(keys) if given(keys) > 1 => {
                    self.report("oneOf", node, format!("give only one of {}{why}", listed(keys)));
                }
                Rule::ExactlyOne(keys) if given(keys) == 0 => {
                    self.report("oneOf", node, format!("give one of {}{why}", listed(keys)));
                }
                Rule::AtLeastOne(keys) if given(keys) == 0 => {
                    self.report(
                        "anyOf",
                        node,
                        format!("give at least one of {}{why}", listed(keys)),
                    );
                }
                Rule::Require(keys) => keys.iter().for_each(|key| self.require(node, key, why)),
                Rule::Forbid(keys, reason) => {
                    for (key, value) in keys.iter().filter_map(|key| Some((key, node.get(key)?))) {
                        self.report("not", value, format!("remove `{key}`: {reason}"));
                    }
                }
                Rule::Within(key, shape) => {
                    if let Some(inner) = node.get(key).filter(|it| matches!(it.kind, Kind::Map(_)))
                    {
                        self.under(key, |this| this.node(inner, shape));
                    }
                }
                Rule::IfPresent(key, then) if node.get(key).is_some() => {
                    self.rules(node, then, &format_args!(", since there is `{key}`"));
                }
                Rule::IfAbsent(key, then) if node.get(key).is_none() => {
                    self.rules(node, then, &format_args!(", since there is no `{key}`"));
                }
                Rule::IfWord(key, words, then) => {
                    let word = node.get(key).and_then(Node::as_text);
                    if let Some(word) = word.filter(|word| words.contains(word)) {
                        self.rules(node, then, &format_args!(", since `{key}` is `{word}`"));
                    }
                }
                _ => {}
            }
        }
    }
}

const SPLIT: &str = "looks like the end of an atom that YAML split at a comma inside {...}; \
                     put the whole atom in single quotes";
