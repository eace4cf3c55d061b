//! The debug interface.

use crate::Lua;
use crate::function::{c_function, closure};
use crate::state::{Invocation, frame, or_throw, owned_string, pause, weak_table};
use crate::types::{CFunction, Text, Value};
use crate::values::push_string;
use neap_compiler::{Function, short_source};
use neap_vm::api::{self, HookEvents, Variable};
use std::ffi::c_int;

const SHORT_SOURCE_BYTES: usize = 60;
/// In the order of `LUA_HOOKCALL` and the rest. The first four give the bits of a mask.
const EVENTS: [&[u8]; 5] = [b"call", b"return", b"line", b"count", b"tail call"];

type Hook = extern "C" fn(Lua, *mut Record);

/// `lua_Debug`. C leaves it uninitialised, so its fields are only ever written through a pointer.
#[repr(C)]
pub struct Record {
    event: c_int,
    name: Text,
    name_kind: Text,
    kind: Text,
    source: Text,
    source_len: usize,
    line: c_int,
    first_line: c_int,
    last_line: c_int,
    upvalues: u8,
    parameters: u8,
    is_vararg: bool,
    is_tail_call: bool,
    first_transferred: u16,
    transferred: u16,
    short_source: [u8; SHORT_SOURCE_BYTES],
    /// Private in the header.
    level: usize,
}

/// Writes fields of a `*mut Record`.
macro_rules! fill {
    ($record:ident, $($field:ident: $value:expr),*) => {{$(
        let value = $value;
        // SAFETY: by C1 it points at room for a record.
        unsafe { (&raw mut (*$record).$field).write(value) };
    )*}};
}

/// A hook runs in a frame of its own, which C must not see.
fn true_level(lua: Lua, level: usize) -> usize {
    let running = Invocation::running();
    level + usize::from(running.hides_frame && running.owner == lua)
}

fn activation(lua: Lua, record: *const Record) -> Option<api::Activation<'static>> {
    // SAFETY: by C1 `lua_getstack` or a hook's call has filled it in.
    frame().activation(lua.thread(), unsafe { (*record).level })
}

/// Text that stays valid for as long as the function lives.
fn keep(function: Value, text: &[u8]) -> Text {
    let (call, kept) = (frame(), weak_table(frame(), "_CNAMES"));
    let texts = kept.get(function).as_table().unwrap_or_else(|| call.table(0, 0));
    or_throw(kept.set(call, function, texts));
    let text = call.string(text);
    let text = texts.get(text).as_string().unwrap_or(text);
    or_throw(texts.set(call, text, text));
    text.into()
}

fn upvalue(function: Value, number: c_int) -> Option<Variable<'static>> {
    function.upvalue(u8::try_from(number.checked_sub(1)?).ok()?)
}

fn read(lua: Lua, function: Value, variable: Option<Variable<'static>>) -> Text {
    variable.map_or(Text::NULL, |variable| {
        lua.push(variable.get());
        keep(function, variable.name)
    })
}

/// Pops the value if it is stored.
fn write(lua: Lua, function: Value, variable: Option<Variable<'static>>) -> Text {
    let value = lua.get(-1);
    let Some(variable) = variable.filter(|variable| variable.set(frame(), value)) else { return Text::NULL };
    let name = keep(function, variable.name);
    lua.pop();
    forget_compiled_state();
    name
}

/// Compiled code below must not trust what it knew of variables and hooks.
fn forget_compiled_state() {
    pause();
}

/// One address for it, which the function's name alone does not promise.
static RUN_HOOK: CFunction = run_hook;

