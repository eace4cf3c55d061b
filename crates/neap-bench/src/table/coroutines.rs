//! The same coroutine, written three ways: it suspends at its top until it is sent deep, and then at the bottom for ever.

use neap_fiber::stack::Stack;
use neap_fiber::{Fiber, grow};
use std::hint::black_box;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::task::{Context, Poll, Waker};
use std::thread::{self, Thread};

const LEVELS: u64 = 32;
/// What each level keeps: 128 bytes, as eight Lua values are.
type Locals = [u64; 16];

static DEEP: AtomicBool = AtomicBool::new(false);
static ARRIVED: AtomicU64 = AtomicU64::new(0);

pub fn send_deep() {
    DEEP.store(true, Ordering::Relaxed);
}

/// How many have reached the bottom.
pub fn arrived() -> u64 {
    ARRIVED.load(Ordering::Relaxed)
}

pub trait Coroutine {
    /// Runs it until it next suspends.
    fn resume(&mut self);
}

fn live(suspend: impl Fn()) {
    #[inline(never)]
    fn descend(level: u64, suspend: &impl Fn()) {
        let locals: Locals = [level; _];
        black_box(&locals);
        if level == LEVELS {
            ARRIVED.fetch_add(1, Ordering::Relaxed);
            while black_box(true) {
                suspend();
            }
        } else {
            grow(move || descend(level + 1, suspend));
        }
        black_box(&locals);
    }
    while !DEEP.load(Ordering::Relaxed) {
        suspend();
    }
    descend(1, &suspend);
}

pub fn fiber<S: Stack>(stack: S) -> impl Coroutine {
    Fiber::with_stack(stack, |out, ()| live(|| out.suspend(()))).unwrap()
}

impl<S: Stack> Coroutine for Fiber<(), (), (), S> {
    fn resume(&mut self) {
        Fiber::resume(self, ());
    }
}

type BoxedFuture = Pin<Box<dyn Future<Output = ()>>>;

/// Recursion needs a box for each level.
pub fn future() -> impl Coroutine {
    fn descend(level: u64) -> BoxedFuture {
        Box::pin(async move {
            let locals: Locals = [level; _];
            black_box(&locals);
            if level == LEVELS {
                ARRIVED.fetch_add(1, Ordering::Relaxed);
                std::future::pending::<()>().await;
            } else {
                descend(level + 1).await;
            }
            black_box(&locals);
        })
    }
    Box::pin(async {
        std::future::poll_fn(|_| if DEEP.load(Ordering::Relaxed) { Poll::Ready(()) } else { Poll::Pending }).await;
        descend(1).await;
    }) as BoxedFuture
}

impl Coroutine for BoxedFuture {
    fn resume(&mut self) {
        assert!(self.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    }
}

struct Worker {
    thread: Thread,
    has_turn: Arc<AtomicBool>,
}

fn park_until(flag: &AtomicBool, value: bool) {
    while flag.load(Ordering::Acquire) != value {
        thread::park();
    }
}

pub fn thread() -> impl Coroutine {
    let (has_turn, resumer) = (Arc::new(AtomicBool::new(false)), thread::current());
    let flag = has_turn.clone();
    let worker = thread::spawn(move || {
        park_until(&flag, true);
        live(|| {
            flag.store(false, Ordering::Release);
            resumer.unpark();
            park_until(&flag, true);
        });
    });
    Worker { thread: worker.thread().clone(), has_turn }
}

impl Coroutine for Worker {
    fn resume(&mut self) {
        self.has_turn.store(true, Ordering::Release);
        self.thread.unpark();
        park_until(&self.has_turn, false);
    }
}
