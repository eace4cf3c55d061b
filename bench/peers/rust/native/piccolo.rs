#[path = "../common.rs"]
mod common;

use common::*;
use piccolo::{Callback, CallbackReturn, Closure, Executor, ExecutorMode, Fuel, Function, Lua, StashedExecutor};
use std::time::Instant;

fn main() {
    let (name, n, _) = args();
    report(match name.as_str() {
        "sandbox" | "sandbox-mem" => sandbox(&name, n, || {
            let mut lua = Lua::full();
            let script = start(&mut lua, "return 1+1", 0);
            assert_eq!(lua.execute::<i64>(&script).unwrap(), 2);
            lua
        }),
        "hostcall" => call_rust(n, false),
        "hostcall-async" => call_rust(n, true),
        "hostcall-lua" => call_lua(n),
        _ => unsupported(),
    })
}

fn start(lua: &mut Lua, source: &str, n: u64) -> StashedExecutor {
    lua.enter(|ctx| {
        let chunk = Closure::load(ctx, None, source.as_bytes()).unwrap();
        ctx.stash(Executor::start(ctx, chunk.into(), n as i64))
    })
}

/// piccolo has no futures. With `suspend`, the callback yields to the host, which resumes it.
fn call_rust(n: u64, suspend: bool) -> Measure {
    let mut lua = Lua::full();
    lua.enter(|ctx| {
        let add = Callback::from_fn(&ctx, move |ctx, _, mut stack| {
            let (a, b): (i64, i64) = stack.consume(ctx)?;
            stack.replace(ctx, a + b);
            Ok(if suspend { CallbackReturn::Yield { to_thread: None, then: None } } else { CallbackReturn::Return })
        });
        ctx.set_global("add", add).unwrap();
    });
    let script = start(&mut lua, ADD_LOOP, n);
    let begin = Instant::now();
    let sum = loop {
        let finished = lua.enter(|ctx| {
            let executor = ctx.fetch(&script);
            if !executor.step(ctx, &mut Fuel::with(4096)) {
                return None;
            }
            let sum = executor.take_result::<i64>(ctx).unwrap().unwrap();
            if executor.mode() != ExecutorMode::Suspended {
                return Some(sum);
            }
            executor.resume(ctx, sum).unwrap();
            None
        });
        if let Some(sum) = finished {
            break sum;
        }
    };
    assert_eq!(sum as u64, triangle(n));
    ns_per(begin, n)
}

fn call_lua(n: u64) -> Measure {
    let mut lua = Lua::full();
    let script = start(&mut lua, ADD_FUNCTION, 0);
    lua.finish(&script);
    lua.enter(|ctx| {
        let executor = ctx.fetch(&script);
        let add: Function = executor.take_result(ctx).unwrap().unwrap();
        let (begin, mut sum) = (Instant::now(), 0);
        for i in 0..n as i64 {
            executor.restart(ctx, add, (sum, i));
            assert!(executor.step(ctx, &mut Fuel::with(4096)));
            sum = executor.take_result::<i64>(ctx).unwrap().unwrap();
        }
        assert_eq!(sum as u64, triangle(n));
        ns_per(begin, n)
    })
}
