//! `goto`, `break` and labels.
//!
//! Whether a forward `goto` leaves a captured variable behind is not known until that variable's block ends. So the
//! `Close` stands at the label, where it does no harm to code that arrives another way.

use super::Jumps;
use super::scope::Block;
use crate::bytecode::Op;
use crate::compiler::Compiler;
use crate::error::Result;
use crate::symbols::Symbol;

pub struct Label {
    name: Symbol,
    line: u32,
    pc: usize,
    /// Registers that hold variables there.
    registers: u8,
    /// The label of the same name in an enclosing function.
    shadowed: Option<u32>,
}

/// A forward `goto`.
#[derive(Clone, Copy)]
pub struct Goto {
    name: Symbol,
    line: u32,
    /// `None` once it has found its label.
    jumps: Option<Jumps>,
    /// The variables that were in scope at the `goto` and still are.
    variables: usize,
    needs_close: bool,
    /// The `goto` before it that waits for the same name.
    earlier: Option<u32>,
}

/// What a label needs to know of the `goto`s that reach it.
#[derive(Default)]
pub struct Arrivals {
    pub needs_close: bool,
    /// The first in the source, which has the fewest variables in scope.
    first: Option<Goto>,
}

impl Compiler<'_> {
    fn visible_label(&self, name: Symbol) -> Option<&Label> {
        let index = self.lexer.symbols[name].label? as usize;
        (index >= self.function.first_label).then(|| &self.labels[index])
    }

    pub fn goto(&mut self, name: Symbol, line: u32) {
        if let Some(&Label { pc, registers, .. }) = self.visible_label(name) {
            // Code further down may yet capture these variables, and then jump up to here.
            if self.function.variable_registers > registers {
                self.emit(Op::Close, registers, 0, 0, 0);
            }
            self.emit_backward(Op::Loop, registers, pc);
        } else {
            let jump = self.emit_jump(Op::Jump, 0);
            self.wait_for_label(name, line, jump);
        }
    }

    pub fn wait_for_label(&mut self, name: Symbol, line: u32, jumps: Jumps) {
        let earlier = self.lexer.symbols[name].goto.replace(self.gotos.len() as u32);
        let variables = self.variables.len();
        self.gotos.push(Goto { name, line, jumps: Some(jumps), variables, needs_close: false, earlier });
    }

    /// A label that ends its block is outside the scope of the block's variables.
    pub fn define_label(&mut self, name: Symbol, line: u32, ends_block: bool) -> Result<()> {
        if let Some(other) = self.visible_label(name) {
            let name = self.lexer.symbols.name(name);
            return Err(self.lexer.error(&format!("label '{name}' already defined on line {}", other.line)));
        }
        let block = self.innermost_block();
        let (variables, registers) = match ends_block {
            true => (block.first_variable, block.first_register),
            false => (self.variables.len(), self.function.variable_registers),
        };
        let arrivals = self.land_gotos(name, block.first_goto);
        if let Some(goto) = arrivals.first.filter(|goto| goto.variables < variables) {
            let symbols = &self.lexer.symbols;
            let (label, local) = (symbols.name(name), symbols.name(self.variables[goto.variables].name));
            let problem = format!("<goto {label}> at line {} jumps into the scope of local '{local}'", goto.line);
            return Err(self.lexer.error(&problem));
        }
        if arrivals.needs_close {
            self.emit(Op::Close, registers, 0, 0, 0);
        }
        let pc = self.mark_target();
        let shadowed = self.lexer.symbols[name].label.replace(self.labels.len() as u32);
        self.labels.push(Label { name, line, pc, registers, shadowed });
        Ok(())
    }

    /// Aims the `goto`s to `name`, from `first_goto` on, at the next instruction.
    pub(super) fn land_gotos(&mut self, name: Symbol, first_goto: usize) -> Arrivals {
        let mut arrivals = Arrivals::default();
        while let Some(index) = self.lexer.symbols[name].goto.filter(|&index| index as usize >= first_goto) {
            let goto = self.gotos[index as usize];
            self.gotos[index as usize].jumps = None;
            self.lexer.symbols[name].goto = goto.earlier;
            self.land(goto.jumps.expect("only waiting gotos are linked"));
            arrivals = Arrivals { needs_close: arrivals.needs_close || goto.needs_close, first: Some(goto) };
        }
        arrivals
    }

    /// Hands the `goto`s of a block that has ended to the block around it.
    pub(super) fn move_gotos_out(&mut self, block: Block, block_needs_close: bool) {
        while self.gotos.len() > block.first_goto && self.gotos.pop_if(|goto| goto.jumps.is_none()).is_some() {}
        for goto in &mut self.gotos[block.first_goto..] {
            goto.needs_close |= block_needs_close && goto.variables > block.first_variable;
            goto.variables = block.first_variable;
        }
    }

    pub(super) fn forget_labels(&mut self, first_label: usize) {
        for label in self.labels.drain(first_label..) {
            self.lexer.symbols[label.name].label = label.shadowed;
        }
    }

    /// At the end of a function.
    pub(super) fn reject_waiting_gotos(&mut self, first_goto: usize) -> Result<()> {
        let Some(Goto { name, line, .. }) = self.gotos.drain(first_goto..).find(|goto| goto.jumps.is_some()) else {
            return Ok(());
        };
        Err(self.lexer.error(&match name == self.break_name {
            true => format!("break outside loop at line {line}"),
            false => format!("no visible label '{}' for <goto> at line {line}", self.lexer.symbols.name(name)),
        }))
    }
}
