//! `luaL_Buffer`. It takes one stack slot: a placeholder, and then the userdata that it has grown into.

use crate::Lua;
use crate::state::{fail, owned_string, string};
use crate::types::{Text, Value};
use crate::userdata::new_block;
use crate::values::{push_string, to_string};
use std::ffi::c_int;

/// `LUAL_BUFFERSIZE`
const INITIAL_BYTES: usize = 1024;

/// The fields before its initial bytes, which follow at once. Macros in the header read and write them.
#[repr(C)]
pub struct Buffer {
    start: *mut u8,
    capacity: usize,
    len: usize,
    lua: Lua,
}

impl Buffer {
    /// Gives room for `more` bytes. `slot` is the stack index of the buffer's slot.
    #[inline(always)]
    fn reserve(&mut self, more: usize, slot: c_int) -> *mut u8 {
        if self.capacity - self.len < more {
            self.grow(more, slot);
        }
        self.start.wrapping_add(self.len)
    }

    #[cold]
    fn grow(&mut self, more: usize, slot: c_int) {
        let needed = self.len.checked_add(more).unwrap_or_else(|| fail("buffer too large"));
        let capacity = needed.max(2 * self.capacity);
        let (block, start) = new_block(capacity, 0);
        // SAFETY: the old bytes are still held by the slot, and the new block is longer.
        unsafe { start.copy_from_nonoverlapping(self.start, self.len) };
        self.lua.set(slot, block.into());
        (self.start, self.capacity) = (start, capacity);
    }

    #[inline(always)]
    fn append(&mut self, bytes: &[u8], slot: c_int) {
        let end = self.reserve(bytes.len(), slot);
        // SAFETY: there is room now.
        unsafe { end.copy_from(bytes.as_ptr(), bytes.len()) };
        self.len += bytes.len();
    }
}

/// The pieces of `text` with each `old` replaced by `new`.
fn replaced<'t>(text: &'t [u8], old: &'t [u8], new: &'t [u8]) -> impl Iterator<Item = &'t [u8]> {
    let ends = memchr::memmem::find_iter(text, old).map(move |at| (at, new)).chain([(text.len(), &b""[..])]);
    let pieces =
        ends.scan(0, move |done, (at, after)| Some([&text[std::mem::replace(done, at + old.len())..at], after]));
    pieces.flatten()
}

exports! {
    fn luaL_buffinit(lua: Lua, buffer: *mut Buffer) {
        let start = buffer.wrapping_add(1).cast();
        // SAFETY: C1.
        unsafe { buffer.write(Buffer { start, capacity: INITIAL_BYTES, len: 0, lua }) };
        lua.push(Value::light_userdata(buffer.addr()));
    }

    fn luaL_buffinitsize(lua: Lua, buffer: *mut Buffer, size: usize) -> *mut u8 {
        luaL_buffinit(lua, buffer);
        // SAFETY: it has just been filled in.
        unsafe { &mut *buffer }.reserve(size, -1)
    }

    fn luaL_prepbuffsize(buffer: &mut Buffer, size: usize) -> *mut u8 {
        buffer.reserve(size, -1)
    }

    fn luaL_addlstring(buffer: &mut Buffer, text: Text, len: usize) {
        buffer.append(text.first(len), -1);
    }

    fn luaL_addstring(buffer: &mut Buffer, text: Text) {
        buffer.append(text.bytes(), -1);
    }

    fn luaL_addvalue(buffer: &mut Buffer) {
        let text = to_string(buffer.lua, -1).map_or(&b""[..], |string| string.bytes());
        buffer.append(text, -2);
        buffer.lua.pop();
    }

    fn luaL_addgsub(buffer: &mut Buffer, text: Text, old: Text, new: Text) {
        replaced(text.bytes(), old.bytes(), new.bytes()).for_each(|piece| buffer.append(piece, -1));
    }

    fn luaL_pushresult(buffer: &mut Buffer) {
        let result = string(Text(buffer.start.cast()).first(buffer.len));
        buffer.lua.pop();
        push_string(buffer.lua, result);
    }

    fn luaL_pushresultsize(buffer: &mut Buffer, size: usize) {
        buffer.len += size;
        luaL_pushresult(buffer);
    }

    fn luaL_gsub(lua: Lua, text: Text, old: Text, new: Text) -> Text {
        let result = replaced(text.bytes(), old.bytes(), new.bytes()).collect::<Vec<_>>().concat();
        push_string(lua, owned_string(result))
    }
}
