//! A pair of memory barriers, of which the light one is free because the heavy one interrupts every running thread.

use std::sync::atomic::{Ordering, compiler_fence};

#[inline(always)]
pub fn light() {
    compiler_fence(Ordering::SeqCst);
}

pub use system::{heavy, is_ready};

#[cfg(target_os = "linux")]
mod system {
    use rustix::thread::{MembarrierCommand, membarrier};
    use std::sync::Once;
    use std::sync::atomic::{AtomicBool, Ordering};

    /// Whether `heavy` may be used.
    pub fn is_ready() -> bool {
        static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
        static ASK: Once = Once::new();
        let register =
            || IS_REGISTERED.store(membarrier(MembarrierCommand::RegisterPrivateExpedited).is_ok(), Ordering::Release);
        // Once a process has a second thread, the kernel takes milliseconds over it.
        ASK.call_once(|| match num_threads::is_single_threaded() {
            Some(true) => register(),
            _ => drop(std::thread::Builder::new().name("neap-barrier".into()).spawn(register)),
        });
        IS_REGISTERED.load(Ordering::Acquire)
    }

    pub fn heavy() {
        membarrier(MembarrierCommand::PrivateExpedited).expect("the process has registered for it");
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn is_ready() -> bool {
        false
    }

    pub fn heavy() {
        unreachable!("it is never ready")
    }
}
