//! Requests from other threads to end what an isolate is doing.

use crate::Vm;
use crate::scheduler::{Cause, Failure};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::task::Waker;

const CANCEL: u8 = 1;
const KILL: u8 = 2;
const DUMP: u8 = 4;

#[derive(Default)]
struct Requests {
    bits: AtomicU8,
    host: Mutex<Option<Waker>>,
}

/// Ends, from any thread, whatever an isolate is running or waiting for. It never blocks, and later calls are not
/// affected.
#[derive(Clone, Default)]
pub struct Interrupt(Arc<Requests>);

impl Interrupt {
    /// Cancels every task, so that their clean-up runs.
    pub fn cancel(&self) {
        self.request(CANCEL);
    }

    /// Ends every task, with no more of their code run.
    pub fn kill(&self) {
        self.request(KILL);
    }

    pub(crate) fn dump(&self) {
        self.request(DUMP);
    }

    fn request(&self, bit: u8) {
        self.0.bits.fetch_or(bit, Ordering::Relaxed);
        let host = self.0.host.lock().take();
        host.into_iter().for_each(Waker::wake);
    }

    #[inline]
    fn take(&self) -> u8 {
        if self.0.bits.load(Ordering::Relaxed) == 0 { 0 } else { self.0.bits.swap(0, Ordering::Relaxed) }
    }
}

impl Vm {
    pub fn interrupt_handle(&mut self) -> Interrupt {
        self.scheduler.calls.interrupt.get_or_insert_default().clone()
    }

    /// Has a request from another thread wake `host`. Call `serve_limits` afterwards.
    pub(crate) fn listen_for_interrupts(&self, host: &Waker) {
        if let Some(interrupt) = &self.scheduler.calls.interrupt {
            let replaced = interrupt.0.host.lock().replace(host.clone());
            drop(replaced);
        }
    }

    #[inline(always)]
    pub(crate) fn has_interrupts(&self) -> bool {
        self.scheduler.calls.interrupt.as_ref().is_some_and(|interrupt| interrupt.0.bits.load(Ordering::Relaxed) != 0)
    }

    /// Acts on requests from other threads, and tells whether there were any.
    #[inline]
    pub(crate) fn serve_interrupts(&mut self) -> bool {
        let requests = self.scheduler.calls.interrupt.as_ref().map_or(0, Interrupt::take);
        if requests != 0 {
            self.heed(requests);
        }
        requests != 0
    }

    #[cold]
    fn heed(&mut self, requests: u8) {
        if requests & DUMP != 0 {
            self.report_dump();
        }
        if requests & KILL != 0 {
            self.abort(Failure::plain(Cause::Killed, "killed by the host"));
        } else if requests & CANCEL != 0 {
            self.cancel_tasks();
        }
    }
}
