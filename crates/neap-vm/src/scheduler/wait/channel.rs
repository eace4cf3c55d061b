//! Channels: a queue of waiters, and perhaps a buffer.
//!
//! N1. Receivers wait only while the buffer is empty, and senders only while it is full. Both wait at once only as
//!     cases of one `select`.

use super::queue::WaitQueue;
use crate::Vm;
use crate::heap::{Gc, Header, Heap, Kind};
use crate::scheduler::Task;
use crate::scheduler::task::State;
use crate::value::{Slot, Value};
use std::cell::Cell;

/// Values in the first segment of a large buffer, and in the largest, which fits a heap cell.
const FIRST_SEGMENT: usize = 4;
const MAX_SEGMENT: usize = 32;

/// Its [`Buffer`] follows, if it has one. It also serves as a semaphore.
#[repr(C)]
pub struct Channel {
    header: Header,
    pub is_closed: Cell<bool>,
    has_buffer: bool,
    pub free_permits: Cell<u32>,
    pub waiters: WaitQueue,
}

const _: () = assert!(size_of::<Channel>() == 16);

/// A chain of segments, so that neither growing nor tracing it takes a long step.
struct Buffer {
    first: Cell<Option<Gc<Segment>>>,
    last: Cell<Option<Gc<Segment>>>,
    len: Cell<usize>,
    capacity: usize,
}

/// A ring of values, which follow. A buffer that stays short goes round one of them, and allocates nothing.
#[repr(C)]
pub struct Segment {
    header: Header,
    size: u8,
    start: Cell<u8>,
    len: Cell<u8>,
    next: Cell<Option<Gc<Segment>>>,
}

impl Heap {
    #[inline]
    pub fn channel(&mut self, capacity: usize) -> Gc<Channel> {
        let has_buffer = capacity > 0;
        let (header, waiters) = (Header::new(Kind::Channel), WaitQueue::default());
        let channel = Channel { header, is_closed: Cell::new(false), has_buffer, free_permits: Cell::new(0), waiters };
        let channel = self.allocate(channel, if has_buffer { size_of::<Buffer>() } else { 0 });
        if has_buffer {
            let buffer = Buffer { first: Cell::new(None), last: Cell::new(None), len: Cell::new(0), capacity };
            // SAFETY: there is room for it.
            unsafe { channel.trailing::<Buffer>().write(buffer) };
        }
        channel
    }
}

impl Gc<Segment> {
    #[inline(always)]
    fn position(self, offset: u8) -> u8 {
        let position = self.start.get() + offset;
        if position >= self.size { position - self.size } else { position }
    }

    #[inline(always)]
    fn slot(self, offset: u8) -> Slot {
        Slot::new(self.trailing()).at(self.position(offset))
    }

    pub fn trace(self, heap: &mut Heap) -> usize {
        heap.mark_optional(self.next.get());
        (0..self.len.get()).for_each(|offset| heap.mark_value(self.slot(offset).get()));
        size_of::<Segment>() + usize::from(self.size) * size_of::<Value>()
    }
}

impl Gc<Channel> {
    #[inline(always)]
    fn buffer(&self) -> Option<&Buffer> {
        // SAFETY: `Heap::channel` wrote it there.
        self.has_buffer.then(|| unsafe { &*self.trailing::<Buffer>() })
    }

    #[inline(always)]
    pub fn is_open_rendezvous(self) -> bool {
        !self.is_closed.get() && !self.has_buffer
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.buffer().map_or(0, |buffer| buffer.len.get())
    }

    /// False if there is no room.
    #[inline(always)]
    fn push(self, heap: &mut Heap, value: Value) -> bool {
        let Some(buffer) = self.buffer().filter(|buffer| buffer.len.get() < buffer.capacity) else { return false };
        let last = buffer.last.get().filter(|last| last.len.get() < last.size);
        let last = last.unwrap_or_else(|| self.extend(heap, buffer));
        last.slot(last.len.get()).set(value);
        last.len.update(|len| len + 1);
        buffer.len.update(|len| len + 1);
        heap.barrier(last, value);
        true
    }

    #[inline(never)]
    fn extend(self, heap: &mut Heap, buffer: &Buffer) -> Gc<Segment> {
        let size = buffer.last.get().map_or(FIRST_SEGMENT, |last| 2 * usize::from(last.size));
        let size = size.min(MAX_SEGMENT).min(buffer.capacity);
        let (header, next) = (Header::new(Kind::Segment), Cell::new(None));
        let segment = Segment { header, size: size as u8, start: Cell::new(0), len: Cell::new(0), next };
        let segment = heap.allocate(segment, size * size_of::<Value>());
        match buffer.last.replace(Some(segment)) {
            Some(last) => last.next.set(Some(segment)),
            None => buffer.first.set(Some(segment)),
        }
        if heap.is_marking() {
            heap.mark(segment);
        }
        segment
    }

