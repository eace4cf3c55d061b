//! What a program writes to stderr: errors and warnings.

use neap_vm::api::{Call, Event, Flow, Native, Result, Value};
use neap_vm::{WarningSink, native};
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The message handler for all the code that the main task runs.
pub static DESCRIBE_ERROR: Native = native!("message handler", describe_error);

/// With stderr gone, there is nowhere to say so.
pub fn write(parts: &[&[u8]]) {
    let _ = std::io::stderr().write_all(&parts.concat());
}

/// An object that can describe itself gets no traceback, unless it is a limit's.
fn describe_error(call: &mut Call<'_>) -> Result<Flow> {
    let error = call.get(0);
    let handler = call.metamethod(error, Event::ToString);
    if handler.is_nil() || call.coerce_to_string(error).is_some() {
        return add_traceback(call, None);
    }
    let at = call.prepare_call(handler);
    call.push(error);
    call.call_then(at, |call| match call.take_result().as_string() {
        Some(text) if call.type_name(call.get(0)) == neap_std::LIMIT_ERROR.as_bytes() => {
            let own = call.get(0).as_table().and_then(|error| error.get_field(call, "traceback").as_string());
            let traceback = own.map(|own| own.bytes().to_vec()).filter(|own| !own.is_empty());
            call.set(0, text);
            add_traceback(call, traceback)
        }
        Some(text) => call.ret(text),
        None => add_traceback(call, None),
    })
}

fn add_traceback(call: &mut Call<'_>, given: Option<Vec<u8>>) -> Result<Flow> {
    let text = [text_of(call, call.get(0)), given.unwrap_or_else(|| call.traceback(1))].join(&b'\n');
    let text = call.join(text.len(), [&text[..]])?;
    call.ret(text)
}

pub fn text_of<'h>(call: &mut Call<'h>, error: Value<'h>) -> Vec<u8> {
    match call.coerce_to_string(error) {
        Some(text) => text.bytes().to_vec(),
        None => format!("(error object is a {} value)", error.type_name()).into(),
    }
}

/// Whether warnings are on, in all of a program's isolates. They start off.
#[derive(Default)]
pub struct Warnings(Arc<AtomicBool>);

impl Warnings {
    /// A warning of one piece that starts with `@` is a command.
    pub fn sink(&self) -> WarningSink {
        let (is_on, mut is_inside) = (self.0.clone(), false);
        Box::new(move |piece, is_continued| {
            let was_inside = std::mem::replace(&mut is_inside, is_continued);
            match piece.strip_prefix(b"@").filter(|_| !was_inside && !is_continued) {
                Some(command @ (b"on" | b"off")) => is_on.store(command == b"on", Relaxed),
                None if is_on.load(Relaxed) => {
                    let start: &[u8] = if was_inside { b"" } else { b"Lua warning: " };
                    write(&[start, piece, if is_continued { b"" } else { b"\n" }]);
                }
                _ => {}
            }
        })
    }
}
