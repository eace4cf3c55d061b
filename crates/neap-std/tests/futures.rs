//! Built-ins that wait for Rust futures.

mod support;

use neap_vm::api::{Call, Finish, Flow, Machine, Native, Result, Step};
use neap_vm::{Options, Vm, native};
use std::future::{pending, poll_fn};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

const PRELUDE: &str = "local task = require 'neap.task' ";

/// Each live future of `never` holds a clone.
#[derive(Default)]
struct Witness(Arc<()>);

struct Answer(i64);

impl Finish for Answer {
    fn finish(self, call: &mut Call<'_>) -> Result<Flow> {
        call.ret(self.0)
    }
}

/// Is woken by another thread, which goes on using the waker afterwards.
fn from_thread(answer: i64) -> impl Future<Output = Answer> {
    let (is_done, mut has_started) = (Arc::new(AtomicBool::new(false)), false);
    poll_fn(move |context| {
        if std::mem::replace(&mut has_started, true) {
            return if is_done.load(Ordering::Acquire) { Poll::Ready(Answer(answer)) } else { Poll::Pending };
        }
        let (is_done, waker) = (is_done.clone(), context.waker().clone());
        std::thread::spawn(move || {
            is_done.store(true, Ordering::Release);
            (0..100).for_each(|_| waker.wake_by_ref());
        });
        Poll::Pending
    })
}

/// Adds up the numbers to `left`, with a wait for each.
struct Sum {
    left: i64,
    total: i64,
    is_waiting: bool,
}

impl Machine for Sum {
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step> {
        while self.left > 0 {
            let answer = if self.is_waiting { call.poll_future()? } else { call.start_future(from_thread(self.left)) };
            self.is_waiting = answer.is_none();
            let Some(Answer(number)) = answer else { return Ok(Step::Wait) };
            (self.total, self.left) = (self.total + number, self.left - 1);
        }
        call.push(self.total);
        Ok(Step::Return(1))
    }
}

static FUNCTIONS: [Native; 5] = [
    native!("ready", |call| call.wait_for(async { Answer(1) })),
    native!("later", |call| call.wait_for(from_thread(2))),
    native!("sum", |call| call.run(Sum { left: 10, total: 0, is_waiting: false })),
    native!("never", |call| {
        let witness = call.state::<Witness>().0.clone();
        call.wait_for(async move {
            let _witness = witness;
            pending::<Answer>().await
        })
    }),
    native!("alive", |call| {
        let count = Arc::strong_count(&call.state::<Witness>().0) - 1;
        call.ret(count as i64)
    }),
];

fn run(source: &str) {
    support::run_in(&mut Vm::new(Options::default()), &[PRELUDE, source].concat(), &FUNCTIONS);
}

#[test]
fn a_ready_future_needs_no_wait() {
    run("assert(task.atomic(ready) == 1)");
}

#[test]
fn waiting_for_another_thread_is_no_deadlock() {
    run("assert(coroutine.wrap(later)() == 2 and sum() == 55)");
}

#[test]
fn a_wake_up_is_served_while_tasks_only_hand_off() {
    run("local channel, answer = task.channel()
        task.daemon(function() while true do channel:recv() end end)
        task.spawn(function() answer = later() end)
        repeat channel:send(true) until answer");
}

#[test]
fn a_future_is_dropped_as_soon_as_its_wait_ends() {
    run("for _, ending in ipairs { 'cancel', 'kill' } do
            local waiter = task.spawn(never)
            task.yield()
            assert(alive() == 1)
            waiter[ending](waiter)
            assert(alive() == 0)
        end
        assert(not task.timeout(0.001, never) and alive() == 0)
        assert(not pcall(task.atomic, never) and alive() == 0)");
}

#[cfg(feature = "net")]
#[test]
fn sockets_work_under_any_executor() {
    run("local net = require 'neap.net'
        local listener = net.listen('127.0.0.1', 0)
        task.spawn(function() net.connect('127.0.0.1', listener:port()):write('hi'):close() end)
        assert(listener:accept():read('a') == 'hi')");
}

#[cfg(feature = "net")]
#[test]
fn a_runtime_that_cannot_watch_sockets_is_a_failure() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let _entered = runtime.enter();
    run("assert(select(2, require('neap.net').listen('127.0.0.1', 0)):find 'no I/O enabled')");
}
