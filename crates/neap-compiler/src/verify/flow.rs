//! Checks what holds along every path through a function whose instructions are each valid.
//!
//! A call, and any other instruction that gives up the registers from some point on, lets other frames or the collector
//! use them. So none of those may be read afterwards (B3), nor be reachable through an upvalue or be waiting to be closed.

use super::{Verdict, VerifyError, require};
use crate::bytecode::{ITER_VARS, Instruction, MULTI, Op};
use crate::pace::Pace;
use crate::{Capture, Function};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Nearly every frame fits in one word, which makes the whole check several times quicker.
#[derive(Clone, Copy, PartialEq)]
struct Registers<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Default for Registers<WORDS> {
    fn default() -> Self {
        Registers([0; WORDS])
    }
}

impl<const WORDS: usize> Registers<WORDS> {
    /// All those below `limit`.
    fn below(limit: u8) -> Self {
        Registers(std::array::from_fn(|word| !u64::MAX.unbounded_shl(limit.saturating_sub(64 * word as u8).into())))
    }

    fn has(&self, register: u8) -> bool {
        self.0[usize::from(register / 64) % WORDS] >> (register % 64) & 1 != 0
    }

    fn add(&mut self, register: u8) {
        self.0[usize::from(register / 64) % WORDS] |= 1 << (register % 64);
    }

    fn remove(&mut self, register: u8) {
        self.0[usize::from(register / 64) % WORDS] &= !(1 << (register % 64));
    }

    fn and(self, other: Self) -> Self {
        Registers(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }

    fn or(self, other: Self) -> Self {
        Registers(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }

    fn are_below(self, limit: u8) -> bool {
        self.and(Registers::below(limit)) == self
    }
}

/// The first two hold on every path to an instruction, and the other two on some path.
#[derive(Clone, Copy, Default, PartialEq)]
struct State<const WORDS: usize> {
    written: Registers<WORDS>,
    /// The bases of numeric loops whose state is as they left it.
    counting: Registers<WORDS>,
    captured: Registers<WORDS>,
    closing: Registers<WORDS>,
}

impl<const WORDS: usize> State<WORDS> {
    fn join(self, other: Self) -> Self {
        State {
            written: self.written.and(other.written),
            counting: self.counting.and(other.counting),
            captured: self.captured.or(other.captured),
            closing: self.closing.or(other.closing),
        }
    }

    #[inline(always)]
    fn write(&mut self, register: u8) {
        self.written.add(register);
        for below in 0..3 {
            self.counting.remove(register.saturating_sub(below));
        }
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

    /// For the body of the numeric loop at `base`.
    fn inside_loop(mut self, base: u8) -> Self {
        (base..base + 4).for_each(|register| self.write(register));
        self.counting.add(base);
        self
    }

    /// Moves past instruction `pc`. For either end of a numeric loop, that is out of the loop.
    #[inline(always)]
    fn advance(&mut self, function: &Function, pc: usize) -> Verdict {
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
                return Ok(());
            }
            _ => {}
        }
        function.writes(pc, |register| self.write(register));
        Ok(())
    }
}

/// Code that is entered only at its start.
#[derive(Clone, Copy, Default)]
struct Stretch<const WORDS: usize> {
    /// `None` until it has been reached.
    state: Option<State<WORDS>>,
    is_waiting: bool,
}

/// For frames of up to `64 * WORDS` registers. Keeps its memory from one function to the next.
#[derive(Default)]
pub(super) struct Paths<const WORDS: usize> {
    /// For each instruction, one more than the index of the stretch that it starts, or zero.
    starts: Vec<u32>,
    stretches: Vec<Stretch<WORDS>>,
    waiting: BinaryHeap<Reverse<usize>>,
}

impl<const WORDS: usize> Paths<WORDS> {
    /// A state only ever loses or gains registers, so each stretch is gone through a bounded number of times.
    pub(super) async fn check(&mut self, function: &Function, pace: &mut Pace) -> Result<(), VerifyError> {
        let code = &function.code;
        self.stretches.clear();
        self.starts.clear();
        self.starts.resize(code.len(), 0);
        // Each piece starts one too, so that none is long.
        let split = |piece: Range<usize>| {
            self.start_stretch(piece.start);
            piece.filter_map(|pc| code[pc].target(pc)).for_each(|target| self.start_stretch(target));
            Ok(())
        };
        pace.in_pieces(code.len(), split).await?;
        self.reach(0, &State { written: Registers::below(function.parameters), ..State::default() });
        while let Some(Reverse(start)) = self.waiting.pop() {
            let last = self.go_through(function, start)?;
            pace.spend(2 * (last + 1 - start)).await;
        }
        Ok(())
    }

    fn start_stretch(&mut self, pc: usize) {
        if self.starts[pc] == 0 {
            self.stretches.push(Stretch::default());
            self.starts[pc] = self.stretches.len() as u32;
        }
    }

    fn reach(&mut self, pc: usize, state: &State<WORDS>) {
        let stretch = &mut self.stretches[self.starts[pc] as usize - 1];
        let joined = Some(stretch.state.map_or(*state, |known| state.join(known)));
        if std::mem::replace(&mut stretch.state, joined) != joined && !std::mem::replace(&mut stretch.is_waiting, true)
        {
            self.waiting.push(Reverse(pc));
        }
    }

    /// Gives the stretch's last instruction.
    fn go_through(&mut self, function: &Function, mut pc: usize) -> Result<usize, VerifyError> {
        let stretch = &mut self.stretches[self.starts[pc] as usize - 1];
        stretch.is_waiting = false;
        let mut state = stretch.state.expect("it has been reached");
        loop {
            let instruction = function.code[pc];
            state.advance(function, pc).map_err(|problem| VerifyError { problem, pc: Some(pc) })?;
            match (instruction.op, instruction.target(pc)) {
                (Op::ForLoop, Some(target)) => self.reach(target, &state.inside_loop(instruction.a)),
                (_, Some(target)) => self.reach(target, &state),
                (_, None) => {}
            }
            if instruction.op == Op::ForPrepare {
                state = state.inside_loop(instruction.a);
            }
            if !instruction.falls_through() {
                return Ok(pc);
            }
            if self.starts[pc + 1] != 0 {
                self.reach(pc + 1, &state);
                return Ok(pc);
            }
            pc += 1;
        }
    }
}
