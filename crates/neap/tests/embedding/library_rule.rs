use crate::each;
use neap::{Error, Function, Limits, Lua, Result};

/// Keeps its sum in an upvalue, so two calls at once spoil each other.
const SUMMER: &str = "local sum return function(n) sum = 0 for _ = 1, n do sum = sum + 1 end return sum end";

fn summer(lua: &Lua) -> Result<Function> {
    lua.load(SUMMER).call(())
}

#[test]
fn a_synchronous_call_first_runs_the_holder_out() -> Result<()> {
    each(|lua| {
        let sum = summer(&lua)?;
        let (mut first, mut second) = (sum.spawn::<i64>(50_000)?, sum.spawn::<i64>(30_000)?);
        lua.step(100)?;
        assert!(first.try_take().is_none());
        assert_eq!(sum.call::<i64>(5)?, 5);
        assert!(second.try_take().is_none(), "it does not wait for the other waiters");
        while lua.step(10_000)? {}
        assert_eq!((first.try_take().unwrap()?, second.try_take().unwrap()?), (50_000, 30_000));
        Ok(())
    })
}

#[test]
fn limits_end_the_wait_for_an_endless_holder() -> Result<()> {
    each(|lua| {
        let sum = summer(&lua)?;
        let (mut endless, _waiting) = (sum.spawn::<i64>(i64::MAX)?, sum.spawn::<i64>(1)?);
        lua.step(100)?;
        let outcome = sum.call_with_limits::<i64>(Limits::new().reductions(30_000), 5);
        assert!(matches!(outcome, Err(Error::ReductionLimit { .. })));
        let outcome = sum.call_with_limits::<i64>(Limits::new().time(std::time::Duration::from_millis(2)), 5);
        assert!(matches!(outcome, Err(Error::Timeout { .. })));
        assert!(endless.try_take().is_none());
        endless.kill();
        assert_eq!(sum.call::<i64>(5)?, 5);
        Ok(())
    })
}

#[test]
fn a_lone_task_that_is_paused_holds_its_library_too() -> Result<()> {
    each(|lua| {
        let sum = summer(&lua)?;
        let mut first = sum.spawn::<i64>(50_000)?;
        lua.step(100)?;
        assert_eq!(sum.call::<i64>(5)?, 5);
        while lua.step(10_000)? {}
        assert_eq!(first.try_take().unwrap()?, 50_000);
        Ok(())
    })
}

#[test]
fn chunks_with_one_name_are_separate_libraries() -> Result<()> {
    each(|lua| {
        let (_endless, mut quick) = (summer(&lua)?.spawn::<i64>(i64::MAX)?, summer(&lua)?.spawn::<i64>(5)?);
        lua.step(50_000)?;
        assert_eq!(quick.try_take().unwrap()?, 5);
        assert_eq!(summer(&lua)?.call::<i64>(7)?, 7);
        Ok(())
    })
}

fn relay(lua: &Lua) -> Result<Function> {
    lua.create_function(|_, (function, argument): (Function, i64)| function.call::<i64>(argument))
}

fn finish(lua: &Lua) -> Result<()> {
    while lua.step(10_000)? {}
    Ok(())
}

#[test]
fn a_callback_first_runs_the_holder_out() -> Result<()> {
    each(|lua| {
        let (sum, relay) = (summer(&lua)?, relay(&lua)?);
        // The first callback has native frames below it, and the later ones have none.
        for _ in 0..3 {
            let (mut holder, mut caller) = (sum.spawn::<i64>(30_000)?, relay.spawn::<i64>((&sum, 5))?);
            finish(&lua)?;
            assert_eq!((holder.try_take().unwrap()?, caller.try_take().unwrap()?), (30_000, 5));
        }
        let mut holder = sum.spawn::<i64>(30_000)?;
        lua.step(100)?;
        assert_eq!(relay.call::<i64>((&sum, 5))?, 5);
        finish(&lua)?;
        assert_eq!((holder.try_take().unwrap()?, lua.statistics()?.library_cycles), (30_000, 0));
        Ok(())
    })
}

#[test]
fn limits_end_a_callbacks_wait() -> Result<()> {
    each(|lua| {
        let (sum, relay) = (summer(&lua)?, relay(&lua)?);
        let (endless, limits) = (sum.spawn::<i64>(i64::MAX)?, Limits::new().reductions(30_000));
        let mut caller = relay.call_async::<i64>((&sum, 5)).with_limits(limits).start()?;
        lua.step(100_000)?;
        assert!(matches!(caller.try_take(), Some(Err(Error::ReductionLimit { .. }))));

        let impatient = lua.create_function(move |_, sum: Function| {
            Ok(matches!(sum.call_with_limits::<i64>(limits, 5), Err(Error::ReductionLimit { .. })))
        })?;
        assert!(impatient.call::<bool>(&sum)?);
        endless.kill();
        assert_eq!(relay.call::<i64>((&sum, 5))?, 5);
        Ok(())
    })
}

#[test]
fn the_holder_may_end_the_task_that_waits_in_a_callback() -> Result<()> {
    each(|lua| {
        lua.load("task = require 'neap.task'").exec()?;
        let library = "return function(n) for _ = 1, n do end if n > 5 then waiter[ending](waiter) waiter = nil \
            collectgarbage() for _ = 1, n do end end return n end";
        let (work, relay): (Function, _) = (lua.load(library).call(())?, relay(&lua)?);
        for ending in ["kill", "cancel", "kill"] {
            lua.globals().set("ending", ending)?;
            let mut holder = work.spawn::<i64>(25_000)?;
            let code = "waiter = task.current() local relay, work = ... return relay(work, 5)";
            let mut waiter = lua.load(code).call_async::<i64>((&relay, &work)).start()?;
            finish(&lua)?;
            assert_eq!(holder.try_take().unwrap()?, 25_000);
            let error = waiter.try_take().unwrap().unwrap_err();
            assert!(
                matches!((ending, &error), ("kill", neap::Error::Killed) | ("cancel", neap::Error::Cancelled)),
                "{error}"
            );
        }
        Ok(())
    })
}

#[test]
fn callbacks_into_each_others_libraries_do_not_deadlock() -> Result<()> {
    const LIBRARY: &str = "local relay = ... return function(other) \
        if other == 0 then return 1 end for _ = 1, 15000 do end return relay(other, 0) end";
    each(|lua| {
        let relay = relay(&lua)?;
        let libraries = (0..6).map(|_| lua.load(LIBRARY).call(&relay)).collect::<Result<Vec<Function>>>()?;
        let start = |index: usize| libraries[index].spawn::<i64>(&libraries[(index + 1) % libraries.len()]);
        let calls = (0..libraries.len()).map(start).collect::<Result<Vec<_>>>()?;
        finish(&lua)?;
        assert_eq!(calls.into_iter().map(|mut call| call.try_take().unwrap()).sum::<Result<i64>>()?, 6);
        assert!(lua.statistics()?.library_cycles > 0);
        Ok(())
    })
}
