//! An isolate's timers, on any executor.

use futures_timer::Delay;
use neap_vm::Progress;
use std::pin::Pin;
use std::task::Context;
use std::time::Instant;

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
