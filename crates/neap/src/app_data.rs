//! The host's own values in an isolate, one of each type.

use crate::guard::Guarded;
use crate::local::AtHome;
use crate::userdata::{Content, Holder, Place};
use crate::{LocalLua, Lua, Result, UserDataRef, UserDataRefMut};
use std::sync::Arc;

pub type AppDataRef<'a, T> = UserDataRef<T>;
pub type AppDataRefMut<'a, T> = UserDataRefMut<T>;

struct Slot<T>(Option<Holder<T>>);

impl<T> Default for Slot<T> {
    fn default() -> Slot<T> {
        Slot(None)
    }
}

impl Lua {
    /// # Safety
    /// `T` must be `Send` and `Sync`, or the isolate local.
    unsafe fn replace_app_data<T: 'static>(&self, data: Option<T>) -> Result<Option<T>> {
        self.enter(|entry| {
            let old = self.try_app_data_mut::<T>()?.map(UserDataRefMut::take);
            // SAFETY: the caller's duty.
            let holder = data.map(|data| Guarded::new(unsafe { AtHome::new(Place::new(Content::Owned(data))) }));
            entry.with(|call| call.state::<Slot<T>>().0 = holder);
            Ok(old)
        })
    }

    fn borrow_app_data<T: 'static, G>(&self, guard: unsafe fn(&Arc<Place<T>>) -> Result<G>) -> Result<Option<G>> {
        // SAFETY: this holds the lock.
        self.with(|call| call.state::<Slot<T>>().0.as_ref().map(|holder| unsafe { guard(holder.get()) }).transpose())?
    }

    /// Keeps a value for host functions to find by its type, and gives the one that it replaces.
    ///
    /// # Panics
    /// As the others of its kind do, where the `try_` form gives an error: if the value is borrowed, or the isolate cannot
    /// be used.
    ///
    /// ```
    /// struct Visits(u32);
    ///
    /// let lua = neap::Lua::new();
    /// lua.set_app_data(Visits(0));
    /// let visit = lua.create_function(|lua, ()| Ok(lua.app_data_mut::<Visits>().map(|mut visits| visits.0 += 1).is_some()))?;
    /// visit.call::<()>(())?;
    /// assert_eq!(lua.app_data_ref::<Visits>().unwrap().0, 1);
    /// # Ok::<(), neap::Error>(())
    /// ```
    #[track_caller]
    pub fn set_app_data<T: Send + Sync + 'static>(&self, data: T) -> Option<T> {
        granted(self.try_set_app_data(data))
    }

    pub fn try_set_app_data<T: Send + Sync + 'static>(&self, data: T) -> Result<Option<T>> {
        // SAFETY: it is both.
        unsafe { self.replace_app_data(Some(data)) }
    }

    #[track_caller]
    pub fn app_data_ref<T: 'static>(&self) -> Option<AppDataRef<'_, T>> {
        granted(self.try_app_data_ref())
    }

    pub fn try_app_data_ref<T: 'static>(&self) -> Result<Option<AppDataRef<'_, T>>> {
        self.borrow_app_data(Place::guard)
    }

    #[track_caller]
    pub fn app_data_mut<T: 'static>(&self) -> Option<AppDataRefMut<'_, T>> {
        granted(self.try_app_data_mut())
    }

    pub fn try_app_data_mut<T: 'static>(&self) -> Result<Option<AppDataRefMut<'_, T>>> {
        self.borrow_app_data(Place::guard_mut)
    }

    #[track_caller]
    pub fn remove_app_data<T: 'static>(&self) -> Option<T> {
        // SAFETY: nothing is put in.
        granted(unsafe { self.replace_app_data(None) })
    }
}

impl LocalLua {
    /// As [`Lua::set_app_data`].
    #[track_caller]
    pub fn set_app_data<T: 'static>(&self, data: T) -> Option<T> {
        // SAFETY: it is local.
        granted(unsafe { self.replace_app_data(Some(data)) })
    }
}

#[track_caller]
fn granted<T>(outcome: Result<T>) -> T {
    match outcome {
        Ok(value) => value,
        Err(error) => panic!("cannot use the app data: {error}"),
    }
}
