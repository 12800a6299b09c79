//! The structure of a document, as static tables: one table both checks files and yields the
//! JSON Schema for editors.

mod check;
mod dates;
mod schema;

use gnd_syntax::Node;

pub use check::{Checked, check};
pub use dates::dates_to_text;
pub use schema::json_schema;

/// Whether [`Presence::Defaulted`] keys may be left out, and [`Presence::Extra`] keys given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strictness {
    Strict,
    Relaxed,
}

#[derive(Debug)]
pub enum Shape {
    /// Anything whose keys are strings.
    Any,
    Null,
    Bool,
    Number,
    /// A string, a number or a boolean.
    Scalar,
    /// A whole number, which may be spelled `2.0`.
    Int {
        min: Option<i64>,
        max: Option<i64>,
    },
    /// One of these whole numbers.
    Among(&'static [i64]),
    /// A string, with bounds on its length in characters.
    Text {
        min: usize,
        max: usize,
    },
    Pattern {
        regex: &'static str,
        test: fn(&str) -> bool,
        meaning: &'static str,
    },
    Words(&'static [&'static str]),
    /// Here an unquoted YAML date is the string as written.
    Dated(&'static Shape),
    List {
        item: &'static Shape,
        min: usize,
        max: usize,
        distinct: bool,
    },
    /// A mapping whose keys the author chooses.
    Table {
        key: &'static Shape,
        value: &'static Shape,
        min: usize,
    },
    /// A mapping with known keys, in groups that records can share.
    Record {
        groups: &'static [Group],
        open: bool,
    },
    /// The first option whose test takes the node. `expected` says what none of them took.
    Either {
        expected: &'static str,
        options: &'static [Choice],
    },
    /// A mapping whose shape depends on the word under `key`.
    Tagged {
        key: &'static str,
        cases: &'static [(&'static str, &'static Shape)],
    },
    /// A common mistake, with its mend.
    Refused(&'static str),
    /// A definition in the JSON Schema. Every recursive shape passes through one.
    Named(&'static str, &'static Shape),
}

pub type Choice = (fn(&Node) -> bool, &'static Shape);

#[derive(Clone, Copy, Debug)]
pub struct Group {
    pub fields: &'static [Field],
    pub rules: &'static [Rule],
}

#[derive(Debug)]
pub struct Field {
    pub key: &'static str,
    pub shape: &'static Shape,
    pub presence: Presence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// Required when strict.
    Defaulted,
    /// Unknown when strict.
    Extra,
}

/// A rule over several keys of one mapping.
#[derive(Debug)]
pub enum Rule {
    ExactlyOne(&'static [&'static str]),
    AtLeastOne(&'static [&'static str]),
    AtMostOne(&'static [&'static str]),
    Require(&'static [&'static str]),
    /// These keys may not appear, for this reason.
    Forbid(&'static [&'static str], &'static str),
    /// The value under this key, if it is a mapping, must also have this shape.
    Within(&'static str, &'static Shape),
    IfPresent(&'static str, &'static [Rule]),
    IfAbsent(&'static str, &'static [Rule]),
    /// Applies when the key holds one of the words.
    IfWord(&'static str, &'static [&'static str], &'static [Rule]),
}

pub const STRING: Shape = Shape::Text { min: 0, max: usize::MAX };
pub const NON_EMPTY: Shape = Shape::Text { min: 1, max: usize::MAX };
pub const FREE_MAP: Shape = Shape::Record { groups: &[], open: true };

pub const fn required(key: &'static str, shape: &'static Shape) -> Field {
    Field { key, shape, presence: Presence::Required }
}

pub const fn optional(key: &'static str, shape: &'static Shape) -> Field {
    Field { key, shape, presence: Presence::Optional }
}

pub const fn defaulted(key: &'static str, shape: &'static Shape) -> Field {
    Field { key, shape, presence: Presence::Defaulted }
}

pub const fn extra(key: &'static str, shape: &'static Shape) -> Field {
    Field { key, shape, presence: Presence::Extra }
}

pub const fn keys(fields: &'static [Field]) -> Group {
    Group { fields, rules: &[] }
}

pub const fn rules(rules: &'static [Rule]) -> Group {
    Group { fields: &[], rules }
}

/// A closed mapping.
pub const fn record(groups: &'static [Group]) -> Shape {
    Shape::Record { groups, open: false }
}

/// A mapping that may have other keys too.
pub const fn open(groups: &'static [Group]) -> Shape {
    Shape::Record { groups, open: true }
}

pub const fn list(item: &'static Shape, min: usize) -> Shape {
    Shape::List { item, min, max: usize::MAX, distinct: false }
}

pub const fn set(item: &'static Shape, min: usize) -> Shape {
    Shape::List { item, min, max: usize::MAX, distinct: true }
}

impl Field {
    fn is_known(&self, strictness: Strictness) -> bool {
        self.presence != Presence::Extra || strictness == Strictness::Relaxed
    }

    fn is_required(&self, strictness: Strictness) -> bool {
        self.presence == Presence::Required
            || (self.presence == Presence::Defaulted && strictness == Strictness::Strict)
    }
}

/// The fields in force. Of two with one key, the first counts.
fn fields(
    groups: &'static [Group],
    strictness: Strictness,
) -> impl Iterator<Item = &'static Field> + Clone {
    groups.iter().flat_map(|group| group.fields).filter(move |field| field.is_known(strictness))
}
