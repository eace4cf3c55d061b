//! How a userdata type describes its fields and methods.

use super::{AnyUserData, This, UserDataRef, UserDataRefMut};
use crate::{FromLua, FromLuaMulti, IntoLua, IntoLuaMulti, LocalLua, Lua, Result};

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
    Type "__name"
}

impl AsRef<str> for MetaMethod {
    fn as_ref(&self) -> &str {
        self.name()
    }
}

impl std::fmt::Display for MetaMethod {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(self.name())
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
    ($part:expr, $method:ident $method_mut:ident, $function:ident $function_mut:ident, $async_function:ident) => {
        fn $method<A: FromLuaMulti, R: IntoLuaMulti>(
            &mut self,
            name: impl AsRef<str>,
            method: impl Fn(&Lua, &T, A) -> Result<R> + Send + 'static,
        ) {
            self.$function(name, move |lua, (this, rest): (This<T>, A)| this.with(|this| method(lua, this, rest)));
        }

        fn $method_mut<A: FromLuaMulti, R: IntoLuaMulti>(
            &mut self,
            name: impl AsRef<str>,
            mut method: impl FnMut(&Lua, &mut T, A) -> Result<R> + Send + 'static,
        ) {
            self.$function_mut(name, move |lua, (this, rest): (This<T>, A)| {
                this.with_mut(|this| method(lua, this, rest))
            });
        }

        fn $function<A: FromLuaMulti, R: IntoLuaMulti>(
            &mut self,
            name: impl AsRef<str>,
            function: impl Fn(&Lua, A) -> Result<R> + Send + 'static,
        ) {
            self.add($part, name.as_ref(), |lua| lua.create_function(function));
        }

        fn $function_mut<A: FromLuaMulti, R: IntoLuaMulti>(
            &mut self,
            name: impl AsRef<str>,
            function: impl FnMut(&Lua, A) -> Result<R> + Send + 'static,
        ) {
            self.add($part, name.as_ref(), |lua| lua.create_function_mut(function));
        }

        fn $async_function<A: FromLuaMulti, W: Future<Output = Result<R>> + Send + 'static, R: IntoLuaMulti + 'static>(
            &mut self,
            name: impl AsRef<str>,
            function: impl Fn(Lua, A) -> W + Send + 'static,
        ) {
            self.add($part, name.as_ref(), |lua| lua.create_async_function(function));
        }
    };
    (@async $function:ident, $($adder:ident $borrow:ident),*) => {$(
        fn $adder<A: FromLuaMulti, W: Future<Output = Result<R>> + Send + 'static, R: IntoLuaMulti + 'static>(
            &mut self,
            name: impl AsRef<str>,
            method: impl Fn(Lua, $borrow<T>, A) -> W + Send + 'static,
        ) {
            self.$function(name, move |lua, (this, rest)| method(lua, this, rest));
        }
    )*};
    (@local $async_adder:ident, $fiber_adder:ident, $borrow:ident $($mutable:tt)?) => {
        /// Its future need not be `Send`, and the type can then be used only in a [`LocalLua`].
        fn $async_adder<A: FromLuaMulti, W: Future<Output = Result<R>> + 'static, R: IntoLuaMulti + 'static>(
            &mut self,
            name: impl AsRef<str>,
            method: impl Fn(LocalLua, $borrow<T>, A) -> W + 'static,
        ) {
            let method = move |lua, (this, rest)| method(lua, this, rest);
            self.add(Part::Member, name.as_ref(), |lua| lua.as_local()?.create_async_function(method));
        }

        /// It runs on a [fiber](LocalLua::create_fiber_function), and the type can then be used only in a [`LocalLua`].
        #[cfg(feature = "fiber")]
        fn $fiber_adder<A: FromLuaMulti, R: IntoLuaMulti>(
            &mut self,
            name: impl AsRef<str>,
            method: impl Fn(&LocalLua, &$($mutable)? T, A) -> Result<R> + 'static,
        ) {
            let method =
                move |lua: &LocalLua, ($($mutable)? this, rest): ($borrow<T>, A)| method(lua, &$($mutable)? this, rest);
            self.add(Part::Member, name.as_ref(), |lua| lua.as_local()?.create_fiber_function(method));
        }
    };
}

