//! An isolate as its host sees it.

use crate::convert::new_string;
use crate::root::Root;
use crate::shell::{Owner, Shell};
use crate::table::store;
use crate::{FromLua, MultiValue, Result, Table, Value};
use crate::{FromLuaMulti, Function, Interrupt, IntoLua, IntoLuaMulti, Limits, LuaOptions};
use neap_vm::Vm;
use neap_vm::api::{Call, Native};
use std::sync::Arc;

/// One isolate: a heap, a collector, tasks and limits, which no other isolate shares.
///
/// It is `Send` and `Sync`, and one thread uses it at a time. Clones are the same isolate, which is dropped with the last
/// of them. The `Lua` that a host function is given does not count, and nor do its clones.
#[derive(Clone)]
pub struct Lua {
    pub(crate) shell: Arc<Shell>,
    #[expect(dead_code, reason = "it is held for its `Drop`")]
    pub(crate) owner: Option<Arc<Owner>>,
}

impl Default for Lua {
    fn default() -> Lua {
        Lua::new()
    }
}

impl std::fmt::Debug for Lua {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Lua({:p})", self.shell)
    }
}

impl Lua {
    /// A sandbox: the standard library and `neap.task`, less all that [`Rights`](crate::Rights) can grant.
    pub fn new() -> Lua {
        LuaOptions::new().build(None)
    }

    pub fn new_with(options: LuaOptions) -> Lua {
        options.build(None)
    }

    pub(crate) fn with<R>(&self, run: impl FnOnce(&mut Call<'_>) -> R) -> Result<R> {
        self.visit(|entry| entry.with(run))
    }

    pub(crate) fn with_vm<R>(&self, run: impl FnOnce(&mut Vm) -> R) -> Result<R> {
        self.visit(|entry| entry.with_vm(run))
    }

    /// For a change that a future which is asleep must come back to see.
    pub(crate) fn change_vm<R>(&self, change: impl FnOnce(&mut Vm) -> R) -> Result<R> {
        let result = self.with_vm(change);
        self.rouse();
        result
    }

    pub(crate) fn native(&self, native: &'static Native) -> Result<Function> {
        self.with(|call| Function(Root::new(self, call, native)))
    }

    pub fn globals(&self) -> Table {
        Table(Root::globals(self))
    }

    pub fn create_string(&self, bytes: impl AsRef<[u8]>) -> Result<crate::String> {
        let bytes = bytes.as_ref();
        self.with(|call| new_string(call, bytes).map(|string| crate::String(Root::new(self, call, string))))?
    }

    pub fn create_table(&self) -> Result<Table> {
        self.create_table_with_capacity(0, 0)
    }

    pub fn create_table_with_capacity(&self, items: usize, fields: usize) -> Result<Table> {
        self.with(|call| {
            let table = call.table(fields, items);
            Table(Root::new(self, call, table))
        })
    }

    pub fn create_table_from<K: IntoLua, V: IntoLua>(&self, pairs: impl IntoIterator<Item = (K, V)>) -> Result<Table> {
        self.enter(|entry| {
            let (table, first) = (self.create_table()?, entry.top());
            for pair in pairs {
                pair.push_all(entry)?;
                entry.with(|call| {
                    let table = table.0.get(call);
                    store(call, table, first)
                })?;
                entry.truncate(first);
            }
            Ok(table)
        })
    }

    pub fn create_sequence_from<T: IntoLua>(&self, items: impl IntoIterator<Item = T>) -> Result<Table> {
        let items = items.into_iter();
        self.enter(|entry| {
            let table = self.create_table_with_capacity(items.size_hint().0, 0)?;
            (1..).zip(items).try_for_each(|(key, item)| table.store_item(entry, key, item)).map(|()| table)
        })
    }

    pub fn pack(&self, value: impl IntoLua) -> Result<Value> {
        value.into_lua(self)
    }

    pub fn unpack<T: FromLua>(&self, value: Value) -> Result<T> {
        T::from_lua(value, self)
    }

    pub fn convert<T: FromLua>(&self, value: impl IntoLua) -> Result<T> {
        T::from_lua(value.into_lua(self)?, self)
    }

    /// A string, or a number's text.
    pub fn coerce_string(&self, value: Value) -> Result<Option<crate::String>> {
        (value.is_string() || value.is_integer() || value.is_number()).then(|| self.unpack(value)).transpose()
    }

    pub fn coerce_integer(&self, value: Value) -> Result<Option<i64>> {
        Ok(self.unpack(value).ok())
    }

    pub fn coerce_number(&self, value: Value) -> Result<Option<f64>> {
        Ok(self.unpack(value).ok())
    }

    pub fn pack_multi(&self, values: impl IntoLuaMulti) -> Result<MultiValue> {
        values.into_lua_multi(self)
    }

    pub fn unpack_multi<T: FromLuaMulti>(&self, values: MultiValue) -> Result<T> {
        T::from_lua_multi(values, self)
    }

    /// As [`LocalLua::enable_c_modules`](crate::LocalLua::enable_c_modules), for a host that keeps the isolate on one
    /// thread by itself.
    ///
    /// # Safety
    /// Scripts can then run any native code, so they must be trusted as the program itself is. From its first C call the
    /// isolate should stay on one thread, since a module may keep data for that thread.
    #[cfg(feature = "capi")]
    pub unsafe fn enable_c_modules(&self) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        self.with_vm(|vm| unsafe { neap_capi::enable(vm) })
    }

