//! `os.exit`.

use crate::console::BeforeExit;
use neap_vm::api::{Call, Event, Flow, Result, Type, Value};

/// The frame, while the isolate is being closed.
const STATUS: usize = 0;
const LAST_ERROR: usize = 1;

pub fn exit(call: &mut Call<'_>) -> Result<Flow> {
    let status = match call.get(0) {
        success if success.type_of() == Type::Boolean => (!success.is_truthy()).into(),
        _ => call.optional(0, Call::check_integer)?.unwrap_or(0),
    };
    let closes = call.get(1).is_truthy();
    call.set_len(0);
    call.push(status);
    call.push(Value::NIL);
    if closes { close_next(call) } else { leave(call) }
}

/// Runs the pending `__close` handlers, and then the finalizers.
fn close_next(call: &mut Call<'_>) -> Result<Flow> {
    let Some(value) = call.take_task_closer() else { return call.finalize_all_then(leave) };
    let at = call.prepare_call(call.metamethod(value, Event::Close));
    call.push(value);
    call.push(call.get(LAST_ERROR));
    call.protected_call_then(at, false, |call| {
        let result = call.take_result();
        if call.has_failed() {
            call.set(LAST_ERROR, result);
        }
        // The pause keeps any number of handlers from nesting on the native stack.
        call.pause_then(close_next)
    })
}

fn leave(call: &mut Call<'_>) -> Result<Flow> {
    let status = call.get(STATUS).as_integer().unwrap_or(1) as i32;
    #[cfg(feature = "net")]
    if crate::isolate::prepare_exit(call, status) {
        return call.end_as_killed();
    }
    crate::io::flush_all(call);
    if let Some(hook) = call.state::<BeforeExit>().0 {
        hook(call);
    }
    std::process::exit(status)
}
