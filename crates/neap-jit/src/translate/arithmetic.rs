//! Arithmetic and bitwise operators.

use super::{Edge, Emitted, Gone, Translator};
use crate::state::{Types, Val};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_compiler::bytecode::{Arith, Op, Operands};
use neap_compiler::number::{self, Number};
use neap_vm::tier::abi::{Helper, Tag, seen};

/// Each pair of number types, with its bit of feedback.
const PAIRS: [(u8, Types, Types); 4] = [
    (seen::INTEGERS, Types::INTEGER, Types::INTEGER),
    (seen::FLOATS, Types::FLOAT, Types::FLOAT),
    (seen::INTEGER_FLOAT, Types::INTEGER, Types::FLOAT),
    (seen::FLOAT_INTEGER, Types::FLOAT, Types::INTEGER),
];

pub fn as_number(value: Val) -> Option<Number> {
    match value {
        Val::Constant(Tag::Integer, bits) => Some(Number::Integer(bits as i64)),
        Val::Constant(Tag::Float, bits) => Some(Number::Float(f64::from_bits(bits))),
        _ => None,
    }
}

fn from_number(number: Number) -> Val {
    match number {
        Number::Integer(integer) => Val::integer(integer),
        Number::Float(float) => Val::Constant(Tag::Float, float.to_bits()),
    }
}

/// Reads an instruction's two operands. It is called again after each test, which may have told more about both.
pub type Fetch<'a, T> = &'a dyn Fn(&mut T) -> (Val, Val);

impl Translator<'_, '_> {
    /// The pairs of number types to translate: those seen that are possible here.
    pub(super) fn number_pairs(&self, a: Val, b: Val) -> u8 {
        let possible = PAIRS.iter().filter(|(_, left, right)| a.types().meets(*left) && b.types().meets(*right));
        let possible = possible.fold(0, |bits, (bit, ..)| bits | bit);
        let is_certain = a.types().or(b.types()).is_within(Types::NUMBER) && possible.is_power_of_two();
        if is_certain { possible } else { possible & self.seen_or(seen::NUMBERS) }
    }

    /// Runs `case` with two integers, and with two numbers of which one may be a float, as `pairs` has them.
    /// Anything else goes to `others`, or fails if that is `None`.
    pub(super) fn on_numbers(
        &mut self,
        pairs: u8,
        fetch: Fetch<Self>,
        mut others: Option<&mut Vec<Edge>>,
        case: &mut dyn FnMut(&mut Self, Val, Val),
    ) {
        let mixed = PAIRS.iter().filter(|(bit, ..)| pairs & bit & !seen::INTEGERS != 0);
        let (left, right) =
            mixed.fold((Types::NONE, Types::NONE), |all, (_, left, right)| (all.0.or(*left), all.1.or(*right)));
        if pairs & seen::INTEGERS != 0 {
            let mut rest = Vec::new();
            let rest_goes_to = if left == Types::NONE { others.as_deref_mut() } else { Some(&mut rest) };
            if let Ok((a, b)) = self.require_both(fetch, Types::INTEGER, Types::INTEGER, rest_goes_to) {
                case(self, a, b);
            }
            if self.merge(rest).is_err() {
                return;
            }
        }
        let Ok((a, b)) = self.require_both(fetch, left, right, others) else { return };
        if a.types().has(Tag::Integer) && b.types().has(Tag::Integer) {
            if a.types().or(b.types()) == Types::INTEGER {
                return case(self, a, b);
            }
            if pairs & seen::INTEGERS == 0 {
                let (a, b) = (self.tag_of(a), self.tag_of(b));
                let tags = self.emit.ins().iadd(a, b);
                let has_float = self.emit.compare(IntCC::NotEqual, tags, 2 * Tag::Integer as i64);
                self.guard(has_float);
            }
        }
        case(self, a, b);
    }

    pub(super) fn require_both(
        &mut self,
        fetch: Fetch<Self>,
        left: Types,
        right: Types,
        mut others: Option<&mut Vec<Edge>>,
    ) -> Emitted<(Val, Val)> {
        let (a, _) = fetch(self);
        self.require(a, left, others.as_deref_mut())?;
        let (_, b) = fetch(self);
        self.require(b, right, others)?;
        Ok(fetch(self))
    }

