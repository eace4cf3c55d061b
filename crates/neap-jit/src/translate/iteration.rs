//! Numeric and generic `for` loops.

use super::calls::{Arguments, CallSite};
use super::{Emitted, Gone, Translator};
use crate::state::{Types, Val};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{InstBuilder, Value};
use neap_compiler::bytecode::ITER_VARS;
use neap_vm::api::Native;
use neap_vm::builtins;
use neap_vm::tier::abi::{self, Caller, Event, HEADER, Helper, Tag, seen};

impl Translator<'_, '_> {
    pub(super) fn prepare_count(&mut self) -> Emitted {
        let (a, seen) = (self.op().a, self.seen_or(seen::INTEGERS));
        if seen & seen::FLOATS != 0 {
            return self.step();
        }
        let (first, step) = (self.expect_register(a, Tag::Integer)?, self.expect_register(a + 2, Tag::Integer)?);
        let constant = self.get(a + 2).as_integer();
        let has_float_limit = seen & seen::INTEGER_FLOAT != 0;
        if has_float_limit && (constant.is_none_or(|step| step < 0) || self.is_blamed()) || constant == Some(0) {
            let (start, stride) = (self.get(a), self.get(a + 2));
            self.step()?;
            self.reload(self.slot(a + 1), Types::INTEGER);
            [(a, start), (a + 2, stride), (a + 3, start)]
                .into_iter()
                .for_each(|(register, value)| self.set(register, value));
            return Ok(());
        }
        let limit = if has_float_limit { self.rising_limit()? } else { self.expect_register(a + 1, Tag::Integer)? };
        let (low, high) = match constant {
            Some(1..) => (first, limit),
            Some(_) => (limit, first),
            None => {
                self.guess(step);
                let rises = self.emit.compare(IntCC::SignedGreaterThan, step, 0);
                (self.emit.ins().select(rises, first, limit), self.emit.ins().select(rises, limit, first))
            }
        };
        let runs = self.emit.ins().icmp(IntCC::SignedLessThanOrEqual, low, high);
        let skipped = self.branch(runs);
        self.send(skipped, self.target());
        if has_float_limit {
            self.set(a + 1, Val::Typed(Tag::Integer, limit));
        }
        if !matches!(constant, Some(1 | -1)) {
            let (span, stride) = (self.emit.ins().isub(high, low), self.emit.ins().iabs(step));
            let turns = self.emit.ins().udiv(span, stride);
            let distance = self.emit.ins().imul(turns, step);
            let last = self.emit.ins().iadd(first, distance);
            self.set(a + 1, Val::Typed(Tag::Integer, last));
        }
        let start = self.get(a);
        self.set(a + 3, start);
        Ok(())
    }

    /// The last integer that a limit of either type allows. It is a guess that there is one.
    fn rising_limit(&mut self) -> Emitted<Value> {
        let (limit, mut floats, mut limits) = (self.get(self.op().a + 1), Vec::new(), Vec::new());
        let limit = self.guessing(|this| this.expect_types(limit, Types::NUMBER))?;
        if let Ok(integer) = self.narrow(limit, Types::INTEGER, &mut floats) {
            limits.push(self.park_with(integer));
        }
        if self.merge(floats).is_ok() {
            let float = self.expect_register(self.op().a + 1, Tag::Float)?;
            let (least, beyond) =
                (self.emit.ins().f64const(i64::MIN as f64), self.emit.ins().f64const(-(i64::MIN as f64)));
            let has_integer = self.emit.ins().fcmp(FloatCC::LessThanOrEqual, least, float);
            self.guess(has_integer);
            let (whole, fits) = (self.emit.ins().floor(float), self.emit.ins().fcmp(FloatCC::LessThan, float, beyond));
            let (integer, most) = (self.emit.ins().fcvt_to_sint_sat(I64, whole), self.emit.word(i64::MAX));
            let integer = self.emit.ins().select(fits, integer, most);
            limits.push(self.park_with(Val::Typed(Tag::Integer, integer)));
        }
        self.merge_carried(limits).map(|limit| self.unboxed(limit))
    }

    pub(super) fn count(&mut self) -> Emitted {
        let (step, mut floats) = (self.get(self.op().a + 2), Vec::new());
        if self.narrow(step, Types::INTEGER, &mut floats).is_ok() {
            let _ = self.count_in(Tag::Integer);
        }
        self.merge(floats)?;
        self.count_in(Tag::Float)
    }

    fn count_in(&mut self, tag: Tag) -> Emitted {
        let a = self.op().a;
        let (index, limit, step) =
            (self.expect_register(a, tag)?, self.expect_register(a + 1, tag)?, self.expect_register(a + 2, tag)?);
        let ins = &mut self.emit;
        let (next, goes_on) = if Types::of(tag) == Types::FLOAT {
            let (next, zero) = (ins.ins().fadd(index, step), ins.ins().f64const(0.0));
            let rises = ins.ins().fcmp(FloatCC::GreaterThan, step, zero);
            let (below, above) = (
                ins.ins().fcmp(FloatCC::LessThanOrEqual, next, limit),
                ins.ins().fcmp(FloatCC::LessThanOrEqual, limit, next),
            );
            (Some(next), ins.ins().select(rises, below, above))
        } else {
            (None, ins.ins().icmp(IntCC::NotEqual, index, limit))
        };
        let ended = self.branch(goes_on);
        self.send(ended, self.pc() + 1);
        self.check_budget();
        let next = Val::Typed(tag, next.unwrap_or_else(|| self.emit.ins().iadd(index, step)));
        self.set(a, next);
        self.set(a + 3, next);
        Err(self.take_back_edge())
    }

