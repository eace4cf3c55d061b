//! Tables.

use crate::convert::by_pushing;
use crate::multi::Values;
use crate::root::Root;
use crate::shell::Entry;
use crate::{Error, FromLua, IntoLua, Nil, Result, Value};
use neap_vm::api::{self, Access, Call, Flow, Native};
use neap_vm::{Cause, native};
use std::marker::PhantomData;

/// Methods whose names do not start with `raw_` honour metamethods, which run as synchronous calls under the limits.
///
/// ```
/// let lua = neap::Lua::new();
/// let scores = lua.create_table_from([("ann", 3), ("bob", 4)])?;
/// scores.set("cat", 5)?;
/// assert_eq!(scores.get::<Option<i64>>("dan")?, None);
/// assert_eq!(scores.pairs::<String, i64>().map(|pair| pair.unwrap().1).sum::<i64>(), 12);
/// # Ok::<(), neap::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Table(pub(crate) Root);

pub(crate) fn finish<'h>(call: &mut Call<'h>, access: Access<api::Value<'h>>) -> api::Result<Flow> {
    match access {
        Access::Done(value) => call.ret(value),
        Access::Call(at) => call.call_then(at, Call::return_results),
    }
}

// Each takes the object last, so that a key can be converted before the object is looked at.
static INDEX: Native = native!("", |call| call.index(call.get(1), call.get(0)).and_then(|a| finish(call, a))).hidden();
static ASSIGN: Native =
    native!("", |call| call.assign(call.get(2), call.get(0), call.get(1)).and_then(|a| finish(call, a))).hidden();
static LENGTH: Native = native!("", |call| call.length(call.get(0)).and_then(|access| finish(call, access))).hidden();

#[inline(always)]
fn as_table(value: api::Value<'_>) -> api::Table<'_> {
    value.as_table().expect("the handle keeps its table")
}

/// After a store.
#[inline(always)]
fn check_growth(call: &mut Call<'_>) -> Result<()> {
    match call.take_refusal() {
        None => Ok(()),
        Some(Cause::Memory) => Err(Error::no_memory()),
        Some(_) => Err(Error::runtime("table overflow")),
    }
}

#[inline(always)]
fn check_not_frozen(table: api::Value<'_>) -> Result<()> {
    if as_table(table).is_frozen() { Err(Error::runtime("attempt to modify a frozen table")) } else { Ok(()) }
}

/// Stores the two values at `first` in the transfer stack, as a key and its value.
#[inline]
pub(crate) fn store<'h>(call: &mut Call<'h>, table: api::Value<'h>, first: usize) -> Result<()> {
    let (key, value) = (call.transferred(first), call.transferred(first + 1));
    check_not_frozen(table)?;
    as_table(table).set(call, key, value).map_err(|_| Error::runtime("table index is nil or NaN"))?;
    check_growth(call)
}

/// Converts the usual case at once, and leaves any other for [`read_left`].
#[inline(always)]
fn take_or_leave<'h, V: FromLua>(call: &mut Call<'h>, value: api::Value<'h>) -> Option<V> {
    V::peek(value).or_else(|| {
        call.transfer(value);
        None
    })
}

#[inline]
fn read_left<V: FromLua>(entry: Entry<'_>) -> Result<V> {
    let index = entry.top() - 1;
    V::read(entry, Some(index)).inspect(|_| entry.truncate(index))
}

