//! The `io` library.
//!
//! The built-ins work on the buffers of a [`stream`], and fill or drain them through a [`backend`].

pub mod backend;
mod files;
pub mod format;
mod object;
mod opening;
pub mod outcome;
#[cfg_attr(not(feature = "net"), expect(dead_code))]
pub mod outlet;
pub mod process;
pub mod read;
mod standard;
pub mod stream;
pub mod transfers;
pub mod write;

pub use object::descriptor_of;
#[cfg(feature = "net")]
pub use object::is_standard_file;
pub use standard::{
    flush_all, flush_console, flush_isolate, flush_stdout, prompt_then, read_stdin_line, read_stdin_line_then,
    write_stdout,
};
pub(crate) use standard::{flush_all_then, offer_stdout, print_piece, read_stdin_then};

pub use object::TYPE_NAME as FILE_TYPE;
pub use standard::divert_stdout;

use crate::host::{Patience, block_then};
use files::{Files, Handle};
use neap_vm::api::{Call, Continuation, Flow, Native, Result, Table};
use neap_vm::native;
use object::{Direction, TYPE_NAME, check_file, check_open_file, handle_of};
use opening::{Open, Redirect, open_with};
use outcome::report;
use std::io::{self, SeekFrom};
use stream::{Buffering, Stream};
use transfers::Ticket;

static INPUT: Native = native!("io.input", Redirect::<false>::run);
static OUTPUT: Native = native!("io.output", Redirect::<true>::run);

static FUNCTIONS: [Native; 9] = [
    native!("io.write", write::write_default),
    native!("io.read", read::read_default),
    native!("io.lines", read::lines_of_path),
    native!("io.open", open_with::<Open, true>),
    native!("io.close", opening::close_or_default),
    native!("io.flush", flush_default),
    native!("io.popen", opening::popen),
    native!("io.tmpfile", opening::tmpfile),
    native!("io.type", file_type),
];

static METHODS: [Native; 7] = [
    native!("write", write::write),
    native!("read", read::read),
    native!("lines", read::lines),
    native!("close", opening::close),
    native!("flush", flush),
    native!("seek", seek),
    native!("setvbuf", setvbuf),
];

static METAMETHODS: [Native; 3] =
    [native!("__gc", opening::finalize), native!("__close", opening::finalize), native!("__tostring", to_string)];

pub fn open<'h>(call: &mut Call<'h>) -> Table<'h> {
    let metatable = call.class(TYPE_NAME, &METHODS, &METAMETHODS);
    call.registry().set_field(call, TYPE_NAME, metatable);

    let module = call.table_of(&FUNCTIONS, 5);
    module.register_one(call, &INPUT);
    module.register_one(call, &OUTPUT);
    for (name, handle, direction) in [
        ("stdin", Handle::STDIN, Some(Direction::Input)),
        ("stdout", Handle::STDOUT, Some(Direction::Output)),
        ("stderr", Handle::STDERR, None),
    ] {
        let file = object::wrap(call, handle);
        module.set_field(call, name, file);
        match direction {
            Some(direction) => direction.set_file(call, file),
            // A sandbox drops it, and its finalizer would then be charged whenever the collector came by.
            None => call.registry().set_field(call, name, file),
        }
    }
    module
}

fn file_type(call: &mut Call<'_>) -> Result<Flow> {
    let is_open = handle_of(call.check_any(0)?).map(|handle| call.state::<Files>().is_open(handle));
    let name = is_open.map(|is_open| call.string(if is_open { "file" } else { "closed file" }));
    call.ret(name)
}

fn to_string(call: &mut Call<'_>) -> Result<Flow> {
    let handle = check_file(call)?;
    let text = match call.get(0).address().filter(|_| call.state::<Files>().is_open(handle)) {
        Some(address) => call.string(format!("file ({address:#x})")),
        None => call.string("file (closed)"),
    };
    call.ret(text)
}

