//! From a parcel to values.
//!
//! The values go on the frame. Above them, while it works, is a table of the objects so far. Under the negated numbers
//! that holds the metatables, which are set last, when their `__gc` and `__mode` are there. Under zero it holds
//! the globals of a sandbox's functions.

use super::exchange::wrap_channel;
use super::parcel::{Body, Contents, ITEM_COST, Item, OBJECT_COST, PORTION, Parcel};
use super::{conceal, confinement, modules, pause_with, reveal, stow, unstow};
use crate::Needs;
use crate::io::outcome::explain;
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Continuation, Flow, Native, Result, Table, Value};
use neap_vm::{builtins, native};

/// A longer array grows as it is filled, so that no step clears all of it.
const MAX_PRESIZE: usize = 1 << 16;

#[derive(Clone, Copy)]
enum Cursor {
    Between,
    /// The last key, while those are 1, 2, 3 and so on.
    Items(i64),
    Pairs,
}

#[derive(Clone, Copy, PartialEq)]
enum Filling {
    Nothing,
    Upvalues,
    Record,
    Dictionary,
}

struct Unpacker {
    contents: Box<Contents>,
    base: usize,
    roots_done: usize,
    /// For each object.
    fillings: Vec<Filling>,
    current: usize,
    cursor: Cursor,
    /// For each prototype, the number of a function that has it.
    functions: Vec<usize>,
    lacking_metatables: Vec<u32>,
    work: usize,
}

/// Pushes the values, and goes on with `then`. A cancellation waits for that, or it would lose a message.
#[inline]
pub fn unpack_then(call: &mut Call<'_>, parcel: Parcel, then: Continuation) -> Result<Flow> {
    match parcel.body {
        Body::One(item) => {
            let value = item.as_plain(call);
            call.push(value);
            then(call)
        }
        Body::Many(contents) => unpack_many_then(call, contents, then),
    }
}

fn unpack_many_then(call: &mut Call<'_>, contents: Box<Contents>, then: Continuation) -> Result<Flow> {
    static UNPACK: Native = native!("", |call| {
        call.push(0_i64);
        require_next(call)
    })
    .hidden();
    contents.needs.provide(call);
    if contents.reductions < PORTION && contents.modules.iter().all(|name| modules::provide(call, name)) {
        let mut unpacker = Unpacker::new(call, contents)?;
        while !unpacker.unpack_portion(call)? {}
        return then(call);
    }
    let (at, bytes) = (call.prepare_call(&builtins::SHIELD), contents.bytes);
    let holder = stow(call, contents, bytes);
    call.push(&UNPACK);
    call.push(holder);
    call.call_then(at, then)
}

/// The frame holds the contents, and how many of their modules have been seen to.
fn require_next(call: &mut Call<'_>) -> Result<Flow> {
    let done = call.get(1).as_integer().unwrap_or(0);
    let contents = call.get(0).as_userdata().and_then(|holder| holder.borrow::<Option<Box<Contents>>>());
    let Some(name) = contents.and_then(|contents| contents.as_ref()?.modules.get(done as usize).cloned()) else {
        call.set_len(1);
        let contents = unstow(call)?;
        return Unpacker::new(call, contents).and_then(|unpacker| advance(call, unpacker));
    };
    call.set_len(1);
    call.push(done + 1);
    if modules::provide(call, &name) {
        return call.pause_then(require_next);
    }
    Needs::ALL.provide(call);
    let (require, name) = (call.globals().get_field(call, "require"), call.string(name));
    let at = call.prepare_call(require);
    call.push(name);
    call.call_then(at, |call| call.pause_then(require_next))
}

fn advance(call: &mut Call<'_>, mut unpacker: Unpacker) -> Result<Flow> {
    let objects = unpacker.base + unpacker.contents.count;
    reveal(call, objects);
    while !unpacker.unpack_portion(call)? {
        if call.must_pause() {
            conceal(call, objects);
            return pause_with(call, unpacker, advance);
        }
    }
    Ok(Flow::returning(call.len()))
}

