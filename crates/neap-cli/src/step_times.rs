//! `--step-times`: how much processor time each of the collector's steps takes.

use crate::report;
use neap::program::Program;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// How many steps took each number of microseconds, rounded up.
#[derive(Clone, Default)]
pub struct StepTimes(Arc<Mutex<BTreeMap<u128, u64>>>);

/// Leaves out the time for which other processes had the core.
fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

impl StepTimes {
    pub fn observe(program: &mut Program) -> StepTimes {
        let (times, mut start) = (StepTimes::default(), Duration::ZERO);
        let shared = times.clone();
        program.observe_collector(move |begins| if begins { start = thread_time() } else { shared.add_since(start) });
        times
    }

    fn add_since(&self, start: Duration) {
        let microseconds = (thread_time() - start).as_nanos().div_ceil(1000);
        *self.0.lock().expect("no holder panics").entry(microseconds).or_default() += 1;
    }

    fn write(&self, name: &str) {
        let counts = self.0.lock().expect("no holder panics");
        let lines: String = counts.iter().map(|(time, count)| format!("{name} {time} {count}\n")).collect();
        report::write(&[lines.as_bytes()]);
    }

    /// Also frees the isolate, and times the steps of that.
    pub fn finish(self, program: Program) {
        self.write("collector-step-us");
        let (times, mut remains, mut is_done) = (StepTimes::default(), program.into_remains(), false);
        while !is_done {
            let start = thread_time();
            is_done = remains.free_some();
            times.add_since(start);
        }
        times.write("freeing-step-us");
    }
}
