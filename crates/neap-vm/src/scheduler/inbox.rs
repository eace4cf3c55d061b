//! How other threads reach an isolate: a waker leaves a number here, and wakes the host if that is idle.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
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
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Swaps the numbers that have come with an empty list.
    pub fn take(&self, numbers: &mut Vec<u32>) {
        if self.has_numbers.load(Ordering::Relaxed) {
            let mut contents = self.lock();
            self.has_numbers.store(false, Ordering::Relaxed);
            std::mem::swap(&mut contents.numbers, numbers);
        }
    }

    /// Has the next number wake `host`. False if one has come already.
    pub fn call_back(&self, host: Option<&Waker>) -> bool {
        let (host, mut contents) = (host.cloned(), self.lock());
        let is_empty = contents.numbers.is_empty();
        let replaced = std::mem::replace(&mut contents.host, host.filter(|_| is_empty));
        drop((contents, replaced));
        is_empty
    }
}

/// What a waker points at. Its number is in the inbox once at most, however often it is woken.
pub struct Bell {
    number: u32,
    has_rung: AtomicBool,
    inbox: Arc<Inbox>,
}

impl Bell {
    pub fn new(number: u32, inbox: Arc<Inbox>) -> Arc<Bell> {
        Arc::new(Bell { number, has_rung: AtomicBool::new(false), inbox })
    }

    /// Its number has been taken. The poll that follows sees all that its wakers did.
    pub fn reset(&self) {
        self.has_rung.swap(false, Ordering::AcqRel);
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Bell>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Bell>) {
        if self.has_rung.swap(true, Ordering::AcqRel) {
            return;
        }
        let mut contents = self.inbox.lock();
        contents.numbers.push(self.number);
        self.inbox.has_numbers.store(true, Ordering::Relaxed);
        let host = contents.host.take();
        drop(contents);
        if let Some(host) = host {
            host.wake();
        }
    }
}
