//! A Lua value on its way back into its own isolate. A reader and a writer both work on the transfer stack, so the one
//! must have ended before the other goes on.

use super::export::serialize_string;
use super::read::{Reader, Seen};
use crate::Result;
use ::serde::{Serialize, Serializer};
use neap_vm::api::Number;

pub enum Copied {
    Nil,
    Boolean(bool),
    Number(Number),
    String(Vec<u8>),
    List(Vec<Copied>),
    Map(Vec<(Copied, Copied)>),
}

impl Copied {
    pub fn of(reader: Reader<'_>) -> Result<Copied> {
        Ok(match reader.look() {
            Seen::Nil => Copied::Nil,
            Seen::Boolean(truth) => Copied::Boolean(truth),
            Seen::Number(number) => Copied::Number(number),
            Seen::Bytes(bytes) => Copied::String(reader.bytes(bytes)?.into()),
            Seen::Table if reader.is_list() => {
                let (mut parts, mut items) = (reader.open_list()?, Vec::new());
                while let Some(item) = parts.next_item()? {
                    items.push(Copied::of(item)?);
                }
                Copied::List(items)
            }
            Seen::Table => {
                let (mut parts, mut pairs) = (reader.open_map()?, Vec::new());
                while let Some(key) = parts.next_key()? {
                    pairs.push((Copied::of(key)?, Copied::of(parts.part(1)?)?));
                }
                Copied::Map(pairs)
            }
            Seen::Other => Copied::of(reader.substitute()?)?,
        })
    }
}

impl Serialize for Copied {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Copied::Nil => serializer.serialize_unit(),
            Copied::Boolean(truth) => serializer.serialize_bool(*truth),
            Copied::Number(Number::Integer(integer)) => serializer.serialize_i64(*integer),
            Copied::Number(Number::Float(float)) => serializer.serialize_f64(*float),
            Copied::String(bytes) => serialize_string(bytes, serializer),
            Copied::List(items) => serializer.collect_seq(items),
            Copied::Map(pairs) => serializer.collect_map(pairs.iter().map(|(key, value)| (key, value))),
        }
    }
}
