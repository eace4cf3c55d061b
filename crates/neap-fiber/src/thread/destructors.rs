//! Keeps X1 with glibc, which runs a thread's destructors newest first.
//!
//! A destructor of our own would come too late for every thread-local that was first used after it, and renewing one at
//! each switch would cost an allocation. So we stand between the standard library and the function with which it registers
//! a destructor, and follow each with one that advances the epoch.
//!
//! Our definition is hidden, so it serves only the program or library that this crate is linked into. It is weak, so that
//! two versions of the crate still link.

use libc::{c_int, c_void};
use std::sync::OnceLock;

type Destructor = unsafe extern "C" fn(*mut c_void);
type Register = unsafe extern "C" fn(Destructor, object: *mut c_void, library: *mut c_void) -> c_int;

std::arch::global_asm!(
    ".weak __cxa_thread_atexit_impl",
    ".hidden __cxa_thread_atexit_impl",
    ".type __cxa_thread_atexit_impl, %function",
    ".p2align 2",
    "__cxa_thread_atexit_impl:",
    #[cfg(target_arch = "x86_64")]
    "jmp {register}",
    #[cfg(target_arch = "aarch64")]
    "hint #34", // bti c
    #[cfg(target_arch = "aarch64")]
    "b {register}",
    register = sym register,
);

/// Has the linker take our definition, which the standard library's weak reference alone would not.
pub fn watch() {
    unsafe extern "C" {
        fn __cxa_thread_atexit_impl(destructor: Destructor, object: *mut c_void, library: *mut c_void) -> c_int;
    }
    std::hint::black_box(__cxa_thread_atexit_impl as Register);
}

/// # Safety
/// As for glibc's function.
unsafe extern "C" fn register(destructor: Destructor, object: *mut c_void, library: *mut c_void) -> c_int {
    extern "C" fn advance(_: *mut c_void) {
        super::advance_epoch();
    }
    static REAL: OnceLock<Register> = OnceLock::new();
    // Looked up outside the cell's lock, since a thread that is loading a library holds the lock that `dlsym` takes.
    let real = REAL.get().copied().unwrap_or_else(|| {
        let found = find_real();
        *REAL.get_or_init(|| found)
    });
    // SAFETY: the caller's promise. `advance` is in the caller's own library, which glibc keeps loaded until it has run.
    unsafe { real(destructor, object, library) | real(advance, std::ptr::null_mut(), library) }
}

fn find_real() -> Register {
    // SAFETY: the name ends in a NUL, and the function has had this signature since it was added.
    let found = unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, c"__cxa_thread_atexit_impl".as_ptr());
        std::mem::transmute::<*mut c_void, Option<Register>>(address)
    };
    found.unwrap_or_else(|| crate::abort(format_args!("neap-fiber needs glibc 2.18 or later")))
}
