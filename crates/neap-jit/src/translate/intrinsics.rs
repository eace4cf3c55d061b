//! The common cases of common built-ins, in place of a call.

use super::calls::{Arguments, CallSite, FREE_VALUES};
use super::comparisons::Relation;
use super::{Emitted, Translator};
use crate::emit::{Address, WORD_BYTES};
use crate::state::{Fact, Link, Place, Types, Val};
use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;
use neap_compiler::bytecode::Instruction;
use neap_vm::api::Native;
use neap_vm::builtins;
use neap_vm::tier::abi::{self, Event, HEADER, Tag, offset, seen, table_flag};
use neap_vm::tier::{Intrinsic, LinkSpec};

const SEQUENCE_EVENTS: u8 = Event::Index.bit() | Event::NewIndex.bit() | Event::Length.bit();

fn native_value(native: &'static Native) -> Val {
    Val::Constant(Tag::Native, abi::native_address(native))
}

impl Translator<'_, '_> {
    /// `None`, with nothing written, if the built-in has to be called.
    pub(super) fn intrinsic(&mut self, call: CallSite, native: &'static Native) -> Option<Emitted> {
        use Intrinsic::*;
        let Arguments::Fixed(count @ 1..FREE_VALUES) = call.arguments else { return None };
        let (intrinsic, first) = (native.intrinsic()?, call.callee + HEADER);
        let has_numbers = self.site().seen & seen::NUMBERS != 0 && self.site().seen & seen::STRINGS == 0;
        let write: fn(&mut Self, Intrinsic, usize, usize) -> Emitted<Vec<Val>> = match (intrinsic, count) {
            (Assert, _) => Self::assert,
            (Type, _) => Self::type_name,
            (Select, _) if self.state.cell(first).value().is_some_and(Val::is_static) || call.wanted == 1 => {
                Self::select
            }
            (Pairs | Ipairs, _) => Self::start_iteration,
            (SetMetatable, 2) => Self::set_metatable,
            (GetMetatable, _) => Self::get_metatable,
            (Abs | Ceil | Floor | Sqrt | OfFloat(_), 1) | (Max | Min, 2) if has_numbers => Self::maths,
            (Max | Min, 3 | 4) if has_numbers => Self::extreme_of_several,
            (NumberType, 1) => Self::number_type,
            (RawGet, 2) => Self::raw_get,
            (StringChar, 1) => Self::string_char,
            (StringByte, 1..=3) => Self::string_byte,
            (StringSub, 2 | 3) => Self::substring,
            (StringLen, _) => Self::string_len,
            (TableInsert, 2) => Self::append,
            (TableRemove, 1) => Self::remove_last,
            _ => return None,
        };
        let results = self.guessing(|this| write(this, intrinsic, first, count));
        Some(results.map(|results| {
            self.charge();
            self.give_results(call.callee, call.wanted, results);
        }))
    }

    pub(super) fn argument(&mut self, slot: usize, wanted: Types) -> Emitted<Val> {
        let value = self.get_slot(slot);
        self.expect_types(value, wanted)
    }

    pub(super) fn unboxed_argument(&mut self, slot: usize, tag: Tag) -> Emitted<cranelift_codegen::ir::Value> {
        let value = self.get_slot(slot);
        self.expect(value, tag)
    }

    fn assert(&mut self, _: Intrinsic, first: usize, count: usize) -> Emitted<Vec<Val>> {
        self.argument(first, Types::ANY.without(Types::FALSY))?;
        Ok((first..first + count).map(|slot| self.get_slot(slot)).collect())
    }

    fn type_name(&mut self, _: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        let value = self.get_slot(first);
        let mut names = Tag::ALL.iter().filter(|tag| value.types().has(**tag)).map(|tag| tag.type_name());
        let name = names.next().expect("a value has a type");
        if names.all(|other| other == name) {
            return Ok(vec![self.text(name)]);
        }
        let (names, tag) = (self.type_names(), self.tag_of(value));
        let tag = self.emit.widen(tag);
        let entry = self.emit.element(self.link_table, tag, WORD_BYTES);
        Ok(vec![Val::Typed(Tag::String, self.emit.load(entry, names as i32 * WORD_BYTES))])
    }

