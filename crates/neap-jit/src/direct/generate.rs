//! Writes the machine code of each operation.
//!
//! ```text
//! low | the function's own area | slots | padding | preserved registers | return address | high
//!     ^ RSP
//! ```
//! On this processor Cranelift's convention for tail calls is that of C, as long as no argument is on the stack.

use super::encode::*;
use super::liveness::Liveness;
use super::moves::Moves;
use super::operation::{Comparison, Edge, HOMES, Kind, Operand, Operation, Program, Test};
use super::registers::{Registers, VOLATILE};

const ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
/// Each is worth the cost of preserving it only once the others have proved too few.
const SPARE: [Register; 3] = [R12, R13, R15];
/// The most that ending a frame takes.
const DEPARTURE_BYTES: usize = 19;
/// A small part of the native stack that a driver allows itself.
const MAX_FRAME_BYTES: i32 = 16 << 10;
/// The least guard that a thread's stack has. A larger frame is touched as it is made, so that it cannot jump that.
const GUARD_BYTES: i64 = 4096;

struct Generator<'p> {
    program: &'p Program<'p>,
    registers: Registers<'p>,
    /// The room left for each end of the frame, which is not known until all is written, and whether a jump follows.
    departures: Vec<(usize, bool)>,
    /// The moves of branches that are taken, which go after all the blocks.
    detours: Vec<(Label, Moves, Label)>,
}

pub fn generate(program: &Program, liveness: &Liveness) -> Option<Vec<u8>> {
    let mut generator = Generator {
        program,
        registers: Registers::new(program, liveness, &SPARE),
        departures: Vec::new(),
        detours: Vec::new(),
    };
    generator.take_parameters();
    for block in 0..program.blocks.len() {
        generator.registers.begin_block(block);
        for operation in program.operations_of(block) {
            let register = generator.operation(block, operation);
            register.zip(operation.result).inspect(|&(register, result)| generator.registers.define(register, result));
            generator.registers.end_operation(operation);
        }
    }
    generator.finish()
}