/// What the machine calls for a C hook, which is its upvalue.
extern "C" fn run_hook(lua: Lua) -> c_int {
    let (name, line) = (lua.get(1).as_string(), lua.get(2).as_integer());
    let event = EVENTS.iter().position(|event| name.is_some_and(|name| name.has_bytes(event)));
    let Some((hook, event)) = hook_in(frame().callee()).zip(event) else { return 0 };
    let mut record = std::mem::MaybeUninit::<Record>::zeroed();
    let record = record.as_mut_ptr();
    fill!(record, event: event as c_int, line: line.unwrap_or(-1) as c_int, level: 1);
    Invocation::running().hides_frame = true;
    lua.call().set_len(0);
    hook(lua, record);
    0
}

/// Stands for a hook that a script has set.
extern "C" fn script_hook(_: Lua, _: *mut Record) {}

fn hook_in(function: Value) -> Option<Hook> {
    // A script may set any C function as a hook, and that may have another as its upvalue.
    c_function(function).filter(|&own| std::ptr::fn_addr_eq(own, RUN_HOOK))?;
    let hook = c_function(function.upvalue(0)?.get())?;
    // SAFETY: `lua_sethook` made that value from a hook.
    Some(unsafe { std::mem::transmute::<CFunction, Hook>(hook) })
}

fn hook_events(lua: Lua) -> HookEvents {
    lua.thread().hook().map(|(_, events)| events).unwrap_or_default()
}

