//! Safe code that would reach freed memory, if it were let.

use neap::{Error, LocalLua, Lua, LuaOptions, LuaSerdeExt, Result, Rights};
use neap_fiber::FiberFuture;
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
fn text_that_serde_lends_to_a_fiber_outlasts_the_heap() -> Result<()> {
    thread_local! {
        static LUA: Cell<Option<Lua>> = const { Cell::new(None) };
        static WAS_WHOLE: Cell<bool> = const { Cell::new(false) };
    }
    struct Lent<'a>(&'a str);
    impl Drop for Lent<'_> {
        fn drop(&mut self) {
            WAS_WHOLE.set(self.0.bytes().all(|byte| byte == b'x'));
        }
    }
    struct Waiter;
    impl serde::de::Visitor<'_> for Waiter {
        type Value = Waiter;
        fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            out.write_str("text")
        }
        fn visit_str<E>(self, text: &str) -> std::result::Result<Waiter, E> {
            let _lent = Lent(text);
            LUA.take().unwrap().wait(std::future::pending()).unwrap()
        }
    }
    impl<'de> serde::Deserialize<'de> for Waiter {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Waiter, D::Error> {
            from.deserialize_str(Waiter)
        }
    }
    let lua = LocalLua::new();
    LUA.set(Some(Lua::clone(&lua)));
    let read = lua.create_fiber_function(|lua, text| lua.from_value::<Waiter>(text).map(drop))?;
    let _call = read.spawn::<()>(lua.create_string("x".repeat(4 << 20))?)?;
    while lua.step(10_000)? {}
    drop(lua);
    assert!(WAS_WHOLE.get());
    Ok(())
}

#[test]
fn serde_lends_a_hosts_fiber_only_a_copy() -> Result<()> {
    struct Address(usize);
    impl serde::de::Visitor<'_> for Address {
        type Value = Address;
        fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            out.write_str("text")
        }
        fn visit_str<E>(self, text: &str) -> std::result::Result<Address, E> {
            Ok(Address(text.as_ptr().addr()))
        }
    }
    impl<'de> serde::Deserialize<'de> for Address {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Address, D::Error> {
            from.deserialize_str(Address(0))
        }
    }
    let lua = Lua::new();
    let text = lua.create_string("text")?;
    let in_heap = text.as_bytes().as_ptr().addr();
    let read = move || lua.from_value::<Address>(neap::Value::String(text.clone())).unwrap().0;
    assert_eq!(read(), in_heap);
    assert_ne!(crate::block_on(FiberFuture::new(read).unwrap()), in_heap);
    Ok(())
}

/// A command that runs the test again. `None` in that child.
pub fn rerun() -> Option<Command> {
    const MARK: &str = "NEAP_TEST_CHILD";
    let runner = format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_RUNNER", std::env::consts::ARCH.to_uppercase());
    let mut child = Command::new("sh");
    child.args(["-c", &format!("ulimit -c 0; exec ${runner} \"$@\""), "sh"]).arg(std::env::current_exe().unwrap());
    child.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]).env(MARK, "1");
    std::env::var_os(MARK).is_none().then_some(child)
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

#[test]
fn timers_go_on_when_the_system_gives_no_thread() -> Result<()> {
    if let Some(mut child) = rerun() {
        // The harness then runs the test on its main thread.
        let output = child.arg("--test-threads=1").env("RUST_MIN_STACK", (1_u64 << 60).to_string()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        return Ok(());
    }
    assert!(std::thread::Builder::new().spawn(|| ()).is_err());
    let (lua, start) = (Lua::new(), std::time::Instant::now());
    crate::block_on(lua.load("for _ = 1, 1e6 do end require('neap.task').sleep(0.02)").exec_async())?;
    assert!(start.elapsed().as_millis() >= 20);
    Ok(())
}
