//! Positions, names and tracebacks, worded as in stock Lua.

use crate::Vm;
use crate::frame::{Caller, Frame, TAIL_CALLED};
use crate::heap::Gc;
use crate::site::Pc;
use crate::value::{Slot, Value};
use neap_compiler::Origin;
use neap_compiler::bytecode::Op;

/// Frames shown from the top and from the bottom of a long traceback.
const SHOWN_FIRST: usize = 10;
const SHOWN_LAST: usize = 11;
/// Reductions for finding the names in a traceback.
pub const TRACEBACK_REDUCTIONS: usize = 200;
/// Instructions or fields that a search for a name goes through for one reduction.
const SEARCHED_PER_REDUCTION: usize = 8;

/// As much of a name as a report shows. It may show one name many times, and the heap does not count it meanwhile.
pub fn clipped(name: &[u8]) -> &[u8] {
    const MAX_SHOWN_BYTES: usize = 256;
    &name[..name.len().min(MAX_SHOWN_BYTES)]
}

/// The line that a Lua frame is at, if the function has lines.
pub fn current_line(frame: Frame) -> Option<u32> {
    let proto = frame.function().as_closure()?.proto;
    match frame.pc {
        Some(pc) => proto.function().line_at(proto.index_of(pc)),
        None => proto.function().line_at(0),
    }
}

/// "source:line: ", or nothing for a built-in.
pub fn position(frame: Frame) -> Vec<u8> {
    let Some(closure) = frame.function().as_closure() else { return Vec::new() };
    let line = current_line(frame).map_or(-1, i64::from);
    [closure.proto.function().short_source(), format!(":{line}: ").into_bytes()].concat()
}

/// The same, for an error that a built-in raises: nothing unless the line is known.
pub fn known_position(frame: Frame) -> Vec<u8> {
    current_line(frame).map(|_| position(frame)).unwrap_or_default()
}

pub fn in_parentheses(origin: Option<&Origin>) -> Vec<u8> {
    origin.map(|origin| [b" (", origin.kind.as_bytes(), b" '", &origin.name, b"')"].concat()).unwrap_or_default()
}

/// Names the first of `operands` that holds `culprit`, or else the instruction's upvalue.
pub fn describe_operand(base: Slot, pc: Pc, culprit: Value, operands: &[u8]) -> Vec<u8> {
    let proto = base.proto();
    let is_culprit =
        |value: Value| value.tag() == culprit.tag() && (value.raw_equal(culprit) || value.bits() == culprit.bits());
    let origin = if matches!(pc.op, Op::GetGlobal | Op::SetGlobal) {
        let name = proto.function().upvalue_name(pc.b);
        is_culprit(base.closure().upvalue(pc.b).get()).then(|| Origin { kind: "upvalue", name: name.to_vec() })
    } else {
        let register = operands.iter().find(|&&register| is_culprit(base.at(register).get()));
        register.and_then(|&register| proto.function().describe_register(proto.index_of(pc), register))
    };
    in_parentheses(origin.as_ref())
}

/// What the frame's caller knows its function as, tail call or not.
pub fn name_by_caller(frame: Frame) -> Option<Origin> {
    if frame.link().caller() == Caller::Hook {
        return Some(Origin { kind: "hook", name: b"?".to_vec() });
    }
    let caller = frame.caller().filter(|_| frame.link().caller() != Caller::Error)?;
    if let Some(native) = caller.function().as_native() {
        return (native.is_hidden && !native.name.is_empty())
            .then(|| Origin { kind: "metamethod", name: native.name.into() });
    }
    let proto = caller.function().as_closure()?.proto;
    proto.function().describe_callee(proto.index_of(caller.pc?))
}

pub fn is_tail_called(frame: Frame) -> bool {
    frame.link().marks() & TAIL_CALLED != 0
}

pub fn function_name(frame: Frame) -> Option<Origin> {
    name_by_caller(frame).filter(|_| !is_tail_called(frame))
}

