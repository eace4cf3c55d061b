//! After any ending, the isolate works, or says why not, and its neighbour has noticed nothing.

use crate::{block_on, each_local, fails};
use neap::{Error, Function, Limits, LocalLua, Lua, Result};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

/// Where the trouble happens.
const PLACES: [&str; 10] = [
    "trouble()",
    "local held <close> = mutex:lock() trouble()",
    "table.sort({ 1, 2, 3 }, trouble)",
    "string.gsub('a', '.', trouble)",
    "coroutine.wrap(trouble)()",
    "task.scope(function(scope) scope:spawn(trouble) scope:spawn(task.sleep, 60) end)",
    "task.atomic(trouble)",
    "plainly(trouble)",
    "on_fiber(trouble)",
    "package.preload.module = trouble require 'module'",
];

/// It needs whatever those may have held.
const WORK: &str = "
    local held <close> = mutex:lock()
    package.preload.module = function() return 20 end
    local sum = task.spawn(on_fiber, function() return require 'module' end):join() + plainly(os.time) // math.huge
    package.loaded.module = nil
    return sum + #('a'):rep(22):gsub('a', 'b')";

fn prepare(lua: &LocalLua) -> Result<()> {
    let plainly = lua.create_function(|_, function: Function| function.call::<i64>(()))?;
    let on_fiber = lua.create_fiber_function(|_, function: Function| function.call::<i64>(()))?;
    let crash = lua.create_function::<_, (), ()>(|_, ()| resume_unwind(Box::new("crash")))?;
    let setup = "plainly, on_fiber, crash = ... task = require 'neap.task' mutex = task.mutex()";
    lua.load(setup).call((plainly, on_fiber, crash))
}

fn work(lua: &Lua) -> Result<i64> {
    block_on(lua.load(WORK).eval_async().with_limits(Limits::new().time(Duration::from_secs(10))))
}

#[test]
fn it_works_after_any_limit_or_panic_anywhere() -> Result<()> {
    let spin = "while true do end";
    let troubles = [
        (spin, Limits::new().reductions(2000), "limit on reductions"),
        (spin, Limits::new().time(Duration::from_millis(1)), "timeout"),
        ("local t = {} for i = 1, math.huge do t[i] = ('x'):rep(20000) end", Limits::new().memory(200_000), "memory"),
        ("crash()", Limits::new(), "panic"),
    ];
    let neighbour = LocalLua::new();
    prepare(&neighbour)?;
    each_local(|lua| {
        prepare(&lua)?;
        for ((trouble, limits, ending), place) in troubles.iter().flat_map(|own| PLACES.map(|place| (own, place))) {
            lua.load(format!("function trouble() {trouble} end")).exec()?;
            let run = || block_on(lua.load(place).exec_async().with_limits(*limits));
            let seen = catch_unwind(AssertUnwindSafe(run)).map_or("panic".into(), |own| own.unwrap_err().to_string());
            assert!(seen.contains(ending), "{place}: {seen}");
            assert_eq!((work(&lua)?, work(&neighbour)?), (42, 42), "{place}: {ending}");
        }
        Ok(())
    })
}

#[test]
fn a_spent_isolate_says_so_until_it_is_renewed() -> Result<()> {
    let lua = LocalLua::new();
    prepare(&lua)?;
    lua.set_limits(Limits::new().reductions(5000))?;
    assert!(matches!(lua.load("while true do end").exec(), Err(Error::ReductionLimit { .. })));
    fails(work(&lua), "limit on reductions");
    lua.set_limits(Limits::new().time(Duration::ZERO))?;
    fails(work(&lua), "timeout");
    lua.set_limits(Limits::new())?;
    assert_eq!(work(&lua)?, 42);
    Ok(())
}