    /// The first of a row of links that has the name of each tag's type.
    fn type_names(&mut self) -> Link {
        let row: Vec<_> = Tag::ALL.iter().map(|tag| LinkSpec::String(tag.type_name().as_bytes().into())).collect();
        self.links.windows(row.len()).position(|known| known == row).unwrap_or_else(|| {
            self.links.extend(row);
            self.links.len() - Tag::ALL.len()
        }) as Link
    }

    fn is_count_request(&self, selector: Val) -> bool {
        matches!(selector, Val::Text(link) if *self.bytes(link) == *b"#")
    }

    fn select(&mut self, _: Intrinsic, first: usize, count: usize) -> Emitted<Vec<Val>> {
        let selector = self.get_slot(first);
        if self.is_count_request(selector) {
            return Ok(vec![Val::integer(count as i64 - 1)]);
        }
        match selector.as_integer() {
            Some(index @ 1..) => {
                Ok((first + index.min(count as i64) as usize..first + count).map(|slot| self.get_slot(slot)).collect())
            }
            _ if selector.is_static() => Err(self.fail()),
            _ => {
                let index = self.selected_index(first)?;
                self.store_slots(first + 1..first + count);
                let available = self.emit.word(count as i64 - 1);
                Ok(vec![self.value_or_nil(self.address(first + 1), index, available)])
            }
        }
    }

    /// From zero, for a selector that must be a positive integer.
    fn selected_index(&mut self, slot: usize) -> Emitted<cranelift_codegen::ir::Value> {
        let selector = self.unboxed_argument(slot, Tag::Integer)?;
        let is_positive = self.emit.compare(IntCC::SignedGreaterThan, selector, 0);
        self.guard(is_positive);
        Ok(self.emit.add(selector, -1))
    }

    /// `select(n, ...)` as one operation, at the `Vararg` instruction, which `call` follows.
    pub(super) fn select_from_root_varargs(&mut self, call: Instruction, select: &'static Native) -> Option<Emitted> {
        let (callee, selector) = (self.slot(call.a), self.get(call.a + HEADER as u8));
        let wants_count = self.is_count_request(selector);
        if !wants_count && call.c != 1 {
            return None;
        }
        let selected = self.guessing(|this| {
            let function = this.get_slot(callee);
            this.expect_native(function, abi::native_address(select))?;
            let (first, count) = this.root_varargs();
            let is_free = this.emit.compare(IntCC::UnsignedLessThan, count, FREE_VALUES as i64 - 1);
            this.guard(is_free);
            if wants_count {
                return Ok(Val::Typed(Tag::Integer, count));
            }
            let index = this.selected_index(callee + HEADER)?;
            Ok(this.value_or_nil(first, index, count))
        });
        Some(selected.and_then(|value| {
            self.charge();
            self.give_results(callee, call.c, vec![value]);
            Err(self.go_to(self.pc() + 2))
        }))
    }

    fn start_iteration(&mut self, intrinsic: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        let table = self.argument(first, Types::TABLE)?;
        if matches!(intrinsic, Intrinsic::Ipairs) {
            return Ok(vec![native_value(&builtins::IPAIRS_STEP), table, Val::integer(0)]);
        }
        self.expect_value_ignores(table, Event::Pairs.bit());
        Ok(vec![native_value(&builtins::NEXT), table, Val::NIL])
    }

