//! Serializes onto the transfer stack.

use super::{SerializeOptions, array_metatable};
use crate::convert::new_string;
use crate::shell::Entry;
use crate::table::store;
use crate::{Error, IntoLua, Nil, Result, Value};
use ::serde::Serialize;
use ::serde::ser;

/// Pushes one value.
#[derive(Clone, Copy)]
pub struct Writer<'a>(pub Entry<'a>, pub SerializeOptions);

/// Tells readers that a writer is using the transfer stack.
pub struct Writing<'a>(Entry<'a>);

impl Writing<'_> {
    pub fn begin(entry: Entry<'_>) -> Writing<'_> {
        entry.state.writers.update(|count| count + 1);
        Writing(entry)
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        self.0.state.writers.update(|count| count - 1);
    }
}

/// A table that is on top of the stack and is being filled.
pub struct Filling<'a> {
    entry: Entry<'a>,
    options: SerializeOptions,
    index: usize,
    items: i64,
    variant: Option<&'static str>,
}

impl<'a> Writer<'a> {
    fn table(self, fields: usize, items: usize, variant: Option<&'static str>) -> Result<Filling<'a>> {
        let index = self.0.top();
        self.0.with(|call| {
            let table = call.table(fields, items);
            call.transfer(table);
        });
        Ok(Filling { entry: self.0, options: self.1, index, items: 0, variant })
    }

    fn list(self, len: usize, variant: Option<&'static str>) -> Result<Filling<'a>> {
        let list = self.table(0, len, variant)?;
        if self.1.set_array_metatable {
            self.0.with(|call| {
                let metatable = array_metatable(call);
                call.set_metatable(call.transferred(list.index), Some(metatable));
            });
        }
        Ok(list)
    }

    fn nothing(self, is_null: bool) -> Result<()> {
        if is_null { Value::NULL } else { Nil }.push_ref(self.0)
    }

    /// Puts the value on top into a table, under the variant's name. Nil would lose that.
    fn wrap(self, variant: &'static str) -> Result<()> {
        self.0.with(|call| {
            let (index, table, name) = (call.transfer_len() - 1, call.table(1, 0), call.string(variant));
            let value = Some(call.transferred(index)).filter(|value| !value.is_nil());
            table.set_named(call, name, value.unwrap_or(neap_vm::api::Value::light_userdata(0)));
            call.truncate_transfer(index);
            call.transfer(table);
        });
        Ok(())
    }
}

impl Filling<'_> {
    /// Leaves only the table if it fails, since the caller may go on.
    #[inline(always)]
    fn push<T: Serialize + ?Sized>(&mut self, part: &T) -> Result<()> {
        part.serialize(Writer(self.entry, self.options)).inspect_err(|_| self.entry.truncate(self.index + 1))
    }

    /// After its key.
    fn value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.push(value)?;
        self.entry.with(|call| {
            let stored = store(call, call.transferred(self.index), self.index + 1);
            call.truncate_transfer(self.index + 1);
            stored
        })
    }

    fn item<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<()> {
        (self.items + 1).push_onto(self.entry)?;
        self.value(item).inspect(|()| self.items += 1)
    }

    fn field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
        self.push(value)?;
        self.entry.with(|call| {
            let (table, name) = (call.transferred(self.index).as_table(), call.string(name));
            table.expect("it was put there").set_named(call, name, call.transferred(self.index + 1));
            call.truncate_transfer(self.index + 1);
        });
        Ok(())
    }

    fn finish(self) -> Result<()> {
        self.variant.map_or(Ok(()), |variant| Writer(self.entry, self.options).wrap(variant))
    }
}

macro_rules! plain {
    ($($method:ident $source:ty),*) => {$(
        fn $method(self, value: $source) -> Result<()> {
            value.push_onto(self.0)
        }
    )*};
}

impl<'a> ser::Serializer for Writer<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Filling<'a>;
    type SerializeTuple = Filling<'a>;
    type SerializeTupleStruct = Filling<'a>;
    type SerializeTupleVariant = Filling<'a>;
    type SerializeMap = Filling<'a>;
    type SerializeStruct = Filling<'a>;
    type SerializeStructVariant = Filling<'a>;

    plain!(serialize_bool bool, serialize_f32 f32, serialize_f64 f64, serialize_str &str);
    plain!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128);
    plain!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128);

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<()> {
        self.0.with(|call| new_string(call, bytes).map(|string| call.transfer(string)))
    }

    fn serialize_none(self) -> Result<()> {
        self.nothing(self.1.serialize_none_to_null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<()> {
        self.nothing(self.1.serialize_unit_to_null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.nothing(self.1.serialize_unit_to_null)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<()> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        value.serialize(self).and_then(|()| self.wrap(variant))
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Filling<'a>> {
        self.list(len.unwrap_or(0), None)
    }

    fn serialize_tuple(self, len: usize) -> Result<Filling<'a>> {
        self.list(len, None)
    }

    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Filling<'a>> {
        self.list(len, None)
    }

    fn serialize_tuple_variant(self, _: &'static str, _: u32, name: &'static str, len: usize) -> Result<Filling<'a>> {
        self.list(len, Some(name))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Filling<'a>> {
        self.table(0, 0, None)
    }

    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Filling<'a>> {
        self.table(len, 0, None)
    }

    fn serialize_struct_variant(self, _: &'static str, _: u32, name: &'static str, len: usize) -> Result<Filling<'a>> {
        self.table(len, 0, Some(name))
    }
}

macro_rules! compounds {
    ($($kind:ident $method:ident $own:ident ($($name:ident)?),)*) => {$(
        impl ser::$kind for Filling<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<()> {
                self.$own($($name,)? value)
            }

            fn end(self) -> Result<()> {
                self.finish()
            }
        }
    )*};
}

compounds! {
    SerializeSeq serialize_element item(),
    SerializeTuple serialize_element item(),
    SerializeTupleStruct serialize_field item(),
    SerializeTupleVariant serialize_field item(),
    SerializeStruct serialize_field field(name),
    SerializeStructVariant serialize_field field(name),
}

impl ser::SerializeMap for Filling<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.entry.truncate(self.index + 1);
        self.push(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        if self.entry.top() != self.index + 2 {
            return Err(ser::Error::custom("a value has no key"));
        }
        self.value(value)
    }

    fn end(self) -> Result<()> {
        self.entry.truncate(self.index + 1);
        self.finish()
    }
}
