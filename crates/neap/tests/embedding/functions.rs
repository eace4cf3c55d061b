use crate::{Drops, each, fails};
use neap::{Error, Function, Limits, Lua, MultiValue, Result, Variadic};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Defines `apply(f, ...)`, which calls back.
pub fn add_apply(lua: &Lua) -> Result<()> {
    let apply = |_: &Lua, (function, arguments): (Function, MultiValue)| function.call::<MultiValue>(arguments);
    lua.globals().set("apply", lua.create_function(apply)?)
}

#[test]
fn arguments_are_checked_as_a_built_in_would() -> Result<()> {
    each(|lua| {
        lua.globals().set("count", lua.create_function(|_, (_, n): (String, u16)| Ok(Variadic::from_iter(0..n)))?)?;
        assert_eq!(lua.load("select('#', count('', 5000))").eval::<i64>()?, 5000);
        fails(lua.load("count({})").exec(), "bad argument #1 to 'count' (string expected, got table)");
        fails(lua.load("count('')").exec(), "bad argument #2 to 'count' (number expected, got no value)");
        fails(lua.load("count('', -1)").exec(), "bad argument #2 to 'count' (out of range)");
        Ok(())
    })
}

#[test]
fn rust_errors_pass_through_lua() -> Result<()> {
    each(|lua| {
        add_apply(&lua)?;
        lua.globals().set("fail", lua.create_function(|_, ()| Err::<(), _>(Error::external(std::fmt::Error)))?)?;
        assert_eq!(lua.load("tostring(select(2, pcall(fail)))").eval::<String>()?, std::fmt::Error.to_string());
        let error = lua.load("apply(function() fail() end)").exec().unwrap_err();
        assert!(error.downcast_ref::<std::fmt::Error>().is_some());
        fails(Err::<(), _>(error), "in function 'fail'");
        Ok(())
    })
}

#[test]
fn callbacks_nest_and_then_overflow() -> Result<()> {
    each(|lua| {
        add_apply(&lua)?;
        let code =
            "local function f(n) local t = { n } return n == 0 and 0 or apply(f, n - 1) + t[1] end return f(...)";
        assert_eq!(lua.load(code).call::<i64>(50)?, 1275);
        fails(lua.load(code).call::<i64>(5000), "C stack overflow");
        fails(lua.load("coroutine.wrap(apply)(coroutine.yield)").exec(), "attempt to yield");
        Ok(())
    })
}

#[test]
fn the_collector_runs_under_a_callback() -> Result<()> {
    let lua = Lua::new();
    add_apply(&lua)?;
    lua.load("for _ = 1, 3 do apply(function() for i = 1, 1e5 do kept = { i } end end) end").exec()?;
    assert!(lua.statistics()?.peak_bytes < 2 << 20);
    Ok(())
}

#[test]
fn a_function_may_call_back_only_once_it_is_hot() -> Result<()> {
    let lua = Lua::new();
    let maybe = |_: &Lua, function: Option<Function>| function.map_or(Ok(()), |function| function.call::<()>(()));
    let code = "local maybe, sum = ..., 0
        local function churn() for i = 1, 2e4 do kept = { i } end collectgarbage() end
        for i = 1, 3e5 do local t = { i } maybe(i % 1e5 == 0 and churn or nil) sum = sum + t[1] end
        return sum";
    assert_eq!(lua.load(code).call::<i64>(lua.create_function(maybe)?)?, 45_000_150_000);
    Ok(())
}

#[test]
fn a_mutable_function_is_not_entered_twice() -> Result<()> {
    let lua = Lua::new();
    let once = lua.create_function_mut(|_, function: Function| function.call::<()>(&function))?;
    fails(once.call::<()>(&once), "called from inside itself");
    Ok(())
}

#[test]
fn a_panic_reaches_the_host_and_no_script_catches_it() -> Result<()> {
    each(|lua| {
        add_apply(&lua)?;
        let explode = |_: &Lua, is_due: bool| if is_due { std::panic::resume_unwind(Box::new(7)) } else { Ok(()) };
        lua.globals().set("explode", lua.create_function(explode)?)?;
        for code in [
            "pcall(explode, true) after = true",
            "for i = 1, 3000 do pcall(explode, i == 3000) end after = true",
            "coroutine.wrap(pcall)(apply, pcall, apply, explode, true) after = true",
        ] {
            let panic = catch_unwind(AssertUnwindSafe(|| lua.load(code).exec())).unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&7));
            let mut call = lua.load(code).exec_async().start()?;
            while lua.step(10_000)? {}
            assert_eq!(catch_unwind(AssertUnwindSafe(|| call.try_take())).unwrap_err().downcast_ref(), Some(&7));
            assert!(lua.load("after == nil").eval::<bool>()?);
        }
        Ok(())
    })
}

#[test]
fn a_callback_may_have_limits_of_its_own() -> Result<()> {
    each(|lua| {
        let attempt = |_: &Lua, function: Function| {
            let outcome = function.call_with_limits::<()>(Limits::new().reductions(500), ());
            Ok(matches!(outcome, Err(Error::ReductionLimit { .. })))
        };
        let code = "return (...)(function() while true do pcall(type, 1) end end), (...)(os.time)";
        assert_eq!(lua.load(code).call::<(bool, bool)>(lua.create_function(attempt)?)?, (true, false));
        Ok(())
    })
}

#[test]
fn a_host_function_may_drop_its_isolate() -> Result<()> {
    let (lua, drops) = (Lua::new(), Drops::default());
    let mut last = Some(lua.clone());
    let token = drops.token();
    let function = lua.create_function_mut(move |lua, ()| {
        let _ = (&token, last.take());
        lua.load("6 * 7").eval::<i64>()
    })?;
    drop(lua);
    assert_eq!(function.call::<i64>(())?, 42);
    assert_eq!(drops.count(), 1);
    Ok(())
}
