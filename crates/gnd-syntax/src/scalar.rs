//! Strings, numbers and booleans as they were written.

use num_bigint::BigInt;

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
