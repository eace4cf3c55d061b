//! Deserializes from the transfer stack.

use crate::shell::Entry;
use crate::{Error, Result};
use ::serde::de::value::MapAccessDeserializer;
use ::serde::de::{self, DeserializeOwned, DeserializeSeed, Error as _, IntoDeserializer, Visitor};
use neap_vm::api::{self, Type};
use std::cell::Cell;

const MAX_DEPTH: u32 = 128;
/// A script can make a small value whose shared parts unfold to any size. So reading is bounded by the heap's size.
const UNFOLDING: usize = 16;
const BYTES_PER_VALUE: usize = 16;

const WHOLE_RANGE: std::ops::Range<f64> = i64::MIN as f64..u64::MAX as f64;

pub fn read_top<T: DeserializeOwned>(entry: Entry<'_>) -> Result<T> {
    let room = Cell::new(UNFOLDING.saturating_mul(entry.with(|call| call.heap_bytes()).max(1 << 20)));
    T::deserialize(Reader { entry, index: entry.top() - 1, depth: 0, room: &room })
}

/// Reads the value at `index`, and may leave others above it.
#[derive(Clone, Copy)]
struct Reader<'a> {
    entry: Entry<'a>,
    index: usize,
    depth: u32,
    room: &'a Cell<usize>,
}

enum Seen {
    Nil,
    Boolean(bool),
    Number(api::Number),
    Bytes(*const [u8]),
    Table,
    Other(&'static str),
}

impl<'a> Reader<'a> {
    fn look(self) -> Seen {
        self.entry.with(|call| {
            let value = call.transferred(self.index);
            match (value.type_of(), value.as_number(), value.as_string()) {
                (_, Some(number), _) => Seen::Number(number),
                (_, _, Some(string)) => Seen::Bytes(string.bytes()),
                (Type::Nil, ..) => Seen::Nil,
                (Type::Boolean, ..) => Seen::Boolean(value.is_truthy()),
                (Type::Table, ..) => Seen::Table,
                _ => Seen::Other(value.type_name()),
            }
        })
    }

    fn spend(self, bytes: usize) -> Result<()> {
        let room = self.room.get().checked_sub(bytes).ok_or_else(|| Error::custom("the value unfolds too far"))?;
        self.room.set(room);
        Ok(())
    }

    fn with_table<R>(self, run: impl for<'h> FnOnce(&mut api::Call<'h>, api::Table<'h>) -> R) -> R {
        self.entry.with(|call| run(call, call.transferred(self.index).as_table().expect("it has been looked at")))
    }

    /// Its parts go above everything that is on the stack now.
    fn open(self) -> Result<Parts<'a>> {
        if self.depth == MAX_DEPTH {
            return Err(Error::custom("tables nest too deeply, or in a cycle"));
        }
        Ok(Parts { table: self, first: self.entry.top(), position: 0, len: self.with_table(|_, table| table.border()) })
    }

    fn is_list(self) -> bool {
        self.with_table(|_, table| table.border() > 0 && table.pairs().nth(table.border()).is_none())
    }
}

struct Parts<'a> {
    table: Reader<'a>,
    first: usize,
    position: usize,
    len: usize,
}

impl<'a> Parts<'a> {
    fn part(&self, offset: usize) -> Result<Reader<'a>> {
        self.table.spend(BYTES_PER_VALUE)?;
        Ok(Reader { index: self.first + offset, depth: self.table.depth + 1, ..self.table })
    }
}

impl<'de> de::SeqAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.position == self.len {
            return Ok(None);
        }
        self.position += 1;
        self.table.with_table(|call, table| {
            call.truncate_transfer(self.first);
            call.transfer(table.get_item(self.position as i64));
        });
        seed.deserialize(self.part(0)?).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.position)
    }
}

impl<'de> de::MapAccess<'de> for Parts<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let next = self.table.with_table(|call, table| {
            let (next, key, value) = table.next_from(self.position)?;
            call.truncate_transfer(self.first);
            [key, value].into_iter().for_each(|part| call.transfer(part));
            Some(next)
        });
        let Some(next) = next else { return Ok(None) };
        self.position = next;
        seed.deserialize(self.part(0)?).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.part(1)?)
    }
}

/// These take a table as a list or as a map, whatever it looks like.
macro_rules! tables {
    ($($method:ident($($ignored:ty),*) $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, $(_: $ignored,)* visitor: V) -> Result<V::Value> {
            if let Seen::Table = self.look() { visitor.$visit(self.open()?) } else { self.deserialize_any(visitor) }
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
                self.spend(bytes.len())?;
                // SAFETY: strings never move, and this one stays on the transfer stack while the visitor runs: others
                // only take off what they have put on. The machine is not dropped while it is entered.
                let bytes = unsafe { &*bytes };
                match str::from_utf8(bytes) {
                    Ok(text) => visitor.visit_str(text),
                    Err(_) => visitor.visit_bytes(bytes),
                }
            }
            Seen::Table if self.is_list() => visitor.visit_seq(self.open()?),
            Seen::Table => visitor.visit_map(self.open()?),
            Seen::Other(name) => Err(Error::custom(format!("a {name} cannot be deserialized"))),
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
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.look() {
            Seen::Table if self.with_table(|_, table| table.pairs().take(2).count() == 1) => {
                visitor.visit_enum(MapAccessDeserializer::new(self.open()?))
            }
            Seen::Bytes(_) => visitor.visit_enum(<String as de::Deserialize>::deserialize(self)?.into_deserializer()),
            _ => Err(Error::custom("a variant must be a string, or a table with one key")),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    tables! {
        deserialize_seq() visit_seq,
        deserialize_tuple(usize) visit_seq,
        deserialize_tuple_struct(&'static str, usize) visit_seq,
        deserialize_map() visit_map,
        deserialize_struct(&'static str, &'static [&'static str]) visit_map,
    }

    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);

    ::serde::forward_to_deserialize_any! {
        bool f32 f64 char str string bytes byte_buf unit unit_struct identifier
    }
}
