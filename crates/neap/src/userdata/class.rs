//! The metatable of a userdata type, which each isolate makes when it first needs it.

use super::{UserData, UserDataRef, UserDataRefMut, short_name};
use crate::shell::Entry;
use crate::{FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Result, Table, Value};
use neap_vm::api::{self, Call, Flow, Native};
use neap_vm::native;
use std::any::TypeId;
use std::marker::PhantomData;

macro_rules! metamethods {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum MetaMethod { $($variant,)* }

        impl MetaMethod {
            pub const fn name(self) -> &'static str {
                match self { $(MetaMethod::$variant => $name,)* }
            }
        }
    };
}

metamethods! {
    Add "__add" Sub "__sub" Mul "__mul" Div "__div" Mod "__mod" Pow "__pow" Unm "__unm" IDiv "__idiv"
    BAnd "__band" BOr "__bor" BXor "__bxor" BNot "__bnot" Shl "__shl" Shr "__shr"
    Concat "__concat" Len "__len" Eq "__eq" Lt "__lt" Le "__le"
    Index "__index" NewIndex "__newindex" Call "__call" ToString "__tostring" Pairs "__pairs" Close "__close"
}

impl AsRef<str> for MetaMethod {
    fn as_ref(&self) -> &str {
        self.name()
    }
}

#[derive(Clone, Copy)]
pub enum Part {
    Member,
    Getter,
    Setter,
    Meta,
}

pub trait Members {
    /// An error is kept until the whole class has been described.
    fn add<V: IntoLua>(&mut self, part: Part, name: &str, make: impl FnOnce(&Lua) -> Result<V>);
}

/// Defines the ways to add a function to one part of a class.
macro_rules! adders {
    ($part:expr, $method:ident, $method_mut:ident, $function:ident, $async_method:ident, $async_method_mut:ident) => {
        fn $method<A: FromLuaMulti, R: IntoLuaMulti>(
            &mut self,
            name: impl AsRef<str>,
            method: impl Fn(&Lua, &T, A) -> Result<R> + Send + 'static,
        ) {
            self.$function(name, move |lua, (this, rest): (UserDataRef<T>, A)| method(lua, &this, rest));
        }

        fn $method_mut<A: FromLuaMulti, R: IntoLuaMulti>(
            &mut self,
            name: impl AsRef<str>,
            mut method: impl FnMut(&Lua, &mut T, A) -> Result<R> + Send + 'static,
        ) {
            let method = move |lua: &Lua, (mut this, rest): (UserDataRefMut<T>, A)| method(lua, &mut this, rest);
            self.add($part, name.as_ref(), |lua| lua.create_function_mut(method));
        }

        fn $function<A: FromLuaMulti, R: IntoLuaMulti>(
            &mut self,
            name: impl AsRef<str>,
            function: impl Fn(&Lua, A) -> Result<R> + Send + 'static,
        ) {
            self.add($part, name.as_ref(), |lua| lua.create_function(function));
        }

        adders!(@async $part, $async_method, UserDataRef);
        adders!(@async $part, $async_method_mut, UserDataRefMut);
    };
    (@async $part:expr, $adder:ident, $borrow:ident) => {
        fn $adder<A: FromLuaMulti, W: Future<Output = Result<R>> + Send + 'static, R: IntoLuaMulti + 'static>(
            &mut self,
            name: impl AsRef<str>,
            method: impl Fn(Lua, $borrow<T>, A) -> W + Send + 'static,
        ) {
            let method = move |lua, (this, rest)| method(lua, this, rest);
            self.add($part, name.as_ref(), |lua| lua.create_async_function(method));
        }
    };
}

/// A method takes the userdata as its first argument, and a function need not. A metamethod for `__index` or
/// `__newindex` is asked only about names that no field or method has.
pub trait UserDataMethods<T: 'static>: Members {
    adders!(Part::Member, add_method, add_method_mut, add_function, add_async_method, add_async_method_mut);
    adders!(
        Part::Meta,
        add_meta_method,
        add_meta_method_mut,
        add_meta_function,
        add_async_meta_method,
        add_async_meta_method_mut
    );
}

