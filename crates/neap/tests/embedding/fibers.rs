use crate::{Drops, block_on, each_local, fails};
use neap::{Error, Function, Limits, LocalLua, Lua, MultiValue, Result, Table, Value};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::task::{Context, Waker};
use std::time::Duration;

/// `apply(f, ...)` calls `f` below Rust frames that hold a token, and `hang()` waits there for ever.
fn prepare(lua: &LocalLua) -> Result<Drops> {
    let drops = Drops::default();
    let (for_apply, for_hang) = (drops.clone(), drops.clone());
    let apply = lua.create_fiber_function(move |_, (function, arguments): (Function, MultiValue)| {
        let _token = for_apply.token();
        function.call::<MultiValue>(arguments)
    })?;
    let hang = lua.create_fiber_function(move |lua, ()| {
        let _token = for_hang.token();
        lua.wait(std::future::pending::<()>())
    })?;
    lua.load("apply, hang = ... task = require 'neap.task'").call::<()>((apply, hang))?;
    Ok(drops)
}

fn run<R: neap::FromLuaMulti>(lua: &Lua, code: &str) -> Result<R> {
    block_on(lua.load(code).interleaved().eval_async())
}

#[test]
fn callbacks_wait_yield_and_are_preempted() -> Result<()> {
    each_local(|lua| {
        let drops = prepare(&lua)?;
        let script = "
            local done, tasks = false, {}
            task.spawn(apply, function() while not done do end end)
            for i = 1, 50 do
                tasks[i] = task.spawn(apply, apply, function(n) task.sleep(0.001) return { n }, nil, 'x' .. n end, i)
            end
            for i, each in ipairs(tasks) do
                local list, gap, text = each:join()
                assert(list[1] == i and gap == nil and text == 'x' .. i)
            end
            done = true
            local generator = coroutine.wrap(apply)
            assert(generator(function() return 2 * coroutine.yield 'out' end) == 'out')
            return apply(generator, 21)";
        assert_eq!(run::<i64>(&lua, script)?, 42);
        assert_eq!(drops.count(), 103);
        Ok(())
    })
}

#[test]
fn every_route_into_lua_may_wait() -> Result<()> {
    each_local(|lua| {
        prepare(&lua)?;
        let total = lua.create_fiber_function(|lua, (functions, proxy): (Table, Table)| {
            let mut total = proxy.get::<i64>("key")? + lua.load("task.yield() return 1").eval::<i64>()?;
            functions.for_each(|_: Value, function: Function| function.call::<i64>(()).map(|n| total += n))?;
            lua.wait(tokio::time::sleep(Duration::from_millis(1)))?;
            Ok(total + lua.wait(lua.load("task.yield() return 1").eval_async::<i64>())??)
        })?;
        lua.globals().set("total", total)?;
        let script = "
            local function slow() task.yield() collectgarbage() return 10 end
            local function sum() return total({ slow, slow, x = slow }, setmetatable({}, { __index = slow })) end
            local other = task.spawn(sum)
            return sum() + other:join()";
        assert_eq!(run::<i64>(&lua, script)?, 84);
        Ok(())
    })
}

#[test]
fn errors_pass_both_ways() -> Result<()> {
    each_local(|lua| {
        prepare(&lua)?;
        let rescue = lua.create_fiber_function(|_, f: Function| Ok(f.call::<()>(()).unwrap_err().to_string()))?;
        let parse = lua.create_fiber_function(|_, text: String| text.parse::<u8>().map_err(Error::external))?;
        lua.load("rescue, parse = ...").call::<()>((rescue, parse))?;
        let message: String = run(&lua, "function fail() task.yield() error 'late' end return rescue(fail)")?;
        assert!(message.contains("late") && message.contains("in function 'fail'"), "{message}");
        assert!(run::<()>(&lua, "apply(parse, 'x')").unwrap_err().downcast_ref::<std::num::ParseIntError>().is_some());
        fails(run::<()>(&lua, "parse {}"), "bad argument #1 to 'parse' (string expected, got table)");
        fails(run::<()>(&lua, "local function deep() apply(deep) end deep()"), "stack overflow");
        fails(lua.load("apply(task.sleep, 1)").exec(), "synchronous call");
        fails(lua.load("hang()").exec(), "synchronous call");
        fails(lua.wait(async {}), "not on a fiber");
        Ok(())
    })
}

