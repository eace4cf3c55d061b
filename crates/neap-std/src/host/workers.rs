//! The threads that run child isolates: the host's Tokio runtime if there is one, and otherwise one for the process.

use super::IS_DRIVING;
use parking_lot::Mutex;
use std::io;
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use tokio::runtime::{Builder, Handle, Runtime};

/// Polls between two looks at the sockets. Tokio's default is for far shorter polls than a busy isolate's.
const POLLS_PER_EVENT_CHECK: u32 = 8;

static COUNT: Mutex<Option<NonZeroUsize>> = Mutex::new(None);
static WORKERS: OnceLock<Runtime> = OnceLock::new();

/// Sets how many threads run child isolates when the host has no Tokio runtime. The default is one for each core. They
/// start with the first child, and after that this does nothing.
pub fn set_workers(count: NonZeroUsize) {
    *COUNT.lock() = Some(count);
}

pub(crate) fn handle() -> io::Result<Handle> {
    // The runtime of a thread that drives a program is only its reactor.
    if let Some(handle) = Handle::try_current().ok().filter(|_| !IS_DRIVING.get()) {
        return Ok(handle);
    }
    let count = COUNT.lock();
    if let Some(workers) = WORKERS.get() {
        return Ok(workers.handle().clone());
    }
    let count = count.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(count).thread_name("neap-worker").enable_io().event_interval(POLLS_PER_EVENT_CHECK);
    // Tokio has no other way to say so.
    let workers = catch_unwind(AssertUnwindSafe(|| builder.build())).map_err(|_| io::Error::other("no threads"))??;
    Ok(WORKERS.get_or_init(|| workers).handle().clone())
}

/// Whether this thread is in a Tokio runtime other than ours, which looks at its sockets often enough by itself.
pub(super) fn is_on_hosts_runtime() -> bool {
    Handle::try_current().is_ok_and(|current| WORKERS.get().is_none_or(|own| own.handle().id() != current.id()))
}
