//! New isolates, and calls between Rust and Lua, as in `bench/peers/rust/mlua.rs`.

use crate::probe::{Measure, ns_per, resident, triangle};
use neap::{Function, Lua};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

const ONE_LINE: &str = "return 1+1";
const ADD_LOOP: &str = "local add, sum, n = add, 0, ... for i = 0, n - 1 do sum = add(sum, i) end return sum";

fn isolate_after(code: &str) -> Lua {
    let lua = Lua::new();
    assert_eq!(lua.load(code).call::<i64>(()).unwrap(), 2);
    lua
}

/// The time and the memory for each, with all kept alive.
fn isolates(count: u64, code: &str) -> (Measure, Measure) {
    let (before, start) = (resident(), Instant::now());
    std::mem::forget((0..count).map(|_| isolate_after(code)).collect::<Vec<_>>());
    let (time, memory) = (ns_per(start, count) / 1e3, (resident() - before) / count as f64);
    println!("{time:.1} us and {memory:.0} bytes per state");
    ((time, "us"), (memory, "bytes"))
}

pub fn sandbox(count: u64) -> Measure {
    isolates(count, ONE_LINE).0
}

pub fn sandbox_memory(count: u64) -> Measure {
    isolates(count, ONE_LINE).1
}

/// Modules are made only if code can see them. This needs the basic functions and `string`.
pub fn typical_sandbox(count: u64) -> Measure {
    isolates(count, "return tonumber(('2'):lower())").0
}

/// This needs them all.
pub fn full_sandbox(count: u64) -> Measure {
    isolates(count, "return _G and 2").0
}

/// How much the process grows while this many isolates are made and dropped.
pub fn churn(count: u64) -> Measure {
    let make = |_| drop(isolate_after("return tonumber(('2'):lower())"));
    (0..100).for_each(make);
    let before = resident();
    (0..count).for_each(make);
    (resident() - before, "bytes")
}

pub fn host_call(count: u64) -> Measure {
    let lua = Lua::new();
    lua.globals().set("add", lua.create_function(|_, (a, b): (i64, i64)| Ok(a + b)).unwrap()).unwrap();
    let (script, start) = (lua.load(ADD_LOOP).into_function().unwrap(), Instant::now());
    assert_eq!(script.call::<u64>(count).unwrap(), triangle(count));
    (ns_per(start, count), "ns")
}

pub fn lua_call(count: u64) -> Measure {
    let lua = Lua::new();
    let (add, start) =
        (lua.load("return function(a, b) return a + b end").call::<Function>(()).unwrap(), Instant::now());
    let sum = (0..count as i64).try_fold(0, |sum, i| add.call::<i64>((sum, i))).unwrap();
    assert_eq!(sum as u64, triangle(count));
    (ns_per(start, count), "ns")
}

/// With no other task ready, a future that has woken itself is polled again at once.
pub fn async_host_call(count: u64) -> Measure {
    async_host_calls(1, count)
}

/// Each call makes way for another task.
pub fn interleaved_host_call(count: u64) -> Measure {
    async_host_calls(2, count)
}

/// The isolate goes back to the executor only when its budget is spent.
fn async_host_calls(tasks: u64, count: u64) -> Measure {
    let lua = Lua::new();
    let add = lua.create_async_function(|_, (a, b): (i64, i64)| {
        let mut has_yielded = false;
        std::future::poll_fn(move |context| {
            if std::mem::replace(&mut has_yielded, true) {
                return Poll::Ready(Ok(a + b));
            }
            context.waker().wake_by_ref();
            Poll::Pending
        })
    });
    lua.globals().set("add", add.unwrap()).unwrap();
    let (script, start) = (lua.load(ADD_LOOP).interleaved().into_function().unwrap(), Instant::now());
    let calls: Vec<_> = (0..tasks).map(|_| script.spawn::<u64>(count).unwrap()).collect();
    for mut call in calls {
        let poll = || Pin::new(&mut call).poll(&mut Context::from_waker(Waker::noop()));
        let sum = std::iter::repeat_with(poll).find(Poll::is_ready);
        assert!(matches!(sum, Some(Poll::Ready(Ok(sum))) if sum == triangle(count)));
    }
    (ns_per(start, tasks * count), "ns")
}
