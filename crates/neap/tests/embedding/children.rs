//! `neap.isolate` under a host.

use crate::fails;
use neap::{ClockKind, CompiledChunk, Error, Limits, Lua, LuaOptions, Output, Result, Rights};
use std::sync::mpsc::channel;
use std::time::Duration;
use tokio::runtime::Handle;

fn parent(options: LuaOptions) -> Result<Lua> {
    let lua = Lua::new_with(options.grant(Rights::ISOLATES));
    lua.load("isolate, task = require 'neap.isolate', require 'neap.task'").exec()?;
    Ok(lua)
}

async fn until_no_child_is_left() {
    while Handle::current().metrics().num_alive_tasks() > 0 {
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn a_child_has_its_parents_rights_sink_and_resolver() -> Result<()> {
    fails(Lua::new().load("require 'neap.isolate'").exec(), "not found");
    let (lua, (sender, receiver)) = (parent(LuaOptions::new().grant(Rights::ENVIRONMENT))?, channel());
    let (units, thread) = (CompiledChunk::new("=units", "return { km = 1000 }")?, std::thread::current().id());
    lua.set_resolver(move |_| Ok(Some(units.clone())))?;
    lua.set_output(1000, move |output| {
        assert_eq!(std::thread::current().id(), thread, "it runs on the host's runtime");
        if let Output::Text(text) = output {
            sender.send(text.to_vec()).unwrap();
        }
    })?;
    let code = "local units = require 'units'
        isolate.spawn(function() print(units.km, io.open, type(os.getenv)) end):join() io.write 'end'";
    lua.load(code).exec_async().await?;
    assert_eq!(receiver.try_iter().collect::<Vec<_>>(), [&b"1000\tnil\tfunction\n"[..], b"end"]);
    let host = lua.create_function(|_, ()| Ok(()))?;
    fails(lua.load("isolate.spawn(...)").call_async::<()>(host).await, "cannot copy a built-in or host function");
    Ok(())
}

#[tokio::test]
async fn children_spend_the_limits_of_their_call() -> Result<()> {
    let lua = parent(LuaOptions::new())?;
    let run = |code, limits| lua.load(code).exec_async().with_limits(limits);
    let spin = "while true do local child = isolate.spawn 'while true do end' pcall(child.join, child) end";
    assert!(matches!(run(spin, Limits::new().reductions(200_000)).await, Err(Error::ReductionLimit { .. })));
    assert!(matches!(run(spin, Limits::new().time(Duration::from_millis(10))).await, Err(Error::Timeout { .. })));
    let hoard = "isolate.spawn('local t = {} while true do t = { t } end'):join()";
    fails(run(hoard, Limits::new().memory(1 << 20)).await, "memory");
    let flood = "local c = isolate.channel(math.huge) while true do c:send 'x' end";
    assert!(matches!(run(flood, Limits::new().memory(1 << 20)).await, Err(Error::MemoryError(_))));
    until_no_child_is_left().await;
    assert_eq!(lua.load("isolate.spawn('return 1'):join()").eval_async::<i64>().await?, 1);

    // Those of a synchronous call too.
    lua.set_call_limits(Limits::new().reductions(200_000))?;
    lua.load("isolate.spawn 'while true do end'").exec()?;
    lua.run().await
}

#[tokio::test]
async fn children_end_with_their_call_or_their_parent() -> Result<()> {
    let lua = parent(LuaOptions::new())?;
    let endless = lua.load("isolate.spawn 'while true do end'").exec_async();
    assert!(tokio::time::timeout(Duration::from_millis(10), endless).await.is_err());
    lua.run().await?;
    until_no_child_is_left().await;
    lua.load("isolate.spawn('while true do end', { daemon = true })").exec_async().await?;
    assert_eq!(Handle::current().metrics().num_alive_tasks(), 1);
    drop(lua);
    until_no_child_is_left().await;
    Ok(())
}

#[test]
fn with_no_runtime_children_follow_a_manual_clock() -> Result<()> {
    let lua = parent(LuaOptions::new().clock(ClockKind::Manual))?;
    let code = "return isolate.spawn(function(task) task.sleep(60) return task.now() end, nil, task):join()";
    let mut call = lua.load(code).into_function()?.spawn::<f64>(())?;
    loop {
        lua.step(10_000)?;
        lua.advance_clock(Duration::from_secs(1))?;
        if let Some(time) = call.try_take() {
            assert!(time? >= 60.0);
            return Ok(());
        }
        std::thread::yield_now();
    }
}

#[cfg(feature = "jit")]
#[tokio::test]
async fn children_share_machine_code() -> Result<()> {
    let lua = parent(LuaOptions::new().hasty())?;
    // One call is too few to compile it.
    let code = "local function add(a, b) return a + b end for i = 1, 200 do isolate.spawn(add, nil, i, 1):join() end";
    lua.load(code).exec_async().await?;
    let statistics = lua.statistics()?;
    assert!(statistics.isolates == 200 && statistics.compiled_functions > 100, "{statistics:?}");
    Ok(())
}

#[tokio::test]
async fn tokio_looks_at_its_timers_while_a_child_spins() -> Result<()> {
    const LOOKS: usize = 20;
    let (lua, (sender, lines)) = (parent(LuaOptions::new().jit(false))?, channel());
    lua.set_output(usize::MAX, move |_| _ = sender.send(()))?;
    let code = "isolate.spawn(function() while true do for _ = 1, 10000 do end print() end end):join()";
    let _spinner = lua.load(code).exec_async().start()?;
    lua.step(10_000)?;
    // This task goes on only once Tokio has looked, which by itself it does after 61 polls, of two lines or more each.
    for _ in 0..LOOKS {
        tokio::task::yield_now().await;
    }
    let lines = lines.try_iter().count();
    assert!((1..60 * LOOKS).contains(&lines), "{lines}");
    Ok(())
}
