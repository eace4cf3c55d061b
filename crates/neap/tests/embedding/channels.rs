use crate::{block_on, each, each_local, fails};
use neap::{Channel, Function, Lua, Result};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

fn poll_once<F: Future>(future: std::pin::Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

#[test]
fn futures_fibers_and_scripts_make_a_pipeline() -> Result<()> {
    each_local(|lua| {
        let [numbers, squares, texts] = [lua.create_channel(0)?, lua.create_channel(2)?, lua.create_channel(0)?];
        let script = "local from, to = ... for n in from.recv, from do to:send(n * n) end to:close()";
        let _script = lua.load(script).into_function()?.spawn::<()>((&numbers, &squares))?;
        let _source = lua.spawn_future(async move {
            for number in 1..=20 {
                numbers.send(number).await?;
            }
            numbers.close()
        })?;
        let output = texts.clone();
        let fiber = lua.spawn_fiber(move |lua| {
            let mut count = 0;
            while let Some(square) = lua.wait(squares.recv::<i64>())?? {
                lua.wait(output.send(format!("<{square}>")))??;
                count += 1;
            }
            output.close().map(|()| count)
        })?;
        block_on(async {
            let mut joined = String::new();
            while let Some(text) = texts.recv::<String>().await? {
                joined += &text;
            }
            assert_eq!(joined, (1..=20).map(|n| format!("<{}>", n * n)).collect::<String>());
            assert_eq!(fiber.await?, 20);
            fails(texts.send(1).await, "closed channel");
            Ok(())
        })
    })
}

#[test]
fn a_dropped_receive_loses_nothing() -> Result<()> {
    each(|lua| {
        let channel: Channel = lua.load("require('neap.task').channel()").eval()?;
        assert!(poll_once(pin!(channel.recv::<i64>())).is_pending());
        assert!(!channel.try_send(1)?, "it has left the queue");
        for runs_first in [false, true] {
            let mut receive = Box::pin(channel.recv::<i64>());
            assert!(poll_once(receive.as_mut()).is_pending() && channel.try_send(2)?);
            if runs_first {
                lua.step(100)?;
            }
            drop(receive);
            assert_eq!(block_on(channel.recv::<i64>())?, Some(2));
        }
        assert!(poll_once(pin!(channel.send(3))).is_pending());
        assert_eq!(channel.try_recv::<i64>()?, None);
        Ok(())
    })
}

#[test]
fn a_cancelled_host_function_leaves_the_queue_at_once() -> Result<()> {
    each(|lua| {
        let take = lua.create_async_function(|_, channel: Channel| async move { channel.recv::<i64>().await })?;
        let script = "
            local take, task = ..., require 'neap.task'
            local channel = task.channel(1)
            local taker = task.spawn(take, channel)
            task.sleep(0.001)
            taker:cancel()
            channel:send(7)
            return take(channel)";
        assert_eq!(block_on(lua.load(script).call_async::<i64>(take))?, 7);
        Ok(())
    })
}

#[test]
fn a_blocking_function_holds_up_only_its_task() -> Result<()> {
    let (lua, meeting) = (Lua::new(), std::sync::Barrier::new(3));
    let meet = lua.create_blocking_function(move |number: i64| Ok((meeting.wait().is_leader(), number)))?;
    let script = "
        local meet, task, sum = ..., require 'neap.task', 0
        task.scope(function(scope)
            for i = 1, 3 do scope:spawn(function() local _, n = meet(i) sum = sum + n end) end
        end)
        return sum";
    assert_eq!(block_on(lua.load(script).call_async::<i64>(meet))?, 6);

    let here = std::thread::current().id();
    let is_here: Function = lua.create_blocking_function(move |()| Ok(std::thread::current().id() == here))?;
    assert!(is_here.call::<bool>(())? && !block_on(is_here.call_async::<bool>(()))?);

    let crash = lua.create_blocking_function::<_, (), ()>(|()| std::panic::resume_unwind(Box::new(7)))?;
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| block_on(crash.call_async::<()>(()))));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&7));
    Ok(())
}

#[test]
fn a_value_on_its_way_to_a_cancelled_host_function_goes_to_the_next() -> Result<()> {
    each(|lua| {
        let channel = lua.create_channel(0)?;
        let own = channel.clone();
        let take = lua.create_async_function(move |_, ()| {
            let own = own.clone();
            async move { own.recv::<i64>().await }
        })?;
        let script = "
            local task, take, channel = require 'neap.task', ...
            for _, sends in ipairs { false, true, false } do
                local taker = task.spawn(take)
                task.sleep(0.001)
                if sends then channel:send(7) end
                taker:cancel()
                local has_taken, value = pcall(taker.join, taker)
                if has_taken then return value end
            end";
        assert_eq!(block_on(lua.load(script).call_async::<i64>((take, channel)))?, 7);
        Ok(())
    })
}
