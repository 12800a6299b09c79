//! A serde serializer that builds what `json.loads` would, but keeps exact decimals exact.

use std::cell::RefCell;
use std::fmt;
use std::sync::Mutex;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyInt, PyList, PyString, PyType};
use serde::ser::{self, Impossible, Serialize};

/// The struct name under which serde_json passes on a number's own digits.
const RAW: &str = "$serde_json::private::RawValue";

/// Field names and fixed words, by address and length. They are most of a payload.
type Words = foldhash::HashMap<(usize, usize), Py<PyString>>;

/// Empty while a conversion has them, so that another thread starts its own and never waits.
static WORDS: Mutex<Option<Words>> = Mutex::new(None);

pub(crate) fn to_python<'py>(
    py: Python<'py>,
    value: &impl Serialize,
) -> PyResult<Bound<'py, PyAny>> {
    let words = WORDS.lock().ok().and_then(|mut words| words.take());
    let builder = Builder { py, words: RefCell::new(words.unwrap_or_default()) };
    let built = value.serialize(&builder);
    let _displaced = WORDS.lock().map(|mut words| words.replace(builder.words.take())).ok();
    built.map_err(|Error(error)| error)
}

pub(crate) fn decimal_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")
}

#[derive(Debug)]
struct Error(PyErr);

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

impl ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(PyRuntimeError::new_err(message.to_string()))
    }
}

type Built<'py> = Result<Bound<'py, PyAny>, Error>;

struct Builder<'py> {
    py: Python<'py>,
    words: RefCell<Words>,
}

impl<'py> Builder<'py> {
    fn word(&self, word: &'static str) -> Bound<'py, PyAny> {
        let mut words = self.words.borrow_mut();
        let known = words.entry((word.as_ptr().addr(), word.len()));
        let known = known.or_insert_with(|| PyString::intern(self.py, word).unbind());
        known.bind(self.py).clone().into_any()
    }

    /// Goes through `Decimal` because `int` limits the digits that it reads from text.
    fn number(&self, digits: Bound<'py, PyAny>) -> Built<'py> {
        let number = decimal_type(self.py)?.call1((&digits,))?;
        let is_whole = !digits.contains(".")?;
        Ok(if is_whole { self.py.get_type::<PyInt>().call1((number,))? } else { number })
    }
}

fn unsupported<T>(name: &str) -> Result<T, Error> {
    Err(ser::Error::custom(format_args!("{name} has no form in a payload")))
}

macro_rules! primitives {
    ($($method:ident: $type:ty,)*) => {$(
        fn $method(self, value: $type) -> Built<'py> {
            Ok(value.into_bound_py_any(self.py)?)
        }
    )*};
}

impl<'a, 'py> ser::Serializer for &'a Builder<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Error;
    type SerializeSeq = List<'a, 'py>;
    type SerializeTuple = List<'a, 'py>;
    type SerializeTupleStruct = Impossible<Self::Ok, Error>;
    type SerializeTupleVariant = Impossible<Self::Ok, Error>;
    type SerializeMap = Dict<'a, 'py>;
    type SerializeStruct = Dict<'a, 'py>;
    type SerializeStructVariant = Impossible<Self::Ok, Error>;

    primitives! {
        serialize_bool: bool, serialize_char: char, serialize_str: &str, serialize_bytes: &[u8],
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64,
        serialize_f32: f32,
    }

    fn serialize_f64(self, value: f64) -> Built<'py> {
        Ok(value.is_finite().then_some(value).into_bound_py_any(self.py)?)
    }

    fn serialize_none(self) -> Built<'py> {
        Ok(self.py.None().into_bound(self.py))
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Built<'py> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Built<'py> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Built<'py> {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, word: &'static str) -> Built<'py> {
        Ok(self.word(word))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Built<'py> {
        let inner = value.serialize(self)?;
        Ok(if name == "Decimal" { decimal_type(self.py)?.call1((inner,))? } else { inner })
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        word: &'static str,
        value: &T,
    ) -> Built<'py> {
        let dict = PyDict::new(self.py);
        dict.set_item(self.word(word), value.serialize(self)?)?;
        Ok(dict.into_any())
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<List<'a, 'py>, Error> {
        Ok(List { builder: self, items: Vec::with_capacity(len.unwrap_or(0)) })
    }

    fn serialize_tuple(self, len: usize) -> Result<List<'a, 'py>, Error> {
        self.serialize_seq(Some(len))
    }

    fn serialize_tuple_struct(
        self,
        name: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleStruct, Error> {
        unsupported(name)
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Error> {
        unsupported(name)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Dict<'a, 'py>, Error> {
        Ok(Dict { builder: self, dict: PyDict::new(self.py), pending: None })
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Dict<'a, 'py>, Error> {
        self.serialize_map(None)
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Error> {
        unsupported(name)
    }
}

struct List<'a, 'py> {
    builder: &'a Builder<'py>,
    items: Vec<Bound<'py, PyAny>>,
}

macro_rules! lists {
    ($($kind:ident),*) => {$(
        impl<'py> ser::$kind for List<'_, 'py> {
            type Ok = Bound<'py, PyAny>;
            type Error = Error;

            fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Error> {
                self.items.push(item.serialize(self.builder)?);
                Ok(())
            }

            fn end(self) -> Built<'py> {
                Ok(PyList::new(self.builder.py, self.items)?.into_any())
            }
        }
    )*};
}
lists!(SerializeSeq, SerializeTuple);

struct Dict<'a, 'py> {
    builder: &'a Builder<'py>,
    dict: Bound<'py, PyDict>,
    /// A map's key that awaits its value, or the number that a raw struct stands for.
    pending: Option<Bound<'py, PyAny>>,
}

impl<'py> ser::SerializeMap for Dict<'_, 'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        self.pending = Some(key.serialize(self.builder)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        Ok(self.dict.set_item(self.pending.take(), value.serialize(self.builder)?)?)
    }

    fn end(self) -> Built<'py> {
        Ok(self.dict.into_any())
    }
}

impl<'py> ser::SerializeStruct for Dict<'_, 'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        let value = value.serialize(self.builder)?;
        if name == RAW {
            self.pending = Some(self.builder.number(value)?);
            return Ok(());
        }
        Ok(self.dict.set_item(self.builder.word(name), value)?)
    }

    fn end(self) -> Built<'py> {
        Ok(self.pending.unwrap_or_else(|| self.dict.into_any()))
    }
}
