//! The ways into a compiled function: a call, a loop's back edge, and the return of a call that was suspended.

use super::{Emitted, Translator};
use crate::emit::{Address, Emitter};
use crate::state::{Batch, Cell, Content, State, Top, Types, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use neap_compiler::bytecode::Op;
use neap_vm::tier::abi::{self, Caller, FrameLink, HEADER, Helper, Tag, VALUE_BYTES, offset};
use std::ops::Range;

/// Sets to nil the parameters from `passed` on, of which there is at least one.
fn clear_missing(emit: &mut Emitter, origin: Value, passed: Value, parameters: Value) {
    let turn = emit.next_block();
    emit.jump(turn, &[passed]);
    emit.enter(turn);
    let index = emit.add_parameter(turn, I64);
    let (slot, nil, next) = (emit.element(origin, index, VALUE_BYTES), emit.byte(Tag::Nil as u8), emit.add(index, 1));
    emit.store(Address(slot, offset::VALUE_TAG), nil);
    let is_over = emit.same(next, parameters);
    emit.stay_if(is_over, turn, &[next]);
}

impl Translator<'_, '_> {
    /// ```text
    /// way >= 0 -> checks -> begin -> the body
    /// way < 0  -> dispatch -> guards -> a loop head, or just after a call
    /// ```
    pub(super) fn whole_function(&mut self, way: Value) {
        let function = &*self.snapshot.profiles[0].function;
        let (origin, start) = (self.base, self.emit.block());
        let (checks, begin, fork) =
            (self.emit.new_block(false), self.emit.new_block(false), self.emit.new_block(false));
        let body = self.emit.new_block(false);
        if function.is_vararg {
            self.base = self.emit.add_parameter(fork, I64);
        }
        self.emit.enter(checks);
        let wanted = self.emit.word(1);
        self.batches.insert(wanted, 1);
        (self.state.batch, self.state.pending) = (Some(Batch { constant: wanted, spent: 1 }), 1);
        self.emit.enter(body);
        self.walk(0, HEADER, HEADER, None);

        let refused = self.emit.new_block(true);
        self.emit.enter(refused);
        let outcome = self.helper(Helper::CannotBegin, &[self.vm, origin, way]);
        self.emit.ins().return_(&[outcome]);
        self.emit.enter(checks);
        self.check_on_entry(origin, way, wanted, refused);
        self.emit.jump(if self.has_only_loops { refused } else { begin }, &[]);

        self.emit.enter(begin);
        let parameters = self.emit.word(function.parameters.into());
        if function.parameters > 0 {
            let lacks_some = self.emit.ins().icmp(IntCC::UnsignedLessThan, way, parameters);
            self.emit.when(lacks_some, true, |emit| clear_missing(emit, origin, way, parameters));
        }
        if function.is_vararg {
            // The body and the ways must share one value for the base, so a call passes the fork too.
            let base = self.move_above_varargs(origin, way, parameters);
            self.emit.jump(fork, &[base]);
            self.emit.enter(fork);
            self.fork_on_way(way, body, None);
            self.emit.enter(start);
            return self.fork_on_way(way, checks, Some((fork, origin)));
        }
        self.emit.jump(body, &[]);
        self.emit.enter(start);
        self.fork_on_way(way, checks, None);
    }

    /// Lays out a vararg function's own frame, and gives its base.
    fn move_above_varargs(&mut self, origin: Value, count: Value, parameters: Value) -> Value {
        let passed = self.emit.ins().umax(count, parameters);
        let distance = self.emit.add(passed, HEADER as i64);
        let (base, callee) = (self.emit.element(origin, distance, VALUE_BYTES), -(HEADER as i32) * VALUE_BYTES);
        let closure = self.load_value(Address(origin, callee), Types::of(Tag::Closure));
        self.store_value(Address(base, callee), closure, None);
        let link = FrameLink { caller: Caller::Vararg, pc: 0, wanted: 0, distance: 0, is_tail_called: false };
        let word = self.emit.shift_left(distance, 8 * (offset::LINK_DISTANCE - offset::VALUE_TAG) as u32);
        let word = self.emit.add(word, abi::link_word(link) as i64);
        self.emit.store(Address(base, offset::VALUE_TAG - VALUE_BYTES), word);
        for place in (0..self.snapshot.profiles[0].function.parameters).map(|index| i32::from(index) * VALUE_BYTES) {
            let value = self.load_value(Address(origin, place), Types::ANY);
            self.store_value(Address(base, place), value, None);
            self.store_value(Address(origin, place), Val::NIL, None);
        }
        base
    }

    fn check_on_entry(&mut self, origin: Value, count: Value, wanted: Value, refused: Block) {
        let function = &*self.snapshot.profiles[0].function;
        let mut end = self.emit.add(origin, (self.extent - HEADER) as i64 * i64::from(VALUE_BYTES));
        if function.is_vararg {
            let most = self.emit.add(count, i64::from(function.parameters) + HEADER as i64);
            end = self.emit.element(end, most, VALUE_BYTES);
        }
        let mut checks = vec![
            (end, IntCC::UnsignedLessThanOrEqual, offset::STACK_END),
            (wanted, IntCC::SignedLessThanOrEqual, offset::BUDGET),
        ];
        if self.makes_calls {
            checks.push((
                self.emit.ins().get_stack_pointer(I64),
                IntCC::UnsignedGreaterThanOrEqual,
                offset::NATIVE_LIMIT,
            ));
        }
        for (value, condition, limit) in checks {
            let limit = self.emit.load(self.vm, limit);
            let passes = self.emit.ins().icmp(condition, value, limit);
            self.emit.stay_if(passes, refused, &[]);
        }
    }

    /// Goes to `called` for a call. Any other way goes through `detour` with its argument, or else to its own block.
    fn fork_on_way(&mut self, way: Value, called: Block, detour: Option<(Block, Value)>) {
        if self.ways.is_empty() {
            return self.emit.jump(called, &[]);
        }
        let (is_call, other) = (self.emit.compare(IntCC::SignedGreaterThanOrEqual, way, 0), self.emit.new_block(true));
        self.emit.ins().brif(is_call, called, &[], other, &[]);
        self.emit.enter(other);
        if let Some((block, argument)) = detour {
            return self.emit.jump(block, &[argument]);
        }
        self.search_ways(way, 0..self.ways.len());
    }

    fn search_ways(&mut self, way: Value, among: Range<usize>) {
        if among.len() == 1 {
            return self.emit.jump(self.ways[among.start].1, &[]);
        }
        let (middle, later) = (among.start.midpoint(among.end), self.emit.next_block());
        let is_earlier = self.emit.compare(IntCC::SignedGreaterThanOrEqual, way, -(middle as i64));
        self.emit.stay_if(is_earlier, later, &[]);
        self.search_ways(way, among.start..middle);
        self.emit.enter(later);
        self.search_ways(way, middle..among.end);
    }

    /// Starts a block that a frame enters from the instructions at `from`, wholly in memory, and checks there what
    /// `expected` assumes. If that does not hold, the frame goes on in the interpreter at the current instruction.
    pub(super) fn open_way(&mut self, from: impl IntoIterator<Item = usize>, expected: &[Cell], top: Top) -> Emitted {
        let block = self.emit.new_block(false);
        self.ways.extend(from.into_iter().map(|pc| (pc as u32, block)));
        self.emit.enter(block);
        self.state = State { top, ..State::on_entry(self.fresh_number()) };
        for (slot, cell) in expected.iter().enumerate().skip(HEADER).filter(|(_, cell)| cell.types() != Types::ANY) {
            let value = self.get_slot(slot);
            let value = self.expect_types(value, cell.types())?;
            if let Content::Value(constant @ (Val::Constant(..) | Val::Text(_))) = cell.content
                && value != constant
            {
                let (actual, wanted) = (self.bits_of(value), self.bits_of(constant));
                let is_same = self.emit.same(actual, wanted);
                self.guard(is_same);
            }
        }
        self.expect_nothing_to_close()
    }

    /// The interpreter may have begun a generic loop with a closing value, which this code would never close.
    fn expect_nothing_to_close(&mut self) -> Emitted {
        if self.has_closers(self.current().profile) {
            return Ok(());
        }
        let here = self.pc();
        for (pc, test) in self.function().code.iter().enumerate().take(here + 2) {
            if test.op == Op::IterTest && test.target(pc).is_some_and(|end| here < end) {
                let closer = self.get(test.a + 3);
                self.expect_types(closer, Types::FALSY)?;
            }
        }
        Ok(())
    }
}
