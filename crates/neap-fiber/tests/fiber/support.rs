use neap_fiber::stack::{Shared, SharedStack};
use std::cell::{LazyCell, RefCell};
use std::hint::black_box;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use std::rc::Rc;

/// Makes a module of four tests from a function that takes a maker of stacks.
macro_rules! on_each_stack {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use neap_fiber::stack::*;

            #[test]
            fn fixed() {
                super::$test(|| Fixed::new().unwrap());
            }

            #[test]
            fn growable() {
                super::$test(|| Growable::new().unwrap());
            }

            #[test]
            fn segmented() {
                super::$test(|| Segmented::new().unwrap());
            }

            #[test]
            fn shared() {
                super::$test(crate::support::shared_stacks());
            }
        }
    )*};
}
pub(crate) use on_each_stack;

pub trait Stacks<S>: Fn() -> S + Clone + 'static {}
impl<S, F: Fn() -> S + Clone + 'static> Stacks<S> for F {}

pub fn shared_stacks() -> impl Stacks<Shared> {
    let stack = Rc::new(LazyCell::new(|| SharedStack::new().unwrap()));
    // SAFETY: no test on a shared stack lends out a local.
    move || unsafe { Shared::new(&stack) }
}

/// Records the order of events.
#[derive(Clone, Default)]
pub struct Log(Rc<RefCell<Vec<&'static str>>>);

impl Log {
    pub fn add(&self, event: &'static str) {
        self.0.borrow_mut().push(event);
    }

    /// A value that adds `event` when it is dropped.
    pub fn at_drop(&self, event: &'static str) -> impl Drop + use<> {
        let log = self.clone();
        AtDrop(move || log.add(event))
    }

    pub fn take(&self) -> Vec<&'static str> {
        self.0.take()
    }
}

pub struct AtDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for AtDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Enough levels for a segmented stack to leave its first segment.
pub const PAST_A_SEGMENT: usize = 250;

/// Calls `bottom` below `levels` frames, each of which checks afterwards that its locals are intact.
#[inline(never)]
pub fn descend(levels: usize, bottom: &mut dyn FnMut()) {
    let locals = [levels; 16];
    let address = black_box(&locals);
    match levels {
        0 => bottom(),
        _ => neap_fiber::grow(|| descend(levels - 1, bottom)),
    }
    assert_eq!(*address, [levels; 16]);
}

/// Calls `bottom` with at least `bytes` more of the fiber's stack, or of its segment, in use.
#[inline(never)]
pub fn consume(bytes: usize, bottom: &mut dyn FnMut()) {
    fn down_to(left: usize, bottom: &mut dyn FnMut()) {
        if neap_fiber::remaining_stack().unwrap() > left {
            down_to(left, bottom)
        } else {
            bottom()
        }
        black_box(left);
    }
    down_to(neap_fiber::remaining_stack().unwrap() - bytes, bottom);
}

/// Runs the calling test again in a process of its own, where this calls `work` and exits.
pub fn in_child(work: impl FnOnce()) -> Output {
    const MARK: &str = "NEAP_FIBER_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        work();
        std::process::exit(0);
    }
    let runner = format!("CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_RUNNER", std::env::consts::ARCH.to_uppercase());
    let runner = std::env::var(runner).unwrap_or_default();
    Command::new("sh")
        .args(["-c", "ulimit -c 0; exec \"$@\"", "sh"])
        .args(runner.split_whitespace())
        .arg(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture", "--include-ignored"])
        .env(MARK, "1")
        .env("ASAN_OPTIONS", "detect_leaks=0:handle_segv=0") // these leak, and fault, on purpose
        .env_remove("RUST_BACKTRACE")
        .output()
        .unwrap()
}

#[track_caller]
pub fn assert_succeeds(output: Output) {
    assert!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
}

#[track_caller]
pub fn assert_aborts(output: Output, message: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.signal() == Some(libc::SIGABRT) && stderr.contains(message), "{}\n{stderr}", output.status);
}

/// A size from `/proc/self/status`, in bytes.
pub fn status(field: &str) -> usize {
    let text = std::fs::read_to_string("/proc/self/status").unwrap();
    text.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap() << 10
}