    /// Limits all of the isolate's calls and tasks together, with reductions and time counted from now. When those run
    /// out every task is killed, and so are later calls, until this is called again.
    pub fn set_limits(&self, limits: Limits) -> Result<()> {
        self.change_vm(|vm| vm.set_limits(limits))
    }

    /// Limits each later call that has no limits of its own. That covers every way in: functions, chunks, metamethods,
    /// coroutines and finalizers.
    pub fn set_call_limits(&self, limits: Limits) -> Result<()> {
        self.enter(|entry| Ok(entry.state.call_limits.replace(limits))).map(drop)
    }

    /// ```
    /// let lua = neap::Lua::new();
    /// let handle = lua.interrupt_handle()?;
    /// lua.globals().set("ready", lua.create_function(move |_, ()| {
    ///     let handle = handle.clone();
    ///     std::thread::spawn(move || handle.kill());
    ///     Ok(())
    /// })?)?;
    /// assert!(matches!(lua.load("ready() while true do end").exec(), Err(neap::Error::Killed)));
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn interrupt_handle(&self) -> Result<Interrupt> {
        self.change_vm(Vm::interrupt_handle)
    }

    /// Counts a host function's own work against the running call and its slice. A reduction stands for 10 ns.
    pub fn charge(&self, reductions: u32) -> Result<()> {
        self.with(|call| call.charge(reductions as usize))
    }

    /// Every task, what it waits for, and its traceback. Not from inside a host function.
    pub fn dump_tasks(&self) -> Result<String> {
        self.enter(|entry| entry.check_outside().map(|()| crate::error::text(&entry.with_vm(Vm::dump_tasks))))
    }

    /// The running task's traceback, under `message`. Level 0 is the host function that asks.
    pub fn traceback(&self, message: Option<&str>, level: usize) -> Result<crate::String> {
        let frames =
            self.with(|call| if call.is_outside() { b"stack traceback:".into() } else { call.traceback(level) })?;
        self.create_string([message.map(|text| format!("{text}\n")).unwrap_or_default().into_bytes(), frames].concat())
    }

    pub fn weak(&self) -> WeakLua {
        WeakLua(self.unowned())
    }
}

/// A [`Lua`] that does not keep its isolate alive.
#[derive(Clone, Debug)]
pub struct WeakLua(Lua);

impl WeakLua {
    /// That of a [`LocalLua`](crate::LocalLua) still does not keep it.
    pub fn try_upgrade(&self) -> Option<Lua> {
        if self.0.shell.home.is_some() {
            return (self.0.shell.owner.strong_count() > 0).then(|| self.0.clone());
        }
        Some(Lua { shell: self.0.shell.clone(), owner: Some(self.0.shell.owner.upgrade()?) })
    }

    /// # Panics
    /// If the isolate has been dropped.
    #[track_caller]
    pub fn upgrade(&self) -> Lua {
        self.try_upgrade().expect("the isolate has been dropped")
    }
}
