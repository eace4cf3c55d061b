//! Threads for calls that block. It needs no reactor and no descriptor, so it serves any executor.

use futures_channel::oneshot;
use std::sync::{Arc, Mutex};

/// Each running command and each stalled pipe keeps one.
#[cfg(feature = "net")]
const MAX_THREADS: usize = 4096;

/// If the system will give no thread, the work waits for one that is busy. With none at all, it is done here and now.
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    let work = Arc::new(Mutex::new(Some(work)));
    let work_once = move || {
        let taken = work.lock().expect("nothing panics under it").take();
        taken.into_iter().for_each(|work| work());
    };
    if !try_spawn(work_once.clone()) {
        work_once();
    }
}

#[cfg(feature = "net")]
fn try_spawn(work: impl FnOnce() + Send + 'static) -> bool {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::LazyLock;
    use tokio::runtime::{Builder, Handle, Runtime};
    static POOL: LazyLock<Runtime> = LazyLock::new(|| {
        let pool = Builder::new_current_thread().max_blocking_threads(MAX_THREADS).thread_name("neap-pool").build();
        pool.expect("a runtime with no drivers asks nothing of the system")
    });
    // A host's function expects the host's runtime. The pool's own would never run what is spawned on it.
    let runtime = Handle::try_current().ok();
    let work = move || {
        let _entered = runtime.as_ref().map(Handle::enter);
        work();
    };
    // Tokio has no other way to say so. The work may stay in its queue.
    catch_unwind(AssertUnwindSafe(|| POOL.spawn_blocking(work))).is_ok()
}

#[cfg(not(feature = "net"))]
fn try_spawn(work: impl FnOnce() + Send + 'static) -> bool {
    std::thread::Builder::new().spawn(work).is_ok()
}

/// Starts the work at once. If the future is dropped, the work goes on and its result is dropped.
pub fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> impl Future<Output = T> + Send + 'static {
    let (sender, receiver) = oneshot::channel();
    spawn(move || drop(sender.send(work())));
    async { receiver.await.expect("work on the pool does not panic") }
}
