//! Rust values that Lua code holds.

mod class;
mod members;
mod place;

pub use class::UserDataRegistry;
pub use members::{MetaMethod, UserDataFields, UserDataMethods};
pub use place::{UserDataRef, UserDataRefMut};

#[cfg(feature = "serde")]
pub(crate) use class::info_of;
pub(crate) use place::{Content, Place};

use crate::fiber::Unpaused;
use crate::guard::Guarded;
use crate::local::AtHome;
use crate::root::Root;
use crate::shell::Entry;
use crate::{Error, FromLua, IntoLua, LocalLua, Lua, Result, Table, Value};
use neap_vm::api;
use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

/// A type that is `Send + Sync` converts to a userdata. Any other needs a [`LocalLua`] or a [scope](Lua::scope).
///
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
pub trait UserData: Sized + 'static {
    fn add_fields<F: UserDataFields<Self>>(_fields: &mut F) {}

    fn add_methods<M: UserDataMethods<Self>>(_methods: &mut M) {}

    /// Takes the place of both.
    fn register(registry: &mut UserDataRegistry<Self>) {
        Self::add_fields(registry);
        Self::add_methods(registry);
    }
}

/// A userdata of any type.
#[derive(Clone, Debug, PartialEq)]
pub struct AnyUserData(pub(crate) Root);

/// Converts a [`UserData`] that is not `Send` or not `Sync`. That is an error except in a [`LocalLua`].
pub struct Local<T>(pub T);

pub(crate) type Describe<T> = fn(&mut UserDataRegistry<T>);

pub(crate) type Holder<T> = Guarded<AtHome<Arc<Place<T>>>>;

/// A userdata's own Lua values: the first, and a table of the others.
const USER_VALUES: u16 = 2;

#[inline(always)]
fn with_place<T: 'static, R>(value: api::Value<'_>, run: impl FnOnce(&Arc<Place<T>>) -> R) -> Option<R> {
    Some(run(value.as_userdata()?.borrow::<Holder<T>>()?.get()))
}

fn mismatch<T>(value: &Value) -> Error {
    Error::from_lua_type(value.type_name(), short_name::<T>(), None)
}

/// Without its path or its parameters.
fn short_name<T>() -> &'static str {
    let name = std::any::type_name::<T>();
    name.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or(name)
}

/// The first argument of a plain host function, which keeps it alive, and during which nothing pauses.
struct This<T>(*const Place<T>);

impl<T: 'static> FromLua for This<T> {
    fn from_lua(value: Value, _: &Lua) -> Result<Self> {
        Err(mismatch::<T>(&value))
    }

    #[inline(always)]
    fn peek(value: api::Value<'_>) -> Option<Self> {
        with_place(value, Arc::as_ptr).map(This)
    }
}

impl<T> This<T> {
    #[inline(always)]
    fn with<R>(self, run: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        // SAFETY: the host function runs under the lock.
        unsafe { (*self.0).with(run) }?
    }

    #[inline(always)]
    fn with_mut<R>(self, run: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        // SAFETY: as above.
        unsafe { (*self.0).with_mut(run) }?
    }
}

macro_rules! borrows {
    ($($borrow:ident $method:ident $guard:ident,)*) => {$(
        impl<T: 'static> FromLua for $borrow<T> {
            fn from_lua(value: Value, _: &Lua) -> Result<Self> {
                value.as_userdata().filter(|own| own.is::<T>()).ok_or_else(|| mismatch::<T>(&value))?.$method()
            }

            #[inline]
            fn peek(value: api::Value<'_>) -> Option<Self> {
                // SAFETY: values are seen only under the lock.
                with_place(value, |place| unsafe { place.$guard() })?.ok()
            }
        }
    )*};
}

borrows! {
    UserDataRef borrow guard,
    UserDataRefMut borrow_mut guard_mut,
}

