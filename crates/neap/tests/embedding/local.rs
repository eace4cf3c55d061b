use crate::{Drops, block_on, each_local, fails};
use neap::{Error, Function, LocalLua, Lua, Output, Result, Table};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

fn elsewhere<R: Send>(run: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| scope.spawn(run).join().unwrap())
}

#[test]
fn functions_futures_and_sinks_may_hold_rc_data() -> Result<()> {
    each_local(|lua| {
        let (count, printed) = (Rc::new(Cell::new(0)), Rc::new(RefCell::new(Vec::new())));
        let (counted, sink) = (count.clone(), printed.clone());
        let make_adder = lua.create_function(move |lua, step: i64| {
            let count = counted.clone();
            lua.create_async_function(move |_, ()| {
                let count = count.clone();
                async move {
                    tokio::task::yield_now().await;
                    Ok(count.replace(count.get() + step))
                }
            })
        })?;
        lua.set_output(100, move |output| {
            if let Output::Text(text) = output {
                sink.borrow_mut().extend_from_slice(text);
            }
        })?;
        block_on(lua.load("local add = (...)(5) add() print(add())").call_async::<()>(make_adder))?;
        assert_eq!((count.get(), &printed.borrow()[..]), (10, &b"5\n"[..]));
        drop(lua);
        assert_eq!((Rc::strong_count(&count), Rc::strong_count(&printed)), (1, 1));
        Ok(())
    })
}

#[test]
fn no_other_thread_gets_in() -> Result<()> {
    let (lua, shared) = (LocalLua::new(), Rc::new(()));
    let held = shared.clone();
    let function = lua.create_function(move |_, ()| Ok(Rc::strong_count(&held)))?;
    let (plain, table): (Lua, Table) = ((*lua).clone(), lua.create_table()?);
    let mut call = function.spawn::<i64>(())?;
    elsewhere(|| {
        assert!(matches!(function.call::<i64>(()), Err(Error::WrongThread)));
        assert!(matches!(block_on(&mut call), Err(Error::WrongThread)));
        for outcome in [table.set(1, 1), plain.gc_collect(), plain.step(100).map(drop), plain.as_local().map(drop)] {
            fails(outcome, "another thread");
        }
    });
    assert_eq!(block_on(call)?, 2);
    drop(lua);
    assert_eq!(Rc::strong_count(&shared), 1, "a clone that could travel must not keep the isolate");
    elsewhere(move || drop((plain, function, table)));
    Ok(())
}

#[test]
fn what_is_dropped_elsewhere_is_let_go_at_home() -> Result<()> {
    let (lua, drops) = (LocalLua::new(), Drops::default());
    let pause: Function = lua.create_fiber_function(|lua, _: neap::Value| lua.wait(std::future::pending::<()>()))?;
    let (call, token) = (pause.spawn::<()>(drops.token())?, lua.create_userdata(drops.token())?);
    lua.step(1000)?;
    elsewhere(move || drop((call, token)));
    lua.step(1000)?;
    lua.step(1000)?;
    lua.gc_collect()?;
    assert_eq!(drops.count(), 2);
    Ok(())
}

#[test]
fn an_ordinary_isolate_is_not_local() {
    fails(Lua::new().as_local(), "LocalLua");
}

#[test]
fn child_isolates_are_not_given_what_is_bound_to_the_thread() {
    let lua = LocalLua::new_with(neap::LuaOptions::new().grant(neap::Rights::ISOLATES));
    fails(lua.set_output(100, |_| {}), "Lua::set_output");
    fails(lua.set_resolver(|_| Ok(None)), "Lua::set_resolver");
}
