//! Code generation: the function being built, its instructions, registers and constants.
//!
//! G1. Variables hold the registers below `variable_registers`. Temporaries hold those from there to `free`, and are
//!     released in the reverse of the order in which they were reserved.
//! G2. The last instruction may absorb the next one only if `fence` is not between them.

mod jumps;
mod labels;
mod operators;
mod scope;
mod table;
mod value;

pub use jumps::Jumps;
pub use labels::{Goto, Label};
pub use operators::{Binary, Unary};
pub use scope::{Attribute, Variable};
pub use table::Constructor;
pub use value::{Literal, Place, Value};

use crate::bytecode::{Instruction, MAX_SHORT_STRING, Op};
use crate::compiler::Compiler;
use crate::error::Result;
use crate::number::Number;
use crate::symbols::{ConstantSlot, Symbol};
use crate::{Constant, Function};
use hashbrown::HashMap;
use std::sync::Arc;

/// Keeps every count of registers below `MULTI`.
const MAX_REGISTERS: usize = 254;

#[derive(Default)]
pub struct Builder {
    pub output: Function,
    pub free: u8,
    pub variable_registers: u8,
    /// To-be-closed variables in scope.
    pub closing_variables: u32,
    /// The latest position that is, or may become, a jump target (G2).
    fence: usize,
    first_variable: usize,
    first_declared: usize,
    first_label: usize,
    blocks: Vec<scope::Block>,
    /// The variable that each upvalue stands for.
    captured: Vec<u32>,
    /// The `Return`s that so far have nothing to close.
    plain_returns: Vec<usize>,
    /// Constants other than strings, by kind and bits.
    scalars: HashMap<(u8, u64), u32>,
    /// What the enclosing functions had noted in the symbols that this one uses as constants.
    displaced_slots: Vec<(Symbol, ConstantSlot)>,
}

impl Compiler<'_> {
    pub fn open_function(&mut self, first_line: u32) {
        let output = Function { source: Some(Arc::clone(&self.chunk_name)), first_line, ..Function::default() };
        let mut function = Builder {
            output,
            first_variable: self.variables.len(),
            first_declared: self.declared.len(),
            first_label: self.labels.len(),
            ..Builder::default()
        };
        // Skips the first few doublings, which most functions would go through.
        function.output.code.reserve(32);
        function.output.lines.reserve(32);
        function.output.frame_size = 2;
        self.enclosing.push(std::mem::replace(&mut self.function, function));
        self.open_block();
    }

    pub fn close_function(&mut self) -> Result<Arc<Function>> {
        self.emit_return(0, 0);
        self.check_code_size()?;
        let block = self.end_scope();
        self.reject_waiting_gotos(block.first_goto)?;
        let enclosing = self.enclosing.pop().expect("a function is open");
        let Builder { mut output, displaced_slots, .. } = std::mem::replace(&mut self.function, enclosing);
        for (symbol, slot) in displaced_slots {
            self.lexer.symbols[symbol].constant = slot;
        }
        jumps::thread(&mut output.code);
        output.code.shrink_to_fit();
        output.lines.shrink_to_fit();
        output.constants.shrink_to_fit();
        output.upvalues.shrink_to_fit();
        Ok(Arc::new(output))
    }

    pub fn pc(&self) -> usize {
        self.function.output.code.len()
    }

    pub fn instruction(&mut self, pc: usize) -> &mut Instruction {
        &mut self.function.output.code[pc]
    }

    pub fn emit(&mut self, op: Op, a: u8, b: u8, c: u8, k: u32) -> usize {
        let pc = self.pc();
        self.function.output.code.push(Instruction { op, a, b, c, jump: 0, k });
        self.function.output.lines.push(self.lexer.previous_line);
        pc
    }

    /// Moves the last instruction to `line`.
    pub fn set_line(&mut self, line: u32) {
        *self.function.output.lines.last_mut().expect("an instruction was emitted") = line;
    }

    pub fn emit_return(&mut self, first: u8, count: u8) {
        let pc = self.emit(Op::Return, first, count, 0, 0);
        self.function.plain_returns.push(pc);
    }

    /// The last instruction, if it is an `op` that can absorb the next one (G2).
    fn extensible(&mut self, op: Op) -> Option<&mut Instruction> {
        let is_fenced = self.function.fence == self.pc();
        self.function.output.code.last_mut().filter(|last| !is_fenced && last.op == op)
    }

    fn load_nil(&mut self, first: u8, count: u8) {
        match self.extensible(Op::LoadNil) {
            Some(last) if last.a + last.b == first => last.b += count,
            _ => _ = self.emit(Op::LoadNil, first, count, 0, 0),
        }
    }

    /// Makes the frame at least `size` registers.
    pub fn cover(&mut self, size: usize) -> Result<()> {
        if size > MAX_REGISTERS {
            return Err(self.lexer.error_near("function or expression needs too many registers"));
        }
        self.function.output.frame_size = self.function.output.frame_size.max(size as u8);
        Ok(())
    }

    /// Takes `count` temporaries, and gives the first.
    pub fn reserve(&mut self, count: usize) -> Result<u8> {
        let first = self.function.free;
        self.cover(usize::from(first) + count)?;
        self.function.free += count as u8;
        Ok(first)
    }

    /// Gives back one temporary, unless `register` is a variable (G1).
    fn release(&mut self, register: u8) {
        self.function.free -= u8::from(register >= self.function.variable_registers);
    }

    pub fn is_short(&self, string: Symbol) -> bool {
        self.lexer.symbols[string].text.len() <= MAX_SHORT_STRING
    }

    fn string_constant(&mut self, string: Symbol) -> u32 {
        let depth = self.enclosing.len() as u32;
        let entry = &mut self.lexer.symbols[string];
        if entry.constant.depth != depth {
            let constants = &mut self.function.output.constants;
            self.function.displaced_slots.push((string, entry.constant));
            entry.constant = ConstantSlot { depth, index: constants.len() as u32 };
            constants.push(Constant::String(Arc::clone(&entry.text)));
        }
        entry.constant.index
    }

    fn constant(&mut self, literal: Literal) -> u32 {
        let (key, constant) = match literal {
            Literal::String(string) => return self.string_constant(string),
            Literal::Nil => ((0, 0), Constant::Nil),
            Literal::Boolean(truth) => ((1, truth.into()), Constant::Boolean(truth)),
            Literal::Number(Number::Integer(integer)) => ((2, integer as u64), Constant::Integer(integer)),
            Literal::Number(Number::Float(float)) => ((3, float.to_bits()), Constant::Float(float)),
        };
        let constants = &mut self.function.output.constants;
        *self.function.scalars.entry(key).or_insert_with(|| {
            constants.push(constant);
            constants.len() as u32 - 1
        })
    }
}
