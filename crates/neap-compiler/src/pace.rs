//! Work that is written as an `async fn` so that it can stop part-way, and is polled with no executor.

use std::ops::Range;
use std::task::Poll;

/// The most items that are gone through between two chances to stop.
const PIECE: usize = 256;

/// Ends a step after each `STEP` items of work. The default is about as long as compiling 2 KB of source.
#[derive(Default)]
pub struct Pace<const STEP: usize = 4096> {
    items: usize,
    stops: usize,
}

impl<const STEP: usize> Pace<STEP> {
    /// Counts work that has been done, in items such as instructions.
    #[inline]
    pub async fn spend(&mut self, items: usize) {
        self.items += items;
        if self.items >= STEP {
            self.items %= STEP;
            self.stops += 1;
            end_step().await;
        }
    }

    /// How many steps it has ended.
    pub fn stops(&self) -> usize {
        self.stops
    }

    /// Does `work` on each piece of `0..count`.
    #[inline]
    pub async fn in_pieces<E>(
        &mut self,
        count: usize,
        mut work: impl FnMut(Range<usize>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut start = 0;
        while start < count {
            let len = PIECE.min(count - start);
            work(start..start + len)?;
            start += len;
            self.spend(len).await;
        }
        Ok(())
    }
}

/// Is pending once, and needs no waker.
pub async fn end_step() {
    let mut has_paused = false;
    std::future::poll_fn(|_| if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending })
        .await;
}

/// Runs one step, and gives the outcome if that was the last.
#[inline]
pub fn resume<T>(work: std::pin::Pin<&mut (impl Future<Output = T> + ?Sized)>) -> Option<T> {
    match work.poll(&mut std::task::Context::from_waker(std::task::Waker::noop())) {
        Poll::Ready(outcome) => Some(outcome),
        Poll::Pending => None,
    }
}

/// Runs all the steps.
#[inline]
pub fn finish<T>(work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    loop {
        if let Some(outcome) = resume(work.as_mut()) {
            return outcome;
        }
    }
}
