//! Strings, numbers and booleans as they were written.

use std::borrow::Cow;
use std::fmt;

use num_bigint::BigInt;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::ser::Error;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::{Kind, Node, float_text, quoted};

/// `Big` holds only what `Small` cannot, so equal integers are equal here.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Integer {
    Small(i64),
    Big(BigInt),
}

impl From<BigInt> for Integer {
    fn from(value: BigInt) -> Self {
        i64::try_from(&value).map_or(Self::Big(value), Self::Small)
    }
}

/// The exact number `digits / 10^scale`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    pub digits: Integer,
    pub scale: u32,
}

/// Equality is of the spelling: `1` differs from `1.0`.
#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    Bool(bool),
    Integer(Integer),
    Float(f64),
    /// A version-6 `Number`.
    Decimal(Decimal),
    Text(String),
}

impl Scalar {
    /// `None` for null and containers. An unquoted date is its text. With `exact`, a number with a
    /// point or an exponent is the decimal as written, and `None` if that has too many digits.
    pub fn from_node(node: &Node, exact: bool) -> Option<Self> {
        Some(match &node.kind {
            Kind::Bool(value) => Self::Bool(*value),
            Kind::Integer(value) => Self::Integer(value.clone()),
            Kind::Float { value, text } if exact && value.is_finite() => {
                Self::Decimal(Decimal::parse(text)?)
            }
            Kind::Float { value, .. } => Self::Float(*value),
            Kind::Text(text) | Kind::Date(text) | Kind::Timestamp(text) => Self::Text(text.clone()),
            Kind::Null | Kind::List(_) | Kind::Map(_) => return None,
        })
    }
}

impl From<&Scalar> for Node {
    fn from(scalar: &Scalar) -> Self {
        Self::from(match scalar {
            Scalar::Bool(value) => Kind::Bool(*value),
            Scalar::Integer(value) => Kind::Integer(value.clone()),
            Scalar::Float(value) => Kind::Float { value: *value, text: float_text(*value).into() },
            Scalar::Decimal(Decimal { digits, scale: 0 }) => Kind::Integer(digits.clone()),
            Scalar::Decimal(value) => {
                let text = value.to_string();
                Kind::Float { value: text.parse().unwrap_or(f64::NAN), text: text.into() }
            }
            Scalar::Text(text) => Kind::Text(text.clone()),
        })
    }
}

/// As JSON, with everything that a terminal would act on escaped.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => f.write_str(&float_text(*value)),
            Self::Decimal(value) => value.fmt(f),
            Self::Text(text) => f.write_str(&quoted(text)),
        }
    }
}

impl Serialize for Scalar {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Integer(Integer::Small(value)) => serializer.serialize_i64(*value),
            Self::Integer(value) => digits::<S>(value)?.serialize(serializer),
            Self::Float(value) => serializer.serialize_f64(*value),
            // JSON ignores the wrapper; a binding can tell by it that a whole number is a decimal.
            Self::Decimal(Decimal { digits: Integer::Small(value), scale: 0 }) => {
                serializer.serialize_newtype_struct("Decimal", value)
            }
            Self::Decimal(value) => {
                serializer.serialize_newtype_struct("Decimal", &digits::<S>(value)?)
            }
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

/// A number that no machine type holds exactly.
fn digits<S: Serializer>(number: impl fmt::Display) -> Result<Box<RawValue>, S::Error> {
    RawValue::from_string(number.to_string()).map_err(S::Error::custom)
}

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean"]})
    }
}
