//! Catching signals, and acting on them.
//!
//! The handler only leaves a note and wakes the driving thread, which acts on it between two polls. The one thing that it
//! does itself is to end a program that has been told to stop already, since that thread may be stuck.

use event_listener::{Event, EventListener};
use libc::{SIGINT, SIGQUIT, SIGTERM, c_int};
use neap_vm::Vm;
use parking_lot::Mutex;
use std::io::Write;
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::SystemTime;

pub(crate) const NAMES: [(&str, c_int); 7] = [
    ("HUP", libc::SIGHUP),
    ("INT", SIGINT),
    ("QUIT", SIGQUIT),
    ("TERM", SIGTERM),
    ("USR1", libc::SIGUSR1),
    ("USR2", libc::SIGUSR2),
    ("WINCH", libc::SIGWINCH),
];

const ECHO_MILLISECONDS: u64 = 50;

/// A bit for each signal that has not been acted on.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// The signal that has cancelled the tasks, or 0.
static STOPPED_BY: AtomicI32 = AtomicI32::new(0);
/// When the first signal to stop came, in milliseconds, or 0.
static FIRST_STOP: AtomicU64 = AtomicU64::new(0);
/// While it is above 0, a signal to stop ends the process at once.
static IMPATIENT: AtomicUsize = AtomicUsize::new(0);
static DRIVER: OnceLock<Thread> = OnceLock::new();
/// A socket whose other end the reactor watches, or -1.
static BELL: AtomicI32 = AtomicI32::new(-1);
/// A bit for each signal that has a listener.
static LISTENED: AtomicU64 = AtomicU64::new(0);
/// A bit for each that the process was started with orders to ignore, as by `nohup`.
static IGNORED: AtomicU64 = AtomicU64::new(0);
static LISTENERS: Mutex<Vec<Arc<Listener>>> = Mutex::new(Vec::new());

fn bit(signal: c_int) -> u64 {
    1 << signal
}

fn signals_in(bits: u64) -> impl Iterator<Item = (&'static str, c_int)> {
    NAMES.into_iter().filter(move |(_, signal)| bits & bit(*signal) != 0)
}

/// Has Ctrl-C and SIGTERM cancel the tasks that this thread runs, and SIGQUIT show them.
pub fn install() {
    DRIVER.get_or_init(thread::current);
    [SIGINT, SIGTERM, SIGQUIT].into_iter().for_each(catch);
}

fn catch(signal: c_int) {
    if handle(signal, note) == libc::SIG_IGN {
        IGNORED.fetch_or(bit(signal), SeqCst);
    }
}

/// With no `SA_RESTART`, so that a lone task's blocking call returns. Gives the handler that it had.
fn handle(signal: c_int, handler: extern "C" fn(c_int)) -> libc::sighandler_t {
    // SAFETY: all zeroes is an action with no flags and an empty mask, and the handlers here do only what one may.
    unsafe {
        let [mut action, mut old]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = handler as libc::sighandler_t;
        libc::sigaction(signal, &action, &mut old);
        old.sa_sigaction
    }
}

extern "C" fn note(signal: c_int) {
    let errno = errno::errno();
    if (bit(SIGINT) | bit(SIGTERM)) & !LISTENED.load(SeqCst) & bit(signal) != 0 {
        note_stop(signal);
    }
    PENDING.fetch_or(bit(signal), SeqCst);
    wake_driver();
    errno::set_errno(errno);
}

/// `timeout` signals a process and then its group. So an echo of the first signal leaves a second for cleaning up.
fn note_stop(signal: c_int) {
    extern "C" fn give_up(_: c_int) {
        end_by(stopped_by().unwrap_or(SIGTERM));
    }
    let now = SystemTime::UNIX_EPOCH.elapsed().map_or(1, |time| time.as_millis() as u64);
    let first = FIRST_STOP.compare_exchange(0, now, SeqCst, SeqCst).err();
    if IMPATIENT.load(SeqCst) > 0 || first.is_some_and(|first| now.abs_diff(first) > ECHO_MILLISECONDS) {
        end_by(signal);
    } else if first.is_some() {
        handle(libc::SIGALRM, give_up);
        // SAFETY: it touches no memory, and a handler may call it.
        unsafe { libc::alarm(1) };
    }
}

/// Takes no lock and allocates nothing.
fn wake_driver() {
    DRIVER.get().map(Thread::unpark);
    // SAFETY: it reads one byte. The descriptor is never closed, and -1 is refused.
    unsafe { libc::write(BELL.load(SeqCst), [0u8].as_ptr().cast(), 1) };
}

