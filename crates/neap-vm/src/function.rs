//! Functions as an isolate sees them: prototypes, closures, upvalues and built-ins.

use crate::Vm;
use crate::frame::Outcome;
use crate::heap::{Gc, Header, Heap, Kind};
use crate::on_demand::OnDemand;
use crate::scheduler::Chunk;
use crate::site::{Pc, Site};
use crate::table::Table;
use crate::tier::{Intrinsic, Shared, Warmth};
use crate::value::{Slot, Value};
use neap_compiler::bytecode::MAX_SHORT_STRING;
use neap_compiler::{Constant, Function};
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// One isolate's view of a shared function. It gets its body when it is first called.
#[repr(C)]
pub struct Proto {
    header: Header,
    pub parameters: u8,
    pub frame_size: u8,
    /// Counts calls down. At zero or below, a call takes the slow way, which makes the body or enters compiled code.
    pub heat: Cell<i32>,
    pub is_vararg: bool,
    /// The stack size that coroutines with this body have grown to.
    pub stack_hint: Cell<u8>,
    /// The slots that `entry` uses above the base.
    pub extent: Cell<u16>,
    pub code: Cell<Pc>,
    pub constants: Cell<Slot>,
    /// Where the body's children are, for compiled code.
    pub children: Cell<*const Gc<Proto>>,
    /// Its machine code, or zero.
    pub entry: Cell<usize>,
    /// The strings and shapes that `entry` needs.
    pub links: Cell<*const usize>,
    /// The shared function's number, or zero while there is no body.
    pub id: Cell<u64>,
    pub shared: Arc<Shared>,
    /// Makes equal long strings in one chunk the same object.
    long_strings: Option<Gc<Table>>,
    pub chunk: Rc<Chunk>,
    /// Where `entry` waits while its library is gated.
    pub gated_entry: Cell<usize>,
    owned_bytes: Cell<usize>,
    body: OnceCell<Box<Body>>,
}

pub struct Body {
    pub sites: Box<[Site]>,
    constants: Box<[Value]>,
    pub children: Box<[Gc<Proto>]>,
    pub warmth: OnDemand<RefCell<Warmth>>,
}

impl Heap {
    fn proto(&mut self, shared: Arc<Shared>, long_strings: Option<Gc<Table>>, chunk: Rc<Chunk>) -> Gc<Proto> {
        let proto = Proto {
            header: Header::new(Kind::Proto),
            parameters: shared.function.parameters,
            frame_size: shared.function.frame_size,
            heat: Cell::new(0),
            is_vararg: shared.function.is_vararg,
            stack_hint: Cell::new(0),
            extent: Cell::new(0),
            code: Cell::new(Pc::NULL),
            constants: Cell::new(Slot::NULL),
            children: Cell::new(std::ptr::null()),
            entry: Cell::new(0),
            links: Cell::new(std::ptr::null()),
            id: Cell::new(0),
            shared,
            long_strings,
            chunk,
            gated_entry: Cell::new(0),
            owned_bytes: Cell::new(0),
            body: OnceCell::new(),
        };
        self.allocate(proto, 0)
    }

    /// A closure of a chunk's main function, whose first upvalue is `environment`.
    pub fn load(&mut self, shared: Arc<Shared>, environment: Value) -> Gc<Closure> {
        let long_strings = shared.has_long_strings.then(|| self.table(0, 0));
        let proto = self.proto(shared, long_strings, Rc::default());
        proto.chunk.bytes.set(proto.shared.held_bytes() + proto.function().source.as_deref().map_or(0, <[u8]>::len));
        self.note_allocated(proto.chunk.bytes.get());
        self.closure(proto, |heap, index| heap.closed_upvalue(if index == 0 { environment } else { Value::NIL }))
    }

    #[inline(always)]
    pub fn closure(&mut self, proto: Gc<Proto>, mut find: impl FnMut(&mut Heap, usize) -> Gc<Upvalue>) -> Gc<Closure> {
        let count = proto.shared.function.upvalues.len();
        let closure = Closure { header: Header::new(Kind::Closure), count: count as u8, proto };
        let closure = self.allocate(closure, count * size_of::<Gc<Upvalue>>());
        for index in 0..count {
            let upvalue = find(self, index);
            // SAFETY: there is room for `count` of them, and by H1 nothing traces the closure before it is whole.
            unsafe { closure.trailing::<Gc<Upvalue>>().add(index).write(upvalue) };
        }
        closure
    }

    pub fn native_closure(&mut self, native: &'static Native, values: &[Value]) -> Gc<NativeClosure> {
        let count = u8::try_from(values.len()).expect("a built-in has at most 255 upvalues");
        let closure = NativeClosure { header: Header::new(Kind::NativeClosure), count, native };
        let closure = self.allocate(closure, size_of_val(values));
        values.iter().enumerate().for_each(|(index, value)| closure.upvalues().at(index).set(*value));
        closure
    }

