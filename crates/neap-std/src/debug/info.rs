//! `debug.getinfo` and `debug.traceback`.

use super::thread_argument;
use neap_compiler::{Function, short_source};
use neap_vm::api::{Activation, BYTES_PER_REDUCTION, Call, Flow, Result, Table, Type, Value};

/// In the order in which their fields are added.
const OPTIONS: &[u8] = b"SlunrtLf";
const DEFAULT_OPTIONS: &[u8] = b"flnSrtu";
const REDUCTIONS_PER_OPTION: usize = 8;

/// What `getinfo` is asked about.
struct Subject<'h, 'f> {
    function: Value<'h>,
    code: Option<&'f Function>,
    activation: Option<Activation<'h>>,
}

pub fn get_info(call: &mut Call<'_>) -> Result<Flow> {
    let (thread, first) = thread_argument(call);
    let options = call.optional(first + 1, Call::check_string)?.map_or(DEFAULT_OPTIONS, |options| options.bytes());
    let options = options.split(|&byte| byte == 0).next().unwrap_or_default();
    if options.starts_with(b">") {
        return Err(call.argument_error(first + 1, "invalid option '>'"));
    }
    let (function, activation) = if call.get(first).type_of() == Type::Function {
        (call.get(first), None)
    } else {
        let level = usize::try_from(call.check_integer(first)?).ok();
        let Some(activation) = level.and_then(|level| call.activation(thread, level)) else {
            return call.ret(Value::NIL);
        };
        (activation.function(), Some(activation))
    };
    call.charge(options.len() / 16);
    if !options.iter().all(|option| OPTIONS.contains(option)) {
        return Err(call.argument_error(first + 1, "invalid option"));
    }
    let subject = Subject { function, code: function.code(), activation };
    let info = call.table(options.len().min(OPTIONS.len()) * 2 + 3, 0);
    for &option in OPTIONS.iter().filter(|option| options.contains(option)) {
        call.charge(REDUCTIONS_PER_OPTION);
        subject.describe(call, info, option);
    }
    call.ret(info)
}

fn set_text<'h>(call: &mut Call<'h>, info: Table<'h>, field: &'static str, text: impl AsRef<[u8]>) {
    call.charge(text.as_ref().len() / BYTES_PER_REDUCTION);
    let text = call.string(text);
    info.set_field(call, field, text);
}

impl<'h> Subject<'h, '_> {
    fn describe(&self, call: &mut Call<'h>, info: Table<'h>, option: u8) {
        let Subject { function, code, activation } = *self;
        match option {
            b'S' => {
                let source = code.map_or(&b"=[C]"[..], Function::chunk_name);
                set_text(call, info, "source", source);
                set_text(call, info, "short_src", short_source(source));
                info.set_field(call, "linedefined", code.map_or(-1, |code| i64::from(code.first_line)));
                info.set_field(call, "lastlinedefined", code.map_or(-1, |code| i64::from(code.last_line)));
                set_text(
                    call,
                    info,
                    "what",
                    code.map_or("C", |code| if code.first_line == 0 { "main" } else { "Lua" }),
                );
            }
            b'l' => info.set_field(call, "currentline", activation.and_then(Activation::line).map_or(-1, i64::from)),
            b'u' => {
                info.set_field(call, "nups", i64::from(function.upvalue_count()));
                info.set_field(call, "nparams", code.map_or(0, |code| i64::from(code.parameters)));
                info.set_field(call, "isvararg", code.is_none_or(|code| code.is_vararg));
            }
            b'n' => {
                let origin = activation.and_then(|activation| activation.name(call));
                if let Some(origin) = &origin {
                    set_text(call, info, "name", &origin.name);
                }
                set_text(call, info, "namewhat", origin.map_or("", |origin| origin.kind));
            }
            b'r' => {
                let (first, count) = activation.and_then(Activation::transfer).unwrap_or_default();
                info.set_field(call, "ftransfer", first as i64);
                info.set_field(call, "ntransfer", count as i64);
            }
            b't' => info.set_field(call, "istailcall", activation.is_some_and(Activation::is_tail_call)),
            b'L' => {
                let Some(code) = code else { return };
                let lines = call.table(0, 0);
                call.charge(code.lines.len());
                code.lines.iter().for_each(|&line| lines.set_item(call, line.into(), true));
                info.set_field(call, "activelines", lines);
            }
            _ => info.set_field(call, "func", function),
        }
    }
}

pub fn traceback(call: &mut Call<'_>) -> Result<Flow> {
    let (thread, first) = thread_argument(call);
    let message = call.get(first);
    let heading = match call.coerce_to_string(message) {
        Some(text) => [text.bytes(), b"\n"],
        None if message.is_nil() => [&b""[..]; 2],
        None => return call.ret(message),
    };
    let level = call.optional(first + 1, Call::check_integer)?.unwrap_or((thread == call.running_thread()).into());
    let frames = call.traceback_of(thread, usize::try_from(level).unwrap_or(usize::MAX));
    let parts = [heading[0], heading[1], &frames];
    let len = parts.iter().map(|part| part.len()).sum();
    call.charge(len / BYTES_PER_REDUCTION);
    let text = call.join(len, parts)?;
    call.ret(text)
}
