//! Blocks, variables and upvalues.

use super::{Builder, Literal, Place};
use crate::bytecode::Op;
use crate::compiler::Compiler;
use crate::error::Result;
use crate::symbols::Symbol;
use crate::{Capture, Local, Upvalue};
use std::sync::Arc;

const MAX_VARIABLES: usize = 200;
const MAX_UPVALUES: usize = 255;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    None,
    Const,
    Close,
}

#[derive(Clone, Copy)]
enum Storage {
    /// `local` is its entry in the function's `locals`.
    Register { register: u8, local: usize },
    /// A `<const>` whose value is known now.
    Literal(Literal),
}

pub struct Variable {
    pub(super) name: Symbol,
    attribute: Attribute,
    storage: Storage,
    /// The depth of the function that declares it.
    depth: usize,
    is_captured: bool,
    /// The variable of the same name that this one hides.
    shadowed: Option<u32>,
}

impl Variable {
    fn needs_close(&self) -> bool {
        self.is_captured || self.attribute == Attribute::Close
    }
}

/// The height of each stack when the block began.
#[derive(Clone, Copy)]
pub struct Block {
    pub first_variable: usize,
    pub first_register: u8,
    pub first_label: usize,
    pub first_goto: usize,
}

impl Compiler<'_> {
    /// Opens the main function, inside a scope that holds only `_ENV`.
    pub fn open_main_function(&mut self) -> Result<()> {
        self.reserve(1)?;
        self.bind_register(self.environment_name, Attribute::None);
        self.open_function(0);
        self.resolve(self.environment_name).map(drop)
    }

    pub fn open_block(&mut self) {
        self.function.blocks.push(Block {
            first_variable: self.variables.len(),
            first_register: self.function.variable_registers,
            first_label: self.labels.len(),
            first_goto: self.gotos.len(),
        });
    }

    pub(super) fn innermost_block(&self) -> Block {
        *self.function.blocks.last().expect("a block is open")
    }

    fn block_needs_close(&self) -> bool {
        self.variables[self.innermost_block().first_variable..].iter().any(Variable::needs_close)
    }

    /// Closes the innermost block's variables, if any of them needs it.
    pub fn emit_block_close(&mut self) {
        if self.block_needs_close() {
            self.emit(Op::Close, self.innermost_block().first_register, 0, 0, 0);
        }
    }

    pub fn close_block(&mut self) {
        self.leave_block(false);
    }

    /// Closes the block that `break` leaves.
    pub fn close_loop(&mut self) {
        self.leave_block(true);
    }

    fn leave_block(&mut self, is_loop: bool) {
        let needs_close = self.block_needs_close();
        let block = self.end_scope();
        let break_needs_close = is_loop && self.land_gotos(self.break_name, block.first_goto).needs_close;
        if needs_close || break_needs_close {
            self.emit(Op::Close, block.first_register, 0, 0, 0);
        }
        self.move_gotos_out(block, needs_close);
    }

    /// Takes the innermost block's variables and labels out of scope.
    pub(super) fn end_scope(&mut self) -> Block {
        let function = &mut self.function;
        let block = function.blocks.pop().expect("a block is open");
        for variable in self.variables.drain(block.first_variable..).rev() {
            self.lexer.symbols[variable.name].variable = variable.shadowed;
            function.closing_variables -= u32::from(variable.attribute == Attribute::Close);
            let Storage::Register { local, .. } = variable.storage else { continue };
            let local = &mut function.output.locals[local];
            local.end = function.output.code.len() as u32;
            // Only now is it known: in a loop, a closure may be made before a `return` that stands above it.
            while variable.needs_close()
                && let Some(pc) = function.plain_returns.pop_if(|pc| *pc >= local.start as usize)
            {
                function.output.code[pc].c = 1;
            }
        }
        function.variable_registers = block.first_register;
        function.free = block.first_register;
        self.forget_labels(block.first_label);
        block
    }

    /// Names a variable that `activate` will bring into scope.
    pub fn declare(&mut self, name: Symbol) -> Result<()> {
        if self.variables.len() - self.function.first_variable + self.declared_count() >= MAX_VARIABLES {
            return Err(self.limit_error(&self.function, "local variables", MAX_VARIABLES));
        }
        self.declared.push((name, Attribute::None));
        Ok(())
    }

    pub fn declared_count(&self) -> usize {
        self.declared.len() - self.function.first_declared
    }

    /// Sets the attribute of the variable that was declared last.
    pub fn set_attribute(&mut self, attribute: Attribute) {
        self.declared.last_mut().expect("a variable was declared").1 = attribute;
    }

    /// Brings the first `count` declared variables into scope, in the lowest temporaries.
    pub fn activate(&mut self, count: usize) {
        let range = self.function.first_declared..self.function.first_declared + count;
        for index in range.clone() {
            let (name, attribute) = self.declared[index];
            self.bind_register(name, attribute);
        }
        self.declared.drain(range);
    }

    /// Brings the one declared variable into scope as a name for `literal`.
    pub fn activate_literal(&mut self, literal: Literal) {
        let (name, attribute) = self.declared.pop().expect("a variable was declared");
        self.bind(name, attribute, Storage::Literal(literal));
    }

    /// Hides the newest variable from debuggers until the next instruction.
    pub fn restart_last_local(&mut self) {
        self.function.output.locals.last_mut().expect("a variable is in scope").start = self.pc() as u32;
    }

    fn bind_register(&mut self, name: Symbol, attribute: Attribute) {
        let (register, start) = (self.function.variable_registers, self.pc() as u32);
        self.function.variable_registers += 1;
        self.function.closing_variables += u32::from(attribute == Attribute::Close);
        let locals = &mut self.function.output.locals;
        let storage = Storage::Register { register, local: locals.len() };
        locals.push(Local { name: Arc::clone(&self.lexer.symbols[name].text), register, start, end: start });
        self.bind(name, attribute, storage);
    }

    fn bind(&mut self, name: Symbol, attribute: Attribute, storage: Storage) {
        let shadowed = self.lexer.symbols[name].variable.replace(self.variables.len() as u32);
        let depth = self.enclosing.len();
        self.variables.push(Variable { name, attribute, storage, depth, is_captured: false, shadowed });
    }

    pub fn check_assignable(&self, name: Symbol) -> Result<()> {
        match self.lexer.symbols[name].variable {
            Some(index) if self.variables[index as usize].attribute != Attribute::None => {
                let name = self.lexer.symbols.name(name);
                Err(self.lexer.error(&format!("attempt to assign to const variable '{name}'")))
            }
            _ => Ok(()),
        }
    }

    /// What a name means here.
    pub fn resolve(&mut self, name: Symbol) -> Result<Place> {
        let Some(index) = self.lexer.symbols[name].variable else {
            let environment = self.resolve(self.environment_name)?;
            let environment = self.indexable(environment.into())?;
            return self.index(environment, Literal::String(name).into());
        };
        let variable = &self.variables[index as usize];
        Ok(match variable.storage {
            Storage::Literal(literal) => Place::Literal(literal),
            Storage::Register { register, .. } if variable.depth == self.enclosing.len() => Place::Register(register),
            Storage::Register { register, .. } => {
                Place::Upvalue(self.capture(index, register, self.enclosing.len())?)
            }
        })
    }

    /// The upvalue by which the function at `depth` reaches a variable, made if need be in each function on the way.
    fn capture(&mut self, index: u32, register: u8, depth: usize) -> Result<u8> {
        if let Some(upvalue) = self.function_at(depth).captured.iter().position(|&captured| captured == index) {
            return Ok(upvalue as u8);
        }
        let variable = &mut self.variables[index as usize];
        variable.is_captured = true;
        let name = Some(Arc::clone(&self.lexer.symbols[variable.name].text));
        let from = match variable.depth + 1 == depth {
            true => Capture::Register(register),
            false => Capture::Upvalue(self.capture(index, register, depth - 1)?),
        };
        let upvalue = self.function_at(depth).captured.len();
        if upvalue == MAX_UPVALUES {
            return Err(self.limit_error(self.function_at(depth), "upvalues", MAX_UPVALUES));
        }
        let function = self.enclosing.get_mut(depth).unwrap_or(&mut self.function);
        function.captured.push(index);
        function.output.upvalues.push(Upvalue { from, name });
        Ok(upvalue as u8)
    }

    fn function_at(&self, depth: usize) -> &Builder {
        self.enclosing.get(depth).unwrap_or(&self.function)
    }
}
