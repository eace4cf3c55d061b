//! Another library's coroutines, which neap cannot hold back. Where they would corrupt an isolate, the process stops.

use crate::soundness::rerun;
use corosensei::{Coroutine, Yielder};
use neap::{LocalLua, Lua, Result};
use std::cell::{Cell, RefCell};

/// Runs the test again in a child, which must be stopped before its script goes on. False in that child.
fn is_stopped_in_child() -> bool {
    let Some(mut child) = rerun() else { return false };
    let stderr = String::from_utf8(child.output().unwrap().stderr).unwrap();
    assert!(stderr.contains("fatal: coroutines have left an isolate out of turn"), "{stderr}");
    assert!(!stderr.contains("went on") && !stderr.contains("panicked"), "{stderr}");
    true
}

thread_local!(static YIELDER: Cell<*const Yielder<(), ()>> = const { Cell::new(std::ptr::null()) });

/// Runs `body` on a coroutine until it calls `leave`, and gives a function that resumes it.
fn resumer(body: impl FnOnce() + 'static) -> impl Fn() -> bool {
    let coroutine = RefCell::new(Coroutine::new(move |yielder, ()| {
        YIELDER.set(yielder);
        body();
    }));
    let resume = move || coroutine.borrow_mut().resume(()).as_return().is_some();
    assert!(!resume());
    resume
}

fn suspend() {
    // SAFETY: each test has one coroutine, and calls this inside it.
    unsafe { &*YIELDER.get() }.suspend(());
}

fn leave(_: &LocalLua, (): ()) -> Result<()> {
    suspend();
    Ok(())
}

fn say_went_on(_: &LocalLua, (): ()) -> Result<()> {
    eprintln!("went on");
    Ok(())
}

#[test]
fn a_fiber_function_that_ends_out_of_turn_stops_the_process() -> Result<()> {
    if is_stopped_in_child() {
        return Ok(());
    }
    let lua = LocalLua::new();
    let (leave, say) = (lua.create_fiber_function(leave)?, lua.create_function(say_went_on)?);
    let script = lua.load("local leave, say = ... leave() say()").into_function()?;
    let resume = resumer(move || script.call((leave, say)).unwrap());
    let resume = lua.create_function(move |_, ()| Ok(resume()))?;
    lua.scope(|_| resume.call(()))
}

#[test]
fn a_finalizer_that_ends_under_a_fiber_function_stops_the_process() -> Result<()> {
    if is_stopped_in_child() {
        return Ok(());
    }
    let lua = LocalLua::new();
    let (leave, say) = (lua.create_function(leave)?, lua.create_function(say_went_on)?);
    let script = "local leave, say = ... kept = setmetatable({}, { __gc = function() leave() say() end })";
    lua.load(script).call::<()>((leave, say))?;
    let closing = lua.as_local()?;
    let resume = resumer(move || drop(lua));
    closing.create_fiber_function(move |_, ()| Ok(resume()))?.call(())
}

#[test]
fn a_loan_that_ends_while_a_coroutine_uses_it_stops_the_process() -> Result<()> {
    if is_stopped_in_child() {
        return Ok(());
    }
    let lua = LocalLua::new();
    let borrow = lua.create_fiber_function(|lua, ()| {
        let lua = lua.clone();
        std::mem::forget(resumer(move || lua.with_lent(|_: &mut i32| leave(&lua, ())).unwrap().unwrap()));
        Ok(())
    })?;
    lua.lend(&mut 1, || borrow.call::<()>(()))?;
    say_went_on(&lua, ())
}

#[test]
fn closing_under_a_call_that_outlasts_its_fiber_function_stops_the_process() -> Result<()> {
    thread_local! {
        static OWNER: Cell<Option<LocalLua>> = const { Cell::new(None) };
        static RESUME: Cell<Option<Box<dyn Fn() -> bool>>> = const { Cell::new(None) };
    }
    /// It lies where the callee did, once the fiber function's values have gone.
    struct Late(neap::Function);
    impl neap::IntoLua for Late {
        fn into_lua(self, _: &Lua) -> Result<neap::Value> {
            suspend();
            Ok(neap::Value::Function(self.0))
        }
    }
    if is_stopped_in_child() {
        return Ok(());
    }
    let lua = LocalLua::new();
    let close = lua.create_function(|lua, ()| {
        drop(OWNER.take());
        say_went_on(lua, ())
    })?;
    let start = lua.create_fiber_function(move |_, ()| {
        let close = close.clone();
        RESUME.set(Some(Box::new(resumer(move || close.call(Late(close.clone())).unwrap()))));
        Ok(())
    })?;
    start.call::<()>(())?;
    OWNER.set(Some(lua));
    RESUME.take().unwrap()();
    Ok(())
}

#[test]
fn loans_that_end_out_of_turn_stop_the_process() {
    if is_stopped_in_child() {
        return;
    }
    let lua = LocalLua::new();
    let inner = lua.clone();
    let resume = resumer(move || inner.lend(&mut vec![1], || leave(&inner, ())).unwrap());
    // Its end would put back the first loan, which is over by then.
    lua.lend(&mut (), || Ok(resume())).unwrap();
    say_went_on(&lua, ()).unwrap();
}