impl AnyUserData {
    /// Runs `run` under the lock, where it cannot pause.
    fn with_place<T: 'static, R>(&self, run: impl FnOnce(&Arc<Place<T>>) -> Result<R>) -> Result<R> {
        self.0.lua.enter(|entry| {
            let (place, _unpaused) = (entry.with(|call| with_place(self.0.get(call), Arc::clone)), Unpaused::new());
            run(&place.ok_or(Error::UserDataTypeMismatch)?)
        })
    }

    pub fn is<T: 'static>(&self) -> bool {
        self.with_place::<T, _>(|_| Ok(())).is_ok()
    }

    pub fn borrow<T: 'static>(&self) -> Result<UserDataRef<T>> {
        // SAFETY: `with_place` sees to the lock.
        self.with_place(|place| unsafe { place.guard() })
    }

    pub fn borrow_mut<T: 'static>(&self) -> Result<UserDataRefMut<T>> {
        // SAFETY: as in `borrow`.
        self.with_place(|place| unsafe { place.guard_mut() })
    }

    /// Unlike `borrow`, this also works for what a [scope](Lua::scope) has lent.
    pub fn borrow_scoped<T: 'static, R>(&self, run: impl FnOnce(&T) -> R) -> Result<R> {
        // SAFETY: as in `borrow`.
        self.with_place(|place| unsafe { place.with(run) })
    }

    pub fn borrow_mut_scoped<T: 'static, R>(&self, run: impl FnOnce(&mut T) -> R) -> Result<R> {
        // SAFETY: as in `borrow`.
        self.with_place(|place| unsafe { place.with_mut(run) })
    }

    /// Moves its value out. Whoever uses it later gets an error.
    pub fn take<T: 'static>(&self) -> Result<T> {
        let value = self.borrow_mut::<T>()?.take();
        self.0.with(|call, own| {
            own.as_userdata().map(|userdata| userdata.set_owned_bytes(call, size_of::<Place<T>>()))
        })?;
        Ok(value)
    }

    /// Drops its value now, whatever its type.
    pub fn destroy(&self) -> Result<()> {
        (self.0.with(class::info_of)?.ok_or(Error::UserDataTypeMismatch)?.destroy)(self)
    }

    pub fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.0.index(key)
    }

    pub fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.0.assign(key, value)
    }

    /// That of its whole type, which scripts cannot get.
    pub fn metatable(&self) -> Result<Table> {
        let root = self.0.with(|call, own| call.metatable(own).map(|table| Root::new(&self.0.lua, call, table)))?;
        root.map(Table).ok_or(Error::UserDataTypeMismatch)
    }

    fn slot<V: FromLua>(&self, slot: usize) -> Result<V> {
        self.0.lua.enter(|entry| {
            entry.with(|call| {
                let own = self.0.get(call).as_userdata();
                call.transfer(own.and_then(|userdata| userdata.value(slot)));
            });
            V::read(entry, Some(entry.top() - 1))
        })
    }

    fn set_slot(&self, slot: usize, value: impl IntoLua) -> Result<()> {
        self.0.lua.enter(|entry| {
            let index = entry.top();
            value.push_onto(entry)?;
            let is_set = self.0.with(|call, own| {
                let own = own.as_userdata().filter(|_| class::info_of(call, own).is_some());
                own.is_some_and(|own| own.set_value(call, slot, call.transferred(index)))
            })?;
            if is_set { Ok(()) } else { Err(Error::UserDataTypeMismatch) }
        })
    }

    fn other_values(&self) -> Result<Table> {
        self.slot::<Option<Table>>(1)?
            .map_or_else(|| self.0.lua.create_table().and_then(|table| self.set_slot(1, &table).map(|()| table)), Ok)
    }

    /// The Lua value that it carries. Unlike a handle inside the Rust value, this may lead back to the userdata without
    /// keeping it from the collector.
    pub fn user_value<V: FromLua>(&self) -> Result<V> {
        self.slot(0)
    }

    pub fn set_user_value(&self, value: impl IntoLua) -> Result<()> {
        self.set_slot(0, value)
    }

    /// The first is [`AnyUserData::user_value`].
    pub fn nth_user_value<V: FromLua>(&self, number: usize) -> Result<V> {
        if number == 1 { self.user_value() } else { self.other_values()?.raw_get(number) }
    }

    pub fn set_nth_user_value(&self, number: usize, value: impl IntoLua) -> Result<()> {
        if number == 1 { self.set_user_value(value) } else { self.other_values()?.raw_set(number, value) }
    }

    pub fn named_user_value<V: FromLua>(&self, name: &str) -> Result<V> {
        self.other_values()?.raw_get(name)
    }

    pub fn set_named_user_value(&self, name: &str, value: impl IntoLua) -> Result<()> {
        self.other_values()?.raw_set(name, value)
    }

    /// Declares how much memory its value holds in all, which then counts towards the limits and paces the collector.
    /// Call it before allocating: a size that a limit cannot allow is refused.
    pub fn set_memory(&self, bytes: usize) -> Result<()> {
        self.0.set_owned_bytes(bytes)
    }

    /// Converts to a userdata as [`Lua::create_any_userdata`] makes it.
    pub fn wrap<T: Send + Sync + 'static>(data: T) -> impl IntoLua {
        crate::convert::Deferred(move |lua: &Lua| lua.create_any_userdata(data).map(Value::UserData))
    }
}

impl Entry<'_> {
    /// `describe` is asked once for each type.
    ///
    /// # Safety
    /// Other threads must be unable to reach a `T` that is not `Send` and `Sync`, or to drop it.
    #[inline]
    unsafe fn push_place<T: 'static>(self, place: Arc<Place<T>>, describe: Describe<T>) -> Result<()> {
        // SAFETY: the caller's duty.
        let holder: Holder<T> = Guarded::new(unsafe { AtHome::new(place) });
        self.push_instance(holder, size_of::<(Holder<T>, [usize; 2], Place<T>)>(), describe)
    }

    #[inline]
    fn push_instance<T: 'static>(self, data: impl Any + Send, bytes: usize, describe: Describe<T>) -> Result<()> {
        let class = class::root_of(self, describe)?;
        self.with(|call| {
            let userdata = call.userdata(data, USER_VALUES);
            userdata.set_owned_bytes(call, bytes);
            call.set_metatable(userdata, call.root(class).as_table());
            call.transfer(userdata);
        });
        Ok(())
    }
}

