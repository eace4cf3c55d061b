//! What the command writes to stderr: errors, warnings and statistics.

use neap_vm::api::{Call, Event, Flow, Native, Result, Value};
use neap_vm::{Statistics, native};
use std::io::Write;

/// The message handler for all the code that the command runs.
pub static DESCRIBE_ERROR: Native = native!("message handler", describe_error);

/// With stderr gone, there is nowhere to say so.
pub fn write(parts: &[&[u8]]) {
    let _ = std::io::stderr().write_all(&parts.concat());
}

/// An object that can describe itself gets no traceback.
fn describe_error(call: &mut Call<'_>) -> Result<Flow> {
    let error = call.get(0);
    let handler = call.metamethod(error, Event::ToString);
    if handler.is_nil() || call.coerce_to_string(error).is_some() {
        return add_traceback(call);
    }
    let at = call.prepare_call(handler);
    call.push(error);
    call.call_then(at, |call| match call.take_result().as_string() {
        Some(text) => call.ret(text),
        None => add_traceback(call),
    })
}

fn add_traceback(call: &mut Call<'_>) -> Result<Flow> {
    let text = [text_of(call, call.get(0)), call.traceback(1)].join(&b'\n');
    let text = call.join(text.len(), [&text[..]])?;
    call.ret(text)
}

pub fn text_of<'h>(call: &mut Call<'h>, error: Value<'h>) -> Vec<u8> {
    match call.coerce_to_string(error) {
        Some(text) => text.bytes().to_vec(),
        None => format!("(error object is a {} value)", error.type_name()).into(),
    }
}

/// Warnings start off. A warning of one piece that starts with `@` is a command.
pub fn warning_sink() -> impl FnMut(&[u8], bool) {
    let (mut is_on, mut is_inside) = (false, false);
    move |piece, is_continued| {
        let was_inside = std::mem::replace(&mut is_inside, is_continued);
        match piece.strip_prefix(b"@").filter(|_| !was_inside && !is_continued) {
            Some(b"on") => is_on = true,
            Some(b"off") => is_on = false,
            None if is_on => {
                write(&[if was_inside { b"" } else { b"Lua warning: " }, piece, if is_continued { b"" } else { b"\n" }])
            }
            _ => {}
        }
    }
}

pub fn write_statistics(statistics: &Statistics) {
    let counters = [
        ("reductions", statistics.reductions),
        ("switches", statistics.switches),
        ("library-cycles", statistics.library_cycles),
        ("compiled-functions", statistics.compiled_functions),
        ("compiled-exits", statistics.compiled_exits),
        ("gc-cycles", statistics.gc_cycles),
        ("gc-longest-step-us", statistics.gc_longest_step.as_micros() as u64),
        ("peak-bytes", statistics.peak_bytes as u64),
    ];
    write(&[counters.map(|(name, value)| format!("{name} {value}\n")).concat().as_bytes()]);
}
