//! C's variable arguments. Stable Rust cannot define a variadic function, so each starts in assembly, which saves the
//! argument registers as a C compiler's `va_start` would.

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
    pub(crate) use spill_and_call;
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
    pub(crate) use spill_and_call;
}

pub use abi::List;
pub(crate) use abi::spill_and_call;

impl List {
    /// An `int` is the low half.
    pub fn next(&mut self, is_float: bool) -> u64 {
        let on_stack = self.stack;
        let place = self.next_register(is_float).unwrap_or_else(|| {
            self.stack = on_stack.wrapping_add(1);
            on_stack
        });
        // SAFETY: by C1 the caller passed an argument for each conversion.
        unsafe { place.read() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::ffi::{CStr, c_char, c_int};

    unsafe extern "C" {
        fn vsnprintf(text: *mut c_char, room: usize, template: *const c_char, list: &mut List) -> c_int;
    }

    /// Reads the arguments itself, and then has C's library read them.
    extern "C" fn describe(text: &mut String, template: *const c_char, saved: *const u64, stack: *const u64) {
        let (mut list, mut printed) = (List::new(saved, stack), [0; 100]);
        for _ in 0..10 {
            *text += &format!("{} {} ", list.next(false) as c_int, f64::from_bits(list.next(true)));
        }
        // SAFETY: the template matches the arguments, and what is printed ends in a NUL.
        unsafe {
            vsnprintf(printed.as_mut_ptr(), printed.len(), template, &mut List::new(saved, stack));
            *text += CStr::from_ptr(printed.as_ptr()).to_str().unwrap();
        }
    }

    #[unsafe(naked)]
    extern "C" fn entry() {
        spill_and_call!(describe)
    }

    #[test]
    fn arguments_come_from_both_kinds_of_register_and_from_the_stack() {
        type Variadic = unsafe extern "C" fn(&mut String, *const c_char, ...);
        let (mut text, template) = (String::new(), "%d %g ".repeat(10) + "\0");
        // SAFETY: that is how the assembly is entered.
        #[rustfmt::skip]
        unsafe {
            std::mem::transmute::<extern "C" fn(), Variadic>(entry)(
                &mut text, template.as_ptr().cast(),
                0, 0.5, -1, 1.5, -2, 2.5, -3, 3.5, -4, 4.5, -5, 5.5, -6, 6.5, -7, 7.5, -8, 8.5, -9, 9.5,
            )
        };
        assert_eq!(text, (0..10).map(|n| format!("{} {n}.5 ", -n)).collect::<String>().repeat(2));
    }
}
