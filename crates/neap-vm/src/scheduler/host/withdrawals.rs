//! Calls that only wait on a channel for some Rust future.
//!
//! Such a call must leave the channel's queue the moment that its future is dropped, or it would swallow a message. But a
//! future that the machine itself drops cannot reach the machine. So it leaves a note, which is read straight afterwards.

use super::CallId;
use crate::Vm;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Withdrawals(Arc<Mutex<VecDeque<Withdrawal>>>);

enum Withdrawal {
    ForGood(CallId),
    UnlessServed(CallId),
}

impl Withdrawals {
    /// Takes the place of [`Vm::abandon_call`].
    pub fn add(&self, id: CallId) {
        self.0.lock().push_back(Withdrawal::ForGood(id));
    }

    /// Cancels the call unless it has been served. Either way the host keeps it.
    pub fn add_unless_served(&self, id: CallId) {
        self.0.lock().push_back(Withdrawal::UnlessServed(id));
    }

    fn pop(&self) -> Option<Withdrawal> {
        self.0.lock().pop_front()
    }
}

impl Vm {
    pub fn withdrawals(&mut self) -> Withdrawals {
        self.host.withdrawals.get_or_insert_default().clone()
    }

    /// Another task may be running, since these are only cancelled, and run no code.
    pub fn serve_withdrawals(&mut self) {
        while let Some(withdrawal) = self.host.withdrawals.as_ref().and_then(Withdrawals::pop) {
            match withdrawal {
                Withdrawal::ForGood(id) => self.abandon_call(id, false),
                Withdrawal::UnlessServed(id) if self.is_call_served(id) => {}
                Withdrawal::UnlessServed(id) => self.cancel_call(id),
            }
        }
    }

    /// Whether the call's wait is over, even if it has not run since.
    pub fn is_call_served(&mut self, id: CallId) -> bool {
        self.scheduler.calls.get(id).main.is_none_or(|task| task.state.get() == crate::scheduler::task::State::Received)
    }
}
