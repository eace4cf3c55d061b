//! The same functions, with the same contracts, as in `x86_64.rs`.

use super::Registers;
use std::arch::{asm, naked_asm};

#[inline(always)]
pub(crate) unsafe fn exchange(registers: *mut Registers, mut word: usize) -> usize {
    // SAFETY: control comes back only through this same code, which restores `sp`, `x29` and `x19`. All other registers
    // are declared lost; `clobber_abi` covers `x30` and every vector register.
    unsafe {
        asm!(
            "ldp x2, x3, [x0]",
            "ldp x4, x5, [x0, #16]",
            "adr x6, 2f",
            "mov x7, sp",
            "stp x29, x6, [x0]",
            "stp x7, x19, [x0, #16]",
            "mov x19, x5",
            "mov x29, x2",
            "mov sp, x4",
            "br x3",
            "2:",
            "hint #36", // bti j
            inout("x0") registers => _,
            inout("x1") word,
            out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _,
            out("x25") _, out("x26") _, out("x27") _, out("x28") _,
            clobber_abi("C"),
        );
    }
    word
}

#[unsafe(naked)]
pub(crate) unsafe extern "C" fn root() {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_signal_frame",
        ".cfi_escape 0x0f, 3, 0x8d, 16, 0x06", // the caller's sp is *(x29 + 16)
        ".cfi_escape 0x10, 30, 2, 0x8d, 8",    // the return address is at x29 + 8
        ".cfi_escape 0x10, 29, 2, 0x8d, 0",    // x29 is at x29
        ".cfi_escape 0x10, 19, 2, 0x8d, 24",   // x19 is at x29 + 24
        "hint #36",                            // bti j
        "adr x30, 2f",
        "mov x16, x19", // a function's landing pad accepts a jump only through x16 or x17
        "br x16",
        "2:",
        "brk #1",
        ".cfi_endproc",
    )
}

#[inline(always)]
pub(crate) fn stack_pointer() -> usize {
    let sp;
    // SAFETY: only reads a register.
    unsafe { asm!("mov {}, sp", out(reg) sp, options(nomem, nostack, preserves_flags)) };
    sp
}

pub(crate) fn valgrind_request(request: &[usize; 6]) -> usize {
    let mut answer = 0;
    // SAFETY: the rotations add up to 128 bits, so a processor changes nothing.
    unsafe {
        asm!(
            "ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51", "ror x12, x12, #61", "orr x10, x10, x10",
            in("x4") request, inout("x3") answer, options(nostack),
        );
    }
    answer
}