impl Root {
    /// `object[key]`
    #[inline]
    pub(crate) fn index<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.lua.enter(|entry| {
            let first = entry.top();
            key.push_onto(entry)?;
            let found = entry.with(|call| {
                let key = call.transferred(first);
                let object = self.get_for_key(call, key);
                let found = call.try_index(object, key);
                found.map(|value| take_or_leave(call, value))
            });
            match found {
                Some(Some(value)) => Ok(value),
                Some(None) => read_left(entry),
                None => self.by_metamethod(entry, &INDEX, first),
            }
        })
    }

    /// `object[key] = value`
    #[inline]
    pub(crate) fn assign(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.lua.enter(|entry| {
            let first = entry.top();
            key.push_onto(entry)?;
            let plain = value.plain();
            if plain.is_none() {
                value.push_onto(entry)?;
            }
            let is_stored = entry.with(|call| {
                let (key, value) =
                    (call.transferred(first), plain.map_or_else(|| call.transferred(first + 1), Into::into));
                let object = self.get_for_key(call, key);
                let is_stored = call.try_assign(object, key, value).then(|| check_growth(call));
                plain.filter(|_| is_stored.is_none()).into_iter().for_each(|value| call.transfer(value));
                is_stored
            });
            is_stored.unwrap_or_else(|| self.by_metamethod::<bool>(entry, &ASSIGN, first).map(drop))
        })
    }

    /// Calls `operator` with the values from `first` on, and then the object.
    #[inline(never)]
    fn by_metamethod<V: FromLua>(&self, entry: Entry<'_>, operator: &'static Native, first: usize) -> Result<V> {
        let end = entry.top();
        entry.with(|call| {
            call.transfer(operator);
            (first..end).for_each(|index| call.transfer(call.transferred(index)));
        });
        self.push_onto(entry)?;
        entry.call(end, None)?;
        Values::results(entry, end).read(entry)
    }
}

impl Table {
    /// For a new table.
    #[inline(always)]
    pub(crate) fn store_item(&self, entry: Entry<'_>, key: i64, item: impl IntoLua) -> Result<()> {
        let (plain, index) = (item.plain(), entry.top());
        if plain.is_none() {
            item.push_onto(entry)?;
        }
        entry.with(|call| {
            let item = plain.map_or_else(|| call.transferred(index), Into::into);
            as_table(self.0.get(call)).set_item(call, key, item);
            call.truncate_transfer(index);
            check_growth(call)
        })
    }

    /// `None` for nil.
    #[inline(always)]
    pub(crate) fn read_item<V: FromLua>(&self, entry: Entry<'_>, key: i64) -> Result<Option<V>> {
        let seen = entry.with(|call| {
            let item = as_table(self.0.get(call)).get_item(key);
            (!item.is_nil()).then(|| take_or_leave(call, item))
        });
        seen.map(|seen| seen.map_or_else(|| read_left(entry), Ok)).transpose()
    }

