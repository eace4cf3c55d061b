//! Looking into stacks and closures from outside, and changing their variables.
//!
//! I1. Only the slots between a frame's base and its top are reached, and its extra arguments: never a callee or a
//!     link that is in use, whatever a binary chunk says of its locals.
//! I2. Compiled code trusts what it knows of variables while its native frame lives. So a built-in that changes one
//!     must end with [`Call::pause_then`].

use super::value::handle;
use super::{Call, HookEvents, Value};
use crate::frame::{Caller, Frame};
use crate::function::{NativeClosure, Proto, Upvalue};
use crate::heap::Gc;
use crate::hook::Transfer;
use crate::site::Pc;
use crate::thread::{Next, Status, flag};
use crate::value::Slot;
use crate::{thread, traceback};
use neap_compiler::{Function, Origin};

/// Frames that can be walked for one reduction.
const FRAMES_PER_REDUCTION: usize = 4;

handle!(Thread, thread::Thread);

/// A call that has not returned. It holds indices, since a push may move the stack.
#[derive(Clone, Copy)]
pub struct Activation<'h> {
    thread: Thread<'h>,
    base: usize,
    top: usize,
    pc: Option<Pc>,
}

/// A local, a temporary, an extra argument or an upvalue.
pub struct Variable<'h> {
    pub name: &'h [u8],
    place: Place<'h>,
}

#[derive(Clone, Copy)]
enum Place<'h> {
    Stack { thread: Thread<'h>, index: usize, is_writable: bool },
    Upvalue(Gc<Upvalue>),
    NativeUpvalue(Gc<NativeClosure>, u8),
}

/// For a prototype that a handle with this lifetime leads to.
fn code_of<'h>(proto: Gc<Proto>) -> &'h Function {
    // SAFETY: by A1 the prototype outlives `'h`, and it never lets go of its code.
    unsafe { &*std::ptr::from_ref(proto.function()) }
}

impl<'h> Call<'h> {
    #[inline]
    pub fn running_thread(&self) -> Thread<'h> {
        self.vm.thread.set(flag::EXPOSED, true);
        Thread::new(self.vm.thread)
    }

    /// The top one first. A coroutine that has not started has none.
    fn visible_frames(&self, thread: Thread<'h>) -> impl Iterator<Item = Frame> + Clone + use<> {
        let thread = thread.raw;
        let top = match thread.status.get() {
            _ if thread == self.vm.thread => Some(self.frame()),
            Status::Suspended if matches!(thread.next(), Next::Call) => None,
            Status::Finished => None,
            _ => thread.frame(),
        };
        std::iter::successors(top, |frame| frame.caller()).filter(|frame| frame.is_visible())
    }

    /// Level 0 is the thread's top frame, which in the running thread is this built-in.
    pub fn activation(&mut self, thread: Thread<'h>, level: usize) -> Option<Activation<'h>> {
        let mut walked = 0;
        let frame = self.visible_frames(thread).inspect(|_| walked += 1).nth(level);
        self.charge(walked / FRAMES_PER_REDUCTION);
        let Frame { base, top, pc } = frame?;
        Some(Activation { thread, base: thread.raw.index_of(base), top: thread.raw.index_of(top), pc })
    }

    /// "source:line: " for a level of the stack, where 1 is the built-in's caller. Empty if it has no line.
    pub fn position(&mut self, level: usize) -> Vec<u8> {
        let activation = self.activation(Thread::new(self.vm.thread), level);
        activation.map(|activation| traceback::known_position(activation.frame())).unwrap_or_default()
    }

    /// Any thread's traceback, from `level` down.
    pub fn traceback_of(&mut self, thread: Thread<'h>, level: usize) -> Vec<u8> {
        let frames = self.visible_frames(thread);
        self.charge(traceback::TRACEBACK_REDUCTIONS + frames.clone().take(level).count() / FRAMES_PER_REDUCTION);
        self.vm.charging(|vm| vm.traceback(frames.skip(level)))
    }

    /// Makes an upvalue of a Lua function the same variable as `source`, another such upvalue. I2 applies.
    #[must_use]
    pub fn join_upvalue(&mut self, function: Value<'h>, index: u8, source: &Variable<'h>) -> bool {
        let closure = function.raw.as_closure().filter(|closure| index < closure.count);
        let (Some(closure), Place::Upvalue(upvalue)) = (closure, source.place) else { return false };
        closure.upvalue_cell(index).set(upvalue);
        self.vm.has_unseen_assignments |= upvalue.is_open() && closure.proto.function().assigns_upvalue(index);
        self.vm.heap.barrier_object(closure, upvalue);
        true
    }
}

impl<'h> Thread<'h> {
    /// The function is called with the name of each event, and a line's number. I2 applies.
    pub fn set_hook(self, call: &mut Call<'h>, hook: Option<(Value<'h>, HookEvents)>) {
        let (function, events) = hook.unwrap_or((Value::NIL, HookEvents::default()));
        self.raw.set_hook(hook.is_some().then_some(function.raw), events);
        call.vm.heap.barrier(self.raw, function.raw);
    }

    pub fn hook(self) -> Option<(Value<'h>, HookEvents)> {
        let hook = &self.raw.rare_if_any()?.hook;
        Some((Value::new(hook.function.get()?), hook.events.get()))
    }
}

