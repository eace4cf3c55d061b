//! An isolate's lock: reentrant, and nearly free for a thread that takes it again and again.
//!
//! A mutex costs two atomic operations, which take longer than a whole call of a small Lua function. So a thread that has
//! taken it many times in a row becomes the *favourite*, and from then on only counts its entries in its *seat*.
//!
//! K1. A thread is inside while it holds the mutex, or its seat's count is above zero.
//! K2. Only the mutex's holder changes the favourite. It stays outside until any other favourite has left.
//! K3. The favourite writes its count and then reads `favourite`, and a dismissal does the reverse. A light barrier on
//!     one side and a heavy one on the other see to it that at least one notices the other.
//!
//! Each thread has its own seat for good, because one that has been dismissed may still write to it.

mod barrier;

use parking_lot::{Condvar, Mutex, ReentrantMutex, ReentrantMutexGuard};
use std::cell::{Cell, RefCell};
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// Entries in a row that make a favourite. Each dismissal, which takes some microseconds, doubles it.
const FIRST_STREAK: u32 = 64;
const LONGEST_STREAK: u32 = 1 << 16;
/// In `favourite`, while it is being dismissed.
const DISMISSED: usize = 1;

struct Seat {
    thread: usize,
    count: AtomicUsize,
    bell: (Mutex<()>, Condvar),
}

struct History {
    last_thread: Cell<usize>,
    streak: Cell<u32>,
    needed: Cell<u32>,
    seats: RefCell<Vec<Arc<Seat>>>,
}

pub struct Lock<T> {
    favourite: AtomicPtr<Seat>,
    mutex: ReentrantMutex<History>,
    value: T,
}

// SAFETY: by K1 to K3, one thread at a time is given the value.
unsafe impl<T: Send> Sync for Lock<T> {}

pub struct Guard<'l, T> {
    lock: &'l Lock<T>,
    /// Null if it holds the mutex.
    seat: *const Seat,
}

/// Different for each living thread.
#[inline(always)]
fn this_thread() -> usize {
    thread_local!(static MARKER: u8 = const { 0 });
    MARKER.with(|marker| std::ptr::from_ref(marker).addr())
}

impl<T> Lock<T> {
    pub fn new(value: T) -> Lock<T> {
        let (last_thread, streak, seats) = Default::default();
        let mutex = ReentrantMutex::new(History { last_thread, streak, needed: Cell::new(FIRST_STREAK), seats });
        Lock { favourite: AtomicPtr::default(), mutex, value }
    }

