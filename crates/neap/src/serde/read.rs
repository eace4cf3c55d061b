//! Deserializes from the transfer stack.

use super::copy::Copied;
use super::{Converters, DeserializeOptions, array_metatable_if_any};
use crate::copying::{self, BYTES_PER_VALUE};
use crate::shell::Entry;
use crate::{Error, Lua, Nil, Result, Value};
use ::serde::de::value::MapAccessDeserializer;
use ::serde::de::{self, DeserializeSeed, Error as _, IntoDeserializer, Visitor};
use neap_vm::api::{self, Type};
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::Ordering;

const MAX_PLACED_BYTES: usize = 256;
const MAX_SHOWN_KEY_BYTES: usize = 64;

const WHOLE_RANGE: std::ops::Range<f64> = i64::MIN as f64..u64::MAX as f64;

pub fn reading<R>(
    lua: &Lua,
    value: &Value,
    options: DeserializeOptions,
    read: impl FnOnce(Reader<'_>) -> Result<R>,
) -> Result<R> {
    lua.enter(|entry| {
        value.push_ref(entry)?;
        let room = entry.with(|call| copying::room(call));
        let reading = Reading {
            entry,
            options,
            room: Cell::new(room),
            path: RefCell::default(),
            writers: entry.state.writers.get(),
        };
        let outcome =
            read(Reader { reading: &reading, index: entry.top() - 1, depth: entry.state.conversion_depth.get() });
        copying::count(room - reading.room.get());
        entry.with(|call| copying::charge(call, room - reading.room.get()));
        outcome
    })
}

struct Reading<'a> {
    entry: Entry<'a>,
    options: DeserializeOptions,
    room: Cell<usize>,
    /// The address of the open table at each depth, if recursive tables are left out.
    path: RefCell<Vec<Option<usize>>>,
    /// How many there were at its start. A later one's values lie above its own.
    writers: usize,
}

/// Reads the value at `index`, and may leave others above it.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    reading: &'a Reading<'a>,
    index: usize,
    depth: usize,
}

pub enum Seen {
    /// Or null.
    Nil,
    Boolean(bool),
    Number(api::Number),
    Bytes(Unread),
    Table,
    Other,
}

/// The bytes of the string that a reader has looked at.
pub struct Unread(*const [u8]);

#[inline(always)]
fn classify(value: api::Value<'_>) -> Seen {
    match (value.type_of(), value.as_number(), value.as_string()) {
        (_, Some(number), _) => Seen::Number(number),
        (_, _, Some(string)) => Seen::Bytes(Unread(string.bytes())),
        (Type::Nil, ..) => Seen::Nil,
        (Type::Boolean, ..) => Seen::Boolean(value.is_truthy()),
        (Type::Table, ..) => Seen::Table,
        _ if value.as_light_userdata() == Some(0) => Seen::Nil,
        _ => Seen::Other,
    }
}

#[cold]
fn refuse(why: &str) -> Error {
    Error::custom(why)
}

/// Each table on the way out adds a place, until the message is long enough.
#[cold]
fn placed(mut error: Error, place: impl FnOnce() -> Option<String>) -> Error {
    if let Error::DeserializeError(message) = &mut error
        && message.len() < MAX_PLACED_BYTES
        && let Some(place) = place()
    {
        *message += &format!(", in {place}");
    }
    error
}

fn is_marked<'h>(call: &mut api::Call<'h>, table: api::Table<'h>) -> bool {
    call.metatable(table.into()).is_some_and(|own| Some(own) == array_metatable_if_any(call))
}

#[inline(always)]
fn item_number(key: api::Value<'_>) -> Option<usize> {
    if let Some(api::Number::Integer(number @ 1..)) = key.as_number() { Some(number as usize) } else { None }
}

