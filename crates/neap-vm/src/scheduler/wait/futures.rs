//! Tasks that wait for Rust futures.
//!
//! B1. A pending future is in a *berth*, and belongs to one task, whose `Rare::berth` names that berth. It is dropped
//!     as soon as the task ends or is to raise. So the task is in `Heap::tasks`, and berths are no roots (Q1).
//! B2. Only its task polls a future, in its own turn. A wake-up has no effect that a cancellation could lose.
//! B3. A berth keeps its waker for good. One that is used late costs the next future there a needless poll.

use super::inbox::{Bell, Inbox};
use crate::Vm;
use crate::api::{Call, Continuation, Flow, Result};
use crate::driver::Pause;
use crate::heap::Gc;
use crate::scheduler::Task;
use crate::scheduler::task::State;
use crate::thread::Next;
use std::any::{Any, TypeId};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

const MAX_SPARE_BOXES: usize = 16;
/// Reductions for each poll after the first, so that a future which keeps waking itself uses up slices.
const POLL_COST: usize = 8;

/// What a future gives the built-in that waits for it with [`Call::wait_for`].
pub trait Finish: 'static {
    /// The rest of the built-in. Its frame is as it was.
    fn finish(self, call: &mut Call<'_>) -> Result<Flow>;
}

impl<F: FnOnce(&mut Call<'_>) -> Result<Flow> + 'static> Finish for F {
    fn finish(self, call: &mut Call<'_>) -> Result<Flow> {
        self(call)
    }
}

/// Room for a future of one type.
trait Room: Send {
    /// `output` is an `Option` of the future's output.
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>, output: &mut dyn Any);
    fn clear(self: Pin<&mut Self>);
}

impl<F: Future + Send + 'static> Room for Option<F> {
    #[inline(always)]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>, output: &mut dyn Any) {
        if let Some(Poll::Ready(value)) = self.as_pin_mut().map(|future| future.poll(context)) {
            *output.downcast_mut().expect("a built-in asks for the output that its future has") = Some(value);
        }
    }

    #[inline(always)]
    fn clear(mut self: Pin<&mut Self>) {
        self.set(None);
    }
}

/// With the type of its future.
type Boxed = (TypeId, Pin<Box<dyn Room>>);

struct Berth {
    bell: Arc<Bell>,
    waker: Option<Waker>,
    occupant: Option<(Gc<Task>, Boxed)>,
    /// The state in which its task waits.
    state: State,
}

#[derive(Default)]
pub struct Futures {
    inbox: Option<Arc<Inbox>>,
    berths: Vec<Berth>,
    vacant: Vec<u32>,
    /// A future must be in its final place before its first poll, so that one which is ready needs a box too.
    spare: Vec<Boxed>,
    /// Those that rang during their own polls, and did not go to the inbox.
    rung: Vec<u32>,
}

impl Futures {
    #[inline(always)]
    pub fn are_pending(&self) -> bool {
        self.berths.len() > self.vacant.len()
    }

    #[inline(always)]
    pub fn have_rung(&self) -> bool {
        !self.rung.is_empty() || self.inbox.as_ref().is_some_and(|inbox| inbox.has_numbers())
    }

    /// Has the next wake-up reach `host`. False if one has come already.
    pub fn call_back(&self, host: &Waker) -> bool {
        !self.are_pending() || self.inbox.as_ref().is_none_or(|inbox| inbox.call_back(Some(host)))
    }

    #[inline(always)]
    fn take_berth(&mut self) -> u32 {
        self.vacant.pop().unwrap_or_else(|| self.add_berth())
    }

    #[inline(never)]
    fn add_berth(&mut self) -> u32 {
        let number = self.berths.len() as u32;
        let bell = Bell::new(number, self.inbox.get_or_insert_default().clone());
        self.berths.push(Berth { waker: Some(bell.clone().into()), bell, occupant: None, state: State::Awaiting });
        number
    }

