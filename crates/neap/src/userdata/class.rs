//! The metatable of a userdata type, which each isolate makes when it first needs it.

use super::members::{Members, Part};
use super::{AnyUserData, MetaMethod, UserDataFields, UserDataMethods, short_name};
use crate::shell::Entry;
use crate::{IntoLua, Lua, Result, Table, Value};
use neap_vm::api::{self, Call, Flow, Native};
use neap_vm::native;
use std::any::TypeId;
use std::marker::PhantomData;

/// Takes the fields and methods of a userdata type.
pub struct UserDataRegistry<T> {
    /// One for each [`Part`].
    parts: [Table; 4],
    outcome: Result<()>,
    of: PhantomData<T>,
}

impl<T> Members for UserDataRegistry<T> {
    fn add<V: IntoLua>(&mut self, part: Part, name: &str, make: impl FnOnce(&Lua) -> Result<V>) {
        if self.outcome.is_ok() {
            let table = &self.parts[part as usize];
            self.outcome = make(&table.0.lua).and_then(|value| table.set_named(name, value));
        }
    }
}

impl<T: 'static> UserDataMethods<T> for UserDataRegistry<T> {}
impl<T: 'static> UserDataFields<T> for UserDataRegistry<T> {}

#[derive(Clone, Copy)]
pub struct ClassInfo {
    pub of: TypeId,
    /// That of its metatable.
    root: u32,
    pub destroy: fn(&AnyUserData) -> Result<()>,
}

/// A type that has been registered again comes again, later.
#[derive(Default)]
struct Classes(Vec<ClassInfo>);

/// `None` unless the host has made the value.
pub fn info_of<'h>(call: &mut Call<'h>, value: api::Value<'h>) -> Option<ClassInfo> {
    let metatable = call.metatable(value)?;
    (0..call.state::<Classes>().0.len()).find_map(|index| {
        let info = call.state::<Classes>().0[index];
        (call.root(info.root).as_table() == Some(metatable)).then_some(info)
    })
}

#[inline]
pub fn root_of<T: 'static>(entry: Entry<'_>, describe: impl FnOnce(&mut UserDataRegistry<T>)) -> Result<u32> {
    let known = entry.with(|call| call.state::<Classes>().0.iter().rfind(|own| own.of == TypeId::of::<T>()).copied());
    known.map_or_else(|| define(entry, describe), |info| Ok(info.root))
}

#[inline(never)]
pub fn define<T: 'static>(entry: Entry<'_>, describe: impl FnOnce(&mut UserDataRegistry<T>)) -> Result<u32> {
    let lua = entry.lua;
    let parts = [lua.create_table()?, lua.create_table()?, lua.create_table()?, lua.create_table()?];
    let mut class = UserDataRegistry { parts, outcome: Ok(()), of: PhantomData };
    class.add_meta_field("__name", short_name::<T>());
    class.add_meta_field("__metatable", false);
    // It is known from now on, since one of its own fields may have its type.
    let root = class.parts[Part::Meta as usize].0.with(|call, metatable| {
        let (root, destroy) = (call.add_root(metatable), |own: &AnyUserData| own.take::<T>().map(drop));
        call.state::<Classes>().0.push(ClassInfo { of: TypeId::of::<T>(), root, destroy });
        root
    })?;
    let unfinished = Unfinished { lua, root };
    describe(&mut class);
    class.outcome?;
    assemble(lua, class.parts)?;
    std::mem::forget(unfinished);
    Ok(root)
}

/// Forgets a class whose description has failed.
struct Unfinished<'a> {
    lua: &'a Lua,
    root: u32,
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        let _ = self.lua.with(|call| {
            call.state::<Classes>().0.retain(|class| class.root != self.root);
            call.remove_root(self.root);
        });
    }
}

fn assemble(lua: &Lua, [members, getters, setters, metatable]: [Table; 4]) -> Result<()> {
    let dispatcher = |native, functions: &Table, event: MetaMethod| {
        let fallback = metatable.raw_get::<Value>(event.name())?;
        metatable.set_named(event.name(), lua.closure(native, (functions, &members, fallback))?)
    };
    if getters.is_empty() && !metatable.contains_key("__index")? {
        // A plain table, so that the machine caches the lookup of a method.
        metatable.set_named("__index", &members)?;
    } else {
        dispatcher(&INDEX, &getters, MetaMethod::Index)?;
    }
    if !setters.is_empty() {
        dispatcher(&ASSIGN, &setters, MetaMethod::NewIndex)?;
    }
    Ok(())
}

// Their upvalues are the getters or the setters, the other members, and the type's own metamethod.
static INDEX: Native = native!("__index", index);
static ASSIGN: Native = native!("__newindex", assign);

#[inline(always)]
fn find<'h>(table: api::Value<'h>, key: api::Value<'h>) -> Option<api::Value<'h>> {
    Some(table.as_table()?.get(key)).filter(|found| !found.is_nil())
}

/// Calls `function` with these of the frame's values.
#[inline(always)]
fn forward<'h>(call: &mut Call<'h>, function: api::Value<'h>, indices: &[usize]) -> api::Result<Flow> {
    call.set_len(3);
    let at = call.prepare_call(function);
    indices.iter().for_each(|&index| call.push(call.get(index)));
    call.call_then(at, Call::return_results)
}

fn index(call: &mut Call<'_>) -> api::Result<Flow> {
    let ([getters, members, fallback], key) = (call.upvalues([0, 1, 2]), call.get(1));
    if let Some(getter) = find(getters, key) {
        return forward(call, getter, &[0]);
    }
    match find(members, key) {
        None if fallback.type_of() == api::Type::Function => forward(call, fallback, &[0, 1]),
        member => call.ret(member.or_else(|| find(fallback, key))),
    }
}

fn assign(call: &mut Call<'_>) -> api::Result<Flow> {
    let ([setters, fallback], key) = (call.upvalues([0, 2]), call.get(1));
    match find(setters, key) {
        Some(setter) => forward(call, setter, &[0, 2]),
        None if !fallback.is_nil() => forward(call, fallback, &[0, 1, 2]),
        None => {
            let name = key.as_string().map_or(&b"?"[..], |name| name.bytes());
            Err(call.error([b"attempt to set an unknown field '", name, b"'"].concat()))
        }
    }
}
