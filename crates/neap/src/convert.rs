//! Conversions of single values.
//!
//! The hidden methods work on the transfer stack, so that numbers and text cross without a handle being made. Their
//! names must be unusual: one called `push` would hide `Vec::push` from everyone who imports the trait.

use crate::shell::Entry;
use crate::{AnyUserData, Error, Function, LightUserData, Lua, Nil, Result, Table, Thread, Value, copying};
use neap_vm::api::{self, Call, NumberText};
use neap_vm::compiler::number;
use std::borrow::Cow;

pub trait IntoLua: Sized {
    fn into_lua(self, lua: &Lua) -> Result<Value>;

    /// What it converts to, if that needs no heap.
    #[doc(hidden)]
    #[inline(always)]
    fn plain(&self) -> Option<Plain> {
        None
    }

    #[doc(hidden)]
    #[inline(always)]
    fn push_onto(self, entry: Entry<'_>) -> Result<()> {
        let Some(plain) = self.plain() else { return self.into_lua(entry.lua)?.push_ref(entry) };
        entry.with(|call| call.transfer(plain));
        Ok(())
    }
}

pub trait FromLua: Sized {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self>;

    /// Takes the usual case without a handle, and leaves the others to `from_lua`.
    #[doc(hidden)]
    #[inline(always)]
    fn peek(_: api::Value<'_>) -> Option<Self> {
        None
    }

    /// `None` is a missing value.
    #[doc(hidden)]
    #[inline(always)]
    fn read(entry: Entry<'_>, index: Option<usize>) -> Result<Self> {
        read_with(entry, index, Self::peek)
    }
}

#[derive(Clone, Copy)]
pub enum Plain {
    Nil,
    Boolean(bool),
    Number(api::Number),
}

impl From<Plain> for api::Value<'_> {
    #[inline(always)]
    fn from(plain: Plain) -> Self {
        match plain {
            Plain::Nil => Self::NIL,
            Plain::Boolean(truth) => truth.into(),
            Plain::Number(number) => number.into(),
        }
    }
}

#[inline(always)]
pub(crate) fn read_with<T: FromLua>(
    entry: Entry<'_>,
    index: Option<usize>,
    usual: impl FnOnce(api::Value<'_>) -> Option<T>,
) -> Result<T> {
    #[inline(never)]
    fn unusual<T: FromLua>(entry: Entry<'_>, index: Option<usize>) -> Result<T> {
        let Some(_descent) = copying::Descent::to(entry, entry.state.conversion_depth.get() + 1) else {
            return Err(Error::from_lua_type("table", "a Rust value", Some(copying::TOO_DEEP)));
        };
        T::from_lua(Value::at(entry, index), entry.lua)
    }
    match index.and_then(|index| entry.with(|call| usual(call.transferred(index)))) {
        Some(value) => Ok(value),
        None => unusual(entry, index),
    }
}

/// `into_lua` for a type that has its own `push_onto`.
pub(crate) fn by_pushing(value: impl IntoLua, lua: &Lua) -> Result<Value> {
    lua.enter(|entry| value.push_onto(entry).map(|()| Value::at(entry, Some(entry.top() - 1))))
}

#[inline]
pub(crate) fn new_string<'h>(call: &mut Call<'h>, bytes: &[u8]) -> Result<api::Str<'h>> {
    /// Smaller strings are left to the next check, so that a host can still reach into an isolate that is full.
    const LARGE: usize = 1024;
    if bytes.len() >= LARGE && !call.may_allocate(bytes.len()) {
        return Err(Error::no_memory());
    }
    call.charge(bytes.len() / api::BYTES_PER_REDUCTION);
    Ok(call.string(bytes))
}

/// Makes a value once there is an isolate for it.
pub(crate) struct Deferred<F>(pub F);

impl<F: FnOnce(&Lua) -> Result<Value>> IntoLua for Deferred<F> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        (self.0)(lua)
    }
}

impl IntoLua for LightUserData {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::LightUserData(self))
    }
}

impl IntoLua for Value {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(self)
    }
}

impl IntoLua for &Value {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(self.clone())
    }

    fn push_onto(self, entry: Entry<'_>) -> Result<()> {
        self.push_ref(entry)
    }
}

impl FromLua for Value {
    fn from_lua(value: Value, _: &Lua) -> Result<Value> {
        Ok(value)
    }
}

macro_rules! handles {
    ($($variant:ident $handle:ty),*) => {$(
        impl IntoLua for $handle {
            fn into_lua(self, _: &Lua) -> Result<Value> {
                Ok(Value::$variant(self))
            }
        }

        impl IntoLua for &$handle {
            fn into_lua(self, _: &Lua) -> Result<Value> {
                Ok(Value::$variant(self.clone()))
            }

            #[inline]
            fn push_onto(self, entry: Entry<'_>) -> Result<()> {
                self.0.push_onto(entry)
            }
        }
    )*};
}

handles!(String crate::String, Table Table, Function Function, Thread Thread, UserData AnyUserData);

macro_rules! exact_handles {
    ($($variant:ident $handle:ident $name:literal),*) => {$(
        impl FromLua for $handle {
            fn from_lua(value: Value, _: &Lua) -> Result<$handle> {
                match value {
                    Value::$variant(handle) => Ok(handle),
                    other => Err(Error::from_lua_type(other.type_name(), $name, None)),
                }
            }
        }
    )*};
}

exact_handles!(Table Table "table", Function Function "function", Thread Thread "thread", UserData AnyUserData "userdata");
exact_handles!(LightUserData LightUserData "light userdata");