    #[inline(always)]
    fn put_in_box<F: Future + Send + 'static>(&mut self, future: F) -> Pin<Box<Option<F>>> {
        let Some(index) = self.spare.iter().rposition(|(kind, _)| *kind == TypeId::of::<F>()) else {
            return Box::pin(Some(future));
        };
        // SAFETY: the box holds the type that is named beside it, and stays pinned.
        let mut room: Pin<Box<Option<F>>> = unsafe {
            Box::into_pin(Box::from_raw(
                Box::into_raw(Pin::into_inner_unchecked(self.spare.swap_remove(index).1)).cast(),
            ))
        };
        room.set(Some(future));
        room
    }

    /// The box must be empty.
    #[inline(always)]
    fn vacate(&mut self, number: u32, boxed: Boxed) {
        if self.spare.len() == MAX_SPARE_BOXES {
            std::hint::cold_path();
            self.spare.remove(0);
        }
        self.spare.push(boxed);
        self.vacant.push(number);
    }
}

impl Drop for Futures {
    /// A waker that outlives the isolate must not keep the host's alive.
    fn drop(&mut self) {
        self.inbox.take().map(|inbox| inbox.call_back(None));
    }
}

impl Gc<Task> {
    #[inline(always)]
    pub(crate) fn has_future(self) -> bool {
        self.rare_if_any().is_some_and(|rare| rare.berth.get().is_some())
    }
}

impl Vm {
    /// Makes ready the tasks whose futures have been woken, and tells whether there were any.
    #[inline(never)]
    pub(crate) fn serve_futures(&mut self) -> bool {
        let Some(futures) = self.scheduler.futures.if_made_mut() else { return false };
        let Some(inbox) = &futures.inbox else { return false };
        let (mut rung, mut has_served) = (std::mem::take(&mut futures.rung), false);
        inbox.take(&mut rung);
        for number in rung.drain(..) {
            let berth = &self.scheduler.futures.berths[number as usize];
            let task = berth.occupant.as_ref().map(|(task, _)| *task);
            let Some(task) = task.filter(|task| task.state.get() == berth.state) else { continue };
            self.wake_promptly(task, State::Paused);
            has_served = true;
        }
        self.scheduler.futures.rung = rung;
        has_served
    }

    pub(crate) fn drop_future(&mut self, task: Gc<Task>) {
        if let Some(number) = task.rare_if_any().and_then(|rare| rare.berth.take())
            && let futures = &mut *self.scheduler.futures
            && let Some((_, mut boxed)) = futures.berths[number as usize].occupant.take()
        {
            boxed.1.as_mut().clear();
            futures.vacate(number, boxed);
            self.serve_withdrawals();
        }
    }
}

