//! `lua_pushfstring` and its relatives. Stable Rust cannot define a variadic function, so each starts in assembly, which
//! saves the argument registers as a C compiler's `va_start` would.

use crate::Lua;
use crate::state::{fail, frame, string, throw};
use crate::types::{Str, Text};
use crate::values::push_string;
use neap_vm::api::{Number, NumberText};
use std::ffi::c_int;

#[cfg(target_arch = "x86_64")]
mod abi {
    const INTEGER_BYTES: u32 = 48;
    const SAVED_BYTES: u32 = 176;

    /// `va_list`
    #[repr(C)]
    pub struct List {
        integer_offset: u32,
        float_offset: u32,
        pub stack: *const u64,
        saved: *const u64,
    }

    impl List {
        /// For a function with two named arguments.
        pub fn new(saved: *const u64, stack: *const u64) -> List {
            List { integer_offset: 16, float_offset: INTEGER_BYTES, stack, saved }
        }

        pub fn next_register(&mut self, is_float: bool) -> Option<*const u64> {
            let (offset, end, step) = if is_float {
                (&mut self.float_offset, SAVED_BYTES, 16)
            } else {
                (&mut self.integer_offset, INTEGER_BYTES, 8)
            };
            (*offset < end).then(|| self.saved.wrapping_byte_add(std::mem::replace(offset, *offset + step) as usize))
        }
    }

    macro_rules! spill_and_call {
        ($target:path) => {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 184",
                ".cfi_adjust_cfa_offset 184",
                "mov [rsp + 16], rdx", "mov [rsp + 24], rcx", "mov [rsp + 32], r8", "mov [rsp + 40], r9",
                "movups [rsp + 48], xmm0", "movups [rsp + 64], xmm1", "movups [rsp + 80], xmm2",
                "movups [rsp + 96], xmm3", "movups [rsp + 112], xmm4", "movups [rsp + 128], xmm5",
                "movups [rsp + 144], xmm6", "movups [rsp + 160], xmm7",
                "mov rdx, rsp",
                "lea rcx, [rsp + 192]",
                "call {}",
                "add rsp, 184",
                ".cfi_adjust_cfa_offset -184",
                "ret",
                ".cfi_endproc",
                sym $target,
            )
        };
    }
    pub(super) use spill_and_call;
}

#[cfg(target_arch = "aarch64")]
mod abi {
    /// `va_list`
    #[repr(C)]
    pub struct List {
        pub stack: *const u64,
        integers_end: *const u64,
        floats_end: *const u64,
        integer_offset: i32,
        float_offset: i32,
    }

    impl List {
        /// For a function with two named arguments.
        pub fn new(saved: *const u64, stack: *const u64) -> List {
            let (integers_end, floats_end) = (saved.wrapping_byte_add(48), saved.wrapping_byte_add(176));
            List { stack, integers_end, floats_end, integer_offset: -48, float_offset: -128 }
        }

        pub fn next_register(&mut self, is_float: bool) -> Option<*const u64> {
            let (offset, end, step) = if is_float {
                (&mut self.float_offset, self.floats_end, 16)
            } else {
                (&mut self.integer_offset, self.integers_end, 8)
            };
            (*offset < 0).then(|| end.wrapping_byte_offset(std::mem::replace(offset, *offset + step) as isize))
        }
    }

    macro_rules! spill_and_call {
        ($target:path) => {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "stp x29, x30, [sp, #-192]!",
                ".cfi_def_cfa_offset 192", ".cfi_offset x29, -192", ".cfi_offset x30, -184",
                "mov x29, sp",
                "stp x2, x3, [sp, #16]", "stp x4, x5, [sp, #32]", "stp x6, x7, [sp, #48]",
                "stp q0, q1, [sp, #64]", "stp q2, q3, [sp, #96]", "stp q4, q5, [sp, #128]", "stp q6, q7, [sp, #160]",
                "add x2, sp, #16",
                "add x3, sp, #192",
                "bl {}",
                "ldp x29, x30, [sp], #192",
                ".cfi_def_cfa_offset 0", ".cfi_restore x29", ".cfi_restore x30",
                "ret",
                ".cfi_endproc",
                sym $target,
            )
        };
    }
    pub(super) use spill_and_call;
}

use abi::{List, spill_and_call};

impl List {
    /// An `int` is the low half.
    fn next(&mut self, is_float: bool) -> u64 {
        let on_stack = self.stack;
        let place = self.next_register(is_float).unwrap_or_else(|| {
            self.stack = on_stack.wrapping_add(1);
            on_stack
        });
        // SAFETY: by C1 the caller passed an argument for each conversion.
        unsafe { place.read() }
    }
}

/// UTF-8 as Lua has it, up to 31 bits.
fn push_utf8(text: &mut Vec<u8>, code: u32) {
    if code < 0x80 {
        return text.push(code as u8);
    }
    let tails = (code.ilog2() - 1) / 5;
    text.push((0xff80 >> tails | code.checked_shr(6 * tails).unwrap_or(0)) as u8);
    text.extend((0..tails).rev().map(|place| 0x80 | (code >> (6 * place)) as u8 & 0x3f));
}

/// Fails with the letter that is no conversion.
fn expand(template: &[u8], list: &mut List) -> Result<Vec<u8>, u8> {
    let (mut text, mut bytes) = (Vec::with_capacity(2 * template.len()), template.iter().copied());
    while let Some(byte) = bytes.next() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let mut push_number = |number| text.extend_from_slice(NumberText::new(number).as_bytes());
        match bytes.next().unwrap_or(0) {
            b'd' => push_number(Number::Integer((list.next(false) as c_int).into())),
            b'I' => push_number(Number::Integer(list.next(false) as i64)),
            b'f' => push_number(Number::Float(f64::from_bits(list.next(true)))),
            b's' => text.extend_from_slice(Text(list.next(false) as _).optional().unwrap_or(b"(null)")),
            b'c' => text.push(list.next(false) as u8),
            b'U' => push_utf8(&mut text, list.next(false) as u32),
            b'p' => match list.next(false) {
                0 => text.extend_from_slice(b"(nil)"),
                address => text.extend_from_slice(format!("{address:#x}").as_bytes()),
            },
            b'%' => text.push(b'%'),
            letter => return Err(letter),
        }
    }
    Ok(text)
}

fn format(template: Text, list: &mut List) -> Str {
    match expand(template.bytes(), list) {
        Ok(text) => string(&text),
        Err(letter) => {
            let message = string(&[b"invalid conversion '%", &[letter][..], b"' to 'lua_pushfstring'"].concat());
            throw(frame().raise(message))
        }
    }
}

extern "C" fn push_formatted(lua: Lua, template: Text, saved: *const u64, stack: *const u64) -> Text {
    lua_pushvfstring(lua, template, &mut List::new(saved, stack))
}

extern "C" fn raise_formatted(_: Lua, template: Text, saved: *const u64, stack: *const u64) -> ! {
    fail(format(template, &mut List::new(saved, stack)).bytes())
}

exports! {
    fn lua_pushvfstring(lua: Lua, template: Text, list: &mut List) -> Text {
        push_string(lua, format(template, list))
    }

    #[unsafe(naked)]
    fn lua_pushfstring() {
        spill_and_call!(push_formatted)
    }

    #[unsafe(naked)]
    fn luaL_error() {
        spill_and_call!(raise_formatted)
    }
}