/// The instructions and variables that finding a name in this frame may go through.
fn naming_work(frame: Option<Frame>) -> usize {
    let closure = frame.and_then(|frame| frame.function().as_closure());
    closure.map_or(0, |closure| closure.proto.function().code.len() + closure.proto.function().locals.len())
}

impl Vm {
    /// Charges for the tracebacks that `describe` makes, and the names that it looks for in modules.
    pub(crate) fn charging<T>(&mut self, describe: impl FnOnce(&mut Vm) -> T) -> T {
        self.searched.set(0);
        let description = describe(self);
        self.heap.meter.charge(self.searched.get() / SEARCHED_PER_REDUCTION);
        description
    }

    /// For naming a variable of this frame, or the function that it calls.
    pub(crate) fn charge_naming(&mut self, frame: Option<Frame>) {
        self.heap.meter.charge(naming_work(frame) / SEARCHED_PER_REDUCTION);
    }

    pub(crate) fn note_searched(&self, items: usize) {
        self.searched.update(|searched| searched.wrapping_add(items));
    }

    /// The name that a function has in a loaded module, such as `string.rep` or `print`.
    pub(crate) fn global_name(&self, function: Value) -> Option<Vec<u8>> {
        let pairs = |table: Value| {
            let table = table.as_table();
            self.note_searched(table.map_or(0, |table| table.slot_count()));
            table
                .into_iter()
                .flat_map(Gc::placed_pairs)
                .filter_map(|(_, key, value)| Some((clipped(key.as_string()?.bytes()), value)))
        };
        pairs(self.loaded?.into()).find_map(|(module_name, module)| {
            if module.raw_equal(function) {
                return Some(module_name.to_vec());
            }
            let (name, _) = pairs(module).find(|(_, value)| value.raw_equal(function))?;
            Some(if module_name == b"_G" { name.to_vec() } else { [module_name, b".", name].concat() })
        })
    }

    /// "stack traceback:" and a line for each visible frame.
    pub(crate) fn traceback(&self, frames: impl Iterator<Item = Frame> + Clone) -> Vec<u8> {
        let frames = frames.filter(|frame| frame.is_visible());
        let count = frames.clone().count();
        self.note_searched(count * SEARCHED_PER_REDUCTION);
        let skipped = count.saturating_sub(SHOWN_FIRST + SHOWN_LAST);
        let mut text = b"stack traceback:".to_vec();
        for (level, frame) in frames.enumerate() {
            if skipped <= 1 || level < SHOWN_FIRST || level >= SHOWN_FIRST + skipped {
                self.describe_frame(frame, &mut text);
            } else if level == SHOWN_FIRST {
                text.extend(format!("\n\t...\t(skipping {skipped} levels)").bytes());
            }
        }
        text
    }

    fn describe_frame(&self, frame: Frame, text: &mut Vec<u8>) {
        let proto = frame.function().as_closure().map(|closure| closure.proto);
        self.note_searched(naming_work(frame.caller()));
        let source = proto.map_or_else(|| b"[C]".to_vec(), |proto| proto.function().short_source());
        let line = current_line(frame).map(|line| format!(":{line}")).unwrap_or_default();
        let what = if let Some(name) = self.global_name(frame.function()) {
            [b"function '", &name[..], b"'"].concat()
        } else if let Some(origin) = function_name(frame) {
            [origin.kind.as_bytes(), b" '", clipped(&origin.name), b"'"].concat()
        } else {
            match proto.map(|proto| proto.function().first_line) {
                Some(0) => b"main chunk".to_vec(),
                Some(line) => [b"function <", &source[..], format!(":{line}>").as_bytes()].concat(),
                None => b"?".to_vec(),
            }
        };
        text.extend([b"\n\t", &source[..], line.as_bytes(), b": in ", &what].concat());
        if is_tail_called(frame) {
            text.extend(b"\n\t(...tail calls...)");
        }
    }
}
