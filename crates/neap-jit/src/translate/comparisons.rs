//! Comparisons, each of which ends in a jump.

use super::arithmetic::as_number;
use super::{Edge, Emitted, Gone, Translator};
use crate::state::{Types, Val};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_compiler::bytecode::{MAX_SHORT_STRING, Op};
use neap_compiler::number;
use neap_vm::tier::abi::{Event, Helper, Tag, offset, seen};

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    Equal,
    Less,
    LessOrEqual,
}

impl Translator<'_, '_> {
    fn successor(&self, truth: bool) -> usize {
        if u8::from(truth) == self.op().c { self.target() } else { self.pc() + 1 }
    }

    /// The current instruction's condition is `truth` on this path.
    pub(super) fn decided(&mut self, truth: bool) -> Gone {
        self.go_to(self.successor(truth))
    }

    pub(super) fn all_decided(&mut self, edges: Vec<Edge>, truth: bool) -> Gone {
        edges.into_iter().for_each(|edge| self.send(edge, self.successor(truth)));
        Gone
    }

    /// If the jump only chooses which of two constants goes in a register: that, and the constants for true and false.
    fn choice_of_constants(&mut self) -> Option<(u8, [Val; 2])> {
        let (pc, code) = (self.pc(), &self.function().code);
        let [first, skip, second] = *code.get(pc + 1..)?.first_chunk()?;
        let is_choice = [first.op, skip.op, second.op] == [Op::LoadConstant, Op::Jump, Op::LoadConstant]
            && (first.a, self.op().jump, skip.jump) == (second.a, 3, 2);
        is_choice.then(|| (first.a, [true, false].map(|truth| self.constant(code[self.successor(truth)].k))))
    }

    fn decide(&mut self, condition: Value) -> Gone {
        // A comparator's answer is one that no processor can predict.
        if let Some((register, [yes, no])) = self.choice_of_constants() {
            let types = yes.types().or(no.types());
            if types == Types::INTEGER || types.is_within(Types::BARE) && yes != no {
                let part = if types == Types::INTEGER { Self::bits_of } else { Self::tag_of };
                let (yes, no) = (part(self, yes), part(self, no));
                let chosen = self.emit.ins().select(condition, yes, no);
                let bare = Val::Boxed { tag: chosen, bits: self.emit.word(0), types };
                self.set(register, if types == Types::INTEGER { Val::Typed(Tag::Integer, chosen) } else { bare });
                return self.go_to(self.pc() + 4);
            }
        }
        let other = self.branch(condition);
        self.send(other, self.successor(false));
        self.decided(true)
    }

    pub(super) fn relate_numbers(&mut self, relation: Relation, a: Val, b: Val) -> Value {
        let (integers, floats) = match relation {
            Relation::Equal => (IntCC::Equal, FloatCC::Equal),
            Relation::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            Relation::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        };
        if a.types().or(b.types()) == Types::INTEGER {
            let (x, y) = (self.unboxed(a), self.unboxed(b));
            return self.emit.ins().icmp(integers, x, y);
        }
        let (x, y) = (self.exact_float(a), self.exact_float(b));
        self.emit.ins().fcmp(floats, x, y)
    }

    fn decide_numbers(&mut self, relation: Relation, a: Val, b: Val) {
        match (as_number(a).zip(as_number(b)), relation) {
            (Some((a, b)), Relation::Equal) => self.decided(number::equal(a, b)),
            (Some((a, b)), Relation::Less) => self.decided(number::less_than(a, b)),
            (Some((a, b)), Relation::LessOrEqual) => self.decided(number::less_equal(a, b)),
            (None, _) => {
                let condition = self.relate_numbers(relation, a, b);
                self.decide(condition)
            }
        };
    }

    pub(super) fn compared(&mut self) -> (Val, Val) {
        let (op, register) = (self.op(), self.get(self.op().a));
        match op.op {
            Op::JumpEq | Op::JumpLt | Op::JumpLe => (register, self.get(op.b)),
            Op::JumpGtK | Op::JumpGeK => (self.constant(op.k), register),
            _ => (register, self.constant(op.k)),
        }
    }

    pub(super) fn order(&mut self) -> Emitted {
        let or_equal = matches!(self.op().op, Op::JumpLe | Op::JumpLeK | Op::JumpGeK);
        let relation = if or_equal { Relation::LessOrEqual } else { Relation::Less };
        let (a, b) = self.compared();
        let (pairs, mut others) = (self.number_pairs(a, b), Vec::new());
        let others_go_to = (self.site().seen & seen::STRINGS != 0).then_some(&mut others);
        self.on_numbers(pairs, &Self::compared, others_go_to, &mut |this, a, b| this.decide_numbers(relation, a, b));
        self.merge(others)?;
        let (a, b) = self.require_both(&Self::compared, Types::STRING, Types::STRING, None)?;
        if let (Some(a), Some(b)) = (self.only_byte(a), self.only_byte(b)) {
            self.decide_numbers(relation, Val::Typed(Tag::Integer, a), Val::Typed(Tag::Integer, b));
            return Err(Gone);
        }
        let (is_free, a, b) = (a.is_static() || b.is_static(), self.bits_of(a), self.bits_of(b));
        let order = self.helper(Helper::CompareStrings, &[self.vm, a, b]);
        if !is_free {
            self.after_unknown_charge();
        }
        let condition = self.emit.compare(IntCC::SignedLessThan, order, or_equal.into());
        Err(self.decide(condition))
    }

