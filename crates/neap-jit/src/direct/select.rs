//! Picks operations for the IR's instructions.
//!
//! It goes backwards, so by D1 it meets every use of a value before the definition. What nothing has asked for by then
//! is left out: dead code, and the constants, loads and comparisons that have become part of their users.

use super::encode::{Arithmetic, Condition, FloatArithmetic, RSP, Rounding, Shift, SignChange, Width};
use super::operation::{Block, Comparison, Edge, HOMES, Kind, Operand, Operation, Program, Test, Word};
use super::order::{self, Edges};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I8, I32};
use cranelift_codegen::ir::{self, DataFlowGraph, Function, Inst, InstructionData, Opcode, Value};

#[derive(Clone, Copy, Default)]
struct Known {
    is_needed: bool,
    /// The run of instructions, with no store or call among them, in which it is defined.
    run: u32,
}

struct Selector<'f> {
    values: &'f DataFlowGraph,
    program: Program<'f>,
    positions: SecondaryMap<ir::Block, usize>,
    known: Vec<Known>,
    /// The run of the instruction at hand.
    run: u32,
}

pub fn select(function: &Function) -> Option<Program<'_>> {
    let (values, order) = (&function.dfg, order::lay_out(function));
    let program = Program {
        values,
        parameters: values.block_params(order[0].0),
        blocks: vec![Block::default(); order.len()],
        operations: Vec::with_capacity(values.num_insts()),
        operands: Vec::with_capacity(2 * values.num_insts()),
        reserved_bytes: match function.sized_stack_slots.values().as_slice() {
            [only] => only.size as i32,
            _ => return None,
        },
    };
    let (positions, known) = (SecondaryMap::new(), vec![Known::default(); values.num_values()]);
    let mut selector = Selector { values, program, positions, known, run: 0 };
    order.iter().enumerate().for_each(|(position, (block, _))| selector.positions[*block] = position);
    let (mut instructions, mut run) = (Vec::new(), 0);
    for (position, &(block, edges)) in order.iter().enumerate().rev() {
        run += 1;
        for inst in function.layout.block_insts(block) {
            let (opcode, result) = (values.insts[inst].opcode(), values.inst_results(inst).first().copied());
            let has_effect = opcode.is_terminator() || opcode.is_call() || opcode.can_store();
            result.inspect(|&result| selector.known(result).run = run);
            instructions.push((inst, result, has_effect, run));
            run += u32::from(has_effect);
        }
        let first = selector.program.operations.len();
        while let Some((inst, result, has_effect, run)) = instructions.pop() {
            let result = result.filter(|&result| selector.known(result).is_needed);
            if has_effect || result.is_some() {
                let start = selector.program.operands.len();
                selector.run = run;
                let kind = selector.instruction(inst)?;
                if matches!(kind, Kind::Jump | Kind::Branch(_)) {
                    selector.edges(position, edges);
                }
                let operands = start..selector.program.operands.len();
                selector.program.operations.push(Operation { kind, result, operands });
            }
        }
        let needed = values.block_params(block).iter().copied().filter(|&value| selector.known(value).is_needed);
        selector.program.blocks[position].parameters = needed.collect();
        selector.program.blocks[position].operations = first..selector.program.operations.len();
    }
    Some(selector.program)
}

fn condition_of(code: IntCC) -> Condition {
    match code {
        IntCC::Equal => Condition::EQUAL,
        IntCC::SignedLessThan => Condition::LESS,
        IntCC::SignedGreaterThan => Condition::GREATER,
        IntCC::UnsignedLessThan => Condition::BELOW,
        IntCC::UnsignedGreaterThan => Condition::ABOVE,
        _ => condition_of(code.complement()).negated(),
    }
}

