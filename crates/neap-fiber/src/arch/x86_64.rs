use super::Registers;
use std::arch::{asm, naked_asm};

/// Swaps the running registers with `*registers`, and hands `word` to the other side. Returns the word of the switch back.
///
/// # Safety
/// `*registers` was filled by this function, or describes an unused stack with `pc` at [`root`]. The switch back must use
/// the same pointer.
#[inline(always)]
pub(crate) unsafe fn exchange(registers: *mut Registers, mut word: usize) -> usize {
    // SAFETY: control comes back only through this same code, which restores `rsp`, `rbp` and `rbx`.
    // All other registers are declared lost. Without `nostack`, nothing is kept in the red zone.
    unsafe {
        asm!(
            "mov rax, [rdi + 8]",
            "mov rcx, [rdi]",
            "mov rdx, [rdi + 16]",
            "mov r8, [rdi + 24]",
            "lea r9, [rip + 2f]",
            "mov [rdi], rbp",
            "mov [rdi + 8], r9",
            "mov [rdi + 16], rsp",
            "mov [rdi + 24], rbx",
            "mov rbx, r8",
            "mov rbp, rcx",
            "mov rsp, rdx",
            "jmp rax",
            "2:",
            inout("rdi") registers => _,
            inout("rsi") word,
            out("r12") _, out("r13") _, out("r14") _, out("r15") _,
            clobber_abi("C"),
        );
    }
    word
}

/// The outermost frame of a stack. Enters `base(registers, word)`, and tells unwinders that its own caller is whoever is
/// saved in the [`Registers`] at `rbp`.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn root() {
    naked_asm!(
        ".cfi_startproc",
        // Otherwise gdb stops at a caller whose stack lies at a lower address.
        ".cfi_signal_frame",
        ".cfi_escape 0x0f, 3, 0x76, 16, 0x06", // the caller's rsp is *(rbp + 16)
        ".cfi_escape 0x10, 16, 2, 0x76, 8",    // rip is at rbp + 8
        ".cfi_escape 0x10, 6, 2, 0x76, 0",     // rbp is at rbp
        ".cfi_escape 0x10, 3, 2, 0x76, 24",    // rbx is at rbp + 24
        // A `call` that never returns would leave the processor's return predictor one entry out.
        "lea rax, [rip + 2f]",
        "push rax",
        "jmp rbx",
        "2:",
        "ud2",
        ".cfi_endproc",
    )
}

#[inline(always)]
pub(crate) fn stack_pointer() -> usize {
    let sp;
    // SAFETY: only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) sp, options(nomem, nostack, preserves_flags)) };
    sp
}

/// Makes a client request of Valgrind. Without Valgrind, gives 0.
pub(crate) fn valgrind_request(request: &[usize; 6]) -> usize {
    let mut answer = 0;
    // SAFETY: the rotations add up to 128 bits, so a processor changes nothing but the flags.
    unsafe {
        asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") request, inout("rdx") answer, options(nostack),
        );
    }
    answer
}
