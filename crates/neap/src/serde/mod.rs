//! Between Lua values and any type that serde knows.

mod copy;
mod export;
mod options;
mod read;
mod write;

pub use export::SerializableValue;
pub use options::{DeserializeOptions, SerializeOptions};

use crate::root::Root;
use crate::{AnyUserData, Error, Lua, Result, Table, UserData, Value};
use ::serde::de::DeserializeOwned;
use ::serde::{Serialize, de, ser};
use neap_vm::api::{self, Call};
use std::any::TypeId;
use std::fmt::Display;

/// `None` and `()` are nil, unless [`SerializeOptions`] makes them null. A variant is its name, or a table with that one
/// key. A table that holds just a sequence, or has the array metatable, is a list, and any other is a map. Metamethods are
/// ignored.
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
#[allow(clippy::wrong_self_convention, reason = "they are mlua's names")]
pub trait LuaSerdeExt {
    /// A light userdata that reads as `None` or `()`. Unlike nil, a table can hold it.
    fn null(&self) -> Value {
        Value::NULL
    }

    /// Marks a table as a list, even while it is empty.
    ///
    /// # Panics
    /// If the isolate cannot be used.
    fn array_metatable(&self) -> Table;

    fn to_value<T: Serialize + ?Sized>(&self, value: &T) -> Result<Value> {
        self.to_value_with(value, SerializeOptions::new())
    }

    fn to_value_with<T: Serialize + ?Sized>(&self, value: &T, options: SerializeOptions) -> Result<Value>;

    /// Tables may nest 128 deep. One that is reached twice is read twice, up to sixteen times the size of the heap.
    fn from_value<T: DeserializeOwned>(&self, value: Value) -> Result<T> {
        self.from_value_with(value, DeserializeOptions::new())
    }

    fn from_value_with<T: DeserializeOwned>(&self, value: Value, options: DeserializeOptions) -> Result<T>;
}

impl LuaSerdeExt for Lua {
    fn array_metatable(&self) -> Table {
        let table = self.with(|call| {
            let metatable = array_metatable(call);
            Table(Root::new(self, call, metatable))
        });
        table.unwrap_or_else(|error| panic!("cannot get the array metatable: {error}"))
    }

    fn to_value_with<T: Serialize + ?Sized>(&self, value: &T, options: SerializeOptions) -> Result<Value> {
        self.enter(|entry| {
            let _writing = write::Writing::begin(entry);
            value.serialize(write::Writer(entry, options)).map(|()| Value::at(entry, Some(entry.top() - 1)))
        })
    }

    fn from_value_with<T: DeserializeOwned>(&self, value: Value, options: DeserializeOptions) -> Result<T> {
        read::reading(self, &value, options, |reader| T::deserialize(reader))
    }
}

/// Its root, once it has been made.
#[derive(Default)]
struct ArrayMetatable(Option<u32>);

fn array_metatable_if_any<'h>(call: &mut Call<'h>) -> Option<api::Table<'h>> {
    let root = call.state::<ArrayMetatable>().0?;
    call.root(root).as_table()
}

/// It is frozen, so that no script can give every list a behaviour.
fn array_metatable<'h>(call: &mut Call<'h>) -> api::Table<'h> {
    array_metatable_if_any(call).unwrap_or_else(|| {
        let metatable = call.table(0, 0);
        metatable.set_frozen(call, true);
        call.state::<ArrayMetatable>().0 = Some(call.add_root(metatable.into()));
        metatable
    })
}

type Converter = fn(&AnyUserData) -> Result<Value>;

/// For the types of userdata that can be serialized.
#[derive(Default)]
struct Converters(Vec<(TypeId, Converter)>);

impl Converters {
    fn find<'h>(call: &mut Call<'h>, value: api::Value<'h>) -> Option<Converter> {
        let class = crate::userdata::info_of(call, value)?;
        call.state::<Converters>().0.iter().find(|(of, _)| *of == class.of).map(|(_, convert)| *convert)
    }
}

impl Lua {
    /// From now on, a userdata of this type is serialized and deserialized as its value is.
    pub fn create_ser_userdata<T: UserData + Serialize + Send + Sync>(&self, data: T) -> Result<AnyUserData> {
        let convert: Converter = |userdata| {
            let options = SerializeOptions::new().serialize_none_to_null(true).serialize_unit_to_null(true);
            userdata.borrow_scoped(|data: &T| userdata.0.lua.to_value_with(data, options))?
        };
        self.with(|call| {
            let known = &mut call.state::<Converters>().0;
            known.retain(|(of, _)| *of != TypeId::of::<T>());
            known.push((TypeId::of::<T>(), convert));
        })?;
        self.create_userdata(data)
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