/// A method takes the userdata as its first argument, and a function need not. A metamethod for `__index` or
/// `__newindex` is asked only about names that no field or method has.
pub trait UserDataMethods<T: 'static>: Members {
    adders!(Part::Member, add_method add_method_mut, add_function add_function_mut, add_async_function);
    adders!(Part::Meta, add_meta_method add_meta_method_mut, add_meta_function add_meta_function_mut, add_async_meta_function);
    adders!(@async add_async_function, add_async_method UserDataRef, add_async_method_mut UserDataRefMut);
    adders!(@async add_async_meta_function, add_async_meta_method UserDataRef, add_async_meta_method_mut UserDataRefMut);
    adders!(@local add_local_async_method, add_fiber_method, UserDataRef);
    adders!(@local add_local_async_method_mut, add_fiber_method_mut, UserDataRefMut mut);

    /// It [takes](AnyUserData::take) the value.
    fn add_method_once<A: FromLuaMulti, R: IntoLuaMulti>(
        &mut self,
        name: impl AsRef<str>,
        method: impl Fn(&Lua, T, A) -> Result<R> + Send + 'static,
    ) {
        self.add_function(name, move |lua, (this, rest): (AnyUserData, A)| method(lua, this.take()?, rest));
    }
}

pub trait UserDataFields<T: 'static>: Members {
    /// The same value for every userdata of the type.
    fn add_field(&mut self, name: impl AsRef<str>, value: impl IntoLua) {
        self.add(Part::Member, name.as_ref(), |_| Ok(value));
    }

    fn add_field_with<R: IntoLua>(&mut self, name: impl AsRef<str>, make: impl FnOnce(&Lua) -> Result<R>) {
        self.add(Part::Member, name.as_ref(), make);
    }

    fn add_meta_field(&mut self, name: impl AsRef<str>, value: impl IntoLua) {
        self.add(Part::Meta, name.as_ref(), |_| Ok(value));
    }

    fn add_meta_field_with<R: IntoLua>(&mut self, name: impl AsRef<str>, make: impl FnOnce(&Lua) -> Result<R>) {
        self.add(Part::Meta, name.as_ref(), make);
    }

    fn add_field_method_get<R: IntoLua>(
        &mut self,
        name: impl AsRef<str>,
        get: impl Fn(&Lua, &T) -> Result<R> + Send + 'static,
    ) {
        let get = move |lua: &Lua, this: This<T>| this.with(|this| get(lua, this));
        self.add(Part::Getter, name.as_ref(), |lua| lua.create_function(get));
    }

    fn add_field_method_set<A: FromLua>(
        &mut self,
        name: impl AsRef<str>,
        mut set: impl FnMut(&Lua, &mut T, A) -> Result<()> + Send + 'static,
    ) {
        let set = move |lua: &Lua, (this, value): (This<T>, A)| this.with_mut(|this| set(lua, this, value));
        self.add(Part::Setter, name.as_ref(), |lua| lua.create_function_mut(set));
    }

    fn add_field_function_get<R: IntoLua>(
        &mut self,
        name: impl AsRef<str>,
        get: impl Fn(&Lua, AnyUserData) -> Result<R> + Send + 'static,
    ) {
        self.add(Part::Getter, name.as_ref(), |lua| lua.create_function(get));
    }

    fn add_field_function_set<A: FromLua>(
        &mut self,
        name: impl AsRef<str>,
        mut set: impl FnMut(&Lua, AnyUserData, A) -> Result<()> + Send + 'static,
    ) {
        let set = move |lua: &Lua, (this, value)| set(lua, this, value);
        self.add(Part::Setter, name.as_ref(), |lua| lua.create_function_mut(set));
    }
}