    pub(super) fn equality(&mut self) -> Emitted {
        match self.compared() {
            (a, b) if b.is_static() => Err(self.equals_static(a, b)),
            (a, b) if a.is_static() => Err(self.equals_static(b, a)),
            (a @ Val::Virtual(_), b) | (b, a @ Val::Virtual(_)) if !b.types().meets(Types::TABLE) || a == b => {
                Err(self.decided(a == b))
            }
            (a, b) => self.equals_any(a, b),
        }
    }

    fn equals_static(&mut self, value: Val, constant: Val) -> Gone {
        let mut unequal = Vec::new();
        if !constant.types().is_within(Types::NUMBER) {
            match self.narrow(value, constant.types(), &mut unequal) {
                Ok(value) if value.is_static() => _ = self.decided(value == constant),
                Ok(value) => {
                    let (a, b) = (self.bits_of(value), self.bits_of(constant));
                    let condition = self.emit.same(a, b);
                    self.decide(condition);
                }
                Err(Gone) => {}
            }
            return self.all_decided(unequal, false);
        }
        // Against a constant, the interpreter records only comparisons that have a float in them.
        let has_met_floats = self.site().seen & seen::NUMBERS & !seen::INTEGERS != 0;
        let mut rest = Vec::new();
        if let Ok(integer) = self.narrow(value, Types::INTEGER, &mut rest) {
            self.decide_numbers(Relation::Equal, integer, constant);
        }
        if self.merge(rest).is_ok() {
            let (a, b) = self.compared();
            let value = if b == constant { a } else { b };
            if has_met_floats || value.types() == Types::FLOAT {
                if let Ok(float) = self.narrow(value, Types::FLOAT, &mut unequal) {
                    self.decide_numbers(Relation::Equal, float, constant);
                }
            } else if self.expect_types(value, Types::ANY.without(Types::NUMBER)).is_ok() {
                self.decided(false);
            }
        }
        self.all_decided(unequal, false)
    }

    fn equals_any(&mut self, a: Val, b: Val) -> Emitted {
        let seen = self.seen_or(seen::INTEGERS | seen::STRINGS | seen::TABLES | seen::OTHER);
        let (pairs, mut others) = (self.number_pairs(a, b), Vec::new());
        let others_go_to = (seen & !seen::NUMBERS != 0).then_some(&mut others);
        self.on_numbers(pairs, &Self::compared, others_go_to, &mut |this, a, b| {
            this.decide_numbers(Relation::Equal, a, b)
        });
        for (bit, types, later) in
            [(seen::STRINGS, Types::STRING, seen::TABLES | seen::OTHER), (seen::TABLES, Types::TABLE, seen::OTHER)]
        {
            if seen & bit != 0 {
                self.merge(std::mem::take(&mut others))?;
                if self.require_both(&Self::compared, types, types, (seen & later != 0).then_some(&mut others)).is_ok()
                {
                    self.equals_objects(types);
                }
            }
        }
        self.merge(others)?;
        Err(self.equals_other())
    }

    fn equals_objects(&mut self, types: Types) -> Gone {
        let (a, b) = self.allocated_operands();
        let (a, b) = (self.bits_of(a), self.bits_of(b));
        if types == Types::STRING {
            let len = self.emit.load(a, offset::STRING_LEN);
            let is_short = self.emit.compare(IntCC::UnsignedLessThanOrEqual, len, MAX_SHORT_STRING as i64);
            self.guess(is_short);
        } else {
            self.guessing(|this| [a, b].into_iter().for_each(|table| this.expect_ignores(table, Event::Equal.bit())));
        }
        let condition = self.emit.same(a, b);
        self.decide(condition)
    }

    /// Values of different types, or of a type whose equality is that of its bits.
    fn equals_other(&mut self) -> Gone {
        let (a, b) = self.allocated_operands();
        let (left, right) = (self.tag_of(a), self.tag_of(b));
        let have_one_type = self.emit.same(left, right);
        let differing = self.branch(have_one_type);
        let plain = Types::ANY.without(Types::NUMBER.or(Types::STRING).or(Types::TABLE).or(Types::of(Tag::Userdata)));
        if let Ok(a) = self.guessing(|this| this.expect_types(a, plain)) {
            let mut bare = Vec::new();
            if let Ok(a) = self.narrow(a, Types::ANY.without(Types::BARE), &mut bare) {
                let (x, y) = (self.bits_of(a), self.bits_of(b));
                let condition = self.emit.same(x, y);
                self.decide(condition);
            }
            self.all_decided(bare, true);
        }
        self.resume(differing);
        if a.types().meets(Types::NUMBER) && b.types().meets(Types::NUMBER) {
            let (left, right) =
                (self.emit.add(left, -(Tag::Integer as i64)), self.emit.add(right, -(Tag::Integer as i64)));
            let either = self.emit.ins().bor(left, right);
            let are_not_numbers = self.emit.compare(IntCC::UnsignedGreaterThan, either, 1);
            self.guard(are_not_numbers);
        }
        self.decided(false)
    }

    fn allocated_operands(&mut self) -> (Val, Val) {
        let (a, _) = self.compared();
        self.allocated(a);
        let (_, b) = self.compared();
        self.allocated(b);
        self.compared()
    }
}
