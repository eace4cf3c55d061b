//! Values that the host keeps where no script finds them.

use crate::root::Root;
use crate::{Error, FromLua, IntoLua, Lua, Nil, Result, Table, Value};
use std::sync::Arc;

/// A value that is kept for the host. Any handle does as much, since handles are `Send + 'static`.
#[derive(Debug)]
pub struct RegistryKey {
    lua: Lua,
    value: Value,
}

impl Lua {
    fn registry(&self) -> Result<Table> {
        self.with(|call| {
            let registry = call.registry();
            Table(Root::new(self, call, registry))
        })
    }

    pub fn set_named_registry_value(&self, name: &str, value: impl IntoLua) -> Result<()> {
        self.registry()?.raw_set(name, value)
    }

    pub fn named_registry_value<T: FromLua>(&self, name: &str) -> Result<T> {
        self.registry()?.raw_get(name)
    }

    pub fn unset_named_registry_value(&self, name: &str) -> Result<()> {
        self.set_named_registry_value(name, Nil)
    }

    /// ```
    /// let lua = neap::Lua::new();
    /// let key = lua.create_registry_value(lua.load("function(n) return n + 1 end").eval::<neap::Function>()?)?;
    /// assert_eq!(lua.registry_value::<neap::Function>(&key)?.call::<i64>(1)?, 2);
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn create_registry_value(&self, value: impl IntoLua) -> Result<RegistryKey> {
        RegistryKey::from_lua(crate::convert::by_pushing(value, self)?, self)
    }

    pub fn registry_value<T: FromLua>(&self, key: &RegistryKey) -> Result<T> {
        T::from_lua(key.into_lua(self)?, self)
    }

    pub fn replace_registry_value(&self, key: &mut RegistryKey, value: impl IntoLua) -> Result<()> {
        self.check_key(key)?;
        *key = self.create_registry_value(value)?;
        Ok(())
    }

    /// Dropping the key does the same.
    pub fn remove_registry_value(&self, key: RegistryKey) -> Result<()> {
        self.check_key(&key)
    }

    pub fn owns_registry_value(&self, key: &RegistryKey) -> bool {
        Arc::ptr_eq(&self.shell, &key.lua.shell)
    }

    /// Lets go of values whose handles were dropped while the isolate was busy. That also happens by itself.
    pub fn expire_registry_values(&self) {
        let _ = self.enter(|entry| {
            entry.remove_released_roots();
            Ok(())
        });
    }

    fn check_key(&self, key: &RegistryKey) -> Result<()> {
        if self.owns_registry_value(key) { Ok(()) } else { Err(Error::WrongIsolate) }
    }
}

impl IntoLua for RegistryKey {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.check_key(&self).map(|()| self.value)
    }
}

impl IntoLua for &RegistryKey {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.check_key(self)?;
        crate::convert::by_pushing(&self.value, lua)
    }
}

impl FromLua for RegistryKey {
    fn from_lua(value: Value, lua: &Lua) -> Result<RegistryKey> {
        Ok(RegistryKey { lua: lua.unowned(), value })
    }
}
