//! Debug hooks. A hooked thread has a driver of its own, which takes one instruction at a time.
//!
//! K1. While that driver runs, the native stack counts as low, so every call comes back to it before it begins. It
//!     never enters compiled code, and the other threads' calls and instructions need no test for hooks.
//! K2. A hook function is an ordinary frame, run by the ordinary driver. Its callee lies at the top of the frame that
//!     it interrupts, and so records where an open list of values ends.
//! K3. A saved `Next::Run` is an instruction that starts again, so it has had its events.

use crate::frame::{Caller, Frame, HEADER, Link, Outcome, TAIL_CALLED};
use crate::heap::Gc;
use crate::site::Pc;
use crate::thread::{Next, Thread, flag};
use crate::value::{Slot, Value};
use crate::{Vm, interpreter};
use neap_compiler::bytecode::{MULTI, Op};
use std::cell::Cell;

/// When a hook is called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HookEvents {
    pub calls: bool,
    pub returns: bool,
    pub lines: bool,
    /// After every so many instructions, unless it is zero.
    pub count: u32,
}

/// The arguments or results that a hook is told of, in slots above their frame's base.
#[derive(Clone, Copy, Default)]
pub struct Transfer {
    pub first: usize,
    pub count: usize,
}

#[derive(Clone, Copy)]
enum Event {
    Call,
    Return,
    Line,
    Count { starts_line: bool },
}

/// What a running hook has interrupted.
#[derive(Clone, Copy)]
struct Interruption {
    event: Event,
    /// The index of the frame's base.
    base: usize,
    transfer: Transfer,
}

#[derive(Default)]
pub struct Hook {
    pub function: Cell<Option<Value>>,
    pub events: Cell<HookEvents>,
    countdown: Cell<u32>,
    interruption: Cell<Option<Interruption>>,
}

impl Gc<Thread> {
    /// Takes effect once the thread's native frames have unwound. The caller keeps the barrier.
    pub fn set_hook(self, function: Option<Value>, events: HookEvents) {
        let hook = &self.rare().hook;
        hook.function.set(function);
        hook.events.set(function.map_or_else(HookEvents::default, |_| events));
        hook.countdown.set(events.count);
        self.set_interruption(hook.interruption.get());
    }

    /// No hook is called while one runs.
    fn set_interruption(self, interruption: Option<Interruption>) {
        let hook = &self.rare().hook;
        hook.interruption.set(interruption);
        self.set(flag::HOOKED, interruption.is_none() && hook.function.get().is_some());
    }

    fn interruption(self) -> Option<Interruption> {
        self.rare_if_any()?.hook.interruption.get()
    }

    /// The frames from `origin` up are being dropped. Tells whether a hook's was among them.
    pub fn abandon_hook(self, origin: Slot) -> bool {
        let is_dropped = self.interruption().is_some_and(|interruption| interruption.base >= self.index_of(origin));
        if is_dropped {
            self.set_interruption(None);
        }
        is_dropped
    }

    /// For the frame with this base index, if a hook is being told of its call or its return.
    pub fn transfer(self, base: usize) -> Option<Transfer> {
        let interruption = self.interruption().filter(|interruption| interruption.base == base)?;
        matches!(interruption.event, Event::Call | Event::Return).then_some(interruption.transfer)
    }
}

impl Vm {
    /// A new coroutine takes its maker's hook if that is C's, but not one that `debug.sethook` has set.
    #[inline(always)]
    pub(crate) fn with_foreign_hook(&mut self, new: Gc<Thread>) -> Gc<Thread> {
        if self.thread.has(flag::HOOKED) {
            std::hint::cold_path();
            let hook = &self.thread.rare().hook;
            if let Some(function) = hook.function.get().filter(|own| own.as_native().is_some_and(|own| own.is_foreign))
            {
                new.set_hook(Some(function), hook.events.get());
                self.heap.barrier(new, function);
            }
        }
        new
    }

    /// Whether the hooked driver is running. It goes on to the end of its step after a hook has removed itself.
    #[inline(always)]
    pub(crate) fn is_stepping(&self) -> bool {
        self.native_limit == usize::MAX
    }

