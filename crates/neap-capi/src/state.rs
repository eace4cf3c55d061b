//! `lua_State`, and where its stack is.
//!
//! The running C function's frame is the stack of its own state. Any other state keeps its values in a table, and they
//! are moved to the top of that frame while C works on them. So each API function is written once, for the frame.
//!
//! ```text
//! low | the function's own values | the guest's values, if there is one | high
//!                                 ^ floor
//! ```

use crate::machine::{Request, Sequel};
use crate::types::{CFunction, Call, REGISTRY_INDEX, Str, Table, Thread, Value};
use crate::worker::{HAS_REQUEST, Suspender};
use neap_vm::api::{Access, Error, Result, Type};
use std::cell::{Cell, UnsafeCell};
use std::ffi::c_int;
use std::ptr;

/// Lives as long as its thread.
#[repr(C)]
struct State {
    /// `lua_getextraspace`, which the headers find just before the `lua_State`.
    extra_space: UnsafeCell<usize>,
    thread: Thread,
}

// SAFETY: it belongs to its thread's isolate, and moves only with that.
unsafe impl Send for State {}

/// A `lua_State *`. It points at [`State::thread`].
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Lua(*const Thread);

/// A C function that has been called and has not returned.
#[repr(C)]
pub struct Invocation {
    /// Valid while the fiber runs.
    pub call: *mut Call,
    pub suspender: *const Suspender,
    pub function: CFunction,
    pub sequel: Sequel,
    pub request: Request,
    /// The answer to a protected call.
    pub has_failed: bool,
    pub owner: Lua,
    /// The state whose values are on top of the frame, from `floor` up.
    mounted: Lua,
    floor: usize,
    /// It is a hook or a warning function, so its own frame is no level of the stack.
    pub hides_frame: bool,
    /// It has had a guest, marked a slot to be closed, or lost its place.
    pub needs_tidying: bool,
    /// Its worker was the thread's ready one, until a host's fiber was suspended with it.
    pub has_lost_place: bool,
    /// What the frames own, which is freed if they are abandoned.
    pub buffers: Vec<Vec<u8>>,
}

thread_local! {
    /// The invocation whose fiber is running, or null.
    pub static RUNNING: Cell<*mut Invocation> = const { Cell::new(ptr::null_mut()) };
}

impl Invocation {
    pub fn vacant() -> Invocation {
        Invocation {
            call: ptr::null_mut(),
            suspender: ptr::null(),
            function: crate::worker::go_on,
            sequel: Sequel::Return(0),
            needs_tidying: false,
            request: Request::Pause,
            has_failed: false,
            owner: Lua::NULL,
            mounted: Lua::NULL,
            floor: 0,
            hides_frame: false,
            has_lost_place: false,
            buffers: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn begin(&mut self, owner: Lua, function: CFunction) {
        (self.owner, self.mounted, self.floor) = (owner, owner, 0);
        (self.function, self.needs_tidying, self.hides_frame) = (function, false, false);
    }

    /// Not to be kept across a suspension, when the machine uses it.
    #[inline(always)]
    pub fn running() -> &'static mut Invocation {
        // SAFETY: the machine sets it for as long as it waits for the fiber, and does not touch it meanwhile.
        unsafe { RUNNING.get().as_mut() }.unwrap_or_else(|| refuse_stray_call())
    }

    #[inline(always)]
    fn frame(&self) -> &'static mut Call {
        // SAFETY: as in `running`.
        unsafe { &mut *self.call }
    }

    fn mount(&mut self, state: Lua) {
        let call = self.frame();
        self.needs_tidying = true;
        let stacks = weak_table(call, "_CSTACKS");
        if self.mounted != self.owner {
            let thread = self.mounted.thread();
            // `coroutine.resume` starts whatever function is on top of an idle thread.
            let top = call.get(call.len().wrapping_sub(1));
            if call.len() > self.floor && top.type_of() == Type::Function && thread.restart(call, top) {
                call.pop();
            }
            let count = call.len() - self.floor;
            let values = (count > 0).then(|| call.pack(self.floor));
            values.inspect(|values| values.set_field(call, "n", count as i64));
            stacks.set(call, thread, values).expect("a thread is a valid key");
            call.set_len(self.floor);
        }
        (self.mounted, self.floor) = (state, if state == self.owner { 0 } else { call.len() });
        if state != self.owner {
            if let Some(values) = stacks.get(state.thread()).as_table() {
                let count = values.get_field(call, "n").as_integer().unwrap_or(0);
                (1..=count).for_each(|key| call.push(values.get_item(key)));
            }
            state.thread().take_body().inspect(|body| call.push(*body));
        }
    }
}

