//! Values that belong to no heap.
//!
//! The items start with the values themselves. A table, a function or a long string is only announced where it first
//! occurs, and gets the next number. The contents of each follow, in the order of those numbers. So neither side
//! recurses, and a cycle is a number like any other.
//!
//! ```text
//! table     value... Keys (key value)... End metatable
//! function  (value | Environment | SameUpvalue)...
//! ```

use super::channel::Channel;
use crate::Needs;
use crate::net::travel::Traveller;
use neap_vm::api::{Call, Draft, Native, Postage, Prototype, Type, Value};
use std::collections::VecDeque;
use std::sync::Arc;

const MAX_SHORT: usize = 22;
/// A longer string is copied in pieces, and only once however often it occurs.
pub const MAX_TEXT: usize = 256;
/// Items in one piece of a parcel, so that growing it never takes a long copy.
const PIECE: usize = 16 << 10;
/// What copying one item costs, in reductions, on each side.
pub const ITEM_COST: usize = 2;
pub const OBJECT_COST: usize = 8;
/// Reductions of work between two chances to pause. A smaller value is copied with no sibling in between.
pub const PORTION: usize = 2048;

pub enum Item {
    Nil,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Pointer(usize),
    Short(u8, [u8; MAX_SHORT]),
    Text(Box<[u8]>),
    BuiltIn(&'static Native),
    /// The object with this number.
    Seen(u32),
    // Objects.
    /// The next of [`Contents::texts`].
    LongText,
    Table {
        items: u32,
        named_fields: Option<u8>,
    },
    Function {
        prototype: u32,
    },
    Module(u32),
    Member(u32, Box<[u8]>),
    Channel(Arc<Channel>),
    Socket(Box<Traveller>),
    // Contents.
    Keys,
    End {
        border: u32,
    },
    Environment,
    SameUpvalue {
        function: u32,
        index: u8,
    },
}

impl Item {
    /// For a value that has no identity.
    #[inline(always)]
    pub fn plain(value: Value<'_>) -> Option<Item> {
        match value.type_of() {
            Type::Nil => Some(Item::Nil),
            Type::Boolean => Some(Item::Boolean(value.is_truthy())),
            Type::Number => value.as_integer().map(Item::Integer).or(value.as_float().map(Item::Float)),
            Type::String => Item::text(value.as_string()?.bytes()),
            _ => value.as_light_userdata().map(Item::Pointer),
        }
    }

    #[inline]
    fn text(bytes: &[u8]) -> Option<Item> {
        let mut short = [0; MAX_SHORT];
        let Some(start) = short.get_mut(..bytes.len()) else {
            return (bytes.len() <= MAX_TEXT).then(|| Item::Text(bytes.into()));
        };
        start.copy_from_slice(bytes);
        Some(Item::Short(bytes.len() as u8, short))
    }

    /// The other way round.
    #[inline(always)]
    pub fn as_plain<'h>(&self, call: &mut Call<'h>) -> Option<Value<'h>> {
        Some(match *self {
            Item::Nil => Value::NIL,
            Item::Boolean(truth) => truth.into(),
            Item::Integer(integer) => integer.into(),
            Item::Float(float) => float.into(),
            Item::Pointer(address) => Value::light_userdata(address),
            Item::Short(len, ref bytes) => call.string(&bytes[..len.into()]).into(),
            Item::Text(ref bytes) => call.string(bytes).into(),
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn bytes(&self) -> usize {
        size_of::<Item>() + if let Item::Text(bytes) = self { bytes.len() } else { 0 }
    }
}

#[derive(Default)]
pub struct Contents {
    /// How many values it stands for.
    pub count: usize,
    /// The pieces before and after the one in use, as it is written and as it is read.
    pieces: VecDeque<VecDeque<Item>>,
    items: VecDeque<Item>,
    pub texts: VecDeque<Draft>,
    pub prototypes: Vec<Prototype>,
    /// What the receiver must have first.
    pub needs: Needs,
    pub modules: Vec<Box<[u8]>>,
    /// It comes from a sandbox, so [`Item::Environment`] is not the receiver's globals, and may stand for a value too.
    pub is_confined: bool,
    pub bytes: usize,
    /// Roughly what unpacking it costs.
    pub reductions: usize,
}

impl Contents {
    #[inline(always)]
    pub fn push(&mut self, item: Item) {
        if self.items.len() == self.items.capacity() {
            self.make_room();
        }
        self.bytes += item.bytes();
        self.reductions += ITEM_COST;
        self.items.push_back(item);
    }

    #[inline(never)]
    fn make_room(&mut self) {
        if self.items.len() >= PIECE {
            self.pieces.push_back(std::mem::replace(&mut self.items, VecDeque::with_capacity(PIECE)));
        }
        self.items.reserve(16);
    }

    /// After the last `push`.
    pub fn rewind(&mut self) {
        if let Some(first) = self.pieces.pop_front() {
            self.pieces.push_back(std::mem::replace(&mut self.items, first));
        }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Item {
        if self.items.is_empty() {
            self.items = self.pieces.pop_front().expect("a parcel is whole");
        }
        self.items.pop_front().expect("no piece is empty")
    }
}

pub enum Body {
    One(Item),
    Many(Box<Contents>),
}

pub struct Parcel {
    pub body: Body,
    _postage: Option<Postage>,
}

impl Parcel {
    #[inline]
    pub fn new(call: &mut Call<'_>, body: Body) -> Parcel {
        let bytes = match &body {
            Body::One(item) => item.bytes(),
            Body::Many(contents) => size_of::<Contents>() + contents.bytes,
        };
        Parcel { body, _postage: call.postage(size_of::<Parcel>() + bytes) }
    }
}