impl Lua {
    fn adopt_pushed(&self, push: impl FnOnce(Entry<'_>) -> Result<()>) -> Result<AnyUserData> {
        self.enter(|entry| {
            push(entry)?;
            Ok(entry.with(|call| AnyUserData(Root::new(self, call, call.transferred(call.transfer_len() - 1)))))
        })
    }

    /// # Safety
    /// As for [`Entry::push_place`].
    pub(crate) unsafe fn hold<T: 'static>(&self, place: Arc<Place<T>>, describe: Describe<T>) -> Result<AnyUserData> {
        // SAFETY: the caller's duty.
        self.adopt_pushed(|entry| unsafe { entry.push_place(place, describe) })
    }

    /// `data` is dropped once the userdata has been collected, or with the isolate. Its `Drop` cannot use the isolate.
    pub fn create_userdata<T: UserData + Send + Sync>(&self, data: T) -> Result<AnyUserData> {
        self.adopt_pushed(|entry| data.push_onto(entry))
    }

    /// For a value that will hold a buffer of `bytes`, which count as the isolate's until it is collected. If a limit cannot
    /// allow that, `make` is not called.
    ///
    /// ```
    /// struct Image(Vec<u8>);
    /// impl neap::UserData for Image {}
    ///
    /// let lua = neap::Lua::new();
    /// lua.set_call_limits(neap::Limits::new().memory(1 << 20))?;
    /// let image = lua.create_function(|lua, size| lua.create_sized_userdata(size, || Image(vec![0; size])))?;
    /// assert!(matches!(image.call::<()>(1_u64 << 40), Err(neap::Error::MemoryError(_))));
    /// lua.load("for _ = 1, 100 do (...)(400000) end").call::<()>(image)?;
    /// # Ok::<(), neap::Error>(())
    /// ```
    pub fn create_sized_userdata<T: UserData + Send + Sync>(
        &self,
        bytes: usize,
        make: impl FnOnce() -> T,
    ) -> Result<AnyUserData> {
        self.enter(|_| {
            self.make_room(bytes)?;
            let userdata = self.create_userdata(make())?;
            userdata
                .0
                .with(|call, own| own.as_userdata().map(|own| own.set_owned_bytes(call, own.owned_bytes() + bytes)))?;
            Ok(userdata)
        })
    }

    /// For a type that cannot implement [`UserData`]. It has the members that [`Lua::register_userdata_type`] has given it.
    pub fn create_any_userdata<T: Send + Sync + 'static>(&self, data: T) -> Result<AnyUserData> {
        // SAFETY: it is both.
        unsafe { self.hold(Place::new(Content::Owned(data)), |_| {}) }
    }

    /// Describes the userdata of this type that are made from now on.
    pub fn register_userdata_type<T: 'static>(&self, describe: impl FnOnce(&mut UserDataRegistry<T>)) -> Result<()> {
        self.enter(|entry| class::define(entry, describe).map(drop))
    }

    /// A userdata that has the functions and the constant fields of `T`, but no value: a place for `Point.new`.
    pub fn create_proxy<T: UserData>(&self) -> Result<AnyUserData> {
        self.adopt_pushed(|entry| entry.push_instance(PhantomData::<fn() -> T>, 0, T::register))
    }
}

impl LocalLua {
    /// As [`Lua::create_userdata`].
    pub fn create_userdata<T: UserData>(&self, data: T) -> Result<AnyUserData> {
        // SAFETY: L1.
        unsafe { self.hold(Place::new(Content::Owned(data)), T::register) }
    }

    /// As [`Lua::create_any_userdata`].
    pub fn create_any_userdata<T: 'static>(&self, data: T) -> Result<AnyUserData> {
        // SAFETY: L1.
        unsafe { self.hold(Place::new(Content::Owned(data)), |_| {}) }
    }
}

impl<T: UserData + Send + Sync> IntoLua for T {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.create_userdata(self).map(Value::UserData)
    }

    #[inline]
    fn push_onto(self, entry: Entry<'_>) -> Result<()> {
        // SAFETY: it is both.
        unsafe { entry.push_place(Place::new(Content::Owned(self)), T::register) }
    }
}

impl<T: UserData> IntoLua for Local<T> {
    fn into_lua(self, lua: &Lua) -> Result<Value> {
        lua.as_local()?.create_userdata(self.0).map(Value::UserData)
    }
}
