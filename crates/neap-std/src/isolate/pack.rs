//! From values to a parcel.
//!
//! It keeps three more values in the frame, each nil until it is needed: a list of the connections that are to move; a
//! table of the objects so far, which keeps their addresses from being used again during a pause; and a userdata that
//! counts for the parcel's size during one.

use super::confinement::{self, Inspection};
use super::exchange::channel_of;
use super::lineage::Lineage;
use super::modules::{self, Finder};
use super::parcel::{Body, Contents, Item, OBJECT_COST, PORTION, Parcel};
use super::trail::{self, Place, Role, Step};
use super::{conceal, reveal};
use crate::Needs;
use crate::net::travel::{self, Traveller};
use neap_vm::api::{BYTES_PER_REDUCTION, Call, Draft, Error, Native, Result, Table, Type, Value};
use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// So many objects are told apart by looking at each.
const FEW_OBJECTS: u32 = 8;
const PROTOTYPE_BYTES_PER_REDUCTION: usize = 64;
const SEARCH_COST: usize = 200;
const SOCKET_COST: usize = 200;
const METAMETHOD: &str = "a sandbox's metamethod";

/// How far the contents of the current object have got.
#[derive(Clone, Copy)]
enum Cursor {
    Between,
    /// The position, and the last key if all so far have been 1, 2, 3 and so on.
    Table(usize, Option<i64>),
    Text,
}

pub struct Packer {
    role: Role,
    /// The values in the frame, and the first that has not been packed.
    roots: Range<usize>,
    next_root: usize,
    /// Where its own values are.
    base: usize,
    contents: Box<Contents>,
    /// For each object.
    places: Vec<Place>,
    has_contents: Vec<bool>,
    current: u32,
    cursor: Cursor,
    texts_done: usize,
    /// By address: a prototype's number and the upvalue that its needs were last worked out for.
    prototypes: HashMap<usize, (u32, Option<Option<u8>>), foldhash::fast::FixedState>,
    /// The addresses of their chunks' names, each of which is counted once.
    sources: HashSet<usize, foldhash::fast::FixedState>,
    finder: Finder,
    /// In a sandbox.
    inspection: Option<Box<Inspection>>,
    charged: usize,
}

/// A message that needs no packer.
#[inline(always)]
pub fn plain(call: &mut Call<'_>, value: Value<'_>) -> Option<Parcel> {
    Item::plain(value).map(|item| Parcel::new(call, Body::One(item)))
}

/// Once a parcel has been delivered. `moved` is what its packer has left in the frame.
#[inline]
pub fn let_go(moved: Value<'_>) {
    moved.as_table().into_iter().flat_map(Table::pairs).for_each(|(_, connection)| travel::let_go(connection));
}

impl Packer {
    pub fn new(call: &mut Call<'_>, roots: Range<usize>, role: Role) -> Packer {
        let (base, mut contents) = (call.len(), Box::<Contents>::default());
        call.set_len(base + 3);
        (contents.count, contents.is_confined) = (roots.len(), call.state::<Lineage>().is_sandbox);
        let inspection = contents.is_confined.then(Box::default);
        let (places, has_contents, current, texts_done, prototypes, sources, finder, charged) = Default::default();
        let (next_root, cursor) = (roots.start, Cursor::Between);
        Packer {
            role,
            roots,
            next_root,
            base,
            contents,
            places,
            has_contents,
            current,
            cursor,
            texts_done,
            prototypes,
            sources,
            finder,
            inspection,
            charged,
        }
    }

    fn bytes(&self) -> usize {
        self.contents.bytes + self.places.len() * size_of::<Place>()
    }

    /// `None` if it must pause. At the end it leaves the list of connections on top of the frame.
    pub fn advance(&mut self, call: &mut Call<'_>) -> Result<Option<Parcel>> {
        reveal(call, self.base + 1);
        loop {
            let is_done = self.pack_portion(call)?;
            call.charge(self.contents.reductions - std::mem::replace(&mut self.charged, self.contents.reductions));
            if !call.may_allocate(self.bytes()) {
                return Err(call.memory_error());
            } else if is_done {
                call.pop().as_userdata().into_iter().for_each(|weight| weight.set_owned_bytes(call, 0));
                call.pop();
                self.contents.rewind();
                let contents = Box::new(std::mem::take(&mut *self.contents));
                return Ok(Some(Parcel::new(call, Body::Many(contents))));
            } else if call.must_pause() {
                let weight = call.pop().as_userdata().unwrap_or_else(|| call.userdata((), 0));
                weight.set_owned_bytes(call, self.bytes());
                call.push(weight);
                conceal(call, self.base + 1);
                return Ok(None);
            }
        }
    }