    pub(super) fn require(&mut self, value: Val, wanted: Types, others: Option<&mut Vec<Edge>>) -> Emitted<Val> {
        match others {
            Some(others) => self.narrow(value, wanted, others),
            None => self.expect_types(value, wanted),
        }
    }

    pub(super) fn as_float(&mut self, number: Val) -> Value {
        match number {
            Val::Constant(Tag::Integer, bits) => self.emit.ins().f64const(bits as i64 as f64),
            Val::Typed(Tag::Integer, integer) => self.emit.ins().fcvt_from_sint(F64, integer),
            Val::Boxed { tag, bits, .. } => {
                let (float, is_float) = (self.emit.bits_as_float(bits), self.emit.is(tag, Tag::Float as i64));
                self.emit.or_else(is_float, float, |emit| emit.ins().fcvt_from_sint(F64, bits))
            }
            _ => self.unboxed(number),
        }
    }

    pub(super) fn operands(&mut self) -> (Val, Val) {
        let (op, register) = (self.op(), self.get(self.op().b));
        match op.op.arithmetic().expect("an arithmetic instruction").1 {
            Operands::Registers => (register, self.get(op.c)),
            Operands::ConstantRight => (register, self.constant(op.k)),
            Operands::ConstantLeft => (self.constant(op.k), register),
        }
    }

    pub(super) fn arithmetic(&mut self) -> Emitted {
        let (operator, _) = self.op().op.arithmetic().expect("an arithmetic instruction");
        let (a, b) = self.operands();
        self.on_numbers(self.number_pairs(a, b), &Self::operands, None, &mut |this, a, b| {
            let emitted = this.on_two_numbers(operator, a, b).map(|result| this.set(this.op().a, result));
            this.end_case(emitted);
        });
        Err(Gone)
    }

    fn on_two_numbers(&mut self, operator: Arith, a: Val, b: Val) -> Emitted<Val> {
        if let Some(result) = as_number(a).zip(as_number(b)).and_then(|(a, b)| number::arithmetic(operator, a, b)) {
            return Ok(from_number(result));
        }
        let are_integers = a.types().or(b.types()) == Types::INTEGER;
        if operator as u8 >= Arith::And as u8 {
            let (x, y) = (self.exact_integer(a), self.exact_integer(b));
            return Ok(Val::Typed(Tag::Integer, self.bitwise(operator, x, y, b.as_integer())));
        }
        if are_integers && !matches!(operator, Arith::Div | Arith::Pow) {
            let (x, y) = (self.unboxed(a), self.unboxed(b));
            let result = match operator {
                Arith::Add => self.emit.ins().iadd(x, y),
                Arith::Sub => self.emit.ins().isub(x, y),
                Arith::Mul => self.emit.ins().imul(x, y),
                _ => self.divide(operator == Arith::Mod, x, y, b.as_integer())?,
            };
            return Ok(Val::Typed(Tag::Integer, result));
        }
        let (x, y) = (self.as_float(a), self.as_float(b));
        let constant = as_number(b).map(Number::to_float);
        // Dividing by a power of two is multiplying by its inverse, exactly.
        let is_exact =
            |divisor: &f64| divisor.is_normal() && divisor.recip().is_normal() && divisor.to_bits() << 12 == 0;
        let result = match (operator, constant.filter(is_exact)) {
            (Arith::Add, _) => self.emit.ins().fadd(x, y),
            (Arith::Sub, _) => self.emit.ins().fsub(x, y),
            (Arith::Mul, _) => self.emit.ins().fmul(x, y),
            (Arith::Div, Some(divisor)) => {
                let inverse = self.emit.ins().f64const(divisor.recip());
                self.emit.ins().fmul(x, inverse)
            }
            (Arith::Div, None) => self.emit.ins().fdiv(x, y),
            (Arith::FloorDiv, _) => {
                let quotient = self.emit.ins().fdiv(x, y);
                self.emit.ins().floor(quotient)
            }
            (Arith::Pow, Some(2.0)) => self.emit.ins().fmul(x, x),
            (Arith::Pow, _) => self.helper(Helper::Power, &[x, y]),
            _ => self.float_modulo(x, y, constant),
        };
        Ok(Val::Typed(Tag::Float, result))
    }

