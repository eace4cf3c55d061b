//! Checks what holds along every path through a function whose instructions are each valid.
//!
//! A call, and any other instruction that gives up the registers from some point on, lets other frames or the collector
//! use them. So none of those may be read afterwards (B3), nor be reachable through an upvalue or be waiting to be closed.

use super::{Verdict, VerifyError, require};
use crate::bytecode::{ITER_VARS, Instruction, MULTI, Op};
use crate::{Capture, Function};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Default, PartialEq)]
struct Registers([u128; 2]);

impl Registers {
    /// All those below `limit`.
    fn below(limit: u8) -> Registers {
        let low_bits = (1 << (limit % 128)) - 1;
        Registers(if limit < 128 { [low_bits, 0] } else { [u128::MAX, low_bits] })
    }

    fn has(self, register: u8) -> bool {
        self.0[usize::from(register / 128)] >> (register % 128) & 1 != 0
    }

    fn add(&mut self, register: u8) {
        self.0[usize::from(register / 128)] |= 1 << (register % 128);
    }

    fn remove(&mut self, register: u8) {
        self.0[usize::from(register / 128)] &= !(1 << (register % 128));
    }

    fn and(self, other: Registers) -> Registers {
        Registers([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }

    fn or(self, other: Registers) -> Registers {
        Registers([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    fn are_below(self, limit: u8) -> bool {
        self.and(Registers::below(limit)) == self
    }
}

/// The first two hold on every path to an instruction, and the other two on some path.
#[derive(Clone, Copy, Default, PartialEq)]
struct State {
    written: Registers,
    /// The bases of numeric loops whose state is as they left it.
    counting: Registers,
    captured: Registers,
    closing: Registers,
}

impl State {
    fn join(self, other: State) -> State {
        State {
            written: self.written.and(other.written),
            counting: self.counting.and(other.counting),
            captured: self.captured.or(other.captured),
            closing: self.closing.or(other.closing),
        }
    }

    fn write(&mut self, register: u8) {
        self.written.add(register);
        (register.saturating_sub(2)..=register).for_each(|base| self.counting.remove(base));
    }

    fn give_up(&mut self, first: u8) -> Verdict {
        self.written = self.written.and(Registers::below(first));
        self.counting = self.counting.and(Registers::below(first.saturating_sub(2)));
        require(self.captured.or(self.closing).are_below(first), "open variable among temporaries")
    }

    fn close(&mut self, first: u8) {
        self.captured = self.captured.and(Registers::below(first));
        self.closing = self.closing.and(Registers::below(first));
    }

    fn mark_to_close(&mut self, register: u8) -> Verdict {
        require(self.closing.are_below(register), "variables to be closed are out of order")?;
        self.closing.add(register);
        Ok(())
    }

    /// Moves past instruction `pc`, and gives the state for its jump.
    fn advance(&mut self, function: &Function, pc: usize) -> Result<State, &'static str> {
        let Instruction { op, a, b, c, k, .. } = function.code[pc];
        let mut are_written = true;
        // A local function captures the register that it goes to.
        function.reads(pc, |register| are_written &= self.written.has(register) || op == Op::Closure && register == a);
        require(are_written, "register read before it is written")?;
        match op {
            Op::Call | Op::Concat | Op::Loop => self.give_up(a)?,
            Op::Vararg if b == MULTI => self.give_up(a)?,
            Op::IterCall => self.give_up(a + ITER_VARS)?,
            Op::TailCall => {
                self.give_up(a)?;
                require(self.closing.are_below(0), "tail call with a variable to be closed")?;
                self.close(0);
            }
            Op::Return if c == 0 => self.give_up(0).map_err(|_| "return that leaves a variable open")?,
            Op::Close => self.close(a),
            Op::MarkClose => self.mark_to_close(a)?,
            Op::IterPrepare => self.mark_to_close(a + 3)?,
            Op::IterTest => self.write(a + 2),
            Op::Closure => {
                for upvalue in &function.children[k as usize].upvalues {
                    if let Capture::Register(register) = upvalue.from {
                        self.captured.add(register);
                        self.write(register);
                    }
                }
            }
            Op::ForPrepare | Op::ForLoop => {
                require(op == Op::ForPrepare || self.counting.has(a), "numeric loop whose state was changed")?;
                self.give_up(a)?;
                let mut inside = *self;
                (a..a + 4).for_each(|register| inside.write(register));
                inside.counting.add(a);
                return Ok(if op == Op::ForLoop { inside } else { std::mem::replace(self, inside) });
            }
            _ => {}
        }
        function.writes(pc, |register| self.write(register));
        Ok(*self)
    }
}

/// A state only ever loses or gains registers, so each stretch of code is gone through a bounded number of times.
pub(super) fn check_paths(function: &Function) -> Result<(), VerifyError> {
    let code = &function.code;
    let mut starts: Vec<usize> = (0..code.len()).filter_map(|pc| code[pc].target(pc)).chain([0]).collect();
    starts.sort_unstable();
    starts.dedup();
    let mut states = vec![None; starts.len()];
    states[0] = Some(State { written: Registers::below(function.parameters), ..State::default() });
    let mut waiting = BTreeSet::from([0]);
    while let Some(stretch) = waiting.pop_first() {
        let mut state: State = states[stretch].expect("it has been reached");
        let mut reach = |pc: usize, state: State| {
            let stretch = starts.partition_point(|&start| start < pc);
            let joined = Some(states[stretch].map_or(state, |known| state.join(known)));
            if std::mem::replace(&mut states[stretch], joined) != joined {
                waiting.insert(stretch);
            }
        };
        for (pc, instruction) in code.iter().enumerate().skip(starts[stretch]) {
            let jumping = state.advance(function, pc).map_err(|problem| VerifyError { problem, pc: Some(pc) })?;
            if let Some(target) = instruction.target(pc) {
                reach(target, jumping);
            }
            if !instruction.falls_through() {
                break;
            }
            if starts.get(stretch + 1) == Some(&(pc + 1)) {
                reach(pc + 1, state);
                break;
            }
        }
    }
    Ok(())
}
