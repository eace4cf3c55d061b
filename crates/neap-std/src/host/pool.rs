//! Threads for calls that block. It needs no reactor and no descriptor, so it serves any executor.

use futures_channel::oneshot;

/// Each running command and each stalled pipe keeps one.
#[cfg(feature = "net")]
const MAX_THREADS: usize = 4096;

#[cfg(feature = "net")]
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    use std::sync::LazyLock;
    use tokio::runtime::{Builder, Runtime};
    static POOL: LazyLock<Runtime> = LazyLock::new(|| {
        let pool = Builder::new_current_thread().max_blocking_threads(MAX_THREADS).thread_name("neap-pool").build();
        pool.expect("a runtime with no drivers asks nothing of the system")
    });
    POOL.spawn_blocking(work);
}

#[cfg(not(feature = "net"))]
pub fn spawn(work: impl FnOnce() + Send + 'static) {
    std::thread::spawn(work);
}

/// Starts the work at once. If the future is dropped, the work goes on and its result is dropped.
pub fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> impl Future<Output = T> + Send + 'static {
    let (sender, receiver) = oneshot::channel();
    spawn(move || drop(sender.send(work())));
    async { receiver.await.expect("work on the pool does not panic") }
}