    /// The quotient's floor is exact for positive whole numbers below 2^53, and for a divisor that is a power of two.
    fn float_modulo(&mut self, x: Value, y: Value, constant: Option<f64>) -> Value {
        let limit = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let Some(divisor) = constant.filter(|divisor| (1.0..limit).contains(divisor) && divisor.fract() == 0.0) else {
            return self.helper(Helper::FloatModulo, &[x, y]);
        };
        let emit = &mut self.emit;
        let (after, other) = (emit.next_block(), emit.new_block(true));
        let (zero, limit) = (emit.ins().f64const(0.0), emit.ins().f64const(limit));
        let mut checks = vec![(zero, FloatCC::LessThan, x), (x, FloatCC::LessThan, limit)];
        checks
            .extend((!(divisor as u64).is_power_of_two()).then(|| (x, FloatCC::LessThanOrEqual, emit.ins().floor(x))));
        for (left, condition, right) in checks {
            let passes = emit.ins().fcmp(condition, left, right);
            emit.stay_if(passes, other, &[]);
        }
        let quotient = emit.ins().fdiv(x, y);
        let quotient = emit.ins().floor(quotient);
        let multiple = emit.ins().fmul(quotient, y);
        let remainder = emit.ins().fsub(x, multiple);
        emit.jump(after, &[remainder]);
        emit.enter(other);
        let remainder = emit.call(Helper::FloatModulo.address(), &[x, y]);
        emit.jump(after, &[remainder]);
        emit.enter(after);
        emit.add_parameter(after, F64)
    }

    /// A number's integer value. It is a guess that a float has one, and a small one.
    fn exact_integer(&mut self, number: Val) -> Value {
        if number.types() == Types::INTEGER {
            return self.unboxed(number);
        }
        let float = self.exact_float(number);
        let integer = self.whole_float_to_integer(float);
        let back = self.emit.ins().fcvt_from_sint(F64, integer);
        let is_whole = self.emit.ins().fcmp(FloatCC::Equal, float, back);
        self.guess(is_whole);
        integer
    }

    /// Truncates. It is a guess that the float is in the range of the integers.
    pub(super) fn whole_float_to_integer(&mut self, float: Value) -> Value {
        let (magnitude, limit) = (self.emit.ins().fabs(float), self.emit.ins().f64const(-(i64::MIN as f64)));
        let fits = self.emit.ins().fcmp(FloatCC::LessThan, magnitude, limit);
        self.guess(fits);
        self.emit.ins().fcvt_to_sint_sat(cranelift_codegen::ir::types::I64, float)
    }

    /// A number as a float. It is a guess that an integer is small enough to lose nothing.
    pub(super) fn exact_float(&mut self, number: Val) -> Value {
        const LIMIT: i64 = 1 << f64::MANTISSA_DIGITS;
        if number.types().has(Tag::Integer)
            && number.as_integer().is_none_or(|integer| integer.unsigned_abs() > LIMIT as u64)
        {
            let bits = self.bits_of(number);
            let shifted = self.emit.add(bits, LIMIT);
            let mut is_exact = self.emit.compare(IntCC::UnsignedLessThanOrEqual, shifted, 2 * LIMIT);
            if let Val::Boxed { tag, .. } = number {
                let is_float = self.emit.is(tag, Tag::Float as i64);
                is_exact = self.emit.ins().bor(is_exact, is_float);
            }
            self.guess(is_exact);
        }
        self.as_float(number)
    }

    fn bitwise(&mut self, operator: Arith, x: Value, y: Value, constant: Option<i64>) -> Value {
        let result = match operator {
            Arith::And => self.emit.ins().band(x, y),
            Arith::Or => self.emit.ins().bor(x, y),
            Arith::Xor => self.emit.ins().bxor(x, y),
            Arith::Shl => self.emit.ins().ishl(x, y),
            _ => self.emit.ins().ushr(x, y),
        };
        if !matches!(operator, Arith::Shl | Arith::Shr) || matches!(constant, Some(0..64)) {
            return result;
        }
        let is_plain = self.emit.compare(IntCC::UnsignedLessThan, y, 64);
        if !self.is_blamed() {
            self.guess(is_plain);
            return result;
        }
        self.emit.or_else(is_plain, result, |emit| {
            let zero = emit.word(0);
            let distance = if operator == Arith::Shl { y } else { emit.ins().isub(zero, y) };
            emit.call(Helper::ShiftLeft.address(), &[x, distance])
        })
    }