    #[inline(always)]
    pub fn lock(&self) -> Guard<'_, T> {
        let seat = self.take_seat().map_or_else(|| self.take_mutex(), std::ptr::from_ref);
        Guard { lock: self, seat }
    }

    /// Also fails while another thread is the favourite.
    #[inline]
    pub fn try_lock(&self) -> Option<Guard<'_, T>> {
        let seat = self.take_seat().map(std::ptr::from_ref).or_else(|| {
            let history = self.mutex.try_lock().filter(|_| self.favourite.load(Relaxed).is_null())?;
            Some(keep(history))
        })?;
        Some(Guard { lock: self, seat })
    }

    /// # Safety
    /// This thread must be inside.
    #[inline(always)]
    pub unsafe fn get(&self) -> &T {
        &self.value
    }

    #[inline(always)]
    fn seat_at(&self, favourite: *mut Seat) -> Option<&Seat> {
        // SAFETY: the lock keeps every seat that it has made.
        unsafe { favourite.map_addr(|address| address & !DISMISSED).as_ref() }
    }

    #[inline(always)]
    fn take_seat(&self) -> Option<&Seat> {
        let seat = self.seat_at(self.favourite.load(Acquire)).filter(|seat| seat.thread == this_thread())?;
        let count = seat.count.load(Relaxed);
        seat.count.store(count + 1, Relaxed);
        barrier::light();
        if self.is_favourite(seat) || count > 0 {
            return Some(seat);
        }
        self.leave_seat(seat);
        None
    }

    #[inline(always)]
    fn is_favourite(&self, seat: &Seat) -> bool {
        std::ptr::eq(self.favourite.load(Acquire), seat)
    }

    #[inline(always)]
    fn leave_seat(&self, seat: &Seat) {
        #[cold]
        fn ring(seat: &Seat) {
            let _held = seat.bell.0.lock();
            seat.bell.1.notify_one();
        }
        seat.count.store(seat.count.load(Relaxed) - 1, Release);
        barrier::light();
        if !self.is_favourite(seat) {
            ring(seat);
        }
    }

    #[inline(never)]
    fn take_mutex(&self) -> *const Seat {
        let (history, thread) = (self.mutex.lock(), this_thread());
        if let Some(seat) = self.seat_at(self.favourite.load(Relaxed)) {
            self.dismiss(seat);
            history.needed.update(|needed| (2 * needed).min(LONGEST_STREAK));
        }
        let is_again = history.last_thread.replace(thread) == thread;
        history.streak.update(|streak| if is_again { streak + 1 } else { 0 });
        if history.streak.get() >= history.needed.get() {
            history.streak.set(0);
            self.favour(thread, &mut history.seats.borrow_mut());
        }
        keep(history)
    }

    #[cold]
    fn dismiss(&self, seat: &Seat) {
        self.favourite.store(std::ptr::from_ref(seat).cast_mut().map_addr(|address| address | DISMISSED), Release);
        barrier::heavy();
        seat.bell.1.wait_while(&mut seat.bell.0.lock(), |()| seat.count.load(Acquire) > 0);
        self.favourite.store(null_mut(), Relaxed);
    }

    #[cold]
    fn favour(&self, thread: usize, seats: &mut Vec<Arc<Seat>>) {
        if !barrier::is_ready() {
            return;
        }
        let index = seats.iter().position(|seat| seat.thread == thread).unwrap_or_else(|| {
            seats.push(Arc::new(Seat { thread, count: AtomicUsize::new(0), bell: Default::default() }));
            seats.len() - 1
        });
        self.favourite.store(Arc::as_ptr(&seats[index]).cast_mut(), Release);
    }
}

/// Leaves the mutex to a [`Guard`], and gives that its seat.
fn keep(held: ReentrantMutexGuard<'_, History>) -> *const Seat {
    std::mem::forget(held);
    std::ptr::null()
}

impl<T> std::ops::Deref for Guard<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.lock.value
    }
}

impl<T> Drop for Guard<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        #[inline(never)]
        fn unlock(mutex: &ReentrantMutex<History>) {
            // SAFETY: `keep` forgot one of this thread's guards for it.
            unsafe { mutex.force_unlock() }
        }
        // SAFETY: the lock keeps every seat that it has made.
        match unsafe { self.seat.as_ref() } {
            Some(seat) => self.lock.leave_seat(seat),
            None => unlock(&self.lock.mutex),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_thread_is_inside_while_favourites_come_and_go() {
        const THREADS: usize = 3;
        const ROUNDS: usize = 300;
        const ENTRIES: usize = 200;
        while cfg!(target_os = "linux") && !barrier::is_ready() {
            std::thread::yield_now();
        }
        let (lock, seated) = (Lock::new(Cell::new(0)), AtomicUsize::new(0));
        let enter = |yields: bool| {
            let outer = lock.lock();
            let before = outer.get();
            if yields {
                lock.mutex.try_lock().inspect(|history| history.needed.set(FIRST_STREAK));
                std::thread::yield_now();
            }
            lock.lock().set(before + 1);
            seated.fetch_add(usize::from(!outer.seat.is_null()), Relaxed);
        };
        std::thread::scope(|scope| {
            for _ in 0..THREADS {
                scope.spawn(|| (0..ROUNDS * ENTRIES).for_each(|entry| enter(entry % ENTRIES == 0)));
            }
        });
        assert_eq!(lock.lock().get(), THREADS * ROUNDS * ENTRIES);
        assert_eq!(seated.into_inner() > 0, cfg!(target_os = "linux"));
    }
}