/// Does something to a file that may go to the pool, and goes on once it is over.
fn transfer_then(
    call: &mut Call<'_>,
    handle: Handle,
    transfer: impl FnOnce(&mut Stream, Patience) -> io::Result<Option<Ticket>>,
    then: impl FnOnce(&mut Call<'_>, io::Result<()>) -> Result<Flow> + Send + 'static,
) -> Result<Flow> {
    match files::device(call, handle).and_then(|(stream, patience)| transfer(stream, patience)) {
        Ok(Some(ticket)) => block_then(call, ticket.wait(), then),
        done => then(call, done.map(drop)),
    }
}

/// Waits for a read, and while much is queued, so that copies of writes to a stalled file do not pile up. Another task may
/// get in first, so each of the `waits` so far allows more.
#[cold]
fn catch_up_then<F>(call: &mut Call<'_>, handle: Handle, waits: usize, then: F) -> Result<Flow>
where
    F: FnOnce(&mut Call<'_>) -> Result<Flow> + Send + 'static,
{
    const ALLOWED_BYTES: usize = 1 << 20;
    // A wait would cut a clean-up short.
    let allowed = if call.is_cancelled() { usize::MAX } else { (waits + 1) * ALLOWED_BYTES };
    let can_wait = call.can_wait();
    let stream = call.state::<Files>().stream(handle).ok().filter(|_| can_wait);
    match stream.and_then(|stream| stream.transfers.as_ref()?.ticket_before_write(allowed)) {
        Some(ticket) => block_then(call, ticket.wait(), move |call, _| catch_up_then(call, handle, waits + 1, then)),
        None => then(call),
    }
}

#[inline(always)]
fn is_behind(call: &mut Call<'_>, handle: Handle) -> bool {
    call.state::<Files>().stream(handle).is_ok_and(|stream| stream.has_transfers())
}

/// For `print`.
#[inline(always)]
pub(crate) fn when_stdout_is_free(call: &mut Call<'_>, then: Continuation) -> Result<Flow> {
    if is_behind(call, Handle::STDOUT) { catch_up_then(call, Handle::STDOUT, 0, then) } else { then(call) }
}

fn report_done(call: &mut Call<'_>, done: io::Result<()>) -> Result<Flow> {
    report(call, done.map(|()| true), None)
}

fn flush_handle(call: &mut Call<'_>, handle: Handle) -> Result<Flow> {
    transfer_then(call, handle, Stream::flush, report_done)
}

fn flush_default(call: &mut Call<'_>) -> Result<Flow> {
    let (_, handle) = Direction::Output.open_file(call)?;
    flush_handle(call, handle)
}

fn flush(call: &mut Call<'_>) -> Result<Flow> {
    let handle = check_open_file(call)?;
    flush_handle(call, handle)
}

fn seek(call: &mut Call<'_>) -> Result<Flow> {
    type Origin = fn(i64) -> SeekFrom;
    // The system refuses an offset that has wrapped around.
    const ORIGINS: [(&str, Origin); 3] =
        [("set", |offset| SeekFrom::Start(offset as u64)), ("cur", SeekFrom::Current), ("end", SeekFrom::End)];
    let handle = check_open_file(call)?;
    let origin = call.check_option(1, Some("cur"), &ORIGINS)?;
    let target = origin(call.optional(2, Call::check_integer)?.unwrap_or(0));
    let settle = |stream: &mut Stream, patience| Ok(stream.drain(patience)?.or_else(|| stream.backlog(patience)));
    transfer_then(call, handle, settle, move |call, settled| {
        let position = settled.and_then(|()| call.state::<Files>().stream(handle)?.seek(target));
        report(call, position.map(|position| position as i64), None)
    })
}

/// The size is only a hint, as in C.
fn setvbuf(call: &mut Call<'_>) -> Result<Flow> {
    const MODES: [(&str, Buffering); 3] =
        [("no", Buffering::None), ("full", Buffering::Full), ("line", Buffering::Line)];
    let handle = check_open_file(call)?;
    let buffering = call.check_option(1, None, &MODES)?;
    call.optional(2, Call::check_integer)?;
    let drain = |stream: &mut Stream, patience| {
        stream.set_buffering(buffering);
        stream.drain(patience)
    };
    transfer_then(call, handle, drain, report_done)
}
