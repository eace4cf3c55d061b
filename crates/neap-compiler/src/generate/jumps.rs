//! Jumps whose target is not yet known, and the conditions that make them.

use super::{Literal, Place, Value};
use crate::bytecode::{Instruction, Op};
use crate::compiler::Compiler;
use crate::error::Result;

/// A list of jumps that will share a target, linked through their `jump` fields.
#[derive(Clone, Copy)]
pub struct Jumps(i32);

impl Jumps {
    pub const NONE: Jumps = Jumps(-1);

    pub fn is_empty(self) -> bool {
        self.0 < 0
    }
}

/// In `b` of a waiting `JumpIf` or `Jump`: its expression's result is not a plain boolean but the tested register, or
/// the constant loaded just before.
const CARRIES_VALUE: u8 = 1;

/// What a condition's early exits are for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Control,
    Value,
}

impl Compiler<'_> {
    pub fn emit_jump(&mut self, op: Op, a: u8) -> Jumps {
        let pc = self.emit(op, a, 0, 0, 0);
        self.prepend(pc, Jumps::NONE)
    }

    pub fn emit_backward(&mut self, op: Op, a: u8, target: usize) {
        let pc = self.emit(op, a, 0, 0, 0);
        self.instruction(pc).jump = target as i32 - pc as i32;
    }

    /// The position of the next instruction, which may now be jumped to.
    pub fn mark_target(&mut self) -> usize {
        self.function.fence = self.pc();
        self.pc()
    }

    fn prepend(&mut self, pc: usize, rest: Jumps) -> Jumps {
        self.instruction(pc).jump = rest.0;
        Jumps(pc as i32)
    }

    fn pop(&mut self, jumps: &mut Jumps) -> Option<usize> {
        let pc = usize::try_from(jumps.0).ok()?;
        jumps.0 = self.instruction(pc).jump;
        Some(pc)
    }

    /// Takes time in proportion to `newer` alone, which keeps long chains linear.
    pub fn join(&mut self, mut older: Jumps, mut newer: Jumps) -> Jumps {
        if older.is_empty() {
            return newer;
        }
        while let Some(pc) = self.pop(&mut newer) {
            older = self.prepend(pc, older);
        }
        older
    }

    /// Aims the jumps at the next instruction.
    pub fn land(&mut self, mut jumps: Jumps) {
        while let Some(pc) = self.pop(&mut jumps) {
            let target = self.mark_target();
            let instruction = self.instruction(pc);
            instruction.jump = (target - pc) as i32;
            forget_value(instruction);
        }
    }

    /// Makes each jump stand for a plain boolean.
    pub(super) fn forget_values(&mut self, mut jumps: Jumps) {
        while let Some(pc) = self.pop(&mut jumps) {
            forget_value(self.instruction(pc));
        }
    }

    /// Gives the jumps taken when the truth of `condition` is `truth`. Otherwise the code goes on.
    pub fn jump_when(&mut self, truth: bool, condition: Value) -> Result<Jumps> {
        self.branch(truth, condition, Purpose::Control)
    }

    /// Like `jump_when`, for the left side of `and` or `or`.
    pub(super) fn exit_when(&mut self, truth: bool, condition: Value) -> Result<Jumps> {
        self.branch(truth, condition, Purpose::Value)
    }

    fn branch(&mut self, truth: bool, mut condition: Value, purpose: Purpose) -> Result<Jumps> {
        self.fetch(&mut condition);
        let (mut leaving, staying) = match truth {
            true => (condition.when_true, condition.when_false),
            false => (condition.when_false, condition.when_true),
        };
        if let Some(pc) = self.test(truth, condition.place, purpose)? {
            leaving = self.prepend(pc, leaving);
        }
        self.land(staying);
        Ok(leaving)
    }

    fn test(&mut self, truth: bool, place: Place, purpose: Purpose) -> Result<Option<usize>> {
        Ok(Some(match place {
            Place::Comparison(pc) => {
                self.instruction(pc).c ^= u8::from(!truth);
                pc
            }
            Place::Literal(literal) if literal.is_true() != truth => return Ok(None),
            Place::Literal(_) if purpose == Purpose::Control => self.emit(Op::Jump, 0, 0, 0, 0),
            Place::Literal(literal) => {
                let scratch = self.reserve(1)?;
                self.release(scratch);
                self.load_constant(literal, scratch);
                self.emit(Op::Jump, 0, CARRIES_VALUE, 0, 0)
            }
            Place::Unplaced(pc) if self.instruction(pc).op == Op::Not => {
                let negated = self.instruction(pc).b;
                *self.instruction(pc) =
                    Instruction { op: Op::JumpIf, a: negated, b: 0, c: (!truth).into(), jump: 0, k: 0 };
                self.set_line(self.lexer.previous_line);
                pc
            }
            _ => {
                let register = self.operand(place.into())?;
                self.emit(Op::JumpIf, register, CARRIES_VALUE, truth.into(), 0)
            }
        }))
    }

    /// Makes each early exit of `value` leave its result in `register`, where the code that runs to the end has just
    /// left its own. An exit that cannot do so by itself goes through a stub of one instruction.
    pub(super) fn deliver_jumps(&mut self, value: &Value, register: u8) {
        let mut exits = [value.when_false, value.when_true];
        let ends_in_comparison = matches!(value.place, Place::Comparison(_));
        if let Place::Comparison(pc) = value.place {
            exits[1] = self.prepend(pc, exits[1]);
        }
        let mut done = Jumps::NONE;
        let mut booleans = [Jumps::NONE; 2];
        let mut moves: Vec<(u8, Jumps)> = Vec::new();
        for (mut jumps, boolean) in exits.into_iter().zip(&mut booleans) {
            while let Some(pc) = self.pop(&mut jumps) {
                let Instruction { op, a: tested, b, .. } = *self.instruction(pc);
                let list = match (op, b) {
                    (Op::Jump, CARRIES_VALUE) => {
                        self.instruction(pc - 1).a = register;
                        &mut done
                    }
                    (Op::JumpIf, CARRIES_VALUE) if tested == register => &mut done,
                    (Op::JumpIf, CARRIES_VALUE) => {
                        let index = moves.iter().position(|&(source, _)| source == tested).unwrap_or_else(|| {
                            moves.push((tested, Jumps::NONE));
                            moves.len() - 1
                        });
                        &mut moves[index].1
                    }
                    _ => &mut *boolean,
                };
                *list = self.prepend(pc, *list);
            }
        }
        for (truth, jumps) in [false, true].into_iter().zip(booleans) {
            if ends_in_comparison && !truth {
                self.land(jumps);
            } else if jumps.is_empty() {
                continue;
            } else {
                self.start_stub(jumps, &mut done);
            }
            self.load_constant(Literal::Boolean(truth), register);
        }
        for (source, jumps) in moves {
            self.start_stub(jumps, &mut done);
            self.emit(Op::Move, register, source, 0, 0);
        }
        self.land(done);
    }

    fn start_stub(&mut self, entries: Jumps, done: &mut Jumps) {
        let skip = self.emit(Op::Jump, 0, 0, 0, 0);
        *done = self.prepend(skip, *done);
        self.land(entries);
    }
}

fn forget_value(instruction: &mut Instruction) {
    if matches!(instruction.op, Op::Jump | Op::JumpIf) {
        instruction.b = 0;
    }
}

/// Aims each jump to a `Jump` at that one's target. Going backwards makes one hop enough.
pub fn thread(code: &mut [Instruction]) {
    for pc in (0..code.len()).rev() {
        let Instruction { op, jump, .. } = code[pc];
        if jump > 0 && op != Op::ForPrepare {
            let next = code[pc + jump as usize];
            if next.op == Op::Jump {
                code[pc].jump += next.jump;
            }
        }
    }
}