exports! {
    fn lua_getstack(lua: Lua, level: c_int, record: *mut Record) -> c_int {
        let Ok(level) = usize::try_from(level) else { return 0 };
        fill!(record, level: true_level(lua, level));
        activation(lua, record).is_some().into()
    }

    fn lua_getinfo(lua: Lua, options: Text, record: *mut Record) -> c_int {
        let (options, activation, function) = match options.bytes() {
            [b'>', options @ ..] => (options, None, lua.pop()),
            options => {
                let Some(activation) = activation(lua, record) else { return 0 };
                (options, Some(activation), activation.function())
            }
        };
        let code = function.code();
        for option in options {
            match option {
                b'S' => {
                    let source = code.map_or(&b"=[C]"[..], Function::chunk_name);
                    let mut short = [0; SHORT_SOURCE_BYTES];
                    short[..SHORT_SOURCE_BYTES - 1].iter_mut().zip(short_source(source)).for_each(|(to, byte)| *to = byte);
                    let kind = code.map_or(c"C", |code| if code.first_line == 0 { c"main" } else { c"Lua" });
                    let (first, last) = code.map_or((-1, -1), |code| (code.first_line as c_int, code.last_line as c_int));
                    fill!(record, source: keep(function, source), source_len: source.len(), short_source: short);
                    fill!(record, kind: kind.into(), first_line: first, last_line: last);
                }
                b'l' => fill!(record, line: activation.and_then(|own| own.line()).map_or(-1, |line| line as c_int)),
                b'u' => {
                    fill!(record, upvalues: function.upvalue_count(), parameters: code.map_or(0, |code| code.parameters));
                    fill!(record, is_vararg: code.is_none_or(|code| code.is_vararg));
                }
                b'n' => {
                    let origin = activation.and_then(|own| own.name(frame()));
                    let (name, kind) = origin.map(|origin| (frame().string(origin.name), origin.kind)).unzip();
                    fill!(record, name: name.map_or(Text::NULL, |name| keep(function, name.bytes())));
                    fill!(record, name_kind: keep(function, kind.unwrap_or("").as_bytes()));
                }
                b'r' => {
                    let (first, count) = activation.and_then(|own| own.transfer()).unwrap_or_default();
                    fill!(record, first_transferred: first as u16, transferred: count as u16);
                }
                b't' => fill!(record, is_tail_call: activation.is_some_and(|own| own.is_tail_call())),
                _ => {}
            }
        }
        if options.contains(&b'f') {
            lua.push(function);
        }
        if options.contains(&b'L') {
            lua.push(code.map(|code| {
                let lines = frame().table(0, 0);
                code.lines.iter().for_each(|&line| lines.set_item(frame(), line.into(), true));
                lines
            }));
        }
        options.iter().all(|option| b"SlunrtLf".contains(option)).into()
    }

    fn lua_getlocal(lua: Lua, record: *const Record, number: c_int) -> Text {
        if record.is_null() {
            let function = lua.get(-1);
            let Some((code, position)) = function.code().zip(usize::try_from(number - 1).ok()) else {
                return Text::NULL;
            };
            let parameter = code.locals_at(0).nth(position).filter(|_| position < code.parameters.into());
            return parameter.map_or(Text::NULL, |parameter| keep(function, &parameter.name));
        }
        activation(lua, record).map_or(Text::NULL, |own| read(lua, own.function(), own.variable(frame(), number.into())))
    }

    fn lua_setlocal(lua: Lua, record: *const Record, number: c_int) -> Text {
        activation(lua, record).map_or(Text::NULL, |own| write(lua, own.function(), own.variable(frame(), number.into())))
    }

    fn lua_getupvalue(lua: Lua, index: c_int, number: c_int) -> Text {
        read(lua, lua.get(index), upvalue(lua.get(index), number))
    }

    fn lua_setupvalue(lua: Lua, index: c_int, number: c_int) -> Text {
        write(lua, lua.get(index), upvalue(lua.get(index), number))
    }

    fn lua_upvalueid(lua: Lua, index: c_int, number: c_int) -> usize {
        upvalue(lua.get(index), number).and_then(|upvalue| upvalue.identity().as_light_userdata()).unwrap_or(0)
    }

    fn lua_upvaluejoin(lua: Lua, index: c_int, number: c_int, source_index: c_int, source_number: c_int) {
        let (function, source) = (lua.get(index), upvalue(lua.get(source_index), source_number));
        if source.is_some_and(|source| frame().join_upvalue(function, (number - 1) as u8, &source)) {
            forget_compiled_state();
        }
    }

    fn lua_sethook(lua: Lua, hook: Option<Hook>, mask: c_int, count: c_int) {
        let [calls, returns, lines, counts] = [0, 1, 2, 3].map(|bit| mask >> bit & 1 != 0);
        let events = HookEvents { calls, returns, lines, count: if counts { count.max(0) as u32 } else { 0 } };
        let function = hook.filter(|_| mask != 0).map(|hook| {
            // SAFETY: only the address is kept, and `hook_in` turns it back.
            frame().push(closure(unsafe { std::mem::transmute::<Hook, CFunction>(hook) }, 0));
            closure(RUN_HOOK, 1)
        });
        lua.thread().set_hook(frame(), function.zip(Some(events)));
        forget_compiled_state();
    }

    fn lua_gethook(lua: Lua) -> Option<Hook> {
        lua.thread().hook().map(|(function, _)| hook_in(function).unwrap_or(script_hook))
    }

    fn lua_gethookmask(lua: Lua) -> c_int {
        let HookEvents { calls, returns, lines, count } = hook_events(lua);
        [calls, returns, lines, count > 0].into_iter().rev().fold(0, |mask, bit| mask << 1 | c_int::from(bit))
    }

    fn lua_gethookcount(lua: Lua) -> c_int {
        hook_events(lua).count as c_int
    }

    fn luaL_where(lua: Lua, level: c_int) {
        let found = usize::try_from(level).ok().and_then(|level| frame().activation(lua.thread(), true_level(lua, level)));
        let position = found.and_then(|own| {
            let source = own.function().code()?.short_source();
            Some([source, format!(":{}: ", own.line()?).into_bytes()].concat())
        });
        let position = frame().string(position.unwrap_or_default());
        push_string(lua, position);
    }

    fn luaL_traceback(lua: Lua, subject: Lua, message: Text, level: c_int) {
        let level = usize::try_from(level).map_or(usize::MAX, |level| true_level(subject, level));
        let heading = message.optional().map_or([&b""[..]; 2], |message| [message, b"\n"]);
        let text = [heading[0], heading[1], &frame().traceback_of(subject.thread(), level)].concat();
        push_string(lua, owned_string(text));
    }
}
