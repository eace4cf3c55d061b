//! These load Debian's LPeg.

use crate::fails;
use neap::{ClockKind, Lua, LuaOptions, Result, Rights};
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
