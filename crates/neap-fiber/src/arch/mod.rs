//! The machine code of a switch.
//!
//! A switch is inline assembly that tells the compiler that every register is lost, so the compiler saves only what is
//! live. It ends in an indirect jump: a `ret` to another stack would be mispredicted, and so would each return after it.
//! It pushes nothing, so the unwind information of the function around it stays true.

#[cfg_attr(target_arch = "x86_64", path = "x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
mod machine;

pub(crate) use machine::{exchange, root, stack_pointer, valgrind_request};

/// The registers that inline assembly may not declare lost, for whichever side of a switch is not running.
///
/// `frame` and `pc` come first, so that they form a frame record: while a fiber runs, its outermost frame pointer points
/// here, and a profiler that follows frame pointers walks on into the resumer.
#[repr(C)]
pub(crate) struct Registers {
    pub frame: usize,
    pub pc: usize,
    pub sp: usize,
    /// `rbx` or `x19`. Before the first switch, the function that [`root`] calls.
    pub base: usize,
}
