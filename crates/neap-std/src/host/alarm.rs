//! An isolate's timers, on any executor.

use futures_timer::Delay;
use neap_vm::Progress;
use std::panic::catch_unwind;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Waker};
use std::thread;
use std::time::{Duration, Instant};

/// How long an idle isolate keeps its executor between two looks at the clock, while there are no timers.
const NAP: Duration = Duration::from_micros(200);

/// Whether a `Delay` can be used. They share one thread, and panic if the system has refused it.
pub(super) fn has_timers() -> bool {
    static HAS_THREAD: AtomicBool = AtomicBool::new(false);
    // A trial keeps a refusal from printing a panic each time, or aborting where panics do.
    let may_start = || thread::Builder::new().spawn(|| ()).is_ok_and(|trial| trial.join().is_ok());
    let start = || pin!(Delay::new(Duration::ZERO)).poll(&mut Context::from_waker(Waker::noop()));
    if !HAS_THREAD.load(Ordering::Acquire) && may_start() && catch_unwind(start).is_ok() {
        HAS_THREAD.store(true, Ordering::Release);
    }
    HAS_THREAD.load(Ordering::Acquire)
}

/// Wakes a future when the isolate that it polls next has work.
#[derive(Default)]
pub struct Alarm {
    timer: Option<(Instant, Delay)>,
    #[cfg(feature = "net")]
    courtesy: super::courtesy::Courtesy,
}

impl Alarm {
    #[inline]
    pub fn follow(&mut self, progress: Progress, context: &mut Context<'_>) {
        let is_due = match progress {
            #[cfg(feature = "net")]
            Progress::Busy if self.courtesy.gives_way(context) => false,
            Progress::Busy => true,
            Progress::Idle(Some(time)) if !has_timers() => {
                thread::sleep(time.saturating_duration_since(Instant::now()).min(NAP));
                true
            }
            Progress::Idle(Some(time)) => {
                self.timer.take_if(|(set, _)| *set != time);
                let delay = || (time, Delay::new(time.saturating_duration_since(Instant::now())));
                Pin::new(&mut self.timer.get_or_insert_with(delay).1).poll(context).is_ready()
            }
            Progress::Idle(None) | Progress::Done(_) => false,
        };
        if is_due {
            self.timer = None;
            context.waker().wake_by_ref();
        }
    }
}