    #[inline(always)]
    pub fn upvalue(&mut self, slot: Slot) -> Gc<Upvalue> {
        let (next, previous) = (Cell::new(None), Cell::new(std::ptr::null()));
        self.allocate(Upvalue { header: Header::new(Kind::Upvalue), slot: Cell::new(slot), next, previous }, 0)
    }

    pub fn closed_upvalue(&mut self, value: Value) -> Gc<Upvalue> {
        let upvalue = self.upvalue(Slot::NULL);
        upvalue.hold(value);
        upvalue
    }
}

impl Gc<Proto> {
    #[inline(always)]
    pub fn function(&self) -> &Function {
        &self.shared.function
    }

    #[inline(always)]
    pub fn has_body(self) -> bool {
        self.id.get() != 0
    }

    #[inline(always)]
    pub fn body(&self) -> &Body {
        self.body.get().expect("a function that has run has a body")
    }

    #[inline(always)]
    pub fn index_of(self, pc: Pc) -> usize {
        pc.after(self.code.get())
    }

    #[cold]
    pub fn make_body(self, heap: &mut Heap) {
        let function = self.function();
        let mut constants: Box<[Value]> = function.constants.iter().map(|k| self.constant(heap, k)).collect();
        let children = self
            .shared
            .children
            .iter()
            .map(|child| heap.proto(child.clone(), self.long_strings, self.chunk.clone()))
            .collect();
        let sites: Box<[Site]> = function.code.iter().map(|&i| Site::new(heap, i, function, &constants)).collect();
        let bytes = size_of_val(&*sites) + size_of_val(&*constants) + size_of::<Body>();
        self.constants.set(Slot::new(constants.as_mut_ptr()));
        let body = self.body.get_or_init(|| Box::new(Body { sites, constants, children, warmth: OnDemand::default() }));
        self.code.set(Pc::first_of(&body.sites));
        self.children.set(body.children.as_ptr());
        self.id.set(self.shared.id);
        heap.libraries.add(self);
        self.owned_bytes.set(bytes);
        heap.note_allocated(bytes);
        if heap.needs_barrier(self) {
            self.trace(heap);
        }
    }

    fn constant(self, heap: &mut Heap, constant: &Constant) -> Value {
        match constant {
            Constant::Nil => Value::NIL,
            Constant::Boolean(truth) => (*truth).into(),
            Constant::Integer(integer) => (*integer).into(),
            Constant::Float(float) => (*float).into(),
            Constant::String(bytes) => {
                let string = heap.string(bytes).into();
                let Some(known) = self.long_strings.filter(|_| bytes.len() > MAX_SHORT_STRING) else { return string };
                if known.get(string).is_nil() {
                    known.set(heap, string, string).expect("a string is a valid key");
                }
                known.get(string)
            }
        }
    }

    pub fn trace(self, heap: &mut Heap) -> usize {
        heap.mark_optional(self.long_strings);
        if let Some(body) = self.body.get() {
            body.constants.iter().for_each(|constant| heap.mark_value(*constant));
            body.children.iter().for_each(|child| heap.mark(*child));
            body.sites.iter().for_each(|site| site.trace(heap));
            body.warmth.if_made().inspect(|warmth| warmth.borrow().trace(heap));
        }
        let cycle = Some(heap.pacing.cycles as u8);
        let is_first = self.chunk.counted_in.replace(cycle) != cycle;
        size_of::<Proto>() + self.owned_bytes.get() + if is_first { self.chunk.bytes.get() } else { 0 }
    }

    /// The bytes that dropping it frees.
    pub fn freed_bytes(self) -> usize {
        self.owned_bytes.get() + if Rc::strong_count(&self.chunk) == 1 { self.chunk.bytes.get() } else { 0 }
    }
}

/// A Lua function. Its upvalues follow.
#[repr(C)]
pub struct Closure {
    header: Header,
    pub count: u8,
    pub proto: Gc<Proto>,
}

impl Gc<Closure> {
    /// `index` comes from verified bytecode or has been checked against `count`.
    #[inline(always)]
    pub fn upvalue_cell<'c>(self, index: u8) -> &'c Cell<Gc<Upvalue>> {
        debug_assert!(index < self.count);
        // SAFETY: `Heap::closure` wrote `count` upvalues there.
        unsafe { &*self.trailing::<Cell<Gc<Upvalue>>>().add(index.into()) }
    }

    #[inline(always)]
    pub fn upvalue(self, index: u8) -> Gc<Upvalue> {
        self.upvalue_cell(index).get()
    }

