//! Rust values that Lua code holds.

mod class;

pub use class::{MetaMethod, UserDataFields, UserDataMethods};

use crate::convert::read_with;
use crate::guard::Guarded;
use crate::root::Root;
use crate::shell::Entry;
use crate::{Error, FromLua, IntoLua, Lua, Result, Value};
use neap_vm::api;
use parking_lot::{ArcRwLockReadGuard, ArcRwLockWriteGuard, RawRwLock, RwLock};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

/// ```
/// use neap::{Lua, MetaMethod, UserData, UserDataFields, UserDataMethods};
///
/// struct Counter(i64);
///
/// impl UserData for Counter {
///     fn add_fields<F: UserDataFields<Self>>(fields: &mut F) {
///         fields.add_field_method_get("count", |_, this| Ok(this.0));
///     }
///
///     fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
///         methods.add_method_mut("add", |_, this, step: i64| Ok(this.0 += step));
///         methods.add_meta_method(MetaMethod::ToString, |_, this, ()| Ok(format!("at {}", this.0)));
///     }
/// }
///
/// let lua = Lua::new();
/// let seen = lua.load("local c = ... c:add(2) return c.count, tostring(c)").call::<(i64, String)>(Counter(40))?;
/// assert_eq!(seen, (42, "at 42".into()));
/// # Ok::<(), neap::Error>(())
/// ```
pub trait UserData: Sized + Send + Sync + 'static {
    fn add_fields<F: UserDataFields<Self>>(_fields: &mut F) {}

    fn add_methods<M: UserDataMethods<Self>>(_methods: &mut M) {}
}

/// Nobody ever waits for this lock. It is empty once its value has been taken.
type Place<T> = Arc<RwLock<Option<T>>>;

/// A userdata of any type.
#[derive(Clone, Debug, PartialEq)]
pub struct AnyUserData(pub(crate) Root);

/// Shared access to a userdata's value. It may be held across a wait: whoever needs to change the value meanwhile gets
/// an error.
pub struct UserDataRef<T>(ArcRwLockReadGuard<RawRwLock, Option<T>>);

/// The same, for exclusive access.
pub struct UserDataRefMut<T>(ArcRwLockWriteGuard<RawRwLock, Option<T>>);

#[inline]
fn with_place<T: 'static, R>(value: api::Value<'_>, run: impl FnOnce(&Place<T>) -> Result<R>) -> Result<R> {
    let place = value.as_userdata().and_then(|userdata| userdata.borrow::<Guarded<Place<T>>>());
    let Some(place) = place else { return Err(Error::UserDataTypeMismatch) };
    run(&place)
}

macro_rules! borrows {
    ($($borrow:ident $lock:ident $error:ident,)*) => {$(
        impl<T: 'static> $borrow<T> {
            #[inline]
            fn of(value: api::Value<'_>) -> Result<Self> {
                let guard = with_place(value, |place: &Place<T>| place.$lock().map_or(Err(Error::$error), Ok))?;
                if guard.is_some() { Ok($borrow(guard)) } else { Err(Error::UserDataDestructed) }
            }
        }

        impl<T> Deref for $borrow<T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                self.0.as_ref().expect("it had a value when it was borrowed")
            }
        }

        impl<T: 'static> FromLua for $borrow<T> {
            fn from_lua(value: Value, _: &Lua) -> Result<Self> {
                let borrowed = value.as_userdata().map(|userdata| userdata.0.with(|_, value| Self::of(value))?);
                match borrowed {
                    None | Some(Err(Error::UserDataTypeMismatch)) => {
                        Err(Error::from_lua_type(value.type_name(), short_name::<T>(), None))
                    }
                    Some(borrowed) => borrowed,
                }
            }

            #[inline]
            fn read(entry: Entry<'_>, index: Option<usize>) -> Result<Self> {
                read_with(entry, index, |value| Self::of(value).ok())
            }
        }
    )*};
}

borrows! {
    UserDataRef try_read_arc UserDataBorrowError,
    UserDataRefMut try_write_arc UserDataBorrowMutError,
}

impl<T> DerefMut for UserDataRefMut<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("it had a value when it was borrowed")
    }
}

/// Without its path or its parameters.
fn short_name<T>() -> &'static str {
    let name = std::any::type_name::<T>();
    name.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or(name)
}

impl AnyUserData {
    pub fn is<T: 'static>(&self) -> bool {
        self.0.with(|_, value| with_place(value, |_: &Place<T>| Ok(())).is_ok()).unwrap_or(false)
    }

    pub fn borrow<T: 'static>(&self) -> Result<UserDataRef<T>> {
        self.0.with(|_, value| UserDataRef::of(value))?
    }

    pub fn borrow_mut<T: 'static>(&self) -> Result<UserDataRefMut<T>> {
        self.0.with(|_, value| UserDataRefMut::of(value))?
    }

    /// Moves its value out. Whoever uses it later gets an error.
    pub fn take<T: 'static>(&self) -> Result<T> {
        self.borrow_mut()?.0.take().ok_or(Error::UserDataDestructed)
    }

    pub fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.0.index(key)
    }

    pub fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.0.assign(key, value)
    }

    /// The Lua value that it carries. Unlike a handle inside the Rust value, this may lead back to the userdata without
    /// keeping it from the collector.
    pub fn user_value<V: FromLua>(&self) -> Result<V> {
        self.0.lua.enter(|entry| {
            entry.with(|call| {
                let own = self.0.get(call).as_userdata();
                call.transfer(own.and_then(|userdata| userdata.value(0)));
            });
            V::read(entry, Some(entry.top() - 1))
        })
    }

    pub fn set_user_value(&self, value: impl IntoLua) -> Result<()> {
        self.0.lua.enter(|entry| {
            let index = entry.top();
            value.push(entry)?;
            let is_set = self.0.with(|call, own| {
                let is_hosts = call.metatable(own).is_some_and(|metatable| class::is_class(call, metatable));
                is_hosts && own.as_userdata().is_some_and(|own| own.set_value(call, 0, call.transferred(index)))
            })?;
            if is_set { Ok(()) } else { Err(Error::UserDataTypeMismatch) }
        })
    }

    /// Declares how much memory its value holds in all, which then counts towards the limits and paces the collector.
    /// Call it before allocating: a size that a limit cannot allow is refused.
    pub fn set_memory(&self, bytes: usize) -> Result<()> {
        self.0.with(|call, own| {
            let userdata = own.as_userdata().filter(|_| call.may_allocate(bytes)).ok_or_else(Error::no_memory)?;
            userdata.set_owned_bytes(call, bytes);
            Ok(())
        })?
    }
}

impl Lua {
    /// `data` is dropped once the userdata has been collected, or with the isolate. Its `Drop` cannot use the isolate.
    pub fn create_userdata<T: UserData>(&self, data: T) -> Result<AnyUserData> {
        self.enter(|entry| {
            let class = class::root_of::<T>(entry)?;
            let place: Guarded<Place<T>> = Guarded::new(Arc::new(RwLock::new(Some(data))));
            Ok(entry.with(|call| {
                let userdata = call.userdata(place, 1);
                userdata.set_owned_bytes(call, size_of::<(Place<T>, [usize; 2], RwLock<Option<T>>)>());
                call.set_metatable(userdata, call.root(class).as_table());
                AnyUserData(Root::new(self, call, userdata))
            }))
        })
    }
}

impl<T: UserData> IntoLua for T {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_userdata(self).map(Value::UserData)
    }
}
