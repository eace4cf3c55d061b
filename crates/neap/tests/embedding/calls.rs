use crate::{Drops, each, fails};
use neap::{AsyncCall, Error, Function, Limits, Lua, LuaOptions, Result};
use std::time::Duration;
use tokio::time::{sleep, timeout};

const MS: Duration = Duration::from_millis(1);

fn with_tasks(lua: Lua) -> Result<Lua> {
    let code = "task = require 'neap.task' log = ''
        function note(text) return setmetatable({}, { __close = function() log = log .. text end }) end";
    lua.load(code).exec().map(|()| lua)
}

/// Defines `hang()`, whose future holds a token for ever.
fn add_hang(lua: &Lua) -> Result<Drops> {
    let drops = Drops::default();
    let own = drops.clone();
    let hang = lua.create_async_function(move |_, ()| {
        let token = own.token();
        async move {
            let _token = token;
            std::future::pending::<Result<()>>().await
        }
    })?;
    lua.globals().set("hang", hang).map(|()| drops)
}

#[tokio::test]
async fn many_calls_wait_at_once() -> Result<()> {
    for options in [LuaOptions::new(), LuaOptions::new().stress().slice(7)] {
        let lua = with_tasks(Lua::new_with(options))?;
        let later = lua.create_async_function(|lua, (n, twice): (u64, Function)| async move {
            sleep(MS * (n % 5) as u32).await;
            lua.create_sequence_from([twice.call::<u64>(n)?, twice.call_async(n).await?])
        })?;
        let code = "local later, n = ... task.sleep(n % 3 / 1000)
            local t = later(n, function(m) return #{ m } * 2 * m end) return t[1] + t[2]";
        let function = lua.load(code).into_function()?;
        let calls: Vec<_> = (0..100).map(|n| tokio::spawn(function.call_async::<u64>((&later, n)))).collect();
        for (n, call) in (0..).zip(calls) {
            assert_eq!(call.await.unwrap()?, 4 * n);
        }
    }
    Ok(())
}

#[tokio::test]
async fn an_endless_script_lets_the_executor_run() -> Result<()> {
    let lua = Lua::new();
    for code in ["while true do end", "local yield = require('neap.task').yield while true do yield() end"] {
        assert!(timeout(5 * MS, lua.load(code).exec_async()).await.is_err());
    }
    lua.run().await
}

#[tokio::test]
async fn tokios_timers_fire_while_a_spawned_script_spins() -> Result<()> {
    let lua = Lua::new();
    let spinner = tokio::spawn(lua.load("turns = 0 while true do turns = turns + 1 end").exec_async());
    let mut seen = 0;
    while seen < 1_000_000 {
        tokio::time::sleep(MS).await;
        seen = lua.globals().get::<Option<i64>>("turns")?.unwrap_or(0);
    }
    assert!(!spinner.is_finished());
    lua.interrupt_handle()?.kill();
    assert!(matches!(spinner.await.unwrap(), Err(Error::Killed)));
    Ok(())
}

#[tokio::test]
async fn another_executor_may_block_one_of_tokios_threads() -> Result<()> {
    struct Unpark(std::thread::Thread);
    impl std::task::Wake for Unpark {
        fn wake(self: std::sync::Arc<Self>) {
            self.0.unpark();
        }
    }
    let (lua, waker) = (Lua::new(), std::sync::Arc::new(Unpark(std::thread::current())).into());
    let mut call = std::pin::pin!(lua.load("for _ = 1, 3000000 do end").exec_async());
    while call.as_mut().poll(&mut std::task::Context::from_waker(&waker))?.is_pending() {
        std::thread::park();
    }
    Ok(())
}

#[tokio::test]
async fn a_call_ends_when_its_tasks_have_but_not_its_daemons() -> Result<()> {
    let lua = with_tasks(Lua::new())?;
    let code = "task.spawn(function() task.sleep(0.002) log = log .. 'child ' end)
        gate = task.channel() task.daemon(function() gate:recv() log = log .. 'daemon' end)";
    lua.load(code).exec_async().await?;
    assert_eq!(lua.load("log").eval::<String>()?, "child ");
    assert!(lua.dump_tasks()?.contains("waiting to receive"));
    let (ran, sent) = tokio::join!(lua.run(), async { lua.load("gate:send(1)").exec() });
    assert_eq!(ran.and(sent).and_then(|()| lua.load("log").eval::<String>())?, "child daemon");
    Ok(())
}

#[tokio::test]
async fn an_error_cancels_the_rest_of_its_call() -> Result<()> {
    let lua = with_tasks(Lua::new())?;
    let code = "task.spawn(function() local _ <close> = note('closed') task.sleep(99) end) task.yield() error('oops')";
    fails(lua.load(code).exec_async().await, "oops\nstack traceback:");
    assert_eq!(lua.load("log").eval::<String>()?, "closed");
    Ok(())
}

#[tokio::test]
async fn time_includes_waiting() -> Result<()> {
    let lua = with_tasks(Lua::new())?;
    let drops = add_hang(&lua)?;
    for code in ["task.sleep(99)", "task.channel():recv()", "local _ <close> = note('closed') hang()"] {
        fails(lua.load(code).exec_async().with_limits(Limits::new().time(20 * MS)).await, "timeout");
    }
    assert_eq!((drops.count(), lua.load("log").eval::<String>()?), (1, "".into()));
    Ok(())
}

#[test]
fn dropping_a_call_drops_its_futures_at_once_and_cleans_up_later() -> Result<()> {
    each(|lua| {
        let lua = with_tasks(lua)?;
        let drops = add_hang(&lua)?;
        for (end, count) in [(drop as fn(AsyncCall<()>), 2), (AsyncCall::kill, 4)] {
            let call = lua.load("local _ <close> = note('closed') task.spawn(hang) hang()").exec_async().start()?;
            lua.step(1000)?;
            end(call);
            assert_eq!(drops.count(), count);
            lua.step(1000)?;
            assert_eq!((lua.load("log").eval::<String>()?, lua.dump_tasks()?), ("closed".into(), "".into()));
        }
        Ok(())
    })
}

#[test]
fn a_cancelled_call_tells_when_its_clean_up_is_over() -> Result<()> {
    each(|lua| {
        let lua = with_tasks(lua)?;
        let drops = add_hang(&lua)?;
        let code = "gate = task.channel() task.spawn(hang)
            local _ <close> = setmetatable({}, { __close = function() log = gate:recv() end }) hang()";
        let mut call = lua.load(code).exec_async().start()?;
        lua.step(1000)?;
        call.cancel();
        assert_eq!(drops.count(), 2);
        lua.step(1000)?;
        call.cancel();
        assert!(call.try_take().is_none());
        lua.load("gate:send 'closed'").exec()?;
        lua.step(1000)?;
        assert!(matches!(call.try_take(), Some(Err(Error::Cancelled))));
        assert_eq!((lua.load("log").eval::<String>()?, lua.dump_tasks()?), ("closed".into(), "".into()));
        Ok(())
    })
}

#[test]
fn endless_clean_up_can_still_be_killed() -> Result<()> {
    each(|lua| {
        let lua = with_tasks(lua)?;
        let code = "local _ <close> = setmetatable({}, { __close = function() while true do end end }) task.sleep(99)";
        let mut call = lua.load(code).exec_async().start()?;
        lua.step(1000)?;
        call.cancel();
        assert!(lua.step(1000)?);
        call.kill();
        assert!(!lua.step(1000)?);
        Ok(())
    })
}

#[tokio::test]
async fn a_call_may_be_cancelled_before_its_start_or_after_its_end() -> Result<()> {
    let lua = with_tasks(Lua::new())?;
    let mut early = lua.load("log = 'ran'").exec_async();
    early.cancel();
    assert!(matches!(early.await, Err(Error::Cancelled)));
    let mut late = lua.load("log").eval_async::<String>().start()?;
    lua.step(1000)?;
    late.cancel();
    assert_eq!(late.await?, "");
    Ok(())
}

#[test]
fn a_cancellation_from_a_host_function_spares_the_next_call() -> Result<()> {
    each(|lua| {
        let lua = with_tasks(lua)?;
        let mut kept = lua.load("return 1").eval_async::<i64>().start()?;
        lua.step(1000)?;
        let replace = lua.create_function(|lua, next: Function| {
            lua.with_lent(|kept: &mut AsyncCall<i64>| {
                kept.cancel();
                assert_eq!(kept.try_take().unwrap()?, 1);
                next.spawn(()).map(|call| *kept = call)
            })?
        })?;
        lua.lend(&mut kept, || lua.load("(...)(function() return 2 end)").call::<()>(replace))?;
        lua.step(1000)?;
        assert_eq!(kept.try_take().unwrap()?, 2);
        Ok(())
    })
}

#[test]
fn a_synchronous_call_cannot_wait() -> Result<()> {
    each(|lua| {
        let lua = with_tasks(lua)?;
        let drops = add_hang(&lua)?;
        for code in ["task.sleep(1)", "task.yield()", "hang()", "task.spawn(type, 1):join()"] {
            fails(lua.load(code).exec(), "attempt to wait inside a synchronous call (the host must use call_async");
        }
        assert_eq!(drops.count(), 1);
        assert!(matches!(lua.load("task.current():kill() log = 'alive'").exec(), Err(Error::Killed)));
        lua.load("assert(log == '')").exec()
    })
}

#[tokio::test]
async fn another_thread_cancels_or_kills() -> Result<()> {
    let lua = with_tasks(Lua::new())?;
    let handle = lua.interrupt_handle()?;
    let request = move |_: &Lua, kills: bool| {
        let handle = handle.clone();
        std::thread::spawn(move || if kills { handle.kill() } else { handle.cancel() });
        Ok(())
    };
    lua.globals().set("request", lua.create_function(request)?)?;
    let spin = lua.load("local _ <close> = note('s') request(...) while true do end").into_function()?;
    let wait = lua.load("local _ <close> = note('w') request(...) task.sleep(99)").into_function()?;
    for kills in [false, true] {
        for outcome in [spin.call::<()>(kills), spin.call_async(kills).await, wait.call_async(kills).await] {
            assert!(
                matches!((kills, &outcome), (true, Err(Error::Killed)) | (false, Err(Error::Cancelled))),
                "{outcome:?}"
            );
        }
    }
    lua.interrupt_handle()?.kill();
    assert_eq!(lua.load("for _ = 1, 1e5 do end return log").eval::<String>()?, "ssw");
    Ok(())
}

#[tokio::test]
async fn a_call_learns_that_its_isolate_is_gone() -> Result<()> {
    let lua = Lua::new();
    let drops = add_hang(&lua)?;
    let call = tokio::spawn(lua.load("hang()").exec_async());
    tokio::task::yield_now().await;
    drop(lua);
    assert_eq!(drops.count(), 1);
    assert!(matches!(call.await.unwrap(), Err(Error::IsolateDropped)));
    Ok(())
}

#[tokio::test]
async fn a_futures_panic_reaches_the_call() -> Result<()> {
    let lua = Lua::new();
    let explode = lua.create_async_function::<_, _, _, ()>(|_, ()| async {
        tokio::task::yield_now().await;
        std::panic::resume_unwind(Box::new(()))
    })?;
    assert!(tokio::spawn(lua.load("pcall(...)").call_async::<()>(explode)).await.unwrap_err().is_panic());
    lua.load("").exec_async().await
}

#[test]
fn a_chunk_is_a_library_unless_it_is_interleaved() -> Result<()> {
    let code = "local scratch return function(n) scratch = n for _ = 1, 3e4 do end return scratch end";
    let lua = Lua::new();
    for (chunk, first) in [(lua.load(code), 1), (lua.load(code).interleaved(), 2)] {
        let function: Function = chunk.eval()?;
        let mut calls = [function.spawn::<i64>(1)?, function.spawn(2)?];
        while lua.step(10_000)? {}
        assert_eq!(calls[0].try_take().unwrap()?, first);
    }
    Ok(())
}

#[test]
fn a_file_may_start_with_a_byte_order_mark_and_an_interpreter_line() -> Result<()> {
    let (lua, path) = (Lua::new(), std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("with a preamble.lua"));
    std::fs::write(&path, b"\xef\xbb\xbf#!/usr/bin/env neap\r\nreturn select(2, pcall(function() error 'here' end))")?;
    let message: String = lua.load(path).eval()?;
    assert!(message.ends_with("preamble.lua:2: here"), "{message}");
    Ok(())
}

#[test]
fn a_cancellation_passes_through_a_host_function() -> Result<()> {
    const SCRIPT: &str = "
        local task, apply = require 'neap.task', ...
        local child
        child = task.spawn(apply, function() child:cancel() while true do end end)
        local _, error = pcall(child.join, child)
        return child:status(), error.kind";
    crate::each_local(|lua| {
        let call = |function: neap::Function| function.call::<()>(());
        for apply in [
            lua.create_function(move |_, function| call(function))?,
            lua.create_function(move |_, function| neap::ErrorContext::context(call(function), "in a callback"))?,
            lua.create_fiber_function(move |_, function| call(function))?,
            lua.create_async_function(|_, function: neap::Function| function.call_async::<()>(()))?,
        ] {
            let (status, kind): (String, String) = crate::block_on(lua.load(SCRIPT).call_async(apply))?;
            assert_eq!([status, kind], ["cancelled"; 2]);
        }
        Ok(())
    })
}

#[test]
fn a_shield_covers_a_host_functions_callback() -> Result<()> {
    const SCRIPT: &str = "
        local task, apply = require 'neap.task', ...
        local function work() child:cancel() for _ = 1, 1e6 do end done = done + 1 end
        local function closing() local _ <close> = setmetatable({}, { __close = function() apply(work) end }) end
        done = 0
        for _, body in ipairs { function() task.shield(apply, work) end, closing } do
            child = task.spawn(function() body() while true do end end)
            assert(not pcall(child.join, child) and child:status() == 'cancelled')
        end
        return done";
    crate::each_local(|lua| {
        let apply = lua.create_function(|_, function: neap::Function| function.call::<()>(()))?;
        assert_eq!(crate::block_on(lua.load(SCRIPT).call_async::<i64>(apply))?, 2);
        Ok(())
    })
}

#[test]
fn an_error_that_keeps_passing_through_the_host_keeps_its_first_cause() -> Result<()> {
    let lua = Lua::new();
    let fail = lua.create_function(|_, ()| "x".parse::<u8>().map_err(neap::Error::external))?;
    let apply = lua.create_function(|_, f: neap::Function| neap::ErrorContext::context(f.call::<()>(()), "again"))?;
    let script = "local fail, apply = ... local _, last = pcall(fail)
        for _ = 1, 5e4 do _, last = pcall(apply, function() error(last) end) end
        assert(#tostring(last) < 1e5) error(last)";
    let error = lua.load(script).call::<()>((fail, apply)).unwrap_err();
    assert!(error.chain().count() <= 101 && error.downcast_ref::<std::num::ParseIntError>().is_some());
    Ok(())
}

#[test]
fn the_texts_of_a_hosts_errors_count_towards_the_memory_limit() -> Result<()> {
    let lua = Lua::new_with(neap::LuaOptions::new().limits(neap::Limits::new().memory(4 << 20)));
    let apply = lua.create_function(|_, f: neap::Function| neap::ErrorContext::context(f.call::<()>(()), "again"))?;
    let script = "local apply, long, kept = ..., ('x'):rep(1e5), {}
        for n = 1, 1000 do kept[n] = select(2, pcall(apply, function() error(long, 0) end)) end";
    assert!(matches!(lua.load(script).call::<()>(apply), Err(neap::Error::MemoryError(_))));
    Ok(())
}

#[test]
fn a_hosts_error_that_names_no_source_is_bounded_too() -> Result<()> {
    #[derive(Debug)]
    struct Hook(neap::Error);
    impl std::error::Error for Hook {}
    impl std::fmt::Display for Hook {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            self.0.fmt(formatter)
        }
    }
    let lua = Lua::new_with(neap::LuaOptions::new().limits(neap::Limits::new().memory(4 << 20)));
    let apply = |_: &Lua, f: neap::Function| f.call::<()>(()).map_err(|error| neap::Error::external(Hook(error)));
    let script = "local apply, last = ..., 'first'
        for _ = 1, 2e4 do _, last = pcall(apply, function() error(last) end) end
        return #tostring(last)";
    assert!(lua.load(script).call::<usize>(lua.create_function(apply)?)? < 1 << 20);
    Ok(())
}

#[test]
fn copies_of_a_long_error_do_not_unfold_without_bound() -> Result<()> {
    let lua = Lua::new();
    let fail = lua.create_function(|_, text: String| Err::<(), _>(neap::Error::DeserializeError(text)))?;
    let count = lua.create_function(|_, values: neap::MultiValue| Ok(values.len()))?;
    let script = "local fail, count = ...
        local all, _, long = {}, pcall(fail, ('x'):rep(1 << 20))
        for n = 1, 1000 do all[n] = long end
        count(table.unpack(all))";
    crate::fails(lua.load(script).call::<()>((fail, count)), "unfolds too far");
    Ok(())
}

#[test]
fn a_recursive_conversion_stops_at_a_cycle() -> Result<()> {
    #[derive(Debug)]
    struct Depth(usize);
    impl neap::FromLua for Depth {
        fn from_lua(value: neap::Value, lua: &Lua) -> Result<Depth> {
            let next: Option<Depth> = neap::Table::from_lua(value, lua)?.get("next")?;
            Ok(Depth(next.map_or(1, |next| next.0 + 1)))
        }
    }
    let lua = Lua::new();
    crate::fails(lua.load("local t = {} t.next = t return t").eval::<Depth>(), "in a cycle");
    assert_eq!(lua.load("local t for _ = 1, 100 do t = { next = t } end return t").eval::<Depth>()?.0, 100);
    Ok(())
}