impl Unpacker {
    fn new(call: &mut Call<'_>, contents: Box<Contents>) -> Result<Unpacker> {
        if !call.reserve(contents.count + 2) {
            return Err(call.error("too many values from another isolate"));
        }
        let (base, objects) = (call.len(), call.table(0, 2));
        call.set_len(base + contents.count);
        call.push(objects);
        let (roots_done, fillings, current, functions, lacking_metatables, work) = Default::default();
        let cursor = Cursor::Between;
        Ok(Unpacker { contents, base, roots_done, fillings, current, cursor, functions, lacking_metatables, work })
    }

    /// Tells whether that was all.
    fn unpack_portion(&mut self, call: &mut Call<'_>) -> Result<bool> {
        let objects = call.get(self.base + self.contents.count).as_table().expect("no script can write the frame");
        let mut is_done = false;
        while self.work < PORTION && !is_done {
            is_done = self.step(call, objects)?;
        }
        call.charge(std::mem::take(&mut self.work));
        if call.take_refusal().is_some() {
            return Err(call.memory_error());
        } else if is_done {
            call.pop();
        }
        Ok(is_done)
    }

    fn step<'h>(&mut self, call: &mut Call<'h>, objects: Table<'h>) -> Result<bool> {
        if self.roots_done < self.contents.count {
            let value = self.next_value(call, objects)?;
            call.set(self.base + self.roots_done, value);
            self.roots_done += 1;
        } else if !matches!(self.cursor, Cursor::Between) {
            self.fill_table(call, objects)?;
        } else if let Some(&filling) = self.fillings.get(self.current) {
            self.current += 1;
            match filling {
                Filling::Nothing => {}
                Filling::Upvalues => self.fill_upvalues(call, objects)?,
                Filling::Record | Filling::Dictionary => self.cursor = Cursor::Items(0),
            }
        } else {
            let Some(number) = self.lacking_metatables.pop().map(i64::from) else { return Ok(true) };
            call.set_metatable(objects.get_item(number), objects.get_item(-number).as_table());
            self.work += ITEM_COST;
        }
        Ok(false)
    }

    /// Stops at the end of the table or of the portion.
    fn fill_table<'h>(&mut self, call: &mut Call<'h>, objects: Table<'h>) -> Result<()> {
        let table = objects.get_item(self.current as i64).as_table().ok_or_else(|| call.memory_error())?;
        let is_record = self.fillings[self.current - 1] == Filling::Record;
        while self.work < PORTION {
            match (self.contents.pop(), self.cursor) {
                (Item::Keys, _) => self.cursor = Cursor::Pairs,
                (Item::End { border }, _) => {
                    table.prefer_border(border as usize);
                    let metatable = self.next_value(call, objects)?;
                    if !metatable.is_nil() {
                        objects.set_item(call, -(self.current as i64), metatable);
                        self.lacking_metatables.push(self.current as u32);
                    }
                    self.cursor = Cursor::Between;
                    break;
                }
                (item, Cursor::Items(last)) => {
                    let value = self.value_of(call, objects, item)?;
                    table.set_item(call, last + 1, value);
                    self.cursor = Cursor::Items(last + 1);
                }
                (item, _) => {
                    let (key, value) = (self.value_of(call, objects, item)?, self.next_value(call, objects)?);
                    match key.as_string().filter(|_| is_record) {
                        Some(name) => table.set_named(call, name, value),
                        None => table.set(call, key, value)?,
                    }
                }
            }
        }
        Ok(())
    }

    fn fill_upvalues<'h>(&mut self, call: &mut Call<'h>, objects: Table<'h>) -> Result<()> {
        let own = objects.get_item(self.current as i64);
        own.prototype_address().ok_or_else(|| call.memory_error())?;
        for (place, upvalue) in (0..=u8::MAX).map_while(|place| Some((place, own.upvalue(place)?))) {
            match self.contents.pop() {
                Item::SameUpvalue { function, index } => {
                    let first = objects.get_item(function.into()).upvalue(index);
                    first.map(|first| call.join_upvalue(own, place, &first));
                }

                item => drop(self.value_of(call, objects, item).map(|value| upvalue.set(call, value))?),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn next_value<'h>(&mut self, call: &mut Call<'h>, objects: Table<'h>) -> Result<Value<'h>> {
        let item = self.contents.pop();
        self.value_of(call, objects, item)
    }

    #[inline(always)]
    fn value_of<'h>(&mut self, call: &mut Call<'h>, objects: Table<'h>, item: Item) -> Result<Value<'h>> {
        self.work += ITEM_COST;
        item.as_plain(call).map_or_else(|| self.object_of(call, objects, item), Ok)
    }

    #[inline(never)]
    fn object_of<'h>(&mut self, call: &mut Call<'h>, objects: Table<'h>, item: Item) -> Result<Value<'h>> {
        let (object, filling) = match item {
            Item::Environment => return Ok(self.environment(call, objects)),
            Item::Seen(number) => return Ok(objects.get_item(number.into())),
            Item::BuiltIn(built_in) if modules::is_permitted(call, built_in) => return Ok(built_in.into()),
            Item::BuiltIn(built_in) => return Err(call.error(format!("a sandbox may not have {}", built_in.name()))),
            Item::Table { items, named_fields } => {
                let table = call.table(named_fields.unwrap_or(0).into(), (items as usize).min(MAX_PRESIZE));
                self.work += (items as usize).min(MAX_PRESIZE) * size_of::<Value>() / BYTES_PER_REDUCTION;
                (table.into(), if named_fields.is_some() { Filling::Record } else { Filling::Dictionary })
            }
            Item::Function { prototype } => (self.function_of(call, objects, prototype as usize)?, Filling::Upvalues),
            item => (self.whole_object_of(call, item)?, Filling::Nothing),
        };
        self.fillings.push(filling);
        self.work += OBJECT_COST;
        objects.set_item(call, self.fillings.len() as i64, object);
        Ok(object)
    }

    fn environment<'h>(&self, call: &mut Call<'h>, objects: Table<'h>) -> Value<'h> {
        if !self.contents.is_confined {
            return call.globals().into();
        }
        let globals = objects.get_item(0).as_table().unwrap_or_else(|| confinement::globals(call));
        objects.set_item(call, 0, globals);
        globals.into()
    }

    fn function_of<'h>(&mut self, call: &mut Call<'h>, objects: Table<'h>, prototype: usize) -> Result<Value<'h>> {
        if let Some(&first) = self.functions.get(prototype) {
            return call.closure_like(objects.get_item(first as i64)).ok_or_else(|| call.memory_error());
        }
        self.functions.push(self.fillings.len() + 1);
        Ok(call.instantiate(&self.contents.prototypes[prototype], Value::NIL))
    }

    fn whole_object_of<'h>(&mut self, call: &mut Call<'h>, item: Item) -> Result<Value<'h>> {
        let (module, field) = match item {
            Item::LongText => {
                let mut text = self.contents.texts.pop_front().expect("a parcel is whole");
                if !call.may_allocate(text.len()) {
                    return Err(call.memory_error());
                }
                self.work += text.len().min(neap_vm::api::Draft::MAX_REUSED) / BYTES_PER_REDUCTION;
                return call.finish_string(&mut text).map(Into::into);
            }
            Item::Channel(channel) => return Ok(wrap_channel(call, channel)),
            Item::Socket(traveller) => {
                return traveller.arrive(call).map_err(|why| call.error(explain(&why, Some(b"cannot take a socket"))));
            }
            Item::Module(module) => (module, None),
            Item::Member(module, field) => (module, Some(field)),
            _ => unreachable!("no other item stands for a value"),
        };
        let name = &self.contents.modules[module as usize];
        let module = call.loaded().get(call.string(name));
        let member = |field| module.as_table().map_or(Value::NIL, |module| module.get(call.string(field)));
        let value = field.as_ref().map_or(module, member);
        if value.address().is_none() {
            let field = field.map(|field| [&b"."[..], &field].concat()).unwrap_or_default();
            return Err(call.error([&name[..], &field, b" was sent by name, and this isolate has none"].concat()));
        }
        Ok(value)
    }
}
