//! `task.channel`, and a channel's methods.

use super::tasks::slowly;
use crate::api::{Call, Error, Flow, Native, Result, Value};
use crate::frame::Outcome;
use crate::heap::Gc;
use crate::scheduler::Channel;
use crate::scheduler::task::State;
use crate::value::Slot;
use crate::{Vm, native};

pub static NEW: Native = native!("task.channel", new);

pub static METHODS: [Native; 3] =
    [Native::new("send", enter_send), Native::new("recv", enter_receive), native!("close", close)];

pub static METAMETHODS: [Native; 2] = [native!("__close", close), native!("__len", len)];

fn check_channel(call: &mut Call<'_>) -> Result<Gc<Channel>> {
    call.get(0).raw.as_channel().ok_or_else(|| call.type_error(0, "channel"))
}

fn new(call: &mut Call<'_>) -> Result<Flow> {
    let capacity = call.check_capacity()?;
    let channel = call.channel(capacity);
    call.ret(channel)
}

impl Call<'_> {
    /// The first argument, for a new channel.
    #[inline]
    pub fn check_capacity(&mut self) -> Result<usize> {
        let capacity = match self.get(0).as_float() {
            Some(f64::INFINITY) => i64::MAX,
            _ => self.optional(0, Call::check_integer)?.unwrap_or(0),
        };
        if capacity < 0 {
            return Err(self.argument_error(0, format!("capacity must not be negative, got {capacity}")));
        }
        Ok(usize::try_from(capacity).unwrap_or(usize::MAX))
    }

    pub fn closed_channel_error(&mut self) -> Error {
        self.error("send on a closed channel")
    }
}

/// This and `enter_receive` take only the cases that need no saved register: a wait, and a hand-off to a plain waiter.
extern "C" fn enter_send(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    let Some(channel) = (count > 1).then(|| base.get().as_channel()).flatten() else { return send(vm, base, count) };
    match channel.waiters.first() {
        None if channel.is_open_rendezvous() => vm.wait_on(channel, State::Sending, base, 2),
        Some(receiver) if receiver.is_task_in(State::Receiving) && !vm.heap.needs_barrier(receiver) => {
            channel.waiters.remove(receiver);
            receiver.set_value(&mut vm.heap, base.at(1u8).get());
            vm.wake(receiver, State::Received);
            Outcome::results(0)
        }
        _ => send(vm, base, count),
    }
}

extern "C" fn enter_receive(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    let channel = (count > 0).then(|| base.get().as_channel()).flatten();
    let Some(channel) = channel.filter(|channel| channel.len() == 0) else { return receive(vm, base, count) };
    match channel.waiters.first() {
        None if !channel.is_closed.get() => vm.wait_on(channel, State::Receiving, base, 0),
        Some(sender) if let Some(thread) = sender.thread().filter(|_| sender.state.get() == State::Sending) => {
            base.callee().set(thread.base().at(1u8).get());
            base.below(1).set(true);
            channel.waiters.remove(sender);
            vm.wake(sender, State::Sent);
            Outcome::results(2)
        }
        _ => receive(vm, base, count),
    }
}

#[inline(never)]
extern "C" fn send(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    let channel = (count > 1).then(|| base.get().as_channel()).flatten();
    let Some(channel) = channel.filter(|channel| !channel.is_closed.get()) else {
        return slowly(vm, base, count, |call| {
            check_channel(call)?;
            call.check_any(1)?;
            Err(call.closed_channel_error())
        });
    };
    if vm.try_send(channel, base.at(1u8).get()) {
        return Outcome::results(0);
    }
    vm.wait_on(channel, State::Sending, base, 2)
}

#[inline(never)]
extern "C" fn receive(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
    let Some(channel) = (count > 0).then(|| base.get().as_channel()).flatten() else {
        return slowly(vm, base, count, |call| Err(call.type_error(0, "channel")));
    };
    let value = vm.try_receive(channel);
    if value.is_none() && !channel.is_closed.get() {
        // The call is never made again, so its frame keeps nothing.
        return vm.wait_on(channel, State::Receiving, base, 0);
    }
    base.callee().set(value.unwrap_or(Value::NIL.raw));
    base.below(1).set(value.is_some());
    Outcome::results(2)
}

fn close(call: &mut Call<'_>) -> Result<Flow> {
    let channel = check_channel(call)?;
    let woken = call.vm.close_channel(channel);
    call.charge(woken);
    Ok(Flow::returning(0))
}

/// The values in its buffer.
fn len(call: &mut Call<'_>) -> Result<Flow> {
    let channel = check_channel(call)?;
    call.ret(channel.len() as i64)
}
