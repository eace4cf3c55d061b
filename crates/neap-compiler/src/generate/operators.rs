//! Unary and binary operators, folded where their operands are constant.

use super::{Literal, Place, Value};
use crate::bytecode::{Arith, Op, Operands};
use crate::compiler::Compiler;
use crate::error::Result;
use crate::number::{self, Number};

#[derive(Clone, Copy)]
pub enum Unary {
    Negate,
    BitNot,
    Not,
    Length,
}

#[derive(Clone, Copy)]
pub enum Binary {
    Arithmetic(Arith),
    Concat,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    And,
    Or,
}

impl Compiler<'_> {
    pub fn unary(&mut self, operator: Unary, operand: Value, line: u32) -> Result<Value> {
        let (op, folded) = match (operator, operand.number()) {
            (Unary::Not, _) => return self.not(operand),
            (Unary::Length, _) => (Op::Length, None),
            (Unary::Negate, Some(Number::Integer(integer))) => {
                (Op::Negate, Some(Number::Integer(integer.wrapping_neg())))
            }
            (Unary::Negate, number) => (Op::Negate, number.map(|float| Number::Float(-float.to_float()))),
            (Unary::BitNot, number) => {
                (Op::BitNot, number.and_then(Number::to_integer).map(|bits| Number::Integer(!bits)))
            }
        };
        if let Some(number) = folded {
            return Ok(Literal::Number(number).into());
        }
        let source = self.operand(operand)?;
        let pc = self.emit(op, 0, source, 0, 0);
        self.set_line(line);
        Ok(Place::Unplaced(pc).into())
    }

    fn not(&mut self, operand: Value) -> Result<Value> {
        let place = match operand.place {
            Place::Literal(literal) => Place::Literal(Literal::Boolean(!literal.is_true())),
            Place::Comparison(pc) => {
                self.instruction(pc).c ^= 1;
                operand.place
            }
            place => {
                let source = self.operand(place.into())?;
                Place::Unplaced(self.emit(Op::Not, 0, source, 0, 0))
            }
        };
        self.forget_values(operand.when_true);
        self.forget_values(operand.when_false);
        Ok(Value { place, when_true: operand.when_false, when_false: operand.when_true })
    }

    /// Settles a left operand before the code of the right one begins.
    pub fn left_operand(&mut self, operator: Binary, left: Value) -> Result<Value> {
        let nothing = Value::from(Literal::Nil);
        Ok(match operator {
            Binary::And => Value { when_false: self.exit_when(false, left)?, ..nothing },
            Binary::Or => Value { when_true: self.exit_when(true, left)?, ..nothing },
            Binary::Concat => Place::Register(self.push(left)?).into(),
            Binary::Equal | Binary::NotEqual if self.comparable_literal(&left).is_some() => left,
            _ if left.number().is_some() => left,
            _ => Place::Register(self.hold(left)?).into(),
        })
    }

    /// `left` comes from `left_operand`.
    pub fn binary(&mut self, operator: Binary, left: Value, mut right: Value, line: u32) -> Result<Value> {
        let place = match operator {
            Binary::And | Binary::Or => {
                self.fetch(&mut right);
                let when_true = self.join(left.when_true, right.when_true);
                let when_false = self.join(left.when_false, right.when_false);
                return Ok(Value { place: right.place, when_true, when_false });
            }
            Binary::Arithmetic(operator) => self.arithmetic(operator, left, right, line)?,
            Binary::Concat => self.concat(right, line)?,
            Binary::Equal => self.equality(true, left, right)?,
            Binary::NotEqual => self.equality(false, left, right)?,
            Binary::Less | Binary::LessEqual | Binary::Greater | Binary::GreaterEqual => {
                self.order(operator, left, right)?
            }
        };
        Ok(place.into())
    }

    /// Registers that hold both values for the next instruction only.
    fn operands(&mut self, left: Value, right: Value) -> Result<(u8, u8)> {
        // The right one comes first: its last instruction may be waiting for a register.
        let right = self.hold(right)?;
        let left = self.operand(left)?;
        self.release(right);
        Ok((left, right))
    }

    fn operand_and_constant(&mut self, value: Value, literal: Literal) -> Result<(u8, u32)> {
        Ok((self.operand(value)?, self.constant(literal)))
    }

    fn arithmetic(&mut self, operator: Arith, left: Value, right: Value, line: u32) -> Result<Place> {
        // A NaN is left for run time, since its sign depends on the processor.
        if let (Some(a), Some(b)) = (left.number(), right.number())
            && let Some(result) = number::arithmetic(operator, a, b).filter(|result| !result.to_float().is_nan())
        {
            return Ok(Place::Literal(Literal::Number(result)));
        }
        let (form, (b, k), c) = if let Some(number) = right.number() {
            (Operands::ConstantRight, self.operand_and_constant(left, Literal::Number(number))?, 0)
        } else if let Some(number) = left.number() {
            (Operands::ConstantLeft, self.operand_and_constant(right, Literal::Number(number))?, 0)
        } else {
            let (b, c) = self.operands(left, right)?;
            (Operands::Registers, (b, 0), c)
        };
        let pc = self.emit(Op::for_arithmetic(operator, form), 0, b, c, k);
        self.set_line(line);
        Ok(Place::Unplaced(pc))
    }

    /// The left operand is the top temporary. A chain becomes one instruction, growing leftwards.
    fn concat(&mut self, right: Value, line: u32) -> Result<Place> {
        let second = self.push(right)?;
        self.release(second);
        let first = second - 1;
        match self.extensible(Op::Concat) {
            Some(last) if last.a == second => (last.a, last.b) = (first, last.b + 1),
            _ => {
                self.emit(Op::Concat, first, 2, 0, 0);
                self.set_line(line);
            }
        }
        Ok(Place::Register(first))
    }

    /// A constant that `JumpEqK` can hold.
    fn comparable_literal(&self, value: &Value) -> Option<Literal> {
        value.literal().filter(|&literal| !matches!(literal, Literal::String(string) if !self.is_short(string)))
    }

    fn equality(&mut self, wanted: bool, left: Value, right: Value) -> Result<Place> {
        let (op, (a, k), b) = if let Some(literal) = self.comparable_literal(&right) {
            (Op::JumpEqK, self.operand_and_constant(left, literal)?, 0)
        } else if let Some(literal) = self.comparable_literal(&left) {
            (Op::JumpEqK, self.operand_and_constant(right, literal)?, 0)
        } else {
            let (a, b) = self.operands(left, right)?;
            (Op::JumpEq, (a, 0), b)
        };
        Ok(Place::Comparison(self.emit(op, a, b, wanted.into(), k)))
    }

    fn order(&mut self, operator: Binary, left: Value, right: Value) -> Result<Place> {
        let (registers, constant_right, constant_left) = match operator {
            Binary::Less => (Op::JumpLt, Op::JumpLtK, Op::JumpGtK),
            Binary::LessEqual => (Op::JumpLe, Op::JumpLeK, Op::JumpGeK),
            Binary::Greater => (Op::JumpLt, Op::JumpGtK, Op::JumpLtK),
            _ => (Op::JumpLe, Op::JumpGeK, Op::JumpLeK),
        };
        let (op, (a, k), b) = if let Some(number) = right.number() {
            (constant_right, self.operand_and_constant(left, Literal::Number(number))?, 0)
        } else if let Some(number) = left.number() {
            (constant_left, self.operand_and_constant(right, Literal::Number(number))?, 0)
        } else {
            let (left, right) = self.operands(left, right)?;
            let (a, b) =
                if matches!(operator, Binary::Less | Binary::LessEqual) { (left, right) } else { (right, left) };
            (registers, (a, 0), b)
        };
        Ok(Place::Comparison(self.emit(op, a, b, 1, k)))
    }
}