    /// Runs `start` as K1 says, and goes on for as long as frames return and the thread is hooked.
    pub(crate) fn drive_hooked(&mut self, start: impl FnOnce(&mut Vm) -> Outcome) -> Outcome {
        let native_limit = std::mem::replace(&mut self.native_limit, usize::MAX);
        let mut outcome = start(self);
        while let Some(count) = outcome.count().ok().filter(|_| self.thread.has(flag::HOOKED)) {
            outcome = self.deliver_hooked(count);
        }
        self.native_limit = native_limit;
        outcome
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn take_hooked_step(&mut self) -> Outcome {
        let (base, top) = (self.thread.base(), self.thread.top());
        self.drive_hooked(|vm| match vm.thread.next() {
            Next::Call => vm.call_hooked(base, top.above(base)),
            Next::Run(pc) => vm.run_hooked(base, pc),
            Next::Return(first) => {
                vm.report_return(Frame { base, top, pc: None }, Transfer { first, count: top.above(base) - first })
            }
            Next::Continue(then) => vm.continue_native(base, top, then, top, false),
            Next::Raise(_) => vm.handle_error(),
        })
    }

    /// The hook whose callee was at `frame.top` has returned.
    #[cold]
    #[inline(never)]
    pub(crate) fn finish_hook(&mut self, frame: Frame) -> Outcome {
        let Interruption { event, transfer, .. } = self.thread.interruption().expect("a hook was running");
        self.thread.set_interruption(None);
        self.top = frame.top;
        self.drive_hooked(|vm| match (event, frame.pc) {
            (Event::Return, _) => vm.return_hooked(frame.base, transfer),
            (_, None) => vm.run_native_hooked(frame.base, transfer.count),
            (Event::Call, Some(pc)) => vm.arrive_hooked(frame.base, None, pc),
            (Event::Count { starts_line: true }, _) if vm.hook_events().lines => {
                vm.start_hook(Event::Line, frame, Transfer::default())
            }
            (_, Some(pc)) => vm.run_hooked(frame.base, pc),
        })
    }

    fn hook_events(&self) -> HookEvents {
        self.thread.rare().hook.events.get()
    }

    fn call_hooked(&mut self, base: Slot, count: usize) -> Outcome {
        let Ok((base, count)) = self.resolve_callable(base, count) else { return Outcome::UNWIND };
        base.return_to_driver();
        let Some(closure) = base.callee().get().as_closure() else {
            let frame = Frame { base, top: base.at(count), pc: None };
            if self.hook_events().calls && frame.is_visible() {
                return self.start_hook(Event::Call, frame, Transfer { first: 0, count });
            }
            return self.run_native_hooked(base, count);
        };
        let proto = closure.proto;
        if !proto.has_body() {
            self.begin_running(proto);
        }
        let Ok(base) = self.begin_lua(proto, base, count) else { return Outcome::UNWIND };
        let (pc, parameters) = (proto.code.get(), Transfer { first: 0, count: proto.parameters.into() });
        if self.hook_events().calls {
            return self.start_hook(Event::Call, self.frame_before(base, pc), parameters);
        }
        self.arrive_hooked(base, None, pc)
    }

    fn run_native_hooked(&mut self, base: Slot, count: usize) -> Outcome {
        let (function, link) = (base.callee().get(), base.link());
        self.heap.meter.charge(1);
        let entry = function.as_native().expect("no hook reaches the callee").entry;
        let Ok(count) = entry(self, base, count).count() else { return Outcome::UNWIND };
        // Its results have taken the place of its frame, which the hook must see.
        let base = self.make_room(base, count);
        base.callee().copy_to(base, count);
        base.callee().set(function);
        base.set_link(link);
        self.report_return(Frame { base, top: base.at(count), pc: None }, Transfer { first: 0, count })
    }

    fn report_return(&mut self, frame: Frame, results: Transfer) -> Outcome {
        if self.hook_events().returns && frame.is_visible() {
            return self.start_hook(Event::Return, frame, results);
        }
        self.return_hooked(frame.base, results)
    }

    fn return_hooked(&mut self, base: Slot, Transfer { first, count }: Transfer) -> Outcome {
        let origin = base.origin();
        self.returned = (origin.callee(), origin.link());
        base.at(first).copy_down(origin.callee(), count);
        Outcome::results(count)
    }

    fn deliver_hooked(&mut self, count: usize) -> Outcome {
        let (first, link) = self.returned;
        if let Err(unwind) = self.check_return(first, count, link) {
            return unwind.into();
        }
        let base = first.at(HEADER).below(link.distance());
        let next = match link.caller() {
            Caller::Interpreter | Caller::Instruction => {
                self.adjust_results(first, count, link.wanted());
                link.instruction().next()
            }
            Caller::Operator => {
                let result = if count > 0 { first.get() } else { Value::NIL };
                let Ok(next) = interpreter::finish_operator(self, base, link, first, result) else {
                    return Outcome::UNWIND;
                };
                next
            }
            _ => return self.deliver(first, count, link),
        };
        // Closing goes on at the same instruction, and the return after a tail call is a part of it.
        let previous = link.instruction();
        if next == previous || previous.op == Op::TailCall {
            return self.run_hooked(base, next);
        }
        self.arrive_hooked(base, Some(previous), next)
    }

    /// Goes on with an instruction that has not had its events.
    fn arrive_hooked(&mut self, base: Slot, previous: Option<Pc>, pc: Pc) -> Outcome {
        match self.thread.rare().hook.event_before(base, previous, pc) {
            Some(event) => self.start_hook(event, self.frame_before(base, pc), Transfer::default()),
            None => self.run_hooked(base, pc),
        }
    }

    /// Runs from an instruction that has had its events, up to the next event, call or return.
    fn run_hooked(&mut self, base: Slot, mut pc: Pc) -> Outcome {
        let thread = self.thread;
        let hook = &thread.rare().hook;
        while pc.op != Op::Return {
            let Ok(next) = interpreter::run_one(self, base, pc) else { return Outcome::UNWIND };
            if let Some(event) = hook.event_before(base, Some(pc), next) {
                return self.start_hook(event, self.frame_before(base, next), Transfer::default());
            }
            pc = next;
        }
        let Ok(count) = interpreter::prepare_return(self, base, pc) else { return Outcome::UNWIND };
        self.report_return(self.frame_before(base, pc), Transfer { first: pc.a.into(), count })
    }

    fn frame_before(&self, base: Slot, pc: Pc) -> Frame {
        let takes_list = pc.b == MULTI && matches!(pc.op, Op::Call | Op::TailCall | Op::SetList | Op::Return);
        Frame { base, top: if takes_list { self.top } else { base.at(base.proto().frame_size) }, pc: Some(pc) }
    }

    /// Lays out the hook's call above `frame`, for the ordinary driver to make.
    fn start_hook(&mut self, event: Event, frame: Frame, transfer: Transfer) -> Outcome {
        let (name, line) = match event {
            Event::Call if frame.link().marks() & TAIL_CALLED != 0 => ("tail call", None),
            Event::Call => ("call", None),
            Event::Return => ("return", None),
            Event::Line => ("line", crate::traceback::current_line(frame)),
            Event::Count { .. } => ("count", None),
        };
        let (thread, distance) = (self.thread, frame.top.above(frame.base) + HEADER);
        let base = self.make_room(frame.base, distance + 2);
        thread.set_interruption(Some(Interruption { event, base: thread.index_of(base), transfer }));
        let arguments = base.at(distance);
        arguments.callee().set(thread.rare().hook.function.get().expect("there are no events without it"));
        arguments.set_link(Link::from_lua(Caller::Hook, frame.pc.unwrap_or(Pc::NULL), 0, distance));
        arguments.set(self.heap.string(name.as_bytes()));
        arguments.at(1u8).set(line.map_or(Value::NIL, |line| i64::from(line).into()));
        self.stop(arguments, arguments.at(2u8), Next::Call).into()
    }
}

impl Hook {
    /// Counts the instruction at `pc`, and gives the first event that is due before it.
    #[inline(always)]
    fn event_before(&self, base: Slot, previous: Option<Pc>, pc: Pc) -> Option<Event> {
        let events = self.events.get();
        let starts_line = events.lines
            && previous.is_none_or(|previous| {
                let proto = base.proto();
                let line = |pc| proto.function().line_at(proto.index_of(pc));
                pc.address() <= previous.address() || line(pc) != line(previous)
            });
        if events.count > 0 {
            let left = self.countdown.get() - 1;
            self.countdown.set(if left == 0 { events.count } else { left });
            if left == 0 {
                return Some(Event::Count { starts_line });
            }
        }
        starts_line.then_some(Event::Line)
    }
}