/// Gives the invocation back, so that its callers keep nothing in registers for this rare call.
#[cold]
#[inline(never)]
fn switch_to(state: Lua) -> &'static mut Invocation {
    Invocation::running().mount(state);
    Invocation::running()
}

#[cold]
fn refuse_stray_call() -> ! {
    eprintln!("fatal: a C module used Lua's API outside any call from Lua, or from a thread of its own");
    std::process::abort()
}

/// A table in the registry with weak keys.
pub fn weak_table(call: &mut Call, name: &'static str) -> Table {
    call.registry().get_field(call, name).as_table().unwrap_or_else(|| {
        let (table, metatable, weak_keys) = (call.table(0, 0), call.table(1, 0), call.string("k"));
        metatable.set_field(call, "__mode", weak_keys);
        call.set_metatable(table, Some(metatable));
        call.registry().set_field(call, name, table);
        table
    })
}

/// The running frame, whichever state is on top of it.
#[inline(always)]
pub fn frame() -> &'static mut Call {
    Invocation::running().frame()
}

/// Hands the machine a request. Tells whether a protected call has failed.
#[inline(always)]
pub fn request(request: Request) -> bool {
    Invocation::running().request = request;
    // SAFETY: the fiber's body stored its suspender, which lasts as long as the fiber.
    unsafe { &*Invocation::running().suspender }.suspend(HAS_REQUEST);
    Invocation::running().has_failed
}

/// Drops the native frames below and lets the collector run, but no other task: C does not expect one here.
#[cold]
pub fn pause() {
    let loan = frame().borrow_reductions();
    request(Request::Pause);
    frame().repay_reductions(loan);
}

/// Leaves the C function for good (C3).
#[cold]
pub fn leave(last: Request) -> ! {
    request(last);
    unreachable!("the fiber was abandoned")
}

#[cold]
pub fn throw(error: Error) -> ! {
    // A guest gets its values back.
    Invocation::running().owner.stack();
    leave(Request::Raise(error))
}

#[inline(always)]
pub fn or_throw<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| throw(error))
}

/// Raises a message, after the position of the C function's caller.
#[cold]
pub fn fail(message: impl AsRef<[u8]>) -> ! {
    throw(frame().error(message))
}

/// An operator's result, from its metamethod if need be.
#[inline(always)]
pub fn settle(access: Result<Access<Value>>) -> Value {
    match or_throw(access) {
        Access::Done(value) => value,
        Access::Call(at) => call_for_result(at),
    }
}

/// Makes the call prepared at `at`, and takes its first result off the frame.
#[inline(never)]
pub fn call_for_result(at: usize) -> Value {
    request(Request::Call(at));
    let result = frame().get(at);
    frame().set_len(at);
    result
}

/// Calls a function with the frame left as it was, and gives its first result.
pub fn apply(function: impl Into<Value>, arguments: &[Value]) -> Value {
    let at = frame().prepare_call(function);
    arguments.iter().for_each(|argument| frame().push(*argument));
    call_for_result(at)
}

#[inline(always)]
pub fn string(bytes: &[u8]) -> Str {
    /// Longer strings may be past a limit.
    const SURELY_FITS: usize = 4096;
    if bytes.len() <= SURELY_FITS { frame().string(bytes) } else { or_throw(frame().join(bytes.len(), [bytes])) }
}

pub fn owned_string(bytes: Vec<u8>) -> Str {
    with_buffer(bytes, string)
}

/// Lends `bytes` to code that may raise, yield or be cancelled (C3).
pub fn with_buffer<R>(bytes: Vec<u8>, run: impl FnOnce(&[u8]) -> R) -> R {
    let buffers = &mut Invocation::running().buffers;
    let (start, len) = (bytes.as_ptr(), bytes.len());
    buffers.push(bytes);
    // SAFETY: the bytes stay where they are until they are popped, and calls inside pop only what they have pushed.
    let result = run(unsafe { std::slice::from_raw_parts(start, len) });
    Invocation::running().buffers.pop();
    result
}

