//! Built-ins that call or pause many times.

use super::{Call, Flow, Result, Userdata};
use crate::frame::Caller;
use crate::heap::Gc;
use crate::thread::Thread;

/// What a machine does next.
pub enum Step {
    /// Returns the top values of the frame, this many.
    Return(usize),
    /// Makes the call prepared at this index. The next step finds its results.
    Call(usize),
    /// The same, but the next step runs after an error too.
    ProtectedCall(usize),
    /// Lets others have their turn, as [`Call::must_pause`] has asked.
    Pause,
    /// Waits for the future that [`Call::start_future`] or [`Call::poll_future`] has found pending.
    Wait,
    /// [`Call::call_within`] has not ended its call. The next step finds the results.
    Left,
}

/// A built-in's state between steps. It can hold no Lua value: those stay in the frame, where they are roots.
pub trait Machine: Send + 'static {
    fn step(&mut self, call: &mut Call<'_>) -> Result<Step>;

    /// The memory that it holds outside the heap, which counts as the isolate's while it is stopped.
    fn owned_bytes(&self) -> usize {
        0
    }
}

impl Call<'_> {
    /// Runs a machine to its end. It moves to the heap only if it has to stop on the way.
    #[inline(always)]
    pub fn run<M: Machine>(&mut self, mut machine: M) -> Result<Flow> {
        let thread = self.vm.thread;
        let callee = thread.index_of(self.frame().base.callee());
        loop {
            let is_over = match machine.step(self)? {
                Step::Return(count) => return Ok(Flow::returning(count)),
                Step::Call(at) => self.call_within::<M>(at),
                Step::Left => false,
                Step::ProtectedCall(at) => self.try_call(Caller::Protected, at, go_on::<M>),
                Step::Pause => self.pause_then(go_on::<M>).is_err(),
                Step::Wait => self.wait_then(go_on::<M>).is_err(),
            };
            if !is_over {
                self.park(thread, callee, machine);
                return Ok(Flow::returning(0));
            }
        }
    }

    /// Does what [`Step::Call`] does, inside a step of the machine `M`, which can so stay in its own loop. If this is
    /// false, the frame is gone, and the step must end with [`Step::Left`].
    #[must_use]
    #[inline(always)]
    pub fn call_within<M: Machine>(&mut self, at: usize) -> bool {
        self.try_call(Caller::Native, at, go_on::<M>)
    }

    /// Puts the machine where the callee was, and the callee in the machine's box. The stack may have moved.
    #[inline(never)]
    fn park<M: Machine>(&mut self, thread: Gc<Thread>, callee: usize, machine: M) {
        let (slot, owned_bytes) = (thread.stack.get().at(callee), machine.owned_bytes());
        let Some(parked) = slot.get().as_userdata() else {
            let parked = self.vm.heap.userdata(Box::new(Some(machine)), 1);
            parked.values().set(slot.get());
            Userdata::new(parked).set_owned_bytes(self, owned_bytes);
            return slot.set(parked);
        };
        Userdata::new(parked).set_owned_bytes(self, owned_bytes);
        let mut data = parked.data.borrow_mut();
        match data.downcast_mut::<Option<M>>() {
            Some(place) => *place = Some(machine),
            None => *data = Box::new(Some(machine)),
        }
    }
}

fn go_on<M: Machine>(call: &mut Call<'_>) -> Result<Flow> {
    let parked = call.base.callee().get().as_userdata().expect("it was parked");
    let machine = parked.data.borrow_mut().downcast_mut::<Option<M>>().and_then(Option::take);
    let flow = call.run(machine.expect("it was parked"));
    if parked.owned_bytes.get() > 0 && parked.data.borrow().downcast_ref::<Option<M>>().is_some_and(Option::is_none) {
        Userdata::new(parked).set_owned_bytes(call, 0);
    }
    flow
}