    fn set_metatable(&mut self, _: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        self.argument(first, Types::TABLE)?;
        let metatable = self.unboxed_argument(first + 1, Tag::Table)?;
        self.expect_lacks(metatable, offset::TABLE_EVENT_BITS, Event::Gc.bit());
        let (table, value) = (self.get_slot(first), Val::Typed(Tag::Table, metatable));
        self.expect_value_ignores(table, Event::Metatable.bit());
        if let Val::Virtual(id) = table {
            self.state.virtual_table_mut(id).metatable = Some(value);
            return Ok(vec![table]);
        }
        let address = Address(self.bits_of(table), offset::TABLE_METATABLE);
        self.expect_lacks(address.0, offset::TABLE_FLAGS, table_flag::WATCHED);
        self.emit.store(address, metatable);
        self.barrier(address.0, value);
        self.state.forget(|fact| {
            matches!(
                fact,
                Fact::Word(Address(_, offset::TABLE_METATABLE), _)
                    | Fact::Ignores(..)
                    | Fact::Holds(Place::Inherited(..), _)
            )
        });
        self.state.checkpoint = None;
        Ok(vec![table])
    }

    fn get_metatable(&mut self, _: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        let table = self.argument(first, Types::TABLE)?;
        self.expect_value_ignores(table, Event::Metatable.bit());
        if let Val::Virtual(id) = table {
            return Ok(vec![self.state.virtual_table(id).metatable.unwrap_or(Val::NIL)]);
        }
        let table = self.bits_of(table);
        let bits = self.header_word(table, offset::TABLE_METATABLE);
        let (present, absent) = (self.emit.byte(Tag::Table as u8), self.emit.byte(Tag::Nil as u8));
        let tag = self.emit.ins().select(bits, present, absent);
        Ok(vec![Val::Boxed { tag, bits, types: Types::TABLE.or(Types::NIL) }])
    }

    fn maths(&mut self, intrinsic: Intrinsic, first: usize, count: usize) -> Emitted<Vec<Val>> {
        let fetch = |this: &mut Self| (this.get_slot(first), this.get_slot(first + count - 1));
        let ((a, b), mut edges) = (fetch(self), Vec::new());
        let pairs = self.number_pairs(a, b) & if count == 1 { seen::INTEGERS | seen::FLOATS } else { seen::NUMBERS };
        self.on_numbers(pairs, &fetch, None, &mut |this, a, b| {
            let result = if count == 1 { this.of_one_number(intrinsic, a) } else { this.extreme(intrinsic, a, b) };
            edges.push(this.park_with(result));
        });
        Ok(vec![self.merge_carried(edges)?])
    }

    /// The feedback covers only the first two arguments, so it is a guess that the others are like them.
    fn extreme_of_several(&mut self, intrinsic: Intrinsic, first: usize, count: usize) -> Emitted<Vec<Val>> {
        let types = match self.site().seen & seen::NUMBERS {
            _ if self.is_blamed() => Types::NUMBER,
            seen::INTEGERS => Types::INTEGER,
            seen::FLOATS => Types::FLOAT,
            _ => Types::NUMBER,
        };
        let mut best = self.argument(first, types)?;
        for slot in first + 1..first + count {
            let candidate = self.argument(slot, types)?;
            best = self.extreme(intrinsic, best, candidate);
        }
        Ok(vec![best])
    }

    fn number_type(&mut self, _: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        let (number, integer, float) = (self.argument(first, Types::NUMBER)?, self.text("integer"), self.text("float"));
        let Val::Boxed { tag, .. } = number else {
            return Ok(vec![if number.types() == Types::INTEGER { integer } else { float }]);
        };
        let (is_integer, integer, float) =
            (self.emit.is(tag, Tag::Integer as i64), self.bits_of(integer), self.bits_of(float));
        Ok(vec![Val::Typed(Tag::String, self.emit.ins().select(is_integer, integer, float))])
    }

    fn raw_get(&mut self, _: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        let (table, key) = (self.unboxed_argument(first, Tag::Table)?, self.get_allocated(first + 1));
        let address = self.find_item(table, key, seen::HIT | seen::STRINGS);
        Ok(vec![self.load_value(address, Types::ANY)])
    }