impl Generator<'_> {
    fn take_parameters(&mut self) {
        for ((&parameter, home), passed_in) in self.program.parameters.iter().zip(HOMES).zip(ARGUMENTS) {
            match home {
                Some(home) => self.registers.assembler.copy(home.into(), passed_in.into()),
                None => self.registers.define(passed_in, parameter),
            }
        }
    }

    fn depart(&mut self, is_tail_call: bool) {
        self.departures.push((self.registers.assembler.leave_room(DEPARTURE_BYTES), is_tail_call));
    }

    /// Writes the detours, and then makes and ends the frame.
    fn finish(self) -> Option<Vec<u8>> {
        let Registers { mut assembler, frame_bytes, used, .. } = self.registers;
        for (label, moves, target) in self.detours {
            assembler.bind(label);
            moves.write(&mut assembler);
            assembler.jump(None, target);
        }
        let spare = SPARE.into_iter().filter(|register| used & register.bit() != 0);
        let preserved: Vec<Register> = HOMES.into_iter().flatten().chain(spare).collect();
        let above = 8 * (preserved.len() + 1);
        let size = ((frame_bytes as usize + above).next_multiple_of(16) - above) as i64;
        let [on_return, on_tail_call] = [false, true].map(|is_tail_call| {
            let mut end = Assembler::new(0, DEPARTURE_BYTES);
            end.arithmetic(Arithmetic::Add, Width::Word, RSP.into(), Source::Constant(size));
            preserved.iter().rev().for_each(|&register| end.pop(register));
            if is_tail_call {
                end.jump_to(RAX)
            } else {
                end.leave()
            }
            end.finish()
        });
        let mut body = assembler.finish();
        for (place, is_tail_call) in self.departures {
            let end = if is_tail_call { &on_tail_call } else { &on_return };
            body[place..][..DEPARTURE_BYTES][..end.len()].copy_from_slice(end);
        }
        let mut start = Assembler::new(0, DEPARTURE_BYTES + body.len());
        preserved.iter().for_each(|&register| start.push(register));
        for _ in 0..size / GUARD_BYTES {
            start.arithmetic(Arithmetic::Subtract, Width::Word, RSP.into(), Source::Constant(GUARD_BYTES));
            start.store(Width::Word, Place::Memory(RSP, 0), Source::Constant(0));
        }
        start.arithmetic(Arithmetic::Subtract, Width::Word, RSP.into(), Source::Constant(size % GUARD_BYTES));
        let mut code = start.finish();
        code.extend(body);
        (frame_bytes <= MAX_FRAME_BYTES).then_some(code)
    }

    /// Gives the register that holds the result.
    fn operation(&mut self, block: usize, operation: &Operation) -> Option<Register> {
        let operands = self.program.operands_of(operation);
        let gives_float = operation.result.is_some_and(|result| self.program.is_float(result));
        let registers = &mut self.registers;
        match operation.kind {
            Kind::Store(width) => {
                let (to, from) = (registers.place(operands[0], false), registers.source(operands[1]));
                registers.assembler.store(width, to, from);
            }
            Kind::AddToMemory => {
                let (to, change) = (registers.place(operands[0], false), registers.source(operands[1]));
                registers.assembler.arithmetic(Arithmetic::Add, Width::Word, to, change);
            }
            Kind::Call { takes_floats } => {
                self.pass_arguments(operands, takes_floats);
                self.registers.assembler.call(RAX);
                return Some(if gives_float { XMM0 } else { RAX });
            }
            Kind::TailCall => {
                self.pass_arguments(operands, false);
                self.depart(true);
            }
            Kind::Return => {
                self.pass_arguments(operands, false);
                self.depart(false);
            }
            Kind::Jump => {
                let edge = self.program.blocks[block].edges[0].as_ref().expect("a jump has an edge");
                let moves = registers.moves_along(edge);
                self.follow(block, edge, moves);
            }
            Kind::Branch(test) => self.branch(block, test, operands),
            kind => return Some(self.compute(kind, operands, gives_float)),
        }
        None
    }

    fn compute(&mut self, kind: Kind, operands: &[Operand], gives_float: bool) -> Register {
        let (registers, first) = (&mut self.registers, operands[0]);
        match kind {
            Kind::Copy => registers.take(first, gives_float),
            Kind::Widen(width) => {
                let (from, to) = (registers.place(first, false), registers.after(first, false));
                registers.assembler.load_unsigned(width, to, from);
                to
            }
            Kind::Arithmetic(operator) => {
                let (right, left) = (registers.source(operands[1]), registers.take(first, false));
                registers.assembler.arithmetic(operator, Width::Word, left.into(), right);
                left
            }
            Kind::Multiply => {
                let (right, left) = (registers.place(operands[1], false), registers.take(first, false));
                registers.assembler.multiply(left, right);
                left
            }
            Kind::MultiplyHigh => {
                self.on_rax_and_rcx(operands, RDX.bit()).one_operand(OneOperand::WideMultiply, RCX.into());
                RDX
            }
            Kind::Divide => {
                let assembler = self.on_rax_and_rcx(operands, RDX.bit());
                assembler.copy(RDX.into(), Source::Constant(0));
                assembler.one_operand(OneOperand::Divide, RCX.into());
                RAX
            }
            Kind::Magnitude => {
                let (original, negated) = (registers.register(first, false), registers.temporary(false));
                registers.assembler.copy(negated.into(), original.into());
                registers.assembler.one_operand(OneOperand::Negate, negated.into());
                registers.assembler.copy_if(Condition::NEGATIVE, negated, original.into());
                negated
            }
            Kind::Shift(shift, width) if let Operand::Constant(distance) = operands[1] => {
                let register = registers.take(first, false);
                registers.assembler.shift(shift, width, register, Some(distance as u8));
                register
            }
            Kind::Shift(shift, width) => {
                self.on_rax_and_rcx(operands, 0).shift(shift, width, RAX, None);
                RAX
            }
            Kind::Truth(test) => {
                let (condition, to) = (self.test(test, operands), self.registers.after(first, false));
                self.registers.assembler.set_if(condition, to);
                to
            }
            Kind::Select(test) => {
                let (condition, registers) = (self.test(test, operands), &mut self.registers);
                let (chosen, to) =
                    (registers.place(operands[2], gives_float), registers.take(operands[3], gives_float));
                registers.assembler.copy_if(condition, to, chosen);
                to
            }
            Kind::FloatArithmetic(operator) => {
                let (right, left) = (registers.place(operands[1], true), registers.take(first, true));
                registers.assembler.float_arithmetic(operator, left, right);
                left
            }
            Kind::FloatsEqual => {
                let (right, left) = (registers.place(operands[1], true), registers.source(first));
                let (to, assembler) = (registers.temporary(false), &mut registers.assembler);
                assembler.copy(FLOAT_SCRATCH.into(), left);
                assembler.mask_equal_floats(FLOAT_SCRATCH, right);
                assembler.copy(to.into(), FLOAT_SCRATCH.into());
                assembler.one_operand(OneOperand::Negate, to.into());
                to
            }
            Kind::Round(rounding) => {
                let register = registers.take(first, true);
                registers.assembler.round(rounding, register);
                register
            }
            Kind::ChangeSign(change) => {
                let register = registers.take(first, true);
                registers.assembler.change_sign(change, register);
                register
            }
            Kind::IntegerToFloat => {
                let (from, to) = (registers.place(first, false), registers.temporary(true));
                registers.assembler.integer_to_float(to, from);
                to
            }
            Kind::FloatToInteger => {
                let (from, to) = (registers.place(first, true), registers.temporary(false));
                registers.assembler.float_to_integer(to, from);
                to
            }
            _ => unreachable!("it has an effect"),
        }
    }

    fn on_rax_and_rcx(&mut self, operands: &[Operand], also_destroyed: u32) -> &mut Assembler {
        let destroyed = RAX.bit() | RCX.bit() | also_destroyed;
        self.registers.prepare([RAX, RCX].into_iter().zip(operands.iter().copied()), destroyed);
        &mut self.registers.assembler
    }

    /// The first operand goes in RAX.
    fn pass_arguments(&mut self, operands: &[Operand], are_floats: bool) {
        let wanted = operands.iter().enumerate().map(|(index, &operand)| match index.checked_sub(1) {
            None => (RAX, operand),
            Some(index) if are_floats => (Register(XMM0.0 + index as u8), operand),
            Some(index) => (ARGUMENTS[index], operand),
        });
        self.registers.prepare(wanted, VOLATILE);
    }

    fn test(&mut self, Test(comparison, condition): Test, operands: &[Operand]) -> Condition {
        let registers = &mut self.registers;
        match (comparison, operands[1]) {
            (Comparison::Bits(width), Operand::Constant(mask)) => {
                let place = registers.place(operands[0], false);
                registers.assembler.test_bits(width, place, mask as i32);
            }
            (Comparison::Bits(_), _) => unreachable!("a mask is a constant"),
            (Comparison::Integers(width), right) => {
                let (left, mut right) = (registers.place(operands[0], false), registers.source(right));
                if let (Place::Memory(..), Source::Place(memory @ Place::Memory(..))) = (left, right) {
                    registers.assembler.load_unsigned(width, SCRATCH, memory);
                    right = SCRATCH.into();
                }
                registers.assembler.arithmetic(Arithmetic::Compare, width, left, right);
            }
            (Comparison::Floats, right) => {
                let (left, right) = (registers.register(operands[0], true), registers.place(right, true));
                registers.assembler.compare_floats(left, right);
            }
        }
        condition
    }

    fn branch(&mut self, block: usize, test: Test, operands: &[Operand]) {
        let mut condition = self.test(test, operands);
        let [mut taken, mut followed] = self.program.blocks[block].edges.each_ref().map(|edge| {
            let edge = edge.as_ref().expect("a branch has two edges");
            (edge, self.registers.moves_along(edge))
        });
        // A loop's moves should not be far away, and after that it is best to go straight on.
        let rank =
            |(edge, moves): &(&Edge, Moves)| (edge.target <= block && !moves.is_empty(), edge.target == block + 1);
        if rank(&taken) > rank(&followed) {
            std::mem::swap(&mut taken, &mut followed);
            condition = condition.negated();
        }
        let mut label = Label(taken.0.target);
        if !taken.1.is_empty() {
            let target = std::mem::replace(&mut label, self.registers.assembler.new_label());
            self.detours.push((label, taken.1, target));
        }
        self.registers.assembler.jump(Some(condition), label);
        self.follow(block, followed.0, followed.1);
    }

    fn follow(&mut self, block: usize, edge: &Edge, moves: Moves) {
        moves.write(&mut self.registers.assembler);
        if edge.target != block + 1 {
            self.registers.assembler.jump(None, Label(edge.target));
        }
    }
}
