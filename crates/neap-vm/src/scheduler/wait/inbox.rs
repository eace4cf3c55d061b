//! How other threads reach an isolate: a waker leaves a number here, and wakes the host if that is idle.

use parking_lot::Mutex;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::task::{Wake, Waker};

#[derive(Default)]
struct Contents {
    numbers: Vec<u32>,
    host: Option<Waker>,
}

#[derive(Default)]
pub struct Inbox {
    /// Spares a busy isolate the lock. Written only under it.
    has_numbers: AtomicBool,
    contents: Mutex<Contents>,
}

impl Inbox {
    #[inline(never)]
    fn add(&self, number: u32) {
        let mut contents = self.contents.lock();
        contents.numbers.push(number);
        self.has_numbers.store(true, Ordering::Relaxed);
        let host = contents.host.take();
        drop(contents);
        host.into_iter().for_each(Waker::wake);
    }

    #[inline(always)]
    pub fn has_numbers(&self) -> bool {
        self.has_numbers.load(Ordering::Relaxed)
    }

    /// Moves the numbers that have come to the end of a list.
    pub fn take(&self, numbers: &mut Vec<u32>) {
        if self.has_numbers() {
            let mut contents = self.contents.lock();
            self.has_numbers.store(false, Ordering::Relaxed);
            numbers.append(&mut contents.numbers);
        }
    }

    /// Has the next number wake `host`. False if one has come already.
    pub fn call_back(&self, host: Option<&Waker>) -> bool {
        let (host, mut contents) = (host.cloned(), self.contents.lock());
        let is_empty = contents.numbers.is_empty();
        let replaced = std::mem::replace(&mut contents.host, host.filter(|_| is_empty));
        drop((contents, replaced));
        is_empty
    }
}

/// A wake-up must go through the inbox.
const ARMED: u8 = 0;
/// Its future is being polled, or has ended. The isolate will see a wake-up for itself.
const WATCHED: u8 = 1;
const RUNG: u8 = 2;

thread_local! {
    /// The bell of the future that this thread is polling, until that rings it.
    static POLLED: Cell<*const Bell> = const { Cell::new(std::ptr::null()) };
}

/// What a waker points at. Between two polls its number goes to the inbox once at most, however often it is woken.
pub struct Bell {
    number: u32,
    state: AtomicU8,
    inbox: Arc<Inbox>,
}

impl Bell {
    pub fn new(number: u32, inbox: Arc<Inbox>) -> Arc<Bell> {
        Arc::new(Bell { number, state: AtomicU8::new(WATCHED), inbox })
    }

    /// Before the first poll of a future, which no earlier wake-up concerns.
    #[inline(always)]
    pub fn watch_new(&self) {
        self.state.store(WATCHED, Ordering::Relaxed);
    }

    /// Before any other poll, which then sees all that its wakers did.
    #[inline(always)]
    pub fn watch(&self) {
        self.state.swap(WATCHED, Ordering::Acquire);
    }

    /// Makes a poll, and tells whether that rang it on this thread, which takes no atomic operation.
    #[inline(always)]
    pub fn rings_during(address: *const Bell, poll: impl FnOnce()) -> bool {
        let outer = POLLED.replace(address);
        poll();
        let has_rung = POLLED.get() != address;
        // Or a host's fibers have ended polls out of turn, and the outer one is over. If not, it is only made again.
        POLLED.set(if has_rung { std::ptr::null() } else { outer });
        has_rung
    }

    /// After a poll that was pending. False if it has rung meanwhile.
    #[inline(always)]
    pub fn arm(&self) -> bool {
        self.state.load(Ordering::Relaxed) == WATCHED
            && self.state.compare_exchange(WATCHED, ARMED, Ordering::Relaxed, Ordering::Relaxed).is_ok()
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Bell>) {
        self.wake_by_ref();
    }

    #[inline]
    fn wake_by_ref(self: &Arc<Bell>) {
        if POLLED.get() == Arc::as_ptr(self) {
            POLLED.set(std::ptr::null());
        } else if self.state.swap(RUNG, Ordering::Release) == ARMED {
            self.inbox.add(self.number);
        }
    }
}