/// Has the signal end the process, as if it had no handler.
pub fn end_by(signal: c_int) -> ! {
    // SAFETY: these touch only `set`, for which all zeroes is empty, and a handler may call them.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
        libc::raise(signal);
        // The first process of a container gets no signal that it does not handle.
        libc::_exit(128 + signal);
    }
}

#[cfg(feature = "net")]
pub(super) fn announce_on(bell: std::os::fd::OwnedFd) {
    BELL.store(std::os::fd::IntoRawFd::into_raw_fd(bell), SeqCst);
}

pub(crate) fn are_pending() -> bool {
    PENDING.load(SeqCst) != 0
}

/// The signal that has cancelled the tasks, if one has.
pub fn stopped_by() -> Option<c_int> {
    Some(STOPPED_BY.load(SeqCst)).filter(|signal| *signal != 0)
}

/// Whether that was Ctrl-C.
pub fn was_interrupted() -> bool {
    stopped_by() == Some(SIGINT)
}

pub fn was_terminated() -> bool {
    stopped_by() == Some(SIGTERM)
}

/// The program goes on, so the next signal is the first again.
pub fn forgive() {
    STOPPED_BY.store(0, SeqCst);
    if FIRST_STOP.swap(0, SeqCst) != 0 {
        // SAFETY: it touches no memory. An echo may have set the alarm.
        unsafe { libc::alarm(0) };
    }
}

/// For a prompt, which may keep a thread until it is answered: while this lives, a signal to stop ends the process.
pub(crate) struct Impatience(());

impl Impatience {
    pub fn new() -> Impatience {
        IMPATIENT.fetch_add(1, SeqCst);
        Impatience(())
    }
}

impl Drop for Impatience {
    fn drop(&mut self) {
        IMPATIENT.fetch_sub(1, SeqCst);
    }
}

/// Between two polls, acts on the signals that have come.
#[inline]
pub fn serve(vm: &mut Vm) {
    if !are_pending() {
        return;
    }
    for (_, signal) in signals_in(PENDING.swap(0, SeqCst)) {
        match signal {
            _ if deliver(signal) => {}
            SIGQUIT => {
                crate::io::flush_console(vm);
                let _ = std::io::stderr().write_all(&[&vm.dump_tasks()[..], b"\n"].concat());
                vm.ask_children_for_dumps();
            }
            SIGINT | SIGTERM => {
                let _ = STOPPED_BY.compare_exchange(0, signal, SeqCst, SeqCst);
                crate::io::flush_console(vm);
                vm.cancel_tasks();
            }
            _ if signal == libc::SIGWINCH || IGNORED.load(SeqCst) & bit(signal) != 0 => {}
            _ => {
                crate::io::flush_console(vm);
                end_by(signal);
            }
        }
    }
}

#[derive(Default)]
struct Listener {
    wanted: u64,
    received: AtomicU64,
    arrival: Event,
}

fn edit_listeners(edit: impl FnOnce(&mut Vec<Arc<Listener>>)) {
    let mut listeners = LISTENERS.lock();
    edit(&mut listeners);
    LISTENED.store(listeners.iter().fold(0, |bits, listener| bits | listener.wanted), SeqCst);
}

/// Tells whether anyone listens.
fn deliver(signal: c_int) -> bool {
    let tell = |listener: &Arc<Listener>| {
        listener.received.fetch_or(bit(signal), SeqCst);
        listener.arrival.notify(usize::MAX);
    };
    LISTENERS.lock().iter().filter(|listener| listener.wanted & bit(signal) != 0).map(tell).count() > 0
}

/// It listens until this is dropped.
pub(crate) struct Subscription(Arc<Listener>);

impl Subscription {
    /// `None` unless [`install`] has been called.
    pub fn new(signals: &[c_int]) -> Option<Subscription> {
        DRIVER.get()?;
        let wanted = signals.iter().fold(0, |bits, signal| bits | bit(*signal));
        let listener = Arc::new(Listener { wanted, ..Default::default() });
        edit_listeners(|listeners| listeners.push(listener.clone()));
        signals.iter().copied().for_each(catch);
        Some(Subscription(listener))
    }

    /// The signals that have come, and what to wait on for more.
    pub fn take(&self) -> (Vec<(&'static str, c_int)>, EventListener) {
        let arrival = self.0.arrival.listen();
        (signals_in(self.0.received.swap(0, SeqCst)).collect(), arrival)
    }

    /// Ends it, and has these signals served again unless someone else has had them.
    pub fn give_back(self, signals: impl Iterator<Item = c_int>) {
        drop(self);
        signals.filter(|signal| LISTENED.load(SeqCst) & bit(*signal) == 0).for_each(|signal| note(signal));
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        edit_listeners(|listeners| listeners.retain(|listener| !Arc::ptr_eq(listener, &self.0)));
    }
}
