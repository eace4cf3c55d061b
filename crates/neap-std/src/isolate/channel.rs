//! A channel between threads. Knows nothing of Lua.
//!
//! A task that waits leaves an *offer* with each channel, and all of its offers share one [`Wait`].
//!
//! X1. A wait is settled once, under its lock, which is taken after a channel's. So exactly one offer has an effect.
//! X2. Receivers' offers are open only while the buffer is empty, and senders' only while it is full. Both are open at
//!     once only if they share a wait.

use super::parcel::Parcel;
use parking_lot::Mutex;
use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::task::Waker;

/// How a send or a receive has ended.
pub enum Outcome {
    Sent,
    Received(Parcel),
    /// A send on a closed channel.
    Refused,
    Drained,
}

#[derive(Default)]
pub struct WaitState {
    is_over: bool,
    /// With the number of the offer.
    pub outcome: Option<(usize, Outcome)>,
    /// What each offer would send.
    pub parcels: Vec<Option<Parcel>>,
}

pub struct Wait {
    pub state: Mutex<WaitState>,
    waker: Waker,
}

impl Wait {
    pub fn new(parcels: Vec<Option<Parcel>>, waker: Waker) -> Arc<Wait> {
        Arc::new(Wait { state: Mutex::new(WaitState { parcels, ..WaitState::default() }), waker })
    }

    /// False if it has been settled.
    pub fn give_up(&self) -> bool {
        let mut state = self.state.lock();
        state.is_over = true;
        state.outcome.is_none()
    }
}

/// Waits and the numbers of their offers, in order of arrival.
type Offers = BTreeMap<u64, (Arc<Wait>, usize)>;

/// Settles the first offer that is still open. Its task must be woken, which is best done with no lock held.
#[inline]
fn settle_first(offers: &mut Offers, settle: impl FnOnce(&mut Option<Parcel>) -> Outcome) -> Option<Arc<Wait>> {
    while let Some((_, (wait, number))) = offers.pop_first() {
        let mut state = wait.state.lock();
        if !std::mem::replace(&mut state.is_over, true) {
            state.outcome = Some((number, settle(&mut state.parcels[number])));
            drop(state);
            return Some(wait);
        }
    }
    None
}

fn wake(wait: Arc<Wait>) {
    wait.waker.wake_by_ref();
}

#[derive(Default)]
struct State {
    buffer: VecDeque<Parcel>,
    senders: Offers,
    receivers: Offers,
    last_ticket: u64,
    is_closed: bool,
}

impl State {
    fn offers(&mut self, is_send: bool) -> &mut Offers {
        if is_send { &mut self.senders } else { &mut self.receivers }
    }
}

pub struct Channel {
    capacity: usize,
    state: Mutex<State>,
    pub has_travelled: AtomicBool,
}

impl Channel {
    pub fn new(capacity: usize) -> Arc<Channel> {
        Arc::new(Channel { capacity, state: Mutex::default(), has_travelled: AtomicBool::new(false) })
    }

    pub fn buffered(&self) -> usize {
        self.state.lock().buffer.len()
    }

    /// Sends the parcel if there is one, and otherwise receives. `None` if that would have to wait.
    #[inline]
    pub fn attempt(&self, parcel: &mut Option<Parcel>) -> Option<Outcome> {
        let mut guard = self.state.lock();
        let (outcome, woken) = if parcel.is_some() { self.send(&mut guard, parcel) } else { Self::receive(&mut guard) };
        drop(guard);
        woken.into_iter().for_each(wake);
        outcome
    }

    #[inline(always)]
    fn send(&self, state: &mut State, parcel: &mut Option<Parcel>) -> (Option<Outcome>, Option<Arc<Wait>>) {
        if state.is_closed {
            return (Some(Outcome::Refused), None);
        }
        let receiver =
            settle_first(&mut state.receivers, |_| parcel.take().map_or(Outcome::Drained, Outcome::Received));
        if state.buffer.len() < self.capacity {
            state.buffer.extend(parcel.take());
        }
        (parcel.is_none().then_some(Outcome::Sent), receiver)
    }

    #[inline(always)]
    fn receive(state: &mut State) -> (Option<Outcome>, Option<Arc<Wait>>) {
        let State { buffer, senders, is_closed, .. } = state;
        let sender = settle_first(senders, |parcel| {
            buffer.extend(parcel.take());
            Outcome::Sent
        });
        // Only its messages are counted.
        if buffer.capacity() > 16.max(4 * buffer.len()) {
            buffer.shrink_to(2 * buffer.len());
        }
        (buffer.pop_front().map(Outcome::Received).or(is_closed.then_some(Outcome::Drained)), sender)
    }

    /// Gives a ticket to withdraw it by. `None` if another attempt is worth making instead.
    pub fn offer(&self, wait: &Arc<Wait>, number: usize, is_send: bool) -> Option<u64> {
        let mut state = self.state.lock();
        let can_use_buffer = if is_send { state.buffer.len() < self.capacity } else { !state.buffer.is_empty() };
        let has_partner = state.offers(!is_send).values().any(|(other, _)| !Arc::ptr_eq(other, wait));
        if state.is_closed || can_use_buffer || has_partner {
            return None;
        }
        state.last_ticket += 1;
        let ticket = state.last_ticket;
        state.offers(is_send).insert(ticket, (wait.clone(), number));
        Some(ticket)
    }

    pub fn withdraw(&self, ticket: u64, is_send: bool) {
        let offer = self.state.lock().offers(is_send).remove(&ticket);
        drop(offer);
    }

    /// Tells how many were waiting.
    pub fn close(&self) -> usize {
        let mut state = self.state.lock();
        state.is_closed = true;
        let State { senders, receivers, .. } = &mut *state;
        let refused = std::iter::from_fn(|| settle_first(senders, |_| Outcome::Refused));
        let woken: Vec<_> =
            refused.chain(std::iter::from_fn(|| settle_first(receivers, |_| Outcome::Drained))).collect();
        drop(state);
        woken.into_iter().map(wake).count()
    }

    /// Drops the messages in its buffer. They may hold channels, to any depth, so that is done with no recursion.
    pub fn empty(&self) {
        thread_local! {
            static DOOMED: RefCell<Option<Vec<VecDeque<Parcel>>>> = const { RefCell::new(None) };
        }
        let buffer = std::mem::take(&mut self.state.lock().buffer);
        if buffer.is_empty() {
            return;
        }
        let _ = DOOMED.try_with(|doomed| {
            let is_nested = doomed.borrow().is_some();
            doomed.borrow_mut().get_or_insert_default().push(buffer);
            if !is_nested {
                std::iter::from_fn(|| doomed.borrow_mut().as_mut()?.pop()).for_each(drop);
                doomed.take();
            }
        });
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.empty();
    }
}