    #[inline]
    pub fn trace(self, heap: &mut Heap) -> usize {
        heap.mark(self.proto);
        (0..self.count).for_each(|index| heap.mark(self.upvalue(index)));
        size_of::<Closure>() + usize::from(self.count) * size_of::<usize>()
    }
}

/// A captured variable. While open, it points into a stack and is in that stack's list, highest slot first. Once
/// closed, its value takes the place of the two list fields.
#[repr(C)]
pub struct Upvalue {
    header: Header,
    pub slot: Cell<Slot>,
    pub next: Cell<Option<Gc<Upvalue>>>,
    /// The field that points at this one. Lets a dead upvalue leave a dead stack's list, whichever is swept first.
    previous: Cell<*const Cell<Option<Gc<Upvalue>>>>,
}

impl Gc<Upvalue> {
    #[inline(always)]
    fn own_slot(self) -> Slot {
        Slot::new((self.address() + std::mem::offset_of!(Upvalue, next)) as *mut Value)
    }

    #[inline(always)]
    pub fn is_open(self) -> bool {
        self.slot.get() != self.own_slot()
    }

    #[inline(always)]
    fn hold(self, value: Value) {
        self.slot.set(self.own_slot());
        self.own_slot().set(value);
    }

    #[inline(always)]
    pub fn get(self) -> Value {
        self.slot.get().get()
    }

    #[inline(always)]
    pub fn set(self, heap: &mut Heap, value: Value) {
        self.slot.get().set(value);
        heap.barrier(self, value);
    }

    /// Puts a new upvalue at `link`, which is a thread's list head or an open upvalue's `next`.
    #[inline(always)]
    pub fn link(self, link: &Cell<Option<Gc<Upvalue>>>) {
        self.next.set(link.replace(Some(self)));
        self.previous.set(link);
        if let Some(next) = self.next.get() {
            next.previous.set(&self.next);
        }
    }

    #[inline(always)]
    pub fn unlink(self) {
        if self.is_open() {
            // SAFETY: whatever holds that field unlinks this upvalue, or itself, before it is freed.
            unsafe { &*self.previous.get() }.set(self.next.get());
            if let Some(next) = self.next.get() {
                next.previous.set(self.previous.get());
            }
        }
    }

    #[inline(always)]
    pub fn close(self, heap: &mut Heap) {
        self.unlink();
        self.hold(self.get());
        heap.barrier(self, self.get());
    }

    #[inline]
    pub fn trace(self, heap: &mut Heap) -> usize {
        heap.mark_value(self.get());
        size_of::<Upvalue>()
    }
}

/// How every function is called, on any tier: with its link written and `count` arguments at `base`.
pub type Entry = extern "C" fn(vm: &mut Vm, base: Slot, count: usize) -> Outcome;

/// A built-in. Make one with [`native!`](crate::native).
#[repr(C)]
pub struct Native {
    pub(crate) entry: Entry,
    /// As tracebacks show it, such as `string.rep`.
    pub(crate) name: &'static str,
    pub(crate) intrinsic: Option<Intrinsic>,
    /// Tracebacks skip its frame, and call what it calls the metamethod `name`, unless that is empty.
    pub(crate) is_hidden: bool,
    /// It is the start of a [`Foreign`](crate::api::Foreign).
    pub(crate) is_foreign: bool,
    /// No script and no C code can see or replace its upvalues.
    pub(crate) is_sealed: bool,
}

impl Native {
    #[doc(hidden)]
    pub const fn new(name: &'static str, entry: Entry) -> Native {
        Native { entry, name, intrinsic: None, is_hidden: false, is_foreign: false, is_sealed: false }
    }

    /// Promises that it does, and charges, exactly what `intrinsic` says, so that compiled code may do that instead.
    pub const fn known_as(self, intrinsic: Intrinsic) -> Native {
        Native { intrinsic: Some(intrinsic), ..self }
    }

    pub const fn hidden(self) -> Native {
        Native { is_hidden: true, ..self }
    }

    pub const fn sealed(self) -> Native {
        Native { is_sealed: true, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Without its module's.
    pub fn field_name(&self) -> &'static str {
        &self.name[self.name.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1)..]
    }

    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.intrinsic
    }
}

/// A built-in with values of its own, which follow.
#[repr(C)]
pub struct NativeClosure {
    header: Header,
    pub count: u8,
    pub native: &'static Native,
}

impl Gc<NativeClosure> {
    #[inline(always)]
    pub fn upvalues(self) -> Slot {
        Slot::new(self.trailing())
    }

    pub fn trace(self, heap: &mut Heap) -> usize {
        heap.mark_values(self.upvalues(), self.count.into());
        size_of::<NativeClosure>() + usize::from(self.count) * size_of::<Value>()
    }
}
