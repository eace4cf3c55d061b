//! Functions as bytes, for `string.dump` and `load`.
//!
//! ```text
//! | stock Lua 5.4's header | "neap" | format version | source | function |
//! ```
//!
//! Scripts look for the stock header, so it is kept although nothing after it is stock. Numbers are LEB128. A string is
//! 0 if absent, 1 and then its length and bytes the first time, and after that 2 plus its place among those before.

mod read;
mod write;

pub use read::{undump, undump_in_steps};
pub use write::dump;

/// Each part of the header, with what a difference in it means.
const HEADER: [(&[u8], &str); 11] = [
    (b"\x1bLua", "not a binary chunk"),
    (&[0x54], "version mismatch"),
    (&[0], "format mismatch"),
    (b"\x19\x93\r\n\x1a\n", "corrupted chunk"),
    (&[4], "Instruction size mismatch"),
    (&[8], "lua_Integer size mismatch"),
    (&[8], "lua_Number size mismatch"),
    (&0x5678i64.to_ne_bytes(), "integer format mismatch"),
    (&370.5f64.to_ne_bytes(), "float format mismatch"),
    (b"neap", "precompiled by another Lua, such as luac; neap needs the source"),
    (&[FORMAT_VERSION], "precompiled by another version of neap"),
];

/// Goes up with any change to this format or to the instruction set.
const FORMAT_VERSION: u8 = 1;

const NO_STRING: u64 = 0;
const NEW_STRING: u64 = 1;
const FIRST_KNOWN_STRING: u64 = 2;

/// The byte that starts each constant.
mod tag {
    pub const NIL: u8 = 0;
    pub const FALSE: u8 = 1;
    pub const TRUE: u8 = 2;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const STRING: u8 = 5;
}
