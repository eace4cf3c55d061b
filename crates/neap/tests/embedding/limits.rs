use crate::functions::add_apply;
use crate::{each, fails};
use neap::{Error, Limits, Lua, Result, Table, Value};
use std::time::Duration;

const ENDLESS: [&str; 11] = [
    "spin()",
    "while true do pcall(spin) end",
    "xpcall(error, spin)",
    "local _ <close> = setmetatable({}, { __close = spin })",
    "setmetatable({}, { __gc = spin }) collectgarbage()",
    "coroutine.wrap(spin)()",
    "table.sort({ 1, 2, 3 }, spin)",
    "('a'):rep(40):find(('a*'):rep(40) .. 'b%1')",
    "load(function() return ' ' end)",
    "while true do pcall(apply, pcall, apply, spin) end",
    "task.shield(task.atomic, spin)",
];

fn prepare(lua: &Lua) -> Result<()> {
    add_apply(lua)?;
    lua.load("task = require 'neap.task' function spin() while true do end end").exec()
}

/// Runs it synchronously, and then as a task.
fn both_ways(lua: &Lua, code: &str) -> Result<[Result<()>; 2]> {
    let first = lua.load(code).exec();
    let mut call = lua.load(code).exec_async().start()?;
    while lua.step(10_000)? {}
    Ok([first, call.try_take().expect("it has ended")])
}

#[test]
fn reductions_end_any_script() -> Result<()> {
    each(|lua| {
        prepare(&lua)?;
        lua.set_call_limits(Limits::new().reductions(3000))?;
        for code in ENDLESS {
            for outcome in both_ways(&lua, code)? {
                assert!(matches!(outcome, Err(Error::ReductionLimit { .. })), "{code}: {outcome:?}");
            }
        }
        assert_eq!(lua.dump_tasks()?, "");
        Ok(())
    })
}

#[test]
fn time_ends_any_script() -> Result<()> {
    let lua = Lua::new();
    prepare(&lua)?;
    lua.set_call_limits(Limits::new().time(Duration::from_millis(3)))?;
    for code in ENDLESS {
        for outcome in both_ways(&lua, code)? {
            assert!(matches!(outcome, Err(Error::Timeout { .. })), "{code}: {outcome:?}");
        }
    }
    Ok(())
}

#[test]
fn limits_hold_through_every_entry() -> Result<()> {
    let lua = Lua::new();
    prepare(&lua)?;
    lua.set_call_limits(Limits::new().reductions(10_000))?;
    let code = "setmetatable({}, { __index = spin, __newindex = spin, __len = spin, __tostring = spin, __gc = spin })";
    let table: Table = lua.load(code).eval()?;
    fails(table.get::<Value>(1), "reductions");
    fails(table.set(1, 1), "reductions");
    fails(table.len(), "reductions");
    fails(Value::Table(table.clone()).to_string(), "reductions");
    fails(lua.create_thread(lua.globals().get("spin")?)?.resume::<()>(()), "in function 'spin'");
    fails(lua.load("error(...)").call::<()>(table), "is a table value");
    fails(lua.gc_collect(), "reductions");
    // Dropping the isolate must end too.
    lua.load(format!("kept = {code}")).exec()
}

#[test]
fn a_calls_tasks_spend_its_reductions_and_no_other_calls() -> Result<()> {
    let lua = Lua::new();
    prepare(&lua)?;
    let crowd = lua.load("for _ = 1, 5 do task.spawn(spin) end").exec_async();
    let mut crowd = crowd.with_limits(Limits::new().reductions(54_321)).start()?;
    let mut other = lua.load("for _ = 1, 1e5 do end").exec_async().start()?;
    while lua.step(10_000)? {}
    fails(crowd.try_take().unwrap(), "reductions");
    assert_eq!(crowd.reductions(), 54_321);
    other.try_take().unwrap()
}

#[test]
fn the_isolates_own_limits_last_until_they_are_renewed() -> Result<()> {
    let lua = Lua::new();
    for (limits, word) in
        [(Limits::new().reductions(1500), "reductions"), (Limits::new().time(Duration::ZERO), "timeout")]
    {
        lua.set_limits(limits)?;
        let _ = lua.load("for _ = 1, 1000 do end").exec();
        fails(lua.load("for _ = 1, 1000 do end").exec(), word);
        both_ways(&lua, "")?.into_iter().for_each(|outcome| fails(outcome, word));
        lua.set_limits(Limits::new())?;
        lua.load("for _ = 1, 10000 do end").exec()?;
    }
    Ok(())
}

