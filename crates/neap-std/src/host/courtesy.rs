//! Keeps Tokio's timers and sockets on time beside a busy isolate.
//!
//! Tokio looks at them only after 61 polls, if tasks keep waking themselves, and ours are long. A task in `yield_now` is
//! woken only after it has looked. But that never happens under another executor that is blocking one of Tokio's threads.
//! So a timer stands behind it, and nothing more is asked of Tokio until it has answered.

use futures_timer::Delay;

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

/// Work between two looks.
const PERIOD: Duration = Duration::from_micros(200);
/// How long the first answer is waited for, and how long the later ones.
const FIRST_PATIENCE: Duration = Duration::from_millis(20);
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Courtesy {
    next_look: Option<Instant>,
    /// The last one. Tokio holds it too, until it answers.
    request: Option<Arc<Relay>>,
    /// With the time that it was set for.
    backstop: Option<(Duration, Delay)>,
}

struct Relay(Waker);

impl Wake for Relay {
    fn wake(self: Arc<Relay>) {
        self.0.wake_by_ref();
    }
}

impl Courtesy {
    /// For a future that has more to do at once. If it gives way, it will be woken soon.
    pub fn gives_way(&mut self, context: &mut Context<'_>) -> bool {
        if !super::workers::is_on_hosts_runtime() {
            return false;
        }

        let (now, is_unanswered) =
            (Instant::now(), self.request.as_ref().is_some_and(|own| Arc::strong_count(own) > 1));
        if is_unanswered || now < *self.next_look.get_or_insert(now + PERIOD) {
            return false;
        }
        self.next_look = Some(now + PERIOD);
        if !super::alarm::has_timers() {
            return false;
        }
        let patience = if self.request.is_some() { PATIENCE } else { FIRST_PATIENCE };
        self.backstop.take_if(|(set, _)| *set != patience);
        while Pin::new(&mut self.backstop.get_or_insert_with(|| (patience, Delay::new(patience))).1)
            .poll(context)
            .is_ready()
        {
            self.backstop = None;
        }
        let relay = Waker::from(self.request.insert(Arc::new(Relay(context.waker().clone()))).clone());
        pin!(tokio::task::yield_now()).poll(&mut Context::from_waker(&relay)).is_pending()
    }
}
