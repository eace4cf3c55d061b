//! A host's own fibers, around fiber functions and inside them.

use crate::{block_on, each_local, fails};
use neap::{Function, LocalLua, Lua, LuaOptions, Result, Rights, Table};
use neap_fiber::{Fiber, FiberFuture, Suspender, can_wait};
use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Waker};
use tokio::task::{spawn_local, yield_now};

const NO_FIBER: &str = "not on a fiber";
const BUSY: &str = "cannot be used from here";

fn poll<F: Future + Unpin>(future: &mut F) -> Poll<F::Output> {
    Pin::new(future).poll(&mut Context::from_waker(Waker::noop()))
}

/// Runs `body` on a fiber under a fiber function, which ends once that has suspended.
fn left_behind(lua: &LocalLua, body: impl FnOnce(&Lua, &dyn Fn()) + 'static) -> Result<Fiber<(), (), ()>> {
    let own = lua.clone();
    let place = Rc::new(Cell::new(Fiber::new(move |out, ()| body(&own, &|| out.suspend(()))).ok()));
    let shared = place.clone();
    let start = lua.spawn_fiber(move |_| {
        let mut fiber = shared.take().unwrap();
        fiber.resume(());
        shared.set(Some(fiber));
        Ok(())
    })?;
    block_on(start)?;
    Ok(place.take().unwrap())
}

#[test]
fn a_fiber_future_pauses_with_the_fiber_function_that_polls_it() -> Result<()> {
    let lua = LocalLua::new();
    let apply = lua.create_fiber_function(|_, function: Function| {
        let mut inner = FiberFuture::new(move || (function.call::<i64>(()), can_wait())).unwrap();
        let Poll::Ready((result, could_wait)) = poll(&mut inner) else { panic!("it does not wait by itself") };
        assert!(could_wait && can_wait());
        result
    })?;
    let resume: Function = lua.load("return coroutine.wrap(...)").call(apply)?;
    resume.call::<()>(lua.load("return coroutine.yield()").into_function()?)?;
    assert!(!can_wait());
    let mut outer = FiberFuture::new(move || (resume.call::<i64>(7).unwrap(), can_wait())).unwrap();
    assert_eq!(poll(&mut outer), Poll::Ready((7, true)));
    assert!(!can_wait());
    Ok(())
}

#[test]
fn a_fiber_function_waits_with_the_fiber_future_that_calls_it() -> Result<()> {
    let start = |lua: &LocalLua| {
        let call = lua.spawn_fiber(|lua| {
            neap_fiber::wait(yield_now());
            lua.wait(yield_now()).map(|()| 7)
        });
        let mut outer = FiberFuture::new(move || neap_fiber::wait(call.unwrap()).unwrap()).unwrap();
        assert!(poll(&mut outer).is_pending());
        outer
    };
    let isolates = [LocalLua::new(), LocalLua::new(), LocalLua::new()];
    let [first, dropped, last] = isolates.each_ref().map(|lua| {
        let outer = start(lua);
        fails(lua.wait(async {}), BUSY);
        fails(Lua::new().wait(async {}), NO_FIBER);
        outer
    });
    assert_eq!(block_on(first), 7);
    drop(dropped);
    assert_eq!(block_on(last), 7);
    isolates.iter().for_each(|lua| fails(lua.wait(async {}), NO_FIBER));
    Ok(())
}

#[test]
fn no_wake_up_is_lost_after_polls_have_ended_out_of_turn() -> Result<()> {
    let isolates = [LocalLua::new(), LocalLua::new()];
    let mut calls = isolates.each_ref().map(|lua| {
        let (sender, receiver) = tokio::sync::oneshot::channel();
        let call = lua.spawn_fiber(|lua| {
            neap_fiber::wait(yield_now());
            lua.wait(receiver).map(drop)
        });
        let mut outer = FiberFuture::new(move || neap_fiber::wait(call.unwrap()).unwrap()).unwrap();
        assert!(poll(&mut outer).is_pending());
        (outer, sender)
    });
    calls.iter_mut().for_each(|(outer, _)| assert!(poll(outer).is_pending()));
    for (mut outer, sender) in calls {
        sender.send(()).unwrap();
        assert!(poll(&mut outer).is_ready());
    }
    Ok(())
}

#[test]
fn a_fiber_outlasts_the_fiber_function_under_which_it_entered_another_isolate() -> Result<()> {
    let lua = LocalLua::new();
    let mut fiber = left_behind(&lua, |lua, suspend| {
        let run = || {
            suspend();
            Ok(())
        };
        Lua::new().lend(&mut (), run).unwrap();
        fails(lua.wait(async {}), NO_FIBER);
    })?;
    assert!(fiber.next().is_none());
    assert_eq!(lua.load("1 + 1").eval::<i64>()?, 2);
    Ok(())
}

