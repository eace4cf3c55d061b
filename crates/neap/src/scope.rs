//! Functions and userdata that borrow.
//!
//! S1. A scope holds its isolate's lock and never pauses. So what it lends is used only on its thread and above it on the
//!     stack, and is idle when it ends.

use crate::fiber::Unpaused;
use crate::guard::postpone_panic;
use crate::host_function::not_reentered;
use crate::local::AtHome;
use crate::multi::Values;
use crate::userdata::{Content, Describe, Place};
use crate::{AnyUserData, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, MultiValue, Result, UserData};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

type Body<'a> = Box<dyn Fn(&Lua, MultiValue) -> Result<MultiValue> + 'a>;

/// See [`Lua::scope`].
pub struct Scope<'scope, 'env: 'scope> {
    lua: Lua,
    /// What ends each loan.
    endings: RefCell<Vec<Box<dyn FnOnce()>>>,
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

struct Closing<'a>(&'a RefCell<Vec<Box<dyn FnOnce()>>>);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        // A value's `Drop` may lend another.
        while let Some(end) = { self.0.borrow_mut().pop() } {
            postpone_panic(end);
        }
    }
}

impl Lua {
    /// Lets `run` make functions and userdata that borrow, and need not be `Send`. Once it has returned, using them is an
    /// error. The isolate is locked meanwhile, and may be called or [stepped](Lua::step).
    ///
    /// ```
    /// let (lua, mut total) = (neap::Lua::new(), 0);
    /// lua.scope(|scope| {
    ///     lua.globals().set("add", scope.create_function_mut(|_, n: i64| Ok(total += n))?)?;
    ///     lua.load("add(1) add(2)").exec()
    /// })?;
    /// assert_eq!(total, 3);
    /// assert!(lua.load("add(3)").exec().is_err());
    /// # Ok::<(), neap::Error>(())
    /// ```
    ///
    /// ```compile_fail,E0373
    /// neap::Lua::new().scope(|scope| {
    ///     let short_lived = 1;
    ///     scope.create_function(|_, ()| Ok(short_lived))
    /// });
    /// ```
    pub fn scope<'env, R>(&self, run: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> Result<R>) -> Result<R> {
        self.enter(|_| {
            let scope = Scope { lua: self.unowned(), endings: RefCell::default(), lifetimes: PhantomData };
            let (_unpaused, _closing) = (Unpaused::new(), Closing(&scope.endings));
            run(&scope)
        })
    }
}

/// Unlike `from_lua_multi`, says which argument is at fault.
fn from_arguments<A: FromLuaMulti>(lua: &Lua, values: MultiValue) -> Result<A> {
    lua.enter(|entry| {
        let arguments = Values::arguments(entry.top(), values.len());
        values.push_all(entry)?;
        A::read_all(entry, arguments)
    })
}

impl<'scope> Scope<'scope, '_> {
    /// Runs when the scope ends, before those that were added earlier.
    pub fn add_destructor(&'scope self, destructor: impl FnOnce() + 'scope) {
        let destructor: Box<dyn FnOnce() + 'scope> = Box::new(destructor);
        // SAFETY: `Closing` takes it out before the scope ends.
        let destructor = unsafe { std::mem::transmute::<Box<dyn FnOnce() + 'scope>, Box<dyn FnOnce()>>(destructor) };
        self.endings.borrow_mut().push(destructor);
    }

    /// # Safety
    /// `data` must be valid, as the kind of reference that `is_mutable` says, until destructors added so far have begun.
    unsafe fn lend<T: 'static>(&'scope self, data: NonNull<T>, is_mutable: bool) -> Arc<Place<T>> {
        let place = Place::new(Content::Lent { data, is_mutable });
        let lent = place.clone();
        self.add_destructor(move || {
            // SAFETY: the scope holds the lock.
            if !unsafe { lent.revoke() } {
                eprintln!("fatal: a scope has ended while a suspended fiber was using what it lent");
                std::process::abort();
            }
        });
        place
    }

    fn own<T: 'static>(&'scope self, value: T) -> Arc<Place<T>> {
        let data = NonNull::from(Box::leak(Box::new(value)));
        // SAFETY: it came from a box, and this runs only once the loan has been revoked.
        self.add_destructor(move || drop(unsafe { Box::from_raw(data.as_ptr()) }));
        // SAFETY: it is freed by that destructor.
        unsafe { self.lend(data, true) }
    }

    fn hold<T: 'static>(&self, place: Arc<Place<T>>, describe: Describe<T>) -> Result<AnyUserData> {
        // SAFETY: by S1 no other thread comes in until the place is empty.
        unsafe { self.lua.hold(place, describe) }
    }

    pub fn create_function<F, A, R>(&'scope self, function: F) -> Result<Function>
    where
        F: Fn(&Lua, A) -> Result<R> + 'scope,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let body: Body<'scope> =
            Box::new(move |lua, arguments| function(lua, from_arguments(lua, arguments)?)?.into_lua_multi(lua));
        // SAFETY: the scope drops it, and by S1 no other thread comes in until the place is empty.
        let place = unsafe { AtHome::new(self.own(std::mem::transmute::<Body<'scope>, Body<'static>>(body))) };
        self.lua.create_function(move |lua, arguments| {
            // SAFETY: a plain host function runs under the lock, and does not pause.
            unsafe { place.get().with(|body| body(lua, arguments)) }.map_err(|_| Error::CallbackDestructed)?
        })
    }

    pub fn create_function_mut<F, A, R>(&'scope self, function: F) -> Result<Function>
    where
        F: FnMut(&Lua, A) -> Result<R> + 'scope,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let function = RefCell::new(function);
        self.create_function(move |lua, arguments| not_reentered(&function)?(lua, arguments))
    }

    /// Methods that would change it give an error.
    pub fn create_userdata_ref<T: UserData>(&'scope self, data: &'scope T) -> Result<AnyUserData> {
        // SAFETY: the borrow outlasts the scope.
        self.hold(unsafe { self.lend(data.into(), false) }, T::register)
    }

    pub fn create_userdata_ref_mut<T: UserData>(&'scope self, data: &'scope mut T) -> Result<AnyUserData> {
        // SAFETY: as above.
        self.hold(unsafe { self.lend(data.into(), true) }, T::register)
    }

    /// As [`Lua::create_any_userdata`] is to `create_userdata`.
    pub fn create_any_userdata_ref<T: 'static>(&'scope self, data: &'scope T) -> Result<AnyUserData> {
        // SAFETY: as above.
        self.hold(unsafe { self.lend(data.into(), false) }, |_| {})
    }

    pub fn create_any_userdata_ref_mut<T: 'static>(&'scope self, data: &'scope mut T) -> Result<AnyUserData> {
        // SAFETY: as above.
        self.hold(unsafe { self.lend(data.into(), true) }, |_| {})
    }

    /// `data` is dropped when the scope ends.
    pub fn create_userdata<T: UserData>(&'scope self, data: T) -> Result<AnyUserData> {
        self.hold(self.own(data), T::register)
    }
}