    #[inline(always)]
    fn pop(self) -> Option<Value> {
        let buffer = self.buffer()?;
        let first = buffer.first.get().filter(|first| first.len.get() > 0)?;
        let value = first.slot(0).get();
        first.start.set(first.position(1));
        first.len.update(|len| len - 1);
        buffer.len.update(|len| len - 1);
        // If the channel has been traced, `first` is marked, and still leads to the next.
        if first.len.get() == 0 && first.next.get().is_some() {
            buffer.first.set(first.next.get());
        }
        Some(value)
    }

    /// Whether a send, or else a receive, would end at once.
    pub fn is_ready(self, is_send: bool) -> bool {
        let has_room = self.buffer().is_some_and(|buffer| buffer.len.get() < buffer.capacity);
        let (can_use_buffer, partner) =
            if is_send { (has_room, State::Receiving) } else { (self.len() > 0, State::Sending) };
        self.is_closed.get() || can_use_buffer || self.waiter(partner).is_some()
    }

    /// The first waiter in this state.
    #[inline(always)]
    pub fn waiter(self, state: State) -> Option<Gc<Task>> {
        let first = self.waiters.first()?;
        if first.state.get() == state {
            return Some(first);
        }
        first.owner().and_then(|owner| self.other_case(owner, state))
    }

    #[cold]
    fn other_case(self, owner: Gc<Task>, state: State) -> Option<Gc<Task>> {
        self.waiters.iter().take_while(|case| case.owner() == Some(owner)).find(|case| case.state.get() == state)
    }

    pub fn trace(self, heap: &mut Heap) -> usize {
        let Some(buffer) = self.buffer() else { return size_of::<Channel>() };
        heap.mark_optional(buffer.first.get());
        size_of::<Channel>() + size_of::<Buffer>()
    }
}

impl Vm {
    /// The first waiter in this state that no other isolate has served, or can now.
    #[inline(always)]
    fn partner(&mut self, channel: Gc<Channel>, state: State) -> Option<Gc<Task>> {
        let waiter = channel.waiter(state)?;
        if waiter.owner().is_some() && self.scheduler.member.is_some() {
            return self.secure_partner(channel, state);
        }
        Some(waiter)
    }

    #[cold]
    fn secure_partner(&mut self, channel: Gc<Channel>, state: State) -> Option<Gc<Task>> {
        std::iter::from_fn(|| channel.waiter(state)).find(|waiter| waiter.owner().is_none_or(|task| self.secure(task)))
    }

    /// False if the sender would have to wait. The channel must be open.
    #[inline(always)]
    pub(crate) fn try_send(&mut self, channel: Gc<Channel>, value: Value) -> bool {
        let Some(receiver) = self.partner(channel, State::Receiving) else {
            return channel.push(&mut self.heap, value);
        };
        self.complete(channel, receiver, State::Received, value);
        true
    }

    #[inline(always)]
    pub(crate) fn try_receive(&mut self, channel: Gc<Channel>) -> Option<Value> {
        let buffered = channel.pop();
        let Some(sender) = self.partner(channel, State::Sending) else { return buffered };
        // The frame of `send` has the value after the channel, and that of `select` has each case's after the table.
        let offered = match sender.owner() {
            Some(owner) => owner.waiting_frame().at(1 + sender.index.get() as usize).get(),
            None => sender.waiting_frame().at(1u8).get(),
        };
        self.complete(channel, sender, State::Sent, Value::NIL);
        if buffered.is_some() {
            channel.push(&mut self.heap, offered);
        }
        buffered.or(Some(offered))
    }

    /// Senders try again, and raise. Tells how many waiters there were.
    pub(crate) fn close_channel(&mut self, channel: Gc<Channel>) -> usize {
        channel.is_closed.set(true);
        let mut count = 0;
        while let Some(waiter) = channel.waiters.first() {
            let state = if waiter.state.get() == State::Receiving { State::Drained } else { State::Paused };
            if waiter.owner().is_none_or(|task| self.secure(task)) {
                self.complete(channel, waiter, state, Value::NIL);
            }
            count += 1;
        }
        count
    }

    #[inline(always)]
    fn complete(&mut self, channel: Gc<Channel>, waiter: Gc<Task>, state: State, value: Value) {
        if let Some(owner) = waiter.owner() {
            return self.complete_case(owner, waiter, state, value);
        }
        channel.waiters.remove(waiter);
        waiter.set_value(&mut self.heap, value);
        self.wake(waiter, state);
    }

    #[inline(never)]
    fn complete_case(&mut self, owner: Gc<Task>, case: Gc<Task>, state: State, value: Value) {
        self.withdraw(owner);
        owner.set_value(&mut self.heap, value);
        owner.awaited.set(u64::from(case.index.get()) << 1 | u64::from(state != State::Drained));
        self.wake(owner, if state == State::Paused { state } else { State::Selected });
    }
}
