//! Full and light userdata, and the files of `io` as C sees them.

use crate::Lua;
use crate::state::{fail, frame, throw};
use crate::types::{CFunction, NO_TYPE, Value, type_number};
use neap_vm::api::{Type, Userdata};
use parking_lot::Mutex;
use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::ffi::c_int;
use std::os::fd::RawFd;
use std::ptr::{self, NonNull};

/// As `malloc` aligns.
const ALIGNMENT: usize = 16;

/// The memory of a full userdata.
pub struct Block {
    start: NonNull<u8>,
    pub len: usize,
}

// SAFETY: it owns plain bytes.
unsafe impl Send for Block {}

fn layout(len: usize) -> Option<Layout> {
    Layout::from_size_align(len.max(1), ALIGNMENT).ok()
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new_block` allocated it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), layout(self.len).expect("it was allocated")) }
    }
}

pub fn new_block(len: usize, values: u16) -> (Userdata<'static>, *mut u8) {
    let layout = layout(len).filter(|_| frame().may_allocate(len.min(neap_vm::api::MAX_STRING)));
    // SAFETY: the layout is not empty.
    let start = layout.and_then(|layout| NonNull::new(unsafe { alloc::alloc(layout) }));
    let start = start.unwrap_or_else(|| throw(frame().memory_error()));
    let userdata = frame().userdata(Block { start, len }, values);
    userdata.set_owned_bytes(frame(), size_of::<Block>() + len);
    (userdata, start.as_ptr())
}

#[inline(always)]
pub fn block_of(value: Value) -> Option<*mut u8> {
    Some(value.as_userdata()?.borrow::<Block>()?.start.as_ptr())
}

/// `luaL_Stream`
#[repr(C)]
struct Stream {
    file: usize,
    /// `None` once it is closed.
    close: Option<CFunction>,
}

/// A stream on the descriptor of a file of `io`. There is one for each descriptor and mode. It has no buffer and is never
/// closed, so it can outlast the file.
#[cold]
fn stream_of(value: Value) -> Option<*mut u8> {
    static STREAMS: Mutex<BTreeMap<Option<(RawFd, c_int)>, usize>> = Mutex::new(BTreeMap::new());
    unsafe extern "C" {
        fn __fpurge(file: *mut libc::FILE);
    }
    extern "C" fn refuse_close(_: Lua) -> c_int {
        fail("a C module cannot close a file of 'io'")
    }
    let descriptor = neap_std::foreign::descriptor_of(frame(), value)?;
    // SAFETY: it only reads the flags.
    let key = descriptor.map(|(open, _)| (open, unsafe { libc::fcntl(open, libc::F_GETFL) } & libc::O_ACCMODE));
    let open = |(descriptor, access)| {
        let mode = match access {
            libc::O_RDONLY => c"r",
            libc::O_WRONLY => c"w",
            _ => c"r+",
        };
        // SAFETY: the descriptor is open, and the new stream has not been used.
        unsafe {
            let file = NonNull::new(libc::fdopen(descriptor, mode.as_ptr()))?;
            libc::setvbuf(file.as_ptr(), ptr::null_mut(), libc::_IONBF, 0);
            Some(Stream { file: file.as_ptr() as usize, close: Some(refuse_close) })
        }
    };
    let make = || Box::into_raw(Box::new(key.and_then(open).unwrap_or(Stream { file: 0, close: None }))) as usize;
    let stream = *STREAMS.lock().entry(key).or_insert_with(make) as *mut Stream;
    // SAFETY: neither a stream nor its `FILE` is ever freed.
    unsafe {
        let file = (*stream).file as *mut libc::FILE;
        // The end of a file, an error or a byte that was put back belongs to the last position, or the last file.
        if !file.is_null() && descriptor.is_some_and(|(_, has_moved)| has_moved) {
            libc::clearerr(file);
            __fpurge(file);
        }
    }
    Some(stream.cast())
}

fn user_value_index(number: c_int) -> usize {
    (number as usize).wrapping_sub(1)
}

exports! {
    fn lua_newuserdatauv(lua: Lua, len: usize, values: c_int) -> *mut u8 {
        let (userdata, start) = new_block(len, u16::try_from(values).unwrap_or_else(|_| fail("too many user values")));
        lua.push_new(userdata);
        start
    }

    fn lua_pushlightuserdata(lua: Lua, address: usize) {
        lua.push(Value::light_userdata(address));
    }

    fn lua_isuserdata(lua: Lua, index: c_int) -> c_int {
        (lua.get(index).type_of() == Type::Userdata).into()
    }

    /// Null for neap's own userdata, files apart: C has no business in them.
    fn lua_touserdata(lua: Lua, index: c_int) -> *mut u8 {
        let value = lua.get(index);
        if value.as_userdata().is_none() {
            return value.as_light_userdata().unwrap_or(0) as *mut u8;
        }
        block_of(value).or_else(|| stream_of(value)).unwrap_or(ptr::null_mut())
    }

    fn lua_getiuservalue(lua: Lua, index: c_int, number: c_int) -> c_int {
        let value = lua.get(index).as_userdata().and_then(|userdata| userdata.value(user_value_index(number)));
        lua.push(value);
        value.map_or(NO_TYPE, type_number)
    }

    fn lua_setiuservalue(lua: Lua, index: c_int, number: c_int) -> c_int {
        let (userdata, value) = (lua.get(index).as_userdata(), lua.pop());
        userdata.is_some_and(|userdata| userdata.set_value(frame(), user_value_index(number), value)).into()
    }
}
