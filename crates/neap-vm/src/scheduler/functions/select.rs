//! `task.select`. While it waits, its frame is the table and then what each case sends.

use crate::api::{Call, Continuation, Error, Flow, Native, Number, Result, Table, Value};
use crate::driver::Pause;
use crate::heap::Gc;
use crate::native;
use crate::scheduler::task::{Body, State};
use crate::scheduler::{Channel, Task, Tie};
use crate::thread::Next;

pub static SELECT: Native = native!("task.select", select);

/// The channel, and what to send on it, if anything.
type Case<'h> = (Gc<Channel>, Option<Value<'h>>);

fn local_case<'h>(cases: Table<'h>, index: usize) -> Option<Case<'h>> {
    let (channel, sent) = cases.select_case(index);
    Some((channel.raw.as_channel()?, sent))
}

impl<'h> Table<'h> {
    /// What should be a channel, and what to send on it, if anything.
    #[inline]
    pub fn select_case(self, index: usize) -> (Value<'h>, Option<Value<'h>>) {
        let case = self.get_item(index as i64 + 1);
        case.as_table().map_or((case, None), |pair| (pair.get_item(1), Some(pair.get_item(2))))
    }
}

fn check_timeout<'h>(call: &mut Call<'h>, cases: Table<'h>) -> Result<Option<f64>> {
    let timeout = cases.get_field(call, "timeout");
    match timeout.as_number().map(Number::to_float) {
        Some(seconds) if seconds.is_nan() => Err(call.argument_error(0, "timeout is NaN")),
        None if !timeout.is_nil() => Err(call.argument_error(0, format!("timeout is a {}", timeout.type_name()))),
        seconds => Ok(seconds),
    }
}

fn select(call: &mut Call<'_>) -> Result<Flow> {
    let cases = call.check_table(0)?;
    let (count, timeout) = (cases.border(), check_timeout(call, cases)?);
    if count == 0 && timeout.is_none() {
        return Err(call.argument_error(0, "no case and no timeout"));
    }
    call.charge(count);
    // Every case is checked, whichever is ready. The choice among those is even, so that none is starved.
    let (mut chosen, mut ready) = (None, 0);
    for index in 0..count {
        let Some((channel, sent)) = local_case(cases, index) else {
            let extension = call.vm.scheduler.member.as_ref().and_then(|member| member.select);
            return extension.ok_or_else(|| call.bad_select_case(index))?(call);
        };
        if channel.is_ready(sent.is_some()) {
            ready += 1;
            if ready == 1 || call.vm.scheduler.random.below(ready) == 0 {
                chosen = Some((index, (channel, sent)));
            }
        }
    }
    match chosen {
        Some((index, case)) => perform(call, index, case).unwrap_or_else(|| call.pause_then(select)),
        None if timeout.is_some_and(|seconds| seconds <= 0.0) => call.ret(Value::NIL),
        None => {
            call.set_len(1);
            call.make_room_for_cases(count)?;
            queue_cases(call, cases, count, timeout);
            call.wait()
        }
    }
}

/// `None` if it is not ready. It may have looked so, until another isolate served the waiter that made it.
fn perform<'h>(call: &mut Call<'h>, index: usize, (channel, sent): Case<'h>) -> Option<Result<Flow>> {
    let received = match sent {
        Some(_) if channel.is_closed.get() => return Some(Err(call.closed_channel_error())),
        Some(value) => call.vm.try_send(channel, value.raw).then_some(Value::NIL),
        None => call.vm.try_receive(channel).map(Value::new),
    };
    let is_done = received.is_some() || channel.is_closed.get();
    is_done.then(|| call.ret_all([(index as i64 + 1).into(), received.into(), received.is_some().into()]))
}

/// Only those on the isolate's own channels.
fn queue_cases<'h>(call: &mut Call<'h>, cases: Table<'h>, count: usize, timeout: Option<f64>) {
    let mut used = 0;
    for (index, (channel, sent)) in (0..count).filter_map(|index| Some((index, local_case(cases, index)?))) {
        let case = stand_in(call, used);
        case.index.set(index as u32);
        call.vm.queue_on(case, if sent.is_some() { State::Sending } else { State::Receiving }, channel);
        call.set(1 + index, sent);
        used += 1;
    }
    if let Some(seconds) = timeout {
        let (case, deadline) = (stand_in(call, used), call.vm.deadline_after(seconds));
        call.vm.scheduler.timers.add(case, deadline);
    }
    call.vm.scheduler.current.state.set(State::Selecting);
}

/// Those before `number` must have been asked for.
fn stand_in(call: &mut Call<'_>, number: usize) -> Gc<Task> {
    let (task, heap) = (call.vm.scheduler.current, &mut call.vm.heap);
    let mut cases = task.rare(heap).cases.borrow_mut();
    if number == cases.len() {
        let case = heap.stand_in(Body::Case(task));
        heap.barrier_object(task, case);
        cases.push(case);
    }
    cases[number]
}

/// For [`Call::extend_select`].
impl<'h> Call<'h> {
    pub fn bad_select_case(&mut self, index: usize) -> Error {
        self.argument_error(0, format!("case {} is neither a channel nor {{channel, value}}", index + 1))
    }

    pub fn select_timeout(&mut self, cases: Table<'h>) -> Result<Option<f64>> {
        check_timeout(self, cases)
    }

    /// Adds a place for each to a frame that holds one value.
    pub fn make_room_for_cases(&mut self, count: usize) -> Result<()> {
        if !self.reserve(count) {
            return Err(self.argument_error(0, "too many cases"));
        }
        self.set_len(1 + count);
        Ok(())
    }

    /// Repeats from run to run.
    pub fn choose_below(&mut self, bound: usize) -> usize {
        self.vm.scheduler.random.below(bound)
    }

    /// Ends the `select` with this case, if it is on one of the isolate's own channels and is ready.
    pub fn try_select_case(&mut self, cases: Table<'h>, index: usize) -> Option<Result<Flow>> {
        perform(self, index, local_case(cases, index)?)
    }

    /// Goes on with `then` if the tie is settled. A timeout, or one of the first `count` cases, returns from the
    /// built-in instead. There must be no tie exactly if [`Call::is_wait_refused`].
    pub fn wait_tied(
        &mut self,
        tie: Option<Box<dyn Tie>>,
        (count, timeout): (usize, Option<f64>),
        then: Continuation,
    ) -> Result<Flow> {
        let task = self.vm.scheduler.current;
        tie.into_iter().for_each(|tie| self.vm.tie(task, tie));
        match self.get(0).as_table() {
            Some(cases) => queue_cases(self, cases, count, timeout),
            None => task.state.set(State::Selecting),
        }
        Ok(self.suspend(Some(Pause::Wait), Next::Continue(then)))
    }
}
