//! A function as a row of operations that are close to machine instructions, on values that have no place yet.

use super::encode::{self, Arithmetic, Condition, FloatArithmetic, Register, Rounding, Shift, SignChange, Width};
use cranelift_codegen::ir::{DataFlowGraph, Value, types::F64};
use std::ops::Range;

/// The registers that keep the parameters `vm`, `base`, `way` and `links` all through the function.
pub const HOMES: [Option<Register>; 4] = [Some(encode::RBX), Some(encode::RBP), None, Some(encode::R14)];

#[derive(Clone, Copy, PartialEq)]
pub enum Word {
    /// The stack pointer, or one of [`HOMES`].
    Fixed(Register),
    Value(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Word(Word),
    Constant(i64),
    /// What is in memory there.
    Memory(Word, i32),
    Address(Word, i32),
}

impl Operand {
    pub fn value(self) -> Option<Value> {
        match self {
            Operand::Word(Word::Value(value))
            | Operand::Memory(Word::Value(value), _)
            | Operand::Address(Word::Value(value), _) => Some(value),
            _ => None,
        }
    }
}

/// How the first two operands set the flags.
#[derive(Clone, Copy)]
pub enum Comparison {
    Integers(Width),
    /// The second is a constant mask of 32 bits.
    Bits(Width),
    Floats,
}

#[derive(Clone, Copy)]
pub struct Test(pub Comparison, pub Condition);

#[derive(Clone, Copy)]
pub enum Kind {
    Copy,
    /// Widens with zeros.
    Widen(Width),
    /// To the first operand.
    Store(Width),
    AddToMemory,
    Arithmetic(Arithmetic),
    Multiply,
    MultiplyHigh,
    Divide,
    Magnitude,
    Shift(Shift, Width),
    Truth(Test),
    /// The third operand if the test passes, and otherwise the fourth.
    Select(Test),
    FloatArithmetic(FloatArithmetic),
    FloatsEqual,
    Round(Rounding),
    ChangeSign(SignChange),
    IntegerToFloat,
    FloatToInteger,
    /// The function, then its arguments, which are all floats or all words.
    Call {
        takes_floats: bool,
    },
    TailCall,
    Return,
    /// These two end with the arguments of their block's edges. A branch takes the first edge if its test passes.
    Jump,
    Branch(Test),
}

pub struct Operation {
    pub kind: Kind,
    pub result: Option<Value>,
    /// In [`Program::operands`].
    pub operands: Range<usize>,
}

#[derive(Clone)]
pub struct Edge {
    pub target: usize,
    /// In [`Program::operands`], one for each of the target's parameters.
    pub arguments: Range<usize>,
}

#[derive(Clone, Default)]
pub struct Block {
    /// In [`Program::operations`], last first.
    pub operations: Range<usize>,
    /// Those that are used.
    pub parameters: Vec<Value>,
    pub edges: [Option<Edge>; 2],
    /// It is a loop's head, or a rare path joins it.
    pub has_later_predecessor: bool,
}

impl Block {
    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.edges.iter().flatten().map(|edge| edge.target)
    }
}

pub struct Program<'f> {
    pub values: &'f DataFlowGraph,
    pub parameters: &'f [Value],
    /// In the order in which they are laid out (D1).
    pub blocks: Vec<Block>,
    pub operations: Vec<Operation>,
    pub operands: Vec<Operand>,
    /// The bottom of the frame, which the function itself uses.
    pub reserved_bytes: i32,
}

impl Program<'_> {
    pub fn operations_of(&self, block: usize) -> impl Iterator<Item = &Operation> {
        self.operations[self.blocks[block].operations.clone()].iter().rev()
    }

    pub fn operands_of(&self, operation: &Operation) -> &[Operand] {
        &self.operands[operation.operands.clone()]
    }

    pub fn values_read_by(&self, operation: &Operation) -> impl Iterator<Item = Value> {
        self.operands_of(operation).iter().filter_map(|operand| operand.value())
    }

    pub fn is_float(&self, value: Value) -> bool {
        self.values.value_type(value) == F64
    }
}
