//! Hooks, and looking at the stack.

use crate::{block_on, each, fails};
use neap::debug::DebugEvent;
use neap::{Error, Function, HookTriggers, Limits, Lua, Result, Thread, VmState};
use std::sync::mpsc::{Receiver, channel};

fn watch_lines(lua: &Lua) -> Result<Receiver<usize>> {
    let (sender, lines) = channel();
    lua.set_hook(HookTriggers::EVERY_LINE, move |_, place| {
        sender.send(place.current_line().unwrap()).unwrap();
        Ok(VmState::Continue)
    })?;
    Ok(lines)
}

fn drain(lines: &Receiver<usize>) -> Vec<usize> {
    lines.try_iter().collect()
}

#[test]
fn a_hook_reaches_calls_tasks_and_coroutines_until_it_is_removed() -> Result<()> {
    each(|lua| {
        let plain: Function = lua.load("local x = 1\nreturn x").into_function()?;
        let nested = "require('neap.task').spawn(function()\ncoroutine.wrap(function()\nx = 1 end)() end)";
        (0..300).try_for_each(|_| plain.call::<()>(()))?;
        let lines = watch_lines(&lua)?;
        for _ in 0..2 {
            plain.call::<()>(())?;
            block_on(plain.call_async::<()>(()))?;
            assert_eq!(drain(&lines), [1, 2, 1, 2]);
        }
        block_on(lua.load(nested).exec_async())?;
        assert_eq!(drain(&lines).into_iter().collect::<std::collections::BTreeSet<_>>(), [1, 2, 3].into());
        let suspended: Thread = lua.load("coroutine.create(function() x = 1 end)").eval()?;
        lua.remove_hook();
        drain(&lines);
        plain.call::<()>(())?;
        suspended.resume::<()>(())?;
        assert!(drain(&lines).is_empty());
        Ok(())
    })
}

#[test]
fn a_hook_reaches_tasks_that_have_already_begun() -> Result<()> {
    each(|lua| {
        let spinner = lua.load("while true do end").into_function()?.spawn::<()>(())?;
        lua.step(50_000)?;
        lua.set_hook(HookTriggers::new().every_nth_instruction(100), |_, _| Err(Error::runtime("enough")))?;
        fails(block_on(spinner), "enough");
        lua.remove_hook();
        let start = lua.create_function(|lua, ()| {
            lua.set_hook(HookTriggers::new().every_nth_instruction(100), |_, _| Err(Error::runtime("again")))
        })?;
        fails(lua.load("(...)() while true do end").call::<()>(start), "again");
        Ok(())
    })
}

#[test]
fn limits_hold_under_a_hook() -> Result<()> {
    each(|lua| {
        lua.set_call_limits(Limits::new().reductions(2000))?;
        lua.set_hook(HookTriggers::EVERY_LINE | HookTriggers::ON_CALLS, |_, _| Ok(VmState::Yield))?;
        fails(lua.load("while true do end").exec(), "limit on reductions");
        Ok(())
    })
}

#[test]
fn a_hook_is_told_of_calls_and_returns() -> Result<()> {
    each(|lua| {
        let (sender, events) = channel();
        lua.set_hook(HookTriggers::ON_CALLS | HookTriggers::ON_RETURNS, move |_, place| {
            let name = place.names().name.map(|name| name.into_owned());
            sender.send((place.event(), name.unwrap_or_default(), place.source().what)).unwrap();
            Ok(VmState::Continue)
        })?;
        lua.load("local function size(t) return #t end size 'a' return size(type(1))").exec()?;
        let expected = [
            (DebugEvent::Call, "", "main"),
            (DebugEvent::Call, "size", "Lua"),
            (DebugEvent::Ret, "size", "Lua"),
            (DebugEvent::Call, "type", "C"),
            (DebugEvent::Ret, "type", "C"),
            (DebugEvent::TailCall, "", "Lua"),
            (DebugEvent::Ret, "", "Lua"),
        ];
        assert_eq!(
            events.try_iter().collect::<Vec<_>>(),
            expected.map(|(event, name, what)| (event, name.into(), what))
        );
        Ok(())
    })
}

#[test]
fn a_coroutines_own_hook_can_make_it_yield() -> Result<()> {
    each(|lua| {
        let body = lua.load("local sum = 0 for i = 1, 1000 do sum = sum + i end return sum").into_function()?;
        let thread = lua.create_thread(body)?;
        thread.set_hook(HookTriggers::new().every_nth_instruction(100), |_, _| Ok(VmState::Yield))?;
        for _ in 0..5 {
            assert_eq!(thread.resume::<Option<i64>>(())?, None);
        }
        thread.remove_hook();
        assert_eq!(thread.resume::<i64>(())?, 500_500);
        Ok(())
    })
}

#[test]
fn a_host_function_sees_its_callers() -> Result<()> {
    each(|lua| {
        let describe = lua.create_function(|lua, level: usize| {
            Ok(lua.inspect_stack(level, |place| {
                let source = place.source().short_src.unwrap_or_default();
                format!("{source}:{:?} {}", place.current_line(), place.stack().num_params)
            }))
        })?;
        let script = "local describe = ...\nlocal function f(a, b)\nreturn { describe(0), describe(1), describe(2), describe(3) }
            end local all = f() return all";
        let seen: Vec<String> = lua.load(script).set_name("=plugin").call(describe)?;
        assert_eq!(seen, [":None 0", "plugin:Some(3) 2", "plugin:Some(4) 0"]);
        assert!(lua.inspect_stack(0, |_| ()).is_none());
        Ok(())
    })
}
