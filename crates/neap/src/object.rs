//! Tables and userdata as objects.

use crate::root::Root;
use crate::{AnyUserData, AsyncCall, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Result, Table, Value};

pub trait Object {
    fn root(&self) -> &Root;
}

/// All of these honour metamethods.
///
/// ```
/// use neap::ObjectLike;
///
/// let lua = neap::Lua::new();
/// let account: neap::Table = lua.load("{ total = 1, add = function(self, n) return self.total + n end }").eval()?;
/// assert_eq!(account.call_method::<i64>("add", 2)?, 3);
/// # Ok::<(), neap::Error>(())
/// ```
pub trait ObjectLike: Object {
    fn to_value(&self) -> Value;

    fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.root().index(key)
    }

    fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.root().assign(key, value)
    }

    /// Through its `__call`.
    fn call<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        Function(self.root().clone()).call(arguments)
    }

    fn call_async<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        AsyncCall::new(&self.root().lua, (self.to_value(), arguments))
    }

    /// `object:name(...)`
    fn call_method<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> Result<R> {
        self.call_function(name, (self.to_value(), arguments))
    }

    fn call_async_method<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        self.call_async_function(name, (self.to_value(), arguments))
    }

    /// `object.name(...)`
    fn call_function<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> Result<R> {
        member(self.root(), name)?.call(arguments)
    }

    fn call_async_function<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> AsyncCall<R> {
        let lua = &self.root().lua;
        AsyncCall::of(lua, member(self.root(), name).and_then(|function| (function, arguments).into_lua_multi(lua)))
    }

    /// What `tostring` gives.
    fn to_string(&self) -> Result<String> {
        self.to_value().to_string()
    }
}

fn member(object: &Root, name: &str) -> Result<Function> {
    match object.index(name)? {
        Value::Function(function) => Ok(function),
        Value::Table(Table(callable)) | Value::UserData(AnyUserData(callable)) => Ok(Function(callable)),
        other => Err(crate::Error::runtime(format!("attempt to call a {} value (field '{name}')", other.type_name()))),
    }
}

macro_rules! objects {
    ($($handle:ident $variant:ident),*) => {$(
        impl Object for $handle {
            fn root(&self) -> &Root {
                &self.0
            }
        }

        impl ObjectLike for $handle {
            fn to_value(&self) -> Value {
                Value::$variant(self.clone())
            }
        }
    )*};
}

objects!(Table Table, AnyUserData UserData);
