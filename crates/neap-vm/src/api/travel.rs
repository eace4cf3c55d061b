//! What copying a value to another isolate needs besides.

use super::{Call, Native, Table, Value};
use crate::tier::Shared;
use neap_compiler::Function;
use std::sync::Arc;

/// A Lua function without its upvalues. Its closures in every isolate share their heat and their machine code.
#[derive(Clone)]
pub struct Prototype {
    shared: Arc<Shared>,
    library: Option<Arc<[u8]>>,
}

impl Prototype {
    pub fn code(&self) -> &Function {
        &self.shared.function
    }

    /// With the functions inside it.
    pub fn bytes(&self) -> usize {
        self.shared.bytes
    }

    /// The same, with the names of their variables.
    pub fn held_bytes(&self) -> usize {
        self.shared.held_bytes()
    }
}

impl<'h> Value<'h> {
    /// A built-in with no values of its own, which is the same in every isolate. Never a C function.
    pub fn as_built_in(self) -> Option<&'static Native> {
        self.raw.as_native().filter(|native| !native.is_foreign && self.raw.as_native_closure().is_none())
    }

    /// The same for Lua functions that have the same prototype, for as long as one of them lives.
    pub fn prototype_address(self) -> Option<usize> {
        Some(self.raw.as_closure()?.proto.address())
    }

    /// That of a built-in, with or without values of its own.
    pub fn built_in_name(self) -> Option<&'static str> {
        self.raw.as_native().map(Native::name)
    }

    pub fn is_channel(self) -> bool {
        self.raw.as_channel().is_some()
    }
}

impl<'h> Call<'h> {
    pub fn prototype_of(&mut self, function: Value<'h>) -> Option<Prototype> {
        let proto = function.raw.as_closure()?.proto;
        let library = proto.library().map(|index| self.vm.heap.libraries.get(index).name.clone());
        Some(Prototype { shared: proto.shared.clone(), library })
    }

    /// Its first upvalue is `first`, and the others are nil.
    pub fn instantiate(&mut self, prototype: &Prototype, first: Value<'h>) -> Value<'h> {
        let closure = self.vm.heap.load(prototype.shared.clone(), first.raw);
        let home = prototype.library.as_ref().map(|name| self.vm.heap.library_named(name));
        self.vm.heap.libraries.set_home(&closure.proto.chunk, home);
        Value::new(closure.into())
    }

    /// Another closure of a Lua function's prototype, whose upvalues are nil.
    pub fn closure_like(&mut self, function: Value<'h>) -> Option<Value<'h>> {
        let proto = function.raw.as_closure()?.proto;
        Some(Value::new(self.vm.heap.closure(proto, |heap, _| heap.closed_upvalue(Value::NIL.raw)).into()))
    }
}

impl Table<'_> {
    /// How many fields its shape has. `None` for a dictionary.
    pub fn named_fields(self) -> Option<usize> {
        self.raw.dictionary().is_none().then(|| self.raw.shape.get().len())
    }

    /// Has `#` give this, if it is a border in the array. A table with holes has several.
    pub fn prefer_border(self, border: usize) {
        let has = |key: usize| !self.get_item(key as i64).is_nil();
        if border != self.border() && border <= self.raw.capacity() && has(border) && !has(border + 1) {
            self.raw.set_constructed_border(border);
        }
    }
}