fn compare_keys<'h>(a: api::Value<'h>, b: api::Value<'h>) -> Ordering {
    use neap_vm::compiler::number::less_than;
    let rank = |key: api::Value<'h>| (key.as_number().is_none(), key.as_string().map(api::Str::bytes));
    match (a.as_number(), b.as_number()) {
        (Some(a), Some(b)) => less_than(b, a).cmp(&less_than(a, b)),
        _ => rank(a).cmp(&rank(b)),
    }
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub fn look(self) -> Seen {
        self.reading.entry.with(|call| classify(call.transferred(self.index)))
    }

    /// A fiber gets a copy: once it has been suspended, it may go on or be unwound after its values have been freed.
    #[inline]
    pub fn bytes(&self, unread: Unread) -> Result<Cow<'_, [u8]>> {
        self.spend(unread.0.len())?;
        // SAFETY: strings never move, and this one stays on the transfer stack while it is being read: others only take off
        // what they have put on. The machine is not dropped while it is entered by code that cannot pause.
        let bytes = unsafe { &*unread.0 };
        Ok(if crate::fiber::is_on_fiber() { bytes.to_vec().into() } else { bytes.into() })
    }

    #[inline(always)]
    fn spend(self, bytes: usize) -> Result<()> {
        let room = self.reading.room.get().checked_sub(bytes);
        self.reading.room.set(room.ok_or_else(|| refuse(copying::TOO_FAR))?);
        Ok(())
    }

    #[inline(always)]
    fn with_table<R>(self, run: impl for<'h> FnOnce(&mut api::Call<'h>, api::Table<'h>) -> R) -> R {
        self.reading
            .entry
            .with(|call| run(call, call.transferred(self.index).as_table().expect("it has been looked at")))
    }

    fn address(self) -> Option<usize> {
        self.reading.entry.with(|call| call.transferred(self.index).address())
    }

    #[inline(always)]
    pub fn is_under_writer(self) -> bool {
        self.reading.entry.state.writers.get() > self.reading.writers
    }

    /// By a reading of its own, above the writer's values.
    #[cold]
    pub fn copied(self) -> Result<Copied> {
        let (entry, before) = (self.reading.entry, copying::count(0));
        let copied = reading(entry.lua, &Value::at(entry, Some(self.index)), self.reading.options, Copied::of)?;
        self.spend(copying::count(0).wrapping_sub(before)).map(|()| copied)
    }

    #[inline(always)]
    fn check_alone(self) -> Result<()> {
        if self.is_under_writer() { Err(refuse("a table cannot be read from inside a later to_value")) } else { Ok(()) }
    }

    /// One that is marked as a list goes on past its holes.
    #[inline(always)]
    pub fn open_list(self) -> Result<Parts<'a>> {
        let (border, may_go_on) = self.with_table(|call, table| {
            (table.border(), is_marked(call, table) && table.next_from(table.border()).is_some())
        });
        self.open(if may_go_on { self.last_item(border)? } else { border })
    }

    /// The search and the holes are paid for at once, since a serializer may make room for them all.
    #[cold]
    fn last_item(self, border: usize) -> Result<usize> {
        let last = self.with_table(|_, table| table.pairs().filter_map(|(key, _)| item_number(key)).max());
        let last = last.unwrap_or(0).max(border);
        self.spend((last - border).saturating_add(self.count_pairs()).saturating_mul(BYTES_PER_VALUE)).map(|()| last)
    }

    /// Its parts go above everything that is on the stack now.
    #[inline(always)]
    fn open(self, len: usize) -> Result<Parts<'a>> {
        if self.depth >= copying::MAX_DEPTH {
            return Err(refuse(copying::TOO_DEEP));
        }
        let options = self.reading.options;
        if !options.deny_recursive_tables {
            let mut path = self.reading.path.borrow_mut();
            path.resize(self.depth, None);
            path.push(self.address());
        }
        let first = self.reading.entry.top();
        let may_skip = !(options.deny_recursive_tables && options.deny_unsupported_types);
        Ok(Parts { table: self, first, position: 0, len, may_skip, order: None })
    }

    #[inline(always)]
    pub fn open_map(self) -> Result<Parts<'a>> {
        let order = self.reading.options.sort_keys.then(|| self.sorted_positions());
        Ok(Parts { order, ..self.open(self.with_table(|_, table| table.border()))? })
    }

    /// The last key first.
    fn sorted_positions(self) -> Vec<usize> {
        self.with_table(|_, table| {
            let mut keys: Vec<_> = table.placed_pairs().map(|(position, key, _)| (position, key)).collect();
            keys.sort_by(|(_, a), (_, b)| compare_keys(*a, *b));
            keys.into_iter().rev().map(|(position, _)| position).collect()
        })
    }

    pub fn count_pairs(self) -> usize {
        self.with_table(|_, table| table.pairs().count())
    }

    pub fn is_list(self) -> bool {
        self.with_table(|call, table| {
            let may_be_list = table.border() > 0 || self.reading.options.encode_empty_tables_as_array;
            let is_item = |key| item_number(key).is_some_and(|number| number <= table.border());
            is_marked(call, table) || may_be_list && table.pairs().all(|(key, _)| is_item(key))
        })
    }

    /// What stands for a value that serde has no type for.
    #[cold]
    pub fn substitute(self) -> Result<Reader<'a>> {
        let entry = self.reading.entry;
        let value = Value::at(entry, Some(self.index));
        match (self.converter(), &value) {
            (Some(convert), Value::UserData(userdata)) => {
                // Its fields may be Lua values, whose readings go on from this one.
                let _descent = copying::Descent::to(entry, self.depth + 1).ok_or_else(|| refuse(copying::TOO_DEEP))?;
                let before = copying::count(0);
                convert(userdata)?.push_ref(entry)?;
                self.spend(copying::count(0).wrapping_sub(before))?;
            }
            _ if !self.reading.options.deny_unsupported_types => Nil.push_ref(entry)?,
            _ => return Err(Error::custom(format!("a {} cannot be converted", value.type_name()))),
        }
        Ok(Reader { index: entry.top() - 1, depth: self.depth + 1, ..self })
    }

    fn converter(self) -> Option<super::Converter> {
        self.reading.entry.with(|call| Converters::find(call, call.transferred(self.index)))
    }

    /// Whether the options leave it out of its table.
    #[cold]
    fn is_left_out(self) -> bool {
        let Reading { options, path, .. } = self.reading;
        match self.look() {
            Seen::Table => !options.deny_recursive_tables && path.borrow()[..self.depth].contains(&self.address()),
            Seen::Other => !options.deny_unsupported_types && self.converter().is_none(),
            _ => false,
        }
    }
}

