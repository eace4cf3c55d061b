//! Expressions whose last instruction is put off until it is known where the result should go.

use super::Jumps;
use crate::bytecode::{CALL_ARGS, MULTI, Op};
use crate::compiler::Compiler;
use crate::error::Result;
use crate::number::Number;
use crate::symbols::Symbol;

#[derive(Clone, Copy)]
pub enum Literal {
    Nil,
    Boolean(bool),
    Number(Number),
    String(Symbol),
}

impl Literal {
    pub fn is_true(self) -> bool {
        !matches!(self, Literal::Nil | Literal::Boolean(false))
    }
}

/// Where an expression's result is, when its code runs to the end.
#[derive(Clone, Copy)]
pub enum Place {
    Literal(Literal),
    Register(u8),
    Upvalue(u8),
    Global {
        upvalue: u8,
        key: u32,
    },
    Field {
        table: u8,
        key: u32,
    },
    Item {
        table: u8,
        index: u32,
    },
    Index {
        table: u8,
        key: u8,
    },
    /// Made by the instruction at this position, whose `a` is still to be chosen.
    Unplaced(usize),
    /// The instruction at this position gives one result, unless more are asked for.
    Call(usize),
    Vararg(usize),
    /// True if the jump at this position is taken.
    Comparison(usize),
}

#[derive(Clone, Copy)]
pub struct Value {
    pub place: Place,
    /// The jumps by which `or` and `and` leave the expression early.
    pub when_true: Jumps,
    pub when_false: Jumps,
}

impl From<Place> for Value {
    fn from(place: Place) -> Self {
        Self { place, when_true: Jumps::NONE, when_false: Jumps::NONE }
    }
}

impl From<Literal> for Value {
    fn from(literal: Literal) -> Self {
        Place::Literal(literal).into()
    }
}

impl Value {
    pub fn has_jumps(&self) -> bool {
        !self.when_true.is_empty() || !self.when_false.is_empty()
    }

