//! Conversions of lists, maps and sets.

use crate::copying::{Tally, collect};
use crate::{Error, FromLua, IntoLua, Lua, Result, Table, Value};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

/// From 1 to the first nil.
fn items<T: FromLua>(table: Table) -> Result<Vec<T>> {
    /// A border says nothing of the holes before it.
    const MOST_RESERVED: usize = 4096;
    table.0.lua.enter(|entry| {
        let mut items = Vec::with_capacity(table.raw_len().min(MOST_RESERVED));
        let mut tally = Tally::new(entry.lua);
        while let Some(item) = table.read_item(entry, items.len() as i64 + 1)? {
            items.push(tally.add(Ok(item))?);
        }
        Ok(items)
    })
}

macro_rules! lists {
    ($($list:ty),*) => {$(
        impl<T: IntoLua> IntoLua for $list {
            fn into_lua(self, lua: &Lua) -> Result<Value> {
                lua.create_sequence_from(self).map(Value::Table)
            }
        }

        impl<T: FromLua> FromLua for $list {
            fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
                items(Table::from_lua(value, lua)?).map(Into::into)
            }
        }
    )*};
}

lists!(Vec<T>, VecDeque<T>, Box<[T]>);

impl<T: IntoLua, const N: usize> IntoLua for [T; N] {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_sequence_from(self).map(Value::Table)
    }
}

impl<T: FromLua, const N: usize> FromLua for [T; N] {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        Vec::from_lua(value, lua)?.try_into().map_err(|items: Vec<T>| {
            Error::from_lua_type("table", "array", Some(&format!("expected {N} items, got {}", items.len())))
        })
    }
}

impl<T: IntoLua + Clone> IntoLua for &[T] {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_sequence_from(self.iter().cloned()).map(Value::Table)
    }
}

fn map<K: FromLua, V: FromLua, M: FromIterator<(K, V)>>(value: Value, lua: &Lua) -> Result<M> {
    let table = Table::from_lua(value, lua)?;
    lua.enter(|_| collect(lua, table.pairs()))
}

/// From the items of a sequence, or else from the keys.
fn set<T: FromLua, S: FromIterator<T>>(value: Value, lua: &Lua) -> Result<S> {
    let table = Table::from_lua(value, lua)?;
    if matches!(table.raw_get(1)?, Value::Nil | Value::Boolean(true)) {
        return collect(lua, table.pairs::<T, bool>().map(|pair| Ok(pair?.0)));
    }
    collect(lua, table.sequence_values())
}

impl<K: IntoLua, V: IntoLua, S> IntoLua for HashMap<K, V, S> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_table_from(self).map(Value::Table)
    }
}

impl<K: FromLua + Eq + Hash, V: FromLua, S: BuildHasher + Default> FromLua for HashMap<K, V, S> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        map(value, lua)
    }
}

impl<K: IntoLua, V: IntoLua> IntoLua for BTreeMap<K, V> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_table_from(self).map(Value::Table)
    }
}

impl<K: FromLua + Ord, V: FromLua> FromLua for BTreeMap<K, V> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        map(value, lua)
    }
}

impl<T: IntoLua, S> IntoLua for HashSet<T, S> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_table_from(self.into_iter().map(|key| (key, true))).map(Value::Table)
    }
}

impl<T: FromLua + Eq + Hash, S: BuildHasher + Default> FromLua for HashSet<T, S> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        set(value, lua)
    }
}

impl<T: IntoLua> IntoLua for BTreeSet<T> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_table_from(self.into_iter().map(|key| (key, true))).map(Value::Table)
    }
}

impl<T: FromLua + Ord> FromLua for BTreeSet<T> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        set(value, lua)
    }
}

/// Converts as the first that can.
impl<L: FromLua, R: FromLua> FromLua for either::Either<L, R> {
    fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
        L::from_lua(value.clone(), lua).map(Self::Left).or_else(|_| R::from_lua(value, lua).map(Self::Right))
    }
}

impl<L: IntoLua, R: IntoLua> IntoLua for either::Either<L, R> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        self.either(|left| left.into_lua(lua), |right| right.into_lua(lua))
    }
}
