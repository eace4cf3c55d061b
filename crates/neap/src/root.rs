//! What every handle is made of.

use crate::shell::Entry;
use crate::{Error, Lua, Result};
use neap_std::Needs;
use neap_vm::api::{self, Call};
use std::sync::Arc;

/// Stands for the table of globals, which needs no root, and is filled only as far as it is used.
const GLOBALS: u32 = 0;

/// Keeps one Lua object from the collector.
pub struct Root {
    pub lua: Lua,
    number: u32,
    is_lua_function: bool,
    pub address: usize,
}

impl Root {
    #[inline]
    pub fn new<'h>(lua: &Lua, call: &mut Call<'h>, object: impl Into<api::Value<'h>>) -> Root {
        let object = object.into();
        let (is_lua_function, address) = (object.is_lua_function(), object.address().unwrap_or(0));
        Root { lua: lua.unowned(), number: call.add_root(object), is_lua_function, address }
    }

    pub fn globals(lua: &Lua) -> Root {
        let address = lua.with(|call| api::Value::from(call.globals()).address());
        Root {
            lua: lua.unowned(),
            number: GLOBALS,
            is_lua_function: false,
            address: address.ok().flatten().unwrap_or(0),
        }
    }

    /// `call` must be of its own isolate.
    #[inline(always)]
    pub fn get<'h>(&self, call: &mut Call<'h>) -> api::Value<'h> {
        #[inline(never)]
        fn whole_globals<'h>(call: &mut Call<'h>) -> api::Value<'h> {
            Needs::ALL.provide(call);
            call.globals().into()
        }
        if self.number == GLOBALS { whole_globals(call) } else { call.root(self.number) }
    }

    /// The same, but quicker for a Lua function.
    ///
    /// # Safety
    /// `call` must be of its own isolate.
    #[inline(always)]
    pub unsafe fn get_function<'h>(&self, call: &mut Call<'h>) -> api::Value<'h> {
        // SAFETY: the caller's duty, and the root is there until this is dropped.
        if self.is_lua_function { unsafe { call.rooted_lua_function(self.address) } } else { self.get(call) }
    }

    /// The same, to be used only with this key.
    #[inline]
    pub fn get_for_key<'h>(&self, call: &mut Call<'h>, key: api::Value<'h>) -> api::Value<'h> {
        if self.number != GLOBALS {
            return call.root(self.number);
        }
        if let Some(name) = key.as_string() {
            Needs::of_global(name.bytes()).provide(call);
        }
        call.globals().into()
    }

    #[inline(always)]
    pub fn push_onto(&self, entry: Entry<'_>) -> Result<()> {
        if !Arc::ptr_eq(&self.lua.shell, &entry.lua.shell) {
            return Err(Error::WrongIsolate);
        }
        entry.with(|call| {
            let object = self.get(call);
            call.transfer(object);
        });
        Ok(())
    }

    #[inline]
    pub fn with<R>(&self, run: impl for<'h> FnOnce(&mut Call<'h>, api::Value<'h>) -> R) -> Result<R> {
        self.lua.with(|call| {
            let object = self.get(call);
            run(call, object)
        })
    }
}

impl Clone for Root {
    fn clone(&self) -> Root {
        let number = match self.number {
            GLOBALS => GLOBALS,
            _ => match self.with(|call, object| call.add_root(object)) {
                Ok(number) => number,
                Err(Error::IsolateDropped) => self.number,
                Err(_) => {
                    self.lua.shell.shares.add_one(self.number);
                    self.number
                }
            },
        };
        Root { lua: self.lua.unowned(), number, ..*self }
    }
}

impl Drop for Root {
    #[inline]
    fn drop(&mut self) {
        if self.number != GLOBALS {
            self.lua.shell.release(self.number);
        }
    }
}

impl PartialEq for Root {
    fn eq(&self, other: &Root) -> bool {
        self.address == other.address && Arc::ptr_eq(&self.lua.shell, &other.lua.shell)
    }
}

impl std::fmt::Debug for Root {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:#x}", self.address)
    }
}