    fn of_one_number(&mut self, intrinsic: Intrinsic, number: Val) -> Val {
        let (is_integer, value) = (number.types() == Types::INTEGER, self.unboxed(number));
        let whole = match intrinsic {
            Intrinsic::Sqrt => {
                let float = self.as_float(number);
                return Val::Typed(Tag::Float, self.emit.ins().sqrt(float));
            }
            Intrinsic::OfFloat(function) => {
                let float = self.as_float(number);
                return Val::Typed(Tag::Float, self.emit.call(function as usize, &[float]));
            }
            Intrinsic::Abs if is_integer => return Val::Typed(Tag::Integer, self.emit.ins().iabs(value)),
            Intrinsic::Abs => return Val::Typed(Tag::Float, self.emit.ins().fabs(value)),
            _ if is_integer => return number,
            Intrinsic::Floor => self.emit.ins().floor(value),
            _ => self.emit.ins().ceil(value),
        };
        Val::Typed(Tag::Integer, self.whole_float_to_integer(whole))
    }

    /// The first argument, unless the second is strictly beyond it.
    fn extreme(&mut self, intrinsic: Intrinsic, a: Val, b: Val) -> Val {
        let (lesser, greater) = if matches!(intrinsic, Intrinsic::Max) { (a, b) } else { (b, a) };
        let (takes_second, types) = (self.relate_numbers(Relation::Less, lesser, greater), a.types().or(b.types()));
        let mut pick = |part: fn(&mut Self, Val) -> cranelift_codegen::ir::Value| {
            let (first, second) = (part(self, a), part(self, b));
            self.emit.ins().select(takes_second, second, first)
        };
        match types {
            Types::INTEGER => Val::Typed(Tag::Integer, pick(Self::unboxed)),
            Types::FLOAT => Val::Typed(Tag::Float, pick(Self::unboxed)),
            _ => Val::Boxed { tag: pick(Self::tag_of), bits: pick(Self::bits_of), types },
        }
    }

    /// A table argument with no metamethod that a sequence could use, and its border.
    fn plain_sequence(&mut self, slot: usize) -> Emitted<(cranelift_codegen::ir::Value, cranelift_codegen::ir::Value)> {
        let table = self.unboxed_argument(slot, Tag::Table)?;
        self.expect_ignores(table, SEQUENCE_EVENTS);
        Ok((table, self.header_count(table, offset::TABLE_BORDER)))
    }

    fn append(&mut self, _: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        let (table, border) = self.plain_sequence(first)?;
        let (key, value) = (Val::Typed(Tag::Integer, self.emit.add(border, 1)), self.get_allocated(first + 1));
        let (mut done, mut others) = (Vec::new(), Vec::new());
        if self.has_room() {
            self.store_item(table, key, value, &mut done, &mut others)
        } else {
            others.push(self.park())
        }
        if self.merge(others).is_ok() {
            self.store_by_helper(table, key, value);
            done.push(self.park());
        }
        self.merge(done).map(|()| Vec::new())
    }

    fn remove_last(&mut self, _: Intrinsic, first: usize, _: usize) -> Emitted<Vec<Val>> {
        let (table, border) = self.plain_sequence(first)?;
        // An empty table has no last item, and a veiled one shows no array.
        let is_inside = self.is_in_array(table, border);
        self.guard(is_inside);
        let key = Val::Typed(Tag::Integer, border);
        let address = self.item_address(table, key);
        let item = self.load_value(address, Types::PRESENT);
        let (mut done, mut others) = (Vec::new(), Vec::new());
        if self.has_room() {
            self.remove_item(table, key, &mut done, &mut others)
        } else {
            others.push(self.park())
        }
        self.merge(others)?;
        self.store_by_helper(table, key, Val::NIL);
        done.push(self.park());
        self.merge(done).map(|()| vec![item])
    }
}
