//! Keeps Tokio's timers and sockets on time beside a busy isolate.
//!
//! Tokio looks at them only after 61 polls, if tasks keep waking themselves, and ours are long. A task in `yield_now` is
//! woken only after it has looked. But that never happens under another executor that is blocking one of Tokio's threads,
//! so a timer stands behind it.

use futures_timer::Delay;
use neap_vm::Progress;
use std::pin::{Pin, pin};
use std::task::Context;
use std::time::{Duration, Instant};

/// Work between two looks.
const PERIOD: Duration = Duration::from_micros(200);
/// After a wait this long, Tokio is taken to be blocked or swamped, and is left alone for a while.
const PATIENCE: Duration = Duration::from_millis(10);
const RESPITE: Duration = Duration::from_secs(1);

/// Wakes a future when the isolate next has work.
#[derive(Default)]
pub struct Alarm {
    plain: neap_std::host::Alarm,
    next_look: Option<Instant>,
    waiting_since: Option<Instant>,
    backstop: Option<Delay>,
}

impl Alarm {
    pub fn follow(&mut self, progress: Progress, context: &mut Context<'_>) {
        let waiting_since = self.waiting_since.take();
        let is_hog = matches!(progress, Progress::Busy) && tokio::runtime::Handle::try_current().is_ok();
        if !(is_hog && self.gives_way(waiting_since, context)) {
            self.plain.follow(progress, context);
        }
    }

    /// If so, the future will be woken soon.
    fn gives_way(&mut self, waiting_since: Option<Instant>, context: &mut Context<'_>) -> bool {
        let now = Instant::now();
        if waiting_since.is_some_and(|since| now - since >= PATIENCE) {
            self.next_look = Some(now + RESPITE);
        }
        if now < *self.next_look.get_or_insert(now + PERIOD) {
            return false;
        }
        (self.next_look, self.waiting_since) = (Some(now + PERIOD), Some(now));
        while Pin::new(self.backstop.get_or_insert_with(|| Delay::new(2 * PATIENCE))).poll(context).is_ready() {
            self.backstop = None;
        }
        pin!(tokio::task::yield_now()).poll(context).is_pending()
    }
}