    pub(super) fn prepare_iteration(&mut self) -> Emitted {
        let (a, closer) = (self.op().a, self.get(self.op().a + 3));
        self.expect_types(closer, Types::FALSY)?;
        self.set(a + 4, Val::integer(0));
        Ok(())
    }

    pub(super) fn iterate(&mut self) -> Emitted {
        let (op, site) = (self.op(), self.site());
        let calls = !site.callees.is_empty() || site.seen & seen::MANY != 0 || site.seen == 0 || self.is_blamed();
        self.slow = (calls || site.seen & seen::HIT != 0 && site.seen & seen::HASHED != 0).then(Vec::new);
        if site.seen & seen::HIT != 0 {
            let _ = self.step_ipairs();
            self.take_refused(calls)?;
        }
        if site.seen & seen::HASHED != 0 {
            let emitted = self.step_pairs();
            self.end_case(emitted);
            self.take_refused(false)?;
        }
        self.slow = None;
        let callee = self.slot(op.a + ITER_VARS);
        for (from, to) in [(0, 0), (1, HEADER), (2, HEADER + 1)] {
            let value = self.get(op.a + from);
            self.set_slot(callee + to, value);
        }
        self.call(CallSite {
            callee,
            arguments: Arguments::Fixed(2),
            wanted: op.c,
            caller: Caller::Instruction,
            is_tail: false,
        })?;
        self.allow_resuming()
    }

    fn expect_iterator(&mut self, native: &'static Native) -> Emitted {
        let iterator = self.get(self.op().a);
        self.choosing(|this| this.expect_native(iterator, abi::native_address(native)))
    }

    /// The iterator, a built-in, has given this pair.
    fn begin_turn(&mut self, key: Val, value: Val) {
        let (op, values) = (self.op(), [key, value].into_iter().chain(std::iter::repeat(Val::NIL)));
        (op.a + ITER_VARS..op.a + ITER_VARS + op.c).zip(values).for_each(|(register, value)| self.set(register, value));
        self.charge();
        self.go_to(self.pc() + 1);
    }

    fn step_ipairs(&mut self) -> Emitted {
        let op = self.op();
        self.expect_iterator(&builtins::IPAIRS_STEP)?;
        let (table, index) =
            (self.expect_register(op.a + 1, Tag::Table)?, self.expect_register(op.a + 2, Tag::Integer)?);
        let key = self.emit.add(index, 1);
        let is_inside = self.is_in_array(table, key);
        let mut ended = vec![self.branch(is_inside)];
        let address = self.item_address(table, Val::Typed(Tag::Integer, key));
        let item = self.load_value(address, Types::ANY);
        if let Ok(item) = self.narrow(item, Types::PRESENT, &mut ended) {
            self.begin_turn(Val::Typed(Tag::Integer, key), item);
        }
        self.merge(ended)?;
        let border = self.border(Val::Typed(Tag::Table, table));
        let border = self.unboxed(border);
        let is_at_border = self.emit.same(index, border);
        self.guard(is_at_border);
        self.expect_ignores(table, Event::Index.bit());
        self.charge();
        let test = self.pc() + 1;
        Err(self.go_to(self.function().code[test].target(test).expect("an IterTest follows")))
    }

    fn step_pairs(&mut self) -> Emitted {
        let (op, state) = (self.op(), self.slot(self.op().a));
        self.expect_iterator(&builtins::NEXT)?;
        let parts = seen::PAIRS_OF_ITEMS | seen::PAIRS_OF_ENTRIES | seen::PAIRS_OF_FIELDS;
        if self.site().seen & parts != 0 && self.has_room() {
            let (table, cursor) =
                (self.expect_register(op.a + 1, Tag::Table)?, self.expect_register(op.a + 4, Tag::Integer)?);
            let last = self.get_allocated(state + 2);
            let ([cursor, key, value], refused) = self.next_pair(table, cursor, last);
            self.set(op.a + 4, cursor);
            self.begin_turn(key, value);
            self.resume(refused);
        }
        [1, 2, 4].into_iter().for_each(|index| self.store_slot(state + index));
        let pointer = self.pointer_to(state);
        let has_stepped = self.helper(Helper::StepPairs, &[self.vm, pointer]);
        self.guard(has_stepped);
        self.after_unknown_charge();
        self.charge();
        self.reload(state + 4, Types::INTEGER);
        [0, 1].into_iter().for_each(|index| self.reload(state + usize::from(ITER_VARS) + index, Types::ANY));
        // In registers, as they are after a turn that was done inline.
        [4, 5, 6].into_iter().for_each(|index| _ = self.get_slot(state + index));
        (2..op.c).for_each(|index| self.set(op.a + ITER_VARS + index, Val::NIL));
        Ok(())
    }

    pub(super) fn test_iteration(&mut self) -> Emitted {
        let (a, mut ended) = (self.op().a, Vec::new());
        let control = self.get(a + ITER_VARS);
        if let Ok(control) = self.narrow(control, Types::PRESENT, &mut ended) {
            self.set(a + 2, control);
            self.go_to(self.pc() + 1);
        }
        ended.into_iter().for_each(|edge| self.send(edge, self.target()));
        Err(Gone)
    }
}