impl FromLua for crate::String {
    fn from_lua(value: Value, lua: &Lua) -> Result<crate::String> {
        match value {
            Value::String(string) => Ok(string),
            Value::Integer(integer) => lua.create_string(NumberText::new(api::Number::Integer(integer)).as_bytes()),
            Value::Number(float) => lua.create_string(NumberText::new(api::Number::Float(float)).as_bytes()),
            other => Err(Error::from_lua_type(other.type_name(), "string", None)),
        }
    }
}

impl IntoLua for Error {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::Error(Box::new(self)))
    }
}

impl FromLua for Error {
    fn from_lua(value: Value, _: &Lua) -> Result<Error> {
        Ok(if let Value::Error(error) = value { *error } else { Error::RuntimeError(value.to_string()?) })
    }
}

impl IntoLua for bool {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(Value::Boolean(self))
    }

    #[inline]
    fn plain(&self) -> Option<Plain> {
        Some(Plain::Boolean(*self))
    }
}

/// As a condition reads it.
impl FromLua for bool {
    fn from_lua(value: Value, _: &Lua) -> Result<bool> {
        Ok(!matches!(value, Nil | Value::Boolean(false)))
    }

    #[inline]
    fn peek(value: api::Value<'_>) -> Option<bool> {
        Some(value.is_truthy())
    }
}

fn to_number(value: &Value) -> Result<api::Number> {
    let number = match value {
        Value::Integer(integer) => Some(api::Number::Integer(*integer)),
        Value::Number(float) => Some(api::Number::Float(*float)),
        Value::String(text) => number::parse(&text.as_bytes()),
        _ => None,
    };
    number.ok_or_else(|| Error::from_lua_type(value.type_name(), "number", None))
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        /// One that is too large for Lua's integers becomes a float.
        impl IntoLua for $integer {
            fn into_lua(self, _: &Lua) -> Result<Value> {
                Ok(i64::try_from(self).map_or(Value::Number(self as f64), Value::Integer))
            }

            #[inline(always)]
            fn plain(&self) -> Option<Plain> {
                Some(Plain::Number(i64::try_from(*self).map_or(api::Number::Float(*self as f64), api::Number::Integer)))
            }
        }

        impl FromLua for $integer {
            fn from_lua(value: Value, _: &Lua) -> Result<$integer> {
                let fail = |why| Error::from_lua_type(value.type_name(), stringify!($integer), Some(why));
                let converted = match to_number(&value)? {
                    api::Number::Integer(integer) => integer.try_into().ok(),
                    api::Number::Float(float) if float.fract() != 0.0 => {
                        return Err(fail("number has no integer representation"));
                    }
                    api::Number::Float(float) => (float as i128).try_into().ok().filter(|_| float.abs() < 1e38),
                };
                converted.ok_or_else(|| fail("out of range"))
            }

            #[inline(always)]
            fn peek(value: api::Value<'_>) -> Option<$integer> {
                value.as_integer()?.try_into().ok()
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl IntoLua for $float {
            fn into_lua(self, _: &Lua) -> Result<Value> {
                Ok(Value::Number(self.into()))
            }

            #[inline(always)]
            fn plain(&self) -> Option<Plain> {
                Some(Plain::Number(api::Number::Float((*self).into())))
            }
        }

        impl FromLua for $float {
            fn from_lua(value: Value, _: &Lua) -> Result<$float> {
                Ok(to_number(&value)?.to_float() as $float)
            }

            #[inline(always)]
            fn peek(value: api::Value<'_>) -> Option<$float> {
                Some(value.as_number()?.to_float() as $float)
            }
        }
    )*};
}

floats!(f32, f64);

macro_rules! texts {
    ($($text:ty),*) => {$(
        impl IntoLua for $text {
            fn into_lua(self, lua: &Lua) -> Result<Value> {
                by_pushing(self, lua)
            }

            #[inline]
            fn push_onto(self, entry: Entry<'_>) -> Result<()> {
                entry.with(|call| new_string(call, self.as_bytes()).map(|string| call.transfer(string)))
            }
        }
    )*};
}

texts!(&str, String, &String, Box<str>, Cow<'_, str>);

impl FromLua for String {
    fn from_lua(value: Value, lua: &Lua) -> Result<String> {
        let string = crate::String::from_lua(value, lua)?;
        copying::note_string(lua, string.as_bytes().len())?;
        Ok(string.to_str()?.to_owned())
    }

    #[inline]
    fn peek(value: api::Value<'_>) -> Option<String> {
        // A long one is charged for, which takes the isolate.
        let bytes = Some(value.as_string()?.bytes()).filter(|bytes| bytes.len() <= copying::FREE_BYTES)?;
        copying::count(bytes.len());
        Some(str::from_utf8(bytes).ok()?.to_owned())
    }
}

impl<T: IntoLua> IntoLua for Option<T> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        self.map_or(Ok(Nil), |value| value.into_lua(lua))
    }

    #[inline]
    fn plain(&self) -> Option<Plain> {
        self.as_ref().map_or(Some(Plain::Nil), T::plain)
    }

    #[inline]
    fn push_onto(self, entry: Entry<'_>) -> Result<()> {
        self.map_or_else(|| Nil.push_ref(entry), |value| value.push_onto(entry))
    }
}

impl<T: FromLua> FromLua for Option<T> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Option<T>> {
        (!value.is_nil()).then(|| T::from_lua(value, lua)).transpose()
    }

    #[inline]
    fn peek(value: api::Value<'_>) -> Option<Option<T>> {
        if value.is_nil() { Some(None) } else { T::peek(value).map(Some) }
    }

    #[inline]
    fn read(entry: Entry<'_>, index: Option<usize>) -> Result<Option<T>> {
        let index = index.filter(|&index| entry.with(|call| !call.transferred(index).is_nil()));
        index.map(|index| T::read(entry, Some(index))).transpose()
    }
}