#[test]
fn cancelling_or_killing_unwinds_the_fiber_at_once() -> Result<()> {
    each_local(|lua| {
        let drops = prepare(&lua)?;
        let counter = drops.clone();
        lua.globals().set("drops", lua.create_function(move |_, ()| Ok(counter.count()))?)?;
        let stubborn = lua.create_fiber_function::<_, _, ()>(|_, function: Function| {
            loop {
                let _ = function.call::<()>(());
            }
        })?;
        lua.globals().set("stubborn", stubborn)?;
        let script = "
            collectgarbage 'stop'
            local function spin() while true do end end
            for _, body in ipairs { hang, spin, function() task.sleep(60) end } do
                local fibers = body == hang and 2 or 1
                for _, ending in ipairs { 'cancel', 'kill' } do
                    local before, victim = drops(), task.spawn(apply, body)
                    task.sleep(0.001)
                    victim[ending](victim)
                    assert(not pcall(victim.join, victim) and drops() == before + fibers, ending)
                end
                local before = drops()
                assert(task.timeout(0.001, apply, body) == false and drops() == before + fibers)
                assert(task.timeout(0.001, stubborn, body) == false)
            end";
        run(&lua, script)
    })
}

#[test]
fn a_dropped_call_or_isolate_or_coroutine_unwinds_it_too() -> Result<()> {
    each_local(|lua| {
        let drops = prepare(&lua)?;
        let mut call = lua.load("hang()").exec_async();
        assert!(std::pin::Pin::new(&mut call).poll(&mut Context::from_waker(Waker::noop())).is_pending());
        drop(call);
        assert_eq!(drops.count(), 1);
        lua.load("coroutine.wrap(apply)(coroutine.yield)").exec()?;
        lua.gc_collect()?;
        lua.gc_collect()?;
        assert_eq!(drops.count(), 2);
        let _call = lua.load("apply(hang)").into_function()?.spawn::<()>(())?;
        lua.step(1000)?;
        drop(lua);
        assert_eq!(drops.count(), 4);
        Ok(())
    })
}

#[test]
fn limits_and_panics_end_it_and_the_isolate_goes_on() -> Result<()> {
    each_local(|lua| {
        let drops = prepare(&lua)?;
        let limited = lua.create_fiber_function(|_, (f, most): (Function, u64)| {
            Ok(matches!(
                f.call_with_limits::<()>(Limits::new().reductions(most), ()),
                Err(Error::ReductionLimit { .. })
            ))
        })?;
        let crash = lua.create_fiber_function::<_, (), ()>(|_, ()| std::panic::resume_unwind(Box::new("crash")))?;
        lua.load("limited, crash = ... function spin() while true do end end").call::<()>((limited, crash))?;
        lua.set_call_limits(Limits::new().reductions(20_000))?;
        assert!(run::<bool>(&lua, "limited(function() apply(spin) end, 100)")?);
        for code in ["apply(spin)", "apply(limited, spin, 1 << 40)"] {
            assert!(matches!(run::<()>(&lua, code), Err(Error::ReductionLimit { .. })));
            assert!(matches!(lua.load(code).exec(), Err(Error::ReductionLimit { .. })));
        }
        let panic = catch_unwind(AssertUnwindSafe(|| run::<()>(&lua, "pcall(apply, crash)"))).unwrap_err();
        assert_eq!((panic.downcast_ref(), drops.count()), (Some(&"crash"), 6));
        assert_eq!(run::<i64>(&lua, "apply(math.abs, -1)")?, 1);
        Ok(())
    })
}

#[test]
fn it_does_not_pause_while_something_is_lent_or_another_isolate_is_entered() -> Result<()> {
    each_local(|lua| {
        prepare(&lua)?;
        let lending = lua.create_fiber_function(|lua, f: Function| lua.lend(&mut 0, || f.call::<Value>(())))?;
        let visiting = lua.create_fiber_function(|_, f: Function| {
            let other = Lua::new();
            other.create_function(move |_, ()| f.call::<i64>(()))?.call::<i64>(())
        })?;
        lua.load("lending, visiting = ...").call::<()>((lending, visiting))?;
        for function in ["lending", "visiting"] {
            fails(run::<()>(&lua, &format!("{function}(function() task.sleep(1) end)")), "synchronous call");
            let nested =
                format!("apply({function}, function() collectgarbage() return apply({function}, os.time) end)");
            assert!(run::<i64>(&lua, &nested)? > 0);
        }
        Ok(())
    })
}