impl Call<'_> {
    /// Waits for a future, and goes on with its output. One that is ready costs no switch, and no allocation after the
    /// first of its type. It is dropped at once if the task is cancelled or killed, or cannot wait here.
    #[inline]
    pub fn wait_for<F: Future<Output: Finish> + Send + 'static>(&mut self, future: F) -> Result<Flow> {
        let output = self.start_future(future);
        self.finish_or_wait(output)
    }

    /// Goes on with the output of the future that was started, now or when there is one.
    #[inline]
    pub fn finish_or_wait<T: Finish>(&mut self, output: Option<T>) -> Result<Flow> {
        match output {
            Some(output) => output.finish(self),
            None => self.wait_then(|call| call.poll_future::<T>().and_then(|output| call.finish_or_wait(output))),
        }
    }

    /// As [`Call::start_future`], for a call that blocks in stock Lua. No library expects others to run during that, so
    /// the task holds those that it is inside, as if it had been preempted.
    pub fn start_blocking<F: Future + Send + 'static>(&mut self, future: F) -> Option<F::Output> {
        let output = self.start_future(future);
        if let Some(berth) = self.berth() {
            berth.state = State::Blocked;
        }
        output
    }

    #[inline]
    fn berth(&mut self) -> Option<&mut Berth> {
        let number = self.vm.scheduler.current.rare_if_any()?.berth.get()?;
        self.vm.scheduler.futures.berths.get_mut(number as usize)
    }

    /// For a machine: polls a future once. After `None` the machine must return [`Step::Wait`](crate::api::Step::Wait),
    /// and begin its next step with [`Call::poll_future`].
    #[inline]
    pub fn start_future<F: Future + Send + 'static>(&mut self, future: F) -> Option<F::Output> {
        self.start_future_within(future, |_, poll| poll())
    }

    /// Polls the future that was started, whose output is a `T`. After `None` the machine must wait again.
    pub fn poll_future<T: 'static>(&mut self) -> Result<Option<T>> {
        self.poll_future_within(|_, poll| poll())
    }

    /// As `start_future`, for a future that uses the isolate: `lend` makes the poll, and has the call meanwhile.
    #[inline(always)]
    pub fn start_future_within<F: Future + Send + 'static>(
        &mut self,
        future: F,
        lend: impl Fn(&mut Call<'_>, &mut dyn FnMut()),
    ) -> Option<F::Output> {
        if self.vm.scheduler.current.has_future() {
            self.vm.drop_future(self.vm.scheduler.current);
        }
        let futures = &mut *self.vm.scheduler.futures;
        let (number, mut room) = (futures.take_berth(), futures.put_in_box(future));
        let berth = &mut futures.berths[number as usize];
        berth.state = State::Awaiting;
        berth.bell.watch_new();
        let (output, stays) = self.poll_in_berth(number, room.as_mut(), lend);
        self.put_back(number, (TypeId::of::<F>(), room), stays);
        output
    }

    #[inline]
    pub fn poll_future_within<T: 'static>(
        &mut self,
        lend: impl Fn(&mut Call<'_>, &mut dyn FnMut()),
    ) -> Result<Option<T>> {
        self.charge(POLL_COST);
        let (task, berths) = (self.vm.scheduler.current, &mut self.vm.scheduler.futures.berths);
        let number = task.rare_if_any().and_then(|rare| rare.berth.take());
        let Some((number, (_, mut boxed))) = number.and_then(|n| Some((n, berths[n as usize].occupant.take()?))) else {
            return Err(self.error("the wait was abandoned"));
        };
        berths[number as usize].bell.watch();
        let (output, stays) = self.poll_in_berth(number, boxed.1.as_mut(), lend);
        self.put_back(number, boxed, stays);
        Ok(output)
    }

    /// The future and its waker are out of the isolate while it is polled, so that nothing can drop or move them. Also
    /// tells whether the future is still there.
    #[inline(always)]
    fn poll_in_berth<T: 'static>(
        &mut self,
        number: u32,
        mut room: Pin<&mut (impl Room + ?Sized)>,
        lend: impl Fn(&mut Call<'_>, &mut dyn FnMut()),
    ) -> (Option<T>, bool) {
        let mut output = None;
        let waker = self.vm.scheduler.futures.berths[number as usize].waker.take().expect("nobody else polls there");
        let stays = loop {
            let poll = || lend(self, &mut || room.as_mut().poll(&mut Context::from_waker(&waker), &mut output));
            let has_rung = Bell::rings_during(waker.data().cast(), poll);
            if output.is_some() || self.vm.is_current_task_dead() {
                room.clear();
                break false;
            }
            let bell = &self.vm.scheduler.futures.berths[number as usize].bell;
            if !has_rung && bell.arm() {
                break true;
            }
            if !self.vm.would_run_again() {
                self.vm.scheduler.futures.rung.push(number);
                break true;
            }
            if !has_rung {
                bell.watch();
            }
            self.charge(POLL_COST);
        };
        self.vm.scheduler.futures.berths[number as usize].waker = Some(waker);
        (output, stays)
    }

    #[inline(always)]
    fn put_back(&mut self, number: u32, boxed: Boxed, stays: bool) {
        let (task, futures) = (self.vm.scheduler.current, &mut *self.vm.scheduler.futures);
        if stays {
            futures.berths[number as usize].occupant = Some((task, boxed));
            task.rare(&mut self.vm.heap).berth.set(Some(number));
        } else {
            futures.vacate(number, boxed);
        }
    }

    /// Stops the task until its future is woken.
    pub fn wait_then(&mut self, then: Continuation) -> Result<Flow> {
        let state = self.berth().expect("a built-in waits only for a pending future").state;
        self.vm.scheduler.current.state.set(state);
        Ok(self.suspend(Some(Pause::Wait), Next::Continue(then)))
    }

    /// False under `task.atomic` or a finalizer, where a wait is an error.
    pub fn can_wait(&mut self) -> bool {
        let frame = self.frame();
        self.vm.thread.save(frame.base, frame.top, Next::Call);
        self.vm.obstacle_to_waiting().is_none()
    }
}
