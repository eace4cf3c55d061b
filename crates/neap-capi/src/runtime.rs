//! The isolate as a whole: its registry, collector, warnings and libraries, and what only a host could do.

use crate::Lua;
use crate::function::describe;
use crate::stack::lua_gettop;
use crate::state::{Invocation, apply, fail, frame, weak_table};
use crate::types::{CFunction, Call, Out, Text};
use crate::values::lua_tolstring;
use neap_std::COLLECT_GARBAGE;
use std::ffi::{c_int, c_void};

/// What `lua_setcstacklimit` has given since it stopped doing anything.
const C_CALL_LIMIT: c_int = 200;

type Allocator = extern "C" fn(*mut c_void, *mut c_void, usize, usize) -> *mut c_void;
type Warner = extern "C" fn(usize, *const u8, c_int);

/// The last that `lua_setwarnf` was given, with its data.
#[derive(Default)]
struct Warnings(Option<(Warner, usize)>);

// SAFETY: as for the functions.
#[unsafe(no_mangle)]
#[allow(non_upper_case_globals)]
static lua_ident: [u8; 25] = *b"$LuaVersion: neap, 5.4 $\0";

/// Before a module is opened.
pub fn prepare(call: &mut Call) {
    neap_std::public_registry(call);
    let thread = call.running_thread().outermost();
    // A module may keep the state that opened it for ever, taking it for the main thread's.
    let key = Lua::of(call, thread).extra_space().addr() as i64;
    weak_table(call, "_COPENERS").set_item(call, key, thread);
}

extern "C" fn allocate(_: *mut c_void, block: *mut c_void, _: usize, size: usize) -> *mut c_void {
    // SAFETY: by C1 the block is null or came from here.
    unsafe {
        if size > 0 {
            return libc::realloc(block, size);
        }
        libc::free(block);
    }
    std::ptr::null_mut()
}

fn warn(piece: Text, is_continued: bool) {
    match frame().state::<Warnings>().0.filter(|_| frame().has_warner()) {
        Some((warner, data)) => warner(data, piece.0.cast(), is_continued.into()),
        None => frame().warn(piece.bytes(), is_continued),
    }
}

/// What the machine calls with the pieces of a warning, so that C's function can use the API.
extern "C" fn run_warner(lua: Lua) -> c_int {
    Invocation::running().hides_frame = true;
    let count = lua_gettop(lua);
    (1..=count).for_each(|index| warn(lua_tolstring(lua, index, Out::UNWANTED), index < count));
    0
}

fn refuse(function: &str) -> ! {
    fail(format!("{function} is not available in neap: a C module can use only the isolate that loaded it"))
}

/// The standard libraries are open already, so each opener gives the table that there is.
macro_rules! openers {
    ($($opener:ident $module:literal,)*) => {
        exports! {$(
            fn $opener(lua: Lua) -> c_int {
                lua.push(frame().loaded().get_field(frame(), $module));
                1
            }
        )*}
    };
}

openers! {
    luaopen_base "_G", luaopen_coroutine "coroutine", luaopen_debug "debug", luaopen_io "io", luaopen_math "math",
    luaopen_os "os", luaopen_package "package", luaopen_string "string", luaopen_table "table", luaopen_utf8 "utf8",
}

exports! {
    fn luaL_openlibs(_: Lua) {}

    fn lua_newstate() {
        refuse("lua_newstate")
    }

    fn luaL_newstate() {
        refuse("luaL_newstate")
    }

    fn lua_close() {
        refuse("lua_close")
    }

    fn lua_setallocf() {
        fail("lua_setallocf is not available in neap: the heap has an allocator of its own")
    }

    fn lua_getallocf(_: Lua, data: Out<usize>) -> Allocator {
        data.set(0);
        allocate
    }

    /// It is never called, since no error is unprotected.
    fn lua_atpanic(_: Lua, handler: Option<CFunction>) -> Option<CFunction> {
        #[derive(Default)]
        struct Panic(Option<CFunction>);
        std::mem::replace(&mut frame().state::<Panic>().0, handler)
    }

    fn lua_setcstacklimit(_: Lua, _: u32) -> c_int {
        C_CALL_LIMIT
    }

    fn lua_setwarnf(_: Lua, warner: Option<Warner>, data: usize) {
        *frame().state() = Warnings(warner.zip(Some(data)));
        frame().set_warner(warner.map(|_| describe(run_warner, || b"")));
    }

    fn lua_warning(_: Lua, piece: Text, is_continued: c_int) {
        warn(piece, is_continued != 0);
    }

    /// Variadic in C. Its integers arrive as named ones would, and it reads only those that the request has.
    fn lua_gc(_: Lua, request: c_int, first: c_int, second: c_int, third: c_int) -> c_int {
        const GENERATIONAL: c_int = 10;
        const INCREMENTAL: c_int = 11;
        let (option, count) = match request {
            0 => ("stop", 0),
            1 => ("restart", 0),
            2 => ("collect", 0),
            3 => return (frame().heap_bytes() >> 10) as c_int,
            4 => return (frame().heap_bytes() & 1023) as c_int,
            5 => ("step", 1),
            6 => ("setpause", 1),
            7 => ("setstepmul", 1),
            9 => ("isrunning", 0),
            GENERATIONAL => ("generational", 2),
            INCREMENTAL => ("incremental", 3),
            _ => return -1,
        };
        let [first, second, third] = [first, second, third].map(|number| i64::from(number).into());
        let result = apply(&COLLECT_GARBAGE, &[frame().string(option).into(), first, second, third][..=count]);
        match result.as_string() {
            Some(mode) => if mode.has_bytes(b"generational") { GENERATIONAL } else { INCREMENTAL },
            None if result.is_nil() => -1,
            None => result.as_integer().map_or(result.is_truthy().into(), |number| number as c_int),
        }
    }
}
