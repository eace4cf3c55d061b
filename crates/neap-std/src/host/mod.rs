//! What stands between an isolate and the system's waits: the thread that drives it, the blocking pool, the reactor
//! and signals. Each is made when it is first needed.

mod alarm;
#[cfg(feature = "net")]
mod courtesy;
pub mod pool;
#[cfg(feature = "net")]
pub mod reactor;
pub mod signals;
mod thread_number;
#[cfg(feature = "net")]
pub mod workers;

pub use alarm::Alarm;
pub use thread_number::thread_number;

use neap_vm::api::{Call, Flow, Native, Result};
use neap_vm::{Failure, Progress, Remains, Vm, native};
use std::cell::Cell;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Instant;

/// Reductions between two looks at signals and sockets.
const POLL_REDUCTIONS: u64 = 50_000;
/// So that what a busy program has printed shows within some milliseconds.
const POLLS_PER_FLUSH: u32 = 64;

thread_local! {
    static IS_DRIVING: Cell<bool> = const { Cell::new(false) };
}

/// The last task of an isolate: it runs every finalizer.
pub static CLOSE: Native = native!("close", |call| call.finalize_all_then(|_| Ok(Flow::returning(0)))).hidden();

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Unpark>) {
        self.0.unpark();
    }
}

/// Runs `main` as a task until all have ended, on a thread that has nothing else to do. Serves sockets on the same
/// thread, and the signals if [`signals::install`] has been called.
pub fn run_main(vm: &mut Vm, main: &'static Native) -> std::result::Result<(), Failure> {
    vm.start_main(main);
    let was_driving = IS_DRIVING.replace(true);
    let mut polls = 0_u32;
    let result = drive(|context| {
        signals::serve(vm);
        let progress = vm.poll(context, POLL_REDUCTIONS);
        polls = polls.wrapping_add(1);
        if let Progress::Idle(_) = progress {
            crate::io::flush_console(vm);
        } else if polls.is_multiple_of(POLLS_PER_FLUSH) {
            crate::io::offer_stdout(vm);
        }
        progress
    });
    IS_DRIVING.set(was_driving);
    result
}

fn drive(mut poll: impl FnMut(&mut Context<'_>) -> Progress) -> std::result::Result<(), Failure> {
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    loop {
        #[cfg(feature = "net")]
        if let Some(reactor) = reactor::shared() {
            return reactor.drive(poll);
        }
        match poll(&mut Context::from_waker(&waker)) {
            Progress::Done(result) => return result,
            Progress::Idle(_) if has_reactor() => {}
            Progress::Idle(Some(until)) => thread::park_timeout(until.saturating_duration_since(Instant::now())),
            Progress::Idle(None) => thread::park(),
            Progress::Busy => {}
        }
    }
}

fn has_reactor() -> bool {
    #[cfg(feature = "net")]
    return reactor::shared().is_some();
    #[cfg(not(feature = "net"))]
    false
}

pub async fn let_others_run() {
    let mut has_waited = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

/// Frees an isolate in steps, between which the executor has its turn.
pub async fn free_in_steps(mut remains: Remains) {
    while !remains.free_some() {
        let_others_run().await;
    }
}

/// How long a call to the system may keep the isolate's thread.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    None,
    /// For as long as a disk takes, which waits for nobody.
    Disk,
    /// Until a signal comes.
    Signal,
    /// The task cannot wait in any other way.
    Endless,
}

impl Patience {
    pub fn of(call: &mut Call<'_>) -> Patience {
        let owns_thread = || IS_DRIVING.get() && !has_reactor() && !signals::are_pending();
        if !call.can_wait() {
            Patience::Endless
        } else if call.is_cancelled() {
            // A wait would raise, and cut its clean-up short.
            Patience::Disk
        } else if call.is_alone() {
            if owns_thread() { Patience::Signal } else { Patience::Disk }
        } else if call.is_replayable() {
            Patience::Disk
        } else {
            Patience::None
        }
    }
}

/// Waits in a call that blocks in stock Lua, and goes on with the future's output.
pub(crate) fn block_then<T: 'static>(
    call: &mut Call<'_>,
    future: impl Future<Output = T> + Send + 'static,
    then: impl FnOnce(&mut Call<'_>, T) -> Result<Flow> + Send + 'static,
) -> Result<Flow> {
    let output = call.start_blocking(bind(future, then));
    call.finish_or_wait(output)
}

/// A future whose output is the rest of a built-in.
pub(crate) async fn bind<T: 'static>(
    future: impl Future<Output = T>,
    then: impl FnOnce(&mut Call<'_>, T) -> Result<Flow> + 'static,
) -> impl FnOnce(&mut Call<'_>) -> Result<Flow> + 'static {
    let output = future.await;
    move |call: &mut Call<'_>| then(call, output)
}

/// Does work on the disk: here if nobody would notice, and otherwise on the pool.
pub(crate) fn on_disk<T: Send + 'static>(
    call: &mut Call<'_>,
    work: impl FnOnce() -> T + Send + 'static,
    then: impl FnOnce(&mut Call<'_>, T) -> Result<Flow> + Send + 'static,
) -> Result<Flow> {
    if Patience::of(call) == Patience::None { block_then(call, pool::run(work), then) } else { then(call, work()) }
}