pub struct Parts<'a> {
    table: Reader<'a>,
    first: usize,
    position: usize,
    len: usize,
    may_skip: bool,
    order: Option<Vec<usize>>,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub fn part(&self, offset: usize) -> Result<Reader<'a>> {
        self.table.spend(BYTES_PER_VALUE)?;
        Ok(Reader { index: self.first + offset, depth: self.table.depth + 1, ..self.table })
    }

    /// The key that was read last.
    fn describe_key(&self) -> Option<String> {
        let key = self.part(0).ok()?;
        match key.look() {
            Seen::Number(api::Number::Integer(integer)) => Some(format!("item {integer}")),
            Seen::Bytes(name) => {
                let name = key.bytes(name).ok()?;
                let shown = String::from_utf8_lossy(&name[..name.len().min(MAX_SHOWN_KEY_BYTES)]);
                Some(format!("field `{}`", shown.escape_debug()))
            }
            _ => None,
        }
    }

    /// How many items are left, if that is known.
    pub fn len(&self) -> Option<usize> {
        (!self.may_skip).then(|| self.len.saturating_sub(self.position))
    }

    #[inline(always)]
    pub fn next_item(&mut self) -> Result<Option<Reader<'a>>> {
        self.table.check_alone()?;
        while self.position < self.len {
            self.position += 1;
            self.table.with_table(|call, table| {
                call.truncate_transfer(self.first);
                call.transfer(table.get_item(self.position as i64));
            });
            let item = self.part(0)?;
            if !(self.may_skip && item.is_left_out()) {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    /// Its value is then the second part.
    #[inline(always)]
    pub fn next_key(&mut self) -> Result<Option<Reader<'a>>> {
        self.table.check_alone()?;
        loop {
            let position = self.order.as_mut().map_or(Some(self.position), Vec::pop);
            let next = self.table.with_table(|call, table| {
                let (next, key, value) = table.next_from(position?)?;
                call.truncate_transfer(self.first);
                [key, value].into_iter().for_each(|part| call.transfer(part));
                Some(next)
            });
            let Some(next) = next else { return Ok(None) };
            self.position = next;
            let key = self.part(0)?;
            if !(self.may_skip && (key.is_left_out() || self.part(1)?.is_left_out())) {
                return Ok(Some(key));
            }
        }
    }
}