    /// Floor division or its remainder. It is a guess that the divisor is positive.
    fn divide(&mut self, wants_remainder: bool, x: Value, y: Value, constant: Option<i64>) -> Emitted<Value> {
        match constant {
            Some(0) => return Err::<Value, Gone>(self.guessing(Self::fail)),
            Some(..0) => return Ok(self.divide_by_any(wants_remainder, x, y)),
            None if self.is_blamed() => {
                self.guard(y);
                return Ok(self.divide_by_any(wants_remainder, x, y));
            }
            Some(divisor) if divisor.count_ones() == 1 && wants_remainder => return Ok(self.emit.and(x, divisor - 1)),
            Some(divisor) if divisor.count_ones() == 1 => {
                return Ok(self.emit.ins().sshr_imm_u(x, i64::from(divisor.ilog2())));
            }
            Some(_) => {}
            None => {
                let is_positive = self.emit.compare(IntCC::SignedGreaterThan, y, 0);
                self.guess(is_positive);
            }
        }
        // For negative x, floor(x / y) is the complement of the complement's quotient.
        let sign = self.emit.ins().sshr_imm_u(x, 63);
        let magnitude = self.emit.ins().bxor(x, sign);
        let quotient = match constant {
            Some(divisor) => self.divide_by_constant(magnitude, divisor as u64),
            None => self.emit.ins().udiv(magnitude, y),
        };
        let quotient = self.emit.ins().bxor(quotient, sign);
        if !wants_remainder {
            return Ok(quotient);
        }
        let multiple = self.emit.ins().imul(quotient, y);
        Ok(self.emit.ins().isub(x, multiple))
    }

    /// By a divisor of either sign. Where the signs differ, adding all but one of the divisor's magnitude rounds down.
    fn divide_by_any(&mut self, wants_remainder: bool, x: Value, y: Value) -> Value {
        let emit = &mut self.emit;
        let (dividend, divisor, signs) = (emit.ins().iabs(x), emit.ins().iabs(y), emit.ins().bxor(x, y));
        let (sign, almost) = (emit.ins().sshr_imm_u(signs, 63), emit.add(divisor, -1));
        let excess = emit.ins().band(almost, sign);
        let dividend = emit.ins().iadd(dividend, excess);
        let magnitude = emit.ins().udiv(dividend, divisor);
        let flipped = emit.ins().bxor(magnitude, sign);
        let quotient = emit.ins().isub(flipped, sign);
        let multiple = emit.ins().imul(quotient, y);
        if wants_remainder { emit.ins().isub(x, multiple) } else { quotient }
    }

    /// The dividend has 63 bits, so a rounded-up inverse of 64 bits is exact (Granlund and Montgomery).
    fn divide_by_constant(&mut self, dividend: Value, divisor: u64) -> Value {
        let shift = divisor.ilog2();
        let inverse = self.emit.word((1u128 << (64 + shift)).div_ceil(divisor.into()) as i64);
        let high = self.emit.ins().umulhi(dividend, inverse);
        self.emit.ins().ushr_imm_u(high, i64::from(shift))
    }

    pub(super) fn unary(&mut self) -> Emitted<Val> {
        let (op, value) = (self.op(), self.get(self.op().b));
        let (pairs, mut edges) = (self.number_pairs(value, value) & (seen::INTEGERS | seen::FLOATS), Vec::new());
        self.on_numbers(pairs, &|this| (this.get(op.b), this.get(op.b)), None, &mut |this, value, _| {
            let result = match (op.op, value.types() == Types::INTEGER) {
                (Op::BitNot, _) => this.on_two_numbers(Arith::Xor, value, Val::integer(-1)),
                (_, true) => this.on_two_numbers(Arith::Sub, Val::integer(0), value),
                (_, false) => {
                    let float = this.unboxed(value);
                    Ok(Val::Typed(Tag::Float, this.emit.ins().fneg(float)))
                }
            };
            edges.extend(result.ok().map(|result| this.park_with(result)));
        });
        self.merge_carried(edges)
    }
}
