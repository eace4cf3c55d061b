//! An isolate that is bound to one thread.
//!
//! L1. Such an isolate has a *home* thread, and [`Lua::enter`] refuses every other. So what its machine holds is used
//!     and dropped only at home, although its handles may travel.
//! L2. Its one owner is behind an `Rc`. If a borrowed string outlives that and is dropped elsewhere, the machine is leaked.

use crate::{AsyncCall, CompiledChunk, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, LuaOptions, Output, Result};
use neap_std::{Granted, Rights};
use std::cell::RefCell;
use std::ops::Deref;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

/// A [`Lua`] that stays on the thread that made it, so that its functions, futures and userdata need not be `Send`. It can
/// also run host functions on fibers. Everything else is `Lua`'s, which it derefs to.
///
/// Its handles are the same types as any isolate's. On another thread they give [`Error::WrongThread`]. Only a `LocalLua`
/// keeps the isolate alive: a clone of the `Lua` inside does not, and nor does the one that a host function is given.
///
/// ```
/// use std::{cell::RefCell, rc::Rc};
///
/// let (lua, lines) = (neap::LocalLua::new(), Rc::new(RefCell::new(Vec::new())));
/// let sink = lines.clone();
/// lua.globals().set("log", lua.create_function(move |_, line: String| Ok(sink.borrow_mut().push(line)))?)?;
/// lua.load("log 'hello'").exec()?;
/// assert_eq!(*lines.borrow(), ["hello"]);
/// # Ok::<(), neap::Error>(())
/// ```
///
/// ```compile_fail,E0277
/// let lua = neap::LocalLua::new();
/// std::thread::spawn(move || drop(lua));
/// ```
#[derive(Clone, Debug)]
pub struct LocalLua {
    lua: Lua,
    _owner: Option<Rc<Lua>>,
}

/// A value that only the machine of a [`LocalLua`] holds.
pub(crate) struct AtHome<T>(T);

// SAFETY: by L1 it is used and dropped only on the thread that made it.
unsafe impl<T> Send for AtHome<T> {}

impl<T> AtHome<T> {
    /// # Safety
    /// It must be given to the machine of an isolate whose home is this thread, or be dropped here.
    pub unsafe fn new(value: T) -> AtHome<T> {
        AtHome(value)
    }

    // Through these, a closure captures the whole wrapper.
    #[inline(always)]
    pub fn get(&self) -> &T {
        &self.0
    }

    pub fn get_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<F: Future> Future for AtHome<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: nothing moves the value out of a pinned wrapper, which is `Unpin` only if the value is.
        unsafe { self.map_unchecked_mut(AtHome::get_mut) }.poll(context)
    }
}

impl Deref for LocalLua {
    type Target = Lua;

    #[inline(always)]
    fn deref(&self) -> &Lua {
        &self.lua
    }
}

impl Default for LocalLua {
    fn default() -> LocalLua {
        LocalLua::new()
    }
}

impl Lua {
    /// This isolate as a [`LocalLua`], for code that is given only a `Lua`. It does not keep the isolate alive.
    pub fn as_local(&self) -> Result<LocalLua> {
        match self.shell.home {
            None => Err(Error::runtime("this needs an isolate that was made as a LocalLua")),
            Some(_) if self.shell.is_away() => Err(Error::WrongThread),
            Some(_) => Ok(LocalLua { lua: self.unowned(), _owner: None }),
        }
    }
}

impl LocalLua {
    /// A sandbox, as [`Lua::new`] makes.
    pub fn new() -> LocalLua {
        LocalLua::new_with(LuaOptions::new())
    }

    pub fn new_with(options: LuaOptions) -> LocalLua {
        let owner = options.build(Some(neap_std::host::thread_number()));
        LocalLua { lua: owner.unowned(), _owner: Some(Rc::new(owner)) }
    }

