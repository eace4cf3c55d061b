//! The standard files, for Rust code that shares their buffers with scripts.

use super::files::{Files, Handle};
use super::format::{Format, Item};
use neap_vm::Vm;
use neap_vm::api::Call;
use std::io;

/// Charges nothing, and does not report failure.
#[inline]
pub fn write_stdout(call: &mut Call<'_>, bytes: &[u8]) {
    let files = call.state::<Files>();
    let _ = files.write(Handle::STDOUT, bytes).and_then(|()| files.end_write(Handle::STDOUT));
}

pub fn flush_stdout(call: &mut Call<'_>) {
    call.state::<Files>().drain_stdout();
}

/// The same, between tasks: before the isolate sleeps or reports a failure.
pub fn flush_console(vm: &mut Vm) {
    vm.state::<Files>().drain_stdout();
}

/// Flushes every open file.
pub fn flush_all(call: &mut Call<'_>) {
    call.state::<Files>().flush_all();
}

/// The same, between tasks. A host that exits without dropping the isolate must call this first.
pub fn flush_isolate(vm: &mut Vm) {
    vm.state::<Files>().flush_all();
}

fn read(call: &mut Call<'_>, format: Format) -> io::Result<Option<Vec<u8>>> {
    let (stream, mut at_end) = (call.state::<Files>().device(Handle::STDIN)?, false);
    loop {
        match format.take(&mut stream.input, at_end) {
            Some(Item::Text { start, len }) => return Ok(Some(stream.input.bytes[start..start + len].to_vec())),
            Some(_) => return Ok(None),
            None => at_end = stream.fill()? == 0,
        }
    }
}

/// Without its end. `None` at the end of the input.
pub fn read_stdin_line(call: &mut Call<'_>) -> Option<Vec<u8>> {
    read(call, Format::LINE).ok()?
}

/// All that is left.
pub fn read_stdin(call: &mut Call<'_>) -> io::Result<Vec<u8>> {
    read(call, Format::All).map(Option::unwrap_or_default)
}
