//! The standard files, for Rust code that shares their buffers with scripts.

use super::files::{self, Files, Handle};
use super::format::{Format, Item};
use super::stream::Filled;
use super::transfers::Ticket;
use crate::host::signals::Impatience;
use crate::host::{Patience, block_then, pool};
use neap_vm::Vm;
use neap_vm::api::{Call, Continuation, Flow, Result};
use std::io;

/// Charges nothing, and does not report failure. What the file has no room for yet goes on in the background.
#[inline]
pub fn write_stdout(call: &mut Call<'_>, bytes: &[u8]) {
    print_piece(call, bytes, true);
}

/// The same, with a ticket for what goes on. No other isolate's output comes before the last piece.
#[inline]
pub(crate) fn print_piece(call: &mut Call<'_>, bytes: &[u8], is_last: bool) -> Option<Ticket> {
    files::write(call, Handle::STDOUT, bytes).and_then(|()| files::end_write(call, Handle::STDOUT, is_last)).ok()?
}

/// From now on, what is written to standard output goes at once to `sink`.
pub fn divert_stdout(call: &mut Call<'_>, sink: crate::console::Sink) {
    call.state::<Files>().sink = Some(sink);
}

pub fn flush_stdout(call: &mut Call<'_>) {
    if call.state::<Files>().stream(Handle::STDOUT).is_ok_and(|stream| stream.may_hold_output()) {
        let patience = Patience::of(call);
        call.state::<Files>().drain_stdout(patience);
    }
}

/// The same, between tasks: before the isolate sleeps or reports a failure.
pub fn flush_console(vm: &mut Vm) {
    vm.state::<Files>().drain_stdout(Patience::None);
}

/// Shows what a busy program has printed, with no effect on the program.
pub(crate) fn offer_stdout(vm: &mut Vm) {
    // A pipe would fill sooner, and then tasks would wait at other places.
    let is_replayable = vm.is_replayable();
    if let Ok(stream) = vm.state::<Files>().stream(Handle::STDOUT)
        && (!is_replayable || stream.backend.is_on_disk())
    {
        stream.offer();
    }
}

/// Flushes every open file, and blocks until that is done.
pub fn flush_all(call: &mut Call<'_>) {
    call.state::<Files>().flush_all(Patience::Endless);
}

/// The same, between tasks. A host that exits without dropping the isolate must call this first.
pub fn flush_isolate(vm: &mut Vm) {
    vm.state::<Files>().flush_all(Patience::Endless);
}

/// The same, but only the task waits.
pub(crate) fn flush_all_then(call: &mut Call<'_>, then: Continuation) -> Result<Flow> {
    let patience = Patience::of(call);
    let tickets = call.state::<Files>().flush_all(patience);
    if tickets.is_empty() {
        return then(call);
    }
    let all = async {
        for ticket in tickets {
            let _ = ticket.wait().await;
        }
    };
    block_then(call, all, move |call, ()| then(call))
}

/// The item, or the ticket to wait for before asking again.
fn read(
    call: &mut Call<'_>,
    format: Format,
    patience: Patience,
) -> io::Result<std::result::Result<Option<Vec<u8>>, Ticket>> {
    let longest = call.longest_string();
    let (stream, mut at_end) = (files::device(call, Handle::STDIN)?.0, false);
    loop {
        match format.take(&mut stream.input, at_end) {
            Some(Item::Text { start, len }) => return Ok(Ok(Some(stream.input.bytes[start..start + len].to_vec()))),
            Some(_) => return Ok(Ok(None)),
            None => match stream.fill(patience, longest)? {
                Filled::Bytes(count) => at_end = count == 0,
                Filled::Later(ticket) => return Ok(Err(ticket)),
            },
        }
    }
}

/// For a prompt during which no task runs. Without its end, and `None` at the end of the input.
pub fn read_stdin_line(call: &mut Call<'_>) -> Option<Vec<u8>> {
    let _impatience = Impatience::new();
    read(call, Format::LINE, Patience::Endless).ok()?.ok()?
}

/// The same, but only the task waits.
pub fn read_stdin_line_then(
    call: &mut Call<'_>,
    then: fn(&mut Call<'_>, Option<Vec<u8>>) -> Result<Flow>,
) -> Result<Flow> {
    let patience = if call.is_alone() { Patience::Endless } else { Patience::of(call) };
    let impatience = Impatience::new();
    match read(call, Format::LINE, patience) {
        Ok(Err(ticket)) => {
            let arrival = async move { (ticket.wait().await, impatience) };
            block_then(call, arrival, move |call, _| read_stdin_line_then(call, then))
        }
        line => {
            drop(impatience);
            then(call, line.ok().and_then(|line| line.ok()?))
        }
    }
}

/// For a prompt that reads the terminal by itself. Only the task waits.
pub fn prompt_then<T: Send + 'static>(
    call: &mut Call<'_>,
    prompt: impl FnOnce() -> T + Send + 'static,
    then: fn(&mut Call<'_>, T) -> Result<Flow>,
) -> Result<Flow> {
    let prompt = || {
        let _impatience = Impatience::new();
        prompt()
    };
    if call.is_alone() { then(call, prompt()) } else { block_then(call, pool::run(prompt), then) }
}

type WithInput = Box<dyn FnOnce(&mut Call<'_>, io::Result<Vec<u8>>) -> Result<Flow> + Send>;

/// Goes on with all that is left.
pub(crate) fn read_stdin_then(call: &mut Call<'_>, then: WithInput) -> Result<Flow> {
    let patience = Patience::of(call);
    match read(call, Format::All, patience) {
        Ok(Err(ticket)) => block_then(call, ticket.wait(), |call, _| read_stdin_then(call, then)),
        Ok(Ok(text)) => then(call, Ok(text.unwrap_or_default())),
        Err(error) => then(call, Err(error)),
    }
}
