//! Lets serde read a document tree, so that a fault keeps its path and a number its digits.
//!
//! Two conventions. An enum is read from a string, or from a mapping whose tag is the key that the
//! enum is renamed to. A visitor that takes any value gets a number's spelling as bytes.

use gnd_syntax::{Entry, Integer, Kind, Node};
use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};

use super::number::spelling;
use super::{Fault, Pointer};

pub(crate) fn from_node<T: DeserializeOwned>(node: &Node) -> Result<T, Fault> {
    T::deserialize(Reader(node))
}

impl de::Error for Fault {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Pointer::default().fault(message.to_string())
    }

    fn missing_field(key: &'static str) -> Self {
        Self::custom(format!("the key `{key}` is missing"))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!("unknown key; {}", choices(key, known)))
    }

    fn unknown_variant(word: &str, known: &'static [&'static str]) -> Self {
        Self::custom(format!("{word:?} is not allowed; {}", choices(word, known)))
    }
}

fn choices(word: &str, known: &[&str]) -> String {
    match gnd_syntax::nearest(word, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("use one of: {}", known.join(", ")),
    }
}

#[derive(Clone, Copy)]
struct Reader<'a>(&'a Node);

impl<'a> Reader<'a> {
    fn expected<T>(self, what: &str) -> Result<T, Fault> {
        let found = match self.0.kind {
            Kind::Null => "null",
            Kind::Bool(_) => "a boolean",
            Kind::Integer(_) | Kind::Float { .. } => "a number",
            Kind::Text(_) | Kind::Date(_) | Kind::Timestamp(_) => "a string",
            Kind::List(_) => "a list",
            Kind::Map(_) => "a mapping",
        };
        Err(de::Error::custom(format!("expected {what}, found {found}")))
    }

    fn text(self) -> Result<&'a str, Fault> {
        match &self.0.kind {
            Kind::Text(text) | Kind::Date(text) | Kind::Timestamp(text) => Ok(text),
            _ => self.expected("a string"),
        }
    }

    fn entries(self, skip: Option<&'static str>) -> Result<Entries<'a>, Fault> {
        let Kind::Map(entries) = &self.0.kind else { return self.expected("a mapping") };
        Ok(Entries { rest: entries.iter(), current: None, skip })
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.0.kind {
            Kind::Null => visitor.visit_unit(),
            Kind::Bool(value) => visitor.visit_bool(*value),
            Kind::Integer(_) | Kind::Float { .. } => {
                visitor.visit_bytes(spelling(self.0).unwrap_or_default().as_bytes())
            }
            Kind::Text(_) | Kind::Date(_) | Kind::Timestamp(_) => self.deserialize_str(visitor),
            Kind::List(_) => self.deserialize_seq(visitor),
            Kind::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0.kind {
            Kind::Integer(Integer::Small(value)) if value >= 0 => visitor.visit_i64(value),
            _ => self.expected("a whole number from 0, written without a point"),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_str(self.text()?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0.kind {
            Kind::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Kind::List(items) = &self.0.kind else { return self.expected("a list") };
        visitor.visit_seq(Items(items.iter().enumerate()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_map(self.entries(None)?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        tag: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        // A type's own name is capitalised, and a key is not.
        if tag.starts_with(char::is_uppercase) {
            return visitor.visit_enum(StrDeserializer::new(self.text()?));
        }
        let entries = self.entries(Some(tag))?;
        let word = self.0.get(tag).ok_or_else(|| <Fault as de::Error>::missing_field(tag))?;
        visitor.visit_enum(Tagged { tag, word: Reader(word), entries })
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u128 f32 f64 char bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct identifier ignored_any
    }
}

struct Items<'a>(std::iter::Enumerate<std::slice::Iter<'a, Node>>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some((index, item)) = self.0.next() else { return Ok(None) };
        seed.deserialize(Reader(item)).map(Some).map_err(|fault| fault.under_index(index))
    }
}

struct Entries<'a> {
    rest: std::slice::Iter<'a, Entry>,
    current: Option<(&'a str, &'a Node)>,
    skip: Option<&'static str>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        for entry in self.rest.by_ref() {
            let key = Reader(&entry.key).text()?;
            if Some(key) != self.skip {
                self.current = Some((key, &entry.value));
                let read = seed.deserialize(StrDeserializer::<Fault>::new(key));
                return read.map(Some).map_err(|fault| fault.under_key(key));
            }
        }
        Ok(None)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let Some((key, value)) = self.current.take() else {
            return Err(de::Error::custom("a value has no key"));
        };
        seed.deserialize(Reader(value)).map_err(|fault| fault.under_key(key))
    }
}

struct Tagged<'a> {
    tag: &'static str,
    word: Reader<'a>,
    entries: Entries<'a>,
}

impl<'de, 'a> de::EnumAccess<'de> for Tagged<'a> {
    type Error = Fault;
    type Variant = Entries<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Entries<'a>), Fault> {
        let word = self.word.text().and_then(|word| seed.deserialize(StrDeserializer::new(word)));
        Ok((word.map_err(|fault| fault.under_key(self.tag))?, self.entries))
    }
}

impl<'de> de::VariantAccess<'de> for Entries<'_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<(), Fault> {
        Err(de::Error::custom("expected a string"))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Fault> {
        seed.deserialize(MapAccessDeserializer::new(self))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _len: usize, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_map(self)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_map(self)
    }
}
