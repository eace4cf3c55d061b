//! The types and numbers that `lua.h` fixes.

use crate::Lua;
use neap_vm::api;
use std::ffi::{CStr, c_char, c_int};

pub type Value = api::Value<'static>;
pub type Str = api::Str<'static>;
pub type Table = api::Table<'static>;
pub type Thread = api::Thread<'static>;
pub type Call = api::Call<'static>;

pub type CFunction = extern "C" fn(Lua) -> c_int;
pub type Continuation = extern "C" fn(Lua, c_int, isize) -> c_int;

pub const REGISTRY_INDEX: c_int = -1_001_000;
pub const MULTIPLE_RESULTS: c_int = -1;

pub mod status {
    pub const OK: i32 = 0;
    pub const YIELD: i32 = 1;
    pub const RUNTIME_ERROR: i32 = 2;
    pub const SYNTAX_ERROR: i32 = 3;
    pub const MEMORY_ERROR: i32 = 4;
    pub const HANDLER_ERROR: i32 = 5;
    pub const FILE_ERROR: i32 = 6;
}

pub const NO_TYPE: c_int = -1;
pub const NIL_TYPE: c_int = 0;

#[inline(always)]
pub fn type_number(value: Value) -> c_int {
    match value.type_of() {
        api::Type::Nil => NIL_TYPE,
        api::Type::Boolean => 1,
        api::Type::Userdata if value.as_light_userdata().is_some() => 2,
        api::Type::Number => 3,
        api::Type::String => 4,
        api::Type::Table => 5,
        api::Type::Function => 6,
        api::Type::Userdata => 7,
        api::Type::Thread => 8,
    }
}

/// A `const char *`, which may be null. Those from C are valid by C1.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(pub *const c_char);

impl Text {
    pub const NULL: Text = Text(std::ptr::null());

    /// Up to the NUL.
    #[inline(always)]
    pub fn optional<'t>(self) -> Option<&'t [u8]> {
        // SAFETY: C1.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    #[inline(always)]
    pub fn bytes<'t>(self) -> &'t [u8] {
        self.optional().unwrap_or_default()
    }

    #[inline(always)]
    pub fn first<'t>(self, len: usize) -> &'t [u8] {
        // SAFETY: C1. An empty one may be null.
        if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0.cast(), len) } }
    }
}

impl From<Str> for Text {
    /// No string ever moves.
    #[inline(always)]
    fn from(string: Str) -> Text {
        Text(string.terminated(crate::state::frame))
    }
}

impl From<&'static CStr> for Text {
    fn from(text: &'static CStr) -> Text {
        Text(text.as_ptr())
    }
}

/// Where C wants an extra result, if it does.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const UNWANTED: Out<T> = Out(std::ptr::null_mut());

    #[inline(always)]
    pub fn set(self, value: T) {
        if !self.0.is_null() {
            // SAFETY: C1.
            unsafe { self.0.write(value) }
        }
    }
}
