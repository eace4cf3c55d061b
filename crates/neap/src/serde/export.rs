//! Lua values as something that any serializer can take.

use super::DeserializeOptions;
use super::copy::Copied;
use super::read::{Reader, Seen, reading};
use crate::{AnyUserData, Error, Table, Value};
use ::serde::ser::{Error as _, SerializeMap, SerializeSeq};
use ::serde::{Serialize, Serializer};
use neap_vm::api::Number;

/// A value, with the options by which it is serialized.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct SerializableValue<'a> {
    pub(super) value: &'a Value,
    pub(super) options: DeserializeOptions,
}

impl Value {
    /// ```
    /// let lua = neap::Lua::new();
    /// let value: neap::Value = lua.load("{ b = { 1, 2 }, a = true, f = print }").eval()?;
    /// let json = serde_json::to_string(&value.to_serializable().sort_keys(true).deny_unsupported_types(false));
    /// assert_eq!(json.unwrap(), r#"{"a":true,"b":[1,2]}"#);
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn to_serializable(&self) -> SerializableValue<'_> {
        SerializableValue { value: self, options: DeserializeOptions::new() }
    }
}

fn blame<S: Serializer>(error: Error) -> S::Error {
    match error {
        Error::DeserializeError(message) => S::Error::custom(message),
        other => S::Error::custom(other),
    }
}

#[inline]
pub(super) fn serialize_string<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    match str::from_utf8(bytes) {
        Ok(text) => serializer.serialize_str(text),
        Err(_) => serializer.serialize_bytes(bytes),
    }
}

impl Serialize for SerializableValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.value, self.value.root()) {
            (value, Some(root)) if root.lua.visit(|entry| entry.state.writers.get() > 0).unwrap_or(false) => {
                reading(&root.lua, value, self.options, Copied::of).map_err(blame::<S>)?.serialize(serializer)
            }
            (value, Some(root)) => reading(&root.lua, value, self.options, |reader| Ok(reader.serialize(serializer)))
                .map_err(blame::<S>)?,
            (Value::Boolean(truth), _) => serializer.serialize_bool(*truth),
            (Value::Integer(integer), _) => serializer.serialize_i64(*integer),
            (Value::Number(float), _) => serializer.serialize_f64(*float),
            (value, _) if value.is_nil() || value.is_null() || !self.options.deny_unsupported_types => {
                serializer.serialize_unit()
            }
            (value, _) => Err(S::Error::custom(format!("a {} cannot be converted", value.type_name()))),
        }
    }
}

impl Serialize for Reader<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.look() {
            Seen::Nil => serializer.serialize_unit(),
            Seen::Boolean(truth) => serializer.serialize_bool(truth),
            Seen::Number(Number::Integer(integer)) => serializer.serialize_i64(integer),
            Seen::Number(Number::Float(float)) => serializer.serialize_f64(float),
            Seen::Bytes(bytes) => serialize_string(&self.bytes(bytes).map_err(blame::<S>)?, serializer),
            Seen::Table | Seen::Other if self.is_under_writer() => {
                self.copied().map_err(blame::<S>)?.serialize(serializer)
            }
            Seen::Table if self.is_list() => {
                let mut parts = self.open_list().map_err(blame::<S>)?;
                let mut list = serializer.serialize_seq(parts.len())?;
                while let Some(item) = parts.next_item().map_err(blame::<S>)? {
                    list.serialize_element(&item)?;
                }
                list.end()
            }
            Seen::Table => {
                let mut parts = self.open_map().map_err(blame::<S>)?;
                let mut map = serializer.serialize_map(parts.len().map(|_| self.count_pairs()))?;
                while let Some(key) = parts.next_key().map_err(blame::<S>)? {
                    map.serialize_entry(&key, &parts.part(1).map_err(blame::<S>)?)?;
                }
                map.end()
            }
            Seen::Other => self.substitute().map_err(blame::<S>)?.serialize(serializer),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_serializable().serialize(serializer)
    }
}

macro_rules! handles {
    ($($variant:ident $handle:ty),*) => {$(
        impl Serialize for $handle {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Value::$variant(self.clone()).serialize(serializer)
            }
        }
    )*};
}

handles!(String crate::String, Table Table, UserData AnyUserData);
