//! Lists of arguments and of results.

use crate::convert::Plain;
use crate::shell::Entry;
use crate::{Error, FromLua, IntoLua, Lua, Nil, Result, Value};
use neap_vm::api;
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// Any number of values of any types.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MultiValue(VecDeque<Value>);

/// Any number of values of one type, as the last member of a tuple or alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Variadic<T>(Vec<T>);

macro_rules! lists {
    ($([$($parameter:ident)?] $list:ty, $inner:ty, $item:ty;)*) => {$(
        impl<$($parameter)?> Deref for $list {
            type Target = $inner;

            fn deref(&self) -> &$inner {
                &self.0
            }
        }

        impl<$($parameter)?> DerefMut for $list {
            fn deref_mut(&mut self) -> &mut $inner {
                &mut self.0
            }
        }

        impl<$($parameter)?> From<Vec<$item>> for $list {
            fn from(items: Vec<$item>) -> Self {
                Self(items.into())
            }
        }

        impl<$($parameter)?> FromIterator<$item> for $list {
            fn from_iter<I: IntoIterator<Item = $item>>(items: I) -> Self {
                Self(items.into_iter().collect())
            }
        }

        impl<$($parameter)?> IntoIterator for $list {
            type Item = $item;
            type IntoIter = <$inner as IntoIterator>::IntoIter;

            fn into_iter(self) -> Self::IntoIter {
                self.0.into_iter()
            }
        }

        impl<'a, $($parameter)?> IntoIterator for &'a $list {
            type Item = &'a $item;
            type IntoIter = <&'a $inner as IntoIterator>::IntoIter;

            fn into_iter(self) -> Self::IntoIter {
                self.0.iter()
            }
        }

        impl<$($parameter: IntoLua)?> IntoLuaMulti for $list {
            fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
                self.into_iter().map(|item| item.into_lua(lua)).collect()
            }

            fn push_all(self, entry: Entry<'_>) -> Result<()> {
                self.into_iter().try_for_each(|item| item.push_onto(entry))
            }
        }

        impl<$($parameter: FromLua)?> FromLuaMulti for $list {
            fn from_lua_multi(values: MultiValue, lua: &Lua) -> Result<Self> {
                crate::copying::collect(lua, values.into_iter().map(|value| FromLua::from_lua(value, lua)))
            }

            fn read_all(entry: Entry<'_>, mut values: Values) -> Result<Self> {
                crate::copying::collect(entry.lua, (values.next..values.end).map(|_| values.read(entry)))
            }
        }
    )*};
}

lists! {
    [] MultiValue, VecDeque<Value>, Value;
    [T] Variadic<T>, Vec<T>, T;
}

impl MultiValue {
    pub const fn new() -> MultiValue {
        MultiValue(VecDeque::new())
    }

    pub fn with_capacity(capacity: usize) -> MultiValue {
        MultiValue(VecDeque::with_capacity(capacity))
    }

    pub fn from_vec(values: Vec<Value>) -> MultiValue {
        values.into()
    }

    pub fn into_vec(self) -> Vec<Value> {
        self.0.into()
    }
}

impl<T> Variadic<T> {
    pub const fn new() -> Variadic<T> {
        Variadic(Vec::new())
    }
}

impl<T> Default for Variadic<T> {
    fn default() -> Variadic<T> {
        Variadic::new()
    }
}

/// Some values in the transfer stack.
#[derive(Clone, Copy)]
pub struct Values {
    next: usize,
    end: usize,
    /// Where the first of them was, if they are arguments.
    first_argument: Option<usize>,
}

impl Values {
    /// From `first` to the top.
    #[inline(always)]
    pub(crate) fn results(entry: Entry<'_>, first: usize) -> Values {
        Values { next: first, end: entry.top(), first_argument: None }
    }

    #[inline(always)]
    pub(crate) fn arguments(first: usize, count: usize) -> Values {
        Values { next: first, end: first + count, first_argument: Some(first) }
    }

    #[inline(always)]
    pub(crate) fn read<T: FromLua>(&mut self, entry: Entry<'_>) -> Result<T> {
        #[cold]
        fn blame(cause: Error, index: usize, first_argument: Option<usize>) -> Error {
            let Some(first) = first_argument else { return cause };
            Error::BadArgument { pos: index - first + 1, cause: Arc::new(cause) }
        }
        let index = self.next;
        self.next += 1;
        T::read(entry, (index < self.end).then_some(index)).map_err(|cause| blame(cause, index, self.first_argument))
    }
}

pub trait IntoLuaMulti: Sized {
    fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue>;

    /// Gives each value to a function. False if one needs the heap, or that refuses it.
    #[doc(hidden)]
    #[inline(always)]
    fn list_plainly(&self, _: &mut impl FnMut(Plain) -> bool) -> bool {
        false
    }

    #[doc(hidden)]
    fn push_all(self, entry: Entry<'_>) -> Result<()> {
        self.into_lua_multi(entry.lua)?.push_all(entry)
    }
}

