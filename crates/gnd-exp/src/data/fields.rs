//! Strings and numbers that were checked when they were read.

use std::fmt;
use std::ops::Deref;

use num_traits::ToPrimitive;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Exact, Json};

/// For a key that must be written, though its value may be null.
pub(crate) fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Option::deserialize(deserializer)
}

macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident, $clean:expr, $valid:expr, $expected:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub(crate) struct $name(String);

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                let text: &str = $clean(text.as_str());
                if $valid(text) {
                    Ok(Self(text.to_owned()))
                } else {
                    Err(format!("{text:?} is not {}", $expected))
                }
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

checked_string!(
    /// Trimmed, and not empty.
    Text, str::trim, |text: &str| !text.is_empty(), "a string with something in it"
);
checked_string!(
    /// Safe as part of a file's name.
    Name, str::trim, is_name, "a name: a letter or digit, then letters, digits, `.`, `_` or `-`"
);
checked_string!(
    /// An id in a saved judgment.
    Label, std::convert::identity, |text: &str| (1..=256).contains(&text.len()), "1 to 256 bytes long"
);
checked_string!(
    /// A SHA-256.
    Digest, str::trim, is_digest, "a SHA-256 in 64 lower-case hex digits"
);
checked_string!(
    /// A path that cannot leave the folder it is read from.
    Rel, std::convert::identity, is_rel, "a relative path with `/` between its parts, and no `.` or `..`"
);

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn is_rel(text: &str) -> bool {
    let drive = matches!(text.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    !drive
        && text == text.trim()
        && !text.contains(['\0', '\\'])
        && text.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

impl Digest {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(gnd_syntax::sha256_hex(bytes))
    }
}

impl Rel {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        is_rel(text).then(|| Self(text.to_owned()))
    }

    /// Whether the two are equal, or one lies inside the other.
    pub(crate) fn overlaps(&self, other: &str) -> bool {
        self.split('/').zip(other.split('/')).all(|(ours, theirs)| ours == theirs)
    }

    /// The path `other`, read from this file's folder.
    pub(crate) fn beside(&self, other: &Self) -> Self {
        match self.rsplit_once('/') {
            Some((folder, _)) => Self(format!("{folder}/{other}")),
            None => other.clone(),
        }
    }

    pub(crate) fn join(&self, other: &Self) -> Self {
        Self(format!("{self}/{other}"))
    }
}

/// A whole number, which may be written `4`, `4.0` or `"4"`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Json")]
pub(crate) struct Count(pub(crate) u64);

impl TryFrom<Json> for Count {
    type Error = &'static str;

    fn try_from(value: Json) -> Result<Self, Self::Error> {
        let exact = match &value {
            Json::Number(text) | Json::Text(text) => Exact::parse(text.trim()),
            _ => None,
        };
        let whole = exact.filter(|exact| exact.0.is_integer()).and_then(|exact| exact.0.to_u64());
        whole.map(Self).ok_or("expected a whole number from 0")
    }
}