#[test]
fn memory_is_bounded_however_it_is_asked_for() -> Result<()> {
    const LIMIT: usize = 1 << 20;
    for code in [
        "local t = {} for i = 1, 1e9 do t[i] = i end",
        "local t = {} for i = 1, 1e9 do t[-i] = i end",
        "local t while true do t = { t } end",
        "local s = 'x' while true do s = s .. s end",
        "('x'):rep(1e9)",
        "local s = ('x'):rep(2e5) s:gsub('.', s)",
        "local s, t = ('x'):rep(2e5), {} for i = 1, 1e3 do t[i] = s end table.concat(t)",
        "string.pack('c1000000000', '')",
        "local function f() return 1 + f() end f()",
        "load(function() return ('x'):rep(1000) end); ('x'):rep(1e9)",
        "apply(function() local t while true do t = { t } end end)",
        "local t while true do pcall(function() while true do t = { t } end end) end",
    ] {
        let lua = Lua::new();
        prepare(&lua)?;
        lua.set_limits(Limits::new().memory(LIMIT))?;
        for outcome in both_ways(&lua, code)? {
            assert!(matches!(outcome, Err(Error::MemoryError(_))), "{code}: {outcome:?}");
        }
        assert!(lua.statistics()?.peak_bytes < 3 * LIMIT, "{code}: {:?}", lua.statistics());
        lua.load("local s = ('x'):rep(3e5)").exec()?;
    }
    Ok(())
}

#[test]
fn a_memory_limit_ignores_garbage_and_can_be_caught() -> Result<()> {
    let lua = Lua::new();
    lua.set_call_limits(Limits::new().memory(200_000))?;
    lua.load("collectgarbage('stop') for i = 1, 1e5 do kept = { i } end for _ = 1, 50 do kept = ('x'):rep(6e4) end")
        .exec()?;
    let code = "local _, message = pcall(function() local t while true do t = { t } end end) return message, #{ 1 }";
    assert_eq!(lua.load(code).eval::<(String, i64)>()?, ("not enough memory".into(), 1));
    fails(lua.load("local function grow() return ('x'):rep(1e6), 1 end grow()").exec(), "in local 'grow'");
    lua.create_string(vec![0; 1 << 20]).map(drop)
}

#[test]
fn each_of_a_row_of_short_calls_has_its_own_limits_and_task() -> Result<()> {
    each(|lua| {
        let spin: neap::Function = lua.load("return function(n) for _ = 1, n do end return n end").call(())?;
        for _ in 0..100 {
            assert_eq!(spin.call::<i64>(50)?, 50);
            assert_eq!(spin.call_with_limits::<i64>(Limits::new().reductions(100), 50)?, 50);
        }
        spin.call::<i64>(1)?;
        let outcome = spin.call_with_limits::<i64>(Limits::new().reductions(20), 50);
        assert!(matches!(outcome, Err(Error::ReductionLimit { .. })));

        let current: neap::Function = lua.load("return require('neap.task').current").call(())?;
        let (first, second) = (current.call::<neap::Value>(())?, current.call::<neap::Value>(())?);
        assert!(lua.load("local a, b = ... return a ~= b and a:status() == 'done'").call::<bool>((first, second))?);

        lua.set_limits(Limits::new().reductions(1000))?;
        assert!((10..=20).contains(&(0..100).take_while(|_| spin.call::<i64>(50).is_ok()).count()));
        Ok(())
    })
}

#[test]
fn a_source_longer_than_the_memory_limit_is_refused_before_it_is_compiled() -> Result<()> {
    let lua = Lua::new();
    lua.set_limits(Limits::new().memory(1 << 20))?;
    // Compiling would report the syntax error.
    let source = "?".repeat((1 << 20) + 1);
    assert!(matches!(lua.load(&source).exec(), Err(Error::MemoryError(message)) if message.contains("1048577 bytes")));
    assert!(matches!(lua.load(&source[1..]).exec(), Err(Error::SyntaxError { .. })));
    assert_eq!(lua.load("1 + 1").eval::<i64>()?, 2);
    Ok(())
}

#[test]
fn a_value_with_shared_parts_cannot_fill_the_hosts_memory() -> Result<()> {
    use std::collections::HashMap;
    let lua = Lua::new();
    let repeated = "local item, count = ... local all = {} for i = 1, count do all[i] = item end return all";
    let repeated = |item: neap::Value, count: usize| lua.load(repeated).call::<neap::Value>((item, count));
    let strings = repeated(lua.pack("x".repeat(100_000))?, 10_000)?;
    fails(lua.unpack::<Vec<String>>(strings.clone()), "unfolds too far");
    fails(lua.unpack::<HashMap<i64, neap::BString>>(strings.clone()), "unfolds too far");
    fails(lua.load("return table.unpack(...)").call::<neap::Variadic<String>>(strings), "unfolds too far");
    let square = repeated(repeated(lua.pack("x".repeat(1000))?, 500)?, 500)?;
    fails(lua.unpack::<Vec<Vec<String>>>(square), "unfolds too far");
    assert_eq!(lua.unpack::<Vec<Vec<i64>>>(repeated(repeated(lua.pack(1)?, 100)?, 100)?)?.len(), 100);
    Ok(())
}

#[test]
fn copying_a_host_functions_arguments_is_charged() -> Result<()> {
    let lua = Lua::new();
    lua.set_call_limits(Limits::new().reductions(100_000))?;
    lua.globals().set("text", lua.create_function(|_, _: String| Ok(()))?)?;
    lua.globals().set("list", lua.create_function(|_, _: Vec<i64>| Ok(()))?)?;
    for (function, argument) in [("text", "('x'):rep(1e5)"), ("list", "{ ('x'):rep(2000):byte(1, -1) }")] {
        let script = format!("local given = {argument} for _ = 1, 1000 do {function}(given) end");
        fails(lua.load(script).exec(), "limit on reductions");
    }
    Ok(())
}
