//! `debug.sethook` and `debug.gethook`.

use super::{return_after_change, thread_argument};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Flow, HookEvents, Result, Table, Value};

/// Where stock Lua lists the hooks that scripts have set, by thread. Debuggers look there.
const REGISTRY_KEY: &str = "_HOOKKEY";

fn script_hooks<'h>(call: &mut Call<'h>) -> Table<'h> {
    call.registered(REGISTRY_KEY, |call| {
        let (hooks, weak_keys) = (call.table(1, 0), call.string("k"));
        hooks.set_field(call, "__mode", weak_keys);
        call.set_metatable(hooks, Some(hooks));

        hooks
    })
}

pub fn set_hook(call: &mut Call<'_>) -> Result<Flow> {
    let (thread, first) = thread_argument(call);
    let function = call.get(first);
    let mut events = HookEvents::default();
    if !function.is_nil() {
        let letters = call.check_string(first + 1)?.bytes();
        call.check_function(first)?;
        let count = call.optional(first + 2, Call::check_integer)?.unwrap_or(0).clamp(0, i32::MAX.into()) as u32;
        call.charge(letters.len() / BYTES_PER_REDUCTION);
        let [calls, returns, lines] = b"crl".map(|letter| letters.contains(&letter));
        events = HookEvents { calls, returns, lines, count };
    }
    script_hooks(call).set(call, thread, function)?;
    thread.set_hook(call, (events != HookEvents::default()).then_some((function, events)));
    return_after_change(call, [])
}

pub fn get_hook(call: &mut Call<'_>) -> Result<Flow> {
    let (thread, _) = thread_argument(call);
    let Some((function, events)) = thread.hook() else { return call.ret(Value::NIL) };
    let is_from_script = script_hooks(call).get(thread).raw_equal(function);
    let function = if is_from_script { function } else { call.string("external hook").into() };
    let mask = usize::from(events.calls) | usize::from(events.returns) << 1 | usize::from(events.lines) << 2;
    let letters = call.string(["", "c", "r", "cr", "l", "cl", "rl", "crl"][mask]);
    call.ret_all([function, letters.into(), i64::from(events.count).into()])
}
