//! Files as Lua values, and the two default files.

use super::backend::Backend;
use super::files::{Files, Handle};
use super::stream::FIRST_READ;
use neap_vm::api::{Call, Native, Result, Value};
use std::os::fd::{AsRawFd, RawFd};
use std::process::Child;

/// The type's name in messages, and the registry's key for its metatable.
pub const TYPE_NAME: &str = "FILE*";

#[derive(Clone, Copy)]
pub enum Direction {
    Input,
    Output,
}

impl Direction {
    /// The registry's key for this default file. A function is found sooner than a name.
    #[inline(always)]
    fn key(self) -> &'static Native {
        match self {
            Direction::Input => &super::INPUT,
            Direction::Output => &super::OUTPUT,
        }
    }

    #[inline(always)]
    pub fn file<'h>(self, call: &mut Call<'h>) -> Value<'h> {
        call.registry().get(self.key())
    }

    pub fn set_file<'h>(self, call: &mut Call<'h>, file: Value<'h>) {
        call.registry().set(call, self.key(), file).expect("a function is a valid key");
    }

    #[inline(always)]
    pub fn open_file<'h>(self, call: &mut Call<'h>) -> Result<(Value<'h>, Handle)> {
        let file = self.file(call);
        open_handle(call, file).map(|handle| (file, handle)).ok_or_else(|| {
            call.error(match self {
                Direction::Input => "default input file is closed",
                Direction::Output => "default output file is closed",
            })
        })
    }
}

pub fn wrap<'h>(call: &mut Call<'h>, handle: Handle) -> Value<'h> {
    let (file, metatable) = (call.userdata(handle, 0), call.registry().get_field(call, TYPE_NAME));
    call.set_metatable(file, metatable.as_table());
    if !handle.is_standard() {
        // So that the collector comes for files that a script never closes.
        file.set_owned_bytes(call, FIRST_READ);
    }
    file.into()
}

pub fn adopt<'h>(call: &mut Call<'h>, backend: Backend, child: Option<Child>) -> Value<'h> {
    let handle = call.state::<Files>().add(backend, child);
    wrap(call, handle)
}

#[inline(always)]
pub fn handle_of(file: Value<'_>) -> Option<Handle> {
    file.as_userdata()?.borrow().map(|handle| *handle)
}

#[cfg(feature = "net")]
pub fn is_standard_file(file: Value<'_>) -> bool {
    handle_of(file).is_some_and(Handle::is_standard)
}

#[inline(always)]
pub fn open_handle<'h>(call: &mut Call<'h>, file: Value<'h>) -> Option<Handle> {
    handle_of(file).filter(|&handle| call.state::<Files>().is_open(handle))
}

/// The first argument, open or not.
#[inline(always)]
pub fn check_file(call: &mut Call<'_>) -> Result<Handle> {
    handle_of(call.get(0)).ok_or_else(|| call.type_error(0, TYPE_NAME))
}

#[inline(always)]
pub fn check_open_file(call: &mut Call<'_>) -> Result<Handle> {
    let handle = check_file(call)?;
    if call.state::<Files>().is_open(handle) { Ok(handle) } else { Err(call.error("attempt to use a closed file")) }
}

/// For a file: its descriptor, with what was written flushed to it, and whether it has been opened or moved since the last
/// time. `None` inside if it is closed.
pub fn descriptor_of<'h>(call: &mut Call<'h>, file: Value<'h>) -> Option<Option<(RawFd, bool)>> {
    let handle = handle_of(file)?;
    Some(call.state::<Files>().stream(handle).ok().map(|stream| {
        let _ = stream.drain(crate::host::Patience::Endless);
        (stream.backend.file().as_raw_fd(), !std::mem::replace(&mut stream.is_known_to_c, true))
    }))
}