    /// For a closure that the machine holds, with the isolate that it is to be given.
    pub(crate) fn keep<T>(&self, value: T) -> AtHome<(LocalLua, T)> {
        // SAFETY: `self` cannot have left its home, and each caller hands the value to its machine.
        unsafe { AtHome::new((LocalLua { lua: self.unowned(), _owner: None }, value)) }
    }

    /// As [`Lua::create_function`].
    pub fn create_function<F, A, R>(&self, function: F) -> Result<Function>
    where
        F: Fn(&LocalLua, A) -> Result<R> + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let kept = self.keep(function);
        self.lua.create_function(move |_, arguments| (kept.get().1)(&kept.get().0, arguments))
    }

    /// As [`Lua::create_function_mut`].
    pub fn create_function_mut<F, A, R>(&self, function: F) -> Result<Function>
    where
        F: FnMut(&LocalLua, A) -> Result<R> + 'static,
        A: FromLuaMulti,
        R: IntoLuaMulti,
    {
        let mut kept = self.keep(function);
        self.lua.create_function_mut(move |_, arguments| {
            let (lua, function) = kept.get_mut();
            function(lua, arguments)
        })
    }

    /// As [`Lua::create_async_function`].
    pub fn create_async_function<F, A, W, R>(&self, function: F) -> Result<Function>
    where
        F: Fn(LocalLua, A) -> W + 'static,
        A: FromLuaMulti,
        W: Future<Output = Result<R>> + 'static,
        R: IntoLuaMulti + 'static,
    {
        let kept = self.keep(function);
        self.lua.create_async_function(move |_, arguments| {
            let (lua, function) = kept.get();
            // SAFETY: this runs at home, and its future goes to the machine.
            unsafe { AtHome::new(function(lua.clone(), arguments)) }
        })
    }

    /// As [`Lua::spawn_future`].
    pub fn spawn_future<R>(&self, future: impl Future<Output = Result<R>> + 'static) -> Result<AsyncCall<R>>
    where
        R: IntoLuaMulti + FromLuaMulti + 'static,
    {
        // SAFETY: as in `keep`.
        self.lua.spawn_future(unsafe { AtHome::new(future) })
    }

    /// Child isolates use their parent's sink and resolver, on threads of their own.
    fn check_childless(&self, method: &str) -> Result<()> {
        if self.with(|call| call.state::<Granted>().0.contains(Rights::ISOLATES))? {
            return Err(Error::runtime(format!("with Rights::ISOLATES the closure must be Send: call Lua::{method}")));
        }
        Ok(())
    }

    /// As [`Lua::set_output`], which an isolate that may have children needs instead.
    pub fn set_output(&self, cap: usize, sink: impl FnMut(Output<'_>) + 'static) -> Result<()> {
        self.check_childless("set_output")?;
        let mut kept = self.keep(sink);
        self.lua.set_output(cap, move |output| (kept.get_mut().1)(output))
    }

    /// As [`Lua::set_resolver`], which an isolate that may have children needs instead.
    pub fn set_resolver(&self, resolve: impl Fn(&str) -> Result<Option<CompiledChunk>> + 'static) -> Result<()> {
        self.check_childless("set_resolver")?;
        let kept = self.keep(resolve);
        self.lua.set_resolver(move |name| (kept.get().1)(name))
    }

    /// Lets scripts load C modules, if the isolate has all [`Rights`]. The program's build script must print
    /// `cargo:rustc-link-arg=-Wl,--export-dynamic-symbol=lua*`.
    ///
    /// # Safety
    /// Scripts can then run any native code, so they must be trusted as the program itself is.
    #[cfg(feature = "capi")]
    pub unsafe fn enable_c_modules(&self) -> Result<()> {
        // SAFETY: the caller trusts the scripts, and by L1 the isolate stays on this thread.
        unsafe { self.lua.enable_c_modules() }
    }
}

/// Makes a function that runs once out of one that may be called again.
pub(crate) fn once<T>(value: T) -> impl Fn() -> Result<T> {
    let value = RefCell::new(Some(value));
    move || value.take().ok_or(Error::CallbackDestructed)
}
