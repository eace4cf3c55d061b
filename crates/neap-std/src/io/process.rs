//! Waiting for a command.

use crate::host::{Patience, block_then, pool};
use neap_vm::api::{Call, Flow, Result};
use parking_lot::Mutex;
use std::io::{self, ErrorKind};
use std::process::{Child, ExitStatus};
use std::sync::Arc;

/// Goes on with `then` once the command has ended. If the task is cancelled first, the command gets SIGTERM.
pub fn wait_then(
    call: &mut Call<'_>,
    mut child: Child,
    then: impl FnOnce(&mut Call<'_>, io::Result<ExitStatus>) -> Result<Flow> + Send + 'static,
) -> Result<Flow> {
    let id = child.id();
    let may_reap = match Patience::of(call) {
        Patience::Endless => true,
        Patience::Signal => has_ended(id),
        Patience::None | Patience::Disk => false,
    };
    if may_reap {
        return then(call, child.wait());
    }
    let child = Arc::new(Mutex::new(child));
    let running = Running(child.clone());
    let status = pool::run(move || {
        while !has_ended(id) {}
        child.lock().wait()
    });
    block_then(call, status, |call, status| {
        drop(running);
        then(call, status)
    })
}

/// For a command that nobody waits for.
pub fn reap_later(mut child: Child) {
    if let Ok(None) = child.try_wait() {
        pool::spawn(move || drop(child.wait()));
    }
}

/// For the command of a task that has been cancelled.
pub fn abandon(mut child: Child) {
    terminate(&mut child);
    reap_later(child);
}

fn terminate(child: &mut Child) {
    if let Ok(None) = child.try_wait() {
        // SAFETY: it touches no memory. Nobody else can reap the process meanwhile, so the id is still its own.
        unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGTERM) };
    }
}

/// Blocks, and is false only if a signal came first. Leaves the process unreaped, so that its id stays its own.
fn has_ended(id: u32) -> bool {
    let mut info = std::mem::MaybeUninit::uninit();
    // SAFETY: it writes only to `info`.
    let status = unsafe { libc::waitid(libc::P_PID, id, info.as_mut_ptr(), libc::WEXITED | libc::WNOWAIT) };
    status == 0 || io::Error::last_os_error().kind() != ErrorKind::Interrupted
}

struct Running(Arc<Mutex<Child>>);

impl Drop for Running {
    fn drop(&mut self) {
        terminate(&mut self.0.lock());
    }
}