impl Selector<'_> {
    fn known(&mut self, value: Value) -> &mut Known {
        &mut self.known[value.as_u32() as usize]
    }

    fn definition(&self, value: Value) -> Option<InstructionData> {
        self.values.value_def(value).inst().map(|inst| self.values.insts[inst])
    }

    fn width(&self, value: Value) -> Width {
        match self.values.value_type(value) {
            I8 => Width::Byte,
            I32 => Width::Half,
            _ => Width::Word,
        }
    }

    /// A narrow one has no sign, but for an `I32`, whose instructions take it with one.
    fn constant(&self, value: Value) -> Option<i64> {
        match self.definition(value)? {
            InstructionData::UnaryImm { imm, .. } if self.width(value) == Width::Half => Some(imm.bits() as i32 as i64),
            InstructionData::UnaryImm { imm, .. } => Some(imm.bits()),
            InstructionData::UnaryIeee64 { imm, .. } => Some(imm.bits() as i64),
            InstructionData::Unary { opcode: Opcode::Uextend, arg } if self.width(arg) == Width::Byte => {
                self.constant(arg)
            }
            _ => None,
        }
    }

    /// If the value is `opcode` of another and a constant of 32 bits.
    fn with_constant(&self, value: Value, opcode: Opcode) -> Option<(Value, i32)> {
        match self.definition(value)? {
            InstructionData::Binary { opcode: actual, args: [left, right] } if actual == opcode => {
                Some((left, self.constant(right)?.try_into().ok()?))
            }
            _ => None,
        }
    }

    fn word(&self, value: Value) -> Word {
        let home = self.program.parameters.iter().zip(HOMES).find(|(parameter, _)| **parameter == value);
        home.and_then(|(_, home)| home).map_or(Word::Value(value), Word::Fixed)
    }

    /// A value's base and offset, where adding them costs no register.
    fn fixed_address(&self, value: Value) -> Option<(Word, i32)> {
        if let InstructionData::StackAddr { offset, .. } = self.definition(value)? {
            return Some((Word::Fixed(RSP), offset.into()));
        }
        let (base, offset) = self.with_constant(value, Opcode::Iadd)?;
        matches!(self.word(base), Word::Fixed(_)).then(|| (self.word(base), offset))
    }

    fn memory(&self, pointer: Value, offset: i32) -> Operand {
        let (base, start) = self.fixed_address(pointer).unwrap_or((self.word(pointer), 0));
        Operand::Memory(base, start + offset)
    }

    /// The place that the value was loaded from, if it is still there and nothing later wants it in a register.
    fn loaded_from(&self, value: Value) -> Option<Operand> {
        let known = self.known[value.as_u32() as usize];
        if known.is_needed || known.run != self.run {
            return None;
        }
        let InstructionData::Load { opcode: Opcode::Load, arg, offset, .. } = self.definition(value)? else {
            return None;
        };
        Some(self.memory(arg, offset.into()))
    }

    fn operand(&self, value: Value) -> Operand {
        let address = || self.fixed_address(value).map(|(base, offset)| Operand::Address(base, offset));
        self.constant(value).map(Operand::Constant).or_else(address).unwrap_or(Operand::Word(self.word(value)))
    }

    /// For an instruction that reads no more than the value's own width.
    fn operand_or_load(&self, value: Value) -> Operand {
        self.loaded_from(value).unwrap_or_else(|| self.operand(value))
    }

    /// For one of several moves, which read whole words and may overwrite any register that is not fixed.
    fn moved(&self, value: Value) -> Operand {
        match self.loaded_from(value) {
            Some(memory @ Operand::Memory(Word::Fixed(_), _)) if self.width(value) == Width::Word => memory,
            _ => self.operand(value),
        }
    }

    fn add(&mut self, operand: Operand) {
        operand.value().inspect(|&value| self.known(value).is_needed = true);
        self.program.operands.push(operand);
    }

    fn with<const N: usize>(&mut self, kind: Kind, operands: [Operand; N]) -> Kind {
        operands.into_iter().for_each(|operand| self.add(operand));
        kind
    }

    fn on(&mut self, kind: Kind, values: &[Value]) -> Kind {
        values.iter().for_each(|&value| self.add(self.operand(value)));
        kind
    }

    fn moving(&mut self, kind: Kind, values: &[Value]) -> Kind {
        values.iter().for_each(|&value| self.add(self.moved(value)));
        kind
    }

    fn edges(&mut self, position: usize, edges: Edges) {
        let values = self.values;
        self.program.blocks[position].edges = edges.map(|edge| {
            let block = edge?.block(&values.value_lists);
            let (target, start) = (self.positions[block], self.program.operands.len());
            let is_backward = target <= position;
            self.program.blocks[target].has_later_predecessor |= is_backward;
            for (&parameter, argument) in values.block_params(block).iter().zip(edge?.args(&values.value_lists)) {
                // The uses of an earlier block's parameters are not all known yet.
                self.known(parameter).is_needed |= is_backward;
                if self.known(parameter).is_needed {
                    self.add(self.moved(argument.as_value().expect("only values are passed")));
                }
            }
            Some(Edge { target, arguments: start..self.program.operands.len() })
        });
    }

    /// Adds the two operands of a test that passes if `value` is not zero.
    fn test(&mut self, value: Value) -> Test {
        match self.definition(value) {
            Some(InstructionData::IntCompare { args: [left, right], cond, .. }) => self.compare(cond, left, right),
            Some(InstructionData::FloatCompare { args, cond, .. }) if let Some(test) = self.order(cond, args) => test,
            _ => self.compare_with_zero(Condition::EQUAL.negated(), value),
        }
    }

    fn compare(&mut self, code: IntCC, left: Value, right: Value) -> Test {
        match (self.constant(left), self.constant(right)) {
            (Some(_), None) => return self.compare(code.swap_args(), right, left),
            (_, Some(0)) if matches!(code, IntCC::Equal | IntCC::NotEqual) => {
                return self.compare_with_zero(condition_of(code), left);
            }
            _ => {}
        }
        self.add(self.operand_or_load(left));
        self.add(self.operand_or_load(right));
        Test(Comparison::Integers(self.width(left)), condition_of(code))
    }

    fn compare_with_zero(&mut self, condition: Condition, value: Value) -> Test {
        let width = self.width(value);
        let (comparison, value, constant) = match self.with_constant(value, Opcode::Band) {
            Some((masked, mask)) => (Comparison::Bits(width), masked, mask),
            None => (Comparison::Integers(width), value, 0),
        };
        self.add(self.operand_or_load(value));
        self.add(Operand::Constant(constant.into()));
        Test(comparison, condition)
    }

    /// Only "above" is false for a NaN.
    fn order(&mut self, code: FloatCC, [left, right]: [Value; 2]) -> Option<Test> {
        let condition = match code {
            FloatCC::GreaterThan => Condition::ABOVE,
            FloatCC::GreaterThanOrEqual => Condition::BELOW.negated(),
            FloatCC::LessThan | FloatCC::LessThanOrEqual => return self.order(code.swap_args(), [right, left]),
            _ => return None,
        };
        self.add(self.operand(left));
        self.add(self.operand(right));
        Some(Test(Comparison::Floats, condition))
    }

    fn store(&mut self, width: Width, value: Value, to: Operand) -> Kind {
        match self.with_constant(value, Opcode::Iadd) {
            Some((old, change)) if width == Width::Word && self.loaded_from(old) == Some(to) => {
                self.with(Kind::AddToMemory, [to, Operand::Constant(change.into())])
            }
            _ => self.with(Kind::Store(width), [to, self.operand(value)]),
        }
    }

    /// Adds the instruction's operands, and gives what to do with them.
    fn instruction(&mut self, inst: Inst) -> Option<Kind> {
        let (data, arguments) = (self.values.insts[inst], self.values.inst_args(inst));
        let (result, offset) = (|| self.values.first_result(inst), data.load_store_offset().unwrap_or(0));
        let is_word = arguments.first().is_some_and(|&first| self.width(first) == Width::Word);
        let plain = match data.opcode() {
            Opcode::Iconst | Opcode::F64const | Opcode::StackAddr => {
                return Some(self.with(Kind::Copy, [self.operand(result())]));
            }
            Opcode::GetStackPointer => return Some(self.with(Kind::Copy, [Operand::Word(Word::Fixed(RSP))])),
            Opcode::Load | Opcode::Uload32 => {
                let width = if data.opcode() == Opcode::Load { self.width(result()) } else { Width::Half };
                let kind = if width == Width::Word { Kind::Copy } else { Kind::Widen(width) };
                return Some(self.with(kind, [self.memory(arguments[0], offset)]));
            }
            Opcode::Store | Opcode::Istore32 => {
                let width = if data.opcode() == Opcode::Store { self.width(arguments[0]) } else { Width::Half };
                return Some(self.store(width, arguments[0], self.memory(arguments[1], offset)));
            }
            Opcode::Uextend => {
                return Some(self.with(Kind::Widen(self.width(arguments[0])), [self.operand_or_load(arguments[0])]));
            }
            Opcode::Iadd if let Some((base, offset)) = self.with_constant(result(), Opcode::Iadd) => {
                return Some(self.with(Kind::Copy, [Operand::Address(self.word(base), offset)]));
            }
            Opcode::Bnot => {
                let operands = [self.operand(arguments[0]), Operand::Constant(-1)];
                return Some(self.with(Kind::Arithmetic(Arithmetic::Xor), operands));
            }
            Opcode::Fcmp if data.fp_cond_code() == Some(FloatCC::Equal) => Kind::FloatsEqual,
            Opcode::Fcmp => return self.order(data.fp_cond_code()?, arguments.try_into().ok()?).map(Kind::Truth),
            Opcode::Icmp => return Some(Kind::Truth(self.test(result()))),
            Opcode::Brif => return Some(Kind::Branch(self.test(arguments[0]))),
            Opcode::Select => {
                let test = self.test(arguments[0]);
                return Some(self.on(Kind::Select(test), &arguments[1..]));
            }
            Opcode::Umax => Kind::Select(self.compare(IntCC::UnsignedGreaterThan, arguments[0], arguments[1])),
            Opcode::CallIndirect => {
                let takes_floats = self.values.value_type(*arguments.last()?) == F64;
                return Some(self.moving(Kind::Call { takes_floats }, arguments));
            }
            Opcode::ReturnCallIndirect => return Some(self.moving(Kind::TailCall, arguments)),
            Opcode::Return => Kind::Return,
            Opcode::Jump => Kind::Jump,
            Opcode::Bitcast | Opcode::Ireduce => Kind::Copy,
            Opcode::Iadd => Kind::Arithmetic(Arithmetic::Add),
            Opcode::Isub => Kind::Arithmetic(Arithmetic::Subtract),
            Opcode::Band => Kind::Arithmetic(Arithmetic::And),
            Opcode::Bor => Kind::Arithmetic(Arithmetic::Or),
            Opcode::Bxor => Kind::Arithmetic(Arithmetic::Xor),
            Opcode::Imul => Kind::Multiply,
            Opcode::Umulhi if is_word => Kind::MultiplyHigh,
            Opcode::Udiv if is_word => Kind::Divide,
            Opcode::Iabs if is_word => Kind::Magnitude,
            Opcode::Ishl | Opcode::Ushr | Opcode::Sshr if self.width(arguments[0]) == Width::Byte => return None,
            Opcode::Ishl => Kind::Shift(Shift::Left, self.width(arguments[0])),
            Opcode::Ushr => Kind::Shift(Shift::Right, self.width(arguments[0])),
            Opcode::Sshr => Kind::Shift(Shift::SignedRight, self.width(arguments[0])),
            Opcode::Fadd => Kind::FloatArithmetic(FloatArithmetic::Add),
            Opcode::Fsub => Kind::FloatArithmetic(FloatArithmetic::Subtract),
            Opcode::Fmul => Kind::FloatArithmetic(FloatArithmetic::Multiply),
            Opcode::Fdiv => Kind::FloatArithmetic(FloatArithmetic::Divide),
            Opcode::Sqrt => return Some(self.on(Kind::FloatArithmetic(FloatArithmetic::Root), &[arguments[0]; 2])),
            Opcode::Floor => Kind::Round(Rounding::Down),
            Opcode::Ceil => Kind::Round(Rounding::Up),
            Opcode::Fabs => Kind::ChangeSign(SignChange::Clear),
            Opcode::Fneg => Kind::ChangeSign(SignChange::Flip),
            Opcode::FcvtFromSint if is_word => Kind::IntegerToFloat,
            // The translation uses the result only for a float that is in range.
            Opcode::FcvtToSintSat => Kind::FloatToInteger,
            _ => return None,
        };
        Some(self.on(plain, arguments))
    }
}
