//! These load Debian's LPeg.

use crate::fails;
use neap::{ClockKind, LocalLua, Lua, LuaOptions, Result, Rights};
use std::time::Duration;

const SLEEP_IN_C: &str = "
    local lpeg = require 'lpeg'
    return lpeg.Cmt(1, function() require('neap.task').sleep(1) return true, 'woke' end):match 'x'";

fn enabled(rights: Rights) -> Result<Lua> {
    let lua = Lua::new_with(LuaOptions::new().grant(rights).clock(ClockKind::Manual));
    // SAFETY: the scripts are ours, and LPeg keeps nothing for a thread.
    unsafe { lua.enable_c_modules() }?;
    Ok(lua)
}

#[test]
fn only_a_trusted_isolate_that_asks_loads_c() -> Result<()> {
    fails(Lua::new_with(LuaOptions::new().grant(Rights::all())).load("require 'lpeg'").exec(), "not enabled");
    fails(enabled(Rights::FILES)?.load("require 'lpeg'").exec(), "not enabled");
    enabled(Rights::all())?.load("require 'lpeg'").exec()
}

#[test]
fn c_frames_and_rust_fibers_nest_in_a_local_isolate() -> Result<()> {
    let lua = LocalLua::new_with(LuaOptions::new().grant(Rights::all()).stress());
    // SAFETY: the scripts are ours.
    unsafe { lua.enable_c_modules() }?;
    let apply = lua.create_fiber_function(|_, function: neap::Function| function.call::<neap::MultiValue>(()))?;
    let script = "
        local apply, lpeg, task = ..., require 'lpeg', require 'neap.task'
        local function nest(depth, last)
            if depth == 0 then return last() end
            return lpeg.Cmt(1, function() return true, apply(function() return nest(depth - 1, last) end) end):match 'x'
        end
        assert(task.timeout(0.001, nest, 3, function() while true do end end) == false)
        return nest(3, function() task.sleep(0.001) return 'deep' end)";
    assert_eq!(crate::block_on(lua.load(script).call_async::<String>(apply))?, "deep");
    Ok(())
}

#[test]
fn c_cannot_write_to_a_frozen_table() -> Result<()> {
    let lua = enabled(Rights::all())?;
    lua.load("lpeg = require 'lpeg'").exec()?;
    let classes = lua.create_table()?;
    classes.freeze()?;
    fails(lua.load("lpeg.locale(...)").call::<()>(classes), "frozen");
    Ok(())
}

#[test]
fn a_c_call_goes_on_only_on_its_own_thread() -> Result<()> {
    for moves in [false, true] {
        let lua = enabled(Rights::all())?;
        lua.load("require 'lpeg'").exec()?;
        let mut call = lua.load(SLEEP_IN_C).into_function()?.spawn::<String>(())?;
        lua.step(100_000)?;
        let finish = || lua.advance_clock(Duration::from_secs(1)).and_then(|()| lua.step(100_000));
        if moves {
            std::thread::scope(|scope| scope.spawn(finish).join().unwrap())?;
            fails(call.try_take().unwrap(), "moved to another thread");
        } else {
            finish()?;
            assert_eq!(call.try_take().unwrap()?, "woke");
        }
    }
    Ok(())
}