impl<'de> de::SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let item = self.next_item()?.map(|item| seed.deserialize(item)).transpose();
        item.map_err(|error| placed(error, || Some(format!("item {}", self.position))))
    }

    fn size_hint(&self) -> Option<usize> {
        self.len()
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.next_key()?.map(|key| seed.deserialize(key)).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.part(1)?).map_err(|error| placed(error, || self.describe_key()))
    }
}

/// These take a table as a list or as a map, whatever it looks like.
macro_rules! tables {
    ($($method:ident($($ignored:ty),*) $visit:ident $open:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value> {
            if let Seen::Table = self.look() { visitor.$visit(self.$open()?) } else { self.deserialize_any(visitor) }
        }
    )*};
}

/// These take a float that has an integer's value, as Lua does.
macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.look() {
                Seen::Number(api::Number::Float(float)) if float.fract() == 0.0 && WHOLE_RANGE.contains(&float) => {
                    if float < 0.0 { visitor.visit_i64(float as i64) } else { visitor.visit_u64(float as u64) }
                }
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.look() {
            Seen::Nil => visitor.visit_unit(),
            Seen::Boolean(truth) => visitor.visit_bool(truth),
            Seen::Number(api::Number::Integer(integer)) => visitor.visit_i64(integer),
            Seen::Number(api::Number::Float(float)) => visitor.visit_f64(float),
            Seen::Bytes(bytes) => {
                let bytes = self.bytes(bytes)?;
                match str::from_utf8(&bytes) {
                    Ok(text) => visitor.visit_str(text),
                    Err(_) => visitor.visit_bytes(&bytes),
                }
            }
            Seen::Table if self.is_list() => visitor.visit_seq(self.open_list()?),
            Seen::Table => visitor.visit_map(self.open_map()?),
            Seen::Other => self.substitute()?.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Seen::Nil = self.look() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.look() {
            Seen::Table if self.with_table(|_, table| table.pairs().take(2).count() == 1) => {
                visitor.visit_enum(MapAccessDeserializer::new(self.open_map()?))
            }
            Seen::Bytes(_) => visitor.visit_enum(<String as de::Deserialize>::deserialize(self)?.into_deserializer()),
            Seen::Other => self.substitute()?.deserialize_enum(name, variants, visitor),
            _ => Err(Error::custom("a variant must be a string, or a table with one key")),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    tables! {
        deserialize_seq() visit_seq open_list,
        deserialize_tuple(usize) visit_seq open_list,
        deserialize_tuple_struct(&'static str, usize) visit_seq open_list,
        deserialize_map() visit_map open_map,
        deserialize_struct(&'static str, &'static [&'static str]) visit_map open_map,
    }

    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);

    ::serde::forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit unit_struct identifier
    }
}
