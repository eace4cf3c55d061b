//! Opening and closing files.

use super::backend::{Backend, Mode, system_text};
use super::files::{Files, Handle};
use super::object::{Direction, adopt, check_file, check_open_file, open_handle};
use super::outcome::{SYSTEM_CALL, explain, report, report_status};
use super::stream::Stream;
use super::{flush_all_then, flush_stdout, process, report_done, transfer_then};
use crate::host::on_disk;
use neap_vm::api::{Call, Collection, Flow, Result, Str, Value};
use std::io;
use std::process::Child;

fn parse_mode(text: &[u8]) -> Option<Mode> {
    let (mode, rest) = match text.split_first()? {
        (b'r', rest) => (Mode::READ, rest),
        (b'w', rest) => (Mode::WRITE, rest),
        (b'a', rest) => (Mode::APPEND, rest),
        _ => return None,
    };
    let (mode, rest) = rest.strip_prefix(b"+").map_or((mode, rest), |rest| (mode.for_update(), rest));
    rest.iter().all(|&letter| letter == b'b').then_some(mode)
}

fn check_mode<'h>(call: &mut Call<'h>) -> Result<&'h [u8]> {
    Ok(call.optional(1, Call::check_string)?.map_or(b"r", Str::bytes))
}

/// The rest of a built-in that opens the file named by its first argument.
pub trait Opener: 'static {
    fn mode(call: &mut Call<'_>) -> Result<Mode>;
    fn finish<'h>(call: &mut Call<'h>, path: &[u8], file: io::Result<Value<'h>>) -> Result<Flow>;
}

/// If the process has too many files open, the collector first gets a chance to close forgotten ones.
pub fn open_with<O: Opener, const MAY_COLLECT: bool>(call: &mut Call<'_>) -> Result<Flow> {
    let (path, mode) = (call.check_string(0)?.bytes().to_vec(), O::mode(call)?);
    call.charge(SYSTEM_CALL);
    flush_stdout(call);
    let open = move || (Backend::open(&path, mode), path);
    on_disk(call, open, |call, (opened, path)| match opened {
        Err(error) if MAY_COLLECT && error.raw_os_error() == Some(libc::EMFILE) => {
            call.collect_then(Collection::Full, open_with::<O, false>)
        }
        opened => {
            let file = opened.map(|backend| adopt(call, backend, None));
            O::finish(call, &path, file)
        }
    })
}

pub struct Open;

impl Opener for Open {
    fn mode(call: &mut Call<'_>) -> Result<Mode> {
        parse_mode(check_mode(call)?).ok_or_else(|| call.argument_error(1, "invalid mode"))
    }

    fn finish<'h>(call: &mut Call<'h>, path: &[u8], file: io::Result<Value<'h>>) -> Result<Flow> {
        report(call, file, Some(path))
    }
}

/// For the functions that raise where `io.open` returns a failure.
pub fn require_file<'h>(call: &mut Call<'h>, path: &[u8], file: io::Result<Value<'h>>) -> Result<Value<'h>> {
    let path = system_text(path).as_encoded_bytes();
    file.map_err(|error| call.error([b"cannot open file '", path, b"' (", &explain(&error, None), b")"].concat()))
}

/// `io.input` or `io.output`.
pub struct Redirect<const IS_OUTPUT: bool>;

impl<const IS_OUTPUT: bool> Redirect<IS_OUTPUT> {
    const DIRECTION: Direction = if IS_OUTPUT { Direction::Output } else { Direction::Input };

    pub fn run(call: &mut Call<'_>) -> Result<Flow> {
        let argument = call.get(0);
        if argument.as_string().is_some() || argument.as_number().is_some() {
            return open_with::<Self, true>(call);
        }
        if !argument.is_nil() {
            check_open_file(call)?;
            Self::DIRECTION.set_file(call, argument);
        }
        let default = Self::DIRECTION.file(call);
        call.ret(default)
    }
}

impl<const IS_OUTPUT: bool> Opener for Redirect<IS_OUTPUT> {
    fn mode(_: &mut Call<'_>) -> Result<Mode> {
        Ok(if IS_OUTPUT { Mode::WRITE } else { Mode::READ })
    }

    fn finish<'h>(call: &mut Call<'h>, path: &[u8], file: io::Result<Value<'h>>) -> Result<Flow> {
        let file = require_file(call, path, file)?;
        Self::DIRECTION.set_file(call, file);
        call.ret(file)
    }
}

pub fn popen(call: &mut Call<'_>) -> Result<Flow> {
    fn check<'h>(call: &mut Call<'h>) -> Result<(&'h [u8], Mode)> {
        let command = call.check_string(0)?.bytes();
        match check_mode(call)? {
            b"r" => Ok((command, Mode::READ)),
            b"w" => Ok((command, Mode::WRITE)),
            _ => Err(call.argument_error(1, "invalid mode")),
        }
    }
    check(call)?;
    flush_all_then(call, |call| {
        let (command, mode) = check(call)?;
        let file = Backend::spawn(command, mode).map(|(backend, child)| adopt(call, backend, Some(child)));
        report(call, file, Some(command))
    })
}

pub fn tmpfile(call: &mut Call<'_>) -> Result<Flow> {
    on_disk(call, Backend::temporary, |call, created| {
        let file = created.map(|backend| adopt(call, backend, None));
        report(call, file, None)
    })
}

pub fn close_or_default(call: &mut Call<'_>) -> Result<Flow> {
    if call.is_empty() {
        let default = Direction::Output.file(call);
        call.push(default);
    }
    close(call)
}

pub fn close(call: &mut Call<'_>) -> Result<Flow> {
    let handle = check_open_file(call)?;
    if handle.is_standard() {
        let message = call.string("cannot close standard file");
        return call.ret_all([Value::NIL, message.into()]);
    }
    transfer_then(call, handle, Stream::drain, move |call, drained| match release(call, call.get(0), handle) {
        Ok(Some(child)) => process::wait_then(call, child, report_status),
        released => report_done(call, drained.and(released.map(drop))),
    })
}

fn release<'h>(call: &mut Call<'h>, file: Value<'h>, handle: Handle) -> io::Result<Option<Child>> {
    if let Some(file) = file.as_userdata() {
        file.set_owned_bytes(call, 0);
    }
    call.state::<Files>().close(handle)
}

/// Closes a file that was opened by name for reading, and may be closed already.
pub fn discard<'h>(call: &mut Call<'h>, file: Value<'h>) {
    if let Some(handle) = open_handle(call, file).filter(|handle| !handle.is_standard()) {
        release(call, file, handle).ok().flatten().into_iter().for_each(process::reap_later);
    }
}

/// `__gc` and `__close`, with nobody to hear of a failure.
pub fn finalize(call: &mut Call<'_>) -> Result<Flow> {
    let handle = check_file(call)?;
    if handle.is_standard() || !call.state::<Files>().is_open(handle) {
        return Ok(Flow::returning(0));
    }
    transfer_then(call, handle, Stream::drain, move |call, _| {
        // Waiting for a command would hold up every task under a finalizer, and defeat a time limit.
        let may_wait = !call.is_cancelled() && (call.is_alone() || call.can_wait());
        match release(call, call.get(0), handle) {
            Ok(Some(child)) if may_wait => return process::wait_then(call, child, |_, _| Ok(Flow::returning(0))),
            Ok(Some(child)) if call.is_cancelled() => process::abandon(child),
            released => released.ok().flatten().into_iter().for_each(process::reap_later),
        }
        Ok(Flow::returning(0))
    })
}
