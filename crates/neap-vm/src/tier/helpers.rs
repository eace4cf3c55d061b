//! The functions that machine code calls. Each is a thin way into what the interpreter uses.
//!
//! Only those that give an [`Outcome`] look at frames or can run other code.

use crate::frame::{HEADER, Outcome};
use crate::function::{Closure, Upvalue};
use crate::heap::{Gc, Header};
use crate::meta::Event;
use crate::meter::{BYTES_PER_REDUCTION, is_costly_key};
use crate::string::Str;
use crate::table::Table;
use crate::thread::Next;
use crate::value::{Slot, Tag, Value};
use crate::{Vm, builtins, interpreter, position};
use neap_compiler::bytecode::Op;
use neap_compiler::number;

/// The address of the function that does all of an instruction: `(vm, base, pc) -> unwound, next or jump`.
pub fn step_address(op: Op) -> usize {
    interpreter::step_for(op) as usize
}

#[inline(always)]
fn value(tag: Tag, bits: u64) -> Value {
    // SAFETY: `Code::new` has the compiler's word that they belong together.
    unsafe { Value::from_parts(tag, bits) }
}

macro_rules! helpers {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        /// Each takes and gives whole words, or else floats.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Helper {
            /// `(vm, base, links, exit, words)`
            Leave,
            $($(#[$doc])* $name,)*
        }

        impl Helper {
            pub fn address(self) -> usize {
                match self {
                    Helper::Leave => super::exit::leave as *const () as usize,
                    $(Helper::$name => {
                        #[allow(non_snake_case)] // Profiles show the name.
                        extern "C" fn $name($($argument: $type),*) $(-> $result)? $body
                        $name as *const () as usize
                    })*
                }
            }
        }
    };
}

