//! Between Lua values and any type that serde knows.

mod read;
mod write;

use crate::{Error, Lua, Result, Value};
use ::serde::de::DeserializeOwned;
use ::serde::{Serialize, de, ser};
use std::fmt::Display;

/// `None` and `()` are nil. A variant is its name, or a table with that one key. A table that holds just a sequence is a
/// list, and any other is a map. Metamethods are ignored.
///
/// ```
/// use neap::{Lua, LuaSerdeExt};
///
/// #[derive(serde::Serialize, serde::Deserialize, Debug, PartialEq)]
/// struct Order { item: String, sizes: Vec<u8> }
///
/// let lua = Lua::new();
/// let order = lua.to_value(&Order { item: "hat".into(), sizes: vec![7] })?;
/// let changed = lua.load("local order = ... table.insert(order.sizes, 8) return order").call(order)?;
/// assert_eq!(lua.from_value::<Order>(changed)?.sizes, [7, 8]);
/// # Ok::<(), neap::Error>(())
/// ```
pub trait LuaSerdeExt {
    fn to_value<T: Serialize + ?Sized>(&self, value: &T) -> Result<Value>;

    /// Tables may nest 128 deep. One that is reached twice is read twice, up to sixteen times the size of the heap.
    #[allow(clippy::wrong_self_convention, reason = "it is mlua's name")]
    fn from_value<T: DeserializeOwned>(&self, value: Value) -> Result<T>;
}

impl LuaSerdeExt for Lua {
    fn to_value<T: Serialize + ?Sized>(&self, value: &T) -> Result<Value> {
        self.enter(|entry| value.serialize(write::Writer(entry)).map(|()| Value::at(entry, Some(entry.top() - 1))))
    }

    fn from_value<T: DeserializeOwned>(&self, value: Value) -> Result<T> {
        self.enter(|entry| value.push_ref(entry).and_then(|()| read::read_top(entry)))
    }
}

impl ser::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::SerializeError(message.to_string())
    }
}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::DeserializeError(message.to_string())
    }
}