impl Lua {
    pub const NULL: Lua = Lua(ptr::null());

    #[inline(always)]
    pub fn of(call: &mut Call, thread: Thread) -> Lua {
        Lua::inside(thread.attachment(|| State { extra_space: Lua::first_extra_space(call).into(), thread }))
    }

    /// A thread starts with the main one's, as that is when C first sees it.
    #[cold]
    fn first_extra_space(call: &mut Call) -> usize {
        let main = call.registry().get_item(neap_std::MAIN_THREAD_KEY).as_thread().and_then(Lua::if_known);
        // SAFETY: the registry keeps it alive, and its state has this word.
        main.map_or(0, |main| unsafe { main.extra_space().read() })
    }

    /// `None` if C has not seen the thread yet.
    #[inline(always)]
    pub fn if_known(thread: Thread) -> Option<Lua> {
        thread.attachment_if_any().map(Lua::inside)
    }

    #[inline(always)]
    fn inside(state: *const State) -> Lua {
        Lua(state.wrapping_byte_add(std::mem::offset_of!(State, thread)).cast())
    }

    #[inline(always)]
    pub fn thread(self) -> Thread {
        // SAFETY: by C1 the thread is alive, and so is its state.
        unsafe { *self.0 }
    }

    pub fn extra_space(self) -> *mut usize {
        self.0.cast::<usize>().wrapping_sub(1).cast_mut()
    }

    /// The frame, with this state's values on top, and the index of the first of them.
    #[inline(always)]
    pub fn stack(self) -> (&'static mut Call, usize) {
        let invocation = Invocation::running();
        let invocation = if invocation.mounted == self { invocation } else { switch_to(self) };
        (invocation.frame(), invocation.floor)
    }

    #[inline(always)]
    pub fn call(self) -> &'static mut Call {
        self.stack().0
    }

    /// Where a stack index is in the frame.
    #[inline(always)]
    pub fn position(self, index: c_int) -> usize {
        self.locate(index).1
    }

    #[inline(always)]
    fn locate(self, index: c_int) -> (&'static mut Call, usize) {
        let (call, floor) = self.stack();
        let position =
            if index > 0 { floor + index as usize - 1 } else { call.len().wrapping_add_signed(index as isize) };
        (call, position)
    }

    /// `None` past the top, or for an upvalue that there is not.
    #[inline(always)]
    pub fn find(self, index: c_int) -> Option<Value> {
        if index <= REGISTRY_INDEX {
            return find_pseudo(index);
        }
        let (call, position) = self.locate(index);
        (position < call.len()).then(|| call.get(position))
    }

    #[inline(always)]
    pub fn get(self, index: c_int) -> Value {
        self.find(index).unwrap_or(Value::NIL)
    }

    #[inline(always)]
    pub fn set(self, index: c_int, value: Value) {
        if index > REGISTRY_INDEX {
            let (call, position) = self.locate(index);
            return call.set(position, value);
        }
        set_pseudo(index, value);
    }

    #[inline(always)]
    pub fn table(self, index: c_int) -> Table {
        self.get(index).as_table().unwrap_or_else(|| fail("a C function used a value that is no table as one"))
    }

    #[inline(always)]
    pub fn push(self, value: impl Into<Value>) {
        self.call().push(value);
    }

    /// Pushes an object that has just been made, and lets the collector keep up (C2).
    #[inline(always)]
    pub fn push_new(self, value: impl Into<Value>) {
        self.push(value);
        if frame().is_collection_due() {
            pause();
        }
    }

    #[inline(always)]
    pub fn pop(self) -> Value {
        self.call().pop()
    }
}

#[inline(never)]
fn find_pseudo(index: c_int) -> Option<Value> {
    if index == REGISTRY_INDEX {
        return Some(frame().registry().into());
    }
    Some(frame().callee().upvalue(u8::try_from(REGISTRY_INDEX - index - 1).ok()?)?.get())
}

#[inline(never)]
fn set_pseudo(index: c_int, value: Value) {
    match u8::try_from(REGISTRY_INDEX - index - 1) {
        Ok(upvalue) if find_pseudo(index).is_some() => frame().set_upvalue(upvalue, value),
        _ => fail("a C function wrote to an index that it does not have"),
    }
}