impl<'h> Value<'h> {
    #[inline]
    pub fn as_thread(self) -> Option<Thread<'h>> {
        self.raw.as_thread().map(Thread::new)
    }

    /// Zero for anything but a closure.
    #[inline]
    pub fn upvalue_count(self) -> u8 {
        let of_native = || self.raw.as_native_closure().filter(|own| !own.native.is_sealed).map_or(0, |own| own.count);
        self.raw.as_closure().map_or_else(of_native, |closure| closure.count)
    }

    /// The code of a Lua function.
    pub fn code(self) -> Option<&'h Function> {
        self.raw.as_closure().map(|closure| code_of(closure.proto))
    }

    /// Those of a built-in have empty names.
    #[inline]
    pub fn upvalue(self, index: u8) -> Option<Variable<'h>> {
        if index >= self.upvalue_count() {
            return None;
        }
        let Some(closure) = self.raw.as_closure() else {
            let place = Place::NativeUpvalue(self.raw.as_native_closure()?, index);
            return Some(Variable { name: b"", place });
        };
        let name = code_of(closure.proto).upvalues[usize::from(index)].name.as_deref().unwrap_or(b"(no name)");
        Some(Variable { name, place: Place::Upvalue(closure.upvalue(index)) })
    }
}

impl<'h> Activation<'h> {
    fn frame(self) -> Frame {
        let stack = self.thread.raw.stack.get();
        Frame { base: stack.at(self.base), top: stack.at(self.top), pc: self.pc }
    }

    pub fn function(self) -> Value<'h> {
        Value::new(self.frame().function())
    }

    pub fn line(self) -> Option<u32> {
        traceback::current_line(self.frame())
    }

    /// What its caller knows the function as.
    pub fn name(self, call: &mut Call<'h>) -> Option<Origin> {
        call.vm.charge_naming(self.frame().caller());
        traceback::function_name(self.frame())
    }

    pub fn is_tail_call(self) -> bool {
        traceback::is_tail_called(self.frame())
    }

    /// During a hook for its call or return: the number of the first variable that is passed, and how many are.
    pub fn transfer(self) -> Option<(usize, usize)> {
        let Transfer { first, count } = self.thread.raw.transfer(self.base)?;
        let below = self.pc.map_or(first, |pc| {
            let proto = self.frame().base.proto();
            (0..).take_while(|&below| proto.function().variable_at(proto.index_of(pc), below, first).is_some()).count()
        });
        Some((below + 1, count))
    }

    /// Locals and then temporaries count from 1, and extra arguments from -1.
    pub fn variable(self, call: &mut Call<'h>, number: i64) -> Option<Variable<'h>> {
        call.vm.charge_naming(Some(self.frame()));
        let position = usize::try_from(number.unsigned_abs()).ok()?.checked_sub(1)?;
        if number < 0 {
            return self.extra_argument(position);
        }
        let Some(pc) = self.pc else {
            // Between its call and its return, a built-in's frame holds state that only it can keep consistent.
            let is_writable = self.transfer().is_some();
            return (position < self.top - self.base)
                .then(|| self.slot(b"(C temporary)", self.base + position, is_writable));
        };
        let proto = self.frame().base.proto();
        let (local, register) = code_of(proto).variable_at(proto.index_of(pc), position, self.top - self.base)?;
        Some(self.slot(local.map_or(b"(temporary)", |local| &local.name), self.base + register, true))
    }

    fn extra_argument(self, position: usize) -> Option<Variable<'h>> {
        let base = Some(self.frame().base).filter(|base| base.link().caller() == Caller::Vararg)?;
        let (first, count) = base.varargs(base.proto().parameters);
        (position < count).then(|| self.slot(b"(vararg)", self.thread.raw.index_of(first) + position, true))
    }

    fn slot(self, name: &'h [u8], index: usize, is_writable: bool) -> Variable<'h> {
        Variable { name, place: Place::Stack { thread: self.thread, index, is_writable } }
    }
}

impl<'h> Variable<'h> {
    #[inline]
    fn slot(&self) -> Slot {
        match self.place {
            Place::Stack { thread, index, .. } => thread.raw.stack.get().at(index),
            Place::Upvalue(upvalue) => upvalue.slot.get(),
            Place::NativeUpvalue(closure, index) => closure.upvalues().at(index),
        }
    }

    #[inline]
    pub fn get(&self) -> Value<'h> {
        let value = self.slot().get();
        // A temporary may be what a call left behind, and the runtime's own functions are not for calling.
        if value.as_native().is_some_and(|native| native.is_hidden) { Value::NIL } else { Value::new(value) }
    }

    /// False for a slot of a running built-in. I2 applies.
    #[inline]
    pub fn set(&self, call: &mut Call<'h>, value: Value<'h>) -> bool {
        if matches!(self.place, Place::Stack { is_writable: false, .. }) {
            return false;
        }
        self.slot().set(value.raw);
        // Whether or not the owner is marked: the slot may have been traced through an open upvalue.
        if call.vm.heap.is_marking() {
            call.vm.heap.mark_value(value.raw);
        }
        true
    }

    /// For an upvalue, a light userdata that is the same exactly when the variable is.
    #[inline]
    pub fn identity(&self) -> Value<'h> {
        let address = match self.place {
            Place::Upvalue(upvalue) => upvalue.address(),
            _ => self.slot().pointer().addr(),
        };
        Value::new(crate::value::Value::light_userdata(address))
    }
}
