//! Threads for calls that block. It needs no reactor and no descriptor, so it serves any executor.

use event_listener::Event;
use std::sync::{Arc, Mutex};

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
    let (done, result) = (Event::new(), Arc::new(Mutex::new(None)));
    let (listener, place) = (done.listen(), result.clone());
    spawn(move || {
        let output = work();
        *place.lock().expect("nothing panics under it") = Some(output);
        done.notify(1);
    });
    async move {
        listener.await;
        result.lock().expect("nothing panics under it").take().expect("the work is done")
    }
}