    #[inline]
    pub fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.0.index(key)
    }

    #[inline]
    pub fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.0.assign(key, value)
    }

    pub fn contains_key(&self, key: impl IntoLua) -> Result<bool> {
        Ok(!self.get::<Value>(key)?.is_nil())
    }

    /// `#`
    pub fn len(&self) -> Result<i64> {
        match self
            .0
            .with(|_, table| (!as_table(table).may_handle(api::Event::Length)).then(|| as_table(table).border()))?
        {
            Some(len) => Ok(len as i64),
            None => self.0.lua.enter(|entry| self.0.by_metamethod(entry, &LENGTH, entry.top())),
        }
    }

    /// Whether it has no key at all.
    pub fn is_empty(&self) -> bool {
        self.0.with(|_, table| as_table(table).next_from(0).is_none()).unwrap_or(true)
    }

    pub fn push(&self, value: impl IntoLua) -> Result<()> {
        self.0.lua.enter(|entry| {
            let value = by_pushing(value, entry.lua)?;
            self.set(self.len()?.wrapping_add(1), value)
        })
    }

    pub fn pop<V: FromLua>(&self) -> Result<V> {
        self.0.lua.enter(|entry| match self.len()? {
            0 => V::read(entry, None),
            len => self.get(len).and_then(|last| self.set(len, Nil).map(|()| last)),
        })
    }

    #[inline]
    pub fn raw_get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.0.lua.enter(|entry| {
            let first = entry.top();
            key.push_onto(entry)?;
            entry.with(|call| {
                let key = call.transferred(first);
                let table = as_table(self.0.get_for_key(call, key));
                call.transfer(table.get(key));
            });
            V::read(entry, Some(first + 1))
        })
    }

    #[inline]
    pub fn raw_set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.0.lua.enter(|entry| {
            let first = entry.top();
            key.push_onto(entry)?;
            value.push_onto(entry)?;
            entry.with(|call| {
                let table = self.0.get_for_key(call, call.transferred(first));
                store(call, table, first)
            })
        })
    }

    /// As `raw_set`, for a name from the host's source code, so that tables with the same names share a shape.
    pub(crate) fn set_named(&self, name: &str, value: impl IntoLua) -> Result<()> {
        self.0.lua.enter(|entry| {
            let index = entry.top();
            value.push_onto(entry)?;
            entry.with(|call| {
                let (table, name) = (as_table(self.0.get(call)), call.string(name));
                table.set_named(call, name, call.transferred(index));
            });
            Ok(())
        })
    }

    pub fn raw_push(&self, value: impl IntoLua) -> Result<()> {
        self.0.lua.enter(|entry| {
            let index = entry.top();
            // The conversion comes first, since it may change the length.
            value.push_onto(entry)?;
            entry.with(|call| {
                let (table, value) = (self.0.get(call), call.transferred(index));
                call.truncate_transfer(index);
                call.transfer(as_table(table).border() as i64 + 1);
                call.transfer(value);
                store(call, table, index)
            })
        })
    }

    pub fn raw_pop<V: FromLua>(&self) -> Result<V> {
        self.0.lua.enter(|entry| match self.raw_len() {
            0 => V::read(entry, None),
            len => self.raw_get(len).and_then(|last| self.raw_set(len, Nil).map(|()| last)),
        })
    }

    /// As `table.insert`.
    pub fn raw_insert(&self, position: i64, value: impl IntoLua) -> Result<()> {
        self.0.lua.enter(|entry| {
            let (value, len) = (by_pushing(value, entry.lua)?, self.raw_len() as i64);
            if !(1..=len + 1).contains(&position) {
                return Err(Error::runtime(format!("position {position} is out of bounds")));
            }
            (position..=len).rev().try_for_each(|key| self.raw_set(key + 1, self.raw_get::<Value>(key)?))?;
            self.raw_set(position, value)
        })
    }

    /// As `table.remove` for an integer. Any other key is set to nil.
    pub fn raw_remove(&self, key: impl IntoLua) -> Result<()> {
        self.0.lua.enter(|entry| {
            let (key, len) = (key.into_lua(entry.lua)?, self.raw_len() as i64);
            let Value::Integer(position) = key else { return self.raw_set(key, Nil) };
            if !(1..=len).contains(&position) {
                return Err(Error::runtime(format!("position {position} is out of bounds")));
            }
            (position..len).try_for_each(|key| self.raw_set(key, self.raw_get::<Value>(key + 1)?))?;
            self.raw_set(len, Nil)
        })
    }

    /// `==`, so it may run a metamethod.
    pub fn equals(&self, other: &Table) -> Result<bool> {
        Value::Table(self.clone()).equals(&Value::Table(other.clone()))
    }

    pub fn has_metatable(&self) -> bool {
        self.0.with(|call, table| call.metatable(table).is_some()).unwrap_or(false)
    }

    /// Zero once the isolate has been dropped.
    pub fn raw_len(&self) -> usize {
        self.0.with(|_, table| as_table(table).border()).unwrap_or(0)
    }

    /// Removes every key, and keeps the metatable.
    pub fn clear(&self) -> Result<()> {
        self.0.with(|call, table| {
            check_not_frozen(table)?;
            // A key that the table has is valid, and clearing it moves no other.
            as_table(table).pairs().for_each(|(key, _)| drop(as_table(table).set(call, key, api::Value::NIL)));
            Ok(())
        })?
    }

    /// Makes every write to it an error, from Lua, C or Rust: to a key, raw or not, and of its metatable. A `__newindex`
    /// still gets the keys that it lacks. The tables that it holds are not frozen.
    ///
    /// ```
    /// let lua = neap::Lua::new();
    /// let rules = lua.create_table_from([("lives", 3)])?;
    /// rules.freeze()?;
    /// let error = lua.load("rawset(..., 'lives', 99)").call::<()>(&rules).unwrap_err();
    /// assert!(error.to_string().contains("attempt to modify a frozen table"));
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn freeze(&self) -> Result<()> {
        self.set_readonly(true)
    }

    /// [Freezes](Table::freeze) it, or lets it be changed again. Scripts can do neither.
    pub fn set_readonly(&self, is_frozen: bool) -> Result<()> {
        self.0.with(|call, table| {
            as_table(table).set_frozen(call, is_frozen);
            check_growth(call)
        })?
    }

    pub fn is_readonly(&self) -> bool {
        self.0.with(|_, table| as_table(table).is_frozen()).unwrap_or(false)
    }

    pub fn metatable(&self) -> Option<Table> {
        let root = self.0.with(|call, table| call.metatable(table).map(|own| Root::new(&self.0.lua, call, own)));
        root.ok().flatten().map(Table)
    }

    pub fn set_metatable(&self, metatable: Option<Table>) -> Result<()> {
        self.0.lua.enter(|entry| {
            let index = entry.top();
            metatable.push_onto(entry)?;
            self.0.with(|call, table| {
                check_not_frozen(table).map(|()| call.set_metatable(table, call.transferred(index).as_table()))
            })?
        })
    }

    /// In the order of `next`. If keys are added or it is frozen meanwhile, some pairs may be missed or repeated.
    pub fn pairs<K: FromLua, V: FromLua>(&self) -> TablePairs<'_, K, V> {
        TablePairs { table: self, position: Some(0), types: PhantomData }
    }

    /// As `pairs`, with the isolate locked throughout.
    pub fn for_each<K: FromLua, V: FromLua>(&self, mut visit: impl FnMut(K, V) -> Result<()>) -> Result<()> {
        self.0.lua.enter(|_| self.pairs().try_for_each(|pair| pair.and_then(|(key, value)| visit(key, value))))
    }

    /// The items from 1 to the first nil, without metamethods.
    pub fn sequence_values<V: FromLua>(&self) -> TableSequence<'_, V> {
        TableSequence { table: self, key: Some(1), item: PhantomData }
    }
}

