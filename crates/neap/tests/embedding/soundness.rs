//! Safe code that would reach freed memory, if it were let.

use crate::fails;
use neap::{Error, LocalLua, Lua, LuaOptions, Result, Rights};
use neap_fiber::Fiber;
use std::cell::Cell;
use std::process::Command;
use std::sync::mpsc::channel;

#[test]
fn a_borrowed_string_keeps_its_heap_from_being_freed() -> Result<()> {
    let lua = Lua::new();
    let text = lua.create_string("still here")?;
    let bytes = text.as_bytes();
    assert!(matches!(lua.clone().into_remains(), Err(Error::IsolateBusy)));
    assert_eq!(bytes, "still here");
    drop(bytes);
    lua.into_remains().map(drop)
}

#[test]
fn a_finalizer_reads_strings_while_the_isolate_closes() -> Result<()> {
    for close in [drop, |lua: Lua| drop(lua.into_remains().unwrap())] {
        let (lua, (sender, receiver)) = (Lua::new(), channel());
        let log = lua.create_function(move |_, text: neap::String| {
            let _ = sender.send((text.to_str()?.to_owned(), text.as_bytes().len()));
            Ok(())
        })?;
        lua.load("local log = ... kept = setmetatable({}, { __gc = function() log 'bye' end })").call::<()>(log)?;
        close(lua);
        assert_eq!(receiver.try_recv(), Ok(("bye".into(), 3)));
    }
    Ok(())
}

#[test]
fn finalizers_meet_fibers_as_the_thread_exits() {
    thread_local!(static KEPT: Cell<Option<LocalLua>> = const { Cell::new(None) });
    const SCRIPT: &str = "
        local apply, log, lpeg = ..., select(2, ...), require 'lpeg'
        local in_rust, in_c = coroutine.create(apply), coroutine.wrap(lpeg.match)
        coroutine.resume(in_rust, coroutine.yield)
        in_c(lpeg.Cmt(1, function() coroutine.yield() return true, 'from C' end), 'x')
        kept = setmetatable({}, { __gc = function()
            log(in_c(), lpeg.match('x', 'x'), apply(function() return 'new' end), tostring(select(2, coroutine.resume(in_rust))))
        end })";
    let (sender, receiver) = channel::<(String, i64, String, String)>();
    let thread = std::thread::spawn(|| -> Result<()> {
        let lua = LocalLua::new_with(LuaOptions::new().grant(Rights::all()));
        KEPT.set(Some(lua.clone()));
        // SAFETY: the script is ours.
        unsafe { lua.enable_c_modules() }?;
        let apply = lua.create_fiber_function(|_, function: neap::Function| function.call::<neap::Value>(()))?;
        let log = lua.create_function(move |_, values| Ok(sender.send(values).is_ok()))?;
        lua.load(SCRIPT).call((apply, log))
    });
    thread.join().unwrap().unwrap();
    let (from_c, matched, new, error) = receiver.try_recv().unwrap();
    assert_eq!((&*from_c, matched, &*new), ("from C", 2, "new"));
    assert!(error.contains("its thread is exiting"), "{error}");
}

#[test]
fn fibers_that_leave_an_isolate_out_of_turn_stop_the_process() {
    const MARK: &str = "NEAP_TEST_CHILD";
    if std::env::var_os(MARK).is_none() {
        let runner = format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_RUNNER", std::env::consts::ARCH.to_uppercase());
        let mut child = Command::new("sh");
        child.args(["-c", &format!("ulimit -c 0; exec ${runner} \"$@\""), "sh"]).arg(std::env::current_exe().unwrap());
        child.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]).env(MARK, "1");
        let stderr = String::from_utf8(child.output().unwrap().stderr).unwrap();
        return assert!(stderr.contains("fatal: fibers have left an isolate out of turn"), "{stderr}");
    }
    let lua = Lua::new();
    let inner = lua.clone();
    let mut lender = Fiber::new(move |out, ()| inner.lend(&mut vec![1], || Ok(out.try_suspend(()))).unwrap()).unwrap();
    lender.resume(());
    // Its end would put back the first loan, which is over by then.
    lua.lend(&mut (), || Ok(lender.resume(()))).unwrap();
    fails(lua.with_lent(|numbers: &mut Vec<i32>| numbers[0]), "is lent");
}

#[cfg(feature = "tokio")]
#[test]
fn a_blocking_function_finds_the_hosts_runtime() -> Result<()> {
    let lua = Lua::new();
    let ask = lua.create_blocking_function(|()| {
        let (sender, receiver) = channel();
        tokio::spawn(async move { sender.send(7) });
        Ok(receiver.recv_timeout(std::time::Duration::from_secs(20)).ok())
    })?;
    assert_eq!(crate::block_on(ask.call_async::<Option<i64>>(()))?, Some(7));
    Ok(())
}