helpers! {
    /// A check on entry has failed.
    CannotBegin(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
        let proto = base.proto();
        let varargs = if proto.is_vararg { count + usize::from(proto.parameters) + HEADER } else { 0 };
        let end = base.at(varargs + usize::from(proto.extent.get()));
        vm.thread.save(base, base.at(count), Next::Call);
        if vm.is_native_stack_low() || end > vm.stack_end && vm.grow_stack(end) {
            return Outcome::UNWIND;
        }
        vm.sample(proto);
        // Near the end of the budget or of the stack, the interpreter finds the exact place.
        let Ok(base) = vm.begin_lua(proto, base, count) else { return Outcome::UNWIND };
        vm.stop(base, base.at(proto.frame_size), Next::Run(proto.code.get())).into()
    }

    Call(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
        vm.call(base, count)
    }

    /// Leaves a call to the driver.
    CallLater(vm: &mut Vm, base: Slot, count: usize) -> Outcome {
        vm.stop(base, base.at(count), Next::Call).into()
    }

    Clear(first: Slot, from: usize, to: usize) {
        first.clear_range(from, to);
    }

    CloseUpvalues(vm: &mut Vm, from: Slot) {
        vm.thread.close_upvalues(&mut vm.heap, from);
    }

    NewClosure(vm: &mut Vm, base: Slot, parent: Gc<Closure>, child: usize) -> Gc<Closure> {
        interpreter::new_closure(vm, base, parent, child)
    }

    /// The upvalue of a register.
    Capture(vm: &mut Vm, register: Slot) -> Gc<Upvalue> {
        vm.thread.capture(&mut vm.heap, register)
    }

    Refill(vm: &mut Vm, class: usize) {
        vm.heap.free[class] = vm.heap.refill(class).as_ptr();
    }

    Mark(vm: &mut Vm, tag: Tag, bits: u64) {
        vm.heap.mark_value(value(tag, bits));
    }

    /// For a store that has added a field.
    MarkField(vm: &mut Vm, shape: Gc<Header>, field: Slot) {
        vm.heap.mark(shape);
        vm.heap.mark_value(field.get());
    }

    /// The table's own value or an inherited one. Null if the chain holds anything but tables.
    FindNamed(vm: &mut Vm, table: Gc<Table>, key: Gc<Str>) -> Slot {
        let own = table.find_short(key).filter(|slot| !slot.get().is_nil());
        match table.metatable.get().filter(|metatable| own.is_none() && metatable.may_have(Event::Index)) {
            Some(metatable) => vm.heap.inherit(metatable, key).unwrap_or(Slot::NULL),
            None => own.unwrap_or(Slot::absent()),
        }
    }

    /// Null if the chain holds anything but tables.
    Inherited(vm: &mut Vm, metatable: Gc<Table>, key: Gc<Str>) -> Slot {
        vm.heap.inherit(metatable, key).unwrap_or(Slot::NULL)
    }

    /// `string.sub`. Zero if the part is long enough to be charged for.
    ShortPart(vm: &mut Vm, string: Gc<Str>, from: i64, to: i64) -> usize {
        let part = string.bytes().get(position::start(from, string.len)..position::end(to, string.len)).unwrap_or_default();
        if part.len() >= BYTES_PER_REDUCTION { 0 } else { vm.heap.string(part).address() }
    }

    FindInteger(table: Gc<Table>, key: i64) -> Slot {
        table.find_integer(key).unwrap_or(Slot::absent())
    }

    FindShort(table: Gc<Table>, key: Gc<Str>) -> Slot {
        table.find_short(key).unwrap_or(Slot::absent())
    }

    /// Null for a key that is charged for.
    Find(table: Gc<Table>, tag: Tag, bits: u64) -> Slot {
        let key = value(tag, bits);
        if is_costly_key(key) { Slot::NULL } else { table.find(key).unwrap_or(Slot::absent()) }
    }

    /// As `Find`, through `__index` tables. Null if the chain holds anything else.
    FindThrough(vm: &mut Vm, table: Gc<Table>, tag: Tag, bits: u64) -> Slot {
        let key = value(tag, bits);
        if is_costly_key(key) { Slot::NULL } else { vm.heap.find_through(table, key).unwrap_or(Slot::NULL) }
    }

    /// As `Inherited`, but leaves the slot in `Vm::found`.
    FindInherited(vm: &mut Vm, metatable: Gc<Table>, key: Gc<Str>) {
        vm.found = vm.heap.inherit(metatable, key).unwrap_or(Slot::NULL);
    }

    /// Zero, with nothing done, if a metamethod might be needed. Charges for growth.
    SetField(vm: &mut Vm, table: Gc<Table>, key: Gc<Str>, tag: Tag, bits: u64) -> usize {
        let is_plain = !table.may_handle(Event::NewIndex) && !table.is_frozen();
        is_plain.then(|| table.set_field(&mut vm.heap, key, value(tag, bits))).is_some().into()
    }

    /// The same, or if the key is not valid or is charged for, or the table may not grow.
    Set(vm: &mut Vm, table: Gc<Table>, key_tag: Tag, key: u64, tag: Tag, bits: u64) -> usize {
        let key = value(key_tag, key);
        let is_plain = !table.may_handle(Event::NewIndex) && !is_costly_key(key);
        (is_plain && table.set(&mut vm.heap, key, value(tag, bits)).is_ok() && !vm.heap.has_refused_growth).into()
    }

    SetInteger(vm: &mut Vm, table: Gc<Table>, key: i64, tag: Tag, bits: u64) -> usize {
        let is_plain = !table.may_handle(Event::NewIndex) && !table.is_frozen();
        let is_tried = is_plain.then(|| table.set_integer(&mut vm.heap, key, value(tag, bits))).is_some();
        (is_tried && !vm.heap.has_refused_growth).into()
    }

    GrowFields(vm: &mut Vm, table: Gc<Table>) {
        table.grow_fields(&mut vm.heap);
    }

    /// Charges for a long list.
    SetList(vm: &mut Vm, table: Gc<Table>, before: usize, values: Slot, count: usize) {
        table.set_list(&mut vm.heap, before, values, count);
    }

    /// The string, or zero unless all are strings or numbers. Charges for a long result.
    Concat(vm: &mut Vm, first: Slot, count: usize) -> u64 {
        interpreter::join(&mut vm.heap, first, count).map_or(0, Value::bits)
    }

    /// -1, 0 or 1. Charges for long strings.
    CompareStrings(vm: &mut Vm, a: Gc<Str>, b: Gc<Str>) -> isize {
        vm.heap.compare_strings(a, b) as isize
    }

    /// Zero, with nothing done, if `next` would raise. Charges for a long run of empty slots.
    StepPairs(vm: &mut Vm, state: Slot) -> usize {
        builtins::step_pairs(state, &mut vm.heap.meter).into()
    }

    ShiftLeft(value: i64, distance: i64) -> i64 {
        number::shift_left(value, distance)
    }

    FloatModulo(a: f64, b: f64) -> f64 {
        number::float_modulo(a, b)
    }

    Power(a: f64, b: f64) -> f64 {
        number::power(a, b)
    }
}