pub trait UserDataFields<T: 'static>: Members {
    /// The same value for every userdata of the type.
    fn add_field(&mut self, name: impl AsRef<str>, value: impl IntoLua) {
        self.add(Part::Member, name.as_ref(), |_| Ok(value));
    }

    fn add_meta_field(&mut self, name: impl AsRef<str>, value: impl IntoLua) {
        self.add(Part::Meta, name.as_ref(), |_| Ok(value));
    }

    fn add_field_method_get<R: IntoLua>(
        &mut self,
        name: impl AsRef<str>,
        get: impl Fn(&Lua, &T) -> Result<R> + Send + 'static,
    ) {
        self.add(Part::Getter, name.as_ref(), |lua| {
            lua.create_function(move |lua, own: UserDataRef<T>| get(lua, &own))
        });
    }

    fn add_field_method_set<A: FromLua>(
        &mut self,
        name: impl AsRef<str>,
        mut set: impl FnMut(&Lua, &mut T, A) -> Result<()> + Send + 'static,
    ) {
        let set = move |lua: &Lua, (mut this, value): (UserDataRefMut<T>, A)| set(lua, &mut this, value);
        self.add(Part::Setter, name.as_ref(), |lua| lua.create_function_mut(set));
    }
}

struct Class<'a, T> {
    lua: &'a Lua,
    /// One for each [`Part`].
    parts: [Table; 4],
    outcome: Result<()>,
    of: PhantomData<T>,
}

impl<T> Members for Class<'_, T> {
    fn add<V: IntoLua>(&mut self, part: Part, name: &str, make: impl FnOnce(&Lua) -> Result<V>) {
        if self.outcome.is_ok() {
            self.outcome = make(self.lua).and_then(|value| self.parts[part as usize].set_named(name, value));
        }
    }
}

impl<T: 'static> UserDataMethods<T> for Class<'_, T> {}
impl<T: 'static> UserDataFields<T> for Class<'_, T> {}

/// The root of each type's metatable.
#[derive(Default)]
struct Classes(Vec<(TypeId, u32)>);

pub fn is_class<'h>(call: &mut Call<'h>, metatable: api::Table<'h>) -> bool {
    (0..call.state::<Classes>().0.len()).any(|index| {
        let root = call.state::<Classes>().0[index].1;
        call.root(root).as_table() == Some(metatable)
    })
}

pub fn root_of<T: UserData>(entry: Entry<'_>) -> Result<u32> {
    let known = entry.with(|call| call.state::<Classes>().0.iter().find(|own| own.0 == TypeId::of::<T>()).copied());
    if let Some((_, root)) = known {
        return Ok(root);
    }
    let lua = entry.lua;
    let parts = [lua.create_table()?, lua.create_table()?, lua.create_table()?, lua.create_table()?];
    let mut class = Class::<T> { lua, parts, outcome: Ok(()), of: PhantomData };
    class.add_meta_field("__name", short_name::<T>());
    class.add_meta_field("__metatable", false);
    T::add_fields(&mut class);
    T::add_methods(&mut class);
    class.outcome?;
    assemble(lua, class.parts)?.0.with(|call, metatable| {
        let root = call.add_root(metatable);
        call.state::<Classes>().0.push((TypeId::of::<T>(), root));
        root
    })
}

fn assemble(lua: &Lua, [members, getters, setters, metatable]: [Table; 4]) -> Result<Table> {
    let dispatcher = |native, functions: &Table, event: MetaMethod| {
        let fallback = metatable.raw_get::<Value>(event.name())?;
        let function = lua.enter(|entry| {
            let first = entry.top();
            (functions, &members, fallback).push_all(entry)?;
            entry.with(|call| {
                let closure = call.closure(native, [0, 1, 2].map(|index| call.transferred(first + index)));
                call.transfer(closure);
            });
            Function::read(entry, Some(first + 3))
        })?;
        metatable.set_named(event.name(), function)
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
    Ok(metatable)
}

// Their upvalues are the getters or the setters, the other members, and the type's own metamethod.
static INDEX: Native = native!("__index", index);
static ASSIGN: Native = native!("__newindex", assign);

fn find<'h>(table: api::Value<'h>, key: api::Value<'h>) -> Option<api::Value<'h>> {
    Some(table.as_table()?.get(key)).filter(|found| !found.is_nil())
}

/// Calls `function` with these of the frame's values.
fn forward<'h>(call: &mut Call<'h>, function: api::Value<'h>, indices: &[usize]) -> api::Result<Flow> {
    call.set_len(3);
    let at = call.prepare_call(function);
    indices.iter().for_each(|&index| call.push(call.get(index)));
    call.call_then(at, Call::return_results)
}

fn index(call: &mut Call<'_>) -> api::Result<Flow> {
    let ([getters, members, fallback], key) = (call.upvalues([0, 1, 2]), call.get(1));
    match (find(getters, key), find(members, key)) {
        (Some(getter), _) => forward(call, getter, &[0]),
        (None, None) if fallback.type_of() == api::Type::Function => forward(call, fallback, &[0, 1]),
        (None, member) => call.ret(member.or_else(|| find(fallback, key))),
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
