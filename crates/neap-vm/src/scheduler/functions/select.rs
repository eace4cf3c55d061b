//! `task.select`. While it waits, its frame is the table and then what each case sends.

use super::channels::closed_error;
use crate::api::{Call, Flow, Native, Result, Table, Value};
use crate::heap::Gc;
use crate::native;
use crate::scheduler::task::{Body, State};
use crate::scheduler::{Channel, Task};

pub static SELECT: Native = native!("task.select", select);

/// The channel, and what to send on it, if anything.
type Case<'h> = (Gc<Channel>, Option<Value<'h>>);

fn check_case<'h>(call: &mut Call<'h>, cases: Table<'h>, index: usize) -> Result<Case<'h>> {
    let case = cases.get_item(index as i64 + 1);
    let (channel, sent) = case.as_table().map_or((case, None), |pair| (pair.get_item(1), Some(pair.get_item(2))));
    let channel = channel.raw.as_channel().ok_or_else(|| {
        call.argument_error(0, format!("case {} is neither a channel nor {{channel, value}}", index + 1))
    })?;
    Ok((channel, sent))
}

fn check_timeout<'h>(call: &mut Call<'h>, cases: Table<'h>) -> Result<Option<f64>> {
    let timeout = cases.get_field(call, "timeout");
    match timeout.as_float().or(timeout.as_integer().map(|seconds| seconds as f64)) {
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
        let (channel, sent) = check_case(call, cases, index)?;
        if channel.is_ready(sent.is_some()) {
            ready += 1;
            if ready == 1 || call.vm.scheduler.random.below(ready) == 0 {
                chosen = Some((index, (channel, sent)));
            }
        }
    }
    match chosen {
        Some((index, case)) => perform(call, index, case),
        None if timeout.is_some_and(|seconds| seconds <= 0.0) => call.ret(Value::NIL),
        None => wait(call, cases, count, timeout),
    }
}

fn perform<'h>(call: &mut Call<'h>, index: usize, (channel, sent): Case<'h>) -> Result<Flow> {
    let received = match sent {
        Some(_) if channel.is_closed.get() => return Err(closed_error(call)),
        Some(value) => call.vm.try_send(channel, value.raw).then_some(Value::NIL),
        None => call.vm.try_receive(channel).map(Value::new),
    };
    call.ret_all([(index as i64 + 1).into(), received.into(), received.is_some().into()])
}

fn wait<'h>(call: &mut Call<'h>, cases: Table<'h>, count: usize, timeout: Option<f64>) -> Result<Flow> {
    call.set_len(1);
    if !call.reserve(count) {
        return Err(call.argument_error(0, "too many cases"));
    }
    for index in 0..count {
        let (channel, sent) = check_case(call, cases, index)?;
        let case = stand_in(call, index);
        call.vm.queue_on(case, if sent.is_some() { State::Sending } else { State::Receiving }, channel);
        call.push(sent);
    }
    if let Some(seconds) = timeout {
        let (case, deadline) = (stand_in(call, count), call.vm.deadline_after(seconds));
        call.vm.scheduler.timers.add(case, deadline);
    }
    let task = call.vm.scheduler.current;
    task.state.set(State::Selecting);
    call.wait()
}

/// Those before `index` must have been asked for.
fn stand_in(call: &mut Call<'_>, index: usize) -> Gc<Task> {
    let (task, heap) = (call.vm.scheduler.current, &mut call.vm.heap);
    let mut cases = task.rare(heap).cases.borrow_mut();
    if index == cases.len() {
        let case = heap.stand_in(Body::Case(task));
        case.index.set(index as u32);
        heap.barrier_object(task, case);
        cases.push(case);
    }
    cases[index]
}
