//! What each instruction's operands mean, and so which registers it reads and writes.

use crate::bytecode::{CALL_ARGS, ITER_VARS, Instruction, MULTI, Op, Operands};
use crate::{Capture, Function};

/// The meaning of `a`, `b` or `c`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Unused,
    Register,
    /// The first of some registers, which may be none.
    Base,
    Upvalue,
    Count,
    /// A count, or `MULTI`.
    OpenCount,
    Flag,
}

/// The meaning of `k`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Unused,
    AnyConstant,
    Name,
    Number,
    /// Any constant but a long string.
    Comparable,
    ItemIndex,
    ItemOffset,
    Template,
    Child,
}

impl Op {
    /// From a table, since a match on the opcode is a jump that the processor cannot foresee.
    #[inline(always)]
    pub(crate) fn roles(self) -> ([Role; 3], Key) {
        static ROLES: [([Role; 3], Key); Op::ALL.len()] = {
            let mut table = [Op::Move.defined_roles(); Op::ALL.len()];
            let mut index = 0;
            while index < table.len() {
                table[index] = Op::ALL[index].defined_roles();
                index += 1;
            }
            table
        };
        ROLES[self as usize]
    }

    const fn defined_roles(self) -> ([Role; 3], Key) {
        use Role::*;
        match self {
            Op::Move | Op::Negate | Op::BitNot | Op::Not | Op::Length => ([Register, Register, Unused], Key::Unused),
            Op::LoadConstant => ([Register, Unused, Unused], Key::AnyConstant),
            Op::LoadNil | Op::Concat => ([Register, Count, Unused], Key::Unused),
            Op::GetUpvalue | Op::SetUpvalue => ([Register, Upvalue, Unused], Key::Unused),
            Op::GetGlobal | Op::SetGlobal => ([Register, Upvalue, Unused], Key::Name),
            Op::GetField | Op::SetField | Op::GetMethod => ([Register, Register, Unused], Key::Name),
            Op::GetItem | Op::SetItem => ([Register, Register, Unused], Key::ItemIndex),
            Op::GetIndex | Op::SetIndex => ([Register; 3], Key::Unused),
            Op::NewTable => ([Register, Count, Count], Key::Template),
            Op::SetList => ([Register, OpenCount, Unused], Key::ItemOffset),
            Op::Closure => ([Register, Unused, Unused], Key::Child),
            Op::Vararg | Op::TailCall => ([Register, OpenCount, Unused], Key::Unused),
            Op::Jump => ([Unused; 3], Key::Unused),
            Op::JumpIf => ([Register, Unused, Flag], Key::Unused),
            Op::JumpEq | Op::JumpLt | Op::JumpLe => ([Register, Register, Flag], Key::Unused),
            Op::JumpEqK => ([Register, Unused, Flag], Key::Comparable),
            Op::JumpLtK | Op::JumpLeK | Op::JumpGtK | Op::JumpGeK => ([Register, Unused, Flag], Key::Number),
            Op::Loop | Op::Close => ([Base, Unused, Unused], Key::Unused),
            Op::ForPrepare | Op::ForLoop | Op::IterPrepare | Op::IterTest | Op::MarkClose => {
                ([Register, Unused, Unused], Key::Unused)
            }
            Op::IterCall => ([Register, Unused, Count], Key::Unused),
            Op::Call => ([Register, OpenCount, OpenCount], Key::Unused),
            Op::Return => ([Base, OpenCount, Flag], Key::Unused),
            _ => match self.arithmetic().expect("every other opcode is listed above") {
                (_, Operands::Registers) => ([Register; 3], Key::Unused),
                _ => ([Register, Register, Unused], Key::Number),
            },
        }
    }
}

impl Instruction {
    pub(crate) fn registers_mut(&mut self) -> impl Iterator<Item = &mut u8> {
        let operands = self.op.roles().0.into_iter().zip([&mut self.a, &mut self.b, &mut self.c]);
        operands.filter(|(role, _)| matches!(role, Role::Register | Role::Base)).map(|(_, register)| register)
    }
}

