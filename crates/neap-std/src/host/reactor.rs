//! Who watches the sockets: the host's Tokio runtime if there is one, and otherwise one for the whole process.
//!
//! [`super::run_main`] drives that one between polls of its isolate, which spares each wake-up a change of threads.
//! Under any other executor it gets a thread of its own.

use super::{IS_DRIVING, signals};
use neap_vm::{Failure, Progress};
use parking_lot::Mutex;
use std::future::{pending, poll_fn};
use std::io;
use std::pin::pin;
use std::sync::OnceLock;
use std::task::{Context, Poll};
use tokio::net::UnixDatagram;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::time::{Instant, sleep_until};

static SHARED: OnceLock<Reactor> = OnceLock::new();

pub struct Reactor {
    runtime: Runtime,
    /// A signal's handler sends a byte here.
    alarm: UnixDatagram,
}

pub fn shared() -> Option<&'static Reactor> {
    SHARED.get()
}

pub fn handle() -> io::Result<Handle> {
    static HAS_THREAD: Mutex<bool> = Mutex::new(false);
    if let Ok(handle) = Handle::try_current() {
        return Ok(handle);
    }
    let mut has_thread = HAS_THREAD.lock();
    let reactor = match shared() {
        Some(reactor) => reactor,
        None => Reactor::new().map(|reactor| SHARED.get_or_init(|| reactor))?,
    };
    if !IS_DRIVING.get() && !*has_thread {
        std::thread::Builder::new().name("neap-reactor".into()).spawn(|| reactor.runtime.block_on(pending::<()>()))?;
        *has_thread = true;
    }
    Ok(reactor.runtime.handle().clone())
}

impl Reactor {
    fn new() -> io::Result<Reactor> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (bell, alarm) = std::os::unix::net::UnixDatagram::pair()?;
        bell.set_nonblocking(true)?;
        alarm.set_nonblocking(true)?;
        let entered = runtime.enter();
        let alarm = UnixDatagram::from_std(alarm)?;
        drop(entered);
        signals::announce_on(bell.into());
        Ok(Reactor { runtime, alarm })
    }

    pub fn drive(&self, mut poll: impl FnMut(&mut Context<'_>) -> Progress) -> Result<(), Failure> {
        self.runtime.block_on(async {
            let mut timer = pin!(sleep_until(Instant::now()));
            let mut until_busy = |context: &mut Context<'_>| {
                while self.alarm.poll_recv_ready(context).is_ready() {
                    let _ = self.alarm.try_recv(&mut [0]);
                }
                match poll(context) {
                    Progress::Done(result) => Poll::Ready(Some(result)),
                    Progress::Busy => Poll::Ready(None),
                    Progress::Idle(None) => Poll::Pending,
                    Progress::Idle(Some(until)) => {
                        timer.as_mut().reset(until.into());
                        timer.as_mut().poll(context).map(|()| None)
                    }
                }
            };
            loop {
                match poll_fn(&mut until_busy).await {
                    Some(result) => return result,
                    None => tokio::task::yield_now().await,
                }
            }
        })
    }
}
