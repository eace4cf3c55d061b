//! `collectgarbage`.

use neap_vm::api::{Call, Collection, Flow, Result, Value};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// Settings that scripts can read back. There is one collector, and it chooses its own step sizes.
struct Settings {
    is_generational: bool,
    step_multiplier: i64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { is_generational: false, step_multiplier: 100 }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Request {
    Collect,
    Count,
    Step,
    Spend,
    Stop,
    Restart,
    IsRunning,
    SetPause,
    SetStepMultiplier,
    Generational,
    Incremental,
}

const REQUESTS: [(&str, Request); 11] = [
    ("collect", Request::Collect),
    ("count", Request::Count),
    ("step", Request::Step),
    ("spend", Request::Spend),
    ("stop", Request::Stop),
    ("restart", Request::Restart),
    ("isrunning", Request::IsRunning),
    ("setpause", Request::SetPause),
    ("setstepmul", Request::SetStepMultiplier),
    ("generational", Request::Generational),
    ("incremental", Request::Incremental),
];

pub fn collectgarbage(call: &mut Call<'_>) -> Result<Flow> {
    let request = call.check_option(0, Some("collect"), &REQUESTS)?;
    let count = match request {
        Request::Step | Request::SetPause | Request::SetStepMultiplier => 1,
        Request::Generational => 2,
        Request::Incremental => 3,
        _ => 0,
    };
    let mut numbers = [0; 3];
    for (index, number) in numbers.iter_mut().enumerate().take(count) {
        *number = call.optional(index + 1, Call::check_integer)?.unwrap_or(0);
    }
    let [first, second, _] = numbers;
    if call.is_in_finalizer() {
        return call.ret(Value::NIL);
    }
    match request {
        Request::Collect => collect(call, 0.into()),
        Request::Count => call.ret(call.heap_bytes() as f64 / 1024.0),
        // Scripts count on a generational step being a whole cycle.
        Request::Step if call.state::<Settings>().is_generational => collect(call, true.into()),
        Request::Step => {
            let bytes = (first.max(0) as usize).saturating_mul(1024);
            call.collect_then(Collection::Step(bytes), |call| call.ret(call.is_collector_idle()))
        }
        Request::Spend => spend(call),
        Request::Stop | Request::Restart => {
            call.set_collector_running(request == Request::Restart);
            call.ret(0)
        }
        Request::IsRunning => call.ret(call.is_collector_running()),
        Request::SetPause => {
            let old = call.replace_collector_pause(as_percent(first).into());
            call.ret(old as i64)
        }
        Request::SetStepMultiplier => {
            let old = std::mem::replace(&mut call.state::<Settings>().step_multiplier, as_percent(first).into());
            call.ret(old)
        }
        Request::Generational => switch_mode(call, true),
        Request::Incremental => {
            if first != 0 {
                call.replace_collector_pause(as_percent(first).into());
            }
            if second != 0 {
                call.state::<Settings>().step_multiplier = as_percent(second).into();
            }
            switch_mode(call, false)
        }
    }
}

/// Stock Lua keeps a quarter of a percentage in one byte, and scripts see that when they read it back.
fn as_percent(setting: i64) -> u16 {
    u16::from((setting / 4) as u8) * 4
}

fn switch_mode(call: &mut Call<'_>, is_generational: bool) -> Result<Flow> {
    let was_generational = std::mem::replace(&mut call.state::<Settings>().is_generational, is_generational);
    let old = call.string(if was_generational { "generational" } else { "incremental" });
    // Stock Lua collects on entering generational mode.
    if is_generational && !was_generational { collect(call, old.into()) } else { call.ret(old) }
}

/// Collects for some seconds or to the end of a cycle, and tells whether it got there. The frame holds the deadline.
fn spend(call: &mut Call<'_>) -> Result<Flow> {
    /// Longer than any cycle.
    const MAX_SECONDS: f64 = 1e6;
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    fn deadline(call: &Call<'_>) -> Instant {
        *EPOCH + Duration::from_nanos(call.get(0).as_integer().unwrap_or(0).max(0) as u64)
    }
    fn go_on(call: &mut Call<'_>) -> Result<Flow> {
        let has_ended = call.get(1).as_integer() != Some(call.ended_cycles() as i64);
        if has_ended || Instant::now() >= deadline(call) || !call.may_collect() {
            return call.ret(has_ended);
        }
        call.collect_then(Collection::Until(deadline(call)), go_on)
    }
    let seconds = call.check_float(1)?;
    if seconds.is_nan() || seconds < 0.0 {
        return Err(call.argument_error(1, "time must be zero or more"));
    }
    let end = EPOCH.elapsed() + Duration::from_secs_f64(seconds.min(MAX_SECONDS));
    call.set_len(0);
    call.push(end.as_nanos() as i64);
    call.push(call.ended_cycles() as i64);
    call.collect_then(Collection::Until(deadline(call)), go_on)
}

/// A whole cycle, in as many slices as it takes. The frame holds the result, and the count of cycles to wait for.
fn collect<'h>(call: &mut Call<'h>, result: Value<'h>) -> Result<Flow> {
    fn go_on(call: &mut Call<'_>) -> Result<Flow> {
        let left = call.get(1).as_integer().map_or(0, |last| last.wrapping_sub(call.ended_cycles() as i64));
        if (1..=2).contains(&left) && call.may_collect() {
            call.collect_then(Collection::Slice, go_on)
        } else {
            call.ret(call.get(0))
        }
    }
    // A cycle under way may have marked what has died since.
    let last = call.ended_cycles() + if call.is_collector_idle() { 1 } else { 2 };
    call.set_len(0);
    call.push(result);
    call.push(last as i64);
    go_on(call)
}