    pub fn literal(&self) -> Option<Literal> {
        match self.place {
            Place::Literal(literal) if !self.has_jumps() => Some(literal),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<Number> {
        match self.literal()? {
            Literal::Number(number) => Some(number),
            _ => None,
        }
    }

    pub fn is_multiple(&self) -> bool {
        matches!(self.place, Place::Call(_) | Place::Vararg(_))
    }
}

impl Compiler<'_> {
    /// Reads an upvalue or a table, and cuts a call or `...` to one result. Leaves a `Literal`, a `Register`, an
    /// `Unplaced` or a `Comparison`.
    pub fn fetch(&mut self, value: &mut Value) {
        let pc = match value.place {
            Place::Literal(_) | Place::Register(_) | Place::Unplaced(_) | Place::Comparison(_) => return,
            Place::Call(pc) => {
                value.place = Place::Register(self.instruction(pc).a);
                return;
            }
            Place::Vararg(pc) => pc,
            Place::Upvalue(upvalue) => self.emit(Op::GetUpvalue, 0, upvalue, 0, 0),
            Place::Global { upvalue, key } => self.emit(Op::GetGlobal, 0, upvalue, 0, key),
            Place::Field { table, key } => {
                self.release(table);
                self.emit(Op::GetField, 0, table, 0, key)
            }
            Place::Item { table, index } => {
                self.release(table);
                self.emit(Op::GetItem, 0, table, 0, index)
            }
            Place::Index { table, key } => {
                self.release(key);
                self.release(table);
                self.emit(Op::GetIndex, 0, table, key, 0)
            }
        };
        value.place = Place::Unplaced(pc);
    }

    /// Fetches a value that is about to be used up.
    pub(super) fn consume(&mut self, value: &mut Value) {
        self.fetch(value);
        if let Place::Register(register) = value.place {
            self.release(register);
        }
    }

    pub(super) fn load_constant(&mut self, literal: Literal, register: u8) {
        let constant = self.constant(literal);
        self.emit(Op::LoadConstant, register, 0, 0, constant);
    }

    /// Puts a consumed value in `register`.
    fn deliver(&mut self, value: &Value, register: u8) {
        match value.place {
            Place::Literal(Literal::Nil) => self.load_nil(register, 1),
            Place::Literal(literal) => self.load_constant(literal, register),
            Place::Register(source) if source == register => {}
            Place::Register(source) => _ = self.emit(Op::Move, register, source, 0, 0),
            Place::Unplaced(pc) => self.instruction(pc).a = register,
            Place::Comparison(_) => return self.deliver_jumps(value, register),
            _ => unreachable!("the value was fetched"),
        }
        if value.has_jumps() {
            self.deliver_jumps(value, register);
        }
    }

    /// Puts a value in a new temporary.
    pub fn push(&mut self, mut value: Value) -> Result<u8> {
        self.consume(&mut value);
        let register = self.reserve(1)?;
        self.deliver(&value, register);
        Ok(register)
    }

    /// Puts a value in a register, unless it is in one.
    pub fn hold(&mut self, value: Value) -> Result<u8> {
        match value.place {
            Place::Register(register) if !value.has_jumps() => Ok(register),
            _ => self.push(value),
        }
    }

    /// A register that holds the value for the next instruction only.
    pub(super) fn operand(&mut self, value: Value) -> Result<u8> {
        let register = self.hold(value)?;
        self.release(register);
        Ok(register)
    }

    /// Readies a value for `index`, before the key is parsed.
    pub fn indexable(&mut self, table: Value) -> Result<Value> {
        match table.place {
            Place::Upvalue(_) if !table.has_jumps() => Ok(table),
            _ => Ok(Place::Register(self.hold(table)?).into()),
        }
    }

    pub fn index(&mut self, table: Value, key: Value) -> Result<Place> {
        Ok(match key.literal() {
            Some(Literal::String(name)) if self.is_short(name) => {
                let key = self.string_constant(name);
                match table.place {
                    Place::Upvalue(upvalue) => Place::Global { upvalue, key },
                    _ => Place::Field { table: self.hold(table)?, key },
                }
            }
            Some(Literal::Number(Number::Integer(index @ 1..=0x7fff_ffff))) => {
                Place::Item { table: self.hold(table)?, index: index as u32 }
            }
            // The key comes first: its last instruction may be waiting for a register.
            _ => Place::Index { key: self.hold(key)?, table: self.hold(table)? },
        })
    }

    /// Assigns. The temporaries that `target` uses stay reserved.
    pub fn store(&mut self, target: Place, mut value: Value) -> Result<()> {
        let (op, b, c, k) = match target {
            Place::Register(register) => {
                self.consume(&mut value);
                self.deliver(&value, register);
                return Ok(());
            }
            Place::Upvalue(upvalue) => (Op::SetUpvalue, upvalue, 0, 0),
            Place::Global { upvalue, key } => (Op::SetGlobal, upvalue, 0, key),
            Place::Field { table, key } => (Op::SetField, table, 0, key),
            Place::Item { table, index } => (Op::SetItem, table, 0, index),
            Place::Index { table, key } => (Op::SetIndex, table, key, 0),
            _ => unreachable!("the parser assigns only to variables and table entries"),
        };
        let source = self.operand(value)?;
        self.emit(op, source, b, c, k);
        Ok(())
    }

    /// Lays out a call's callee and link, and gives its base.
    pub fn push_callee(&mut self, callee: Value) -> Result<u8> {
        let base = self.push(callee)?;
        self.reserve(usize::from(CALL_ARGS) - 1)?;
        Ok(base)
    }

    /// Lays out a method call's callee, link and `self`, and gives its base.
    pub fn push_method(&mut self, object: Value, name: Symbol) -> Result<u8> {
        let object = self.operand(object)?;
        let base = self.reserve(usize::from(CALL_ARGS) + 1)?;
        let key = self.string_constant(name);
        if self.is_short(name) {
            self.emit(Op::GetMethod, base, object, 0, key);
        } else {
            self.emit(Op::Move, base + CALL_ARGS, object, 0, 0);
            self.emit(Op::LoadConstant, base, 0, 0, key);
            self.emit(Op::GetIndex, base, base + CALL_ARGS, base, 0);
        }
        Ok(base)
    }

    /// Pushes the last value of a list that starts at `first`, and gives the list's length or `MULTI`.
    pub fn push_last(&mut self, last: Value, first: u8) -> Result<u8> {
        self.push(last)?;
        if !last.is_multiple() {
            return Ok(self.function.free - first);
        }
        self.set_result_count(last, MULTI);
        Ok(MULTI)
    }

    /// Makes a list of `given` values, all pushed but `last`, into exactly `wanted` temporaries.
    pub fn push_adjusted(&mut self, last: Value, given: usize, wanted: usize) -> Result<()> {
        let first = usize::from(self.push(last)?) + 1 - given;
        self.cover(first + wanted)?;
        if last.is_multiple() {
            self.set_result_count(last, (wanted + 1).saturating_sub(given) as u8);
        } else if wanted > given {
            self.load_nil(self.function.free, (wanted - given) as u8);
        }
        self.function.free = (first + wanted) as u8;
        Ok(())
    }

    pub fn push_nils(&mut self, count: usize) -> Result<()> {
        let first = self.reserve(count)?;
        self.load_nil(first, count as u8);
        Ok(())
    }

    pub fn set_result_count(&mut self, value: Value, count: u8) {
        match value.place {
            Place::Call(pc) => self.instruction(pc).c = count,
            Place::Vararg(pc) => self.instruction(pc).b = count,
            _ => unreachable!("only a call or `...` has a count"),
        }
    }
}