    fn objects<'h>(&self, call: &Call<'h>) -> Option<Table<'h>> {
        call.get(self.base + 1).as_table()
    }

    fn object<'h>(&self, call: &Call<'h>, number: u32) -> Value<'h> {
        self.objects(call).map_or(Value::NIL, |objects| objects.get_item(number.into()))
    }

    fn has_budget(&self) -> bool {
        self.contents.reductions - self.charged < PORTION
    }

    /// Tells whether that was all.
    fn pack_portion(&mut self, call: &mut Call<'_>) -> Result<bool> {
        while self.has_budget() {
            if self.next_root < self.roots.end {
                let place = (0, Step::Root((self.next_root - self.roots.start) as u32));
                self.pack(call, call.get(self.next_root), place)?;
                self.next_root += 1;
                continue;
            }
            match self.cursor {
                Cursor::Between if self.current as usize == self.places.len() => return Ok(true),
                Cursor::Between => self.begin_object(call)?,
                Cursor::Table(position, last_key) => self.pack_pairs(call, position, last_key)?,
                Cursor::Text => self.pack_text(call),
            }
        }
        Ok(false)
    }

    fn begin_object(&mut self, call: &mut Call<'_>) -> Result<()> {
        self.current += 1;
        let object = self.object(call, self.current);
        match object.type_of() {
            _ if !self.has_contents[self.current as usize - 1] => {}
            Type::Table => self.cursor = Cursor::Table(0, Some(0)),
            Type::String => self.cursor = Cursor::Text,
            _ => self.pack_upvalues(call, object)?,
        }
        Ok(())
    }

    fn pack_pairs(&mut self, call: &mut Call<'_>, mut position: usize, mut last_key: Option<i64>) -> Result<()> {
        let table = self.object(call, self.current).as_table().expect("the cursor says so");
        while self.has_budget() {
            let pair = table.next_from(position);
            if let Some(last) = last_key {
                last_key = pair.and_then(|(_, key, _)| key.as_integer()).filter(|key| *key == last + 1);
                last_key.is_none().then(|| self.contents.push(Item::Keys));
            }
            let Some((after, key, value)) = pair else {
                self.cursor = Cursor::Between;
                self.contents.push(Item::End { border: table.border() as u32 });
                return self.pack_metatable(call, table);
            };
            if last_key.is_none() {
                self.pack(call, key, (self.current, Step::Key))?;
            }
            let place = (self.current, Step::Value(position as u32));
            if let Some(place) = self.inspection.as_mut().and_then(|inspection| inspection.note_pair(key, value, place))
            {
                return Err(self.refuse(call, METAMETHOD, place));
            }
            self.pack(call, value, place)?;
            position = after;
        }
        self.cursor = Cursor::Table(position, last_key);
        Ok(())
    }

    fn pack_metatable<'h>(&mut self, call: &mut Call<'h>, table: Table<'h>) -> Result<()> {
        let metatable = call.metatable(table.into()).into();
        self.pack(call, metatable, (self.current, Step::Metatable))?;
        if !self.contents.is_confined {
            return Ok(());
        }
        let number = self.objects(call).and_then(|objects| self.number_of(objects, metatable));
        let found = number.and_then(|number| self.inspection.as_mut()?.note_metatable(number));
        found.map_or(Ok(()), |place| Err(self.refuse(call, METAMETHOD, place)))
    }

    fn pack_text(&mut self, call: &mut Call<'_>) {
        let text = self.object(call, self.current).as_string().expect("the cursor says so").bytes();
        let draft = &mut self.contents.texts[self.texts_done];
        let piece = &text[draft.len()..text.len().min(draft.len() + PORTION * BYTES_PER_REDUCTION)];
        draft.append(piece);
        self.contents.reductions += piece.len() / BYTES_PER_REDUCTION;
        if draft.len() == text.len() {
            (self.cursor, self.texts_done) = (Cursor::Between, self.texts_done + 1);
        }
    }

    fn pack_upvalues<'h>(&mut self, call: &mut Call<'h>, function: Value<'h>) -> Result<()> {
        let objects = self.objects(call).expect("the function is there");
        for (index, upvalue) in (0..=u8::MAX).map_while(|index| Some((index, function.upvalue(index)?))) {
            let is_environment = upvalue.get().raw_equal(call.globals().into());
            if is_environment {
                self.note_needs(function, Some(index));
            }
            if let Some(first) = objects.get(upvalue.identity()).as_integer() {
                self.contents.push(Item::SameUpvalue { function: (first >> 8) as u32, index: first as u8 });
                continue;
            }
            objects.set(call, upvalue.identity(), i64::from(self.current) << 8 | i64::from(index))?;
            if is_environment {
                self.contents.push(Item::Environment);
            } else {
                self.pack(call, upvalue.get(), (self.current, Step::Upvalue(index)))?;
            }
        }
        self.note_needs(function, None);
        Ok(())
    }

    fn note_needs(&mut self, function: Value<'_>, environment: Option<u8>) {
        let known = function.prototype_address().and_then(|address| self.prototypes.get_mut(&address));
        let (number, last) = known.expect("it was announced");
        if last.is_none() || environment.is_some() && *last != Some(environment) {
            let prototype = &self.contents.prototypes[*number as usize];
            self.contents.needs |= Needs::of_function(prototype.code(), environment);
            self.contents.reductions += prototype.bytes() / PROTOTYPE_BYTES_PER_REDUCTION;
            *last = Some(environment);
        }
    }

    #[inline(always)]
    fn pack<'h>(&mut self, call: &mut Call<'h>, value: Value<'h>, place: Place) -> Result<()> {
        let item = Item::plain(value).map_or_else(|| self.announce(call, value, place), Ok)?;
        self.contents.push(item);
        Ok(())
    }

    /// The key of an object's number. Equal long strings would take long to compare, and the numbers themselves are positive.
    fn key_of(object: Value<'_>) -> i64 {
        -(object.address().unwrap_or(0) as i64)
    }

    fn number_of(&self, objects: Table<'_>, object: Value<'_>) -> Option<u32> {
        let count = self.places.len() as u32;
        let is_same = |number: &u32| objects.get_item((*number).into()).address() == object.address();
        let among_many = || objects.get_item(Packer::key_of(object)).as_integer().map(|number| number as u32);
        (1..=count.min(FEW_OBJECTS)).find(is_same).or_else(among_many)
    }

    #[inline(never)]
    fn announce<'h>(&mut self, call: &mut Call<'h>, object: Value<'h>, place: Place) -> Result<Item> {
        let objects = self.objects(call).unwrap_or_else(|| call.table(0, 2));
        call.set(self.base + 1, objects);
        if let Some(number) = self.number_of(objects, object) {
            return Ok(Item::Seen(number));
        }
        let item = self.describe(call, object, place)?;
        if !matches!(item, Item::BuiltIn(_) | Item::Environment) {
            self.places.push(place);
            self.has_contents.push(matches!(item, Item::LongText | Item::Table { .. } | Item::Function { .. }));
            self.contents.reductions += OBJECT_COST;
            let number = self.places.len() as i64;
            objects.set_item(call, number, object);
            if number > FEW_OBJECTS.into() {
                objects.set_item(call, Packer::key_of(object), number);
            }
            // A store that the memory limit has refused is reported only at the next check.
            if call.take_refusal().is_some() {
                return Err(call.memory_error());
            }
        }
        Ok(item)
    }

    fn describe<'h>(&mut self, call: &mut Call<'h>, object: Value<'h>, place: Place) -> Result<Item> {
        if let Some(text) = object.as_string() {
            return self.begin_text(call, text.bytes().len());
        } else if let Some(channel) = channel_of(object) {
            call.state::<Lineage>().note_travel(&channel);
            return Ok(Item::Channel(channel));
        } else if let Some(traveller) = Traveller::of(object) {
            let traveller = traveller.map_err(|error| self.refuse(call, &format!("a socket ({error})"), place))?;
            return Ok(self.note_socket(call, object, traveller));
        }
        let by_name = if self.contents.is_confined {
            self.confined_name_of(call, object, place)?
        } else {
            self.name_of(call, object, place)
        };
        if let Some(item) = by_name {
            Ok(item)
        } else if let Some(table) = object.as_table() {
            let named_fields = table.named_fields().map(|count| count as u8);
            Ok(Item::Table { items: table.border() as u32, named_fields })
        } else if let Some(address) = object.prototype_address() {
            let (contents, sources) = (&mut self.contents, &mut self.sources);
            let (prototype, _) = *self.prototypes.entry(address).or_insert_with(|| {
                let prototype = call.prototype_of(object).expect("it has a prototype's address");
                let source = prototype.code().source.as_deref().filter(|name| sources.insert(name.as_ptr().addr()));
                contents.bytes += prototype.held_bytes() + source.map_or(0, <[u8]>::len);
                contents.prototypes.push(prototype);
                (contents.prototypes.len() as u32 - 1, None)
            });
            Ok(Item::Function { prototype })
        } else {
            Err(self.refuse(call, &noun_for(call, object), place))
        }
    }

    fn begin_text(&mut self, call: &mut Call<'_>, len: usize) -> Result<Item> {
        self.contents.bytes += len;
        if !call.may_allocate(self.bytes()) {
            return Err(call.memory_error());
        }
        let mut draft = Draft::default();
        draft.reserve(len);
        self.contents.texts.push_back(draft);
        Ok(Item::LongText)
    }

    fn note_socket<'h>(&mut self, call: &mut Call<'h>, object: Value<'h>, traveller: Traveller) -> Item {
        if traveller.moves() {
            let moved = call.get(self.base).as_table().unwrap_or_else(|| call.table(0, 1));
            moved.set_item(call, moved.border() as i64 + 1, object);
            call.set(self.base, moved);
        }
        self.contents.bytes += traveller.bytes();
        self.contents.reductions += SOCKET_COST;
        Item::Socket(Box::new(traveller))
    }

    fn name_of<'h>(&mut self, call: &mut Call<'h>, object: Value<'h>, (_, step): Place) -> Option<Item> {
        if let Some(built_in) = object.as_built_in() {
            return Some(self.name_built_in(built_in));
        } else if let Some(name) = self.finder.name_of(call, object) {
            return Some(Item::Module(self.import(name.bytes())));
        }
        let has_copy = object.type_of() == Type::Table || object.prototype_address().is_some();
        let may_be_member = match object.type_of() {
            Type::Table => matches!(step, Step::Metatable),
            Type::Function => !has_copy,
            _ => crate::io::is_standard_file(object),
        };
        let (module, field) = may_be_member.then(|| modules::find_member(call, object, !has_copy))??;
        Some(Item::Member(self.import(module.bytes()), field.bytes().into()))
    }

    fn confined_name_of<'h>(&mut self, call: &mut Call<'h>, object: Value<'h>, place: Place) -> Result<Option<Item>> {
        let Some(built_in) = object.as_built_in() else {
            return Ok(object.raw_equal(call.globals().into()).then_some(Item::Environment));
        };
        self.contents.reductions += SEARCH_COST;
        match confinement::counterpart(built_in) {
            Some(counterpart) => Ok(Some(self.name_built_in(counterpart))),
            None => Err(self.refuse(call, &format!("a sandbox's {}", built_in.name()), place)),
        }
    }

    fn name_built_in(&mut self, built_in: &'static Native) -> Item {
        match modules::home_of(built_in) {
            Some(module) => drop(self.import(module.as_bytes())),
            None => self.contents.needs |= Needs::of_global(built_in.name().as_bytes()),
        }
        Item::BuiltIn(built_in)
    }

    fn import(&mut self, name: &[u8]) -> u32 {
        let modules = &mut self.contents.modules;
        self.contents.reductions += modules.len();
        modules.iter().position(|known| **known == *name).unwrap_or_else(|| {
            modules.push(name.into());
            modules.len() - 1
        }) as u32
    }

    #[cold]
    fn refuse(&self, call: &mut Call<'_>, what: &str, place: Place) -> Error {
        let path = trail::describe(self.role, self.objects(call), &self.places, place);
        call.error(format!("cannot copy {what} to another isolate, at {path}"))
    }
}

fn noun_for<'h>(call: &Call<'h>, object: Value<'h>) -> String {
    match (object.type_of(), String::from_utf8_lossy(&call.type_name(object)).as_ref()) {
        _ if object.is_channel() => "a task.channel".into(),
        (Type::Thread, _) => "a coroutine (thread)".into(),
        (Type::Function, _) => "a built-in or host function with state of its own".into(),
        (_, "userdata") => "a userdata".into(),
        (_, name) => format!("a userdata ({name})"),
    }
}