/// Values that are missing read as nil, and those left over are ignored.
pub trait FromLuaMulti: Sized {
    fn from_lua_multi(values: MultiValue, lua: &Lua) -> Result<Self>;

    /// As [`FromLua::peek`], for the values from `first` on.
    #[doc(hidden)]
    #[inline(always)]
    fn peek_all<'h>(_: &impl Fn(usize) -> api::Value<'h>, _first: usize) -> Option<Self> {
        None
    }

    #[doc(hidden)]
    fn read_all(entry: Entry<'_>, values: Values) -> Result<Self> {
        Self::from_lua_multi(MultiValue::read_all(entry, values)?, entry.lua)
    }
}

impl<T: IntoLua> IntoLuaMulti for T {
    fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
        Ok(vec![self.into_lua(lua)?].into())
    }

    #[inline(always)]
    fn list_plainly(&self, add: &mut impl FnMut(Plain) -> bool) -> bool {
        self.plain().is_some_and(add)
    }

    #[inline(always)]
    fn push_all(self, entry: Entry<'_>) -> Result<()> {
        self.push_onto(entry)
    }
}

impl<T: FromLua> FromLuaMulti for T {
    fn from_lua_multi(mut values: MultiValue, lua: &Lua) -> Result<T> {
        T::from_lua(values.pop_front().unwrap_or(Nil), lua)
    }

    #[inline(always)]
    fn peek_all<'h>(get: &impl Fn(usize) -> api::Value<'h>, first: usize) -> Option<T> {
        T::peek(get(first))
    }

    #[inline(always)]
    fn read_all(entry: Entry<'_>, mut values: Values) -> Result<T> {
        values.read(entry)
    }
}

/// The value, or nil and the error, as `io` reports a failure.
impl<T: IntoLua, E: IntoLua> IntoLuaMulti for std::result::Result<T, E> {
    fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
        self.map_or_else(|error| (Nil, error).into_lua_multi(lua), |value| value.into_lua_multi(lua))
    }
}

/// True, or nil and the error.
impl<E: IntoLua> IntoLuaMulti for std::result::Result<(), E> {
    fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
        self.map(|()| true).into_lua_multi(lua)
    }
}

impl IntoLuaMulti for () {
    fn into_lua_multi(self, _: &Lua) -> Result<MultiValue> {
        Ok(MultiValue::new())
    }

    #[inline(always)]
    fn list_plainly(&self, _: &mut impl FnMut(Plain) -> bool) -> bool {
        true
    }

    #[inline(always)]
    fn push_all(self, _: Entry<'_>) -> Result<()> {
        Ok(())
    }
}

impl FromLuaMulti for () {
    fn from_lua_multi(_: MultiValue, _: &Lua) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn peek_all<'h>(_: &impl Fn(usize) -> api::Value<'h>, _: usize) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    fn read_all(_: Entry<'_>, _: Values) -> Result<()> {
        Ok(())
    }
}

/// The last member of a tuple may itself be a list.
macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => { tuples!(@one $first $($rest)*); tuples!($($rest)*); };
    (@one $($member:ident)*) => {
        #[allow(non_snake_case, unused_mut)]
        impl<$($member: IntoLua,)* Last: IntoLuaMulti> IntoLuaMulti for ($($member,)* Last,) {
            fn into_lua_multi(self, lua: &Lua) -> Result<MultiValue> {
                let ($($member,)* last,) = self;
                let values = [$($member.into_lua(lua)?),*];
                Ok(values.into_iter().chain(last.into_lua_multi(lua)?).collect())
            }

            #[inline(always)]
            fn list_plainly(&self, add: &mut impl FnMut(Plain) -> bool) -> bool {
                let ($($member,)* last,) = self;
                $($member.list_plainly(add) &&)* last.list_plainly(add)
            }

            #[inline(always)]
            fn push_all(self, entry: Entry<'_>) -> Result<()> {
                let ($($member,)* last,) = self;
                $($member.push_onto(entry)?;)*
                last.push_all(entry)
            }
        }

        #[allow(unused_mut)]
        impl<$($member: FromLua,)* Last: FromLuaMulti> FromLuaMulti for ($($member,)* Last,) {
            fn from_lua_multi(mut values: MultiValue, lua: &Lua) -> Result<Self> {
                Ok(($($member::from_lua(values.pop_front().unwrap_or(Nil), lua)?,)* Last::from_lua_multi(values, lua)?,))
            }

            #[inline(always)]
            fn peek_all<'h>(get: &impl Fn(usize) -> api::Value<'h>, first: usize) -> Option<Self> {
                let mut indices = first..;
                Some(($($member::peek(get(indices.next()?))?,)* Last::peek_all(get, indices.start)?,))
            }

            #[inline(always)]
            fn read_all(entry: Entry<'_>, mut values: Values) -> Result<Self> {
                Ok(($(values.read::<$member>(entry)?,)* Last::read_all(entry, values)?,))
            }
        }
    };
}

tuples!(A B C D E F G H I J K);