impl Function {
    /// Visits the registers that instruction `pc` reads, perhaps more than once.
    ///
    /// Left out are the `MULTI` values themselves, and the captured and to-be-closed variables that calls and closing
    /// reach indirectly.
    #[inline]
    pub fn reads(&self, pc: usize, mut visit: impl FnMut(u8)) {
        let Instruction { op, a, b, c, k, .. } = self.code[pc];
        let list = |first: u8| first..if b == MULTI { self.code[pc - 1].a } else { first + b };
        match op {
            Op::LoadConstant | Op::LoadNil | Op::GetUpvalue | Op::GetGlobal | Op::Vararg => {}
            Op::Jump | Op::Loop | Op::Close => {}
            Op::SetUpvalue | Op::SetGlobal | Op::MarkClose | Op::JumpIf => visit(a),
            Op::JumpEqK | Op::JumpLtK | Op::JumpLeK | Op::JumpGtK | Op::JumpGeK => visit(a),
            Op::SetField | Op::SetItem | Op::JumpEq | Op::JumpLt | Op::JumpLe => [a, b].into_iter().for_each(visit),
            Op::SetIndex => [a, b, c].into_iter().for_each(visit),
            Op::NewTable => (a..a + b + c).for_each(visit),
            Op::Concat | Op::Return => list(a).for_each(visit),
            Op::SetList => [a].into_iter().chain(list(a + 1)).for_each(visit),
            Op::Call | Op::TailCall => [a].into_iter().chain(list(a + CALL_ARGS)).for_each(visit),
            Op::ForPrepare | Op::ForLoop => (a..a + 3).for_each(visit),
            Op::IterPrepare => (a..a + 4).for_each(visit),
            Op::IterCall => [a, a + 1, a + 2, a + 4].into_iter().for_each(visit),
            Op::IterTest => visit(a + ITER_VARS),
            Op::Closure => {
                for upvalue in &self.children[k as usize].upvalues {
                    if let Capture::Register(register) = upvalue.from {
                        visit(register);
                    }
                }
            }
            // The rest compute `a` from `b`, and some from `c` too.
            _ => {
                visit(b);
                if op.roles().0[2] == Role::Register {
                    visit(c);
                }
            }
        }
    }

    /// Whether it, or a closure that it makes, has an assignment to the upvalue.
    pub fn assigns_upvalue(&self, upvalue: u8) -> bool {
        self.code.iter().any(|instruction| instruction.op == Op::SetUpvalue && instruction.b == upvalue)
            || self.children.iter().any(|child| {
                (0..=u8::MAX)
                    .zip(&child.upvalues)
                    .any(|(index, inner)| inner.from == Capture::Upvalue(upvalue) && child.assigns_upvalue(index))
            })
    }

    /// Visits the registers that instruction `pc` is certain to write, whichever way it goes on.
    #[inline]
    pub fn writes(&self, pc: usize, mut visit: impl FnMut(u8)) {
        let instruction @ Instruction { op, a, b, c, .. } = self.code[pc];
        let list = |first: u8, count: u8| first..if count == MULTI { first } else { first + count };
        match op {
            Op::SetUpvalue | Op::SetGlobal | Op::SetField | Op::SetItem | Op::SetIndex | Op::SetList => {}
            Op::TailCall | Op::Return | Op::Close | Op::MarkClose => {}
            Op::LoadNil | Op::Vararg => list(a, b).for_each(visit),
            Op::Call => list(a, c).for_each(visit),
            Op::GetMethod => [a, a + CALL_ARGS].into_iter().for_each(visit),
            Op::IterPrepare => visit(a + 4),
            Op::IterCall => list(a + ITER_VARS, c).for_each(visit),
            _ if instruction.target(pc).is_some() => {}
            _ => visit(a),
        }
    }
}
