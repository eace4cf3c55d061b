//! Rust values that Lua code holds.

use crate::heap::{Gc, Header, Heap, Kind};
use crate::meta::Event;
use crate::table::Table;
use crate::value::{Slot, Value};
use std::any::Any;
use std::cell::{Cell, RefCell};

/// Its Lua values follow.
#[repr(C)]
pub struct Userdata {
    header: Header,
    is_finalizable: Cell<bool>,
    pub count: u16,
    pub metatable: Cell<Option<Gc<Table>>>,
    /// What `data` counts for in the heap's size.
    pub owned_bytes: Cell<usize>,
    pub data: RefCell<Box<dyn Any + Send>>,
}

impl Heap {
    pub fn userdata(&mut self, data: Box<dyn Any + Send>, count: u16) -> Gc<Userdata> {
        let bytes = size_of_val(&*data);
        self.note_allocated(bytes);
        let userdata = Userdata {
            header: Header::new(Kind::Userdata),
            is_finalizable: Cell::new(false),
            count,
            metatable: Cell::new(None),
            owned_bytes: Cell::new(bytes),
            data: RefCell::new(data),
        };
        let userdata = self.allocate(userdata, usize::from(count) * size_of::<Value>());
        userdata.values().initialise(count.into());
        userdata
    }
}

impl Gc<Userdata> {
    #[inline(always)]
    pub fn values(self) -> Slot {
        Slot::new(self.trailing())
    }

    pub fn set_metatable(self, heap: &mut Heap, metatable: Option<Gc<Table>>) {
        self.metatable.set(metatable);
        let Some(metatable) = metatable else { return };
        heap.barrier_object(self, metatable);
        if !heap.metamethod(metatable, Event::Gc).is_nil() && !self.is_finalizable.replace(true) {
            heap.register_finalizable(self.into());
        }
    }

    pub fn forget_finalizer(self) {
        self.is_finalizable.set(false);
    }

    pub fn trace(self, heap: &mut Heap) -> usize {
        heap.mark_optional(self.metatable.get());
        heap.mark_values(self.values(), self.count.into());
        size_of::<Userdata>() + usize::from(self.count) * size_of::<Value>() + self.owned_bytes.get()
    }
}
