//! Turns a fault in the current fiber's guard into a message, and passes every other fault to the earlier handler.

use crate::control;
use crate::stack::StackError;
use crate::stack::memory::{GUARD_SIZE, Mapping};
use libc::{c_int, c_void, sigaction, siginfo_t};
use std::sync::{Once, OnceLock};
use std::{mem, ptr};

const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGBUS];
/// Room for the largest register state that the kernel saves, and for an earlier handler.
const SIGNAL_STACK_SIZE: usize = 64 << 10;

static EARLIER: [OnceLock<sigaction>; 2] = [OnceLock::new(), OnceLock::new()];

pub(crate) fn install_handler() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        for (signal, earlier) in SIGNALS.into_iter().zip(&EARLIER) {
            // SAFETY: zeroes are a valid `sigaction`, and `handle` has the signature that `SA_SIGINFO` calls for. The
            // earlier action is stored before ours can run.
            unsafe {
                let mut action: sigaction = mem::zeroed();
                sigaction(signal, ptr::null(), &mut action);
                earlier.get_or_init(|| action);
                // The mask stays, and so does `SA_NODEFER`, for the earlier handler's sake.
                action.sa_sigaction = handle as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | (action.sa_flags & libc::SA_NODEFER);
                sigaction(signal, &action, ptr::null_mut());
            }
        }
    });
}

unsafe extern "C" fn handle(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let fiber = control::current();
    // SAFETY: the kernel passes a valid `info`, and the current fiber is alive.
    unsafe {
        if let Some(control) = fiber.as_ref().filter(|_| is_fault(&*info)) {
            let (bounds, size) = (control.operations.stack)(fiber);
            if (bounds.guard..bounds.limit).contains(&((*info).si_addr() as usize)) {
                crate::abort(format_args!(
                    "fiber '{:.200}' has overflowed its stack of {} KiB",
                    control.name(),
                    size >> 10
                ));
            }
        }
        pass_on(signal, info, context);
    }
}

/// Whether an instruction raised the signal, and not a call to `kill`.
fn is_fault(info: &siginfo_t) -> bool {
    info.si_code > 0
}

/// Does what the kernel would have done without our handler.
unsafe fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(earlier) = EARLIER[usize::from(signal == SIGNALS[1])].get() else { return };
    // SAFETY: the flags say which signature the earlier handler has, and it gets the kernel's own arguments.
    unsafe {
        match earlier.sa_sigaction {
            libc::SIG_IGN if !is_fault(&*info) => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(signal, libc::SIG_DFL);
                // A fault comes again by itself, at the instruction that a core dump should show.
                if !is_fault(&*info) {
                    libc::raise(signal);
                }
            }
            handler => {
                if earlier.sa_flags & libc::SA_RESETHAND != 0 {
                    libc::signal(signal, libc::SIG_DFL);
                }
                if earlier.sa_flags & libc::SA_SIGINFO != 0 {
                    mem::transmute::<usize, extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(handler)(
                        signal, info, context,
                    );
                } else {
                    mem::transmute::<usize, extern "C" fn(c_int)>(handler)(signal);
                }
            }
        }
    }
}

/// A stack for the handler, which cannot run on the one that is full. The one that Rust gives its threads is too
/// small to share with other handlers.
pub(crate) struct SignalStack(Mapping);

impl SignalStack {
    pub fn unless_present() -> Result<Option<SignalStack>, StackError> {
        if installed_signal_stack().is_some_and(|stack| stack.ss_size >= SIGNAL_STACK_SIZE) {
            return Ok(None);
        }
        let mapping = Mapping::new(GUARD_SIZE + SIGNAL_STACK_SIZE)?;
        mapping.install_guard(0)?;
        let stack = SignalStack(mapping);
        let settings = libc::stack_t { ss_sp: stack.limit(), ss_size: SIGNAL_STACK_SIZE, ss_flags: 0 };
        // SAFETY: the memory stays mapped until `drop` has taken it out of use.
        unsafe { libc::sigaltstack(&settings, ptr::null_mut()) };
        Ok(Some(stack))
    }

    fn limit(&self) -> *mut c_void {
        (self.0.start() + GUARD_SIZE) as *mut c_void
    }
}

impl Drop for SignalStack {
    fn drop(&mut self) {
        if installed_signal_stack().is_some_and(|stack| stack.ss_sp == self.limit()) {
            let off = libc::stack_t { ss_sp: ptr::null_mut(), ss_size: SIGNAL_STACK_SIZE, ss_flags: libc::SS_DISABLE };
            // SAFETY: this only turns our own signal stack off.
            unsafe { libc::sigaltstack(&off, ptr::null_mut()) };
        }
    }
}

fn installed_signal_stack() -> Option<libc::stack_t> {
    let mut stack = libc::stack_t { ss_sp: ptr::null_mut(), ss_size: 0, ss_flags: libc::SS_DISABLE };
    // SAFETY: this only fills in `stack`.
    unsafe { libc::sigaltstack(ptr::null(), &mut stack) };
    (stack.ss_flags & libc::SS_DISABLE == 0).then_some(stack)
}