/// Compares its sequence.
impl<T: FromLua + PartialEq> PartialEq<[T]> for Table {
    fn eq(&self, items: &[T]) -> bool {
        self.sequence_values().collect::<Result<Vec<T>>>().is_ok_and(|own| own == items)
    }
}

impl<T: FromLua + PartialEq, const N: usize> PartialEq<[T; N]> for Table {
    fn eq(&self, items: &[T; N]) -> bool {
        *self == items[..]
    }
}

pub struct TablePairs<'a, K, V> {
    table: &'a Table,
    position: Option<usize>,
    types: PhantomData<fn() -> (K, V)>,
}

impl<K: FromLua, V: FromLua> Iterator for TablePairs<'_, K, V> {
    type Item = Result<(K, V)>;

    fn next(&mut self) -> Option<Result<(K, V)>> {
        let (root, position) = (&self.table.0, self.position.take()?);
        let pair = root.lua.enter(|entry| {
            let first = entry.top();
            self.position = entry.with(|call| {
                let (next, key, value) = as_table(root.get(call)).next_from(position)?;
                [key, value].into_iter().for_each(|value| call.transfer(value));
                Some(next)
            });
            self.position.map(|_| Ok((K::read(entry, Some(first))?, V::read(entry, Some(first + 1))?))).transpose()
        });
        pair.transpose()
    }
}

pub struct TableSequence<'a, V> {
    table: &'a Table,
    key: Option<i64>,
    item: PhantomData<fn() -> V>,
}

impl<V: FromLua> Iterator for TableSequence<'_, V> {
    type Item = Result<V>;

    fn next(&mut self) -> Option<Result<V>> {
        let key = self.key.take()?;
        let item = self.table.0.lua.enter(|entry| self.table.read_item(entry, key)).transpose()?;
        self.key = item.is_ok().then_some(key + 1);
        Some(item)
    }
}