#[test]
fn a_wait_that_outlasts_its_fiber_function_is_an_error() -> Result<()> {
    let lua = LocalLua::new();
    let mut fiber = left_behind(&lua, |lua, suspend| {
        let straddle = poll_fn(|context| {
            suspend();
            context.waker().wake_by_ref();
            Poll::<()>::Pending
        });
        fails(lua.wait(straddle), NO_FIBER);
    })?;
    assert!(fiber.next().is_none());
    Ok(())
}

#[test]
fn a_call_that_began_elsewhere_does_not_pause_a_fiber_function() -> Result<()> {
    struct Late;
    impl neap::IntoLua for Late {
        fn into_lua(self, _: &Lua) -> Result<neap::Value> {
            neap_fiber::wait(yield_now());
            Ok(neap::Value::Integer(6))
        }
    }
    let (lua, other) = (LocalLua::new(), Lua::new());
    let add = other.load("return ... + 1").into_function()?;
    let mut call = FiberFuture::new(move || add.call::<i64>(Late).unwrap()).unwrap();
    assert!(poll(&mut call).is_pending());
    block_on(lua.spawn_fiber(move |lua| {
        assert_eq!(poll(&mut call), Poll::Ready(7));
        lua.wait(yield_now())
    })?)
}

#[test]
fn sinks_wait_under_c_functions_in_any_order() -> Result<()> {
    let source = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("warner.c");
    let library = source.with_extension("so");
    let code = "void lua_warning(void *, const char *, int); int lua_gettop(void *);
        int echo(void *lua) { lua_warning(lua, \"text\", 0); return lua_gettop(lua); }";
    std::fs::write(&source, code).unwrap();
    let mut compiler = std::process::Command::new("cc");
    assert!(compiler.args(["-shared", "-fPIC", "-o"]).args([&library, &source]).status().unwrap().success());
    let calls = [1, 2, 3].map(|number| {
        let lua = Lua::new_with(LuaOptions::new().grant(Rights::all()));
        // SAFETY: the scripts are ours, and the isolate stays on this thread.
        unsafe { lua.enable_c_modules() }.unwrap();
        let echo: Function = lua.load("return package.loadlib(..., 'echo')").call(library.to_str()).unwrap();
        lua.set_output(1000, |_| can_wait().then(yield_now).into_iter().for_each(neap_fiber::wait)).unwrap();
        // So that the next call finds a worker ready.
        echo.call::<()>(()).unwrap();
        let mut call = FiberFuture::new(move || (echo.call::<i64>(number).unwrap(), lua).0).unwrap();
        assert!(poll(&mut call).is_pending());
        call
    });
    assert_eq!(calls.map(block_on), [1, 2, 3]);
    Ok(())
}

fn leave(_: &LocalLua, (): ()) -> Result<()> {
    neap_fiber::wait(yield_now());
    Ok(())
}

#[track_caller]
fn assert_cannot_suspend<R>(run: impl FnOnce() -> R) {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).err().expect("it should have panicked");
    assert!(panic.downcast_ref::<String>().is_some_and(|message| message.contains("cannot suspend fiber")));
}

#[test]
fn an_isolate_is_busy_while_a_fiber_is_suspended_inside() -> Result<()> {
    each_local(|lua| {
        let own = lua.clone();
        let under_loan = move || own.lend(&mut 1, || leave(&own, ()));
        let [plain, on_fiber] = [lua.create_function(leave)?, lua.create_fiber_function(leave)?];
        let bodies: [Box<dyn FnOnce() -> Result<()>>; 3] =
            [Box::new(under_loan), Box::new(move || plain.call(())), Box::new(move || on_fiber.call(()))];
        for body in bodies {
            let mut first = FiberFuture::new(body).unwrap();
            assert!(poll(&mut first).is_pending());
            fails(lua.scope(|_| Ok(poll(&mut first))), BUSY);
            let own = lua.clone();
            fails(block_on(FiberFuture::new(move || own.with_lent(|_: &mut i32| ())).unwrap()), BUSY);
            block_on(first)?;
            assert_eq!(lua.load("1 + 1").eval::<i64>()?, 2);
        }
        Ok(())
    })
}

#[test]
fn dropping_a_fiber_frees_the_isolate_that_it_was_inside() -> Result<()> {
    each_local(|lua| {
        let wait = lua.create_function(leave)?;
        let mut fiber = FiberFuture::new(move || wait.call::<()>(())).unwrap();
        assert!(poll(&mut fiber).is_pending());
        drop(fiber);
        assert_eq!(lua.load("1 + 1").eval::<i64>()?, 2);
        Ok(())
    })
}

#[test]
fn calls_wait_for_a_suspended_fiber_to_leave() -> Result<()> {
    each_local(|lua| {
        let (wait, script) = (lua.create_function(leave)?, lua.load("return ... + 1").into_function()?);
        let (started, new, own) = (script.spawn::<i64>(1)?, script.call_async::<i64>(2), lua.clone());
        let mut fiber = FiberFuture::new(move || wait.call::<()>(())).unwrap();
        assert!(poll(&mut fiber).is_pending());
        block_on(tokio::task::LocalSet::new().run_until(async {
            let (calls, runner) = ([started, new].map(spawn_local), spawn_local(async move { own.run().await }));
            yield_now().await;
            assert!(!calls.iter().any(|call| call.is_finished()) && !runner.is_finished());
            fiber.await?;
            for (call, sum) in calls.into_iter().zip([2, 3]) {
                assert_eq!(call.await.unwrap()?, sum);
            }
            runner.await.unwrap()
        }))
    })
}

#[test]
fn a_finalizer_that_suspends_a_fiber_keeps_others_out() -> Result<()> {
    let lua = LocalLua::new();
    lua.load("kept = setmetatable({}, { __gc = ... })")
        .call::<()>(lua.create_function(|lua, _: Table| leave(lua, ()))?)?;
    let globals = lua.globals();
    let mut closing = FiberFuture::new(move || drop(lua)).unwrap();
    assert!(poll(&mut closing).is_pending());
    fails(globals.set("late", true), BUSY);
    block_on(closing);
    fails(globals.set("late", true), "has been dropped");
    Ok(())
}

#[test]
fn a_fiber_cannot_be_suspended_with_only_the_later_entries() -> Result<()> {
    fn try_to_leave(lua: &LocalLua, (): ()) -> Result<()> {
        let own = lua.clone();
        let mut user = FiberFuture::new(move || own.with_lent(|_: &mut i32| leave(&own, ()))).unwrap();
        assert_cannot_suspend(|| poll(&mut user));
        Ok(())
    }
    each_local(|lua| {
        lua.lend(&mut 1, || try_to_leave(&lua, ()))?;
        let on_fiber = lua.create_fiber_function(|lua, ()| lua.lend(&mut 1, || try_to_leave(lua, ())))?;
        on_fiber.call::<()>(())?;
        let wait = lua.create_function(leave)?;
        let mut caller = FiberFuture::new(move || wait.call::<()>(())).unwrap();
        assert_cannot_suspend(|| lua.scope(|_| Ok(poll(&mut caller))));
        assert_eq!(lua.load("1 + 1").eval::<i64>()?, 2);
        Ok(())
    })
}

#[test]
fn a_fiber_inside_a_host_function_suspends_between_its_entries() -> Result<()> {
    each_local(|lua| {
        let sum = lua.create_function(|_, list: Table| {
            let body = move |out: &Suspender<(), i64>, ()| list.sequence_values().for_each(|n| out.suspend(n.unwrap()));
            Ok(Fiber::new(body).unwrap().sum::<i64>())
        })?;
        assert_eq!(sum.call::<i64>(vec![1, 2, 3])?, 6);
        Ok(())
    })
}

#[test]
fn a_checkpoint_goes_on_where_its_fiber_cannot_be_suspended() -> Result<()> {
    let lua = Lua::new();
    let spin = lua.create_function(|_, ()| {
        (0..5000).for_each(|_| neap_fiber::checkpoint());
        Ok(can_wait())
    })?;
    let mut fiber = FiberFuture::new(move || (spin.call::<bool>(()).unwrap(), can_wait())).unwrap();
    assert_eq!(lua.scope(|_| Ok(poll(&mut fiber)))?, Poll::Ready((false, true)));
    Ok(())
}

/// A fiber that is suspended inside the isolate.
fn parked(lua: &LocalLua) -> FiberFuture<Result<()>> {
    let own = lua.clone();
    let mut fiber = FiberFuture::new(move || own.lend(&mut 1, || leave(&own, ()))).unwrap();
    assert!(poll(&mut fiber).is_pending());
    fiber
}

#[test]
fn handles_answer_and_new_futures_wait_while_a_fiber_is_suspended_inside() -> Result<()> {
    let lua = LocalLua::new();
    let (script, list) = (lua.load("return 1").into_function()?, lua.create_sequence_from([1, 2])?);
    let (thread, channel) = (lua.create_thread(script.clone())?, lua.create_channel(1)?);
    let mut started = script.spawn::<i64>(())?;
    let fiber = parked(&lua);
    assert_eq!((list.clone().raw_len(), channel.is_closed(), thread.is_resumable()), (2, false, true));
    assert!(started.try_take().is_none());
    let (mut call, mut resumed) = (script.call_async::<i64>(()), thread.into_async::<i64>(())?);
    let (mut send, mut receive) = (Box::pin(channel.send(vec![7])), Box::pin(channel.recv::<Vec<i64>>()));
    assert!(poll(&mut call).is_pending() && poll(&mut resumed).is_pending());
    assert!(poll(&mut send).is_pending() && poll(&mut receive).is_pending());
    block_on(fiber)?;
    block_on(send)?;
    assert_eq!((block_on(call)?, block_on(resumed)?, block_on(started)?), (1, 1, 1));
    assert_eq!(block_on(receive)?, Some(vec![7]));
    Ok(())
}

#[test]
fn a_receiver_that_is_dropped_beside_a_suspended_fiber_loses_nothing() -> Result<()> {
    fn parked_in_sink(lua: &LocalLua) -> FiberFuture<Result<()>> {
        lua.set_output(1000, |_| neap_fiber::wait(yield_now())).unwrap();
        let print: Function = lua.globals().get("print").unwrap();
        let mut fiber = FiberFuture::new(move || print.call(())).unwrap();
        assert!(poll(&mut fiber).is_pending());
        fiber
    }
    for (park, is_early) in [parked, parked_in_sink].into_iter().flat_map(|park| [(park, true), (park, false)]) {
        let lua = LocalLua::new();
        let channel = lua.create_channel(1)?;
        let mut receive = Box::pin(channel.recv::<i64>());
        assert!(poll(&mut receive).is_pending());
        assert!(!is_early || channel.try_send(7)?);
        let fiber = park(&lua);
        drop(receive);
        block_on(fiber)?;
        assert!(is_early || channel.try_send(7)?);
        channel.close()?;
        assert_eq!(block_on(channel.recv::<i64>())?, Some(7));
    }
    Ok(())
}

#[test]
fn a_driver_that_is_dropped_beside_a_suspended_fiber_wakes_another() -> Result<()> {
    struct Flag(AtomicBool);
    impl std::task::Wake for Flag {
        fn wake(self: Arc<Self>) {
            self.0.store(true, SeqCst);
        }
    }
    let (lua, flag) = (LocalLua::new(), Arc::new(Flag(false.into())));
    let mut call = lua.spawn_future(std::future::pending::<Result<()>>())?;
    assert!(Pin::new(&mut call).poll(&mut Context::from_waker(&flag.clone().into())).is_pending());
    let mut run = Box::pin(lua.run());
    assert!(poll(&mut run).is_pending());
    let fiber = parked(&lua);
    flag.0.store(false, SeqCst);
    drop(run);
    block_on(fiber)?;
    assert!(flag.0.load(SeqCst));
    Ok(())
}

#[test]
fn a_cancelled_fiber_closes_the_isolate_that_it_was_the_last_to_use() -> Result<()> {
    let (lua, drops) = (Lua::new(), crate::Drops::default());
    let table = lua.create_sequence_from([drops.token()])?;
    let visit = |_: i64, _: neap::Value| {
        neap_fiber::wait(yield_now());
        Ok(())
    };
    let mut fiber = FiberFuture::new(move || table.for_each(visit)).unwrap();
    assert!(poll(&mut fiber).is_pending());
    drop(lua);
    assert_eq!(drops.count(), 0);
    drop(fiber);
    assert_eq!(drops.count(), 1);
    Ok(())
}

#[test]
fn a_writer_that_flushes_as_a_tether_unwinds_it_does_not_abort() {
    let (lua, (near, _far)) = (LocalLua::new(), tokio::io::duplex(1));
    let own = lua.clone();
    let write = move || {
        own.lend(&mut 1, || {
            let mut out = std::io::BufWriter::new(neap_fiber::Blocking(near));
            std::io::Write::write_all(&mut out, b"ab")?;
            leave(&own, ())
        })
    };
    let mut inner = FiberFuture::new(write).unwrap();
    assert_cannot_suspend(|| lua.scope(|_| Ok(poll(&mut inner))));
}
